//! Commits the work that was validated and not committed yet, through the user's hooks.

use super::Work;
use super::candidate::{Candidate, uncommitted_work};
use crate::model::{Code, CommitId, Error, Result, text};
use crate::sys::files;
use crate::workspace::{PLAN_TRAILER, refused_commit};

/// Commits exactly what was proved, and returns the branch's tip.
pub fn commit_work(work: &Work, candidate: &Candidate) -> Result<CommitId> {
    let (git, Candidate { head, paths, own_tree, .. }) = (&work.repo.git, candidate);
    if git.head()? != *head || work.snapshot.write_tree(work.repo, paths)? != *own_tree {
        return Err(Error::new(Code::NotValidated, "the work changed while it was being proved")
            .hint("alfred validate"));
    }
    if paths.is_empty() {
        return Ok(head.clone());
    }
    if let Some(checkout) = &work.checkout {
        checkout.set_up(work.ctx)?;
    }
    let scratch = files::temp_dir()?;
    let (index, own_index) = (work.repo.git_dir.join("index"), scratch.path().join("index"));
    if index.exists() {
        files::copy(&index, &own_index)?;
    }
    let staged_before = git.call("write-tree").env("GIT_INDEX_FILE", &own_index).line()?;
    let stage = |tree: &str| git.call("reset -q").arg(tree).pathspec(paths).run_to_the_end();
    // Staged first: should alfred die once the commit is made, the index must not hold its reverse.
    stage(own_tree)?;

    // From an index of its own, so that nothing else that is staged comes along.
    git.call("read-tree").env("GIT_INDEX_FILE", &own_index).arg(own_tree).run()?;
    let commit = work.repo.with_hooks("commit -q -m")?.env("GIT_INDEX_FILE", &own_index);
    let ended = commit.arg(message(work)).run_unless_stopped(work.ctx);
    let tip = git.head()?;
    // What stops a post-commit hook does not undo the commit.
    if tip != *head && git.tree_of(&tip)? == *own_tree {
        return Ok(tip);
    }
    if tip != *head {
        git.call("reset -q --soft").arg(head).run_to_the_end()?;
    }
    stage(&staged_before)?;
    work.ctx.check()?;
    let refusal = match ended {
        Err(error) => refused_commit(&error),
        Ok(()) => Error::new(
            Code::CommitRefused,
            "a commit hook changed the files, so the commit was not what had been proved, and was taken back",
        ),
    };
    Err(refusal.hint("nothing has landed, and the work is still in your tree"))
}

fn message(work: &Work) -> String {
    let verb = if uncommitted_work(work).next().is_none() { "Record the results of: " } else { "" };
    // One commit for several plans belongs to each of them, so it names none.
    let trailer = match &work.plans[..] {
        [plan] => format!("\n\n{PLAN_TRAILER}: {}", plan.at.key),
        _ => String::new(),
    };
    let subject = work.options.message.clone();
    subject.unwrap_or_else(|| text::clip(&format!("{verb}{}", work.title()), 100)) + &trailer
}
