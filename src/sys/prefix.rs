//! Where a project lies in its repository. git names files from the top, and alfred from the project.

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

/// A project's directory from the top of its checkout, such as `services/api/`. Empty at the top.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prefix(String);

impl Prefix {
    /// Of `root`, which lies in `top`.
    pub fn between(top: &Path, root: &Path) -> Self {
        let inside = root.strip_prefix(top).unwrap_or(Path::new(""));
        Self(inside.iter().map(|name| format!("{}/", name.to_string_lossy())).collect())
    }

    /// With a `/` at its end, unless it is empty.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the project is the whole repository.
    pub fn is_top(&self) -> bool {
        self.0.is_empty()
    }

    /// The project's directory in the checkout at `top`.
    pub fn root_in(&self, top: &Path) -> PathBuf {
        let mut root = top.to_owned();
        root.extend(self.0.split_terminator('/'));
        root
    }

    /// The top of the checkout in which the project is at `root`.
    pub fn top_of<'a>(&self, root: &'a Path) -> &'a Path {
        root.ancestors().nth(self.0.matches('/').count()).unwrap_or(root)
    }

    /// A path from the top, as the project names it. One that lies outside starts with `../`.
    pub fn to_project(&self, mut path: &[u8]) -> BString {
        let mut dirs = self.0.split_inclusive('/').peekable();
        while let Some(dir) = dirs.next_if(|dir| path.starts_with(dir.as_bytes())) {
            path = &path[dir.len()..];
        }
        let mut named = BString::from("../".repeat(dirs.count()));
        named.extend_from_slice(path);
        named
    }

    /// A path of the project's, from the top.
    pub fn to_top(&self, path: impl AsRef<[u8]>) -> BString {
        let (mut dirs, mut path) = (Vec::from_iter(self.0.split_inclusive('/')), path.as_ref());
        while path.starts_with_str("../") && dirs.pop().is_some() {
            path = &path[3..];
        }
        [dirs.concat().as_bytes(), path].concat().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_named_from_the_project_and_back() {
        for (root, from_top, from_project) in [
            ("/r", "a/b.py", "a/b.py"),
            ("/r/svc", "svc/a/b.py", "a/b.py"),
            ("/r/svc", "svc2/b.py", "../svc2/b.py"),
            ("/r/apps/api", "apps/web/b.py", "../web/b.py"),
            ("/r/apps/api", "api/b.py", "../../api/b.py"),
            ("/r/apps/api", "Cargo.lock", "../../Cargo.lock"),
        ] {
            let prefix = Prefix::between(Path::new("/r"), Path::new(root));
            assert_eq!(prefix.to_project(from_top.as_bytes()), from_project);
            assert_eq!(prefix.to_top(from_project), from_top);
            assert_eq!(prefix.root_in(prefix.top_of(Path::new(root))), Path::new(root));
        }
    }
}
