//! The files of a commit, an index or a working tree, by content.

use std::collections::BTreeMap;

use bstr::{BStr, BString, ByteSlice};

use super::PlanFiles;
use crate::model::{Fingerprint, Result, text};
use crate::sys::git::{Git, split_fields};

/// One entry of a tree: its mode and its object's id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Blob {
    pub mode: u32,
    pub id: String,
}

impl Blob {
    /// The mode of an ordinary file.
    pub const FILE: u32 = 0o100644;
    /// The mode of an executable file.
    pub const PROGRAM: u32 = 0o100755;
    /// The mode of a symbolic link.
    pub const SYMLINK: u32 = 0o120000;
    /// The mode of a submodule.
    pub const SUBMODULE: u32 = 0o160000;

    /// `None` for git's all-zero mode, which means no file.
    pub fn parse(mode: &[u8], id: &[u8]) -> Option<Self> {
        let mode = parse_mode(mode)?;
        Some(Self { mode, id: id.to_str().ok()?.to_owned() })
    }

    /// As `git update-index --index-info` reads it.
    pub fn index_entry(&self, git: &Git, path: &BString) -> Vec<u8> {
        [format!("{:o} {}\t", self.mode, self.id).as_bytes(), &git.prefix.to_top(path)].concat()
    }

    /// Whether it is a file, and no link or submodule.
    pub fn is_file(&self) -> bool {
        matches!(self.mode, Self::FILE | Self::PROGRAM)
    }
}

pub(super) fn parse_mode(octal: &[u8]) -> Option<u32> {
    u32::from_str_radix(octal.to_str().ok()?, 8).ok().filter(|mode| *mode != 0)
}

/// Every path of a tree, with its entry.
#[derive(Clone, Debug, Default)]
pub struct Tree(pub BTreeMap<BString, Blob>);

/// An index entry whose edits `git status` does not report.
pub(super) struct Masked {
    pub path: BString,
    pub skip_worktree: bool,
}

/// The words and the path in a line of a listing; `None` for a plan's file.
fn split_entry<'a>(
    git: &Git,
    line: &'a BStr,
    plan_files: &PlanFiles,
) -> Option<(&'a [u8], BString)> {
    let (words, path) = line.split_once_str("\t")?;
    Some((words, git.prefix.to_project(path))).filter(|(_, path)| !plan_files.holds(path))
}

impl Tree {
    /// The tree of a commit, without its plan files.
    pub fn of_commit(git: &Git, commit: &str, plan_files: &PlanFiles) -> Result<Self> {
        let listing = git.call("ls-tree -r -z --full-tree").arg(commit).bytes()?;
        let entry = |line: &BStr| {
            let (words, path) = split_entry(git, line, plan_files)?;
            let mut words = words.split_str(" ");
            Some((path, Blob::parse(words.next()?, words.nth(1)?)?))
        };
        Ok(Self(split_fields(&listing).filter_map(entry).collect()))
    }

    /// What is staged. Inside a git hook that is the index being committed.
    pub fn staged(git: &Git, plan_files: &PlanFiles) -> Result<Self> {
        let mut call = git.call("ls-files -z --stage -v").at_top();
        if let Some(index) = std::env::var_os("GIT_INDEX_FILE") {
            call = call.env("GIT_INDEX_FILE", index);
        }
        Ok(Self::read_index(git, &call.bytes()?, plan_files).0)
    }

    pub(super) fn of_index(git: &Git, plan_files: &PlanFiles) -> Result<(Self, Vec<Masked>)> {
        Ok(Self::read_index(git, &git.call("ls-files -z --stage -v").at_top().bytes()?, plan_files))
    }

    fn read_index(git: &Git, listing: &[u8], plan_files: &PlanFiles) -> (Self, Vec<Masked>) {
        let mut masked = Vec::new();
        let entry = |line: &BStr| {
            let (words, path) = split_entry(git, line, plan_files)?;
            let mut words = words.split(|byte| *byte == b' ');
            let tag = *words.next()?.first()?;
            if tag == b'S' || tag.is_ascii_lowercase() {
                masked.push(Masked {
                    path: path.clone(),
                    skip_worktree: tag.eq_ignore_ascii_case(&b's'),
                });
            }
            Some((path, Blob::parse(words.next()?, words.next()?)?))
        };
        (Self(split_fields(listing).filter_map(entry).collect()), masked)
    }

    /// The same for the same content, whether it is committed, staged or neither.
    pub fn fingerprint(&self) -> Fingerprint {
        let mut bytes = Vec::with_capacity(self.0.len() * 96);
        for (path, blob) in &self.0 {
            for part in
                [path.as_bytes(), b"\0", &blob.mode.to_be_bytes(), blob.id.as_bytes(), b"\0"]
            {
                bytes.extend_from_slice(part);
            }
        }
        Fingerprint::new(text::digest(bytes))
    }

    /// The entry at a path.
    pub fn get(&self, path: impl AsRef<[u8]>) -> Option<&Blob> {
        self.0.get(path.as_ref().as_bstr())
    }

    /// The paths at which two trees differ, in order.
    pub fn differences<'a>(&'a self, other: &'a Self) -> Vec<&'a BString> {
        let (mut paths, mut theirs) = (Vec::new(), other.0.iter().peekable());
        for (path, blob) in &self.0 {
            while let Some((added, _)) = theirs.next_if(|(next, _)| *next < path) {
                paths.push(added);
            }
            if theirs.next_if(|(next, _)| *next == path).is_none_or(|(_, same)| same != blob) {
                paths.push(path);
            }
        }
        paths.extend(theirs.map(|(added, _)| added));
        paths
    }
}
