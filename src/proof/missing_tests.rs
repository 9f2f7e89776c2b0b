//! Tests that stand in the source and did not run: new ones that no runner found, and old ones
//! that have been put out of its reach.

use std::collections::HashSet;

use super::Findings;
use super::lab::Lab;
use super::packages::MANIFESTS;
use super::run::Run;
use super::sides::is_result_of;
use crate::check::Origin;
use crate::check::uses::Use;
use crate::lang::TestCase;
use crate::model::{Finding, Result, Rule, text};
use crate::regex;
use crate::runners::{TestResult, TestStatus};

/// Looks for both kinds.
pub fn check(lab: &mut Lab, found: &mut Findings) -> Result<()> {
    // A run that broke off leaves tests out for a reason that is reported already.
    if lab.now.iter().any(|run| run.timed_out || run.is_cut_short() || !run.unloaded().is_empty()) {
        return Ok(());
    }
    never_ran(lab, found)?;
    if lab.subject.policy.proves && (lab.sides.changes_code || lab.sides.changes_tests()) {
        vanished(lab, found)?;
    }
    Ok(())
}

fn never_ran(lab: &Lab, found: &mut Findings) -> Result<()> {
    let policy = lab.subject.policy;
    let may_have_run_any = |at: usize| {
        let run = &lab.now[at];
        // One test of CTest's may be a whole program of tests.
        let is_coarse = run.all().any(|test| test.runner == "ctest");
        lab.use_of(at) == Use::Runs && (run.named().is_none() || !run.passed || is_coarse)
    };
    let results: Vec<&TestResult> = lab.now.iter().flat_map(|run| run.all()).collect();
    if (0..lab.now.len()).any(may_have_run_any) || (results.is_empty() && !policy.proves) {
        return Ok(());
    }
    let mut unseen: Vec<&TestCase> = lab.sides.new_tests.iter().collect();
    unseen.retain(|case| {
        !case.assertions.is_empty() && !results.iter().any(|it| is_result_of(it, case))
    });
    for cases in unseen.chunk_by(|a, b| a.file == b.file) {
        let file = &cases[0].file;
        let cases: Vec<&&TestCase> = cases.iter().filter(|case| !says_why(case)).collect();
        if cases.is_empty() || file_says_why(lab, file)? {
            continue;
        }
        let names = text::listed(cases.iter().map(|case| &case.name));
        let mut packages = found.proof.tests.packages.iter();
        let is_passed_over =
            packages.any(|it| it.ran == 0 && file.starts_with(&format!("{}/", it.path)));
        if is_passed_over || !is_within_reach(lab, file, &results) {
            found.skipped.push(format!("{names} in {file}, whose tests these commands do not run"));
            continue;
        }
        found
            .proof
            .tests
            .never_ran
            .extend(cases.iter().map(|case| format!("{file}::{}", case.name)));
        let issue = format!("the change adds {names}, which no command ran");
        found.add(policy, Finding::new(Rule::TestNeverRan, issue).at(file, cases[0].line));
    }
    Ok(())
}

fn says_why(case: &TestCase) -> bool {
    let head = case.head.replace(' ', "").replace("mark.parametrize", "");
    !case.skips.is_empty() || regex!(r"cfg(?:_attr)?\(|mark\.|@Tag|_test\]").is_match(&head)
}

/// Whether a file, or the line that declares it, limits its tests to some platform, feature or tool.
fn file_says_why(lab: &Lab, file: &str) -> Result<bool> {
    let is_for_other_tools = regex!(
        r"(?x) (?:^|/)(?:testdata|test-data|_*fixtures_*|typing|types|examples?|benches|fuzz|ui|e2e|templates?)/
        | \.test-d\. | _(?:windows|darwin|linux|unix|wasm|js|[a-z]+bsd)_test\.go$"
    );
    if is_for_other_tools.is_match(file) {
        return Ok(true);
    }
    let subject = lab.subject;
    let mut around = subject
        .grep(&["-E", "-e", r"cfg|go:build|pytestmark|mark\."], &[&format!(":(literal){file}")])?;
    if let Some(module) = file.strip_suffix(".rs") {
        let names: Vec<String> = module.split('/').map(regex::escape).collect();
        let declared = format!(r#"(mod ({0}) *;|name *= *"({0})")"#, names.join("|"));
        around += &subject.grep(&["-C2", "-E", "-e", &declared], &["*.rs", "*Cargo.toml"])?;
    }
    let around = around.replace("cfg(test)", "").replace("mark.parametrize", "");
    Ok(regex!(r"#!?\[cfg\(|required-features|go:build|pytestmark|(?m)^@pytest\.mark\.")
        .is_match(&around))
}

/// Whether the commands run the tests around a file. A project may have tests that it runs in
/// another way, and a new one among those is no fault.
fn is_within_reach(lab: &Lab, file: &str, results: &[&TestResult]) -> bool {
    let (change, test_side) = (lab.subject.change, &lab.subject.repo.test_side);
    let has_run = |case: &TestCase| results.iter().any(|it| is_result_of(it, case));
    let ran_in = |dir: &str| {
        results.iter().any(|it| it.file.as_ref().is_some_and(|own| own.starts_with(dir)))
    };
    let own = lab.sides.facts.iter().find(|facts| facts.path == file);
    let older = own.map_or(&[][..], |facts| &facts.before.tests.cases);
    let has_calls = regex!(r"\.[cm]?[jt]sx?$|_spec\.rb$").is_match(file);
    let newer = own.map_or(&[][..], |facts| &facts.after.tests.cases);
    if has_calls && (ran_in(file) || newer.iter().any(has_run)) {
        // There a test is a call, whose name may be computed and which may stand under a condition.
        return false;
    }
    if !older.is_empty() {
        return older.iter().any(has_run);
    }
    let extension = file.rsplit('.').next().unwrap_or_default();
    let is_older_test = |path: &str| {
        let name = path.rsplit('/').next().unwrap_or(path);
        let is_collected = extension == "rs" || regex!(r"(?i)test|spec").is_match(name);
        path.ends_with(extension) && test_side.holds(path) && is_collected && name != "conftest.py"
    };
    let knows_files = results.is_empty() || results.iter().any(|it| it.file.is_some());
    let dirs = file.rmatch_indices('/').map(|(at, _)| &file[..=at]).chain([""]);
    for dir in dirs {
        if ran_in(dir) {
            return true;
        }
        let is_package =
            MANIFESTS.iter().any(|name| change.after.get(format!("{dir}{name}")).is_some());
        let mut paths = change.before.0.keys().filter(|it| it.starts_with(dir.as_bytes()));
        let has_older =
            knows_files && test_side.holds(file) && paths.any(|it| is_older_test(&it.to_string()));
        if has_older || (is_package && !dir.is_empty()) {
            return false;
        }
    }
    true
}

fn vanished(lab: &mut Lab, found: &mut Findings) -> Result<()> {
    let mut gone: Vec<TestResult> = Vec::new();
    for index in lab.telling_checks() {
        // `make test` may have been left with nothing to run at all.
        let is_unread_suite =
            lab.check(index).origin == Origin::Suite && lab.use_of(index) == Use::Runs;
        let may_have_lost = lab.now[index].named().is_some()
            || (lab.now[index].tests.is_none() && is_unread_suite && lab.sides.changes_tests());
        if !may_have_lost
            || !lab.now[index].passed
                && lab.now[index].with_status(TestStatus::Failed).next().is_none()
        {
            continue;
        }
        let base = lab.base(index)?;
        if no_longer_run(lab, &base, None)?.is_empty() {
            continue;
        }
        let (base, copy) = (lab.fresh_base(index)?, lab.change_in_copy(index)?);
        gone.extend(no_longer_run(lab, &base, Some(&copy))?);
    }
    gone.sort_by(|a, b| (&a.file, &a.name).cmp(&(&b.file, &b.name)));
    gone.dedup_by(|a, b| a.name == b.name);
    let policy = lab.subject.policy;
    for tests in gone.chunk_by(|a, b| a.file == b.file) {
        let names = text::listed(tests.iter().map(|test| &test.name));
        let mut finding =
            Finding::new(Rule::TestVanished, format!("ran at the base, and no longer: {names}"));
        finding.file = tests[0].file.clone();
        if !policy.waives(Rule::TestSkipped, finding.file.as_deref().unwrap_or_default()) {
            found.add(policy, finding);
        }
    }
    found.proof.tests.vanished = gone.into_iter().map(|test| test.name).collect();
    Ok(())
}

/// The tests of the base that the change leaves in the source, and that run neither in any check nor in `copy`.
fn no_longer_run(lab: &Lab, base: &Run, copy: Option<&Run>) -> Result<Vec<TestResult>> {
    let has_run = |test: &&TestResult| test.status != TestStatus::Skipped;
    let runs = lab.now.iter().map(|run| &**run).chain(copy);
    let now: Vec<&TestResult> = runs.flat_map(Run::all).filter(has_run).collect();
    let places: HashSet<(&Option<String>, &str)> =
        now.iter().map(|it| (&it.file, &*it.title)).collect();
    let moved: HashSet<&str> =
        now.iter().filter(|it| base.find(&it.name).is_none()).map(|it| &*it.title).collect();
    let mut gone = Vec::new();
    for test in base.all().filter(has_run) {
        // A table may have other rows now, and a test another group or file.
        let runs_still =
            places.contains(&(&test.file, &*test.title)) || moved.contains(&*test.title);
        if !test.title.is_empty() && !runs_still && still_stands(lab, test)? {
            gone.push(test.clone());
        }
    }
    Ok(gone)
}

fn still_stands(lab: &Lab, test: &TestResult) -> Result<bool> {
    let (subject, sides) = (lab.subject, lab.sides);
    if test.file.as_ref().is_some_and(|file| subject.change.after.get(file).is_none()) {
        return Ok(false);
    }
    let count = |cases: &[TestCase]| cases.iter().filter(|case| case.name == test.title).count();
    let before: usize = sides.facts.iter().map(|file| count(&file.before.tests.cases)).sum();
    let after: usize = sides.facts.iter().map(|file| count(&file.after.tests.cases)).sum();
    if after < before {
        return Ok(false);
    }
    let (place, spelt) = match (test.file.as_ref(), test.runner.as_str()) {
        (_, "cargo" | "nextest") => ("*.rs".to_owned(), format!("fn {}(", test.title)),
        (_, "go") => ("*_test.go".to_owned(), format!("func {}(", test.title)),
        (Some(file), _) if file.ends_with(".py") => {
            (format!(":(literal){file}"), format!("def {}(", test.title))
        }
        (Some(file), _) => (format!(":(literal){file}"), test.title.clone()),
        // A plan or a changelog may well name a test that is gone.
        (None, _) => (":(exclude)*.md".to_owned(), test.title.clone()),
    };
    let lines = subject.grep(&["-F", "-e", &spelt], &[&place])?;
    if test.runner == "ctest" {
        // It is gone with its function, its line in CMakeLists.txt, or its file.
        return Ok(before > 0 || lines.contains(&format!(", {})", test.title)));
    }
    if spelt != test.title {
        return Ok(!lines.is_empty());
    }
    // A name in words counts only as a whole string or an identifier, since prose holds any words.
    let title = regex::escape(&test.title);
    let whole =
        regex::Regex::new(&format!(r#"["'`]{title}["'`]|(?:void|def|fun|function|sub) {title}\b"#));
    Ok(whole.is_ok_and(|whole| whole.is_match(&lines)))
}
