//! The user's stash. All worktrees share it, so an agent's `git stash pop` takes from it.

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::pool::user_checkout;
use crate::model::{CommitId, Ctx, Result, text};

use crate::sys::git::{Git, path_of};
use crate::workspace::{Repo, Snapshot};

/// The entries of the stash at one moment, newest first, each with its message.
#[derive(Default, Serialize, Deserialize)]
pub struct Stash(Vec<(CommitId, String)>);

impl Stash {
    /// The stash as it is now.
    pub fn read(git: &Git) -> Result<Self> {
        let lines = git.call("stash list --no-show-signature --format=%H%x20%gs").lines()?;
        let entries = lines.iter().filter_map(|line| line.split_once(' '));
        Ok(Self(entries.map(|(id, message)| (CommitId::new(id), message.to_owned())).collect()))
    }

    /// Whether it has no entry.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives back each entry that an agent took into `worktree`, and takes it out of the work.
    /// `saved` is the refs under which whatever would be lost by that is kept.
    pub fn give_back(&self, worktree: &Repo, ctx: &Ctx, saved: &str) -> Result<()> {
        let (git, Self(now)) = (&worktree.git, Self::read(&worktree.git)?);
        let work = Snapshot::take(worktree)?;
        for (id, message) in self.0.iter().rev() {
            let show =
                || git.call("stash show --include-untracked --no-ext-diff --no-color --no-renames");
            let paths = show().args(["--name-only", "-z", id]).paths()?;
            let in_work: Vec<&BString> =
                paths.iter().filter(|it| work.uncommitted.contains(*it)).collect();
            let undo = |check: &str| -> Result<bool> {
                let patch =
                    show().words("--binary --no-textconv --src-prefix=a/ --dst-prefix=b/").arg(id);
                Ok(git
                    .call("apply --reverse")
                    .at_top()
                    .words(check)
                    .stdin(patch.at_top().bytes()?)
                    .succeeds())
            };
            if now.iter().any(|(kept, _)| kept == id) {
                if !in_work.is_empty() && undo("--check")? {
                    ctx.warn(format!("the agent's work holds the edits of your stash '{message}'"));
                }
            } else if in_work.is_empty() || is_popped_by_user(worktree, &paths)? {
                // Nothing shows who dropped it, so it is neither put back nor lost.
                git.call("update-ref")
                    .args([&format!("{saved}/stash-{}", text::short(id)), id.as_str()])
                    .run()?;
            } else {
                git.call("stash store -q -m").args([message, id.as_str()]).run_to_the_end()?;
                let mut warning = format!(
                    "the agent popped your stash '{message}'; it is back, and no part of the work"
                );
                if !undo("")? {
                    let name = format!("{saved}/with-stash-{}", text::short(id));
                    let tree = work.write_tree(worktree, work.edits())?;
                    git.keep_tree(
                        &tree,
                        &git.head()?,
                        &name,
                        "An agent's work, mixed with a stash",
                    )?;
                    worktree.restore_from_index(&in_work)?;
                    warning +=
                        &format!("; the agent's own edits to those files are saved as {name}");
                }
                ctx.warn(warning);
            }
        }
        Ok(())
    }
}

fn is_popped_by_user(worktree: &Repo, paths: &[BString]) -> Result<bool> {
    let status =
        "--no-optional-locks --literal-pathspecs status --porcelain -z --untracked-files=all --";
    let user = Git::at(user_checkout(worktree)?);
    let edited = user.call(status).args(paths.iter().map(|path| path_of(path))).fields()?;
    Ok(edited.len() >= paths.len())
}
