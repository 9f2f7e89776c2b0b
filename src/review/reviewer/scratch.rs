//! A reviewer's copy of the tree: a repository of its own, which shares no ref with the user's.

use std::path::Path;

use crate::model::{Finding, Result, secret};
use crate::sys::files;
use crate::sys::git::{Git, path_of};
use crate::workspace::{FileDiff, Repo, Snapshot};

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new(repo: &Repo, snapshot: &Snapshot, diffs: &[FileDiff]) -> Result<Self> {
        crate::sys::signals::catch();
        let scratch = Self(files::temp_dir()?);
        let git = Git::at(scratch.dir());
        let format = repo.git.call("rev-parse --show-object-format").line()?;
        git.call("init -q --template=").arg(format!("--object-format={format}")).run()?;
        if let Some(head) = &snapshot.head {
            let objects = repo.common_dir.join("objects");
            files::write_unsynced(
                &scratch.dir().join(".git/objects/info/alternates"),
                objects.as_os_str().as_encoded_bytes(),
            )?;
            git.call("-c core.hooksPath=/dev/null checkout -q --detach").arg(head).run()?;
        }
        snapshot.copy_edits(repo, scratch.dir())?;
        let masked = diffs
            .iter()
            .map(|diff| (diff, crate::review::security::masked(&diff.path, &diff.after.text)));
        for (diff, text) in masked.filter(|(diff, text)| *text != diff.after.text) {
            files::write_unsynced(&scratch.dir().join(path_of(diff.path.as_bytes())), text)?;
        }
        Ok(scratch)
    }

    pub fn dir(&self) -> &Path {
        self.0.path()
    }

    /// Names the file as the user knows it, and quotes its line.
    pub fn localise(&self, mut finding: Finding, diffs: &[FileDiff]) -> Finding {
        let own = format!("{}/", files::name_of(self.dir()));
        finding.file = finding.file.map(|file| {
            file.rsplit(&own).next().unwrap_or_default().trim_start_matches("./").to_owned()
        });
        match diffs.iter().find(|diff| finding.file.as_ref() == Some(&diff.path)) {
            Some(diff) => finding.quote(&secret::redact(&diff.after.text)),
            None => finding,
        }
    }
}
