//! The terminal output of cargo test, pytest, go test, jest and vitest.

use regex::Regex;

use super::{Failure, Tally, cause};
use crate::regex;

pub fn read(output: &str) -> Option<Tally> {
    let tallies = [cargo, pytest, go, script].into_iter().filter_map(|reader| reader(output));
    tallies.reduce(|mut all, next| {
        (all.passed, all.failed) = (all.passed + next.passed, all.failed + next.failed);
        all.passes.extend(next.passes);
        all.failures.extend(next.failures);
        all.unloaded.extend(next.unloaded);
        all
    })
}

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
        lines
            .iter()
            .filter_map(|line| pattern.captures(line)?[1].parse::<u32>().ok())
            .map(|count| count as usize)
            .sum()
    };
    (!lines.is_empty()).then(|| Tally {
        passed: sum(regex!("([0-9]+) passed")),
        failed: sum(regex!("([0-9]+) failed")),
        ..Tally::default()
    })
}

fn cargo(output: &str) -> Option<Tally> {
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
    Some(Tally {
        passes: names(regex!(r"(?m)^test (\S+).* \.\.\. ok$"), output),
        failures,
        ..counted?
    })
}

fn pytest(output: &str) -> Option<Tally> {
    let counted = totals(
        regex!(r"(?m)^=* ?(?:[0-9]+ [a-z]+(?:, [0-9]+ [a-z]+)*|no tests ran) in [0-9.]+s.*"),
        output,
    )?;
    let failed = regex!(r"(?m)^(?:FAILED|ERROR) (\S+::.+?)(?: - (.*))?$").captures_iter(output);
    let failures = failed.map(|found| Failure {
        name: found[1].to_owned(),
        reason: cause(found.get(2).map_or("", |why| why.as_str())),
    });
    let unloaded = sections(
        regex!(r"(?m)^_+ ERROR collecting (.+?) _+$"),
        output.split("\n= FAILURES").next()?.split("= FAILURES =").next()?,
    );
    let failures: Vec<Failure> = failures.collect();
    Some(Tally {
        passes: names(regex!(r"(?m)^PASSED (\S+::.+)$"), output),
        failed: counted.failed.max(failures.len()),
        failures,
        unloaded,
        ..counted
    })
}

fn go(output: &str) -> Option<Tally> {
    if !regex!(r"(?m)^(?:ok  |FAIL|\?   )\t\S+").is_match(output) {
        return None;
    }
    let passes = names(regex!(r"(?m)^--- PASS: (\S+)"), output);
    // With -v a test's words come before its verdict, and otherwise after it.
    let explain = |name: String| {
        let said = [format!("=== RUN   {name}\n"), format!("--- FAIL: {name} ")]
            .iter()
            .find_map(|start| output.split_once(start.as_str()))
            .map_or("", |(_, rest)| rest);
        Failure {
            reason: cause(
                said.lines()
                    .find(|line| line.contains(".go:") || line.starts_with("panic"))
                    .unwrap_or_default(),
            ),
            name,
        }
    };
    let failures: Vec<Failure> =
        names(regex!(r"(?m)^--- FAIL: (\S+)"), output).into_iter().map(explain).collect();
    let errors = names(regex!(r"(?m)^(\S+\.go:[0-9]+:[0-9]+: .*)"), output)
        .into_iter()
        .filter(|_| output.contains(" failed]"));
    let packages = output
        .lines()
        .filter(|line| line.starts_with("ok  \t") && !line.contains("no tests to run"))
        .count();
    let unloaded = errors.map(|reason| Failure { name: "the package".into(), reason }).collect();
    Some(Tally {
        passed: passes.len().max(packages),
        failed: failures.len(),
        passes,
        failures,
        unloaded,
    })
}

/// jest and vitest.
fn script(output: &str) -> Option<Tally> {
    let counted = totals(
        regex!(r"(?m)^(?:Tests: .*total| +Tests  .*|No tests? (?:files )?found.*)"),
        output,
    )?;
    let found = sections(regex!(r"(?m)^(?:  ● | FAIL  )(.+)$"), output)
        .into_iter()
        .filter(|failure| failure.name != "Console");
    let (unloaded, failures) = found.partition(|failure| {
        failure.name == "Test suite failed to run" || failure.name.ends_with(" ]")
    });
    let passes = names(regex!(r"(?m)^(?:   *✓| ✓ \S+ >) (.+?)(?: \(?[0-9]+ ?ms\)?)?$"), output);
    Some(Tally { passes, failures, unloaded, ..counted })
}
