//! Gives a worktree what no commit holds, and takes away what must not carry over.

use std::collections::BTreeSet;

use super::baseline::{Baseline, Restored};
use super::caches::Next;
use super::pool::{Notes, SetupRun, Use, own_dir, own_store, use_of, user_checkout};
use super::{FileTimes, Source, Worktree, borrow, cargo, links, python, redirect};
use crate::check::{Check, shell};
use crate::model::{Code, Ctx, Error, OrIo, PathSet, Result, text};
use crate::sys::files;
use crate::sys::git::{Git, path_of};
use crate::workspace::artifacts::Artifacts;
use crate::workspace::{Blob, Repo, Runner, Snapshot, Tree, submodules};

/// A manifest, and the lock files that take its place where a project has one.
const MANIFESTS: [(&str, &str); 4] = [
    (
        "package.json",
        "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb",
    ),
    ("pyproject.toml setup.py setup.cfg", "uv.lock poetry.lock pdm.lock Pipfile.lock pylock.toml"),
    ("go.mod", "go.sum"),
    ("pom.xml build.gradle build.gradle.kts", "gradle.lockfile"),
];

impl Worktree {
    /// Brings in submodules, included files and hooks, and runs `post-checkout` and `[dev] setup`.
    /// `tree` is what the worktree holds.
    pub(super) fn prepare(&self, ctx: &Ctx, source: Source, tree: &Snapshot) -> Result<()> {
        let user = user_checkout(&self.repo)?;
        let dependencies = dependency_digest(&tree.files, "");
        if self.is_for_checks() {
            self.with_baseline(|it| it.begin(&self.repo, &dependencies))?;
        }
        self.place_submodules(source, tree)?;
        cargo::note_settings(&self.slot.home, &tree.files)?;
        self.copy_included(&Git::at(&user))?;
        redirect::shadow_linked_programs(
            &redirect::Redirect::to(&self.repo)?,
            &own_dir(&self.slot.home),
        )?;
        python::prepare(&self.repo, ctx, &tree.files)?;
        self.run_post_checkout(ctx, tree)?;
        self.set_up(ctx, &tree.files)?;
        // A merge's proof must show that the commit alone is enough, so it borrows nothing.
        let may_borrow = matches!(use_of(&self.repo), Some(Use::Experiment | Use::Outside));
        if may_borrow && self.repo.config.dev.setup.is_none() {
            borrow::dependencies(&self.repo, ctx, &user, &tree.files)?;
        }
        links::redirect_all(&self.repo, &tree.files)?;
        if !self.is_for_checks() {
            return Ok(());
        }
        self.with_baseline(|it| it.record(&self.repo, &tree.files, dependencies))
    }

    /// Makes a prepared worktree a clean checkout of another commit.
    pub fn move_to(&self, ctx: &Ctx, commit: &str) -> Result<Snapshot> {
        let mut now = Snapshot::take(&self.repo)?;
        let is_there = now.head.as_deref() == Some(commit) && now.branch.is_none();
        if !is_there || now.edits().next().is_some() || !now.plan_files.is_empty() {
            self.reset(commit)?;
            self.follow_submodules()?;
            now = Snapshot::take(&self.repo)?;
        }
        if !is_there {
            self.run_post_checkout(ctx, &now)?;
        }
        self.set_up(ctx, &now.files)?;
        Ok(now)
    }

    /// Makes the submodules those of `source`, whatever an earlier run has left of them.
    pub(super) fn place_submodules(&self, source: Source, tree: &Snapshot) -> Result<()> {
        if tree.files.0.values().all(|blob| blob.mode != Blob::SUBMODULE) {
            return Ok(());
        }
        let Source::Edited(edited, _) = source else { return self.check_out_indexed_submodules() };
        submodules::check_out(&user_checkout(&self.repo)?, &self.repo, &edited.files)?;
        edited.in_submodules.iter().try_for_each(|(path, edits)| edits.copy_to(&self.repo, path))
    }

    /// Puts each submodule on the commit that the index names.
    pub fn follow_submodules(&self) -> Result<()> {
        if !self.repo.top().join(".gitmodules").exists() {
            return Ok(());
        }
        self.check_out_indexed_submodules()
    }

    fn check_out_indexed_submodules(&self) -> Result<()> {
        let (tree, _) = Tree::of_index(&self.repo.git, &self.repo.plan_files()?)?;
        submodules::check_out(&user_checkout(&self.repo)?, &self.repo, &tree)
    }

    /// git-crypt and its like keep a key in a directory of the filter's name, inside git's own.
    pub(super) fn share_filter_keys(&self, origin: &Repo) -> Result<()> {
        let keys = origin.git.call(r"config --name-only --get-regexp ^filter\.").answer()?;
        for name in
            keys.iter().flat_map(|keys| keys.lines()).filter_map(|key| key.split('.').nth(1))
        {
            let own = self.repo.git_dir.join(name);
            let theirs = [&origin.git_dir, &origin.common_dir].map(|dir| dir.join(name));
            if let Some(dir) = theirs.iter().find(|dir| dir.is_dir())
                && !own.exists()
            {
                std::os::unix::fs::symlink(files::resolve(dir), &own).or_io("create", &own)?;
            }
        }
        Ok(())
    }

    /// Takes out the files that a check has made, so that work under the same name counts as work.
    pub fn forget_output(&self, commit: &str) -> Result<()> {
        self.remove_strangers()?;
        self.reset(commit).map(drop)
    }

    pub(super) fn is_for_checks(&self) -> bool {
        use_of(&self.repo).is_some_and(Use::is_for_checks)
    }

    /// What checks have made counts as untracked again, and only what the set-up made does not.
    pub(super) fn forget_artifacts(&self) -> Result<()> {
        let (repo, notes) = (&self.repo, Notes::read(&self.slot.home)?);
        own_store(repo).update(repo.key().as_str(), |known| *known = notes.setup.artifacts)
    }

    /// Removes what the last use left and git would not. An agent's worktree keeps its ignored files.
    pub(super) fn remove_strangers(&self) -> Result<()> {
        let repo = &self.repo;
        if self.is_for_checks() {
            self.restore_baseline(&Snapshot::take(repo)?.files, Next::OtherTree)?;
            return self.forget_artifacts();
        }
        self.forget_artifacts()?;
        let (snapshot, notes) = (Snapshot::take(repo)?, Notes::read(&self.slot.home)?);
        let entries = repo.entries_beside(&snapshot)?;
        let (others, tree) = (redirect::Redirect::to(repo)?, repo.scratch_dir()?);
        for entry in entries.iter().filter(|entry| !covers(&notes.setup.made, entry)) {
            let path = repo.root.join(entry.trim_end_matches('/'));
            if snapshot.nested.iter().any(|dir| dir == entry)
                || (path.is_symlink() && others.holds(&files::resolve(&path)))
            {
                tree.remove(entry.as_ref())?;
            }
        }
        Ok(())
    }

    /// Puts what lies beside the tree back as it was after [`Self::prepare`].
    pub(super) fn restore_baseline(&self, ran_on: &Tree, next: Next) -> Result<Restored> {
        let restored = self.with_baseline(|baseline| {
            baseline.restore(&self.repo, ran_on, &dependency_digest(ran_on, ""), next)
        })?;
        if restored.has_changed {
            // A later check may need what an earlier one had built.
            self.repo.runs.forget(&self.repo);
        }
        if restored.is_damaged {
            Notes::update(&self.slot.home, |notes| notes.setup.digest = None)?;
        }
        Ok(restored)
    }

    fn with_baseline<T>(&self, work: impl FnOnce(&mut Baseline) -> Result<T>) -> Result<T> {
        let mut held = self.baseline.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        work(held.get_or_insert_with(|| Baseline::load(&self.repo)))
    }

    /// Copies the ignored files that `.worktreeinclude` names, unless they are here already.
    fn copy_included(&self, user: &Git) -> Result<()> {
        let mut wanted = BTreeSet::new();
        if user.dir.join(".worktreeinclude").is_file() {
            // git would take the first for a file at the top, with patterns from there.
            let patterns = match self.repo.git.prefix.is_top() {
                true => "--exclude-from=.worktreeinclude",
                false => "--exclude-per-directory=.worktreeinclude",
            };
            let named = user.call("ls-files -z --others --ignored").arg(patterns);
            let ignored = user.call("check-ignore -z --stdin").stdin(named.bytes()?).answer()?;
            let paths = ignored.iter().flat_map(|paths| paths.split_terminator('\0'));
            wanted.extend(paths.filter(|path| !path.ends_with('/')).map(str::to_owned));
        }
        let (earlier, tree) = (Notes::read(&self.slot.home)?.included, self.repo.scratch_dir()?);
        for path in earlier.difference(&wanted) {
            // The project may have begun to track it.
            if self.repo.git.file_in("HEAD", path)?.is_none() {
                tree.remove(path.as_ref())?;
            }
        }
        Notes::update(&self.slot.home, |notes| notes.included = wanted.clone())?;
        for path in &wanted {
            tree.copy_with_time(&user.dir.join(path), path.as_ref())?;
        }
        Ok(())
    }

    /// As git does, this goes on when the hook fails.
    fn run_post_checkout(&self, ctx: &Ctx, tree: &Snapshot) -> Result<()> {
        if !self.repo.has_hook("post-checkout")? {
            return Ok(());
        }
        *self.times() = FileTimes::default();
        let head = self.repo.git.head()?;
        let earlier = Notes::update(&self.slot.home, |notes| notes.commit.replace(head.clone()))?;
        let from = match earlier {
            Some(commit) if self.repo.git.commit(&commit)?.is_some() => commit.to_string(),
            _ => "0".repeat(head.len()),
        };
        self.repo.notify_hook(ctx, "post-checkout", &[&from, &head, "1"])?;
        let after = self.repo.snapshot_after_hook(tree)?;
        let changed = tree.files.differences(&after.files);
        if changed.is_empty() {
            return Ok(());
        }
        let names = text::listed(changed.iter().map(ToString::to_string));
        let message =
            format!("the post-checkout hook changed {names}, so the worktree is not its commit");
        Err(Error::new(Code::Setup, message)
            .hint("have the hook write only files that git ignores"))
    }

    /// Runs `[dev] setup`, if it has not run here with this command and these lock files.
    pub fn set_up(&self, ctx: &Ctx, tree: &Tree) -> Result<()> {
        let (repo, home) = (&self.repo, &self.slot.home);
        let command = repo.config.dev.setup.as_deref();
        let (digest, last) =
            (command.map(|it| dependency_digest(tree, it)), Notes::read(home)?.setup);
        let is_whole = last.made.iter().all(|it| repo.root.join(it).symlink_metadata().is_ok());
        if digest == last.digest && is_whole {
            return Ok(());
        }
        // An installer leaves a dependency that the project has dropped, and the tests would find it.
        Notes::update(home, |notes| notes.setup.digest = None)?;
        for entry in &last.made {
            if !tree.0.keys().any(|path| path.starts_with(entry.as_bytes())) {
                repo.scratch_dir()?.remove(entry.as_ref())?;
            }
        }
        Notes::update(home, |notes| notes.setup = SetupRun::default())?;
        let Some(command) = command else { return Ok(()) };
        python::forget_installs(repo, ctx, tree)?;
        *self.times() = FileTimes::default();

        let mut runner = Runner::new(repo, ctx, Some("setup"))?;
        runner.runs_repeats = true;
        let before = made_entries(repo, &runner.snapshot)?;
        let ended = runner.run_check(Check::new("setup", command));
        let made = &made_entries(repo, &runner.snapshot)? - &before;
        let has_passed = matches!(&ended, Ok(run) if run.passed());
        let digest = if has_passed { digest } else { None };
        let run = SetupRun { digest, made, artifacts: Artifacts::load(repo)? };
        Notes::update(home, |notes| notes.setup = run)?;
        repo.runs.forget(repo);
        if has_passed {
            return Ok(());
        }
        Err(Error::new(Code::Setup, format!("[dev] setup failed in a worktree: {}", ended?.failure_summary()))
            .hint("this is no test failure: fix `setup` in alfred.toml, or name the files it needs in .worktreeinclude"))
    }
}

/// What a set-up may have made in a checkout.
fn made_entries(repo: &Repo, snapshot: &Snapshot) -> Result<BTreeSet<String>> {
    let mut entries = repo.entries_beside(snapshot)?;
    // These come and go with every run of Python.
    entries.retain(|entry| !entry.contains("__pycache__"));
    Ok(entries)
}

/// Whether a set of files and directories holds `entry`, or a directory above it.
fn covers(entries: &BTreeSet<String>, entry: &str) -> bool {
    entries.contains(entry)
        || entry.match_indices('/').any(|(at, _)| entries.contains(&entry[..=at]))
}

/// The same for as long as an installer, or the set-up `command`, would install the same.
fn dependency_digest(tree: &Tree, command: &str) -> String {
    let mut names =
        PathSet::new(["*.lock", "requirements*.txt", "requirements/*.txt"].map(str::to_owned));
    for (manifests, locks) in MANIFESTS {
        let is_locked = locks.split(' ').any(|lock| tree.get(lock).is_some());
        let decisive = if is_locked { locks.to_owned() } else { format!("{manifests} {locks}") };
        names = names.with(decisive.split(' ').map(str::to_owned));
    }
    let names = names.with(shell::scripts_run(command));
    let mut described = format!("{command}\n");
    for (path, blob) in &tree.0 {
        if names.matches(&path_of(path).to_string_lossy()) {
            described += &format!("{path} {}\n", blob.id);
        }
    }
    text::digest(described)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::Blob;

    #[test]
    fn the_set_up_depends_on_lock_files_its_scripts_and_manifests_without_a_lock() {
        for (files, edited, runs_again) in [
            ("package.json package-lock.json a.js", "package-lock.json", true),
            ("package.json package-lock.json a.js", "package.json", false),
            ("package.json package-lock.json a.js", "a.js", false),
            ("package.json a.js", "package.json", true),
            ("web/pnpm-lock.yaml", "web/pnpm-lock.yaml", true),
            ("Cargo.toml Cargo.lock", "Cargo.lock", true),
            ("pyproject.toml", "pyproject.toml", true),
            ("pyproject.toml uv.lock", "pyproject.toml", false),
            ("requirements-dev.txt", "requirements-dev.txt", true),
            ("tools/setup.sh", "tools/setup.sh", true),
            ("tools/other.sh", "tools/other.sh", false),
        ] {
            let digest = |edited: &str| {
                let blob = |path| Blob { mode: Blob::FILE, id: (path == edited).to_string() };
                let tree = Tree(files.split(' ').map(|path| (path.into(), blob(path))).collect());
                dependency_digest(&tree, "sh tools/setup.sh")
            };
            assert_eq!(digest("") != digest(edited), runs_again, "{edited} among {files}");
        }
    }
}
