//! Applying one commit's work to another. alfred never picks a side; a person may.

use super::Worktree;
use crate::model::{Code, Ctx, Error, Result, text};
use crate::sys::git::path_of;

/// `Ours` is the branch that is being worked on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Side {
    Ours,
    Theirs,
    Manual,
}

impl Side {
    /// The side that the user gave or now gives. `None` leaves the conflict to them.
    pub fn ask(ctx: &Ctx, given: Option<Self>, files: &[String], theirs: &str) -> Option<Self> {
        let theirs = format!("theirs: take {theirs} there");
        let options = [
            ("manual: stop, and let me resolve it", Self::Manual),
            ("ours: keep this branch's lines there", Self::Ours),
            (&theirs, Self::Theirs),
        ];
        given
            .or_else(|| ctx.choose(&format!("Conflict in {}", text::listed(files)), &options))
            .filter(|side| *side != Self::Manual)
    }
}

/// The error that lists the files in conflict.
pub fn conflict(what: &str, files: &[String]) -> Error {
    Error::new(Code::Conflict, format!("{what}:\n{}", text::indent(&files.join("\n"), "  ")))
}

impl Worktree {
    /// Whether [`Self::apply`] works without a conflict, for work that is kept under a ref either way.
    pub fn applies_cleanly(&self, words: &str, revision: &str) -> bool {
        matches!(self.apply(words, revision, None), Ok(conflicts) if conflicts.is_empty())
    }
    /// Runs `merge` or `cherry-pick` words on `revision`, and returns the files left in conflict.
    /// With a side there are none, and the result is staged.
    pub fn apply(&self, words: &str, revision: &str, side: Option<Side>) -> Result<Vec<String>> {
        let git = &self.repo.git;
        let name = side.map(|side| if side == Side::Ours { "ours" } else { "theirs" });
        let call =
            git.call("-c core.hooksPath=/dev/null -c rerere.enabled=false").args(words.split(' '));
        let Err(error) = call.args(name.map(|name| format!("-X{name}"))).arg(revision).run() else {
            return Ok(Vec::new());
        };
        let unmerged = git.call("diff --name-only --diff-filter=U -z").paths()?;
        let (Some(name), false) = (name, unmerged.is_empty()) else {
            let _ = git.call("cherry-pick --quit").run();
            if unmerged.is_empty() {
                return Err(error);
            }
            return Ok(unmerged.iter().map(ToString::to_string).collect());
        };
        // What is left has no lines to choose from: one side deleted the file.
        for path in &unmerged {
            let kept = git.call("checkout").arg(format!("--{name}")).pathspec([path]).succeeds();
            git.call(if kept { "update-index --add --" } else { "--literal-pathspecs rm -qf --" })
                .arg(path_of(path))
                .run()?;
        }
        let _ = git.call("cherry-pick --quit").run();
        Ok(Vec::new())
    }
}
