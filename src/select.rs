//! The one answer to "which plan?". Every command and host asks here.
//!
//! Two facts decide it. A plan is **active** while it has work left, and **on this branch** when
//! the branch holds its commits or its unmerged validation.

use std::collections::BTreeSet;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use crate::checklist::pin::{self, Pins};
use crate::checklist::{Validation, Validations};
use crate::model::{Code, CommitId, Ctx, Error, PlanKey, Result};
use crate::plan::{self, CHECKLIST_FILE, Header, PLAN_FILE, Plan, PlanRef, Status};
use crate::sys::git::path_of;
use crate::workspace::worktree::PlanCheckout;
use crate::workspace::{Repo, Snapshot, unless_no_base, worktree};

/// What a command wants plans for, which says how it chooses when the user names none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// `plan`, `checklist` and `dev`: the only active plan, else the only one on this branch that
    /// needs validating again.
    Work,
    /// `validate`: those on this branch and those begun here, else the only active one.
    Validate,
    /// `merge`: those on this branch, else the only active one. They land together, whichever is named.
    Land,
    /// `gate cancel` and `gate status`, which must never take one plan for another: the only open one.
    Stop,
}

/// A plan in `plan list`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Listed {
    pub name: String,
    pub title: String,
    /// "unreadable" for a plan that cannot be read.
    pub status: String,
    pub active: bool,
    #[serde(skip)]
    pub at: PlanRef,
}

/// The plans that a command is about: the one that the user typed, or else those that `purpose` picks.
pub fn plans(
    repo: &Repo,
    ctx: &Ctx,
    typed: Option<&str>,
    purpose: Purpose,
) -> Result<Vec<PlanRef>> {
    let mut chosen = Vec::new();
    if let Some(typed) = typed {
        chosen.push(repo.plans.find(typed)?);
        if purpose == Purpose::Land && !repo.is_base_branch(&pin::branch_key(repo)?)? {
            add_new(&mut chosen, on_branch(repo)?);
        }
        return Ok(chosen);
    }
    if matches!(purpose, Purpose::Work | Purpose::Stop)
        && let Some(checkout) = PlanCheckout::of(repo)?
        && !checkout.plans().is_empty()
    {
        return Ok(checkout.plans());
    }
    let active = active(repo, ctx)?;
    match purpose {
        Purpose::Work if active.is_empty() => {
            for at in on_branch(repo)? {
                if is_outdated(repo, &Plan::load(&at)?)? {
                    chosen.push(at);
                }
            }
        }
        Purpose::Work => {}
        Purpose::Validate => {
            chosen = on_branch(repo)?;
            add_new(&mut chosen, begun_here(repo, &active)?);
        }
        Purpose::Land => {
            chosen = on_branch(repo)?;
            if chosen.is_empty() {
                chosen = begun_here(repo, &active)?;
            }
        }
        Purpose::Stop => {
            chosen = on_branch(repo)?;
            add_new(&mut chosen, active.clone());
        }
    }
    if !chosen.is_empty() {
        return Ok(chosen);
    }
    let mut candidates = active;
    if candidates.is_empty() {
        // Another tool's checklist may stand without a plan.
        candidates = repo.plans.holding(CHECKLIST_FILE)?;
        candidates.retain(|at| !at.plan_file().exists());
    }
    if candidates.len() > 1 {
        return Err(plan::ambiguous("several plans are active", &candidates));
    }
    if candidates.is_empty() && purpose != Purpose::Work {
        candidates = finished_on_branch(repo)?;
    }
    if candidates.is_empty() { Err(no_plan(repo)?) } else { Ok(candidates) }
}

/// The checkout in which a command must work, and how to name its plan there.
pub struct Located {
    pub repo: Repo,
    pub typed: Option<String>,
}

/// Follows a plan to its own worktree, if it has one.
pub fn locate(repo: &Repo, ctx: &Ctx, typed: Option<String>, purpose: Purpose) -> Result<Located> {
    let Some((checkout, plans)) = elsewhere(repo, typed.as_deref(), purpose)? else {
        return Ok(Located { repo: repo.clone(), typed });
    };
    visit(repo, ctx, &checkout)?;
    if matches!(purpose, Purpose::Validate | Purpose::Land) {
        for at in checkout.plans() {
            require_taken_in(repo, &checkout, &at)?;
        }
    }
    let typed = typed.and(plans.first()).map(|at| at.dir.to_string_lossy().into_owned());
    Ok(Located { repo: checkout.repo, typed })
}

/// Refuses while the user's copy of a plan asks for something that its worktree has not heard of.
pub fn require_taken_in(repo: &Repo, checkout: &PlanCheckout, at: &PlanRef) -> Result<()> {
    if checkout.users_edit(repo, at)?.is_none() {
        return Ok(());
    }
    let next = format!("alfred dev {}", at.arg());
    let message = format!("your copy of {} has changed since its worktree took it over", at.name);
    Err(Error::new(Code::ContractChanged, message).hint(&next).next(next))
}

/// Says where the work is, and has that worktree take hooks and ignored files from this checkout.
pub fn visit(repo: &Repo, ctx: &Ctx, checkout: &PlanCheckout) -> Result<()> {
    let branch = pin::branch_key(&checkout.repo)?;
    ctx.note(format!("{branch} is in {}", checkout.repo.root.display()));
    checkout.visit_from(repo)
}

/// The worktree of the plans that a command is about, and those plans there. `None` when they have none.
pub fn elsewhere(
    repo: &Repo,
    typed: Option<&str>,
    purpose: Purpose,
) -> Result<Option<(PlanCheckout, Vec<PlanRef>)>> {
    let mut checkouts = if worktree::is_ours(repo) { Vec::new() } else { PlanCheckout::all(repo)? };
    checkouts.retain(|checkout| !checkout.plans().is_empty());
    if checkouts.is_empty() {
        return Ok(None);
    }
    // The command asks again where it ends up, and reports then what is wrong.
    let silent = Ctx::new(std::sync::Arc::new(crate::model::Silent), Default::default());
    let here = match typed {
        Some(typed) => repo.plans.find(typed).map(|at| vec![at]),
        None => plans(repo, &silent, None, purpose),
    };
    let is_meant = |checkout: &PlanCheckout| match (&here, typed) {
        (Ok(plans), _) => plans.iter().all(|at| checkout.holds(&at.key)),
        (Err(_), Some(typed)) => {
            checkout.repo.plans.find(typed).is_ok_and(|at| checkout.holds(&at.key))
        }
        (Err(error), None) => {
            error.code == Code::NoPlan || matches!(purpose, Purpose::Validate | Purpose::Land)
        }
    };
    checkouts.retain(is_meant);
    if checkouts.len() > 1 {
        let mut all: Vec<PlanRef> = checkouts.iter().flat_map(PlanCheckout::plans).collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        return Err(plan::ambiguous("several plans have worktrees", &all));
    }
    let Some(checkout) = checkouts.pop() else { return Ok(None) };
    let there = match (here, typed) {
        (_, None) => checkout.plans(),
        (Ok(plans), _) => plans.iter().map(|at| checkout.repo.plans.by_key(&at.key)).collect(),
        (Err(_), Some(typed)) => vec![checkout.repo.plans.find(typed)?],
    };
    Ok(Some((checkout, there)))
}

/// As [`plans`], for a command that takes exactly one.
pub fn one(repo: &Repo, ctx: &Ctx, typed: Option<&str>, purpose: Purpose) -> Result<PlanRef> {
    match &plans(repo, ctx, typed, purpose)?[..] {
        [only] => Ok(only.clone()),
        several => Err(plan::ambiguous("several plans are open", several)),
    }
}

/// Every plan that is not over: the active ones, then those on this branch that wait to be merged.
pub fn open(repo: &Repo, ctx: &Ctx) -> Result<Vec<PlanRef>> {
    let mut plans = active(repo, ctx)?;
    add_new(&mut plans, on_branch(repo)?);
    Ok(plans)
}

/// Every plan, oldest name first. One that cannot be read is reported and counts as active.
pub fn list(repo: &Repo, ctx: &Ctx) -> Result<Vec<Listed>> {
    let read = |at: &PlanRef| -> Result<(String, String, bool)> {
        let Header { title, status, .. } = Header::load(at)?;
        Ok((title, status.to_string(), is_active(repo, at, &status)?))
    };
    let list = |at: PlanRef| {
        let (title, status, active) = read(&at).unwrap_or_else(|error| {
            ctx.warn(error.message);
            (at.name.clone(), "unreadable".into(), true)
        });
        Listed { name: at.name.clone(), title, status, active, at }
    };
    Ok(repo.plans.holding(PLAN_FILE)?.into_par_iter().with_min_len(64).map(list).collect())
}

/// The plans that have work left.
pub fn active(repo: &Repo, ctx: &Ctx) -> Result<Vec<PlanRef>> {
    Ok(list(repo, ctx)?.into_iter().filter(|plan| plan.active).map(|plan| plan.at).collect())
}

/// Whether a plan has work left. A `done` on a plan that this clone pinned and never validated is
/// a hand edit, and one whose validation was revoked before it was merged no longer holds either.
pub fn is_active(repo: &Repo, at: &PlanRef, status: &Status) -> Result<bool> {
    match status {
        Status::Planning | Status::InProgress => Ok(true),
        Status::Closed(_) => Ok(false),
        Status::Done => match repo.store.read::<Validations>(&at.key)?.0.last() {
            Some(last) => Ok(last.revoked && !last.merged),
            None => Ok(repo.store.read::<Pins>(&at.key)?.0.values().any(|pin| !pin.already_done)),
        },
    }
}

/// Whether a finished plan on this branch needs validating again, as after a rebase or an amend.
pub fn is_outdated(repo: &Repo, plan: &Plan) -> Result<bool> {
    if plan.header.status != Status::Done || !on_branch(repo)?.contains(&plan.at) {
        return Ok(false);
    }
    let held: Validations = repo.store.read(&plan.at.key)?;
    let contract = pin::contract_of(repo, plan)?.hash();
    Ok(held.find(plan, &contract, &Snapshot::take(repo)?.fingerprint).is_none())
}

/// The plans that this branch holds work for, done or not: by their commits, or by a validation
/// that has not been merged.
pub fn on_branch(repo: &Repo) -> Result<Vec<PlanRef>> {
    let mut keys: Vec<PlanKey> = Vec::new();
    if let Some(base) = unless_no_base(repo.base(None, None))?.flatten() {
        keys.extend(repo.trailers(&base)?.into_iter().flat_map(|commit| commit.plans));
    }
    let branch = pin::branch_key(repo)?;
    for key in repo.store.plans::<Validations>()? {
        if let Some(last) = repo.store.read::<Validations>(&key)?.0.last()
            && last.branch == branch
            && !last.merged
            && !is_history(repo, &key, last)?
            && !is_closed(&repo.plans.by_key(&key))
        {
            keys.push(key);
        }
    }
    let mut plans = Vec::new();
    add_new(&mut plans, keys.iter().map(|key| repo.plans.by_key(key)));
    plans.retain(|at| at.plan_file().exists());
    Ok(plans)
}

/// A plan that cannot be read is reported by whoever goes on to use it.
fn is_closed(at: &PlanRef) -> bool {
    Header::load(at).is_ok_and(|header| matches!(header.status, Status::Closed(_)))
}

/// On the base branch people commit by hand and never merge, so the next plan ends the one before.
fn is_history(repo: &Repo, plan: &PlanKey, last: &Validation) -> Result<bool> {
    if !repo.is_base_branch(&last.branch)? {
        return Ok(false);
    }
    for other in repo.store.plans::<Pins>()?.iter().filter(|key| *key != plan) {
        let Pins(pins) = repo.store.read(other)?;
        if pins.get(&last.branch).is_some_and(|pin| pin.at > last.at) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The active plans that are pinned on this very branch, and that no batch has set aside.
pub fn begun_here(repo: &Repo, active: &[PlanRef]) -> Result<Vec<PlanRef>> {
    let branch = pin::branch_key(repo)?;
    let mut begun = Vec::new();
    for at in active {
        if pin::is_set_on(repo, &at.key, &branch)?
            && repo.git.branch_tip(&worktree::aside_branch(&at.key))?.is_none()
        {
            begun.push(at.clone());
        }
    }
    Ok(begun)
}

/// The plan whose waivers a plain `review` honours: the only unmerged one that is pinned for this
/// branch, as long as its pin holds. A waiver that was added since the pin excuses nothing.
pub fn pinned(repo: &Repo) -> Result<Option<Plan>> {
    let keys = repo.store.plans::<Pins>()?;
    if keys.is_empty() {
        return Ok(None);
    }
    let branch = pin::branch_key(repo)?;
    let mut found = Vec::new();
    for key in keys {
        let Pins(pins) = repo.store.read(&key)?;
        // Without its plan a review is only stricter, so one that is gone or unreadable is passed over.
        if (pins.len() == 1 || pins.contains_key(&branch))
            && let Ok(plan) = Plan::load(&repo.plans.by_key(&key))
        {
            let Validations(held) = repo.store.read(&key)?;
            let is_unmerged = held.last().is_some_and(|last| !last.merged && last.branch == branch);
            if is_unmerged || is_active(repo, &plan.at, &plan.header.status)? {
                found.push(plan);
            }
        }
    }
    match &found[..] {
        [plan] if pin::require_held(repo, plan).is_ok() => Ok(found.pop()),
        _ => Ok(None),
    }
}

/// The plans that the work since `base` touches, by their files or by the trailers of commits.
pub fn touched_since(repo: &Repo, base: &CommitId) -> Result<Vec<PlanRef>> {
    let (plan_files, snapshot) = (repo.plan_files()?, Snapshot::take(repo)?);
    let committed =
        repo.git.call("diff --name-only --no-renames -z").args([base, "HEAD", "--"]).paths()?;
    let mut dirs = BTreeSet::new();
    for path in committed.iter().chain(&snapshot.plan_files).filter(|path| plan_files.holds(path)) {
        let path = repo.root.join(path_of(path));
        if path != repo.ledger_path() {
            dirs.extend(path.parent().map(ToOwned::to_owned));
        }
    }
    dirs.extend(on_branch(repo)?.into_iter().map(|at| at.dir));
    Ok(dirs.into_iter().map(|dir| repo.plans.at(dir)).collect())
}

/// Done plans whose files this branch has changed, which is all that a fresh clone can go by.
fn finished_on_branch(repo: &Repo) -> Result<Vec<PlanRef>> {
    let base = if repo.is_shallow() && !repo.plans.holding(PLAN_FILE)?.is_empty() {
        repo.base(None, None).map_err(|error| error.hint("or name the plan"))?
    } else {
        unless_no_base(repo.base(None, None))?.flatten()
    };
    let Some(base) = base else { return Ok(Vec::new()) };
    let mut finished = Vec::new();
    for at in touched_since(repo, &base)? {
        if at.plan_file().exists() && Header::load(&at)?.status == Status::Done {
            finished.push(at);
        }
    }
    Ok(finished)
}

fn no_plan(repo: &Repo) -> Result<Error> {
    let error =
        Error::new(Code::NoPlan, format!("there is no active plan in {}", repo.config.plans.dir));
    Ok(match on_branch(repo)?.first() {
        Some(at) => error
            .hint(format!("{} is done, and waits for: alfred merge {}", at.name, at.arg()))
            .hint(format!("or, to have it changed: alfred dev {} --feedback TEXT", at.arg())),
        None => {
            let error = match import_command(repo) {
                Some(import) => error.hint(format!("another tool's plan lies there: {import}")),
                None => error,
            };
            error.hint("name a plan, or write one: alfred plan new TITLE, or alfred do REQUEST")
        }
    })
}

/// The command that imports the newest file which lies among the plans and is none of alfred's.
pub fn import_command(repo: &Repo) -> Option<String> {
    let file = repo.plans.loose_files().into_iter().next()?;
    Some(format!("alfred plan import {}", crate::model::text::shell_word(&file)))
}

fn add_new(plans: &mut Vec<PlanRef>, more: impl IntoIterator<Item = PlanRef>) {
    for at in more {
        if !plans.contains(&at) {
            plans.push(at);
        }
    }
}
