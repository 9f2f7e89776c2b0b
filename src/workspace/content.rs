//! The text on both sides of a change.

use std::collections::HashSet;
use std::time::Duration;

use similar::{DiffTag, TextDiff};

use super::{Blob, Change, ChangedFile, Repo};
use crate::model::Result;
use crate::sys::files::{BOM, MIB};
use crate::sys::git::path_of;

const SIZE_LIMIT: u64 = 16 * MIB;

#[derive(Clone, Debug, Default)]
pub struct Content {
    pub exists: bool,
    /// With plain line feeds. Empty where there is nothing to read.
    pub text: String,
    /// Why it is not source text.
    pub flaw: Option<&'static str>,
}

impl Content {
    pub fn of(bytes: Option<Vec<u8>>) -> Self {
        let flawed = |flaw| Self { exists: true, text: String::new(), flaw: Some(flaw) };
        let Some(bytes) = bytes else { return flawed("unreadable, or larger than 16 MiB") };
        if bytes[..bytes.len().min(8000)].contains(&0) {
            return flawed("binary");
        }
        let text = bstr::ByteSlice::to_str_lossy(bytes.as_slice());
        let flaw = matches!(text, std::borrow::Cow::Owned(_)).then_some("not UTF-8");
        Self { exists: true, text: text.trim_start_matches(BOM).replace("\r\n", "\n"), flaw }
    }

    pub fn on_disk(repo: &Repo, path: &[u8]) -> Self {
        let full = repo.root.join(path_of(path));
        let fits =
            full.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() <= SIZE_LIMIT);
        Self::of(fits.then(|| std::fs::read(full).ok()).flatten())
    }
}

#[derive(Clone, Debug)]
pub struct FileDiff {
    pub path: String,
    /// Differs from `path` when the file was moved.
    pub old_path: String,
    pub before: Content,
    pub after: Content,
    added: std::sync::OnceLock<Vec<usize>>,
}

impl FileDiff {
    pub fn new(path: String, before: Content, after: Content) -> Self {
        Self { old_path: path.clone(), path, before, after, added: std::sync::OnceLock::new() }
    }

    fn diff(&self) -> TextDiff<'_, '_, str> {
        TextDiff::configure()
            .timeout(Duration::from_secs(2))
            .diff_lines(&self.before.text, &self.after.text)
    }

    /// The numbers of the lines that are new, in order.
    pub fn added(&self) -> &[usize] {
        self.added.get_or_init(|| {
            if self.before.text.is_empty() {
                return (1..=self.after.text.lines().count()).collect();
            }
            let diff = self.diff();
            let edits = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
            edits.flat_map(|op| op.new_range()).map(|index| index + 1).collect()
        })
    }

    pub fn is_added(&self, line: usize) -> bool {
        self.before.text.is_empty() || self.added().binary_search(&line).is_ok()
    }

    pub fn added_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..).zip(self.after.text.lines()).filter(|(number, _)| self.is_added(*number))
    }

    pub fn unified(&self) -> String {
        let name = |side, path: &str, content: &Content| {
            if content.exists { format!("{side}/{path}") } else { "/dev/null".into() }
        };
        let header = format!(
            "--- {}\n+++ {}\n",
            name("a", &self.old_path, &self.before),
            name("b", &self.path, &self.after)
        );
        match self.after.flaw.filter(|_| self.after.text.is_empty()) {
            Some(flaw) => format!("{header}(not shown: {flaw})\n"),
            None => format!("{header}{}", self.diff().unified_diff()),
        }
    }
}

impl Change {
    /// Reads both sides of every file. A file that moved is one entry.
    pub fn read(&self, repo: &Repo) -> Result<Vec<FileDiff>> {
        let is_on_disk =
            |file: &ChangedFile| file.on_disk && repo.root.join(path_of(&file.path)).is_file();
        let stored = self.files.iter().flat_map(|file| {
            [file.before.as_ref(), file.after.as_ref().filter(|_| !is_on_disk(file))]
        });
        let ids: Vec<&str> =
            stored.flatten().filter(|blob| blob.is_file()).map(|blob| blob.id.as_str()).collect();
        let mut blobs = repo.git.blobs(&ids, SIZE_LIMIT)?.into_iter();
        let mut side = |blob: &Option<Blob>, disk: Option<&[u8]>| match (blob, disk) {
            (None, _) => Content::default(),
            (Some(blob), _) if !blob.is_file() => {
                Content { exists: true, text: String::new(), flaw: Some("a link or a submodule") }
            }
            (Some(_), Some(path)) => Content::on_disk(repo, path),
            (Some(_), None) => Content::of(blobs.next().flatten()),
        };
        let read = |file: &ChangedFile| {
            let before = side(&file.before, None);
            FileDiff::new(
                file.path.to_string(),
                before,
                side(&file.after, is_on_disk(file).then_some(&file.path)),
            )
        };
        Ok(pair_moves(self.files.iter().map(read).collect()))
    }
}

/// Joins a deleted file with a new one that shares at least half of its lines.
fn pair_moves(mut files: Vec<FileDiff>) -> Vec<FileDiff> {
    let gone: Vec<usize> = (0..files.len()).filter(|at| !files[*at].after.exists).collect();
    if gone.is_empty() {
        return files;
    }
    let lines = |text: &str| -> HashSet<blake3::Hash> {
        text.lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .map(|line| blake3::hash(line.as_bytes()))
            .collect()
    };
    let new = (0..files.len()).filter(|at| !files[*at].before.exists);
    let mut new: Vec<(usize, HashSet<_>)> =
        new.map(|at| (at, lines(&files[at].after.text))).collect();
    // Among very many files only those of the same name are compared.
    let by_name_only = gone.len() * new.len() > 100_000;
    for old in gone {
        let own = lines(&files[old].before.text);
        let same_name =
            |at: usize| files[at].path.rsplit('/').next() == files[old].path.rsplit('/').next();
        let share = |other: &HashSet<_>| {
            own.intersection(other).count() * 100 / own.len().max(other.len()).max(1)
        };
        let candidates =
            new.iter().enumerate().filter(|(_, (at, _))| !by_name_only || same_name(*at));
        let best = candidates.map(|(slot, (at, other))| (share(other), same_name(*at), slot)).max();
        if let Some((50.., _, slot)) = best {
            let (at, _) = new.swap_remove(slot);
            (files[at].old_path, files[at].before) =
                (files[old].path.clone(), std::mem::take(&mut files[old].before));
        }
    }
    files.retain(|file| file.before.exists || file.after.exists);
    files
}
