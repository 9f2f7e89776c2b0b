//! The verdict of a review.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::limits::{self, FunctionMetrics, Measures};
use super::subject::{NotMeasured, Subject};
use super::tdd::{NextAction, Stage};
use crate::model::{Exit, Finding, Severity, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Approved,
    NeedsImprovement,
    Rejected,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Improvement {
    pub before: Measures,
    pub after: Measures,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Metrics {
    /// Percent of lines; null when it was not measured.
    pub test_coverage: Option<f64>,
    /// The worst of each measure.
    #[serde(flatten)]
    pub worst: Measures,
    /// At the refactor stage: the worst at green, and now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub improvement: Option<Improvement>,
    /// The functions that the change touches; with `--all`, every one.
    pub functions: Vec<FunctionMetrics>,
    pub not_measured: Vec<NotMeasured>,
}

impl Metrics {
    pub fn new(functions: Vec<FunctionMetrics>, not_measured: Vec<NotMeasured>) -> Self {
        let worst = Measures::worst(functions.iter().map(|function| function.measures));
        Self { worst, functions, not_measured, ..Self::default() }
    }

    pub fn of(subject: &Subject) -> Self {
        let functions = subject.files.iter().flat_map(|file| {
            limits::touched(file)
                .into_iter()
                .map(|function| FunctionMetrics::of(file.path(), function))
        });
        Self::new(
            functions.collect(),
            subject.files.iter().filter_map(|file| file.not_measured()).collect(),
        )
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ReviewReport {
    pub decision: Decision,
    pub stage: Option<Stage>,
    pub task_id: Option<String>,
    /// 100, less 40 for each critical finding, 20 for a high, 5 for a medium and 1 for a low one.
    pub quality_score: u32,
    pub feedback: Vec<Finding>,
    /// Principles: true, false, or null when not measured.
    pub checklist: BTreeMap<&'static str, Option<bool>>,
    pub metrics: Metrics,
    pub next_action: Option<NextAction>,
    pub summary: String,
}

const PRINCIPLES: [&str; 8] = [
    "p1_validation_first",
    "p2_kiss_yagni",
    "p3_dry",
    "p4_solid",
    "test_coverage_80",
    "function_length_40",
    "condition_depth_3",
    "tests_passing",
];

impl ReviewReport {
    pub fn new(mut feedback: Vec<Finding>, metrics: Metrics, files: usize) -> Self {
        feedback.sort_by(|a, b| (a.severity, &a.file, a.line).cmp(&(b.severity, &b.file, b.line)));
        let decision = match feedback.first().map(|worst| worst.severity) {
            Some(Severity::Critical | Severity::High) => Decision::Rejected,
            Some(Severity::Medium) => Decision::NeedsImprovement,
            _ => Decision::Approved,
        };
        let penalty: u32 =
            feedback.iter().map(|finding| [40, 20, 5, 1][finding.severity as usize]).sum();
        let counts =
            [(files, "file"), (metrics.functions.len(), "function"), (feedback.len(), "finding")];
        let mut report = Self {
            decision,
            stage: None,
            task_id: None,
            quality_score: 100_u32.saturating_sub(penalty),
            checklist: PRINCIPLES.map(|name| (name, None)).into(),
            next_action: None,
            summary: counts.map(|(count, noun)| text::plural(count, noun)).join(", "),
            feedback,
            metrics,
        };
        if !report.metrics.functions.is_empty() {
            report.judge("function_length_40", &["function_length"]);
            report.judge("condition_depth_3", &["condition_depth"]);
            report.judge(
                "p2_kiss_yagni",
                &[
                    "function_length",
                    "condition_depth",
                    "cyclomatic_complexity",
                    "parameters",
                    "unneeded-function",
                    "needless-abstraction",
                ],
            );
            report.judge("p3_dry", &["duplicate-logic"]);
        }
        report
    }

    /// A principle holds when none of its rules has a finding above low.
    pub(super) fn judge(&mut self, principle: &'static str, rules: &[&str]) {
        let broken = self.feedback.iter().any(|finding| {
            finding.severity < Severity::Low && rules.contains(&finding.rule.as_str())
        });
        self.checklist.insert(principle, Some(!broken));
    }

    pub fn exit(&self) -> Exit {
        Exit::passed_if(self.decision != Decision::Rejected)
    }
}
