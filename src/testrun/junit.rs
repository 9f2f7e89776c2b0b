//! JUnit XML.

use super::{Failure, Tally, cause, parse_xml};

/// The tests in a report; the error says why it is none.
pub fn read(xml: &str) -> Result<Tally, String> {
    let document = parse_xml(xml)?;
    if !document.root_element().tag_name().name().starts_with("testsuite") {
        return Err("it is no JUnit report".into());
    }
    let mut tally = Tally::default();
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let (class, name) = (
            case.attribute("classname").unwrap_or_default(),
            case.attribute("name").unwrap_or_default(),
        );
        let child =
            |tags: &[&str]| case.children().find(|child| tags.contains(&child.tag_name().name()));
        if let Some(problem) = child(&["failure", "error"]) {
            let message = problem.attribute("message").unwrap_or_default();
            let reason = cause(&format!("{message}\n{}", problem.text().unwrap_or_default()));
            let failure = Failure { name: format!("{class}::{name}"), reason };
            // pytest and vitest report a file that does not load as a test case.
            if message == "collection failure" || class == name {
                &mut tally.unloaded
            } else {
                &mut tally.failures
            }
            .push(failure);
        } else if child(&["skipped"]).is_none() {
            tally.passes.push(format!("{class}::{name}"));
        }
    }
    Ok(Tally { passed: tally.passes.len(), failed: tally.failures.len(), ..tally })
}
