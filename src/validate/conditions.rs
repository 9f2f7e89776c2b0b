//! The conditions stage: every command, fresh, and a person's word for the rest.

use super::context::Context;
use super::{StageName, StageReport, Verdict};
use crate::check::Origin;
use crate::checklist;
use crate::model::{Finding, Result, Rule, text};
use crate::workspace::worktree::{self, Source, Use};
use crate::workspace::{Change, CheckResult, Runner, Snapshot, Worktree, missing_tools};

/// Runs the policy's checks, and returns the tree as they left it.
pub fn run(context: &Context, change: Option<&Change>, verdict: &mut Verdict) -> Result<Snapshot> {
    let Context { repo, ctx, policy, snapshot, journal, .. } = *context;
    let copy = warm_copy(context)?;
    let mut runner = match &copy {
        Some(copy) => Runner::new(&copy.repo, ctx, journal.map(|it| it.log_key))?,
        None => Runner::on(snapshot.clone(), repo, ctx, journal.map(|it| it.log_key)),
    };
    runner.on_results = journal.map(|it| it.on_results);
    runner.reads_tests = true;
    verdict.runs = runner.run_checks(&policy.checks)?;
    let checked = if copy.is_some() { snapshot.clone() } else { runner.snapshot };
    drop(copy);

    let mut report = StageReport::default();
    let steps = policy.plan.as_ref().map_or(&[][..], |plan| &plan.steps);
    // The experiments say which of the project's own tests failed before too, and whose a timeout is.
    let is_left_to_them = |result: &CheckResult| {
        (result.check.origin == Origin::Suite || result.exit_code.is_none())
            && change.is_some()
            && snapshot.head.is_some()
    };
    for result in verdict.runs.iter().filter(|it| !it.passed() && !is_left_to_them(it)) {
        report.findings.push(failure(context, result));
        let changed = change.into_iter().flat_map(Change::paths);
        if let Some(name) = missing_tools::missing_program(repo, result, steps, changed)? {
            let finding = Finding::new(
                Rule::MissingTool,
                format!("{} needs `{name}`, which is not installed", result.id),
            );
            report.findings.push(
                finding.suggest(format!("install it: {}", missing_tools::install_hint(&name))),
            );
        }
    }
    let passed = verdict.runs.iter().filter(|result| result.passed()).count();
    report.detail =
        Some(format!("{passed} of {} passed", text::plural(verdict.runs.len(), "command")));

    if let Some(plan) = &policy.plan {
        report.manual = checklist::manual_items(plan, &policy.attestations, &snapshot.fingerprint);
        // `--accept` answers these too.
        for item in report.manual.iter_mut().filter(|it| it.attestation.is_none()) {
            *item = crate::judge::question(policy, &snapshot.fingerprint, (&item.id, &item.text));
        }
    }
    verdict.add(StageName::Conditions, report);
    Ok(checked)
}

/// A plan's own worktree has built nothing, so its checks run where the last proof will.
fn warm_copy(context: &Context) -> Result<Option<Worktree>> {
    let Context { repo, ctx, policy, snapshot, .. } = *context;
    if worktree::use_of(repo) != Some(Use::Plan) {
        return Ok(None);
    }
    worktree::require_redirectable(repo, ctx, &policy.checks)?;
    let copy = Worktree::copy_of(repo, ctx, Use::Proof, Source::Edited(snapshot, &repo.root))?;
    // No copy has the submodules inside a submodule, nor their edits.
    Ok((Snapshot::take(&copy.repo)?.fingerprint == snapshot.fingerprint).then_some(copy))
}

fn failure(context: &Context, result: &CheckResult) -> Finding {
    let mut finding = Finding::new(Rule::ConditionFailed, result.failure_summary());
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
