//! pytest's output, for a command that keeps the hook from loading.

use std::collections::BTreeMap;

use super::reason::cause;
use super::results::TestStatus;
use super::session::{Place, Reader, Session, counted};
use crate::regex;

/// What is added to `PYTEST_ADDOPTS`. pytest before version 8 passes over the setting.
pub fn options(stops_at_failure: bool) -> String {
    let stop = if stops_at_failure { " -x" } else { "" };
    format!("-rfEpxX -o verbosity_test_cases=1 --continue-on-collection-errors{stop}")
}

/// A reader for pytest's output.
pub fn reader(place: Place) -> Box<dyn Reader> {
    Box::new(Pytest { place, ..Pytest::default() })
}

#[derive(Default)]
struct Pytest {
    place: Place,
    /// How many sessions have begun and not ended. A test's output may hold a whole one.
    depth: usize,
    run: Run,
    sessions: Vec<Session>,
}

#[derive(Default)]
struct Run {
    tests: BTreeMap<String, TestStatus>,
    /// The summary's words on a test, which are cut to the terminal's width.
    short_reasons: BTreeMap<String, String>,
    /// The lines that start with `E`, under each heading.
    errors: BTreeMap<String, String>,
    heading: String,
    is_in_summary: bool,
    /// As with `-x`.
    has_stopped: bool,
}

impl Reader for Pytest {
    fn read(&mut self, line: &str) {
        let summary = || {
            regex!(
                r"^=* ?(?:[0-9]+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)(?:, [0-9]+ [a-z ]+)*|no tests ran|(?:no|[0-9/]+) tests? collected.*) in [0-9.]+s(?: \(.*\))?(?: =+)?$"
            )
        };
        if line.starts_with('=') && line.contains("= test session starts =") {
            self.depth += 1;
        } else if line.contains(" in ") && summary().is_match(line) {
            self.depth = self.depth.saturating_sub(1);
            if self.depth == 0 {
                self.end_run(Some(line));
            }
        } else if self.depth <= 1 {
            self.run.read(line);
        }
    }

    fn is_running(&self) -> bool {
        self.depth > 0
    }

    fn finish(mut self: Box<Self>) -> Vec<Session> {
        if self.depth > 0 || !self.run.tests.is_empty() {
            self.end_run(None);
        }
        self.sessions
    }
}

impl Run {
    fn read(&mut self, line: &str) {
        if line.starts_with('=') {
            self.is_in_summary = line.contains("= short test summary info =");
        } else if line.starts_with('!') && line.contains("! stopping after ") {
            self.has_stopped = true;
        } else if line.starts_with('_') && line.ends_with('_') && !line.starts_with("_ _") {
            self.heading = line.trim_matches('_').trim().to_owned();
        } else if line.starts_with("E ") && !self.heading.is_empty() {
            let errors = self.errors.entry(self.heading.clone()).or_default();
            if errors.len() < 10_000 {
                *errors += &format!("{line}\n");
            }
        } else if line.contains("::") {
            let result = regex!(
                r"^(?:\[gw[0-9]+\] \[.*?\] )?(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS) (\S+::[^\s\[]+(?:\[.*?\])?)(?: - (.*))?$"
            );
            let progress = regex!(r"^(\S+::.+?) (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: |$)");
            if let Some(found) = result.captures(line)
                && (self.is_in_summary || self.heading.is_empty())
            {
                self.note(&found[2], &found[1]);
                if let Some(reason) = found.get(3) {
                    self.short_reasons.insert(found[2].to_owned(), reason.as_str().to_owned());
                }
            } else if let Some(found) = progress.captures(line)
                && self.heading.is_empty()
            {
                self.note(&found[1], &found[2]);
            }
        }
    }

    fn note(&mut self, name: &str, word: &str) {
        let status = match word {
            "PASSED" => TestStatus::Passed,
            "FAILED" | "ERROR" => TestStatus::Failed,
            _ => TestStatus::Skipped,
        };
        let known = self.tests.entry(name.to_owned()).or_insert(status);
        if status == TestStatus::Failed {
            *known = status;
        }
    }

    fn reason_of(&self, name: &str) -> String {
        let heading = name.split_once("::").map_or(name, |(_, own)| own).replace("::", ".");
        let mut headings = ["", "ERROR at setup of ", "ERROR at teardown of "].iter();
        let errors = headings.find_map(|start| self.errors.get(&format!("{start}{heading}")));
        match (self.short_reasons.get(name), errors) {
            (Some(reason), _) if !reason.ends_with("...") => reason.clone(),
            (_, Some(errors)) => cause(errors).trim_start_matches("E ").trim().to_owned(),
            (reason, None) => reason.cloned().unwrap_or_default(),
        }
    }
}

impl Pytest {
    fn end_run(&mut self, summary: Option<&str>) {
        let run = std::mem::take(&mut self.run);
        if summary.is_some_and(|line| line.contains(" collected")) {
            return;
        }
        let mut session = Session::new("pytest");
        session.results.has_unnamed = run.has_stopped;
        for (name, status) in &run.tests {
            let (path, own) = name.split_once("::").unwrap_or_default();
            let title = own.split('[').next().and_then(|it| it.rsplit("::").next()).unwrap_or(own);
            let test = session.add(name, title, *status);
            test.file = self.place.file(path);
            test.origin.scope = test.file.clone().unwrap_or_default();
            test.reason = run.reason_of(name);
        }
        for (heading, errors) in &run.errors {
            if let Some(path) = heading.strip_prefix("ERROR collecting ") {
                session.add_unloaded(path, self.place.file(path), cause(errors));
            }
        }
        match summary {
            Some(line) => {
                let skipped = ["skipped", "xfailed", "xpassed"].map(|word| counted(line, word));
                session.count(
                    counted(line, "passed"),
                    counted(line, "failed"),
                    skipped.iter().sum(),
                );
            }
            None => session.results.is_cut_short = true,
        }
        self.sessions.push(session);
    }
}

#[cfg(test)]
mod tests {
    use super::super::session::brief;
    use super::*;

    #[test]
    fn reads_results_and_files_that_do_not_load() {
        let (start, short) = ("== test session starts ==\n", "== short test summary info ==\n");
        for (output, results) in [
            (
                format!(
                    "t.py::c SKIPPED (no) [ 33%]\n{short}PASSED t.py::a[x - y]\nFAILED t.py::b - assert 1 == 2\n1 failed, 1 passed, 1 skipped in 0.1s"
                ),
                "+t.py::a[x - y] | -t.py::b: assert 1 == 2 | ~t.py::c",
            ),
            (
                format!(
                    "__ C.b __\nE   KeyError: 'a long one'\n{short}FAILED t.py::C::b - KeyE...\n== 1 failed in 0.1s =="
                ),
                "-t.py::C::b: KeyError: 'a long one'",
            ),
            (
                "__ ERROR collecting t.py __\nE   ImportError: no f\n1 error in 0.1s".into(),
                "!t.py: ImportError: no f",
            ),
            ("5 passed, 2 subtests passed in 0.1s".into(), "?5/0"),
            (
                format!(
                    "{start}{start}t.py::x PASSED\n== 1 passed in 0.1s ==\nt.py::a PASSED\n== 1 passed in 61.0s (0:01:01) =="
                ),
                "+t.py::a",
            ),
            (format!("{start}collecting ..."), "cut short"),
            ("no tests ran in 0.0s".into(), ""),
            (format!("{start}== 3 tests collected in 0.1s =="), "not read"),
            ("3 files checked in 0.1s".into(), "not read"),
        ] {
            assert_eq!(brief(reader(Place::default()), &output), results, "{output}");
        }
    }
}
