//! Merges the work into the local base branch.

use super::candidate::{Candidate, Target};
use super::commit::{commit_work, merge_message, squashed};
use super::work::Work;
use super::{MergeReport, proved};
use crate::checklist::{Validations, pin};
use crate::gate::{self, Action, Intent};
use crate::model::{Code, CommitId, Error, Result, text};
use crate::sys::git::Git;
use crate::workspace::Unrelated;
use crate::workspace::worktree::{BRANCH_PREFIX, PlanCheckout, SetAside, branch_for};

/// The local base branch.
pub fn target(work: &Work) -> Result<Target> {
    let tip = work.repo.git.branch_tip(&work.base)?.ok_or_else(|| {
        Error::new(Code::NoBase, format!("there is no local branch {}", work.base))
            .hint(format!("git branch {0} origin/{0}", text::shell_word(&work.base)))
    })?;
    Ok(Target { name: work.base.clone(), tip })
}

/// Proves the work, and merges it.
pub fn local(work: &Work, target: &Target, report: &mut MergeReport) -> Result<()> {
    let Some(candidate) = proved(work, target, report)? else {
        return mark_landed(work, &work.base);
    };
    let is_on_base = work.branch == work.base;
    let began = if is_on_base { work.validations[0].base.clone() } else { None };
    let intent = Intent {
        action: Action::Merge { tree: candidate.tree.clone() },
        branch: work.base.clone(),
        before: began.unwrap_or_else(|| target.tip.clone()),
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
    others.retain(|other| other.dir.join(".git").exists() && other.dir != work.repo.top());
    for other in others {
        checkout
            .set_copies_aside(&Git::of_project(&other.dir, &work.repo.git.prefix), &work.plans)?;
    }
    checkout.note_landed(&work.plans)?;
    let is_stood_in = std::env::current_dir().is_ok_and(|dir| dir.starts_with(work.repo.top()));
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
    if work.options.squash {
        return squashed(work, candidate);
    }
    if !candidate.base_moved {
        return Ok(own);
    }
    let message = merge_message(work, &work.branch, &work.title)?;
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
    let is_its_own =
        |plan: &crate::plan::Plan| branch_for(&work.repo.config, &plan.at.key) == work.branch;
    if (work.branch.starts_with(BRANCH_PREFIX) || work.plans.iter().any(is_its_own))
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
