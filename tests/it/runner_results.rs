//! What alfred reads from each real runner, where a project's settings or an unusual failure could
//! hide a test or an error.

use std::ffi::OsStr;
use std::sync::Arc;
use std::time::Duration;

use alfred::internals::Job;
use alfred::internals::{
    Choice, Reading, RunOptions, TestResult, TestResults, TestStatus, TestsInFile, TimeLimit,
};
use alfred::internals::{Ctx, Silent};

use crate::support::*;

const ALL: RunOptions = RunOptions {
    only: &Choice::All,
    time_limit: None,
    skips_later_stages: false,
    stops_at_failure: false,
    skips_format_checks: false,
    report: None,
};

/// One run of a command.
struct Run {
    results: TestResults,
    output: String,
    exit: Option<i32>,
}

impl Run {
    /// `+` passed, `-` failed, `~` skipped, `!` did not load. The tests are sorted by name.
    #[track_caller]
    fn is(self, expected: &[&str]) -> Self {
        let TestResults { tests, unloaded, errors, .. } = &self.results;
        let mut tests: Vec<&TestResult> = tests.iter().collect();
        tests.sort_by_key(|test| &test.name);
        let sign = |status| match status {
            TestStatus::Passed => '+',
            TestStatus::Failed => '-',
            TestStatus::Skipped => '~',
        };
        let mut lines: Vec<String> =
            tests.iter().map(|test| format!("{}{}", sign(test.status), test.name)).collect();
        lines.extend(unloaded.iter().map(|it| format!("!{}", it.name)));
        lines.extend(errors.iter().map(|it| format!("error: {it}")));
        lines.extend(self.results.has_unnamed.then(|| "has unnamed".to_owned()));
        lines.extend(self.results.is_cut_short.then(|| "cut short".to_owned()));
        assert_eq!(lines, expected, "{}", self.output);
        self
    }

    #[track_caller]
    fn test(&self, name: &str) -> &TestResult {
        self.results.tests.iter().find(|test| test.name == name).expect(name)
    }
}

fn project(files: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    for (path, text) in files {
        project.write(path, text);
    }
    project
}

#[track_caller]
fn run_with(project: &Project, command: &str, options: &RunOptions, seconds: u64) -> Run {
    let mut job = Job::shell(command, &project.root, Duration::from_secs(seconds));
    let inherited = std::env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned());
    job.env
        .extend(inherited.filter(|name| name != "ALFRED_OUTPUT").map(|name| (&*name.leak(), None)));
    let clean = project.command("bash");
    let variables = clean.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into())));
    job.redirected.extend(variables);

    let ctx = Ctx::new(Arc::new(Silent), Arc::default());
    let mut reading = Reading::prepare(&mut job, options).unwrap();
    // Taking a variable away would win over setting it.
    job.env.retain(|(name, _)| !job.redirected.contains_key(OsStr::new(name)));
    let finished = job.run_watched(&ctx, Some(&mut |line| reading.read(line))).unwrap();
    let mut output = finished.stdout;
    let results = reading.finish(&mut output).unwrap();
    Run { results: results.expect(&output), output, exit: finished.exit }
}

#[track_caller]
fn run(project: &Project, command: &str) -> Run {
    run_with(project, command, &ALL, 180)
}

/// Runs one test of an earlier run, which must keep its identity.
#[track_caller]
fn run_only(project: &Project, command: &str, test: &TestResult) -> Run {
    let run = run_with(
        project,
        command,
        &RunOptions { only: &Choice::of(vec![test.clone()]), ..ALL },
        180,
    );
    assert_eq!(run.test(&test.name).identity(), test.identity());
    run
}

#[track_caller]
fn run_to_first_failure(project: &Project, command: &str) -> Run {
    run_with(project, command, &RunOptions { stops_at_failure: true, ..ALL }, 180)
}

fn tool(path: &str) -> String {
    shlex::try_quote(tools().join(path).to_str().unwrap()).unwrap().into_owned()
}

const FAILS_THEN_PASSES: &str = "it('a', () => { throw new Error('no'); });\nit('b', () => {});\n";

#[test]
#[ignore = "needs jest 29 and 30, vitest and Node.js 24"]
fn an_expected_failure_is_skipped_and_fails_when_it_passes() {
    let tests = |how: &str| {
        format!(
            "{how}('known', () => {{ throw new Error('no'); }});\n{how}('fixed', () => {{}});\n"
        )
    };
    let node = tool("node24/bin/node");
    let jest29 = tool("jest29/node_modules/.bin/jest");
    for (command, code) in [
        ("jest".to_owned(), tests("test.failing")),
        (jest29.clone(), tests("test.failing")),
        // jest starts no worker for a few quick files, unless it has to watch their memory.
        (format!("{jest29} --workerIdleMemoryLimit=1GB"), tests("test.failing")),
        ("vitest run --globals".to_owned(), tests("test.fails")),
        (format!("{node} --test"), tests("require('node:test').expectFailure")),
    ] {
        let project = project(&[("package.json", "{}"), ("a.test.js", &code)]);
        run(&project, &command).is(&["-a.test.js > fixed", "~a.test.js > known"]);
    }
}

#[test]
#[ignore = "needs jest"]
fn a_jest_test_is_named_by_its_project() {
    let code = "it('a', () => { expect(REGION).toBe('eu'); });";
    for (names, expected) in [
        ("displayName: REGION,", ["+a.test.js > |eu| > a", "-a.test.js > |us| > a"]),
        ("", ["+a.test.js > a", "-a.test.js > |project 2| > a"]),
    ] {
        let config = format!(
            "module.exports = {{ projects: ['eu', 'us'].map((REGION) => ({{ {names} globals: {{ REGION }} }})) }};"
        );
        let project =
            project(&[("package.json", "{}"), ("jest.config.js", &config), ("a.test.js", code)]);
        let first = run(&project, "jest -i").is(&expected);
        // Now jest starts with the project that failed.
        run_only(&project, "jest -i", first.test(&expected[1][1..])).is(&expected);
    }
}

#[test]
#[ignore = "needs jest, vitest, mocha, Node.js, minitest and RSpec"]
fn tests_of_one_name_keep_their_numbers_in_any_order_and_under_a_selection() {
    let js = "it('a', () => {});\nit('b', () => {});\nit('a', () => { throw new Error('no'); });\n";
    let ruby = "describe 'T' do\n  it('a') { 1 }\n  it('b') { 1 }\n  it('a') { raise 'no' }\nend\n";
    let project = project(&[
        ("package.json", "{}"),
        ("a.test.js", js),
        ("node.js", &format!("const {{ it }} = require('node:test');\n{js}")),
        ("a_spec.rb", ruby),
    ]);
    for (command, seeds, prefix) in [
        ("jest --randomize --seed=SEED", 4, "a.test.js > "),
        ("vitest run --globals --sequence.shuffle.tests --sequence.seed=SEED", 3, "a.test.js > "),
        ("mocha a.test.js", 1, "a.test.js > "),
        ("node --test node.js", 1, "node.js > "),
        ("ruby -rminitest/autorun a_spec.rb --seed SEED", 4, "T#"),
        ("rspec a_spec.rb --seed SEED", 4, "T "),
    ] {
        let expected = [format!("+{prefix}a"), format!("-{prefix}a #2"), format!("+{prefix}b")];
        let expected = expected.each_ref().map(String::as_str);
        let first = run(&project, &command.replace("SEED", "9")).is(&expected);
        for seed in 1..=seeds {
            let command = command.replace("SEED", &seed.to_string());
            run_only(&project, &command, first.test(&expected[1][1..])).is(&expected[..2]);
        }
    }
}

#[test]
#[ignore = "needs mocha, vitest and jest"]
fn bail_is_off_unless_alfred_asks_for_it() {
    let project = project(&[
        ("package.json", r#"{"mocha": {"bail": true}, "jest": {"bail": 1}}"#),
        ("vitest.config.mjs", "export default { test: { bail: 1, globals: true } };"),
        ("a.test.js", FAILS_THEN_PASSES),
    ]);
    for command in ["mocha a.test.js", "mocha -b --parallel -j2 a.test.js", "vitest run --bail 1"] {
        run(&project, command).is(&["-a.test.js > a", "+a.test.js > b"]);
        assert_eq!(run_to_first_failure(&project, command).results.ran(), 1, "{command}");
    }
    project.write("b.test.js", FAILS_THEN_PASSES);
    assert_eq!(run(&project, "jest -i").results.ran(), 4);
    assert_eq!(run(&project, "vitest run --no-file-parallelism").results.ran(), 4);
}

#[test]
#[ignore = "needs pytest and pytest-xdist"]
fn pytest_s_workers_do_not_stop_at_a_failure() {
    let tests =
        "import pytest\n@pytest.mark.parametrize('n', range(9))\ndef test_a(n):\n    assert n";
    let project = project(&[("test_a.py", tests)]);
    let all = run(&project, &format!("PYTHONPATH={} pytest -n1 -x", tool("xdist")));
    assert_eq!((all.results.ran(), all.results.is_cut_short), (9, false), "{}", all.output);
}

#[test]
#[ignore = "needs RSpec and minitest"]
fn ruby_s_fail_fast_is_off_or_the_run_is_cut_short() {
    // As Rails stops a run, and as a plugin with no option does.
    let plugin = "require 'minitest/autorun'
        class Stop < Minitest::Reporter
          def record(result)
            raise Interrupt if !result.passed? && (options[:fail_fast] || ENV['ALWAYS'])
          end
        end
        def Minitest.plugin_stop_init(_) = reporter << Stop.new($stdout, { fail_fast: true })
        Minitest.extensions << 'stop'
        class T < Minitest::Test
          i_suck_and_my_tests_are_order_dependent!
          def test_a = flunk
          def test_b = pass
        end";
    let spec = "describe 'T' do\n  it('a') { raise 'no' }\n  it('b') { 1 }\n  after(:context) { raise 'late' }\nend";
    let project =
        project(&[(".rspec", "--fail-fast"), ("spec/a_spec.rb", spec), ("a_test.rb", plugin)]);
    let error = "error: An error occurred in an `after(:context)` hook. RuntimeError: late";
    run(&project, "rspec").is(&["-T a", "+T b", error]);
    run_to_first_failure(&project, "rspec").is(&["-T a", error]);
    run(&project, "ruby a_test.rb").is(&["-T#test_a", "+T#test_b"]);
    run(&project, "ALWAYS=1 ruby a_test.rb").is(&["-T#test_a", "cut short"]);
}

#[test]
#[ignore = "needs PHPUnit"]
fn phpunit_s_flag_to_stop_is_dropped_and_its_setting_leaves_tests_unnamed() {
    let code = "<?php class ATest extends PHPUnit\\Framework\\TestCase {
        function testA() { $this->fail('no'); }
        function testB() { $this->assertTrue(true); } }";
    let project = project(&[("ATest.php", code)]);
    run(&project, "phpunit --stop-on-failure ATest.php").is(&["-ATest::testA", "+ATest::testB"]);
    project.write("phpunit.xml.dist", "<phpunit stopOnFailure='true'/>");
    run(&project, "phpunit ATest.php").is(&["-ATest::testA", "has unnamed"]);
    run(&project, "phpunit --filter testB ATest.php").is(&["+ATest::testB"]);
}

#[test]
#[ignore = "needs mocha"]
fn tests_are_chosen_under_mocha_s_parallel_mode() {
    let hooked =
        "describe('g', () => { before(() => { throw new Error('no'); }); it('c', () => {}); });";
    let project = project(&[("test/a.js", FAILS_THEN_PASSES), ("test/b.js", hooked)]);
    let command = "mocha --parallel -j2 --fail-zero";
    let all =
        run(&project, command).is(&["-test/a.js > a", "+test/a.js > b", "-test/b.js > g > c"]);
    let one = run_only(&project, command, all.test("test/a.js > b")).is(&["+test/a.js > b"]);
    assert_eq!(one.exit, Some(0));
    project.write("test/b.js", "(((");
    run(&project, command).is(&["-test/a.js > a", "+test/a.js > b", "!test/b.js", "has unnamed"]);
}

#[test]
#[ignore = "needs Node.js 20 and 24"]
fn node_s_tests_belong_to_the_file_that_was_run_and_can_be_chosen() {
    let project = project(&[
        ("declare.js", "module.exports = (name, body) => require('node:test')(name, body);"),
        ("a.test.js", &format!("const it = require('./declare');\n{FAILS_THEN_PASSES}")),
        ("b.test.js", "require('./declare')('c', () => {});"),
        ("script.test.js", ""),
    ]);
    let node = tool("node24/bin/node");
    for command in [
        "node --test".to_owned(),
        format!("{node} --test"),
        format!("{node} --test --test-isolation=none"),
    ] {
        let all = run(&project, &command).is(&[
            "-a.test.js > a",
            "+a.test.js > b",
            "+b.test.js > c",
            "+script.test.js",
        ]);
        for name in ["a.test.js > b", "script.test.js"] {
            let one = run_only(&project, &command, all.test(name));
            assert_eq!((one.results.failed(), one.exit), (0, Some(0)), "{}", one.output);
            assert!(one.results.tests.iter().all(|test| test.title != "c"), "{}", one.output);
        }
    }
}

const SUBTESTS: &str = "import unittest
class A(unittest.TestCase):
    def test_a(self):
        for n in range(3):
            with self.subTest('even', n=n, of=object()):
                self.assertEqual(n, 1)
class B(unittest.TestCase):
    def test_b(self):
        pass
";

#[test]
#[ignore = "needs Django"]
fn tests_are_chosen_under_django_s_parallel_mode() {
    let tests = "import unittest
class A(unittest.TestCase):
    def test_a(self):
        with self.subTest(n=1):
            self.fail()
    def test_b(self):
        pass
class B(unittest.TestCase):
    def test_c(self):
        self.fail()
";
    let project = project(&[("settings.py", "SECRET_KEY = 'x'"), ("test_a.py", tests)]);
    let command = "python -m django test --settings settings --parallel 2 --failfast";
    let all = run(&project, command).is(&[
        "-test_a.A.test_a",
        "-test_a.A.test_a[n=1]",
        "+test_a.A.test_b",
        "-test_a.B.test_c",
    ]);
    let one = run_only(&project, command, all.test("test_a.A.test_b")).is(&["+test_a.A.test_b"]);
    assert_eq!(one.exit, Some(0));
}

#[test]
#[ignore = "needs pytest"]
fn each_subtest_that_fails_is_a_result() {
    let project = project(&[("test_a.py", SUBTESTS)]);
    for (command, a, b) in [
        ("python -m unittest -f", "test_a.A.test_a", "test_a.B.test_b"),
        ("pytest --stepwise", "test_a.py::A::test_a", "test_a.py::B::test_b"),
    ] {
        let case = |n| format!("-{a}[even, n={n}, of=<object object>]");
        let expected = [format!("-{a}"), case(0), case(2), format!("+{b}")];
        let expected = expected.each_ref().map(String::as_str);
        let all = run(&project, command).is(&expected);
        let (test, subtest) = (all.test(a), all.test(&expected[2][1..]));
        assert_eq!(
            (&subtest.title, &subtest.file, &subtest.origin.key),
            (&test.title, &test.file, &test.origin.key)
        );
        assert_eq!(subtest.reason, "AssertionError: 2 != 1");
        run_only(&project, command, subtest).is(&expected[..3]);
    }
}

#[test]
#[ignore = "needs jest 22"]
fn old_jest_names_its_passes_and_runs_the_chosen_tests() {
    let settings = r#"{"jest": {"testEnvironment": "node", "bail": true}}"#;
    let project = project(&[("package.json", settings), ("a.test.js", FAILS_THEN_PASSES)]);
    let jest = tool("jest22/node_modules/.bin/jest");
    let all = run(&project, &jest).is(&["-a.test.js > a", "+a.test.js > b"]);
    run_only(&project, &jest, all.test("a.test.js > b")).is(&["+a.test.js > b"]);
}

#[test]
#[ignore = "needs jest, vitest, mocha and Node.js 24"]
fn javascript_s_errors_outside_tests_are_kept() {
    let late =
        "describe('g', () => { it('a', () => {}); AFTER(() => { throw new Error('late'); }); });";
    let covered = "it('a', async () => { await IMPORT('./lib.js'); });";
    let node = format!("{} --test", tool("node24/bin/node"));
    let from_node = "const { describe, it, after } = require('node:test');";
    for (command, code, expected) in [
        (
            "vitest run --globals",
            "it('a', async () => { Promise.reject(new Error('lost')); await new Promise((it) => setTimeout(it, 20)); });",
            ["+a.test.js > a", "error: Unhandled Rejection: Error: lost"],
        ),
        (
            "vitest run --globals",
            &late.replace("AFTER", "afterAll"),
            ["+a.test.js > g > a", "error: a.test.js > g: Error: late"],
        ),
        (
            "vitest run --globals --coverage --coverage.thresholds.functions=90",
            &covered.replace("IMPORT", "import"),
            [
                "+a.test.js > a",
                "error: ERROR: Coverage for functions does not meet global threshold (90%)",
            ],
        ),
        (
            "jest",
            &late.replace("AFTER", "afterAll"),
            ["+a.test.js > g > a", "error: a.test.js: Error: late"],
        ),
        (
            r#"jest --coverage --coverageThreshold '{"global": {"functions": 90}}'"#,
            &covered.replace("IMPORT", "require"),
            [
                "+a.test.js > a",
                r#"error: Jest: Coverage for functions does not meet "global" threshold (90%)"#,
            ],
        ),
        (
            "mocha a.test.js",
            &late.replace("AFTER", "after"),
            ["+a.test.js > g > a", r#"error: a.test.js > g > "after all" hook: Error: late"#],
        ),
        (
            "mocha --delay a.test.js",
            "it('a', () => {}); setTimeout(() => { throw new Error('stray'); }, 50);",
            ["error: uncaught Error: stray", "cut short"],
        ),
        (
            &node,
            &format!("{from_node}{}", late.replace("AFTER", "after")),
            ["+a.test.js > g > a", "error: a.test.js > g: Error: late"],
        ),
        (
            &format!("{node} --experimental-test-coverage --test-coverage-functions=90"),
            &format!("{from_node}{}", covered.replace("IMPORT", "require")),
            ["+a.test.js > a", "error: Error: function coverage does not meet threshold of 90%."],
        ),
    ] {
        let files =
            [("package.json", "{}"), ("a.test.js", code), ("lib.js", "globalThis.f = () => 1;")];
        let project = project(&files);
        let all = run(&project, command).is(&expected);
        assert_eq!(all.results.failures().count(), 1);
        if command.contains("coverage") {
            let one = run_only(&project, command, &all.results.tests[0]).is(&expected[..1]);
            assert_eq!(one.exit, Some(0), "{}", one.output);
        }
    }
}

#[test]
#[ignore = "needs pytest and pytest-cov"]
fn python_s_errors_outside_tests_are_kept() {
    let test = "+test_a.py::test_a";
    for (command, conftest, expected) in [
        (
            "pytest --cov=. --cov-fail-under=99",
            "def unused():\n    pass",
            &[test, "error: coverage is below the threshold"][..],
        ),
        (
            "pytest",
            "def pytest_sessionfinish():\n    raise OSError('late')",
            &[test, "error: at the session's end: OSError: late"],
        ),
        (
            "pytest",
            "def pytest_sessionfinish(session):\n    session.exitstatus = 1",
            &[test, "error: a plugin or a conftest.py failed the session"],
        ),
        (
            "pytest",
            "def pytest_runtest_logfinish():\n    raise OSError('no')",
            &[test, "error: internal error: OSError: no", "cut short"],
        ),
    ] {
        let files = [("test_a.py", "def test_a():\n    pass"), ("conftest.py", conftest)];
        run(&project(&files), command).is(expected);
    }
    let tests = "import unittest
def tearDownModule():
    raise OSError('late')
class A(unittest.TestCase):
    def test_a(self):
        pass
";
    run(&project(&[("test_a.py", tests)]), "python -m unittest")
        .is(&["+test_a.A.test_a", "error: tearDownModule (test_a): OSError: late"]);
}

#[test]
fn a_report_that_cannot_be_read_is_an_error_beside_those_that_can() {
    let project = project(&[
        ("whole", "<testsuite name='s'><testcase name='a'/><error message='no db'/></testsuite>"),
        ("cut", "<testsuite><testcase name='b'/>"),
    ]);
    let command = "mkdir out; cp whole out/a.xml; cp cut out/b.xml; touch out/c.xml";
    run_with(&project, command, &RunOptions { report: Some("out"), ..ALL }, 60).is(&[
        "+a",
        "error: s: no db",
        "error: the report out/b.xml cannot be read as JUnit XML",
        "error: the report out/c.xml cannot be read as JUnit XML",
        "has unnamed",
    ]);
}

fn go_project(packages: &[(&str, &str)]) -> Project {
    let mut project = project(&[("go.mod", "module m\n\ngo 1.21\n")]);
    // Building the standard library for each test would take most of its time.
    project.env.push(("GOCACHE".into(), format!("{}/go", env!("CARGO_TARGET_TMPDIR"))));
    for (name, code) in packages {
        let head = "import (\"os\"; \"testing\"; \"time\")\nvar _, _ = os.Exit, time.Sleep";
        project.write(&format!("{name}/a_test.go"), &format!("package {name}\n{head}\n{code}\n"));
    }
    project
}

#[test]
#[ignore = "needs go"]
fn go_is_read_from_its_events_and_shown_as_text() {
    let project = go_project(&[
        (
            "a",
            "func TestA(t *testing.T) { t.Error(\"wrong\") }\n\
             func TestB(t *testing.T) { println(\"--- FAIL: TestB (0.00s)\") }",
        ),
        ("b", "func TestMain(m *testing.M) { m.Run(); os.Exit(1) }\nfunc TestC(t *testing.T) {}"),
        ("c", "func TestD(t *testing.T) { missing() }"),
    ]);
    let error = "error: m/b failed outside its tests";
    for command in ["go test -v -failfast ./...", "GOFLAGS=-failfast go test ./..."] {
        let all = run(&project, command).is(&["-TestA", "+TestB", "+TestC", "!m/c", error]);
        assert_eq!(all.test("TestA").reason, "a_test.go:4: wrong");
        for text in ["    a_test.go:4: wrong\n--- FAIL: TestA", "undefined: missing\n"] {
            assert!(all.output.contains(text) && !all.output.contains('{'), "{}", all.output);
        }
        run_only(&project, command, all.test("TestB")).is(&["+TestB"]);
    }
    run_to_first_failure(&project, "go test ./a").is(&["-TestA"]);
}

#[test]
#[ignore = "needs go"]
fn a_go_test_that_hangs_cuts_the_run_short() {
    let hangs = "func TestB(t *testing.T) {}\n\
                 func TestHangs(t *testing.T) { time.Sleep(time.Hour) }";
    let project = go_project(&[("a", "func TestA(t *testing.T) {}"), ("b", hangs)]);
    let all = run(&project, "go test -skip Hangs ./...").is(&["+TestA", "+TestB"]);
    let cut = run_with(&project, "go test ./...", &ALL, 10).is(&["+TestA", "+TestB", "cut short"]);
    assert_eq!(cut.test("TestB").identity(), all.test("TestB").identity());
    assert!(cut.output.contains("=== RUN   TestHangs\n"), "{}", cut.output);
}

/// Two packages have a test binary of one name, and one has a test in an unusual place.
fn cargo_workspace() -> Project {
    let tests = "#[test] fn a() { panic!() }\n#[test] fn b() {}";
    project(&[
        ("Cargo.toml", "[workspace]\nmembers = ['deep/er/*']\nresolver = '2'"),
        ("deep/er/x/Cargo.toml", "package = { name = 'x', edition = '2021' }"),
        ("deep/er/x/tests/it.rs", tests),
        (
            "deep/er/y/Cargo.toml",
            "package = { name = 'y', edition = '2021' }\ntest = [{ name = 'odd-one', path = 'checks/c.rs' }]",
        ),
        ("deep/er/y/tests/it.rs", "#[test] fn c() {}"),
        ("deep/er/y/checks/c.rs", "#[test] fn d() {}"),
    ])
}

#[track_caller]
fn files_of(run: &Run) -> [&str; 3] {
    ["a", "c", "d"].map(|name| run.test(name).file.as_deref().unwrap_or_default())
}

const CARGO_FILES: [&str; 3] =
    ["deep/er/x/tests/it.rs", "deep/er/y/tests/it.rs", "deep/er/y/checks/c.rs"];

#[test]
#[ignore = "slow"]
fn cargo_says_which_file_a_test_binary_is_built_from() {
    let project = cargo_workspace();
    for command in ["cargo test", "cargo test -v --message-format short"] {
        let all = run(&project, command).is(&["-a", "+b", "+c", "+d"]);
        assert_eq!(files_of(&all), CARGO_FILES);
        assert!(!all.output.contains("{\"reason\""), "{}", all.output);
        run_only(&project, command, all.test("d")).is(&["+d"]);
    }
    let piped = run(&project, "cargo test 2>&1 | cat").is(&["-a", "+b", "+c", "+d"]);
    assert_eq!(files_of(&piped)[2], CARGO_FILES[2]);
}

#[test]
#[ignore = "needs nextest"]
fn nextest_finds_each_file_and_does_not_fail_fast() {
    let project = cargo_workspace();
    project.write(".config/nextest.toml", "[profile.default]\nfail-fast = true");
    for flags in ["", "--fail-fast", "--max-fail 1", "--max-fail=1 2>&1 | cat"] {
        let all =
            run(&project, &format!("cargo nextest run -j1 {flags}")).is(&["-a", "+b", "+c", "+d"]);
        assert_eq!(files_of(&all), CARGO_FILES);
    }
}

#[test]
fn a_cargo_test_binary_that_aborts_cuts_the_run_short() {
    let manifest = "[package]\nname = 'x'\nedition = '2021'\n";
    let project = project(&[
        ("Cargo.toml", manifest),
        ("tests/a.rs", "#[test] fn a() {}\n#[test] fn b() { std::process::abort() }"),
        ("tests/b.rs", "#[test] fn c() {}\n#[test] fn d() {}"),
    ]);
    run(&project, "cargo test -- --test-threads 1").is(&["+a", "+c", "+d", "cut short"]);

    // It dies before it prints anything.
    project.write("Cargo.toml", &format!("{manifest}[[test]]\nname = 'a'\nharness = false"));
    project.write("tests/a.rs", "fn main() { std::process::abort() }");
    let error = "error: tests/a.rs failed outside its tests";
    run(&project, "cargo test").is(&["+c", "+d", error, "cut short"]);
}

#[test]
#[ignore = "needs pytest, jest, vitest, mocha, go and nextest"]
fn tests_are_chosen_as_the_source_has_them_before_any_run_has_named_them() {
    let python = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n    def test_b(self): pass\n";
    let script = "describe('g', () => { it('test_a', () => {}); it('test_b', () => {}); });";
    let node = &format!("const {{ describe, it }} = require('node:test');\n{script}");
    let go = "package a\nimport \"testing\"\nfunc Test_a(t *testing.T) {}\nfunc Test_b(t *testing.T) {}\n";
    let rust = "#[test]\nfn test_a() {}\n#[test]\nfn test_b() {}\n";
    let scripts = |code| [("a.test.js", code), ("b.test.js", "throw 1"), ("package.json", "{}")];
    let modules = [("test_a.py", python), ("test_b.py", "raise OSError"), ("README", "")];
    let crates = [
        ("src/lib.rs", rust),
        ("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'"),
        ("README", ""),
    ];
    for (command, files, name) in [
        ("pytest", modules, "test_a"),
        ("python3 -m unittest", modules, "test_a"),
        ("jest", scripts(script), "test_a"),
        ("vitest run --globals", scripts(script), "test_a"),
        ("node --test", scripts(node), "test_a"),
        ("mocha a.test.js", scripts(script), "test_a"),
        (
            "go test ./...",
            [("a/a_test.go", go), ("b/b_test.go", "package b\nvar _ = x"), ("go.mod", "module m")],
            "Test_a",
        ),
        ("cargo test --offline", crates, "test_a"),
        ("cargo nextest run --offline", crates, "test_a"),
    ] {
        let only = &Choice::Written(vec![TestsInFile::named(files[0].0, vec![name.into()])]);
        let run = run_with(&project(&files), command, &RunOptions { only, ..ALL }, 180);
        let titles = Vec::from_iter(run.results.tests.iter().map(|it| &*it.title));
        assert_eq!((titles, run.exit), (vec![name], Some(0)), "{command}\n{}", run.output);
    }
}

#[test]
#[ignore = "needs jest"]
fn a_file_that_jest_runs_whole_brings_no_more_tests_of_another() {
    let code = "it('one', () => {}); it('two', () => {});";
    let project = project(&[("a.test.js", code), ("b.test.js", code), ("package.json", "{}")]);
    let whole = TestsInFile::whole("a.test.js", Vec::new());
    let only = &Choice::Written(vec![whole, TestsInFile::named("b.test.js", vec!["one".into()])]);
    for command in ["jest".to_owned(), tool("jest29/node_modules/.bin/jest")] {
        let run = run_with(&project, &command, &RunOptions { only, ..ALL }, 180);
        run.is(&["+a.test.js > one", "+a.test.js > two", "+b.test.js > one"]);
    }
}

/// Files `a` and `b` with the tests `test_0` to `test_5`, each of which waits a while.
fn waiting_tests(is_python: bool) -> (Project, [&'static str; 2]) {
    let (files, head, test) = match is_python {
        true => (
            ["test_a.py", "test_b.py"],
            "import time, unittest\nclass T(unittest.TestCase):\n",
            "    def test_N(self): time.sleep(0.4)\n",
        ),
        false => (
            ["a.test.js", "b.test.js"],
            "",
            "it('test_N', () => new Promise((end) => setTimeout(end, 400)));\n",
        ),
    };
    let tests: String = (0..6).map(|at| test.replace('N', &at.to_string())).collect();
    let code = &format!("{head}{tests}");
    (project(&[(files[0], code), (files[1], code), ("package.json", "{}")]), files)
}

#[test]
#[ignore = "needs pytest, jest and vitest"]
fn a_time_limit_spares_the_needed_tests_and_a_later_run_keeps_to_what_ran() {
    for (command, is_python) in [
        ("pytest".to_owned(), true),
        (format!("PYTHONPATH={}:$PYTHONPATH pytest -n2", tool("xdist")), true),
        ("python3 -m unittest".to_owned(), true),
        ("jest".to_owned(), false),
        (tool("jest29/node_modules/.bin/jest"), false),
        ("vitest run --globals --no-file-parallelism".to_owned(), false),
    ] {
        let (project, files) = waiting_tests(is_python);
        let names = Vec::from_iter((0..6).map(|at| format!("test_{at}")));
        let chosen = Vec::from(files.map(|it| TestsInFile::named(it, names.clone())));
        let needed = vec![TestsInFile::named(files[1], vec!["test_5".into()])];
        let limit = TimeLimit { millis: 1, needed, needed_words: Vec::new() };
        let (only, time_limit) = (&Choice::Written(chosen.clone()), Some(&limit));
        let Run { results, output, exit } =
            run_with(&project, &command, &RunOptions { only, time_limit, ..ALL }, 180);
        let context = format!("{command}\n{output}\n{results:#?}");
        assert_eq!((exit, results.is_cut_short), (Some(0), false), "{context}");
        assert!(results.unfinished.contains(&files[0].into()), "{context}");
        assert!(results.tests.len() == results.passed() && results.passed() < 12, "{context}");
        assert!(results.tests.iter().any(|it| limit.needed[0].holds(it)), "{context}");

        let only = &Choice::Written(TestsInFile::as_run(
            &chosen,
            &limit.needed,
            &results.unfinished,
            &results.tests,
        ));
        let again = run_with(&project, &command, &RunOptions { only, ..ALL }, 180).results;
        // A name chooses the tests of that name in every chosen file of JavaScript.
        assert!(results.tests.iter().all(|it| again.tests.iter().any(|own| own.name == it.name)));
        assert!(!is_python || again.tests.len() == results.tests.len(), "{context}");
    }
}

#[test]
#[ignore = "needs pytest and jest"]
fn a_time_limit_holds_only_where_each_needed_word_names_a_test() {
    for (command, word, is_limited) in
        [("pytest", "test_4", true), ("pytest", "conftest", false), ("jest", "test_4", false)]
    {
        let (project, files) = waiting_tests(command == "pytest");
        let whole = TestsInFile::whole(files[0], Vec::new());
        let limit = TimeLimit { millis: 1, needed: Vec::new(), needed_words: vec![word.into()] };
        let (only, time_limit) = (&Choice::Written(vec![whole]), Some(&limit));
        let results =
            run_with(&project, command, &RunOptions { only, time_limit, ..ALL }, 180).results;
        let titles = Vec::from_iter(results.tests.iter().map(|it| &it.title[5..])).concat();
        assert_eq!(titles, if is_limited { "014" } else { "012345" }, "{command} {word}");
    }
}

#[test]
#[ignore = "needs jest and vitest"]
fn a_script_ends_after_its_first_runner_only_if_all_chosen_tests_have_passed_there() {
    for runner in ["jest", "vitest run --globals"] {
        for (name, end, is_last) in [
            ("one", "", true),
            ("later", "", false),
            ("fails", "", false),
            ("one", "; true", false),
        ] {
            let script = format!(r#"{{"scripts": {{"test": "{runner} && touch went-on{end}"}}}}"#);
            let code = "it('one', () => {}); it.skip('later', () => {}); it('fails', () => { throw Error(); });";
            let project = project(&[("a.test.js", code), ("package.json", &script)]);
            let only = &Choice::Written(vec![TestsInFile::named("a.test.js", vec![name.into()])]);
            let options = &RunOptions { only, skips_later_stages: true, ..ALL };
            let run = run_with(&project, "npm test", options, 180);
            assert_eq!(
                (run.results.skips_later_stages, project.root.join("went-on").exists()),
                (is_last, !is_last && name != "fails"),
                "{script} {name}\n{}",
                run.output
            );
        }
    }
}
