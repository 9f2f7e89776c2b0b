//! An orchestrator's request for a stage review. What it reports is measured again.

use std::path::PathBuf;

use clap::ValueEnum;
use serde_json::{Value, json};

use super::{Metrics, ReviewReport, Stage};
use crate::model::{Code, Error, Finding, Result, Rule};
use crate::workspace::Repo;
use crate::workspace::test_run::TestRun;

/// Orchestrators differ in what they send, so it stays JSON, and absent parts are absent.
#[derive(Debug)]
pub struct Request(Value);

impl Request {
    /// A request that only names a stage.
    pub fn new(stage: Stage, task_id: Option<&str>) -> Self {
        Self(json!({"stage": stage, "task_id": task_id}))
    }

    /// `stage` and `task_id` from the command line win.
    pub fn parse(json: &str, stage: Option<Stage>, task_id: Option<&str>) -> Result<Self> {
        let mut fields: serde_json::Map<String, Value> =
            serde_json::from_str(json).map_err(|cause| {
                Error::new(Code::BadInput, format!("the request is no JSON object: {cause}"))
            })?;
        fields.extend(stage.map(|stage| ("stage".to_owned(), json!(stage))));
        fields.extend(task_id.map(|id| ("task_id".to_owned(), json!(id))));
        Ok(Self(fields.into()))
    }

    /// The stage that it names, if alfred knows it.
    pub fn stage(&self) -> Option<Stage> {
        Stage::from_str(self.0["stage"].as_str()?.trim(), true).ok()
    }

    /// The task that the stage belongs to.
    pub fn task_id(&self) -> Option<String> {
        let id = &self.0["task_id"];
        id.as_str().map(str::to_owned).or_else(|| id.as_number().map(ToString::to_string))
    }

    /// The repository that it is about, if it says.
    pub fn project_root(&self) -> Option<PathBuf> {
        self.0["project_root"].as_str().filter(|root| !root.is_empty()).map(PathBuf::from)
    }

    pub(super) fn test_command(&self) -> Option<&str> {
        self.0["task_planner_output"]["test_command"]
            .as_str()
            .filter(|command| !crate::check::Command::line(command, 0).cannot_fail())
    }

    /// Only a convention that is written as an anchored pattern can be checked.
    pub(super) fn name_pattern(&self) -> Option<&str> {
        self.0["task_planner_output"]["naming_convention"]
            .as_str()
            .filter(|convention| convention.starts_with('^'))
    }

    /// At red the implementation need not exist yet.
    pub(super) fn missing_file(&self, repo: &Repo) -> Option<&str> {
        let kinds = ["test", "implementation"]
            .into_iter()
            .take(if self.stage() == Some(Stage::Red) { 1 } else { 2 });
        let named = kinds
            .map(|kind| &self.0["files"][kind])
            .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        let root = self
            .project_root()
            .filter(|root| root.is_absolute())
            .unwrap_or_else(|| repo.root.clone());
        named
            .filter_map(Value::as_str)
            .find(|path| !root.join(path).exists() && !repo.root.join(path).exists())
    }

    pub(super) fn without_stage(&self) -> ReviewReport {
        let issue = match self.0["stage"].as_str() {
            Some(word) => format!("'{word}' is no stage"),
            None => "the request names no stage".to_owned(),
        };
        let report =
            ReviewReport::new(vec![Finding::new(Rule::MissingStage, issue)], Metrics::default(), 0);
        ReviewReport {
            task_id: self.task_id(),
            summary: "which stage is this: red, green or refactor?".into(),
            ..report
        }
    }

    pub(super) fn disagreements(&self, tests: &TestRun, metrics: &Metrics) -> Vec<Finding> {
        let (result, complexity) = (
            &self.0["previous_output"]["test_result"],
            &self.0["previous_output"]["complexity_metrics"],
        );
        let results = tests.run.tests.as_ref().filter(|results| results.unloaded.is_empty());
        let worst = |value: usize| (!metrics.functions.is_empty()).then_some(value as f64);
        let figures = [
            (result, "passed", results.map(|results| results.passed() as f64)),
            (result, "failed", results.map(|results| results.failed() as f64)),
            (result, "coverage", tests.coverage.as_ref().map(|coverage| coverage.percent())),
            (complexity, "function_length", worst(metrics.worst.function_length)),
            (complexity, "condition_depth", worst(metrics.worst.condition_depth)),
            (complexity, "cyclomatic_complexity", worst(metrics.worst.cyclomatic_complexity)),
        ];
        let compare = |(source, name, measured): (&Value, &str, Option<f64>)| {
            let (said, measured) =
                (source[name].as_f64().or(source[format!("max_{name}")].as_f64())?, measured?);
            let issue = format!("`{name}` was reported as {said}, and measures {measured}");
            ((said - measured).abs() >= 1.0).then(|| Finding::new(Rule::ReportedFigure, issue))
        };
        figures.into_iter().filter_map(compare).collect()
    }
}
