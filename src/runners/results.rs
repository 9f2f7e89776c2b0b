//! What came of each test in one run of a command.

use serde::{Deserialize, Serialize};

use crate::regex;

/// How a test ended. One that is expected to fail, ignored or still to do is skipped, and an
/// error in its set-up fails it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TestStatus {
    Passed,
    Failed,
    Skipped,
}

/// One test, or one case of a test with parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    /// As its runner names it. It is unique within a run, and holds no absolute path, time, hash
    /// or line number. Two tests of one name are told apart by their file, package or binary.
    pub name: String,
    /// Its own name in the source, without file, module, class, group or parameters. Empty for a
    /// doctest or the like.
    pub title: String,
    /// From the repository's root, where it is known. `None` for a crate's unit tests.
    pub file: Option<String>,
    pub status: TestStatus,
    /// The most telling line of a failure, with the exception's type; else empty.
    pub reason: String,
    /// pytest, unittest, cargo, nextest, go, jest, vitest, mocha, tap, minitest, rspec, phpunit,
    /// ctest or junit.
    pub runner: String,
    /// How long it took; 0 where its runner does not say.
    #[serde(default)]
    pub millis: u64,
    #[serde(default)]
    pub origin: Origin,
}

/// What it takes to know a test again, and to run it alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// Its name before it was told apart from others.
    pub plain_name: String,
    /// The file, package or binary within which that name is unique.
    pub scope: String,
    /// What its runner chooses it by. `None` when it cannot be chosen.
    pub key: Option<String>,
    /// For cargo: the number of the call that ran it, and the option that chooses its binary.
    pub target: Option<(String, String)>,
}

/// A file, package or crate that did not load or build, so that its tests never ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unloaded {
    pub name: String,
    pub file: Option<String>,
    pub reason: String,
}

/// What the runners that one command started report, together.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestResults {
    pub tests: Vec<TestResult>,
    pub unloaded: Vec<Unloaded>,
    /// Errors that belong to no test and no file's loading, such as an unhandled rejection. Each
    /// is one line that is the same from run to run.
    #[serde(default)]
    pub errors: Vec<String>,
    /// A runner began, and ended before its summary.
    pub is_cut_short: bool,
    /// A filter of the project's left some tests out.
    #[serde(default)]
    pub is_filtered: bool,
    /// There are tests that `tests` does not name, so that a test's absence means nothing: the
    /// summary counts more, or something that did not load kept the runner from all the others.
    pub has_unnamed: bool,
    /// How many tests passed that `tests` does not name.
    #[serde(default)]
    pub unnamed_passed: usize,
    /// How many failed.
    #[serde(default)]
    pub unnamed_failed: usize,
    /// The files with chosen tests that a [`super::TimeLimit`] left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unfinished: Vec<String>,
    /// The chosen tests passed, and their runner then kept its script from going on.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skips_later_stages: bool,
    /// The command ran a test more than once, and it did not always end alike.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub differs_by_stage: bool,
}

impl TestResults {
    /// How many tests passed or failed, named or not.
    pub fn ran(&self) -> usize {
        self.passed() + self.failed()
    }

    /// How many tests passed, named or not.
    pub fn passed(&self) -> usize {
        self.with_status(TestStatus::Passed).count() + self.unnamed_passed
    }

    /// How many tests failed, named or not.
    pub fn failed(&self) -> usize {
        self.with_status(TestStatus::Failed).count() + self.unnamed_failed
    }

    /// The named tests that ended in this way.
    pub fn with_status(&self, status: TestStatus) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().filter(move |test| test.status == status)
    }

    /// The name and the reason of each test that failed, of each file that did not load, and of
    /// each error outside the tests.
    pub fn failures(&self) -> impl Iterator<Item = (&str, &str)> {
        let tests = self.with_status(TestStatus::Failed).map(|it| (&*it.name, &*it.reason));
        let unloaded = self.unloaded.iter().map(|it| (&*it.name, &*it.reason));
        tests.chain(unloaded).chain(self.errors.iter().map(|it| ("outside the tests", &**it)))
    }
}

impl TestResult {
    /// A result with no file and no reason.
    pub fn new(runner: &str, name: &str, title: &str, status: TestStatus) -> Self {
        Self {
            name: name.to_owned(),
            title: title.to_owned(),
            file: None,
            status,
            reason: String::new(),
            runner: runner.to_owned(),
            millis: 0,
            origin: Origin { plain_name: name.to_owned(), ..Origin::default() },
        }
    }

    /// The same for the same test in any run. `name` changes when a test of that name is added
    /// to another file or package; this does not.
    pub fn identity(&self) -> (&str, &str, &str) {
        let name = &self.origin.plain_name;
        (&self.runner, &self.origin.scope, if name.is_empty() { &self.name } else { name })
    }

    /// Whether a secret was taken out of its name. Its title and its key may still hold that.
    pub fn has_masked_name(&self) -> bool {
        self.name.contains(crate::model::secret::MASK)
    }

    /// Whether this is the test, or a case of the test, that has this name in the source.
    /// `%s`, `$x` and `${…}` in that name match anything.
    pub fn is_written_as(&self, name_in_source: &str) -> bool {
        if name_in_source.is_empty() {
            return false;
        }
        if fits(name_in_source, &self.title) {
            return true;
        }
        let name = self.identity().2;
        match self.runner.as_str() {
            // A macro makes a module of a test with cases.
            "cargo" | "nextest" => name.rsplit("::").nth(1) == Some(name_in_source),
            "go" => name.split('/').any(|part| part == name_in_source.replace(' ', "_")),
            // An example without a description goes by the word that makes it.
            "rspec" | "minitest" if ["it", "specify", "example"].contains(&name_in_source) => {
                ["it", "anonymous"].contains(&&*self.title)
            }
            // Rails makes a method of `test "adds two"`.
            "minitest" => fits(&format!("test_{}", name_in_source.replace(' ', "_")), &self.title),
            // A report may put the groups' names before a test's, with only a space between.
            "junit" => fits(&format!("%s {name_in_source}"), &self.title),
            "tap" if self.file.is_none() => fits(&format!("%s {name_in_source}"), &self.title),
            _ => false,
        }
    }
}

/// Whether a title is what a name with placeholders comes to.
fn fits(template: &str, title: &str) -> bool {
    if template == title {
        return true;
    }
    if title.is_empty() || !template.contains(['%', '$', '#', '\\']) {
        return false;
    }
    let placeholder = regex!(r"%[sdifjopO#$%]|[$#]\{[^}]*\}|\$[#\w][\w.]*|\\.");
    let mut parts: Vec<&str> = placeholder.split(template).collect();
    let (Some(last), false) = (parts.pop(), parts.is_empty()) else { return false };
    let Some(mut rest) = title.strip_prefix(parts[0]).and_then(|it| it.strip_suffix(last)) else {
        return false;
    };
    for part in &parts[1..] {
        let Some((_, after)) = rest.split_once(part) else { return false };
        rest = after;
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_matched_to_its_name_in_the_source() {
        for (runner, name, title, source, is_it) in [
            ("pytest", "t.py::test_a[1]", "test_a", "test_a", true),
            ("pytest", "t.py::test_ab", "test_ab", "test_a", false),
            ("jest", "a.js > adds two", "adds two", "two", false),
            ("jest", "a.js > adds 1 and 2", "adds 1 and 2", "adds %i and %i", true),
            ("jest", "a.js > adds 1 or 2", "adds 1 or 2", "adds %i and %i", false),
            ("vitest", "a.js > 3 is odd", "3 is odd", "$n.value is odd", true),
            ("vitest", "a.js > is 3 odd", "is 3 odd", "is ${n + 1} odd", true),
            ("jest", "a.js > it's 5% off", "it's 5% off", r"it\'s 5% off", true),
            ("cargo", "tests::adds::one_and_two", "one_and_two", "adds", true),
            ("cargo", "src/lib.rs - adds", "", "adds", false),
            ("go", "TestA/no_input", "TestA", "no input", true),
            ("rspec", "Cart adds 2", "adds 2", "adds #{n}", true),
            ("minitest", "CartTest#test_adds_two", "test_adds_two", "adds two", true),
            ("minitest", "Cart#anonymous", "anonymous", "it", true),
            ("rspec", "Cart specify { a }", "it", "specify", true),
            ("junit", "cart adds", "cart adds", "adds", true),
        ] {
            let test = TestResult::new(runner, name, title, TestStatus::Passed);
            assert_eq!(test.is_written_as(source), is_it, "{name} as {source}");
        }
    }
}
