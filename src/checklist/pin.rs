//! Pins: the contract as it stood when work began, per plan and branch.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Checklist, Item};
use crate::model::{Code, CommitId, Error, PlanKey, Result};
use crate::plan::{Contract, Difference, Plan, PlanRef, TermKind};
use crate::store::Record;
use crate::workspace::Repo;

/// A contract as it stood when work began on one branch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub contract: Contract,
    /// HEAD when the checklist was first made.
    pub base: Option<CommitId>,
    pub at: String,
    /// The items came from the plan, not from JSON.
    pub derived: bool,
    /// The plan came done from another clone, so its `done` is no hand edit in this one.
    pub already_done: bool,
}

/// By branch; a detached HEAD is "HEAD".
#[derive(Default, Serialize, Deserialize)]
pub struct Pins(pub BTreeMap<String, Pin>);

impl Record for Pins {
    type Key = PlanKey;
    const KIND: &'static str = "pins";
}

/// What this checkout's pins are stored under: its branch, or "HEAD".
pub fn branch_key(repo: &Repo) -> Result<String> {
    Ok(repo.git.branch()?.unwrap_or_else(|| "HEAD".into()))
}

/// Whether this very branch holds a pin of the plan.
pub fn is_set_on(repo: &Repo, plan: &PlanKey, branch: &str) -> Result<bool> {
    Ok(repo.store.read::<Pins>(plan)?.0.contains_key(branch))
}

/// The contract of a plan and a checklist, under the repository's settings.
pub fn contract(repo: &Repo, plan: Option<&Plan>, checklist: Option<&Checklist>) -> Contract {
    Contract::new(plan, checklist.iter().flat_map(|list| &list.0).map(Item::verify), &repo.config)
}

/// The contract as the files stand now.
pub fn contract_of(repo: &Repo, plan: &Plan) -> Result<Contract> {
    Ok(contract(repo, Some(plan), Checklist::load(&plan.at)?.as_ref()))
}

/// This branch's pin, or that of the branch nearest to it.
pub fn current(repo: &Repo, at: &PlanRef) -> Result<Option<Pin>> {
    Ok(nearest(repo, at)?.map(|(_, pin)| pin))
}

/// As [`current`], with the branch whose pin it is.
pub fn nearest(repo: &Repo, at: &PlanRef) -> Result<Option<(String, Pin)>> {
    let Pins(mut pins) = repo.store.read(&at.key)?;
    if pins.len() <= 1 {
        return Ok(pins.pop_first());
    }
    if let Some(own) = pins.remove_entry(&branch_key(repo)?) {
        return Ok(Some(own));
    }
    let mut ranked = Vec::new();
    for (branch, pin) in pins {
        let rank = (commits_apart(repo, &branch)?, std::cmp::Reverse(pin.at.clone()));
        ranked.push((rank, (branch, pin)));
    }
    Ok(ranked.into_iter().min_by(|a, b| a.0.cmp(&b.0)).map(|(_, nearest)| nearest))
}

/// A branch that is gone is the farthest of all.
fn commits_apart(repo: &Repo, branch: &str) -> Result<usize> {
    let Some(tip) = repo.git.branch_tip(branch)? else { return Ok(usize::MAX) };
    Ok(repo.git.call("rev-list").args([&format!("{tip}...HEAD"), "--"]).lines()?.len())
}

/// Stores a branch's pin.
pub fn set(repo: &Repo, at: &PlanRef, branch: &str, pin: Pin) -> Result<()> {
    repo.remember_plan(at)?;
    repo.store.update(&at.key, |Pins(pins)| drop(pins.insert(branch.to_owned(), pin)))
}

/// Gives `branch` the pin that holds here.
pub fn carry_to(repo: &Repo, at: &PlanRef, branch: &str) -> Result<()> {
    current(repo, at)?.map_or(Ok(()), |pin| set(repo, at, branch, pin))
}

/// How `now` differs from the pin; `None` when it does not, or nothing is pinned.
pub fn drift(repo: &Repo, at: &PlanRef, now: &Contract) -> Result<Option<Difference>> {
    Ok(current(repo, at)?
        .map(|pin| now.since(&pin.contract))
        .filter(|difference| !difference.is_empty()))
}

/// The plan's contract, or an error if it differs from its pin.
pub fn require_held(repo: &Repo, plan: &Plan) -> Result<Contract> {
    let now = contract_of(repo, plan)?;
    drift(repo, &plan.at, &now)?.map_or(Ok(now), |difference| Err(changed(&plan.at, &difference)))
}

/// The error for a contract that differs from its pin.
pub fn changed(at: &PlanRef, difference: &Difference) -> Error {
    let message = format!("{}: {}", at.name, describe(difference));
    let error = Error::new(Code::ContractChanged, message).hint(advice(at, difference));
    error.next(accepting_command(at, difference))
}

/// A difference from the pin, in words.
pub fn describe(difference: &Difference) -> String {
    format!("what the work is judged by, its contract, has changed since it began:\n{difference}")
}

/// The command that accepts a difference from the pin.
pub fn accepting_command(at: &PlanRef, difference: &Difference) -> String {
    let force = if needs_force(at, difference) { " --force" } else { "" };
    format!("alfred checklist init {}{force}", at.arg())
}

/// A missing checklist makes its items look removed, and a plain `init` brings them back.
pub fn needs_force(at: &PlanRef, difference: &Difference) -> bool {
    difference.weakens() && at.checklist_file().exists()
}

/// What to do about a difference from the pin.
pub fn advice(at: &PlanRef, difference: &Difference) -> String {
    let command = accepting_command(at, difference);
    if needs_force(at, difference) {
        format!("undo that; or, if it is meant, a person runs: {command}")
    } else if at.checklist_file().exists() {
        format!("to accept that: {command}")
    } else {
        format!("checklist.json is missing; make it again: {command}")
    }
}

/// The pin of a plan whose directory is gone and whose steps these are: this plan, renamed.
pub(super) fn of_former_name(repo: &Repo, contract: &Contract) -> Result<Option<Pin>> {
    let steps = |contract: &Contract| contract.only(|kind| kind == TermKind::Step);
    if steps(contract) == Contract::default() {
        return Ok(None);
    }
    for key in repo.store.plans::<Pins>()? {
        let at = repo.plans.by_key(&key);
        if !at.plan_file().exists()
            && !repo.store.has::<super::Validations>(&key)?
            && let Some(pin) = current(repo, &at)?
            && steps(&pin.contract) == steps(contract)
        {
            return Ok(Some(pin));
        }
    }
    Ok(None)
}
