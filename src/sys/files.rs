//! Bounded reads, atomic writes and locks.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use crate::model::{Code, Error, OrIo, Result};

/// A mebibyte.
pub const MIB: u64 = 1 << 20;
/// A file's time comes from a clock that lags the system's by up to this: two ticks of the kernel's
/// timer and a margin, at the usual 250 a second.
pub const CLOCK_LAG: std::time::Duration = std::time::Duration::from_millis(12);
/// The byte order mark, with which some editors start a file.
pub const BOM: char = '\u{feff}';

/// The text of a file exactly as it stands, or `None` when there is no such file.
pub fn read_exact(path: &Path, limit: u64) -> Result<Option<String>> {
    match fs::metadata(path) {
        Err(cause) if is_absent(&cause) => Ok(None),
        Ok(metadata) if !metadata.is_file() => {
            Err(Error::new(Code::BadInput, format!("{} is not a regular file", path.display())))
        }
        _ => read_from(File::open(path).or_io("read", path)?, path, limit).map(Some),
    }
}

/// The text of a file without its byte order mark, or `None` when there is no such file.
pub fn read(path: &Path, limit: u64) -> Result<Option<String>> {
    Ok(read_exact(path, limit)?.map(|text| text.trim_start_matches(BOM).to_owned()))
}

/// The text of a file that the user named; `-` is standard input.
pub fn read_input(path: &Path, limit: u64) -> Result<String> {
    let text = match path.to_str() {
        Some("-") => read_from(std::io::stdin(), Path::new("standard input"), limit)?,
        _ => read_from(File::open(path).or_io("read", path)?, path, limit)?,
    };
    Ok(text.trim_start_matches(BOM).to_owned())
}

fn read_from(source: impl Read, name: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(limit + 1).read_to_end(&mut bytes).or_io("read", name)?;
    let refuse = |why: String| Error::new(Code::BadInput, format!("{} {why}", name.display()));
    if bytes.len() as u64 > limit {
        return Err(refuse(format!("is larger than the limit of {} MiB", limit / MIB)));
    }
    String::from_utf8(bytes)
        .map_err(|cause| refuse(format!("is not UTF-8 text: {cause}")).hint("save it as UTF-8"))
}

/// Replaces a file whole or not at all. A symlink stays, and its target is written.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    replace(path, content.as_ref(), File::sync_data)
}

/// As [`write`], for what need not survive a power cut.
pub fn write_unsynced(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    replace(path, content.as_ref(), |_| Ok(()))
}

fn replace(path: &Path, content: &[u8], sync: fn(&File) -> std::io::Result<()>) -> Result<()> {
    let target = follow_links(path);
    let dir = target.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(dir).or_io("create", dir)?;
    let attempt = || {
        let mut builder = tempfile::Builder::new();
        builder.prefix(TEMPORARY_PREFIX).permissions(fs::Permissions::from_mode(0o666));
        let mut file = builder.tempfile_in(dir)?;
        if let Ok(metadata) = fs::metadata(&target) {
            file.as_file().set_permissions(metadata.permissions())?;
        }
        file.write_all(content)?;
        sync(file.as_file())?;
        file.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    attempt().or_io("write", path)
}

/// Starts the name of a file that [`write`] has not moved into place yet.
pub const TEMPORARY_PREFIX: &str = ".alfred-tmp-";

/// Unlike `canonicalize`, this also follows a link whose target is not there yet.
fn follow_links(path: &Path) -> PathBuf {
    let next = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(40).last().unwrap_or_default()
}

/// An absolute path without symlinks, `.` or `..`, whether or not its end exists.
pub fn resolve(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    let parent = path.parent().map(|p| if p.as_os_str().is_empty() { Path::new(".") } else { p });
    match (parent.map(resolve), path.components().next_back()) {
        (Some(dir), Some(Component::Normal(name))) => dir.join(name),
        (Some(dir), Some(Component::ParentDir)) => dir.parent().unwrap_or(&dir).to_owned(),
        _ => path.to_owned(),
    }
}

/// Removes a file or a whole directory; it is fine if there is none.
pub fn remove(path: &Path) -> Result<()> {
    match metadata(path)? {
        None => Ok(()),
        Some(found) if !found.is_dir() => fs::remove_file(path).or_io("remove", path),
        Some(_) => fs::remove_dir_all(path).or_else(|_| {
            // Go's module cache and its like make their directories read-only.
            make_writable(path);
            fs::remove_dir_all(path).or_io("remove", path)
        }),
    }
}

/// Lets the owner of a directory list it and write in it.
pub fn make_accessible(dir: &Path) {
    if let Ok(mode) = dir.metadata().map(|it| it.permissions().mode()) {
        let _ = fs::set_permissions(dir, fs::Permissions::from_mode(mode | 0o700));
    }
}

fn make_writable(dir: &Path) {
    make_accessible(dir);
    for inner in entries(dir).iter().filter(|it| it.is_dir() && !it.is_symlink()) {
        make_writable(inner);
    }
}

/// As [`write_unsynced`], for a file that is to be run.
pub fn write_program(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_unsynced(path, content)?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).or_io("write", path)
}

/// As [`copy`], and keeps the file's time. A copy with that size and time is left alone.
pub fn copy_with_time(from: &Path, to: &Path) -> Result<()> {
    let original = fs::symlink_metadata(from).or_io("copy", from)?;
    let time = original.modified().or_io("copy", from)?;
    let is_same = |own: fs::Metadata| {
        own.len() == original.len()
            && own.permissions() == original.permissions()
            && own.modified().ok() == Some(time)
    };
    if metadata(to)?.is_some_and(is_same) {
        return Ok(());
    }
    copy(from, to)?;
    if original.is_file() {
        File::open(to).and_then(|file| file.set_modified(time)).or_io("write", to)?;
    }
    Ok(())
}

/// The error for a directory that something was to run in, and that has been deleted.
pub fn require_dir(dir: &Path) -> Result<()> {
    if dir.is_dir() {
        return Ok(());
    }
    Err(Error::new(
        Code::Setup,
        format!("the checkout {} was deleted while alfred used it", dir.display()),
    )
    .hint("if that was in a cache that got cleared, the same command carries on"))
}

/// Copies a file with its mode, or a symlink as a symlink.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    remove(to)?;
    to.parent().map_or(Ok(()), fs::create_dir_all).or_io("create", to)?;
    match fs::read_link(from) {
        Ok(target) => std::os::unix::fs::symlink(target, to),
        Err(_) => fs::copy(from, to).map(drop),
    }
    .or_io("copy", from)
}

/// Whether an error says that there is no such file, as opposed to one that cannot be reached.
pub fn is_absent(cause: &std::io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// What a path itself is, without following a link; `None` when nothing is there.
pub fn metadata(path: &Path) -> Result<Option<fs::Metadata>> {
    match fs::symlink_metadata(path) {
        Err(cause) if is_absent(&cause) => Ok(None),
        found => found.map(Some).or_io("read", path),
    }
}

/// The entries of a directory in order of name; none when there is no such directory.
pub fn list(dir: &Path) -> Result<Vec<PathBuf>> {
    let listing = match fs::read_dir(dir) {
        Err(cause) if is_absent(&cause) => return Ok(Vec::new()),
        listing => listing.or_io("list", dir)?,
    };
    let mut paths = Vec::new();
    for entry in listing {
        paths.push(entry.or_io("list", dir)?.path());
    }
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(paths)
}

/// As [`list`], for tidying and the like, where a directory that cannot be listed may be passed over.
pub fn entries(dir: &Path) -> Vec<PathBuf> {
    list(dir).unwrap_or_default()
}

/// Sets a file's time, and makes the file if need be.
pub fn touch(path: &Path, time: std::time::SystemTime) -> Result<()> {
    Lock::open(path)?.set_modified(time).or_io("write", path)
}

/// The last part of a path.
pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// A directory that is removed when the value is dropped.
pub fn temp_dir() -> Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("alfred-").tempdir().or_io("write in", std::env::temp_dir())
}

/// An exclusive lock. The system frees it when its holder dies, so it is never stale.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// Takes the lock, waiting for it if need be.
    pub fn wait(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock().or_io("lock", path)?;
        Ok(Self(file))
    }

    /// `None` when another holds it.
    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        let file = Self::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause).or_io("lock", path),
        }
    }

    /// Whether some process holds the lock now.
    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|f| matches!(f.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// A handle that keeps the lock for as long as a child has it open.
    pub fn share(&self) -> Result<File> {
        self.0.try_clone().or_io("share", "a lock")
    }

    fn open(path: &Path) -> Result<File> {
        path.parent().map_or(Ok(()), fs::create_dir_all).or_io("create", path)?;
        File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)
            .or_io("open", path)
    }
}
