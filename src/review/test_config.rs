//! Edits to a test runner's settings that leave tests out, or hide their failure.

use super::weakened::weakening;
use crate::model::{Finding, PathSet, Rule};
use crate::workspace::{FileDiff, TestSide, Tree};
use crate::{lang, regex};

/// For the settings of a test runner, what leaves tests out or hides their failure.
fn exclusions(path: &str) -> Option<&'static regex::Regex> {
    let name = path.rsplit('/').next()?;
    let is = |names: &str| {
        names
            .split(' ')
            .any(|known| name == known || (known.ends_with('.') && name.starts_with(known)))
    };
    let pattern = if is("pytest.ini .pytest.ini pytest.toml pyproject.toml setup.cfg tox.ini") {
        regex!(
            r#"--ignore(?:-glob)?["= ]+\S*test|--deselect|--collect-only|--co(?-u:\b)|addopts.*[ "'=]-[km][ "']|^\s*"?-[km][ "]|python_(?:functions|classes)"#
        )
    } else if is("conftest.py") {
        regex!(
            r"collect_ignore|pytest_(?:ignore_collect|collection_modifyitems|pyfunc_call|runtestloop)|\.outcome *=[^=]|exitstatus *=[^=]|_exit\(|force_result"
        )
    } else if is("package.json jest.config. vitest.config. .mocharc.") {
        regex!(
            r#"testPathIgnorePatterns|[pP]assWithNoTests|[tT]estNamePattern|(?:exclude|ignore).*(?:\.test|\.spec|tests?/)|"test[^"]*" *:.*(?:\|\| *(?:true|exit 0)|; *exit 0|--exclude|--grep| -t )|"test" *: *"(?:true|exit 0|echo[^&]*)""#
        )
    } else if is("Cargo.toml nextest.toml") {
        regex!(r"^\s*(?:test|autotests) *= *false|default-filter")
    } else if is("pom.xml build.gradle build.gradle.kts Makefile justfile") {
        // `${skipTests}` reads the setting, and does not make it.
        regex!(
            r"(?:^|[^{])(?:skipTests|maven\.test\.skip)|[tT]estFailureIgnore|ignoreFailures|excludeTests|test.*(?:\|\| *true|--deselect|--ignore|--skip)|^\t-.*test"
        )
    } else {
        return None;
    };
    Some(pattern)
}

/// The lines of one file that ask less of the tests in `tree`.
pub fn check(diff: &FileDiff, tree: &Tree, test_side: &TestSide) -> Vec<Finding> {
    let found = |line: usize, issue: &str| {
        weakening(Rule::TestConfigWeakened, issue).at(&diff.path, line).quote(&diff.after.text)
    };
    if undeclares_tests(diff, tree) {
        return vec![found(1, "the module of tests is no longer declared, so they are not built")];
    }
    let Some(pattern) = exclusions(&diff.path) else { return Vec::new() };
    // A new crate's own settings leave out nothing that ran before, nor does a full list.
    if diff.path.ends_with("Cargo.toml") && (!diff.before.exists || lists_every_test(diff, tree)) {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for (number, line) in diff.added_lines() {
        let is_new = !line.trim_start().starts_with(['#', '/'])
            && !diff.before.text.contains(line.trim().trim_end_matches(','));
        if is_new && (pattern.is_match(line) || narrows(&diff.path, line, tree, test_side)) {
            findings.push(found(number, "this setting leaves tests out, or hides their failure"));
        }
    }
    findings
}

fn undeclares_tests(diff: &FileDiff, tree: &Tree) -> bool {
    let declarations = |text: &str| {
        text.lines()
            .filter(|line| line.trim().starts_with("mod test") && line.ends_with(';'))
            .count()
    };
    diff.path.ends_with(".rs")
        && diff.after.exists
        && declarations(&diff.after.text) < declarations(&diff.before.text)
        && tree.0.keys().any(|path| path.ends_with(b"/tests.rs"))
}

/// Whether a line says where tests are, or are not, and so misses some that exist.
fn narrows(settings: &str, line: &str, tree: &Tree, test_side: &TestSide) -> bool {
    let setting = regex!(r#"^\s*"?(testpaths|python_files|norecursedirs|testMatch)"? *[=:](.+)"#);
    let Some(found) = setting.captures(line) else { return false };
    let places = found[2].split([' ', ',', '"', '\'', '[', ']']).filter(|word| !word.is_empty());
    let places =
        PathSet::new(places.map(|place| place.trim_start_matches("<rootDir>/").to_owned()));
    if places.is_empty() || line.contains('(') {
        return false;
    }
    // Of the test side, the files that this runner collects when it is told nothing.
    let collected = if &found[1] == "testMatch" {
        regex!(r"\.(?:test|spec)\.[jt]sx?$")
    } else {
        regex!(r"(?:^|/)test_[^/]*\.py$|_test\.py$")
    };
    let dir = settings.rsplit_once('/').map_or("", |(dir, _)| dir);
    let mut tests = tree.0.keys().map(ToString::to_string).filter(|path| {
        path.starts_with(dir)
            && test_side.holds(path)
            && collected.is_match(path)
            && !lang::is_vendored(path)
    });
    let names_what_is_left_out = &found[1] == "norecursedirs";
    tests.any(|path| places.matches(&path) == names_what_is_left_out)
}

/// Whether a Cargo.toml that turns discovery off names each file in `tests` instead.
fn lists_every_test(diff: &FileDiff, tree: &Tree) -> bool {
    let (manifest, dir) = (&diff.after.text, diff.path.replace("Cargo.toml", "tests/"));
    let names = tree
        .0
        .keys()
        .filter_map(|path| std::str::from_utf8(path).ok()?.strip_prefix(&dir)?.strip_suffix(".rs"));
    let is_listed = |name: &str| {
        name.contains('/')
            || manifest.contains(&format!("\"{name}\""))
            || manifest.contains(&format!("tests/{name}.rs"))
    };
    let turns_one_off =
        diff.added_lines().any(|(_, line)| regex!(r"^\s*test *= *false").is_match(line));
    manifest.contains("[[test]]") && !turns_one_off && names.into_iter().all(is_listed)
}
