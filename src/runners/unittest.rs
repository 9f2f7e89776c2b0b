//! unittest's output, for a command that keeps the hook from loading.

use std::collections::BTreeMap;

use super::results::TestStatus;
use super::session::{Place, Reader, Session};
use crate::regex;

/// A reader for unittest's output.
pub fn reader(_: Place) -> Box<dyn Reader> {
    Box::new(Unittest::default())
}

#[derive(Default)]
struct Unittest {
    /// Each with its reason.
    tests: BTreeMap<String, (TestStatus, String)>,
    /// The test that the next result, or the next exception, belongs to.
    current: Option<String>,
    is_in_traceback: bool,
    /// The number on the summary's first line.
    total: Option<usize>,
    sessions: Vec<Session>,
}

impl Reader for Unittest {
    fn read(&mut self, line: &str) {
        if let Some(total) = self.total {
            if !line.is_empty() {
                self.end_run(total, line);
            }
        } else if line.starts_with("Ran ")
            && let Some(found) = regex!(r"^Ran ([0-9]+) tests? in [0-9.]+s$").captures(line)
        {
            self.total = found[1].parse().ok();
        } else if line.contains(" (")
            && let Some(found) = regex!(r"^(FAIL: |ERROR: )?(\w+) \(([\w.]+)\)").captures(line)
        {
            // Before Python 3.11 the brackets hold only the class.
            let class = found[3].strip_suffix(&format!(".{}", &found[2])).unwrap_or(&found[3]);
            let name = format!("{class}.{}", &found[2]);
            self.is_in_traceback = found.get(1).is_some();
            if self.is_in_traceback {
                self.tests.insert(name.clone(), (TestStatus::Failed, String::new()));
            }
            self.current = Some(name);
            self.read_result(line);
        } else if self.current.is_some() {
            self.read_result(line);
        }
    }

    fn finish(self: Box<Self>) -> Vec<Session> {
        self.sessions
    }
}

impl Unittest {
    fn read_result(&mut self, line: &str) {
        if self.is_in_traceback {
            if let Some((_, reason)) = self.current.as_ref().and_then(|it| self.tests.get_mut(it))
                && regex!(r"^[\w.]+(?:Error|Exception)\b").is_match(line)
            {
                *reason = line.to_owned();
            }
            return;
        }
        let status = match line.rsplit(" ... ").next().unwrap_or(line) {
            "ok" => TestStatus::Passed,
            "FAIL" | "ERROR" | "unexpected success" => TestStatus::Failed,
            word if word.starts_with("skipped ") || word == "expected failure" => {
                TestStatus::Skipped
            }
            _ => return,
        };
        self.tests.extend(self.current.take().map(|name| (name, (status, String::new()))));
    }

    fn end_run(&mut self, total: usize, verdict: &str) {
        let tests = std::mem::take(&mut self.tests);
        (self.total, self.current) = (None, None);
        if !["OK", "FAILED", "NO TESTS RAN"].iter().any(|word| verdict.starts_with(word)) {
            return;
        }
        let mut session = Session::new("unittest");
        for (name, (status, reason)) in tests {
            match name.strip_prefix("unittest.loader._FailedTest.") {
                Some(module) => session.add_unloaded(module, None, reason),
                None => {
                    session.add(&name, name.rsplit('.').next().unwrap_or(&name), status).reason =
                        reason
                }
            }
        }
        let (mut failed, mut skipped) = (0, 0);
        for found in regex!(r"[(,] ?([a-z ]+)=([0-9]{1,9})").captures_iter(verdict) {
            let count: usize = found[2].parse().unwrap_or_default();
            match &found[1] {
                "skipped" | "expected failures" => skipped += count,
                _ => failed += count,
            }
        }
        let passed = total.saturating_sub(failed + skipped);
        session.count(passed, failed.saturating_sub(session.results.unloaded.len()), skipped);
        self.sessions.push(session);
    }
}

#[cfg(test)]
mod tests {
    use super::super::session::brief;
    use super::*;

    #[test]
    fn reads_results_with_and_without_names() {
        for (output, results) in [
            (
                "a (t.C.a) ... ok\nb (t.C)\nIts doc. ... skipped 'no'\nRan 2 tests in 0.1s\n\nOK (skipped=1)",
                "+t.C.a | ~t.C.b",
            ),
            (
                ".F\nFAIL: b (t.C.b)\nAssertionError: 1 != 2\nRan 2 tests in 0.1s\n\nFAILED (failures=1)",
                "-t.C.b: AssertionError: 1 != 2 | ?1/0",
            ),
            (
                "ERROR: t (unittest.loader._FailedTest.t)\nImportError: Failed\nNameError: f\nRan 1 test in 0.1s\n\nFAILED (errors=1)",
                "!t: NameError: f",
            ),
            ("Ran 0 tests in 0.0s\n\nOK", ""),
            ("OK", "not read"),
        ] {
            assert_eq!(brief(reader(Place::default()), output), results);
        }
    }
}
