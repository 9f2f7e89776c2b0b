//! Where an agent writes outside tests: a prepared worktree that is used once. It is a repository of
//! its own, so no command in it can reach the user's refs, or a commit that it is not to see.

use std::path::Path;

use super::test_files::TestFiles;
use crate::model::{CommitId, Ctx, Result};
use crate::sides::{Files, NewSide, Work};
use crate::sys::files;
use crate::sys::git::Git;
use crate::workspace::worktree::{Source, Use};
use crate::workspace::{Repo, Worktree};

/// alfred's own directory in the copy.
pub(super) const OWN: &str = ".alfred-outside";
/// Where the changed files are as the base has them.
pub const OLD_FILES: &str = ".alfred-outside/old";
const MOST_FILES: usize = 50;

/// The copy. It is removed when this is dropped.
pub struct AgentCopy {
    worktree: Worktree,
    /// The files that git did not know before the agent began.
    untracked: Vec<String>,
    /// Those that differed from their commit then.
    modified: Vec<String>,
}

impl AgentCopy {
    /// The change, with the base as the commit before it.
    pub fn of_change(work: Work, ctx: &Ctx) -> Result<Self> {
        let Work { repo, change, files } = work;
        let source = match files {
            NewSide::Checkout(snapshot) => Source::Edited(snapshot, change.root(repo)),
            NewSide::Commit(commit) => Source::Commit(commit),
        };
        let worktree = Worktree::copy_of(repo, ctx, Use::Outside, source)?;
        let (git, before) = own_repository(repo, &worktree.repo, &commit_without(work)?)?;
        git.call("add -A --ignore-errors").at_top().succeeds();
        let after =
            git.scratch_commit(&git.call("write-tree").line()?, &[&before], "The change")?;
        git.call("-c core.hooksPath=/dev/null update-ref HEAD").arg(&after).run()?;

        let tree = worktree.repo.scratch_dir()?;
        let old = change.diffs(repo)?.only(|it| it.existed());
        for (path, text) in old.map(|diff| (diff.old_path.clone(), diff.before.text.clone()))? {
            tree.write(
                &Path::new(OLD_FILES).join(repo.git.prefix.to_top(&path).to_string()),
                text,
            )?;
        }
        Self::new(worktree)
    }

    /// The code as it was before the work, and no trace of that.
    pub fn before_change(work: Work, ctx: &Ctx) -> Result<Self> {
        let commit = commit_without(work)?;
        let worktree = Worktree::prepared(work.repo, ctx, Use::Outside, &commit)?;
        own_repository(work.repo, &worktree.repo, &commit)?;
        Self::new(worktree)
    }

    fn new(worktree: Worktree) -> Result<Self> {
        let copy = Self { worktree, untracked: Vec::new(), modified: Vec::new() };
        Ok(Self {
            untracked: copy.listed("--others")?,
            modified: copy.listed("--modified")?,
            ..copy
        })
    }

    pub fn repo(&self) -> &Repo {
        &self.worktree.repo
    }

    /// Through alfred's git directory: the agent may have put a command into its own one's settings.
    fn listed(&self, which: &str) -> Result<Vec<String>> {
        let repo = self.repo();
        let call = repo.git.call("--git-dir").arg(&repo.git_dir).arg("--work-tree").arg(repo.top());
        let paths = call.words("ls-files -z --exclude-standard").arg(which).paths()?;
        Ok(paths.iter().map(ToString::to_string).collect())
    }

    /// The text files that the agent has added, as far as they are wanted.
    fn added(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Files> {
        let mut added = Files::new();
        for path in self.listed("--others")? {
            let place = self.repo().root.join(&path);
            let is_new = !self.untracked.contains(&path) && !path.starts_with(OWN);
            if is_new
                && is_wanted(&path)
                && !crate::lang::is_vendored(&path)
                && added.len() < MOST_FILES
                && !place.is_symlink()
                && let Ok(Some(text)) = files::read_exact(&place, files::MIB)
            {
                added.insert(path, text);
            }
        }
        Ok(added)
    }

    /// The files that the agent has added on the test side of `project`.
    pub fn new_tests(&self, project: &Repo) -> Result<Files> {
        self.added(|path| project.test_side.holds(path))
    }

    /// The test files that it has edited, and the new files with tests that are not named like those.
    pub fn misplaced_tests(&self, project: &Repo) -> Result<Vec<String>> {
        let mut paths = self.listed("--modified")?;
        paths.retain(|it| project.test_side.holds(it) && !self.modified.contains(it));
        let others = TestFiles::new(self.added(|path| !project.test_side.holds(path))?);
        paths.extend(others.texts.keys().filter(|it| !others.cases(it).is_empty()).cloned());
        Ok(paths)
    }
}

/// A commit of the tree without the change. Other people's work since the base stays in it.
fn commit_without(Work { repo, change, .. }: Work) -> Result<CommitId> {
    if let Some(base) = change.base.clone().filter(|_| change.foreign.is_empty()) {
        return Ok(base);
    }
    let mut tree = change.after.clone();
    for file in &change.files {
        match &file.before {
            Some(blob) => tree.0.insert(file.path.clone(), blob.clone()),
            None => tree.0.remove(&file.path),
        };
    }
    let scratch = files::temp_dir()?;
    let with_index =
        |words| repo.git.call(words).at_top().env("GIT_INDEX_FILE", scratch.path().join("index"));
    let entries = tree.0.iter().map(|(path, blob)| blob.index_entry(&repo.git, path));
    with_index("update-index -z --add --index-info").stdin_paths(entries).run()?;
    repo.git.scratch_commit(&with_index("write-tree").line()?, &[], "Before the change")
}

/// Makes `copy` a repository with one commit, which has the tree of `commit`.
fn own_repository(user: &Repo, copy: &Repo, commit: &str) -> Result<(Git, CommitId)> {
    let (git, tree) = (Git::of_project(copy.top(), &user.git.prefix), user.git.tree_of(commit)?);
    let format = user.git.call("rev-parse --show-object-format").line()?;
    files::remove(&copy.top().join(".git"))?;
    git.call("init -q --template=").at_top().arg(format!("--object-format={format}")).run()?;
    let pack = user.git.call("pack-objects -q --revs --stdout --window=0").at_top();
    git.call("index-pack --stdin")
        .at_top()
        .stdin(pack.stdin(format!("{tree}\n")).bytes()?)
        .run()?;
    git.call("read-tree").arg(&tree).run()?;
    let first = git.scratch_commit(&tree, &[], "Before the change")?;
    git.call("-c core.hooksPath=/dev/null update-ref HEAD").arg(&first).run()?;
    Ok((git, first))
}
