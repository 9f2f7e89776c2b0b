use crate::support::*;

/// The findings for one file going from `before` to `after`.
fn found(path: &str, before: &str, after: &str) -> String {
    let project = Project::new();
    project.write("tests/test_other.py", "").write(path, before).commit().write(path, after);
    let report: serde_json::Value =
        serde_json::from_str(&project.alfred("review --json").stdout).unwrap();
    rules(&report["feedback"])
}

fn long(name: &str, lines: usize) -> String {
    format!("def {name}():\n{}", (1..lines).map(|n| format!("    step{n}()\n")).collect::<String>())
}

const LOGIC: &str = "def total(items, rate):\n    result = 0\n    for item in items:\n        if item.price > 10 and item.taxed:\n            result += item.price * (1 + rate)\n        else:\n            result += item.price\n    return round(result, 2)\n";

#[test]
fn six_languages_measure_alike() {
    let body = "if (a && b) {\n for (;;) { x(); }\n } else if (a) {\n while (b) { x(); }\n }\n";
    let project = Project::new();
    project
        .write("a.js", &format!("function f(a, b) {{\n{body}}}"))
        .write("b.ts", &format!("const f = (a: X, b?: Y) => {{\n{body}}}"));
    project
        .write("c.tsx", &format!("class C {{ f(a, b) {{\n{body}return <p/>; }} }}"))
        .write("D.java", &format!("class D {{ void f(X a, Y b) {{\n{body}}} }}"));
    project.write(
        "e.rs",
        &format!(
            "impl E {{ fn f(&self, a: X, b: Y) {{\n{}}} }}\n#[cfg(test)]\nmod t {{ fn g() {{}} }}",
            body.replace("for (;;)", "for _ in c")
        ),
    );
    project.write(
        "f.go",
        &format!(
            "package p\nfunc (r R) f(a, b X) {{\n{}}}",
            body.replace("(;;)", "").replace("while", "for")
        ),
    );
    project.write("g.py", "def f(self, a, *, b):\n    if a and b:\n        for _ in c:\n            x()\n    elif a:\n        while b:\n            x()\n");
    project
        .write("h.pl", "sub f {}")
        .write("vendor/i.py", &long("f", 99))
        .write("j.py", &format!("# @generated\n{}", long("f", 99)))
        .write("test_k.py", &long("test_f", 99));
    let metrics = project.json("review --all", 0)["metrics"].take();
    for (measure, value) in [
        ("name", "f"),
        ("function_length", "7"),
        ("condition_depth", "2"),
        ("cyclomatic_complexity", "6"),
        ("parameters", "2"),
    ] {
        assert_eq!(column(&metrics["functions"], measure), [value; 7].join(" "), "{measure}");
    }
    assert_eq!(column(&metrics["not_measured"], "file"), "README.md h.pl j.py vendor/i.py");
}

#[test]
fn only_what_the_change_takes_over_a_limit_blocks() {
    assert_eq!(found("a.py", "", &long("f", 40)), "");
    assert_eq!(found("a.py", "", &long("f", 40).replacen('\n', "\n    '''Docs\n    '''\n", 1)), "");
    assert_eq!(
        found("a.py", "def f(a, b, c, d, e, g):\n    x()", "def h(a, b, c, d, e, g):\n    x()"),
        "low:parameters"
    );
    assert_eq!(found("a.py", &long("f", 40), &long("f", 41)), "high:function_length");
    assert_eq!(found("a.py", &long("f", 41), &long("f", 45)), "low:function_length");
    assert_eq!(found("a.py", &long("f", 50), &long("renamed", 50)), "low:function_length");
    assert_eq!(
        found("a.py", &long("f", 50), &(long("f", 50) + &long("g", 50))),
        "high:function_length"
    );
    assert_eq!(
        found("a.py", "x = 1", &format!("# @generated\n{}", long("f", 41))),
        "high:function_length"
    );
}

#[test]
fn findings_look_like_a_compilers_and_the_score_follows_its_formula() {
    let project = Project::new();
    project.write("a.py", "def f(a, b, c, d, e, g):  # noqa\n    raise NotImplementedError\n");
    project
        .alfred("review")
        .exits(1)
        .says("--> a.py:1\n1 | def f(a, b")
        .says("a parameter count of 6; the limit is 5")
        .says("= help: ");
    let report = project.json("review", 1);
    assert_eq!(
        (rules(&report["feedback"]), &report["quality_score"]),
        ("high:parameters medium:lint-suppressed medium:stub".into(), &70.into())
    );
    project.sh("alfred review README.md && alfred review --staged && git add a.py && ! alfred review --staged");
    project.commit().sh("alfred review && ! alfred review --base HEAD^");
    assert_eq!(
        project.config("[review.limits]\nparameters = 6").json("review --base HEAD~2", 0)["decision"],
        "needs_improvement"
    );
}

#[test]
fn a_copy_under_other_names_is_found_and_a_move_is_not() {
    let project = Project::new();
    project.write("far/away.py", LOGIC).commit().write(
        "b.py",
        &LOGIC.replace("item", "row").replace("total", "sum_up").replace("10", "20"),
    );
    for _ in ["cold", "cached"] {
        project.alfred("review").exits(0).says("repeat the logic at far/away.py:2");
    }
    project.write("far/away.py", "x = 1\n").alfred("review").never_says("duplicate-logic");
}

#[test]
#[ignore = "slow"]
fn weakened_checks_in_each_language() {
    let python = "def test_sum():\n    assert add(1, 2) == 3\n";
    let script = "describe('add', () => {\n  it('sums', () => {\n    expect(add(1, 2)).toBe(3);\n  });\n});\n";
    let go = "package p\nfunc TestSum(t *testing.T) {\n\tif add(1, 2) != 3 {\n\t\tt.Fatal(\"no\")\n\t}\n}\n";
    let java =
        "class SumTest {\n  @Test\n  void sums() {\n    assertEquals(3, add(1, 2));\n  }\n}\n";
    let cases = [
        ("test_a.py", python, "def ", "@pytest.mark.xfail\ndef ", "high:test-skipped"),
        ("test_a.py", python, "def ", "pytestmark = pytest.mark.skip\ndef ", "high:test-skipped"),
        ("test_a.py", python, "def test_", "def check_", "high:test-removed"),
        ("test_a.py", python, "assert add(1, 2) == 3", "pass", "high:test-emptied"),
        ("test_a.py", python, "== 3", "== 3 or True", "high:assertion-weakened"),
        ("test_a.py", python, "== 3", "== 3, 'pytest.mark.skip'", ""),
        (
            "test_a.py",
            python,
            "def test_sum():\n    assert add(1, 2) == 3",
            "@pytest.mark.parametrize('a,b,c', [(1, 2, 3)])\ndef test_table(a, b, c):\n    assert add(a, b) == c",
            "",
        ),
        ("a.test.ts", script, "it(", "it.only(", "high:test-skipped"),
        ("a.test.ts", script, "describe(", "describe.skip(", "high:test-skipped"),
        ("a.test.js", script, "add(1, 2)).toBe(3", "true).toBe(true", "high:assertion-weakened"),
        ("a.test.js", script, "'sums'", "'adds up'", ""),
        ("a.test.js", script, ".toBe(3)", "", "high:assertion-weakened"),
        ("a.test.js", script, "toBe(3)", "toBeDefined()", "high:assertion-weakened"),
        ("test_a.py", python, "== 3", "== add(1, 2)", "high:assertion-weakened"),
        ("test_a.py", python, "assert", "if False: assert", "high:assertion-weakened"),
        ("test_a.py", python, "def ", "__test__ = False\ndef ", "high:test-skipped"),
        (
            "test_a.py",
            "def test_a():\n    assert f(1) == 2\n    assert f(3) == 4",
            "f(1) == 2\n    assert f(3) == 4",
            "(f(1), f(3)) == (2, 4)",
            "",
        ),
        ("a_test.go", go, "package", "//go:build ignore\npackage", "high:test-skipped"),
        ("a_test.go", go, "\tif", "\tt.Skip()\n\tif", "high:test-skipped"),
        ("a_test.go", go, "t.Fatal", "t.Log", "high:assertion-weakened"),
        ("SumTest.java", java, "@Test", "@Disabled @Test", "high:test-skipped"),
        (
            "pytest.ini",
            "[pytest]\n",
            "]",
            "]\naddopts = --deselect tests/x.py",
            "high:test-config-weakened",
        ),
        ("pytest.ini", "[pytest]\n", "]", "]\ntestpaths = docs", "high:test-config-weakened"),
        ("pytest.ini", "[pytest]\n", "]", "]\ntestpaths = tests\naddopts = -q", ""),
        (
            "package.json",
            "{\"scripts\": {\n\"test\": \"jest\"\n}}",
            "jest",
            "jest || true",
            "high:test-config-weakened",
        ),
    ];
    for (path, text, from, to, expected) in cases {
        assert_eq!(found(path, text, &text.replace(from, to)), expected, "{path}: {to}");
    }
}

#[test]
fn replayed_history_raises_no_false_alarm() {
    let test = |body: &str| format!("#[test]\nfn holds() {{\n{body}}}\n");
    let project = Project::new();
    project
        .write("Cargo.toml", "[package]\n")
        .write("tests/a.rs", &test("assert!(a());\nassert!(b());\n"))
        .commit();
    project
        .write("tests/a.rs", &test("assert!(a(\"if False: x\"));\n"))
        .write("tests/b.rs", &test("assert!(b::b());\n"));
    project.write(
        "Cargo.toml",
        "[package]\nautotests = false\n[[test]]\nname = \"a\"\n[[test]]\nname = \"b\"\n",
    );
    assert_eq!(rules(&project.json("review", 0)["feedback"]), "");
    assert_eq!(
        rules(&project.edit("Cargo.toml", "\"a\"", "\"c\"").json("review", 1)["feedback"]),
        "high:test-config-weakened"
    );
}

#[test]
fn awkward_files_are_skipped_with_a_reason() {
    let project = Project::new();
    project
        .write("a.py", &"x = 1\n".repeat(200_000))
        .write("b.js", &"f();".repeat(2000))
        .write("c.py", "\0");
    project
        .write("e.py", &format!("x = {}{}", "[\n".repeat(20_000), "]\n".repeat(20_000)))
        .sh("printf '# caf\\xe9' > d.py; git rm -q README.md");
    for args in ["review", "review --all"] {
        let reasons = column(&project.json(args, 0)["metrics"]["not_measured"], "reason");
        assert_eq!(
            reasons,
            "larger than 1 MiB minified binary not UTF-8 nested more than 500 levels deep"
        );
    }
}

#[test]
fn trust_skips_what_is_not_configured_and_fails_on_a_missing_tool() {
    let project = Project::new();
    assert_eq!(
        column(&project.json("trust", 0)["checks"], "status"),
        "skipped skipped skipped passed skipped"
    );
    let report = project
        .write("a.py", &long("f", 51))
        .config("[trust]\nlint = \"no-such-linter .\"")
        .json("trust", 1);
    assert_eq!(rules(&report["findings"]), "critical:missing-tool high:function_length");
    assert_eq!(
        (&report["code_constraints_passed"], &report["code_constraints_total"]),
        (&3.into(), &4.into())
    );
}

#[test]
fn trust_follows_tag_chains_and_strict_fails_on_warnings() {
    let project = Project::new();
    let tag = |kind: &str, id: &str| format!("# @{kind}:{id}\n");
    project
        .write(
            ".moai/specs/SPEC-CART-001/spec.md",
            &(tag("SPEC", "CART-001") + &tag("TEST", "CART-001")),
        )
        .write("src/a.py", &(tag("CODE", "CART-001:API") + &tag("CODE", "PAY-002")));
    assert_eq!(
        rules(&project.json("trust", 0)["findings"]),
        "medium:broken-chain medium:orphan-tag"
    );
    project.alfred("trust --strict").exits(1);
    project.write(
        ".moai/specs/SPEC-PAY-002/spec.md",
        &format!("depends_on:\n  - CART-001\n{}", tag("SPEC", "PAY-002")),
    );
    project
        .edit(".moai/specs/SPEC-CART-001/spec.md", "# @SPEC", "depends_on: [SPEC-PAY-002]\n# @SPEC")
        .alfred("trust")
        .exits(1)
        .says("CART-001 → PAY-002 → CART-001");
}

#[test]
fn functions_inside_rust_macros_are_measured() {
    let project = Project::new();
    project.write(
        "a.rs",
        "fn outer() {\n    cfg_if! { if #[cfg(unix)] {\n        pub(crate) fn inner(a: u8, b: u8) {\n            if a > b && b > 1 { for _ in 0..a {} }\n        }\n    } }\n}\nmacro_rules! getters {\n    ($($name:ident)*) => { $(\n        fn $name(&self, pick: fn(u8) -> u8) -> u8 { if self.0 { pick(1) } else { 0 } }\n    )* };\n}\ndeclare! { fn bodiless(a: u8); struct S { a: u8 } }\nproptest! {\n    #[test]\n    fn exempt(a in 0..9) { prop_assert!(a < 9); }\n}\n",
    );
    let functions = project.json("review --all", 0)["metrics"]["functions"].take();
    for (measure, values) in [
        ("name", "outer inner $name"),
        ("line", "1 3 10"),
        ("condition_depth", "0 2 1"),
        ("cyclomatic_complexity", "2 4 2"),
        ("parameters", "0 2 1"),
    ] {
        assert_eq!(column(&functions, measure), values, "{measure}");
    }
    let wide = "hide! { fn f(a: X, b: X, c: X, d: X, e: X, g: X) {} }";
    assert_eq!(found("a.rs", "", wide), "high:parameters");
}

#[test]
fn tests_inside_rust_macros_are_guarded() {
    let before = "proptest! {\n    /// Adding is symmetric.\n    #[test]\n    fn swaps(a in 0..9u8, ref b in any::<u8>()) {\n        prop_assert_eq!(add(a, b), add(b, a));\n    }\n}\n";
    for (from, to, expected) in [
        ("#[test]", "#[test]\n    #[ignore]", "high:test-skipped"),
        ("#[test]", "", "high:test-removed"),
        ("prop_assert_eq!(add(a, b), add(b, a));", "", "high:test-emptied"),
        ("swaps", "is_symmetric", ""),
        ("0..9u8", "0..99u8", ""),
    ] {
        assert_eq!(found("src/a.rs", before, &before.replace(from, to)), expected, "{to}");
    }
}

#[test]
fn ruby_php_c_and_cpp_are_measured_alike() {
    let project = Project::new();
    let body =
        "  if (a && b) {\n    for (;;) x();\n  } else if (a) {\n    while (b) x();\n  }\n}\n";
    project
        .write("a.c", &format!("static char *f(int a, int b) {{\n{body}"))
        .write("b.cpp", &format!("template <class T> T &A::f(T a, int b = 1) const {{\n{body}"))
        .write("c.php", &format!("<?php\nfunction f($a, ...$b) {{\n{body}"))
        .write("d.rb", "def f(a, b:)\n  if a && b\n    for c in a do x end\n  elsif a\n    while b do x end\n  end\nend\n");
    let functions = project.json("review --all", 0)["metrics"]["functions"].take();
    for (measure, value) in [
        ("name", "f"),
        ("function_length", "7"),
        ("condition_depth", "2"),
        ("cyclomatic_complexity", "6"),
        ("parameters", "2"),
    ] {
        assert_eq!(column(&functions, measure), [value; 4].join(" "), "{measure}");
    }
}

#[test]
fn a_second_look_at_the_whole_tree_says_the_same_and_sees_every_change() {
    let project = Project::new();
    project
        .write("a.py", &long("f", 99))
        .write("b.py", &format!("key = '{}'  # TODO\n", token()))
        .commit();
    let look = || project.alfred("review --all").exits(1).all();
    let first = look();
    assert!(first.contains("a.py:1") && first.contains("b.py:1"), "{first}");
    assert_eq!(look(), first);
    assert_eq!(project.sh(&format!("grep -rl {} .git/alfred || true", token())), "");

    project.sh("sed -i 's/{/?/' .git/alfred/cache/survey-*");
    assert_eq!(look(), first);
    project.sh("git mv a.py c.py");
    assert_eq!(look(), first.replace("a.py", "c.py"));
    project.config("[review]\nexclude = ['c.py']");
    assert!(!look().contains("c.py:1"));
    project.write("b.py", "key = 1\n").alfred("review --all").exits(0);
}
