//! The fourth experiment: which tests pass now, and do not with the old code?

use std::collections::HashSet;

use super::controls::Control;
use super::retry::{Retried, by_function, select};
use super::suites::Suite;
use super::{Analysis, Step};
use crate::check::uses::Use;
use crate::model::{Kind, text};
use crate::proof::facts::{Listing, Observation, Source, Status, Test, Unit};
use crate::proof::scenario::{Code, Request, Scenario, Tests};
use crate::proof::subject::EditedTests;
use crate::runners::{self, TestId};
use crate::sides::TestEdit;

pub const ON_OLD_CODE: &str = "the new tests on the old code";
/// Tests that fail on the old code run again in at most so many groups, each function in its own
/// if there are no more. One that another has dragged down passes then.
pub const GROUPS: usize = 5;

/// A test that passes now, and did not with the old code.
#[derive(Clone)]
pub struct Candidate<'a> {
    pub suite: Suite<'a>,
    /// How it did on the old code.
    pub old: Retried<'a>,
    tree: Scenario,
    pub status: EvidenceStatus,
}

/// What a candidate is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EvidenceStatus {
    Evidence,
    /// It only lacked a name before, and has yet to notice a knock-out.
    LackedName,
    /// The same, where nothing can be knocked out. It counts.
    Weak,
    /// It notices no knock-out, or executes no changed function.
    Shallow,
    /// It needs a new name, and passes with the edited functions as they were.
    PassesBefore,
    /// It passes and fails on one tree, or passes only after other tests.
    Flaky,
    Unknown,
}

impl Candidate<'_> {
    /// Whether it speaks for the change.
    pub fn counts(&self) -> bool {
        matches!(self.status, EvidenceStatus::Evidence | EvidenceStatus::Weak)
    }

    /// Whether it does, or still may.
    pub fn is_open(&self) -> bool {
        self.counts() || self.status == EvidenceStatus::LackedName
    }
}

impl<'a> Analysis<'a> {
    /// Runs the new tests on the old code.
    pub(super) fn find_candidates(&mut self) -> Step<Vec<Candidate<'a>>> {
        let subject = self.subject;
        // Prose can be the very thing that a feature is, and a test may read it.
        let may_be_seen =
            subject.changes_code || self.claim.needs_evidence || subject.changes_tests;
        let (mut all, mut tried) = (Vec::new(), HashSet::new());
        if !subject.changes_more_than_tests || !may_be_seen {
            return Ok(all);
        }
        let flaky: HashSet<String> = self.out.proof.tests.flaky.iter().cloned().collect();
        for suite in self.distinct_suites() {
            self.note_untried_tests(suite);
            let mut tests = suite.passing();
            tests.retain(|test| tried.insert(&test.id) && !flaky.contains(&test.name));
            if tests.is_empty() {
                continue;
            }
            all.extend(self.try_suite(suite, tests)?);
        }
        Ok(all)
    }

    /// The likeliest of a suite's passing tests go first, and as a rule no others are needed.
    fn try_suite(
        &mut self,
        suite: Suite<'a>,
        mut tests: Vec<&'a Test>,
    ) -> Step<Vec<Candidate<'a>>> {
        let (subject, base) = (self.subject, self.base(suite.id)?);
        // A linter that objects to the new tests beside the old code says nothing of the change.
        let may_differ = subject.changes_tests && suite.usage() == Use::Runs;
        let is_likely = |test: &mut &Test| {
            base.status(test) != Status::Passed
                || (may_differ && (self.is_written(test) || self.is_new_case(test)))
        };
        let mut likely: Vec<&Test> = tests.extract_if(.., is_likely).collect();
        let is_related =
            |test: &mut &Test| may_differ && (test.may_be_affected || !test.sources.is_empty());
        let mut related: Vec<&Test> = tests.extract_if(.., is_related).collect();

        // An edit to data or a helper that an old test fails without has given that test another meaning.
        let is_of_data = |(set, edits): (usize, &EditedTests)| {
            let reached = self.files_in_reach(set, suite);
            reached.is_none_or(|files| files.iter().any(|it| !edits.files.contains(it)))
        };
        let may_have_new_meanings = subject.edited_tests.iter().enumerate().any(is_of_data);
        let is_worth_it = subject.changes_code || self.claim.needs_evidence || !suite.now.is_slow();
        let needs_related = (may_have_new_meanings && self.out.old_tests_hold != Some(true))
            || self.claim.kind == Some(Kind::Refactor)
            || (likely.is_empty() && is_worth_it);
        let has_run =
            !likely.is_empty() && self.facts.get(&self.on_old_code(suite, &likely)?).is_some();
        if needs_related && !has_run {
            likely.append(&mut related);
        }
        let mut found = self.try_on_old_code(suite, &likely)?;
        if needs_related {
            found.extend(self.try_on_old_code(suite, &std::mem::take(&mut related))?);
        }
        if self.is_thorough {
            tests.retain(|it| may_differ || !base.has_observed(it));
            found.extend(self.try_other_tests(suite, related, tests)?);
            found.extend(self.try_later_stages(suite)?);
        }
        Ok(found)
    }

    /// A recipe may go on to checks that name no tests. The command stands for those.
    fn try_later_stages(&mut self, suite: Suite<'a>) -> Step<Vec<Candidate<'a>>> {
        let whole = [&suite.command.as_test];
        let has_stages = suite.command.may_stop_early
            && suite.now.names_all()
            && suite.now.passed()
            && !suite.now.skips_later_stages;
        // They run after a part of the tests too.
        let has_passed = self.facts.iter().any(|(it, run)| {
            let is_old_code =
                it.code == Code::Old && (it.tests == Tests::New || !self.subject.changes_tests);
            is_old_code && it.command == suite.id && run.source == Source::Copy && run.passed()
        });
        if !has_stages || has_passed || !self.run_old_code(suite, &whole)?.1.fails_after_its_tests()
        {
            return Ok(Vec::new());
        }
        self.try_on_old_code(suite, &whole)
    }

    /// What did not pass on the change might have been the evidence.
    fn note_untried_tests(&mut self, suite: Suite<'a>) {
        let is_untried = |test: &&Test| {
            let mut sources = self.subject.sources(test);
            sources.any(|it| it.edit == TestEdit::Added && !it.is_always_skipped)
        };
        let skipped =
            suite.now.tests().filter(|it| it.status == Status::Skipped).map(|it| &it.test);
        let skipped: Vec<&Test> = skipped.filter(is_untried).collect();
        let is_seen = suite.now.names_all() || suite.now.passed();
        if self.claim.needs_evidence
            && !suite.now.unfinished.is_empty()
            && !self.subject.changes_tests
        {
            self.cannot_tell_evidence(
                "the change has no test of its own, and --quick had no time for all old ones that may need it",
            );
        }
        if !skipped.is_empty() {
            self.is_evidence_unknown = true;
            let names = text::listed(skipped.iter().map(|it| &it.name));
            self.not_run(skipped[0].file.as_ref(), format!("new, and skipped here: {names}"));
        } else if !is_seen {
            let issue = format!(
                "`{}` fails at the base too, and does not name all tests that pass",
                suite.name()
            );
            self.cannot_tell_evidence(issue);
        }
    }

    /// The candidates among these tests.
    pub(super) fn try_on_old_code(
        &mut self,
        suite: Suite<'a>,
        tests: &[&'a Test],
    ) -> Step<Vec<Candidate<'a>>> {
        if tests.is_empty() {
            return Ok(Vec::new());
        }
        let (request, run) = self.run_old_code(suite, tests)?;
        if self.hindrances.denies(run) {
            self.hindrances.add("whether any test fails without the change".into());
            self.is_evidence_unknown = true;
            return Ok(Vec::new());
        }
        let failing =
            tests.iter().copied().filter(|it| matches!(run.status(it), Status::Failed(_)));
        let base = match self.is_thorough {
            _ if !self.subject.changes_tests => run,
            true => self.base_of(suite.id, failing)?,
            false => self.base(suite.id)?,
        };
        let cannot_start =
            suite.now.ran() > 0 && base.ran() == 0 && !base.passed() && !base.found_no_test;
        if cannot_start && self.subject.shares_changed_packages && self.subject.layout.had_tests() {
            let issue = "the old code runs no test, and may only lack the packages that it had; `setup` under [dev] installs those";
            self.cannot_tell_evidence(format!("{issue}\n{}", base.summary));
            return Ok(Vec::new());
        }
        let is_old = OldTests::of(base, suite.now);
        let is_new = |test: &Test| {
            let mut edits = self.subject.sources(test).map(|it| it.edit);
            edits.any(|it| it == TestEdit::Edited || (it == TestEdit::Added && !is_old.by_id(test)))
                || self.subject.sources(test).any(|it| it.gains_rows)
                || (test.sources.is_empty() && test.may_assert_more)
                || !is_old.by_name(test)
                || base.find(&test.id).is_some_and(|it| it.status != Status::Passed)
                || !test.is_named()
                || (test.unit == Unit::Program && test.may_be_affected)
        };
        let (mut settled, mut written, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for test in tests.iter().copied() {
            let status = run.status(test);
            match (status, is_new(test)) {
                (Status::Passed, _) => settled.push(Retried { test, status, run }),
                _ if suite.usage() != Use::Runs => settled.push(Retried { test, status, run }),
                (Status::NotRun | Status::Hung, true) => written.push(test),
                (_, true) if status.is_wrong_result() => written.push(test),
                (_, true) => settled.push(Retried { test, status, run }),
                (Status::Failed(_), false) => others.push(test),
                (Status::NotRun, false) if self.is_thorough => others.push(test),
                // One missing name takes a whole file down, with tests that this change has no part in.
                (_, false) => self.has_unloaded_old_tests |= status == Status::NotLoaded,
            }
        }
        let bystanders: HashSet<&TestId> = others.iter().map(|it| &it.id).collect();
        let groups = if written.is_empty() { GROUPS } else { 1 };
        if self.believes_at_once(run, &written) {
            settled.extend(written.drain(..).map(|test| Retried {
                test,
                status: run.status(test),
                run,
            }));
        }
        for group in grouped(&written, GROUPS).into_iter().chain(grouped(&others, groups)) {
            settled.extend(self.retry((&request, run), &group)?);
        }
        settled.retain(|it| {
            it.status.is_wrong_result()
                || it.status == Status::NotRun
                || !(bystanders.contains(&it.test.id)
                    || self.is_only_adapted(it.test, base, suite.now))
        });
        Ok(settled
            .into_iter()
            .filter_map(|old| self.candidate(suite, &request.scenario, old, base))
            .collect())
    }

    /// `--quick` does not run new tests on the old code twice, if none draws on chance and no other failure
    /// can have dragged them down. They have yet to pass on the change under the same conditions.
    fn believes_at_once(&self, run: &Observation, tests: &[&Test]) -> bool {
        self.subject.effort.is_quick
            && run.failures().count() == tests.len()
            && tests.iter().all(|it| it.is_named() && matches!(run.status(it), Status::Failed(_)))
            && self.retries_for_chance(tests) == 0
    }

    /// Whether a test passed at the base, and still asks what it did then. That it needs a new name
    /// to do so shows nothing.
    fn is_only_adapted(&self, test: &Test, base: &Observation, now: &Observation) -> bool {
        let moved = || {
            base.tests().find(|it| it.test.is_written_as(test) && now.find(&it.test.id).is_none())
        };
        !test.sources.is_empty()
            && self.subject.sources(test).all(|it| !it.checks_more && !it.gains_rows)
            && base.find(&test.id).or_else(moved).is_some_and(|it| it.status == Status::Passed)
    }

    /// What runs these tests on the old code. With no edit to the test side, the base is that tree.
    pub(super) fn on_old_code(&mut self, suite: Suite<'a>, tests: &[&'a Test]) -> Step<Scenario> {
        let only = select(tests.iter().copied());
        if self.subject.changes_tests {
            let limit = self.limit_for(suite.id)?;
            return Ok(Scenario { limit, only, ..Scenario::new(Code::Old, Tests::New, suite.id) });
        }
        let (whole, base) = (Scenario::base(suite.id), self.base(suite.id)?);
        Ok(match base.source {
            Source::Copy => whole,
            _ if only.tests().is_empty() || tests.len() == suite.passing().len() => {
                whole.attempt(1)
            }
            _ => whole.only(only),
        })
    }

    fn run_old_code(
        &mut self,
        suite: Suite<'a>,
        tests: &[&'a Test],
    ) -> Step<(Request, &'a Observation)> {
        let is_new = |test: &&Test| !test.is_named() || self.is_written(test);
        let what = match self.subject.changes_tests {
            true if tests.iter().any(is_new) || self.subject.written.is_empty() => ON_OLD_CODE,
            true => "the other tests on the old code",
            false => "the base",
        };
        let request = self.on_old_code(suite, tests)?.step(what);
        Ok((request.clone(), self.ask_patiently(request)?))
    }

    fn candidate(
        &mut self,
        suite: Suite<'a>,
        tree: &Scenario,
        old: Retried<'a>,
        base: &Observation,
    ) -> Option<Candidate<'a>> {
        let test = old.test;
        let status = match old.status {
            Status::Passed => {
                let sources = || self.subject.sources(test);
                let is_moved =
                    sources().next().is_some() && sources().all(|it| it.edit == TestEdit::Kept);
                let is_added = base.names_all() || sources().any(|it| it.edit == TestEdit::Added);
                if test.is_named()
                    && is_added
                    && !is_moved
                    && base.find(&test.id).is_none()
                    && self.subject.changes_code
                {
                    self.out.proof.tests.passed_before.push(test.name.clone());
                }
                return None;
            }
            Status::NotRun => EvidenceStatus::Unknown,
            // To end in the time of a whole run says too little, unless the change does so by far.
            Status::Hung
                if old.run.millis < suite.now.millis * 2 && old.run.listing == Listing::Unread =>
            {
                EvidenceStatus::Unknown
            }
            _ if suite.usage() == Use::Searches => EvidenceStatus::LackedName,
            status if status.is_wrong_result() || suite.usage() == Use::Inspects => {
                EvidenceStatus::Evidence
            }
            Status::NotLoaded
                if old.run.unloaded().all(|it| runners::says_import_is_circular(&it.reason))
                    && old.run.unloaded().next().is_some() =>
            {
                EvidenceStatus::Evidence
            }
            _ => EvidenceStatus::LackedName,
        };
        if status == EvidenceStatus::Unknown {
            self.cannot_tell_evidence(format!(
                "with the old code a command gave no answer\n{}",
                old.run.summary
            ));
        }
        Some(Candidate { suite, old, tree: tree.clone(), status })
    }

    /// A candidate has to pass on the change under the conditions under which it failed.
    pub(super) fn confirm_passes(&mut self, candidates: &mut [Candidate<'a>]) -> Step {
        let (mut hindered, mut lost, mut lost_in) = (Vec::new(), Vec::new(), None);
        for own in candidates.chunk_by_mut(|a, b| a.tree == b.tree) {
            let (change, tree) = (Scenario::change(own[0].suite.id), own[0].tree.clone());
            let mut own: Vec<&mut Candidate> = own.iter_mut().filter(|it| it.is_open()).collect();
            let failed: Vec<Retried> = own.iter().map(|it| it.old).collect();
            for (candidate, control) in own.iter_mut().zip(self.control(&change, &tree, &failed)?) {
                candidate.status = match control {
                    Control::Passes => continue,
                    Control::Flaky(_) | Control::NeedsOthers => EvidenceStatus::Flaky,
                    Control::Hindered => {
                        hindered.push(&candidate.old.test.name);
                        EvidenceStatus::Unknown
                    }
                    Control::FailsInCopy(run) => {
                        lost.push(&candidate.old.test.name);
                        lost_in = Some(run);
                        EvidenceStatus::Unknown
                    }
                };
            }
            let tests: Vec<&Test> =
                own.iter().filter(|it| it.is_open()).map(|it| it.old.test).collect();
            let alone = change.only(select(tests.iter().copied()));
            for attempt in 1..=self.retries_for_chance(&tests) {
                let again = self.ask(alone.attempt(attempt).detail("the evidence alone"))?;
                for candidate in own.iter_mut().filter(|it| it.is_open()) {
                    if again.status(candidate.old.test) != Status::Passed {
                        candidate.status = EvidenceStatus::Flaky;
                    }
                }
            }
        }
        if let Some(run) = lost_in {
            let names = text::listed(lost);
            self.cannot_tell_evidence(format!(
                "in a clean copy these do not pass, even with the change: {names}\n{}",
                run.summary
            ));
        }
        self.hindrances.add(match hindered[..] {
            [] => return Ok(()),
            [name] => format!("whether {name} needs the change"),
            [first, ..] => {
                format!("whether {} tests need the change, such as {first}", hindered.len())
            }
        });
        self.is_evidence_unknown = true;
        Ok(())
    }

    /// Puts each candidate's name in its list. A refactor is not proved by its new names.
    pub(super) fn list_evidence(&mut self, candidates: &[Candidate]) {
        let tests = &mut self.out.proof.tests;
        for candidate in candidates {
            let test = candidate.old.test;
            match candidate.status {
                EvidenceStatus::Flaky => tests.flaky.push(test.name.clone()),
                _ if self.claim.kind == Some(Kind::Refactor) => continue,
                EvidenceStatus::PassesBefore => tests.passed_before.push(test.name.clone()),
                EvidenceStatus::Weak => tests.weak.push(test.name.clone()),
                EvidenceStatus::Shallow => tests.shallow.push(test.name.clone()),
                _ => {}
            }
            if candidate.counts() {
                tests.now_passing.push(test.name.clone());
                self.out.evidence.push(test.clone());
            }
        }
    }
}

/// The tests that passed at the base.
struct OldTests<'a> {
    base: &'a Observation,
    /// Of those whose id is gone.
    titles: HashSet<&'a str>,
}

impl<'a> OldTests<'a> {
    fn of(base: &'a Observation, now: &Observation) -> Self {
        let passed =
            base.tests().filter(|it| it.status == Status::Passed && !it.test.title.is_empty());
        let gone = passed.filter(|it| now.find(&it.test.id).is_none());
        Self { base, titles: gone.map(|it| &*it.test.title).collect() }
    }

    fn by_id(&self, test: &Test) -> bool {
        self.base.find(&test.id).is_some()
    }

    /// Or under another id, as when its package has moved.
    fn by_name(&self, test: &Test) -> bool {
        self.by_id(test) || self.titles.contains(&*test.title)
    }
}

/// These tests in at most `count` groups, with a function's cases together.
pub fn grouped<'t>(tests: &[&'t Test], count: usize) -> Vec<Vec<&'t Test>> {
    let count = if tests.iter().all(|it| it.can_run_alone) { count } else { 1 };
    let functions = by_function(tests);
    let mut groups = vec![Vec::new(); count.min(functions.len())];
    for (index, function) in functions.into_iter().enumerate() {
        groups[index % count].extend(function);
    }
    groups
}
