//! What happens while an operation runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something that has happened, for progress lines and `--events`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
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
    /// An agent took up a step, a repair, a review or the writing of independent tests.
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
    /// An attempt is over, and has yet to be checked.
    AgentSaid {
        plan: String,
        step: String,
        /// The end of its reply.
        words: String,
        /// What it was unsure of.
        doubts: Vec<String>,
        /// It was meant to edit something, and did not.
        changed_nothing: bool,
    },
    /// What a validation found goes back to the agent.
    SentBack {
        plan: String,
        issues: Vec<String>,
    },
    StepFinished {
        plan: String,
        step: String,
        ok: bool,
        outcome: String,
        usage: Usage,
    },
    /// A validation or a proof begins.
    JudgementStarted,
    JudgementFinished {
        exit_code: u8,
        outcome: String,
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
    /// A command runs in a copy, on a tree that `what` describes.
    ExperimentStarted {
        what: String,
    },
    ExperimentFinished {
        what: String,
        outcome: String,
        millis: u64,
        /// It is one of many alike, such as a knock-out.
        is_detail: bool,
    },
    /// How a new or edited test does on the change and on the old code, before the suite has run.
    TestTried {
        test: String,
        outcome: String,
        /// Many others have come before it.
        is_detail: bool,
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
    /// What was spent on top of an earlier total.
    pub fn since(self, earlier: Self) -> Self {
        Self {
            input_tokens: self.input_tokens - earlier.input_tokens,
            output_tokens: self.output_tokens - earlier.output_tokens,
            cost_usd: self.cost_usd.map(|cost| cost - earlier.cost_usd.unwrap_or_default()),
        }
    }

    /// `None` when nothing was reported.
    pub fn summary(&self) -> Option<String> {
        let cost = self.cost_usd.map(|cost| format!(", ${cost:.4}")).unwrap_or_default();
        let tokens = format!("{} tokens in, {} out", self.input_tokens, self.output_tokens);
        (*self != Self::default()).then(|| tokens + &cost)
    }
}
