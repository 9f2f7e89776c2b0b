//! Checkouts of alfred's own, outside the repository: for agents, proofs and experiments.
//!
//! They come from one pool, so that what a build has cached in one is still there for the next run.

mod baseline;
mod borrow;
mod cache_layer;
mod caches;
mod cargo;
mod claim;
mod generated;
mod ignored;
mod interpreter;
mod isolation;
mod linked;
mod links;
pub(super) mod make;
mod names;
mod plan_checkout;
mod pool;
mod prepare;
mod python;
mod redirect;
mod scratch_home;
mod secrets_file;
mod stash;
mod unhidden;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use bstr::BString;

pub use cache_layer::open_archives;
pub use claim::{Resumed, SavedWork, WorkState, salvage};
pub use ignored::Ignored;
pub(super) use interpreter::Interpreter;
pub use isolation::{Confinement, Isolation, writable_in};
pub use linked::environment_of_check;
pub use links::{redirected_links, require_redirectable};
pub use names::{BRANCH_PREFIX, abandoned_ref, aside_branch, branch_for, saved_dir, saved_refs};
pub use plan_checkout::{PlanCheckout, SetAside};
pub use pool::{
    Use, avoid_hidden_directories, empty, is_ours, own_store, store_outside, use_of, user_top,
};
pub use redirect::{environment, environment_of_agent, joined};

use self::baseline::Baseline;
use self::caches::Next;
use self::pool::Slot;
use super::{Blob, ChangedFile, Repo, Snapshot, Tree, submodules};
use crate::model::{Code, Ctx, Error, OrIo, Result};
use crate::sys::files;
use crate::sys::git::path_of;

/// A checkout from the pool. It goes back there when the value is dropped.
pub struct Worktree {
    pub repo: Repo,
    slot: Slot,
    /// The files as they were when it was taken, for as long as nothing has run in it.
    as_taken: Mutex<FileTimes>,
    /// For proofs and experiments, once it has been read.
    baseline: Mutex<Option<Baseline>>,
}

/// What a worktree is to hold.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Commit(&'a str),
    /// A working tree, and the directory that has its uncommitted files.
    Edited(&'a Snapshot, &'a Path),
}

/// Each file's content, and when that was written.
#[derive(Default)]
struct FileTimes(HashMap<BString, (Blob, SystemTime)>);

impl Worktree {
    fn new(repo: Repo, slot: Slot) -> Self {
        Self { repo, slot, as_taken: Mutex::default(), baseline: Mutex::default() }
    }

    /// A checkout of `commit` that is ready to run checks.
    pub fn prepared(origin: &Repo, ctx: &Ctx, used_for: Use, commit: &str) -> Result<Self> {
        Self::copy_of(origin, ctx, used_for, Source::Commit(commit))
    }

    /// A clean copy of `source` that is ready to run checks.
    pub fn copy_of(origin: &Repo, ctx: &Ctx, used_for: Use, source: Source) -> Result<Self> {
        let (copy, head) = Self::take(origin, used_for, &source.commit(origin)?)?;
        let tree = copy.add_edits(source)?;
        if tree.is_some() {
            copy.restore_times(&Snapshot::take(&copy.repo)?)?;
        }
        copy.prepare(ctx, source, tree.unwrap_or(&head))?;
        Ok(copy)
    }

    /// Makes a copy of `source` what it was when it was new. `ran_on` is the tree of the last run.
    pub fn renew(&self, ctx: &Ctx, source: Source, ran_on: &Tree) -> Result<()> {
        let is_whole = self.restore_baseline(ran_on, Next::OtherTree)?.is_whole();
        self.forget_artifacts()?;
        let head = self.rewrite(&Snapshot::take(&self.repo)?, &source.commit(&self.repo)?)?;
        let tree = self.add_edits(source)?.unwrap_or(&head);
        if is_whole { self.place_submodules(source, tree) } else { self.prepare(ctx, source, tree) }
    }

    /// Takes out what a run has left, for another run on the same tree. False when that is not
    /// enough, and it has to be renewed.
    pub fn tidy(&self, ran_on: &Tree) -> Result<bool> {
        Ok(self.restore_baseline(ran_on, Next::SameTree)?.is_whole())
    }

    /// Takes out what a run has left, and says whether there was anything. It has to be renewed then.
    pub fn remove_litter(&self, ran_on: &Tree) -> Result<bool> {
        Ok(self.restore_baseline(ran_on, Next::OtherTree)?.has_changed)
    }

    fn add_edits<'a>(&self, source: Source<'a>) -> Result<Option<&'a Snapshot>> {
        let Source::Edited(snapshot, root) = source else { return Ok(None) };
        snapshot.copy_edits(root, &self.repo.scratch_dir()?)?;
        Ok(Some(snapshot))
    }

    /// Makes an edit, and gives the result. A file that ends as it was taken is not built again.
    pub fn edit(&self, edit: impl FnOnce(&Self) -> Result<()>) -> Result<Snapshot> {
        edit(self)?;
        let now = Snapshot::take(&self.repo)?;
        self.restore_times(&now)?;
        Ok(now)
    }

    /// Makes these files what they were before their change.
    pub fn put_back<'a>(&self, changed: impl Iterator<Item = &'a ChangedFile>) -> Result<()> {
        let (mut entries, mut paths, mut links) = (Vec::new(), Vec::new(), Vec::new());
        let tree = self.repo.scratch_dir()?;
        for file in changed {
            tree.remove(path_of(&file.path))?;
            if let Some(blob) = &file.before {
                entries.push(blob.index_entry(&self.repo.git, &file.path));
                paths.push(&file.path);
                links.extend((blob.mode == Blob::SUBMODULE).then_some(file));
            }
        }
        if paths.is_empty() {
            return Ok(());
        }
        let git = &self.repo.git;
        git.call("update-index -z --add --replace --index-info").stdin_paths(entries).run()?;
        git.call("checkout-index -f -z --stdin").stdin_paths(paths).run()?;
        links.into_iter().try_for_each(|file| {
            submodules::put_back(&pool::user_checkout(&self.repo)?, &self.repo, file)
        })
    }

    /// Just the files of `commit`, and whatever caches the pool has kept.
    pub fn bare(origin: &Repo, used_for: Use, commit: &str) -> Result<Self> {
        Self::take(origin, used_for, commit).map(|(worktree, _)| worktree)
    }

    fn take(origin: &Repo, used_for: Use, commit: &str) -> Result<(Self, Snapshot)> {
        crate::sys::signals::catch();
        for slot in Slot::abandoned(origin)? {
            // One that cannot be tidied is no reason to stop this run; `alfred clean` names it.
            let _ = slot.park(origin);
        }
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
        let worktree = Self::new(repo, slot);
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
        self.rewrite(&before, commit)
    }

    /// Takes the files from `before`, which is what they are, to `commit`.
    fn rewrite(&self, before: &Snapshot, commit: &str) -> Result<Snapshot> {
        *self.times() = FileTimes::of(&self.repo, before)?;
        // Before the switch, since under the next tree's .gitignore they might pass for caches.
        let tree = self.repo.scratch_dir()?;
        before.untracked.iter().try_for_each(|path| tree.remove(path_of(path)))?;
        let now = self.reset(commit)?;
        self.restore_times(&now)?;
        self.repo.settle_index(now.files.differences(&before.files))?;
        Ok(now)
    }

    fn times(&self) -> MutexGuard<'_, FileTimes> {
        self.as_taken.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A file that was rewritten and is now what it was gets its time back, since builds go by that.
    fn restore_times(&self, now: &Snapshot) -> Result<()> {
        let tree = self.repo.scratch_dir()?;
        for (path, (blob, time)) in &self.times().0 {
            let full = self.repo.root.join(path_of(path));
            if now.files.get(path) == Some(blob) && modified(&full)?.is_some_and(|it| it != *time) {
                tree.set_modified(path_of(path), *time)?;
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
        let tree = self.repo.scratch_dir()?;
        for path in snapshot.untracked.iter().chain(&snapshot.plan_files) {
            tree.remove(path_of(path))?;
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
        if self.slot.is_claimed() || self.slot.holds_a_plan() {
            return;
        }
        let is_spoilt = self.is_for_checks() && self.remove_strangers().is_err();
        let _ = if is_spoilt { self.slot.destroy(&self.repo) } else { self.slot.park(&self.repo) };
    }
}

impl Source<'_> {
    fn commit(self, origin: &Repo) -> Result<String> {
        Ok(match self {
            Self::Commit(commit) => commit.to_owned(),
            Self::Edited(snapshot, _) => {
                snapshot.head.clone().map_or_else(|| origin.git.head(), Ok)?.to_string()
            }
        })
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

fn modified(path: &Path) -> Result<Option<SystemTime>> {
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
