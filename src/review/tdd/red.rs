//! Red: new tests that fail, and for the right reason.

use super::{Cycle, Evidence, ReviewReport, did_not_run, names_test};
use crate::model::{Finding, Result, Rule, text};
use crate::regex;
use crate::review::code::TestCase;
use crate::review::matching::MatchedTests;
use crate::testrun::{Failure, Tally};

const MIN_CASES: usize = 3;

/// Judges the red stage, and notes in `cycle` what green must keep.
pub(super) fn judge(mut evidence: Evidence, cycle: &mut Cycle) -> Result<ReviewReport> {
    // A stub is how a compiled language gets to red.
    evidence.inspection.findings.retain(|finding| finding.rule != Rule::Stub);
    let mut new = MatchedTests::of(&evidence.inspection.files).new;
    if evidence.request.task_id().is_none() {
        new.retain(|test| !cycle.settled.contains(&format!("{}::{}", test.file, test.name)));
    }
    let no_tally = Tally::default();
    let tally = evidence.tests.tally.as_ref().unwrap_or(&no_tally);

    let mut findings: Vec<Finding> = too_few(&new, tally).into_iter().collect();
    findings.extend(bad_reasons(&evidence, tally));
    findings.extend(older_failures(&new, tally));
    let mut reasons = String::new();
    for test in &new {
        let mut found = form(&evidence, test);
        match why_it_fails(test, tally, evidence.tests.run.passed()) {
            Ok(reason) => reasons += &format!("\n{} fails: {reason}", test.name),
            Err(finding) => found.push(*finding),
        }
        findings.extend(found.into_iter().map(|finding| finding.at(&test.file, test.line)));
    }

    cycle.tests =
        new.iter().map(|it| (it.file.clone(), it.name.clone(), it.assertions.len())).collect();
    let asserted = |test: &TestCase| test.assertions.iter().map(|it| it.text.clone()).collect();
    cycle.assertions_at_red = new.iter().map(|test| (test.name.clone(), asserted(test))).collect();
    cycle.at_red.clear();
    cycle.implementation_at_red = evidence.implementation();
    cycle.green = None;

    let mut report = evidence.report(findings)?;
    report.summary += &crate::model::secret::redact(&reasons);
    fill_checklist(&mut report, tally);
    Ok(report)
}

fn fill_checklist(report: &mut ReviewReport, tally: &Tally) {
    use Rule::*;
    report.check_principle("test_file_created", &[NoNewTests]);
    report.check_principle("all_tests_failed", &[NoNewTests, TestPassesAtRed, TestDidNotRun]);
    report.check_principle("failure_reason_clear", &[NoNewTests, BrokenTest, TestDidNotRun]);
    report.check_principle("min_3_edge_cases", &[NoNewTests, TooFewCases]);
    report.check_principle("clear_test_naming", &[NoNewTests, UnclearTestName]);
    report.check_principle(
        "p1_validation_first",
        &[NoNewTests, TooFewCases, TestPassesAtRed, TestDidNotRun, BrokenTest, NoAssertion],
    );
    let all_pass = tally.failed == 0 && tally.unloaded.is_empty() && tally.passed > 0;
    report.checklist.insert("tests_passing", Some(all_pass));
}

fn too_few(new: &[&TestCase], tally: &Tally) -> Option<Finding> {
    let mut count = 0;
    for test in new {
        let rows = tally.failures.iter().filter(|it| names_test(&it.name, &test.name)).count();
        // A table that did not load, or runs as one test, has rows that nobody counted.
        count += if test.is_table && rows <= 1 { MIN_CASES } else { rows.max(1) };
    }
    match count {
        0 => Some(Finding::new(Rule::NoNewTests, "the change adds no test")),
        1..MIN_CASES => {
            let cases = text::plural(count, "test case");
            Some(Finding::new(
                Rule::TooFewCases,
                format!("the change adds {cases}; red needs {MIN_CASES}"),
            ))
        }
        _ => None,
    }
}

/// What is wrong with how a test is written.
fn form(evidence: &Evidence, test: &TestCase) -> Vec<Finding> {
    let name = &test.name;
    let mut findings = Vec::new();
    let pattern =
        evidence.repo.config.test.name_pattern.as_deref().or(evidence.request.name_pattern());
    let unclear =
        Finding::new(Rule::UnclearTestName, format!("`{name}` does not say what it tests"));
    // A request's convention may be no valid pattern; then the usual rule holds.
    if let Some(Ok(pattern)) = pattern.map(regex::Regex::new) {
        if !pattern.is_match(name) {
            findings.push(unclear.suggest(pattern.as_str()));
        }
    } else if regex!(r"(?i)^(?:test|it|should)?[_ ]*(?:[a-z]|foo|bar|baz|case|test|works|it|stuff|thing|one|two|three)?[_ ]*[0-9]*$").is_match(name) {
        findings.push(unclear);
    }
    if test.assertions.is_empty() {
        findings.push(Finding::new(Rule::NoAssertion, format!("`{name}` asserts no outcome")));
    }
    let asserting = regex!(r"(?:self\.|pytest\.)?(?:assert\w*!?|expect|fail|panic!)\(");
    if !regex!(r"\w[(\[.!]").is_match(&asserting.replace_all(&test.body, " ")) {
        findings.push(Finding::new(
            Rule::NoInput,
            format!("`{name}` calls nothing, so it states no input"),
        ));
    }
    findings
}

/// The reason for which a new test fails, as it should; else what is wrong with it.
fn why_it_fails<'a>(
    test: &TestCase,
    tally: &'a Tally,
    command_passed: bool,
) -> Result<&'a str, Box<Finding>> {
    let passes = command_passed || tally.passes.iter().any(|name| names_test(name, &test.name));
    let failure = tally.failures.iter().find(|failure| names_test(&failure.name, &test.name));
    let stem =
        test.file.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
    let holds_it = |file: &&Failure| {
        // These runners do not say which file it was.
        file.name.contains(stem)
            || ["the crate", "the package", "Test suite failed to run"]
                .contains(&file.name.as_str())
    };
    match failure.or_else(|| tally.unloaded.iter().find(holds_it)) {
        Some(failure) if !passes => Ok(&failure.reason),
        None if tally.passed == 0 => Err(did_not_run(&test.name).into()),
        _ => {
            let issue = format!(
                "`{}` does not fail, so it proves nothing about the work to come",
                test.name
            );
            Err(Finding::new(Rule::TestPassesAtRed, issue).into())
        }
    }
}

/// Something missing is a good reason to fail. A test that cannot be read is not.
fn bad_reasons(evidence: &Evidence, tally: &Tally) -> Vec<Finding> {
    let missing = regex!(
        r"(?i)ImportError|ModuleNotFound|AttributeError|NameError|cannot find|unresolved|undefined|undeclared|no (?:method|function|field|variant|associated)|not a function|not defined|does not (?:exist|provide)|failed to (?:resolve|load)|no exported|takes [0-9]+ argument"
    );
    let unloaded = tally.unloaded.iter().filter(|failure| !missing.is_match(&failure.reason));
    let unreadable = tally
        .failures
        .iter()
        .filter(|it| regex!("^(?:Syntax|Indentation)Error").is_match(&it.reason));
    let mut findings = Vec::new();
    for Failure { name, reason } in unloaded.chain(unreadable) {
        findings.push(Finding::new(Rule::BrokenTest, format!("{name} does not load: {reason}")));
    }
    let run = &evidence.tests.run;
    if evidence.tests.tally.is_none() && !run.passed() {
        findings.push(Finding::new(Rule::BrokenTest, format!("no test ran: {}", run.account())));
    }
    findings
}

fn older_failures(new: &[&TestCase], tally: &Tally) -> Vec<Finding> {
    let mut findings = Vec::new();
    for Failure { name, reason } in &tally.failures {
        if !new.iter().any(|test| names_test(name, &test.name)) {
            findings.push(Finding::new(
                Rule::OlderTestFails,
                format!("the older test {name} fails: {reason}"),
            ));
        }
    }
    findings
}
