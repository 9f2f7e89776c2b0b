//! Where a run takes place: in the user's checkout, or in a worktree that is its plans' own.

use super::{Options, branch, entry, resume};
use crate::checklist::pin;
use crate::model::{Code, Ctx, Error, Result, text};
use crate::plan::{Plan, PlanRef};
use crate::select::{self, Purpose};
use crate::workspace::Repo;
use crate::workspace::worktree::{self, PlanCheckout};

/// The checkout that the run works in, and its plans as they stand there.
pub fn choose(repo: &Repo, ctx: &Ctx, options: &Options) -> Result<(Repo, Vec<Plan>)> {
    if worktree::is_ours(repo) {
        return Ok((repo.clone(), entry::plans(repo, ctx, &options.plans, options.all)?));
    }
    if !options.all
        && options.plans.len() <= 1
        && let Some((checkout, plans)) =
            select::elsewhere(repo, options.plans.first().map(String::as_str), Purpose::Work)?
    {
        return enter(repo, ctx, checkout, &plans);
    }
    let mut plans = entry::plans(repo, ctx, &options.plans, options.all)?;
    let places = |plans: &[Plan]| plans.iter().map(|plan| plan.at.clone()).collect::<Vec<_>>();
    for checkout in PlanCheckout::all(repo)? {
        if plans.iter().all(|plan| checkout.holds(&plan.at.key)) {
            return enter(repo, ctx, checkout, &places(&plans));
        }
        plans = without(repo, ctx, plans, &checkout, options.all)?;
    }
    if let ([plan], Some(_), false) = (&plans[..], &options.agent, options.worktree)
        && !super::progress::is_running(repo, &plan.at)
        && branch::rejoin(repo, ctx, plan)?
    {
        plans = entry::plans(repo, ctx, std::slice::from_ref(&plan.at.relative), false)?;
    }
    if !options.worktree || options.agent.is_none() || !can_move(repo, ctx, &plans)? {
        return Ok((repo.clone(), plans));
    }
    resume::salvage(repo, ctx)?;
    let checkout = PlanCheckout::create(repo, ctx, &places(&plans))?;
    let there = checkout.repo.clone();
    let entered = enter(repo, ctx, checkout, &places(&plans)).and_then(|(there, plans)| {
        require_work(&there, &plans)?;
        for plan in &plans {
            pin::carry_to(&there, &plan.at, &pin::branch_key(&there)?)?;
        }
        Ok((there, plans))
    });
    // Nothing has happened in it yet, and the next try should start from the base as it is then.
    if entered.is_err()
        && let Some(checkout) = PlanCheckout::of(&there)?
    {
        checkout.release()?;
    }
    entered
}

/// The user's branch may be older than the merge of its plans.
fn require_work(there: &Repo, plans: &[Plan]) -> Result<()> {
    for plan in plans {
        if entry::is_open(there, plan)? {
            return Ok(());
        }
    }
    let names = text::listed(plans.iter().map(|plan| &plan.name));
    Err(Error::new(Code::NoPlan, format!("{} has {names} already", there.base_branch()?)))
}

/// Leaves out the plans that are in `checkout`, and those that need them. Only `--all` may.
fn without(
    repo: &Repo,
    ctx: &Ctx,
    plans: Vec<Plan>,
    checkout: &PlanCheckout,
    may_leave_out: bool,
) -> Result<Vec<Plan>> {
    let (mut kept, mut left_out) = (Vec::new(), Vec::new());
    for plan in plans {
        let needs = entry::dependencies(repo, &plan)?;
        let error = if checkout.holds(&plan.at.key) {
            let message = format!(
                "{} has a worktree of its own, {}",
                plan.name,
                checkout.repo.root.display()
            );
            Error::new(Code::Usage, message)
                .hint(format!("run it by itself: alfred dev {}", plan.at.arg()))
        } else if let Some(needed) = needs.iter().find(|at| left_out.contains(&at.key)) {
            entry::awaits_merge(&plan, needed)
        } else {
            kept.push(plan);
            continue;
        };
        if !may_leave_out {
            return Err(error);
        }
        ctx.warn(format!("left out: {error}"));
        left_out.push(plan.at.key);
    }
    if kept.is_empty() {
        return Err(Error::new(Code::NoPlan, "no other plan is ready").hint("alfred status"));
    }
    Ok(kept)
}

/// Work that has begun on the branch of this checkout stays there, and done plans need no place.
fn can_move(repo: &Repo, ctx: &Ctx, plans: &[Plan]) -> Result<bool> {
    let (branch, here) = (pin::branch_key(repo)?, select::on_branch(repo)?);
    let mut has_work = false;
    for plan in plans {
        if here.contains(&plan.at) || branch == worktree::branch_for(&repo.config, &plan.at.key) {
            ctx.note(format!(
                "the work on {} is on {branch}, so it goes on in this checkout",
                plan.name
            ));
            return Ok(false);
        }
        has_work |= entry::is_open(repo, plan)?;
    }
    Ok(has_work)
}

/// Brings in what the user has changed in their copies of the plans.
fn enter(
    repo: &Repo,
    ctx: &Ctx,
    mut checkout: PlanCheckout,
    plans: &[PlanRef],
) -> Result<(Repo, Vec<Plan>)> {
    select::visit(repo, ctx, &checkout)?;
    let mut named = Vec::new();
    for at in plans {
        checkout.take_in(repo, at)?;
        named.push(checkout.repo.plans.by_key(&at.key).dir.to_string_lossy().into_owned());
    }
    let base = repo.base_branch()?;
    if let Some(tip) = repo.git.branch_tip(&base)?
        && !checkout.repo.git.is_ancestor(&tip, "HEAD")?
    {
        let merge = checkout.repo.git_command(&format!("merge {}", text::shell_word(&base)));
        ctx.note(format!("{base} has moved on; if the work needs that: {merge}"));
    }
    let plans = entry::plans(&checkout.repo, ctx, &named, false)?;
    Ok((checkout.repo, plans))
}
