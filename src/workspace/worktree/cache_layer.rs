//! A worktree's own copy of one of the user's caches, made of links.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::pool::own_store;
use crate::model::{OrIo, Result};
use crate::sys::files;
use crate::sys::git::path_of;
use crate::sys::listing::{self, Visit};
use crate::sys::scratch_dir::ScratchDir;
use crate::workspace::Repo;

/// Where the worktree `copy` has them.
pub fn directory(copy: &Repo) -> PathBuf {
    own_store(copy).dir.join("caches")
}

/// Gives `own` a link to each file of the user's cache. So it is as warm as theirs, and what a run
/// adds to it stays there.
pub fn follow(theirs: &Path, own: &Path) -> Result<()> {
    let stamp = own.with_extension("followed");
    let since = files::metadata(&stamp)?.and_then(|it| it.modified().ok());
    let now = SystemTime::now() - files::CLOCK_LAG;
    link_new_files(theirs, own, since.unwrap_or(SystemTime::UNIX_EPOCH))?;
    files::touch(&stamp, now)
}

fn link_new_files(theirs: &Path, own: &Path, since: SystemTime) -> Result<()> {
    let Ok(entries) = std::fs::read_dir(theirs) else { return Ok(()) };
    let links_whole = holds_archives(theirs);
    let is_dir =
        |it: &std::fs::DirEntry| !links_whole && it.file_type().is_ok_and(|it| it.is_dir());
    let (dirs, others): (Vec<_>, Vec<_>) = entries.flatten().partition(is_dir);
    if theirs.metadata().and_then(|it| it.modified()).is_ok_and(|time| time >= since) {
        std::fs::create_dir_all(own).or_io("create", own)?;
        let held = files::entries(own);
        for gone in held.iter().filter(|it| it.is_symlink() && !it.exists()) {
            files::remove(gone)?;
        }
        let held: HashSet<_> = held.iter().filter_map(|it| it.file_name()).collect();
        let is_rewritten = crate::regex!(
            r"^\.|\.(?:lock|lck|lastUpdated)$|^(?:trim\.txt|resolver-status\.properties)$"
        );
        for entry in others.iter().filter(|it| !held.contains(&*it.file_name())) {
            if !is_rewritten.is_match(&entry.file_name().to_string_lossy()) {
                let link = own.join(entry.file_name());
                std::os::unix::fs::symlink(entry.path(), &link).or_io("create", &link)?;
            }
        }
    }
    for dir in dirs {
        let inner = own.join(dir.file_name());
        // A run may have left a link of its own there, and nothing is written through one.
        if !inner.is_symlink() && !inner.is_file() {
            link_new_files(&dir.path(), &inner, since)?;
        }
    }
    Ok(())
}

/// uv's unpacked wheels may have a million files, and most runs install none. So each is one link,
/// until [`open_archives`].
fn holds_archives(dir: &Path) -> bool {
    files::name_of(dir).starts_with("archive-v")
}

/// uv cannot install from a link to a directory. This links the files of each archive that a failed
/// run in the worktree `copy` has complained of, and says whether there was one.
pub fn open_archives(copy: &Repo, output: &str) -> Result<bool> {
    let (caches, mut has_opened) = (directory(copy), false);
    for name in crate::regex!(r"uv/(archive-v[0-9]+/[\w-]+)").captures_iter(output) {
        let (own, target) = (Path::new(&name[0]), caches.join(&name[0]).read_link());
        let Some(theirs) = target.ok().filter(|it| it.ends_with(&name[1])) else { continue };
        let dir = ScratchDir::open(&caches)?.starting_at(own);
        dir.create_dir("".as_ref())?;
        let files = listing::list(&theirs, &|_, is_dir| match is_dir {
            true => Visit::Enter,
            false => Visit::List,
        })?;
        files.keys().try_for_each(|it| dir.link(&theirs.join(path_of(it)), path_of(it)))?;
        has_opened = true;
    }
    Ok(has_opened)
}
