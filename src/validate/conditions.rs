//! The conditions stage: every command, fresh, and a person's word for the rest.

use super::context::Context;
use super::{StageName, StageReport, Verdict, trial};
use crate::checklist;
use crate::model::{Finding, Result, Rule, text};
use crate::workspace::{Change, CheckResult, Runner, Snapshot};

/// Runs the policy's checks, and returns the tree as they left it.
pub fn run(context: &Context, change: Option<&Change>, verdict: &mut Verdict) -> Result<Snapshot> {
    let Context { repo, ctx, policy, snapshot, journal, .. } = *context;
    let mut runner = Runner::on(snapshot.clone(), repo, ctx, journal.map(|it| it.log_key));
    runner.on_results = journal.map(|it| it.on_results);
    verdict.runs = runner.run_checks(&policy.checks)?;

    let failed = verdict.runs.iter().filter(|result| !result.passed());
    let mut report =
        StageReport::from(failed.map(|result| failure(context, result)).collect::<Vec<_>>());
    let passed = verdict.runs.len() - report.findings.len();
    report.detail =
        Some(format!("{passed} of {} passed", text::plural(verdict.runs.len(), "command")));
    if context.prove && report.findings.is_empty() {
        report.findings.extend(trial::prove(context, change)?);
    }
    if let Some(plan) = &policy.plan {
        report.manual = checklist::manual_items(plan, &policy.attestations, &snapshot.fingerprint);
    }
    verdict.add(StageName::Conditions, report);
    Ok(runner.snapshot)
}

fn failure(context: &Context, result: &CheckResult) -> Finding {
    let mut finding = Finding::new(Rule::ConditionFailed, result.account());
    if !result.changed.is_empty() {
        finding = finding.suggest(
            "a check must leave the tree alone: let it only check, or have git ignore what it writes",
        );
    } else if let Some(log) = &result.log {
        finding =
            finding.suggest(format!("make it pass; the whole output is in {}", log.display()));
    }
    match (&context.policy.plan, result.check.line) {
        (Some(plan), Some(line)) => finding.at(&plan.path, line),
        _ => finding,
    }
}
