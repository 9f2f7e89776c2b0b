//! Which tests a command's runners are asked to run. More may run, never fewer.

use serde::{Deserialize, Serialize};

use super::results::TestResult;
use crate::regex;

/// The runners that can be given tests as the source has them.
const TAKE_FILES: [&str; 9] =
    ["pytest", "unittest", "jest", "vitest", "mocha", "tap", "cargo", "nextest", "go"];

/// The tests to run.
#[derive(Clone, Debug, Default)]
pub enum Choice {
    #[default]
    All,
    /// Results of an earlier run of the same command.
    Results(Vec<TestResult>),
    /// Tests as the source has them, for when no run has named them yet.
    Written(Vec<TestsInFile>),
}

/// Some of the tests that one file defines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestsInFile {
    pub file: String,
    /// As the source has them. cargo and go know no files, and so need these even with `is_whole`.
    pub names: Vec<String>,
    /// All that a runner finds in the file is wanted.
    pub is_whole: bool,
}

impl Choice {
    /// These results; all, if there are none or a runner cannot choose one of them.
    pub fn of(results: Vec<TestResult>) -> Self {
        let can_choose = !results.is_empty() && results.iter().all(|it| it.origin.key.is_some());
        if can_choose { Self::Results(results) } else { Self::All }
    }

    /// Empty unless it is of results.
    pub(super) fn results(&self) -> &[TestResult] {
        if let Self::Results(results) = self { results } else { &[] }
    }

    /// For a choice of written tests, those in files with this ending.
    pub(super) fn written_in(&self, ending: &str) -> Option<Vec<&TestsInFile>> {
        let Self::Written(all) = self else { return None };
        Some(all.iter().filter(|it| it.file.ends_with(ending)).collect())
    }
}

impl TestsInFile {
    /// A name with a placeholder or an escape is not the one that a runner reports, so it takes the
    /// whole file.
    pub fn named(file: &str, names: Vec<String>) -> Self {
        let is_whole = names.iter().any(|it| regex!(r#"[%$\\]|["'`] *\+|\+ *["'`]"#).is_match(it));
        Self { file: file.to_owned(), names, is_whole }
    }

    /// Whether the runners of a file's language can be given its tests.
    pub fn can_be_chosen(file: &str) -> bool {
        regex!(r"\.(?:py|[cm]?[jt]sx?|go|rs)$").is_match(file)
    }

    /// Whether a runner's result is of one of these tests.
    pub fn holds(&self, test: &TestResult) -> bool {
        let is_named = || self.names.iter().any(|name| test.is_written_as(name));
        match test.own_file() {
            Some(file) => file == self.file && (self.is_whole || is_named()),
            None => self.file.ends_with(".rs") && is_named(),
        }
    }

    /// What chooses a result's test on another tree; `None` for a Rust doctest, which has no name there.
    pub fn around(test: &TestResult) -> Option<Self> {
        let names = Vec::from_iter(Some(test.title.clone()).filter(|it| !it.is_empty()));
        let file = test.own_file().or((!names.is_empty()).then_some("lib.rs"))?;
        let tests = Self::named(file, names);
        Some(Self { is_whole: tests.is_whole || tests.names.is_empty(), ..tests })
    }
}

impl TestResult {
    /// The file that defines it. Of a Rust test only its crate's first file is known.
    pub fn own_file(&self) -> Option<&str> {
        self.file.as_deref().filter(|it| !it.ends_with(".rs"))
    }

    /// Whether its runner gives each file of tests modules and globals of its own.
    pub fn is_isolated_by_file(&self) -> bool {
        ["jest", "vitest", "node"].contains(&&*self.runner)
    }

    /// Whether its runner can be given a [`Choice::Written`].
    pub fn can_be_chosen_by_file(&self) -> bool {
        self.origin.key.is_some() && TAKE_FILES.contains(&&*self.runner)
    }
}
