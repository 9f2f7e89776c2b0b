//! What a directory holds, exactly enough to tell later whether anything in it has changed.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use bstr::BString;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::files;
use super::git::path_of;
use super::scratch_dir::ScratchDir;
use crate::model::{OrIo, Result, text};

/// One entry, without its content.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Stamp {
    Dir,
    /// Its size, its time in nanoseconds, and its mode.
    File(u64, i64, u32),
    /// The digest of its target.
    Link(String),
    /// A socket, a pipe or a device.
    Special,
}

/// Entries by their path from the directory, so each directory comes before what it holds.
pub type Listing = BTreeMap<BString, Stamp>;

/// What to do with an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visit {
    List,
    /// Leave it out, and list what it holds.
    Enter,
    /// Leave it out, with all that it holds.
    Skip,
}

/// Lists `dir` without following any link in it. `choose` is told whether a path is a directory.
pub fn list(dir: &Path, choose: &(dyn Fn(&[u8], bool) -> Visit + Sync)) -> Result<Listing> {
    Ok(below(dir, b"", choose)?.into_iter().collect())
}

fn below(
    dir: &Path,
    prefix: &[u8],
    choose: &(dyn Fn(&[u8], bool) -> Visit + Sync),
) -> Result<Vec<(BString, Stamp)>> {
    let entries = match std::fs::read_dir(dir) {
        Err(cause) if files::is_absent(&cause) => return Ok(Vec::new()),
        entries => entries.or_io("list", dir)?,
    };
    let (mut found, mut inner) = (Vec::new(), Vec::new());
    for entry in entries {
        let entry = entry.or_io("list", dir)?;
        let path = [prefix, entry.file_name().as_bytes()].concat();
        let kind = entry.file_type().or_io("list", dir)?;
        let visit = choose(&path, kind.is_dir());
        if kind.is_dir() && visit != Visit::Skip {
            inner.push((entry.path(), [&path[..], b"/"].concat()));
        }
        if visit == Visit::List {
            match stamp(&entry, kind) {
                Err(cause) if files::is_absent(&cause) => {}
                stamp => found.push((path.into(), stamp.or_io("list", dir)?)),
            }
        }
    }
    let inner = inner.par_iter().map(|(dir, prefix)| below(dir, prefix, choose));
    found.extend(inner.collect::<Result<Vec<_>>>()?.into_iter().flatten());
    Ok(found)
}

fn stamp(entry: &std::fs::DirEntry, kind: std::fs::FileType) -> std::io::Result<Stamp> {
    Ok(if kind.is_dir() {
        Stamp::Dir
    } else if kind.is_symlink() {
        let digest = text::digest(entry.path().read_link()?.as_os_str().as_bytes());
        Stamp::Link(text::short(&digest).to_owned())
    } else if kind.is_file() {
        let file = entry.metadata()?;
        let time = file.mtime().wrapping_mul(1_000_000_000).wrapping_add(file.mtime_nsec());
        Stamp::File(file.len(), time, file.mode())
    } else {
        Stamp::Special
    })
}

/// Makes `to`, which holds `held`, a copy of what is `wanted` from `from`. Only what differs is
/// written. `check` is asked before each file whether to go on.
pub fn mirror(
    (from, wanted): (&Path, &Listing),
    (to, held): (&ScratchDir, &Listing),
    check: impl Fn() -> Result<()> + Sync,
) -> Result<()> {
    for path in held.keys().filter(|path| !wanted.contains_key(*path)) {
        to.remove(path_of(path))?;
    }
    let differing = wanted.iter().filter(|(path, stamp)| held.get(*path) != Some(stamp));
    let (dirs, others): (Vec<_>, Vec<_>) = differing.partition(|(_, stamp)| **stamp == Stamp::Dir);
    dirs.iter().try_for_each(|(path, _)| to.create_dir(path_of(path)))?;
    others.par_iter().filter(|(_, stamp)| **stamp != Stamp::Special).try_for_each(|(path, _)| {
        check()?;
        to.copy_with_time(&from.join(path_of(path)), path_of(path))
    })
}
