//! Commits the work that was validated and not committed yet, through the user's hooks.

use super::candidate::{Candidate, uncommitted_work};
use super::work::Work;
use crate::model::{Code, CommitId, Error, Result};
use crate::sys::files;
use crate::workspace::{CommitType, Message, refused_commit};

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
    let ended = work.repo.commit_with(work.ctx, &message(work), |text| {
        let commit = work.repo.with_hooks("commit -q -m")?.env("GIT_INDEX_FILE", &own_index);
        commit.arg(text).run_unless_stopped(work.ctx)
    });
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

fn message<'a>(work: &'a Work) -> Message<'a> {
    let message = work.message();
    if work.plans.is_empty() && work.options.message.is_none() {
        // The branch's commits have named their own part of the change.
        let title = super::unplanned::title_of_edits(&work.snapshot);
        return Message { title, ..Message::default() };
    }
    if message.is_verbatim || uncommitted_work(work).next().is_some() {
        return message;
    }
    let title = format!("Record the results of: {}", message.title);
    Message { kind: CommitType::Chore, title, ..message }
}

/// One commit on the base that holds all of the work. Its message goes through the commit-msg hook.
pub fn squashed(work: &Work, candidate: &Candidate) -> Result<CommitId> {
    let (repo, ctx) = (work.repo, work.ctx);
    let mut message = work.message();
    if work.plans.is_empty() && work.options.message.is_none() && message.is_verbatim {
        // As a rebase would squash them: the first message, with the later ones under it.
        let log = repo.git.call("log --no-show-signature --no-merges --reverse --format=%B");
        message.title =
            log.args([&format!("{}..{}", candidate.base_tip, candidate.head), "--"]).line()?;
    }
    let text = repo.commit_with(ctx, &message, |text| repo.pass_message(ctx, text));
    let text = text.map_err(|error| refused_commit(&error).hint("nothing has landed"))?;
    repo.git.commit_tree(&candidate.tree, &[&candidate.base_tip], &text)
}

/// The message of a merge commit. Under a convention it is git's own, which commit linters know.
pub fn merge_message(work: &Work, branch: &str, title: &str) -> Result<String> {
    let (subject, between) = match work.repo.has_commit_convention()? {
        true => (format!("Merge branch '{branch}'"), "\n\n"),
        false => (format!("Merge {branch}"), ": "),
    };
    Ok(if title.is_empty() {
        format!("{subject}\n")
    } else {
        format!("{subject}{between}{title}\n")
    })
}
