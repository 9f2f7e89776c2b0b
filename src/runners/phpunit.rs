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
        if path.extension().is_none_or(|ending| ending != "xml") {
            continue;
        }
        let xml = files::read(&path, 256 * files::MIB)?.unwrap_or_default();
        let mut session = Session::new(RUNNER);
        match junit::read(&xml, place) {
            Ok(report) => session.results = report.results,
            // It opens the file as it starts, and writes it as it ends.
            Err(_) => session.results.is_cut_short = true,
        }
        let config = files::read(&path.with_extension("config"), files::MIB)?;
        session.results.has_unnamed |= config.is_some_and(|it| may_have_stopped(&it, &xml));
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

/// Whether the last test of a report is one at which the configuration stops a run. No option
/// overrides `stopOnFailure` and its like, and a report does not say that tests were left out.
fn may_have_stopped(config: &str, report: &str) -> bool {
    let (Ok(config), Ok(report)) = (junit::parse_xml(config), junit::parse_xml(report)) else {
        return false;
    };
    let Some(last) = report.descendants().rfind(|it| it.has_tag_name("testcase")) else {
        return false;
    };
    let has = |tags: &[&str]| last.children().any(|it| tags.contains(&it.tag_name().name()));
    let settings = config.root_element().attributes();
    settings.filter(|it| ["true", "1"].contains(&it.value())).any(|it| match it.name() {
        "stopOnSkipped" | "stopOnIncomplete" => has(&["skipped"]),
        name => name.starts_with("stopOn") && has(&["failure", "error", "warning"]),
    })
}
