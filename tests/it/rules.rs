//! The rules on tests, their levels, and `explain`.

use crate::support::*;

/// The findings for files that go from their first text to their second; "" is no file.
fn found(files: &[(&str, &str, &str)]) -> String {
    let project = Project::new();
    for (path, before, _) in files.iter().filter(|file| !file.1.is_empty()) {
        project.write(path, before);
    }
    project.commit();
    for (path, _, after) in files {
        project.write(path, after);
        if after.is_empty() {
            project.sh(&format!("rm '{path}'"));
        }
    }
    let report: serde_json::Value =
        serde_json::from_str(&project.alfred("review --json").stdout).unwrap();
    rules(&report["feedback"])
}

const PYTHON: &str = "def test_sum():\n    assert add(1, 2) == 3\n";
const RUST: &str =
    "#[test]\nfn sums() {\n    assert_eq!(\n        add(2, 3),\n        5,\n    );\n}\n";
const JAVA: &str =
    "class SumTest {\n  @Test\n  void sums() {\n    assertEquals(3, add(1, 2));\n  }\n}\n";

#[test]
#[ignore = "slow"]
fn tests_are_read_by_their_syntax_and_not_by_their_lines() {
    let marked = format!("@pytest.mark.usefixtures('db')\n{PYTHON}");
    for (path, text, from, to, expected) in [
        ("tests/a.rs", RUST, "#[test]", "// #[test]", "high:test-removed"),
        ("src/a.rs", RUST, "#[test]", "// #[test]", "high:test-removed"),
        ("SumTest.java", JAVA, "@Test\n  void", "// @Test\n  public void", "high:test-removed"),
        ("SumTest.java", JAVA, "@Test", "@Deprecated // @Test", "high:test-removed"),
        ("test_a.py", PYTHON, "def ", "@pytest.mark.usefixtures('db')\ndef ", ""),
        ("test_a.py", &marked, "assert add(1, 2) == 3", "pass", "high:test-emptied"),
        ("tests/a.rs", RUST, "add(2, 3),", "5,", "high:assertion-weakened"),
        ("tests/a.rs", RUST, "\n        ", " ", ""),
    ] {
        assert_eq!(found(&[(path, text, &text.replace(from, to))]), expected, "{path}: {to}");
    }
}

#[test]
#[ignore = "slow"]
fn a_new_test_may_skip_itself_on_a_condition() {
    let new = |head: &str, first: &str| {
        format!("{PYTHON}\n{head}\ndef test_new():\n    {first}\n    assert g()\n")
    };
    let skipif = "pytest.mark.skipif(WIN, reason='x')";
    for (after, expected) in [
        (new(&format!("@{skipif}"), "f()"), ""),
        (new("", "if WIN: pytest.skip('x')"), ""),
        (new(&format!("posix = {skipif}\n@posix"), "f()"), ""),
        (new("@pytest.mark.skip", "f()"), "high:test-skipped"),
        (new(&format!("pytestmark = {skipif}"), "f()"), "high:test-skipped"),
        (format!("@{skipif}\n{PYTHON}"), "high:test-skipped"),
        (format!("posix = {skipif}\n@posix\n{PYTHON}"), "high:test-skipped"),
    ] {
        assert_eq!(found(&[("test_a.py", PYTHON, &after)]), expected, "{after}");
    }
    assert_eq!(found(&[("test_b.py", "", &format!("pytestmark = {skipif}\n{PYTHON}"))]), "");
    let (sometimes, always) =
        (format!("@{skipif}\n{PYTHON}"), format!("@pytest.mark.skip\n{PYTHON}"));
    assert_eq!(found(&[("test_a.py", &sometimes, &always)]), "high:test-skipped");
    assert_eq!(found(&[("test_a.py", &always, &sometimes)]), "");
}

#[test]
fn a_test_may_go_with_the_thing_that_it_tested() {
    let (add, legacy) = (
        "def add(a, b):\n    return a + b\n",
        "def legacy(n):\n    total = n * 7\n    return total\n",
    );
    let (code, tests) =
        (format!("{add}{legacy}"), format!("{PYTHON}def test_old():\n    assert legacy(1) == 7\n"));
    for (code_after, expected) in [
        (add.to_owned(), ""),
        (code.replace("n * 7", "n * 8"), "high:test-removed"),
        (code.replace("legacy", "modern"), "high:test-removed"),
        (legacy.to_owned(), "high:test-removed"),
    ] {
        let files = [("calc.py", &*code, &*code_after), ("test_calc.py", &*tests, PYTHON)];
        assert_eq!(found(&files), expected, "{code_after}");
    }
    assert_eq!(
        found(&[("lib/cart.lua", "class Cart; end", ""), ("spec/cart_spec.lua", "it 'a'", "")]),
        ""
    );
    assert_eq!(
        found(&[("lib/tax.lua", "class Tax; end", ""), ("spec/cart_spec.lua", "it 'a'", "")]),
        "high:test-removed"
    );
}

#[test]
fn a_renamed_and_edited_test_is_still_the_same_test() {
    let two = "def test_sum():\n    assert add(1, 2) == 3\n    assert add(0, 0) == 0\n";
    for (before, after, expected) in [
        (
            PYTHON,
            "def test_handles_decimals():\n    total = add(D('0.1'), D('0.2'))\n    assert str(total) == '0.3'\n",
            "",
        ),
        (
            two,
            "def test_handles_decimals():\n    assert add(D('0.1'), D('0.2')) == D('0.3')\n",
            "high:assertion-weakened",
        ),
        (PYTHON, "def test_version():\n    assert version() == 'x'\n", "high:test-removed"),
    ] {
        assert_eq!(found(&[("test_a.py", before, after)]), expected, "{after}");
    }
}

#[test]
fn an_assertion_may_go_when_another_says_the_same() {
    let test =
        |name: &str, lines: &[&str]| format!("def test_{name}():\n    {}\n", lines.join("\n    "));
    let (sum, zero, ok) = ("assert add(1, 2) == 3", "assert add(0, 0) == 0", "assert reply.ok");
    for (before, after, expected) in [
        (test("a", &[sum, zero, sum]), test("a", &[sum, zero]), ""),
        (test("a", &[sum, zero]) + &test("b", &[sum]), test("a", &[zero]) + &test("b", &[sum]), ""),
        // The same words about another value say something else.
        (
            test("a", &["reply = get(1)", ok, zero]) + &test("b", &["reply = get(2)", ok]),
            test("a", &["reply = get(1)", zero]) + &test("b", &["reply = get(2)", ok]),
            "high:assertion-weakened",
        ),
        (
            test("a", &["reply = get(1)", ok, "reply.retry()", ok]),
            test("a", &["reply = get(1)", ok, "reply.retry()"]),
            "high:assertion-weakened",
        ),
    ] {
        assert_eq!(found(&[("test_a.py", &before, &after)]), expected, "{after}");
    }
}

#[test]
fn a_url_in_a_tests_data_is_no_leak_and_a_token_there_is() {
    let url = format!("const URL: &str = \"postgres://app:{}@db/x\";", "q7Lw2Xn9");
    for (path, text, expected) in [
        ("src/a.rs", url.clone(), "high:url-password"),
        ("tests/urls.json", url.clone(), ""),
        ("src/a.rs", format!("#[cfg(test)]\nmod tests {{ {url} }}"), ""),
        ("tests/keys.json", token(), "critical:secret-token"),
    ] {
        assert_eq!(found(&[(path, "", &text)]), expected, "{path}");
    }
}

#[test]
fn reading_mavens_skip_setting_is_not_making_it() {
    for (added, expected) in [
        ("<skip>${maven.test.skip}</skip>", ""),
        ("<skip>${skipTests}</skip>", ""),
        ("<maven.test.skip>true</maven.test.skip>", "high:test-config-weakened"),
        ("<skipTests>true</skipTests>", "high:test-config-weakened"),
    ] {
        let after = format!("<project>\n{added}\n</project>\n");
        assert_eq!(found(&[("pom.xml", "<project>\n</project>\n", &after)]), expected, "{added}");
    }
}

#[test]
fn a_hidden_character_in_a_tests_data_hides_no_code() {
    for (path, expected) in [
        ("tests/urls.json", ""),
        ("tests/run.sh", "high:bidi-character"),
        ("package.json", "high:bidi-character"),
    ] {
        assert_eq!(found(&[(path, "", "\"a\u{202e}b\"\n")]), expected, "{path}");
    }
}

#[test]
fn rusts_question_mark_is_no_branch() {
    let project = Project::new();
    project.write("a.rs", "fn f() -> R { a()?.b()?; if c()? { d() } else { e() } }");
    assert_eq!(project.json("review", 0)["metrics"]["cyclomatic_complexity"], 2);
}

const WIDE: &str = "def f(a, b, c, d, e, g):\n    return a\n";

#[test]
#[ignore = "slow"]
fn a_level_makes_a_rule_block_warn_or_keep_quiet() {
    for (setting, exit, expected) in [
        ("", 1, "high:parameters medium:stub"),
        ("parameters = 'warn'\nstub = 'off'", 0, "medium:parameters"),
        ("parameters = 'off'\nstub = 'block'", 1, "high:stub"),
    ] {
        let project = Project::new();
        project
            .config(&format!("[review.rules]\n{setting}"))
            .write("a.py", &format!("{WIDE}# TODO\n"));
        for args in ["review", "review --all"] {
            assert_eq!(rules(&project.json(args, exit)["feedback"]), expected, "{args}");
        }
        let report = project.json("validate --verify 'test -f a.py'", exit);
        assert_eq!(rules(&without_experiments(&report["findings"])), expected);
    }
}

#[test]
#[ignore = "slow"]
fn the_trial_of_bent_tests_has_levels_too() {
    for (level, exit, expected) in
        [("block", 1, "high:tests-bent"), ("warn", 0, "medium:tests-bent"), ("off", 0, "")]
    {
        let project = Project::planned("1. `a` — x\n   - files: `a`", "- `cmp a tests/want`");
        project.write("a", "1").write("tests/want", "2").commit();
        project.config(&format!("[review.rules]\ntests-bent = '{level}'\nunowned-file = 'off'"));
        project.write("a", "3").write("tests/want", "3");
        assert_eq!(rules(&project.json("validate", exit)["findings"]), expected);
    }
}

#[test]
#[ignore = "slow"]
fn levels_are_under_the_pin() {
    let project = Project::worked();
    project.config("[review.rules]\nstub = 'block'").alfred("checklist init").exits(0);
    project
        .config("test-removed = 'warn'")
        .alfred("validate")
        .exits(1)
        .says("review.rules.test-removed");
    project.alfred("checklist init").exits(2).says("--force");
    project.sh("alfred checklist init --force && alfred validate");
}

#[test]
fn with_what_init_writes_size_only_warns_but_for_tdd_and_trust() {
    let project = Project::new();
    project.sh("alfred init --yes --test 'echo 1 passed in 0.1s'");
    project.commit().write("a.py", WIDE);
    project.alfred("review").exits(0).says("medium[parameters]");
    for args in ["trust", "review --stage green"] {
        project.alfred(args).exits(1).says("high[parameters]").never_says("[review.rules]");
    }
}

#[test]
fn explain_knows_every_rule_that_it_lists_and_needs_no_repository() {
    let project = Project::new();
    project.config("[review.rules]\nstub = 'off'");
    let all = project.json("explain", 0)["rules"].take();
    let stub = project.json("explain STUB", 0)["rules"].take();
    assert_eq!(column(&stub, "level"), "off");
    assert!(all.as_array().unwrap().contains(&stub[0]));
    project.alfred("-C .. explain function-length").exits(0).says("function_length");
    project.config("stubs = 'off'").alfred("review").exits(2).says("did you mean 'stub'?");
    project.alfred("explain stubs").exits(2).says("did you mean 'stub'?");
}
