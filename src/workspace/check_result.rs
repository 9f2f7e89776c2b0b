//! What came of running one check.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::check::Check;
use crate::model::{Fingerprint, text};
use crate::runners::TestResults;
use crate::sys::sandbox;

/// What a run of a check has shown. Only `held` is a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "CheckOutcome")]
pub enum Outcome {
    Held,
    Violated,
    /// It ran out of time, or the tree changed under it.
    Unknown,
}

impl Outcome {
    /// The one definition of a pass: the expected exit code, in time, on a tree that held still.
    pub fn of(exit_code: Option<i32>, expected_exit: u8, changed: &[String]) -> Self {
        match exit_code {
            Some(code) if code != i32::from(expected_exit) => Self::Violated,
            Some(_) if changed.is_empty() => Self::Held,
            _ => Self::Unknown,
        }
    }
}

/// One check, run on one tree.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Run")]
pub struct CheckResult {
    pub id: String,
    /// What bash was given.
    pub command: String,
    /// The command's own; null when it ran out of time.
    pub exit_code: Option<i32>,
    /// The exit code with which it passes.
    pub expected_exit: u8,
    pub outcome: Outcome,
    /// Files that changed while it ran. With any, the run proves nothing.
    pub changed: Vec<String>,
    pub at: String,
    pub millis: u64,
    pub fingerprint: Fingerprint,
    pub log: Option<PathBuf>,
    /// The end of the output of a run that failed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub tail: String,
    #[serde(skip)]
    pub output: String,
    #[serde(skip, default = "unknown_check")]
    pub check: Check,
    /// `None` when no runner that alfred can read has run, or tests were not read.
    #[serde(skip)]
    pub tests: Option<TestResults>,
    /// A runner was told to run only some tests, as the source has them.
    #[serde(skip)]
    pub is_narrowed: bool,
    /// What its supervisor saw, if it had one.
    #[serde(skip)]
    pub supervised: sandbox::Report,
}

/// A stored result has lost its check, and whoever reads one puts that back.
fn unknown_check() -> Check {
    Check::new("", "")
}

impl CheckResult {
    /// Whether the check held.
    pub fn passed(&self) -> bool {
        self.outcome == Outcome::Held
    }

    /// How it ended, in a few words.
    pub fn ending(&self) -> String {
        if let Some(resource) = self.supervised.stopped_for {
            return format!("stopped for taking far more {resource} than a plain run");
        }
        let Some(code) = self.exit_code else {
            return format!("timed out after {:.1}s", self.millis as f64 / 1000.0);
        };
        match (self.outcome, self.expected_exit) {
            (Outcome::Unknown, _) => format!(
                "exit {code}, which proves nothing: {} changed while it ran",
                text::listed(&self.changed)
            ),
            (_, 0) => format!("exit {code}"),
            (Outcome::Held, _) => format!("exit {code}, as expected"),
            (Outcome::Violated, wanted) => format!("exit {code}; it did not exit {wanted}"),
        }
    }

    /// The command, how it ended, and the end of its output.
    pub fn failure_summary(&self) -> String {
        let command = self.check.command.text.replace('\n', "; ");
        format!("{} `{command}`: {}\n{}", self.id, self.ending(), self.tail).trim_end().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_expected_exit_on_a_still_tree_is_a_pass() {
        let edited = ["a.txt".to_owned()];
        for (exit_code, expected, changed, outcome) in [
            (Some(0), 0, &[][..], Outcome::Held),
            (Some(1), 1, &[], Outcome::Held),
            (Some(0), 1, &[], Outcome::Violated),
            (Some(2), 1, &[], Outcome::Violated),
            (Some(1), 0, &edited, Outcome::Violated),
            (Some(0), 0, &edited, Outcome::Unknown),
            (None, 0, &[], Outcome::Unknown),
        ] {
            assert_eq!(Outcome::of(exit_code, expected, changed), outcome, "{exit_code:?}");
        }
    }
}
