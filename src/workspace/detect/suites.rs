//! The commands that run a project's tests. Only one whose program is installed here is proposed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::Ecosystem::{self, *};
use super::{can_run, has, in_dir, in_python_environment, package_scripts, read, script_runner};
use crate::model::{declares_dependencies, is_only_for_eyes, is_prose};
use crate::regex;
use crate::sys::files;

/// A file, what it must hold, and the commands that follow from that, the best first.
const BY_FILE: &[(Ecosystem, &str, &str, &[&str])] = &[
    (Rust, "Cargo.toml", "\nmembers", &["cargo test --workspace"]),
    (Rust, "Cargo.toml", "", &["cargo test"]),
    (Go, "go.mod", "", &["go test ./..."]),
    (Java, "pom.xml", "", &["mvn test", "./mvnw test"]),
    (Java, "gradlew", "", &["./gradlew test"]),
    (Ruby, "Gemfile.lock", "rspec", &["bundle exec rspec"]),
    (Ruby, ".rspec", "", &["rspec"]),
    (Ruby, "spec/spec_helper.rb", "RSpec", &["rspec"]),
    (Ruby, "Gemfile.lock", "minitest", &["bundle exec rake test"]),
    (Ruby, "Rakefile", "TestTask", &["rake test"]),
    (Php, "phpunit.xml", "", PHPUNIT),
    (Php, "phpunit.xml.dist", "", PHPUNIT),
    (Php, "phpunit.dist.xml", "", PHPUNIT),
    (C, "CMakeLists.txt", "enable_testing", &[CTEST]),
    (C, "CMakeLists.txt", "include(CTest)", &[CTEST]),
];
pub const UV_WORKSPACE: &str = "[tool.uv.workspace]";
const PHPUNIT: &[&str] = &["vendor/bin/phpunit", "phpunit"];
const CTEST: &str =
    "cmake -B build && cmake --build build && ctest --test-dir build --output-on-failure";
/// The files in which pytest finds its settings.
pub(super) const PYTEST_SETTINGS: [&str; 5] =
    ["pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini"];
/// A directory below the root has a suite of its own only with one of these.
const MANIFESTS: [&str; 8] = [
    "Cargo.toml",
    "go.mod",
    "package.json",
    "pyproject.toml",
    "setup.py",
    "manage.py",
    "pom.xml",
    "Gemfile",
];

/// The tests of one language in one directory.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Suite {
    dir: String,
    /// `None` for a Makefile, which may run anything.
    ecosystem: Option<Ecosystem>,
    command: String,
}

/// One command that runs all tests of a project with these files.
pub fn all_tests(root: &Path, files: &[String]) -> Option<String> {
    let sources = files.iter().filter(|it| is_named_like_a_test(it) && !is_aside(it));
    let commands = tests_of_change(root, files, &Vec::from_iter(sources.cloned()));
    let enclosed = |it: &String| {
        if it.starts_with("cd ") && commands.len() > 1 { format!("({it})") } else { it.clone() }
    };
    (!commands.is_empty()).then(|| Vec::from_iter(commands.iter().map(enclosed)).join(" && "))
}

/// The commands whose tests cover the `changed` files. A file in no language of theirs, such as a
/// template, goes to the suite with the most files of tests.
pub fn tests_of_change(root: &Path, files: &[String], changed: &[String]) -> Vec<String> {
    let mut found: BTreeMap<&str, Vec<Suite>> = BTreeMap::from([("", suites_in(root, ""))]);
    for (dir, name) in files.iter().filter_map(|it| it.rsplit_once('/')) {
        if MANIFESTS.contains(&name) && !is_aside(&format!("{dir}/")) && !dir.starts_with("..") {
            found.entry(dir).or_insert_with(|| suites_in(root, dir));
        }
    }
    let suites: Vec<Suite> = found.into_values().flatten().collect();
    let size = |suite: &&Suite| {
        let own = files.iter().filter(|it| is_named_like_a_test(it) && suite.is_around(it));
        own.filter(|it| Ecosystem::of(it) == suite.ecosystem).count()
    };
    let mut by_size: Vec<&Suite> = suites.iter().collect();
    by_size.sort_by_cached_key(|it| std::cmp::Reverse(size(it)));

    let (mut chosen, mut others) = (BTreeSet::new(), Vec::new());
    for path in changed.iter().filter(|it| !is_prose(it)) {
        match covering(root, &suites, path) {
            Some(suite) => _ = chosen.insert(suite),
            None => others.push(path),
        }
        // Python's tests are often all that an extension in Rust has.
        let is_extension =
            Ecosystem::of(path) == Some(Rust) && has(root, "pyproject.toml", "maturin");
        chosen.extend(suites.iter().find(|it| is_extension && it.ecosystem == Some(Python)));
    }
    others.retain(|it| {
        chosen.is_empty() || !(declares_dependencies(it) || is_only_for_eyes(it) || is_aside(it))
    });
    chosen.extend(
        others.iter().filter_map(|path| by_size.iter().copied().find(|it| it.is_around(path))),
    );
    chosen.extend(by_size.first().copied().filter(|_| chosen.is_empty()));
    chosen.into_iter().map(|it| in_dir(&it.dir, &it.command)).collect()
}

/// The outermost suite in a file's language, which as a rule is a workspace that runs those inside it.
fn covering<'a>(root: &Path, suites: &'a [Suite], path: &str) -> Option<&'a Suite> {
    let mut around =
        suites.iter().filter(|it| it.is_around(path) && it.ecosystem == Ecosystem::of(path));
    let outermost = around.next().filter(|it| it.ecosystem.is_some())?;
    let stands_alone = |suite: &&Suite| {
        let locks = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock"];
        suite.ecosystem == Some(Go)
            || (suite.ecosystem == Some(Node)
                && locks.iter().any(|it| root.join(&suite.dir).join(it).exists()))
    };
    Some(around.rfind(stands_alone).unwrap_or(outermost))
}

impl Suite {
    fn is_around(&self, path: &str) -> bool {
        Path::new(path).starts_with(&self.dir)
    }
}

fn is_named_like_a_test(path: &str) -> bool {
    regex!(r"(?:^|/)(?:tests?|spec|__tests__)/|(?:^|/)test[^/]*$|[._](?:test|spec)\.\w+$|Test\.\w+$|\.rs$").is_match(path)
}

/// Whether a path lies in a project that is only an example, or data for the tests.
fn is_aside(path: &str) -> bool {
    regex!(r"(?:^|/)(?:examples?|docs?|website|templates?|fixtures|testdata|bench(?:es|marks?)?|fuzz|vendor|e2e|\.\w+)/|^tests?/(?:.*/)?$").is_match(path)
}

/// Django's own runner, for a project or for an app that is meant for others' projects.
fn django_tests(dir: &Path) -> Option<String> {
    if has(dir, "manage.py", "django") {
        let settings = django_test_settings(dir).map(|it| format!(" --settings={it}"));
        return Some(format!("python manage.py test{}", settings.unwrap_or_default()));
    }
    let script = ["runtests.py", "tests/runtests.py"].into_iter().find(|it| has(dir, it, "django"));
    let settings = ["tests/settings", "tests/test_settings", "test_settings"]
        .into_iter()
        .find(|it| has(dir, &format!("{it}.py"), "INSTALLED_APPS"))
        .map(|it| format!("python -m django test --settings={}", it.replace('/', ".")));
    script.map(|it| format!("python {it}")).or(settings)
}

/// The module in which a Django project adapts its settings to its tests, if it has just one.
fn django_test_settings(dir: &Path) -> Option<String> {
    const NAMES: [&str; 5] =
        ["settings/test", "settings/testing", "settings/tests", "test_settings", "settings_test"];
    let packages = files::entries(dir).into_iter().map(|it| files::name_of(&it));
    let packages = packages.filter(|it| regex!(r"^\w+$").is_match(it));
    let modules = packages.flat_map(|package| NAMES.map(|name| format!("{package}/{name}")));
    let found: Vec<String> =
        modules.filter(|it| has(dir, &format!("{it}.py"), "import *")).collect();
    (found.len() == 1).then(|| found[0].replace('/', "."))
}

/// The best command of each ecosystem in one directory.
fn suites_in(root: &Path, dir: &str) -> Vec<Suite> {
    let here = &root.join(dir);
    let mut all: Vec<(Ecosystem, String)> = Vec::new();
    for (ecosystem, _, _, commands) in BY_FILE.iter().filter(|it| has(here, it.1, it.2)) {
        all.extend(commands.iter().map(|it| (*ecosystem, (*it).to_owned())));
    }
    all.extend(node_tests(root, here).map(|it| (Node, it)));
    let is_packaged =
        PYTEST_SETTINGS.iter().chain(&["setup.py", "manage.py"]).any(|it| here.join(it).exists());
    all.extend(python_tests(here).into_iter().map(|it| (Python, it)));
    all.retain(|(_, command)| can_run(here, command));
    all.sort_by_key(|it| it.0);
    all.dedup_by_key(|it| it.0);
    // Elsewhere the usual runner is known, and a Makefile only wraps it.
    let has_usual_runner =
        |it: &(Ecosystem, String)| it.0 <= Java && (it.0 != Python || is_packaged);
    if has(here, "Makefile", "test:") && can_run(here, "make") && !all.iter().any(has_usual_runner)
    {
        return vec![Suite { dir: dir.to_owned(), ecosystem: None, command: "make test".into() }];
    }
    all.into_iter()
        .map(|(ecosystem, command)| Suite {
            dir: dir.to_owned(),
            ecosystem: Some(ecosystem),
            command,
        })
        .collect()
}

fn node_tests(root: &Path, dir: &Path) -> Option<String> {
    let scripts = package_scripts(dir);
    let runner =
        [dir, root].map(script_runner).into_iter().find(|it| *it != "npm").unwrap_or("npm");
    if scripts.get("test").is_some_and(|it| !it.contains("no test specified")) {
        return Some(format!("{runner} test"));
    }
    let named = ["test:unit", "test:run", "unit"].into_iter().find(|it| scripts.contains_key(*it));
    let is_workspace = has(dir, "pnpm-workspace.yaml", "packages");
    named
        .map(|it| format!("{runner} run {it}"))
        .or(is_workspace.then(|| "pnpm --recursive --no-bail test".into()))
}

/// The best first.
fn python_tests(dir: &Path) -> Vec<String> {
    let mut files: Vec<_> =
        ["tests", "test"].iter().flat_map(|it| files::entries(&dir.join(it))).collect();
    files.extend(
        files::entries(dir)
            .into_iter()
            .filter(|it| regex!(r"^test_|_test\.py$|^conftest\.py$").is_match(&files::name_of(it))),
    );
    files.retain(|path| path.extension().is_some_and(|it| it == "py"));
    let says = |mark: &str| PYTEST_SETTINGS.iter().any(|it| has(dir, it, mark));
    let uses_pytest = ["pytest.ini", "conftest.py"].iter().any(|it| dir.join(it).exists())
        || says("pytest]")
        || says("[tool.pytest");

    let mut all = Vec::new();
    // Whoever has run them through one of these, and has no environment beside it, has the packages there.
    let has_environment = std::env::var_os("VIRTUAL_ENV").is_some() || dir.join(".venv").exists();
    let sessions = [(".tox", tox(dir)), (".nox", nox(dir))];
    all.extend(
        sessions
            .iter()
            .filter(|it| !has_environment && dir.join(it.0).exists())
            .filter_map(|it| it.1.clone()),
    );
    if let Some(command) = django_tests(dir).filter(|_| !uses_pytest) {
        all.extend(in_python_environment(dir, &command));
    }
    if has(dir, "pyproject.toml", UV_WORKSPACE) {
        all.push("uv run --all-packages pytest".into());
    }
    let is_project = ["pyproject.toml", "setup.py"].iter().any(|it| dir.join(it).exists());
    if uses_pytest || is_project || !files.is_empty() {
        all.extend(in_python_environment(dir, "pytest"));
    }
    all.extend(sessions.into_iter().filter_map(|it| it.1));
    let unittest = files.iter().find(|it| has(dir, &it.to_string_lossy(), "TestCase"));
    all.extend(unittest.and_then(|it| it.parent()?.strip_prefix(dir).ok()?.to_str()).map(
        |start| match start {
            "" => "python3 -m unittest".to_owned(),
            _ => format!("python3 -m unittest discover -s {start}"),
        },
    ));
    all
}

/// To install a source distribution, pip asks a registry in every run; a wheel it does not.
fn tox(dir: &Path) -> Option<String> {
    let mut settings =
        [("tox.ini", "[testenv"), ("tox.toml", ""), ("pyproject.toml", "[tool.tox")].into_iter();
    let (file, _) = settings.find(|(file, mark)| has(dir, file, mark))?;
    let says_how =
        regex!(r"(?m)^\s*(?:package|skipsdist|use_?develop)\s*=").is_match(&read(dir, file)?);
    Some(format!(
        "tox -e {}{}",
        used_tox_environment(dir).as_deref().unwrap_or("py"),
        if says_how || file != "tox.ini" { "" } else { " -x testenv.package=wheel" }
    ))
}

/// Plain `py` lacks the packages that a factor such as `django52` brings.
fn used_tox_environment(dir: &Path) -> Option<String> {
    let made =
        files::entries(&dir.join(".tox")).into_iter().filter(|it| it.join("bin/python").exists());
    let runs_tests = |name: &String| {
        regex!(r"^py[\d.]*(?:-[\w.]+)*$").is_match(name)
            && !regex!("lint|flake|ruff|black|isort|format|style|docs|mypy|typ").is_match(name)
    };
    made.map(|it| files::name_of(&it)).filter(runs_tests).min()
}

fn nox(dir: &Path) -> Option<String> {
    let session = regex!(r"(?m)^def (tests?|unit|unit_?tests|pytest)\(")
        .captures(&read(dir, "noxfile.py")?)?[1]
        .to_owned();
    Some(format!("nox --reuse-existing-virtualenvs --session {session}"))
}
