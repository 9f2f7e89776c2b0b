//! Runs outside tests on both sides of a change, and puts each test's two results together.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::bench::{Bench, Tree};
use super::run::{Ended, Run};
use super::test_files::TestFiles;
use crate::model::Result;
use crate::runners::{TestResult, TestStatus};
use crate::sys::sandbox::Refusal;

/// A test that has ended on the base gets three times as long on the change, and this much more.
const HANG_MARGIN_MILLIS: u64 = 15_000;
/// After a hang or a crash, so many of the tests without a result run alone.
const MOST_ALONE: usize = 8;

/// One test on both sides.
#[derive(Clone, Debug)]
pub struct Compared {
    pub file: String,
    /// It has no runner if none has named it. Then it has no title either if it stands for its file.
    pub test: TestResult,
    pub old: Ended,
    pub new: Ended,
    /// What the sandbox refused its file on the base, and on the change.
    pub refused: [BTreeSet<Refusal>; 2],
    /// After this time it counts as hanging, where that is known.
    pub limit_millis: Option<u64>,
    /// The end of what the runner printed on the base, and on the change.
    pub output: Arc<[String; 2]>,
}

impl Bench<'_> {
    /// Runs one file on the base, and on the change unless that is to stay hidden.
    pub fn compare(
        &mut self,
        files: &TestFiles,
        file: &str,
        shows_change: bool,
    ) -> Result<Vec<Compared>> {
        let (all, plain_runs) = (&files.all_in(file), self.plain_runs());
        let mut old = self.run(&Tree::base(), files, all, None)?;
        let has_ended = !old.results.is_empty() && old.rest != Ended::Hung;
        let limit_millis = has_ended.then_some(old.millis * 3 + HANG_MARGIN_MILLIS);
        let new = shows_change.then(|| self.run(&Tree::change(), files, all, limit_millis));
        let new = new.transpose()?.unwrap_or_else(|| Run::none("the work is not shown to you"));
        if self.plain_runs() > plain_runs && old.results.is_empty() {
            old = self.run(&Tree::base(), files, all, None)?;
        }

        let (mut compared, mut alone) = (Vec::new(), 0);
        let output = Arc::new([old.output.clone(), new.output.clone()]);
        let tests = tests_in(files, file, [&old, &new]);
        for test in &tests {
            let mut ending = |run: &Run, tree: Tree| -> Result<Ended> {
                if run.find(test).is_some() || !run.rest.is_failure() || tests.len() == 1 {
                    return Ok(run.ending_of(test));
                }
                alone += 1;
                if alone > MOST_ALONE {
                    return Ok(Ended::NotRun("another test of its file hung or crashed".into()));
                }
                Ok(self.run_alone(&tree, files, (file, test), limit_millis)?.0)
            };
            compared.push(Compared {
                file: file.to_owned(),
                old: ending(&old, Tree::base())?,
                new: ending(&new, Tree::change())?,
                test: test.clone(),
                refused: [old.refused.clone(), new.refused.clone()],
                limit_millis,
                output: output.clone(),
            });
        }
        Ok(compared)
    }

    /// [`Self::compare`] for every file that holds tests.
    pub fn compare_all(&mut self, files: &TestFiles) -> Result<Vec<Compared>> {
        let each = files.runnable().into_iter().map(|file| self.compare(files, file, true));
        Ok(each.collect::<Result<Vec<_>>>()?.concat())
    }
}

/// Those that either run names. After a hang or a crash, also those that only the text does.
fn tests_in(files: &TestFiles, file: &str, [old, new]: [&Run; 2]) -> Vec<TestResult> {
    let mut tests = old.results.clone();
    tests.extend(new.results.iter().filter(|it| !old.names(it)).cloned());
    let unnamed = |name: &str, title: &str| TestResult::new("", name, title, TestStatus::Skipped);
    if old.rest.is_failure() || new.rest.is_failure() {
        for case in files.cases(file) {
            if !tests.iter().any(|it| it.title.is_empty() || it.is_written_as(&case.name)) {
                tests.push(unnamed(&format!("{file} > {}", case.name), &case.name));
            }
        }
    }
    if tests.is_empty() {
        tests.push(unnamed(file, ""));
    }
    tests
}
