//! What came of one run of a file of outside tests.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use crate::model::text;
use crate::proof::{Ending, Observation};
use crate::runners::{TestId, TestResult, TestResults, TestStatus};
use crate::sys::sandbox::Refusal;

/// How one test ended on one tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ended {
    Passed,
    Failed(String),
    Hung,
    Skipped,
    NotLoaded(String),
    NotRun(String),
}

/// One run of one file.
pub(super) struct Run {
    /// Those of the file's tests. Where alfred cannot read the runner, one with no runner stands for all.
    pub results: Vec<TestResult>,
    /// Where each is among them.
    places: HashMap<TestId, usize>,
    /// What came of a test that has none.
    pub rest: Ended,
    pub refused: BTreeSet<Refusal>,
    pub millis: u64,
    pub output: String,
}

/// What a command did.
pub(super) struct Ran {
    pub seen: Observation,
    pub tests: TestResults,
    pub output: String,
}

impl Ended {
    /// Whether the test ran, and did not pass.
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Failed(_) | Self::Hung)
    }
}

impl fmt::Display for Ended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed => f.write_str("passed"),
            Self::Failed(reason) => f.write_str(reason),
            Self::Hung => f.write_str("it hangs, or takes memory without end"),
            Self::Skipped => f.write_str("skipped"),
            Self::NotLoaded(reason) => write!(f, "does not load: {reason}"),
            Self::NotRun(reason) => write!(f, "did not run: {reason}"),
        }
    }
}

impl Run {
    /// One that did not take place.
    pub fn none(why: &str) -> Self {
        let (results, places, refused, output) = Default::default();
        Self { results, places, rest: Ended::NotRun(why.into()), refused, millis: 0, output }
    }

    /// The result that it has for a test.
    pub fn find(&self, test: &TestResult) -> Option<&TestResult> {
        let by_id = |id: TestId| self.places.get(&id).map(|at| &self.results[*at]);
        by_id(test.id()).or_else(|| match test.runner.is_empty() {
            true => self.results.iter().find(|it| it.is_written_as(&test.title)),
            false => by_id(test.function_id()).filter(|_| test.may_pass_unnamed()),
        })
    }

    /// Whether it has a result of this very name.
    pub fn names(&self, test: &TestResult) -> bool {
        self.places.contains_key(&test.id())
    }

    /// What it says of a test.
    pub fn ending_of(&self, test: &TestResult) -> Ended {
        self.find(test).map_or(self.rest.clone(), |result| match result.status {
            TestStatus::Passed => Ended::Passed,
            TestStatus::Failed => Ended::Failed(result.reason.clone()),
            TestStatus::Skipped => Ended::Skipped,
        })
    }
}

impl Ran {
    /// What came of a test that has no result.
    fn rest(&self) -> Ended {
        let last_words = || text::clip(&text::one_line(&text::last_lines(&self.output, 3)), 300);
        match (&self.seen.ending, self.tests.unloaded.first(), self.tests.errors.first()) {
            (Ending::NotStarted(why), ..) => Ended::NotRun(format!("there is no sandbox: {why}")),
            _ if self.seen.was_stopped() => Ended::Hung,
            (_, Some(file), _) => Ended::NotLoaded(text::clip(&text::one_line(&file.reason), 600)),
            _ if self.seen.broke_off() => Ended::Failed(format!("a crash: {}", last_words())),
            (_, _, Some(error)) => Ended::NotRun(error.clone()),
            (Ending::Passed, ..) => Ended::NotRun("the runner found no such test".into()),
            _ => Ended::NotRun(last_words()),
        }
    }

    /// For a file whose tests all ended in this way.
    pub fn without_results(self, rest: Ended) -> Run {
        Run { rest, ..self.into_run(Vec::new()) }
    }

    /// For a file whose tests have these results.
    pub fn into_run(self, results: Vec<TestResult>) -> Run {
        let (rest, Observation { refused, millis, .. }) = (self.rest(), self.seen);
        let places = results.iter().map(TestResult::id).zip(0..).collect();
        Run { results, places, rest, refused, millis, output: self.output }
    }
}
