//! Which of the project's tests are near the change, and which of them `--quick` runs.

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use super::Setup;
use super::history::History;
use crate::model::Result;
use crate::runners::{Choice, TestId, TestResult, TestsInFile};
use crate::sides::{Inventory, nearby_tests};

/// What all labs of one proof know of the project's tests.
pub struct Scope<'a> {
    setup: Setup<'a>,
    pub history: History,
    inventory: OnceLock<Inventory>,
    /// With `--quick`, the only tests that run.
    quick: Option<Vec<TestsInFile>>,
    /// How many it leaves out, and of how many.
    pub left_out: Option<(usize, usize)>,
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
            let all: usize = scope.inventory()?.files.iter().map(|it| it.tests.len()).sum();
            scope.left_out = Some((all - near.iter().map(|it| it.names.len()).sum::<usize>(), all));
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
