//! Pushes the work, and opens its pull request or brings that up to date.

use super::candidate::{Candidate, Target};
use super::commit::{commit_work, merge_message};
use super::work::Work;
use super::{MergeReport, proved};
use crate::checklist::Validations;
use crate::gate::{self, Action, Intent};
use crate::model::{Code, CommitId, Error, PlanKey, Result, text};
use crate::sys::forge::{NewPullRequest, PullState};
use crate::workspace::worktree::branch_for;

/// Fetches the remote's base branch.
pub fn target(work: &Work) -> Result<Target> {
    let (git, base) = (&work.repo.git, &work.base);
    // Before anything is proved: without its client no pull request can be opened.
    work.repo.forge(&work.branch)?;
    let remote = &work.repo.remotes_for(&work.branch)?.base;
    let tracking = format!("refs/remotes/{remote}/{base}");
    let fetched = git
        .call("fetch -q --no-tags --end-of-options")
        .args([remote, &format!("+refs/heads/{base}:{tracking}")])
        .run();
    fetched.map_err(|error| error.hint(format!("a pull request needs {base} on {remote}")))?;
    let no_branch = || Error::new(Code::NoBase, format!("{remote} has no branch {base}"));
    let target = Target {
        name: format!("{remote}/{base}"),
        tip: git.commit(&tracking)?.ok_or_else(no_branch)?,
    };
    name_unpushed(work, &target)?;
    Ok(target)
}

/// The commits of the local base that lie under the work would go out with it.
fn name_unpushed(work: &Work, target: &Target) -> Result<()> {
    let git = &work.repo.git;
    let began = match work.branch == work.base {
        true => work.validations[0].base.clone(),
        false => git.merge_base(&format!("refs/heads/{}", work.base), "HEAD")?,
    };
    let Some(began) = began else { return Ok(()) };
    let log = git.call("log --no-show-signature --reverse --format=%h%x20%s");
    let log = log.args([began.as_str(), "--not", &target.tip]);
    // What an earlier push of this branch has sent is no news.
    let pushed = format!("--glob=refs/remotes/*/{}", work.branch);
    let commits = log.args((work.branch != work.base).then_some(pushed)).arg("--").lines()?;
    if commits.is_empty() {
        return Ok(());
    }
    let (base, remote) = (&work.base, &target.name);
    let message = format!(
        "{base} is {} ahead of {remote}, and what is not pushed goes out with the pull request:\n{}",
        text::plural(commits.len(), "commit"),
        text::indent(&text::last_lines(&commits.join("\n"), 20), "  ")
    );
    work.ctx.warn(message);
    if !work.ctx.can_ask() || work.ctx.agrees("Send them along?")? {
        return Ok(());
    }
    let rebase =
        format!("rebase --autostash --onto {} {}", text::shell_word(remote), text::short(&began));
    Err(Error::new(Code::NeedsPerson, "nothing was pushed")
        .hint(format!("push {base} first; or leave them out: {}", work.repo.git_command(&rebase))))
}

/// Proves the work, pushes it, and opens a pull request.
pub fn open(work: &Work, target: &Target, report: &mut MergeReport) -> Result<()> {
    let Some(candidate) = proved(work, target, report)? else { return Ok(()) };
    report.branch = leave_base(work)?;
    let (branch, commit) = (&report.branch, commit_to_push(work, &candidate)?);
    let remote = work.repo.remotes_for(branch)?.push;
    let intent =
        |action| Intent { action, branch: branch.clone(), before: candidate.base_tip.clone() };
    let pushing = intent(Action::Push { remote: remote.clone(), commit: commit.clone() });
    work.ctx.check()?;
    push(work, &pushing, &remote, &commit)?;
    report.pull_request = Some(create_or_update(work, &intent(Action::PullRequest))?);
    report.commit = Some(commit);
    Ok(())
}

fn push(work: &Work, intent: &Intent, remote: &str, commit: &str) -> Result<()> {
    let (git, branch) = (&work.repo.git, &intent.branch);
    let pushed = gate::act(work.repo, &work.plans, intent, |lock| {
        let push = work.repo.with_hooks("push -q --no-follow-tags --end-of-options")?;
        let push = push.args([remote, &format!("{commit}:refs/heads/{branch}")]);
        push.holding(lock.share()?).run().map(|()| String::new())
    });
    pushed.map_err(|error| {
        if !crate::regex!(r"\((?:fetch first|non-fast-forward)\)").is_match(&error.message) {
            return error;
        }
        let names = format!("{} {}", text::shell_word(remote), text::shell_word(branch));
        let git = |words: &str| work.repo.git_command(&format!("{words} {names}"));
        Error::new(Code::Git, format!("{remote} has commits on {branch} that this branch lacks"))
            .hint(format!("if someone has added to it: {}", git("pull --no-rebase")))
            .hint(format!("if you have rebased it: {}", git("push --force-with-lease")))
    })?;
    let _ = git.call("branch -q").arg(format!("--set-upstream-to={remote}/{branch}")).run();
    Ok(())
}

/// The URL of the branch's pull request, which may have been open already.
fn create_or_update(work: &Work, intent: &Intent) -> Result<String> {
    let (branch, forge) = (&intent.branch, work.repo.forge(&intent.branch)?);
    let new = NewPullRequest {
        head: branch,
        base: &work.base,
        title: &title(work)?,
        body: &super::body::of(work.repo, &work.plans, &work.validations),
    };
    let url = gate::act(work.repo, &work.plans, intent, |lock| {
        let Some(open) = forge.find(branch)?.filter(|pull| pull.state == PullState::Open) else {
            return forge.create(&new, lock);
        };
        let body = super::body::updated(&open.body, new.body);
        if body != open.body
            && let Err(error) = forge.set_body(&open.url, &body)
        {
            work.ctx.warn(format!("the pull request's body is out of date: {error}"));
        }
        Ok(open.url)
    });
    url.map_err(|error| {
        error.hint(format!("{branch} is pushed; the same command opens the pull request"))
    })
}

/// A forge makes a squash's subject of it, so it follows the convention of commits.
fn title(work: &Work) -> Result<String> {
    if (work.plans.is_empty() && work.message().is_verbatim)
        || !work.repo.has_commit_convention()?
    {
        return Ok(text::clip(&work.title, 200));
    }
    let mut message = work.message();
    (message.title, message.is_verbatim) = (work.title.clone(), false);
    Ok(work.repo.word(&message)?.lines().next().unwrap_or_default().to_owned())
}

/// The branch to push, which is never the base.
fn leave_base(work: &Work) -> Result<String> {
    if work.branch != work.base {
        return Ok(work.branch.clone());
    }
    let named = || PlanKey::new(crate::plan::template::slug(&work.title));
    let branch = branch_for(&work.repo.config, &work.key().cloned().unwrap_or_else(named));
    work.repo.switch(work.ctx, &["-c", &branch], &work.repo.git.head()?)?;
    for plan in &work.plans {
        Validations::edit_all(work.repo, &plan.at, |held| held.branch = branch.clone())?;
    }
    Ok(branch)
}

fn commit_to_push(work: &Work, candidate: &Candidate) -> Result<CommitId> {
    let own = commit_work(work, candidate)?;
    if !candidate.resolved {
        return Ok(own);
    }
    let message = merge_message(work, &work.base, "")?;
    let merge =
        work.repo.git.commit_tree(&candidate.tree, &[&own, &candidate.base_tip], &message)?;
    work.repo.fast_forward(work.ctx, &merge, None).map(|()| merge)
}
