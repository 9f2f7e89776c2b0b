//! Which of the project's tests are near the change, and which of them `--quick` runs.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::OnceLock;

use super::Setup;
use super::history::History;
use crate::model::Result;
use crate::proof::facts::{Observation, SLOW_MILLIS};
use crate::proof::subject::LeftOut;
use crate::runners::{Choice, TestId, TestResult, TestsInFile, TimeLimit};
use crate::sides::{Inventory, Nearby, TestFile, nearby_tests};

/// In a suite that takes less, `--quick` runs all tests near the change. It is also the time that they
/// get where no test is known to reach the change, since a few of them would say nothing.
const SHORT_SUITE_MILLIS: u64 = 20_000;

/// What all labs of one proof know of the project's tests.
pub struct Scope<'a> {
    setup: Setup<'a>,
    pub history: History,
    inventory: OnceLock<Inventory>,
    pub quick: Option<Quick>,
    pub left_out: Option<LeftOut>,
}

/// The only tests that `--quick` runs.
#[derive(Clone)]
pub struct Quick {
    pub tests: Vec<TestsInFile>,
    /// For their first run. `None` for a suite that is known to be short.
    pub time_limit: Option<TimeLimit>,
}

impl Quick {
    /// The same with all of these tests, however long they take.
    pub fn with(&self, whole: &[TestsInFile]) -> Self {
        let mut wider = self.clone();
        for tests in
            [&mut wider.tests].into_iter().chain(wider.time_limit.as_mut().map(|it| &mut it.needed))
        {
            tests.retain(|it| whole.iter().all(|own| own.file != it.file));
            tests.extend_from_slice(whole);
        }
        wider
    }

    /// The same with as much time as a short suite takes.
    pub fn with_more_time(mut self) -> Self {
        if let Some(limit) = &mut self.time_limit {
            limit.millis = limit.millis.max(SHORT_SUITE_MILLIS);
        }
        self
    }
}

impl<'a> Scope<'a> {
    /// Without `--quick`, no test is read yet.
    pub fn new(setup: Setup<'a>) -> Result<Self> {
        let history = History::load(setup.work.repo);
        let mut scope =
            Self { setup, history, inventory: OnceLock::new(), quick: None, left_out: None };
        if setup.effort.is_quick {
            let Nearby { mut tests, mut needed, spare_millis } =
                nearby_tests(setup.work, setup.sides, scope.inventory()?, &scope.history.tests);
            scope.left_out = Some(left_out(scope.inventory()?, &tests));
            add_old_forms(setup, &mut tests);
            add_old_forms(setup, &mut needed);
            let limit = TimeLimit { millis: spare_millis, needed, needed_words: data_names(setup) };
            let is_aimed = !limit.needed.is_empty() || !limit.needed_words.is_empty();
            let is_short = scope.suite_millis().is_some_and(|it| it < SHORT_SUITE_MILLIS);
            let quick = Quick { tests, time_limit: (!is_short).then_some(limit) };
            scope.quick = Some(if is_aimed { quick } else { quick.with_more_time() });
        }
        Ok(scope)
    }

    /// False once the suite has been seen to be quick.
    pub fn may_be_slow(&self) -> bool {
        self.suite_millis().is_none_or(|it| it >= SLOW_MILLIS)
    }

    /// What a whole run has taken in an earlier proof.
    fn suite_millis(&self) -> Option<u64> {
        self.setup.checks.iter().map(|it| self.history.millis.get(&it.command.script())).sum()
    }

    /// Whether a run that ran out of time has shown, by its pace, that an untimed suite is short.
    pub fn deserves_more_time(&self, run: &Observation) -> Result<bool> {
        let limit = self.quick.as_ref().and_then(|it| it.time_limit.as_ref());
        let has_had_less = limit.is_some_and(|it| it.millis < SHORT_SUITE_MILLIS);
        if run.unfinished.is_empty() || !has_had_less || self.suite_millis().is_some() {
            return Ok(false);
        }
        let functions: HashSet<_> = run.tests().map(|it| &it.test.function).collect();
        let millis: u64 = run.tests().map(|it| it.test.millis).sum();
        let all: usize = self.inventory()?.files.iter().map(|it| it.tests.len()).sum();
        Ok(millis * (all as u64) < SHORT_SUITE_MILLIS * functions.len() as u64)
    }

    /// Read when it is first needed.
    pub fn inventory(&self) -> Result<&Inventory> {
        if self.inventory.get().is_none() {
            let _ = self.inventory.set(Inventory::read(self.setup.work, self.setup.sides)?);
        }
        Ok(self.inventory.get().expect("it has just been set"))
    }

    /// The tests of a whole run, before any has shown what there is time for.
    pub fn whole(&self) -> Choice {
        self.quick.as_ref().map_or(Choice::All, |it| Choice::Written(it.tests.clone()))
    }

    /// Those of a whole run's results that are near the change.
    pub fn nearby_among(&self, results: &[TestResult]) -> Result<BTreeSet<TestId>> {
        let mut known = self.history.tests.clone();
        known.note_times(results.iter().map(|it| (it.file.as_ref(), it.millis)));
        let near = nearby_tests(self.setup.work, self.setup.sides, self.inventory()?, &known).tests;
        let by_file: HashMap<&str, &TestsInFile> = near.iter().map(|it| (&*it.file, it)).collect();
        let is_near = |test: &&TestResult| match test.own_file() {
            Some(file) => by_file.get(file).is_some_and(|it| it.holds(test)),
            None => near.iter().any(|it| it.holds(test)),
        };
        Ok(results.iter().filter(is_near).map(TestResult::id).collect())
    }
}

fn left_out(inventory: &Inventory, chosen: &[TestsInFile]) -> LeftOut {
    let chosen: HashSet<(&String, &String)> =
        chosen.iter().flat_map(|it| it.names.iter().map(|name| (&it.file, name))).collect();
    let all = inventory.files.iter().flat_map(|it| it.tests.iter().map(|test| (&it.file, &test.0)));
    let all = all.map(|it| (it.0.clone(), it.1.clone()));
    let (near, far) = all.partition(|it| chosen.contains(&(&it.0, &it.1)));
    LeftOut { near, far }
}

/// The names of the changed files of test data and helpers. The tests that read them may be the evidence,
/// or have been bent.
fn data_names(setup: Setup) -> Vec<String> {
    let is_data = |file: &&TestFile| file.before.cases.is_empty() && file.after.cases.is_empty();
    let files = setup.sides.test_files.iter().filter(|it| setup.sides.changes_code && is_data(it));
    let names = files
        .filter(|it| it.snapshots_of.is_none())
        .filter_map(|it| Path::new(&it.path).file_prefix());
    names.map(|it| it.to_string_lossy().into_owned()).collect()
}

/// An edited file runs whole, so that its old tests are seen too, whatever has become of them.
fn add_old_forms(setup: Setup, tests: &mut Vec<TestsInFile>) {
    for file in setup.sides.test_files.iter().filter(|it| it.existed && !it.only_grows) {
        let cases = file.before.named_cases().iter().chain(file.after.named_cases());
        let names: Vec<String> = cases.map(|it| it.name.clone()).collect();
        for path in
            BTreeSet::from_iter([&file.path, &file.old_path].into_iter().chain(&file.snapshots_of))
        {
            tests.retain(|it| it.file != *path);
            tests.push(TestsInFile::whole(path, names.clone()));
        }
    }
}
