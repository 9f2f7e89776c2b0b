//! Sets the experiments on a change up, and runs them.

use std::time::Duration;

use super::Case;
use super::access::{self, access_of};
use crate::checklist::Receipts;
use crate::model::Result;
use crate::proof::{EditedTests, Experiments, Outcome, Setup, Shard};
use crate::sides::{Edits, Sides};
use crate::workspace::{CheckResult, Repo};

/// How far the experiments go.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// In place of `[proof] budget`.
    pub budget: Option<Duration>,
    pub mutants: bool,
    pub shard: Shard,
    /// Altered code may reach servers that it did not start.
    pub network: bool,
}

/// Runs all experiments. `results` are those of the checks that the caller has run on the change.
pub(super) fn run(
    case: Case,
    sides: &Sides,
    edited_tests: &[(EditedTests, Edits)],
    results: Option<&[CheckResult]>,
) -> Result<Outcome> {
    loop {
        let outcome = experiment(case, sides, edited_tests, |experiments| {
            results.map_or(Ok(()), |results| experiments.take_in(results))?;
            experiments.conclude(case.claim(), case.budget())
        })?;
        match &outcome.needed_servers {
            Some(servers) if access::ask_for_network(case, servers)? => continue,
            _ => return Ok(outcome),
        }
    }
}

/// Sets the experiments on a change up, and hands them to `run`.
pub fn experiment<T>(
    case: Case,
    sides: &Sides,
    edited_tests: &[(EditedTests, Edits)],
    run: impl FnOnce(&mut Experiments) -> Result<T>,
) -> Result<T> {
    let Case { work, ctx, policy, options } = case;
    let keep_receipts = |copy: &Repo, results: &[CheckResult]| match &policy.plan {
        Some(plan) => Receipts::keep_in_scratch(copy, &plan.at, results),
        None => Ok(()),
    };
    run(&mut Experiments::new(Setup {
        work,
        sides,
        ctx,
        checks: if work.change.files.is_empty() && policy.plan.is_none() {
            &[]
        } else {
            &policy.checks
        },
        plan_path: policy.plan.as_ref().map(|plan| &*plan.path),
        edited_tests,
        access: access_of(case)?,
        shard: options.shard,
        on_results: &keep_receipts,
    }))
}

impl Case<'_> {
    /// The time for knock-outs and mutants.
    pub fn budget(&self) -> Duration {
        self.options
            .budget
            .unwrap_or(self.policy.settings.proof.clone().unwrap_or_default().budget.0)
    }
}
