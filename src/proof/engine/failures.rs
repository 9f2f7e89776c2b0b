//! Sorts what fails on the change into old failures, flaky tests, and what the change broke.

use std::collections::HashSet;

use super::retry::WHOLE_RETRIES;
use super::suites::{Suite, condition_failed, is_empty};
use super::{Analysis, Step};
use crate::check::uses::Use;
use crate::model::{Finding, Rule, Severity, text};
use crate::proof::facts::{
    Cause, Ending, Listing, Observation, Source, Status, Test, TestResult, Unit,
};
use crate::proof::scenario::Scenario;
use crate::runners::{self, TestId};
use crate::sides::TestEdit;

const FAILURES_SHOWN: usize = 20;
/// So many old failures are no sign of a wrong command, however few tests pass.
const FEW_FAILURES: usize = 10;

/// A test, a file that did not load, an error outside tests, or a command that failed with none.
#[derive(Clone, Copy)]
struct Failure<'a> {
    test: &'a Test,
    status: Status,
    reason: &'a str,
}

/// What the base says of a failure.
#[derive(PartialEq)]
enum Age {
    Old,
    New,
    Unknown,
}

impl<'a> Analysis<'a> {
    /// Judges a command that failed on the change, or in which something did.
    pub(super) fn check_failures(&mut self, suite: Suite<'a>) -> Step {
        let now = suite.now;
        let must_pass = !suite.may_have_old_failures() || suite.usage() != Use::Runs;
        let is_unmet = must_pass && !now.passed() && now.missing_tool.is_none();
        if is_unmet || (!suite.may_have_old_failures() && !now.passed()) {
            self.add(condition_failed(suite));
            if now.listing != Listing::Complete {
                return Ok(());
            }
        } else if is_empty(now) {
            return Ok(());
        }
        let base = self.base_for_failures(suite)?;
        if let Some((tool, how)) = now.missing_tool.as_ref().filter(|_| base.missing_tool.is_some())
        {
            let finding = Finding::new(
                Rule::TrialUnclear,
                format!("`{tool}` is not installed\n{}", now.summary),
            );
            self.add(finding.suggest(format!("install it: {how}")));
            return Ok(());
        }
        let all = failures(suite, now, base);
        let of_age = |age: Age| -> Vec<Failure> {
            all.iter().filter(|it| self.age(it, now, base) == age).copied().collect()
        };
        let (old, mut new, unknown) = (of_age(Age::Old), of_age(Age::New), of_age(Age::Unknown));
        self.out.proof.tests.already_failing.extend(old.iter().map(|it| it.test.name.clone()));
        if must_pass && !now.passed() {
            // It has to pass, flaky or not, and that it has failed as a whole is said already.
            new.retain(|it| it.test.is_named());
            self.report_broken(&new, base);
            return Ok(());
        }
        if let Some(finding) = self.lacks_a_file().filter(|_| now.source == Source::Copy) {
            self.add(finding);
            return Ok(());
        }
        self.set_aside_shared_causes(&mut new, &old, base);
        let is_uncopied = |it: &mut Failure| {
            it.status == Status::Failed(Cause::IgnoredFile) && now.source == Source::Copy
        };
        let uncopied: Vec<Failure> = new.extract_if(.., is_uncopied).collect();
        if let Some(first) = uncopied.first() {
            let issue = "could not be tried in a clean copy, which lacks a file that git ignores";
            let issue = format!("{} {issue}\n{}", names(&uncopied), first.reason);
            let path = runners::missing_path(first.reason).unwrap_or_default();
            let advice = format!("add the line `/{path}` to .worktreeinclude");
            self.add(Finding::new(Rule::TrialUnclear, issue).suggest(advice));
        }
        let broken = self.retry_whole(suite, base, new)?;
        self.report_broken(&broken, base);
        if !broken.is_empty() {
            return Ok(());
        }
        if now.passes() == 0 && (!old.is_empty() || !unknown.is_empty()) {
            self.cannot_tell(format!(
                "no test could be seen to pass, at the base either\n{}",
                now.summary
            ));
        } else if !unknown.is_empty() {
            let issue = format!("whether {} failed before is not known", names(&unknown));
            self.cannot_tell(format!("{issue}\n{}", base.summary));
        } else if !old.is_empty() {
            self.excuse(suite, &old)?;
        }
        Ok(())
    }

    /// A run of just their files will do if each failure is of a new test, or came there for the same
    /// reason. Before an old test is held against the change, all run.
    fn base_for_failures(&mut self, suite: Suite<'a>) -> Step<&'a Observation> {
        let base = self.base(suite.id)?;
        let is_settled = |now: &TestResult| match base.find(&now.test.id) {
            _ if !base.has_observed(&now.test) => false,
            Some(was) => {
                was.status.is_failure() && runners::is_same_cause(&was.reason, &now.reason)
            }
            None => self.subject.sources(&now.test).any(|it| it.edit == TestEdit::Added),
        };
        let mut failures = suite.now.failures().peekable();
        if failures.peek().is_some() && failures.all(is_settled) {
            Ok(base)
        } else {
            self.fresh_base(suite.id)
        }
    }

    /// A pass in the user's checkout may rest on what an earlier run left there. Where the copy has
    /// given reason to doubt it, the copy's run counts.
    pub(super) fn check_clean_copy(&mut self) -> Step {
        for suite in self.suites.clone() {
            if suite.now.source != Source::Caller || !self.lost_tests_in.contains(&suite.id) {
                continue;
            }
            let (copy, base) = (self.change_in_copy(suite.id)?, self.fresh_base(suite.id)?);
            let mut broken = failures(suite, copy, base);
            broken.retain(|it| {
                let has_passed = |run: &Observation| run.status(it.test) == Status::Passed;
                it.test.is_named()
                    && it.status.is_wrong_result()
                    && has_passed(base)
                    && has_passed(suite.now)
            });
            let broken = self.retry_whole(suite, base, broken)?;
            self.report_broken(&broken, base);
        }
        Ok(())
    }

    fn age(&self, failure: &Failure, now: &Observation, base: &Observation) -> Age {
        let test = failure.test;
        if test.unit == Unit::Command {
            return age_of_command(now, base);
        }
        let is_written = self.subject.sources(test).any(|it| it.edit != TestEdit::Kept);
        let own_file_is_unloaded =
            || base.unloaded().any(|it| it.test.file.is_some() && it.test.file == test.file);
        let is_moved_here = |was: &TestResult| {
            was.test.is_written_as(test)
                && now.find(&was.test.id).is_none()
                && runners::is_same_cause(&was.reason, failure.reason)
        };
        let fails_otherwise =
            |was: &TestResult| was.status.is_failure() && was.reason != failure.reason;
        match base.status(test) {
            Status::Absent if !is_written && base.failures().any(is_moved_here) => Age::Old,
            // A row may be known by its place, which another has taken.
            _ if is_written
                && test.id != test.function
                && base.find(&test.id).is_some_and(fails_otherwise) =>
            {
                Age::Unknown
            }
            _ if base.find(&test.id).is_some_and(|it| it.status.is_failure()) => Age::Old,
            // A run names each of its failures, even where it does not name its passes.
            _ if is_written || !test.is_named() => Age::New,
            Status::NotLoaded if own_file_is_unloaded() => Age::Old,
            Status::NotLoaded | Status::Hung => Age::Unknown,
            Status::NotRun if base.broke_off() || base.unnamed_failed > 0 => Age::Unknown,
            _ => Age::New,
        }
    }

    /// A new test that dies as an old one does at the base, say for want of a server, shows nothing.
    fn set_aside_shared_causes(
        &mut self,
        new: &mut Vec<Failure<'a>>,
        old: &[Failure],
        base: &Observation,
    ) {
        let causes: HashSet<&str> = old.iter().map(|it| it.reason).collect();
        let is_shared = |failure: &mut Failure| {
            failure.test.is_named()
                && base.find(&failure.test.id).is_none()
                && failure.status != Status::Failed(Cause::Assertion)
                && causes.iter().any(|cause| runners::is_same_cause(cause, failure.reason))
        };
        let untried: Vec<Failure> = new.extract_if(.., is_shared).collect();
        if let Some(first) = untried.first() {
            self.cannot_tell(format!(
                "{} could not be tried: older tests fail in the same way at the base\n{}",
                names(&untried),
                first.reason
            ));
        }
    }

    /// Those of `new` that the change has broken. The whole command runs again, since a test that the
    /// change breaks through another is not flaky. Nor is a suite that is red in every run.
    fn retry_whole(
        &mut self,
        suite: Suite<'a>,
        base: &'a Observation,
        new: Vec<Failure<'a>>,
    ) -> Step<Vec<Failure<'a>>> {
        let (mut always, mut ever) = (new.clone(), new);
        for attempt in 1..=WHOLE_RETRIES {
            if ever.is_empty() {
                break;
            }
            let again =
                self.ask(Scenario::change(suite.id).attempt(attempt).step("the change again"))?;
            always.retain(|it| again.status(it.test) != Status::Passed);
            let mut red = failures(suite, again, base);
            red.retain(|it| {
                self.age(it, again, base) == Age::New && base.find(&it.test.id).is_some()
            });
            if always.is_empty() && red.is_empty() && !again.was_stopped() {
                self.out.proof.tests.flaky.extend(ever.iter().map(|it| it.test.name.clone()));
                return Ok(Vec::new());
            }
            let known: HashSet<&TestId> = ever.iter().map(|it| &it.test.id).collect();
            red.retain(|it| !known.contains(&it.test.id));
            ever.extend(red);
        }
        if !always.is_empty() || ever.is_empty() {
            return Ok(always);
        }
        // Another test fails each time. That is the change's doing only if the base is steady.
        for attempt in 1..=WHOLE_RETRIES {
            let again =
                self.ask(Scenario::base(suite.id).attempt(attempt + 1).step("the base again"))?;
            let is_old = |test: &Test| base.status(test).is_failure();
            if again.broke_off() != base.broke_off() || !again.failures().all(|it| is_old(&it.test))
            {
                let issue = "other tests fail in each run, and the base is not steady either";
                self.cannot_tell(format!("{issue}: {}", names(&ever)));
                return Ok(Vec::new());
            }
        }
        Ok(ever)
    }

    /// A failure at the base excuses that test and nothing else.
    fn excuse(&mut self, suite: Suite<'a>, old: &[Failure]) -> Step {
        // What fails in a copy for want of something that only the checkout has may have passed before.
        if suite.now.source == Source::Caller {
            let copy = self.change_in_copy(suite.id)?;
            let fails_alike = |it: &Failure| match copy.find(&it.test.id) {
                Some(there) => runners::is_same_cause(&there.reason, it.reason),
                None => copy.status(it.test) == it.status,
            };
            if copy.passes() == 0 || !old.iter().all(fails_alike) {
                let issue = format!("whether {} failed before is not known", names(old));
                self.cannot_tell(format!(
                    "{issue}: a clean copy runs the tests otherwise\n{}",
                    copy.summary
                ));
                return Ok(());
            }
        }
        let name = suite.name();
        if old.len() > suite.now.passes().max(FEW_FAILURES) {
            let issue = format!(
                "most tests fail, at the base too ({} of {}), so `{name}` may not be how they are run\n{}: {}",
                old.len(),
                old.len() + suite.now.passes(),
                old[0].test.name,
                old[0].reason
            );
            let advice =
                "if it is not, name the command with --verify, or as `command` under [test]";
            self.is_evidence_unknown = true;
            self.add(
                Finding::new(Rule::TrialUnclear, issue)
                    .with_severity(Severity::Medium)
                    .suggest(advice),
            );
        }
        for Failure { test, .. } in old.iter().filter(|it| it.test.unit == Unit::File) {
            let reason = format!(
                "the tests in {} did not run: it does not load at the base either",
                test.name
            );
            self.not_run(test.file.as_ref(), reason);
        }
        if suite.now.is_cut_short {
            self.not_run(
                None,
                format!("`{name}` crashes, as it does at the base, so its later tests did not run"),
            );
        } else if old.iter().any(|it| it.test.unit == Unit::Command) {
            self.not_run(
                None,
                format!("`{name}` fails after its tests pass, as it does at the base"),
            );
        } else if suite.command.may_stop_early {
            self.not_run(None, format!("`{name}` fails at the base too, so if it runs anything after these tests, that did not run"));
        }
        Ok(())
    }

    fn report_broken(&mut self, failures: &[Failure], base: &Observation) {
        let mut issue = match failures {
            [] => return,
            [Failure { test, .. }] if base.status(test) == Status::Passed => {
                format!("{} passed at the base, and fails now", test.name)
            }
            [Failure { test, .. }] => format!("{} fails, and did not at the base", test.name),
            _ => format!("{} tests fail, and did not at the base", failures.len()),
        };
        for Failure { test, reason, .. } in failures.iter().take(FAILURES_SHOWN) {
            let lead = if failures.len() > 1 { format!("{}: ", test.name) } else { String::new() };
            issue += &format!("\n{lead}{reason}");
        }
        let finding = Finding::new(Rule::TestBroken, issue.trim_end());
        self.add(Finding { file: failures[0].test.file.clone(), ..finding });
        self.out.proof.tests.broken.extend(failures.iter().map(|it| it.test.name.clone()));
    }
}

/// The command is among them when what it names does not account for its failure.
fn failures<'a>(suite: Suite<'a>, run: &'a Observation, base: &Observation) -> Vec<Failure<'a>> {
    let named =
        run.failures().map(|it| Failure { test: &it.test, status: it.status, reason: &it.reason });
    let mut all: Vec<Failure> = named.collect();
    let hides_failures = base.passed() && base.failures().next().is_some();
    if !run.passed()
        && (all.is_empty() || run.broke_off() || run.unnamed_failed > 0 || hides_failures)
    {
        let test = &suite.command.as_test;
        all.push(Failure { test, status: run.status(test), reason: &run.summary });
    }
    all
}

fn age_of_command(now: &Observation, base: &Observation) -> Age {
    let shape = |run: &Observation| (run.listing, run.is_cut_short, run.ran() > 0);
    match base.ending {
        Ending::Passed => Age::New,
        Ending::Failed(_) if is_empty(base) || now.unnamed_failed > base.unnamed_failed => Age::New,
        Ending::Failed(_) if now.unnamed_failed > 0 || now.listing == Listing::Unread => {
            if base.passes() > 0 && now.passes() == 0 { Age::New } else { Age::Unknown }
        }
        Ending::Failed(_) if shape(now) != shape(base) => {
            if base.passes() > 0 {
                Age::New
            } else {
                Age::Unknown
            }
        }
        // The base may never have got to what fails now.
        Ending::Failed(_) if !now.is_cut_short && base.failures().next().is_some() => Age::Unknown,
        Ending::Failed(_) => Age::Old,
        _ => Age::Unknown,
    }
}

fn names(failures: &[Failure]) -> String {
    text::listed(failures.iter().map(|it| &it.test.name))
}
