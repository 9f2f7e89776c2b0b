//! Red: new tests that fail, and for the right reason.

use super::super::code::Case;
use super::super::lineage::Lineage;
use super::{Cycle, Evidence, ReviewReport, defect, names_test};
use crate::model::{Finding, Severity, text};
use crate::regex;
use crate::testrun::{Failure, Tally};

const MIN_CASES: usize = 3;

pub fn judge(mut evidence: Evidence, cycle: &mut Cycle) -> ReviewReport {
    // A stub is how a compiled language gets to red.
    evidence.measured.retain(|finding| finding.rule != "stub");
    let lineage = Lineage::trace(evidence.subject);
    let new: Vec<&Case> = lineage
        .new
        .iter()
        .copied()
        .filter(|case| {
            evidence.request.task_id().is_some()
                || !cycle.settled.contains(&format!("{}::{}", case.file, case.name))
        })
        .collect();
    let tally = evidence.tests.tally.clone().unwrap_or_default();
    let mut findings =
        [enough(&new, &tally), bad_reasons(&evidence, &tally), older_failures(&new, &tally)]
            .concat();
    findings.extend(new.iter().flat_map(|case| judge_case(&evidence, case, &tally)));
    cycle.tests = new
        .iter()
        .map(|case| (case.file.clone(), case.name.clone(), case.assertions.len()))
        .collect();
    cycle.at_red = new.iter().map(|case| (case.name.clone(), case.assertions.clone())).collect();
    (cycle.implementation_at_red, cycle.green) = (evidence.implementation(), None);
    let reasons: Vec<String> = findings
        .iter()
        .filter(|finding| finding.rule == "fails")
        .map(|finding| format!("\n{}", finding.issue))
        .collect();
    findings.retain(|finding| finding.rule != "fails");
    let mut report = evidence.report(findings);
    report.summary += &reasons.concat();
    fill_checklist(&mut report, &tally);
    report
}

fn judge_case(evidence: &Evidence, case: &Case, tally: &Tally) -> Vec<Finding> {
    let file = evidence.subject.files.iter().find(|file| file.path() == case.file);
    let text = file.map_or("", |file| &file.diff.after.text);
    let mut found = form(evidence, case);
    found.push(outcome(case, tally, evidence.tests.run.passed()));
    found.into_iter().map(|finding| finding.at(&case.file, case.line).quote(text)).collect()
}

fn fill_checklist(report: &mut ReviewReport, tally: &Tally) {
    report.judge("test_file_created", &["no-new-tests"]);
    report.judge("all_tests_failed", &["no-new-tests", "test-passes-at-red", "test-did-not-run"]);
    report.judge("failure_reason_clear", &["no-new-tests", "broken-test", "test-did-not-run"]);
    report.judge("min_3_edge_cases", &["no-new-tests", "too-few-cases"]);
    report.judge("clear_test_naming", &["no-new-tests", "unclear-test-name"]);
    report.judge(
        "p1_validation_first",
        &[
            "no-new-tests",
            "too-few-cases",
            "test-passes-at-red",
            "test-did-not-run",
            "broken-test",
            "no-assertion",
        ],
    );
    report.checklist.insert(
        "tests_passing",
        Some(tally.failed == 0 && tally.unloaded.is_empty() && tally.passed > 0),
    );
}

fn enough(new: &[&Case], tally: &Tally) -> Vec<Finding> {
    let rows = |case: &&Case| match tally
        .failures
        .iter()
        .filter(|failure| names_test(&failure.name, &case.name))
        .count()
    {
        // A table that did not load, or runs as one test, has rows that nobody counted.
        0 | 1 if case.is_table => MIN_CASES,
        count => count.max(1),
    };
    match new.iter().map(rows).sum() {
        0 => vec![defect("no-new-tests", "the change adds no test", "write the tests first")],
        count @ 1..MIN_CASES => {
            let issue = format!(
                "the change adds {}; red needs {MIN_CASES}",
                text::plural(count, "test case")
            );
            vec![defect("too-few-cases", issue, "add the edge cases: empty, boundary, invalid")]
        }
        _ => Vec::new(),
    }
}

fn form(evidence: &Evidence, case: &Case) -> Vec<Finding> {
    let pattern = evidence
        .subject
        .repo
        .config
        .test
        .name_pattern
        .as_deref()
        .or(evidence.request.name_pattern());
    let clear = match pattern.and_then(|pattern| regex::Regex::new(pattern).ok()) {
        Some(pattern) => pattern.is_match(&case.name),
        None => !regex!(r"(?i)^(?:test|it|should)?[_ ]*(?:[a-z]|foo|bar|baz|case|test|works|it|stuff|thing|one|two|three)?[_ ]*[0-9]*$").is_match(&case.name),
    };
    let unclear = defect(
        "unclear-test-name",
        format!("`{}` does not say what it tests", case.name),
        pattern.unwrap_or("name the input and the outcome"),
    );
    let blind = defect(
        "no-assertion",
        format!("`{}` asserts no outcome", case.name),
        "call the code with an input, and assert what comes back",
    );
    let calls_nothing = !regex!(r"\w[(\[.!]").is_match(
        &regex!(r"(?:self\.|pytest\.)?(?:assert\w*!?|expect|fail|panic!)\(")
            .replace_all(&case.body, " "),
    );
    let inputless = defect(
        "no-input",
        format!("`{}` calls nothing, so it states no input", case.name),
        "call the code under test",
    );
    let checks = [
        (!clear, Finding { severity: Severity::Medium, ..unclear }),
        (case.assertions.is_empty(), blind),
        (calls_nothing, inputless),
    ];
    checks.into_iter().filter(|(applies, _)| *applies).map(|(_, finding)| finding).collect()
}

/// A finding with the rule "fails" is the good case, and carries the reason.
fn outcome(case: &Case, tally: &Tally, command_passed: bool) -> Finding {
    let passes = command_passed || tally.passes.iter().any(|name| names_test(name, &case.name));
    let failure = tally.failures.iter().find(|failure| names_test(&failure.name, &case.name));
    let stem =
        case.file.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
    let holds_it = |file: &&Failure| {
        // These runners do not say which file it was.
        file.name.contains(stem)
            || ["the crate", "the package", "Test suite failed to run"]
                .contains(&file.name.as_str())
    };
    match failure.or_else(|| tally.unloaded.iter().find(holds_it)) {
        Some(failure) if !passes => {
            defect("fails", format!("{} fails: {}", case.name, failure.reason), "")
        }
        None if tally.passed == 0 => super::did_not_run(&case.name),
        _ => defect(
            "test-passes-at-red",
            format!("`{}` does not fail, so it proves nothing about the work to come", case.name),
            "test behaviour that is not there yet",
        ),
    }
}

/// Something missing is a good reason to fail. A test that cannot be read is not.
fn bad_reasons(evidence: &Evidence, tally: &Tally) -> Vec<Finding> {
    let missing = regex!(
        r"(?i)ImportError|ModuleNotFound|AttributeError|NameError|cannot find|unresolved|undefined|undeclared|no (?:method|function|field|variant|associated)|not a function|not defined|does not (?:exist|provide)|failed to (?:resolve|load)|no exported|takes [0-9]+ argument"
    );
    let is_broken = |failure: &&Failure| !missing.is_match(&failure.reason);
    let syntax = tally
        .failures
        .iter()
        .filter(|failure| regex!("^(?:Syntax|Indentation)Error").is_match(&failure.reason));
    let advice = "mend the test itself: it must fail because the behaviour is missing";
    let broken = tally.unloaded.iter().filter(is_broken).chain(syntax);
    let mut findings: Vec<Finding> = broken
        .map(|failure| {
            defect(
                "broken-test",
                format!("{} does not load: {}", failure.name, failure.reason),
                advice,
            )
        })
        .collect();
    if evidence.tests.tally.is_none() && !evidence.tests.run.passed() {
        findings.push(defect(
            "broken-test",
            format!("no test ran: {}", evidence.tests.run.account()),
            advice,
        ));
    }
    findings
}

fn older_failures(new: &[&Case], tally: &Tally) -> Vec<Finding> {
    let older = tally
        .failures
        .iter()
        .filter(|failure| !new.iter().any(|case| names_test(&failure.name, &case.name)));
    older
        .map(|old| {
            defect(
                "older-test-fails",
                format!("the older test {} fails: {}", old.name, old.reason),
                "only the new tests may fail",
            )
        })
        .collect()
}
