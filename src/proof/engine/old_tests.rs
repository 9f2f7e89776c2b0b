//! The third experiment: runs the tests as they were against the new code.

use std::collections::HashSet;

use super::controls::Control;
use super::retry::{Retried, select};
use super::suites::Suite;
use super::{Analysis, Step};
use crate::check::uses::Use;
use crate::model::{Finding, Rule, Severity, text};
use crate::proof::facts::{Listing, Observation, Status, Test, Unit};
use crate::proof::scenario::{Code, Request, Scenario, Selection, Tests};
use crate::runners::TestId;
use crate::sides::TestEdit;

/// One command's old tests on the new code, as far as they did not pass.
pub struct OldRun<'a> {
    /// The index of the edits that were undone.
    set: usize,
    suite: Suite<'a>,
    tree: Scenario,
    whole: &'a Observation,
    failed: Vec<Retried<'a>>,
}

/// An old test that does not pass on the new code.
pub struct OldFailure<'a> {
    /// The index of the edits that were undone.
    pub set: usize,
    pub test: &'a Test,
    pub status: Status,
    pub failed_at_base: bool,
    /// The change has no test of this id.
    pub is_gone: bool,
    /// It ended in an error, before it could compare anything.
    pub has_crashed: bool,
}

impl<'a> Analysis<'a> {
    /// Undoes each set of edits in turn, until one makes something fail.
    pub(super) fn try_old_tests(&mut self) -> Step<Vec<OldRun<'a>>> {
        let mut runs: Vec<OldRun> = Vec::new();
        for (set, edits) in self.subject.edited_tests.iter().enumerate() {
            let mut suites = self.suites.clone();
            if !edits.must_hold {
                suites = self.distinct_suites();
                suites.retain(|it| it.usage() == Use::Runs && !it.command.names_new_file);
            }
            for suite in suites {
                runs.extend(self.try_old_suite(set, suite)?);
                // What follows may be a final check, which fails because this one has.
                let mut failed = runs.iter().flat_map(|it| &it.failed);
                if edits.must_hold && failed.any(|it| it.status.is_failure()) {
                    return Ok(runs);
                }
            }
        }
        Ok(runs)
    }

    fn try_old_suite(&mut self, set: usize, suite: Suite<'a>) -> Step<Option<OldRun<'a>>> {
        let limit = self.limit_for(suite.id)?;
        let tree = Scenario { limit, ..Scenario::new(Code::New, Tests::Undone(set), suite.id) };
        let base = self.base(suite.id)?;
        // `--quick` may have chosen only new tests.
        if self.subject.effort.is_quick
            && base.passed()
            && base.names_all()
            && base.results.is_empty()
        {
            return Ok(None);
        }
        let Some(only) = self.edited_among(set, suite, base) else { return Ok(None) };
        let request = tree.only(only).step("the old tests on the new code");
        let whole = self.ask_patiently(request.clone())?;
        if self.hindrances.denies(whole) {
            self.leave_to_the_sandbox(set, true);
            return Ok(None);
        }
        if !self.subject.edited_tests[set].must_hold
            && self.fails_after_edited_tests(set, whole)
            && self.is_later_stage_hindered(suite, whole)?
        {
            let name = suite.name();
            self.hindrances.add(format!("how `{name}` ends after the old tests, which pass"));
            self.note_old_passes(whole, &[]);
            return Ok(None);
        }
        let only = request.scenario.only.tests();
        let mut not_passing = self.not_passing(set, suite, whole, base);
        not_passing
            .retain(|it| only.is_empty() || !it.is_named() || only.binary_search(&it.id).is_ok());
        let (mut open, unloaded): (Vec<&Test>, Vec<&Test>) =
            not_passing.into_iter().partition(|it| {
                let status = whole.status(it);
                status.is_wrong_result() || status == Status::NotRun
            });
        let mut failed: Vec<Retried> = unloaded
            .into_iter()
            .map(|test| Retried { test, status: whole.status(test), run: whole })
            .collect();
        open.sort_by_key(|test| !self.is_edited(test));
        if suite.command.is_final {
            failed.extend(open.iter().map(|test| Retried {
                test,
                status: whole.status(test),
                run: whole,
            }));
        } else if !open.is_empty() {
            failed.extend(self.retry_old_tests((&request, whole), &open)?);
        }
        self.note_old_passes(whole, &failed);
        failed.retain(|it| it.status != Status::Passed);
        Ok((!failed.is_empty()).then_some(OldRun { set, suite, tree, whole, failed }))
    }

    /// Whether the edited tests have passed, and what the command does after them has failed.
    fn fails_after_edited_tests(&self, set: usize, run: &Observation) -> bool {
        let has_run = |file: &String| run.tests().any(|it| it.test.file.as_ref() == Some(file));
        run.fails_after_its_tests() && self.subject.edited_tests[set].files.iter().all(has_run)
    }

    /// Of a slow suite, only the old tests that the edits can reach. `None` if they only add cases.
    fn edited_among(&self, set: usize, suite: Suite<'a>, base: &Observation) -> Option<Selection> {
        let is_worth_it = suite.now.is_slower_than_a_part()
            && !self.subject.edited_tests[set].must_hold
            && base.names_all();
        let Some(files) = self.files_in_reach(set, suite).filter(|_| is_worth_it) else {
            return Some(Selection::default());
        };
        let is_edited = |test: &&Test| {
            !test.sources.is_empty() || test.file.as_ref().is_some_and(|it| files.contains(&it))
        };
        (!files.is_empty()).then(|| select(base.tests().map(|it| &it.test).filter(is_edited)))
    }

    /// A test that fails only after another is no flaky one, if it does so each time.
    fn retry_old_tests(
        &mut self,
        first: (&Request, &'a Observation),
        tests: &[&'a Test],
    ) -> Step<Vec<Retried<'a>>> {
        let mut retried = self.retry(first, tests)?;
        let (request, whole) = first;
        let has_failed_with_others =
            |it: &Retried| it.test.can_run_alone && whole.status(it.test).is_wrong_result();
        if retried.iter().all(|it| it.status == Status::Passed)
            && retried.iter().any(has_failed_with_others)
        {
            let run = self.ask_patiently(request.scenario.attempt(1).detail(&request.what))?;
            for one in retried.iter_mut().filter(|it| has_failed_with_others(it)) {
                *one = Retried { test: one.test, status: run.status(one.test), run };
            }
        }
        Ok(retried)
    }

    /// What does not pass in `old`, and might have. What fails on the change too is judged already.
    fn not_passing(
        &self,
        set: usize,
        suite: Suite<'a>,
        old: &'a Observation,
        base: &'a Observation,
    ) -> Vec<&'a Test> {
        let now = suite.now;
        let fails_now = |test: &Test| match now.find(&test.id) {
            Some(result) => result.status.is_failure(),
            None => now
                .failures()
                .any(|it| it.test.is_written_as(test) && old.find(&it.test.id).is_none()),
        };
        let is_added = |test: &Test| {
            base.find(&test.id).is_none()
                && self.subject.sources(test).any(|it| it.edit == TestEdit::Added)
        };
        let reported =
            old.failures().map(|it| &it.test).filter(|it| !fails_now(it) && !is_added(it));
        let (files, mut tests): (Vec<&Test>, Vec<&Test>) =
            reported.partition(|it| it.unit == Unit::File);
        let reported_count = tests.len();
        let is_unseen = |test: &&Test| match old.status(test) {
            Status::Skipped => {
                old.is_confined && test.may_be_affected && now.status(test) == Status::Passed
            }
            _ if old.find(&test.id).is_some() => false,
            // All tests of a file fall with it, and only those that were edited had to change.
            Status::NotLoaded => self.is_edited(test),
            Status::NotRun => now.listing == Listing::Complete,
            status => status.is_failure(),
        };
        let at_base =
            base.tests().filter(|it| it.status.has_run() || old.status(&it.test) == Status::NotRun);
        tests.extend(at_base.map(|it| &it.test).filter(|it| !fails_now(it)).filter(is_unseen));
        if tests.len() == reported_count {
            let is_new_file = |test: &&Test| {
                let mut added = self.subject.written.iter().filter(|it| it.before.is_none());
                !base.tests().any(|it| it.test.file == test.file)
                    && added.any(|it| it.after.as_ref().map(|now| &now.file) == test.file.as_ref())
            };
            tests.extend(files.iter().find(|it| !is_new_file(it)));
        }

        let must_hold = self.subject.edited_tests[set].must_hold;
        // Without the new tests a command may fail on its coverage, or for finding none.
        let may_be_coverage = !must_hold && !old.fails_after_its_tests();
        let has_only_passes = old.names_all() && (may_be_coverage || old.ran() == 0);
        let is_excused = has_only_passes || (old.is_unknown_command && !must_hold);
        let names_no_failure = tests.is_empty() && old.failures().next().is_none();
        if names_no_failure && !old.passed() && now.passed() && !is_excused {
            tests.push(&suite.command.as_test);
        }
        tests
    }

    fn is_edited(&self, test: &Test) -> bool {
        self.subject
            .sources(test)
            .any(|it| it.checks_less || matches!(it.edit, TestEdit::Edited | TestEdit::Removed))
    }

    /// Notes the written tests whose old form has passed in every case.
    fn note_old_passes(&mut self, whole: &'a Observation, retried: &[Retried]) {
        let (passed, failed): (Vec<&Retried>, Vec<&Retried>) =
            retried.iter().partition(|it| it.status == Status::Passed);
        let passed_again: HashSet<&TestId> = passed.iter().map(|it| &it.test.id).collect();
        let tests = whole.tests().filter(|it| it.status == Status::Passed).map(|it| &it.test);
        for test in tests.chain(passed.iter().map(|it| it.test)) {
            test.sources.iter().for_each(|it| _ = self.out.old_forms.entry(*it).or_insert(true));
        }
        let failing =
            whole.failures().map(|it| &it.test).filter(|it| !passed_again.contains(&it.id));
        for test in failing.chain(failed.iter().map(|it| it.test)) {
            self.out.old_forms.extend(test.sources.iter().map(|it| (*it, false)));
        }
        let holds = self.out.old_tests_hold.get_or_insert(true);
        *holds &= failed.is_empty();
    }

    /// The failures that the new code has caused, and neither the sandbox nor the copy.
    pub(super) fn confirm_old_failures(
        &mut self,
        runs: Vec<OldRun<'a>>,
    ) -> Step<Vec<OldFailure<'a>>> {
        let mut failures = Vec::new();
        for run in runs {
            let (set, suite) = (run.set, run.suite);
            let base = self.base_of(suite.id, run.failed.iter().map(|it| it.test))?;
            for (failure, control) in self.control_old_failures(&run, base)? {
                let Retried { test, status, .. } = failure;
                let failed_at_base = base.status(test).is_failure()
                    && !(test.unit == Unit::Command && suite.command.names_new_file);
                let is_gone = test.is_named() && suite.now.find(&test.id).is_none();
                // A test that was marked as failing objects to passing.
                let is_unmarked = base.status(test) == Status::Skipped
                    && suite.now.status(test) == Status::Passed
                    && self.subject.sources(test).any(|it| it.keeps_body);
                let edits = &self.subject.edited_tests[set];
                let is_later_stage =
                    test.unit == Unit::Command && self.fails_after_edited_tests(set, run.whole);
                let is_decisive = failed_at_base
                    || self.is_edited(test)
                    || (!test.is_named() && !is_later_stage)
                    || (test.may_be_affected && edits.must_keep_results);
                match control {
                    _ if is_unmarked => {}
                    Control::Hindered => self.leave_to_the_sandbox(set, is_decisive),
                    Control::Flaky(failing) if is_decisive || edits.must_hold => {
                        self.cannot_check(set, &format!("{} is flaky", test.name), failing);
                    }
                    Control::Flaky(_) => self.out.proof.tests.flaky.push(test.name.clone()),
                    Control::FailsInCopy(copy) => {
                        self.cannot_check(set, "the commands fail there even as they are", copy);
                    }
                    _ if status == Status::NotRun => {
                        self.cannot_check(set, "a command gave no answer", failure.run)
                    }
                    _ if base.status(test) == Status::NotRun
                        || (base.was_stopped() && !test.is_named()) =>
                    {
                        self.cannot_check(set, "the base gave no answer", base);
                    }
                    _ if status.is_failure() => {
                        let has_crashed = failure.run.has_crashed(test);
                        failures.push(OldFailure {
                            set,
                            test,
                            status,
                            failed_at_base,
                            is_gone,
                            has_crashed,
                        });
                    }
                    _ => {}
                }
            }
        }
        Ok(failures)
    }

    /// Each failure is held against the tree on which that test passes: the change, or else the base.
    fn control_old_failures(
        &mut self,
        run: &OldRun<'a>,
        base: &'a Observation,
    ) -> Step<Vec<(Retried<'a>, Control<'a>)>> {
        let (suite, mut rest) = (run.suite, run.failed.clone());
        let mut all = Vec::new();
        for (own, passes) in
            [(Scenario::change(suite.id), suite.now), (Scenario::base(suite.id), base)]
        {
            let has_control = |it: &mut Retried| {
                let is_plain = it.test.is_named() || it.test.unit == Unit::Command;
                is_plain && !suite.command.is_final && passes.status(it.test) == Status::Passed
            };
            let failed: Vec<Retried> = rest.extract_if(.., has_control).collect();
            let controls = self.control(&own, &run.tree, &failed)?;
            for (mut failure, mut control) in failed.into_iter().zip(controls) {
                if matches!(control, Control::NeedsOthers) {
                    if run.whole.status(failure.test) == Status::Passed {
                        continue;
                    }
                    // How it fails without the others says nothing about the code.
                    (failure.status, failure.run) = (run.whole.status(failure.test), run.whole);
                    let whole = Scenario { is_confined: run.whole.is_confined, ..own.clone() };
                    let whole = self.ask(whole.detail("all tests, unaltered"))?;
                    if whole.status(failure.test) != Status::Passed {
                        self.hindrances.add_control(whole);
                        control = Control::Hindered;
                    }
                }
                all.push((failure, control));
            }
        }
        for failure in rest {
            let copy = self.change_in_copy(suite.id)?;
            self.hindrances.add_refusals(&failure.run.refused);
            all.push((
                failure,
                match copy.passes() < suite.now.passes() && copy.passes() == 0 {
                    true => Control::FailsInCopy(copy),
                    false if suite.now.passed() && !copy.passed() && !failure.test.is_named() => {
                        Control::FailsInCopy(copy)
                    }
                    false if failure.run.refused.is_empty() => Control::Passes,
                    false => Control::Hindered,
                },
            ));
        }
        Ok(all)
    }

    fn leave_to_the_sandbox(&mut self, set: usize, is_decisive: bool) {
        let edits = &self.subject.edited_tests[set];
        let names = text::listed(&edits.files);
        self.hindrances.add(format!("whether the old tests in {names} pass on the new code"));
        self.out.old_tests_hold = Some(false);
        if edits.must_hold {
            self.out.ask(set, Rule::TestsBent);
        } else {
            self.hindrances.is_decisive |= is_decisive;
        }
    }

    /// Where the edits need somebody's word anyway, that word settles it.
    fn cannot_check(&mut self, set: usize, why: &str, run: &Observation) {
        let edits = &self.subject.edited_tests[set];
        let names = text::listed(&edits.files);
        let issue = format!(
            "the edits to {names} could not be checked in a clean copy: {why}\n{}",
            run.summary
        );
        let finding = Finding::new(Rule::TrialUnclear, issue);
        if edits.must_hold {
            self.out.ask(set, Rule::TestsBent);
            self.add(finding.with_severity(Severity::Medium));
        } else {
            self.add(finding);
        }
    }
}
