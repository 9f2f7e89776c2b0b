//! Which plans a run takes, in which order, and which it refuses.

use super::Options;
use crate::model::{Code, Ctx, Error, Result, order};
use crate::plan::{self, Plan, PlanRef, Status};
use crate::workspace::Repo;
use crate::{checklist, validate};

pub fn is_open(repo: &Repo, plan: &Plan) -> bool {
    checklist::is_active(repo, &plan.at, &plan.header.status)
}

pub fn plans(repo: &Repo, ctx: &Ctx, options: &Options) -> Result<Vec<Plan>> {
    let plans = if options.all { all_ready(repo, ctx)? } else { named(repo, ctx, &options.plans)? };
    let needs = plans.iter().map(|plan| dependencies(repo, plan)).collect::<Result<Vec<_>>>()?;
    let edges = plans.iter().zip(&needs).map(|(plan, needs)| {
        (plan.at.key.as_str(), needs.iter().map(|at| at.key.as_str()).collect())
    });
    let order = order::sorted(&edges.collect::<Vec<_>>()).map_err(|cycle| {
        Error::new(
            Code::BadPlan,
            format!("these plans depend on each other in a cycle: {}", cycle.join(" → ")),
        )
        .hint("take one of them out of `depends_on`")
    })?;
    if !options.all {
        plans.iter().try_for_each(|plan| require_dependencies(repo, plan, &plans))?;
    }
    Ok(order.into_iter().map(|index| plans[index].clone()).collect())
}

fn named(repo: &Repo, ctx: &Ctx, typed: &[String]) -> Result<Vec<Plan>> {
    let mut places: Vec<PlanRef> = Vec::new();
    for name in typed {
        // Several words that are no plans are one request, typed without quotes.
        let is_free_text = || typed.len() > 1 && repo.plans.find(&typed[0]).is_err();
        let at = repo.plans.find(name).or_else(|error| {
            if is_free_text() { repo.plans.find(&typed.join(" ")) } else { Err(error) }
        })?;
        places.extend((!places.contains(&at)).then_some(at));
    }
    if typed.is_empty() {
        places.push(checklist::select(repo, ctx, None)?);
    }
    let plans = places.iter().map(Plan::load).collect::<Result<Vec<_>>>()?;
    plans
        .iter()
        .filter(|plan| plan.header.status != Status::Done || is_open(repo, plan))
        .try_for_each(|plan| require_workable(repo, plan))?;
    Ok(plans)
}

/// A draft or a broken plan does not keep the others from running.
fn all_ready(repo: &Repo, ctx: &Ctx) -> Result<Vec<Plan>> {
    let mut plans = Vec::new();
    for at in checklist::active_plans(repo, ctx) {
        match Plan::load(&at).and_then(|plan| require_workable(repo, &plan).map(|()| plan)) {
            Ok(plan) => plans.push(plan),
            Err(error) => ctx.warn(format!("left out: {error}")),
        }
    }
    // A batch that was interrupted at its very end has only finished plans left to look at.
    let finished = checklist::worked_on(repo)?
        .into_iter()
        .filter(|at| !plans.iter().any(|plan| plan.at == *at));
    let finished = finished.map(|at| Plan::load(&at)).collect::<Result<Vec<_>>>()?;
    plans.splice(0..0, finished.into_iter().filter(|plan| !is_open(repo, plan)));
    if plans.is_empty() {
        Err(Error::new(Code::NoPlan, "no plan is ready").hint("alfred plan list"))
    } else {
        Ok(plans)
    }
}

fn require_workable(repo: &Repo, plan: &Plan) -> Result<()> {
    validate::require_ready(plan)?;
    let refuse = |why: String| {
        Err(Error::new(Code::BadPlan, why)
            .hint(format!("edit the plan, then: alfred plan check {}", plan.at.arg())))
    };
    if plan.steps.is_empty() {
        return refuse(format!("{} has no steps", plan.path));
    }
    if !plan.has_command_condition() {
        return refuse(format!("{} has no condition that is a command", plan.path));
    }
    let mut problems = plan::check(plan, &repo.config)?
        .into_iter()
        .filter(|finding| finding.blocks() && !finding.rule.ends_with("-section"));
    problems.next().map_or(Ok(()), |finding| {
        refuse(format!("{}: {}", finding.place().unwrap_or_default(), finding.issue))
    })
}

pub fn dependencies(repo: &Repo, plan: &Plan) -> Result<Vec<PlanRef>> {
    let find = |name: &String| {
        repo.plans.find(name).map_err(|error| Error {
            message: format!("{} depends on '{name}': {error}", plan.path),
            ..error
        })
    };
    plan.header.depends_on.iter().map(find).collect()
}

/// Whether a plan's work is in this branch: it is done, or has no step left but a person's.
pub fn is_delivered(repo: &Repo, at: &PlanRef) -> Result<bool> {
    let plan = Plan::load(at)?;
    Ok(!is_open(repo, &plan)
        || (!plan.steps.is_empty()
            && plan
                .steps
                .iter()
                .zip(super::finished_steps(repo, &plan)?)
                .all(|(step, finished)| finished || step.manual)))
}

fn require_dependencies(repo: &Repo, plan: &Plan, batch: &[Plan]) -> Result<()> {
    for at in dependencies(repo, plan)?
        .iter()
        .filter(|at| is_open(repo, plan) && !batch.iter().any(|other| other.at == **at))
    {
        if !is_delivered(repo, at)? {
            return Err(Error::new(
                Code::BadPlan,
                format!("{} depends on {}, which is not done", plan.name, at.name),
            )
            .hint(format!("alfred dev {} {}", at.arg(), plan.at.arg())));
        }
    }
    Ok(())
}
