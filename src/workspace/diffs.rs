//! Reads changed files a few at a time, so that memory does not grow with the size of a change.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bstr::BString;
use rayon::prelude::*;

use super::content::SIZE_LIMIT;
use super::similarity::Sketch;
use super::{Blob, Change, ChangedFile, Content, FileDiff, Flaw, Repo};
use crate::model::Result;
use crate::sys::files::{self, MIB};
use crate::sys::git::path_of;

/// Small files are read together up to this many bytes, which saves starting git for each.
const BATCH_BYTES: u64 = 4 * MIB;

/// Where one side of a file is to be read from.
#[derive(Clone, Debug)]
enum Side {
    Absent,
    Unreadable(Flaw),
    Stored { id: String, size: u64 },
    OnDisk { path: BString, size: u64 },
}

/// One changed file, not read yet.
#[derive(Clone, Debug)]
pub struct FilePair {
    pub path: String,
    /// Differs from `path` when the file was moved.
    pub old_path: String,
    before: Side,
    after: Side,
}

/// The files of a change, ready to be read.
#[derive(Clone, Debug)]
pub struct Diffs<'a> {
    repo: &'a Repo,
    /// Where the files that are on disk lie.
    root: PathBuf,
    pub files: Vec<FilePair>,
}

impl Side {
    fn size(&self) -> u64 {
        match self {
            Self::Stored { size, .. } | Self::OnDisk { size, .. } => *size,
            Self::Absent | Self::Unreadable(_) => 0,
        }
    }
}

impl FilePair {
    /// The bytes of both sides together.
    pub fn size(&self) -> u64 {
        self.before.size() + self.after.size()
    }

    /// Whether the base has the file.
    pub fn existed(&self) -> bool {
        !matches!(self.before, Side::Absent)
    }

    /// Whether the change leaves the file there.
    pub fn exists(&self) -> bool {
        !matches!(self.after, Side::Absent)
    }
}

impl Change {
    /// The changed files, of which one that was moved is a single entry.
    pub fn diffs<'a>(&self, repo: &'a Repo) -> Result<Diffs<'a>> {
        let mut diffs = Diffs::under(self.root(repo), repo, &self.files)?;
        diffs.pair_moves()?;
        Ok(diffs)
    }
}

impl<'a> Diffs<'a> {
    /// Finds out where each side of each file is, and how large.
    pub fn new(repo: &'a Repo, changed: &[ChangedFile]) -> Result<Self> {
        Self::under(&repo.root, repo, changed)
    }

    fn under(root: &Path, repo: &'a Repo, changed: &[ChangedFile]) -> Result<Self> {
        let mut on_disk = Vec::new();
        let mut stored: Vec<&Blob> = Vec::new();
        for file in changed {
            let found =
                if file.on_disk { files::metadata(&root.join(path_of(&file.path)))? } else { None };
            let size = found.filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
            stored.extend(&file.before);
            if size.is_none() {
                stored.extend(&file.after);
            }
            on_disk.push(size);
        }
        let ids: Vec<&str> =
            stored.iter().filter(|blob| blob.is_file()).map(|blob| blob.id.as_str()).collect();
        let sizes: HashMap<&str, u64> =
            ids.iter().copied().zip(repo.git.blob_sizes(&ids)?).collect();

        let side = |blob: Option<&Blob>, path: &BString, on_disk: Option<u64>| {
            let side = match (blob, on_disk) {
                (None, _) => Side::Absent,
                (Some(blob), _) if !blob.is_file() => Side::Unreadable(Flaw::NoFile),
                (Some(_), Some(size)) => Side::OnDisk { path: path.clone(), size },
                (Some(blob), None) => Side::Stored { id: blob.id.clone(), size: sizes[&*blob.id] },
            };
            if side.size() > SIZE_LIMIT { Side::Unreadable(Flaw::TooLarge) } else { side }
        };
        let pair = |(file, on_disk): (&ChangedFile, Option<u64>)| FilePair {
            path: file.path.to_string(),
            old_path: file.path.to_string(),
            before: side(file.before.as_ref(), &file.path, None),
            after: side(file.after.as_ref(), &file.path, on_disk),
        };
        Ok(Self {
            repo,
            root: root.to_owned(),
            files: changed.iter().zip(on_disk).map(pair).collect(),
        })
    }

    /// Those of the files that `keep` accepts.
    pub fn only(&self, keep: impl Fn(&FilePair) -> bool) -> Self {
        self.with_files(self.files.iter().filter(|file| keep(file)).cloned().collect())
    }

    /// These files of the same change.
    pub fn with_files(&self, files: Vec<FilePair>) -> Self {
        Self { repo: self.repo, root: self.root.clone(), files }
    }

    /// What `look` makes of each file, in order. A file's text is dropped once it has been looked at.
    pub fn map<T: Send>(&self, look: impl Fn(&FileDiff) -> T + Sync) -> Result<Vec<T>> {
        let mut seen = Vec::new();
        let mut rest = &self.files[..];
        while let Some(first) = rest.first() {
            let (mut count, mut bytes) = (1, first.size());
            while count < rest.len() && bytes + rest[count].size() <= BATCH_BYTES {
                bytes += rest[count].size();
                count += 1;
            }
            match &self.read(&rest[..count])?[..] {
                // On this thread, so that each large file reuses the memory of the one before.
                [only] => seen.push(look(only)),
                batch => seen.par_extend(batch.par_iter().map(&look)),
            }
            rest = &rest[count..];
        }
        Ok(seen)
    }

    fn read(&self, batch: &[FilePair]) -> Result<Vec<FileDiff>> {
        let mut stored = Vec::new();
        for side in batch.iter().flat_map(|file| [&file.before, &file.after]) {
            if let Side::Stored { id, size } = side {
                stored.push((id.as_str(), *size));
            }
        }
        let mut blobs = self.repo.git.blobs(&stored)?.into_iter();
        let mut content = |side: &Side| match side {
            Side::Absent => Ok(Content::default()),
            Side::Unreadable(flaw) => Ok(Content::flawed(*flaw)),
            Side::Stored { .. } => Ok(Content::of(blobs.next().expect("one blob for each id"))),
            Side::OnDisk { path, .. } => Content::of_file(&self.root.join(path_of(path))),
        };
        let mut diffs = Vec::new();
        for file in batch {
            let (before, after) = (content(&file.before)?, content(&file.after)?);
            let mut diff = FileDiff::new(file.path.clone(), before, after);
            diff.old_path = file.old_path.clone();
            diffs.push(diff);
        }
        Ok(diffs)
    }

    /// Joins a deleted file with a new one that shares at least half of its lines.
    fn pair_moves(&mut self) -> Result<()> {
        let indices = |wanted: fn(&FilePair) -> bool| -> Vec<usize> {
            (0..self.files.len()).filter(|at| wanted(&self.files[*at])).collect()
        };
        let (gone, new) = (indices(|file| !file.exists()), indices(|file| !file.existed()));
        if gone.is_empty() || new.is_empty() {
            return Ok(());
        }
        let old_lines = self.only(|file| !file.exists()).map(|it| Sketch::of(&it.before.text))?;
        let new_lines = self.only(|file| !file.existed()).map(|it| Sketch::of(&it.after.text))?;
        // Among very many files only those of the same name are compared.
        let by_name_only = gone.len() * new.len() > 100_000;
        let mut unpaired: Vec<(usize, Sketch)> = new.into_iter().zip(new_lines).collect();
        for (old, lines) in gone.into_iter().zip(old_lines) {
            let name = |at: usize| self.files[at].path.rsplit('/').next();
            let mut best = None;
            for (slot, (at, other)) in unpaired.iter().enumerate() {
                let same_name = name(*at) == name(old);
                if same_name || !by_name_only {
                    best = best.max(Some((lines.percent_shared(other), same_name, slot)));
                }
            }
            if let Some((50.., _, slot)) = best {
                let (at, _) = unpaired.swap_remove(slot);
                self.files[at].old_path = self.files[old].path.clone();
                self.files[at].before =
                    std::mem::replace(&mut self.files[old].before, Side::Absent);
            }
        }
        self.files.retain(|file| file.existed() || file.exists());
        Ok(())
    }
}
