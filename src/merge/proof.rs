//! The last look before anything lands: no secret in its history, and every command passing on it.

use std::collections::HashSet;

use super::{Work, candidate::Candidate};
use crate::checklist::Receipts;
use crate::model::{Code, Error, Finding, Result, text};
use crate::plan::{Check, Plan};
use crate::policy::Policy;
use crate::review::security;
use crate::workspace::worktree::{self, Use};
use crate::workspace::{CheckResult, Repo, Runner, Worktree};

/// Refuses when a commit that would land holds a secret.
pub fn scan_for_secrets(work: &Work, candidate: &Candidate) -> Result<()> {
    let (mut since, mut pulled) = (&candidate.base_tip, HashSet::new());
    // On the base branch itself the work is what came after its validation's base.
    if work.branch == work.base
        && candidate.base_tip == candidate.head
        && let Some(began) = &work.validations[0].base
    {
        since = began;
        pulled = work.repo.foreign_commits(began, &work.plans[0].at.key)?;
    }
    let mut found =
        security::scan_history(work.repo, &format!("{since}..{}", candidate.commit), &pulled)?;
    for plan in &work.plans {
        found = Policy::of_plan(work.repo, plan)?.apply(found);
    }
    let Some(first) = found.iter().find(|finding| finding.blocks()) else { return Ok(()) };
    let listed: Vec<String> = found.iter().map(Finding::to_string).collect();
    let message = format!("the branch holds a secret:\n{}", text::indent(&listed.join("\n"), "  "));
    Err(Error::new(Code::ProofFailed, message).hint(&first.suggestion))
}

/// Runs every plan's checks on the commit that would land.
pub fn prove(work: &Work, candidate: &Candidate) -> Result<Vec<CheckResult>> {
    if !work.options.in_place {
        work.ctx.note(format!("proving what would land on {}, in a clean worktree", work.base));
        let checks: Vec<Check> =
            work.plans.iter().flat_map(|plan| plan.checks(&work.repo.config)).collect();
        worktree::require_redirectable(work.repo, work.ctx, &checks)
            .map_err(|error| error.hint("or, to prove it in your checkout, add --in-place"))?;
        let clean = Worktree::prepared(work.repo, work.ctx, Use::Proof, &candidate.commit)?;
        return run_all(work, &clean.repo, candidate);
    }
    if candidate.base_moved {
        let message = format!("{} has moved, so this checkout is not what would land", work.base);
        return Err(Error::new(Code::BaseMoved, message).hint(format!(
            "{}, then validate again; or leave out --in-place",
            work.merge_command()
        )));
    }
    if let Some(path) = work.snapshot.hidden.first() {
        let message = format!(
            "{path} has edits that git was told to overlook, so this checkout is not what would land"
        );
        return Err(Error::new(Code::ProofFailed, message)
            .hint("git update-index --no-assume-unchanged, or --no-skip-worktree"));
    }
    if let Some(path) = work.snapshot.unrelated.intersection(&work.snapshot.uncommitted).next() {
        let message = format!(
            "{path} has edits that are no part of the work, so this checkout is not what would land"
        );
        return Err(Error::new(Code::ProofFailed, message).hint("leave out --in-place"));
    }
    run_all(work, work.repo, candidate)
}

fn run_all(work: &Work, place: &Repo, candidate: &Candidate) -> Result<Vec<CheckResult>> {
    let mut wanted: Vec<(&Plan, Check)> = Vec::new();
    for plan in &work.plans {
        let checks = Policy::of_plan(work.repo, plan)?.checks;
        wanted.extend(checks.into_iter().map(|check| (plan, check)));
    }
    let plans_with = |result: &CheckResult| {
        let script = result.check.command.script();
        wanted
            .iter()
            .filter(move |(_, check)| check.command.script() == script)
            .map(|(plan, _)| *plan)
    };
    // An overall gate may ask for the checklist, so the receipts must be there by then.
    let keep_receipts = |results: &[CheckResult]| {
        for result in results.iter().filter(|result| result.passed()) {
            for plan in plans_with(result) {
                Receipts::keep(work.repo, &plan.at, std::slice::from_ref(result))?;
            }
        }
        Ok(())
    };
    let mut seen = HashSet::new();
    let mut checks: Vec<Check> = wanted.iter().map(|(_, check)| check.clone()).collect();
    checks.retain(|check| seen.insert(check.command.script()));
    checks.sort_by_key(|check| check.is_final);

    let mut runner = Runner::new(place, work.ctx, Some(&work.plans[0].at.key))?;
    runner.stop_at_failure = true;
    runner.on_results = Some(&keep_receipts);
    let results = runner.run_checks(&checks)?;
    if let Some(failed) = results.iter().find(|result| !result.passed()) {
        let plan = plans_with(failed).next().unwrap_or(&work.plans[0]);
        return Err(failure(work, candidate, failed, &plan.name));
    }
    Ok(results)
}

fn failure(work: &Work, candidate: &Candidate, run: &CheckResult, plan: &str) -> Error {
    let error = Error::new(
        Code::ProofFailed,
        format!("{plan} fails on the commit that would land, so nothing has: {}", run.account()),
    );
    if candidate.base_moved {
        return error.hint(format!(
            "{} has moved since the validation: {}, mend what breaks, and validate again",
            work.base,
            work.merge_command()
        ));
    }
    if work.options.in_place {
        return error.hint("mend it, and validate again");
    }
    error.hint("it passed in your checkout, which has what no commit holds: ignored files, installed dependencies, hidden edits")
        .hint("commit what is missing, name it in .worktreeinclude, or make it with [dev] setup")
        .hint("or, to prove it in your checkout, add --in-place")
}
