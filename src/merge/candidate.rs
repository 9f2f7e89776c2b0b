//! What would land, built without moving any branch.

use bstr::BString;

use super::work::Work;
use crate::model::{Code, CommitId, Error, Result, text};
use crate::plan::{CHECKLIST_FILE, PLAN_FILE};
use crate::sys::git::Merged;
use crate::workspace::{Blob, Change, Side, Worktree, conflict, worktree};

/// The base branch that work lands on: the local one, or the remote's.
pub struct Target {
    /// As git knows it here.
    pub name: String,
    pub tip: CommitId,
}

/// The commit that would land, and what it is made of.
pub struct Candidate {
    /// The branch as it is.
    pub head: CommitId,
    /// What is validated and not committed yet.
    pub paths: Vec<BString>,
    /// The branch with those committed.
    pub own_tree: String,
    pub base_name: String,
    pub base_tip: CommitId,
    /// The base has commits that the branch lacks.
    pub base_moved: bool,
    /// A person chose a side, so only a merge commit can give this tree.
    pub resolved: bool,
    /// The branch merged with the base, and a commit that holds it.
    pub tree: String,
    pub commit: CommitId,
}

impl Candidate {
    /// `None` when the base has it all.
    pub fn build(work: &Work, target: &Target) -> Result<Option<Self>> {
        let mut built = Self::unmerged(work, target)?;
        if let Some(candidate) = built.as_mut().filter(|it| it.base_moved) {
            candidate.merge_base_in(work)?;
        }
        Ok(built)
    }

    /// The command that brings the base into the branch, from wherever the user is.
    pub fn merge_command(&self, work: &Work) -> String {
        work.repo.git_command(&format!("merge {}", text::shell_word(&self.base_name)))
    }

    /// The branch alone, with its uncommitted work.
    pub fn unmerged(work: &Work, target: &Target) -> Result<Option<Self>> {
        let (git, head, base_tip) = (&work.repo.git, work.repo.git.head()?, &target.tip);
        require_submodules_in_step(work, base_tip)?;
        let paths = uncommitted(work);
        let own_tree = work.snapshot.write_tree(work.repo, &paths)?;
        let is_committed = git.tree_of(&head)? == own_tree;
        if is_committed && work.branch != work.base && work.repo.brings_nothing(base_tip, &head)? {
            return Ok(None);
        }
        let (commit, paths) = if is_committed {
            (head.clone(), Vec::new())
        } else {
            (draft(work, &own_tree, &[&head])?, paths)
        };
        let base_moved = !git.is_ancestor(base_tip, &head)?;
        Ok(Some(Self {
            head,
            paths,
            tree: own_tree.clone(),
            own_tree,
            base_name: target.name.clone(),
            base_tip: base_tip.clone(),
            base_moved,
            resolved: false,
            commit,
        }))
    }

    fn merge_base_in(&mut self, work: &Work) -> Result<()> {
        self.merge_trees(work)?;
        self.commit = draft(work, &self.tree, &[&self.base_tip, &self.commit])?;
        Ok(())
    }

    fn merge_trees(&mut self, work: &Work) -> Result<()> {
        let files = match work.repo.git.merge_tree(&self.commit, &self.base_tip)? {
            Merged::Tree(tree) => {
                self.tree = tree;
                return Ok(());
            }
            Merged::Conflict(files) => files,
        };
        let (branch, base) = (&work.branch, &self.base_name);
        let theirs = format!("the lines of {base}");
        let is_settled = are_superseded(work, &self.base_tip, &files)?;
        let given = if is_settled { Some(Side::Ours) } else { work.options.resolve };
        let Some(side) = Side::ask(work.ctx, given, &files, &theirs) else {
            let what = format!("{branch} conflicts with {base}, and both are left as they were");
            let merge = self.merge_command(work);
            return Err(conflict(&what, &files)
                .hint(format!("by hand: `{merge}`, fix these files, commit, and validate again"))
                .hint("or have the agent do that: --resolve agent")
                .hint("or take one side: --resolve ours|theirs"));
        };
        let scratch = Worktree::bare(work.repo, worktree::Use::Proof, &self.commit)?;
        scratch.apply("merge -q --no-ff --no-commit", &self.base_tip, Some(side))?;
        (self.tree, self.resolved) = (scratch.repo.git.call("write-tree").line()?, true);
        Ok(())
    }
}

/// A commit that is only there to be proved.
fn draft(work: &Work, tree: &str, parents: &[&str]) -> Result<CommitId> {
    work.repo
        .git
        .call("commit-tree --no-gpg-sign -m")
        .args([&work.title, tree])
        .args(parents.iter().flat_map(|parent| ["-p", parent]))
        .line()
        .map(CommitId::new)
}

/// The files of the work that differ from HEAD.
pub fn uncommitted_work<'a>(work: &'a Work) -> impl Iterator<Item = &'a BString> {
    work.snapshot.uncommitted.difference(&work.snapshot.unrelated)
}

/// The work, these plans' own files, and the ledger. Other plans and hidden edits stay out.
fn uncommitted(work: &Work) -> Vec<BString> {
    let own_files = work
        .plans
        .iter()
        .flat_map(|plan| [PLAN_FILE, CHECKLIST_FILE].map(|file| plan.at.shown(file)));
    let own: Vec<String> = own_files.chain(work.repo.relative(&work.repo.ledger_path())).collect();
    let plan_files =
        work.snapshot.plan_files.iter().filter(|path| own.iter().any(|name| name == *path));
    uncommitted_work(work).chain(plan_files).cloned().collect()
}

/// Says which uncommitted files stay behind, and which land although the plans do not ask for them.
pub fn name_what_is_swept_in(work: &Work, candidate: &Candidate) -> Result<()> {
    let names = |paths: Vec<&BString>| text::listed(paths.into_iter().map(ToString::to_string));
    let left: Vec<&BString> =
        work.snapshot.unrelated.union(&work.snapshot.neighbours_edits).collect();
    if !left.is_empty() {
        work.ctx.warn(format!("not the plan's work, so left uncommitted: {}", names(left)));
    }
    let began = work.repo.git.merge_base(&candidate.base_tip, &candidate.head)?;
    let mut whole =
        Change::between(work.repo, began.unwrap_or(candidate.head.clone()), &candidate.head)?;
    whole.leave_out_neighbours(work.repo, None)?;
    if let Some(what) = whole.left_to_neighbours() {
        work.ctx.warn(format!("{what}, land too; that project's checks were not run"));
    }
    let mut swept: Vec<&BString> =
        uncommitted_work(work).filter(|it| candidate.paths.contains(it)).collect();
    if swept.is_empty() {
        return Ok(());
    }
    if work.plans.is_empty() {
        swept.retain(|path| work.snapshot.untracked.contains(*path));
        if !swept.is_empty() {
            work.ctx
                .warn(format!("these are untracked, and go in with the change: {}", names(swept)));
        }
        return Ok(());
    }
    let steps = || work.plans.iter().flat_map(|plan| &plan.steps);
    let is_agents_work =
        work.repo.trailers(&candidate.base_tip)?.iter().any(|it| !it.steps.is_empty());
    if !is_agents_work {
        let names_files = steps().any(|step| !step.files.is_empty());
        swept.retain(|path| {
            names_files && !steps().any(|step| step.files.matches(&path.to_string()))
        });
    }
    if !swept.is_empty() {
        let why = if is_agents_work { "no agent committed these" } else { "no step owns these" };
        work.ctx.warn(format!("{why}, and they go in with the work: {}", names(swept)));
    }
    Ok(())
}

/// A checkout leaves a submodule where it was, which then looks like an edit that undoes its bump.
fn require_submodules_in_step(work: &Work, base_tip: &CommitId) -> Result<()> {
    let (git, snapshot) = (&work.repo.git, &work.snapshot);
    for path in uncommitted_work(work).filter(|path| !snapshot.staged.contains(*path)) {
        let Some(link) = snapshot.files.get(path).filter(|blob| blob.mode == Blob::SUBMODULE)
        else {
            continue;
        };
        let Some(began) = git.merge_base(base_tip, "HEAD")? else { continue };
        let in_commit = |commit: &str| git.entry_in(commit, path);
        if in_commit(&began)?.as_ref() == Some(&link.id)
            && in_commit("HEAD")?.as_ref() != Some(&link.id)
        {
            let message = format!(
                "the submodule {path} is behind this branch, and to commit that would undo its bump"
            );
            return Err(Error::new(Code::DirtyTree, message).hint(
                "git submodule update, and validate again; or `git add` it, if that is meant",
            ));
        }
    }
    Ok(())
}

/// Whether the base's side of these files is only the user's own copy of a plan, which the plan's
/// worktree was given and has gone on from.
pub fn are_superseded(work: &Work, base_tip: &str, files: &[String]) -> Result<bool> {
    let Some(checkout) = &work.checkout else { return Ok(false) };
    for path in files {
        if !work.repo.git.file_in(base_tip, path)?.is_some_and(|it| checkout.has_superseded(&it)) {
            return Ok(false);
        }
    }
    Ok(true)
}
