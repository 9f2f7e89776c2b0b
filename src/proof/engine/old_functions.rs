//! A test that needs a new name cannot run on the old code, and a knock-out of a function that was
//! there before says nothing of its edit. So such a test runs with the edited functions put back.

use super::evidence::{Candidate, EvidenceStatus};
use super::probes::Baseline;
use super::reach::Reach;
use super::retry::{Retried, select};
use super::{Analysis, Step};
use crate::model::Kind;
use crate::proof::facts::{Cause, Observation, Status, Test};
use crate::proof::scenario::{Code, CommandId, Scenario, Tests};
use crate::proof::subject::Function;

const WHAT: &str = "the edited functions as they were";

impl<'a> Analysis<'a> {
    /// Settles the candidates that it can. Returns those that had no result, with the baseline unless
    /// the budget was the cause.
    pub(super) fn try_old_functions<'b>(
        &mut self,
        baseline: &'b Baseline<'a>,
        candidates: &mut [Candidate<'a>],
    ) -> Step<Vec<(&'a Test, Option<&'b Baseline<'a>>)>> {
        let (subject, is_fix) = (self.subject, self.claim.kind == Some(Kind::Fix));
        let reach = Reach::of(baseline, &subject.functions);
        let reached = |test: &Test| -> Vec<&Function> {
            reach.functions_of(test).map(|at| &subject.functions[at]).collect()
        };
        // A new name may be a feature, but it fixes nothing.
        let is_old = |it: &&Function| !it.is_new || (is_fix && it.is_renamed);
        let needs_only_edits =
            |test: &Test| !subject.changes_outside_functions && reached(test).iter().all(is_old);
        let (mut own, mut unknown) = (Vec::new(), Vec::new());
        for candidate in candidates {
            let test = candidate.old.test;
            // A doctest would be put back with its function.
            if candidate.status != EvidenceStatus::LackedName
                || self.only_inspects(candidate)
                || (test.may_assert_more && test.sources.is_empty())
            {
                continue;
            }
            if reached(test).iter().any(|it| !it.is_new) {
                own.push(candidate);
            } else if !reached(test).is_empty() && needs_only_edits(test) {
                candidate.status = EvidenceStatus::PassesBefore;
            }
        }
        if own.is_empty() || !subject.has_old_functions {
            return Ok(unknown);
        }
        let tree = self.with_old_functions(baseline.suite.id)?;
        let request = tree.only(select(own.iter().map(|it| it.old.test))).detail(WHAT);
        let run = self.ask_within_budget(vec![request])?[0];
        for candidate in own {
            let test = candidate.old.test;
            let is_hindered = run.is_some_and(|it| !it.refused.is_empty());
            candidate.status = match run.map(|it| (it.status(test), it)) {
                Some((status @ Status::Failed(Cause::Assertion | Cause::Error), run))
                    if !is_hindered =>
                {
                    if self.has_only_fallen(candidate) {
                        candidate.old = Retried { test, status, run };
                    }
                    EvidenceStatus::Evidence
                }
                Some((Status::Passed, _)) if needs_only_edits(test) => EvidenceStatus::PassesBefore,
                None | Some((Status::NotRun, _)) if needs_only_edits(test) => {
                    unknown.push((test, run.map(|_| baseline)));
                    EvidenceStatus::Unknown
                }
                _ => continue,
            };
        }
        Ok(unknown)
    }

    /// Looks for another result in a refactor's new tests whose file does not load on the old code.
    /// The old functions stand for that code only if all can be put back, and the old tests pass so.
    pub(super) fn compare_with_old_functions(&mut self, candidates: &mut [Candidate<'a>]) -> Step {
        let subject = self.subject;
        if !subject.has_old_functions
            || subject.changes_outside_functions
            || !subject.functions.iter().all(|it| it.is_new || it.is_put_back)
        {
            return Ok(());
        }
        for own in candidates.chunk_by_mut(|a, b| a.suite.id == b.suite.id) {
            let suite = own[0].suite;
            let mut own: Vec<&mut Candidate> =
                own.iter_mut().filter(|it| it.is_open() && self.has_only_fallen(it)).collect();
            if own.is_empty() {
                continue;
            }
            let request = self.with_old_functions(suite.id)?.detail(WHAT);
            let Some(run) = self.ask_within_budget(vec![request.clone()])?[0] else { continue };
            let differs = |test: &Test, run: &Observation| {
                matches!(run.status(test), Status::Failed(Cause::Assertion | Cause::Error))
                    && !run.has_crashed(test)
            };
            own.retain(|it| differs(it.old.test, run));
            if own.is_empty() || !run.refused.is_empty() {
                continue;
            }
            let base = self.fresh_base(suite.id)?;
            let is_lost = |test: &Test| {
                base.status(test) == Status::Passed && run.status(test) != Status::Passed
            };
            if suite.passing().into_iter().any(is_lost) {
                continue;
            }
            for candidate in own {
                let again = self.retry((&request, run), &[candidate.old.test])?[0];
                if differs(again.test, again.run) {
                    (candidate.old, candidate.status) = (again, EvidenceStatus::Evidence);
                    self.report_new_results(std::slice::from_ref(candidate));
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn with_old_functions(&mut self, command: CommandId) -> Step<Scenario> {
        let limit = self.limit_for(command)?;
        Ok(Scenario { limit, ..Scenario::new(Code::OldFunctions, Tests::New, command) })
    }
}
