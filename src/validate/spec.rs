//! The spec stage: is this the work that the plan asked for, under the terms that were pinned?

use super::{Case, StageName, Verdict, blocker};
use crate::checklist::{Manual, pin};
use crate::model::{Finding, Result, Severity, text};
use crate::plan::{self, Contract, Plan, Step};
use crate::workspace::Repo;

pub const CONTRACT_CHANGED: &str = "contract-changed";
const UNOWNED_SHOWN: usize = 20;

pub fn of_plan(repo: &Repo, plan: &Plan) -> Vec<Finding> {
    let mut findings = plan::always_passing(plan, &plan.checks(&repo.config));
    if !plan.has_command_condition() {
        let finding =
            blocker("no-command", "no condition is a command, so nothing can prove this plan done")
                .in_file(&plan.path);
        findings.push(finding.suggest("add one under 'Done when': - `pytest -q` (exit 0)"));
    }
    findings
}

pub fn of_pin(
    case: &Case,
    plan: &Plan,
    contract: &Contract,
    verdict: &mut Verdict,
) -> Result<Option<Finding>> {
    let Some(pin) = pin::current(case.repo, &plan.at)? else {
        verdict.skipped.push("the pin: this clone has none".into());
        return Ok(None);
    };
    let difference = contract.since(&pin.contract);
    let finding = blocker(
        CONTRACT_CHANGED,
        format!("the contract has changed since it was pinned:\n{difference}"),
    )
    .in_file(&plan.path);
    Ok((!difference.is_empty()).then(|| finding.suggest(pin::advice(&plan.at, &difference))))
}

pub fn of_change(case: &Case, verdict: &mut Verdict) {
    let Some(change) = &case.change else {
        if !verdict.has_failed() {
            verdict.stages[StageName::Spec as usize].status = super::StageStatus::Skipped;
        }
        return;
    };
    let paths: Vec<String> = change.paths().collect();
    verdict.describe(StageName::Spec, format!("{} changed", text::plural(paths.len(), "file")));
    if paths.is_empty() {
        let base = change.base.as_deref().map_or("the start", text::short);
        let finding = blocker("empty-change", format!("nothing has changed since {base}"));
        return verdict.add(
            StageName::Spec,
            vec![finding.suggest(
                "do the work; if it is committed already, say where it began with --base",
            )],
        );
    }
    let findings = case
        .plan
        .iter()
        .flat_map(|plan| untouched_steps(case, plan, &paths).chain(unowned(plan, &paths)));
    verdict.add(StageName::Spec, findings.collect());
}

/// A step with a verify is judged by that, and a person's step by their word.
fn untouched_steps<'a>(
    case: &'a Case,
    plan: &'a Plan,
    paths: &'a [String],
) -> impl Iterator<Item = Finding> {
    let is_excused = |step: &Step| {
        let paperwork = |pattern: &String| plan.path.ends_with(pattern.as_str());
        step.verify.is_some()
            || step.manual
            || step.files.patterns().iter().all(paperwork)
            || Manual::new(&step.id, &step.title, &case.given, "").attestation.is_some()
    };
    let untouched = plan.steps.iter().filter(move |step| {
        !is_excused(step) && !paths.iter().any(|path| step.files.matches(path))
    });
    untouched.map(|step| {
        let finding = blocker("step-not-done", format!("{} owns {}, and none of that has changed", step.id, text::listed(step.files.patterns())));
        let advice = format!("do the step; or a person says why it needs no change: alfred checklist attest {} {} --note TEXT", plan.at.arg(), step.id);
        finding.at(&plan.path, step.line).quote(&plan.text).suggest(advice)
    })
}

fn unowned(plan: &Plan, paths: &[String]) -> Vec<Finding> {
    let stray: Vec<&String> = paths.iter().filter(|path| !plan.owns(path)).collect();
    let low = |issue: String| Finding {
        severity: Severity::Low,
        ..blocker("unowned-file", issue).suggest("check that it belongs to this plan")
    };
    let named = stray
        .iter()
        .take(UNOWNED_SHOWN)
        .map(|path| low("no step owns this file".into()).in_file(path));
    let more = stray
        .len()
        .checked_sub(UNOWNED_SHOWN + 1)
        .map(|more| low(format!("no step owns {} more", more + 1)));
    named.chain(more).collect()
}
