//! A second place for a pool. Some tools pass over every file with a hidden directory anywhere in its
//! path, such as `~/.cache`, and so find no test in the usual one.

use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::model::{Code, Error, OrIo, Result};
use crate::sys::files;

/// The pool that stands for `usual`, once that has been chosen.
pub fn pool(usual: &Path) -> Result<Option<PathBuf>> {
    if !choice(usual).exists() {
        return Ok(None);
    }
    let (dir, user) = (directory(), rustix::process::geteuid().as_raw());
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&dir).or_io("create", &dir)?;
    if files::metadata(&dir)?.is_none_or(|it| !it.is_dir() || it.uid() != user) {
        let message = format!("{} is not yours, so no worktree can go there", dir.display());
        return Err(Error::new(Code::Setup, message).hint("set TMPDIR to a directory of your own"));
    }
    let depth = usual.components().count().saturating_sub(2);
    Ok(Some(dir.join(PathBuf::from_iter(usual.components().skip(depth)))))
}

/// Chooses it for the user's `checkout`, or takes that back. False when that would change nothing.
pub fn choose(usual: &Path, checkout: &Path, is_chosen: bool) -> Result<bool> {
    let is_hidden = |path: &Path| path.iter().any(|it| it.as_encoded_bytes().starts_with(b"."));
    if !is_chosen {
        return files::remove(&choice(usual)).map(|()| true);
    }
    let differs = is_hidden(usual) && !is_hidden(checkout) && !is_hidden(&directory());
    if !differs || choice(usual).exists() {
        return Ok(false);
    }
    files::write_unsynced(&choice(usual), "").map(|()| true)
}

fn choice(usual: &Path) -> PathBuf {
    usual.with_extension("unhidden")
}

fn directory() -> PathBuf {
    let name = format!("alfred-{}", rustix::process::geteuid().as_raw());
    files::resolve(&std::env::temp_dir()).join(name)
}
