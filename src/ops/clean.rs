//! Removes what alfred made, and nothing else.

use schemars::JsonSchema;
use serde::Serialize;

use crate::checklist::pin::{self, Pins};
use crate::model::{Ctx, PlanKey, Result};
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
    for checkout in PlanCheckout::all(repo)? {
        let is_in_use = checkout.repo.root == repo.root
            || checkout.plans().iter().any(|at| crate::dev::is_running(repo, at));
        if is_in_use || (!saved && checkout.has_uncommitted()?) {
            cleaned.kept.push(format!("worktree {}", checkout.repo.root.display()));
        } else {
            checkout.release()?;
        }
    }
    let emptied = worktree::empty(repo)?;
    cleaned.removed.extend(emptied.removed.iter().map(|dir| format!("worktree {}", dir.display())));
    cleaned.failures.extend(emptied.failures.into_iter().map(|error| error.message));
    let keys = repo.store.plans::<Pins>()?;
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
    for key in &keys {
        cleaned.removed.extend(remove_merged_branch(repo, key)?);
    }
    for name in repo.git.refs(worktree::SAVED_REFS)? {
        if saved && in_use.is_empty() {
            repo.git.call("update-ref -d").arg(&name).run()?;
            cleaned.removed.push(name);
        } else {
            cleaned.kept.push(name);
        }
    }
    Ok(cleaned)
}

fn remove_merged_branch(repo: &Repo, plan: &PlanKey) -> Result<Option<String>> {
    let Some(base) = unless_no_base(repo.base_branch())? else { return Ok(None) };
    let branch = worktree::branch_for(plan);
    let is_merged = branch != base
        && pin::is_set_on(repo, plan, &branch)?
        && repo.git.is_ancestor(&format!("refs/heads/{branch}"), &format!("refs/heads/{base}"))?;
    // git itself refuses while it is checked out.
    let is_removed = is_merged && repo.git.call("branch -q -D").arg(&branch).succeeds();
    Ok(is_removed.then(|| format!("branch {branch}")))
}
