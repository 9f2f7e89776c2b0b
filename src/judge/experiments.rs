//! Sets the experiments on a change up, and runs them.

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use super::Case;
use super::access::{self, access_of};
use crate::checklist::Receipts;
use crate::model::{Code, Ctx, Error, Kind, Result};
use crate::proof::{EditedTests, Effort, Experiments, Outcome, Places, Setup, Shard};
use crate::sides::{Edits, Sides};
use crate::workspace::{CheckResult, Repo, worktree};

/// How far the experiments go.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The time for all of them. With it, none is left out for what it costs.
    pub budget: Option<Duration>,
    pub mutants: bool,
    pub shard: Shard,
    /// Altered code may reach servers that it did not start.
    pub network: bool,
    /// Only the tests near the change run.
    pub quick: bool,
    /// How many run side by side.
    pub jobs: usize,
    /// The files of `--facts`.
    pub facts: Vec<PathBuf>,
    /// When it is stopped, what is known so far is the outcome, and the next run goes on from there.
    pub can_resume: bool,
    /// Without one, only the tests that a challenger has left are tried.
    pub challenger: Option<super::challenge::Challenger>,
    /// What the change is meant to do, from `--intent`.
    pub intent: Option<String>,
}

/// Runs all experiments. `results` are those of the checks that the caller has run on the change.
pub(super) fn run(
    case: Case,
    sides: &Sides,
    edited_tests: &[(EditedTests, Edits)],
    results: Option<&[CheckResult]>,
) -> Result<Outcome> {
    let mut policy = case.policy.clone();
    policy.checks.retain(|_| !case.work.change.files.is_empty() || case.policy.plan.is_some());
    let case = Case { policy: &policy, ..case };
    within(case.ctx, case.options.budget, |ctx| {
        loop {
            let outcome = experiment(Case { ctx, ..case }, sides, edited_tests, |experiments| {
                results.map_or(Ok(()), |results| experiments.take_in(results))?;
                conclude(case, ctx, experiments)
            })?;
            match &outcome.needed_servers {
                Some(servers) if ctx.check().is_ok() && access::ask_for_network(case, servers)? => {
                    continue;
                }
                _ => return Ok(outcome),
            }
        }
    })
}

/// `ctx` also stops at the end of the budget.
fn conclude(case: Case, ctx: &Ctx, experiments: &mut Experiments) -> Result<Outcome> {
    let options = case.options;
    if !options.facts.is_empty() {
        experiments.share_facts(&Places::Named(options.facts.clone()))?;
    } else if options.can_resume {
        // Both follow up on a result that has just been seen.
        let follows_up = options.budget.is_some() || case.policy.accepted_by.is_some();
        let dir = worktree::store_outside(case.work.repo).dir.join("facts");
        experiments.share_facts(&Places::Own(dir, follows_up))?;
    }
    match experiments.conclude(case.claim(), case.budget()) {
        Err(_) if options.can_resume && ctx.check().is_err() => {
            if case.ctx.check().is_err() && experiments.has_seen_a_failure() {
                experiments.forget()?;
            }
            experiments.so_far(case.claim())
        }
        Err(error) => experiments.forget().and(Err(error)),
        outcome => outcome,
    }
}

/// Runs `work` with a context that stops after `budget`.
fn within<T>(ctx: &Ctx, budget: Option<Duration>, work: impl FnOnce(&Ctx) -> T) -> T {
    let Some(budget) = budget else { return work(ctx) };
    let (timed, (running, ended)) = (&ctx.child(), mpsc::channel::<()>());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            if ended.recv_timeout(budget) == Err(mpsc::RecvTimeoutError::Timeout) {
                timed.stop(Error::new(Code::Interrupted, "the budget ran out"));
            }
        });
        let _running = running;
        work(timed)
    })
}

/// Sets the experiments on a change up, and hands them to `run`.
pub(super) fn experiment<T>(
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
        checks: &policy.checks,
        plan_path: policy.plan.as_ref().map(|plan| &*plan.path),
        edited_tests,
        access: access_of(case)?,
        effort: Effort {
            shard: options.shard,
            shared_among: None,
            is_unlimited: options.budget.is_some() || options.mutants || options.shard.count() > 1,
            is_quick: options.quick,
            jobs: options.jobs,
        },
        needs_whole_base: policy.kind == Some(Kind::Refactor),
        on_results: &keep_receipts,
    })?)
}

impl Case<'_> {
    /// The time for knock-outs, mutants and reverts.
    pub fn budget(&self) -> Duration {
        self.options
            .budget
            .unwrap_or(self.policy.settings.proof.clone().unwrap_or_default().budget.0)
    }
}
