//! The two ways in which work leaves its branch.

use super::candidate::Candidate;
use super::commit::commit_work;
use super::{MergeReport, Work};
use crate::checklist::{Validations, pin};
use crate::gate::{self, Action, Intent};
use crate::model::{Code, CommitId, Error, Result, text};
use crate::sys::gh::{Gh, NewPullRequest, PullState};
use crate::sys::git::Git;
use crate::workspace::Unrelated;
use crate::workspace::worktree::{BRANCH_PREFIX, PlanCheckout, SetAside, branch_for};

/// Proves the work, and merges it into the local base branch.
pub fn local(work: &Work, report: &mut MergeReport) -> Result<()> {
    let tip = work.repo.git.branch_tip(&work.base)?.ok_or_else(|| {
        Error::new(Code::NoBase, format!("there is no local branch {}", work.base))
            .hint(format!("git branch {0} origin/{0}", text::shell_word(&work.base)))
    })?;
    let Some(candidate) = work.proved(&tip, report)? else { return mark_landed(work, &work.base) };
    let is_on_base = work.branch == work.base;
    let began = if is_on_base { work.validations[0].base.clone() } else { None };
    let intent = Intent {
        action: Action::Merge { tree: candidate.tree.clone() },
        branch: work.base.clone(),
        before: began.unwrap_or(tip),
    };
    // Off the base branch the commit lands nothing, and its hooks may take long.
    let landing = if is_on_base { None } else { Some(landing_commit(work, &candidate)?) };
    work.ctx.check()?;
    gate::act(work.repo, &work.plans, &intent, |lock| {
        match &landing {
            Some(commit) => move_base(work, &candidate, commit, lock)?,
            None => drop(commit_work(work, &candidate)?),
        }
        Ok(String::new())
    })?;
    report.commit = Some(match landing {
        Some(commit) => commit,
        None => work.repo.git.head()?,
    });
    mark_landed(work, &work.base)
}

/// Once the base has the work, gives the user their checkout back, or the pool its worktree.
pub fn tidy_up(mut work: Work) -> Result<()> {
    let tidied = match work.checkout.take() {
        Some(checkout) => release(&work, checkout),
        None => Unrelated::note(work.repo, []).and_then(|()| return_to_base(&work)),
    };
    if let Err(error) = tidied {
        work.ctx.warn(format!("merged, but {} is still checked out: {error}", work.branch));
    }
    Ok(())
}

fn release(work: &Work, mut checkout: PlanCheckout) -> Result<()> {
    let mut others = work.repo.git.worktrees()?;
    others.retain(|other| other.dir.join(".git").exists() && other.dir != work.repo.root);
    for other in others {
        checkout.set_copies_aside(&Git::at(other.dir), &work.plans)?;
    }
    checkout.note_landed(&work.plans)?;
    let is_stood_in = std::env::current_dir().is_ok_and(|dir| dir.starts_with(&work.repo.root));
    if is_stood_in || !checkout.plans().is_empty() {
        return Ok(());
    }
    if checkout.has_uncommitted()? {
        work.ctx.note(format!("{} is kept for its uncommitted files", work.repo.root.display()));
        return Ok(());
    }
    checkout.release()
}

fn landing_commit(work: &Work, candidate: &Candidate) -> Result<CommitId> {
    require_unmoved(work, candidate)?;
    let own = commit_work(work, candidate)?;
    if !candidate.base_moved {
        return Ok(own);
    }
    let message = format!("Merge {}: {}\n", work.branch, work.title());
    work.repo.git.commit_tree(&candidate.tree, &[&candidate.base_tip, &own], &message)
}

fn require_unmoved(work: &Work, candidate: &Candidate) -> Result<()> {
    if work.repo.git.branch_tip(&work.base)?.as_ref() == Some(&candidate.base_tip) {
        return Ok(());
    }
    Err(Error::new(
        Code::BaseMoved,
        format!("{} moved while the merge was being proved, and was left alone", work.base),
    )
    .hint("run the same command again"))
}

fn move_base(
    work: &Work,
    candidate: &Candidate,
    commit: &str,
    lock: &crate::sys::files::Lock,
) -> Result<()> {
    require_unmoved(work, candidate)?;
    let (git, name) = (&work.repo.git, format!("refs/heads/{}", work.base));
    match work.repo.checkout_of(&work.base)? {
        Some(there) => {
            let aside = work
                .checkout
                .as_ref()
                .map(|own| own.set_copies_aside(&there.git, &work.plans))
                .transpose()?;
            let Err(error) = there.fast_forward(work.ctx, commit, Some(lock.share()?)) else {
                return Ok(());
            };
            aside.map_or(Ok(()), SetAside::put_back)?;
            Err(error.hint(format!(
                "{} is checked out in {}; make room there, and run the same command again",
                work.base,
                there.root.display()
            )))
        }
        None => git
            .call("update-ref -m")
            .args(["alfred merge", &name, commit, &candidate.base_tip])
            .holding(lock.share()?)
            .run_to_the_end(),
    }
}

/// alfred took the user off the base branch, so it takes them back.
fn return_to_base(work: &Work) -> Result<()> {
    let git = &work.repo.git;
    if work.branch.starts_with(BRANCH_PREFIX)
        && git.checkout_of(&work.base)?.is_none()
        && let Some(tip) = git.branch_tip(&work.base)?
    {
        work.repo.switch(work.ctx, &["--end-of-options", &work.base], &tip)?;
        work.ctx.note(format!("switched to {}", work.base));
    }
    Ok(())
}

fn mark_landed(work: &Work, branch: &str) -> Result<()> {
    for plan in &work.plans {
        pin::carry_to(work.repo, &plan.at, branch)?;
        Validations::edit_all(work.repo, &plan.at, |held| held.merged = true)?;
    }
    Ok(())
}

/// Proves the work, pushes it, and opens a pull request.
pub fn pull_request(work: &Work, report: &mut MergeReport) -> Result<()> {
    let gh = Gh::at(&work.repo.root)?;
    let no_remote = || {
        Error::new(Code::Remote, "there is no remote to push to")
            .hint("git remote add origin URL, or use --local")
    };
    let remote = work.repo.remote_for(&work.base)?.ok_or_else(no_remote)?;
    let Some(candidate) = work.proved(&fetch_base(work, &remote)?, report)? else { return Ok(()) };
    report.branch = leave_base(work)?;
    let (branch, commit) = (&report.branch, commit_to_push(work, &candidate)?);
    let intent =
        |action| Intent { action, branch: branch.clone(), before: candidate.base_tip.clone() };
    let pushing = intent(Action::Push { remote: remote.clone(), commit: commit.clone() });
    work.ctx.check()?;
    push(work, &pushing, &remote, &commit)?;
    report.pull_request = Some(open_pull_request(work, &gh, &intent(Action::PullRequest))?);
    report.commit = Some(commit);
    Ok(())
}

fn push(work: &Work, intent: &Intent, remote: &str, commit: &str) -> Result<()> {
    let (git, branch) = (&work.repo.git, &intent.branch);
    gate::act(work.repo, &work.plans, intent, |lock| {
        let push = work.repo.with_hooks("push -q --no-follow-tags --end-of-options")?;
        let push = push.args([remote, &format!("{commit}:refs/heads/{branch}")]);
        push.holding(lock.share()?).run().map(|()| String::new())
    })?;
    let _ = git.call("branch -q").arg(format!("--set-upstream-to={remote}/{branch}")).run();
    Ok(())
}

/// The URL of the branch's pull request, which may have been open already.
fn open_pull_request(work: &Work, gh: &Gh, intent: &Intent) -> Result<String> {
    let branch = &intent.branch;
    let new = NewPullRequest {
        head: branch,
        base: &work.base,
        title: &text::clip(&work.title(), 200),
        body: &body(work),
    };
    let url = gate::act(work.repo, &work.plans, intent, |lock| {
        gh.view(branch)?
            .filter(|pull| pull.state == PullState::Open)
            .map_or_else(|| gh.create(&new, lock), |open| Ok(open.url))
    });
    url.map_err(|error| {
        error.hint(format!("{branch} is pushed; the same command opens the pull request"))
    })
}

fn fetch_base(work: &Work, remote: &str) -> Result<CommitId> {
    let (git, base) = (&work.repo.git, &work.base);
    let tracking = format!("refs/remotes/{remote}/{base}");
    let fetched = git
        .call("fetch -q --no-tags --end-of-options")
        .args([remote, &format!("+refs/heads/{base}:{tracking}")])
        .run();
    fetched.map_err(|error| error.hint(format!("a pull request needs {base} on {remote}")))?;
    git.commit(&tracking)?
        .ok_or_else(|| Error::new(Code::NoBase, format!("{remote} has no branch {base}")))
}

/// The branch to push, which is never the base.
fn leave_base(work: &Work) -> Result<String> {
    if work.branch != work.base {
        return Ok(work.branch.clone());
    }
    let branch = branch_for(&work.plans[0].at.key);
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
    let merge = work.repo.git.commit_tree(
        &candidate.tree,
        &[&own, &candidate.base_tip],
        &format!("Merge {}\n", work.base),
    )?;
    work.repo.fast_forward(work.ctx, &merge, None).map(|()| merge)
}

fn body(work: &Work) -> String {
    let part = |(plan, held): (&crate::plan::Plan, &crate::checklist::Validation)| {
        format!(
            "## {}\n\nPlan: {}\n\n{}",
            text::markdown_text(&plan.header.title),
            text::code_span(&plan.path),
            held.results
        )
    };
    text::clip(
        &work.plans.iter().zip(&work.validations).map(part).collect::<Vec<_>>().join("\n"),
        60_000,
    )
}
