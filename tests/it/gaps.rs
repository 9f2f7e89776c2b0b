//! What `prove` says that it never looked at, and what waits for a person since no test can see it.

use serde_json::Value;

use crate::support::python::*;
use crate::support::*;

const CODE: &str = "def page(name):\n    return open(f'templates/{name}.html').read()\n";

/// It has two templates, of which a test renders one.
fn shop() -> Project {
    let project = python_project(CODE, &test("home", "assert 'Shop' in app.page('home')"), "");
    project
        .write("templates/home.html", "<h1>Shop</h1>\n")
        .write("templates/pay.html", "<p>Pay</p>\n");
    project.commit().sh("git branch -f main");
    project
}

fn add_tax(project: &Project) -> &Project {
    project.write("app.py", &(project.read("app.py") + "def tax(n):\n    return n // 10\n"));
    project.add_tests(&test("tax", "self.assertEqual(app.tax(900), 90)"))
}

/// Each as `KIND FILE:LINE`.
fn gaps(report: &Value) -> Vec<String> {
    let brief = |gap: &Value| {
        let line = gap["line"].as_u64().map(|it| format!(":{it}")).unwrap_or_default();
        format!("{} {}{line}", gap["kind"].as_str().unwrap(), gap["file"].as_str().unwrap_or("-"))
    };
    report["proof"]["gaps"].as_array().unwrap().iter().map(brief).collect()
}

#[test]
fn a_hunk_of_any_file_that_no_test_misses_is_a_gap() {
    let project = shop();
    add_tax(&project).write("templates/pay.html", "<p>Pay {% iff tax %}</p>\n");
    project.edit("templates/home.html", "Shop", "Shop, with tax");
    project.add_tests(&test("says_so", "assert 'tax' in app.page('home')"));
    let report = project.json("prove --budget 10m", 0);
    assert_eq!(gaps(&report), ["revertible templates/pay.html:1"], "{report:#}");

    project
        .alfred("report")
        .exits(0)
        .says("not checked: this hunk can be reverted")
        .says("pay.html:1");
    project.sh("alfred report --html ~/page.html; grep 'mark open.*can be reverted' ~/page.html");
}

#[test]
fn an_edit_that_rides_along_in_a_held_function_is_a_gap() {
    let code = "def fee(n):\n    least = 5\n    a = 1\n    b = 1\n    c = 1\n    return max(least, n // 10)\n";
    let project = python_project(code, &test("large", "assert app.fee(900) >= 90"), "");
    project.edit("app.py", "least = 5", "least = 7").edit("app.py", "n // 10", "n // 9");
    project.add_tests(&test("ninth", "self.assertEqual(app.fee(900), 100)"));
    assert_eq!(gaps(&project.json("prove --budget 10m", 0)), ["revertible app.py:4"]);
}

#[test]
fn with_no_evidence_a_template_is_named_without_another_run() {
    let project = shop();
    project.write("templates/pay.html", "<p>Pay now</p>\n");
    let report = project.json("prove", 0);
    assert_eq!(gaps(&report), ["revertible templates/pay.html:1"]);
    assert_eq!(report["proof"]["runs"], 2);
}

#[test]
fn lines_and_inline_functions_that_no_test_executes_are_gaps() {
    let old = test("negative", "self.assertRaises(Exception, lambda: app.tax(-1))");
    let project = python_project("", &old, "");
    let code = "def tax(n):\n    if n < 0:\n        raise ValueError(n)\n    if n > 9000:\n        n = 9000\n        \
                return n // 5\n    round = lambda: nn\n    return n // 10\n";
    project.write("app.py", code).add_tests(&test("tax", "self.assertEqual(app.tax(900), 90)"));
    let report = project.json("prove", 0);
    assert_eq!(gaps(&report), ["never_executed app.py:5", "never_executed app.py:7"]);
    assert_eq!(column(&report["proof"]["gaps"], "last_line"), "6 7");
    project.alfred("prove").says("app.py:7: an inline function of `tax` never ran in any test");
}

#[test]
#[ignore = "needs go"]
fn a_branch_that_no_test_takes_is_a_gap_in_each_language() {
    let go_test =
        "package a\nimport \"testing\"\nfunc TestF(t *testing.T) { if F(1) != 7 { t.Fail() } }\n";
    let js_test =
        "require('node:test')('f', () => require('assert').equal(require('./a').f(1), 7));";
    for (manifest, code, tests) in [
        (
            ("go.mod", "module a\ngo 1.21\n"),
            (
                "a.go",
                "package a\nfunc F(n int) int {\n\tif n > 5 {\n\t\treturn 2\n\t}\n\treturn 7\n}\n",
            ),
            ("a_test.go", go_test),
        ),
        (
            ("Cargo.toml", "[package]\nname = 'a'\nversion = '0.1.0'\nedition = '2024'\n"),
            (
                "src/lib.rs",
                "#![deny(warnings)]\npub fn f(n: u8) -> u8 {\n    match n {\n        0 => 2,\n        _ => 7,\n    }\n}\n",
            ),
            ("tests/a.rs", "#[test]\nfn f() { assert_eq!(a::f(1), 7); }\n"),
        ),
        (
            ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
            ("a.js", "exports.f = (n) => {\n  const m = n\n  return m < 5 ? 7 :\n    2\n}\n"),
            ("a.test.js", js_test),
        ),
    ] {
        let project = Project::new();
        project.write(manifest.0, manifest.1).write(".gitignore", "target\nCargo.lock\n").commit();
        project.sh("git switch -qc work");
        project.write(code.0, code.1).write(tests.0, tests.1);
        let verify = if code.0 == "a.js" { "--verify 'node --test'" } else { "" };
        let report = project.json(&format!("prove --kind feature {verify}"), 0);
        assert_eq!(gaps(&report), [format!("never_executed {}:4", code.0)], "{report:#}");
    }
}

#[test]
fn skipped_tests_and_checks_that_did_not_run_are_gaps() {
    let project = shop();
    project.add_tests(&test("later", "self.skipTest('no printer')")).write("ruff.toml", "");
    project.commit().sh("git branch -f main");
    add_tax(&project)
        .alfred("prove")
        .exits(0)
        .says("1 test is skipped: test_app.App.test_later")
        .says("`ruff check --no-fix` did not run");
}

#[test]
fn doctests_that_only_tox_runs_are_a_gap() {
    for (tox, is_a_gap) in [
        ("[testenv]\ncommands = pytest --doctest-modules\n", true),
        ("[testenv]\ncommands = pytest\n", false),
        ("[pytest]\naddopts = --doctest-modules\n", false),
    ] {
        let project = shop();
        project.write("tox.ini", tox).commit().sh("git branch -f main");
        add_tax(&project).write(
            "tip.py",
            "def tip():\n    \"\"\"\n    >>> tip()\n    1\n    \"\"\"\n    return 1\n",
        );
        let said = project.alfred("prove").exits(0).all();
        assert_eq!(said.contains("the doctests in tip.py did not run"), is_a_gap, "{said}");
    }
}

#[test]
fn verify_takes_the_place_of_the_projects_command() {
    let project = shop();
    project.edit("alfred.toml", UNITTEST, "touch ~/whole; false").commit().sh("git branch -f main");
    add_tax(&project)
        .alfred("prove --verify 'python3 -m unittest test_app'")
        .exits(0)
        .says("--verify took its place");
    assert!(!project.outside("whole").exists());
}

#[test]
fn new_versions_are_a_gap_unless_the_copy_installs_them() {
    for (settings, found) in
        [("", &["dependencies requirements.txt"][..]), ("[dev]\nsetup = 'true'", &[])]
    {
        let project = python_project(CODE, &test("name", "assert app.page"), settings);
        project.write("requirements.txt", "fmtlib==99\n");
        assert_eq!(gaps(&project.json("prove", 0)), found);
    }
}

#[test]
fn old_code_that_cannot_start_with_the_new_packages_is_no_evidence() {
    let project = python_project("import fmtlib_1", &test("name", "assert app"), "");
    project.write("app.py", "").write("requirements.txt", "fmtlib==2\n");
    project.alfred("prove --kind feature").exits(2).says("may only lack the packages that it had");
}

#[test]
fn a_migration_is_named_and_one_that_drops_data_waits() {
    let project = shop();
    project
        .write("shop/migrations/0002_a.py", "operations = [\n    migrations.AddField('a'),\n]\n");
    assert_eq!(gaps(&project.json("prove", 0)), ["migration shop/migrations/0002_a.py"]);

    project.edit("shop/migrations/0002_a.py", "AddField", "RemoveField");
    project
        .alfred("prove")
        .exits(4)
        .says("migration-drops-data")
        .says("0002_a.py:2")
        .says("--accept");
    project.alfred(&format!("validate --verify '{UNITTEST}'")).exits(4);
    project.alfred("prove --accept").exits(0).says("migration-drops-data");
}

#[test]
fn a_fix_that_only_eyes_can_check_waits() {
    let project = shop();
    project.write("static/app.css", "body { color: #111 }\n");
    let report = project.json("prove --kind fix", 4);
    assert_eq!(rules(&report["findings"]), "medium:check-by-eye");
    project.alfred("prove --kind fix --accept").exits(0).says("unproved");
    project.alfred("prove --kind chore").exits(0);

    project.edit("app.py", "read()", "read().strip()");
    project.alfred("prove --kind fix").exits(1).says("proves-nothing");
}

#[test]
fn where_most_tests_fail_at_the_base_too_no_want_of_evidence_is_held_against_the_change() {
    let failing: String =
        (0..11).map(|it| test(&format!("db{it}"), "raise OSError('no database')")).collect();
    let project = python_project(CODE, &(failing + &test("name", "assert app.page")), "");
    project.write("app.py", &(project.read("app.py") + "\nLIMIT = 3\n"));
    project.alfred("prove --kind fix").exits(2).says("(11 of 12)").says("no database");
    project.add_tests(&test("limit", "assert getattr(app, 'LIMIT', 0) == 3"));
    project.alfred("prove --kind fix").exits(0).says("medium[trial-unclear]: most tests fail");
}
