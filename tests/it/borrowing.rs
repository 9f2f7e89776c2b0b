//! If the tests pass in the user's checkout, they pass in alfred's copy, with no settings.

use crate::support::python::*;
use crate::support::*;

const SECRET: &str = "q8Zr41kkPw7Lx0BvT5";
const CODE: &str = "def fee(n):\n    return n // 10\n";

/// The tests begin with `start`, and a fix with its test is not committed yet.
fn fixed(start: &str, ignored: &str) -> Project {
    let project =
        python_project(&format!("{start}\n{CODE}"), &test("fee", "assert app.fee(90) == 9"), "");
    project
        .write(".gitignore", &format!("__pycache__\n{ignored}\n"))
        .commit()
        .sh("git branch -f main");
    project
        .edit("app.py", "n // 10", "max(1, n // 10)")
        .add_tests(&test("least", "assert app.fee(1) == 1"));
    project
}

#[test]
fn the_copy_gets_the_ignored_files_that_the_tests_need_and_no_others() {
    let project = fixed("import gen.rates; open('.env')", ".env\ngen\nnotes.txt\ndev.db");
    project
        .write(".env", "API=http://localhost\n")
        .write("gen/rates.py", "")
        .write("notes.txt", "a")
        .write("dev.db", "b");
    for command in ["prove --kind fix", "validate --verify 'python3 -m unittest'"] {
        let report = project.json(command, 0);
        assert_eq!(report["proof"]["verdict"], "proved", "{report:#}");
        let reason = "the tests had .env, gen from your checkout, which git ignores";
        assert_eq!(column(&report["proof"]["gaps"], "reason"), reason);
        assert_eq!(project.sh("find ~/.cache -name .env; rm -r ~/.cache"), "");
    }
}

#[test]
fn a_test_that_skips_without_an_ignored_file_runs() {
    let project = fixed("# See rates.csv.", "rates.csv");
    project.write("rates.csv", "1").edit(
        "test_app.py",
        "assert app.fee(1)",
        "os.path.exists('rates.csv') or self.skipTest('no rates'); assert app.fee(1)",
    );
    project.alfred("prove --kind fix").exits(0).says("the tests had rates.csv");
}

#[test]
fn an_ignored_file_that_belongs_to_the_change_is_not_borrowed() {
    let project = fixed("", "lib");
    project.write("lib/least.py", "N = 1").edit("app.py", "def fee", "import lib.least\ndef fee");
    project.alfred("prove").exits(2).says("this change needs lib").says("add the line `/lib`");
    project.write(".worktreeinclude", "/lib\n").alfred("prove --kind fix").exits(0);
}

#[test]
fn a_borrowed_secret_reaches_no_output_and_no_altered_code() {
    let project = fixed("KEY = open('.env').read().split('=')[1].strip()", ".env");
    project.write(".env", &format!("MAPS={SECRET}\n"));
    project.edit("test_app.py", "assert app.fee(1) == 1", "assert app.fee(1) == 1, app.KEY");
    project.alfred("prove --kind fix").exits(0);

    project.add_tests(&test(
        "real",
        &format!("assert app.KEY[:4] == '{}' and app.fee(2) == 1", &SECRET[..4]),
    ));
    project.edit("test_app.py", "assert app.fee(1) == 1, app.KEY", "assert app.fee(100) == 10");
    project.alfred("prove --kind fix").exits(2).says("add the line `/.env` to .worktreeinclude");

    project.add_tests(&test("prints", "self.fail(app.KEY + ' ' + app.KEY[:11] + '...')"));
    project.alfred("prove --facts ../facts").exits(1).says("[redacted]").never_says(&SECRET[..8]);
    assert_eq!(project.try_sh(&format!("grep -r {} ~/facts ~/.cache", &SECRET[..8])).stdout, "");
}

#[test]
fn what_is_built_from_a_changed_file_is_never_borrowed() {
    let project =
        python_project("from rates_pb2 import RATE", &test("rate", "assert app.RATE > 0"), "");
    project
        .write(".gitignore", "__pycache__\n*_pb2.py\n")
        .write("rates.proto", "1")
        .commit()
        .sh("git branch -f main");
    project.write("rates_pb2.py", "RATE = 1").write("rates.proto", "0");
    project
        .alfred("prove")
        .exits(2)
        .says("the tests need rates_pb2.py")
        .says("have the command build it");
}

#[test]
#[ignore = "needs a C compiler and setuptools"]
fn an_extension_is_borrowed_until_its_sources_change_and_then_built() {
    let project = python_project(
        "from gauge._fast import top\ndef full(n):\n    return n == top()\n",
        &test("top", "assert app.top() >= 9"),
        "",
    );
    let source = "#include <Python.h>\nstatic PyObject *top(PyObject *s, PyObject *a) { return PyLong_FromLong(9); }\n\
        static PyMethodDef methods[] = {{\"top\", top, METH_NOARGS, \"\"}, {0}};\n\
        static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, \"_fast\", 0, -1, methods};\n\
        PyMODINIT_FUNC PyInit__fast(void) { return PyModule_Create(&module); }\n";
    let setup = "from setuptools import Extension, setup\n\
        setup(name='g', packages=['gauge'], ext_modules=[Extension('gauge._fast', ['gauge/_fast.c'])])\n";
    project.write("gauge/_fast.c", source).write("gauge/__init__.py", "").write("setup.py", setup);
    project.write(".gitignore", "__pycache__\nbuild\n*.so\n.venv\n").commit();
    let wheels = tools().join("wheels");
    project.sh(&format!(
        "git branch -f main; python3 -m venv .venv; .venv/bin/pip -q install -U --no-index -f '{}' setuptools; .venv/bin/python setup.py -q build_ext --inplace",
        wheels.display()
    ));
    let prove = "prove --kind fix --verify '.venv/bin/python -m unittest'";

    project
        .edit("app.py", "n == top()", "n >= top()")
        .add_tests(&test("over", "assert app.full(10)"));
    project.alfred(prove).exits(0).says("_fast.cpython");
    project.sh("git checkout -q .");
    project
        .edit("gauge/_fast.c", "(9)", "(12)")
        .add_tests(&test("twelve", "assert app.top() == 12"));
    project.alfred(prove).exits(0).says("tests hold 1 of 1");
}

#[test]
#[ignore = "needs Poetry"]
fn poetrys_environment_outside_the_checkout_is_borrowed() {
    let project = Project::new();
    let manifest = "[project]\nname = 'till'\nversion = '1'\n[tool.poetry]\npackage-mode = false\n";
    project
        .write("pyproject.toml", manifest)
        .write("poetry.lock", "# pytest\n")
        .write("till.py", CODE)
        .write(".gitignore", "__pycache__\n.pytest_cache\n");
    project
        .write("test_till.py", "import till\ndef test_fee():\n    assert till.fee(90) == 9\n")
        .commit();
    let (poetry, wheels) = (tools().join("poetry/bin/poetry"), tools().join("wheels"));
    let shell = format!("ln -sf '{}' ~/bin; export PATH=~/bin:/usr/bin:/bin", poetry.display());
    project.sh(&format!(
        "{shell}; git switch -qc work; poetry run pip -q install --no-index -f '{}' pytest",
        wheels.display()
    ));
    project.edit("till.py", "n // 10", "max(1, n // 10)");
    project.write("test_least.py", "import till\ndef test_least():\n    assert till.fee(1) == 1\n");
    project
        .try_sh(&format!("{shell}; alfred prove --kind fix"))
        .exits(0)
        .says("`poetry run pytest`");

    // Pipenv leaves such a file to say where the environment is, and a lock file need not be tracked.
    project.sh("git rm -q --cached poetry.lock; git commit -qm a; git branch -f main; echo poetry.lock >> .git/info/exclude");
    project.sh(
        "echo elsewhere > .venv; echo .venv >> .git/info/exclude; rm -r ~/.cache/alfred-worktrees",
    );
    project.try_sh(&format!("{shell}; alfred prove --kind fix")).exits(0);
    // Pipenv also takes a directory for an environment only if it has this script.
    project
        .try_sh(&format!(
            "{shell}; alfred prove --kind fix --verify '. .venv/bin/activate; pytest'"
        ))
        .exits(0);
}

#[test]
fn a_trial_in_which_all_tests_pass_is_not_run_again() {
    let project = fixed("import rates", "rates.py");
    project.write("rates.py", "").sh("git checkout test_app.py");
    let out = project.alfred("-v prove").exits(0).says("the tests had rates.py");
    assert!(!out.stderr.contains("the change: 1 passed"), "{out:?}");
}
