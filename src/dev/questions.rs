//! Asks a person at a terminal for the attestations that a run has ended on.

use super::{DevReport, PlanOutcome, PlanRun};
use crate::checklist::{self, Manual};
use crate::model::{Code, Ctx, Result};
use crate::plan::{Plan, PlanRef};
use crate::workspace::Repo;

const NOTE: &str = "confirmed when `alfred dev` asked";

/// What the plans of a run wait for.
pub struct Questions {
    /// Where their branch is checked out, when that is not the user's checkout.
    worktree: Option<std::path::PathBuf>,
    plans: Vec<(PlanRef, Vec<Manual>)>,
}

impl Questions {
    /// Those that a yes settles.
    pub fn of(report: &DevReport) -> Self {
        let waits = |run: &&PlanRun| {
            run.outcome == PlanOutcome::Waiting
                && run.stopped.as_ref().is_none_or(|error| error.code == Code::NeedsPerson)
        };
        let runs = report.plans.iter().filter(waits);
        let plans = runs.map(|run| (run.at.clone(), run.verdict.waiting().cloned().collect()));
        Self { worktree: report.worktree.clone(), plans: plans.collect() }
    }

    /// Records each yes. True when some plan has nothing left to wait for.
    pub fn ask(&self, repo: &Repo, ctx: &Ctx) -> Result<bool> {
        if !ctx.can_ask() || crate::sys::process::inside_agent() {
            return Ok(false);
        }
        let there = self.worktree.as_ref().map(|root| repo.open_checkout(root)).transpose()?;
        let (repo, mut goes_on) = (there.as_ref().unwrap_or(repo), false);
        for (at, items) in self.plans.iter().filter(|(_, items)| !items.is_empty()) {
            let (plan, mut is_settled) = (Plan::load(at)?, true);
            for item in items {
                let is_a_command =
                    plan.steps.iter().any(|it| it.id == item.id && it.verify.is_some());
                let of =
                    if self.plans.len() > 1 { format!(" of {}", plan.name) } else { "".into() };
                let question = format!("Do you attest {}{of}? {}", item.id, item.text);
                if !is_a_command && ctx.agrees(&question)? {
                    checklist::attest(repo, &plan, &item.id, NOTE, None)?;
                } else {
                    is_settled = false;
                }
            }
            goes_on |= is_settled;
        }
        Ok(goes_on)
    }
}
