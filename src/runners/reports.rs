//! The JUnit reports at `[test] report`: a file, a directory or a glob.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use globset::GlobBuilder;

use super::junit;
use super::session::{Place, Session};
use crate::sys::files;

/// The reports as they were before a run. Only one that the run has written is evidence.
pub struct Reports {
    root: PathBuf,
    pattern: String,
    before: BTreeMap<PathBuf, SystemTime>,
}

impl Reports {
    /// Notes the reports that are there.
    pub fn watch(root: &Path, pattern: &str) -> Self {
        Self { root: root.to_owned(), pattern: pattern.to_owned(), before: find(root, pattern) }
    }

    /// Why the reports are no evidence, if they are none.
    pub fn fault(&self) -> Option<String> {
        let Written { readable, unreadable } = self.written();
        let unreadable = unreadable.into_iter().next().map(|(_, why)| why);
        unreadable.or_else(|| readable.is_empty().then(|| "this run did not write it".to_owned()))
    }

    /// The reports that have been written since.
    pub(super) fn written(&self) -> Written {
        let place = Place::at(&self.root);
        let is_one_file = self.root.join(&self.pattern).is_file();
        let mut written = Written::default();
        for (path, time) in find(&self.root, &self.pattern) {
            if self.before.get(&path) == Some(&time) {
                continue;
            }
            let text = files::read(&path, 256 * files::MIB).map_err(|error| error.message);
            let session = match text.map(Option::unwrap_or_default) {
                // Other XML may lie among the reports.
                Ok(text) if !is_one_file && is_other_file(&path, &text) => continue,
                text => text.and_then(|text| junit::read(&text, &place)),
            };
            match session {
                Ok(session) => written.readable.push(session),
                Err(why) => {
                    written.unreadable.push((place.without_root(&path.to_string_lossy()), why));
                }
            }
        }
        written
    }
}

/// The reports that one run has written.
#[derive(Default)]
pub(super) struct Written {
    pub readable: Vec<Session>,
    /// The path of each of the others, and why it cannot be read.
    pub unreadable: Vec<(String, String)>,
}

/// An empty XML file may be a report whose runner has died.
fn is_other_file(path: &Path, text: &str) -> bool {
    let is_empty_xml = text.trim().is_empty() && path.extension().is_some_and(|it| it == "xml");
    !text.contains("<testsuite") && !is_empty_xml
}

/// The files that a pattern stands for, each with the time at which it was written.
fn find(root: &Path, pattern: &str) -> BTreeMap<PathBuf, SystemTime> {
    let is_plain = |part: &&str| !part.contains(['*', '?', '[', '{']);
    let parts: Vec<&str> = pattern.trim_end_matches('/').split('/').collect();
    let plain = if root.join(pattern).exists() {
        parts.len()
    } else {
        parts.iter().copied().take_while(is_plain).count()
    };
    let (start, rest) = (root.join(parts[..plain].join("/")), parts[plain..].join("/"));

    let mut paths = Vec::new();
    if start.is_file() {
        paths.push(start);
    } else if let Ok(glob) = GlobBuilder::new(&rest).literal_separator(true).build() {
        let glob = glob.compile_matcher();
        for path in files_under(&start) {
            let inner = path.strip_prefix(&start).unwrap_or(&path);
            let is_xml = path.extension().is_some_and(|ending| ending == "xml");
            let is_in_directory = || inner.ancestors().any(|dir| glob.is_match(dir));
            if glob.is_match(inner) || (is_xml && is_in_directory()) {
                paths.push(path);
            }
        }
    }
    let dated = |path: PathBuf| Some((path.clone(), path.metadata().ok()?.modified().ok()?));
    paths.into_iter().filter_map(dated).collect()
}

/// The files in a directory and below it, but for git's and npm's.
pub(super) fn files_under(dir: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in files::entries(dir) {
        if path.is_file() {
            found.push(path);
        } else if !path.is_symlink() && !path.ends_with(".git") && !path.ends_with("node_modules") {
            found.extend(files_under(&path));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_reports_that_a_run_wrote_are_read() {
        for (pattern, count) in [
            ("a/out/TEST-new.xml", 1),
            ("a/out/TEST-old.xml", 0),
            ("a/out", 1),
            ("a/out/", 1),
            ("*/out/TEST-*.xml", 2),
            ("**/out", 2),
            ("*.xml", 0),
        ] {
            let dir = files::temp_dir().unwrap();
            let write =
                |name: &str, text| files::write_unsynced(&dir.path().join(name), text).unwrap();
            write("a/out/TEST-old.xml", "<testsuite/>");
            let reports = Reports::watch(dir.path(), pattern);
            write("a/out/TEST-new.xml", "<testsuite/>");
            write("a/out/summary.xml", "<summary/>");
            write("b/out/TEST-new.xml", "<testsuite/>");
            assert_eq!(reports.written().readable.len(), count, "{pattern}");
        }
    }
}
