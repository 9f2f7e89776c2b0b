//! Carrying on from work that an earlier run saved.

use super::Progress;
use crate::model::{CommitId, Ctx, Result};
use crate::workspace::worktree::{self, SavedWork};
use crate::workspace::{Repo, Worktree};

/// Saves the work of runs that died, for the next run of each plan to carry on from.
pub fn salvage(repo: &Repo, ctx: &Ctx) -> Result<()> {
    worktree::salvage(repo, ctx, |saved| {
        ctx.note(format!("the work of an interrupted run is saved as {}", saved.name));
        let Some(plan) = &saved.plan else { return Ok(()) };
        repo.store.update(plan, |progress: &mut Progress| {
            progress.resume.insert(saved.step_key.clone(), saved.name.clone());
        })
    })
}

/// Brings saved work into a clean worktree: its finished stages as commits, which are returned,
/// and the rest as edits. `None` when it no longer applies.
pub fn apply(slot: &Worktree, saved: &SavedWork) -> Result<Option<Vec<CommitId>>> {
    let mut stages = Vec::new();
    for back in (1..=saved.stages).rev() {
        let stage = format!("{}~{back}", saved.commit);
        if !slot.applies_cleanly("cherry-pick --ff --allow-empty --keep-redundant-commits", &stage)
        {
            return Ok(None);
        }
        stages.push(slot.repo.git.head()?);
    }
    if !slot.applies_cleanly("cherry-pick -n", &saved.commit) {
        return Ok(None);
    }
    slot.follow_submodules()?;
    Ok(Some(stages))
}
