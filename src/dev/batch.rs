//! Several plans on one branch, so that each sees the one before.

use super::{PlanOutcome, PlanRun, Session, entry};
use crate::check::Check;
use crate::checklist::landings::base_of;
use crate::model::{Code, CommitId, Ctx, Error, Exit, Result, text};
use crate::plan::Plan;
use crate::policy::Policy;
use crate::workspace::{Repo, Worktree, worktree};
use crate::{checklist, select, validate};

/// Whether an error concerns more than the plan that met it.
pub fn ends_batch(error: &Error) -> bool {
    !matches!(
        error.code,
        Code::StepFailed
            | Code::ContractChanged
            | Code::DamagedChecklist
            | Code::BadPlan
            | Code::Approval
    )
}

/// Takes each plan in turn, then validates the finished ones on the last tree.
pub fn run(session: &Session, plans: &[Plan]) -> Result<Vec<PlanRun>> {
    let (mut runs, mut earlier) = (Vec::<PlanRun>::new(), Vec::new());
    for plan in plans {
        let is_stopped = runs.iter().any(|run| {
            run.outcome == PlanOutcome::WorkLeft || run.stopped.as_ref().is_some_and(ends_batch)
        });
        let run =
            if is_stopped { PlanRun::new(plan) } else { take(session, plan, &runs, &earlier)? };
        if holds(&run) {
            let checks = Policy::of_plan(session.repo, plan)?.checks;
            earlier.extend(checks.into_iter().map(|check| check.borrowed_from(&plan.name)));
        }
        runs.push(run);
    }
    if !runs.iter().filter_map(|run| run.stopped.as_ref()).any(ends_batch) {
        for (plan, run) in plans.iter().zip(&mut runs) {
            let result = refresh(session, plan, run);
            run.conclude(result);
        }
    }
    Ok(runs)
}

/// Its commands pass on the branch, and must go on doing so.
fn holds(run: &PlanRun) -> bool {
    run.outcome == PlanOutcome::Validated
        || (run.outcome == PlanOutcome::Waiting && !run.verdict.runs.is_empty())
}

fn take(session: &Session, plan: &Plan, runs: &[PlanRun], earlier: &[Check]) -> Result<PlanRun> {
    let repo = session.repo;
    if let Some(run) = held_by_dependency(repo, plan, runs)? {
        return Ok(run);
    }
    if session.options.agent.is_none() {
        return Ok(session.take(plan, earlier));
    }
    let mut run = PlanRun::new(plan);
    match bring_back(session, plan) {
        Ok(()) => run = session.take(plan, earlier),
        error => run.conclude(error),
    }
    // A cancel that came before the run concerns this plan alone.
    if let Some(error) = &mut run.stopped
        && error.code == Code::Cancelled
        && run.steps.is_empty()
    {
        error.code = Code::Approval;
    }
    if run.outcome == PlanOutcome::Failed && !run.stopped.as_ref().is_some_and(ends_batch) {
        let aside = set_aside(repo, session.ctx, plan).map(|aside| run.aside = aside);
        run.outcome = if run.aside.is_some() { PlanOutcome::SetAside } else { PlanOutcome::Failed };
        run.verdict.next = Some(format!("alfred dev {}", plan.at.arg()));
        run.conclude(aside);
    }
    Ok(run)
}

/// The run of a plan that cannot start, since one that it depends on is not done.
fn held_by_dependency(repo: &Repo, plan: &Plan, runs: &[PlanRun]) -> Result<Option<PlanRun>> {
    for at in entry::dependencies(repo, plan)? {
        let failed = runs.iter().find(|run| {
            run.plan == at.name
                && matches!(run.outcome, PlanOutcome::SetAside | PlanOutcome::Failed)
        });
        if failed.is_some() || !entry::is_delivered(repo, &at)? {
            let outcome =
                if failed.is_some() { PlanOutcome::SetAside } else { PlanOutcome::NotStarted };
            let todo = Some(format!("it depends on {}, which is not done", at.name));
            return Ok(Some(PlanRun {
                outcome,
                todo,
                aside: failed.and_then(|run| run.aside.clone()),
                ..PlanRun::new(plan)
            }));
        }
    }
    Ok(None)
}

/// Moves the plan's commits, which are the last on the branch, to a branch of their own.
fn set_aside(repo: &Repo, ctx: &Ctx, plan: &Plan) -> Result<Option<String>> {
    let (branch, aside) = (repo.require_branch()?, worktree::aside_branch(&plan.at.key));
    if repo.is_base_branch(&branch)? {
        return Ok(None);
    }
    let Some(base) = base_of(repo, &plan.at)? else { return Ok(None) };
    let trailers = repo.trailers(&base)?;
    let first =
        trailers.iter().rev().take_while(|commit| commit.plan() == Some(&plan.at.key)).last();
    repo.git.call("branch -q -f --no-track").args([&aside, "HEAD"]).run_to_the_end()?;
    if let Some(first) = first {
        // git moves the branch and its files together here, and refuses to overwrite any edit.
        let before = repo.git.call("rev-parse").arg(format!("{}^", first.commit)).line()?;
        repo.switch(ctx, &["--no-track", "-C", &branch, &before], &before)?;
    }
    let note = |progress: &mut super::Progress| {
        progress.stopped = Some(format!(
            "it was set aside on {aside}: {}",
            progress.stopped.as_deref().unwrap_or("its validation failed")
        ));
    };
    repo.store.update(&plan.at.key, note).map(|()| Some(aside.clone()))
}

/// A plan that an earlier batch set aside carries on from the steps that it had finished.
pub(super) fn bring_back(session: &Session, plan: &Plan) -> Result<()> {
    if session.options.agent.is_none() {
        return Ok(());
    }
    let (repo, aside) = (session.repo, worktree::aside_branch(&plan.at.key));
    let Some(tip) = repo.git.branch_tip(&aside)? else { return Ok(()) };
    if repo.git.branch()?.as_ref() == Some(&aside) || !entry::is_open(repo, plan)? {
        return Ok(());
    }
    crate::gate::require(repo, plan)
        .and_then(|()| super::branch::prepare(repo, session.ctx, plan))?;
    let (head, kept) = (
        repo.git.head()?,
        format!("{}/aside-{}", worktree::saved_dir(&plan.at.key), text::short(&tip)),
    );
    if !repo.git.is_ancestor(&tip, &head)? {
        repo.git.call("update-ref").args([kept.as_str(), &tip]).run()?;
        if !replay(repo, session.ctx, plan, &head, &tip)? {
            session.ctx.warn(format!(
                "{aside} no longer applies, so {} starts over; it is saved as {kept}",
                plan.name
            ));
        }
    }
    repo.git.call("branch -q -D").arg(&aside).run()
}

/// Puts the plan's own commits up to `tip` on the branch: all of them, or none if one conflicts.
fn replay(repo: &Repo, ctx: &Ctx, plan: &Plan, head: &CommitId, tip: &CommitId) -> Result<bool> {
    let scratch = Worktree::bare(repo, worktree::Use::Proof, tip)?;
    // A commit without a trailer is the user's own fixing.
    let mut own = scratch.repo.trailers(head)?;
    own.retain(|commit| commit.plan().is_none_or(|name| *name == plan.at.key));
    scratch.check_out(head)?;
    let applies = own
        .iter()
        .all(|it| scratch.applies_cleanly("cherry-pick --keep-redundant-commits", &it.commit));
    if applies {
        repo.fast_forward(ctx, &scratch.repo.git.head()?, None)?;
    }
    Ok(applies)
}

/// A later plan has changed the tree, and `merge` wants every plan validated on the last one.
fn refresh(session: &Session, plan: &Plan, run: &mut PlanRun) -> Result<()> {
    match run.outcome {
        // So that `status` sees a plan that only waits for a person, and not one whose passes are stale.
        PlanOutcome::Waiting if holds(run) && plan.at.checklist_file().exists() => {
            if checklist::verify(session.repo, session.ctx, &plan.at, 1, None)?.exit != Exit::Passed
            {
                run.outcome = PlanOutcome::Failed;
            }
            Ok(())
        }
        PlanOutcome::Validated | PlanOutcome::Done => revalidate(session, plan, run),
        _ => Ok(()),
    }
}

/// Validates a finished plan again if this is not the tree that was validated.
pub(super) fn revalidate(session: &Session, plan: &Plan, run: &mut PlanRun) -> Result<()> {
    let plan = Plan::load(&plan.at)?;
    if select::is_outdated(session.repo, &plan)? {
        let options =
            validate::Options { carry_review: true, ..session.options.validation.clone() };
        session.follow(&plan);
        entry::accept_edits(session.repo, session.ctx, &plan)?;
        run.set_verdict(validate::validate(session.repo, session.ctx, &plan, &options)?);
    }
    Ok(())
}
