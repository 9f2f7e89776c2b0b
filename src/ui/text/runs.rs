//! Validations, runs of `dev`, merges and the gate.

use super::{failed_run, findings, items, manual, next, padded};
use crate::dev::{DevReport, Outcome, PlanRun};
use crate::gate::{Gate, GateReport};
use crate::merge::{MergeReport, Way};
use crate::model::{Error, Exit, text};
use crate::ops::watch::Watched;
use crate::ui::page::{bold, dim, plain, state, state_of};
use crate::ui::{Page, Report};
use crate::validate::{StageStatus, ValidateReport, Verdict};

fn verdict(page: &mut Page, name: &str, verdict: &Verdict) {
    findings(page, &verdict.findings, page.verbose);
    for stage in &verdict.stages {
        page.line([
            plain("  "),
            state_of(&stage.status, 9),
            plain(format!("{:12}", text::wire_name(&stage.name))),
            dim(&stage.detail),
        ]);
    }
    manual(page, &verdict.manual);
    verdict.skipped.iter().for_each(|what| page.labelled("skipped", what));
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
        _ => [state("failed", 0), plain(format!(" {name}"))],
    });
}

impl Report for ValidateReport {
    fn write(&self, page: &mut Page) {
        match &self.plans[..] {
            [] if self.verdict.stages.iter().all(|stage| stage.status == StageStatus::Skipped) => {
                page.say("No plan is touched, so there is nothing to validate.")
            }
            [] => verdict(page, "this change", &self.verdict),
            plans => plans.iter().for_each(|plan| verdict(page, &plan.plan, &plan.verdict)),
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
        Outcome::Done => page.say(format!("{} is done, and is not run again.", run.plan)),
        Outcome::WorkLeft => {
            run.verdict
                .runs
                .iter()
                .find(|run| !run.passed())
                .into_iter()
                .for_each(|run| failed_run(page, run));
            page.gap();
            items(page, run.items.iter());
            page.labelled("todo", run.todo.as_deref().unwrap_or_default());
        }
        _ => verdict(page, &run.plan, &run.verdict),
    }
}

fn batch_line(page: &mut Page, run: &PlanRun, width: usize) {
    page.line([
        plain("  "),
        plain(padded(&run.plan, width) + "  "),
        state_of(&run.outcome, 0),
        plain(run.aside.as_ref().map(|branch| format!(" on {branch}")).unwrap_or_default()),
    ]);
    let stopped = run.stopped.iter().map(|error| {
        [Some(error.message.clone()), error.hint.clone()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("\n")
    });
    let blocking =
        run.verdict.findings.iter().filter(|finding| finding.blocks()).map(ToString::to_string);
    let waits = run.verdict.next.clone().filter(|_| run.outcome == Outcome::Waiting);
    stopped
        .chain(blocking)
        .chain(run.todo.clone())
        .chain(waits)
        .for_each(|why| page.say(text::indent(&why, "      ")));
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
                runs.iter().for_each(|run| batch_line(page, run, width));
            }
        }
        self.usage.summary().into_iter().for_each(|spent| page.labelled("spent", &spent));
        next(page, self.verdict.next.as_deref().filter(|_| self.stopped().is_none()));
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
        self.review.iter().for_each(|review| review.write(page));
        let (branch, base) = (&self.branch, &self.base);
        match (self.way, self.commit.as_deref().map(text::short), &self.pull_request) {
            (Way::Keep, ..) => page.say(format!("kept {branch} as it is")),
            (Way::Review, ..) => next(
                page,
                Some("alfred merge --local, or --pr")
                    .filter(|_| MergeReport::exit(self) == Exit::Passed),
            ),
            (_, None, _) => page.say(format!("{base} has all of {branch} already")),
            (_, Some(commit), Some(url)) => page.say(format!("pushed {branch} at {commit}\n{url}")),
            (_, Some(commit), None) => page.line([
                state("merged", 0),
                plain(format!(" {}: {base} is at {commit}", self.plans.join(", "))),
            ]),
        }
    }

    fn exit(&self) -> Exit {
        MergeReport::exit(self)
    }
}

fn gate_line(page: &mut Page, gate: &Gate) {
    let by = gate
        .by
        .as_ref()
        .filter(|_| gate.state != crate::gate::State::Pending)
        .map(|by| format!(" by {by}"))
        .unwrap_or_default();
    let reached = gate
        .reached
        .map(|stage| format!(" (reached: {})", text::wire_name(&stage)))
        .unwrap_or_default();
    page.line([plain(format!("{}: ", gate.plan)), state_of(&gate.state, 0), plain(by + &reached)]);
    gate.failures.iter().for_each(|failure| {
        page.line([plain("  "), state("failed", 0), plain(format!(" {failure}"))])
    });
}

impl Report for GateReport {
    fn write(&self, page: &mut Page) {
        self.briefing.iter().for_each(|briefing| page.say(format!("{briefing}\n")));
        gate_line(page, &self.gate);
        for entry in &self.gate.history {
            let reason =
                entry.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            page.line([
                dim(format!("  {}Z  ", entry.at.get(..19).unwrap_or(&entry.at))),
                plain(format!("{} by {}{reason}", entry.action, entry.by)),
            ]);
        }
        self.undone.iter().for_each(|line| page.say(line));
    }

    fn exit(&self) -> Exit {
        self.exit
    }
}

impl Report for Watched {
    fn write(&self, page: &mut Page) {
        self.gates.iter().for_each(|gate| gate_line(page, gate));
    }

    fn exit(&self) -> Exit {
        Watched::exit(self)
    }
}
