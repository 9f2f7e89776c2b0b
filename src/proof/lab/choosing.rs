//! How much of a command a scenario runs: which tests, and which stages of its script.

use super::WorktreeLab;
use crate::proof::scenario::{Code, Scenario, Tests};
use crate::runners::Choice;

impl WorktreeLab<'_> {
    pub(super) fn choice_for(&self, scenario: &Scenario) -> Choice {
        match Choice::of(self.observer.chosen(scenario)) {
            _ if scenario.is_first_look => Choice::Written(self.setup.sides.new_and_edited_tests()),
            Choice::All if self.is_first_run_on_change(scenario) => self.scope.whole(),
            Choice::All => {
                self.observer.quick_tests(scenario.command).map_or(Choice::All, Choice::Written)
            }
            choice => choice,
        }
    }

    /// Whether it is the change's whole run, or a trial of ignored files that may take its place. Under
    /// `--quick` that has a time limit, and all other runs keep to the tests that it got to.
    pub(super) fn is_first_run_on_change(&self, scenario: &Scenario) -> bool {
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
