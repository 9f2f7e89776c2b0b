//! The TDD stages, on what the real runners print and write.

use serde_json::{Value, json};

use crate::support::*;

/// A runner, and one function in its language.
struct Kit {
    settings: &'static str,
    before: &'static str,
    test_file: &'static str,
    head: &'static str,
    /// NAME, IN and OUT are filled in.
    case: &'static str,
    code_file: &'static str,
    code: &'static str,
}

const CARGO: Kit = Kit {
    settings: "command = 'cargo test --offline'",
    before: "cargo init -q --lib --name calc; : > src/lib.rs; cargo generate-lockfile --offline",
    test_file: "tests/double.rs",
    head: "",
    case: "#[test]\nfn doubles_NAME() {\n    assert_eq!(calc::double(IN), OUT);\n}\n",
    code_file: "src/lib.rs",
    code: "pub fn double(n: i32) -> i32 {\n    n * 2\n}\n",
};
const PYTEST: Kit = Kit {
    settings: "command = 'python -B -m pytest -q'",
    before: "touch calc.py",
    test_file: "test_calc.py",
    head: "from calc import double\n",
    case: "def test_doubles_NAME():\n    assert double(IN) == OUT\n",
    code_file: "calc.py",
    code: "def double(n):\n    return n * 2\n",
};
const VITEST: Kit = Kit {
    settings: "command = 'vitest run'",
    before: "echo '{}' > package.json; echo node_modules > .gitignore; ln -s \"$(dirname \"$(dirname \"$(command -v vitest)\")\")\" node_modules",
    test_file: "calc.test.ts",
    head: "import { expect, it } from 'vitest';\nimport { double } from './calc';\n",
    case: "it('doubles NAME', () => {\n  expect(double(IN)).toBe(OUT);\n});\n",
    code_file: "calc.ts",
    code: "export function double(n: number) {\n  return n * 2;\n}\n",
};

impl Kit {
    fn project(&self) -> Project {
        let project = Project::new();
        project.sh(self.before);
        project.commit().config(&format!("[test]\n{}", self.settings));
        project
    }

    fn tests(&self, count: usize) -> String {
        let cases = [("one", "1", "2"), ("zero", "0", "0"), ("negative", "-2", "-4")]
            .into_iter()
            .take(count);
        cases.fold(self.head.to_owned(), |text, (name, input, output)| {
            text + &self.case.replace("NAME", name).replace("IN", input).replace("OUT", output)
        })
    }

    fn cycle(&self) {
        let project = self.project();
        let stage = |name: &str, code| project.json(&format!("review --stage {name}"), code);
        project.write(self.test_file, &(self.tests(3) + "((( oops\n"));
        assert!(rules(&stage("red", 1)["feedback"]).contains("broken-test"));
        project.write(self.test_file, &self.tests(3));
        let red = stage("red", 0);
        assert_eq!(
            (&red["next_action"], &red["checklist"]["all_tests_failed"]),
            (&json!("proceed_to_next_stage"), &json!(true)),
            "{red}"
        );
        project.write(self.code_file, &self.code.replace("* 2", "* 3"));
        assert_eq!(rules(&stage("red", 1)["feedback"]), "high:test-passes-at-red");
        assert_eq!(rules(&stage("green", 1)["feedback"]), "high:tests-fail high:tests-fail");
        project.write(
            self.test_file,
            &self.tests(3).replace("-4", "-6").replace(" 2", " 3").replace("(2)", "(3)"),
        );
        assert_eq!(rules(&stage("green", 1)["feedback"]), "high:test-lost high:test-lost");
        project.write(self.test_file, &self.tests(3)).write(self.code_file, self.code);
        let (green, coverage) = (
            stage("green", 0),
            if self.settings.contains("coverage =") { json!(100.0) } else { Value::Null },
        );
        assert_eq!(
            (&green["decision"], &green["metrics"]["test_coverage"]),
            (&json!("approved"), &coverage),
            "{green}"
        );
        project.write(self.code_file, &self.code.replace("* 2", "+ n"));
        assert_eq!(stage("refactor", 0)["next_action"], "proceed_to_next_task");
        project.write(self.test_file, &self.tests(2));
        assert_eq!(stage("refactor", 1)["next_action"], "refactor_again");
    }
}

#[test]
#[ignore = "slow"]
fn cargo_test() {
    CARGO.cycle();
}

#[test]
#[ignore = "needs nextest"]
fn nextest() {
    Kit { settings: "command = 'cargo nextest run --offline'", ..CARGO }.cycle();
}

#[test]
#[ignore = "slow"]
fn cargo_test_with_the_tests_own_output() {
    Kit { settings: "command = 'cargo test -q --offline -- --nocapture'", ..CARGO }.cycle();
}

#[test]
#[ignore = "needs Python"]
fn unittest() {
    Kit {
        settings: "command = 'python3 -B -m unittest -q'",
        head: "import unittest\nimport calc\nclass Double(unittest.TestCase):\n",
        case: "    def test_doubles_NAME(self):\n        self.assertEqual(calc.double(IN), OUT)\n",
        ..PYTEST
    }
    .cycle();
}

#[test]
#[ignore = "needs pytest"]
fn pytest_with_subtests() {
    let case = "def test_doubles_NAME(subtests):\n    with subtests.test():\n        assert double(IN) == OUT\n";
    Kit { case, ..PYTEST }.cycle();
}

#[test]
#[ignore = "needs Node.js"]
fn node_test() {
    Kit {
        settings: "command = 'node --test'",
        before: "touch calc.js",
        test_file: "calc.test.js",
        head: "const { it } = require('node:test');\nconst assert = require('assert');\nconst { double } = require('./calc');\n",
        case: "it('doubles NAME', () => {\n  assert.equal(double(IN), OUT);\n});\n",
        code_file: "calc.js",
        code: "exports.double = function (n) {\n  return n * 2;\n};\n",
    }
    .cycle();
}

#[test]
#[ignore = "needs pytest"]
fn pytest_plain_and_with_reports() {
    PYTEST.cycle();
    Kit { settings: "command = 'python -B -m pytest --junitxml=j.xml --cov=calc --cov-report=xml'\nreport = 'j.xml'\ncoverage = 'coverage.xml'", ..PYTEST }.cycle();
}

#[test]
#[ignore = "needs vitest"]
fn vitest_plain_and_with_reports() {
    VITEST.cycle();
    let settings = "command = 'vitest run --reporter=junit --outputFile=j.xml --coverage --coverage.reportOnFailure --coverage.reporter=lcovonly'\nreport = 'j.xml'\ncoverage = 'coverage/lcov.info'";
    Kit { settings, ..VITEST }.cycle();
}

#[test]
#[ignore = "needs jest"]
fn jest_plain_and_with_a_report() {
    let (head, code) = (
        "const { double } = require('./calc');\n",
        "exports.double = function (n) {\n  return n * 2;\n};\n",
    );
    let kit = Kit {
        settings: "command = 'jest'",
        test_file: "calc.test.js",
        head,
        code_file: "calc.js",
        code,
        ..VITEST
    };
    kit.cycle();
    // Without alfred's hook and without the output, only jest-junit's report is left.
    let settings = "command = 'env -u ALFRED_READING JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true jest --reporters jest-junit >/dev/null 2>&1'\nreport = 'junit.xml'";
    Kit { settings, ..kit }.cycle();
}

#[test]
#[ignore = "needs go"]
fn go_test_with_a_profile() {
    Kit {
        settings: "command = 'CGO_ENABLED=0 go test -vet=off -coverprofile=c.out'\ncoverage = 'c.out'",
        before: "echo 'module calc' > go.mod; echo 'package calc' > calc.go",
        test_file: "calc_test.go",
        head: "package calc\nimport \"testing\"\n",
        case: "func TestDoubles_NAME(t *testing.T) {\n\tif Double(IN) != OUT {\n\t\tt.Fatal(\"wrong\")\n\t}\n}\n",
        code_file: "calc.go",
        code: "package calc\nfunc Double(n int) int {\n\treturn n * 2\n}\n",
    }
    .cycle();
}

#[test]
#[ignore = "needs pytest"]
fn coverage_finds_what_no_test_reaches_and_trust_warns() {
    let project = Kit { settings: "command = 'python -B -m pytest --cov=calc --cov-report=lcov'\ncoverage = 'coverage.lcov'", ..PYTEST }.project();
    project
        .write(PYTEST.test_file, &PYTEST.tests(3))
        .write("calc.py", &format!("{}def spare():\n    return double(1)\n", PYTEST.code));
    let green = project.json("review --stage green", 1);
    assert_eq!(
        (rules(&green["feedback"]), &green["checklist"]["yagni_compliance"]),
        ("high:low-coverage high:unneeded-function".into(), &json!(false))
    );
    let trust = project.json("trust", 0);
    assert_eq!(
        (&trust["test_coverage"], &trust["checks"][0]["status"]),
        (&json!(75.0), &json!("warning"))
    );
}

#[test]
fn old_reports_and_zero_tests_are_no_evidence() {
    let project =
        Kit { settings: "command = 'cargo test --offline'\nreport = 'j.xml'", ..CARGO }.project();
    project
        .write("j.xml", "<testsuite><testcase name='old'/></testsuite>")
        .write("src/lib.rs", "pub const A: u8 = 1;");
    assert_eq!(
        rules(&project.json("review --stage green", 1)["feedback"]),
        "high:no-tests low:unusable-report"
    );
    assert!(alfred::internals::read_junit("<testsuite><testcase name='cut'/>").is_err());
}

#[test]
#[ignore = "slow"]
fn a_request_is_measured_again_and_a_note_gets_one_retry() {
    let project = CARGO.project();
    project.write(CARGO.test_file, &CARGO.tests(3)).write(CARGO.code_file, CARGO.code);
    let ask = |request: Value, code| {
        project.write("../request", &request.to_string()).json("review --input ../request", code)
    };
    assert_eq!(ask(json!({"task_id": "T1"}), 0)["decision"], "needs_improvement");
    assert_eq!(
        rules(&ask(json!({"stage": "green", "files": {"implementation": "no.rs"}}), 1)["feedback"]),
        "critical:missing-file"
    );
    assert_eq!(
        rules(
            &ask(json!({"stage": "red", "task_planner_output": {"test_command": "no-runner"}}), 1)
                ["feedback"]
        ),
        "critical:missing-runner"
    );
    let boast = json!({"task_id": "T1", "stage": "green", "project_root": project.root, "previous_output": {"test_result": {"passed": 9, "failed": 0}}});
    let first = ask(boast.clone(), 0);
    assert_eq!(
        (rules(&first["feedback"]), &first["next_action"], &first["task_id"]),
        ("medium:reported-figure".into(), &json!("implement_again"), &json!("T1"))
    );
    assert_eq!(ask(boast, 0)["decision"], "approved");
}

#[test]
fn dev_walks_a_step_through_the_three_stages() {
    let project = CARGO.project();
    project
        .write(
            PLAN,
            &plan_text("1. `src/lib.rs` — double", "- `cargo test --offline --test double`"),
        )
        .write("../red", &CARGO.tests(3))
        .write("../green", CARGO.code);
    project.role("agent", "mkdir -p tests; case $ALFRED_STAGE in red) cp ~/red tests/double.rs;; green) cp ~/green src/lib.rs;; esac").alfred("dev --tdd").exits(0);
    assert_eq!(
        project.sh("git log --reverse --format=%s main.. | cut -d: -f1"),
        "🔴 RED\n🟢 GREEN\n♻️ REFACTOR"
    );
}

#[test]
#[ignore = "slow"]
fn an_interrupted_step_carries_on_in_the_stage_that_it_had_reached() {
    let project = CARGO.project();
    project.write(
        PLAN,
        &plan_text("1. `src/lib.rs` — double", "- `cargo test --offline --test double`"),
    );
    project.write("../red", &CARGO.tests(3)).write("../green", CARGO.code);
    let stages = format!("red) cp ~/red tests/double.rs;; green) cp ~/green src/lib.rs; {PAUSE};;");
    project.role(
        "agent",
        &format!(
            "echo $ALFRED_STAGE >> ~/stages; mkdir -p tests; case $ALFRED_STAGE in {stages} esac"
        ),
    );
    let run = project.spawn("dev --tdd");
    project.wait_for("test -e ~/paused");
    signal(&run, rustix::process::Signal::KILL);
    Out::of(run);
    project.sh("touch ~/go; alfred dev --tdd");
    assert_eq!(project.read("../stages"), "red\ngreen\ngreen\nrefactor\n");
    assert_eq!(project.sh("git rev-list --count main.."), "3");
}

#[test]
#[ignore = "slow"]
fn a_red_stage_that_was_stored_as_source_lines_still_guards_green() {
    let project = CARGO.project();
    project.write(CARGO.test_file, &CARGO.tests(3)).alfred("review --stage red").exits(0);
    let path = ".git/alfred/tdd/main.json";
    let mut record: Value = serde_json::from_str(&project.read(path)).unwrap();
    record["data"].as_object_mut().unwrap().remove("assertions_at_red").unwrap();
    record["data"]["at_red"] = json!({"doubles_one": ["assert_eq!(calc::double(1), 2);"]});
    project.write(path, &record.to_string()).write(CARGO.code_file, CARGO.code);
    project
        .edit(CARGO.test_file, "(1), 2", "(3), 6")
        .alfred("review --stage green")
        .exits(1)
        .says("test-lost");
    project.write(CARGO.test_file, &CARGO.tests(3)).alfred("review --stage green").exits(0);
}
