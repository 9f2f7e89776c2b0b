//! The commands that install a project's dependencies, and build what git ignores.

use std::path::Path;

use super::suites::UV_WORKSPACE;
use super::{can_run, has, package_scripts, read, script_runner};

/// What projects call the dependencies of their tests, the narrowest first.
const TEST_EXTRAS: [&str; 4] = ["test", "tests", "testing", "dev"];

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

/// The command that builds the ignored `path`, which is or holds a file with this ending.
pub fn build(root: &Path, path: &str, ending: &str) -> Option<String> {
    let mut dirs = Path::new(path).ancestors().skip(1);
    dirs.find_map(|dir| {
        let here = &root.join(dir);
        let command = match ending {
            ".so" if here.join("setup.py").exists() => {
                "python3 setup.py -q build_ext --inplace".into()
            }
            ".so" if has(here, "pyproject.toml", "maturin") => {
                "maturin develop -q --skip-install".into()
            }
            ".so" => return None,
            _ if package_scripts(here).contains_key("build") => {
                format!("{} run build", script_runner(root))
            }
            _ => return None,
        };
        Some(super::in_dir(&dir.to_string_lossy(), &command))
    })
}

fn python_setup(root: &Path) -> Option<String> {
    let has = |file: &str| has(root, file, "");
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
