//! Untracked files that checks leave behind, which are no part of anyone's work.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::worktree::own_store;
use super::{Repo, Snapshot};
use crate::check::Check;
use crate::model::Result;
use crate::store::Record;
use crate::sys::files;
use crate::sys::git::path_of;

/// Each file with its size and time when a check last ended. Any other means that someone edited it.
#[derive(Clone, Default, Serialize, Deserialize)]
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
        own_store(self).update(self.key().as_str(), |Artifacts(known)| {
            known.insert(path, OWN_OUTPUT.into());
        })
    }

    /// Everything in this checkout that is no part of its tree: ignored files, artifacts and
    /// nested repositories.
    pub(super) fn entries_beside(&self, snapshot: &Snapshot) -> Result<BTreeSet<String>> {
        let mut entries = self.ignored_entries()?;
        entries.extend(snapshot.artifacts.iter().chain(&snapshot.nested).map(ToString::to_string));
        Ok(entries)
    }

    /// Whether this checkout holds nothing beside its tree that a command could use.
    pub fn has_only_its_tree(&self, snapshot: &Snapshot) -> Result<bool> {
        let others = self.entries_beside(snapshot)?;
        let is_mere_cache = |name: &str| name != "node_modules" && CACHES.contains(&name);
        Ok(others.iter().all(|path| path.split('/').any(is_mere_cache)))
    }
}

impl Artifacts {
    /// The artifacts that are known in this checkout.
    pub fn load(repo: &Repo) -> Result<Self> {
        own_store(repo).read(repo.key().as_str())
    }

    /// Those of the untracked files that are artifacts, and that nobody has edited since.
    pub fn unedited(
        &self,
        repo: &Repo,
        untracked: &BTreeSet<BString>,
    ) -> Result<BTreeSet<BString>> {
        let mut artifacts = BTreeSet::new();
        for path in untracked {
            let noted = self.0.get(&path.to_string());
            if noted.is_some_and(|was| was == OWN_OUTPUT || *was == stamp(repo, path))
                || is_always_artifact(repo, path)
                || stands_for_ignored_directory(repo, path)?
            {
                artifacts.insert(path.clone());
            }
        }
        Ok(artifacts)
    }

    /// The artifacts once checks have ended: the known ones, and what appeared since `before`.
    /// A file that was there before is someone's work, whatever a check does to it, unless an
    /// earlier check made it or this one names it as its output.
    pub fn after_check(
        repo: &Repo,
        before: &Snapshot,
        checks: &[Check],
        untracked: &BTreeSet<BString>,
        remember: bool,
    ) -> Result<BTreeSet<BString>> {
        let sort_out = |known: &mut Self| {
            let mut artifacts = known.unedited(repo, untracked)?;
            let is_output = |path: &BString| {
                let name = path.to_string();
                (known.0.contains_key(&name)
                    || checks.iter().any(|it| writes(&it.command.text, &name)))
                    && before.written.get(path).is_some_and(|was| changed_at(repo, path) != *was)
            };
            let fresh = untracked.difference(&artifacts);
            let fresh: Vec<BString> = fresh
                .filter(|path| before.files.get(path).is_none() || is_output(path))
                .cloned()
                .collect();
            known.0.retain(|path, _| untracked.contains(path.as_bytes().as_bstr()));
            known.0.extend(fresh.iter().map(|path| (path.to_string(), stamp(repo, path))));
            artifacts.extend(fresh);
            Ok(artifacts)
        };
        if remember && !untracked.is_empty() {
            own_store(repo).try_update(repo.key().as_str(), sort_out)
        } else {
            sort_out(&mut Self::load(repo)?)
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

/// Whether a command says that it writes this file from nothing.
fn writes(command: &str, path: &str) -> bool {
    let output = crate::regex!(
        r#"(?:[^>]> *|-(?:junit[a-z-]*|outputFile|coverprofile|log-file)[= ])["']?(?:\./)?([^\s"';&|)]+)"#
    );
    output.captures_iter(command).any(|found| &found[1] == path)
}

/// When a file was last written. Unlike its time of modification, no program can set this.
pub(super) fn changed_at(repo: &Repo, path: &BString) -> Option<std::time::SystemTime> {
    let file = repo.root.join(path_of(path)).symlink_metadata().ok()?;
    let since = std::time::Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec() as u32);
    Some(std::time::UNIX_EPOCH + since)
}

/// The pattern `.venv/` does not match a symlink of that name, though it is meant to.
fn stands_for_ignored_directory(repo: &Repo, path: &BString) -> Result<bool> {
    let full = repo.root.join(path_of(path));
    if !full.is_symlink() || full.is_file() {
        return Ok(false);
    }
    // git does not answer for a path through a symlink, so it is asked in a tree without one.
    let (scratch, path) = (files::temp_dir()?, repo.git.prefix.to_top(path));
    for dir in path_of(&path).ancestors().skip(1) {
        let patterns = dir.join(".gitignore");
        if repo.top().join(&patterns).is_file() {
            files::copy(&repo.top().join(&patterns), &scratch.path().join(&patterns))?;
        }
    }
    let git = crate::sys::git::Git::at(scratch.path());
    let call = git
        .call("--git-dir")
        .arg(&repo.git_dir)
        .words("--work-tree . check-ignore --no-index -z --stdin");
    Ok(call.stdin_paths([[b"./", path.as_bytes(), b"/"].concat()]).answer()?.is_some())
}

fn stamp(repo: &Repo, path: &BString) -> String {
    let metadata = repo.root.join(path_of(path)).symlink_metadata();
    metadata
        .map(|file| format!("{} {}.{}", file.len(), file.mtime(), file.mtime_nsec()))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_command_names_its_output_by_a_redirection_or_a_report_flag() {
        for (command, writes) in [
            ("make test > out.json && true", true),
            ("make test >./out.json", true),
            ("pytest --junitxml=out.json", true),
            ("vitest --outputFile 'out.json'", true),
            ("echo more >> out.json", false),
            ("prettier --write out.json", false),
            ("jq . out.json > tmp && mv tmp out.json", false),
        ] {
            assert_eq!(super::writes(command, "out.json"), writes, "{command}");
        }
    }
}
