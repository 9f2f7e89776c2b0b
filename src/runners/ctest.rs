//! CTest, which names each test as it ends. A test of its own may be a whole program of tests.

use super::reason::cause;
use super::results::TestStatus;
use super::session::{Place, Reader, Session};
use crate::regex;

const PRINTED_LIMIT: usize = 64 << 10;

/// A reader for CTest's output.
pub fn reader(_: Place) -> Box<dyn Reader> {
    Box::new(Ctest::default())
}

#[derive(Default)]
struct Ctest {
    run: Option<Session>,
    /// What the last test printed, if it failed under `--output-on-failure`.
    printed: Option<String>,
    sessions: Vec<Session>,
}

impl Reader for Ctest {
    fn read(&mut self, line: &str) {
        if line.starts_with("Test project ") && self.printed.is_none() {
            self.sessions.extend(self.run.replace(Session::new("ctest")));
        }
        if self.run.is_none() {
            return;
        }
        let result =
            regex!(r"^ *([0-9]+)/([0-9]+) Test +#[0-9]+: (.+?) \.+ *\**(.+?) +[0-9.]+ sec$");
        let summary = regex!(r"^[0-9]+% tests passed|^No tests were found");
        if let Some(found) = result.captures(line) {
            self.note_reason();
            self.add(&found[3], &found[4]);
            // As under --stop-on-failure, if this turns out to be the last.
            if let Some(run) = &mut self.run {
                run.results.has_unnamed = found[1] != found[2];
            }
        } else if summary.is_match(line) {
            self.note_reason();
            self.sessions.extend(self.run.take());
        } else if let Some(printed) = &mut self.printed
            && printed.len() < PRINTED_LIMIT
        {
            printed.extend([line, "\n"]);
        }
    }

    fn is_running(&self) -> bool {
        self.run.is_some()
    }

    fn finish(mut self: Box<Self>) -> Vec<Session> {
        self.note_reason();
        if let Some(mut run) = self.run {
            run.results.is_cut_short = true;
            self.sessions.push(run);
        }
        self.sessions
    }
}

impl Ctest {
    fn add(&mut self, name: &str, outcome: &str) {
        let Some(run) = &mut self.run else { return };
        let status = match outcome {
            "Passed" => TestStatus::Passed,
            "Skipped" | "Not Run (Disabled)" => TestStatus::Skipped,
            "Not Run" => return run.add_unloaded(name, None, "cannot find its program".into()),
            _ => TestStatus::Failed,
        };
        // As `gtest_discover_tests` names them: `Rates/Cart.Adds/0`.
        let discovered = regex!(r"^(?:\w+/)?\w+\.(\w+)(?:$|[/<])").captures(name);
        let title = discovered.and_then(|it| it.get(1)).map_or(name, |it| it.as_str());
        let test = run.add(name, title, status);
        if status == TestStatus::Failed {
            test.reason = outcome.to_owned();
            self.printed = Some(String::new());
        }
    }

    fn note_reason(&mut self) {
        let printed = self.printed.take().unwrap_or_default();
        let last = self.run.as_mut().and_then(|run| run.results.tests.last_mut());
        if let Some(test) = last.filter(|_| regex!("(?i)assert|expected|error").is_match(&printed))
        {
            test.reason = cause(&printed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::session::brief;
    use super::*;

    #[test]
    fn reads_each_outcome() {
        let summary = "50% tests passed, 1 tests failed out of 2";
        for (lines, results) in [
            ("2/2 Test #1: a b ........   Passed    0.00 sec", "+a b"),
            ("2/2 Test  #1: a ...***Exception: SegFault  0.01 sec", "-a: Exception: SegFault"),
            (
                "2/2 Test #1: a ...***Failed    0.00 sec\nok\na.c:3: Assertion `x' failed.",
                "-a: a.c:3: Assertion `x' failed.",
            ),
            ("1/2 Test #1: a ...***Failed    0.00 sec", "-a: Failed | ?0/0"),
            ("2/2 Test #1: a ...***Not Run (Disabled)   0.00 sec", "~a"),
            ("2/2 Test #1: a ...***Not Run   0.00 sec", "!a: cannot find its program"),
        ] {
            let output = format!("Test project /b\n    Start 1: a\n{lines}\n{summary}");
            assert_eq!(brief(reader(Place::default()), &output), results);
        }
        assert_eq!(brief(reader(Place::default()), "Test project /b\n Start 1: a"), "cut short");
        assert_eq!(brief(reader(Place::default()), summary), "not read");
    }
}
