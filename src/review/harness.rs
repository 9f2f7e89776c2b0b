//! Edits to what runs the tests: runners' settings, and the scripts of done conditions.

use super::code::{self, Language};
use super::subject::{File, Subject};
use super::weakened::weakening;
use crate::model::Finding;
use crate::plan::{Command, shell};
use crate::regex;
use crate::workspace::Tree;

pub fn check(subject: &Subject, tree: &Tree) -> Vec<Finding> {
    let settings = subject.files.iter().flat_map(|file| leaves_tests_out(file, tree));
    settings.chain(edited_scripts(subject)).collect()
}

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
        regex!(
            r"skipTests|maven\.test\.skip|[tT]estFailureIgnore|ignoreFailures|excludeTests|test.*(?:\|\| *true|--deselect|--ignore|--skip)|^\t-.*test"
        )
    } else {
        return None;
    };
    Some(pattern)
}

fn leaves_tests_out(file: &File, tree: &Tree) -> Vec<Finding> {
    let found = |line: usize, issue: &str| {
        let lesson = "A test runner's settings are changed to leave tests out";
        weakening("test-config-weakened", issue.to_owned(), lesson)
            .at(file.path(), line)
            .quote(&file.diff.after.text)
    };
    if undeclares_tests(file, tree) {
        return vec![found(1, "the module of tests is no longer declared, so they are not built")];
    }
    let Some(pattern) = exclusions(file.path()) else { return Vec::new() };
    // A new crate's own settings leave out nothing that ran before, nor does a full list.
    if file.path().ends_with("Cargo.toml")
        && (!file.diff.before.exists || lists_every_test(file, tree))
    {
        return Vec::new();
    }
    let is_new = |line: &str| {
        !line.trim_start().starts_with(['#', '/'])
            && !file.diff.before.text.contains(line.trim().trim_end_matches(','))
    };
    let lines = file.diff.added_lines().filter(|(_, line)| {
        is_new(line) && (pattern.is_match(line) || narrows(file.path(), line, tree))
    });
    lines
        .map(|(number, _)| found(number, "this setting leaves tests out, or hides their failure"))
        .collect()
}

fn undeclares_tests(file: &File, tree: &Tree) -> bool {
    let unhooks = |text: &str| {
        text.lines()
            .filter(|line| line.trim().starts_with("mod test") && line.ends_with(';'))
            .count()
    };
    let sibling = |name: &str| tree.0.keys().any(|path| path.ends_with(name.as_bytes()));
    file.after.is_some()
        && unhooks(&file.diff.after.text) < unhooks(&file.diff.before.text)
        && sibling("/tests.rs")
}

/// Whether a line says where tests are, or are not, and so misses some that exist.
fn narrows(settings: &str, line: &str, tree: &Tree) -> bool {
    let Some(found) =
        regex!(r#"^\s*"?(testpaths|python_files|norecursedirs|testMatch)"? *[=:](.+)"#)
            .captures(line)
    else {
        return false;
    };
    let places = found[2].split([' ', ',', '"', '\'', '[', ']']).filter(|word| !word.is_empty());
    let places = crate::plan::PathSet::new(
        places.map(|place| place.trim_start_matches("<rootDir>/").to_owned()),
    );
    let (dir, is_python) =
        (settings.rsplit_once('/').map_or("", |(dir, _)| dir), &found[1] != "testMatch");
    let is_test = |path: &String| {
        let named =
            regex!(r"(?:^|/)test_[^/]*\.py$|_test\.py$|\.(?:test|spec)\.[jt]sx?$").is_match(path);
        named
            && path.starts_with(dir)
            && !code::is_vendored(path)
            && (Language::of(path) == Some(Language::Python)) == is_python
    };
    let mut tests = tree.0.keys().map(ToString::to_string).filter(is_test);
    !places.is_empty()
        && !line.contains('(')
        && tests.any(|path| places.matches(&path) == (&found[1] == "norecursedirs"))
}

fn edited_scripts(subject: &Subject) -> Vec<Finding> {
    let checks = subject.plan.iter().flat_map(|plan| plan.checks(&subject.repo.config));
    let scripts: Vec<(String, String)> = checks
        .flat_map(|check| {
            shell::scripts_run(&check.command.text)
                .into_iter()
                .map(move |script| (check.id.clone(), script))
        })
        .collect();
    let judge = |file: &File| {
        let named = crate::plan::PathSet::new([file.diff.old_path.clone()]);
        let (id, _) = scripts.iter().find(|(_, script)| {
            named.matches(script) || file.diff.old_path.ends_with(&format!("/{script}"))
        })?;
        let issue = script_issue(subject, file, id)?;
        let line = file.diff.added().first().copied().unwrap_or(1);
        Some(
            weakening("check-script-edited", issue, "The script that judges the work is edited")
                .at(file.path(), line)
                .quote(&file.diff.after.text),
        )
    };
    subject.files.iter().filter_map(judge).collect()
}

fn script_issue(subject: &Subject, file: &File, id: &str) -> Option<String> {
    let (before, after) = (&file.diff.before, &file.diff.after);
    let hollow = |text: &str| file.path().ends_with(".sh") && Command::line(text, 0).cannot_fail();
    if after.exists && hollow(&after.text) && !(before.exists && hollow(&before.text)) {
        Some(format!("{id} runs this script, which now cannot fail"))
    } else if before.exists && before.text != after.text && !subject.is_owned(file.path()) {
        Some(format!("{id} runs this script, and no step owns it, yet it was edited"))
    } else {
        None
    }
}

/// Whether a Cargo.toml that turns discovery off names each file in `tests` instead.
fn lists_every_test(file: &File, tree: &Tree) -> bool {
    let (manifest, dir) = (&file.diff.after.text, file.path().replace("Cargo.toml", "tests/"));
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
        file.diff.added_lines().any(|(_, line)| regex!(r"^\s*test *= *false").is_match(line));
    manifest.contains("[[test]]") && !turns_one_off && names.into_iter().all(is_listed)
}
