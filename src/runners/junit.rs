//! JUnit XML.

use roxmltree::{Document, Node, ParsingOptions};

use super::reason::cause;
use super::results::{TestResults, TestStatus};
use super::session::{Place, Session, combine};
use crate::regex;

/// The tests in a report; the error says why it is none.
pub fn read_junit(xml: &str) -> Result<TestResults, String> {
    let place = Place::default();
    Ok(combine(vec![read(xml, &place)?], &place).unwrap_or_default())
}

/// As [`read_junit`], for a report in a checkout.
pub(super) fn read(xml: &str, place: &Place) -> Result<Session, String> {
    let document = parse_xml(xml)?;
    if !document.root_element().tag_name().name().starts_with("testsuite") {
        return Err("it is no JUnit report".into());
    }
    let mut session = Session::new("junit");
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        read_case(case, place, &mut session);
    }
    for suite in document.descendants().filter(is_suite) {
        read_errors(suite, &mut session);
    }
    session.number_repeats();
    Ok(session)
}

fn is_suite(node: &Node) -> bool {
    node.tag_name().name().starts_with("testsuite")
}

fn is_problem(node: &Node) -> bool {
    node.has_tag_name("error") || node.has_tag_name("failure")
}

/// The errors that a suite holds or counts, and that are in none of its test cases.
fn read_errors(suite: Node, session: &mut Session) {
    let name = suite.attribute("name").filter(|it| !it.is_empty()).unwrap_or("a test suite");
    for problem in suite.children().filter(is_problem) {
        let message = problem.attribute("message").unwrap_or_default();
        let reason = cause(&format!("{message}\n{}", problem.text().unwrap_or_default()));
        session.add_error(format!("{name}: {reason}"));
    }
    let counts_errors = |suite: Node| {
        let count = |word| suite.attribute(word).and_then(|it| it.parse::<u32>().ok());
        is_suite(&suite) && (count("errors") > Some(0) || count("failures") > Some(0))
    };
    let mut inner = suite.descendants().skip(1);
    if counts_errors(suite) && !inner.any(|it| is_problem(&it) || counts_errors(it)) {
        session.add_error(format!("{name}: the report counts an error that is in no test case"));
    }
}

fn read_case(case: Node, place: &Place, session: &mut Session) {
    let class = case.attribute("classname").unwrap_or_default().trim();
    let name = case.attribute("name").unwrap_or_default().trim();
    let child = |tags: &[&str]| case.children().find(|it| tags.contains(&it.tag_name().name()));
    let given = case.ancestors().find_map(|it| it.attribute("file"));
    let file = given.and_then(|file| place.file(file)).or_else(|| file_of_class(class, place));

    let mut status =
        if child(&["skipped"]).is_some() { TestStatus::Skipped } else { TestStatus::Passed };
    let mut reason = String::new();
    // PHPUnit writes a test that it calls risky as an error, and passes it.
    let is_risky = |it: &Node| it.attribute("type").is_some_and(|kind| kind.contains("\\Risky"));
    if let Some(problem) = child(&["failure", "error"]).filter(|it| !is_risky(it)) {
        let message = problem.attribute("message").unwrap_or_default();
        status = TestStatus::Failed;
        reason = cause(&format!("{message}\n{}", problem.text().unwrap_or_default()));
        if let Some(kind) = problem.attribute("type")
            && regex!(r"^[\w.]+(?:Error|Exception)$").is_match(kind)
            && !reason.contains(kind)
        {
            reason = format!("{kind}: {reason}");
        }
        // pytest, vitest and jest-junit report a file that does not load as a test case.
        let is_file = class == name && regex!(r"\.[cm]?[jt]sx?$").is_match(name);
        if message == "collection failure" || is_file || class == "Test suite failed to run" {
            let file = file.or_else(|| file_of_class(name, place));
            return session.add_unloaded(name, file, reason);
        }
    }
    let whole = if class.is_empty() || class == name {
        name.to_owned()
    } else {
        format!("{class}::{name}")
    };
    let test = session.add(&whole, title_of(name), status);
    (test.file, test.reason) = (file, reason);
}

/// Without the groups before it, and the parameters or the subtest after it.
fn title_of(name: &str) -> &str {
    let own = name.rsplit(" > ").next().unwrap_or(name);
    let function = regex!(r"^(?:\w+::)*(\w+)(?:$|[(\[/{]| with data set )").captures(own);
    function.and_then(|found| found.get(1)).map_or(own, |it| it.as_str())
}

/// A class name is a path, or that of a Python module or a Java class in the usual place.
fn file_of_class(class: &str, place: &Place) -> Option<String> {
    let path = class.split('$').next()?.replace('.', "/");
    let module = path.rsplit_once('/').map_or("", |(module, _)| module);
    let candidates = [
        class.to_owned(),
        format!("{path}.py"),
        format!("{module}.py"),
        format!("src/test/java/{path}.java"),
        format!("src/test/kotlin/{path}.kt"),
    ];
    candidates.iter().find_map(|it| place.file(it))
}

/// The error says why the text is not XML.
pub fn parse_xml(xml: &str) -> Result<Document<'_>, String> {
    let options = ParsingOptions { allow_dtd: true, ..Default::default() };
    Document::parse_with_options(xml, options)
        .map_err(|cause| format!("it is not whole XML: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::super::session::brief_results;
    use super::*;

    #[test]
    fn reads_the_reports_of_several_runners() {
        for (cases, results) in [
            (
                "<testcase classname='a.B' name='c'/><testcase name='d'><skipped/></testcase>",
                "+a.B::c | ~d",
            ),
            (
                "<testcase classname='cart adds' name='cart adds'><failure>Error: no</failure></testcase>",
                "-cart adds: Error: no",
            ),
            (
                "<testcase classname='a.test.ts' name='a.test.ts'><failure message='no f' type='SyntaxError'/></testcase>",
                "!a.test.ts: SyntaxError: no f",
            ),
            (
                "<testcase name='t'><error message='collection failure'>E   ImportError: f</error></testcase>",
                "!t: ImportError: f",
            ),
            ("<testcase name='a'><flakyFailure/></testcase><testcase name='a'/>", "+a | +a #2"),
            (
                "<testcase name='a'/><error message='IOError: no db'/>",
                "+a | error: a test suite: IOError: no db",
            ),
            (
                "<testsuite name='all' errors='1'><testsuite name='db' errors='1'/></testsuite>",
                "error: db: the report counts an error that is in no test case",
            ),
            (
                "<testsuite errors='1'><testcase name='a'><error>no</error></testcase></testsuite>",
                "-a: no",
            ),
        ] {
            let report = format!("<testsuites><testsuite>{cases}</testsuite></testsuites>");
            assert_eq!(brief_results(read_junit(&report).ok()), results);
        }
    }

    #[test]
    fn a_title_has_no_groups_or_parameters() {
        for (name, title) in [
            ("test_a[1-2]", "test_a"),
            ("adds(int)[1]", "adds"),
            ("cart > adds two", "adds two"),
            ("TestA/sub", "TestA"),
            ("tests::adds", "adds"),
            ("testAdds with data set #0", "testAdds"),
        ] {
            assert_eq!(title_of(name), title);
        }
    }
}
