//! `cargo test`.

use std::collections::BTreeMap;

use super::cargo_failures::{Build, Reasons, overflowed, without_mode};
use super::cargo_metadata::{KnownTargets, Message};
use super::cargo_targets::Target;
use super::results::{TestResult, TestResults, TestStatus};
use super::session::{Place, Reader, Session, counted};
use crate::regex;

/// A reader for cargo's output.
pub fn reader(place: Place) -> Box<dyn Reader> {
    Box::new(Cargo { known: KnownTargets::load(&place), place, ..Cargo::default() })
}

#[derive(Default)]
struct Cargo {
    place: Place,
    /// What cargo has last said that it runs.
    target: Target,
    /// The binaries that have begun and not ended. A later one was started by a test of the one
    /// before it, unless that one turns out never to end.
    open: Vec<Binary>,
    ended: Vec<Binary>,
    build: Build,
    known: KnownTargets,
    /// Whether the last line but blank ones and `Caused by:` says that a binary has failed.
    is_cause_next: bool,
    /// What cargo itself has said of the binaries that failed.
    verdicts: Session,
}

#[derive(Default)]
struct Binary {
    target: Target,
    planned: usize,
    tests: BTreeMap<String, TestStatus>,
    /// The other results of names that came twice: `#[test]` beside a test macro makes two.
    repeats: Vec<TestStatus>,
    /// The test whose result is still to come, after what it prints.
    running: Option<String>,
    /// What follows the results is the tests' own output, and a list of those that failed.
    is_past_results: bool,
    is_in_list: bool,
    reasons: Reasons,
    summary: Option<String>,
    /// The binaries that ended while this one was open.
    inner: Vec<Binary>,
}

impl Reader for Cargo {
    fn read(&mut self, line: &str) {
        if self.read_verdict(line) {
            return;
        }
        if let Some(message) = Message::parse(line) {
            self.known.add(message);
        } else if let Some(target) = Target::announced(line, &self.place, &self.known) {
            self.target = target;
        } else if line.starts_with("running ")
            && let Some(found) = regex!("^running ([0-9]{1,9}) tests?$").captures(line)
        {
            let planned = found[1].parse().unwrap_or_default();
            self.open.push(Binary { target: self.target.clone(), planned, ..Binary::default() });
        } else if line.starts_with("test result: ") {
            self.end_binary(line);
        } else if let Some(binary) = self.open.last_mut() {
            binary.read(line);
        } else if self.place.call.is_some() && self.ended.is_empty() {
            self.build.read(line);
        }
    }

    fn is_running(&self) -> bool {
        !self.open.is_empty()
    }

    fn finish(self: Box<Self>) -> Vec<Session> {
        let mut binaries = self.ended;
        for mut binary in self.open {
            let later = std::mem::take(&mut binary.inner);
            // Any program may print "running 3 tests".
            if self.place.call.is_some() || !binary.target.scope.is_empty() {
                binaries.push(binary);
            }
            binaries.extend(later);
        }
        let mut sessions: Vec<Session> = Vec::new();
        let mut doctests = Vec::new();
        for binary in binaries {
            sessions.push(binary.into_session(&self.place, &mut doctests));
        }
        sessions.extend(numbered(doctests));
        let has_run = self.place.call.is_some() || !sessions.is_empty();
        if has_run && self.verdicts.results != TestResults::default() {
            sessions.push(Session { runner: "cargo".to_owned(), ..self.verdicts });
        }
        sessions.extend(self.build.into_session("cargo", &self.place));
        sessions
    }
}

impl Cargo {
    /// Takes in a line if it is about a binary that failed. A binary may die before it prints
    /// anything, or after its summary, and then only these lines tell of it.
    fn read_verdict(&mut self, line: &str) -> bool {
        // A test that failed may have printed the same.
        if self.open.last().is_some_and(|binary| binary.is_past_results) {
            return false;
        }
        if line.contains("error: test failed, to rerun pass ") {
            self.is_cause_next = true;
            // Without the shim, cargo may have left out the binaries after this one.
            self.verdicts.results.has_unnamed = self.place.call.is_none();
            let is_explained = |binary: &Binary| {
                binary.target.scope == self.target.scope
                    && binary.summary.as_ref().is_some_and(|it| counted(it, "failed") > 0)
            };
            // Without the shim, its results may have gone elsewhere.
            if self.place.call.is_some()
                && self.open.is_empty()
                && !self.ended.last().is_some_and(is_explained)
            {
                let scope = Some(&*self.target.scope).filter(|it| !it.is_empty());
                let scope = scope.unwrap_or("a test binary");
                self.verdicts.add_error(format!("{scope} failed outside its tests"));
            }
        } else if line.starts_with("error: ")
            && regex!(r"^error: [0-9]+ targets? failed:$").is_match(line)
        {
            // Only --no-fail-fast prints this.
            self.verdicts.results.has_unnamed = false;
        } else if self.is_cause_next && line.starts_with("  process didn't exit successfully: ") {
            self.is_cause_next = false;
            self.verdicts.results.is_cut_short |= line.contains("` (signal: ");
        } else {
            self.is_cause_next &= line.is_empty() || line == "Caused by:";
            return false;
        }
        true
    }

    /// A summary ends the binary whose number of tests it accounts for.
    fn end_binary(&mut self, summary: &str) {
        let words = ["passed", "failed", "ignored", "measured"];
        let total: usize = words.iter().map(|word| counted(summary, word)).sum();
        let Some(index) = self.open.iter().rposition(|binary| binary.planned == total) else {
            return;
        };
        let Some(mut binary) = self.open.drain(index..).next() else { return };
        binary.summary = Some(summary.to_owned());
        self.target = binary.target.clone();
        match self.open.last_mut() {
            Some(outer) => outer.inner.push(binary),
            None => self.ended.push(binary),
        }
    }
}

impl Binary {
    fn read(&mut self, line: &str) {
        self.reasons.read(line, self.running.as_deref());
        if line == "failures:" || line == "successes:" {
            (self.is_past_results, self.is_in_list) = (true, line == "failures:");
        } else if self.is_past_results {
            match line.strip_prefix("    ") {
                Some(name) if self.is_in_list => {
                    self.tests.insert(without_mode(name).to_owned(), TestStatus::Failed);
                }
                _ => self.is_in_list = false,
            }
        } else if let Some(name) = overflowed(line) {
            self.tests.insert(name.to_owned(), TestStatus::Failed);
        } else {
            self.read_result(line);
        }
    }

    fn read_result(&mut self, line: &str) {
        let mut rest = line;
        // With several threads, a test's own output may come first on the line.
        if self.running.is_none()
            && let Some((start, result)) = line.split_once(" ...")
            && let Some((_, name)) = start.split_once("test ")
            && (!name.trim().contains(' ') || name.contains(" - "))
        {
            self.running = Some(without_mode(name.trim()).to_owned());
            rest = result.trim_start();
        }
        let status = match rest {
            _ if self.running.is_none() => return,
            "ok" => TestStatus::Passed,
            _ if rest.ends_with("FAILED") || rest.starts_with("FAILED (") => TestStatus::Failed,
            _ if rest == "ignored" || rest.starts_with("ignored, ") => TestStatus::Skipped,
            _ if rest.starts_with("ok <") => TestStatus::Passed,
            // What it printed had no end of line, and the next test has begun.
            _ if rest.len() == line.len() && line.starts_with("test ") && line.contains(" ...") => {
                self.tests.extend(self.running.take().map(|name| (name, TestStatus::Passed)));
                return self.read_result(line);
            }
            _ => return,
        };
        let Some(name) = self.running.take() else { return };
        match self.tests.get_mut(&name) {
            Some(known) if status == TestStatus::Failed => {
                self.repeats.push(std::mem::replace(known, status));
            }
            Some(_) => self.repeats.push(status),
            None => drop(self.tests.insert(name, status)),
        }
    }

    /// The binary's run. Its doctests go to `doctests`, each with its line.
    fn into_session(mut self, place: &Place, doctests: &mut Vec<(usize, TestResult)>) -> Session {
        if self.summary.is_some()
            && let Some(name) = self.running.take()
        {
            self.tests.entry(name).or_insert(TestStatus::Passed);
        }
        let mut session = Session::new("cargo");
        for (name, status) in &self.tests {
            let test = session.add(name, title_of(name), *status);
            test.file = self.target.file.clone();
            test.reason = self.reasons.of(name);
            test.origin.scope = self.target.scope.clone();
            if let (Some(call), Some(option)) = (&place.call, &self.target.option) {
                test.origin.target = Some((call.clone(), option.clone()));
                let key = if self.target.takes_names { name } else { "" };
                test.origin.key = Some(key.to_owned());
            }
        }
        match &self.summary {
            Some(it) => {
                let distinct = |word, status| {
                    let repeats = self.repeats.iter().filter(|it| **it == status).count();
                    counted(it, word).saturating_sub(repeats)
                };
                session.count(
                    distinct("passed", TestStatus::Passed),
                    distinct("failed", TestStatus::Failed),
                    distinct("ignored", TestStatus::Skipped),
                );
            }
            None => session.results.is_cut_short = true,
        }
        for mut test in std::mem::take(&mut session.results.tests) {
            let Some(found) = regex!(r"^((.+?) -.*?) ?\(line ([0-9]+)\)$").captures(&test.name)
            else {
                session.results.tests.push(test);
                continue;
            };
            let line = found[3].parse().unwrap_or_default();
            test.file = place.dir.ancestors().find_map(|dir| place.file(dir.join(&found[2])));
            test.name = found[1].trim_end_matches(" -").to_owned();
            doctests.push((line, test));
        }
        session
    }
}

/// The doctests of one item are told apart by their order in the file, since lines move.
fn numbered(mut doctests: Vec<(usize, TestResult)>) -> Option<Session> {
    doctests.sort_by_key(|(line, _)| *line);
    let mut session = Session::new("cargo");
    session.results.tests.extend(doctests.into_iter().map(|(_, test)| test));
    session.number_repeats();
    (!session.results.tests.is_empty()).then_some(session)
}

/// The function's name. rstest makes a module of it, with a test for each case and value.
pub fn title_of(name: &str) -> &str {
    if name.contains(' ') {
        return "";
    }
    let is_case = |part: &&str| regex!(r"^case_[0-9]+(?:_|$)").is_match(part);
    let mut parts = name.split("::");
    let first = parts.next().unwrap_or(name);
    parts.take_while(|part| !is_case(part)).last().unwrap_or(first)
}

#[cfg(test)]
mod tests {
    use super::super::session::brief;
    use super::*;

    #[test]
    fn reads_results_reasons_and_builds() {
        let end = |passed, failed| {
            format!("test result: x. {passed} passed; {failed} failed; 0 ignored\n")
        };
        let panic = "thread 'b' (7) panicked at x.rs:1:1:\nassertion failed\n  left: 1\n right: 2\nnote: run";
        for (output, results) in [
            (format!("running 1 test\ntest a - should panic ... ok\n{}", end(1, 0)), "+a"),
            (
                format!(
                    "running 1 test\ntest b ... FAILED\nfailures:\n\n---- b stdout ----\ntest x ... ok\n{panic}\nfailures:\n    b\n\n{}",
                    end(0, 1)
                ),
                "-b: assertion failed; left: 1; right: 2",
            ),
            // --nocapture, with one thread and with several.
            (
                format!(
                    "running 3 tests\ntest a ... hi\nok\ntest a2 ... hiok\ntest b ... \n{panic}\nFAILED\n{}",
                    end(2, 1)
                ),
                "+a | +a2 | -b: assertion failed; left: 1; right: 2",
            ),
            (
                format!(
                    "running 2 tests\nhitest a ... ok\n{panic}\ntest b ... FAILED\n{}",
                    end(1, 1)
                ),
                "+a | -b: assertion failed; left: 1; right: 2",
            ),
            (format!("running 3 tests\n...\n{}", end(3, 0)), "?3/0"),
            (format!("running 0 tests\n{}", end(0, 0)), ""),
            (format!("running 2 tests\ntest a ... ok\ntest a ... ok\n{}", end(2, 0)), "+a"),
            (
                format!("running 2 tests\ntest a ... FAILED\ntest a ... ok\n{}", end(1, 1)),
                "-a: no reason given",
            ),
            // A test starts cargo; a test exits.
            (
                format!(
                    "running 1 test\nrunning 1 test\ntest x ... ok\n{}test a ... ok\n{}",
                    end(1, 0),
                    end(1, 0)
                ),
                "+a",
            ),
            (
                format!(
                    "running 2 tests\ntest a ... ok\nrunning 1 test\ntest b ... ok\n{}",
                    end(1, 0)
                ),
                "+a | +b | cut short",
            ),
            (
                format!(
                    "running 3 tests\ntest a.rs - f (line 10) ... ok\ntest a.rs - f (line 9) - compile ... ignored\ntest a.rs - (line 1) ... ok\n{}",
                    end(3, 0).replace("3 passed", "2 passed").replace("0 ignored", "1 ignored")
                ),
                "+a.rs | ~a.rs - f | +a.rs - f #2",
            ),
            (
                "error[E0425]: no f\nerror: could not compile `x` (lib)".to_owned(),
                "!the crate: error[E0425]: no f | ?0/0",
            ),
            ("error: unexpected argument".to_owned(), "not read"),
        ] {
            let place = Place { call: Some("1".to_owned()), ..Place::default() };
            assert_eq!(brief(reader(place), &output), results, "{output}");
        }
    }

    #[test]
    fn without_the_shim_a_failed_binary_may_hide_the_later_ones() {
        let failed = "running 1 test\ntest a ... FAILED\ntest result: FAILED. 0 passed; 1 failed\n\
                      error: test failed, to rerun pass `--lib`\n";
        for (end, results) in
            [("", "-a: no reason given | ?0/0"), ("error: 1 target failed:", "-a: no reason given")]
        {
            assert_eq!(brief(reader(Place::default()), &format!("{failed}{end}")), results);
        }
    }

    #[test]
    fn a_build_alone_is_no_run_of_tests() {
        for output in [
            "error[E0425]: no f\nerror: could not compile `x` (lib test)",
            "running 3 tests",
            "error: test failed, to rerun pass `--lib`",
        ] {
            assert_eq!(brief(reader(Place::default()), output), "not read");
        }
    }

    #[test]
    fn a_title_is_the_name_of_the_function() {
        for (name, title) in [
            ("a::tests::b", "b"),
            ("a::b::case_1_zero", "b"),
            ("case_1", "case_1"),
            ("a.rs - f", ""),
        ] {
            assert_eq!(title_of(name), title);
        }
    }
}
