//! The stages of test-driven development, and what follows each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One stage of test-driven development.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Red,
    Green,
    Refactor,
}

/// What an orchestrator should do after a stage's review.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NextAction {
    ProceedToNextStage,
    ProceedToNextTask,
    RewriteTest,
    ImplementAgain,
    RefactorAgain,
}

impl Stage {
    /// How the stage's commit message starts.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Red => "🔴 RED:",
            Self::Green => "🟢 GREEN:",
            Self::Refactor => "♻️ REFACTOR:",
        }
    }

    pub(super) fn next_action(self, approved: bool) -> NextAction {
        match (self, approved) {
            (Self::Red | Self::Green, true) => NextAction::ProceedToNextStage,
            (Self::Refactor, true) => NextAction::ProceedToNextTask,
            (Self::Red, false) => NextAction::RewriteTest,
            (Self::Green, false) => NextAction::ImplementAgain,
            (Self::Refactor, false) => NextAction::RefactorAgain,
        }
    }
}
