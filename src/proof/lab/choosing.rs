//! How much of a command a scenario runs: which tests, and which stages of its script.

use std::collections::{BTreeSet, HashSet};

use super::WorktreeLab;
use crate::model::Result;
use crate::proof::facts::Observation;
use crate::proof::scenario::{Code, Scenario, Tests};
use crate::runners::{Choice, TestsInFile, TimeLimit};

impl WorktreeLab<'_> {
    pub(super) fn choice_for(&self, scenario: &Scenario) -> (Choice, Option<TimeLimit>) {
        if let Some(quick) =
            self.scope.quick.as_ref().filter(|_| self.is_first_run_on_change(scenario))
        {
            let quick = quick.with(&self.whole_files);
            let quick = if self.has_more_time { quick.with_more_time() } else { quick };
            return (Choice::Written(quick.tests), quick.time_limit);
        }
        let choice = match Choice::of(self.observer.chosen(scenario)) {
            _ if scenario.is_first_look => Choice::Written(self.setup.sides.new_and_edited_tests()),
            Choice::All => {
                self.observer.quick_tests(scenario.command).map_or(Choice::All, Choice::Written)
            }
            choice => choice,
        };
        (choice, None)
    }

    /// After the change's run under `--quick`: true if it is worth repeating with more time.
    pub(super) fn learn_suite_is_short(
        &mut self,
        scenario: &Scenario,
        run: &Observation,
    ) -> Result<bool> {
        let is_the_change = *scenario == Scenario::change(scenario.command);
        let is_news = is_the_change && !self.has_more_time && self.scope.deserves_more_time(run)?;
        self.has_more_time |= is_news;
        Ok(is_news)
    }

    /// After the change's run under `--quick`: true if that has to be repeated with some more files whole.
    /// A test that fails may need those before it. A new one with no result may go by another name, or be
    /// inherited in another file.
    pub(super) fn learn_whole_files(
        &mut self,
        scenario: &Scenario,
        run: &Observation,
    ) -> Result<bool> {
        let is_the_change = *scenario == Scenario::change(scenario.command);
        let Some(quick) = self.scope.quick.as_ref().filter(|_| is_the_change && run.names_all())
        else {
            return Ok(false);
        };
        let (inventory, asked) = (self.scope.inventory()?, quick.with(&self.whole_files).tests);
        let seen: HashSet<&usize> = run.tests().flat_map(|it| &it.test.sources).collect();
        let written = self.setup.sides.written.iter().enumerate();
        let unseen = written.filter(|(at, it)| it.is_new_or_edited() && !seen.contains(at));
        let mut unseen =
            Vec::from_iter(unseen.filter_map(|it| Some(it.1.after.as_ref()?.file.clone())));
        unseen.retain(|file| run.unloaded().all(|it| it.test.file.as_ref() != Some(file)));

        let failing =
            run.tests().filter(|it| it.status.is_failure()).filter_map(|it| it.test.file.as_ref());
        let heirs = inventory.imports.users_of(&unseen).into_keys();
        let heirs =
            heirs.filter(|it| it.ends_with(".py") && self.setup.work.repo.test_side.holds(it));
        let mut files: BTreeSet<&String> = failing.chain(&unseen).chain(heirs).collect();
        files.retain(|file| {
            let has_run_whole = asked.iter().any(|it| it.file == **file && it.is_whole)
                && !run.unfinished.contains(file);
            TestsInFile::can_be_chosen(file)
                && !has_run_whole
                && self.whole_files.iter().all(|it| it.file != **file)
        });
        let whole = Vec::from_iter(files.into_iter().map(|it| inventory.all_in(it)));
        let is_wider = !whole.is_empty();
        self.whole_files.extend(whole);
        Ok(is_wider)
    }

    /// Whether it is the change's whole run, or a trial of ignored files that may take its place. Under
    /// `--quick` that has a time limit, and all other runs keep to the tests that it got to.
    fn is_first_run_on_change(&self, scenario: &Scenario) -> bool {
        let attempt = if self.borrowing.is_on_trial() { scenario.attempt } else { 0 };
        *scenario == Scenario::change(scenario.command).attempt(attempt)
    }

    /// Whether the chosen tests are all that matters, and not what a script does after them. The old code
    /// gets every stage, since a new test may fail only in a later one.
    pub(super) fn may_skip_later_stages(&self, scenario: &Scenario) -> bool {
        let is_old_code = (scenario.code, scenario.tests) == (Code::Old, Tests::New);
        if is_old_code || self.observer.differs_by_stage(scenario.command) {
            return false;
        }
        if !self.setup.effort.is_quick {
            return scenario.is_first_look || scenario.altered.is_some();
        }
        let now = self.observer.on_change(scenario.command);
        self.is_first_run_on_change(scenario) || now.is_some_and(|it| it.skips_later_stages)
    }
}
