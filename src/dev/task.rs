//! What a worker is given, and what it hands back.

use crate::checklist::rework::Feedback;
use crate::model::{CommitId, Usage};
use crate::plan::Step;
use crate::workspace::{CheckResult, Snapshot};

/// How often an agent may try one step.
pub const ATTEMPTS: u32 = 3;

/// One step, one repair or one answer to feedback, with what its attempts so far have left.
#[derive(Clone, Default)]
pub struct Task {
    /// `None` for a repair, and for feedback.
    pub step: Option<Step>,
    /// A person wants the step done again.
    pub is_redone: bool,
    pub feedback: Option<Feedback>,
    /// For a repair: what its commit says.
    pub subject: Option<String>,
    /// Counts on when a step is redone.
    pub attempts: u32,
    /// The rank of the agent that began these attempts, and how many those before it had.
    pub rank: usize,
    pub earlier_attempts: u32,
    /// The agent that was asked last.
    pub agent: Option<String>,
    pub failure: Option<String>,
    /// Saved work to start from.
    pub resume: Option<String>,
    /// Its worktree holds such work.
    pub is_resumed: bool,
    /// The files in which its earlier results conflicted.
    pub conflicts: Vec<String>,
    pub usage: Usage,
    pub question: Option<String>,
    /// The end of what its agent said last.
    pub last_words: String,
    /// Its verify was seen to fail before any work.
    pub failed_before: bool,
    /// A repair of work that has passed, in which nothing has to change.
    pub is_optional: bool,
    /// Its last attempt ended well, and changed nothing.
    pub is_idle: bool,
    /// Its agent has named a test for a requirement that nobody had named.
    pub has_new_ties: bool,
    /// The indexes of the steps that were finished when it began.
    pub finished: Vec<usize>,
}

impl Task {
    /// The step's id, "feedback" or "repair".
    pub fn id(&self) -> &str {
        let other = if self.feedback.is_none() { "repair" } else { "feedback" };
        self.step.as_ref().map_or(other, |step| &step.id)
    }

    /// What its saved work is kept under.
    pub fn key(&self) -> &str {
        self.step.as_ref().map_or(self.id(), |step| &step.key)
    }

    /// What it is about, in one line.
    pub fn title(&self) -> &str {
        match (&self.step, &self.feedback) {
            (Some(step), _) => &step.title,
            (_, Some(feedback)) => &feedback.title,
            _ if self.is_optional => "Test what no test holds",
            _ => "Fix what validation found",
        }
    }

    /// Whether it is about what a validation found.
    pub fn is_a_repair(&self) -> bool {
        self.step.is_none() && self.feedback.is_none()
    }

    /// Whether it is a repair that changed nothing, and did not have to.
    pub fn may_change_nothing(&self) -> bool {
        self.step.is_none() && self.is_idle && (self.is_optional || self.has_new_ties)
    }

    /// Whether it is a step that only asks to look, whose agent has found nothing to change.
    pub fn had_nothing_to_edit(&self) -> bool {
        self.is_idle
            && self.step.as_ref().is_some_and(|it| it.verify.is_none() && it.asks_to_check())
    }

    /// The same step or feedback from its start, for the agent of this rank.
    pub fn handed_to(self, rank: usize, failure: &str) -> Self {
        Self {
            rank,
            earlier_attempts: self.earlier_attempts + self.attempts,
            failure: Some(format!(
                "Another agent tried this, and its work was taken back. {failure}"
            )),
            step: self.step,
            feedback: self.feedback,
            is_optional: self.is_optional,
            finished: self.finished,
            is_redone: self.is_redone,
            failed_before: self.failed_before,
            usage: self.usage,
            ..Self::default()
        }
    }

    /// The step's verify, if it has one.
    pub fn check(&self) -> Option<crate::check::Check> {
        self.step.as_ref()?.check()
    }
}

/// Commits in a worktree, which no branch holds yet.
pub struct Product {
    pub start: CommitId,
    pub commit: CommitId,
    /// The verify that passed before the commit.
    pub proof: Option<CheckResult>,
    pub paths: Vec<String>,
    /// The worktree as the last commit left it.
    pub files: Option<Snapshot>,
}

impl Product {
    /// No commit yet, on `start`.
    pub fn empty(start: &CommitId) -> Self {
        Self {
            start: start.clone(),
            commit: start.clone(),
            proof: None,
            paths: Vec::new(),
            files: None,
        }
    }
}
