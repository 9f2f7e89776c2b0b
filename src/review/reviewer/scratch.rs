//! A reviewer's copy of the tree: a repository of its own, which shares no ref with the user's.

use std::path::Path;

use crate::model::{Finding, Result, secret};
use crate::sys::files;
use crate::sys::git::{Git, path_of};
use crate::sys::scratch_dir::ScratchDir;
use crate::workspace::{Diffs, Repo, Snapshot};

/// A temporary copy of the changed tree.
pub struct Scratch {
    home: tempfile::TempDir,
    git: Git,
}

impl Scratch {
    /// Copies the tree, with the change's secrets masked.
    pub fn new(repo: &Repo, snapshot: &Snapshot, diffs: &Diffs) -> Result<Self> {
        crate::sys::signals::catch();
        let home = files::temp_dir()?;
        let scratch = Self { git: Git::of_project(home.path(), &repo.git.prefix), home };
        let git = &scratch.git;
        let format = repo.git.call("rev-parse --show-object-format").line()?;
        git.call("init -q --template=").at_top().arg(format!("--object-format={format}")).run()?;
        if let Some(head) = &snapshot.head {
            let objects = repo.common_dir.join("objects");
            files::write_unsynced(
                &git.top().join(".git/objects/info/alternates"),
                objects.as_os_str().as_encoded_bytes(),
            )?;
            git.call("-c core.hooksPath=/dev/null checkout -q --detach").arg(head).run()?;
        }
        let tree = ScratchDir::open(git.top())?.starting_at(git.prefix.as_str());
        snapshot.copy_edits(&repo.root, &tree)?;
        let written = diffs.map(|diff| {
            let masked = crate::review::security::masked(&diff.path, &diff.after.text);
            if masked == diff.after.text {
                return Ok(());
            }
            tree.write(path_of(diff.path.as_bytes()), masked)
        })?;
        written.into_iter().collect::<Result<()>>()?;
        Ok(scratch)
    }

    /// Where the project is in the copy.
    pub fn dir(&self) -> &Path {
        &self.git.dir
    }

    /// Names each finding's file as the user knows it, and quotes its line.
    pub fn localise(&self, mut findings: Vec<Finding>, diffs: &Diffs) -> Result<Vec<Finding>> {
        let own = format!("{}/{}", files::name_of(self.home.path()), self.git.prefix.as_str());
        for finding in &mut findings {
            let Some(file) = &mut finding.file else { continue };
            *file = file.rsplit(&own).next().unwrap_or(file).trim_start_matches("./").to_owned();
            let named = diffs.only(|changed| changed.path == *file);
            if let Some(masked) = named.map(|diff| secret::redact(&diff.after.text))?.first() {
                *finding = finding.clone().quote(masked);
            }
        }
        Ok(findings)
    }
}
