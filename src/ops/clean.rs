//! Removes what alfred made, and nothing else.

use schemars::JsonSchema;
use serde::Serialize;

use crate::checklist::pin::{self, Pins};
use crate::model::Result;
use crate::sys::files;
use crate::workspace::{Repo, worktree};

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Cleaned {
    pub removed: Vec<String>,
    /// Refs with unfinished work.
    pub kept: Vec<String>,
}

/// Pins, receipts and approvals stay. Unfinished work goes only with `saved`.
pub fn clean(repo: &Repo, saved: bool) -> Result<Cleaned> {
    let swept = worktree::sweep(repo)?;
    let mut cleaned = Cleaned {
        removed: swept.removed.iter().map(|dir| format!("worktree {}", dir.display())).collect(),
        ..Cleaned::default()
    };
    let keys = repo.store.keys::<Pins>();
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
    cleaned.removed.extend(keys.iter().filter_map(|key| remove_merged_branch(repo, key)));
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

fn remove_merged_branch(repo: &Repo, plan: &str) -> Option<String> {
    let (branch, base) = (worktree::branch_for(plan), repo.base_branch().ok()?);
    let is_ours = pin::is_set_on(repo, plan, &branch) && branch != base;
    let is_merged = is_ours
        && repo.git.is_ancestor(&format!("refs/heads/{branch}"), &format!("refs/heads/{base}"));
    // git itself refuses while it is checked out.
    (is_merged && repo.git.call("branch -q -D").arg(&branch).succeeds())
        .then(|| format!("branch {branch}"))
}
