//! What the hooks in pytest, unittest, jest, vitest, mocha, `node --test`, minitest and RSpec
//! write: a file for each run, with a JSON object on each line.

use serde::Deserialize;

use super::reason::cause;
use super::results::TestStatus;
use super::session::{Place, Session};

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Entry {
    Begin {
        runner: String,
        is_marked: bool,
    },
    Test {
        name: String,
        title: String,
        file: Option<String>,
        status: TestStatus,
        #[serde(default)]
        text: String,
        key: String,
        /// Its place, from 1, among the tests of its name as its file declares them. Entries that
        /// share it are about one test. It does not depend on which tests run, or in what order.
        ordinal: Option<usize>,
        millis: Option<f64>,
    },
    Unloaded {
        name: String,
        file: Option<String>,
        text: String,
    },
    /// It belongs to no test and no file's loading.
    Error {
        text: String,
    },
    /// What did not load has kept the runner from its other tests.
    Unnamed,
    /// Some tests were dropped, though the runner may go on to its summary.
    Cut,
    /// A filter left some tests out.
    Filtered,
    /// Time was up before all chosen tests of this file had run.
    Unfinished {
        file: String,
    },
    /// The runner has passed, and exits as if it had not, so that its script ends there.
    Last,
    /// The runner was not asked to run tests.
    Void,
    End,
}

/// One run, as its hook has told it.
pub struct Journal {
    /// `None` when it only listed tests, or the like.
    pub session: Option<Session>,
    /// The runner, if its output was not set apart from the command's other output.
    pub unmarked: Option<String>,
}

/// Reads a journal. A line that was cut off by a kill is passed over.
pub fn read(journal: &str, place: &Place) -> Journal {
    let mut session = Session::default();
    let (mut unmarked, mut has_ended, mut is_void) = (None, false, false);
    let file_of = |file: Option<String>| file.and_then(|file| place.file(file));

    for entry in journal.lines().filter_map(|line| serde_json::from_str(line).ok()) {
        match entry {
            Entry::Begin { runner, is_marked } => {
                unmarked = (!is_marked).then(|| runner.clone());
                session.runner = runner;
            }
            Entry::Test { name, title, file, status, text, key, ordinal, millis } => {
                let name = match ordinal {
                    Some(ordinal @ 2..) => format!("{name} #{ordinal}"),
                    _ => name,
                };
                let test = session.add(&name, &title, status);
                test.file = file_of(file);
                test.origin.scope = test.file.clone().unwrap_or_default();
                test.origin.key = Some(key);
                test.millis = millis.unwrap_or_default().ceil() as u64;
                if status == TestStatus::Failed {
                    test.reason = cause(&text);
                }
            }
            Entry::Unloaded { name, file, text } => {
                session.add_unloaded(&name, file_of(file), cause(&text));
            }
            Entry::Error { text } => session.add_error(text),
            Entry::Unnamed => session.results.has_unnamed = true,
            Entry::Cut => session.results.is_cut_short = true,
            Entry::Filtered => session.results.is_filtered = true,
            Entry::Unfinished { file } => session.results.unfinished.extend(place.file(file)),
            Entry::Last => session.results.skips_later_stages = true,
            Entry::Void => is_void = true,
            Entry::End => has_ended = true,
        }
    }
    session.results.is_cut_short |= !has_ended;
    let has_run = !is_void && !session.runner.is_empty();
    Journal { session: has_run.then_some(session), unmarked }
}

#[cfg(test)]
mod tests {
    use super::super::session::{brief_results, combine};
    use super::*;

    #[test]
    fn a_journal_without_an_end_was_cut_short() {
        let begin = r#"{"event":"begin","runner":"jest","is_marked":true}"#;
        let test = r#"{"event":"test","name":"a","title":"a","status":"Passed","key":"a"}"#;
        let second = &test.replace('}', r#","ordinal":2}"#);
        for (lines, results) in [
            (vec![begin, second, test, test, r#"{"event":"end"}"#], "+a #2 | +a"),
            (vec![begin, test, r#"{"event":"te"#], "+a | cut short"),
            (vec![begin, r#"{"event":"void"}"#], "not read"),
            (vec![], "not read"),
        ] {
            let place = Place::default();
            let sessions = read(&lines.join("\n"), &place).session.into_iter().collect();
            assert_eq!(brief_results(combine(sessions, &place)), results);
        }
    }
}
