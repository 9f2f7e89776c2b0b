//! The one verdict of a validation.

use schemars::JsonSchema;
use serde::Serialize;

use crate::checklist::Manual;
use crate::model::{Exit, Finding};
use crate::workspace::Run;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StageName {
    Spec,
    Conditions,
    Review,
    Security,
}

/// Ordered so that the worst of several is their maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StageStatus {
    Skipped,
    Passed,
    Waiting,
    Failed,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Stage {
    pub name: StageName,
    pub status: StageStatus,
    pub detail: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Verdict {
    pub stages: Vec<Stage>,
    pub findings: Vec<Finding>,
    pub independent_review: bool,
    pub runs: Vec<Run>,
    /// What a person vouches for, or has yet to.
    pub manual: Vec<Manual>,
    /// What could not be known here.
    pub skipped: Vec<String>,
    /// The command to run next.
    pub next: Option<String>,
    /// Of the tree that the conditions ran on.
    #[serde(skip)]
    pub fingerprint: String,
}

impl Default for Verdict {
    fn default() -> Self {
        let names =
            [StageName::Spec, StageName::Conditions, StageName::Review, StageName::Security];
        Self {
            stages: names
                .map(|name| Stage { name, status: StageStatus::Skipped, detail: String::new() })
                .into(),
            findings: Vec::new(),
            independent_review: false,
            runs: Vec::new(),
            manual: Vec::new(),
            skipped: Vec::new(),
            next: None,
            fingerprint: String::new(),
        }
    }
}

impl Verdict {
    /// A stage can only get worse.
    pub fn mark(&mut self, name: StageName, status: StageStatus) {
        let stage = &mut self.stages[name as usize];
        stage.status = stage.status.max(status);
    }

    pub fn describe(&mut self, name: StageName, detail: String) {
        self.stages[name as usize].detail = detail;
    }

    pub fn add(&mut self, name: StageName, findings: Vec<Finding>) {
        self.mark(
            name,
            if findings.iter().any(Finding::blocks) {
                StageStatus::Failed
            } else {
                StageStatus::Passed
            },
        );
        self.findings.extend(findings);
        self.findings.sort_by_key(|finding| finding.severity);
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Manual> {
        self.manual.iter().filter(|item| item.attestation.is_none())
    }

    pub fn exit(&self) -> Exit {
        match self.stages.iter().map(|stage| stage.status).max() {
            Some(StageStatus::Failed) => Exit::Failed,
            Some(StageStatus::Waiting) => Exit::Person,
            _ => Exit::Passed,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.exit() == Exit::Failed
    }

    /// The verdicts of several plans as one.
    pub fn of_all<'a>(verdicts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut verdicts = verdicts.into_iter();
        let mut all = verdicts.next().cloned().unwrap_or_default();
        for verdict in verdicts {
            if verdict.exit() > all.exit() {
                all.next = verdict.next.clone();
            }
            for stage in &verdict.stages {
                all.mark(stage.name, stage.status);
                all.describe(stage.name, String::new());
            }
            all.findings.extend(verdict.findings.iter().cloned());
            all.runs.extend(verdict.runs.iter().cloned());
            all.manual.extend(verdict.manual.iter().cloned());
            all.independent_review &= verdict.independent_review;
        }
        all
    }
}
