//! A test that needs a new name cannot run on the old code, and a knock-out of a function that was
//! there before says nothing of its edit. So such a test runs with the edited functions put back.

use super::evidence::{Candidate, EvidenceStatus};
use super::probes::Baseline;
use super::reach::Reach;
use super::retry::select;
use super::{Analysis, Step};
use crate::model::Kind;
use crate::proof::facts::{Cause, Status, Test};
use crate::proof::scenario::{Code, Scenario, Tests};
use crate::proof::subject::Function;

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
        let suite = baseline.suite.id;
        let tree = Scenario {
            limit: self.limit_for(suite)?,
            ..Scenario::new(Code::OldFunctions, Tests::New, suite)
        };
        let request = tree
            .only(select(own.iter().map(|it| it.old.test)))
            .detail("the edited functions as they were");
        let run = self.ask_within_budget(vec![request])?[0];
        for candidate in own {
            let test = candidate.old.test;
            let is_hindered = run.is_some_and(|it| !it.refused.is_empty());
            candidate.status = match run.map(|it| it.status(test)) {
                Some(Status::Failed(Cause::Assertion | Cause::Error)) if !is_hindered => {
                    EvidenceStatus::Evidence
                }
                Some(Status::Passed) if needs_only_edits(test) => EvidenceStatus::PassesBefore,
                None | Some(Status::NotRun) if needs_only_edits(test) => {
                    unknown.push((test, run.map(|_| baseline)));
                    EvidenceStatus::Unknown
                }
                _ => continue,
            };
        }
        Ok(unknown)
    }
}
