//! Runs tests that are no part of the change. Such a run is no fact about the change, and is not kept.

use super::{Access, Job, WorktreeLab};
use crate::model::Result;
use crate::proof::facts::{Ending, Observation};
use crate::proof::scenario::{Code, CommandId, Request, Scenario};
use crate::runners::Choice;
use crate::sides::Edits;
use crate::sys::sandbox::Refusal;
use crate::workspace::CheckResult;

impl WorktreeLab<'_> {
    /// Runs a scenario with `more` written over its tree. There is no result where it may not run.
    pub fn run_with(
        &mut self,
        request: &Request,
        more: &Edits,
        only: &Choice,
    ) -> Result<(Observation, Option<CheckResult>)> {
        let scenario = &request.scenario;
        if let (Access::Denied(why), true) = (self.setup.access, scenario.is_confined) {
            let ending = Ending::NotStarted(why.into());
            return Ok((Observation { ending, ..Observation::default() }, None));
        }
        let mut edits = self.edits_of(scenario);
        edits.extend(more.clone());
        let job = Job { only: Some(only), has_outside_tests: true, ..Job::new(request, &edits) };
        let builders = self.builders.get(&scenario.command).cloned().unwrap_or_default();
        let (run, result) = self.run_after(&builders, job)?;
        Ok((run, Some(result)))
    }

    /// Whether `run` may have lacked what a plain run of its command downloads, borrows or finds out.
    /// It says so only once for a command.
    pub fn wants_a_plain_run(&mut self, scenario: &Scenario, run: &Observation) -> bool {
        let command = scenario.command;
        let has_none = !run.passed() && run.ran() == 0 && !run.was_stopped();
        let needs_registry = run.refused.contains(&Refusal::Connect(Refusal::REGISTRY.into()));
        let is_first = self.usual_millis(command).is_none() || command > 0;
        let may_have_lacked = matches!(run.ending, Ending::Runaway(_))
            || needs_registry
            || (is_first && has_none && scenario.code == Code::New);
        may_have_lacked && self.rehearsed.insert(command)
    }

    /// How long a whole run of a command has taken in an earlier proof.
    pub fn usual_millis(&self, command: CommandId) -> Option<u64> {
        self.scope.history.millis.get(&self.checks[command].command.script()).copied()
    }
}
