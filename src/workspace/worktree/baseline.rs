//! What lies beside the tree when a worktree has just been prepared: all that the set-up, the hooks
//! and the user's checkout have given it. Every run in a proof starts from that.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::caches::{self, Next, install_root};
use super::generated::Generated;
use super::pool::own_store;
use super::{borrow, cargo};
use crate::model::Result;
use crate::store::Record;
use crate::sys::files::{self, MIB};
use crate::sys::git::path_of;
use crate::sys::listing::{self, Listing, Stamp, Visit};
use crate::sys::scratch_dir::ScratchDir;
use crate::workspace::{Blob, Repo, Tree};

/// Copies are kept of this many bytes. What a run harms beyond them is made again by the set-up.
const SAVED_BYTES: u64 = 256 * MIB;
/// More installed files than this are not what a run rewrites as a habit.
const MOST_REWRITTEN: usize = 2000;

/// Paths are from the top of the checkout.
#[derive(Default, Serialize, Deserialize)]
pub struct Baseline {
    entries: BTreeMap<String, Stamp>,
    /// The digest of the files that say what is to be installed.
    dependencies: String,
    /// The directories of packages that a check has installed into, as `uv run` does.
    installed_by_runs: BTreeSet<String>,
    /// Files that a run has rewritten and that had no copy, so that next time they have.
    rewritten: BTreeSet<String>,
    #[serde(skip)]
    is_stored: bool,
}

impl Record for Baseline {
    type Key = str;
    const KIND: &'static str = "baseline";
    const DURABLE: bool = false;
}

/// What came of going back to the baseline.
#[derive(Default)]
pub struct Restored {
    pub has_changed: bool,
    /// Something could not be put back, and has to be installed again.
    pub is_damaged: bool,
    /// A file of the tree stands where something of the baseline should.
    pub is_covered: bool,
}

impl Restored {
    /// Otherwise the worktree has to be prepared again.
    pub fn is_whole(&self) -> bool {
        !self.is_damaged && !self.is_covered
    }
}

/// What a directory holds beside a tree.
struct Beside {
    entries: Listing,
    caches: Vec<BString>,
}

/// A tree's paths, from the top.
#[derive(Default)]
struct Paths {
    files: HashSet<BString>,
    dirs: HashSet<BString>,
    submodules: HashSet<BString>,
}

impl Baseline {
    /// Without a record, nothing is known to belong beside the tree, and all is made again.
    pub fn load(repo: &Repo) -> Self {
        let stored: Self = own_store(repo).read("all").unwrap_or_default();
        Self { is_stored: !stored.dependencies.is_empty() && !unfinished(repo).exists(), ..stored }
    }

    /// Before the worktree is prepared for a tree with these dependencies.
    pub fn begin(&mut self, repo: &Repo, dependencies: &str) -> Result<()> {
        files::write_unsynced(&unfinished(repo), "")?;
        self.is_stored = false;
        // An installer leaves a package that the project has dropped.
        if self.dependencies != dependencies {
            let top = ScratchDir::open(repo.top())?;
            let installed = std::mem::take(&mut self.installed_by_runs);
            installed.iter().try_for_each(|root| top.remove(root.as_ref()))?;
        }
        Ok(())
    }

    /// Takes what is there now for the baseline.
    pub fn record(&mut self, repo: &Repo, tree: &Tree, dependencies: String) -> Result<()> {
        let (paths, top) = (Paths::of(repo, tree), ScratchDir::open(repo.top())?);
        let mut entries = BTreeMap::new();
        for (path, stamp) in Beside::tree(repo, &paths, Next::OtherTree)?.entries {
            // Python trusts bytecode for any source of the same size and second.
            if path.split_str("/").any(|name| name == b"__pycache__") {
                top.remove(path_of(&path))?;
            } else {
                entries.insert(path.to_string(), stamp);
            }
        }
        if (&entries, &dependencies) != (&self.entries, &self.dependencies) {
            (self.entries, self.dependencies) = (entries, dependencies);
            own_store(repo).replace("all", self)?;
        }
        self.save_copies(repo, &paths, |_| true)?;
        self.is_stored = true;
        files::remove(&unfinished(repo))
    }

    /// `is_pristine` tells the files that are now as the baseline has them.
    fn save_copies(
        &self,
        repo: &Repo,
        paths: &Paths,
        is_pristine: fn(&[u8]) -> bool,
    ) -> Result<()> {
        let (mut wanted, mut bytes) = (Listing::new(), 0);
        for (name, stamp) in &self.entries {
            let path = name.as_bytes();
            let is_bulk = caches::is_package_file(path)
                || parents(path).any(|dir| paths.submodules.contains(dir.as_bstr()));
            let size = if let Stamp::File(size, ..) = stamp { *size } else { 0 };
            if *stamp != Stamp::Dir
                && (!is_bulk || self.rewritten.contains(name))
                && bytes + size <= SAVED_BYTES
                && !name.contains(char::REPLACEMENT_CHARACTER)
            {
                bytes += size;
                wanted.extend(parents(path).map(|dir| (dir.into(), Stamp::Dir)));
                wanted.insert(path.into(), stamp.clone());
            }
        }
        let mut held = listing::list(&saved(repo), &|_, _| Visit::List)?;
        // Any other file's copy stays as it is.
        let is_left = |path: &BString, stamp: &Stamp| *stamp != Stamp::Dir && !is_pristine(path);
        for listing in [&mut wanted, &mut held] {
            listing.retain(|path, stamp| !is_left(path, stamp));
        }
        listing::mirror((repo.top(), &wanted), (&ScratchDir::open(&saved(repo))?, &held), || Ok(()))
    }

    /// Removes what has appeared beside `tree`, and puts back what has changed.
    pub fn restore(
        &mut self,
        repo: &Repo,
        tree: &Tree,
        dependencies: &str,
        next: Next,
    ) -> Result<Restored> {
        let paths = Paths::of(repo, tree);
        let mut beside = Beside::tree(repo, &paths, next)?;
        if !self.is_stored {
            self.entries.clear();
        } else if dependencies == self.dependencies {
            self.adopt_installs(repo, &paths, &beside.entries)?;
        }
        let mut caches: Vec<PathBuf> = beside.caches_under(repo.top()).collect();
        for dir in cargo::directories(&own_store(repo).dir).filter(|dir| dir.exists()) {
            let built = Beside::list(&dir, &|_| Visit::List, next)?;
            built.remove_all_but(&dir, &BTreeMap::new())?;
            caches.extend(built.caches_under(&dir));
        }
        let generated = Generated::find(repo, tree, &beside.entries, &caches, |path, now| {
            let was = self.entries.get(&*path.to_str_lossy());
            // The user's version file does as well as the one that an install wrote over it.
            was.is_none_or(|was| was != now && !borrow::is_version_file(path_of(path)))
        });
        match next {
            Next::SameTree => self.spare(generated.files, &mut beside),
            Next::OtherTree => generated.have_made_again(repo, tree, &mut beside.entries)?,
        }
        let has_changed = beside.remove_all_but(repo.top(), &self.entries)?;
        let mut restored = self.put_back(repo, &paths, &beside.entries)?;
        restored.has_changed |= has_changed;
        restored.is_damaged |= !self.is_stored;
        Ok(restored)
    }

    /// Has these files left as they are.
    fn spare(&self, files: Vec<BString>, beside: &mut Beside) {
        for path in files {
            match self.entries.get(&*path.to_str_lossy()) {
                Some(was) => beside.entries.insert(path.clone(), was.clone()),
                None => beside.entries.remove(&path),
            };
            beside.caches.push(path);
        }
    }

    /// A command such as `uv run` or `tox` installs what it needs, and need not do so every time.
    fn adopt_installs(&mut self, repo: &Repo, paths: &Paths, now: &Listing) -> Result<()> {
        let is_new = |path: &BString, stamp| self.entries.get(&*path.to_str_lossy()) != Some(stamp);
        if !now.iter().any(|(path, stamp)| caches::is_install_record(path) && is_new(path, stamp)) {
            return Ok(());
        }
        self.entries.retain(|path, _| install_root(path.as_bytes()).is_none());
        for (path, stamp) in now.iter().filter(|(path, _)| caches::is_installed(path)) {
            self.entries.insert(path.to_string(), stamp.clone());
            if install_root(path) == Some(path) {
                self.installed_by_runs.insert(path.to_string());
            }
        }
        own_store(repo).replace("all", self)?;
        self.save_copies(repo, paths, |path| install_root(path).is_some())
    }

    fn put_back(&mut self, repo: &Repo, paths: &Paths, now: &Listing) -> Result<Restored> {
        let (top, mut restored) = (ScratchDir::open(repo.top())?, Restored::default());
        let mut lost = Vec::new();
        for (name, stamp) in &self.entries {
            let (path, is_dir) = (name.as_bytes().as_bstr(), *stamp == Stamp::Dir);
            let is_unreadable = name.contains(char::REPLACEMENT_CHARACTER);
            if now.get(path) == Some(stamp)
                || is_unreadable
                || (is_dir && paths.dirs.contains(path))
            {
                continue;
            }
            let (copy, mut way) = (saved(repo).join(name), parents(path).chain([&**path]));
            if paths.dirs.contains(path) || way.any(|it| paths.files.contains(it.as_bstr())) {
                restored.is_covered = true;
            } else if is_dir {
                top.create_dir(name.as_ref())?;
            } else if files::metadata(&copy)?.is_some() {
                top.copy_with_time(&copy, name.as_ref())?;
            } else if *stamp != Stamp::Special {
                lost.push(name.clone());
            }
            restored.has_changed = true;
        }
        let lost_roots = lost.iter().map(|it| install_root(it.as_bytes()).unwrap_or(it.as_bytes()));
        lost_roots.collect::<BTreeSet<_>>().iter().try_for_each(|it| top.remove(path_of(it)))?;
        restored.is_damaged = !lost.is_empty();
        lost.retain(|path| !path.contains(".dist-info/"));
        if lost.len() + self.rewritten.len() <= MOST_REWRITTEN {
            self.rewritten.extend(lost);
        }
        Ok(restored)
    }
}

/// It is there while the worktree is being prepared, and so stays if alfred is killed meanwhile.
fn unfinished(repo: &Repo) -> PathBuf {
    own_store(repo).dir.join("unprepared")
}

fn saved(repo: &Repo) -> PathBuf {
    own_store(repo).dir.join("saved")
}

/// The directories above a path, outermost first.
fn parents(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.find_iter("/").map(|end| &path[..end])
}

impl Paths {
    fn of(repo: &Repo, tree: &Tree) -> Self {
        let mut paths = Self::default();
        for (path, blob) in &tree.0 {
            let path = repo.git.prefix.to_top(path);
            paths.dirs.extend(parents(&path).map(BString::from));
            if blob.mode == Blob::SUBMODULE {
                paths.dirs.insert(path.clone());
                paths.submodules.insert(path);
            } else {
                paths.files.insert(path);
            }
        }
        paths.dirs.extend(parents(repo.git.prefix.as_str().as_bytes()).map(BString::from));
        paths
    }
}

impl Beside {
    /// git would not list sockets, nor tell an empty directory from none.
    fn tree(repo: &Repo, paths: &Paths, next: Next) -> Result<Self> {
        let (plan_files, plans) = (repo.plan_files()?, Mutex::new(Vec::new()));
        let choose = |path: &[u8]| {
            let is_submodules_git = || {
                path.strip_suffix(b"/.git")
                    .is_some_and(|it| paths.submodules.contains(it.as_bstr()))
            };
            if paths.dirs.contains(path.as_bstr()) {
                Visit::Enter
            } else if paths.files.contains(path.as_bstr()) || path == b".git" || is_submodules_git()
            {
                Visit::Skip
            } else if install_root(path).is_none()
                && plan_files.holds(&repo.git.prefix.to_project(path))
            {
                plans.lock().unwrap_or_else(|it| it.into_inner()).push(path.into());
                Visit::Skip
            } else {
                Visit::List
            }
        };
        let mut beside = Self::list(repo.top(), &choose, next)?;
        let plans: Vec<BString> = plans.into_inner().unwrap_or_else(|it| it.into_inner());
        for dir in plans.iter().flat_map(|path| parents(path)) {
            beside.entries.remove(dir.as_bstr());
        }
        Ok(beside)
    }

    fn list(top: &Path, choose: &(dyn Fn(&[u8]) -> Visit + Sync), next: Next) -> Result<Self> {
        let caches = Mutex::new(Vec::new());
        let entries = listing::list(top, &|path, _| match choose(path) {
            Visit::List if caches::is_cache(top, path, next) => {
                caches.lock().unwrap_or_else(|it| it.into_inner()).push(path.into());
                Visit::Skip
            }
            visit => visit,
        })?;
        Ok(Self { entries, caches: caches.into_inner().unwrap_or_else(|it| it.into_inner()) })
    }

    fn caches_under(&self, top: &Path) -> impl Iterator<Item = PathBuf> {
        self.caches.iter().map(move |path| top.join(path_of(path)))
    }

    /// Whether there was anything to remove. A cache among packages goes with them.
    fn remove_all_but(&self, top: &Path, kept: &BTreeMap<String, Stamp>) -> Result<bool> {
        let is_kept = |path: &[u8]| kept.contains_key(&*path.to_str_lossy());
        let caches = self.caches.iter().filter(|it| install_root(it).is_none());
        let roots = kept.keys().map(String::as_bytes).filter(|it| install_root(it) == Some(it));
        let needed: HashSet<&[u8]> =
            caches.map(|it| &it[..]).chain(roots).flat_map(parents).collect();
        let (top, mut removed) = (ScratchDir::open(top)?, HashSet::new());
        for path in self.entries.keys().map(|it| &it[..]) {
            if !is_kept(path)
                && !needed.contains(path)
                && !parents(path).any(|it| removed.contains(it))
            {
                top.remove(path_of(path))?;
                removed.insert(path);
            }
        }
        Ok(!removed.is_empty())
    }
}
