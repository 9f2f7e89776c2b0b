//! One command's run on one tree, and what it says of each test.

use std::collections::{BTreeSet, HashMap};

use crate::check::Check;
use crate::model::text;
use crate::runners::{self, TestResult, TestResults, TestStatus};
use crate::sys::sandbox::{Refusal, Resource};
use crate::workspace::{CheckResult, missing_tools};

/// What an experiment keeps of a run.
#[derive(Debug, Default)]
pub struct Run {
    /// It ended with the exit code that it should.
    pub passed: bool,
    /// It was stopped, for its time or for `stopped_for`.
    pub timed_out: bool,
    pub stopped_for: Option<Resource>,
    /// What the sandbox kept it from doing.
    pub refused: BTreeSet<Refusal>,
    /// `None` when alfred cannot read its runner.
    pub tests: Option<TestResults>,
    pub millis: u64,
    /// Of a run that did not pass.
    pub output: String,
    /// The command, how it ended, and the end of its output.
    pub account: String,
    /// The files of the tree that it rewrote.
    pub changed: Vec<String>,
    pub missing_tool: Option<String>,
    by_name: HashMap<String, usize>,
}

/// Something that passes or fails: a test, or a whole command whose tests alfred cannot tell apart.
#[derive(Clone, Debug)]
pub struct Witness {
    /// The index of its command among the policy's checks.
    pub check: usize,
    pub test: Option<TestResult>,
    pub name: String,
}

impl Run {
    /// What a check's result shows.
    pub fn of(result: &CheckResult) -> Self {
        let passed = result.exit_code == Some(result.expected_exit.into());
        // A command that is meant to fail is not asking whether tests pass.
        let tests = if result.expected_exit == 0 { result.tests.clone() } else { None };
        Self {
            passed,
            timed_out: result.exit_code.is_none(),
            stopped_for: result.supervised.stopped_for,
            refused: result.supervised.refused.clone(),
            millis: result.millis,
            output: if passed { String::new() } else { text::printable(&result.output) },
            account: result.account(),
            changed: result.changed.clone(),
            missing_tool: if passed { None } else { missing_tools::missing_tool(result) },
            ..Self::with_tests(tests)
        }
    }

    /// A run that is known to have passed, with these tests.
    pub fn remembered(tests: Option<TestResults>) -> Self {
        Self { passed: true, ..Self::with_tests(tests) }
    }

    fn with_tests(tests: Option<TestResults>) -> Self {
        let names = tests.iter().flat_map(|it| &it.tests).map(|test| test.name.clone());
        Self { by_name: names.zip(0..).collect(), tests, ..Self::default() }
    }

    /// Its results, if they name every test that ran.
    pub fn named(&self) -> Option<&TestResults> {
        self.tests.as_ref().filter(|tests| !tests.has_unnamed)
    }

    /// Every test that it names.
    pub fn all(&self) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().flat_map(|it| &it.tests)
    }

    /// The tests that ended in this way.
    pub fn with_status(&self, status: TestStatus) -> impl Iterator<Item = &TestResult> {
        self.all().filter(move |test| test.status == status)
    }

    /// The result of the test with this name.
    pub fn find(&self, name: &str) -> Option<&TestResult> {
        self.tests.as_ref()?.tests.get(*self.by_name.get(name)?)
    }

    /// How the test with this name ended; `None` when it was not seen.
    pub fn status(&self, name: &str) -> Option<TestStatus> {
        self.find(name).map(|test| test.status)
    }

    /// The files that did not load.
    pub fn unloaded(&self) -> &[runners::Unloaded] {
        self.tests.as_ref().map_or(&[], |it| &it.unloaded)
    }

    /// Whether a runner ended before its summary.
    pub fn is_cut_short(&self) -> bool {
        self.tests.as_ref().is_some_and(|it| it.is_cut_short)
    }

    /// Whether it shows this witness to pass.
    pub fn passes(&self, witness: &Witness) -> bool {
        match &witness.test {
            Some(test) => self.status(&test.name) == Some(TestStatus::Passed),
            None => self.passed,
        }
    }

    /// All that passes in it.
    pub fn witnesses(&self, index: usize, check: &Check) -> Vec<Witness> {
        if self.named().is_some() {
            return self
                .with_status(TestStatus::Passed)
                .map(|it| Witness::test(index, it))
                .collect();
        }
        self.passed.then(|| Witness::command(index, check)).into_iter().collect()
    }

    /// How it came out, in a few words.
    pub fn outcome(&self) -> String {
        let mut parts = Vec::new();
        for (status, word) in [(TestStatus::Failed, "failed"), (TestStatus::Passed, "passed")] {
            let count = self.with_status(status).count();
            parts.extend((count > 0).then(|| format!("{count} {word}")));
        }
        if !self.unloaded().is_empty() {
            parts.push("some did not load".into());
        }
        if let Some(resource) = self.stopped_for {
            parts.push(format!("stopped for taking too much {resource}"));
        } else if self.timed_out {
            parts.push("timed out".into());
        } else if parts.is_empty() {
            parts.push(if self.passed { "it passed" } else { "it failed" }.into());
        }
        if !self.passed && !self.refused.is_empty() {
            parts.push("the sandbox refused something".into());
        }
        parts.join(", ")
    }
}

impl Witness {
    /// One test of a check.
    pub fn test(check: usize, test: &TestResult) -> Self {
        Self { check, name: test.name.clone(), test: Some(test.clone()) }
    }

    /// Whether its runner can be told to run it without the others.
    pub fn can_run_alone(&self) -> bool {
        self.test.as_ref().is_some_and(|test| test.origin.key.is_some())
    }

    /// A check as a whole.
    pub fn command(index: usize, check: &Check) -> Self {
        Self { check: index, test: None, name: text::one_line(&check.command.text) }
    }
}

/// The tests among these witnesses, for a runner to select. With none, it runs everything.
pub fn tests_of<'a>(witnesses: impl IntoIterator<Item = &'a Witness>) -> Vec<TestResult> {
    witnesses.into_iter().filter_map(|witness| witness.test.clone()).collect()
}
