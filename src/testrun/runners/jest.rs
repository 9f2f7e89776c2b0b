//! jest, and vitest, which prints much the same.

use super::{Tally, TestRunner, names, sections, totals};
use crate::regex;

/// jest and vitest.
pub const RUNNER: TestRunner = TestRunner { env: &[], read };

fn read(output: &str) -> Option<Tally> {
    let counted =
        totals(regex!(r"(?m)^(?:Tests: .*total| +Tests  .*|No tests? (?:files )?found.*)"), output)?;
    let found = sections(regex!(r"(?m)^(?:  ● | FAIL  )(.+)$"), output)
        .into_iter()
        .filter(|failure| failure.name != "Console");
    let (unloaded, failures) = found
        .partition(|failure| failure.name == "Test suite failed to run" || failure.name.ends_with(" ]"));
    let passes = names(regex!(r"(?m)^(?:   *✓| ✓ \S+ >) (.+?)(?: \(?[0-9]+ ?ms\)?)?$"), output);
    Some(Tally { passes, failures, unloaded, ..counted })
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_both_runners() {
        for (output, tally) in [
            ("  ✓ adds (2 ms)\nTests:       1 passed, 1 total", "1/0 [adds] [] []"),
            (" FAIL  a.test.ts > adds\nAssertionError: no\n      Tests  1 failed (1)", "0/1 [] [a.test.ts > adds: AssertionError: no] []"),
            ("  ● Test suite failed to run\nCannot find module\nTests:       0 total", "0/0 [] [] [Test suite failed to run: Cannot find module]"),
            ("1 passing", "not read"),
        ] {
            assert_eq!(super::super::brief(super::read(output)), tally);
        }
    }
}
