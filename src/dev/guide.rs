//! Without an agent: tries what is open, and says what to do next.

use super::{PlanOutcome, PlanRun, finished_steps};
use crate::checklist::landings::base_of;
use crate::checklist::rework::{self, Rework};
use crate::checklist::{self, Checklist, ChecklistReport, ItemStatus};
use crate::model::{Ctx, Result, text};
use crate::plan::{Plan, Step};
use crate::policy::Ownership;
use crate::validate;
use crate::workspace::{Change, Repo, Snapshot};

/// Runs the open items, and says what to do next; validates when nothing is left.
pub fn guide(
    repo: &Repo,
    ctx: &Ctx,
    plan: &Plan,
    validation: &validate::Options,
    run: &mut PlanRun,
) -> Result<()> {
    let snapshot = Snapshot::take(repo)?;
    let report = try_open_items(repo, ctx, plan, &snapshot)?;
    let step = first_step_left(repo, plan, &snapshot, &report)?;
    run.todo = step.map(describe).or_else(|| {
        report.open_items().next().map(|item| format!("make {} pass: {}", item.id, item.verify))
    });
    run.items = report.items;
    if run.todo.is_none() {
        run.todo = rework_left(repo, plan, &snapshot)?;
    }
    if run.todo.is_none() {
        run.set_verdict(validate::validate(repo, ctx, plan, validation)?);
        return Ok(());
    }
    run.outcome = PlanOutcome::WorkLeft;
    run.verdict.runs = report.runs;
    run.verdict.next = Some(format!("alfred dev {}", plan.at.arg()));
    Ok(())
}

/// What is open although every command passes.
fn rework_left(repo: &Repo, plan: &Plan, now: &Snapshot) -> Result<Option<String>> {
    let closing = |command: String| format!("\n  if it needs no work: {command}");
    if let Some(open) = rework::reopened(repo, plan, now)?.iter().find(|open| !open.may_be_done) {
        let command = open.closing_command(&plan.at);
        return Ok(Some(format!("{}\n  {}{}", describe(open.step), open.why, closing(command))));
    }
    let feedback = Rework::unanswered(repo, &plan.at, &now.fingerprint)?;
    Ok(feedback.first().map(|it| {
        let words = text::indent(it.text.trim_end(), "  ");
        format!("act on {}\n{words}{}", it.id, closing(it.closing_command(&plan.at)))
    }))
}

fn first_step_left<'a>(
    repo: &Repo,
    plan: &'a Plan,
    snapshot: &Snapshot,
    report: &ChecklistReport,
) -> Result<Option<&'a Step>> {
    let change = Change::since(repo, base_of(repo, &plan.at)?, snapshot, Some(&plan.at.key))?;
    let ownership = Ownership::new(&repo.test_side, &change);
    for (step, is_finished) in plan.steps.iter().zip(finished_steps(repo, plan)?) {
        let is_left = match &step.verify {
            None if is_finished || step.manual => false,
            _ if change.files.is_empty() => true,
            Some(verify) => report.open_items().any(|item| item.verify == verify.script()),
            None => {
                !step.files.is_empty()
                    && !change.paths().any(|path| ownership.step_owns(step, &path))
            }
        };
        if is_left {
            return Ok(Some(step));
        }
    }
    Ok(None)
}

fn try_open_items(
    repo: &Repo,
    ctx: &Ctx,
    plan: &Plan,
    snapshot: &Snapshot,
) -> Result<ChecklistReport> {
    let before = ChecklistReport::on(repo, &plan.at, &snapshot.fingerprint)?;
    let checklist = Checklist::load(&plan.at)?.unwrap_or_default();
    let mut seen = std::collections::HashSet::new();
    let open =
        checklist.0.iter().zip(&before.items).filter(|(item, state)| {
            state.state != ItemStatus::Passed && seen.insert(item.verify())
        });
    let open: Vec<_> = open.map(|(item, _)| item).collect();
    checklist::run_items(repo, ctx, &plan.at, &open, checklist::Pace::BeforeValidation)
}

fn describe(step: &Step) -> String {
    let files = (!step.files.is_empty())
        .then(|| format!("\n  files: {}", text::listed(step.files.patterns())));
    let verify = step.verify.as_ref().map(|verify| format!("\n  verify: {}", verify.text));
    format!("{} {}{}{}", step.id, step.title, files.unwrap_or_default(), verify.unwrap_or_default())
}
