//! Green and refactor: the tests pass, none is lost, and the code is no more than they need.

use super::super::code::{Function, Language, Source};
use super::super::limits::{self, RULES};
use super::super::report::Improvement;
use super::{Cycle, Evidence, Green, ReviewReport, defect};
use crate::model::{Category, Finding, Severity};
use crate::workspace::Content;

const FAILING: [&str; 3] = ["tests-fail", "no-tests", "test-did-not-run"];
const LOST: [&str; 5] =
    ["test-lost", "test-removed", "test-emptied", "test-skipped", "assertion-weakened"];

pub fn judge_green(evidence: Evidence, cycle: &mut Cycle) -> ReviewReport {
    let mut findings = [
        passing(&evidence),
        lost(&evidence, cycle),
        unneeded(&evidence),
        as_at_red(&evidence, cycle),
    ]
    .concat();
    let implementation = evidence.implementation();
    if implementation.is_none() || implementation == cycle.implementation_at_red {
        findings.push(defect(
            "no-implementation",
            "the implementation has not changed",
            "write the code that makes the tests pass",
        ));
    }
    let cases = || evidence.subject.cases();
    cycle.tests =
        cases().map(|case| (case.file.clone(), case.name.clone(), case.assertions.len())).collect();
    cycle.settled.extend(cases().map(|case| format!("{}::{}", case.file, case.name)));
    let passed = evidence.tests.tally.as_ref().map_or(0, |tally| tally.passed);
    cycle.green = Some(Green { worst: evidence.metrics.worst, passed });
    let mut report = conclude(evidence, findings);
    report.judge("implementation_file_created", &["no-implementation"]);
    report.judge("all_tests_passed", &FAILING);
    report.judge("yagni_compliance", &["unneeded-function", "needless-abstraction"]);
    report
}

pub fn judge_refactor(mut evidence: Evidence, cycle: &mut Cycle) -> ReviewReport {
    let mut findings = [passing(&evidence), lost(&evidence, cycle)].concat();

    let old = evidence
        .subject
        .files
        .iter()
        .filter_map(|file| file.before.as_ref())
        .flat_map(Source::functions);
    // Without a green stage on record, the base is what was there before.
    let before = cycle.green.as_ref().map_or_else(
        || limits::Measures::worst(old.map(limits::Measures::of)),
        |green| green.worst,
    );
    findings.extend(worsened(&evidence, before));
    findings.extend(fewer_pass(&evidence, cycle));
    evidence.metrics.improvement = Some(Improvement { before, after: evidence.metrics.worst });
    let mut report = conclude(evidence, findings);
    report.judge("quality_improved", &["metrics-worse"]);
    report.judge("tests_still_passing", &[&FAILING[..], &LOST].concat());
    report.judge(
        "kiss_compliance",
        &[&RULES.map(|rule| rule.name)[..], &["metrics-worse", "needless-abstraction"]].concat(),
    );
    report.judge("dry_applied", &["duplicate-logic"]);
    report
}

fn worsened(evidence: &Evidence, before: limits::Measures) -> Vec<Finding> {
    let files = &evidence.subject.files;
    let at_base = files.iter().flat_map(|file| {
        limits::touched(file).into_iter().flat_map(|f| limits::earlier(files, file, f))
    });
    let allowed = limits::Measures::worst(at_base.map(limits::Measures::of).chain([before]));
    // A helper that is extracted may take more parameters than its source did; the limit guards those.
    let compared = RULES.iter().zip(allowed.values()).zip(evidence.metrics.worst.values()).take(3);
    compared
        .filter(|((_, was), is)| is > was && allowed.function_length > 0)
        .map(|((rule, was), is)| {
            let issue = format!("the worst {} went from {was} to {is}", rule.name);
            Finding::new(Severity::High, Category::Architecture, "metrics-worse", issue)
                .suggest("a refactoring leaves the code no harder to read")
        })
        .collect()
}

fn fewer_pass(evidence: &Evidence, cycle: &Cycle) -> Option<Finding> {
    let passed = evidence.tests.tally.as_ref().map_or(0, |tally| tally.passed);
    let green = cycle
        .green
        .as_ref()
        .filter(|green| passed < green.passed && evidence.tests.run.passed())?;
    Some(defect(
        "test-lost",
        format!("{} tests passed at green, and now {passed} do", green.passed),
        "bring the missing tests back",
    ))
}

fn conclude(evidence: Evidence, mut findings: Vec<Finding>) -> ReviewReport {
    let (coverage, least) =
        (evidence.metrics.test_coverage, evidence.subject.repo.config.test.min_coverage);
    if let Some(percent) = coverage.filter(|percent| *percent < least) {
        findings.push(defect(
            "low-coverage",
            format!("the tests cover {percent}% of the lines; {least}% is needed"),
            "test the rest, or remove what nothing needs",
        ));
    }
    let mut report = evidence.report(findings);
    report.summary += &coverage
        .map_or("; coverage is unmeasured, as there is no report".into(), |percent| {
            format!("; coverage {percent}%")
        });
    report.checklist.insert("test_coverage_80", coverage.map(|percent| percent >= least));
    report.judge("tests_passing", &FAILING);
    report.judge("p1_validation_first", &[&FAILING[..], &LOST, &["low-coverage"]].concat());
    report
}

fn passing(evidence: &Evidence) -> Vec<Finding> {
    let (run, tally) = (&evidence.tests.run, evidence.tests.tally.clone().unwrap_or_default());
    let named = tally.failures.iter().chain(&tally.unloaded);
    let mut findings: Vec<Finding> = named
        .map(|failure| {
            defect(
                "tests-fail",
                format!("{} fails: {}", failure.name, failure.reason),
                "make it pass",
            )
        })
        .collect();
    if findings.is_empty() && (!run.passed() || tally.failed > 0) {
        findings.push(defect("tests-fail", run.account(), "make the tests pass"));
    } else if findings.is_empty() && tally.passed == 0 {
        findings.push(defect("no-tests", "no test was seen to run, and that is never a pass", "check the test command; for a runner that alfred cannot read, set [test] report to its JUnit XML"));
    }
    findings
}

/// Tests that an earlier stage saw, and that are gone, skipped or hollow now.
fn lost(evidence: &Evidence, cycle: &Cycle) -> Vec<Finding> {
    let subject = evidence.subject;
    let mut unseen: Vec<_> = subject
        .cases()
        .filter(|case| {
            !cycle.tests.iter().any(|(_, name, _)| *name == case.name) && cycle.green.is_some()
        })
        .collect();
    let mut stands = |file: &String, name: &String, asserted: usize| {
        let content = Content::on_disk(subject.repo, file.as_bytes());
        let on_disk =
            Source::parse(file, &content).map(|source| source.cases()).unwrap_or_default();
        let holds = |case: &super::super::code::Case| {
            case.assertions.len() >= asserted.min(1) && case.markers.is_empty()
        };
        match subject.cases().chain(&on_disk).find(|case| case.name == *name) {
            Some(case) => holds(case),
            // A refactoring may rename a test.
            None => unseen.pop().is_some_and(holds),
        }
    };
    let gone = cycle.tests.iter().filter(|(file, name, asserted)| !stands(file, name, *asserted));
    gone.map(|(file, name, _)| {
        defect(
            "test-lost",
            format!("the test `{name}` of the stage before is gone, skipped or empty"),
            "bring it back",
        )
        .in_file(file)
    })
    .collect()
}

/// The new tests must have run, and be the ones that failed at red.
fn as_at_red(evidence: &Evidence, cycle: &Cycle) -> Vec<Finding> {
    let Some(tally) = evidence
        .tests
        .tally
        .as_ref()
        .filter(|tally| tally.passed > 0 && evidence.tests.run.passed())
    else {
        return Vec::new();
    };
    let new = crate::review::lineage::Lineage::trace(evidence.subject).new;
    let has_run = |name: &str| match tally.passes.len() {
        0 => tally.passed >= new.len(),
        _ => tally.passes.iter().any(|passed| super::names_test(passed, name)),
    };
    let judge = |case: &&super::super::code::Case| {
        let found = if !has_run(&case.name) {
            super::did_not_run(&case.name)
        } else if cycle
            .at_red
            .get(&case.name)
            .is_some_and(|asserted| !asserted.iter().all(|line| case.assertions.contains(line)))
        {
            defect(
                "test-lost",
                format!("`{}` no longer asserts what it did at red", case.name),
                "put it back, or go through red again",
            )
        } else {
            return None;
        };
        Some(found.at(&case.file, case.line))
    };
    new.iter().filter(|case| case.markers.is_empty()).filter_map(judge).collect()
}

fn unneeded(evidence: &Evidence) -> Vec<Finding> {
    let files = &evidence.subject.files;
    let mut findings = Vec::new();
    for file in files {
        let new = limits::touched(file)
            .into_iter()
            .filter(|function| limits::earlier(files, file, function).is_empty());
        for function in new.filter(|function| {
            !function.name.starts_with(['(', '_'])
                && function.name != "main"
                && !is_reached(evidence, file.path(), function)
        }) {
            let finding = Finding::new(
                Severity::High,
                Category::Architecture,
                "unneeded-function",
                format!("no test reaches the new function `{}`", function.name),
            );
            findings.push(
                finding
                    .at(file.path(), function.line)
                    .quote(&file.diff.after.text)
                    .suggest("remove it until a test needs it"),
            );
        }
    }
    findings
}

/// By coverage; without that, a free function whose name stands nowhere else is reached by nothing.
fn is_reached(evidence: &Evidence, path: &str, function: &Function) -> bool {
    // Python runs the `def` line itself on import.
    let first = function.line
        + usize::from(function.length > 1 || Language::of(path) == Some(Language::Python));
    let covered = evidence
        .tests
        .coverage
        .as_ref()
        .and_then(|coverage| coverage.reaches(path, first..=function.last_line));
    covered.unwrap_or_else(|| {
        let mentions = evidence
            .subject
            .repo
            .git
            .call("grep --untracked -I -h -o -w -F -e")
            .arg(&function.name)
            .lines();
        function.scope.is_some()
            || function.name.contains('.')
            || mentions.is_ok_and(|lines| lines.len() > 1)
    })
}
