//! The verdict of a review.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::facts::FileFacts;
use super::limits::{FunctionMetrics, Measures};
use super::stage::{NextAction, Stage};
use crate::lang::NotMeasured;
use crate::model::{Exit, Finding, Rule, Severity, text};

/// What a review says of a change as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Approved,
    NeedsImprovement,
    Rejected,
}

/// The worst measures before and after a refactoring.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Improvement {
    pub before: Measures,
    pub after: Measures,
}

/// What a review has measured.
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
    /// The metrics of these functions.
    pub fn new(functions: Vec<FunctionMetrics>, not_measured: Vec<NotMeasured>) -> Self {
        let worst = Measures::worst(functions.iter().map(|function| function.measures));
        Self { worst, functions, not_measured, ..Self::default() }
    }

    /// The measures of the functions that a change touches.
    pub fn of(files: &[FileFacts]) -> Self {
        let mut functions = Vec::new();
        for file in files {
            let touched = file.touched_functions().into_iter();
            functions.extend(touched.map(|it| FunctionMetrics::of(&file.path, &it.function)));
        }
        Self::new(functions, files.iter().filter_map(|file| file.not_measured.clone()).collect())
    }
}

/// The result of `alfred review`.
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
    /// The decision and the score that follow from these findings.
    pub fn new(mut feedback: Vec<Finding>, metrics: Metrics, files: usize) -> Self {
        feedback.sort_by(|a, b| (a.severity, &a.file, a.line).cmp(&(b.severity, &b.file, b.line)));
        let decision = match feedback.first().map(|worst| worst.severity) {
            Some(Severity::Critical | Severity::High) => Decision::Rejected,
            Some(Severity::Medium) => Decision::NeedsImprovement,
            _ => Decision::Approved,
        };
        let penalty = |finding: &Finding| match finding.severity {
            Severity::Critical => 40,
            Severity::High => 20,
            Severity::Medium => 5,
            Severity::Low => 1,
        };
        let penalty: u32 = feedback.iter().map(penalty).sum();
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
            let needless = [Rule::UnneededFunction, Rule::NeedlessAbstraction];
            report.check_principle("function_length_40", &[Rule::FunctionLength]);
            report.check_principle("condition_depth_3", &[Rule::ConditionDepth]);
            report.check_principle("p2_kiss_yagni", &[&Rule::SIZE_LIMITS[..], &needless].concat());
            report.check_principle("p3_dry", &[Rule::DuplicateLogic]);
        }
        report
    }

    /// A principle holds when none of its rules has a finding above low.
    pub(super) fn check_principle(&mut self, principle: &'static str, rules: &[Rule]) {
        let broken = self.feedback.iter().any(|finding| {
            finding.severity < Severity::Low && rules.iter().any(|rule| finding.rule == *rule)
        });
        self.checklist.insert(principle, Some(!broken));
    }

    /// Fails when the change is rejected.
    pub fn exit(&self) -> Exit {
        Exit::passed_if(self.decision != Decision::Rejected)
    }
}
