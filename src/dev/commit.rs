//! Commits checked work through the user's hooks, and finds out whose fault a refusal is.

use crate::model::{Ctx, Error, Result};
use crate::workspace::{Message, Snapshot, Worktree, refused_commit};

/// What the hooks made of a commit.
pub struct Tried {
    /// The worktree afterwards.
    pub now: Snapshot,
    pub refusal: Option<Error>,
    /// A hook has left other files on disk than a commit has.
    pub is_reformatted: bool,
}

/// Stages the work and commits it.
pub fn try_once(slot: &Worktree, ctx: &Ctx, work: &Snapshot, message: &Message) -> Result<Tried> {
    let repo = &slot.repo;
    let stage = repo.git.call("update-index -z --add --remove --replace --stdin");
    stage.stdin_paths(&work.uncommitted).run()?;
    let ended = repo.commit_with(ctx, message, |text| {
        let commit = repo.with_hooks("commit -q --allow-empty --cleanup=whitespace -m")?;
        commit.arg(text).run_unless_stopped(ctx)
    });
    ctx.check()?;
    let now = repo.snapshot_after_hook(work)?;
    let is_reformatted = now.fingerprint != work.fingerprint && !now.uncommitted.is_empty();
    Ok(Tried { refusal: ended.err().map(|error| refused_commit(&error)), is_reformatted, now })
}

/// Whether the pre-commit hook refuses this work and accepts the tree without it. Only then is
/// there something for an agent to fix.
pub fn is_refused_for_its_content(slot: &Worktree, ctx: &Ctx, work: &Snapshot) -> Result<bool> {
    let accepts = || {
        let ended = slot.repo.with_hooks("hook run pre-commit")?.run_unless_stopped(ctx);
        ctx.check().map(|()| ended)
    };
    if !slot.repo.has_hook("pre-commit")? || slot.without_work(work, accepts)?.is_err() {
        return Ok(false);
    }
    let lacks_a_program = |said: &str| crate::regex!("not found|ENOENT").is_match(said);
    Ok(accepts()?.is_err_and(|refusal| !lacks_a_program(&refusal.message)))
}
