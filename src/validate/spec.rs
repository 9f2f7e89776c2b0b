//! The spec stage: is this the work that the plan asked for, under the terms that were pinned?

use super::StageReport;
use super::context::Context;
use crate::checklist::pin;
use crate::checklist::rework::{self, Rework};
use crate::model::{Finding, PathSet, Result, Rule, text};
use crate::plan::results::Attestation;
use crate::plan::{self, Contract, Plan, Step};
use crate::policy::Ownership;
use crate::workspace::{Change, Repo, Snapshot};

const UNOWNED_SHOWN: usize = 20;

/// Why a plan could prove nothing, whatever the work.
pub fn of_plan(repo: &Repo, plan: &Plan) -> Vec<Finding> {
    let mut findings = plan::always_passing(plan, &plan.checks(&repo.config));
    findings.extend(plan::unknown_kinds(plan, &repo.config).into_iter().filter(Finding::blocks));
    if !plan.has_command_condition() {
        let issue = "no condition is a command, so nothing can prove this plan done";
        findings.push(Finding::new(Rule::NoCommand, issue).in_file(&plan.path));
    }
    findings
}

/// How `contract` stands to the plan's pin.
pub fn of_pin(repo: &Repo, plan: &Plan, contract: &Contract) -> Result<StageReport> {
    let mut report = StageReport::default();
    let Some(pin) = pin::current(repo, &plan.at)? else {
        report.skipped.push("the pin, which shows edits to a plan: this clone has none".into());
        return Ok(report);
    };
    let difference = contract.since(&pin.contract);
    if !difference.is_empty() {
        let finding =
            Finding::new(Rule::ContractChanged, pin::describe(&difference)).in_file(&plan.path);
        report.findings.push(finding.suggest(pin::advice(&plan.at, &difference)));
    }
    Ok(report)
}

/// What has been asked for, or undone, since the work began, and nobody has done.
pub fn of_rework(repo: &Repo, plan: &Plan, now: &Snapshot) -> Result<Vec<Finding>> {
    let advice = |closing: String| format!("do it; or, if it needs no work: {closing}");
    let mut findings = Vec::new();
    for open in rework::reopened(repo, plan, now)?.iter().filter(|open| !open.may_be_done) {
        let issue = format!("{}, and nobody has done it since", open.why);
        let finding = plan.finding(Rule::Reopened, open.step.line, issue);
        findings.push(finding.suggest(advice(open.closing_command(&plan.at))));
    }
    for feedback in Rework::unanswered(repo, &plan.at, &now.fingerprint)? {
        let issue = format!("nobody has acted on {}: {}", feedback.id, feedback.title);
        let finding = Finding::new(Rule::Reopened, issue).in_file(&plan.path);
        findings.push(finding.suggest(advice(feedback.closing_command(&plan.at))));
    }
    Ok(findings)
}

/// Whether the change does something, and touches what its steps own.
pub fn of_change(context: &Context, change: &Change) -> StageReport {
    let paths: Vec<String> = change.paths().collect();
    let mut findings = Vec::new();
    if paths.is_empty() {
        let base = change.base.as_deref().map_or("the start", text::short);
        findings.push(Finding::new(Rule::EmptyChange, format!("nothing has changed since {base}")));
    } else if let Some(plan) = &context.policy.plan {
        let ownership = Ownership::new(&context.repo.test_side, change);
        for step in plan.steps.iter().filter(|step| must_change_a_file(context, plan, step)) {
            if !paths.iter().any(|path| ownership.step_owns(step, path)) {
                findings.push(not_done(plan, step));
            }
        }
        for step in plan.steps.iter().filter(|step| !step.manual) {
            findings.extend(untouched_code(context, plan, step, &paths));
        }
        let is_expected =
            |path: &String| ownership.plan_owns(Some(plan), path) || context.tested.owns(path);
        // A plan that names no file has no opinion on any.
        if plan.steps.iter().any(|step| !step.files.is_empty()) {
            findings.extend(unowned(paths.iter().filter(|path| !is_expected(path))));
        }
    }
    let detail = format!("{} changed", text::plural(paths.len(), "file"));
    StageReport { detail: Some(detail), ..context.policy.apply(findings).into() }
}

/// A step with a verify is judged by that, and a person's step by their word.
fn must_change_a_file(context: &Context, plan: &Plan, step: &Step) -> bool {
    let is_the_plan = |pattern: &String| plan.path.ends_with(pattern.as_str());
    step.verify.is_none()
        && !step.manual
        && !step.files.patterns().iter().all(is_the_plan)
        && Attestation::about(&step.title, &context.policy.attestations).is_none()
}

fn not_done(plan: &Plan, step: &Step) -> Finding {
    let (id, files) = (&step.id, text::listed(step.files.patterns()));
    let issue = format!("{id} owns {files}, and none of that has changed");
    plan.finding(Rule::StepNotDone, step.line, issue).suggest(format!(
        "do the step; or a person says why it needs no change: alfred checklist attest {} {id} --note TEXT",
        plan.at.arg()
    ))
}

/// The code that a step names and that is as it was, while others of its files have changed.
fn untouched_code(
    context: &Context,
    plan: &Plan,
    step: &Step,
    changed: &[String],
) -> Option<Finding> {
    let patterns = step.files.patterns();
    if patterns.len() < 2 || !changed.iter().any(|path| step.files.matches(path)) {
        return None;
    }
    let test_side = &context.repo.test_side;
    let is_code = |pattern: &str| {
        !test_side.holds(pattern)
            && !test_side.holds(&format!("{pattern}/"))
            && !crate::model::is_prose(pattern)
    };
    let is_untouched = |pattern: &&String| {
        let named = PathSet::new([(*pattern).clone()]);
        is_code(pattern) && !changed.iter().any(|it| named.matches(it) && !test_side.holds(it))
    };
    let untouched: Vec<&String> = patterns.iter().filter(is_untouched).collect();
    let issue = format!("{} owns {}, and left that as it was", step.id, text::listed(&untouched));
    (!untouched.is_empty()).then(|| plan.finding(Rule::CodeUntouched, step.line, issue))
}

fn unowned<'a>(mut paths: impl Iterator<Item = &'a String>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for path in paths.by_ref().take(UNOWNED_SHOWN) {
        findings.push(Finding::new(Rule::UnownedFile, "no step owns this file").in_file(path));
    }
    let more = paths.count();
    if more > 0 {
        findings.push(Finding::new(Rule::UnownedFile, format!("no step owns {more} more")));
    }
    findings
}
