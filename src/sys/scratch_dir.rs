//! The one way to write in a scratch tree. A project's own symlinks lie in such a tree, and may lead
//! to the user's files, so no path here is ever followed through one.

use std::ffi::OsStr;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt};
use cap_std::fs::{Dir, OpenOptions};

use super::files;
use crate::model::{OrIo, Result};

/// A directory, and the place in it that relative paths start from.
pub struct ScratchDir {
    top: Dir,
    top_path: PathBuf,
    start: PathBuf,
}

impl ScratchDir {
    /// Opens `top`, and makes it if need be.
    pub fn open(top: &Path) -> Result<Self> {
        std::fs::create_dir_all(top).or_io("create", top)?;
        let dir = Dir::open_ambient_dir(top, cap_std::ambient_authority()).or_io("open", top)?;
        Ok(Self { top: dir, top_path: top.to_owned(), start: PathBuf::new() })
    }

    /// The same with paths relative to a directory inside it. `..` leads no further than the top.
    pub fn starting_at(self, start: impl Into<PathBuf>) -> Self {
        Self { start: start.into(), ..self }
    }

    /// Removes a file, a link or a directory. What lies behind a link is not there, and so stays.
    pub fn remove(&self, path: &Path) -> Result<()> {
        let names = self.names(path).or_io("remove", path)?;
        match self.parent(&names, false) {
            Ok(_) => files::remove(&self.top_path.join(PathBuf::from_iter(names))),
            Err(cause) if files::is_absent(&cause) => Ok(()),
            Err(cause) => Err(cause).or_io("remove", path),
        }
    }

    /// Writes a new file in place of whatever is there. A file that was executable stays so.
    pub fn write(&self, path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
        self.replace(path, |dir, name, was| {
            let mut file = create(dir, name)?;
            file.write_all(content.as_ref())?;
            was.map_or(Ok(()), |permissions| file.set_permissions(permissions))
        })
    }

    /// As [`Self::write`], for a file that is to be run.
    pub fn write_program(&self, path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
        self.replace(path, |dir, name, _| {
            let mut file = create(dir, name)?;
            file.write_all(content.as_ref())?;
            file.set_permissions(PermissionsExt::from_mode(0o755))
        })
    }

    /// Makes `path` a symlink, in place of whatever is there.
    pub fn link(&self, target: &Path, path: &Path) -> Result<()> {
        self.replace(path, |dir, name, _| dir.symlink_contents(target, name))
    }

    /// Makes `path` a real directory, and keeps one that is there.
    pub fn create_dir(&self, path: &Path) -> Result<()> {
        let create = || self.walk(&self.names(path)?, true);
        create().map(drop).or_io("create", path)
    }

    /// Copies a file with its mode, or a symlink as a symlink.
    pub fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        self.copy_file(from, to, false)
    }

    /// As [`Self::copy`], and keeps the file's time. A copy with that size and time is left alone.
    pub fn copy_with_time(&self, from: &Path, to: &Path) -> Result<()> {
        let original = from.symlink_metadata().or_io("copy", from)?;
        let stamp = |it: &std::fs::Metadata| (it.len(), it.permissions(), it.modified().ok());
        let own = self.open_file(to).and_then(|file| file.metadata());
        if own.is_ok_and(|own| stamp(&own) == stamp(&original)) {
            return Ok(());
        }
        self.copy_file(from, to, true)
    }

    /// Sets the time at which a file was last written.
    pub fn set_modified(&self, path: &Path, time: SystemTime) -> Result<()> {
        self.open_file(path).and_then(|file| file.set_modified(time)).or_io("touch", path)
    }

    fn copy_file(&self, from: &Path, to: &Path, keeps_time: bool) -> Result<()> {
        if let Ok(target) = from.read_link() {
            return self.link(&target, to);
        }
        let mut original = std::fs::File::open(from).or_io("copy", from)?;
        self.replace(to, |dir, name, _| {
            let (mut file, metadata) = (create(dir, name)?, original.metadata()?);
            io::copy(&mut original, &mut file)?;
            file.set_permissions(metadata.permissions())?;
            if keeps_time { file.set_modified(metadata.modified()?) } else { Ok(()) }
        })
    }

    fn open_file(&self, path: &Path) -> io::Result<std::fs::File> {
        use cap_fs_ext::OpenOptionsSyncExt;
        let names = self.names(path)?;
        let (dir, name) = self.parent(&names, false)?;
        let mut options = OpenOptions::new();
        options.read(true).nonblock(true).follow(FollowSymlinks::No);
        Ok(dir.open_with(name, &options)?.into_std())
    }

    /// Clears the place, and has `make` fill it. `make` is told the mode of a file that was there.
    fn replace(
        &self,
        path: &Path,
        make: impl FnOnce(&Dir, &OsStr, Option<std::fs::Permissions>) -> io::Result<()>,
    ) -> Result<()> {
        let names = self.names(path).or_io("write", path)?;
        let full = self.top_path.join(PathBuf::from_iter(&names));
        let (dir, name) = self.parent(&names, true).or_io("write", &full)?;
        let was = files::metadata(&full)?;
        if was.is_some() {
            files::remove(&full)?;
        }
        make(&dir, name, was.filter(|it| it.is_file()).map(|it| it.permissions()))
            .or_io("write", &full)
    }

    /// The names that lead from the top to `path`.
    fn names<'a>(&'a self, path: &'a Path) -> io::Result<Vec<&'a OsStr>> {
        let mut names = Vec::new();
        for part in self.start.components().chain(path.components()) {
            match part {
                Component::Normal(name) => names.push(name),
                Component::CurDir => {}
                Component::ParentDir if names.pop().is_some() => {}
                _ => return Err(io::Error::other("it lies outside the scratch tree")),
            }
        }
        Ok(names)
    }

    fn parent<'a>(&self, names: &[&'a OsStr], creates: bool) -> io::Result<(Dir, &'a OsStr)> {
        let (name, dirs) = names.split_last().ok_or(ErrorKind::IsADirectory)?;
        Ok((self.walk(dirs, creates)?, name))
    }

    /// With `creates`, a file or a link that stands where a directory should makes way for one.
    fn walk(&self, names: &[&OsStr], creates: bool) -> io::Result<Dir> {
        let mut dir = self.top.try_clone()?;
        for name in names {
            dir = match dir.open_dir_nofollow(name) {
                Ok(inner) => inner,
                Err(cause) if dir.symlink_metadata(name).is_ok_and(|it| it.is_dir()) => {
                    return Err(cause);
                }
                Err(_) if !creates => return Err(ErrorKind::NotFound.into()),
                Err(_) => {
                    // If this fails, so does what follows.
                    let _ = dir.remove_file(name);
                    dir.create_dir(name)?;
                    dir.open_dir_nofollow(name)?
                }
            };
        }
        Ok(dir)
    }
}

fn create(dir: &Dir, name: &OsStr) -> io::Result<std::fs::File> {
    Ok(dir.open_with(name, OpenOptions::new().write(true).create_new(true))?.into_std())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_behind_a_link_is_touched() {
        type Operation = fn(&ScratchDir, &Path, &Path) -> Result<()>;
        let operations: [Operation; 8] = [
            |tree, path, _| tree.remove(path),
            |tree, path, _| tree.write(path, "new"),
            |tree, path, _| tree.write_program(path, "new"),
            |tree, path, _| tree.create_dir(path),
            |tree, path, other| tree.link(other, path),
            |tree, path, other| tree.copy(other, path),
            |tree, path, other| tree.copy_with_time(other, path),
            |tree, path, _| tree.set_modified(path, SystemTime::UNIX_EPOCH),
        ];
        let paths = ["dir/a", "dir/new/a", "file", "../near/a", "../../real/a", "../sub/dir/a"];
        for (operation, path) in operations.iter().flat_map(|it| paths.map(|path| (it, path))) {
            let home = files::temp_dir().unwrap();
            let at = |name: &str| home.path().join(name);
            for name in ["real/a", "tree/kept/a", "tree/sub/x", "other"] {
                files::write_unsynced(&at(name), name).unwrap();
            }
            let links = [("real", "sub/dir"), ("real/a", "sub/file"), ("tree/kept", "near")];
            for (target, link) in links {
                std::os::unix::fs::symlink(at(target), at("tree").join(link)).unwrap();
            }
            let state = || {
                ["real", "tree/kept"].map(|dir| {
                    let file = at(dir).join("a").symlink_metadata().unwrap();
                    (files::entries(&at(dir)), file.len(), file.modified().unwrap())
                })
            };
            let before = state();
            let tree = ScratchDir::open(&at("tree")).unwrap().starting_at("sub");
            let _ = operation(&tree, Path::new(path), &at("other"));
            assert_eq!(state(), before, "{path}");
        }
    }

    #[test]
    fn a_link_makes_way_for_the_directory_that_a_file_needs() {
        let home = files::temp_dir().unwrap();
        let tree = ScratchDir::open(home.path()).unwrap();
        tree.link(Path::new("/nowhere"), Path::new("data")).unwrap();
        tree.write(Path::new("data/a.csv"), "1").unwrap();
        assert_eq!(std::fs::read_to_string(home.path().join("data/a.csv")).unwrap(), "1");
    }
}
