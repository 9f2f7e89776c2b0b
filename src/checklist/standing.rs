//! Which plans are active. A plan's own word is not enough for that.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Validation, Validations, pin::Pins};
use crate::model::{Code, Ctx, Error, Result};
use crate::plan::{self, CHECKLIST_FILE, Header, PLAN_FILE, PlanRef, Status};
use crate::workspace::Repo;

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

/// A `done` on a plan that this clone pinned and never validated is a hand edit. One whose
/// validation was revoked before it was merged no longer holds either.
pub fn is_active(repo: &Repo, at: &PlanRef, status: &Status) -> bool {
    match status {
        Status::Planning | Status::InProgress => true,
        Status::Closed(_) => false,
        Status::Done => {
            let pinned_before_done = || {
                repo.store
                    .read::<Pins>(&at.key)
                    .is_ok_and(|pins| pins.0.values().any(|pin| !pin.already_done))
            };
            let held = repo.store.read::<Validations>(&at.key).unwrap_or_default();
            held.0.last().map_or_else(pinned_before_done, |last| last.revoked && !last.merged)
        }
    }
}

/// Every plan, oldest name first. One that cannot be read is reported and counts as active.
pub fn list_plans(repo: &Repo, ctx: &Ctx) -> Vec<Listed> {
    let list = |at: PlanRef| {
        let (title, status, active) = match Header::load(&at) {
            Ok(Header { title, status, .. }) => {
                (title, status.to_string(), is_active(repo, &at, &status))
            }
            Err(error) => {
                ctx.warn(error.message);
                (at.name.clone(), "unreadable".into(), true)
            }
        };
        Listed { name: at.name.clone(), title, status, active, at }
    };
    repo.plans.holding(PLAN_FILE).into_par_iter().with_min_len(64).map(list).collect()
}

pub fn active_plans(repo: &Repo, ctx: &Ctx) -> Vec<PlanRef> {
    list_plans(repo, ctx).into_iter().filter(|plan| plan.active).map(|plan| plan.at).collect()
}

/// The plan that the user named, or else the only active one.
pub fn select(repo: &Repo, ctx: &Ctx, typed: Option<&str>) -> Result<PlanRef> {
    if let Some(typed) = typed {
        return repo.plans.find(typed);
    }
    let mut active = active_plans(repo, ctx);
    if active.is_empty() {
        active = repo
            .plans
            .holding(CHECKLIST_FILE)
            .into_iter()
            .filter(|at| !at.plan_file().exists())
            .collect();
    }
    match &active[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::new(
            Code::NoPlan,
            format!("there is no active plan in {}", repo.config.plans.dir),
        )
        .hint("name a plan, or write one: alfred plan new TITLE")),
        several => Err(plan::ambiguous("several plans are active", several)),
    }
}

/// The plans that this branch holds work for, done or not: by their commits, or by a validation
/// that has not been merged.
pub fn worked_on(repo: &Repo) -> Result<Vec<PlanRef>> {
    let stamps = repo.base(None, None).ok().flatten().map(|base| repo.stamps(&base)).transpose()?;
    let mut keys: Vec<String> =
        stamps.into_iter().flatten().filter_map(|stamp| stamp.plan).collect();
    let branch = super::pin::branch_key(repo);
    for key in repo.store.keys::<Validations>() {
        let Validations(all) = repo.store.read(&key)?;
        let is_open = |last: &&Validation| {
            last.branch == branch && !last.merged && !is_history(repo, &key, last)
        };
        keys.extend(all.last().filter(is_open).map(|_| key.clone()));
    }
    let mut seen = std::collections::HashSet::new();
    keys.retain(|key| seen.insert(key.clone()));
    Ok(keys.iter().map(|key| repo.plans.by_key(key)).filter(|at| at.plan_file().exists()).collect())
}

/// On the base branch people commit by hand and never merge, so the next plan ends the one before.
fn is_history(repo: &Repo, plan: &str, last: &Validation) -> bool {
    let began_later = |key: &String| {
        let pins = repo.store.read::<Pins>(key).unwrap_or_default();
        key != plan && pins.0.get(&last.branch).is_some_and(|pin| pin.at > last.at)
    };
    repo.base_branch().is_ok_and(|base| base == last.branch)
        && repo.store.keys::<Pins>().iter().any(began_later)
}
