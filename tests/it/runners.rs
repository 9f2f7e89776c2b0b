//! Per-test results and knock-outs, on each real runner and in each language that alfred parses.
//!
//! Every project has a test that passes, one that is skipped and one that always fails. The change
//! fixes `double` and tests it, and adds `unused`, which no test calls.

use serde_json::{Value, json};

use crate::support::*;

/// A project. The text between `«` and `»` is what the change adds, and `WRONG` is the bug.
#[derive(Clone, Copy)]
struct Kit {
    files: &'static [(&'static str, &'static str)],
    set_up: &'static str,
    /// Of the new test and of the one that always fails, as the runner gives them.
    names: [&'static str; 2],
}

const CALC_PY: (&str, &str) =
    ("calc.py", "def double(n):\n    return n * WRONG\n«\n\ndef unused(n):\n    return n + 7\n»");
const CALC_JS: (&str, &str) = (
    "calc.js",
    "exports.double = function (n) {\n  return n * WRONG;\n};\n«exports.unused = function (n) {\n  return n + 7;\n};\n»",
);
const LINK_MODULES: &str = "echo node_modules > .gitignore
    ln -s \"$(dirname \"$(dirname \"$(command -v vitest)\")\")\" ~/node_modules";

const PYTEST: Kit = Kit {
    files: &[
        CALC_PY,
        (
            "test_calc.py",
            "import pytest\nimport calc\n\ndef test_zero():\n    assert calc.double(0) == 0\n\n\
             @pytest.mark.skip(reason='later')\ndef test_later():\n    assert False\n\n\
             def test_old():\n    assert calc.double(0) == 9\n\
             «\n@pytest.mark.parametrize('n', [2])\ndef test_two(n):\n    assert calc.double(n) == 4\n»",
        ),
        ("Makefile", "test:\n\t@PYTHONPATH=. pytest -qq\n"),
    ],
    set_up: "",
    names: ["test_calc.py::test_two[2]", "test_calc.py::test_old"],
};
const UNITTEST: Kit = Kit {
    files: &[
        CALC_PY,
        (
            "test_calc.py",
            "import unittest\nimport calc\n\nclass T(unittest.TestCase):\n    \
             def test_zero(self):\n        self.assertEqual(calc.double(0), 0)\n    \
             @unittest.skip('later')\n    def test_later(self):\n        self.fail()\n    \
             def test_old(self):\n        self.assertEqual(calc.double(0), 9)\n\
             «    def test_two(self):\n        self.assertEqual(calc.double(2), 4)\n»",
        ),
    ],
    set_up: "",
    names: ["test_calc.T.test_two", "test_calc.T.test_old"],
};
const CARGO: Kit = Kit {
    files: &[
        ("Cargo.toml", "[package]\nname = 'calc'\nedition = '2021'\n[lib]\ndoctest = false\n"),
        (
            "src/lib.rs",
            "pub fn double(n: i32) -> i32 {\n    n * WRONG\n}\n«pub fn unused(n: i32) -> i32 {\n    n + 7\n}\n»\
             #[cfg(test)]\nmod tests {\n    use super::*;\n\
             #[test]\nfn zero() { assert_eq!(double(0), 0); }\n\
             #[test]\n#[ignore]\nfn later() { panic!(); }\n\
             #[test]\nfn old() { assert_eq!(double(0), 9); }\n\
             «#[test]\nfn two() { print!(\"test x ... \"); assert_eq!(double(2), 4); }\n»}\n",
        ),
        ("Makefile", "test:\n\t@cargo test -q\n"),
    ],
    set_up: "echo /target > .gitignore; cargo generate-lockfile -q --offline",
    names: ["tests::two", "tests::old"],
};
const GO: Kit = Kit {
    files: &[
        ("go.mod", "module calc\n\ngo 1.21\n"),
        (
            "calc.go",
            "package calc\n\nfunc double(n int) int {\n\treturn n * WRONG\n}\n«\nfunc unused(n int) (int, error) {\n\treturn n + 7, nil\n}\n»",
        ),
        (
            "calc_test.go",
            "//go:build chosen\n\npackage calc\n\nimport \"testing\"\n\n\
             func TestZero(t *testing.T) { if double(0) != 0 { t.Fatal(\"wrong\") } }\n\
             func TestLater(t *testing.T) { t.Skip() }\n\
             func TestOld(t *testing.T) { if double(0) != 9 { t.Fatal(\"wrong\") } }\n\
             «func TestTwo(t *testing.T) { if double(2) != 4 { t.Fatal(\"wrong\") } }\n»",
        ),
    ],
    // The user's own flags must go on holding.
    set_up: "go env -w GOFLAGS=-tags=chosen",
    names: ["TestTwo", "TestOld"],
};
const JEST: Kit = Kit {
    files: &[
        CALC_JS,
        ("package.json", r#"{"scripts": {"test": "jest --silent"}}"#),
        (
            "calc.test.js",
            "const assert = require('assert');\nconst calc = require('./calc');\ndescribe('calc', () => {\n\
             it('zero', () => { assert.equal(calc.double(0), 0); });\n\
             it.skip('later', () => { assert.fail(); });\n\
             it('old', () => { assert.equal(calc.double(0), 9); });\n\
             «it('two (2)', () => { assert.equal(calc.double(2), 4); });\n»});\n",
        ),
    ],
    set_up: LINK_MODULES,
    names: ["calc.test.js > calc > two (2)", "calc.test.js > calc > old"],
};
const VITEST: Kit = Kit {
    files: &[
        (
            "calc.ts",
            "export const double = (n: number): number => n * WRONG;\n«export async function unused(n: number): Promise<number> {\n  return n + 7;\n}\n»",
        ),
        ("package.json", r#"{"scripts": {"test": "vitest run --reporter=dot"}}"#),
        (
            "calc.test.ts",
            "import { expect, it } from 'vitest';\nimport { double } from './calc';\n\
             it('zero', () => { expect(double(0)).toBe(0); });\n\
             it.skip('later', () => { expect(1).toBe(2); });\n\
             it('old', () => { expect(double(0)).toBe(9); });\n\
             «it.each([2])('doubles %i', (n) => { expect(double(n)).toBe(4); });\n»",
        ),
    ],
    set_up: LINK_MODULES,
    names: ["calc.test.ts > doubles 2", "calc.test.ts > old"],
};
const NODE: Kit = Kit {
    files: &[
        CALC_JS,
        (
            "calc.test.js",
            "const { test } = require('node:test');\nconst assert = require('assert');\nconst calc = require('./calc');\n\
             test('zero', () => { assert.equal(calc.double(0), 0); });\n\
             test('later', { skip: true }, () => { assert.fail(); });\n\
             test('old', () => { assert.equal(calc.double(0), 9); });\n\
             «test('two', () => { assert.equal(calc.double(2), 4); });\n»",
        ),
    ],
    set_up: "",
    names: ["calc.test.js > two", "calc.test.js > old"],
};
const TAPE: Kit = Kit {
    files: &[
        CALC_JS,
        (
            "calc.test.js",
            "const test = require('tape');\nconst calc = require('./calc');\n\
             test('zero', (t) => { t.equal(calc.double(0), 0); t.ok(calc, 'loads'); t.end(); });\n\
             test('later', { skip: true }, (t) => { t.fail(); });\n\
             test('old', (t) => { t.equal(calc.double(0), 9); t.end(); });\n\
             «test('two', (t) => { t.equal(calc.double(2), 4); t.end(); });\n»",
        ),
    ],
    set_up: LINK_MODULES,
    names: ["two", "old"],
};
/// Its tests print TAP, which is all that alfred can know of them.
const JAVA: Kit = Kit {
    files: &[
        (
            "Calc.java",
            "class Calc {\n    static int twice(int n) {\n        return n * WRONG;\n    }\n\
             «    static String unused(int n) {\n        return \"n\" + n;\n    }\n»}\n",
        ),
        (
            "test/CalcTest.java",
            "class CalcTest {\n    static int count, failed;\n\
             static void ok(boolean holds, String name) {\n\
             if (!holds) failed++;\n\
             System.out.println((holds ? \"ok \" : \"not ok \") + ++count + \" - \" + name);\n}\n\
             public static void main(String[] args) {\n\
             ok(Calc.twice(0) == 0, \"zero\");\nok(true, \"later # SKIP\");\nok(Calc.twice(0) == 9, \"old\");\n\
             «ok(Calc.twice(2) == 4, \"two\");\n»\
             System.out.println(\"1..\" + count);\nSystem.exit(failed);\n}\n}\n",
        ),
    ],
    set_up: "echo /out > .gitignore",
    names: ["two", "old"],
};

impl Kit {
    /// With the base committed, and the change not.
    fn project(&self) -> Project {
        let project = Project::new();
        std::fs::write(project.outside(".npmrc"), "update-notifier=false\n").unwrap();
        let added = regex::Regex::new("(?s)«.*?»").unwrap();
        for (path, text) in self.files {
            project.write(path, &added.replace_all(text, "").replace("WRONG", "3"));
        }
        project.sh(self.set_up);
        project.commit();
        for (path, text) in self.files {
            project.write(path, &text.replace(['«', '»'], "").replace("WRONG", "2"));
        }
        project
    }

    #[track_caller]
    fn is_read_through(&self, command: &str) -> Project {
        let project = self.project();
        self.is_read_in(&project, command);
        project
    }

    #[track_caller]
    fn is_read_in(&self, project: &Project, command: &str) {
        let report = prove(project, command, 0);
        let (proof, tests) = (&report["proof"], &report["proof"]["tests"]);
        assert_eq!(
            json!([proof["verdict"], tests["ran"], tests["now_passing"], tests["already_failing"]]),
            json!(["proved", 3, [self.names[0]], [self.names[1]]]),
            "{report:#}"
        );
        // No test that passes calls the second, but one that fails or is skipped might.
        assert_eq!(column(&proof["functions"], "state"), "checked unknown", "{report:#}");
        assert!(column(&proof["gaps"], "kind").contains("never_executed"), "{report:#}");
    }

    /// A test file that does not load is no failing test, and no pass.
    #[track_caller]
    fn tells_a_load_failure(&self, project: &Project, command: &str) {
        let (file, _) = self.files.iter().rfind(|(_, text)| text.contains('«')).unwrap();
        project.write(file, &format!("{}\n((( oops\n", project.read(file)));
        let report = prove(project, command, 1);
        assert_eq!(rules(&report["findings"]), "high:test-broken", "{report:#}");
        assert_eq!(report["proof"]["tests"]["ran"], 0);
    }

    #[track_caller]
    fn is_read_whole(&self, command: &str) {
        self.tells_a_load_failure(&self.is_read_through(command), command);
    }
}

#[track_caller]
fn prove(project: &Project, command: &str, code: i32) -> Value {
    project.json(&format!("prove --kind fix --verify {}", shlex::try_quote(command).unwrap()), code)
}

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    PYTEST.is_read_whole("python -m pytest -x");
}

#[test]
#[ignore = "needs pytest, make and uv"]
fn pytest_through_make_and_uv() {
    let project = PYTEST.is_read_through("make test");
    PYTEST.is_read_in(&project, "uv run --no-project --offline pytest -q");
}

#[test]
#[ignore = "needs Python"]
fn unittest() {
    UNITTEST.is_read_whole("python3 -m unittest -q");
}

#[test]
#[ignore = "slow"]
fn cargo_test() {
    CARGO.is_read_whole("cargo test -q");
}

#[test]
#[ignore = "needs make"]
fn cargo_test_through_make_with_the_tests_own_output_and_after_two_mebibytes() {
    let project = CARGO.is_read_through("make test");
    CARGO.is_read_in(&project, "cargo test -- --nocapture --test-threads 1");
    CARGO.is_read_in(&project, "seq 300000; cargo test; code=$?; seq 300000; exit $code");
}

#[test]
#[ignore = "needs nextest"]
fn nextest() {
    CARGO.is_read_whole("cargo nextest run");
}

#[test]
#[ignore = "needs go"]
fn go_test() {
    let project = GO.is_read_through("go test ./...");
    GO.is_read_in(&project, "go test -json ./...");
    GO.tells_a_load_failure(&project, "go test ./...");
}

#[test]
#[ignore = "needs jest"]
fn jest_through_npm() {
    JEST.is_read_whole("npm test");
}

#[test]
#[ignore = "needs mocha"]
fn mocha() {
    JEST.is_read_whole("mocha -R dot calc.test.js");
}

#[test]
#[ignore = "needs vitest"]
fn vitest_through_npm() {
    VITEST.is_read_whole("npm test");
}

#[test]
#[ignore = "needs Node.js"]
fn node_test() {
    NODE.is_read_whole("node --test");
}

#[test]
#[ignore = "needs tape"]
fn tape() {
    TAPE.is_read_through("tape calc.test.js");
}

#[test]
#[ignore = "needs jest and vitest"]
fn the_tests_of_one_file_are_told_apart_so_that_one_run_knocks_out_many_functions() {
    for command in ["jest", "vitest run --globals"] {
        let project = Project::new();
        project.sh(LINK_MODULES);
        project.write("package.json", "{}").write("a.test.js", "it('runs', () => {});\n").commit();
        let (mut code, mut tests) = (String::new(), "const lib = require('./lib');\n".to_owned());
        for n in 1..=4 {
            code += &format!("exports.f{n} = (n) => n + {n};\n");
            tests += &format!("it('f{n}', () => {{ expect(lib.f{n}(5)).toBe({}); }});\n", 5 + n);
        }
        project.write("lib.js", &code).write("lib.test.js", &tests);
        let proof = &prove(&project, command, 0)["proof"];
        let holders = column(&proof["functions"], "held_by");
        assert_eq!(holders.matches("lib.test.js").count(), 4, "{proof:#}");
        assert_eq!(proof["runs"], 5, "{proof:#}");
    }
}

#[test]
#[ignore = "needs a JDK"]
fn tap_from_java() {
    JAVA.is_read_through("javac -d out Calc.java test/*.java && java -cp out CalcTest");
}

/// With `-E` Python loads no hook, and the output goes nowhere. So only the report is left.
#[test]
#[ignore = "needs pytest"]
fn junit_in_a_file_a_directory_and_a_glob() {
    let names = ["test_calc::test_two[2]", "test_calc::test_old"];
    let kit = Kit { names, set_up: "echo /out > .gitignore", ..PYTEST };
    for report in ["out/a/junit.xml", "out", "out/*/j*.xml"] {
        let project = kit.project();
        project.config(&format!("[test]\nreport = '{report}'"));
        kit.is_read_in(&project, "python -BE -m pytest --junitxml out/a/junit.xml >/dev/null");
    }
}
