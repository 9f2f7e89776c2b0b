//! Runs the tests as they were against the new code, and says which fail and how they did at the base.

use std::rc::Rc;

use super::controls;
use super::lab::{Controls, Lab, Trial};
use super::run::{Run, Witness, tests_of};
use super::sides::{Edits, is_result_of};
use crate::check::uses::Use;
use crate::model::{Kind, Result};
use crate::runners::{self, TestResult, TestStatus};

const WHAT: &str = "the old tests on the new code";

/// An old test that does not pass on the new code.
pub struct OldFailure {
    pub witness: Witness,
    pub failed_at_base: bool,
    /// A name is missing or the code does not build, so no result was compared.
    pub lacks_a_name: bool,
    /// The change has taken the test out.
    pub is_removed: bool,
}

/// How much is run, and how much it counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Every command, each of which must pass as a whole.
    Everything,
    /// Only the tests that the edits can have altered.
    AffectedTests,
}

/// What the old tests did on the new code.
#[derive(Default)]
pub struct OldFailures {
    pub failures: Vec<OldFailure>,
    /// Those that did not pass, perhaps only because of the sandbox.
    pub hindered: Vec<OldFailure>,
}

/// The failures on a tree. The inner error is the account of a run that gave no answer.
pub fn on(lab: &mut Lab, tree: &Edits, scope: Scope) -> Result<Result<OldFailures, String>> {
    let mut checks: Vec<usize> = (0..lab.now.len()).collect();
    if scope == Scope::AffectedTests {
        checks = lab.telling_checks();
        checks.retain(|at| lab.use_of(*at) == Use::Runs && !names_a_new_file(lab, *at));
    }
    let mut all = OldFailures::default();
    for check in checks {
        let mut only = Vec::new();
        if scope == Scope::AffectedTests && lab.subject.policy.proves {
            only =
                lab.base(check)?.all().filter(|test| lab.sides.may_affect(test)).cloned().collect();
        }
        let old = lab.run(tree, Trial { what: WHAT, check, only, ..Trial::default() })?;
        if old.timed_out {
            return Ok(Err(old.account.clone()));
        }
        let mut found = failures_in(lab, check, &old, scope)?;
        let again = drop_flaky(lab, tree, check, &mut found)?;
        let has_failed = !found.is_empty();
        if lab.confines(tree) {
            all.hindered.extend(take_hindered(
                lab,
                tree,
                check,
                (&old, again.as_deref()),
                &mut found,
            )?);
        }
        all.failures.extend(found);
        // What follows may be a final check, which fails because this one has.
        if scope == Scope::Everything && has_failed {
            break;
        }
    }
    Ok(Ok(all))
}

/// Takes out the failures that may be the sandbox's. A test that it made skip is one of them.
fn take_hindered(
    lab: &mut Lab,
    tree: &Edits,
    check: usize,
    (old, again): (&Run, Option<&Run>),
    failures: &mut Vec<OldFailure>,
) -> Result<Vec<OldFailure>> {
    let mut skipped = Vec::new();
    for test in old.with_status(TestStatus::Skipped) {
        let (witness, at_base) = (Witness::test(check, test), lab.base(check)?.status(&test.name));
        if at_base.is_some_and(|status| status != TestStatus::Skipped) && lab.sides.may_affect(test)
        {
            let failed_at_base = at_base == Some(TestStatus::Failed);
            skipped.push(OldFailure {
                witness,
                failed_at_base,
                lacks_a_name: false,
                is_removed: false,
            });
        }
    }
    let witnesses: Vec<&Witness> = failures.iter().chain(&skipped).map(|it| &it.witness).collect();
    let old = controls::narrowest(old, again, &witnesses);
    let mut names = controls::refused_tests(lab, tree, old, &witnesses)?;

    // An empty HOME refuses nothing.
    let is_edited =
        |test: &TestResult| lab.sides.edited_tests.iter().any(|(was, _)| is_result_of(test, was));
    let is_expected = |it: &OldFailure| {
        let has_weight = it.failed_at_base || lab.subject.policy.kind == Some(Kind::Refactor);
        (it.lacks_a_name || !has_weight)
            && lab.controls != Controls::Always
            && lab.subject.policy.proves
            && it.witness.test.as_ref().is_some_and(is_edited)
    };
    let now = lab.now[check].clone();
    let (expected, doubtful): (Vec<&OldFailure>, Vec<&OldFailure>) = failures
        .iter()
        .filter(|it| old.refused.is_empty() && now.passes(&it.witness))
        .partition(|it| is_expected(it));
    if !expected.is_empty() {
        lab.controls = Controls::SomeLeftOut;
    }
    let doubtful = doubtful.into_iter().chain(&skipped).map(|it| &it.witness);
    let doubtful: Vec<&Witness> =
        doubtful.filter(|it| now.passes(it) && !names.contains(&it.name)).collect();
    if !doubtful.is_empty() && !lab.check(check).is_final {
        let control = controls::in_sandbox(lab, &doubtful)?;
        for witness in doubtful.into_iter().filter(|it| !control.passes(it)) {
            if lab.change_in_copy(check)?.passes(witness) {
                lab.hindrances.add_control(&control);
                names.insert(witness.name.clone());
            }
        }
    }
    skipped.retain(|it| names.contains(&it.witness.name));
    Ok(failures.extract_if(.., |it| names.contains(&it.witness.name)).chain(skipped).collect())
}

/// The account of a command that fails in a copy even with the new tests, if one of these does.
pub fn fails_in_any_copy(lab: &mut Lab, failures: &[OldFailure]) -> Result<Option<String>> {
    let Some(last) = failures.iter().map(|failure| failure.witness.check).max() else {
        return Ok(None);
    };
    for check in 0..=last {
        let own: Vec<&Witness> =
            failures.iter().map(|it| &it.witness).filter(|it| it.check == check).collect();
        if own.is_empty() && !lab.check(last).is_final {
            continue;
        }
        let (now, copy) = (lab.now[check].clone(), lab.change_in_copy(check)?);
        let is_lost = |witness: &&Witness| now.passes(witness) && !copy.passes(witness);
        if own.iter().any(is_lost) || copy.unloaded().len() > now.unloaded().len() {
            return Ok(Some(copy.account.clone()));
        }
    }
    Ok(None)
}

fn names_a_new_file(lab: &Lab, check: usize) -> bool {
    let mut new_files = lab.subject.change.files.iter().filter(|file| file.before.is_none());
    new_files.any(|file| lab.check(check).command.text.contains(&file.path.to_string()))
}

fn failures_in(lab: &mut Lab, check: usize, old: &Run, scope: Scope) -> Result<Vec<OldFailure>> {
    let now = lab.now[check].clone();
    let failed: Vec<&TestResult> = old.with_status(TestStatus::Failed).collect();
    if failed.is_empty() && old.unloaded().is_empty() {
        return failure_of_command(lab, check, old, scope).map(Vec::from_iter);
    }
    let (base, sides) = (lab.base(check)?, lab.sides);
    let is_removed = |test: &TestResult| {
        let removed = sides.edited_tests.iter().filter(|(_, now)| now.is_none());
        now.find(&test.name).is_none()
            && removed.map(|(old, _)| old).any(|it| is_result_of(test, it))
    };
    let mut failures = Vec::new();
    for test in failed.into_iter().filter(|test| now.status(&test.name) != Some(TestStatus::Failed))
    {
        let failed_at_base = match base.status(&test.name) {
            Some(status) => status == TestStatus::Failed,
            None if sides.new_tests.iter().any(|case| is_result_of(test, case)) => continue,
            None => !base.passed,
        };
        failures.push(OldFailure {
            witness: Witness::test(check, test),
            failed_at_base,
            lacks_a_name: runners::says_name_is_missing(&test.reason),
            is_removed: is_removed(test),
        });
    }
    let is_old_file = |file: &String| lab.subject.change.before.get(file).is_some();
    let mut unloaded = old.unloaded().iter().filter(|it| {
        it.file.as_ref().is_none_or(is_old_file)
            && !now.unloaded().iter().any(|too| too.name == it.name)
    });
    let Some(first) = unloaded.next() else { return Ok(failures) };

    // All tests of a file fall with it, and only those that were edited had to change.
    let known = failures.len();
    for test in base.all().filter(|test| old.find(&test.name).is_none()) {
        if sides.edited_tests.iter().any(|(was, _)| is_result_of(test, was)) {
            failures.push(OldFailure {
                witness: Witness::test(check, test),
                failed_at_base: test.status == TestStatus::Failed,
                lacks_a_name: true,
                is_removed: is_removed(test),
            });
        }
    }
    if failures.len() == known {
        failures.push(OldFailure {
            witness: Witness { check, test: None, name: first.name.clone() },
            failed_at_base: base.unloaded().iter().any(|it| it.name == first.name),
            lacks_a_name: true,
            is_removed: first
                .file
                .as_ref()
                .is_some_and(|it| lab.subject.change.after.get(it).is_none()),
        });
    }
    Ok(failures)
}

/// For a command that names no failing test.
fn failure_of_command(
    lab: &mut Lab,
    check: usize,
    old: &Run,
    scope: Scope,
) -> Result<Option<OldFailure>> {
    // With some tests left out a command may fail on its coverage, or for finding none.
    let is_partial = old.tests.as_ref().is_some_and(|tests| {
        !tests.is_cut_short && (scope == Scope::AffectedTests || tests.ran() == 0)
    });
    let is_new_command = scope == Scope::AffectedTests
        && crate::regex!(
            r"No rule to make target|Missing script|does not contain recipe|No such file"
        )
        .is_match(&old.output);
    if old.passed || !lab.now[check].passed || is_partial || is_new_command {
        return Ok(None);
    }
    Ok(Some(OldFailure {
        witness: Witness::command(check, lab.check(check)),
        failed_at_base: !names_a_new_file(lab, check) && !lab.base(check)?.passed,
        lacks_a_name: runners::says_name_is_missing(&old.output),
        is_removed: false,
    }))
}

/// Returns the repeat that this took.
fn drop_flaky(
    lab: &mut Lab,
    tree: &Edits,
    check: usize,
    failures: &mut Vec<OldFailure>,
) -> Result<Option<Rc<Run>>> {
    let compared: Vec<&Witness> =
        failures.iter().filter(|it| !it.lacks_a_name).map(|it| &it.witness).collect();
    if compared.is_empty() || lab.check(check).is_final {
        return Ok(None);
    }
    let trial =
        Trial { what: WHAT, check, only: tests_of(compared), is_detail: true, ..Trial::default() };
    let again = lab.run(tree, trial)?;
    failures.retain(|failure| failure.lacks_a_name || !again.passes(&failure.witness));
    Ok(Some(again))
}
