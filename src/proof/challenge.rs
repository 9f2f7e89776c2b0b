//! The `challenge` object of a proof.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::text;

/// What came of the tests that a challenger wrote.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Challenge {
    /// They pass on the base, and fail on the change.
    pub regressions: Vec<ShownTest>,
    /// They quote the request, and fail on both sides.
    pub unmet: Vec<ShownTest>,
    /// The names of tests that were among those two, and pass now.
    pub fixed: Vec<String>,
    pub dropped: Vec<DroppedTest>,
    /// How often the agent was asked in this run; 0 when it had seen the whole diff before.
    pub asked: usize,
}

/// A test that alfred has seen to fail on the change.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShownTest {
    /// As its runner names it.
    pub test: String,
    /// Who is hurt, or the sentence of the request. These are the challenger's words.
    pub says: String,
    /// Its result on the base.
    pub old: String,
    /// Its result on the change.
    pub new: String,
    /// Where its file belongs in the project.
    pub file: String,
    /// The whole text of that file.
    pub source: String,
    /// `file:line` of each hunk that has to be reverted for it to pass; empty when that is not known.
    pub hunks: Vec<String>,
}

/// A test that shows nothing.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DroppedTest {
    pub test: String,
    pub reason: DropReason,
}

/// Why a test shows nothing.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum DropReason {
    Passes,
    FailsOnBothSides,
    /// Or it only asks for names and constants.
    ReadsSource,
    PrivateName,
    Flaky,
    /// It repeats an expectation that the change rewrites in its own tests.
    RewrittenExpectation,
    /// It is a change to the tests or the docs that fails it.
    NotTheCode,
    DoesNotLoad,
    DidNotRun,
    /// It fails, and so do more than alfred looks into.
    TooMany,
    /// The sandbox refused it something.
    Refused,
}

impl Challenge {
    /// What came of it, in one line.
    pub fn summary(&self) -> String {
        let mut parts = vec![match self.regressions.len() {
            0 => "no regression shown".to_owned(),
            count => text::plural(count, "regression"),
        }];
        let count = |count: usize, words: &str| {
            (count > 0).then(|| format!("{} {words}", text::plural(count, "test")))
        };
        parts.extend(count(self.unmet.len(), "of the request failed"));
        parts.extend(count(self.fixed.len(), "fixed since"));
        let mut reasons: BTreeMap<DropReason, usize> = BTreeMap::new();
        self.dropped.iter().for_each(|it| *reasons.entry(it.reason).or_default() += 1);
        let reasons =
            Vec::from_iter(reasons.iter().map(|(why, count)| format!("{count} {}", why.words())));
        parts.extend(count(self.dropped.len(), &format!("dropped ({})", reasons.join(", "))));
        parts.join("; ")
    }
}

impl DropReason {
    /// Words that follow a number of tests.
    pub fn words(self) -> &'static str {
        match self {
            Self::Passes => "passed on the change",
            Self::FailsOnBothSides => "failed on the base too",
            Self::ReadsSource => "looked at the source and did not run it",
            Self::PrivateName => "needed a private name",
            Self::Flaky => "did not end alike twice",
            Self::RewrittenExpectation => "repeated an expectation that the change rewrites",
            Self::NotTheCode => "depended on changed tests or docs",
            Self::DoesNotLoad => "did not load",
            Self::DidNotRun => "did not run",
            Self::TooMany => "came after too many others that fail",
            Self::Refused => "needed something that the sandbox refuses",
        }
    }

    /// Whether it stays unknown what the test would have shown.
    pub fn leaves_a_gap(self) -> bool {
        matches!(self, Self::DoesNotLoad | Self::DidNotRun | Self::TooMany | Self::Refused)
    }
}
