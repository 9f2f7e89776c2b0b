//! The output of jest, vitest and mocha, for a command that keeps the hook from loading.
//!
//! They name the tests that pass only at times, so those are just counted.

use super::reason::cause;
use super::results::TestStatus;
use super::session::{Place, Reader, Session, counted};
use crate::regex;

/// A reader for the three runners' output.
pub fn reader(place: Place) -> Box<dyn Reader> {
    Box::new(Jest { place, ..Jest::default() })
}

#[derive(Default)]
struct Jest {
    place: Place,
    /// The file that jest has last named.
    file: String,
    /// Each failure's name, and the start of what stands under it.
    failures: Vec<(String, String)>,
    is_in_failure: bool,
    sessions: Vec<Session>,
}

impl Reader for Jest {
    fn read(&mut self, line: &str) {
        if let Some(name) = line.strip_prefix(" FAIL  ") {
            self.begin_failure(name.to_owned());
        } else if let Some(file) = line.strip_prefix("FAIL ").or(line.strip_prefix("PASS ")) {
            self.file = file.split(" (").next().unwrap_or(file).to_owned();
            self.is_in_failure = false;
        } else if let Some(name) = line.strip_prefix("  ● ") {
            match name {
                "Console" => self.is_in_failure = false,
                "Test suite failed to run" => self.begin_failure(self.file.clone()),
                _ => self.begin_failure(format!("{} > {}", self.file, name.replace(" › ", " > "))),
            }
        } else if line.starts_with("Tests: ") && line.ends_with(" total")
            || line.starts_with("No tests found")
        {
            self.end_run("jest", line);
        } else if line.starts_with("      Tests  ") || line.starts_with("No test files found") {
            self.end_run("vitest", line);
        } else if line.contains(" passing (")
            && regex!(r"^  [0-9]+ passing \([0-9]+m?s?\)$").is_match(line)
        {
            self.end_run("mocha", &line.replace("passing", "passed"));
        } else if let Some(count) =
            line.strip_suffix(" failing").and_then(|it| it.trim().parse::<u32>().ok())
            && let Some(session) = self.sessions.last_mut().filter(|it| it.runner == "mocha")
        {
            session.count(session.results.unnamed_passed, count as usize, 0);
        } else if let Some((_, text)) = self.failures.last_mut()
            && self.is_in_failure
            && text.len() < 2000
        {
            *text += &format!("{line}\n");
        }
    }

    fn finish(self: Box<Self>) -> Vec<Session> {
        self.sessions
    }
}

impl Jest {
    fn begin_failure(&mut self, name: String) {
        self.failures.push((name, String::new()));
        self.is_in_failure = true;
    }

    fn end_run(&mut self, runner: &str, summary: &str) {
        let mut session = Session::new(runner);
        let mut reason = String::new();
        // Tests that fail alike share one explanation, after the last of their names.
        for (name, text) in std::mem::take(&mut self.failures).into_iter().rev() {
            if !text.trim().is_empty() {
                reason = cause(&text);
            }
            let path =
                name.split(" > ").next().and_then(|it| it.split(" [ ").next()).unwrap_or(&name);
            let file = self.place.file(path);
            match name.rsplit_once(" > ") {
                None => session.add_unloaded(path, file, reason.clone()),
                Some((_, title)) => {
                    let test = session.add(&name, title, TestStatus::Failed);
                    test.origin.scope = file.clone().unwrap_or_default();
                    (test.file, test.reason) = (file, reason.clone());
                }
            }
        }
        session.results.tests.reverse();
        let skipped = counted(summary, "skipped") + counted(summary, "todo");
        session.count(counted(summary, "passed"), counted(summary, "failed"), skipped);
        self.sessions.push(session);
    }
}

#[cfg(test)]
mod tests {
    use super::super::session::brief;
    use super::*;

    #[test]
    fn reads_failures_and_counts_passes() {
        for (output, results) in [
            ("  ✓ adds (2 ms)\nTests:       1 passed, 1 total", "?1/0"),
            (" ✓ a.test.ts (3 tests) 400ms\n     ✓ slow  399ms\n      Tests  3 passed (3)", "?3/0"),
            (
                " FAIL  a.ts > x\n FAIL  a.ts > y\nAssertionError: no\n      Tests  2 failed (2)",
                "-a.ts > x: AssertionError: no | -a.ts > y: AssertionError: no",
            ),
            (
                "FAIL a.js\n  ● cart › adds\n\n    TypeError: no\nTests:       1 failed, 1 total",
                "-a.js > cart > adds: TypeError: no",
            ),
            (
                "FAIL a.js\n  ● Test suite failed to run\nCannot find module\nTests:       0 total",
                "!a.js: Cannot find module",
            ),
            (" FAIL  a.ts [ a.ts ]\nError: no\n      Tests  no tests", "!a.ts: Error: no"),
            ("  2 passing (4ms)\n  1 failing", "?2/1"),
            ("1 passing", "not read"),
        ] {
            assert_eq!(brief(reader(Place::default()), output), results);
        }
    }
}
