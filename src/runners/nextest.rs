//! `cargo nextest run`.

use std::collections::BTreeMap;

use super::cargo::title_of;
use super::cargo_failures::{Build, Reasons};
use super::cargo_metadata::KnownTargets;
use super::choice::Choice;
use super::results::TestStatus;
use super::session::{Place, Reader, Session, counted};
use crate::regex;

/// A reader for nextest's output.
pub fn reader(place: Place) -> Box<dyn Reader> {
    Box::new(Nextest { place, ..Nextest::default() })
}

#[derive(Default)]
struct Nextest {
    place: Place,
    run: Option<Run>,
    sessions: Vec<Session>,
    build: Build,
}

#[derive(Default)]
struct Run {
    /// By binary and name. A test that is tried again counts as its last try does.
    tests: BTreeMap<(String, String), (TestStatus, Reasons)>,
    /// The test whose output follows.
    last: Option<(String, String)>,
}

impl Reader for Nextest {
    fn read(&mut self, line: &str) {
        let Some(run) = &mut self.run else {
            if line.starts_with("    Starting ")
                && regex!(r" tests? across [0-9]+ binar").is_match(line)
            {
                self.run = Some(Run::default());
            } else if self.place.call.is_some() && self.sessions.is_empty() {
                self.build.read(line);
            }
            return;
        };
        if line.starts_with("     Summary [") {
            return self.end_run(Some(line));
        }
        // The word is set right in twelve columns. A test's output is indented further.
        let pattern =
            regex!(r"^( *(?:TRY [0-9]+ )?([A-Z][A-Z+/ -]*)) \[[^\]]*\] (?:\([^)]*\) )?(\S+) (.+)$");
        if let Some(found) = pattern.captures(line).filter(|found| found[1].len() == 12) {
            let status = match &found[2] {
                "PASS" | "LEAK" | "TIMEOUT-PASS" => TestStatus::Passed,
                "SKIP" => TestStatus::Skipped,
                "SLOW" | "START" | "RETRY" | "DELAY" | "TERMINATING" | "TRMNTG" | "SETUP"
                | "SETUP PASS" => return,
                _ => TestStatus::Failed,
            };
            let key = (found[3].to_owned(), found[4].to_owned());
            run.tests.insert(key.clone(), (status, Reasons::default()));
            run.last = Some(key);
        } else if let Some(key) = &run.last
            && let Some((_, reasons)) = run.tests.get_mut(key)
        {
            reasons.read(line.trim_start(), Some(&key.1));
        }
    }

    fn is_running(&self) -> bool {
        self.run.is_some()
    }

    fn finish(mut self: Box<Self>) -> Vec<Session> {
        self.end_run(None);
        self.sessions.extend(self.build.into_session("nextest", &self.place));
        self.sessions
    }
}

impl Nextest {
    fn end_run(&mut self, summary: Option<&str>) {
        let Some(run) = self.run.take() else { return };
        let mut session = Session::new("nextest");
        let known = KnownTargets::load(&self.place);
        let mut files = BTreeMap::new();
        for ((binary, name), (status, reasons)) in &run.tests {
            let test = session.add(name, title_of(name), *status);
            test.file =
                files.entry(binary).or_insert_with(|| file_of(binary, &self.place, &known)).clone();
            test.reason = reasons.of(name);
            test.origin.scope = binary.clone();
            test.origin.key = self.place.call.as_ref().map(|_| name.clone());
        }
        match summary {
            Some(it) => {
                session.count(counted(it, "passed"), counted(it, "failed"), counted(it, "skipped"));
                // As in "1/3 tests run".
                session.results.has_unnamed |= regex!("[0-9]/[0-9]+ tests? run").is_match(it);
            }
            None => session.results.is_cut_short = true,
        }
        self.sessions.push(session);
    }
}

/// The main file of an integration test, whose binary is called `package::name`.
fn file_of(binary: &str, place: &Place, known: &KnownTargets) -> Option<String> {
    let (package, name) = binary.split_once("::")?;
    match known.integration_test(package, name) {
        Some(target) => place.file(&target.src_path),
        // Without the shim, only the usual places in a single package are known.
        None => place
            .file(format!("tests/{name}.rs"))
            .or_else(|| place.file(format!("tests/{name}/main.rs"))),
    }
}

/// The file from which the shim takes more arguments for nextest.
pub fn selection(only: &Choice) -> Vec<(String, Vec<String>)> {
    let own = only.results().iter().filter(|it| it.runner == "nextest");
    let exact = own.filter_map(|it| Some(('=', it.origin.key.as_ref()?)));
    let written = only.written_in(".rs").into_iter().flatten().flat_map(|it| &it.names);
    let mut filter = "none()".to_owned();
    for (matcher, name) in exact.chain(written.map(|name| ('~', name))) {
        filter += &format!(
            " | test({matcher}{})",
            name.replace('\\', r"\\").replace(')', r"\)").replace(',', r"\,")
        );
    }
    if filter.len() > 20_000 {
        return Vec::new();
    }
    vec![("nextest".to_owned(), vec!["-E".to_owned(), filter])]
}

#[cfg(test)]
mod tests {
    use super::super::session::brief;
    use super::*;

    #[test]
    fn reads_results_and_retries() {
        let start = "    Starting 2 tests across 1 binary\n";
        let end = "     Summary [   0.1s] 2 tests run: 1 passed, 1 failed\n        FAIL [   0.1s] (2/2) c b\n";
        let failure = "        FAIL [   0.1s] (2/2) c b\n  stderr ───\n    thread 'b' (3) panicked at a.rs:1:1:\n    no\n\n";
        for (middle, end, results) in [
            (
                format!(
                    "        SKIP [       ] (───) c s\n        PASS [   0.1s] (1/2) c::x a\n{failure}"
                ),
                end,
                "-b: no | ~s | +a",
            ),
            (
                format!("  TRY 1 FAIL [   0.1s] c a\n  TRY 2 PASS [   0.1s] c a\n{failure}"),
                end,
                "+a | -b: no",
            ),
            (failure.to_owned(), end, "-b: no | ?1/0"),
            (
                failure.to_owned(),
                "     Summary [   0.1s] 1/2 tests run: 0 passed, 1 failed\n",
                "-b: no | ?0/0",
            ),
            ("        SLOW [> 60.0s] c a\n".to_owned(), "", "cut short"),
        ] {
            assert_eq!(brief(reader(Place::default()), &format!("{start}{middle}{end}")), results);
        }
    }
}
