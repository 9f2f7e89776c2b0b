//! Tests that stand in the source and did not run: new ones that no runner found, and old ones
//! that have been put out of its reach.

use std::collections::{BTreeMap, HashSet};

use super::retry::select;
use super::suites::Suite;
use super::{Analysis, Step};
use crate::check::uses::Use;
use crate::model::{Finding, Kind, Rule, text};
use crate::proof::facts::{Listing, Observation, Source, Status, Test, Unit};
use crate::proof::scenario::Scenario;
use crate::runners::TestId;
use crate::sides::{Layout, TestEdit, TestSource};

impl<'a> Analysis<'a> {
    /// Looks for both kinds.
    pub(super) fn check_missing_tests(&mut self) -> Step {
        self.check_new_tests_ran()?;
        self.check_old_tests_ran()
    }

    fn check_new_tests_ran(&mut self) -> Step {
        let is_new = |index: &usize| self.subject.written[*index].edit == TestEdit::Added;
        let mut new: Vec<usize> = (0..self.subject.written.len()).filter(is_new).collect();
        new.retain(|index| self.subject.written[*index].is_meant_to_run);
        let may_have_run_any = |suite: &Suite| {
            let is_coarse = suite.now.tests().any(|it| it.test.unit == Unit::Program);
            suite.usage() == Use::Runs && (!suite.now.names_all() || is_coarse)
        };
        if new.is_empty() || self.suites.iter().any(may_have_run_any) {
            return Ok(());
        }
        let mut unseen = self.without_result(&new, Self::base)?;
        if !unseen.is_empty() {
            unseen = self.without_result(&new, Self::fresh_base)?;
        }
        for (file, tests) in unseen {
            let names = text::listed(tests.iter().map(|it| &it.name));
            let mut unloaded = self.suites.iter().flat_map(|it| it.now.unloaded());
            if unloaded.any(|it| it.test.file.as_ref().is_none_or(|own| own == file)) {
                self.cannot_tell_evidence(format!(
                    "{names} in {file} could not be tried: tests do not load, at the base either"
                ));
            } else if self.should_have_run(file) && !self.is_filtered_as_before() {
                self.out
                    .proof
                    .tests
                    .never_ran
                    .extend(tests.iter().map(|it| format!("{file}::{}", it.name)));
                let issue = format!("the change adds {names}, which no command ran");
                self.add(Finding::new(Rule::TestNeverRan, issue).at(file, tests[0].line));
            } else {
                self.not_run(
                    Some(file),
                    format!("{names} in {file}, whose tests these commands do not run"),
                );
            }
        }
        Ok(())
    }

    /// By file. A result that the base has too is an older test's, whatever its title.
    fn without_result(
        &mut self,
        new: &[usize],
        base: fn(&mut Self, usize) -> Step<&'a Observation>,
    ) -> Step<BTreeMap<&'a String, Vec<&'a TestSource>>> {
        let (written, mut seen) = (&self.subject.written, HashSet::new());
        for suite in self.distinct_suites().into_iter().chain(self.suites.clone()) {
            let base = match self.distinct_suites().iter().any(|it| it.id == suite.id) {
                true => Some(base(self, suite.id)?),
                false => None,
            };
            let is_distinct = |test: &Test| base.is_none_or(|base| base.find(&test.id).is_none());
            let is_seen_elsewhere = |test: &Test| {
                base.is_none()
                    && self
                        .suites
                        .iter()
                        .any(|it| it.id != suite.id && it.now.find(&test.id).is_some())
            };
            for test in suite.now.tests().map(|it| &it.test).filter(|it| !is_seen_elsewhere(it)) {
                let own = test
                    .sources
                    .iter()
                    .filter(|it| is_distinct(test) || written[**it].takes_an_old_name);
                seen.extend(own.copied());
            }
        }
        let mut unseen: BTreeMap<&String, Vec<&TestSource>> = BTreeMap::new();
        for source in
            new.iter().filter(|it| !seen.contains(*it)).filter_map(|it| written[*it].after.as_ref())
        {
            unseen.entry(&source.file).or_default().push(source);
        }
        Ok(unseen)
    }

    /// Whether the commands leave tests out by a filter that no edit to the settings has brought.
    fn is_filtered_as_before(&self) -> bool {
        self.subject.edited_tests.is_empty() && self.suites.iter().any(|it| it.now.is_filtered)
    }

    /// Whether the commands run the tests around a file.
    fn should_have_run(&self, file: &str) -> bool {
        let tests = || self.suites.iter().flat_map(|it| it.now.tests()).map(|it| &it.test);
        let files: HashSet<&str> = tests().filter_map(|it| it.file.as_deref()).collect();
        let is_here =
            |source: &Option<TestSource>| source.as_ref().is_some_and(|it| it.file == file);
        let ran_here = files.contains(file)
            || tests()
                .flat_map(|it| self.subject.sources(it))
                .any(|it| it.before.is_some() && is_here(&it.after));
        let mut packages = self.out.proof.tests.packages.iter();
        if packages.any(|it| it.ran == 0 && file.starts_with(&format!("{}/", it.path))) {
            return false;
        }
        if ran_here || self.subject.written.iter().any(|it| is_here(&it.before)) {
            return ran_here && !Layout::has_computed_tests(file);
        }
        let knows_files = !files.is_empty() || tests().next().is_none();
        self.subject.layout.is_within_reach(file, knows_files.then_some(&files))
    }

    fn check_old_tests_ran(&mut self) -> Step {
        let mut gone: BTreeMap<&TestId, &Test> = BTreeMap::new();
        for suite in self.distinct_suites() {
            // A recipe may have been left with nothing to run at all.
            let is_emptied = suite.now.listing == Listing::Unread
                && suite.may_have_old_failures()
                && suite.usage() == Use::Runs
                && self.subject.changes_tests;
            if suite.usage() != Use::Runs {
                continue;
            }
            let base = self.base(suite.id)?;
            let has_names = |run: &Observation| {
                run.listing == Listing::Complete && run.tests().next().is_some()
            };
            let lacks_names = |run: &Observation| {
                run.listing == Listing::Partial && run.unloaded().next().is_none()
            };
            let is_uneven = |base: &Observation| match suite.now.listing {
                Listing::Complete => lacks_names(base),
                _ => has_names(base) && !is_emptied,
            };
            if is_uneven(base) && is_uneven(self.fresh_base(suite.id)?) {
                let name = suite.name();
                self.cannot_tell(format!("`{name}` names all its tests on only one side of the change, so a lost one would not be seen"));
                continue;
            }
            if suite.now.listing != Listing::Complete && !is_emptied {
                continue;
            }
            let base =
                if self.may_be_stale(base, suite)? { self.fresh_base(suite.id)? } else { base };
            self.note_lost_rows(base, suite.now);
            let lost = self.no_longer_run(base, suite.now);
            let passing = self.passing_alone(suite, &lost)?;
            if lost.len() == passing.len() {
                continue;
            }
            let (base, copy) = (self.fresh_base(suite.id)?, self.change_in_copy(suite.id)?);
            let mut lost = self.no_longer_run(base, copy);
            let passing = self.passing_alone(suite, &lost)?;
            lost.retain(|it| !passing.contains(&it.id));
            let unknown = |test: &mut &Test| {
                !is_emptied && copy.status(test) != Status::Skipped && !copy.names_all()
            };
            let unknown: Vec<&Test> = lost.extract_if(.., unknown).collect();
            if !unknown.is_empty() {
                self.out.proof.tests.not_run += unknown.len();
                let names = text::listed(unknown.iter().map(|it| &it.name));
                self.cannot_tell(format!(
                    "the run ended before {names}, which ran at the base\n{}",
                    copy.summary
                ));
            }
            gone.extend(lost.into_iter().map(|test| (&test.id, test)));
        }
        let mut gone: Vec<&Test> = gone.into_values().collect();
        gone.sort_by_key(|test| (&test.file, &test.name));
        for tests in gone.chunk_by(|a, b| a.file == b.file) {
            let names = text::listed(tests.iter().map(|test| &test.name));
            let finding = Finding::new(
                Rule::TestVanished,
                format!("ran at the base, and no longer: {names}"),
            );
            self.add(Finding { file: tests[0].file.clone(), ..finding });
        }
        self.out.proof.tests.vanished = gone.into_iter().map(|test| test.name.clone()).collect();
        Ok(())
    }

    /// Those of these tests that skipped themselves among the others, and that pass without them. Whether
    /// they run depends on the order, which may differ from run to run.
    fn passing_alone(&mut self, suite: Suite<'a>, tests: &[&'a Test]) -> Step<HashSet<&'a TestId>> {
        let is_skipped =
            |test: &&Test| test.can_run_alone && suite.now.status(test) == Status::Skipped;
        let skipped: Vec<&Test> = tests.iter().copied().filter(is_skipped).collect();
        // Then it may be a new test that keeps them from running from now on.
        if skipped.is_empty() || self.subject.written.iter().any(|it| it.may_leave_state) {
            return Ok(HashSet::new());
        }
        let alone = Scenario::change(suite.id).only(select(skipped.iter().copied()));
        let run = self.ask(alone.detail("the skipped tests alone"))?;
        let passing =
            Vec::from_iter(skipped.into_iter().filter(|it| run.status(it) == Status::Passed));
        self.out.proof.tests.flaky.extend(passing.iter().map(|it| it.name.clone()));
        Ok(passing.into_iter().map(|it| &it.id).collect())
    }

    /// Whether a cached base would blame the change for a lost row, or excuse a test that it no
    /// longer skips. Both may depend on what is installed.
    fn may_be_stale(&mut self, base: &'a Observation, suite: Suite<'a>) -> Step<bool> {
        if base.source != Source::Cache {
            return Ok(false);
        }
        let skipped = base.tests().filter(|it| it.status == Status::Skipped).map(|it| &it.test);
        let excused: Vec<&Test> = skipped.filter(|it| !suite.now.status(it).has_run()).collect();
        if !self.lost_rows(base, suite.now).is_empty() || excused.iter().any(|it| !it.can_run_alone)
        {
            return Ok(true);
        }
        if excused.is_empty() {
            return Ok(false);
        }
        let scenario = Scenario::base(suite.id).only(select(excused.iter().copied()));
        let run = self.ask(scenario.detail("what the base skipped"))?;
        Ok(excused.iter().any(|it| run.status(it) != Status::Skipped))
    }

    /// A test may take its rows from the code. A refactor that loses one has not kept every result.
    fn lost_rows(&self, base: &'a Observation, now: &Observation) -> Vec<&'a Test> {
        if self.claim.kind != Some(Kind::Refactor) || now.ran() >= base.ran() {
            return Vec::new();
        }
        let is_lost = |test: &&Test| {
            test.id != test.function && test.sources.is_empty() && now.find(&test.id).is_none()
        };
        base.tests().map(|it| &it.test).filter(is_lost).collect()
    }

    fn note_lost_rows(&mut self, base: &'a Observation, now: &Observation) {
        let lost = self.lost_rows(base, now);
        let Some(first) = lost.first() else { return };
        let names = text::listed(lost.iter().map(|it| &it.name));
        self.has_untried_tests = true;
        self.not_run(first.file.as_ref(), format!("ran at the base, and no longer: {names}"));
    }

    /// The tests of the base that the change leaves in the source, and that run neither in any
    /// command nor in `other`.
    fn no_longer_run(&self, base: &'a Observation, other: &'a Observation) -> Vec<&'a Test> {
        let mut lost: Vec<&Test> = base
            .tests()
            .filter(|it| it.status.has_run() && it.test.still_stands)
            .map(|it| &it.test)
            .collect();
        if lost.is_empty() {
            return lost;
        }
        let runs = self.suites.iter().map(|it| it.now).chain([other]);
        let running: Vec<&Test> = runs
            .flat_map(Observation::tests)
            .filter(|it| it.status.has_run())
            .map(|it| &it.test)
            .collect();
        let ids: HashSet<&TestId> = running.iter().map(|it| &it.id).collect();
        let functions: HashSet<&TestId> = running.iter().map(|it| &it.function).collect();
        let moved = running.iter().filter(|it| base.find(&it.id).is_none());
        let moved: HashSet<&str> = moved.map(|it| &*it.title).collect();
        // A table may have other rows now, and a test another group or file.
        lost.retain(|test| {
            let has_new_name = functions.contains(&test.function) || moved.contains(&*test.title);
            !ids.contains(&test.id) && (other.status(test) == Status::Skipped || !has_new_name)
        });
        lost
    }
}
