//! The answer comes first: the new and edited tests run on both sides before the whole suite does.
//! Nothing is concluded here. The fourth experiment asks for the same runs, and finds them done.

use super::evidence::{GROUPS, ON_OLD_CODE, grouped};
use super::retry::{hang_limit, select};
use super::{Analysis, Step};
use crate::check::Origin;
use crate::check::uses::Use;
use crate::proof::facts::{Listing, Status, Test};
use crate::proof::scenario::{Code, CommandId, Scenario, Tests};

/// How one new or edited test does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FirstResult {
    pub test: String,
    pub outcome: &'static str,
}

impl<'a> Analysis<'a> {
    /// Does so for each suite that has not run whole, unless an earlier command may build for it.
    pub(super) fn look_first(&mut self) -> Step {
        let subject = self.subject;
        for (id, command) in subject.commands.iter().enumerate() {
            let look = Scenario { is_first_look: true, ..Scenario::change(id) };
            let is_wanted = subject.wants_first_look
                && (command.origin, command.usage) == (Origin::Suite, Use::Runs)
                && !command.is_substitute
                && self.facts.get(&Scenario::change(id)).is_none();
            if is_wanted || self.facts.get(&look).is_some() {
                self.look_at(id, look)?;
            }
            if command.may_build {
                break;
            }
        }
        Ok(())
    }

    /// Whether the change adds or edits a test.
    pub(super) fn is_written(&self, test: &Test) -> bool {
        self.subject.sources(test).any(|it| it.is_new_or_edited())
    }

    fn look_at(&mut self, command: CommandId, look: Scenario) -> Step {
        let now = self.ask(look.step("the new and edited tests"))?;
        let mut tests: Vec<&Test> = now.tests().map(|it| &it.test).collect();
        tests.retain(|it| {
            it.can_run_alone && self.is_written(it) && now.listing == Listing::Complete
        });
        let passing = tests.iter().copied().filter(|it| now.status(it) == Status::Passed);
        let passing: Vec<&Test> =
            passing.filter(|_| self.subject.changes_more_than_tests).collect();
        let tree = Scenario {
            limit: Some(hang_limit(now.millis)),
            ..Scenario::new(Code::Old, Tests::New, command)
        };
        let request = tree.only(select(passing.iter().copied())).step(ON_OLD_CODE);
        let old =
            if passing.is_empty() { None } else { Some(self.ask_patiently(request.clone())?) };
        self.first_results.extend(tests.iter().map(|test| FirstResult {
            test: test.name.clone(),
            outcome: outcome(
                now.status(test),
                old.filter(|it| it.passed() || it.refused.is_empty()).map(|it| it.status(test)),
            ),
        }));

        // Now, while the old code is built.
        let Some(old) = old else { return Ok(()) };
        let failing: Vec<&Test> =
            passing.into_iter().filter(|it| old.status(it).is_wrong_result()).collect();
        for group in grouped(&failing, GROUPS) {
            self.retry((&request, old), &group)?;
        }
        Ok(())
    }
}

fn outcome(now: Status, old: Option<Status>) -> &'static str {
    match (now, old) {
        (Status::Passed, Some(Status::Passed)) => "passes, and on the old code too",
        (Status::Passed, Some(Status::Failed(_))) => "passes, and fails on the old code",
        (Status::Passed, Some(Status::Hung)) => "passes, and hangs on the old code",
        (Status::Passed, Some(Status::NotLoaded)) => "passes, and does not load on the old code",
        (Status::Passed, _) => "passes",
        (Status::Skipped, _) => "is skipped",
        _ => "fails",
    }
}
