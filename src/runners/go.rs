//! `go test`, with or without `-v` or `-json`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::results::{TestResult, TestStatus};
use super::session::{Place, Reader, Session};
use crate::model::text;
use crate::regex;
use crate::sys::files;

/// A reader for go's output.
pub fn reader(place: Place) -> Box<dyn Reader> {
    Box::new(Go { place, ..Go::default() })
}

#[derive(Default)]
struct Go {
    place: Place,
    /// By name with `-json`. Plain output names a package only at its end, so there is one.
    open: BTreeMap<String, Package>,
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
    /// The test that is printing.
    current: String,
    is_verbose: bool,
    /// Whether the test binary has come to its own last line.
    has_verdict: bool,
    panic: Option<String>,
    /// The start of a line that `-json` has split.
    unfinished: String,
}

impl Reader for Go {
    fn read(&mut self, line: &str) {
        if !line.starts_with("{\"") || !line.contains("\"Action\":") {
            return self.read_text("", line);
        }
        let Ok(event) = serde_json::from_str::<serde_json::Value>(line) else { return };
        let Some(output) = event["Output"].as_str() else { return };
        let name = event["Package"].as_str().unwrap_or_default();
        let package = self.open.entry(name.to_owned()).or_default();
        package.is_verbose = !name.is_empty();
        package.unfinished += output;
        if output.ends_with('\n') {
            let line = std::mem::take(&mut package.unfinished);
            self.read_text(name, line.trim_end());
        }
    }

    fn is_running(&self) -> bool {
        self.open.values().any(|package| package.is_verbose && !package.tests.is_empty())
    }

    fn finish(mut self: Box<Self>) -> Vec<Session> {
        for (name, package) in std::mem::take(&mut self.open) {
            if package.is_verbose && !package.tests.is_empty() {
                self.sessions.push(package.into_session(&name, &self.place));
            }
        }
        self.sessions
    }
}

impl Go {
    fn read_text(&mut self, key: &str, line: &str) {
        if line.contains('\t')
            && let Some(found) =
                regex!(r"(?:(ok  |FAIL)|^\?   )\t(\S+)(?:[\t ](.*))?$").captures(line)
        {
            let has_passed = found.get(1).is_none_or(|word| word.as_str() != "FAIL");
            let note = found.get(3).map_or("", |it| it.as_str());
            let package = self.open.remove(key).unwrap_or_default();
            self.end_package(&found[2], package, has_passed, note);
        } else if let Some(name) = line.strip_prefix("# ") {
            self.building =
                name.trim_start_matches('[').split([' ', ']']).next().unwrap_or(name).to_owned();
        } else if line.contains(".go:") && regex!(r"^\S+\.go:[0-9]+:[0-9]+: ").is_match(line) {
            let name = self.building.trim_end_matches("_test");
            self.errors.entry(name.to_owned()).or_default().push(text::clip(line, 300));
        } else {
            self.open.entry(key.to_owned()).or_default().read(line);
        }
    }

    fn end_package(&mut self, name: &str, mut package: Package, has_passed: bool, note: &str) {
        let mut session = Session::new("go");
        if note.ends_with(" failed]") {
            // The errors may be in a package that this one imports.
            let errors = self.errors.get(name).or(self.errors.values().next());
            for reason in errors.cloned().unwrap_or(vec![note.to_owned()]) {
                session.add_unloaded(name, None, reason);
            }
        } else if !note.contains("[no test") {
            package.is_verbose |= self.place.is_verbose;
            if package.is_verbose && package.tests.is_empty() && !has_passed {
                let reason = package.panic.unwrap_or("it failed before its first test".to_owned());
                session.add_unloaded(name, None, reason);
            } else if package.is_verbose {
                session = package.into_session(name, &self.place);
            } else {
                // Only failures are named, and a package that passes has a test at least.
                package.has_verdict = true;
                session = package.into_session(name, &self.place);
                session.results.has_unnamed = true;
                session.results.unnamed_passed = usize::from(has_passed);
            }
        }
        self.sessions.push(session);
    }
}

impl Package {
    fn read(&mut self, line: &str) {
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
            let status = self.tests.entry(self.current.clone()).or_default();
            *status = Some(match &found[1] {
                // With -count it runs several times.
                _ if *status == Some(TestStatus::Failed) => TestStatus::Failed,
                "PASS" => TestStatus::Passed,
                "SKIP" => TestStatus::Skipped,
                _ => TestStatus::Failed,
            });
        } else if line.ends_with("PASS") || line == "FAIL" {
            self.has_verdict = true;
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
pub fn selection(only: &[TestResult]) -> Vec<(String, Vec<String>)> {
    let own = only.iter().filter(|test| test.runner == "go");
    let functions: BTreeSet<&str> = own.filter_map(|test| test.origin.key.as_deref()).collect();
    let pattern = format!("-run=^({})$", Vec::from_iter(functions).join("|"));
    if pattern.len() > 100_000 { Vec::new() } else { vec![("go".to_owned(), vec![pattern])] }
}

#[cfg(test)]
mod tests {
    use super::super::session::brief;
    use super::*;

    #[test]
    fn reads_results_reasons_and_builds() {
        let json = |line: &str| {
            let event = serde_json::json!({"Action": "output", "Package": "p", "Output": format!("{line}\n")});
            format!("{event}\n")
        };
        let passing = "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tp\t0.1s";
        for (output, results) in [
            (passing, "+TestA"),
            (&passing.lines().map(json).collect::<String>(), "+TestA"),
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
}
