//! The rest of the fourth experiment, for when no likely test is evidence: an old test may fail on the
//! old code too.

use std::collections::HashSet;

use super::allowance::Allowance;
use super::evidence::Candidate;
use super::probes::probed;
use super::suites::Suite;
use super::{Analysis, Step};
use crate::proof::facts::{Status, Test};
use crate::runners::TestId;

/// Which tests have run on the old code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tried {
    /// All that execute something which has changed.
    All,
    Nearby,
}

impl<'a> Analysis<'a> {
    /// Runs `related` and `others` there. Where the exit code cannot depend on it, a slow suite runs
    /// only those of `others` that are near the change.
    pub(super) fn try_other_tests(
        &mut self,
        suite: Suite<'a>,
        related: Vec<&'a Test>,
        mut others: Vec<&'a Test>,
    ) -> Step<Vec<Candidate<'a>>> {
        if let Some(executing) = self.executing_changed_code(suite) {
            others.retain(|it| executing.contains(&it.id));
        }
        let (all, mut tried) = ([&related[..], &others].concat(), Tried::All);
        let scenario = self.on_old_code(suite, &all)?;
        if suite.now.is_slow()
            && !self.claim.needs_evidence
            && !self.can_afford(&scenario, Allowance::Extras)
        {
            let count = others.len();
            others.retain(|it| suite.now.nearby.contains(&it.id));
            tried = if others.len() < count { Tried::Nearby } else { Tried::All };
        }
        self.passes_on_old_code = self.passes_on_old_code.max(Some(tried));
        self.try_on_old_code(suite, &[related, others].concat())
    }

    /// The only tests that the old code can make a difference to, if all that has changed lies in
    /// functions and a run has shown who calls those.
    fn executing_changed_code(&self, suite: Suite<'a>) -> Option<HashSet<&'a TestId>> {
        let subject = self.subject;
        let run = self.facts.get(&probed(&suite, Vec::new()))?;
        let is_all_seen =
            suite.passing().iter().all(|it| it.is_named() && run.status(it) == Status::Passed);
        if !is_all_seen || !suite.now.is_slow() || !subject.changes_only_functions {
            return None;
        }
        let mut tests = HashSet::new();
        for function in &subject.functions {
            let probe = function.crash.filter(|id| !run.unbuilt.contains(id))?;
            let Some(executed) = run.executed.get(&probe) else { continue };
            if executed.outside_tests {
                return None;
            }
            tests.extend(&executed.by);
        }
        Some(tests)
    }
}
