//! How alfred finds a project's commands, and what `init` and `doctor` try.

use crate::support::python::*;
use crate::support::*;

const DJANGO: (&str, &str) =
    ("manage.py", "from django.core.management import execute_from_command_line");
const NPM: &str = r#"{"scripts": {"test": "node --test"}}"#;

/// Each of these programs is on PATH, and no test of any fails.
fn project_of(files: &[(&str, &str)], programs: &str) -> Project {
    let project = Project::new();
    files.iter().for_each(|(path, text)| _ = project.write(path, text));
    programs.split(' ').for_each(|name| _ = project.program(name, "true"));
    project.commit().sh("git switch -qc work");
    project
}

fn with_bare_path(project: &Project, arguments: &str) -> serde_json::Value {
    let out = project.try_sh(&format!("PATH=~/bin:/usr/bin:/bin alfred --json {arguments}"));
    serde_json::from_str(&out.stdout).unwrap()
}

#[test]
fn init_finds_the_command_that_contributors_run() {
    let (tests, tox) = (("tests/test_a.py", ""), ("tox.ini", "[testenv]\ncommands = pytest\n"));
    for (files, programs, command) in [
        (&[DJANGO][..], "python pytest", "python manage.py test"),
        (&[DJANGO, ("pytest.ini", "")], "python pytest", "pytest"),
        (
            &[DJANGO, ("site/settings/test.py", "from .base import *")],
            "python",
            "python manage.py test --settings=site.settings.test",
        ),
        (
            &[DJANGO, ("site/test_settings.py", "def test_debug(): pass")],
            "python",
            "python manage.py test",
        ),
        (
            &[("tests/settings.py", "INSTALLED_APPS = []")],
            "python pytest",
            "python -m django test --settings=tests.settings",
        ),
        (&[tests, ("runtests.py", "import django")], "python pytest", "python runtests.py"),
        (
            &[tests, tox, (".tox/py311-lint/bin/python", ""), (".tox/py312-dj52/bin/python", "")],
            "tox pytest",
            "tox -e py312-dj52 -x testenv.package=wheel",
        ),
        (&[DJANGO, ("uv.lock", "")], "uv", "uv run python manage.py test"),
        (&[("test_a.py", "import unittest; unittest.TestCase")], "npm", "python3 -m unittest"),
        (&[tests, tox], "tox", "tox -e py -x testenv.package=wheel"),
        (&[tests, tox], "tox pytest", "pytest"),
        (
            &[tests, ("noxfile.py", "def tests(session): pass")],
            "nox",
            "nox --reuse-existing-virtualenvs --session tests",
        ),
        (&[("package.json", r#"{"scripts": {"test:unit": "jest"}}"#)], "npm", "npm run test:unit"),
        (
            &[tests, ("web/package.json", NPM), ("web/a.test.js", "")],
            "npm pytest",
            "pytest && (cd web && npm test)",
        ),
        (
            &[tests, ("examples/a/package.json", NPM), ("examples/a/a.test.js", "")],
            "npm pytest",
            "pytest",
        ),
    ] {
        let project = project_of(files, programs);
        assert_eq!(
            with_bare_path(&project, "init -y --no-run")["test_command"],
            command,
            "{files:?}"
        );
    }
}

#[test]
fn a_change_gets_the_suites_that_cover_it() {
    let files = [
        ("package.json", NPM),
        ("js/a.test.js", ""),
        ("pytest.ini", ""),
        ("tests/test_a.py", ""),
        ("tests/test_b.py", ""),
    ];
    let project = project_of(&files, "npm pytest");
    for (changed, commands) in [
        ("shop.py", &["pytest"][..]),
        ("js/menu.js", &["npm test"]),
        ("js/menu.js menu.css", &["npm test"]),
        ("pay.html", &["pytest"]),
        ("js/menu.js pay.html", &["npm test", "pytest"]),
        ("README.md", &["pytest"]),
    ] {
        project.sh(&format!("git reset -q --hard; git clean -qfd; echo | tee -a {changed}"));
        assert_eq!(
            with_bare_path(&project, "prove")["commands"],
            serde_json::json!(commands),
            "{changed}"
        );
    }
}

#[test]
fn init_turns_on_only_the_checks_that_pass() {
    let manifest =
        r#"{"scripts": {"test": "a", "lint": "b", "check-types": "c", "lint:fix": "b --fix"}}"#;
    let project = project_of(&[("package.json", manifest)], "npm");
    project.program("npm", "echo \"$PWD $*\" >> ~/calls; [ \"$2\" != check-types ]");
    project.alfred("init -y").exits(0).says("`npm run check-types` does not pass in a copy");
    let settings = project.read("alfred.toml");
    assert!(
        settings
            .contains("    # \"npm run check-types\",  # once it passes\n    \"npm run lint\",\n"),
        "{settings}"
    );
    let calls = project.calls();
    assert!(
        calls.iter().any(|it| it.ends_with(" test"))
            && calls.iter().all(|it| it.contains("alfred-worktrees")),
        "{calls:?}"
    );
}

#[test]
fn doctor_runs_the_tests_in_a_copy_when_asked() {
    let project = python_project("", &test("a", "assert os.path.exists('out/a')"), "");
    project.alfred("doctor").exits(0).never_says("in a copy");
    project.alfred("doctor --tests").exits(1).says("1 failed");
    project
        .write("out/a", "")
        .alfred("doctor --tests")
        .exits(0)
        .says("1 passed, with out from your checkout");
}

#[test]
#[ignore = "needs Django"]
fn a_django_application_is_proved_with_no_settings() {
    let manage = "import os, sys\nos.environ['DJANGO_SETTINGS_MODULE'] = 'shop.settings'\n\
        from django.core.management import execute_from_command_line\nexecute_from_command_line(sys.argv)\n";
    let case = |name: &str, check: &str| {
        format!(
            "from django.test import SimpleTestCase\nfrom shop import fees\nclass T(SimpleTestCase):\n    def test_{name}(self):\n        assert {check}\n"
        )
    };
    let project = Project::new();
    project
        .write("manage.py", manage)
        .write("shop/settings.py", "SECRET_KEY = 'x'")
        .write("shop/__init__.py", "")
        .write(".gitignore", "__pycache__");
    project
        .write("shop/fees.py", "def fee(n):\n    return n // 10\n")
        .write("shop/test_a.py", &case("fee", "fees.fee(90) == 9"));
    project.commit().sh("git switch -qc work");
    project
        .edit("shop/fees.py", "n // 10", "max(1, n // 10)")
        .write("shop/test_b.py", &case("least", "fees.fee(1) == 1"));
    project
        .alfred("prove --kind fix")
        .exits(0)
        .says("`python manage.py test`")
        .says("the new and edited tests: 1 passed");
}

#[test]
#[ignore = "needs vitest, jest and mocha"]
fn no_runner_waits_for_edits() {
    for command in [
        "vitest --watch --globals",
        "vitest watch --globals",
        "jest --watchAll",
        "mocha --watch a.test.js",
    ] {
        let project = Project::new();
        project
            .write("package.json", "{}")
            .write("a.test.js", "it('runs', () => {});")
            .write(".gitignore", "node_modules");
        project
            .commit()
            .config(&format!("[test]\ncommand = '{command}'\n[verify]\ntimeout = '90s'"));
        project.alfred("doctor --tests").exits(0).says("1 passed");
    }
    let project =
        project_of(&[("package.json", r#"{"scripts": {"test": "react-scripts test"}}"#)], "npm");
    project.program("npm", "[ \"$CI\" = true ]").alfred("doctor --tests").exits(0);
}

#[test]
fn a_runner_that_passes_over_hidden_directories_gets_a_copy_elsewhere() {
    let home = tempfile::Builder::new().prefix("plain").tempdir().unwrap();
    let project = python_project("", &test("a", "assert app"), "");
    let runner = "if [[ $PWD == */.cache/* ]]; then echo 'No test files found'; python3 -m unittest -k none; exit 1; fi; python3 -m unittest";
    project.program("runner", runner).write("app.py", "A = 1\n").commit();
    let out = project.try_sh(&format!(
        "cd '{0}'; git clone -q -b work \"$OLDPWD\" p; cd p; TMPDIR='{0}' alfred prove --base HEAD~1 --verify runner",
        home.path().display()
    ));
    out.exits(0).says("the change: 1 passed");

    project.program("runner", &runner.replace("*/.cache/*", "*"));
    project.alfred("prove --verify runner").exits(2).says("finds no test, at the base either");
}
