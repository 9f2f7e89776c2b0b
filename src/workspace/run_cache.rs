//! The checks that have run in this invocation, so that none runs twice on one tree.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{CheckResult, Outcome, Repo};
use crate::check::Check;
use crate::model::Fingerprint;

/// Results that may stand for another run of the same command. Nothing of it is stored.
#[derive(Clone, Debug, Default)]
pub struct RunCache(Arc<Mutex<Results>>);

#[derive(Debug, Default)]
struct Results {
    /// Those on each checkout's latest tree. An earlier tree's builds are gone from it.
    by_checkout: HashMap<PathBuf, Vec<Run>>,
    /// Passes that depend on nothing but the tree.
    anywhere: Vec<Run>,
}

#[derive(Debug)]
struct Run {
    result: CheckResult,
    /// Whether its tests were read. It may have none all the same.
    was_read: bool,
}

impl RunCache {
    fn results(&self) -> MutexGuard<'_, Results> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The result of an earlier run, as that of `check`. A final check always runs, since it may
    /// read plans and receipts, which are no part of the tree.
    pub fn find(
        &self,
        repo: &Repo,
        tree: &Fingerprint,
        check: &Check,
        reads_tests: bool,
    ) -> Option<CheckResult> {
        if check.is_final {
            return None;
        }
        let results = self.results();
        let here = results.by_checkout.get(&repo.root).into_iter().flatten();
        let usable = here.rev().chain(&results.anywhere).filter(|it| it.was_read || !reads_tests);
        let (source, exit) = (check.command.source(), check.command.expected_exit);
        let same = usable.map(|it| &it.result).find(|it| {
            it.command == source && it.expected_exit == exit && it.fingerprint == *tree
        })?;
        let tests = if reads_tests { same.tests.clone() } else { None };
        Some(CheckResult { id: check.id.clone(), check: check.clone(), tests, ..same.clone() })
    }

    /// Notes a run in this checkout.
    pub fn add(&self, repo: &Repo, result: &CheckResult, was_read: bool) {
        let mut results = self.results();
        let here = results.by_checkout.entry(repo.root.clone()).or_default();
        here.retain(|it| it.result.fingerprint == result.fingerprint && result.changed.is_empty());
        if result.outcome != Outcome::Unknown && result.changed.is_empty() {
            here.push(Run { result: result.clone(), was_read });
        }
    }

    /// Notes a pass, whose tests were read, in a checkout that held nothing but its tree.
    pub fn share(&self, result: &CheckResult) {
        self.results().anywhere.push(Run { result: result.clone(), was_read: true });
    }

    /// For a checkout in which something has run that may have changed its ignored files.
    pub fn forget(&self, repo: &Repo) {
        self.results().by_checkout.remove(&repo.root);
    }
}
