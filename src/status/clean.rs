//! Removes what alfred made, and nothing else.

use schemars::JsonSchema;
use serde::Serialize;

use super::landed;
use crate::checklist::Validations;
use crate::checklist::pin::{self, Pins};
use crate::model::{Ctx, PlanKey, Result};
use crate::plan::{Plan, PlanRef};
use crate::report::History;
use crate::sys::files;
use crate::workspace::worktree::PlanCheckout;
use crate::workspace::{Repo, unless_no_base, worktree};

/// The result of `alfred clean`.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Cleaned {
    pub removed: Vec<String>,
    /// Refs and worktrees with unfinished work.
    pub kept: Vec<String>,
    /// Why something could not be removed.
    pub failures: Vec<String>,
}

/// Pins, receipts and approvals stay. Unfinished work goes only with `saved`.
pub fn clean(repo: &Repo, ctx: &Ctx, saved: bool) -> Result<Cleaned> {
    let mut cleaned = Cleaned::default();
    crate::dev::salvage(repo, ctx)?;
    let keys = repo.store.plans::<Pins>()?;
    for key in &keys {
        note_if_merged(repo, ctx, &repo.plans.by_key(key))?;
    }
    for checkout in PlanCheckout::all(repo)? {
        let is_in_use = checkout.repo.root == repo.root
            || checkout.plans().iter().any(|at| crate::dev::is_running(repo, at));
        if is_in_use || (!saved && checkout.has_uncommitted()?) {
            cleaned.kept.push(format!("worktree {}", checkout.repo.root.display()));
        } else {
            make_room_for_merged(repo, &checkout)?;
            checkout.release()?;
        }
    }
    let emptied = worktree::empty(repo)?;
    cleaned.removed.extend(emptied.removed.iter().map(|dir| format!("worktree {}", dir.display())));
    cleaned.failures.extend(emptied.failures.into_iter().map(|error| error.message));
    let in_use: Vec<_> = keys
        .iter()
        .filter(|key| crate::dev::is_running(repo, &repo.plans.by_key(key)))
        .map(|key| repo.store.log_dir(key))
        .collect();
    for dir in ["logs", "cache"]
        .iter()
        .flat_map(|kind| files::entries(&repo.store.dir.join(kind)))
        .filter(|dir| !in_use.contains(dir))
    {
        files::remove(&dir)?;
        cleaned
            .removed
            .push(dir.strip_prefix(&repo.store.dir).unwrap_or(&dir).display().to_string());
    }
    files::remove(&worktree::store_outside(repo).dir)?;
    for key in &keys {
        if repo.store.read::<Validations>(key)?.is_merged() && History::exists(&repo.store, key) {
            History::forget(&repo.store, key)?;
            cleaned.removed.push(format!("the report on {key}"));
        }
        cleaned.removed.extend(remove_merged_branch(repo, key)?);
    }
    for name in worktree::saved_refs(&repo.git)? {
        if saved && in_use.is_empty() {
            repo.git.call("update-ref -d").arg(&name).run()?;
            cleaned.removed.push(name);
        } else {
            cleaned.kept.push(name);
        }
    }
    Ok(cleaned)
}

/// A pull request, or a person, may have merged it.
fn note_if_merged(repo: &Repo, ctx: &Ctx, at: &PlanRef) -> Result<()> {
    if repo.store.read::<Validations>(&at.key)?.0.last().is_none_or(|last| last.merged) {
        return Ok(());
    }
    if landed::is_merged(repo, at)? {
        return Validations::edit_all(repo, at, |held| held.merged = true);
    }
    if let Some(url) = crate::gate::pull_request(repo, at)?
        && let Err(error) = landed::ask_forge(repo, ctx, at, &url)
    {
        ctx.warn(format!("cannot tell whether {url} is merged: {error}"));
    }
    Ok(())
}

/// The user's old copy of a plan would stand in the way of the `git pull` that brings the merged one.
fn make_room_for_merged(repo: &Repo, checkout: &PlanCheckout) -> Result<()> {
    let mut merged = Vec::new();
    for at in checkout.plans() {
        if repo.store.read::<Validations>(&at.key)?.is_merged() {
            merged.extend(Plan::load_if_present(&at)?);
        }
    }
    checkout.set_copies_aside(&repo.git, &merged).map(drop)
}

fn remove_merged_branch(repo: &Repo, plan: &PlanKey) -> Result<Option<String>> {
    let Some(base) = unless_no_base(repo.base_branch())? else { return Ok(None) };
    let (branch, at) = (worktree::branch_for(&repo.config, plan), repo.plans.by_key(plan));
    let Some(tip) = repo.git.branch_tip(&branch)? else { return Ok(None) };
    let held: Validations = repo.store.read(plan)?;
    let is_merged_there = held.is_merged()
        && held.0.last().is_some_and(|last| last.branch == branch)
        && landed::is_all_pushed(repo, &at, None)?;
    let is_merged = branch != base
        && pin::is_set_on(repo, plan, &branch)?
        && (is_merged_there || repo.is_merged_into(&base, &tip)?);
    // git itself refuses while it is checked out.
    let is_removed = is_merged && repo.git.call("branch -q -D").arg(&branch).succeeds();
    Ok(is_removed.then(|| format!("branch {branch}")))
}
