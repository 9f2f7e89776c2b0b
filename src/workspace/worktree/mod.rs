//! Checkouts of alfred's own, outside the repository: for agents, proofs and experiments.
//!
//! They come from one pool, so that what a build has cached in one is still there for the next run.

mod borrow;
mod claim;
mod links;
pub(super) mod make;
mod names;
mod plan_checkout;
mod pool;
mod prepare;
mod python;
mod redirect;
mod stash;

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::SystemTime;

use bstr::BString;

pub use claim::{Resumed, Saved, SavedWork, WorkState, salvage};
pub use links::{redirected_links, require_redirectable};
pub use names::{
    BRANCH_PREFIX, SAVED_REFS, abandoned_ref, aside_branch, branch_for, ref_name, saved_dir,
    saved_refs,
};
pub use plan_checkout::{PlanCheckout, SetAside};
pub use pool::{
    Emptied, Use, empty, is_ours, own_store, store_outside, use_of, user_checkout, user_top,
};
pub use redirect::{environment, environment_of_agent};

use self::pool::Slot;
use super::{Blob, ChangedFile, Repo, Snapshot};
use crate::model::{Code, Ctx, Error, OrIo, Result};
use crate::sys::files;
use crate::sys::git::path_of;

/// A checkout from the pool. It goes back there when the value is dropped.
pub struct Worktree {
    pub repo: Repo,
    slot: Slot,
    /// The files as they were when it was taken, for as long as nothing has run in it.
    as_taken: Mutex<FileTimes>,
}

/// Each file's content, and when that was written.
#[derive(Default)]
struct FileTimes(HashMap<BString, (Blob, SystemTime)>);

impl Worktree {
    /// A checkout of `commit` that is ready to run checks.
    pub fn prepared(origin: &Repo, ctx: &Ctx, used_for: Use, commit: &str) -> Result<Self> {
        let (worktree, tree) = Self::take(origin, used_for, commit)?;
        worktree.prepare(ctx, &tree)?;
        Ok(worktree)
    }

    /// A clean copy of a working tree, with its uncommitted edits, and then with `edit` made.
    pub fn copy_of(
        origin: &Repo,
        ctx: &Ctx,
        used_for: Use,
        snapshot: &Snapshot,
        edit: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<Self> {
        let copy = Self::bare(origin, used_for, &origin.git.head()?)?;
        snapshot.copy_edits(origin, &copy.repo.root)?;
        copy.restore_times(&Snapshot::take(&copy.repo)?)?;
        copy.prepare(ctx, snapshot)?;
        copy.edited(edit)
    }

    /// The same worktree with `edit` made. A file that ends as it was taken is not built again.
    pub fn edited(self, edit: impl FnOnce(&Self) -> Result<()>) -> Result<Self> {
        edit(&self)?;
        self.restore_times(&Snapshot::take(&self.repo)?)?;
        Ok(self)
    }

    /// Makes these files what they were before their change.
    pub fn put_back<'a>(&self, changed: impl Iterator<Item = &'a ChangedFile>) -> Result<()> {
        let (mut entries, mut paths) = (Vec::new(), Vec::new());
        for file in changed {
            files::remove(&self.repo.root.join(path_of(&file.path)))?;
            if let Some(blob) = &file.before {
                entries.push(blob.index_entry(&self.repo.git, &file.path));
                paths.push(&file.path);
            }
        }
        if paths.is_empty() {
            return Ok(());
        }
        let git = &self.repo.git;
        git.call("update-index -z --add --replace --index-info").stdin_paths(entries).run()?;
        git.call("checkout-index -f -z --stdin").stdin_paths(paths).run()
    }

    /// Just the files of `commit`, and whatever caches the pool has kept.
    pub fn bare(origin: &Repo, used_for: Use, commit: &str) -> Result<Self> {
        Self::take(origin, used_for, commit).map(|(worktree, _)| worktree)
    }

    fn take(origin: &Repo, used_for: Use, commit: &str) -> Result<(Self, Snapshot)> {
        crate::sys::signals::catch();
        // An idle worktree holds nothing of value, so one that is damaged just makes way.
        if let Some(slot) = Slot::idle(origin, used_for)?
            && let Ok(taken) = Self::switched(origin, slot, commit)
        {
            return Ok(taken);
        }
        Self::switched(origin, Slot::new(origin, used_for)?, commit)
    }

    fn switched(origin: &Repo, slot: Slot, commit: &str) -> Result<(Self, Snapshot)> {
        let is_new = slot.root().is_none();
        let repo = match slot.register(origin, commit) {
            Ok(repo) => repo,
            Err(error) => return slot.destroy(origin).and(Err(error)),
        };
        let worktree = Self { repo, slot, as_taken: Mutex::default() };
        match worktree.switch(origin, commit, is_new) {
            Ok(tree) => Ok((worktree, tree)),
            Err(error) => worktree.slot.destroy(origin).and(Err(name_the_filter(error))),
        }
    }

    /// Touches only the files that differ.
    fn switch(&self, origin: &Repo, commit: &str, is_new: bool) -> Result<Snapshot> {
        self.share_filter_keys(origin)?;
        let mut before = Snapshot::default();
        if !is_new {
            self.remove_strangers()?;
            before = Snapshot::take(&self.repo)?;
        }
        *self.times() = FileTimes::of(&self.repo, &before)?;
        // Before the switch, since under the next tree's .gitignore they might pass for caches.
        for path in &before.untracked {
            files::remove(&self.repo.root.join(path_of(path)))?;
        }
        let now = self.reset(commit)?;
        self.restore_times(&now)?;
        self.repo.settle_index(now.files.differences(&before.files))?;
        Ok(now)
    }

    fn times(&self) -> std::sync::MutexGuard<'_, FileTimes> {
        self.as_taken.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// A file that was rewritten and is now what it was gets its time back, since builds go by that.
    fn restore_times(&self, now: &Snapshot) -> Result<()> {
        for (path, (blob, time)) in &self.times().0 {
            let full = self.repo.root.join(path_of(path));
            if now.files.get(path) == Some(blob) && modified(&full)?.is_some_and(|it| it != *time) {
                let file = std::fs::File::open(&full).or_io("open", &full)?;
                file.set_modified(*time).or_io("write", &full)?;
            }
        }
        Ok(())
    }

    /// Moves it to a commit, overwriting any edit.
    pub fn check_out(&self, commit: &str) -> Result<()> {
        let checkout = "checkout -q --force --detach --no-recurse-submodules";
        self.repo.git.call("-c core.hooksPath=/dev/null").words(checkout).arg(commit).run()
    }

    /// Makes the files those of `commit`. Ignored files and artifacts stay, so build caches live on.
    pub fn reset(&self, commit: &str) -> Result<Snapshot> {
        self.check_out(commit)?;
        let snapshot = Snapshot::take(&self.repo)?;
        if snapshot.untracked.is_empty()
            && snapshot.hidden.is_empty()
            && snapshot.plan_files.is_empty()
        {
            return Ok(snapshot);
        }
        self.unmask(&snapshot)?;
        for path in snapshot.untracked.iter().chain(&snapshot.plan_files) {
            files::remove(&self.repo.root.join(path_of(path)))?;
        }
        self.repo.git.call("reset -q --hard --no-recurse-submodules").run()?;
        Snapshot::take(&self.repo)
    }

    /// Makes git see the edits that were hidden from it.
    fn unmask(&self, snapshot: &Snapshot) -> Result<()> {
        if snapshot.hidden.is_empty() {
            return Ok(());
        }
        for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
            let call = self.repo.git.call("update-index -z").args([flag, "--stdin"]);
            call.stdin_paths(&snapshot.hidden).run()?;
        }
        Ok(())
    }
}

impl Drop for Worktree {
    fn drop(&mut self) {
        // Work that could not be saved, on a full disk say, waits for the next run to salvage it.
        if !self.slot.is_claimed() {
            let _ = self.slot.give_back(&self.repo);
        }
    }
}

impl FileTimes {
    fn of(repo: &Repo, snapshot: &Snapshot) -> Result<Self> {
        let mut times = HashMap::new();
        for (path, blob) in snapshot.files.0.iter().filter(|(_, blob)| blob.is_file()) {
            if let Some(time) = modified(&repo.root.join(path_of(path)))? {
                times.insert(path.clone(), (blob.clone(), time));
            }
        }
        Ok(Self(times))
    }
}

fn modified(path: &std::path::Path) -> Result<Option<SystemTime>> {
    files::metadata(path)?.map(|file| file.modified().or_io("read", path)).transpose()
}

fn name_the_filter(error: Error) -> Error {
    let failed = crate::regex!(r"(?:smudge|clean) filter '?([^\s']+)'? failed");
    let Some(found) = failed.captures(&error.message) else { return error };
    let name = &found[1];
    Error::new(Code::Setup, format!("the git filter '{name}' fails in a new worktree: {error}"))
        .hint("if it keeps a key in the git directory, have it look in `git rev-parse --git-common-dir`")
        .hint("or stay in your checkout: alfred dev --no-agent, and alfred merge --in-place")
}
