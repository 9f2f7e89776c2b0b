//! `dev --dry-run`: what would happen, with nothing changed.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::schedule::{Hold, Schedule};
use super::{Options, entry, finished_steps};
use crate::agent::Role;
use crate::model::{Ctx, PathSet, Result};
use crate::plan::Plan;
use crate::select::{self, Purpose};
use crate::workspace::Repo;

const MANY_FREE_STEPS: usize = 10;

/// The result of `dev --dry-run`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Preview {
    pub plans: Vec<PlanPreview>,
    pub jobs: usize,
    /// Exactly as it would be run; null without an agent.
    pub agent_command: Option<String>,
    pub suggestion: Option<String>,
}

/// The order in which one plan's steps would run.
#[derive(Debug, Serialize, JsonSchema)]
pub struct PlanPreview {
    pub plan: String,
    pub steps: Vec<StepPreview>,
}

/// When one step would run.
#[derive(Debug, Serialize, JsonSchema)]
pub struct StepPreview {
    pub id: String,
    pub title: String,
    /// Steps of one round run together, if all take equally long. Null for one that would not run.
    pub round: Option<usize>,
    /// Why it does not run sooner, or at all.
    pub reason: Option<String>,
}

/// Works out the order of the steps, and changes nothing.
pub fn preview(repo: &Repo, ctx: &Ctx, options: &Options) -> Result<Preview> {
    let (mut plans, mut suggestion) = (Vec::new(), None);
    let mut typed = options.plans.clone();
    let mut repo = repo.clone();
    if !options.all && typed.len() <= 1 {
        let located = select::locate(&repo, ctx, typed.pop(), Purpose::Work)?;
        (repo, typed) = (located.repo, Vec::from_iter(located.typed));
    }
    let repo = &repo;
    for plan in entry::plans(repo, ctx, &typed, options.all)? {
        let finished = if entry::is_open(repo, &plan)? {
            finished_steps(repo, &plan)?
        } else {
            vec![true; plan.steps.len()]
        };
        let simulate = |jobs| rounds(&plan, &finished, PathSet::of(&repo.config.dev.shared), jobs);
        let free = simulate(usize::MAX).iter().filter(|step| step.round == Some(1)).count();
        if free >= MANY_FREE_STEPS
            && options.jobs < free
            && plan.header.size.as_deref().is_none_or(|size| size == "large")
        {
            suggestion = Some(format!(
                "{free} steps of {} are free to run at once: try --jobs {free}",
                plan.name
            ));
        }
        plans.push(PlanPreview { plan: plan.name.clone(), steps: simulate(options.jobs) });
    }
    let command = |agent: &crate::agent::Agent| {
        agent.invocation(Role::Implement, "".as_ref(), options.allowance.max_cost).command_line()
    };
    Ok(Preview {
        plans,
        jobs: options.jobs,
        agent_command: options.agent.as_ref().map(command),
        suggestion,
    })
}

fn rounds(plan: &Plan, finished: &[bool], shared: PathSet, jobs: usize) -> Vec<StepPreview> {
    let mut schedule = Schedule::new(&plan.steps, finished, shared, jobs);
    let (mut round_of, mut held) = (HashMap::new(), HashMap::<usize, Hold>::new());
    for round in 1.. {
        let started: Vec<usize> = std::iter::from_fn(|| schedule.start_next()).collect();
        held.extend(schedule.open().filter_map(|at| Some((at, schedule.hold(at)?))));
        if started.is_empty() {
            break;
        }
        for at in started {
            round_of.insert(at, round);
            schedule.end(at, true);
        }
    }
    let describe = |(at, step): (usize, &crate::plan::Step)| StepPreview {
        id: step.id.clone(),
        title: step.title.clone(),
        round: round_of.get(&at).copied(),
        reason: if finished[at] {
            Some("finished".into())
        } else {
            held.get(&at).map(Hold::to_string)
        },
    };
    let mut steps: Vec<StepPreview> = plan.steps.iter().enumerate().map(describe).collect();
    steps.sort_by_key(|step| step.round.unwrap_or(usize::MAX));
    steps
}
