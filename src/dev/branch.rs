//! The user's checkout: getting it onto a branch for the work, and moving that branch safely.

use std::collections::BTreeSet;

use bstr::BString;

use super::{Progress, resume};
use crate::checklist::{Checklist, Item, pin};
use crate::model::{Code, CommitId, Ctx, Error, Result, text};
use crate::plan::{CHECKLIST_FILE, PLAN_FILE, Plan};
use crate::sys::{files, git::path_of};
use crate::workspace::{Blob, Repo, Snapshot, Tree, Unrelated, guard, submodules, worktree};

/// Makes sure that commits can be made here, and not on the base branch.
pub fn prepare(repo: &Repo, ctx: &Ctx, plan: &Plan) -> Result<()> {
    let branch = repo.require_branch()?;
    let now = Snapshot::take(repo)?;
    let is_in_the_way = |path: &&BString| !now.untracked.contains(*path) || is_owned(plan, path);
    let dirty: Vec<String> =
        now.uncommitted.iter().filter(is_in_the_way).map(ToString::to_string).collect();
    if !dirty.is_empty() {
        let message = format!(
            "an agent needs a clean tree, and these are not committed: {}",
            text::listed(dirty)
        );
        let hint = if worktree::is_ours(repo) {
            format!("commit them, in {}", repo.root.display())
        } else {
            format!(
                "commit them; or leave this checkout alone: alfred dev {} --worktree",
                plan.at.arg()
            )
        };
        return Err(Error::new(Code::DirtyTree, message).hint(hint));
    }
    repo.git.call("var GIT_COMMITTER_IDENT").run().map_err(|_| {
        Error::new(Code::Git, "git does not know who you are, so it cannot commit")
            .hint("git config user.name NAME; git config user.email ADDRESS")
    })?;
    if branch == repo.base_branch()? {
        switch_to_own(repo, ctx, plan)?;
    }
    if !now.untracked.is_empty() {
        let names = text::listed(now.untracked.iter().map(ToString::to_string));
        ctx.note(format!("untracked, and left out of this work: {names}"));
    }
    Unrelated::note(repo, now.untracked.union(&now.unrelated))
}

fn is_owned(plan: &Plan, path: &BString) -> bool {
    plan.steps.iter().any(|step| step.files.matches(&path.to_string()))
}

/// Agents work in worktrees, so what has changed in this checkout meanwhile is not their work.
/// Unless the plan is about such a file, it is noted as unrelated.
pub fn leave_out_strays(repo: &Repo, ctx: &Ctx, plan: &Plan, branch: &str) -> Result<()> {
    let now = Snapshot::take(repo)?;
    let mut strays: BTreeSet<BString> = &(&now.uncommitted - &now.staged) - &now.unrelated;
    if strays.is_empty() || now.branch.as_deref() != Some(branch) {
        return Ok(());
    }
    let base = repo.fork_point(&repo.base_branch()?)?;
    let worked_on = repo.git.call("diff-tree -r --name-only -z").args([&base, "HEAD"]).paths()?;
    strays.retain(|path| !is_owned(plan, path) && !worked_on.contains(path));
    if !strays.is_empty() {
        let names = text::listed(strays.iter().map(ToString::to_string));
        ctx.warn(format!("{names} changed in this checkout while the agent worked, and will not be merged unless you `git add` that"));
    }
    Unrelated::note(repo, strays.union(&now.unrelated))
}

/// Where the work's branch stands. It is an error when the checkout is no longer on it.
pub fn tip(repo: &Repo, branch: &str) -> Result<CommitId> {
    let listed = repo.git.call("rev-parse HEAD --symbolic-full-name HEAD").lines()?;
    if let [commit, name] = &listed[..]
        && name.strip_prefix("refs/heads/") == Some(branch)
    {
        return Ok(CommitId::new(commit));
    }
    if repo.git.branch_tip(branch)?.is_none()
        && let Some(renamed) = guard::renaming(repo, branch)?
    {
        let message = format!("{branch} was renamed to {} while the agent worked", renamed.to);
        return Err(Error::new(Code::Git, message).hint("the same command carries on there"));
    }
    Err(Error::new(Code::Git, format!("this checkout has left {branch} while the agent worked"))
        .hint(format!("git switch {}, and the same command carries on", text::shell_word(branch)))
        .hint("to keep your checkout free, start runs with --worktree"))
}

/// From the base branch, goes back to the branch that has a plan's work, before anything is written
/// into a copy of the plan that the work has left behind. True if it did.
pub fn rejoin(repo: &Repo, ctx: &Ctx, plan: &Plan) -> Result<bool> {
    let own = worktree::branch_for(&repo.config, &plan.at.key);
    let Some(tip) = repo.git.branch_tip(&own)? else { return Ok(false) };
    let files = [PLAN_FILE, CHECKLIST_FILE].map(|file| plan.at.shown(file));
    let differs =
        repo.git.call("--literal-pathspecs diff --quiet").args(["HEAD", &tip, "--"]).args(&files);
    if !repo.is_base_branch(&pin::branch_key(repo)?)?
        || std::path::Path::new(&files[0]).is_absolute()
        || repo.is_merged_into(&repo.base_branch()?, &tip)?
        || differs.answer()?.is_some()
    {
        return Ok(false);
    }
    let now = Snapshot::take(repo)?;
    let switch = format!("git switch {}", text::shell_word(&own));
    let parted = repo.git.merge_base(&tip, "HEAD")?.unwrap_or(tip.clone());
    let take_along = if now.plan_files.contains(&BString::from(files[0].as_str())) {
        Some(format!("git stash -u && {switch} && git stash pop"))
    } else if repo.git.file_in(&parted, &files[0])? != repo.git.file_in("HEAD", &files[0])? {
        Some(format!("{switch} && git merge {}", text::shell_word(&repo.base_branch()?)))
    } else {
        None
    };
    if let Some(command) = take_along {
        let message = format!(
            "{} is edited here, and its work has gone on with another copy, on {own}",
            plan.path
        );
        return Err(
            Error::new(Code::Conflict, message).hint(format!("take your edit there: {command}"))
        );
    }
    // Made here from the plan alone, and so nothing that the branch lacks.
    if Checklist::load(&plan.at)?.is_some_and(|list| list.0.iter().all(Item::is_derived)) {
        repo.restore_from_index(&[&files[1].as_str().into()])?;
    }
    repo.switch(ctx, &["--end-of-options", &own], &tip)?;
    ctx.note(format!("switched to {own}"));
    Ok(true)
}

/// Leaves the base branch for the plan's own, and takes the pin along.
fn switch_to_own(repo: &Repo, ctx: &Ctx, plan: &Plan) -> Result<()> {
    let own = worktree::branch_for(&repo.config, &plan.at.key);
    let pinned = pin::current(repo, &plan.at)?;
    match repo.git.branch_tip(&own)? {
        Some(tip) if !repo.git.is_ancestor(&tip, "HEAD")? => repo.switch(ctx, &[&own], &tip)?,
        _ => repo.switch(ctx, &["-C", &own], &repo.git.head()?)?,
    }
    pinned.map_or(Ok(()), |pinned| pin::set(repo, &plan.at, &own, pinned))?;
    ctx.note(format!("switched to {own}"));
    Ok(())
}

/// Moves the branch to `to`. The intent is stored first, so that a crash halfway can be made good.
pub fn advance(
    repo: &Repo,
    ctx: &Ctx,
    plan: &Plan,
    branch: &str,
    from: &CommitId,
    to: &CommitId,
) -> Result<()> {
    tip(repo, branch)?;
    repo.store.update(&plan.at.key, |progress: &mut Progress| {
        progress.landing = Some((from.clone(), to.clone()))
    })?;
    repo.fast_forward(ctx, to, None).map_err(|error| {
        error.hint(
            "if your own files are in the way, commit or move them; the same command carries on",
        )
    })
}

/// Picks up after a run that died: saves its worktrees, and finishes a move of the branch.
pub fn recover(repo: &Repo, ctx: &Ctx, plan: &Plan) -> Result<()> {
    resume::salvage(repo, ctx)?;
    let Some((from, to)) = repo.store.read::<Progress>(&plan.at.key)?.landing else {
        return Ok(());
    };
    let is_ours = !repo.is_base_branch(&pin::branch_key(repo)?)?;
    if is_ours && repo.git.commit("HEAD")? == Some(from.clone()) && repo.git.commit(&to)?.is_some()
    {
        finish_files(repo, &to)?;
        // If the user's own edits are in the way, the check for a clean tree names them.
        let _ = repo.fast_forward(ctx, &to, None);
    } else if is_ours && repo.git.commit("HEAD")? == Some(to) {
        submodules::follow(repo, ctx, &repo.git, &from)?;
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
