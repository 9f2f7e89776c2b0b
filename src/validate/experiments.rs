//! The experiments, as a part of the conditions stage.

use super::context::Context;
use super::{StageName, StageReport, Verdict};
use crate::model::{Finding, Result, Rule};
use crate::proof::{self, Subject, Work};
use crate::workspace::Change;

/// Adds the proof and its findings to a verdict whose checks have run. Gives the place of each test
/// that may go with what the work removes.
pub fn run(
    context: &Context,
    change: &Change,
    verdict: &mut Verdict,
) -> Result<Vec<(String, usize)>> {
    let Context { repo, ctx, policy, snapshot, .. } = *context;
    let options = &proof::Options::default();
    let subject = Subject { repo, ctx, policy, change, work: Work::Checkout(snapshot), options };
    let mut found = proof::prove(subject, Some(&verdict.runs))?;
    found.findings.retain(|finding| !verdict.findings.iter().any(|it| it.issue == finding.issue));
    let report = StageReport {
        detail: None,
        findings: found.findings,
        manual: found.manual,
        skipped: found.skipped,
    };
    verdict.add(StageName::Conditions, report);
    verdict.proof = Some(found.proof);
    Ok(found.obsolete_tests)
}

/// For a clone that does not know the change.
pub fn cannot_run(context: &Context, verdict: &mut Verdict) {
    if context.policy.needs_evidence() {
        let finding = Finding::new(
            Rule::TrialUnclear,
            "nothing could be proved: this clone does not know the change",
        );
        verdict.add(
            StageName::Conditions,
            vec![finding.suggest("fetch the base branch, or name the base with --base")],
        );
    }
}
