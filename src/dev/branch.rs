//! The user's checkout: getting it onto a branch for the work, and moving that branch safely.

use super::Progress;
use crate::checklist::pin;
use crate::model::{Code, CommitId, Ctx, Error, Result, text};
use crate::plan::Plan;
use crate::sys::{files, git::path_of};
use crate::workspace::{Blob, Repo, Snapshot, Tree, worktree};

/// Makes sure that commits can be made here, and not on the base branch.
pub fn prepare(repo: &Repo, ctx: &Ctx, plan: &Plan) -> Result<()> {
    let branch = repo.require_branch()?;
    let dirty = Snapshot::take(repo)?.uncommitted;
    if !dirty.is_empty() {
        let names = text::listed(dirty.iter().map(ToString::to_string));
        return Err(Error::new(
            Code::DirtyTree,
            format!("an agent needs a clean tree, and these are not committed: {names}"),
        )
        .hint("commit them, or `git stash -u`; plan files may stay"));
    }
    repo.git.call("var GIT_COMMITTER_IDENT").run().map_err(|_| {
        Error::new(Code::Git, "git does not know who you are, so it cannot commit")
            .hint("git config user.name NAME; git config user.email ADDRESS")
    })?;
    if branch == repo.base_branch()? {
        switch_to_own(repo, ctx, plan)?;
    }
    Ok(())
}

/// Leaves the base branch for the plan's own, and takes the pin along.
fn switch_to_own(repo: &Repo, ctx: &Ctx, plan: &Plan) -> Result<()> {
    let own = worktree::branch_for(&plan.at.key);
    let has_work = match repo.git.branch_tip(&own)? {
        Some(tip) => !repo.git.is_ancestor(&tip, "HEAD")?,
        None => false,
    };
    let pinned = pin::current(repo, &plan.at)?;
    repo.git
        .call(if has_work { "switch -q --no-overwrite-ignore" } else { "switch -q -C" })
        .arg(&own)
        .run_to_the_end()?;
    pinned.map_or(Ok(()), |pinned| pin::set(repo, &plan.at, &own, pinned))?;
    ctx.note(format!("switched to {own}"));
    Ok(())
}

/// Moves the branch to `to`. The intent is stored first, so that a crash halfway can be made good.
pub fn advance(
    repo: &Repo,
    plan: &Plan,
    branch: &str,
    from: &CommitId,
    to: &CommitId,
) -> Result<()> {
    if repo.git.branch()?.as_deref() != Some(branch) {
        return Err(Error::new(
            Code::Git,
            format!("this checkout has left {branch} while the agent worked"),
        )
        .hint(format!("git switch {}", text::shell_word(branch))));
    }
    repo.store.update(&plan.at.key, |progress: &mut Progress| {
        progress.landing = Some((from.clone(), to.clone()))
    })?;
    repo.git.fast_forward(to).run_to_the_end().map_err(|error| {
        error.hint(
            "if your own files are in the way, commit or move them; the same command carries on",
        )
    })
}

/// Picks up after a run that died: saves its worktrees, and finishes a move of the branch.
pub fn recover(repo: &Repo, ctx: &Ctx, plan: &Plan) -> Result<()> {
    for name in worktree::sweep(repo)?.saved {
        ctx.note(format!("the work of an interrupted run is saved as {name}"));
    }
    let Some((from, to)) = repo.store.read::<Progress>(&plan.at.key)?.landing else {
        return Ok(());
    };
    let is_ours = !repo.is_base_branch(&pin::branch_key(repo)?)?;
    if is_ours && repo.git.commit("HEAD")? == Some(from) && repo.git.commit(&to)?.is_some() {
        finish_files(repo, &to)?;
        // If the user's own edits are in the way, the check for a clean tree names them.
        let _ = repo.git.fast_forward(&to).run_to_the_end();
    }
    repo.store.update(&plan.at.key, |progress: &mut Progress| progress.landing = None)
}

/// Completes the files that git had begun to write. One that holds anything else is the user's.
fn finish_files(repo: &Repo, to: &str) -> Result<()> {
    let plan_files = repo.plan_files()?;
    let (old, new, now) = (
        Tree::of_commit(&repo.git, "HEAD", &plan_files)?,
        Tree::of_commit(&repo.git, to, &plan_files)?,
        Snapshot::take(repo)?,
    );
    let mut begun = Vec::new();
    for path in old.differences(&new).into_iter().filter(|path| now.uncommitted.contains(*path)) {
        let whole = match new.get(path) {
            Some(blob) if blob.mode != Blob::SUBMODULE => repo.git.blob(&blob.id)?,
            _ => Vec::new(),
        };
        let is_begun = match std::fs::read(repo.root.join(path_of(path))) {
            Ok(written) => whole.starts_with(&written),
            Err(cause) => files::is_absent(&cause),
        };
        if is_begun {
            begun.push(path);
        }
    }
    if begun.is_empty() {
        return Ok(());
    }
    repo.git
        .call("restore --staged --worktree")
        .arg(format!("--source={to}"))
        .pathspec(begun)
        .run_to_the_end()
}

/// Removes what a killed run had begun to write beside the plan.
pub fn remove_half_written(plan: &Plan) -> Result<()> {
    for path in files::list(plan.dir())? {
        if files::name_of(&path).starts_with(files::TEMPORARY_PREFIX) {
            files::remove(&path)?;
        }
    }
    Ok(())
}
