//! Untracked files that checks leave behind, which are no part of anyone's work.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::{Repo, Snapshot};
use crate::model::Result;
use crate::store::Record;
use crate::sys::{files, git::path_of};

/// Each file with its size and time when a check last ended. Any other means that someone edited it.
#[derive(Default, Serialize, Deserialize)]
pub struct Artifacts(BTreeMap<String, String>);

impl Record for Artifacts {
    type Key = str;
    const KIND: &'static str = "litter";
}

/// Tools leave these whoever starts them, and agents run tests outside any check.
const CACHES: [&str; 7] = [
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".coverage",
    ".DS_Store",
    "node_modules",
];

/// In place of a size and a time: alfred itself writes this file, whenever it likes.
const OWN_OUTPUT: &str = "output";

impl Repo {
    /// Keeps a file that the user asked alfred to write, such as a report, out of every change.
    pub fn leave_out(&self, output: &std::path::Path) -> Result<()> {
        let Some(path) = self.relative(output) else { return Ok(()) };
        self.store.update(self.key().as_str(), |Artifacts(known)| {
            known.insert(path, OWN_OUTPUT.into());
        })
    }
}

impl Artifacts {
    /// The artifacts that are known in this checkout.
    pub fn load(repo: &Repo) -> Result<Self> {
        repo.store.read(repo.key().as_str())
    }

    /// Those of the untracked files that are artifacts, and that nobody has edited since.
    pub fn unedited(&self, repo: &Repo, untracked: &BTreeSet<BString>) -> BTreeSet<BString> {
        let is_unedited = |path: &BString| {
            self.0
                .get(&path.to_string())
                .is_some_and(|was| was == OWN_OUTPUT || *was == stamp(repo, path))
        };
        untracked
            .iter()
            .filter(|path| is_always_artifact(repo, path) || is_unedited(path))
            .cloned()
            .collect()
    }

    /// The artifacts once a check has ended: the known ones, and what appeared since `before`.
    pub fn after_check(
        repo: &Repo,
        before: &Snapshot,
        untracked: &BTreeSet<BString>,
        remember: bool,
    ) -> Result<BTreeSet<BString>> {
        let sort_out = |known: &mut Self| {
            let mut artifacts = known.unedited(repo, untracked);
            // So is a former artifact or a report that the check wrote anew.
            let rewritten = |path: &BString| {
                (known.0.contains_key(&path.to_string()) || looks_like_output(path))
                    && repo
                        .root
                        .join(path_of(path))
                        .symlink_metadata()
                        .and_then(|file| file.modified())
                        .ok()
                        > before.taken
            };
            let fresh = untracked.iter().filter(|path| !artifacts.contains(*path));
            let fresh: Vec<BString> = fresh
                .filter(|path| before.files.get(path).is_none() || rewritten(path))
                .cloned()
                .collect();
            known.0.retain(|path, _| untracked.contains(path.as_bytes().as_bstr()));
            known.0.extend(fresh.iter().map(|path| (path.to_string(), stamp(repo, path))));
            artifacts.extend(fresh);
            artifacts
        };
        if remember && !untracked.is_empty() {
            repo.store.update(repo.key().as_str(), sort_out)
        } else {
            Ok(sort_out(&mut Self::load(repo)?))
        }
    }
}

fn is_always_artifact(repo: &Repo, path: &BString) -> bool {
    let (test, scanners) = (&repo.config.test, &repo.config.security.scanner);
    let mut reports = [&test.report, &test.coverage]
        .into_iter()
        .chain(scanners.iter().map(|scanner| &scanner.report))
        .flatten();
    let is_cache = |name: &[u8]| {
        CACHES.iter().any(|cache| cache.as_bytes() == name)
            || name.starts_with_str(files::TEMPORARY_PREFIX)
    };
    path.split_str("/").any(is_cache)
        || reports.any(|report| report.trim_start_matches("./") == path)
}

fn looks_like_output(path: &BString) -> bool {
    const DIRS: [&str; 6] = ["build", "dist", "target", "coverage", "htmlcov", "reports"];
    const ENDINGS: [&str; 9] =
        [".xml", ".json", ".log", ".lcov", ".info", ".out", ".html", ".db", ".tsbuildinfo"];
    path.split_str("/").any(|name| DIRS.iter().any(|dir| dir.as_bytes() == name))
        || ENDINGS.iter().any(|end| path.ends_with_str(end))
}

fn stamp(repo: &Repo, path: &BString) -> String {
    let metadata = repo.root.join(path_of(path)).symlink_metadata();
    metadata
        .map(|file| format!("{} {}.{}", file.len(), file.mtime(), file.mtime_nsec()))
        .unwrap_or_default()
}
