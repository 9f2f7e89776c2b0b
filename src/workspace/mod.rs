//! The repository as it is now: snapshots, changes, worktrees and running checks.

mod artifacts;
mod base;
mod change;
mod check_result;
mod conflict;
mod content;
pub mod detect;
mod diffs;
mod frozen;
pub mod guard;
mod history;
mod hooks;
mod message;
pub mod missing_tools;
mod projects;
mod remotes;
mod run_cache;
mod runner;
mod similarity;
mod snapshot;
pub mod submodules;
pub mod test_run;
mod test_side;
mod tree;
mod unrelated;
pub mod worktree;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

pub use base::unless_no_base;
pub use change::{Change, ChangedFile};
pub use check_result::{CheckResult, Outcome};
pub use conflict::{Side, conflict};
pub use content::{Content, FileDiff, Flaw, has_bare_line_ends};
pub use diffs::{Diffs, FilePair};
pub use history::{Patches, Trailers};
pub use hooks::refused_commit;
pub use message::{CommitType, Message};
pub use run_cache::RunCache;
pub use runner::{OnResults, Runner};
pub use snapshot::Snapshot;
pub use test_side::TestSide;
pub use tree::{Blob, Tree};
pub use unrelated::Unrelated;
pub use worktree::Worktree;

use crate::config::{self, Config};
use crate::model::{Code, Error, Result, text};
use crate::plan::{CHECKLIST_FILE, Catalog, PLAN_FILE, Plan, PlanRef};
use crate::store::{Record, Store};
use crate::sys::files;
use crate::sys::git::{Git, path_of};
use crate::sys::prefix::Prefix;
use crate::sys::scratch_dir::ScratchDir;

/// One project in one checkout of a repository, with the settings that it is judged by.
#[derive(Clone, Debug)]
pub struct Repo {
    /// The directory of its alfred.toml. Commands run here, and paths are from here.
    pub root: PathBuf,
    pub git: Git,
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
    pub config: Arc<Config>,
    pub store: Store,
    pub plans: Catalog,
    pub test_side: TestSide,
    /// Shared by all checkouts that come from one `open`.
    pub runs: RunCache,
    hooks: Arc<OnceLock<Result<hooks::Hooks>>>,
    /// The Python on PATH, which is slow to ask.
    python: Arc<OnceLock<Result<Option<worktree::Interpreter>>>>,
}

/// Plan directories outside `[plans] dir`, whose files no fingerprint may cover either.
#[derive(Default, Serialize, Deserialize)]
struct StrayPlans(std::collections::BTreeSet<String>);

impl Record for StrayPlans {
    type Key = str;
    const KIND: &'static str = "stray-plans";
}

/// The files that describe the work and are not the work: plans, checklists and the ledger.
pub struct PlanFiles {
    plans_dir: String,
    others: Vec<String>,
}

impl PlanFiles {
    /// Whether a path is one of them.
    pub fn holds(&self, path: &[u8]) -> bool {
        let in_plan_dir =
            path.strip_prefix(self.plans_dir.as_bytes()).and_then(|rest| rest.rsplit_once_str("/"));
        in_plan_dir.is_some_and(|(_, name)| {
            name == PLAN_FILE.as_bytes() || name == CHECKLIST_FILE.as_bytes()
        }) || self.others.iter().any(|other| other.as_bytes() == path)
    }
}

impl Repo {
    /// The project around `dir`, with its settings.
    pub fn open(dir: &Path) -> Result<Self> {
        Self::open_unconfigured(dir)?.configured()
    }

    /// With the settings of its alfred.toml.
    pub fn configured(&self) -> Result<Self> {
        Ok(self.with_settings(Config::load(&self.root)?))
    }

    /// The same checkout under other settings.
    pub fn with_settings(&self, config: Config) -> Self {
        Self {
            plans: Catalog::new(&self.root, &self.git.prefix, &config.plans.dir),
            test_side: self.test_side.with_settings(&config),
            config: Arc::new(config),
            ..self.clone()
        }
    }

    /// With default settings, for those who must work when alfred.toml does not.
    pub fn open_unconfigured(dir: &Path) -> Result<Self> {
        crate::model::OrIo::or_io(dir.metadata(), "enter", dir)?;
        let git = Git::at(dir);
        let call =
            git.call("rev-parse --path-format=absolute --show-toplevel --git-dir --git-common-dir");
        let listing = match call.bytes() {
            Err(error) if error.message.contains("not a git repository") => {
                return Err(Error::new(Code::Git, "not inside a git repository")
                    .hint("make one with `git init`, or name one with -C DIR"));
            }
            listing => listing?,
        };
        let paths: Vec<&Path> = listing.lines().map(path_of).collect();
        let [top, git_dir, common_dir] = paths[..] else {
            return Err(Error::new(Code::Git, "cannot tell where the repository is")
                .hint("alfred needs git 2.38 or newer, and a path without line breaks"));
        };
        Ok(Self::at(top, &projects::nearest(top, &files::resolve(dir)), git_dir, common_dir))
    }

    /// The project that `dir` becomes once it has an alfred.toml.
    pub fn project_in(&self, dir: &Path) -> Self {
        let prefix = Prefix::between(self.top(), &files::resolve(dir));
        Self::at(self.top(), &prefix, &self.git_dir, &self.common_dir)
    }

    /// The top of the checkout, which is `root` unless the project is one of several.
    pub fn top(&self) -> &Path {
        self.git.top()
    }

    fn at(top: &Path, prefix: &Prefix, git_dir: &Path, common_dir: &Path) -> Self {
        let (config, git) = (Config::default(), Git::of_project(top, prefix));
        Self {
            root: git.dir.clone(),
            plans: Catalog::new(&git.dir, prefix, &config.plans.dir),
            test_side: TestSide::in_checkout(&git),
            git,
            git_dir: git_dir.to_owned(),
            common_dir: common_dir.to_owned(),
            store: Store::new(common_dir).of_project(prefix),
            runs: RunCache::default(),
            hooks: Arc::default(),
            python: Arc::default(),
            config: Arc::new(config),
        }
    }

    /// The repository around `dir`, with default settings, found without starting git. For hooks,
    /// which fire too often to afford that.
    pub fn locate(dir: &Path) -> Option<Self> {
        let dir = dir.canonicalize().ok()?;
        let top = dir.ancestors().find(|dir| dir.join(".git").exists())?;
        let pointed = |from: &Path, file: &str| {
            let link = std::fs::read_to_string(from.join(file)).ok()?;
            from.join(link.trim_start_matches("gitdir:").trim()).canonicalize().ok()
        };
        let git_dir = pointed(top, ".git").unwrap_or_else(|| top.join(".git"));
        let common_dir = pointed(&git_dir, "commondir").unwrap_or_else(|| git_dir.clone());
        Some(Self::at(top, &projects::nearest(top, &dir), &git_dir, &common_dir))
    }

    /// The project in another checkout, judged by these settings whatever its alfred.toml says there.
    pub fn checkout(&self, top: &Path, git_dir: PathBuf) -> Self {
        let (git, hooks) = (Git::of_project(top, &self.git.prefix), Arc::default());
        let plans = Catalog::new(&git.dir, &git.prefix, &self.config.plans.dir);
        Self { root: git.dir.clone(), git, git_dir, plans, hooks, ..self.clone() }
    }

    /// The checkout that has `branch` checked out, under this one's settings.
    pub fn checkout_of(&self, branch: &str) -> Result<Option<Self>> {
        let Some(git) = self.git.checkout_of(branch)? else { return Ok(None) };
        self.open_checkout(&git.dir).map(Some)
    }

    /// As [`Self::checkout`], for one whose git directory is not known.
    pub fn open_checkout(&self, root: &Path) -> Result<Self> {
        let other = Self::open_unconfigured(root)?;
        Ok(self.checkout(other.top(), other.git_dir.clone()))
    }

    /// A git command for a hint. It names this checkout when the user is not likely to be in it.
    pub fn git_command(&self, words: &str) -> String {
        if !worktree::is_ours(self) {
            return format!("git {words}");
        }
        format!("git -C {} {words}", text::shell_word(&self.root.to_string_lossy()))
    }

    /// For writing in this checkout by the project's paths, and never through a symlink.
    pub fn scratch_dir(&self) -> Result<ScratchDir> {
        files::require_dir(self.top())?;
        Ok(ScratchDir::open(self.top())?.starting_at(self.git.prefix.as_str()))
    }

    /// Makes these files what the index has, which for a new one is nothing.
    pub fn restore_from_index(&self, paths: &[&bstr::BString]) -> Result<()> {
        let tree = self.scratch_dir()?;
        for path in paths {
            tree.remove(path_of(path))?;
            // It fails for a file that the index does not have, which is gone as it should be.
            let _ = self.git.call("checkout-index -f --").arg(path_of(path)).run();
        }
        Ok(())
    }

    /// The same, for a run that must not go by the checks that have run so far.
    pub fn afresh(&self) -> Self {
        Self { runs: RunCache::default(), ..self.clone() }
    }

    /// The ignored files, and the directories that hold nothing else, each with a `/` at its end.
    pub fn ignored_entries(&self) -> Result<std::collections::BTreeSet<String>> {
        let listing =
            self.git.call("ls-files -z --others --ignored --exclude-standard --directory");
        Ok(listing.paths()?.iter().map(ToString::to_string).collect())
    }

    /// git reads a file again for as long as it is no older than the index, by the second, and a
    /// snapshot never writes the index. So after large files were written, this waits and does.
    pub fn settle_index<'a>(
        &self,
        written: impl IntoIterator<Item = &'a bstr::BString>,
    ) -> Result<()> {
        const LARGE: u64 = 32 * files::MIB;
        let mut bytes = 0;
        for path in written {
            bytes += files::metadata(&self.root.join(path_of(path)))?.map_or(0, |file| file.len());
        }
        if bytes >= LARGE {
            let into_second = jiff::Timestamp::now().subsec_millisecond().unsigned_abs();
            std::thread::sleep(std::time::Duration::from_millis((1020 - into_second).into()));
            // It fails when a file has edits, or another git holds the index; neither matters.
            let _ = self.git.call("update-index -q --refresh").run_to_the_end();
        }
        Ok(())
    }

    /// What state that belongs to this checkout is stored under.
    pub fn key(&self) -> String {
        text::digest(self.root.as_os_str().as_encoded_bytes())
    }

    /// The lock of whoever moves this checkout's branch, whichever project they work on.
    pub fn checkout_lock(&self) -> PathBuf {
        let key = text::digest(self.top().as_os_str().as_encoded_bytes());
        Store::new(&self.common_dir).lock_path("checkout", &key)
    }

    /// The plan as a commit holds it; `None` when the commit has no such plan.
    pub fn plan_in(&self, commit: &str, at: &PlanRef) -> Result<Option<Plan>> {
        if Path::new(&at.relative).is_absolute() {
            return Ok(None);
        }
        let Some(bytes) = self.git.file_in(commit, &at.shown(PLAN_FILE))? else { return Ok(None) };
        Plan::parse(at, bytes.to_str_lossy().into_owned()).map(Some)
    }

    /// The settings that a commit holds; the defaults when it has no alfred.toml.
    pub fn settings_in(&self, commit: &str) -> Result<Config> {
        let Some(bytes) = self.git.file_in(commit, config::FILE)? else {
            return Ok(Config::default());
        };
        Config::parse(bytes.to_str_lossy().trim_start_matches(files::BOM)).map_err(|error| Error {
            message: format!("at the base, commit {}: {error}", text::short(commit)),
            ..error
        })
    }

    /// Where the ledger is.
    pub fn ledger_path(&self) -> PathBuf {
        match &self.config.ledger.path {
            Some(path) => self.root.join(path),
            None => self.git.prefix.root_in(&self.common_dir.join("kit")).join("ledger.md"),
        }
    }

    /// A path as the project names it, if it lies in this checkout.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let path = files::resolve(path);
        if let Ok(inside) = path.strip_prefix(&self.root) {
            return Some(inside.to_string_lossy().into_owned());
        }
        let from_top = path.strip_prefix(self.top()).ok()?.as_os_str().as_encoded_bytes();
        Some(self.git.prefix.to_project(from_top).to_string())
    }

    /// The files that are no part of any change.
    pub fn plan_files(&self) -> Result<PlanFiles> {
        let StrayPlans(dirs) = self.store.read("all")?;
        let stray = dirs
            .iter()
            .flat_map(|dir| [PLAN_FILE, CHECKLIST_FILE].map(|file| Path::new(dir).join(file)));
        let mut others: Vec<String> =
            stray.map(|path| path.to_string_lossy().into_owned()).collect();
        if self.config.ledger.path.is_some() {
            others.extend(self.relative(&self.ledger_path()));
        }
        let plans_dir =
            self.relative(&self.plans.dir).unwrap_or_else(|| self.config.plans.dir.clone());
        Ok(PlanFiles { plans_dir: plans_dir + "/", others })
    }

    /// Notes a plan outside `[plans] dir`, so that its files stay out of fingerprints.
    pub fn remember_plan(&self, plan: &PlanRef) -> Result<()> {
        if plan.key.split().1 == plan.name {
            return Ok(());
        }
        self.store.update("all", |StrayPlans(dirs)| dirs.extend([plan.relative.clone()]))
    }

    /// Refuses in the middle of a git operation, where a commit would land in the wrong place.
    pub fn require_settled(&self) -> Result<()> {
        let marks = [
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
        ];
        let has_reftable = self.git_dir.join("reftable").is_dir();
        for (mark, name) in marks {
            // With reftable some of them are no files.
            let is_a_ref = has_reftable && mark.ends_with("_HEAD");
            if self.git_dir.join(mark).exists() || (is_a_ref && self.git.object(mark)?.is_some()) {
                return Err(Error::new(Code::Git, format!("a {name} is in progress"))
                    .hint(format!("git {name} --continue, or git {name} --abort")));
            }
        }
        Ok(())
    }

    /// A file that git writes whenever HEAD moves, for those who cannot afford to ask it.
    pub fn written_by_commits(&self) -> PathBuf {
        let tables = self.git_dir.join("reftable/tables.list");
        if tables.exists() { tables } else { self.git_dir.join("logs/HEAD") }
    }

    /// The checked-out branch, for a command that commits.
    pub fn require_branch(&self) -> Result<String> {
        self.require_settled()?;
        self.git.head()?;
        self.git.branch()?.ok_or_else(|| {
            Error::new(Code::Git, "HEAD is detached, so commits would belong to no branch")
                .hint("git switch -c NAME")
        })
    }
}
