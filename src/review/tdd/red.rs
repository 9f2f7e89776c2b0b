//! Red: new tests that fail, and for the right reason.

use super::{Cycle, Evidence, ReviewReport, did_not_run};
use crate::lang::TestCase;
use crate::model::{Finding, Result, Rule, text};
use crate::regex;
use crate::review::facts::matched_tests;
use crate::runners::{TestResult, TestResults, TestStatus, Unloaded};

const MIN_CASES: usize = 3;

/// Judges the red stage, and notes in `cycle` what green must keep.
pub(super) fn judge(mut evidence: Evidence, cycle: &mut Cycle) -> Result<ReviewReport> {
    // A stub is how a compiled language gets to red.
    evidence.inspection.findings.retain(|finding| finding.rule != Rule::Stub);
    let mut new = matched_tests(&evidence.inspection.files).new;
    if evidence.request.task_id().is_none() {
        new.retain(|test| !cycle.settled.contains(&format!("{}::{}", test.file, test.name)));
    }
    let no_results = TestResults::default();
    let results = evidence.tests.run.tests.as_ref().unwrap_or(&no_results);

    let mut findings: Vec<Finding> = too_few(&new, results).into_iter().collect();
    findings.extend(bad_reasons(results));
    findings.extend(older_failures(&new, results));
    let mut reasons = String::new();
    for test in &new {
        let mut found = form(&evidence, test);
        match why_it_fails(test, results, evidence.tests.run.passed()) {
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
    fill_checklist(&mut report, results);
    Ok(report)
}

fn fill_checklist(report: &mut ReviewReport, results: &TestResults) {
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
    let all_pass = results.failed() == 0 && results.unloaded.is_empty() && results.passed() > 0;
    report.checklist.insert("tests_passing", Some(all_pass));
}

fn too_few(new: &[&TestCase], results: &TestResults) -> Option<Finding> {
    let mut count = 0;
    for test in new {
        let rows = results
            .with_status(TestStatus::Failed)
            .filter(|it| it.is_written_as(&test.name))
            .count();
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
    results: &'a TestResults,
    command_passed: bool,
) -> Result<&'a str, Box<Finding>> {
    // The same name in another file is another test. Rust names only a binary's main file.
    let is_it = |it: &&TestResult| {
        let is_elsewhere =
            it.file.as_ref().is_some_and(|file| *file != test.file && !file.ends_with(".rs"));
        it.is_written_as(&test.name) && !is_elsewhere
    };
    let passes = command_passed || results.with_status(TestStatus::Passed).any(|it| is_it(&it));
    let failure = results.with_status(TestStatus::Failed).find(is_it).map(|it| &it.reason);
    // Some runners do not say which file it was, and some stop at the first.
    let holds_it = |it: &&Unloaded| {
        it.file.as_ref().is_none_or(|file| *file == test.file)
            || (results.has_unnamed && results.ran() == 0)
    };
    match failure.or_else(|| results.unloaded.iter().find(holds_it).map(|it| &it.reason)) {
        Some(reason) if !passes => Ok(reason),
        None if results.passed() == 0 || !(passes || results.has_unnamed) => {
            Err(did_not_run(&test.name).into())
        }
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
fn bad_reasons(results: &TestResults) -> Vec<Finding> {
    let missing = regex!(
        r"(?i)ImportError|Module_?Not_?Found|AttributeError|NameError|cannot find|unresolved|undefined|undeclared|no (?:method|function|field|variant|associated)|not a function|not defined|does not (?:exist|provide)|failed to (?:resolve|load)|no exported|takes [0-9]+ argument"
    );
    let unloaded = results.unloaded.iter().filter(|failure| !missing.is_match(&failure.reason));
    let unreadable = results
        .with_status(TestStatus::Failed)
        .filter(|it| regex!("^(?:Syntax|Indentation)Error").is_match(&it.reason));
    let unloaded = unloaded.map(|it| (&it.name, &it.reason));
    let mut findings = Vec::new();
    for (name, reason) in unloaded.chain(unreadable.map(|it| (&it.name, &it.reason))) {
        findings.push(Finding::new(Rule::BrokenTest, format!("{name} does not load: {reason}")));
    }
    findings
}

fn older_failures(new: &[&TestCase], results: &TestResults) -> Vec<Finding> {
    let mut findings = Vec::new();
    for failed in results.with_status(TestStatus::Failed) {
        let TestResult { name, reason, .. } = failed;
        if !new.iter().any(|test| failed.is_written_as(&test.name)) {
            findings.push(Finding::new(
                Rule::OlderTestFails,
                format!("the older test {name} fails: {reason}"),
            ));
        }
    }
    findings
}
