//! pytest.

use super::{Failure, Tally, TestRunner, cause, names, sections, totals};
use crate::regex;

/// pytest.
pub const RUNNER: TestRunner =
    TestRunner { env: &[("PYTEST_ADDOPTS", "-rA --continue-on-collection-errors")], read };

fn read(output: &str) -> Option<Tally> {
    let counted = totals(
        regex!(r"(?m)^=* ?(?:[0-9]+ [a-z]+(?:, [0-9]+ [a-z]+)*|no tests ran) in [0-9.]+s.*"),
        output,
    )?;
    let failed = regex!(r"(?m)^(?:FAILED|ERROR) (\S+::.+?)(?: - (.*))?$").captures_iter(output);
    let failures = failed.map(|found| Failure {
        name: found[1].to_owned(),
        reason: cause(found.get(2).map_or("", |why| why.as_str())),
    });
    let failures: Vec<Failure> = failures.collect();
    let before_failures = output.split("\n= FAILURES").next()?.split("= FAILURES =").next()?;
    Some(Tally {
        passes: names(regex!(r"(?m)^PASSED (\S+::.+)$"), output),
        failed: counted.failed.max(failures.len()),
        failures,
        unloaded: sections(regex!(r"(?m)^_+ ERROR collecting (.+?) _+$"), before_failures),
        ..counted
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_passes_failures_and_files_that_do_not_load() {
        for (output, tally) in [
            (
                "PASSED t.py::a\nFAILED t.py::b - assert 1 == 2\n1 failed, 1 passed in 0.1s",
                "1/1 [t.py::a] [t.py::b: assert 1 == 2] []",
            ),
            ("__ ERROR collecting t.py __\nE   ImportError: no f\n1 error in 0.1s", "0/0 [] [] [t.py: ImportError: no f]"),
            ("no tests ran in 0.0s", "0/0 [] [] []"),
            ("OK", "not read"),
        ] {
            assert_eq!(super::super::brief(super::read(output)), tally);
        }
    }
}
