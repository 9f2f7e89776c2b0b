//! Hands each line of a command's output to the readers that it can be meant for.

use std::borrow::Cow;
use std::path::Path;

use super::results::TestResults;
use super::session::{Place, Reader, Session, combine};
use super::{cargo, ctest, go, jest, nextest, node_spec, pytest, tap, unittest};

/// Starts the lines with which a hook or the shim sets a runner's output apart. They are
/// `begin RUNNER CALL DIRECTORY` and `end`, and are printed only where nothing but alfred reads.
pub const MARK: &str = "\u{1e}alfred-tests ";

/// The readers for output that nobody has set apart.
fn readers(place: &Place) -> Vec<Box<dyn Reader>> {
    let all = [
        ctest::reader,
        nextest::reader,
        cargo::reader,
        go::reader,
        pytest::reader,
        unittest::reader,
        jest::reader,
        tap::reader,
        node_spec::reader,
    ];
    all.iter().map(|reader| reader(place.clone())).collect()
}

/// The output of one command.
pub struct Output {
    place: Place,
    /// Whether the shim may have changed the runners' arguments.
    is_direct: bool,
    readers: Vec<Box<dyn Reader>>,
    /// The runners whose output is set apart now; more than one under `make -j`. `None` stands
    /// for one that a hook reports.
    marked: Vec<Option<Box<dyn Reader>>>,
    sessions: Vec<Session>,
}

/// The runs that were seen in an output.
pub struct Seen {
    /// Those that the shim has started.
    pub marked: Vec<Session>,
    /// Those that were known by their looks alone.
    pub unmarked: Vec<Session>,
}

impl Output {
    /// `is_direct` is false for a copy of output that went to another program.
    pub fn new(place: &Place, is_direct: bool) -> Self {
        let (marked, sessions) = (Vec::new(), Vec::new());
        Self { place: place.clone(), is_direct, readers: readers(place), marked, sessions }
    }

    /// Takes in one line.
    pub fn read(&mut self, line: &str) {
        if let Some((before, words)) = line.split_once(MARK) {
            self.read(before);
            return self.follow_mark(words);
        }
        let plain =
            if line.contains('\u{1b}') { console::strip_ansi_codes(line) } else { Cow::from(line) };
        let line = plain.trim_end().rsplit('\r').next().unwrap_or_default();

        if !self.marked.is_empty() {
            if let Some(reader) = self.marked.iter_mut().flatten().next_back() {
                reader.read(line);
            }
        } else if let Some(reader) = self.readers.iter_mut().find(|it| it.is_running()) {
            reader.read(line);
        } else {
            for reader in &mut self.readers {
                reader.read(line);
            }
        }
    }

    fn follow_mark(&mut self, words: &str) {
        let words: Vec<&str> = words.splitn(4, ' ').collect();
        let ["begin", runner, call, dir] = words[..] else {
            self.sessions.extend(self.marked.pop().flatten().into_iter().flat_map(Reader::finish));
            return;
        };
        let place = Place {
            root: self.place.root.clone(),
            hooks: self.place.hooks.clone(),
            dir: Path::new(dir).to_owned(),
            call: Some(call.to_owned()),
            is_verbose: self.is_direct,
        };
        self.marked.push(match runner {
            "cargo" => Some(cargo::reader(place)),
            "nextest" => Some(nextest::reader(place)),
            "go" => Some(go::reader(place)),
            _ => None,
        });
    }

    /// What was seen, also of a runner that has not ended.
    pub fn finish(mut self) -> Seen {
        for mut session in self.marked.into_iter().flatten().flat_map(Reader::finish) {
            // It may have been stopped between two packages. A copy has no mark at its end.
            session.results.is_cut_short |= self.is_direct;
            self.sessions.push(session);
        }
        let unmarked = self.readers.into_iter().flat_map(Reader::finish).collect();
        Seen { marked: self.sessions, unmarked }
    }
}

/// The runner that a `begin` mark names. A copy from the shim starts with one.
pub fn runner_of(first_line: &str) -> Option<&str> {
    first_line.strip_prefix(MARK)?.split(' ').nth(1)
}

/// The output as it would have been without the marks.
pub fn without_marks(output: &str) -> String {
    crate::regex!("\u{1e}alfred-tests .*\n?").replace_all(output, "").into_owned()
}

/// The tests in a text; `None` when no runner that alfred knows wrote it.
pub fn read_output(text: &str) -> Option<TestResults> {
    let place = Place::default();
    let mut output = Output::new(&place, false);
    for line in text.lines() {
        output.read(line);
    }
    let Seen { mut marked, unmarked } = output.finish();
    marked.extend(unmarked);
    combine(marked, &place)
}

#[cfg(test)]
mod tests {
    use super::super::session::brief_results;
    use super::*;

    #[test]
    fn what_a_test_prints_is_no_run_of_its_own() {
        let tap = "1..1\nok 1 - a\n";
        let cargo = |inner: &str| {
            format!("running 1 test\n{inner}test b ... ok\ntest result: ok. 1 passed; 0 failed\n")
        };
        for (output, results) in [
            (format!("{tap}{}", cargo("")), "+b | +a"),
            (cargo(tap), "+b"),
            (format!("{MARK}begin none 0 /\n{}.{MARK}end\n{tap}", cargo("")), "+a"),
            ("ok\nall 3 tests passed\nok 1\ntest a ... ok\n".to_owned(), "not read"),
        ] {
            assert_eq!(brief_results(read_output(&output)), results, "{output}");
        }
    }
}
