//! One run of one command on one tree, as a value.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::text;
use crate::runners::TestId;

/// The index of a command in [`super::Subject::commands`].
pub type CommandId = usize;
/// The number of a knock-out or a mutant.
pub type AlterationId = usize;

/// Which code a tree has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Code {
    Old,
    New,
    /// The new code, with the functions that it edits as they were.
    OldFunctions,
    /// The new code without the hunks in [`Scenario::reverted`].
    Reverted,
}

/// Which test side a tree has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Tests {
    Old,
    New,
    /// The new one, with this set of [`super::Subject::edited_tests`] undone.
    Undone(usize),
}

/// What is run. Facts are kept under it, so nothing is run twice unless `attempt` differs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scenario {
    pub code: Code,
    pub tests: Tests,
    /// With `Some`, every alteration is written into the code behind a probe, and these are on.
    pub altered: Option<Vec<AlterationId>>,
    /// Indices in [`super::Subject::hunks`].
    pub reverted: Vec<usize>,
    pub command: CommandId,
    pub only: Selection,
    /// Only the new and edited tests matter, which no run has named yet.
    pub is_first_look: bool,
    /// It runs in the sandbox even on a tree that somebody wrote, as a control.
    pub is_confined: bool,
    pub stops_at_failure: bool,
    /// Where less than the project's timeout will do.
    pub limit: Option<Limit>,
    /// From 0. Only the first may be answered from a cache.
    pub attempt: usize,
}

/// In milliseconds. It is worked out from other runs' times, so two scenarios that differ only in its
/// length are the same.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limit(pub u64);

/// The tests that matter. A runner may run more. With none, all run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<TestId>", into = "Vec<TestId>")]
pub struct Selection {
    tests: Arc<[TestId]>,
    /// Thousands of scenarios may share thousands of tests, and are compared by this.
    digest: u64,
}

/// A scenario that is wanted, with what a person is told of it.
#[derive(Clone, Debug)]
pub struct Request {
    pub scenario: Scenario,
    pub what: String,
    /// It is one of many alike.
    pub is_detail: bool,
    /// It is left out when the budget is spent.
    pub is_optional: bool,
}

impl Scenario {
    /// A whole run of a command.
    pub fn new(code: Code, tests: Tests, command: CommandId) -> Self {
        Self {
            code,
            tests,
            altered: None,
            reverted: Vec::new(),
            command,
            only: Selection::default(),
            is_first_look: false,
            is_confined: false,
            stops_at_failure: false,
            limit: None,
            attempt: 0,
        }
    }

    /// A whole run on the change.
    pub fn change(command: CommandId) -> Self {
        Self::new(Code::New, Tests::New, command)
    }

    /// A whole run on the base.
    pub fn base(command: CommandId) -> Self {
        Self::new(Code::Old, Tests::Old, command)
    }

    /// The same for just these tests.
    pub fn only(&self, only: Selection) -> Self {
        Self { only, is_first_look: false, attempt: 0, ..self.clone() }
    }

    /// Another run of the same.
    pub fn attempt(&self, attempt: usize) -> Self {
        Self { attempt, ..self.clone() }
    }

    /// Asks for it as a step that progress shows.
    pub fn step(self, what: impl Into<String>) -> Request {
        Request { scenario: self, what: what.into(), is_detail: false, is_optional: false }
    }

    /// Asks for it as one of many alike.
    pub fn detail(self, what: impl Into<String>) -> Request {
        Request { is_detail: true, ..self.step(what) }
    }
}

impl PartialEq for Limit {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Limit {}

impl Hash for Limit {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Selection {
    /// Empty for all.
    pub fn tests(&self) -> &[TestId] {
        &self.tests
    }
}

impl From<Vec<TestId>> for Selection {
    fn from(mut tests: Vec<TestId>) -> Self {
        tests.sort();
        tests.dedup();
        let digest = if tests.is_empty() { 0 } else { text::quick_hash(&tests) };
        Self { tests: tests.into(), digest }
    }
}

impl From<Selection> for Vec<TestId> {
    fn from(selection: Selection) -> Self {
        selection.tests.to_vec()
    }
}

impl PartialEq for Selection {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest && self.tests == other.tests
    }
}

impl Eq for Selection {}

impl Hash for Selection {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}
