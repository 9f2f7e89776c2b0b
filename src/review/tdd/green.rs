//! Green and refactor: the tests pass, none is lost, and the code is no more than they need.

use super::{Cycle, Evidence, Green, ReviewReport, did_not_run};
use crate::lang::{Function, Source, TestCase};
use crate::model::{Finding, Result, Rule};
use crate::review::facts::matched_tests;
use crate::review::facts::tests_after;
use crate::review::limits::{self, Measures};
use crate::review::report::Improvement;
use crate::runners::TestStatus;
use crate::workspace::Content;

const FAILING: [Rule; 3] = [Rule::TestsFail, Rule::NoTests, Rule::TestDidNotRun];
const LOST: [Rule; 5] = [
    Rule::TestLost,
    Rule::TestRemoved,
    Rule::TestEmptied,
    Rule::TestSkipped,
    Rule::AssertionWeakened,
];

/// Judges the green stage, and notes in `cycle` what a refactoring must keep.
pub(super) fn judge_green(evidence: Evidence, cycle: &mut Cycle) -> Result<ReviewReport> {
    let mut findings = failures(&evidence);
    findings.extend(lost(&evidence, cycle)?);
    findings.extend(unneeded(&evidence)?);
    findings.extend(not_as_at_red(&evidence, cycle));
    let implementation = evidence.implementation();
    if implementation.is_none() || implementation == cycle.implementation_at_red {
        findings.push(Finding::new(Rule::NoImplementation, "the implementation has not changed"));
    }

    let tests = tests_after(&evidence.inspection.files);
    cycle.tests =
        tests.clone().map(|it| (it.file.clone(), it.name.clone(), it.assertions.len())).collect();
    cycle.settled.extend(tests.map(|test| format!("{}::{}", test.file, test.name)));
    cycle.green = Some(Green { worst: evidence.metrics.worst, passed: evidence.passed() });

    let mut report = conclude(evidence, findings)?;
    report.check_principle("implementation_file_created", &[Rule::NoImplementation]);
    report.check_principle("all_tests_passed", &FAILING);
    report
        .check_principle("yagni_compliance", &[Rule::UnneededFunction, Rule::NeedlessAbstraction]);
    Ok(report)
}

/// Judges the refactor stage against what green measured.
pub(super) fn judge_refactor(mut evidence: Evidence, cycle: &Cycle) -> Result<ReviewReport> {
    let mut findings = failures(&evidence);
    findings.extend(lost(&evidence, cycle)?);

    let before = match &cycle.green {
        Some(green) => green.worst,
        // Without a green stage on record, the base is what was there before.
        None => {
            let old = evidence.inspection.files.iter().flat_map(|file| &file.before.functions);
            Measures::worst(old.map(|it| Measures::of(&it.function)))
        }
    };
    findings.extend(worsened(&evidence, before));
    if let Some(green) = &cycle.green
        && evidence.tests.run.passed()
        && evidence.passed() < green.passed
    {
        let issue =
            format!("{} tests passed at green, and now {} do", green.passed, evidence.passed());
        findings.push(Finding::new(Rule::TestLost, issue).suggest("bring the missing tests back"));
    }
    evidence.metrics.improvement = Some(Improvement { before, after: evidence.metrics.worst });

    let mut report = conclude(evidence, findings)?;
    let complex =
        [&Rule::SIZE_LIMITS[..], &[Rule::MetricsWorse, Rule::NeedlessAbstraction]].concat();
    report.check_principle("quality_improved", &[Rule::MetricsWorse]);
    report.check_principle("tests_still_passing", &[&FAILING[..], &LOST].concat());
    report.check_principle("kiss_compliance", &complex);
    report.check_principle("dry_applied", &[Rule::DuplicateLogic]);
    Ok(report)
}

impl Evidence<'_> {
    fn passed(&self) -> usize {
        self.tests.run.tests.as_ref().map_or(0, |results| results.passed())
    }
}

fn worsened(evidence: &Evidence, before: Measures) -> Vec<Finding> {
    let files = &evidence.inspection.files;
    let mut earlier = vec![before];
    for file in files {
        for now in file.touched_functions() {
            earlier.extend(limits::earlier(files, file, now).into_iter().map(Measures::of));
        }
    }
    let allowed = Measures::worst(earlier);
    if allowed.function_length == 0 {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for (index, rule) in Rule::SIZE_LIMITS.into_iter().enumerate() {
        let (was, is) = (allowed.values()[index], evidence.metrics.worst.values()[index]);
        // A helper that is extracted may take more parameters than its source did; the limit guards those.
        if is > was && rule != Rule::Parameters {
            findings.push(Finding::new(
                Rule::MetricsWorse,
                format!("the worst {rule} went from {was} to {is}"),
            ));
        }
    }
    findings
}

fn conclude(evidence: Evidence, mut findings: Vec<Finding>) -> Result<ReviewReport> {
    let (coverage, least) =
        (evidence.metrics.test_coverage, evidence.repo.config.test.min_coverage);
    if let Some(percent) = coverage.filter(|percent| *percent < least) {
        let issue = format!("the tests cover {percent}% of the lines; {least}% is needed");
        findings.push(Finding::new(Rule::LowCoverage, issue));
    }
    let mut report = evidence.report(findings)?;
    report.summary += &match coverage {
        Some(percent) => format!("; coverage {percent}%"),
        None => "; coverage is unmeasured, as there is no report".to_owned(),
    };
    report.checklist.insert("test_coverage_80", coverage.map(|percent| percent >= least));
    report.check_principle("tests_passing", &FAILING);
    report.check_principle(
        "p1_validation_first",
        &[&FAILING[..], &LOST, &[Rule::LowCoverage]].concat(),
    );
    Ok(report)
}

fn failures(evidence: &Evidence) -> Vec<Finding> {
    let (run, results) = (&evidence.tests.run, evidence.tests.run.tests.as_ref());
    let named = results.iter().flat_map(|results| results.failures());
    let mut findings: Vec<Finding> = named
        .map(|(name, reason)| Finding::new(Rule::TestsFail, format!("{name} fails: {reason}")))
        .collect();
    if !findings.is_empty() {
        return findings;
    }
    if !run.passed() || results.is_some_and(|results| results.failed() > 0) {
        findings.push(Finding::new(Rule::TestsFail, run.failure_summary()));
    } else if results.is_some_and(|results| results.is_cut_short) {
        let finding = Finding::new(Rule::NoTests, "the test runner exited 0 before its summary");
        findings.push(finding.suggest("find what makes the runner exit"));
    } else if evidence.passed() == 0 {
        findings
            .push(Finding::new(Rule::NoTests, "no test was seen to run, and that is never a pass"));
    }
    findings
}

/// Tests that an earlier stage saw, and that are gone, skipped or hollow now.
fn lost(evidence: &Evidence, cycle: &Cycle) -> Result<Vec<Finding>> {
    let (repo, changed) = (evidence.repo, tests_after(&evidence.inspection.files));
    // A refactoring may rename a test.
    let mut renamed: Vec<&TestCase> = Vec::new();
    if cycle.green.is_some() {
        renamed.extend(
            changed.clone().filter(|it| !cycle.tests.iter().any(|(_, name, _)| *name == it.name)),
        );
    }
    let mut findings = Vec::new();
    for (file, name, asserted) in &cycle.tests {
        let mut now = changed.clone().find(|test| test.name == *name).cloned();
        if now.is_none() {
            let content = Content::on_disk(repo, file.as_bytes())?;
            let on_disk = Source::parse(file, &content, &repo.test_side)
                .map_or(Vec::new(), |it| it.test_code().cases);
            now = on_disk
                .into_iter()
                .find(|test| test.name == *name)
                .or_else(|| renamed.pop().cloned());
        }
        let stands = now.is_some_and(|test| {
            test.skips.iter().all(|skip| skip.is_conditional)
                && (*asserted == 0 || !test.assertions.is_empty())
        });
        if !stands {
            let issue = format!("the test `{name}` of the stage before is gone, skipped or empty");
            findings.push(Finding::new(Rule::TestLost, issue).in_file(file));
        }
    }
    Ok(findings)
}

/// The new tests must have run, and be the ones that failed at red.
fn not_as_at_red(evidence: &Evidence, cycle: &Cycle) -> Vec<Finding> {
    let Some(results) = &evidence.tests.run.tests else { return Vec::new() };
    if results.passed() == 0 || !evidence.tests.run.passed() {
        return Vec::new();
    }
    let new = matched_tests(&evidence.inspection.files).new;
    let mut findings = Vec::new();
    for test in &new {
        let has_run =
            results.with_status(TestStatus::Passed).any(|it| it.is_written_as(&test.name))
                || (results.unnamed_passed > 0 && results.passed() >= new.len());
        // One that failed at red did not skip itself then.
        let may_skip =
            !test.skips.is_empty() && !cycle.tests.iter().any(|(_, name, _)| *name == test.name);
        if !has_run && !may_skip {
            findings.push(did_not_run(&test.name).at(&test.file, test.line));
        } else if !asserts_as_at_red(test, cycle) {
            let issue = format!("`{}` no longer asserts what it did at red", test.name);
            findings.push(Finding::new(Rule::TestLost, issue).at(&test.file, test.line));
        }
    }
    findings
}

fn asserts_as_at_red(test: &TestCase, cycle: &Cycle) -> bool {
    // Of a source line only the letters and digits can be compared with tokens.
    let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
    let mut tokens = cycle.assertions_at_red.get(&test.name).into_iter().flatten();
    let mut lines = cycle.at_red.get(&test.name).into_iter().flatten();
    let whole = letters(&test.head) + &letters(&test.body);
    tokens.all(|text| test.asserts(text)) && lines.all(|line| whole.contains(&letters(line)))
}

fn unneeded(evidence: &Evidence) -> Result<Vec<Finding>> {
    let files = &evidence.inspection.files;
    let mut findings = Vec::new();
    for file in files {
        for now in file.touched_functions() {
            let function = &now.function;
            let is_new = limits::earlier(files, file, now).is_empty();
            let is_public = !function.name.starts_with(['(', '_']) && function.name != "main";
            if is_new && is_public && !is_reached(evidence, &file.path, function)? {
                let issue = format!("no test reaches the new function `{}`", function.name);
                findings.push(
                    Finding::new(Rule::UnneededFunction, issue).at(&file.path, function.line),
                );
            }
        }
    }
    Ok(findings)
}

/// By coverage; without that, a free function whose name stands nowhere else is reached by nothing.
fn is_reached(evidence: &Evidence, path: &str, function: &Function) -> Result<bool> {
    // Python runs the `def` line itself on import.
    let first = function.line + usize::from(function.length > 1 || path.ends_with(".py"));
    if let Some(coverage) = &evidence.tests.coverage
        && let Some(is_covered) = coverage.reaches(path, first..=function.last_line)
    {
        return Ok(is_covered);
    }
    if function.scope.is_some() || function.name.contains('.') {
        return Ok(true);
    }
    let search = evidence.repo.git.call("grep --untracked -I -h -o -w -F -e").arg(&function.name);
    Ok(search.answer()?.is_some_and(|mentions| mentions.lines().count() > 1))
}
