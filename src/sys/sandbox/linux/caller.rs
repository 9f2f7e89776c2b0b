//! The thread that waits in a call: its memory, its descriptors and its paths.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::seccomp::Request;
use crate::sys::files;

/// Looks at a thread through /proc.
pub struct Caller<'a>(pub &'a Request);

impl Caller<'_> {
    /// The argument with this index.
    pub fn arg(&self, index: usize) -> u64 {
        self.0.args[index]
    }

    fn proc(&self, name: impl AsRef<Path>) -> PathBuf {
        PathBuf::from(format!("/proc/{}", self.0.thread)).join(name)
    }

    /// The link that stands for the descriptor in this argument.
    pub fn descriptor(&self, index: usize) -> PathBuf {
        match self.arg(index) as i32 {
            libc::AT_FDCWD => self.proc("cwd"),
            fd => self.proc(format!("fd/{fd}")),
        }
    }

    /// Up to `length` bytes of its memory.
    pub fn read(&self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let count = std::fs::File::open(self.proc("mem"))?.read_at(&mut bytes, address)?;
        bytes.truncate(count);
        Ok(bytes)
    }

    /// The path in this argument, which is empty for a null pointer.
    pub fn path(&self, index: usize) -> io::Result<PathBuf> {
        if self.arg(index) == 0 {
            return Ok(PathBuf::new());
        }
        Ok(up_to_nul(&self.read(self.arg(index), libc::PATH_MAX as usize)?).into())
    }

    /// The file that `path` names for it, starting from the descriptor in the argument `dir`.
    pub fn resolve(&self, dir: Option<usize>, path: &Path, follows: bool) -> io::Result<PathBuf> {
        let own = |prefix| path.strip_prefix(prefix).ok();
        let full = if let Some(rest) = own("/proc/self").or(own("/proc/thread-self")) {
            self.proc(rest)
        } else if let Some(fd) = own("/dev/fd") {
            self.proc("fd").join(fd)
        } else if path.is_absolute() {
            path.to_owned()
        } else {
            let start = dir.map_or_else(|| self.proc("cwd"), |index| self.descriptor(index));
            if path.as_os_str().is_empty() {
                return start.read_link();
            }
            start.read_link()?.join(path)
        };
        Ok(match (full.parent(), full.file_name()) {
            (Some(parent), Some(name)) if !follows => files::resolve(parent).join(name),
            _ => files::resolve(&full),
        })
    }
}

/// A C string at the start of these bytes.
pub fn up_to_nul(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes.split(|byte| *byte == 0).next().unwrap_or_default())
}
