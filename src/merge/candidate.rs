//! What would land, built without moving any branch.

use bstr::BString;

use super::Work;
use crate::model::{Code, CommitId, Error, Result, text};
use crate::plan::{CHECKLIST_FILE, PLAN_FILE};
use crate::sys::git::Merged;
use crate::workspace::{PLAN_TRAILER, Side, Worktree, conflict};

/// The commit that would land, and what it is made of.
pub struct Candidate {
    /// The branch as it is.
    pub head: CommitId,
    /// What is validated and not committed yet.
    pub paths: Vec<BString>,
    /// The branch with those committed.
    pub own_tree: String,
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
    pub fn build(work: &Work, base_tip: &CommitId) -> Result<Option<Self>> {
        let (git, head) = (&work.repo.git, work.repo.git.head()?);
        let paths = uncommitted(work);
        let own_tree = work.snapshot.write_tree(work.repo, &paths)?;
        let is_committed = git.tree_of(&head)? == own_tree;
        if is_committed && work.branch != work.base && git.is_ancestor(&head, base_tip)? {
            return Ok(None);
        }
        let (commit, paths) = if is_committed {
            (head.clone(), Vec::new())
        } else {
            (draft(work, &own_tree, &[&head])?, paths)
        };
        let base_moved = !git.is_ancestor(base_tip, &head)?;
        let mut candidate = Self {
            head,
            paths,
            tree: own_tree.clone(),
            own_tree,
            base_tip: base_tip.clone(),
            base_moved,
            resolved: false,
            commit,
        };
        if base_moved {
            candidate.merge_base_in(work)?;
        }
        Ok(Some(candidate))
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
        let (branch, base) = (&work.branch, &work.base);
        let theirs = format!("the lines of {base}");
        let Some(side) = Side::ask(work.ctx, work.options.resolve, &files, &theirs) else {
            let what = format!("{branch} conflicts with {base}, and both are left as they were");
            let merge = format!("git merge {}", text::shell_word(base));
            return Err(conflict(&what, &files)
                .hint(format!("by hand: `{merge}`, mend these files, commit, and validate again"))
                .hint("or take one side: --resolve ours|theirs"));
        };
        let scratch = Worktree::bare(work.repo, &self.commit)?;
        scratch.apply("merge -q --no-ff --no-commit", &self.base_tip, Some(side))?;
        (self.tree, self.resolved) = (scratch.repo.git.call("write-tree").line()?, true);
        Ok(())
    }

    /// Commits exactly what was proved, through the user's hooks, and returns the branch's tip.
    pub fn commit_work(&self, work: &Work) -> Result<CommitId> {
        let git = &work.repo.git;
        if git.head()? != self.head
            || work.snapshot.write_tree(work.repo, &self.paths)? != self.own_tree
        {
            return Err(Error::new(
                Code::NotValidated,
                "the work changed while it was being proved",
            )
            .hint("alfred validate"));
        }
        if self.paths.is_empty() {
            return Ok(self.head.clone());
        }
        self.commit_own_tree(work)?;
        git.call("reset -q").pathspec(&self.paths).run_to_the_end()?;
        git.head()
    }

    /// From an index of its own, so that nothing else that is staged or on disk comes along.
    fn commit_own_tree(&self, work: &Work) -> Result<()> {
        let (git, scratch) = (&work.repo.git, crate::sys::files::temp_dir()?);
        let call =
            |words: &str| git.call(words).env("GIT_INDEX_FILE", scratch.path().join("index"));
        let refused = |why: String| {
            Error::new(Code::CommitRefused, why)
                .hint("nothing has landed, and the work is still in your tree")
        };
        call("read-tree").arg(&self.own_tree).run()?;
        call("commit -q -m").arg(message(work)).run().map_err(|error| refused(error.message))?;
        if git.tree_of("HEAD")? != self.own_tree {
            git.call("reset -q --soft").arg(&self.head).run()?;
            return Err(refused("a commit hook changed the files, so the commit was not what had been proved, and was taken back".into()));
        }
        Ok(())
    }
}

/// A commit that is only there to be proved.
fn draft(work: &Work, tree: &str, parents: &[&str]) -> Result<CommitId> {
    work.repo
        .git
        .call("commit-tree --no-gpg-sign -m")
        .args([&work.title(), tree])
        .args(parents.iter().flat_map(|parent| ["-p", parent]))
        .line()
        .map(CommitId::new)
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
    work.snapshot.uncommitted.iter().chain(plan_files).cloned().collect()
}

fn message(work: &Work) -> String {
    let verb = if work.snapshot.uncommitted.is_empty() { "Record the results of: " } else { "" };
    // One commit for several plans belongs to each of them, so it names none.
    let trailer = match &work.plans[..] {
        [plan] => format!("\n\n{PLAN_TRAILER}: {}", plan.at.key),
        _ => String::new(),
    };
    let subject = work
        .options
        .message
        .clone()
        .unwrap_or_else(|| text::clip(&format!("{verb}{}", work.title()), 100));
    subject + &trailer
}
