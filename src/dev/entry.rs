//! Which plans a run takes, in which order, and which it refuses.

use crate::checklist::{self, Validations, pin, rework};
use crate::model::Rule;
use crate::model::{Code, Ctx, Error, Result, order};
use crate::plan::{self, Plan, PlanRef, Status};
use crate::policy::Policy;
use crate::select::{self, Purpose};
use crate::validate;
use crate::workspace::worktree::PlanCheckout;
use crate::workspace::{Repo, Snapshot};

/// Whether a plan has work left.
pub fn is_open(repo: &Repo, plan: &Plan) -> Result<bool> {
    Ok(select::is_active(repo, &plan.at, &plan.header.status)? || !reopened(repo, plan)?.is_empty())
}

/// Why a plan that was validated on this branch has steps left after all.
pub fn reopened(repo: &Repo, plan: &Plan) -> Result<Vec<String>> {
    let Validations(held) = repo.store.read(&plan.at.key)?;
    let Some(last) = held.last().filter(|last| !last.merged) else { return Ok(Vec::new()) };
    if plan.header.status != Status::Done || last.branch != pin::branch_key(repo)? {
        return Ok(Vec::new());
    }
    let open = rework::reopened(repo, plan, &Snapshot::take(repo)?)?;
    Ok(open.into_iter().map(|open| open.why).collect())
}

/// Takes in what a plan has gained. If it asks less than before, a person at a terminal is shown
/// how, and may accept that; otherwise the difference stands, and fails the work.
pub fn accept_edits(repo: &Repo, ctx: &Ctx, plan: &Plan) -> Result<()> {
    let Some(difference) = pin::drift(repo, &plan.at, &pin::contract_of(repo, plan)?)? else {
        return Ok(());
    };
    if !pin::needs_force(&plan.at, &difference) {
        return checklist::ensure(repo, plan);
    }
    if ctx.can_ask() && !crate::sys::process::inside_agent() {
        ctx.warn(format!("{} has been edited since its work began:\n{difference}", plan.name));
        if !ctx.agrees("Judge the work by the plan as it is now?")? {
            let message = format!("the edits to {} are not accepted", plan.name);
            return Err(
                Error::new(Code::ContractChanged, message).hint(pin::advice(&plan.at, &difference))
            );
        }
        checklist::init_from_plan(repo, plan, true)?;
    }
    Ok(())
}

/// The plans of this run, each after those that it depends on.
pub fn plans(repo: &Repo, ctx: &Ctx, typed: &[String], all: bool) -> Result<Vec<Plan>> {
    let plans = if all { all_ready(repo, ctx)? } else { named(repo, ctx, typed)? };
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
    if !all {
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
        if !places.contains(&at) {
            places.push(at);
        }
    }
    if typed.is_empty() {
        places = select::plans(repo, ctx, None, Purpose::Work)?;
    }
    let plans = places.iter().map(Plan::load).collect::<Result<Vec<_>>>()?;
    for plan in &plans {
        if plan.header.status != Status::Done || is_open(repo, plan)? {
            require_workable(repo, plan)?;
        }
    }
    Ok(plans)
}

/// A draft or a broken plan does not keep the others from running.
fn all_ready(repo: &Repo, ctx: &Ctx) -> Result<Vec<Plan>> {
    // A batch that was interrupted at its very end has only finished plans left to look at.
    let (mut finished, mut ready) = (Vec::new(), Vec::new());
    for at in select::open(repo, ctx)? {
        match Plan::load(&at) {
            Ok(plan) if !is_open(repo, &plan)? => finished.push(plan),
            loaded => match loaded.and_then(|plan| require_workable(repo, &plan).map(|()| plan)) {
                Ok(plan) => ready.push(plan),
                Err(error) => ctx.warn(format!("left out: {error}")),
            },
        }
    }
    if finished.is_empty() && ready.is_empty() {
        return Err(Error::new(Code::NoPlan, "no plan is ready").hint("alfred plan list"));
    }
    Ok([finished, ready].concat())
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
    // A plan without requirements can be worked on, though `plan check` asks for them.
    let stops_work = |finding: &&crate::model::Finding| {
        finding.blocks()
            && finding.rule != Rule::MissingSection
            && finding.rule != Rule::EmptySection
    };
    match Policy::of_settings(repo).apply(plan::lint(plan, &repo.config)?).iter().find(stops_work) {
        Some(finding) => {
            refuse(format!("{}: {}", finding.place().unwrap_or_default(), finding.issue))
        }
        None => Ok(()),
    }
}

/// The plans that this one names in `depends_on`.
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
    Ok(!is_open(repo, &plan)?
        || (!plan.steps.is_empty()
            && plan
                .steps
                .iter()
                .zip(super::finished_steps(repo, &plan)?)
                .all(|(step, finished)| finished || step.manual)))
}

/// The error for a plan that needs work which is in another plan's worktree.
pub fn awaits_merge(plan: &Plan, needed: &PlanRef) -> Error {
    Error::new(
        Code::BadPlan,
        format!("{} depends on {}, which is not merged yet", plan.name, needed.name),
    )
    .hint(format!("finish that first: alfred merge {}", needed.arg()))
}

fn require_dependencies(repo: &Repo, plan: &Plan, batch: &[Plan]) -> Result<()> {
    if !is_open(repo, plan)? {
        return Ok(());
    }
    for at in &dependencies(repo, plan)? {
        if !batch.iter().any(|other| other.at == *at) && !is_delivered(repo, at)? {
            if PlanCheckout::holding(repo, &at.key)?.is_some() {
                return Err(awaits_merge(plan, at));
            }
            return Err(Error::new(
                Code::BadPlan,
                format!("{} depends on {}, which is not done", plan.name, at.name),
            )
            .hint(format!("alfred dev {} {}", at.arg(), plan.at.arg())));
        }
    }
    Ok(())
}
