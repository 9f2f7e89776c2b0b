//! The last look before anything lands: no secret in its history, and every command passing on it.

use std::collections::HashSet;

use super::candidate::Candidate;
use super::work::{Work, listed, name_of};
use crate::check::{Check, Origin};
use crate::checklist::Receipts;
use crate::model::{Code, Error, Result};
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
        && let Some((began, plan)) = work.validations[0].base.as_ref().zip(work.key())
    {
        since = began;
        pulled = work.repo.foreign_commits(began, plan)?;
    }
    let mut found =
        security::scan_history(work.repo, &format!("{since}..{}", candidate.commit), &pulled)?;
    for policy in &work.policies {
        found = policy.apply(found);
    }
    let Some(first) = found.iter().find(|finding| finding.blocks()) else { return Ok(()) };
    let message = format!("the branch holds a secret:\n{}", listed(&found));
    Err(Error::new(Code::ProofFailed, message).hint(&first.suggestion))
}

/// Runs every plan's checks on the commit that would land.
pub fn prove(work: &Work, candidate: &Candidate) -> Result<Vec<CheckResult>> {
    if !work.options.in_place {
        work.ctx.note(format!("proving what would land on {}, in a clean worktree", work.base));
        let checks: Vec<Check> =
            work.policies.iter().flat_map(|policy| policy.checks.clone()).collect();
        worktree::require_redirectable(work.repo, work.ctx, &checks)
            .map_err(|error| error.hint("or, to prove it in your checkout, add --in-place"))?;
        let clean = Worktree::prepared(work.repo, work.ctx, Use::Proof, &candidate.commit)?;
        return run_all(work, &clean.repo, candidate);
    }
    if candidate.base_moved {
        let message =
            format!("{} has moved, so this checkout is not what would land", candidate.base_name);
        return Err(Error::new(Code::BaseMoved, message).hint(format!(
            "{}, then validate again; or leave out --in-place",
            candidate.merge_command(work)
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
    let mut wanted: Vec<(&Policy, Check)> = Vec::new();
    for policy in &work.policies {
        wanted.extend(policy.checks.iter().map(|check| (policy, check.clone())));
    }
    let policies_with = |result: &CheckResult| {
        let script = result.check.command.script();
        wanted
            .iter()
            .filter(move |(_, check)| check.command.script() == script)
            .map(|(policy, _)| *policy)
    };
    // A final check may ask for the checklist, so the receipts must be there by then.
    let keep_receipts = |results: &[CheckResult]| {
        for result in results.iter().filter(|result| result.passed()) {
            for plan in policies_with(result).filter_map(|policy| policy.plan.as_ref()) {
                Receipts::keep(work.repo, &plan.at, std::slice::from_ref(result))?;
            }
        }
        Ok(())
    };
    let mut seen = HashSet::new();
    let mut checks: Vec<Check> = wanted.iter().map(|(_, check)| check.clone()).collect();
    // What one plan has as a condition must pass, though another only runs it as the project's tests.
    checks.sort_by_key(|check| check.origin == Origin::Suite);
    checks.retain(|check| seen.insert(check.command.script()));
    checks.sort_by_key(|check| check.is_final);

    let mut runner = Runner::new(place, work.ctx, work.key().map(|key| key.as_str()))?;
    // The experiments say which of the project's own tests failed before the change too.
    let may_fail = |check: &Check| check.origin == Origin::Suite;
    runner.stop_at_failure = !checks.iter().any(may_fail);
    runner.reads_tests = true;
    runner.on_results = Some(&keep_receipts);
    let results = runner.run_checks(&checks)?;
    if let Some(failed) = results.iter().find(|result| !result.passed() && !may_fail(&result.check))
    {
        let policy = policies_with(failed).next().unwrap_or(&work.policies[0]);
        return Err(failure(work, candidate, failed, name_of(policy)));
    }
    Ok(results)
}

fn failure(work: &Work, candidate: &Candidate, run: &CheckResult, plan: &str) -> Error {
    let error = Error::new(
        Code::ProofFailed,
        format!(
            "{plan} fails on the commit that would land, so nothing has: {}",
            run.failure_summary()
        ),
    );
    if candidate.base_moved {
        return error.hint(format!(
            "{} has moved since the validation: {}, fix what breaks, and validate again",
            candidate.base_name,
            candidate.merge_command(work)
        ));
    }
    if work.options.in_place {
        return error.hint("fix it, and validate again");
    }
    error.hint("it passed in your checkout, which has what no commit holds: ignored files, installed dependencies, hidden edits")
        .hint("commit what is missing, name it in .worktreeinclude, or make it with [dev] setup")
        .hint("or, to prove it in your checkout, add --in-place")
}
