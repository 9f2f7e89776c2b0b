//! `go test`: its `-json` events, which the shim asks for, or else its text.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Deserialize;

use super::choice::Choice;
use super::results::TestStatus;
use super::session::{Place, Reader, Session};
use crate::model::text;
use crate::regex;
use crate::sys::files;

/// A reader for go's output.
pub fn reader(place: Place) -> Box<dyn Reader> {
    Box::new(Go { place, ..Go::default() })
}

/// A line of `go test -json`, as `go doc test2json` describes it.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Event {
    action: String,
    /// Empty for the compiler's output.
    #[serde(default)]
    pub package: String,
    #[serde(default)]
    test: String,
    #[serde(default)]
    pub output: String,
    /// In seconds.
    #[serde(default)]
    elapsed: f64,
}

impl Event {
    /// `None` for any other line.
    pub fn parse(line: &str) -> Option<Self> {
        (line.starts_with("{\"") && line.contains("\"Action\":"))
            .then(|| serde_json::from_str(line).ok())?
    }

    /// Whether it is the last event of its package.
    pub fn ends_package(&self) -> bool {
        self.test.is_empty() && self.status().is_some()
    }

    fn status(&self) -> Option<TestStatus> {
        match self.action.as_str() {
            "pass" => Some(TestStatus::Passed),
            "fail" => Some(TestStatus::Failed),
            "skip" => Some(TestStatus::Skipped),
            _ => None,
        }
    }
}

#[derive(Default)]
struct Go {
    place: Place,
    /// The packages whose events have begun and not ended.
    open: BTreeMap<String, Package>,
    /// Text names a package only at its end.
    unnamed: Package,
    /// The compiler's errors by package, and the package of the latest.
    errors: BTreeMap<String, Vec<String>>,
    building: String,
    sessions: Vec<Session>,
}

#[derive(Default)]
struct Package {
    /// `None` for a test that has begun and not ended.
    tests: BTreeMap<String, Option<TestStatus>>,
    /// The last thing that each test has logged, or its panic.
    said: BTreeMap<String, String>,
    millis: BTreeMap<String, u64>,
    /// The test that is printing.
    current: String,
    is_verbose: bool,
    /// Whether the test binary has come to its own last line.
    has_verdict: bool,
    panic: Option<String>,
    has_race: bool,
    /// What go adds to the package's name in its last line, such as `[build failed]`.
    note: String,
    /// The start of a line that `-json` has split.
    unfinished: String,
}

impl Reader for Go {
    fn read(&mut self, line: &str) {
        match Event::parse(line) {
            Some(event) if event.package.is_empty() => self.read_text(event.output.trim_end()),
            Some(event) if event.ends_package() => {
                if let Some(package) = self.open.remove(&event.package) {
                    self.end_package(&event.package, package, event.action != "fail");
                }
            }
            Some(event) => self.open.entry(event.package.clone()).or_default().read_event(event),
            None => self.read_text(line),
        }
    }

    fn is_running(&self) -> bool {
        self.unnamed.is_running() || self.open.values().any(Package::is_running)
    }

    fn finish(mut self: Box<Self>) -> Vec<Session> {
        if self.unnamed.is_running() {
            self.open.insert(String::new(), self.unnamed);
        }
        for (name, package) in self.open {
            let mut session = package.into_session(&name, &self.place);
            session.results.is_cut_short = true;
            self.sessions.push(session);
        }
        self.sessions
    }
}

/// The package, whether it passed, and the note, if this is a package's last line.
fn last_line(line: &str) -> Option<(&str, bool, &str)> {
    let pattern = regex!(r"(?:(ok  |FAIL)|^\?   )\t(\S+)(?:[\t ](.*))?$");
    let found = line.contains('\t').then(|| pattern.captures(line))??;
    let part = |index| found.get(index).map_or("", |it| it.as_str());
    Some((part(2), part(1) != "FAIL", part(3)))
}

impl Go {
    fn read_text(&mut self, line: &str) {
        if let Some((name, has_passed, note)) = last_line(line) {
            // Before go 1.24, a build that fails is told in text even with -json.
            self.open.remove(name);
            let package = Package { note: note.to_owned(), ..std::mem::take(&mut self.unnamed) };
            self.end_package(name, package, has_passed);
        } else if let Some(name) = line.strip_prefix("# ") {
            self.building =
                name.trim_start_matches('[').split([' ', ']']).next().unwrap_or(name).to_owned();
        } else if line.contains(".go:") && regex!(r"^\S+\.go:[0-9]+:[0-9]+: ").is_match(line) {
            let name = self.building.trim_end_matches("_test");
            self.errors.entry(name.to_owned()).or_default().push(text::clip(line, 300));
        } else {
            self.unnamed.read_text(line);
        }
    }

    fn end_package(&mut self, name: &str, mut package: Package, has_passed: bool) {
        let mut session = Session::new("go");
        let note = std::mem::take(&mut package.note);
        if note.ends_with(" failed]") {
            // The errors may be in a package that this one imports.
            let errors = self.errors.get(name).or(self.errors.values().next());
            for reason in errors.cloned().unwrap_or(vec![note]) {
                session.add_unloaded(name, None, reason);
            }
        } else if package.is_verbose
            && package.tests.is_empty()
            && !package.has_verdict
            && !has_passed
        {
            let reason = package.panic.unwrap_or("it failed before its first test".to_owned());
            session.add_unloaded(name, None, reason);
        } else if !has_passed || !note.contains("[no test") {
            // Without -v only failures are named, and a package that passes has a test at least.
            let names_all = package.is_verbose;
            package.has_verdict |= !names_all;
            let cause = package.panic.clone().or(package.has_race.then(|| "data race".to_owned()));
            session = package.into_session(name, &self.place);
            if !has_passed && session.results.failed() == 0 {
                let cause = cause.map_or(String::new(), |it| format!(": {it}"));
                session.add_error(format!("{name} failed outside its tests{cause}"));
            }
            session.results.has_unnamed = !names_all;
            session.results.unnamed_passed = usize::from(!names_all && has_passed);
        }
        self.sessions.push(session);
    }
}

impl Package {
    fn is_running(&self) -> bool {
        self.is_verbose && !self.tests.is_empty()
    }

    fn read_event(&mut self, event: Event) {
        if event.status().is_some() {
            self.millis.insert(event.test.clone(), (event.elapsed * 1000.0) as u64);
        }
        self.is_verbose = true;
        self.current.clone_from(&event.test);
        if event.action == "run" {
            self.tests.entry(event.test).or_default();
        } else if let Some(status) = event.status() {
            self.end_test(status);
        } else {
            self.unfinished += &event.output;
            if !event.output.ends_with('\n') {
                return;
            }
            let line = std::mem::take(&mut self.unfinished);
            let line = line.trim_end();
            match last_line(line).filter(|(name, ..)| *name == event.package) {
                Some((_, _, note)) => self.note = note.to_owned(),
                None if event.test.is_empty() && is_verdict(line) => self.has_verdict = true,
                None => self.read_printed(line),
            }
        }
    }

    fn read_text(&mut self, line: &str) {
        if line.contains("=== ")
            && let Some(found) = regex!(r"=== (RUN|CONT|NAME) +(\S+)$").captures(line)
        {
            self.current = found[2].to_owned();
            if &found[1] == "RUN" {
                self.is_verbose = true;
                self.tests.entry(self.current.clone()).or_default();
            }
        } else if line.contains("--- ")
            && let Some(found) = regex!(r"--- (PASS|FAIL|SKIP): (\S+) \([0-9.]+s\)$").captures(line)
        {
            self.current = found[2].to_owned();
            if self.is_verbose && !self.tests.contains_key(&self.current) {
                return;
            }
            self.end_test(match &found[1] {
                "PASS" => TestStatus::Passed,
                "SKIP" => TestStatus::Skipped,
                _ => TestStatus::Failed,
            });
        } else if is_verdict(line) {
            self.has_verdict = true;
        } else {
            self.read_printed(line);
        }
    }

    fn end_test(&mut self, status: TestStatus) {
        let known = self.tests.entry(self.current.clone()).or_default();
        // With -count it runs several times.
        if *known != Some(TestStatus::Failed) {
            *known = Some(status);
        }
    }

    /// Takes in what a test or the runtime has printed.
    fn read_printed(&mut self, line: &str) {
        if line == "WARNING: DATA RACE" {
            self.has_race = true;
        } else if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
            let panic = self
                .panic
                .get_or_insert(line.split(" [recovered").next().unwrap_or(line).to_owned());
            self.said.insert(self.current.clone(), panic.clone());
        } else if line.starts_with("    ") && !self.current.is_empty() {
            let line = line.trim();
            // testify starts its message on a later line.
            if line.starts_with("Error: ") || regex!(r"^\S+\.go:[0-9]+:").is_match(line) {
                self.said.insert(self.current.clone(), line.to_owned());
            }
        }
    }

    fn into_session(self, name: &str, place: &Place) -> Session {
        let mut session = Session::new("go");
        let files = test_files(name, place);
        for (full_name, status) in &self.tests {
            let died = self.panic.as_ref().map(|_| TestStatus::Failed);
            let Some(status) = status.or(died) else { continue };
            let function = full_name.split('/').next().unwrap_or(full_name);
            let test = session.add(full_name, function, status);
            test.file = files.get(function).cloned();
            test.origin.scope = name.to_owned();
            test.origin.key = place.is_verbose.then(|| function.to_owned());
            test.reason = self.reason_of(full_name);
            // A function's time includes that of its subtests.
            test.millis =
                self.millis.get(full_name).copied().filter(|_| full_name == function).unwrap_or(0);
        }
        session.results.is_cut_short = !self.has_verdict;
        session
    }

    /// A test also fails for what a subtest has said.
    fn reason_of(&self, test: &str) -> String {
        let prefix = format!("{test}/");
        let mut inner =
            self.said.range(prefix.clone()..).take_while(|(name, _)| name.starts_with(&prefix));
        let failed =
            inner.find(|(name, _)| self.tests.get(*name) == Some(&Some(TestStatus::Failed)));
        let said = failed.map(|(_, said)| said).or(self.said.get(test));
        said.or(self.panic.as_ref()).cloned().unwrap_or_default()
    }
}

/// Whether this is the last line of a test binary.
fn is_verdict(line: &str) -> bool {
    line.ends_with("PASS") || line == "FAIL"
}

/// The file of each function in a package's test files.
fn test_files(package: &str, place: &Place) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for path in directory_of(package, place).iter().flat_map(|dir| files::entries(dir)) {
        if files::name_of(&path).ends_with("_test.go")
            && let Some(file) = place.file(&path)
            && let Ok(Some(source)) = files::read(&path, 16 * files::MIB)
        {
            for function in regex!(r"(?m)^func (\w+)\(").captures_iter(&source) {
                found.insert(function[1].to_owned(), file.clone());
            }
        }
    }
    found
}

fn directory_of(package: &str, place: &Place) -> Option<PathBuf> {
    let module_root =
        place.dir.ancestors().find(|dir| dir.is_absolute() && dir.join("go.mod").exists())?;
    let manifest = files::read(&module_root.join("go.mod"), files::MIB).ok()??;
    let module = regex!(r#"(?m)^module +"?([^\s"]+)"#).captures(&manifest)?;
    Some(module_root.join(package.strip_prefix(&module[1])?.trim_start_matches('/')))
}

/// The file from which the shim takes more arguments for `go test`.
pub fn selection(only: &Choice) -> Vec<(String, Vec<String>)> {
    let (mut functions, mut files) = (BTreeSet::new(), Vec::new());
    for test in only.results().iter().filter(|test| test.runner == "go") {
        functions.extend(test.origin.key.as_deref());
        files.push(test.file.as_deref());
    }
    for tests in only.written_in(".go").into_iter().flatten() {
        functions.extend(tests.names.iter().map(String::as_str));
        files.push(Some(&tests.file));
    }
    let pattern = format!("-run=^({})$", Vec::from_iter(functions).join("|"));
    let mut all = Vec::from_iter((pattern.len() <= 100_000).then(|| ("go".into(), vec![pattern])));
    // Each package's test binary is linked anew for every run.
    let directory = |file: &str| file.rsplit_once('/').map_or("".into(), |it| format!("/{}", it.0));
    let dirs: Option<BTreeSet<String>> = files.into_iter().map(|it| it.map(directory)).collect();
    all.extend(dirs.map(|dirs| ("go-directories".into(), Vec::from_iter(dirs))));
    all
}

#[cfg(test)]
mod tests {
    use super::super::session::brief;
    use super::*;

    #[test]
    fn reads_results_reasons_and_builds() {
        let passing = "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tp\t0.1s";
        for (output, results) in [
            (passing, "+TestA"),
            (
                "=== RUN   TestB\n=== RUN   TestB/x\n    b_test.go:4: no\n--- FAIL: TestB (0.00s)\n    --- FAIL: TestB/x (0.00s)\nFAIL\nFAIL\tp\t0.1s",
                "-TestB: b_test.go:4: no | -TestB/x: b_test.go:4: no",
            ),
            (
                "--- FAIL: TestB (0.00s)\n    b_test.go:4: no\nFAIL\nFAIL\tp\t0.1s\nok  \tq\t0.1s",
                "-TestB: b_test.go:4: no | ?1/0",
            ),
            (
                "=== RUN   TestP\n--- FAIL: TestP (0.00s)\npanic: boom [recovered]\nFAIL\tp\t0.1s",
                "-TestP: panic: boom | cut short",
            ),
            (
                "# p [p.test]\n./a.go:1:2: undefined: f\nFAIL\tp [build failed]",
                "!p: ./a.go:1:2: undefined: f",
            ),
            ("ok  \tp\t0.1s [no tests to run]\n?   \tq\t[no test files]", ""),
            ("# p\n./a.go:1:2: undefined: f", "not read"),
            ("ok 1 - a", "not read"),
        ] {
            assert_eq!(brief(reader(Place::default()), output), results, "{output}");
        }
    }

    #[test]
    fn reads_events() {
        // Each line is an action, a package, a test and what was printed.
        let json = |line: &str| {
            let mut words = line.splitn(4, ',').chain([""; 2]);
            let [action, package, test, output] = [(); 4].map(|()| words.next().unwrap());
            let event = serde_json::json!({
                "Action": action, "Package": package, "Test": test, "Output": format!("{output}\n")
            });
            format!("{event}\n")
        };
        let passing = "start,p\nrun,p,TestA\npass,p,TestA\noutput,p,,PASS";
        for (events, results) in [
            (format!("{passing}\npass,p"), "+TestA"),
            (format!("start,q\n{passing}\npass,p"), "+TestA | cut short"),
            (passing.to_owned(), "+TestA | cut short"),
            (
                format!("{passing}\noutput,p,,WARNING: DATA RACE\nfail,p"),
                "+TestA | error: p failed outside its tests: data race",
            ),
            (
                "run,p,TestA\noutput,p,TestA,--- PASS: TestA (0.00s)\noutput,p,TestA,PASS\nfail,p"
                    .to_owned(),
                "error: p failed outside its tests | cut short",
            ),
            ("output,p,,panic: no\nfail,p".to_owned(), "!p: panic: no"),
        ] {
            let output: String = events.lines().map(json).collect();
            assert_eq!(brief(reader(Place::default()), &output), results, "{events}");
        }
    }
}
