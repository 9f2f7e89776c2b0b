//! What a project's files say about how to test, check and set it up.

mod checks;
mod set_up;
mod suites;

use std::collections::BTreeMap;
use std::path::Path;

pub use checks::{checks, doctests_left_to, may_watch, pytest_sections};
pub use set_up::{build, setup};

use super::{Repo, Snapshot, Tree};
use crate::model::{Result, text};
use crate::regex;
use crate::sys::files;
use crate::sys::process::find_program;

/// The project's test command, or else those that cover the `changed` files of `tree`.
pub fn test_commands(repo: &Repo, tree: &Tree, changed: &[String]) -> Vec<String> {
    if let Some(command) = &repo.config.test.command {
        return vec![command.clone()];
    }
    let files = Vec::from_iter(tree.0.keys().map(ToString::to_string));
    suites::tests_of_change(&repo.root, &files, changed)
}

/// A language with its tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ecosystem {
    Rust,
    Go,
    Node,
    Python,
    Java,
    Ruby,
    Php,
    C,
}

impl Ecosystem {
    /// That of a source file, a manifest or a lock file.
    pub fn of(path: &str) -> Option<Self> {
        [
            (Self::Rust, regex!(r"\.rs$|(?:^|/)Cargo\.\w+$")),
            (Self::Go, regex!(r"\.go$|(?:^|/)go\.(?:mod|sum)$")),
            (Self::Node, regex!(r"\.(?:[cm]?[jt]sx?|vue|svelte)$|(?:^|/)(?:package(?:-lock)?\.json|npm-shrinkwrap\.json|pnpm-[a-z]+\.yaml|yarn\.lock|bun\.lockb?)$")),
            (Self::Python, regex!(r"\.py[ix]?$|requirements.*\.(?:txt|in)$|(?:^|/)(?:pyproject\.toml|setup\.cfg|Pipfile(?:\.lock)?|(?:uv|poetry|pdm)\.lock)$")),
            (Self::Java, regex!(r"\.(?:java|kts?|gradle)$|(?:^|/)pom\.xml$")),
            (Self::Ruby, regex!(r"\.e?rb$|(?:^|/)Gemfile(?:\.lock)?$")),
            (Self::Php, regex!(r"\.php$|(?:^|/)composer\.\w+$")),
            (Self::C, regex!(r"\.(?:[ch](?:pp|xx)?|cc|hh)$")),
        ]
        .into_iter()
        .find_map(|(ecosystem, pattern)| pattern.is_match(path).then_some(ecosystem))
    }
}

/// One command that runs all tests of the project in a checkout.
pub fn tests(repo: &Repo) -> Result<Option<String>> {
    let files = Snapshot::take(repo)?.files;
    Ok(suites::all_tests(&repo.root, &Vec::from_iter(files.0.keys().map(ToString::to_string))))
}

/// For a guess, a file that cannot be read says as little as one that is not there.
fn read(dir: &Path, file: &str) -> Option<String> {
    files::read(&dir.join(file), 64 * files::MIB).ok()?
}

/// Whether a file is there, and has `mark` in it.
fn has(dir: &Path, file: &str, mark: &str) -> bool {
    read(dir, file).is_some_and(|text| text.contains(mark))
}

/// Whether a command's program is installed here.
pub fn can_run(dir: &Path, command: &str) -> bool {
    let program = command.split(' ').next().unwrap_or_default();
    if program.contains('/') { dir.join(program).exists() } else { find_program(program).is_some() }
}

/// The `scripts` of a directory's package.json.
fn package_scripts(dir: &Path) -> BTreeMap<String, String> {
    let manifest = read(dir, "package.json").and_then(|it| serde_json::from_str(&it).ok());
    let scripts = manifest
        .map(|mut it: serde_json::Value| it.get_mut("scripts").map(serde_json::Value::take));
    scripts.flatten().and_then(|it| serde_json::from_value(it).ok()).unwrap_or_default()
}

/// The package manager that runs those.
fn script_runner(dir: &Path) -> &'static str {
    let locks = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn")];
    let own = locks.into_iter().find(|(lock, name)| dir.join(lock).exists() && can_run(dir, name));
    own.map_or("npm", |it| it.1)
}

/// The ways to start a Python program in the project's environment, the best first.
fn in_python_environment(dir: &Path, program: &str) -> Vec<String> {
    let name = program.split(' ').next().unwrap_or_default();
    let managers =
        [("uv.lock", "uv run"), ("poetry.lock", "poetry run"), ("Pipfile.lock", "pipenv run")];
    let managers = managers
        .iter()
        .filter(|(lock, _)| has(dir, lock, if name == "python" { "" } else { name }));
    let mut all: Vec<String> =
        managers.map(|(_, manager)| format!("{manager} {program}")).collect();
    let unactivated = [".venv", "venv", "env"].map(|venv| format!("{venv}/bin/{program}"));
    // Some Python is on every PATH, and only an activated one is likely to have the project's packages.
    if name == "python" && std::env::var_os("VIRTUAL_ENV").is_none() {
        all.extend(unactivated.clone());
    }
    all.push(program.to_owned());
    all.extend(program.strip_prefix("python ").map(|rest| format!("python3 {rest}")));
    all.extend(unactivated);
    all
}

/// A command that runs in a directory of the project.
fn in_dir(dir: &str, command: &str) -> String {
    match dir {
        "" => command.to_owned(),
        _ if dir.starts_with('-') => {
            format!("cd {} && {command}", text::shell_word(&format!("./{dir}")))
        }
        _ => format!("cd {} && {command}", text::shell_word(dir)),
    }
}
