//! Which tests a command's runners are asked to run. A runner that cannot choose runs more.

use std::collections::{BTreeMap, BTreeSet};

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
    /// As `Written`, and in place of the files and the filters that the command has.
    File {
        tests: TestsInFile,
        /// It runs even if the runner's settings, or its directory, leave it out.
        is_forced: bool,
    },
}

/// Some of the tests that one file defines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestsInFile {
    pub file: String,
    /// As the source has them. cargo and go know no files, and so need these even with `is_whole`.
    pub names: Vec<String>,
    /// All that a runner finds in the file is wanted.
    pub is_whole: bool,
    /// More of its tests, by the keys that an earlier run gave them.
    #[serde(default)]
    pub keys: BTreeSet<String>,
}

/// How long the chosen tests may take that are not needed. pytest, unittest, jest and vitest leave out
/// the rest of those, and name the files in [`super::TestResults::unfinished`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct TimeLimit {
    pub millis: u64,
    /// These run however long they take.
    pub needed: Vec<TestsInFile>,
    /// So does a test with one of these words in its name. Unless each word is in one, there is no limit.
    pub needed_words: Vec<String>,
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
        Some(self.written()?.iter().filter(|it| it.file.ends_with(ending)).collect())
    }

    /// `None` unless it is of tests as the source has them.
    pub(super) fn written(&self) -> Option<&[TestsInFile]> {
        match self {
            Self::Written(all) => Some(all),
            Self::File { tests, .. } => Some(std::slice::from_ref(tests)),
            Self::All | Self::Results(_) => None,
        }
    }
}

impl TestsInFile {
    /// A name with a placeholder or an escape is not the one that a runner reports, so it takes the
    /// whole file.
    pub fn named(file: &str, names: Vec<String>) -> Self {
        let is_whole = names.iter().any(|it| regex!(r#"[%$\\]|["'`] *\+|\+ *["'`]"#).is_match(it));
        Self { file: file.to_owned(), names, is_whole, keys: BTreeSet::new() }
    }

    /// All tests of a file, which has these names.
    pub fn whole(file: &str, names: Vec<String>) -> Self {
        Self { is_whole: true, ..Self::named(file, names) }
    }

    /// The one test of a file that has this result.
    pub fn only(file: &str, test: &TestResult) -> Self {
        match test.origin.key.clone() {
            Some(key) if file.ends_with(".go") || file.ends_with(".rs") => {
                Self::named(file, vec![key])
            }
            Some(key) => Self { keys: BTreeSet::from([key]), ..Self::named(file, Vec::new()) },
            None => Self::named(file, vec![test.title.clone()]),
        }
    }

    /// The tests that a run of `chosen` has really had: all with a result, and of an unfinished file no
    /// others but the `needed`.
    pub fn as_run(
        chosen: &[Self],
        needed: &[Self],
        unfinished: &[String],
        results: &[TestResult],
    ) -> Vec<Self> {
        let is_unfinished = |tests: &&Self| unfinished.contains(&tests.file);
        let asked = chosen
            .iter()
            .filter(|it| !is_unfinished(it))
            .chain(needed.iter().filter(is_unfinished));
        let mut by_file: BTreeMap<&str, Self> = asked.map(|it| (&*it.file, it.clone())).collect();
        for (file, test) in results.iter().filter_map(|it| Some((it.own_file()?, it))) {
            let own = by_file.entry(file).or_insert_with(|| Self::named(file, Vec::new()));
            if !own.is_whole && !own.names.contains(&test.title) && !file.ends_with(".go") {
                own.keys.extend(test.origin.key.clone());
            }
        }
        by_file
            .into_values()
            .filter(|it| it.is_whole || it.names.len() + it.keys.len() > 0)
            .collect()
    }

    /// Whether the runners of a file's language can be given its tests.
    pub fn can_be_chosen(file: &str) -> bool {
        regex!(r"\.(?:py|[cm]?[jt]sx?|go|rs)$").is_match(file)
    }

    /// Whether a runner's result is of one of these tests.
    pub fn holds(&self, test: &TestResult) -> bool {
        let is_named = || self.names.iter().any(|name| test.is_written_as(name));
        let has_key = || test.origin.key.as_ref().is_some_and(|it| self.keys.contains(it));
        match test.own_file() {
            Some(file) => file == self.file && (self.is_whole || has_key() || is_named()),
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
