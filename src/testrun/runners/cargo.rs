//! `cargo test`.

use super::{Failure, Tally, TestRunner, names, sections, totals};
use crate::regex;

/// cargo.
pub const RUNNER: TestRunner = TestRunner { env: &[], read };

fn read(output: &str) -> Option<Tally> {
    let counted = totals(regex!("(?m)^test result: .*"), output);
    if output.contains("error: could not compile") {
        let errors = names(regex!(r"(?m)^(error(?:\[E[0-9]+\])?: .*)"), output)
            .into_iter()
            .filter(|line| !line.contains("could not compile"));
        return Some(Tally {
            unloaded: errors.map(|reason| Failure { name: "the crate".into(), reason }).collect(),
            ..counted.unwrap_or_default()
        });
    }
    let failures =
        sections(regex!(r"(?m)^---- (.+) stdout ----\n+(?:thread .* panicked at .*\n)?"), output);
    Some(Tally { passes: names(regex!(r"(?m)^test (\S+).* \.\.\. ok$"), output), failures, ..counted? })
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_passes_failures_and_builds() {
        for (output, tally) in [
            ("test a ... ok\ntest result: ok. 1 passed; 0 failed", "1/0 [a] [] []"),
            (
                "---- b stdout ----\nthread 'b' panicked at x.rs:1:1:\nassertion failed\ntest result: FAILED. 0 passed; 1 failed",
                "0/1 [] [b: assertion failed] []",
            ),
            ("error[E0425]: no f\nerror: could not compile `x`", "0/0 [] [] [the crate: error[E0425]: no f]"),
            ("2 passed in 0.1s", "not read"),
        ] {
            assert_eq!(super::super::brief(super::read(output)), tally);
        }
    }
}
