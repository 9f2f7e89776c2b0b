//! Checkouts of alfred's own, outside the repository: for agents, proofs and experiments.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::artifacts::Artifacts;
use super::{Blob, Repo, Runner, Snapshot, Tree};
use crate::model::{Code, CommitId, Ctx, Error, OrIo, PlanKey, Result, text};
use crate::plan::Check;
use crate::store::Record;
use crate::sys::files::{self, Lock};
use crate::sys::git::{Git, path_of};

/// How the names of alfred's branches start.
pub const BRANCH_PREFIX: &str = "alfred/";
/// Unfinished work is kept under here.
pub const SAVED_REFS: &str = "refs/alfred/saved";
/// The file that stands beside a worktree while an agent's work is in it.
const CLAIM: &str = "claim";

/// A checkout that alfred has made, and removes when the value is dropped.
pub struct Worktree {
    pub repo: Repo,
    home: PathBuf,
    _lock: Lock,
}

/// Where this repository's worktrees go.
fn worktrees_dir(repo: &Repo) -> PathBuf {
    if is_ours(repo)
        && let Some(own) = repo.root.ancestors().nth(2)
    {
        return own.to_owned();
    }
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|dir| dir.is_absolute());
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let outside = cache.map(|dir| files::resolve(&dir)).filter(|dir| !dir.starts_with(&repo.root));
    let id = text::digest(repo.common_dir.as_os_str().as_encoded_bytes());
    outside
        .unwrap_or_else(|| files::resolve(&std::env::temp_dir()))
        .join("alfred-worktrees")
        .join(text::short(&id))
}

/// Whether a checkout is one of alfred's own.
pub fn is_ours(repo: &Repo) -> bool {
    repo.root.ancestors().nth(3).is_some_and(|dir| dir.ends_with("alfred-worktrees"))
}

/// git's own bookkeeping of worktrees does not bear two writers.
fn registry_lock(repo: &Repo) -> Result<Lock> {
    Lock::wait(&worktrees_dir(repo).with_extension("lock"))
}

impl Worktree {
    /// A checkout of `commit` that is ready to run checks.
    pub fn prepared(origin: &Repo, ctx: &Ctx, commit: &str) -> Result<Self> {
        let worktree = Self::bare(origin, commit)?;
        worktree.prepare(origin, ctx)?;
        Ok(worktree)
    }

    /// Just the files of `commit`.
    pub fn bare(origin: &Repo, commit: &str) -> Result<Self> {
        crate::sys::signals::catch();
        let registry = registry_lock(origin)?;
        let parent = worktrees_dir(origin);
        std::fs::create_dir_all(&parent).or_io("create", &parent)?;
        let home = tempfile::Builder::new()
            .prefix("w")
            .tempdir_in(&parent)
            .or_io("write in", &parent)?
            .keep();
        let lock = Lock::wait(&home.join("lock"))?;
        let root = home.join(
            origin
                .root
                .file_name()
                .filter(|name| *name != "lock" && *name != CLAIM)
                .unwrap_or("tree".as_ref()),
        );
        let added = origin
            .git
            .call("worktree add -q --detach --no-checkout")
            .arg(&root)
            .arg(commit)
            .run_to_the_end();
        drop(registry);
        let git_dir = admin_dir(origin, &home).unwrap_or_default();
        let worktree = Self { repo: origin.checkout(&root, git_dir), home, _lock: lock };
        added?;
        if !worktree.repo.git_dir.is_dir() {
            return Err(Error::new(Code::Git, format!("git does not list {}", root.display())));
        }
        worktree.repo.git.call("reset -q --hard --no-recurse-submodules").run()?;
        Ok(worktree)
    }

    /// Brings in what no commit holds: submodules, `.worktreeinclude`, and `[dev] setup`.
    pub fn prepare(&self, origin: &Repo, ctx: &Ctx) -> Result<()> {
        self.clone_submodules(origin)?;
        self.copy_included(origin)?;
        let Some(setup) = &origin.config.dev.setup else { return Ok(()) };
        let run =
            Runner::new(&self.repo, ctx, Some("setup"))?.run_check(Check::new("setup", setup))?;
        if run.passed() {
            return Ok(());
        }
        Err(Error::new(Code::Setup, format!("[dev] setup failed in a new worktree: {}", run.account()))
            .hint("this is no test failure: mend `setup` in alfred.toml, or name the files it needs in .worktreeinclude"))
    }

    /// From the user's own copies, so that no network is needed.
    fn clone_submodules(&self, origin: &Repo) -> Result<()> {
        if !self.repo.root.join(".gitmodules").exists() {
            return Ok(());
        }
        let tree = Tree::of_commit(&self.repo.git, "HEAD", &self.repo.plan_files()?)?;
        for (path, blob) in tree.0.iter().filter(|(_, blob)| blob.mode == Blob::SUBMODULE) {
            let (from, to) = (origin.root.join(path_of(path)), self.repo.root.join(path_of(path)));
            if from.join(".git").exists() {
                self.repo
                    .git
                    .call("clone -q --shared --no-checkout --")
                    .args([&from, &to])
                    .run()?;
                Git::at(to).call("checkout -q --detach").arg(&blob.id).run()?;
            }
        }
        Ok(())
    }

    fn copy_included(&self, origin: &Repo) -> Result<()> {
        if !origin.root.join(".worktreeinclude").is_file() {
            return Ok(());
        }
        let named = origin
            .git
            .call("ls-files -z --others --ignored --exclude-from=.worktreeinclude")
            .bytes()?;
        let ignored = origin.git.call("check-ignore -z --stdin").stdin(named).answer()?;
        for path in ignored.iter().flat_map(|paths| paths.split_terminator('\0')) {
            if !path.ends_with('/') {
                files::copy(&origin.root.join(path), &self.repo.root.join(path))?;
            }
        }
        Ok(())
    }

    /// Moves it to a commit, overwriting any edit.
    pub fn check_out(&self, commit: &str) -> Result<()> {
        self.repo
            .git
            .call(
                "-c core.hooksPath=/dev/null checkout -q --force --detach --no-recurse-submodules",
            )
            .arg(commit)
            .run()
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
    pub fn unmask(&self, snapshot: &Snapshot) -> Result<()> {
        if snapshot.hidden.is_empty() {
            return Ok(());
        }
        for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
            self.repo
                .git
                .call("update-index -z")
                .args([flag, "--stdin"])
                .stdin_paths(&snapshot.hidden)
                .run()?;
        }
        Ok(())
    }

    /// From now on whatever differs from `start` is work that must not be lost.
    pub fn claim(&self, start: &CommitId, plan: &PlanKey, step: &str) -> Result<()> {
        self.write_claim(&Claim {
            start: start.clone(),
            name: format!("{}/{step}", saved_dir(plan)),
            commit: None,
        })
    }

    /// The claimed work is now this commit, whatever the files become.
    pub fn keep(&self, commit: &CommitId) -> Result<()> {
        let Some(claim) = self.read_claim()? else { return Ok(()) };
        self.write_claim(&Claim { commit: Some(commit.clone()), ..claim })
    }

    fn write_claim(&self, claim: &Claim) -> Result<()> {
        files::write_unsynced(&self.home.join(CLAIM), serde_json::json!(claim).to_string())
    }

    /// A claim that cannot be read is an error, or the work under it would be thrown away.
    fn read_claim(&self) -> Result<Option<Claim>> {
        let path = self.home.join(CLAIM);
        let Some(json) = files::read(&path, files::MIB)? else { return Ok(None) };
        serde_json::from_str(&json).map(Some).map_err(|cause| {
            Error::new(Code::State, format!("{} is damaged: {cause}", path.display())).hint(
                format!(
                    "an agent's work may be in {}; take what you need, then delete that file",
                    self.repo.root.display()
                ),
            )
        })
    }

    /// The work is in a branch, or under a ref.
    pub fn release(&self) -> Result<()> {
        files::remove(&self.home.join(CLAIM))
    }

    /// Keeps the claimed work under a ref, as one commit on its start, and returns the ref's name;
    /// `None` when there is no work.
    pub fn save(&self) -> Result<Option<String>> {
        let Some(Claim { start, name, commit }) = self.read_claim()? else { return Ok(None) };
        let git = &self.repo.git;
        let tree = match commit {
            Some(commit) => git.tree_of(&commit)?,
            None => {
                let now = Snapshot::take(&self.repo)?;
                now.write_tree(&self.repo, now.edits())?
            }
        };
        if tree == git.tree_of(&start)? {
            self.release()?;
            return Ok(None);
        }
        let name = format!("{name}-{}", text::short(&tree));
        let commit = git
            .call("-c user.name=alfred -c user.email=alfred@localhost commit-tree --no-gpg-sign -m")
            .args(["Unfinished work, saved by alfred", "-p", &start, &tree])
            .line()?;
        git.call("update-ref").args([&name, &commit]).run_to_the_end()?;
        self.release()?;
        Ok(Some(name))
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Claim {
    start: CommitId,
    /// The start of the name of the ref that would keep it.
    name: String,
    commit: Option<CommitId>,
}

impl Drop for Worktree {
    fn drop(&mut self) {
        // Work that could not be saved, on a full disk say, waits for the next sweep.
        if self.home.join(CLAIM).exists() {
            return;
        }
        let _ = files::remove(&self.repo.store.path::<Artifacts>(&self.repo.key()));
        let _ = files::remove(&self.repo.store.lock_path(Artifacts::KIND, &self.repo.key()));
        if let Ok(_registry) = registry_lock(&self.repo) {
            let _ = admin_dir(&self.repo, &self.home).map(|dir| files::remove(&dir));
        }
        let _ = files::remove(&self.home);
    }
}

/// The branch that alfred makes for a plan.
pub fn branch_for(plan: &PlanKey) -> String {
    format!("{BRANCH_PREFIX}{}", ref_name(plan))
}

/// Where a batch puts a plan that failed.
pub fn aside_branch(plan: &PlanKey) -> String {
    format!("{BRANCH_PREFIX}aside/{}", ref_name(plan))
}

/// The refs under which a plan's unfinished work is kept.
pub fn saved_dir(plan: &PlanKey) -> String {
    format!("{SAVED_REFS}/{}", ref_name(plan))
}

/// A name that git accepts as part of a ref.
pub fn ref_name(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric() && c != '_', "-").trim_matches('-').to_owned()
}

/// git's directory for the worktree in `home`. `git worktree prune` would take the user's too.
fn admin_dir(repo: &Repo, home: &Path) -> Option<PathBuf> {
    let is_for_home = |dir: &PathBuf| {
        std::fs::read(dir.join("gitdir"))
            .is_ok_and(|link| files::resolve(&dir.join(path_of(link.trim()))).starts_with(home))
    };
    files::entries(&repo.common_dir.join("worktrees")).into_iter().find(is_for_home)
}

/// What was left of runs that died.
#[derive(Default)]
pub struct Swept {
    pub removed: Vec<PathBuf>,
    pub saved: Vec<String>,
}

/// Saves and removes the worktrees of runs that died. Those in use are left alone.
pub fn sweep(origin: &Repo) -> Result<Swept> {
    let mut swept = Swept::default();
    for home in files::entries(&worktrees_dir(origin)) {
        let registry = registry_lock(origin)?;
        let Ok(Some(lock)) = Lock::try_take(&home.join("lock")) else { continue };
        drop(registry);
        let root = files::entries(&home)
            .into_iter()
            .find(|entry| entry.is_dir())
            .unwrap_or_else(|| home.join("tree"));
        let git_dir = admin_dir(origin, &home);
        let worktree = Worktree {
            repo: origin.checkout(&root, git_dir.clone().unwrap_or_default()),
            home,
            _lock: lock,
        };
        if git_dir.is_some() && root.join(".git").exists() {
            swept.saved.extend(worktree.save()?);
        } else {
            worktree.release()?;
        }
        swept.removed.push(root);
    }
    Ok(swept)
}
