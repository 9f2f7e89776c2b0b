//! The working tree at one moment. Taking it writes nothing, neither index nor object.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use bstr::{BString, ByteSlice};

use super::artifacts::Artifacts;
use super::projects::Neighbours;
use super::submodules::Uncommitted;
use super::tree::{Masked, parse_mode};
use super::{Blob, PlanFiles, Repo, Tree, Unrelated};
use crate::model::{CommitId, Fingerprint, OrIo, Result, text};
use crate::sys::files;
use crate::sys::git::{Git, path_of};
use crate::sys::scratch_dir::ScratchDir;

/// The files of a checkout, and how they differ from its HEAD.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// Tracked and untracked files, without plan files and artifacts.
    pub files: Tree,
    pub fingerprint: Fingerprint,
    pub head: Option<CommitId>,
    pub branch: Option<String>,
    /// Paths of `files` that may differ from HEAD, deleted ones included.
    pub uncommitted: BTreeSet<BString>,
    pub untracked: BTreeSet<BString>,
    /// Edited behind `assume-unchanged` or `skip-worktree`.
    pub hidden: BTreeSet<BString>,
    /// Plans, checklists and the ledger that differ from HEAD.
    pub plan_files: BTreeSet<BString>,
    /// Untracked files that checks left behind.
    pub artifacts: BTreeSet<BString>,
    /// Untracked directories that are repositories of their own, and no part of this one.
    pub nested: BTreeSet<BString>,
    pub staged: BTreeSet<BString>,
    /// Uncommitted paths that are no part of this branch's work. The untracked ones are artifacts too.
    pub unrelated: BTreeSet<BString>,
    /// Files of the repository's other projects with edits that are not staged. They count as unedited.
    pub neighbours_edits: BTreeSet<BString>,
    /// When each untracked file was last written. Its times are compared with each other, since
    /// the clock that stamps files lags the system's.
    pub(super) written: BTreeMap<BString, Option<std::time::SystemTime>>,
    /// The edits inside each submodule that has any.
    pub(super) in_submodules: BTreeMap<BString, Uncommitted>,
}

/// A path whose content must be read from disk, with its mode where git has said.
type Unread = (BString, Option<u32>);

// The settings under which git would trust a cache that an edit can slip past are turned off.
const STATUS: &str = "-c core.fsmonitor=false -c core.checkStat=default -c core.trustctime=true \
    --no-optional-locks status --porcelain=v2 -z --branch --no-ahead-behind --no-renames \
    --untracked-files=all --ignore-submodules=untracked";

impl Snapshot {
    /// Looks at the checkout as it is now.
    pub fn take(repo: &Repo) -> Result<Self> {
        Self::scan(repo, |untracked| Artifacts::load(repo)?.unedited(repo, untracked))
    }

    /// After `checks`: what appeared since `before` is an artifact, and is remembered if `remember`.
    pub(super) fn after_check(
        repo: &Repo,
        before: &Self,
        checks: &[crate::check::Check],
        remember: bool,
    ) -> Result<Self> {
        Self::scan(repo, |untracked| {
            Artifacts::after_check(repo, before, checks, untracked, remember)
        })
    }

    fn scan(
        repo: &Repo,
        artifacts: impl FnOnce(&BTreeSet<BString>) -> Result<BTreeSet<BString>>,
    ) -> Result<Self> {
        let plan_files = repo.plan_files()?;
        let (index, status) = crate::model::both(
            || Tree::of_index(&repo.git, &plan_files),
            || repo.git.call(STATUS).at_top().fields(),
        );
        let (files, masked) = index?;
        let mut snapshot = Self { files, ..Self::default() };
        let mut unread: Vec<Unread> = Vec::new();
        for line in status? {
            unread.extend(snapshot.note(repo, &line, &plan_files));
        }
        // What is edited in a worktree of alfred's is this project's work, wherever it lies.
        let has_edits = !snapshot.untracked.is_empty() || !unread.is_empty();
        if has_edits && !super::worktree::is_ours(repo) {
            snapshot.leave_out_neighbours(repo);
            unread.retain(|(path, _)| !snapshot.neighbours_edits.contains(path));
        }
        let written = |path: &BString| (path.clone(), super::artifacts::changed_at(repo, path));
        snapshot.written = snapshot.untracked.iter().map(written).collect();
        if !snapshot.untracked.is_empty() || !snapshot.uncommitted.is_empty() {
            snapshot.unrelated = Unrelated::on(repo, snapshot.branch.as_deref())?;
        }
        snapshot.unrelated.retain(|path| {
            snapshot.untracked.contains(path)
                || (snapshot.uncommitted.contains(path) && !snapshot.staged.contains(path))
        });
        snapshot.artifacts = artifacts(&(&snapshot.untracked - &snapshot.unrelated))?;
        snapshot.artifacts.extend(&snapshot.untracked & &snapshot.unrelated);
        snapshot.untracked.retain(|path| !snapshot.artifacts.contains(path));
        snapshot.uncommitted.extend(snapshot.untracked.iter().cloned());
        unread.extend(snapshot.untracked.iter().map(|path| (path.clone(), None)));
        snapshot.read_masked(repo, masked)?;
        snapshot.read(repo, unread)?;
        snapshot.fingerprint = snapshot.files.fingerprint();
        Ok(snapshot)
    }

    fn leave_out_neighbours(&mut self, repo: &Repo) {
        let committed = self.files.0.keys().filter(|path| !self.staged.contains(*path));
        let neighbours = Neighbours::among(repo, committed);
        for paths in [&mut self.untracked, &mut self.uncommitted] {
            let is_theirs =
                |path: &BString| !self.staged.contains(path) && neighbours.owner_of(path).is_some();
            self.neighbours_edits.extend(paths.extract_if(.., is_theirs));
        }
    }

    /// Takes in one line of `git status`.
    fn note(&mut self, repo: &Repo, line: &[u8], plan_files: &PlanFiles) -> Option<Unread> {
        let (count, mode_at) = match line.first()? {
            b'#' => {
                self.note_header(&line.to_str_lossy());
                return None;
            }
            b'1' => (9, 5),
            b'u' => (11, 6),
            _ => (2, 0),
        };
        let fields: Vec<&[u8]> = line.splitn_str(count, " ").collect();
        let path = repo.git.prefix.to_project(fields.last()?);
        if count > 2 && !fields[1].starts_with(b".") {
            self.staged.insert(path.clone());
        }
        if plan_files.holds(&path) {
            self.plan_files.insert(path);
        } else if count > 2 {
            self.uncommitted.insert(path.clone());
            return (!fields[1].ends_with(b"."))
                .then(|| (path, fields.get(mode_at).and_then(|mode| parse_mode(mode))));
        } else if path.ends_with(b"/") {
            self.nested.insert(path);
        } else {
            self.untracked.insert(path);
        }
        None
    }

    fn note_header(&mut self, line: &str) {
        let named =
            |value: &str| (!matches!(value, "(initial)" | "(detached)")).then(|| value.to_owned());
        if let Some(commit) = line.strip_prefix("# branch.oid ") {
            self.head = named(commit).map(CommitId::new);
        } else if let Some(branch) = line.strip_prefix("# branch.head ") {
            self.branch = named(branch);
        }
    }

    fn read_masked(&mut self, repo: &Repo, masked: Vec<Masked>) -> Result<()> {
        let is_sparse =
            !masked.is_empty() && repo.git.config_flag("core.sparseCheckout")? == Some(true);
        let is_left_out = |entry: &Masked| {
            is_sparse
                && entry.skip_worktree
                && repo.root.join(path_of(&entry.path)).symlink_metadata().is_err()
        };
        let present = masked.into_iter().filter(|entry| !is_left_out(entry));
        let indexed: Vec<_> =
            present.map(|entry| (self.files.get(&entry.path).cloned(), entry.path)).collect();
        self.read(repo, indexed.iter().map(|(_, path)| (path.clone(), None)).collect())?;
        let edited =
            indexed.into_iter().filter(|(blob, path)| self.files.get(path) != blob.as_ref());
        self.hidden = edited.map(|(_, path)| path).collect();
        Ok(())
    }

    fn read(&mut self, repo: &Repo, unread: Vec<Unread>) -> Result<()> {
        let trusts_modes = std::cell::LazyCell::new(|| repo.git.config_flag("core.fileMode"));
        let mut regular: Vec<(BString, u32)> = Vec::new();
        for (path, mode) in unread {
            let full = repo.root.join(path_of(&path));
            let was = self.files.0.remove(&path).map(|blob| blob.mode);
            let Some(metadata) = own_metadata(&repo.root, &path)? else { continue };
            if metadata.is_file() {
                let runs = metadata.permissions().mode() & 0o100 != 0
                    && trusts_modes.clone()? != Some(false);
                regular.push((path, mode.unwrap_or(if runs { Blob::PROGRAM } else { Blob::FILE })));
            } else if metadata.is_symlink() {
                let id = symlink_id(repo, &full)?;
                self.files.0.insert(path, Blob { mode: Blob::SYMLINK, id });
            } else if mode.or(was) == Some(Blob::SUBMODULE) {
                self.read_submodule(path, &Git::at(full))?;
            }
        }
        self.hash_regular(repo, &regular)
    }

    /// Its id is its commit, followed by a digest of the edits inside it.
    fn read_submodule(&mut self, path: BString, git: &Git) -> Result<()> {
        let mut id = git.head()?.to_string();
        let edits = git.call("diff --no-ext-diff --binary HEAD").bytes()?;
        if !edits.is_empty() {
            id = format!("{id}-{}", text::digest(edits));
            self.in_submodules.insert(path.clone(), Uncommitted::of(git)?);
        }
        self.files.0.insert(path, Blob { mode: Blob::SUBMODULE, id });
        Ok(())
    }

    fn hash_regular(&mut self, repo: &Repo, regular: &[(BString, u32)]) -> Result<()> {
        for chunk in regular.chunks(500) {
            let ids = repo
                .git
                .call("hash-object --")
                .args(chunk.iter().map(|(path, _)| path_of(path)))
                .lines()?;
            self.files.0.extend(
                chunk
                    .iter()
                    .zip(ids)
                    .map(|((path, mode), id)| (path.clone(), Blob { mode: *mode, id })),
            );
        }
        Ok(())
    }

    /// HEAD's tree with `paths` as they are on disk. The user's index is not touched.
    pub fn write_tree<'a>(
        &self,
        repo: &Repo,
        paths: impl IntoIterator<Item = &'a BString>,
    ) -> Result<String> {
        let scratch = files::temp_dir()?;
        let call =
            |words: &str| repo.git.call(words).env("GIT_INDEX_FILE", scratch.path().join("index"));
        call("read-tree").arg(self.head.as_deref().unwrap_or("--empty")).run()?;
        // A file that was untracked and ignored is still on disk, and is no part of the tree.
        let (kept, gone): (Vec<_>, Vec<_>) = paths
            .into_iter()
            .partition(|path| self.files.get(path).is_some() || self.plan_files.contains(*path));
        call("update-index -z --force-remove --stdin").stdin_paths(gone).run()?;
        call("update-index -z --add --remove --replace --stdin").stdin_paths(kept).run()?;
        call("write-tree").line()
    }

    /// Turns a checkout of HEAD into a copy of this tree, whose files lie under `root`. It writes
    /// no object.
    pub fn copy_edits(&self, root: &Path, to: &ScratchDir) -> Result<()> {
        let mut present = Vec::new();
        for path in self.edits().chain(&self.plan_files) {
            let blob = self.files.get(path);
            if blob.is_some_and(|blob| blob.mode == Blob::SUBMODULE) {
                continue;
            }
            let is_wanted = blob.is_some() || self.plan_files.contains(path);
            match own_metadata(root, path)? {
                Some(metadata) if is_wanted && !metadata.is_dir() => present.push(path_of(path)),
                _ => to.remove(path_of(path))?,
            }
        }
        // Last, since a file may take the place of a directory that has just been emptied.
        present.into_iter().try_for_each(|path| to.copy(&root.join(path), path))
    }

    /// Every path of the work that may differ from HEAD, whether git shows it or not.
    pub fn edits(&self) -> impl Iterator<Item = &BString> {
        self.uncommitted.union(&self.hidden)
    }
}

/// What is at a path of the tree. As for git, nothing is where the way leads through a symlink.
fn own_metadata(root: &Path, path: &BString) -> Result<Option<std::fs::Metadata>> {
    let mut dirs = path_of(path).ancestors().skip(1).filter(|dir| dir.file_name().is_some());
    if dirs.any(|dir| root.join(dir).is_symlink()) {
        return Ok(None);
    }
    files::metadata(&root.join(path_of(path)))
}

fn symlink_id(repo: &Repo, link: &Path) -> Result<String> {
    let target = link.read_link().or_io("read", link)?;
    repo.git.call("hash-object --stdin").stdin(target.as_os_str().as_encoded_bytes()).line()
}
