//! Tells a failure that another tree has caused from one that the sandbox, the copy or the choice
//! of tests has.

use std::collections::BTreeSet;
use std::path::Path;

use super::retry::{Retried, TRIED_ALONE, select};
use super::suites::Suite;
use super::{Analysis, Step};
use crate::proof::facts::{Observation, Status, Test};
use crate::proof::scenario::Scenario;
use crate::sys::sandbox::Refusal;

/// How a test that failed on another tree does on the tree that it was written for.
#[derive(Clone, Copy)]
pub enum Control<'a> {
    /// It passes there under the same conditions, so its failure counts.
    Passes,
    /// The sandbox may be why it failed.
    Hindered,
    /// It failed there, as this run shows, and then passed under the same conditions.
    Flaky(&'a Observation),
    /// It passes only after other tests.
    NeedsOthers,
    /// It was not seen to pass in alfred's copy, as this run shows.
    FailsInCopy(&'a Observation),
}

impl<'a> Analysis<'a> {
    /// Runs tests that failed on `tree` on `own`, a whole run of the change or the base.
    pub(super) fn control(
        &mut self,
        own: &Scenario,
        tree: &Scenario,
        failed: &[Retried<'a>],
    ) -> Step<Vec<Control<'a>>> {
        let is_change = *own == Scenario::change(own.command);
        let known = |this: &Self, test: &Test| {
            this.passed_confined.get(&test.id).copied().filter(|_| is_change)
        };
        let open: Vec<&Test> =
            failed.iter().map(|it| it.test).filter(|it| known(self, it).is_none()).collect();
        let is_confined = failed.iter().any(|it| it.run.is_confined);
        let plain = own.only(select(open));
        let (mut controls, mut tried_alone) = (Vec::new(), 0);
        for failure in failed {
            let run = match known(self, failure.test) {
                Some(run) => run,
                None => self.on_own_tree(Scenario { is_confined, ..plain.clone() })?,
            };
            controls.push(if run.status(failure.test) != Status::Passed {
                self.why_not_alone(&plain, failure.test, run)?
            } else if self.was_refused_more(tree, failure, run, &mut tried_alone)? {
                Control::Hindered
            } else {
                Control::Passes
            });
        }
        Ok(controls)
    }

    /// Whether the sandbox stops what a command does after its tests on the change too, as it has in
    /// `run`. One test is enough to get there.
    pub(super) fn is_later_stage_hindered(
        &mut self,
        suite: Suite<'a>,
        run: &Observation,
    ) -> Step<bool> {
        let one = suite.passing().into_iter().find(|it| it.can_run_alone);
        if run.refused.is_empty() || one.is_none() || !suite.now.passed() {
            return Ok(false);
        }
        let change = Scenario::change(suite.id).only(select(one));
        let control = self.on_own_tree(Scenario { is_confined: true, ..change })?;
        let is_hindered =
            control.fails_after_its_tests() && beyond(&run.refused, &control.refused).is_empty();
        if is_hindered {
            self.hindrances.add_refusals(&control.refused);
        }
        Ok(is_hindered)
    }

    fn on_own_tree(&mut self, scenario: Scenario) -> Step<&'a Observation> {
        let what = "the same tests, unaltered";
        match scenario.only.tests().is_empty() && !scenario.is_confined {
            true => self.in_copy(scenario, what),
            false => self.ask(scenario.detail(what)),
        }
    }

    /// For a test that did not pass in `run`, a run of `plain` that may have been confined.
    fn why_not_alone(
        &mut self,
        plain: &Scenario,
        test: &Test,
        run: &'a Observation,
    ) -> Step<Control<'a>> {
        let outside = if run.is_confined { self.on_own_tree(plain.clone())? } else { run };
        if let Some(silent) =
            [run, outside].into_iter().find(|it| it.status(test) == Status::NotRun)
        {
            return Ok(Control::FailsInCopy(silent));
        }
        match outside.status(test) {
            Status::Passed if self.passes_when_confined_again(plain, test, run)? => {
                return Ok(Control::Flaky(run));
            }
            Status::Passed => {
                self.hindrances.add_control(run);
                return Ok(Control::Hindered);
            }
            // The runner could not choose it.
            Status::Absent => return Ok(Control::FailsInCopy(outside)),
            _ => {}
        }
        let whole = self.on_own_tree(plain.only(select([])))?;
        Ok(if whole.status(test) == Status::Passed {
            Control::NeedsOthers
        } else {
            Control::FailsInCopy(whole)
        })
    }

    /// A sandbox that has refused nothing is the cause only of a failure that comes again in it.
    fn passes_when_confined_again(
        &mut self,
        plain: &Scenario,
        test: &Test,
        first: &Observation,
    ) -> Step<bool> {
        let again = Scenario { is_confined: true, ..plain.attempt(1) };
        Ok(first.refused.is_empty()
            && first.status(test).is_failure()
            && self.on_own_tree(again)?.status(test) == Status::Passed)
    }

    /// Whether the sandbox refused the failing test something that it did without in `control`.
    fn was_refused_more(
        &mut self,
        tree: &Scenario,
        failure: &Retried<'a>,
        control: &Observation,
        tried_alone: &mut usize,
    ) -> Step<bool> {
        let mut run = failure.run;
        let has_refusals = !beyond(&run.refused, &control.refused).is_empty();
        if has_refusals
            && !run.is_of_one_test
            && failure.test.can_run_alone
            && *tried_alone < TRIED_ALONE
        {
            *tried_alone += 1;
            run = self.ask_patiently(
                tree.only(select([failure.test])).detail("one of those tests alone"),
            )?;
        }
        let own = beyond(&run.refused, &control.refused);
        self.hindrances.add_refusals(own.iter().copied());
        Ok(!own.is_empty())
    }
}

/// What a run was refused and its control was not. Where each was refused a file of its own in one
/// directory, those are taken for one file with a random name.
fn beyond<'a>(run: &'a BTreeSet<Refusal>, control: &BTreeSet<Refusal>) -> Vec<&'a Refusal> {
    let are_alike = |one: &Refusal, other: &Refusal| match (one, other) {
        (Refusal::Write(one), Refusal::Write(other)) => {
            Path::new(one).parent() == Path::new(other).parent()
        }
        _ => false,
    };
    let has_twin = |one: &Refusal| control.difference(run).any(|other| are_alike(one, other));
    run.iter().filter(|it| !control.contains(it) && !has_twin(it)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_refusal_that_the_control_did_without_can_explain_a_failure() {
        let set = |words: &str| -> BTreeSet<Refusal> {
            let one = |it: &str| match it.starts_with('/') {
                true => Refusal::Write(it.into()),
                false => Refusal::Connect(it.into()),
            };
            words.split_whitespace().map(one).collect()
        };
        for (run, control, own) in [
            ("/a/log db:1", "/a/log db:1", ""),
            ("/a/log db:1", "/a/log", "db:1"),
            ("db:1", "db:2", "db:1"),
            ("/a/log /a/data", "/a/log", "/a/data"),
            ("/a/x81 /b/data", "/a/x27", "/b/data"),
        ] {
            let run = set(run);
            assert_eq!(beyond(&run, &set(control)), Vec::from_iter(&set(own)), "{run:?}");
        }
    }
}
