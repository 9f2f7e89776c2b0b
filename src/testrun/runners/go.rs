//! `go test`.

use super::{Failure, Tally, TestRunner, cause, names};
use crate::regex;

/// go.
pub const RUNNER: TestRunner = TestRunner { env: &[("GOFLAGS", "-v")], read };

fn read(output: &str) -> Option<Tally> {
    if !regex!(r"(?m)^(?:ok  |FAIL|\?   )\t\S+").is_match(output) {
        return None;
    }
    let passes = names(regex!(r"(?m)^--- PASS: (\S+)"), output);
    let failed = names(regex!(r"(?m)^--- FAIL: (\S+)"), output);
    let failures: Vec<Failure> = failed.into_iter().map(|name| failure(name, output)).collect();
    let mut unloaded = Vec::new();
    if output.contains(" failed]") {
        for reason in names(regex!(r"(?m)^(\S+\.go:[0-9]+:[0-9]+: .*)"), output) {
            unloaded.push(Failure { name: "the package".into(), reason });
        }
    }
    let is_passed_package = |line: &&str| line.starts_with("ok  \t") && !line.contains("no tests to run");
    let passed = passes.len().max(output.lines().filter(is_passed_package).count());
    Some(Tally { passed, failed: failures.len(), passes, failures, unloaded })
}

/// With -v a test's words come before its verdict, and otherwise after it.
fn failure(name: String, output: &str) -> Failure {
    let said = [format!("=== RUN   {name}\n"), format!("--- FAIL: {name} ")]
        .iter()
        .find_map(|start| output.split_once(start.as_str()))
        .map_or("", |(_, rest)| rest);
    let telling = said.lines().find(|line| line.contains(".go:") || line.starts_with("panic"));
    Failure { name, reason: cause(telling.unwrap_or_default()) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_passes_failures_and_builds() {
        for (output, tally) in [
            ("--- PASS: TestA (0s)\nok  \tp\t0.1s", "1/0 [TestA] [] []"),
            ("--- FAIL: TestB (0s)\n    b_test.go:4: no\nFAIL\tp\t0.1s", "0/1 [] [TestB: b_test.go:4: no] []"),
            ("./a.go:1:2: undefined: f\nFAIL\tp [build failed]", "0/0 [] [] [the package: ./a.go:1:2: undefined: f]"),
            ("ok  \tp\t0.1s [no tests to run]", "0/0 [] [] []"),
            ("ok 1 - a", "not read"),
        ] {
            assert_eq!(super::super::brief(super::read(output)), tally);
        }
    }
}
