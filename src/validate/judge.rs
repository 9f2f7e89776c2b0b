//! The one path from a policy and a change to a verdict. It writes nothing in the repository.

use super::context::Context;
use super::{StageName, StageReport, Verdict, conditions, experiments, reviews, spec};
use crate::judge::Judged;
use crate::model::{Error, Finding, Result, Rule};
use crate::proof::{Proof, ProofVerdict};
use crate::report::TreeVerdict;
use crate::workspace::{Change, Snapshot};

/// Judges a change; an error says why this clone cannot know it. `terms` is what the
/// caller has found about the policy itself. A stage runs only if none before it has failed.
pub fn judge(
    context: &Context,
    terms: StageReport,
    known: Result<&Change, &Error>,
) -> Result<Verdict> {
    let verdict = run_stages(context, terms, known)?;
    if let Ok(change) = known {
        tell_the_stop_hook(context, change, &verdict);
    }
    Ok(verdict)
}

/// Keeps a verdict where the stop hook looks it up.
pub fn tell_the_stop_hook(context: &Context, change: &Change, verdict: &Verdict) {
    let Some(proof) = &verdict.proof else { return };
    TreeVerdict::new(change, proof, &verdict.findings, &verdict.manual).keep_unless_partial(
        context.repo,
        context.ctx,
        context.policy,
        change,
    );
}

fn run_stages(
    context: &Context,
    terms: StageReport,
    known: Result<&Change, &Error>,
) -> Result<Verdict> {
    let change = known.ok();
    let mut verdict =
        Verdict { fingerprint: context.snapshot.fingerprint.clone(), ..Verdict::default() };
    verdict.proof = Some(Proof::untried(context.policy.kind));
    verdict.add(StageName::Spec, terms);
    if let Some(change) = change {
        verdict.add(StageName::Spec, spec::of_change(context, change));
    }
    if verdict.has_failed() {
        return Ok(verdict);
    }
    let checked = conditions::run(context, change, &mut verdict)?;
    let tested = context.tested.report(context.policy, &context.snapshot.fingerprint);
    let testers_findings = tested.findings.clone();
    verdict.add(StageName::Conditions, tested);
    verdict.independent_tests = context.tested.tests.clone();
    match known {
        Ok(change) if !verdict.has_failed() => reviews::run(context, change, &mut verdict)?,
        // They tell a test that the change broke from one that failed before it.
        Ok(change) => experiments::run(context, change, &mut verdict)?,
        Err(why) if !verdict.has_failed() => {
            experiments::add(Judged::inconclusive(context.policy, why), &mut verdict)
        }
        Err(_) => verdict.proof.iter_mut().for_each(|proof| proof.verdict = ProofVerdict::Refuted),
    }
    if let Some(proof) = &mut verdict.proof {
        proof.verdict = proof.verdict.and(&testers_findings);
    }
    if !verdict.has_failed() && tree_has_changed_since(context, &checked)? {
        let finding =
            Finding::new(Rule::TreeChanged, "the tree changed while it was being validated");
        verdict.add(StageName::Conditions, vec![finding]);
    }
    verdict.fingerprint = checked.fingerprint;
    Ok(verdict)
}

/// Without a journal no artifact is remembered, so then a new file means nothing.
fn tree_has_changed_since(context: &Context, checked: &Snapshot) -> Result<bool> {
    let now = Snapshot::take(context.repo)?;
    let mut paths = now.files.differences(&checked.files).into_iter();
    Ok(paths.any(|path| checked.files.get(path).is_some() || context.journal.is_some()))
}
