//! What is known of the tests in a file, once it has been read.

use std::collections::{BTreeSet, HashSet};
use std::ops::{Range, RangeInclusive};

use super::tokens::words;

/// One test. Its texts are tokens on one line, so that layout and comments make no difference.
#[derive(Clone, Debug)]
pub struct TestCase {
    pub file: String,
    pub name: String,
    /// That of its name.
    pub line: usize,
    /// With the attributes above it.
    pub lines: RangeInclusive<usize>,
    /// Its attributes and parameters, without its name.
    pub head: String,
    pub body: String,
    /// The same for the same statements in the same blocks.
    pub body_hash: u64,
    /// Those that can fail.
    pub assertions: Vec<Assertion>,
    pub skips: Vec<Skip>,
    /// It runs once for each of several inputs.
    pub is_table: bool,
    /// It is an example in documentation. No runner reports it under `name`, and none need run it.
    pub is_doctest: bool,
    /// Constructs that keep a failure from failing it, such as `if False:`.
    pub guards: usize,
}

impl TestCase {
    /// The names and numbers in its head and its body.
    pub fn words(&self) -> HashSet<&str> {
        let mut all = words(&self.head);
        all.extend(words(&self.body));
        all
    }

    /// Whether it has an assertion with this text.
    pub fn asserts(&self, text: &str) -> bool {
        self.assertions.iter().any(|assertion| assertion.text == text)
    }
}

/// One check in a test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assertion {
    pub text: String,
    /// It holds for nearly any result.
    pub is_vague: bool,
    /// A hash of the statements before it, if it uses any of their names. Two assertions with the
    /// same text say the same only when this is the same too.
    pub setup: Option<u64>,
}

/// A skip, ignore, xfail or only marker.
#[derive(Clone, Debug)]
pub struct Skip {
    pub line: usize,
    pub text: String,
    /// The test still runs where some condition allows.
    pub is_conditional: bool,
}

/// A marker outside any test, such as `describe.skip` or `pytestmark`.
#[derive(Clone, Debug)]
pub struct OuterSkip {
    pub skip: Skip,
    /// The indices of the tests in the group, class or file that it stands in.
    pub beside: Range<usize>,
    /// The function or variable that holds it, if tests have to name that in order to be skipped.
    pub holder: Option<String>,
}

/// One thing that a file imports.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Import {
    pub origin: String,
    pub item: String,
}

impl Import {
    /// The name that it goes by: `c` for `a.b as c`, and `*` for everything.
    pub fn name(&self) -> &str {
        let item = self.item.trim_end_matches('"');
        if item.ends_with('*') {
            return "*";
        }
        item.rsplit([' ', '.', ':', '/', '"']).next().unwrap_or(item)
    }
}

/// The test code of one side of a file.
#[derive(Clone, Debug, Default)]
pub struct TestCode {
    pub cases: Vec<TestCase>,
    pub outer_skips: Vec<OuterSkip>,
    /// The names of the functions that are no tests, and assert something.
    pub asserting_helpers: Vec<String>,
    pub imports: BTreeSet<Import>,
    /// Everything that is neither a test nor an import.
    pub surroundings: String,
    /// The same without the code under test, where a file holds both.
    pub helpers: String,
    /// The functions and modules that it swaps out even for tests that do not ask for that.
    pub replaced_for_all: Vec<String>,
}

impl TestCode {
    /// The cases that a runner reports by name. Doctests come after them.
    pub fn named_cases(&self) -> &[TestCase] {
        &self.cases[..self.cases.partition_point(|case| !case.is_doctest)]
    }

    /// The same code without the examples in its documentation.
    pub fn without_doctests(mut self) -> Self {
        self.cases.retain(|case| !case.is_doctest);
        self
    }
}

/// A function, type, constant or the like, outside any test code.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    /// Its tokens without its name, by which it is known again after a renaming.
    pub text: String,
}
