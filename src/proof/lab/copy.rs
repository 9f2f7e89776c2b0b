//! The worktree of one proof. Before each run it is given the tree that is asked for, and nothing
//! that an earlier run left.

use bstr::BString;

use crate::check::Check;
use crate::model::Ctx;
use crate::model::Result;
use crate::sides::{Edit, Edits, NewSide, Work};
use crate::sys::git::path_of;
use crate::workspace::worktree::{self, Source, Use};
use crate::workspace::{Blob, ChangedFile, Snapshot, Worktree};

/// It takes a worktree from the pool only when something has to run.
pub struct WorkingCopy<'a> {
    work: Work<'a>,
    ctx: &'a Ctx,
    checks: &'a [Check],
    held: Option<Held>,
}

/// The worktree, with one tree in it.
pub struct Held {
    pub worktree: Worktree,
    pub snapshot: Snapshot,
    edits: Edits,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Fresh,
    Used,
    /// The tree has to be made again.
    Spoilt,
}

impl<'a> WorkingCopy<'a> {
    /// A copy that is not there yet.
    pub fn new(work: Work<'a>, ctx: &'a Ctx, checks: &'a [Check]) -> Self {
        Self { work, ctx, checks, held: None }
    }

    /// `None` before the first [`Self::enter`].
    pub fn held(&self) -> Option<&Held> {
        self.held.as_ref()
    }

    /// As [`Self::held`].
    pub fn held_mut(&mut self) -> Option<&mut Held> {
        self.held.as_mut()
    }

    /// Gives the worktree back, so that the next tree is entered in another.
    pub fn leave(&mut self) {
        self.held = None;
    }

    /// The worktree, holding this tree as if nothing had ever run in it.
    pub fn enter(&mut self, edits: &Edits) -> Result<&mut Held> {
        let (Work { repo, change, files }, ctx) = (self.work, self.ctx);
        let source = match files {
            NewSide::Checkout(snapshot) => Source::Edited(snapshot, change.root(repo)),
            NewSide::Commit(commit) => Source::Commit(commit),
        };
        let worktree = match self.held.take() {
            Some(held)
                if held.edits == *edits && !self.has_an_old_submodule(edits) && held.tidy()? =>
            {
                return Ok(self.held.insert(Held { state: State::Fresh, ..held }));
            }
            Some(Held { worktree, snapshot, .. }) => {
                worktree.renew(ctx, source, &snapshot.files)?;
                worktree
            }
            None => {
                worktree::require_redirectable(repo, ctx, self.checks)?;
                Worktree::copy_of(repo, ctx, Use::Experiment, source)?
            }
        };
        let snapshot = worktree.edit(|worktree| self.write(worktree, edits))?;
        Ok(self.held.insert(Held { worktree, snapshot, edits: edits.clone(), state: State::Fresh }))
    }

    /// To tidy such a tree would bring back the submodule's files as the change has them.
    fn has_an_old_submodule(&self, edits: &Edits) -> bool {
        let was_one =
            |file: &&ChangedFile| file.before.as_ref().is_some_and(|it| it.mode == Blob::SUBMODULE);
        self.work.change.files.iter().filter(was_one).any(|it| edits.contains_key(&it.path))
    }

    fn write(&self, worktree: &Worktree, edits: &Edits) -> Result<()> {
        let tree = worktree.repo.scratch_dir()?;
        let is_put_back = |path: &BString| edits.get(path) == Some(&Edit::PutBack);
        worktree.put_back(self.work.change.files.iter().filter(|file| is_put_back(&file.path)))?;
        for (path, edit) in edits {
            if let Edit::Write(text) = edit {
                tree.write(path_of(path), text)?;
            }
        }
        Ok(())
    }

    /// Whether the last run has left anything that the next would not find.
    pub fn has_litter(&mut self) -> Result<bool> {
        let Some(held) = &mut self.held else { return Ok(false) };
        held.state = State::Spoilt;
        held.worktree.remove_litter(&held.snapshot.files)
    }
}

impl Held {
    /// Notes that a command has run.
    pub fn note_run(&mut self, has_rewritten_files: bool) {
        self.state = self.state.max(if has_rewritten_files { State::Spoilt } else { State::Used });
    }

    fn is_ignored(&self, (path, edit): (&BString, &Edit)) -> bool {
        matches!(edit, Edit::Write(_)) && self.snapshot.files.get(path).is_none()
    }

    /// False when the tree has to be made again.
    fn tidy(&self) -> Result<bool> {
        match self.state {
            State::Fresh => Ok(true),
            // A file that git ignores goes with the litter, though it was written on purpose.
            State::Used if self.edits.iter().any(|it| self.is_ignored(it)) => Ok(false),
            State::Used => self.worktree.tidy(&self.snapshot.files),
            State::Spoilt => Ok(false),
        }
    }
}
