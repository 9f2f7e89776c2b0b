//! Which of the project's tests are near the change, and which of them `--quick` runs.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::OnceLock;

use super::Setup;
use super::history::History;
use crate::model::Result;
use crate::proof::subject::LeftOut;
use crate::runners::{Choice, TestId, TestResult, TestsInFile};
use crate::sides::{Inventory, nearby_tests};

/// What all labs of one proof know of the project's tests.
pub struct Scope<'a> {
    setup: Setup<'a>,
    pub history: History,
    inventory: OnceLock<Inventory>,
    /// With `--quick`, the only tests that run.
    pub quick: Option<Vec<TestsInFile>>,
    pub left_out: Option<LeftOut>,
}

impl<'a> Scope<'a> {
    /// Without `--quick`, no test is read yet.
    pub fn new(setup: Setup<'a>) -> Result<Self> {
        let history = History::load(setup.work.repo);
        let mut scope =
            Self { setup, history, inventory: OnceLock::new(), quick: None, left_out: None };
        if setup.effort.is_quick {
            let mut near =
                nearby_tests(setup.work, setup.sides, scope.inventory()?, &scope.history.tests);
            scope.left_out = Some(left_out(scope.inventory()?, &near));
            add_old_forms(setup, &mut near);
            scope.quick = Some(near);
        }
        Ok(scope)
    }

    /// Read when it is first needed.
    pub fn inventory(&self) -> Result<&Inventory> {
        if self.inventory.get().is_none() {
            let _ = self.inventory.set(Inventory::read(self.setup.work, self.setup.sides)?);
        }
        Ok(self.inventory.get().expect("it has just been set"))
    }

    /// The tests of a whole run.
    pub fn whole(&self) -> Choice {
        self.quick.clone().map_or(Choice::All, Choice::Written)
    }

    /// Those of a whole run's results that are near the change.
    pub fn nearby_among(&self, results: &[TestResult]) -> Result<BTreeSet<TestId>> {
        let mut known = self.history.tests.clone();
        known.note_times(results.iter().map(|it| (it.file.as_ref(), it.millis)));
        let near = nearby_tests(self.setup.work, self.setup.sides, self.inventory()?, &known);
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
    let tests = all.clone().filter(|it| !chosen.contains(it));
    LeftOut { tests: tests.map(|it| (it.0.clone(), it.1.clone())).collect(), of: all.count() }
}

/// A changed file runs whole, so that its old tests are seen too, whatever has become of them.
fn add_old_forms(setup: Setup, tests: &mut Vec<TestsInFile>) {
    for file in setup.sides.test_files.iter().filter(|it| it.existed && !it.keeps_old_tests) {
        let cases = file.before.named_cases().iter().chain(file.after.named_cases());
        let names: Vec<String> = cases.map(|it| it.name.clone()).collect();
        for path in BTreeSet::from([&file.path, &file.old_path]) {
            tests.retain(|it| it.file != *path);
            tests.push(TestsInFile { file: path.clone(), names: names.clone(), is_whole: true });
        }
    }
}
