//! In a workspace: which packages' tests ran. One command at its root need not reach them all.

use std::collections::BTreeMap;

use super::lab::Lab;
use super::{Findings, PackageTests};
use crate::lang::is_vendored;
use crate::runners::{TestResult, TestStatus};

/// A directory that holds one of these is a package.
pub const MANIFESTS: [&str; 7] = [
    "Cargo.toml",
    "go.mod",
    "package.json",
    "pyproject.toml",
    "setup.py",
    "pom.xml",
    "composer.json",
];

/// Counts the tests of each package, where the change is in one of several.
pub fn count(lab: &Lab, found: &mut Findings) {
    let (change, test_side) = (lab.subject.change, &lab.subject.repo.test_side);
    let mut dirs: Vec<String> = Vec::new();
    for path in change.after.0.keys().map(ToString::to_string) {
        if let Some((dir, name)) = path.rsplit_once('/')
            && MANIFESTS.contains(&name)
            && !(dir.starts_with("..") || test_side.holds(&path) || is_vendored(&path))
        {
            dirs.push(format!("{dir}/"));
        }
    }
    let mut packages: BTreeMap<&str, PackageTests> = BTreeMap::new();
    for path in change.paths().filter(|path| !crate::model::is_prose(path)) {
        if let Some(dir) = around(&dirs, &path) {
            packages.entry(dir).or_default().changed = true;
        }
    }
    // Without names, no test can be laid to a package.
    let Some(run) =
        lab.now.iter().filter(|run| run.named().is_some()).max_by_key(|it| it.all().count())
    else {
        return;
    };
    if packages.is_empty() {
        return;
    }
    let others = lab.now.iter().flat_map(|it| it.all()).filter(|it| run.find(&it.name).is_none());
    for test in run.all().chain(others).filter(|test| test.status != TestStatus::Skipped) {
        packages.entry(package_of(&dirs, test).unwrap_or("./")).or_default().ran += 1;
    }
    for (dir, package) in packages {
        let path = dir.trim_end_matches('/').to_owned();
        found.proof.tests.packages.push(PackageTests { path, ..package });
    }
}

fn around<'a>(dirs: &'a [String], path: &str) -> Option<&'a str> {
    dirs.iter().filter(|dir| path.starts_with(*dir)).max_by_key(|dir| dir.len()).map(String::as_str)
}

/// By its file. Of doctests, and under nextest, only the crate's name is known.
fn package_of<'a>(dirs: &'a [String], test: &TestResult) -> Option<&'a str> {
    let scope = &test.origin.scope;
    let name = scope.split([':', ' ']).next().unwrap_or_default().replace('-', "_");
    let is_named = |dir: &&String| {
        dir.trim_end_matches('/')
            .rsplit('/')
            .next()
            .is_some_and(|own| own.replace('-', "_") == name)
    };
    around(dirs, test.file.as_ref().unwrap_or(scope))
        .or_else(|| around(dirs, &test.name))
        .or_else(|| dirs.iter().find(is_named).map(String::as_str))
}
