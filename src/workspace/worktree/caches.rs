//! What may stay beside a tree from one run to the next: installed packages, and the caches of tools
//! that notice by themselves when their input has changed. Paths are from the top of the checkout.

use std::path::Path;

use bstr::ByteSlice;

use crate::regex;
use crate::sys::git::path_of;

/// What runs next in a worktree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    SameTree,
    OtherTree,
}

const ANYWHERE: [&str; 16] = [
    ".mypy_cache",
    ".ruff_cache",
    ".eslintcache",
    ".gradle",
    ".yarn",
    ".pnp.cjs",
    ".pnp.loader.mjs",
    ".zig-cache",
    ".dart_tool",
    "CMakeCache.txt",
    "CMakeFiles",
    ".ninja_deps",
    ".ninja_log",
    "Cargo.lock",
    "uv.lock",
    ".rustc_info.json",
];
/// The name of a file, and the caches that lie beside it.
const BESIDE: [(&str, &[&str]); 6] = [
    // The programs at the top of a profile are only links, and those of a deleted target stay.
    (".cargo-lock", &[".cargo-lock", ".fingerprint", "build", "deps", "examples", "incremental"]),
    ("CMakeCache.txt", &["_deps"]),
    ("mix.exs", &["_build", "deps"]),
    ("dune-project", &["_build"]),
    ("Package.swift", &[".build"]),
    ("stack.yaml", &[".stack-work"]),
];

/// How the files end that an installer writes with each install.
pub const INSTALL_RECORDS: [&str; 6] = [
    "node_modules/.package-lock.json",
    "node_modules/.modules.yaml",
    "node_modules/.yarn-integrity",
    "node_modules/.yarn-state.yml",
    "vendor/composer/installed.json",
    ".dist-info/RECORD",
];

/// Whether an entry of the directory `top` is a cache that may stay.
pub fn is_cache(top: &Path, path: &[u8], next: Next) -> bool {
    if let Some(root) = install_root(path) {
        return path.get(root.len() + 1..).is_some_and(is_runners_cache)
            || path.ends_with(b"/__pycache__");
    }
    let name = path.rsplit_str("/").next().unwrap_or(path).to_str_lossy();
    let is_beside = |(marker, names): &(&str, &[&str])| {
        names.contains(&&*name) && top.join(path_of(path)).with_file_name(marker).exists()
    };
    // make and javac keep the output of a source that is gone, so theirs serves one tree only.
    let is_object = || regex!(r"\.(?:o|class)$|^maven-status$").is_match(&name);
    ANYWHERE.contains(&&*name)
        || [&b".next/cache"[..], b"vendor/bundle"].iter().any(|end| path.ends_with(end))
        || BESIDE.iter().any(is_beside)
        || (next == Next::SameTree && is_object())
}

/// Whether a path from a `node_modules` is where a runner keeps code that it has transformed.
pub fn is_runners_cache(path: &[u8]) -> bool {
    const CACHES: &str =
        r"^(?:\.vite(?:-temp|st)?|\.cache/(?:@babel|babel-loader|jiti|ts-node|webpack))$";
    path.starts_with(b".") && regex!(CACHES).is_match(&path.to_str_lossy())
}

/// The directory of installed packages that a path is, or lies in.
pub fn install_root(path: &[u8]) -> Option<&[u8]> {
    let (mut end, mut parent) = (0, &b""[..]);
    for name in path.split_str("/") {
        end += name.len();
        let is_root = matches!(name, b"node_modules" | b"venv" | b"vendor" | b".pixi")
            || name.starts_with(b".venv")
            || matches!(parent, b".tox" | b".nox");
        if is_root && !path[end..].starts_with(b"/bundle") {
            return Some(&path[..end]);
        }
        (end, parent) = (end + 1, name);
    }
    None
}

/// Whether this is a file of an installed package. Beside those, tox has its own, and pytest's cache.
pub fn is_package_file(path: &[u8]) -> bool {
    let Some(root) = install_root(path) else { return false };
    let mut dirs = ["/bin/", "/lib/", "/lib64/", "/include/", "/share/", "/etc/"].into_iter();
    !matches!(root.rsplit_str("/").nth(1), Some(b".tox" | b".nox"))
        || dirs.any(|dir| path[root.len()..].starts_with(dir.as_bytes()))
}

/// Whether an install may have made this. Otherwise the tests that followed it have.
pub fn is_installed(path: &[u8]) -> bool {
    let is_at_the_top = |root: &[u8]| path[root.len()..].find_iter("/").count() <= 1;
    is_package_file(path) || install_root(path).is_some_and(is_at_the_top)
}

/// Whether this is one of [`INSTALL_RECORDS`].
pub fn is_install_record(path: &[u8]) -> bool {
    INSTALL_RECORDS.iter().any(|end| path.ends_with(end.as_bytes())) && install_root(path).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::files;

    #[test]
    fn only_caches_that_invalidate_themselves_stay() {
        let top = files::temp_dir().unwrap();
        files::write_unsynced(&top.path().join("target/debug/.cargo-lock"), "").unwrap();
        for (path, on_the_same_tree, on_another) in [
            ("target/debug/deps", true, true),
            ("target/debug/shop", false, false),
            ("target/tmp", false, false),
            ("build", false, false),
            ("dist/cart.js", false, false),
            ("test.db", false, false),
            (".pytest_cache", false, false),
            ("shop/__pycache__", false, false),
            (".venv/lib/python3.12/site-packages/six/__pycache__", true, true),
            ("web/node_modules/.vite", true, true),
            ("node_modules/.prisma", false, false),
            ("node_modules/left-pad/Cargo.lock", false, false),
            ("vendor/bundle", true, true),
            ("build/CMakeFiles", true, true),
            ("cart.o", true, false),
            ("tsconfig.tsbuildinfo", false, false),
        ] {
            let stays = [Next::SameTree, Next::OtherTree]
                .map(|next| is_cache(top.path(), path.as_bytes(), next));
            assert_eq!(stays, [on_the_same_tree, on_another], "{path}");
        }
    }

    #[test]
    fn what_tox_notes_of_a_run_is_no_package() {
        for (path, of_a_package, installed) in [
            (".tox/py/lib/python3.12/site-packages/log/a.py", true, true),
            (".tox/py/log/1-commands[0].log", false, false),
            ("api/.tox/py/.pytest_cache/v/cache/nodeids", false, false),
            (".tox/py/.tox-info.json", false, true),
            (".nox/tests", false, true),
            ("node_modules/box/log/a.js", true, true),
            ("dist/a.js", false, false),
        ] {
            let found = [is_package_file, is_installed].map(|test| test(path.as_bytes()));
            assert_eq!(found, [of_a_package, installed], "{path}");
        }
    }

    #[test]
    fn installed_packages_are_known_by_their_directory() {
        for (path, root) in [
            ("web/node_modules/a/node_modules/b", Some("web/node_modules")),
            (".venv", Some(".venv")),
            (".tox/py312/bin/python", Some(".tox/py312")),
            (".tox", None),
            ("dist/a.js", None),
        ] {
            assert_eq!(install_root(path.as_bytes()), root.map(str::as_bytes), "{path}");
        }
    }
}
