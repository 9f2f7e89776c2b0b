//! What a worker is given, and what it hands back.

use crate::model::{CommitId, Usage};
use crate::plan::Step;
use crate::workspace::{CheckResult, Snapshot};

/// How often an agent may try one step.
pub const ATTEMPTS: u32 = 3;

/// One step or one repair, with what its attempts so far have left.
#[derive(Clone, Default)]
pub struct Task {
    /// `None` for a repair.
    pub step: Option<Step>,
    /// Counts on when a step is redone.
    pub attempts: u32,
    pub failure: Option<String>,
    /// Saved work to start from.
    pub resume: Option<String>,
    /// Its worktree holds such work.
    pub is_resumed: bool,
    /// The files in which its earlier results conflicted.
    pub conflicts: Vec<String>,
    pub usage: Usage,
    pub question: Option<String>,
}

impl Task {
    /// The step's id, or "repair".
    pub fn id(&self) -> &str {
        self.step.as_ref().map_or("repair", |step| &step.id)
    }

    /// What its saved work is kept under.
    pub fn key(&self) -> &str {
        self.step.as_ref().map_or("repair", |step| &step.key)
    }

    /// What it is about, in one line.
    pub fn title(&self) -> &str {
        self.step.as_ref().map_or("Mend what validation found", |step| &step.title)
    }

    /// The step's verify, if it has one.
    pub fn check(&self) -> Option<crate::plan::Check> {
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
