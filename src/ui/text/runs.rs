//! Validations, runs of `dev`, merges and the gate.

use super::{failed_run, findings, items, manual, next, padded};
use crate::approval::watch::Watched;
use crate::dev::{DevReport, PlanOutcome, PlanRun};
use crate::gate::{Gate, GateReport};
use crate::merge::{MergeReport, Way};
use crate::model::{Error, Exit, Finding, text};
use crate::ui::page::{bold, dim, plain, state, state_of};
use crate::ui::{Page, Report};
use crate::validate::{Stage, StageName, StageStatus, ValidateReport, Verdict};

fn verdict(page: &mut Page, name: &str, verdict: &Verdict) {
    findings(page, &verdict.findings, page.verbose);
    stages(page, name, verdict);
}

/// Commands that all pass are no reason for a stage to fail, and must not read as one.
fn detail(stage: &Stage, verdict: &Verdict) -> String {
    let is_for_other_reasons = stage.name == StageName::Conditions
        && stage.status >= StageStatus::Inconclusive
        && verdict.runs.iter().all(|run| run.passed());
    match is_for_other_reasons {
        true => "the commands pass, but see what was found above".to_owned(),
        false => stage.detail.clone(),
    }
}

fn stages(page: &mut Page, name: &str, verdict: &Verdict) {
    let widths = verdict.stages.iter().map(|stage| text::wire_name(&stage.status).len() + 1);
    let width = widths.fold(9, usize::max);
    for stage in &verdict.stages {
        page.line([
            plain("  "),
            state_of(&stage.status, width),
            plain(format!("{:12}", text::wire_name(&stage.name))),
            dim(detail(stage, verdict)),
        ]);
    }
    manual(page, &verdict.manual);
    if let Some(proof) = &verdict.proof {
        super::proof::summary(page, proof);
    }
    super::proof::skipped(page, &verdict.skipped, verdict.proof.as_ref());
    if !verdict.independent_review
        && verdict.stages.iter().skip(2).any(|stage| stage.status != StageStatus::Skipped)
    {
        page.say("No independent review took place.");
    }
    page.line(match verdict.exit() {
        Exit::Passed if verdict.runs.is_empty() => [state("skipped", 0), plain(format!(" {name}"))],
        Exit::Passed => [state("validated", 0), plain(format!(" {name}"))],
        Exit::Person => [
            state("waiting", 0),
            plain(format!(
                " for a person's word on {}",
                text::listed(verdict.waiting().map(|item| &item.id))
            )),
        ],
        Exit::Usage => [state("inconclusive", 0), plain(format!(" {name}"))],
        _ => [state("failed", 0), plain(format!(" {name}"))],
    });
}

impl Report for ValidateReport {
    fn write(&self, page: &mut Page) {
        match &self.plans[..] {
            [] if self.verdict.stages.iter().all(|stage| stage.status == StageStatus::Skipped) => {
                findings(page, &self.verdict.findings, page.verbose);
                page.say("No plan is touched, so there is nothing to validate.")
            }
            [] => verdict(page, "this change", &self.verdict),
            plans => {
                for plan in plans {
                    verdict(page, &plan.plan, &plan.verdict);
                }
            }
        }
        next(page, self.verdict.next.as_deref());
    }

    fn exit(&self) -> Exit {
        self.verdict.exit()
    }
}

fn one_run(page: &mut Page, run: &PlanRun) {
    match run.outcome {
        _ if run.stopped.is_some() => {}
        PlanOutcome::Done => page.say(format!("{} is done, and is not run again.", run.plan)),
        PlanOutcome::WorkLeft => {
            if let Some(failed) = run.verdict.runs.iter().find(|run| !run.passed()) {
                failed_run(page, failed);
            }
            page.gap();
            items(page, run.items.iter());
            page.labelled("todo", run.todo.as_deref().unwrap_or_default());
        }
        _ if run.attention.is_none() || page.verbose => verdict(page, &run.plan, &run.verdict),
        // The others follow, in the first part of the report.
        _ => {
            let mut blocking = run.verdict.findings.clone();
            blocking.retain(Finding::blocks);
            findings(page, &blocking, false);
            stages(page, &run.plan, &run.verdict);
        }
    }
}

/// The first part of each plan's report, without what the outcome has said.
fn attention(page: &mut Page, runs: &[PlanRun]) {
    let mut has_any = false;
    for run in runs.iter().filter(|run| run.outcome != PlanOutcome::WorkLeft) {
        let mut concerns =
            run.attention.iter().flatten().filter(|it| !it.is_the_outcome()).peekable();
        if concerns.peek().is_some() {
            let which = if runs.len() > 1 { format!(" in {}", run.plan) } else { String::new() };
            page.gap();
            page.line([bold(format!("What needs a person{which}"))]);
            super::report::concerns(page, concerns);
            has_any = true;
        }
    }
    if has_any {
        page.line([dim("`alfred report` has the rest.")]);
        page.gap();
    }
}

fn batch_line(page: &mut Page, run: &PlanRun, width: usize) {
    page.line([
        plain("  "),
        plain(padded(&run.plan, width) + "  "),
        state_of(&run.outcome, 0),
        plain(run.aside.as_ref().map(|branch| format!(" on {branch}")).unwrap_or_default()),
    ]);
    let mut reasons = Vec::new();
    if let Some(error) = &run.stopped {
        reasons.push(error.message.clone());
        reasons.extend(error.hint.clone());
    }
    reasons.extend(run.verdict.findings.iter().filter(|it| it.blocks()).map(ToString::to_string));
    reasons.extend(run.todo.clone());
    if run.outcome == PlanOutcome::Waiting {
        reasons.extend(run.verdict.next.clone());
    }
    for reason in reasons {
        page.say(text::indent(&reason, "      "));
    }
}

impl Report for DevReport {
    fn write(&self, page: &mut Page) {
        match &self.plans[..] {
            [run] if run.aside.is_none() => one_run(page, run),
            runs => {
                page.line([
                    bold(text::plural(runs.len(), "plan")),
                    plain(
                        self.branch
                            .as_ref()
                            .map(|branch| format!(" on {branch}"))
                            .unwrap_or_default(),
                    ),
                ]);
                let width = runs
                    .iter()
                    .map(|run| console::measure_text_width(&run.plan))
                    .max()
                    .unwrap_or(0);
                for run in runs {
                    batch_line(page, run, width);
                }
            }
        }
        attention(page, &self.plans);
        if let Some(spent) = self.usage.summary() {
            page.labelled("spent", &spent);
        }
        if self.stopped().is_none() {
            next(page, self.verdict.next.as_deref());
        }
    }

    fn exit(&self) -> Exit {
        DevReport::exit(self)
    }

    fn error(&self) -> Option<Error> {
        self.stopped().cloned()
    }
}

impl Report for MergeReport {
    fn write(&self, page: &mut Page) {
        if let Some(review) = self.review.as_ref().filter(|_| !self.is_review_shown) {
            review.write(page);
        }
        let (branch, base) = (&self.branch, &self.base);
        let what = if self.plans.is_empty() { "this change".into() } else { self.plans.join(", ") };
        if let Some(proof) = self.proof.as_ref().filter(|_| self.plans.is_empty()) {
            super::proof::summary(page, proof);
        }
        match (self.way, self.commit.as_deref().map(text::short), &self.pull_request) {
            (Way::Keep, ..) => page.say(format!("kept {branch} as it is")),
            (Way::Review, ..) if MergeReport::exit(self) == Exit::Passed => {
                page.labelled("next", "alfred merge --local, or --pr");
            }
            (Way::Review, ..) => {}
            (_, None, _) => page.say(format!("{base} has all of {branch} already")),
            (_, Some(commit), Some(url)) => page.say(format!("pushed {branch} at {commit}\n{url}")),
            (_, Some(commit), None) => {
                page.line([state("merged", 0), plain(format!(" {what}: {base} is at {commit}"))])
            }
        }
    }

    fn exit(&self) -> Exit {
        MergeReport::exit(self)
    }
}

fn gate_line(page: &mut Page, gate: &Gate) {
    let by = match &gate.by {
        Some(by) if gate.state != crate::gate::GateState::Pending => format!(" by {by}"),
        _ => String::new(),
    };
    let reached = gate
        .reached
        .map(|stage| format!(" (reached: {})", text::wire_name(&stage)))
        .unwrap_or_default();
    page.line([plain(format!("{}: ", gate.plan)), state_of(&gate.state, 0), plain(by + &reached)]);
    for failure in &gate.failures {
        page.line([plain("  "), state("failed", 0), plain(format!(" {failure}"))]);
    }
}

impl Report for GateReport {
    fn write(&self, page: &mut Page) {
        if let Some(briefing) = &self.briefing {
            page.say(format!("{briefing}\n"));
        }
        gate_line(page, &self.gate);
        for entry in &self.gate.history {
            let reason =
                entry.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            page.line([
                dim(format!("  {}Z  ", entry.at.get(..19).unwrap_or(&entry.at))),
                plain(format!("{} by {}{reason}", entry.action, entry.by)),
            ]);
        }
        for line in &self.undone {
            page.say(line);
        }
    }

    fn exit(&self) -> Exit {
        self.exit
    }
}

impl Report for Watched {
    fn write(&self, page: &mut Page) {
        for gate in &self.gates {
            gate_line(page, gate);
        }
    }

    fn exit(&self) -> Exit {
        Watched::exit(self)
    }
}
