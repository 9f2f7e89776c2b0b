//! PHPUnit, which the shim has write a JUnit report.

use std::path::Path;

use super::junit;
use super::results::TestResult;
use super::session::{Place, Session};
use crate::model::Result;
use crate::sys::files;

const RUNNER: &str = "phpunit";

/// The options that choose these tests, by the file in which the shim looks for them.
pub fn selection(only: &[TestResult]) -> Vec<(String, Vec<String>)> {
    let own = only.iter().filter(|test| test.runner == RUNNER);
    let methods: std::collections::BTreeSet<&str> = own.map(|test| &*test.title).collect();
    if methods.is_empty() {
        return Vec::new();
    }
    let filter = format!("/::(?:{})\\b/", Vec::from_iter(methods).join("|"));
    vec![(RUNNER.to_owned(), vec!["--filter".to_owned(), filter])]
}

/// A run for each report in a directory.
pub fn sessions(dir: &Path, place: &Place) -> Result<Vec<Session>> {
    let mut sessions = Vec::new();
    for path in files::list(dir)? {
        let xml = files::read(&path, 256 * files::MIB)?.unwrap_or_default();
        let mut session = Session::new(RUNNER);
        match junit::read(&xml, place) {
            Ok(report) => session.results = report.results,
            // It opens the file as it starts, and writes it as it ends.
            Err(_) => session.results.is_cut_short = true,
        }
        for test in &mut session.results.tests {
            let is_method =
                test.name.contains("::") && crate::regex!(r"^\w+$").is_match(&test.title);
            test.origin.key = is_method.then(|| test.title.clone());
            test.runner = RUNNER.to_owned();
        }
        sessions.push(session);
    }
    Ok(sessions)
}
