//! Where a project keeps its packages and its tests. One command need not reach them all.

use std::collections::{BTreeSet, HashSet};

use super::Work;
use crate::lang::is_vendored;
use crate::model::{Result, is_prose};
use crate::regex;
use crate::runners::TestResult;

/// A directory that holds one of these is a package.
const MANIFESTS: [&str; 7] = [
    "Cargo.toml",
    "go.mod",
    "package.json",
    "pyproject.toml",
    "setup.py",
    "pom.xml",
    "composer.json",
];

/// The packages and the test files of a project. Each directory ends in `/`.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// The project has a test on either side of the change.
    pub has_tests: bool,
    /// The packages below the root in which something other than prose has changed.
    pub changed_packages: BTreeSet<String>,
    packages: Vec<String>,
    /// The files at the base that a runner is likely to collect.
    old_test_files: Vec<String>,
    /// The changed files that are on the test side.
    changed_test_files: HashSet<String>,
}

impl Layout {
    /// Looks at the names of the files.
    pub(super) fn of(work: Work) -> Result<Self> {
        let (change, test_side) = (work.change, &work.repo.test_side);
        let mut layout = Self::default();
        for path in change.after.0.keys().map(ToString::to_string) {
            if let Some((dir, name)) = path.rsplit_once('/')
                && MANIFESTS.contains(&name)
                && !(dir.starts_with("..") || test_side.holds(&path) || is_vendored(&path))
            {
                layout.packages.push(format!("{dir}/"));
            }
        }
        for path in change.paths().filter(|path| !is_prose(path)) {
            layout.changed_packages.extend(layout.package_around(&path).map(str::to_owned));
            layout.changed_test_files.extend(test_side.holds(&path).then_some(path));
        }
        let old = change.before.0.keys().map(ToString::to_string);
        layout.old_test_files = old.filter(|path| test_side.holds(path)).collect();
        layout.has_tests = !layout.old_test_files.is_empty()
            || !layout.changed_test_files.is_empty()
            || !work.grep(&["-F", "-e", "test]"], &["*.rs"])?.is_empty();
        layout.old_test_files.retain(|path| {
            let name = path.rsplit('/').next().unwrap_or(path);
            regex!(r"(?i)test|spec|\.rs$").is_match(name) && name != "conftest.py"
        });
        Ok(layout)
    }

    /// Whether the base has a file that a runner is likely to collect.
    pub fn had_tests(&self) -> bool {
        !self.old_test_files.is_empty()
    }

    /// The innermost package below the root that holds a path.
    pub fn package_around(&self, path: &str) -> Option<&str> {
        let around = self.packages.iter().filter(|dir| path.starts_with(*dir));
        around.max_by_key(|dir| dir.len()).map(String::as_str)
    }

    /// By its file. Of doctests, and under nextest, only the crate's name is known.
    pub fn package_of(&self, test: &TestResult) -> Option<&str> {
        let scope = &test.origin.scope;
        let name = scope.split([':', ' ']).next().unwrap_or_default().replace('-', "_");
        let is_named = |dir: &&String| {
            let own = dir.trim_end_matches('/').rsplit('/').next();
            own.is_some_and(|own| own.replace('-', "_") == name)
        };
        self.package_around(test.file.as_ref().unwrap_or(scope))
            .or_else(|| self.package_around(&test.name))
            .or_else(|| self.packages.iter().find(is_named).map(String::as_str))
    }

    /// Whether a test in this file is a call, whose name may be computed and which may stand
    /// under a condition.
    pub fn has_computed_tests(file: &str) -> bool {
        regex!(r"\.[cm]?[jt]sx?$|_spec\.rb$").is_match(file)
    }

    /// Whether commands that ran tests in these files should have found a new file of tests. A
    /// project may have tests that it runs in another way, and a new one among those is no fault.
    /// `ran` is `None` when the runner does not say which files its tests are in.
    pub fn is_within_reach(&self, file: &str, ran: Option<&HashSet<&str>>) -> bool {
        let extension = file.rsplit('.').next().unwrap_or_default();
        let may_be_run_otherwise = ran.is_some() && self.changed_test_files.contains(file);
        for dir in file.rmatch_indices('/').map(|(at, _)| &file[..=at]).chain([""]) {
            if ran.is_some_and(|files| files.iter().any(|it| it.starts_with(dir))) {
                return true;
            }
            let is_older = |it: &String| it.starts_with(dir) && it.ends_with(extension);
            let is_run_apart =
                regex!(r"(?:^|/)(?:integration|acceptance|functional|system|slow|smoke|perf\w*)/$");
            if is_run_apart.is_match(dir)
                || (may_be_run_otherwise && self.old_test_files.iter().any(is_older))
                || self.packages.iter().any(|package| package == dir)
            {
                return false;
            }
        }
        true
    }
}
