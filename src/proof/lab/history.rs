//! What one proof leaves for the next: which tests execute which functions, how long they take, and
//! what they need from the user's checkout. It only decides what runs first.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::WorktreeLab;
use crate::model::{Result, secret};
use crate::proof::facts::{Facts, Source, Test};
use crate::proof::scenario::Scenario;
use crate::proof::subject::Subject;
use crate::sides::Known;
use crate::store::Record;
use crate::workspace::{Repo, worktree};

/// So many of the tests that execute a function are kept, the quickest.
const TESTS_KEPT: usize = 50;

/// Of one project.
#[derive(Default, Serialize, Deserialize)]
pub struct History {
    pub tests: Known,
    /// The time of each command's last whole run.
    pub millis: BTreeMap<String, u64>,
    /// The ignored files that the tests have needed.
    pub borrowed: BTreeSet<String>,
    /// The digests of some tests that did not pass, each with the ignored files that did not help them.
    pub unhelped: Vec<String>,
}

impl Record for History {
    type Key = str;
    const KIND: &'static str = "history";
    const DURABLE: bool = false;
}

impl History {
    /// It only saves time, so one that cannot be read is forgotten.
    pub fn load(repo: &Repo) -> Self {
        worktree::store_outside(repo).read("all").unwrap_or_default()
    }
}

impl WorktreeLab<'_> {
    /// Adds what these facts show.
    pub fn remember(&self, subject: &Subject, facts: &Facts) -> Result<()> {
        let crate::sides::Work { repo, change, .. } = self.setup.work;
        if facts.iter().all(|(_, run)| run.source != Source::Copy) {
            return Ok(());
        }
        let mut history = History::load(repo);
        for (id, check) in self.checks.iter().enumerate().filter(|_| !subject.effort.is_quick) {
            if let Some(run) = facts.get(&Scenario::change(id)) {
                history.millis.insert(check.command.script(), run.millis);
                history
                    .tests
                    .note_times(run.tests().map(|it| (it.test.file.as_ref(), it.test.millis)));
            }
        }
        let probed = facts.iter().filter(|(it, _)| it.altered.as_ref().is_some_and(Vec::is_empty));
        for (_, run) in probed {
            for function in &subject.functions {
                let executed = function.crash.and_then(|id| run.executed.get(&id));
                let tests =
                    executed.into_iter().flat_map(|it| &it.by).filter_map(|id| run.find(id));
                let mut tests: Vec<&Test> =
                    tests.map(|it| &it.test).filter(|it| !it.name.contains(secret::MASK)).collect();
                tests.sort_by_key(|it| it.millis);
                let file = history.tests.executed_by.entry(function.file.clone()).or_default();
                let known = file.entry(function.name.clone()).or_default();
                let room = TESTS_KEPT.saturating_sub(known.len());
                known.extend(tests.iter().take(room).map(|it| (it.file.clone(), it.title.clone())));
            }
        }
        history.tests.executed_by.retain(|file, _| change.after.get(file).is_some());
        history.tests.millis.retain(|file, _| change.after.get(file).is_some());
        self.borrowing.remember(&mut history);
        worktree::store_outside(repo).replace("all", &history)
    }
}
