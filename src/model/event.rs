//! What happens while an operation runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something that has happened, for progress lines and `--events`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Note {
        message: String,
    },
    Warning {
        message: String,
    },
    PlanStarted {
        plan: String,
        title: String,
    },
    /// An agent took up a step, a repair or a review.
    StepStarted {
        plan: String,
        step: String,
        title: String,
        attempt: u32,
    },
    Activity {
        plan: String,
        step: String,
        doing: String,
    },
    StepFinished {
        plan: String,
        step: String,
        ok: bool,
        outcome: String,
        usage: Usage,
    },
    CheckStarted {
        id: String,
        command: String,
    },
    CheckFinished {
        id: String,
        command: String,
        ok: bool,
        outcome: String,
        millis: u64,
    },
}

/// What an agent's client says that it spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Null when the client reports no cost.
    pub cost_usd: Option<f64>,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        self.cost_usd = self.cost_usd.into_iter().chain(other.cost_usd).reduce(|a, b| a + b);
    }
}

impl Usage {
    /// `None` when nothing was reported.
    pub fn summary(&self) -> Option<String> {
        let cost = self.cost_usd.map(|cost| format!(", ${cost:.4}")).unwrap_or_default();
        let tokens = format!("{} tokens in, {} out", self.input_tokens, self.output_tokens);
        (*self != Self::default()).then(|| tokens + &cost)
    }
}
