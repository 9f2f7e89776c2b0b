//! The experiments on what would land. Those of the validation stand as long as it is the same tree.

use super::candidate::Candidate;
use super::work::{Work, listed, name_of};
use crate::checklist::Validation;
use crate::model::{Code, Error, Finding, Result, text};

use crate::policy::Policy;
use crate::proof::{self, Proof, Subject};
use crate::runners::TestStatus;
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
        let still_holds = |proof: &Proof| {
            own.iter()
                .all(|it| it.fingerprint == validation.fingerprint && fails_as_known(it, proof))
        };
        if !policy.proves || earlier.as_ref().is_some_and(still_holds) {
            proofs.extend(earlier);
            continue;
        }
        if let Some(plan) = &policy.plan {
            policy.attestations = validate::attestations(work.repo, plan, &Default::default())?;
        }
        let change = &change_of(work, candidate, &policy, validation)?;
        let (repo, ctx, options) = (work.repo, work.ctx, &proof::Options::default());
        let subject = Subject {
            repo,
            ctx,
            policy: &policy,
            change,
            work: proof::Work::Commit(&candidate.commit),
            options,
        };
        let found = proof::prove(subject, Some(&own))?;
        let waits = found.manual.iter().any(|item| item.attestation.is_none());
        if waits || found.findings.iter().any(Finding::blocks) {
            return Err(refusal(work, candidate, name_of(&policy), &found.findings));
        }
        proofs.push(found.proof);
    }
    Ok(proofs.into_iter().max_by_key(|proof| proof.verdict))
}

/// Whether all that fails in a run is what the proof has excused.
fn fails_as_known(result: &CheckResult, proof: &Proof) -> bool {
    let excused = &proof.tests.already_failing;
    let Some(tests) = &result.tests else {
        return result.passed() || excused.contains(&text::one_line(&result.check.command.text));
    };
    let failed =
        tests.tests.iter().filter(|test| test.status == TestStatus::Failed).map(|test| &test.name);
    let failed: Vec<&String> = failed.chain(tests.unloaded.iter().map(|file| &file.name)).collect();
    (result.passed() || !failed.is_empty())
        && !tests.is_cut_short
        && failed.iter().all(|name| excused.contains(name))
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
