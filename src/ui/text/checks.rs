//! Checklists, reviews and the TRUST checks.

use super::{failed_run, findings, items, manual};
use crate::checklist::{self, ChecklistReport, ItemStatus};
use crate::model::{Exit, text};
use crate::review::{Metrics, ReviewReport};
use crate::trust::{CheckStatus, TrustReport};
use crate::ui::page::{dim, plain, state, state_of};
use crate::ui::{Page, Report};

impl Report for ChecklistReport {
    fn write(&self, page: &mut Page) {
        let ran = |item: &&checklist::ItemState| {
            self.runs.is_empty() || self.runs.iter().any(|run| run.id == item.id)
        };
        items(page, self.items.iter().filter(ran));
        if self.runs.is_empty() {
            for command in &self.finals {
                page.line([
                    plain("  "),
                    state("final", 9),
                    plain(command),
                    dim(" (validate runs it last)"),
                ]);
            }
            manual(page, &self.manual);
        }
        for run in self.runs.iter().filter(|run| !run.passed()) {
            failed_run(page, run);
        }
        if let Some(difference) = &self.contract_changed {
            page.gap();
            page.line([
                state("failed", 0),
                plain(format!(": {}", checklist::pin::describe(difference))),
            ]);
            page.labelled("hint", &checklist::pin::advice(&self.at, difference));
        }
        page.say(format!(
            "{}: {} of {} passed on this tree",
            self.plan,
            self.items.len() - self.open_items().count(),
            self.items.len()
        ));
        if self.exit != Exit::Passed
            && self.runs.is_empty()
            && self
                .items
                .iter()
                .any(|item| matches!(item.state, ItemStatus::Stale | ItemStatus::Unproven))
        {
            page.labelled("next", &format!("alfred checklist verify {}", self.at.arg()));
        }
    }

    fn exit(&self) -> Exit {
        self.exit
    }
}

impl Report for ReviewReport {
    fn write(&self, page: &mut Page) {
        findings(page, &self.feedback, page.verbose);
        not_measured(page, &self.metrics);
        if let Some(improvement) = self.metrics.improvement {
            let names = ["length", "depth", "complexity", "parameters"]
                .iter()
                .zip(improvement.before.values())
                .zip(improvement.after.values());
            page.say(format!(
                "before → after: {}",
                names
                    .map(|((name, before), after)| format!("{name} {before} → {after}"))
                    .collect::<Vec<_>>()
                    .join(", ")
            ));
        }
        let stage =
            self.stage.map(|stage| format!(" at {}", text::wire_name(&stage))).unwrap_or_default();
        let summary = self.summary.replace('\n', "\n  ");
        if self.stage.is_none() && self.feedback.is_empty() && self.metrics.functions.is_empty() {
            page.say(format!("nothing was measured, and no rule objects: {summary}"));
        } else {
            let score = format!("{stage} (score {}): {summary}", self.quality_score);
            page.line([state_of(&self.decision, 0), plain(score)]);
        }
        if let Some(action) = &self.next_action {
            page.labelled("next", &text::wire_name(action).replace('_', " "));
        }
    }

    fn exit(&self) -> Exit {
        ReviewReport::exit(self)
    }
}

fn not_measured(page: &mut Page, metrics: &Metrics) {
    if metrics.not_measured.is_empty() {
        return;
    }
    let names = metrics.not_measured.iter().map(|file| {
        if file.reason.starts_with("no parser") {
            file.file.clone()
        } else {
            format!("{} ({})", file.file, file.reason)
        }
    });
    let names =
        if page.verbose { names.collect::<Vec<_>>().join(", ") } else { text::listed(names) };
    page.line([dim(format!("not measured: {names}"))]);
}

impl Report for TrustReport {
    fn write(&self, page: &mut Page) {
        findings(page, &self.findings, page.verbose);
        for check in &self.checks {
            page.line([
                plain("  "),
                state_of(&check.status, 9),
                plain(format!("{:12}", check.name.replace('_', " "))),
                dim(&check.detail),
            ]);
        }
        page.line([plain("trust: "), state_of(&self.status, 0)]);
    }

    fn exit(&self) -> Exit {
        Exit::passed_if(self.status == CheckStatus::Passed)
    }
}
