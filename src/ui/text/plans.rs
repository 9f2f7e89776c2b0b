//! Plans, and where they stand.

use super::{findings, next, padded};
use crate::dev::Preview;
use crate::model::{Exit, text};
use crate::plan::{Plan, Step};
use crate::planning::abandon::Abandoned;
use crate::planning::plans::{Checked, PlanList, Shown, Written};
use crate::status::overview::{PlanStatus, StatusReport};
use crate::ui::page::{bold, dim, plain, state, state_of};
use crate::ui::{Page, Report};

impl Report for PlanList {
    fn write(&self, page: &mut Page) {
        let width = self
            .plans
            .iter()
            .map(|plan| console::measure_text_width(&plan.name))
            .max()
            .unwrap_or(0)
            .min(48);
        for plan in &self.plans {
            page.line([
                plain(if plan.active { "* " } else { "  " }),
                plain(padded(&plan.name, width) + "  "),
                state(&plan.status, 11),
                plain(format!("  {}", plan.title)),
            ]);
        }
    }
}

fn outline(page: &mut Page, plan: &Plan) {
    page.line([
        bold(&plan.header.title),
        plain(" ("),
        state(&plan.header.status.to_string(), 0),
        plain(")"),
    ]);
    page.line([dim(&plan.path)]);
    page.say(match plan.kind() {
        Some(kind) if kind.needs_evidence() => {
            format!("\nKind: {kind}, so a test must fail without the work")
        }
        Some(kind) => format!("\nKind: {kind}, so no new test is asked for"),
        None => "\nKind: none, so no new test is asked for".to_owned(),
    });
    let requirements = plan.requirements();
    if !requirements.is_empty() {
        page.say("\nRequirements:");
    }
    for requirement in requirements {
        page.say(format!("  {}  {}", requirement.id, requirement.text));
        for test in &requirement.tests {
            page.line([dim("      test: "), plain(test)]);
        }
    }
    for (heading, items) in [("Decisions", plan.decisions()), ("Waived rules", plan.waivers())] {
        if !items.is_empty() {
            page.say(format!("\n{heading}:"));
        }
        items.iter().for_each(|item| page.say(format!("  - {item}")));
    }
    page.say("\nSteps:");
    for (index, step) in plan.steps.iter().enumerate() {
        outline_step(page, index, step);
    }

    page.say("\nDone when:");
    for condition in &plan.conditions {
        page.line(match &condition.command {
            Some(command) => [
                plain(format!("  {}  {}", condition.id, command.text.replace('\n', "\n      "))),
                dim(format!(" (exit {})", command.expected_exit)),
            ],
            None => [plain(format!("  {}  manual: ", condition.id)), plain(&condition.text)],
        });
    }
}

fn outline_step(page: &mut Page, index: usize, step: &Step) {
    page.say(format!("  {}  {}{}", step.id, if step.manual { "manual: " } else { "" }, step.title));
    let follows_on = index == 0 && step.after.is_empty() || step.after == [format!("S{index}")];
    let mut field = |label: &str, value: &str| {
        page.line([dim(format!("      {label}: ")), plain(value.replace('\n', "\n        "))]);
    };
    if !step.files.is_empty() {
        field("files", &step.files.patterns().join(", "));
    }
    if !follows_on {
        field("after", &if step.after.is_empty() { "none".into() } else { step.after.join(", ") });
    }
    if let Some(verify) = &step.verify {
        field("verify", &verify.text);
    }
}

impl Report for Shown {
    fn write(&self, page: &mut Page) {
        match &self.graph {
            Some(graph) => page.say(graph.trim_end()),
            None => outline(page, &self.plan),
        }
    }
}

fn counts(plan: &Plan) -> String {
    let manual = plan.manual_conditions().count();
    let counts = [
        (plan.steps.len(), "step"),
        (plan.conditions.len() - manual, "command"),
        (manual, "manual condition"),
    ];
    counts.map(|(count, noun)| text::plural(count, noun))[..if manual == 0 { 2 } else { 3 }]
        .join(", ")
}

impl Report for Checked {
    fn write(&self, page: &mut Page) {
        findings(page, &self.findings, true);
        let verdict = if self.exit == Exit::Passed { "passed" } else { "failed" };
        page.line([
            state(verdict, 0),
            plain(format!(
                " {} ({}): {}",
                self.plan.name,
                self.plan.header.status,
                counts(&self.plan)
            )),
        ]);
        if self.exit == Exit::Passed {
            page.labelled("next", &self.next);
        }
    }

    fn exit(&self) -> Exit {
        self.exit
    }
}

impl Report for Written {
    fn write(&self, page: &mut Page) {
        let Checked { plan, next: command, .. } = &self.checked;
        if !self.written {
            page.say(&plan.text);
        }
        let from = self
            .format
            .map(|format| format!(" from {}", text::wire_name(&format)))
            .unwrap_or_default();
        page.line([
            plain(if self.written { "wrote " } else { "would write " }),
            bold(&plan.path),
            plain(format!("{from}: {}", counts(plan))),
        ]);
        for what in &self.left_out {
            page.line([dim("  left out: "), plain(what)]);
        }
        for finding in self.checked.findings.iter().filter(|finding| finding.blocks()) {
            page.labelled(
                "todo",
                &format!("{} (line {})", finding.issue, finding.line.unwrap_or(1)),
            );
        }
        if self.written {
            page.labelled("next", command);
        }
    }

    fn exit(&self) -> Exit {
        self.checked.exit
    }
}

impl Report for StatusReport {
    fn write(&self, page: &mut Page) {
        page.say(
            self.branch
                .as_ref()
                .map_or("HEAD is detached".into(), |branch| format!("On branch {branch}")),
        );
        if self.plans.is_empty() {
            page.say("No active plan.");
            if let Some(import) = &self.import {
                page.labelled(
                    "note",
                    &format!("another tool's plan lies among the plans: {import}"),
                );
            }
            next(page, Some("alfred plan new TITLE"));
        }
        for plan in &self.plans {
            page.gap();
            page.line([bold(&plan.title), dim(format!(" ({})", plan.name))]);
            let mut checks = String::new();
            if !plan.items.is_empty() {
                checks = format!(
                    ", {} of {} passed",
                    plan.passed(),
                    text::plural(plan.items.len(), "check")
                );
            }
            let phase =
                if plan.edited.is_some() { state("edited", 0) } else { state_of(&plan.phase, 0) };
            page.line([plain("  "), phase, plain(checks)]);
            if let Some(detail) = &plan.detail {
                page.say(text::indent(detail, "  "));
            }
            pull_request(page, plan);
            if let Some(dir) = &plan.worktree {
                page.say(format!("  in {}", dir.display()));
            }
            if let Some(report) = plan.report.as_ref().filter(|it| **it != plan.next) {
                page.say(format!("  what happened, and what to look at: {report}"));
            }
            page.line([plain("  "), state("next:", 0), plain(format!(" {}", plan.next))]);
        }
    }
}

fn pull_request(page: &mut Page, plan: &PlanStatus) {
    let Some(url) = &plan.pull_request else { return };
    let mut facts = Vec::new();
    if let Some(pull) = &plan.forge {
        facts.push(text::wire_name(&pull.state));
        facts.extend(pull.changes_requested.then(|| "changes requested".to_owned()));
        if !pull.failed_checks.is_empty() {
            facts.push(format!("failed: {}", text::listed(&pull.failed_checks)));
        }
        if !pull.waiting_checks.is_empty() {
            facts.push(format!("waiting for a person: {}", text::listed(&pull.waiting_checks)));
        }
    }
    let facts = if facts.is_empty() { String::new() } else { format!(" ({})", facts.join("; ")) };
    page.say(format!("  pull request: {url}{facts}"));
}

impl Report for Abandoned {
    fn write(&self, page: &mut Page) {
        page.line([state("abandoned", 0), plain(format!(" {}", self.plan))]);
        if let Some(name) = &self.kept {
            page.say(format!("its work is kept as {name}"));
        }
        for what in &self.left {
            page.labelled("left as it was", what);
        }
    }
}

impl Report for Preview {
    fn write(&self, page: &mut Page) {
        for plan in &self.plans {
            page.line([bold(&plan.plan), dim(format!(" ({})", text::plural(self.jobs, "job")))]);
            for step in &plan.steps {
                let round = step.round.map_or("-".into(), |round| format!("round {round}"));
                let reason =
                    step.reason.as_ref().map(|reason| format!("  ({reason})")).unwrap_or_default();
                page.line([
                    plain(format!("  {round:9} {} {}", step.id, text::clip_words(&step.title, 40))),
                    dim(reason),
                ]);
            }
        }
        page.labelled(
            "agent",
            self.agent_command.as_deref().unwrap_or("none, so alfred would guide you"),
        );
        if let Some(suggestion) = &self.suggestion {
            page.labelled("hint", suggestion);
        }
    }
}
