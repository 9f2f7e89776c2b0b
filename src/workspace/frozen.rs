//! A copy of a change's files as they were at one moment. A proof takes minutes, and meanwhile the
//! user may edit the checkout or switch its branch.

use std::path::PathBuf;
use std::sync::OnceLock;

use bstr::BString;

use super::{Blob, Repo, Snapshot};
use crate::model::{Code, CommitId, Error, Result};
use crate::sys::files;
use crate::sys::git::{Call, Git};
use crate::sys::scratch_dir::ScratchDir;

/// The changed and the uncommitted files of a snapshot. All others are in its commit.
#[derive(Debug)]
pub struct Frozen {
    home: tempfile::TempDir,
    /// Where the project is among the copied files.
    pub(super) root: PathBuf,
    head: Option<CommitId>,
    edits: Vec<BString>,
    /// Those of `edits` that are ordinary files.
    edited_files: Vec<BString>,
    is_indexed: OnceLock<Result<()>>,
}

impl Frozen {
    /// Fails when the checkout is no longer what `now` says.
    pub(super) fn new<'a>(
        repo: &Repo,
        now: &Snapshot,
        changed: impl Iterator<Item = &'a BString>,
    ) -> Result<Self> {
        crate::sys::signals::catch();
        let home = files::temp_dir()?;
        let (top, prefix) = (home.path().join("tree"), &repo.git.prefix);
        let copy = ScratchDir::open(&top)?.starting_at(prefix.as_str());
        copy.create_dir("".as_ref())?;
        let mut wanted = now.clone();
        wanted.uncommitted.extend(changed.cloned());
        let copied = wanted.copy_edits(&repo.root, &copy);

        let after = Snapshot::take(repo)?;
        let is_as_it_was = |path: &BString| after.files.get(path) == now.files.get(path);
        if let Some(path) = wanted.edits().find(|path| !is_as_it_was(path)) {
            return Err(Error::new(
                Code::Busy,
                format!("{path} changed while alfred was reading it"),
            )
            .hint("run the same command again"));
        }
        copied?;
        let (head, edits) = (now.head.clone(), now.edits().cloned().collect());
        let is_file = |path: &&BString| now.files.get(path).is_some_and(Blob::is_file);
        let edited_files = now.edits().filter(is_file).cloned().collect();
        Ok(Self {
            root: prefix.root_in(&top),
            home,
            head,
            edits,
            edited_files,
            is_indexed: OnceLock::new(),
        })
    }

    /// Gives a git command an index that holds the whole tree. Nothing is written in the repository.
    pub(super) fn with_index<'a>(&self, repo: &Repo, call: Call<'a>) -> Result<Call<'a>> {
        self.is_indexed.get_or_init(|| self.write_index(repo)).clone()?;
        Ok(self.redirected(call))
    }

    fn redirected<'a>(&self, call: Call<'a>) -> Call<'a> {
        call.env("GIT_INDEX_FILE", self.home.path().join("index"))
            .env("GIT_OBJECT_DIRECTORY", self.home.path().join("objects"))
    }

    fn write_index(&self, repo: &Repo) -> Result<()> {
        let (theirs, info) =
            (repo.common_dir.join("objects"), self.home.path().join("objects/info"));
        files::write_unsynced(&info.join("alternates"), theirs.as_os_str().as_encoded_bytes())?;
        let git = Git::of_project(&self.home.path().join("tree"), &repo.git.prefix);
        let call = |words: &str| {
            let call = git.call("-c core.splitIndex=false -c core.sparseCheckout=false --git-dir");
            self.redirected(call.arg(&repo.git_dir).arg("--work-tree").arg(git.top()).words(words))
        };
        call("read-tree").arg(self.head.as_deref().unwrap_or("--empty")).run()?;
        call("update-index -z --force-remove --stdin").stdin_paths(&self.edits).run()?;
        call("update-index -z --add --replace --stdin").stdin_paths(&self.edited_files).run()
    }
}
