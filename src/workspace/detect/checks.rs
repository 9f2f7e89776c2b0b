//! A project's linters and type checkers, and its scripts that would never end.

use std::path::Path;

use super::Ecosystem::{self, *};
use super::suites::PYTEST_SETTINGS;
use super::{can_run, has, in_python_environment, package_scripts, read, script_runner};
use crate::regex;
use crate::sys::files;

/// Each task runner, with its file.
const RECIPES: [(&str, &str); 4] =
    [("make", "Makefile"), ("just", "justfile"), ("tox", "tox.ini"), ("nox", "noxfile.py")];

/// One linter or type checker that a project has set up.
#[derive(Debug)]
pub struct ProjectCheck {
    pub ecosystem: Ecosystem,
    pub command: String,
    /// What a command that runs it has in it, any one of them.
    words: Vec<String>,
}

impl ProjectCheck {
    /// Whether these commands run it, themselves or through a script or a recipe of the project's.
    pub fn is_run_by(&self, root: &Path, commands: &str) -> bool {
        let reached = with_recipes(root, commands);
        self.words.iter().any(|it| reached.contains(it))
    }
}

/// Those of the project's root. None of them rewrites a file.
pub fn checks(root: &Path) -> Vec<ProjectCheck> {
    let mut all = Vec::new();
    for (name, script) in package_scripts(root) {
        let is_a_check =
            regex!("^(?:lint|(?:test:|check:|lint:)?(?:types?|tsc)|type-?check|check-types)$")
                .is_match(&name);
        if is_a_check && !regex!("--fix|--write|--watch").is_match(&script) {
            let command = format!("{} run {name}", script_runner(root));
            all.push(ProjectCheck { ecosystem: Node, command, words: vec![script] });
        }
    }
    let says = |files: &[&str], mark: &str| files.iter().any(|it| has(root, it, mark));
    let settings = ["pyproject.toml", "setup.cfg", "tox.ini"];
    let has_mypy_files = says(&["mypy.ini", "pyproject.toml", "setup.cfg"], "\nfiles =");
    for (is_set_up, command) in [
        (
            says(&["ruff.toml", ".ruff.toml"], "") || says(&settings, "[tool.ruff"),
            "ruff check --no-fix",
        ),
        (says(&[".flake8"], "") || says(&settings, "[flake8]"), "flake8"),
        (
            says(&["mypy.ini"], "") || says(&settings, "mypy]\n"),
            if has_mypy_files { "mypy" } else { "mypy ." },
        ),
    ] {
        let usable = in_python_environment(root, command).into_iter().find(|it| can_run(root, it));
        let words = Vec::from_iter(command.split(' ').next().map(str::to_owned));
        let command = usable.unwrap_or_else(|| command.to_owned());
        all.extend(is_set_up.then_some(ProjectCheck { ecosystem: Python, command, words }));
    }
    let workflows = files::entries(&root.join(".github/workflows"));
    let is_in_ci = |word| workflows.iter().any(|it| has(root, &it.to_string_lossy(), word));
    for (ecosystem, manifest, word, command) in [
        (Rust, "Cargo.toml", "clippy", "cargo clippy --all-targets -- --deny warnings"),
        (Go, "go.mod", "golangci-lint", "golangci-lint run"),
    ] {
        let check = ProjectCheck { ecosystem, command: command.into(), words: vec![word.into()] };
        all.extend((has(root, manifest, "") && is_in_ci(word)).then_some(check));
    }
    all
}

/// pytest's parts of a file of settings.
pub fn pytest_sections(settings: &str) -> impl Iterator<Item = &str> {
    regex!(r"(?ms)^\[(?:tool[.:])?pytest.*?(?:^\[|\z)").find_iter(settings).map(|it| it.as_str())
}

/// The recipe that has pytest run the examples in docstrings, where these commands do not.
pub fn doctests_left_to(root: &Path, commands: &str) -> Option<&'static str> {
    const FLAG: &str = "--doctest-modules";
    let in_settings = |file: &&str| {
        let text = read(root, file).unwrap_or_default();
        pytest_sections(&text).any(|it| it.contains(FLAG))
    };
    if with_recipes(root, commands).contains("doctest") || PYTEST_SETTINGS.iter().any(in_settings) {
        return None;
    }
    RECIPES.into_iter().map(|it| it.1).find(|file| has(root, file, FLAG))
}

/// Commands, with the scripts of package.json that they name and the recipes that they may reach.
fn with_recipes(dir: &Path, commands: &str) -> String {
    let mut text = commands.to_owned();
    for (tool, file) in RECIPES {
        text.extend(read(dir, file).filter(|_| commands.split(' ').any(|it| it == tool)));
    }
    let mut scripts = package_scripts(dir);
    loop {
        let calls =
            regex!(r"\b(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all)\b[^&|;\n]*").find_iter(&text);
        let words: Vec<String> =
            calls.flat_map(|it| it.as_str().split([' ', '"', '\''])).map(str::to_owned).collect();
        let is_named = |name: &String| {
            let fits = |word: &str| {
                word.trim_matches(['/', '^'])
                    .split_once(['*', '.'])
                    .is_some_and(|it| it.0.ends_with(':') && name.starts_with(it.0))
            };
            words.iter().any(|it| {
                it == name
                    || format!("pre{it}") == *name
                    || format!("post{it}") == *name
                    || fits(it)
            })
        };
        let Some(name) = scripts.keys().find(|it| is_named(it)).cloned() else { return text };
        text += &format!("\n{}", scripts.remove(&name).unwrap_or_default());
    }
}

/// Whether a command starts a runner that waits for edits unless it is told that it runs in CI.
pub fn may_watch(root: &Path, command: &str) -> bool {
    if !regex!(r"\b(?:npm|pnpm|yarn|bun|npx|vitest)\b").is_match(command) {
        return false;
    }
    let dir = &root.join(
        regex!(r"^cd ([\w./-]+) &&").captures(command).map_or("", |it| it.extract::<1>().1[0]),
    );
    let manifest = read(dir, "package.json").unwrap_or_default();
    watches(&with_recipes(dir, command), &manifest)
}

/// From version 3, vitest watches only on a terminal.
fn watches(scripts: &str, manifest: &str) -> bool {
    let has_old_vitest = regex!(r#""vitest"\s*:\s*"[~^]?[0-2]\."#).is_match(manifest);
    let mut vitest = regex!(r"\bvitest\b[^&|;\n]*").find_iter(scripts);
    regex!(r"\b(?:react-scripts|craco|react-app-rewired|rescripts) test\b").is_match(scripts)
        || (has_old_vitest && vitest.any(|it| !regex!(r"\brun\b").is_match(it.as_str())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runner_is_told_of_ci_only_if_it_would_wait() {
        for (script, version, waits) in [
            ("vitest", "^2.1.4", true),
            ("tsc && vitest --coverage", "1.0.0", true),
            ("vitest run", "^2.1.4", false),
            ("vitest", "^4.0.0", false),
            ("react-scripts test", "", true),
        ] {
            assert_eq!(
                watches(script, &format!(r#"{{"vitest": "{version}"}}"#)),
                waits,
                "{script} {version}"
            );
        }
    }

    #[test]
    fn a_check_is_run_if_a_command_reaches_its_script() {
        let dir = files::temp_dir().unwrap();
        for (test, is_run) in [
            ("vitest", false),
            ("eslint . && vitest", true),
            ("npm run lint && vitest", true),
            ("pnpm run \\\"/^test:.*/\\\"", true),
        ] {
            let manifest = format!(
                r#"{{"scripts": {{"test": "{test}", "lint": "eslint .", "test:all": "pnpm lint", "types": "tsc --watch"}}}}"#
            );
            files::write_unsynced(&dir.path().join("package.json"), manifest).unwrap();
            let found = Vec::from_iter(
                checks(dir.path()).iter().map(|it| it.is_run_by(dir.path(), "npm test")),
            );
            assert_eq!(found, [is_run], "{test}");
        }
    }
}
