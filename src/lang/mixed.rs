//! Files that hold both code and a part of the test side: sources with inline tests or doctests,
//! and manifests with a runner's settings. An experiment takes one half from each side of the change.

use serde_json::Value;

use crate::lang::Source;
use crate::workspace::{Content, TestSide};

/// A file with one half from each side.
#[derive(Debug, PartialEq)]
pub struct Crossed {
    pub old_code_with_new_tests: String,
    pub new_code_with_old_tests: String,
    /// The other half has changed too.
    pub changes_code: bool,
}

/// `None` when the inline tests and the doctests are as they were.
pub fn cross_sources(before: &Source, after: &Source) -> Option<Crossed> {
    let (old_code, new_code) = (with_tests_of(before, after), with_tests_of(after, before));
    (old_code.is_some() || new_code.is_some()).then(|| Crossed {
        old_code_with_new_tests: old_code.unwrap_or_else(|| before.text.to_owned()),
        new_code_with_old_tests: new_code.unwrap_or_else(|| after.text.to_owned()),
        changes_code: before.code_digest() != after.code_digest(),
    })
}

/// `None` when `code` has these tests already.
fn with_tests_of(code: &Source, tests: &Source) -> Option<String> {
    let Some(text) = code.with_doctests_of(tests) else { return code.with_inline_tests_of(tests) };
    let content = Content::of(text.into_bytes());
    let documented = Source::parse(code.path, &content, &TestSide::default()).ok();
    documented.and_then(|code| code.with_inline_tests_of(tests)).or(Some(content.text))
}

/// `None` for any other file, for one that cannot be read, and when the settings are as they were.
pub fn cross_manifests(path: &str, before: &str, after: &str) -> Option<Crossed> {
    match path.rsplit('/').next()? {
        "package.json" => cross_packages(before, after),
        "pyproject.toml" => cross_pyprojects(before, after),
        "setup.cfg" => cross_setup_cfgs(before, after),
        _ => None,
    }
}

fn cross_setup_cfgs(before: &str, after: &str) -> Option<Crossed> {
    let halves = |text: &str| {
        let (mut halves, mut is_runners) = ([String::new(), String::new()], false);
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            if line.starts_with('[') {
                is_runners = crate::regex!(r"^\[(?:tool:pytest|tox:|testenv)").is_match(line);
            }
            halves[usize::from(is_runners)] += &format!("{line}\n");
        }
        halves
    };
    let ([old_code, old_tests], [new_code, new_tests]) = (halves(before), halves(after));
    (old_tests != new_tests).then(|| Crossed {
        changes_code: old_code != new_code,
        old_code_with_new_tests: old_code + &new_tests,
        new_code_with_old_tests: new_code + &old_tests,
    })
}

fn cross_packages(before: &str, after: &str) -> Option<Crossed> {
    let (old, new): (Value, Value) =
        (serde_json::from_str(before).ok()?, serde_json::from_str(after).ok()?);
    let runs_tests = |name: &str| {
        let starts_a_runner =
            crate::regex!(r"\b(?:jest|vitest|mocha|ava|tape?|borp)\b|node .*--test");
        let mut texts = [&old, &new].into_iter().filter_map(|it| it["scripts"][name].as_str());
        crate::regex!("^(?:pre|post)?test").is_match(name)
            || texts.any(|it| starts_a_runner.is_match(it))
    };
    let with_tests_of = |code: &Value, tests: &Value| {
        let mut crossed = code.clone();
        take_over(&mut crossed, tests, |key| ["jest", "mocha", "ava"].contains(&key));
        if let Some(scripts) = crossed.get_mut("scripts") {
            take_over(scripts, &tests["scripts"], runs_tests);
        }
        crossed
    };
    let (old_code, new_code) = (with_tests_of(&old, &new), with_tests_of(&new, &old));
    (new_code != new).then(|| Crossed {
        changes_code: old_code != new,
        old_code_with_new_tests: format!("{old_code:#}\n"),
        new_code_with_old_tests: format!("{new_code:#}\n"),
    })
}

/// Makes the chosen keys of one object what they are in another.
fn take_over(object: &mut Value, from: &Value, is_chosen: impl Fn(&str) -> bool) {
    let Some(object) = object.as_object_mut() else { return };
    object.retain(|key, _| !is_chosen(key) || from.get(key).is_some());
    for (key, value) in from.as_object().into_iter().flatten().filter(|(key, _)| is_chosen(key)) {
        object.insert(key.clone(), value.clone());
    }
}

fn cross_pyprojects(before: &str, after: &str) -> Option<Crossed> {
    let with_tests_of = |code: &str, tests: &str| {
        let (mut code, tests): (toml_edit::DocumentMut, toml_edit::DocumentMut) =
            (code.parse().ok()?, tests.parse().ok()?);
        let mut no_tools = toml_edit::Table::new();
        no_tools.set_implicit(true);
        let tools = code.entry("tool").or_insert(no_tools.into()).as_table_like_mut()?;
        for runner in ["pytest", "tox"] {
            match tests.get("tool").and_then(|theirs| theirs.get(runner)) {
                Some(settings) => tools.insert(runner, settings.clone()),
                None => tools.remove(runner),
            };
        }
        Some(code.to_string())
    };
    let (old_code, new_code) = (with_tests_of(before, after)?, with_tests_of(after, before)?);
    let differs = |text: &str| text.parse::<toml::Table>().ok() != after.parse().ok();
    differs(&new_code).then(|| Crossed {
        changes_code: differs(&old_code),
        old_code_with_new_tests: old_code,
        new_code_with_old_tests: new_code,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inline_tests_change_sides_and_helpers_inside_the_code_stay() {
        let file = |code: &str, test: &str| {
            let helper = "impl A {\n    #[cfg(test)]\n    fn helper() {}\n}";
            format!(
                "fn f() {{ {code} }}\n{helper}\n\n#[cfg(test)]\nmod tests {{\n#[test]\nfn t() {{ {test} }}\n}}\n"
            )
        };
        let cross = |before: String, after: String| {
            let sides = [before, after].map(|text| Content::of(text.into_bytes()));
            let parse = |side| Source::parse("a.rs", side, &TestSide::default()).unwrap();
            cross_sources(&parse(&sides[0]), &parse(&sides[1]))
        };
        assert_eq!(cross(file("1", "a"), file("2", "a")), None);
        let crossed = cross(file("1", "a"), file("2", "b")).unwrap();
        assert_eq!(crossed.old_code_with_new_tests, file("1", "b"));
        assert_eq!(crossed.new_code_with_old_tests, file("2", "a"));
    }

    /// The file, its two sides, and what is in the new code with the old tests.
    #[test]
    fn a_manifest_gives_only_its_runner_settings_to_the_test_side() {
        let package = r#"{"version": "1", "scripts": {"test": "jest", "build": "a"}}"#;
        let pyproject = "[project]\nversion = '1'\n";
        for (path, before, after, crossed) in [
            ("package.json", package, package.replace("\"a\"", "\"b\""), None),
            ("package.json", package, package.replace("jest", "jest a"), Some((false, "\"jest\""))),
            ("a/package.json", package, package.replace(['1', 'j'], "2"), Some((true, "\"2\""))),
            ("package.json", package, "{".into(), None),
            ("setup.cfg", "[a]\nb = 1", "[a]\nb = 2".into(), None),
            (
                "setup.cfg",
                "[a]\nb = 1",
                "[tool:pytest]\ntestpaths = a\n[a]\nb = 2".into(),
                Some((true, "b = 2")),
            ),
            ("pyproject.toml", pyproject, pyproject.replace('1', "2"), None),
            (
                "pyproject.toml",
                pyproject,
                format!("{pyproject}[tool.pytest.ini_options]\ntestpaths = ['a']\n"),
                Some((false, pyproject)),
            ),
        ] {
            let found = cross_manifests(path, before, &after);
            assert_eq!(found.as_ref().map(|it| it.changes_code), crossed.map(|it| it.0), "{after}");
            if let (Some(found), Some((_, holds))) = (found, crossed) {
                let text = found.new_code_with_old_tests;
                assert!(text.contains(holds) && !text.contains("testpaths"), "{text}");
            }
        }
    }
}
