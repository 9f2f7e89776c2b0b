//! The test runners whose terminal output alfred reads, one to a file.

use regex::Regex;

use super::{Failure, Tally, cause};
use crate::regex;

/// One test runner.
pub struct TestRunner {
    /// Variables, each with the words to add to it, that make it name the tests that pass and go
    /// on past a file that does not load.
    pub env: &'static [(&'static str, &'static str)],
    /// Reads its output; `None` when it did not write this.
    pub read: fn(&str) -> Option<Tally>,
}

/// Declares each file as a module, and collects the `RUNNER` that it defines.
macro_rules! runners {
    ($($file:ident),* $(,)?) => {
        $(mod $file;)*
        /// Every runner that alfred can read.
        pub const ALL: &[TestRunner] = &[$($file::RUNNER),*];
    };
}

runners![cargo, pytest, go, jest];

/// What all runners that wrote into this output report, together.
pub fn read(output: &str) -> Option<Tally> {
    let tallies = ALL.iter().filter_map(|runner| (runner.read)(output));
    tallies.reduce(|mut all, next| {
        all.passed += next.passed;
        all.failed += next.failed;
        all.passes.extend(next.passes);
        all.failures.extend(next.failures);
        all.unloaded.extend(next.unloaded);
        all
    })
}

/// The first group of each match.
fn names(pattern: &Regex, output: &str) -> Vec<String> {
    pattern.captures_iter(output).map(|found| found[1].trim().to_owned()).collect()
}

/// Each heading that `pattern` finds, with the cause in the text up to the next.
fn sections(pattern: &Regex, output: &str) -> Vec<Failure> {
    let bodies = pattern.split(output).skip(1);
    let mut failures: Vec<Failure> = Vec::new();
    for (name, body) in names(pattern, output).into_iter().zip(bodies) {
        if !failures.iter().any(|known| known.name == name) {
            failures.push(Failure { name, reason: cause(body) });
        }
    }
    // Tests that fail alike share one explanation, after the last of their names.
    for index in (1..failures.len()).rev() {
        if failures[index - 1].reason == cause("") {
            failures[index - 1].reason = failures[index].reason.clone();
        }
    }
    failures
}

/// A tally with the sums of "N passed" and "N failed" in the summary lines; `None` without any.
fn totals(summary: &Regex, output: &str) -> Option<Tally> {
    let lines: Vec<&str> = summary.find_iter(output).map(|line| line.as_str()).collect();
    let sum = |pattern: &Regex| {
        let counts = lines.iter().filter_map(|line| pattern.captures(line)?[1].parse::<u32>().ok());
        counts.map(|count| count as usize).sum()
    };
    (!lines.is_empty()).then(|| Tally {
        passed: sum(regex!("([0-9]+) passed")),
        failed: sum(regex!("([0-9]+) failed")),
        ..Tally::default()
    })
}

/// A tally in one line, for the tables in the runners' files.
#[cfg(test)]
fn brief(tally: Option<Tally>) -> String {
    let Some(tally) = tally else { return "not read".to_owned() };
    let listed = |all: &[Failure]| {
        all.iter().map(|it| format!("{}: {}", it.name, it.reason)).collect::<Vec<_>>()
    };
    let (failures, unloaded) = (listed(&tally.failures), listed(&tally.unloaded));
    format!("{}/{} {:?} {failures:?} {unloaded:?}", tally.passed, tally.failed, tally.passes)
        .replace('"', "")
}
