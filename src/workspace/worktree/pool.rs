//! The directories that worktrees live in, from run to run.
//!
//! A slot is a directory with a lock, one checkout, and alfred's notes on it. git knows of the
//! checkout only while it is in use. Each use gets a new directory in `.git/worktrees`, so nothing
//! that was done to git there carries over but the index, which says what need not be rewritten.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::unhidden;
use crate::model::{Code, CommitId, Error, OrIo, PlanKey, Result, text};
use crate::store::{Record, Store};
use crate::sys::files::{self, Lock};
use crate::sys::git::path_of;
use crate::workspace::Repo;
use crate::workspace::artifacts::Artifacts;

const POOLS: &str = "alfred-worktrees";
const LOCK: &str = "lock";
/// The file that stands beside a checkout while an agent's work is in it.
const CLAIM: &str = "claim";
/// The directory beside a checkout that holds alfred's own files.
const OWN: &str = ".alfred";

/// What a worktree is for. One never serves another use, so no proof sees what an agent left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Use {
    Agent,
    /// Only commands that alfred runs ever write here.
    Proof,
    /// As a proof's, for trees that alfred has made wrong on purpose.
    Experiment,
    /// It holds a plan's branch, for `dev --worktree`.
    Plan,
    /// An agent writes outside tests in it, and may have left anything. So it is used once.
    Outside,
}

impl Use {
    /// How many the pool keeps while nobody needs them.
    fn most_idle(self) -> usize {
        match self {
            Self::Outside => 0,
            Self::Agent => 4,
            Self::Proof | Self::Experiment | Self::Plan => 2,
        }
    }

    /// Whether only commands that alfred runs ever write in it.
    pub(super) fn is_for_checks(self) -> bool {
        matches!(self, Self::Proof | Self::Experiment)
    }

    fn of(home: &Path) -> Option<Self> {
        let name = files::name_of(home);
        Self::VARIANTS.iter().copied().find(|it| name.starts_with(&format!("{it}-")))
    }
}

/// What is known of a slot between its uses.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Notes {
    /// The project, in the checkout that the user last started alfred in.
    pub user_checkout: PathBuf,
    /// The commit that it was last prepared on.
    pub commit: Option<CommitId>,
    /// The files of the tree in which cargo may find settings.
    #[serde(default)]
    pub cargo_settings: Vec<String>,
    /// The files that were copied from the user's checkout.
    pub included: BTreeSet<String>,
    pub setup: SetupRun,
    /// The plans whose branch it holds, each with the digests of the files that the user gave it.
    pub plans: BTreeMap<PlanKey, BTreeSet<String>>,
    /// Those of them that are merged.
    pub landed: BTreeSet<PlanKey>,
}

/// The last run of `[dev] setup` that passed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SetupRun {
    /// Of the command, and the files that say what it installs.
    pub digest: Option<String>,
    /// The files and directories that it made.
    pub made: BTreeSet<String>,
    pub artifacts: Artifacts,
}

impl Record for Notes {
    type Key = str;
    const KIND: &'static str = "worktree";
    const DURABLE: bool = false;
}

impl Notes {
    /// The notes on the slot in `home`.
    pub fn read(home: &Path) -> Result<Self> {
        Store { dir: own_dir(home) }.read("notes")
    }

    /// Changes the notes on the slot in `home`.
    pub fn update<R>(home: &Path, change: impl FnOnce(&mut Self) -> R) -> Result<R> {
        Store { dir: own_dir(home) }.update("notes", change)
    }
}

/// One directory of the pool, locked.
pub struct Slot {
    pub home: PathBuf,
    _lock: Lock,
}

impl Slot {
    /// The idle slot for this use that was given back last, and so is likely the warmest.
    pub fn idle(origin: &Repo, used_for: Use) -> Result<Option<Self>> {
        let _registry = registry_lock(origin)?;
        let mut homes = files::entries(&pool_for(origin, used_for)?);
        homes.retain(|home| Use::of(home) == Some(used_for));
        let given_back =
            |home: &PathBuf| own_dir(home).metadata().and_then(|it| it.modified()).ok();
        homes.sort_by_key(given_back);
        Ok(homes.iter().rev().filter_map(|home| Self::try_lock(home)).find(Self::is_idle))
    }

    /// A new, empty slot.
    pub fn new(origin: &Repo, used_for: Use) -> Result<Self> {
        let _registry = registry_lock(origin)?;
        let pool = pool_for(origin, used_for)?;
        if !pool.exists() {
            std::fs::create_dir_all(&pool).or_io("create", &pool)?;
            files::write_unsynced(
                &pool.with_extension("of"),
                origin.common_dir.as_os_str().as_bytes(),
            )?;
            empty_abandoned_pools(&pool);
        }
        let made = tempfile::Builder::new().prefix(&format!("{used_for}-")).tempdir_in(&pool);
        Self::wait_for(&made.or_io("write in", &pool)?.keep())
    }

    /// The slot in `home`, once nobody else has it.
    pub fn wait_for(home: &Path) -> Result<Self> {
        Ok(Self { _lock: Lock::wait(&home.join(LOCK))?, home: home.to_owned() })
    }

    /// `None` when it is in use, or cannot be used.
    fn try_lock(home: &Path) -> Option<Self> {
        Some(Self { _lock: Lock::try_take(&home.join(LOCK)).ok()??, home: home.to_owned() })
    }

    /// Every slot that no run is using: those of this pool, and those that git still knows of from
    /// before the repository or the cache was moved.
    pub fn unlocked(origin: &Repo) -> Result<Vec<Self>> {
        let mut homes = BTreeSet::from_iter(all_homes(origin));
        homes
            .extend(registered(origin).into_iter().filter_map(|it| Some(it.root.parent()?.into())));
        if homes.is_empty() {
            return Ok(Vec::new());
        }
        let _registry = registry_lock(origin)?;
        Ok(homes.iter().filter_map(|home| Self::try_lock(home)).collect())
    }

    /// The idle slots that git still knows of, since the runs that had them were killed. The one
    /// that `origin` lies in is not among them.
    pub fn abandoned(origin: &Repo) -> Result<Vec<Self>> {
        let _registry = registry_lock(origin)?;
        let (mut homes, known) = (all_homes(origin), listed(origin));
        homes.retain(|home| known.iter().any(|it| it.root.starts_with(home)));
        homes.retain(|home| home_of(origin) != Some(home));
        Ok(homes.iter().filter_map(|home| Self::try_lock(home)).filter(Self::is_idle).collect())
    }

    fn is_idle(&self) -> bool {
        !self.is_claimed() && !self.holds_a_plan()
    }

    /// Whether it is some plan's checkout. In doubt it is, and so is left alone.
    pub fn holds_a_plan(&self) -> bool {
        let has_plans = || !matches!(Notes::read(&self.home), Ok(notes) if notes.plans.is_empty());
        Use::of(&self.home) == Some(Use::Plan) && has_plans()
    }

    /// The file that says whose work is in it.
    pub fn claim_file(&self) -> PathBuf {
        self.home.join(CLAIM)
    }

    /// Whether it holds work that is saved nowhere else.
    pub fn is_claimed(&self) -> bool {
        self.claim_file().exists()
    }

    /// Its checkout's directory, if it has one yet.
    pub fn root(&self) -> Option<PathBuf> {
        files::entries(&self.home).into_iter().find(|it| it.is_dir() && !it.ends_with(OWN))
    }

    /// Makes its files a worktree of the repository, with HEAD at `commit`, and touches none of them.
    pub fn register(&self, origin: &Repo, commit: &str) -> Result<Repo> {
        let user = user_checkout(origin)?;
        // Some tools go by the name of the project's directory.
        let name = origin.git.prefix.top_of(&user).file_name();
        let name = name.filter(|name| ![LOCK, CLAIM, OWN].iter().any(|it| name == it));
        let root = self.root().unwrap_or_else(|| self.home.join(name.unwrap_or("tree".as_ref())));
        self.unregister(origin)?;

        // git adds a worktree only where nothing is, so it is added beside and then pointed here.
        let beside = own_dir(&self.home).join("new").join(root.file_name().unwrap_or_default());
        files::remove(&beside)?;
        let registry = registry_lock(origin)?;
        let add = origin.git.call("worktree add -q --detach --no-checkout");
        add.arg(&beside).arg(commit).holding(registry.share()?).run_to_the_end()?;
        let git_dir = self.git_dir(origin).ok_or_else(|| {
            Error::new(Code::Git, format!("git does not list {}", beside.display()))
        })?;
        connect(&git_dir, &root)?;
        files::remove(&beside)?;
        copy_index(&own_dir(&self.home).join("index"), &git_dir)?;
        Notes::update(&self.home, |notes| notes.user_checkout = user)?;
        Ok(origin.checkout(&root, git_dir))
    }

    /// git's directory for this slot's checkout, while it is registered.
    pub fn git_dir(&self, repo: &Repo) -> Option<PathBuf> {
        let found = listed(repo).into_iter().find(|it| it.root.starts_with(&self.home));
        found.map(|it| it.git_dir)
    }

    /// Has git forget it. `git worktree prune` would take the user's worktrees too.
    pub fn unregister(&self, repo: &Repo) -> Result<()> {
        let _registry = registry_lock(repo)?;
        if let Some(git_dir) = self.git_dir(repo) {
            let kept = own_dir(&self.home).join("index");
            files::remove(&kept)?;
            // Without its index the next use is only slower.
            if self.home.exists() && copy_index(&git_dir, &kept).is_err() {
                files::remove(&kept)?;
            }
            files::remove(&git_dir)?;
        }
        self.root().map_or(Ok(()), |root| files::remove(&root.join(".git")))
    }

    /// Leaves it idle in the pool, if there is room.
    pub fn park(&self, repo: &Repo) -> Result<()> {
        self.unregister(repo)?;
        let used_for = Use::of(&self.home);
        let pool = used_for.map_or(Ok(pool_dir(repo)), |it| pool_for(repo, it))?;
        let in_use = listed(repo);
        let is_parked = |home: &&PathBuf| {
            Use::of(home) == used_for && !in_use.iter().any(|it| it.root.starts_with(home))
        };
        let parked = files::entries(&pool).iter().filter(is_parked).count();
        let has_room = used_for.is_some_and(|it| parked <= it.most_idle());
        if has_room && self.home.starts_with(&pool) && self.root().is_some() {
            return Ok(());
        }
        self.destroy(repo)
    }

    /// Removes it, with everything in it.
    pub fn destroy(&self, repo: &Repo) -> Result<()> {
        self.unregister(repo)?;
        // The lock goes last, or another run could take what is left of it.
        self.root().map_or(Ok(()), |root| files::remove(&root))?;
        let _registry = registry_lock(repo)?;
        files::remove(&self.home)
    }
}

/// What emptying the pool came to.
#[derive(Default)]
pub struct Emptied {
    pub removed: Vec<PathBuf>,
    pub failures: Vec<Error>,
}

/// Removes every worktree that is idle.
pub fn empty(origin: &Repo) -> Result<Emptied> {
    let mut emptied = Emptied::default();
    for slot in Slot::unlocked(origin)?.into_iter().filter(Slot::is_idle) {
        let root = slot.root();
        match slot.destroy(origin) {
            Ok(()) => emptied.removed.extend(root),
            Err(error) => emptied.failures.push(error),
        }
    }
    Ok(emptied)
}

/// The pools of repositories that were deleted or moved have nobody to clean them.
fn empty_abandoned_pools(pool: &Path) {
    for other in pool.parent().map(files::entries).unwrap_or_default() {
        let Ok(owner) = std::fs::read(other.with_extension("of")) else { continue };
        if other.extension().is_some() || path_of(&owner).exists() {
            continue;
        }
        let _ = files::remove(&other.with_extension("records"));
        for home in files::entries(&other) {
            if let Some(slot) = Slot::try_lock(&home).filter(Slot::is_idle) {
                let _ = files::remove(&slot.home);
            }
        }
    }
}

/// A linked worktree, as git's own files describe it.
pub struct Linked {
    pub root: PathBuf,
    pub git_dir: PathBuf,
}

/// Every linked worktree of the repository, found without starting git.
pub fn listed(repo: &Repo) -> Vec<Linked> {
    let read = |git_dir: PathBuf| {
        let link = std::fs::read(git_dir.join("gitdir")).ok()?;
        let root = files::resolve(git_dir.join(path_of(link.trim())).parent()?);
        Some(Linked { root, git_dir })
    };
    files::entries(&repo.common_dir.join("worktrees")).into_iter().filter_map(read).collect()
}

/// Those of them that alfred made for this project. A copy of a repository lists the original's too, and those
/// are not its own.
pub fn registered(repo: &Repo) -> Vec<Linked> {
    let is_anothers = |linked: &Linked| {
        linked.points_to().is_some_and(|dir| dir != linked.git_dir && dir.exists())
    };
    let is_for_this_project = |linked: &Linked| {
        let pool = linked.root.ancestors().nth(2).map(files::name_of).unwrap_or_default();
        pool.find('-').map_or("", |at| &pool[at..]) == project_suffix(repo)
    };
    let is_own =
        |it: &Linked| is_in_a_pool(&it.root) && is_for_this_project(it) && !is_anothers(it);
    listed(repo).into_iter().filter(is_own).collect()
}

impl Linked {
    fn points_to(&self) -> Option<PathBuf> {
        let link = std::fs::read(self.root.join(".git")).ok()?;
        Some(files::resolve(&self.root.join(path_of(link.strip_prefix(b"gitdir:")?.trim()))))
    }

    /// It as a checkout. Its link to the repository is fixed, should that have moved.
    pub fn open(&self, origin: &Repo) -> Result<Repo> {
        if self.points_to().as_ref() != Some(&self.git_dir) {
            connect(&self.git_dir, &self.root)?;
        }
        Ok(origin.checkout(&self.root, self.git_dir.clone()))
    }
}

/// Writes the two files by which a checkout and its git directory find each other.
pub(super) fn connect(git_dir: &Path, root: &Path) -> Result<()> {
    let link = root.join(".git");
    files::remove(&link)?;
    files::write_unsynced(&link, [b"gitdir: ", git_dir.as_os_str().as_bytes(), b"\n"].concat())?;
    files::write_unsynced(&git_dir.join("gitdir"), [link.as_os_str().as_bytes(), b"\n"].concat())
}

/// With its time, since git distrusts an entry that is no older than the index.
fn copy_index(from: &Path, to: &Path) -> Result<()> {
    for path in files::list(from)? {
        let name = files::name_of(&path);
        if name == "index" || name.starts_with("sharedindex.") {
            files::copy_with_time(&path, &to.join(name))?;
        }
    }
    Ok(())
}

/// Where this project's worktrees go. Each project has its own set-up, and so its own pool.
fn pool_dir(repo: &Repo) -> PathBuf {
    let mut dir = repository_pool(repo).into_os_string();
    dir.push(project_suffix(repo));
    dir.into()
}

fn pool_for(repo: &Repo, used_for: Use) -> Result<PathBuf> {
    let usual = pool_dir(repo);
    Ok(if used_for.is_for_checks() { unhidden::pool(&usual)?.unwrap_or(usual) } else { usual })
}

fn all_homes(repo: &Repo) -> Vec<PathBuf> {
    let pools = [Some(pool_dir(repo)), unhidden::pool(&pool_dir(repo)).unwrap_or_default()];
    pools.iter().flatten().flat_map(|it| files::entries(it)).collect()
}

/// Has the worktrees for checks made outside every hidden directory from now on, or no longer. False
/// when that would change nothing.
pub fn avoid_hidden_directories(repo: &Repo, avoids: bool) -> Result<bool> {
    unhidden::choose(&pool_dir(repo), repo.top(), avoids)
}

fn project_suffix(repo: &Repo) -> String {
    let prefix = &repo.git.prefix;
    if prefix.is_top() {
        String::new()
    } else {
        format!("-{}", text::short(&text::digest(prefix.as_str())))
    }
}

fn repository_pool(repo: &Repo) -> PathBuf {
    let id = text::digest(repo.common_dir.as_os_str().as_bytes());
    if is_ours(repo)
        && let Some(pools) = repo.top().ancestors().nth(3)
    {
        return pools.join(text::short(&id));
    }
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|dir| dir.is_absolute());
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let outside = cache.map(|dir| files::resolve(&dir)).filter(|dir| !dir.starts_with(repo.top()));
    let parent = outside.unwrap_or_else(|| files::resolve(&std::env::temp_dir()));
    parent.join(POOLS).join(text::short(&id))
}

/// For the records of a command that writes nothing in the repository.
pub fn store_outside(repo: &Repo) -> Store {
    Store { dir: pool_dir(repo).with_extension("records") }
}

/// git's own bookkeeping of worktrees does not bear two writers.
fn registry_lock(repo: &Repo) -> Result<Lock> {
    Lock::wait(&repository_pool(repo).with_extension("lock"))
}

pub(super) fn is_in_a_pool(root: &Path) -> bool {
    root.ancestors().nth(3).is_some_and(|dir| dir.ends_with(POOLS))
}

/// Whether a checkout is one of alfred's own.
pub fn is_ours(repo: &Repo) -> bool {
    is_in_a_pool(repo.top())
}

/// The slot that a checkout of alfred's lies in.
pub fn home_of(repo: &Repo) -> Option<&Path> {
    if is_ours(repo) { repo.top().parent() } else { None }
}

/// What a checkout is for; `None` for one of the user's.
pub fn use_of(repo: &Repo) -> Option<Use> {
    Use::of(home_of(repo)?)
}

/// Where alfred's own files for the slot in `home` go.
pub fn own_dir(home: &Path) -> PathBuf {
    home.join(OWN)
}

/// The store for what concerns one checkout alone. For one of alfred's, that goes with it.
pub fn own_store(repo: &Repo) -> Store {
    home_of(repo).map_or_else(|| repo.store.clone(), |home| Store { dir: own_dir(home) })
}

/// The top of the checkout that the user works in.
pub fn user_top(repo: &Repo) -> Result<PathBuf> {
    Ok(repo.git.prefix.top_of(&user_checkout(repo)?).to_owned())
}

/// The project in the checkout that the user works in, which has their ignored files, hooks and submodules.
pub fn user_checkout(repo: &Repo) -> Result<PathBuf> {
    let Some(home) = home_of(repo) else { return Ok(repo.root.clone()) };
    let noted = Notes::read(home)?.user_checkout;
    if noted.is_dir() {
        return Ok(noted);
    }
    let main = repo.git.worktrees()?.into_iter().next();
    Ok(main.map_or_else(|| repo.root.clone(), |main| repo.git.prefix.root_in(&main.dir)))
}
