//! One run of one runner, and how the runs of a command become its results.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::results::{TestResult, TestResults, TestStatus, Unloaded};
use crate::model::{secret::redact, text};
use crate::regex;
use crate::sys::files;

/// Where a runner ran.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// The checkout, without symlinks. Empty when only a text is read.
    pub root: PathBuf,
    pub dir: PathBuf,
    /// The directory of the hooks, where the shim leaves what it has found out.
    pub hooks: PathBuf,
    /// The number of the call, if it went through the shim. Then it is known to be a run of tests.
    pub call: Option<String>,
    /// Whether the shim has had the runner name every test.
    pub is_verbose: bool,
}

impl Place {
    /// The root of a checkout.
    pub fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), dir: root.to_owned(), ..Self::default() }
    }

    /// A path that the runner gave, from the root; `None` unless it is a file in the checkout.
    pub fn file(&self, path: impl AsRef<Path>) -> Option<String> {
        let path = self.dir.join(path);
        if self.root.as_os_str().is_empty() || !path.is_file() {
            return None;
        }
        // A test file may itself be a link.
        let path = files::resolve(path.parent()?).join(path.file_name()?);
        Some(path.strip_prefix(&self.root).ok()?.to_string_lossy().into_owned())
    }

    /// A text with the paths in it made relative to the root.
    pub fn without_root(&self, text: &str) -> String {
        match self.root.to_str() {
            Some("") | None => text.to_owned(),
            Some(root) => text.replace(&format!("{root}/"), ""),
        }
    }
}

/// Reads one runner's output, line by line.
pub trait Reader {
    /// Takes in a line without its colours.
    fn read(&mut self, line: &str);

    /// Whether its runner is under way, so that no line can be another runner's.
    fn is_running(&self) -> bool {
        false
    }

    /// The runs that it has seen.
    fn finish(self: Box<Self>) -> Vec<Session>;
}

/// One run of one runner.
#[derive(Clone, Debug, Default)]
pub struct Session {
    pub runner: String,
    pub results: TestResults,
}

impl Session {
    /// A run in which nothing has happened yet.
    pub fn new(runner: &str) -> Self {
        Self { runner: runner.to_owned(), results: TestResults::default() }
    }

    /// Adds a test, for the caller to fill in.
    pub fn add(&mut self, name: &str, title: &str, status: TestStatus) -> &mut TestResult {
        let tests = &mut self.results.tests;
        let index = tests.len();
        tests.push(TestResult::new(&self.runner, name, title, status));
        &mut tests[index]
    }

    /// Notes something that did not load.
    pub fn add_unloaded(&mut self, name: &str, file: Option<String>, reason: String) {
        self.results.unloaded.push(Unloaded { name: name.to_owned(), file, reason });
    }

    /// Holds the named tests against the runner's summary.
    pub fn count(&mut self, passed: usize, failed: usize, skipped: usize) {
        let named = |status| self.results.with_status(status).count();
        let passed = passed.saturating_sub(named(TestStatus::Passed));
        let failed = failed.saturating_sub(named(TestStatus::Failed));
        let skipped = skipped.saturating_sub(named(TestStatus::Skipped));
        self.results.has_unnamed |= passed > 0 || failed > 0 || skipped > 0;
        (self.results.unnamed_passed, self.results.unnamed_failed) = (passed, failed);
    }

    /// Notes an error that belongs to no test and no file's loading.
    pub fn add_error(&mut self, error: impl Into<String>) {
        self.results.errors.push(error.into());
    }

    /// For a runner in which two tests may have one name: only their order tells them apart.
    pub fn number_repeats(&mut self) {
        let mut seen: HashMap<(String, String), usize> = HashMap::new();
        for test in &mut self.results.tests {
            let count = seen.entry((test.origin.scope.clone(), test.name.clone())).or_default();
            *count += 1;
            if *count > 1 {
                test.name = format!("{} #{count}", test.name);
                test.origin.plain_name = test.name.clone();
            }
        }
    }
}

/// The number before each `word` in a summary, added up.
pub fn counted(summary: &str, word: &str) -> usize {
    let words: Vec<&str> = summary.split([' ', ',', ';']).filter(|it| !it.is_empty()).collect();
    let before = words.windows(2).filter(|pair| pair[1] == word);
    before.filter_map(|pair| pair[0].parse::<u32>().ok()).map(|count| count as usize).sum()
}

/// The results of all runs; `None` when there was none. A test that ran twice is there once.
pub fn combine(sessions: Vec<Session>, place: &Place) -> Option<TestResults> {
    if sessions.is_empty() {
        return None;
    }
    let mut all = TestResults::default();
    let mut positions: HashMap<[String; 3], usize> = HashMap::new();
    for Session { results, .. } in sessions {
        all.is_cut_short |= results.is_cut_short;
        all.has_unnamed |= results.has_unnamed;
        all.is_filtered |= results.is_filtered;
        all.skips_later_stages |= results.skips_later_stages;
        all.unfinished.extend(results.unfinished);
        all.unnamed_passed += results.unnamed_passed;
        all.unnamed_failed += results.unnamed_failed;
        for error in results.errors.iter().map(|it| stable_line(it, place)) {
            if !all.errors.contains(&error) {
                all.errors.push(error);
            }
        }
        for mut unloaded in results.unloaded {
            unloaded.name = redact(&place.without_root(&unloaded.name));
            unloaded.reason = redact(&place.without_root(&unloaded.reason));
            if !all.unloaded.contains(&unloaded) {
                all.unloaded.push(unloaded);
            }
        }
        for mut test in results.tests {
            tidy(&mut test, place);
            let identity = [&test.runner, &test.origin.scope, &test.name].map(String::clone);
            let position = *positions.entry(identity).or_insert(all.tests.len());
            all.differs_by_stage |=
                all.tests.get(position).is_some_and(|it| it.status != test.status);
            match all.tests.get_mut(position) {
                None => all.tests.push(test),
                Some(earlier) if weight(test.status) > weight(earlier.status) => *earlier = test,
                Some(_) => {}
            }
        }
    }
    all.errors.sort();
    all.unfinished.sort();
    all.unfinished.dedup();
    mask_names(&mut all.tests);
    tell_apart(&mut all.tests, |test| &test.origin.scope);
    tell_apart(&mut all.tests, |test| &test.runner);
    Some(all)
}

/// An error on one line, without what differs from run to run.
fn stable_line(error: &str, place: &Place) -> String {
    let mut line = redact(&text::one_line(&place.without_root(error)));
    for (varying, word) in [
        (
            regex!(r#"(^|[\s'"`(=]|file://)/[^\s'"`)]*?\b(?:tmp|temp|folders)/[^\s'"`)]*"#),
            "$1<path>",
        ),
        (
            regex!(
                r"\b(?:[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ])?[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?Z?"
            ),
            "<time>",
        ),
        (regex!(r"\b[0-9]+(?:\.[0-9]+)? ?(?:[nµm]?s|seconds)\b"), "<time>"),
        (regex!(r"\b0x[0-9a-f]{6,}\b|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"), "<id>"),
        // Such as a process id, a port that the system chose, or a timestamp.
        (regex!(r"\b[0-9]{5,}\b"), "<number>"),
    ] {
        line = varying.replace_all(&line, word).into_owned();
    }
    text::clip(&line, 300)
}

fn weight(status: TestStatus) -> u8 {
    match status {
        TestStatus::Skipped => 0,
        TestStatus::Passed => 1,
        TestStatus::Failed => 2,
    }
}

fn tidy(test: &mut TestResult, place: &Place) {
    test.name = text::printable(&place.without_root(&test.name)).replace('\n', " ");
    test.origin.plain_name = test.name.clone();
    test.reason = match test.status {
        TestStatus::Failed if test.reason.is_empty() => "no reason given".to_owned(),
        TestStatus::Failed => {
            text::clip(&redact(&text::one_line(&place.without_root(&test.reason))), 300)
        }
        _ => String::new(),
    };
}

/// A test with parameters may have a token in its name. Names that differ only there get a number.
fn mask_names(tests: &mut [TestResult]) {
    let mut seen: HashMap<(String, String), usize> = HashMap::new();
    for test in tests {
        let masked = redact(&test.name);
        if masked != test.name {
            let count = seen.entry((test.origin.scope.clone(), masked.clone())).or_default();
            *count += 1;
            test.origin.plain_name = format!("{masked} {}", text::digest(&test.name));
            test.name = if *count > 1 { format!("{masked} #{count}") } else { masked };
        }
    }
}

/// Adds a word to the names that more than one test has.
fn tell_apart(tests: &mut [TestResult], word: fn(&TestResult) -> &String) {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for test in tests.iter() {
        *counts.entry(test.name.clone()).or_default() += 1;
    }
    for test in tests {
        if counts[&test.name] > 1 && !word(test).is_empty() {
            test.name = format!("{} ({})", test.name, word(test));
        }
    }
}

/// What a reader makes of a text, in one line, for the tables in the runners' files: `+` passed,
/// `-` failed, `~` skipped, `!` did not load, `?` passed/failed without a name.
#[cfg(test)]
pub fn brief(mut reader: Box<dyn Reader>, output: &str) -> String {
    for line in output.lines() {
        reader.read(line);
    }
    brief_results(combine(reader.finish(), &Place::default()))
}

/// As [`brief`], for results.
#[cfg(test)]
pub fn brief_results(results: Option<TestResults>) -> String {
    let Some(results) = results else { return "not read".to_owned() };
    let mut parts = Vec::new();
    for TestResult { name, status, reason, .. } in &results.tests {
        parts.push(match status {
            TestStatus::Passed => format!("+{name}"),
            TestStatus::Failed => format!("-{name}: {reason}"),
            TestStatus::Skipped => format!("~{name}"),
        });
    }
    parts.extend(results.unloaded.iter().map(|it| format!("!{}: {}", it.name, it.reason)));
    parts.extend(results.errors.iter().map(|it| format!("error: {it}")));
    if results.has_unnamed {
        parts.push(format!("?{}/{}", results.unnamed_passed, results.unnamed_failed));
    }
    if results.is_cut_short {
        parts.push("cut short".to_owned());
    }
    parts.join(" | ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_in_a_name_is_masked_and_its_tests_stay_apart() {
        let token = |end| ["ghp", "_", "R8kq2ZpL7vXw", "4NbT1mYc9HdE", "6sGf3JuA5oW", end].concat();
        let mut session = Session::new("go");
        session.add(&format!("TestA/knows_{}", token("a")), "TestA", TestStatus::Passed);
        session.add(&format!("TestA/knows_{}", token("b")), "TestA", TestStatus::Failed).reason =
            format!("got {}", token("b"));
        assert_eq!(
            brief_results(combine(vec![session], &Place::default())),
            "+TestA/knows_[redacted] | -TestA/knows_[redacted] #2: got [redacted]"
        );
    }

    #[test]
    fn an_error_is_the_same_line_in_every_run() {
        for (error, line) in [
            ("no /work/src/a.js\n  here", "no src/a.js here"),
            ("ENOENT: open '/tmp/x-Ab3/f.json'", "ENOENT: open '<path>'"),
            ("no /var/folders/k2/T/a or src/tmp/b", "no <path> or src/tmp/b"),
            ("2027-01-02T03:04:05.678Z gave up after 1.5s", "<time> gave up after <time>"),
            ("<Cart at 0x7f12ab34cd> on port 40123: 404", "<Cart at <id>> on port <number>: 404"),
        ] {
            assert_eq!(stable_line(error, &Place::at(Path::new("/work"))), line);
        }
    }

    #[test]
    fn a_test_that_ran_twice_is_one_and_two_of_one_name_are_two() {
        let session = |scope: &str, status| {
            let mut session = Session::new("go");
            session.add("TestA", "TestA", status).origin.scope = scope.to_owned();
            session
        };
        let sessions = vec![
            session("m/a", TestStatus::Passed),
            session("m/b", TestStatus::Passed),
            session("m/a", TestStatus::Failed),
            session("m/b", TestStatus::Skipped),
        ];
        assert_eq!(
            brief_results(combine(sessions, &Place::default())),
            "-TestA (m/a): no reason given | +TestA (m/b)"
        );
    }
}
