//! Submodules: copied into worktrees from the user's own, and kept in step with their branch.

use std::fmt;
use std::path::{Path, PathBuf};

use bstr::BString;

use super::{Blob, ChangedFile, Repo, Tree};
use crate::model::{Ctx, Result, text};
use crate::sys::files;
use crate::sys::git::{AGENT_COMMITTER, Git, path_of};

/// Each submodule of a tree, with its commit.
fn all(tree: &Tree) -> impl Iterator<Item = (&BString, &str)> {
    let links = tree.0.iter().filter(|(_, blob)| blob.mode == Blob::SUBMODULE);
    // A snapshot adds a digest of the edits inside it.
    links.map(|(path, blob)| (path, blob.id.split('-').next().unwrap_or(&blob.id)))
}

fn checkout_at(root: &Path, path: &BString) -> Option<Git> {
    let dir = root.join(path_of(path));
    dir.join(".git").exists().then(|| Git::at(dir))
}

/// Gives a worktree the submodules of `tree` from the user's own copies, so that no network is needed.
pub fn check_out(user: &Path, worktree: &Repo, tree: &Tree) -> Result<()> {
    for (path, commit) in all(tree) {
        if let Some(theirs) = checkout_at(user, path) {
            check_out_one(&theirs.dir, worktree, path, commit)?;
        }
    }
    Ok(())
}

/// Puts a submodule that a change moves or removes on the commit that it was on before.
pub fn put_back(user: &Path, worktree: &Repo, file: &ChangedFile) -> Result<()> {
    let Some(was) = &file.before else { return Ok(()) };
    let theirs = match checkout_at(user, &file.path) {
        Some(theirs) => theirs.dir,
        // The user has not checked it out, so the change's side lacks it too.
        None if file.after.as_ref().is_some_and(|it| it.mode == Blob::SUBMODULE) => return Ok(()),
        // git keeps the repository of one that was removed.
        None => {
            let modules = Git::at(user).call("rev-parse --git-path modules").line()?;
            user.join(modules).join(path_of(&worktree.git.prefix.to_top(&file.path)))
        }
    };
    if theirs.exists() { check_out_one(&theirs, worktree, &file.path, &was.id) } else { Ok(()) }
}

fn check_out_one(theirs: &Path, worktree: &Repo, path: &BString, commit: &str) -> Result<()> {
    let own = Git::at(worktree.root.join(path_of(path)));
    if checkout_at(&worktree.root, path).is_none() {
        let tree = worktree.scratch_dir()?;
        tree.remove(path_of(path))?;
        tree.create_dir(path_of(path))?;
        worktree.git.call("clone -q --shared --no-checkout --").args([theirs, &own.dir]).run()?;
    }
    own.call("checkout -q --force --detach").arg(commit).run().map_err(|error| {
        error.hint(format!(
            "your copy of {path} may lack that commit: git submodule update, or fetch its history"
        ))
    })?;
    own.call("clean -q -d --force").run()
}

/// What is not committed inside a submodule.
#[derive(Clone, Debug)]
pub struct Uncommitted {
    dir: PathBuf,
    patch: Vec<u8>,
}

impl Uncommitted {
    /// Reads the edits to its tracked files.
    pub(super) fn of(submodule: &Git) -> Result<Self> {
        let patch = submodule.call("diff-index -p --binary --ignore-submodules HEAD").bytes()?;
        Ok(Self { dir: submodule.dir.clone(), patch })
    }

    /// Makes the same edits in a worktree's clean copy of it, and adds the new files that they may need.
    pub(super) fn copy_to(&self, worktree: &Repo, path: &BString) -> Result<()> {
        let own = checkout_at(&worktree.root, path).filter(|_| !self.patch.is_empty());
        let Some(own) = own else { return Ok(()) };
        own.call("apply --index --whitespace=nowarn").stdin(&self.patch[..]).run()?;
        let tree = worktree.scratch_dir()?;
        let new = Git::at(&self.dir).call("ls-files -z --others --exclude-standard").fields()?;
        // A repository of its own is listed as a directory.
        new.iter().filter(|it| !it.ends_with(b"/")).try_for_each(|file| {
            tree.copy(&self.dir.join(path_of(file)), &path_of(path).join(path_of(file)))
        })
    }
}

/// After a checkout's branch has moved, moves each submodule that was in step with it. git does
/// not, and the old commit would then read as an edit that undoes the work.
pub fn follow(repo: &Repo, ctx: &Ctx, checkout: &Git, from: &str) -> Result<()> {
    if !checkout.top().join(".gitmodules").exists() {
        return Ok(());
    }
    let plan_files = repo.plan_files()?;
    let before = Tree::of_commit(checkout, from, &plan_files)?;
    for (path, commit) in all(&Tree::of_commit(checkout, "HEAD", &plan_files)?) {
        if let Some(was) = before.get(path).filter(|was| was.id != commit)
            && let Some(submodule) = checkout_at(&checkout.dir, path)
            && submodule.commit("HEAD")?.as_deref() == Some(&was.id)
            && let Err(error) = submodule.call("checkout -q --detach").arg(commit).run_to_the_end()
        {
            ctx.warn(format!("the submodule {path} is left behind its branch: {error}"));
        }
    }
    Ok(())
}

/// Work inside a submodule, which no commit of the repository itself can hold.
pub struct SavedEdits {
    path: String,
    name: String,
    /// It is only new files, which a build may have left.
    pub is_untracked: bool,
}

impl fmt::Display for SavedEdits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "what was written inside the submodule {} is saved there as {}",
            self.path, self.name
        )
    }
}

/// Copies to the user's submodules whatever only the worktree's have, under refs that start with `name`.
pub fn save_edits(
    user: &Path,
    worktree: &Repo,
    tree: &Tree,
    name: &str,
) -> Result<Vec<SavedEdits>> {
    let mut saved = Vec::new();
    for (path, _) in all(tree) {
        let (Some(theirs), Some(own)) =
            (checkout_at(user, path), checkout_at(&worktree.root, path))
        else {
            continue;
        };
        let mut commit = own.head()?;
        let status = own.call("status --porcelain -z --untracked-files=all").fields()?;
        if status.is_empty() && theirs.commit(&commit)?.is_some() && !is_agents(&own)? {
            continue;
        }
        let is_untracked = !is_agents(&own)? && status.iter().all(|line| line.starts_with(b"??"));
        if !status.is_empty() {
            let scratch = files::temp_dir()?;
            let call = |words| own.call(words).env("GIT_INDEX_FILE", scratch.path().join("index"));
            call("read-tree HEAD").run()?;
            call("add --all").run()?;
            commit = own.scratch_commit(
                &call("write-tree").line()?,
                &[&commit],
                "Unfinished work, saved by alfred",
            )?;
        }
        let name = format!("{name}-{}", text::short(&own.tree_of(&commit)?));
        theirs.fetch_commit(&own, &commit, &name)?;
        // A commit that the agent only fetched is an ordinary bump.
        if !status.is_empty() || !is_untracked {
            saved.push(SavedEdits { path: path.to_string(), name, is_untracked });
        }
    }
    Ok(saved)
}

fn is_agents(submodule: &Git) -> Result<bool> {
    Ok(submodule.call("log --no-show-signature -1 --format=%cn").line()? == AGENT_COMMITTER)
}
