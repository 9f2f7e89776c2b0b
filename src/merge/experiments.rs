//! The experiments on what would land. Those of the validation stand as long as it is the same tree.

use super::candidate::Candidate;
use super::work::{Work, listed, name_of};
use crate::checklist::Validation;
use crate::model::{Code, Error, Exit, Finding, Result};

use crate::judge::{self, Case};
use crate::policy::Policy;
use crate::proof::Proof;
use crate::report::TreeVerdict;
use crate::sides::{self, NewSide};
use crate::validate;
use crate::workspace::{Change, CheckResult};

/// The weakest of the plans' proofs. `results` are those of all their checks on the candidate.
pub fn prove(work: &Work, candidate: &Candidate, results: &[CheckResult]) -> Result<Option<Proof>> {
    let mut proofs = Vec::new();
    for (mut policy, validation) in work.policies.iter().cloned().zip(&work.validations) {
        let own = |check: &crate::check::Check| {
            let same =
                results.iter().find(|it| it.check.command.script() == check.command.script());
            same.map(|result| CheckResult { check: check.clone(), ..result.clone() })
        };
        let own: Vec<CheckResult> = policy.checks.iter().filter_map(own).collect();
        let earlier: Option<Proof> =
            validation.proof.clone().and_then(|it| serde_json::from_value(it).ok());
        // Only a run can say that a failure is still the one that the base has too.
        let still_holds = |proof: &Proof| {
            let is_green = |it: &CheckResult| {
                it.passed()
                    && it
                        .tests
                        .as_ref()
                        .is_none_or(|it| it.failures().next().is_none() && !it.is_cut_short)
            };
            proof.asked_for
                && own.iter().all(|it| it.fingerprint == validation.fingerprint && is_green(it))
        };
        if earlier.as_ref().is_some_and(still_holds) {
            proofs.extend(earlier);
            continue;
        }
        if let Some(plan) = &policy.plan {
            policy.attestations = validate::attestations(work.repo, plan, &Default::default())?;
        }
        let change = &change_of(work, candidate, &policy, validation)?;
        let landing =
            sides::Work { repo: work.repo, change, files: NewSide::Commit(&candidate.commit) };
        let case = Case {
            work: landing,
            ctx: work.ctx,
            policy: &policy,
            options: &judge::Options::default(),
        };
        let found = judge::judge(case, Some(&own))?;
        if found.exit() != Exit::Passed {
            return Err(
                refusal(work, candidate, name_of(&policy), &found.findings).exit(found.exit())
            );
        }
        proofs.push(found.proof);
    }
    let weakest = proofs.into_iter().max_by_key(|proof| proof.verdict);
    if let Some(landing) = results.first() {
        let verdict = TreeVerdict {
            tree: landing.fingerprint.clone(),
            verdict: weakest.as_ref().map(|proof| proof.verdict).unwrap_or_default(),
            plan: work.plans.first().map(|plan| plan.name.clone()),
            ..TreeVerdict::default()
        };
        verdict.keep(work.repo, work.ctx);
    }
    Ok(weakest)
}

/// What one plan would bring to the base as it is now.
fn change_of(
    work: &Work,
    candidate: &Candidate,
    policy: &Policy,
    validation: &Validation,
) -> Result<Change> {
    let mut base = candidate.base_tip.clone();
    // On the base branch itself the work is what came after its validation's base.
    if work.branch == work.base && !candidate.base_moved {
        base = validation.base.clone().unwrap_or(base);
    }
    let mut change = Change::between(work.repo, base, &candidate.commit)?;
    let plan = policy.plan.as_ref();
    change.leave_out_neighbours(work.repo, plan.map(|it| (&it.at.key, &work.snapshot)))?;
    if let Some(plan) = plan.filter(|_| work.plans.len() > 1) {
        let own =
            Change::since(work.repo, validation.base.clone(), &work.snapshot, Some(&plan.at.key))?;
        change.files.retain(|file| own.files.iter().any(|it| it.path == file.path));
    }
    Ok(change)
}

fn refusal(work: &Work, candidate: &Candidate, name: &str, findings: &[Finding]) -> Error {
    let message = format!(
        "{name} is not proved on the commit that would land, so nothing has:\n{}",
        listed(findings)
    );
    let error = Error::new(Code::ProofFailed, message);
    if candidate.base_moved {
        let merge = candidate.merge_command(work);
        return error.hint(format!(
            "{} has moved since the validation: {merge}, and validate again",
            candidate.base_name
        ));
    }
    error.hint("it passed in your checkout: commit what is missing, name it in .worktreeinclude, or make it with [dev] setup")
}
