//! The spec reporter of `node:test`, for a file that is run by itself, or where no hook loads.

use super::results::TestStatus;
use super::session::{Place, Reader, Session};
use crate::regex;

/// A reader for the spec reporter's output.
pub fn reader(place: Place) -> Box<dyn Reader> {
    Box::new(Spec { place, run: Session::new("tap"), ..Spec::default() })
}

#[derive(Default)]
struct Spec {
    place: Place,
    run: Session,
    /// The groups that are open, each with its indent.
    groups: Vec<(usize, String)>,
    /// The last error that stood at the start of a line, as that of a file that does not load.
    printed_error: String,
    /// After the summary, the failures are listed again with their errors.
    is_past_summary: bool,
    /// The title of the failure whose error comes next.
    failed: Option<String>,
    sessions: Vec<Session>,
}

impl Reader for Spec {
    fn read(&mut self, line: &str) {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        if line.starts_with("ℹ tests ") {
            self.run.number_repeats();
            self.sessions.push(std::mem::replace(&mut self.run, Session::new("tap")));
            self.groups.clear();
        } else if line == "✖ failing tests:" {
            self.is_past_summary = true;
        } else if text.starts_with(['▶', '✔', '✖', '﹣', '⚠']) {
            self.read_result(indent, text);
        } else if !text.is_empty() {
            if let Some(title) = self.failed.take() {
                self.note_reason(&title, text);
            }
            if indent == 0 && line.contains("Error") && regex!(r"^\w*Error\b").is_match(line) {
                self.printed_error = line.to_owned();
            }
        }
    }

    fn finish(self: Box<Self>) -> Vec<Session> {
        self.sessions
    }
}

impl Spec {
    fn read_result(&mut self, indent: usize, text: &str) {
        let Some(found) = regex!(r"^(.) (.+?)(?:( \([0-9.]+ms\))( # .*)?)?$").captures(text) else {
            return;
        };
        let (title, has_ended) = (found[2].to_owned(), found.get(3).is_some());
        self.is_past_summary &= &found[1] == "✖";
        self.failed = (&found[1] == "✖").then(|| title.clone());
        if self.is_past_summary {
            return;
        }
        if !has_ended {
            if &found[1] == "▶" {
                self.groups.push((indent, title));
            }
            return;
        }
        if self.groups.pop_if(|group| group.0 == indent && group.1 == title).is_some() {
            self.failed = None;
            return;
        }
        let status = match &found[1] {
            _ if found.get(4).is_some() => TestStatus::Skipped,
            "✔" => TestStatus::Passed,
            "✖" => TestStatus::Failed,
            _ => TestStatus::Skipped,
        };
        if status == TestStatus::Failed
            && indent == 0
            && regex!(r"^\S*\.[cm]?[jt]s$|^/.*\.[cm]?[jt]s$").is_match(&title)
        {
            let reason = std::mem::take(&mut self.printed_error);
            return self.run.add_unloaded(&title, self.place.file(&title), reason);
        }
        let mut titles: Vec<&str> = self.groups.iter().map(|(_, title)| title.as_str()).collect();
        titles.push(&title);
        self.run.add(&titles.join(" > "), &title, status);
    }

    fn note_reason(&mut self, title: &str, reason: &str) {
        let run = if self.is_past_summary { self.sessions.last_mut() } else { Some(&mut self.run) };
        let mut tests = run.into_iter().flat_map(|run| &mut run.results.tests);
        if regex!(r"^\[?\w*Error\b").is_match(reason)
            && let Some(test) = tests.find(|it| {
                it.title == title && it.status == TestStatus::Failed && it.reason.is_empty()
            })
        {
            test.reason = reason.to_owned();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::session::brief;
    use super::*;

    #[test]
    fn reads_results_and_groups() {
        for (output, results) in [
            (
                "▶ cart\n  ✔ a # 1 (1.3ms)\n  ✖ b (5.8ms)\n    TypeError: no\n  ﹣ c (0.2ms) # SKIP\n✖ cart (14.3ms)\nℹ tests 3\n✖ failing tests:\n✖ b (5.8ms)\n  TypeError: no",
                "+cart > a # 1 | -cart > b: TypeError: no | ~cart > c",
            ),
            (
                "✖ b (5.8ms)\nℹ tests 1\n✖ failing tests:\ntest at a.js:1:1\n✖ b (5.8ms)\n  TypeError: no",
                "-b: TypeError: no",
            ),
            (
                "Error: no f\n✖ test/a.mjs (9ms)\n  'test failed'\nℹ tests 1",
                "!test/a.mjs: Error: no f",
            ),
            ("✔ built (3ms)", "not read"),
        ] {
            assert_eq!(brief(reader(Place::default()), output), results);
        }
    }
}
