//! The second experiment: did the tests really run, and pass?

use std::collections::HashSet;

use super::Findings;
use super::lab::{Lab, Trial};
use super::run::Run;
use super::sides::Edits;
use crate::check::Origin;
use crate::check::uses::Use;
use crate::model::is_lock_file;
use crate::model::{Finding, Result, Rule, text};
use crate::runners::{self, TestStatus};
use crate::workspace::missing_tools;

/// How often a failure must come again before it is held against the change.
const RETRIES: usize = 2;
const FAILURES_SHOWN: usize = 20;

/// A test, a file that did not load, or a command that failed with neither.
struct Failure {
    name: String,
    reason: String,
    file: Option<String>,
}

/// Judges each check's run on the change.
pub fn check(lab: &mut Lab, found: &mut Findings) -> Result<()> {
    let policy = lab.subject.policy;
    let mut ran = HashSet::new();
    for (index, run) in lab.now.clone().iter().enumerate() {
        ran.extend(
            run.all().filter(|it| it.status != TestStatus::Skipped).map(|it| it.name.clone()),
        );
        let counted = run.tests.as_ref().map_or(0, |tests| tests.ran());
        found.proof.tests.ran = found.proof.tests.ran.max(counted).max(ran.len());

        if let Some(finding) = ran_no_test(lab, index, found)? {
            found.add(policy, finding);
        } else if policy.proves && (!run.passed || !failures(lab, index, run).is_empty()) {
            judge_failures(lab, index, found)?;
        }
        let rewritten: Vec<&String> = run.changed.iter().filter(|it| !is_lock_file(it)).collect();
        if run.passed && !rewritten.is_empty() && lab.check(index).origin == Origin::Suite {
            let issue = format!(
                "{} changed while the tests ran, so their pass proves nothing",
                text::listed(rewritten)
            );
            let advice = "a check must leave the tree alone: let it only check, or have git ignore what it writes";
            found.add(policy, Finding::new(Rule::ConditionFailed, issue).suggest(advice));
        }
    }
    if policy.proves && !lab.has_learnt_something() && !found.findings.iter().any(Finding::blocks) {
        let accounts: Vec<&str> = lab.now.iter().map(|run| run.account.as_str()).collect();
        let issue = format!("no test could be run, at the base either\n{}", accounts.join("\n"));
        found.add(policy, Finding::new(Rule::TrialUnclear, issue));
    }
    Ok(())
}

/// Says how to get a result for each test, where no command gave any.
pub fn unread_runners(lab: &Lab) -> Option<String> {
    if lab.now.iter().any(|run| run.tests.is_some()) {
        return None;
    }
    let unread =
        (0..lab.now.len()).find(|at| lab.now[*at].passed && lab.use_of(*at) == Use::Runs)?;
    Some(format!(
        "single tests, since alfred cannot read `{}`: have it print TAP, or name its JUnit XML as `report` under [test]",
        text::one_line(&lab.check(unread).command.text)
    ))
}

fn ran_no_test(lab: &Lab, index: usize, found: &mut Findings) -> Result<Option<Finding>> {
    let (run, check) = (&lab.now[index], lab.check(index));
    let Some(tests) = run.tests.as_ref().filter(|_| !run.timed_out) else { return Ok(None) };
    let command = text::one_line(&check.command.text);
    if tests.is_cut_short && run.passed {
        let issue = format!("`{command}` exited 0 before its runner had finished");
        let advice = "find what ends the process, such as an exit at import, and take it out";
        return Ok(Some(Finding::new(Rule::NoTestsRan, issue).suggest(advice)));
    }
    // Most crates have no doctest, and their plans may still ask that all of them pass.
    if tests.ran() > 0
        || tests.is_cut_short
        || !tests.unloaded.is_empty()
        || command.contains("--doc")
    {
        return Ok(None);
    }
    if check.origin != Origin::Work && !has_tests(lab)? {
        found.skipped.push(format!("`{command}`: the project has no tests yet"));
        return Ok(None);
    }
    // pytest exits 5 when it finds none. Any other failure has a cause that says more.
    let found_none = run.passed || tests.tests.is_empty() && run.account.contains("no tests ran");
    let found_none = found_none
        || crate::regex!(r"(?i)deselected|no tests? (?:files )?found").is_match(&run.output);
    Ok(found_none.then(|| Finding::new(Rule::NoTestsRan, format!("`{command}` ran no test"))))
}

fn has_tests(lab: &Lab) -> Result<bool> {
    let subject = lab.subject;
    let mut paths = subject.change.after.0.keys().chain(subject.change.before.0.keys());
    Ok(paths.any(|path| subject.repo.test_side.holds(&path.to_string()))
        || !subject.grep(&["-F", "-e", "test]"], &["*.rs"])?.is_empty())
}

fn failures(lab: &Lab, index: usize, run: &Run) -> Vec<Failure> {
    let mut all = Vec::new();
    for test in run.with_status(TestStatus::Failed) {
        all.push(Failure {
            name: test.name.clone(),
            reason: test.reason.clone(),
            file: test.file.clone(),
        });
    }
    for file in run.unloaded() {
        all.push(Failure {
            name: file.name.clone(),
            reason: file.reason.clone(),
            file: file.file.clone(),
        });
    }
    if !run.passed && (all.is_empty() || run.timed_out || run.is_cut_short()) {
        let name = text::one_line(&lab.check(index).command.text);
        all.push(Failure { name, reason: run.account.clone(), file: None });
    }
    all
}

/// Sorts what fails into old failures, flaky tests, and what the change broke.
fn judge_failures(lab: &mut Lab, index: usize, found: &mut Findings) -> Result<()> {
    let (policy, check, now) = (lab.subject.policy, lab.check(index), lab.now[index].clone());
    let must_pass = check.origin != Origin::Suite && !now.passed;
    if must_pass {
        found.add(policy, condition_failed(lab, index));
        if now.named().is_none() {
            return Ok(());
        }
    }
    let base = lab.fresh_base(index)?;
    if let Some(tool) = now.missing_tool.as_ref().filter(|_| base.missing_tool.is_some()) {
        let finding =
            Finding::new(Rule::TrialUnclear, format!("`{tool}` is not installed\n{}", now.account));
        found.add(
            policy,
            finding.suggest(format!("install it: {}", missing_tools::install_hint(tool))),
        );
        return Ok(());
    }
    let at_base: HashSet<String> =
        failures(lab, index, &base).into_iter().map(|it| it.name).collect();
    let did_not_load = |failure: &Failure| {
        let is_there = |file: &runners::Unloaded| file.file.is_none() || file.file == failure.file;
        let is_new = now.find(&failure.name).is_none_or(|test| lab.sides.writes(test));
        base.find(&failure.name).is_none() && base.unloaded().iter().any(is_there) && !is_new
    };
    let (old, mut new): (Vec<Failure>, Vec<Failure>) = failures(lab, index, &now)
        .into_iter()
        .partition(|failure| at_base.contains(&failure.name) || did_not_load(failure));
    if !old.is_empty() && !must_pass {
        excuse(lab, index, &old, found)?;
    }
    found.proof.tests.already_failing.extend(old.into_iter().map(|failure| failure.name));

    // A plan's own command has to pass, flaky or not; and a second wait for a timeout says no more.
    if !must_pass && !now.timed_out {
        drop_flaky(lab, index, &mut new, found)?;
    }
    // That a plan's command has failed as a whole is said already.
    if new.first().is_some_and(|first| !must_pass || now.find(&first.name).is_some()) {
        found.add(policy, broken(&new, &base));
        found.proof.tests.broken.extend(new.into_iter().map(|failure| failure.name));
    }
    Ok(())
}

fn condition_failed(lab: &Lab, index: usize) -> Finding {
    let finding = Finding::new(Rule::ConditionFailed, &lab.now[index].account);
    match (&lab.subject.policy.plan, lab.check(index).line) {
        (Some(plan), Some(line)) => finding.at(&plan.path, line),
        _ => finding,
    }
}

/// The base runs in a copy. What fails there for want of something that only the user's checkout
/// has does not show that it failed before.
fn excuse(lab: &mut Lab, index: usize, old: &[Failure], found: &mut Findings) -> Result<()> {
    let (now, copy) = (lab.now[index].clone(), lab.change_in_copy(index)?);
    let lacks_more =
        runners::says_name_is_missing(&copy.output) && !runners::says_name_is_missing(&now.output);
    let passes_nothing = now.with_status(TestStatus::Passed).next().is_some()
        && copy.with_status(TestStatus::Passed).next().is_none();
    let names = text::listed(old.iter().map(|failure| &failure.name));
    if lacks_more || passes_nothing {
        let issue = format!(
            "whether {names} failed before is not known: a clean copy cannot run the tests\n{}",
            copy.account
        );
        found.add(lab.subject.policy, Finding::new(Rule::TrialUnclear, issue));
    } else if old.iter().any(|failure| now.find(&failure.name).is_none()) {
        found.skipped.push(format!("what fails at the base too, and so says nothing: {names}"));
    }
    Ok(())
}

/// The whole command runs again, since a test that the change breaks through another is not flaky.
fn drop_flaky(
    lab: &mut Lab,
    check: usize,
    failing: &mut Vec<Failure>,
    found: &mut Findings,
) -> Result<()> {
    for _ in 0..RETRIES {
        if failing.is_empty() {
            break;
        }
        let again =
            lab.run(&Edits::new(), Trial { what: "the change again", check, ..Trial::default() })?;
        let is_test = |name: &str| lab.now[check].find(name).is_some();
        let passes = |name: &str| {
            if is_test(name) {
                again.status(name) == Some(TestStatus::Passed)
            } else {
                again.passed
            }
        };
        let flaky = failing.extract_if(.., |failure| passes(&failure.name));
        found.proof.tests.flaky.extend(flaky.map(|failure| failure.name));
    }
    Ok(())
}

fn broken(failures: &[Failure], base: &Run) -> Finding {
    let has_passed = |name: &str| base.passed || base.status(name) == Some(TestStatus::Passed);
    let is_new_test = |name: &str| base.named().is_some() && base.find(name).is_none();
    let mut issue = match failures {
        [one] if has_passed(&one.name) && !is_new_test(&one.name) => {
            format!("{} passed at the base, and fails now", one.name)
        }
        [one] => format!("{} fails, and did not at the base", one.name),
        _ => format!("{} tests fail, and did not at the base", failures.len()),
    };
    for Failure { name, reason, .. } in failures.iter().take(FAILURES_SHOWN) {
        let lead = if failures.len() > 1 { format!("{name}: ") } else { String::new() };
        issue += &format!("\n{lead}{reason}");
    }
    let finding = Finding::new(Rule::TestBroken, issue.trim_end());
    match &failures[0].file {
        Some(file) => finding.in_file(file),
        None => finding,
    }
}
