//! A plan's gate as it is stored, and every change that it can go through.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Intent, Task};
use crate::model::{secret::redact, text};
use crate::store::{Record, now};

/// Whether work on a plan may go on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "State")]
pub enum GateState {
    #[default]
    None,
    Pending,
    Approved,
    /// Never stored: an approval of other content than the plan has now.
    Outdated,
    Cancelled,
}

/// How far the work has come.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Reached {
    Approved,
    Running,
    Pushed,
    Pr,
    Merged,
}

/// One thing that someone did to a gate.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    pub action: String,
    pub by: String,
    pub at: String,
    pub reason: Option<String>,
}

/// A briefing in Slack.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Thread {
    pub ts: String,
    pub content: String,
    /// A cancel came after it, so nothing in it counts any more.
    pub spent: bool,
    pub approved: bool,
}

impl Thread {
    /// A thread whose briefing is of this content.
    pub fn new(ts: String, content: &str) -> Self {
        Self { ts, content: content.to_owned(), spent: false, approved: false }
    }

    /// Whether an approval in it would approve `content`.
    pub fn is_for(&self, content: &str) -> bool {
        !self.spent && !self.approved && self.content == content
    }
}

/// A notification or a command that is not delivered yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Owed {
    pub task: Task,
    pub error: Option<String>,
}

/// Everything that is stored of one plan's gate.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GateRecord {
    pub state: GateState,
    /// The digest of what was requested or approved.
    pub content: String,
    pub by: Option<String>,
    /// Cancelled, and not approved since.
    pub halted: bool,
    pub reached: Option<Reached>,
    pub history: Vec<Entry>,
    /// Actions that were allowed, and whose end nobody has seen yet.
    pub intents: Vec<Intent>,
    pub pushed: Option<String>,
    pub pull_request: Option<String>,
    pub revert: Option<String>,
    /// `None` until a cancel has been carried through.
    pub undone: Option<Vec<String>>,
    pub threads: Vec<Thread>,
    pub owed: Vec<Owed>,
    pub slack_error: Option<String>,
    /// Why the cancel has not been carried through yet.
    pub cancel_error: Option<String>,
}

impl Record for GateRecord {
    type Key = crate::model::PlanKey;
    const KIND: &'static str = "gate";
}

impl GateRecord {
    /// The state, for a plan whose content has this digest.
    pub fn state_for(&self, content: &str) -> GateState {
        if self.state == GateState::Approved && self.content != content {
            GateState::Outdated
        } else {
            self.state
        }
    }

    fn enter(&mut self, state: GateState, action: &str, by: &str, reason: Option<&str>) {
        (self.state, self.by) = (state, Some(by.to_owned()));
        let reason = reason.map(|reason| redact(&text::one_line(reason)));
        self.history.push(Entry {
            action: action.to_owned(),
            by: by.to_owned(),
            at: now(),
            reason,
        });
    }

    /// Opens a request for this content.
    pub fn request(&mut self, content: &str, by: &str) {
        if self.content != content || self.state == GateState::Cancelled {
            self.content = content.to_owned();
            self.enter(GateState::Pending, "requested", by, None);
        }
    }

    /// False when this content is approved already.
    pub fn approve(&mut self, content: &str, by: &str) -> bool {
        if self.state_for(content) == GateState::Approved {
            return false;
        }
        (self.content, self.halted) = (content.to_owned(), false);
        self.enter(GateState::Approved, "approved", by, None);
        self.reach(Reached::Approved);
        let thread = self.threads.iter_mut().rfind(|thread| thread.is_for(content));
        let ts = thread.map(|thread| {
            thread.approved = true;
            thread.ts.clone()
        });
        self.owe(ts.map(Task::React).into_iter().chain([Task::OnApprove]));
        true
    }

    /// Takes the approval back.
    pub fn cancel(&mut self, by: &str, reason: Option<&str>) {
        if self.state == GateState::Cancelled {
            return;
        }
        (self.halted, self.undone) = (true, None);
        self.enter(GateState::Cancelled, "cancelled", by, reason);
        for thread in &mut self.threads {
            thread.spent = true;
        }
        // An approval's label must not be set after it was taken back.
        self.owed.retain(|owed| !matches!(owed.task, Task::React(_) | Task::OnApprove));
        self.owe([Task::Forget(jiff::Timestamp::now().as_second()), Task::OnCancel]);
    }

    /// Approved, and no run has taken it up since.
    pub fn awaits_start(&self) -> bool {
        self.history.last().is_some_and(|last| last.action == "approved")
    }

    /// Notes that work has started.
    pub fn start(&mut self, git: &crate::sys::git::Git) {
        if self.awaits_start() {
            self.history.push(Entry {
                action: "started".into(),
                by: git.user(),
                at: now(),
                reason: None,
            });
        }
        self.reach(Reached::Running);
    }

    /// Notes how far the work has come.
    pub fn reach(&mut self, stage: Reached) {
        self.reached = self.reached.max(Some(stage));
    }

    /// Starts following a Slack thread.
    pub fn track(&mut self, thread: Thread) {
        if !self.threads.iter().any(|known| known.ts == thread.ts) {
            self.threads.push(thread);
        }
    }

    /// Notes what must be delivered.
    pub fn owe(&mut self, tasks: impl IntoIterator<Item = Task>) {
        self.owed.extend(tasks.into_iter().map(|task| Owed { task, error: None }));
    }
}
