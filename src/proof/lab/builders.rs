//! Every run starts without what earlier ones left. A command that needs the output of an earlier
//! one, as tests may need a build, has that one run first, on each tree.

use super::{Job, WorktreeLab};
use crate::check::uses::{self, Use};
use crate::model::Result;
use crate::proof::facts::{Listing, Observation, Status, Test, Unit};
use crate::proof::scenario::{Code, CommandId, Scenario, Selection, Tests};
use crate::sides::Edits;

impl WorktreeLab<'_> {
    /// After a run in which something did not pass: finds out whether that is for want of what an
    /// earlier command builds. True when it is, and the run has to be repeated.
    pub(super) fn learn_builders(
        &mut self,
        scenario: &Scenario,
        run: &Observation,
    ) -> Result<bool> {
        let command = scenario.command;
        let check = &self.checks[command];
        // A substitute stands where the command that it is made from does.
        let place = self.checks.iter().position(|it| it.id == check.id).unwrap_or(command);
        let may_build = |at: &usize| {
            !self.checks[*at].is_final
                && uses::use_of(&self.checks[*at].command.text) != Use::Searches
        };
        let earlier: Vec<CommandId> = (0..place).filter(may_build).collect();
        // A failure on any other tree counts only once that test has passed on one of these.
        let is_a_control = match (scenario.code, scenario.tests) {
            (Code::New, Tests::New) => scenario.altered.as_ref().is_none_or(Vec::is_empty),
            (Code::Old, Tests::Old) => true,
            _ => false,
        };
        if earlier.is_empty()
            || !is_a_control
            || scenario.is_first_look
            || self.builders.contains_key(&command)
            || check.is_final
        {
            return Ok(false);
        }
        let is_the_change = scenario.only(Selection::default()) == Scenario::change(command);
        let (mut only, mut passed_alone) = (scenario.only.clone(), passes(run));
        if *scenario == Scenario::change(command) {
            if run.passed() && run.tests().all(|it| it.status != Status::Skipped) {
                return Ok(false);
            }
        } else {
            let lost = self.lost_in(scenario, run);
            if lost.is_empty() {
                return Ok(false);
            }
            if !is_the_change {
                only =
                    Vec::from_iter(lost.iter().filter(|it| it.is_named()).map(|it| it.id.clone()))
                        .into();
                let alone = self.run_control(&[], command, &only)?;
                if lost.iter().all(|it| alone.status(it) == Status::Passed) {
                    self.self_sufficient.extend(lost.into_iter().map(|it| it.id));
                    return Ok(false);
                }
                passed_alone = passes(&alone);
            }
        }

        let mut builders = Vec::new();
        for (index, at) in earlier.iter().enumerate() {
            self.run_control(&[], *at, &Selection::default())?;
            if self.copy.has_litter()? {
                // Those after it may build on what it has left.
                builders = earlier[index..].to_vec();
                break;
            }
        }
        let helps = !builders.is_empty()
            && passes(&self.run_control(&builders, command, &only)?) > passed_alone;
        self.builders.insert(command, if helps { builders } else { Vec::new() });
        self.has_started_over |= helps;
        Ok(helps)
    }

    /// What a scenario asked for, passes on the change, and did not pass in `run`.
    fn lost_in(&self, scenario: &Scenario, run: &Observation) -> Vec<Test> {
        let Some(now) = self.observer.on_change(scenario.command) else { return Vec::new() };
        let whole = Test::other(Unit::Command, &self.checks[scenario.command].id);
        let named = now.tests().map(|it| &it.test).filter(|_| now.listing == Listing::Complete);
        let only = scenario.only.tests();
        let is_lost = |test: &&Test| {
            now.status(test) == Status::Passed
                && run.status(test) != Status::Passed
                && !self.self_sufficient.contains(&test.id)
                && (only.is_empty() || only.binary_search(&test.id).is_ok())
        };
        named
            .chain((now.listing != Listing::Complete).then_some(&whole))
            .filter(is_lost)
            .cloned()
            .collect()
    }

    fn run_control(
        &mut self,
        builders: &[CommandId],
        command: CommandId,
        only: &Selection,
    ) -> Result<Observation> {
        // As a later attempt, it does not take the place of the change's own run.
        let scenario = Scenario::change(command).only(only.clone()).attempt(1);
        let request = &scenario.detail("whether one command needs another's output");
        Ok(self.run_after(builders, Job::new(request, &Edits::new()))?.0)
    }
}

/// Orders runs by how much passed in them.
fn passes(run: &Observation) -> (usize, bool) {
    (run.passes(), run.passed())
}
