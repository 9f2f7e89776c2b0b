//! Making a checklist, and pinning what it is judged by.

use super::pin::{self, Pin};
use super::{Checklist, ChecklistReport, Item, Receipts, require_person};
use crate::check::Command;
use crate::model::{Code, Ctx, Error, Exit, Result};
use crate::plan::{self, Contract, Header, Plan, PlanRef, Status, TermKind};
use crate::workspace::{Repo, Snapshot};

/// Derives the checklist from a plan, and pins the contract.
pub fn init_from_plan(repo: &Repo, plan: &Plan, force: bool) -> Result<ChecklistReport> {
    let checks = plan.checks(&repo.config);
    require_provable(plan, &checks)?;
    let lock = Checklist::lock(repo, &plan.at)?;
    let earlier = Checklist::load(&plan.at)?.unwrap_or_default();
    let checklist = derive(&checks, &earlier, force);
    repin(repo, &plan.at, pin::contract(repo, Some(plan), Some(&checklist)), Origin::Plan, force)?;
    if checklist.0.is_empty() {
        crate::sys::files::remove(&plan.at.checklist_file())?;
    } else if checklist != earlier {
        checklist.save(&plan.at)?;
    }
    drop(lock);
    ChecklistReport::on(repo, &plan.at, &Snapshot::take(repo)?.fingerprint)
}

fn require_provable(plan: &Plan, checks: &[crate::check::Check]) -> Result<()> {
    if checks.is_empty() {
        return Err(Error::new(
            Code::BadPlan,
            format!("{} holds no command, so nothing can prove it done", plan.path),
        )
        .hint("add one under 'Done when': - `pytest -q` (exit 0)"));
    }
    if let Some(finding) = plan::always_passing(plan, checks).first() {
        let place = finding.place().unwrap_or_default();
        return Err(Error::new(Code::BadPlan, format!("{place}: {}", finding.issue))
            .hint(&finding.suggestion));
    }
    Ok(())
}

fn derive(checks: &[crate::check::Check], earlier: &Checklist, force: bool) -> Checklist {
    let mut items = Vec::new();
    for check in checks.iter().filter(|check| !check.is_final) {
        let script = check.command.script();
        let same = earlier
            .0
            .iter()
            .filter(|item| item.verify() == script)
            .min_by_key(|item| item.id() != check.id);
        items.push(Item::derive(check, same));
    }
    // Items that another tool wrote stay, unless a person says to start over.
    items.extend(earlier.0.iter().filter(|item| !force && !item.is_derived()).cloned());
    Checklist(items)
}

/// Makes the checklist if there is none, and pins what the plan has gained. Anything else that
/// differs from the pin is an error.
pub fn ensure(repo: &Repo, plan: &Plan) -> Result<()> {
    let Some(pin) = pin::current(repo, &plan.at)? else {
        return init_from_plan(repo, plan, false).map(drop);
    };
    let now = pin::contract_of(repo, plan)?;
    let difference = now.since(&pin.contract);
    if pin::needs_force(&plan.at, &difference) {
        return Err(pin::changed(&plan.at, &difference));
    }
    if difference.is_empty() { Ok(()) } else { init_from_plan(repo, plan, false).map(drop) }
}

/// hiway-kit's `init`: the given items, none of them passed.
pub fn init_from_json(
    repo: &Repo,
    ctx: &Ctx,
    at: &PlanRef,
    json: &str,
    force: bool,
) -> Result<ChecklistReport> {
    let checklist = parse_unpassed(ctx, json)?;
    let lock = Checklist::lock(repo, at)?;
    Checklist::load(at)?;
    let plan = Plan::load_if_present(at)?;
    repin(repo, at, pin::contract(repo, plan.as_ref(), Some(&checklist)), Origin::Json, force)?;
    repo.store.update(&at.key, |receipts: &mut Receipts| receipts.runs.clear())?;
    checklist.save(at)?;
    drop(lock);
    ChecklistReport::on(repo, at, &Snapshot::take(repo)?.fingerprint)
}

fn parse_unpassed(ctx: &Ctx, json: &str) -> Result<Checklist> {
    let mut checklist = Checklist::parse(json, &["description", "acceptance"])
        .map_err(|why| Error::new(Code::BadInput, format!("cannot use this checklist: {why}")))?;
    for item in &mut checklist.0 {
        item.set_passes(false);
        if Command::line(item.verify(), 0).cannot_fail() {
            ctx.warn(format!("{} cannot fail, so it proves nothing: {}", item.id(), item.verify()));
        }
    }
    Ok(checklist)
}

/// Pins a checklist that came from another clone or another tool, as it stands.
pub(super) fn adopt(repo: &Repo, at: &PlanRef) -> Result<()> {
    if repo.store.has::<pin::Pins>(&at.key)? {
        return Ok(());
    }
    let contract =
        pin::contract(repo, Plan::load_if_present(at)?.as_ref(), Checklist::load(at)?.as_ref());
    repin(repo, at, contract, Origin::Json, false)
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Plan,
    Json,
}

fn repin(repo: &Repo, at: &PlanRef, contract: Contract, origin: Origin, force: bool) -> Result<()> {
    if force {
        require_person("checklist init --force")?;
    }
    let earlier = match pin::current(repo, at)? {
        Some(pin) => Some(pin),
        None => pin::of_former_name(repo, &contract)?,
    };
    if !force && let Some(earlier) = &earlier {
        refuse_weakening(at, earlier, &contract, origin)?;
    }
    let (base, already_done) = match earlier {
        Some(pin) => (pin.base, pin.already_done),
        None => {
            let is_done = at.plan_file().exists() && Header::load(at)?.status == Status::Done;
            (repo.git.commit("HEAD")?, is_done)
        }
    };
    let derived = origin == Origin::Plan;
    let pin = Pin { contract, base, at: crate::store::now(), derived, already_done };
    pin::set(repo, at, &pin::branch_key(repo)?, pin)
}

fn refuse_weakening(
    at: &PlanRef,
    earlier: &Pin,
    contract: &Contract,
    origin: Origin,
) -> Result<()> {
    // Whoever hands in items may hand in others; the plan stays guarded.
    let replaces_own = origin == Origin::Json && !earlier.derived;
    let has_plan = at.plan_file().exists();
    let guarded = |kind| !replaces_own || (kind != TermKind::Item && has_plan);
    let difference = contract.only(guarded).since(&earlier.contract.only(guarded));
    if difference.weakens() {
        let message =
            format!("this would remove or alter what {} is judged by:\n{difference}", at.name);
        return Err(Error::new(Code::ContractChanged, message).exit(Exit::Usage).hint(format!(
            "if that is meant, a person runs: alfred checklist init {} --force",
            at.arg()
        )));
    }
    Ok(())
}
