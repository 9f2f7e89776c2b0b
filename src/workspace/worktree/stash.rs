//! The user's stash. All worktrees share it, so an agent's `git stash pop` or `apply` takes from it.

use std::collections::HashSet;
use std::io::BufRead;

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::pool::user_checkout;
use super::redirect::git_trace;
use crate::model::{CommitId, Ctx, Result, text};
use crate::sys::files;
use crate::sys::git::{Call, Git, path_of};
use crate::workspace::{Content, Repo, Snapshot};

/// The entries of the stash at one moment, newest first, each with its message.
#[derive(Default, Serialize, Deserialize)]
pub struct Stash(Vec<(CommitId, String)>);

impl Stash {
    /// The stash as an agent will find it in `worktree`.
    pub fn before_agent(worktree: &Repo) -> Result<Self> {
        git_trace(worktree).map_or(Ok(()), |trace| files::remove(&trace))?;
        Self::read(&worktree.git)
    }

    fn read(git: &Git) -> Result<Self> {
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
        for (id, message) in self.0.iter().rev() {
            let (entry, work) = (Entry { worktree, id }, Snapshot::take(worktree)?);
            let paths = entry.show().args(["--name-only", "-z", id]).paths()?;
            let in_work: Vec<&BString> =
                paths.iter().filter(|it| work.uncommitted.contains(*it)).collect();
            let what_happened = if now.iter().any(|(kept, _)| kept == id) {
                // An agent may well make the same edit by itself.
                if in_work.is_empty() || !has_named_the_stash(worktree) || !entry.is_in(&in_work)? {
                    continue;
                }
                format!("the agent applied your stash '{message}'; it is no part of the work")
            } else if in_work.is_empty() || is_popped_by_user(worktree, &paths)? {
                // Nothing shows who dropped it, so it is neither put back nor lost.
                git.call("update-ref")
                    .args([&format!("{saved}/stash-{}", text::short(id)), id.as_str()])
                    .run()?;
                continue;
            } else {
                git.call("stash store -q -m").args([message, id.as_str()]).run_to_the_end()?;
                format!(
                    "the agent popped your stash '{message}'; it is back, and no part of the work"
                )
            };
            if entry.undo("")? {
                ctx.warn(what_happened);
                continue;
            }
            let name = format!("{saved}/with-stash-{}", text::short(id));
            let tree = work.write_tree(worktree, work.edits())?;
            git.keep_tree(&tree, &git.head()?, &name, "An agent's work, mixed with a stash")?;
            worktree.restore_from_index(&in_work)?;
            ctx.warn(format!(
                "{what_happened}; the agent's own edits to those files are saved as {name}"
            ));
        }
        Ok(())
    }
}

/// One entry of the stash, and the worktree that it may have got into.
struct Entry<'a> {
    worktree: &'a Repo,
    id: &'a CommitId,
}

impl Entry<'_> {
    fn show(&self) -> Call<'_> {
        self.worktree
            .git
            .call("stash show --include-untracked --no-ext-diff --no-color --no-renames")
    }

    fn patch(&self) -> Result<Vec<u8>> {
        let patch = self.show().words("--binary --no-textconv --src-prefix=a/ --dst-prefix=b/");
        patch.arg(self.id).at_top().bytes()
    }

    /// Whether its edits can be taken out as they are. Without `--check` as `option`, they are.
    fn undo(&self, option: &str) -> Result<bool> {
        let apply = self.worktree.git.call("apply --reverse").at_top().words(option);
        Ok(apply.stdin(self.patch()?).succeeds())
    }

    /// Whether these files hold its edits, or a line that it adds and they did not have before.
    fn is_in(&self, edited: &[&BString]) -> Result<bool> {
        if self.undo("--check")? {
            return Ok(true);
        }
        let patch = self.patch()?;
        let added = ByteSlice::lines(&patch[..]).filter_map(|line| line.strip_prefix(b"+"));
        let added: HashSet<&[u8]> =
            added.filter(|line| line.iter().any(u8::is_ascii_alphanumeric)).collect();
        for path in edited {
            let before = self.worktree.git.file_in("HEAD", &path.to_string())?.unwrap_or_default();
            let before: HashSet<&[u8]> = ByteSlice::lines(&before[..]).collect();
            let now = Content::on_disk(self.worktree, path)?.text;
            if now.lines().map(str::as_bytes).any(|it| added.contains(it) && !before.contains(it)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether any command that the agent gave git names the stash.
fn has_named_the_stash(worktree: &Repo) -> bool {
    let Some(Ok(trace)) = git_trace(worktree).map(std::fs::File::open) else { return false };
    let mut lines = std::io::BufReader::new(trace).split(b'\n').map_while(std::io::Result::ok);
    lines.any(|line| crate::regex!(r" start .*[ '/]stash\b").is_match(&line.to_str_lossy()))
}

fn is_popped_by_user(worktree: &Repo, paths: &[BString]) -> Result<bool> {
    let status =
        "--no-optional-locks --literal-pathspecs status --porcelain -z --untracked-files=all --";
    let user = Git::at(user_checkout(worktree)?);
    let edited = user.call(status).args(paths.iter().map(|path| path_of(path))).fields()?;
    Ok(edited.len() >= paths.len())
}
