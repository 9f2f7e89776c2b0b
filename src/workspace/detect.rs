//! What a project's files say about how to test it and how to set it up. Only a command whose
//! program is installed here is proposed.

use std::path::Path;

use crate::sys::files;
use crate::sys::process::find_program;

/// A file, what it must hold, and the commands that follow from that, the best first.
const TESTS: &[(&str, &str, &[&str])] = &[
    ("Cargo.toml", "\nmembers", &["cargo test --workspace"]),
    ("Cargo.toml", "", &["cargo test"]),
    ("go.mod", "", &["go test ./..."]),
    ("pnpm-workspace.yaml", "packages", &[PNPM_WORKSPACE]),
    ("pnpm-lock.yaml", "", &["pnpm test"]),
    ("yarn.lock", "", &["yarn test"]),
    ("package.json", "\"test\"", &["npm test"]),
    ("pyproject.toml", UV_WORKSPACE, &["uv run --all-packages pytest"]),
    ("uv.lock", "pytest", &["uv run pytest"]),
    ("poetry.lock", "pytest", &["poetry run pytest"]),
    ("pytest.ini", "", PYTEST),
    ("pyproject.toml", "", PYTEST),
    ("setup.py", "", PYTEST),
    ("pom.xml", "", &["mvn test", "./mvnw test"]),
    ("gradlew", "", &["./gradlew test"]),
    ("Makefile", "test:", &["make test"]),
    ("Gemfile.lock", "rspec", &["bundle exec rspec"]),
    (".rspec", "", &["rspec"]),
    ("spec/spec_helper.rb", "RSpec", &["rspec"]),
    ("Gemfile.lock", "minitest", &["bundle exec rake test"]),
    ("Rakefile", "TestTask", &["rake test"]),
    ("phpunit.xml", "", PHPUNIT),
    ("phpunit.xml.dist", "", PHPUNIT),
    ("phpunit.dist.xml", "", PHPUNIT),
    ("CMakeLists.txt", "enable_testing", &[CTEST]),
    ("CMakeLists.txt", "include(CTest)", &[CTEST]),
];
const PNPM_WORKSPACE: &str = "pnpm --recursive --no-bail test";
const UV_WORKSPACE: &str = "[tool.uv.workspace]";
const PHPUNIT: &[&str] = &["vendor/bin/phpunit", "phpunit"];
const CTEST: &str =
    "cmake -B build && cmake --build build && ctest --test-dir build --output-on-failure";
const PYTEST: &[&str] = &["pytest", ".venv/bin/pytest"];
/// What projects call the dependencies of their tests, the narrowest first.
const TEST_EXTRAS: [&str; 4] = ["test", "tests", "testing", "dev"];

/// For a guess, a file that cannot be read says as little as one that is not there.
fn read(root: &Path, file: &str) -> Option<String> {
    files::read(&root.join(file), 64 * files::MIB).ok()?
}

fn can_run(root: &Path, command: &str) -> bool {
    let program = command.split(' ').next().unwrap_or_default();
    if program.contains('/') {
        root.join(program).exists()
    } else {
        find_program(program).is_some()
    }
}

/// The command that runs the project's tests.
pub fn tests(root: &Path) -> Option<String> {
    let mut candidates: Vec<&str> = Vec::new();
    for (file, mark, commands) in TESTS {
        if read(root, file)
            .is_some_and(|text| text.contains(mark) && !text.contains("no test specified"))
        {
            candidates.extend(*commands);
        }
    }
    // A workspace with a test script of its own knows best what that runs.
    if read(root, "package.json")
        .is_some_and(|it| it.contains("\"test\"") && !it.contains("no test specified"))
    {
        candidates.retain(|command| *command != PNPM_WORKSPACE);
    }
    let mut python = files::entries(&root.join("tests"));
    python.retain(|path| path.extension().is_some_and(|extension| extension == "py"));
    if !python.is_empty() || root.join("conftest.py").exists() {
        candidates.extend(PYTEST);
    }
    if python
        .iter()
        .any(|path| read(root, &path.to_string_lossy()).is_some_and(|it| it.contains("TestCase")))
    {
        candidates.push("python3 -m unittest discover -s tests");
    }
    candidates.into_iter().find(|command| can_run(root, command)).map(str::to_owned)
}

/// The command that installs the project's dependencies in a worktree, which starts with none.
pub fn setup(root: &Path) -> Option<String> {
    const NODE: [(&str, &str); 4] = [
        ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
        ("yarn.lock", "yarn install --frozen-lockfile"),
        ("package-lock.json", "npm ci"),
        ("package.json", "npm install --no-package-lock"),
    ];
    let node =
        NODE.iter().find(|(file, _)| root.join(file).exists()).map(|(_, it)| (*it).to_owned());
    let parts: Vec<String> =
        node.into_iter().chain(python_setup(root)).filter(|it| can_run(root, it)).collect();
    (!parts.is_empty()).then(|| parts.join(" && "))
}

fn python_setup(root: &Path) -> Option<String> {
    let has = |file: &str| root.join(file).exists();
    if has("uv.lock") && can_run(root, "uv") {
        let is_workspace = read(root, "pyproject.toml").is_some_and(|it| it.contains(UV_WORKSPACE));
        return Some(format!(
            "uv sync --frozen{}",
            if is_workspace { " --all-packages" } else { "" }
        ));
    }
    if has("poetry.lock") && can_run(root, "poetry") {
        return Some("python3 -m venv .venv && . .venv/bin/activate && poetry install".into());
    }
    let project =
        read(root, "pyproject.toml").and_then(|text| text.parse().ok()).unwrap_or_default();
    let requirements = ["requirements.txt", "requirements-test.txt", "requirements-dev.txt"];
    pip_setup(&project, has("setup.py"), requirements.into_iter().filter(|file| has(file)))
}

fn pip_setup<'a>(
    pyproject: &toml::Table,
    has_setup_py: bool,
    requirements: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let for_tests = |table: Option<&toml::Value>| {
        TEST_EXTRAS.into_iter().find(|name| table.is_some_and(|it| it.get(name).is_some()))
    };
    let mut wanted: Vec<String> = requirements.map(|file| format!("-r {file}")).collect();
    let project = pyproject.get("project");
    if project.is_some() || pyproject.contains_key("build-system") || has_setup_py {
        let extra = for_tests(project.and_then(|it| it.get("optional-dependencies")));
        wanted.push(extra.map_or("-e .".to_owned(), |extra| format!("-e '.[{extra}]'")));
    }
    let group = for_tests(pyproject.get("dependency-groups"));
    wanted.extend(group.map(|group| format!("--group {group}")));
    // The pip that comes with most Pythons does not know groups yet.
    let newer_pip = if group.is_some() { ".venv/bin/pip install -qU pip && " } else { "" };
    let wanted = wanted.join(" ");
    (!wanted.is_empty()).then(|| {
        format!("python3 -m venv .venv && {newer_pip}.venv/bin/pip install -q {wanted} pytest")
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn pip_installs_the_project_and_what_its_tests_need() {
        for (pyproject, requirements, installs) in [
            ("tool.ruff = {}", None, None),
            ("", Some("requirements.txt"), Some("-r requirements.txt pytest")),
            ("project.name = 'a'", None, Some("-e . pytest")),
            (
                "project.optional-dependencies = {dev = [], test = []}",
                None,
                Some("-e '.[test]' pytest"),
            ),
            ("project = {}\ndependency-groups.tests = []", None, Some("-e . --group tests pytest")),
        ] {
            let setup =
                super::pip_setup(&pyproject.parse().unwrap(), false, requirements.into_iter());
            assert_eq!(setup.as_deref().and_then(|it| it.rsplit("install -q ").next()), installs);
        }
    }
}
