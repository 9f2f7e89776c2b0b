//! The answer comes first, and a slow suite is paid for once. These tests count runs, and time none.

use rustix::process::Signal;

use crate::support::python::*;
use crate::support::*;

const CODE: &str = "def fee(n):\n    return n // 10\n";

/// Beside `test_app.py` it has a file whose one test runs `body`, and says so in `far.log` wherever it
/// is not confined. A fix with its test is not committed yet.
fn fixed(body: &str) -> Project {
    let project = python_project(CODE, &test("fee", "assert app.fee(90) == 9"), "");
    let far = format!(
        "import os, time, unittest\nclass Far(unittest.TestCase):{}",
        test("far", &format!("open(os.path.expanduser('~/far.log'), 'a').write('x')\n{body}"))
    );
    project.write("test_far.py", &far).commit().sh("git branch -f main");
    project
        .edit("app.py", "n // 10", "max(1, n // 10)")
        .add_tests(&test("least", "assert app.fee(1) == 1"));
    project
}

fn slow() -> Project {
    fixed("time.sleep(10)")
}

/// Its far test waits until `~/go` is there.
fn endless() -> Project {
    fixed("while not os.path.exists(os.path.expanduser('~/go')): time.sleep(0.05)")
}

fn far_runs(project: &Project) -> usize {
    std::fs::read(project.outside("far.log")).unwrap_or_default().len()
}

fn experiments(project: &Project, arguments: &str, code: i32) -> Vec<String> {
    let out = project.alfred(&format!("-v prove {arguments}")).exits(code);
    let tried = out
        .stderr
        .lines()
        .filter_map(|it| it.trim().strip_prefix("tried")?.trim().rsplit_once(" ("));
    tried.map(|it| it.0.to_owned()).collect()
}

#[test]
fn the_new_test_runs_first_and_the_suite_once() {
    let project = fixed("");
    assert_eq!(
        experiments(&project, "--kind fix", 0),
        [
            "the new and edited tests: 1 passed",
            "the new tests on the old code: 1 failed",
            "the new tests on the old code: 1 failed",
            "the change: 3 passed",
            "what the evidence reaches: 1 passed",
            "fee with `return 0`: 1 failed",
        ]
    );
    assert_eq!(far_runs(&project), 1);
}

#[test]
#[ignore = "slow"]
fn the_base_of_a_slow_suite_runs_only_where_it_may_differ() {
    let project = slow();
    project.write(
        "test_old.py",
        &format!("import unittest\nclass Old(unittest.TestCase):{}", test("old", "assert 0")),
    );
    project.sh("git add test_old.py; git commit -qm old; git branch -f main");
    project.edit("test_app.py", "fee(90) == 9", "fee(90) == 9 and app.fee(80) == 8");
    let tried = experiments(&project, "--kind fix", 0);
    assert!(
        tried.contains(&"the base, where it may differ: 1 failed, 1 passed".to_owned()),
        "{tried:#?}"
    );
    assert!(tried.contains(&"the old tests on the new code: 1 passed".to_owned()), "{tried:#?}");
    assert_eq!(far_runs(&project), 1);
}

#[test]
#[ignore = "slow"]
fn a_test_that_the_code_hides_from_a_slow_suite_has_vanished() {
    let project = slow();
    let hidden = "import unittest, app\nif not hasattr(app, 'HIDE'):\n    class A(unittest.TestCase):\n        def test_a(self):\n            assert app.fee(50) == 5\n";
    project.write("test_hidden.py", hidden).sh(
        "git add test_hidden.py; git commit -qm a; git branch -f main; echo HIDE = 1 >> app.py",
    );
    project.alfred("prove").exits(1).says("test-vanished").says("test_hidden.A.test_a");
}

#[test]
fn at_the_end_of_the_budget_it_says_what_it_knows_and_goes_on_from_there() {
    let project = endless();
    let run = project.spawn("prove --kind fix --budget 20s");
    Out::of(run)
        .exits(2)
        .says("so far, test_app.App.test_least passes, and fails on the old code")
        .says("running the change (");
    project.sh("touch ~/go");
    assert_eq!(experiments(&project, "--kind fix", 0)[0], "the change: 3 passed");
}

#[test]
fn ctrl_c_says_what_is_known_and_the_next_run_goes_on_from_there() {
    let project = endless();
    let run = project.spawn("prove --kind fix");
    project.wait_for("test -s ~/far.log");
    signal(&run, Signal::INT);
    let out = Out::of(run).exits(130);
    assert!(out.stdout.contains("test_least passes, and fails on the old code"), "{out:?}");
    project.sh("touch ~/go");
    let tried = experiments(&project, "--kind fix", 0);
    assert!(!tried.iter().any(|it| it.contains("old code")), "{tried:#?}");
    // A proof that has ended is no answer to the next.
    assert!(experiments(&project, "--kind fix", 0).iter().any(|it| it.contains("old code")));
}

#[test]
fn quick_leaves_the_far_tests_out_and_never_stands_for_a_merge() {
    let project = fixed("import runpy; assert runpy.run_path('ap' + 'p.py')['f' + 'ee'](0) == 0");
    let report = project.json("prove --quick --kind fix", 0);
    let proof = &report["proof"];
    assert_eq!(
        (&proof["verdict"], &proof["quick"], &proof["tests"]["not_run"]),
        (&"proved".into(), &true.into(), &1.into())
    );
    assert!(
        column(&proof["gaps"], "reason").starts_with("--quick left out 1 of 3 tests"),
        "{proof:#}"
    );
    assert_eq!(far_runs(&project), 0);
    project.alfred("merge --local -m 'fix: least'").exits(1).says("test_far");
}

#[test]
fn quick_runs_the_tests_that_import_a_changed_file_or_have_executed_a_changed_function() {
    let project = fixed("import runpy; assert runpy.run_path('ap' + 'p.py')['f' + 'ee'](70) == 7");
    project.write("till.py", "import app\ndef due(n):\n    return n + app.fee(n)\n");
    project.write(
        "test_due.py",
        &format!(
            "import unittest, till\nclass T(unittest.TestCase):{}",
            test("due", "assert till.due(60) == 66")
        ),
    );
    project.commit().sh("git branch -f main");
    let with =
        |value: u8| format!("def fee(n):\n    return 0 if n == {value} else max(1, n // 10)\n");
    project.write("app.py", &with(60)).alfred("prove --quick").exits(1).says("test_due.T.test_due");
    project.write("app.py", &with(70)).alfred("prove --quick").exits(0);

    project.write("app.py", &with(33)).alfred("prove").exits(0);
    project
        .write("app.py", &with(70))
        .alfred("prove --quick")
        .exits(1)
        .says("test_far.Far.test_far");
}

/// Five new functions, of which tests hold the first three. Each test takes the same port.
fn with_five_functions() -> Project {
    let project = python_project(CODE, &test("fee", "assert app.fee(90) == 9"), "");
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    for (name, check) in [("a", "== 7"), ("b", "== 7"), ("c", "== 7"), ("d", "or 1"), ("e", "or 1")]
    {
        project.write(
            "app.py",
            &format!("{}def {name}(n):\n    return n + 6\n", project.read("app.py")),
        );
        let body = format!(
            "with socket.create_server(('127.0.0.1', {port})):\n    time.sleep(0.2)\n    assert app.{name}(1) {check}"
        );
        project.add_tests(&test(name, &body));
    }
    project
}

#[test]
fn a_failure_beside_another_run_counts_only_once_it_is_seen_alone() {
    let project = with_five_functions();
    let report = project.json("prove --jobs 2 --budget 10m", 0);
    assert_eq!(
        column(&report["proof"]["functions"], "state"),
        "checked checked checked unchecked unchecked"
    );
    assert_eq!(project.sh("ls -d ~/.cache/alfred-worktrees/*/experiment-* | wc -l"), "2");
}

#[test]
fn shards_share_the_work_and_a_last_job_gives_the_verdict_from_their_facts() {
    let project = with_five_functions();
    project.commit().sh("git clone -q . ~/other; git -C ~/other branch main origin/main");
    project.sh("alfred prove --shard 1/2 --facts ~/one; cd ~/other; alfred prove --base main --shard 2/2 --facts ~/two; rm -r ~/.cache");
    project.sh("cat ~/one ~/two > ~/both");
    for files in ["--facts ../one --facts ../two", "--facts ../both"] {
        assert_eq!(experiments(&project, files, 0), [""; 0]);
        let report = project.json(&format!("prove {files}"), 0);
        assert_eq!(
            column(&report["proof"]["functions"], "state"),
            "checked checked checked unchecked unchecked"
        );
    }

    project
        .edit("app.py", "n // 10", "n // 5")
        .alfred("prove --facts ../both")
        .exits(1)
        .says("test_fee");
    project.alfred("prove --facts README.md").exits(2).says("README.md is no file of facts");
    assert_eq!(project.read("README.md"), "A project.\n");
}

#[test]
#[ignore = "slow"]
fn a_new_file_among_the_cases_of_a_slow_suite_is_tried_alone() {
    let project = slow();
    let cases = "import app, glob, os, unittest\nclass Cases(unittest.TestCase): pass\nfor path in glob.glob('tests/cases/*.txt'):\n    def case(self, path=path):\n        given, wanted = map(int, open(max(glob.glob(path + '*'))).read().split())\n        assert app.fee(given) == wanted\n    setattr(Cases, 'test-' + os.path.basename(path), case)\n";
    project.sh("git stash -q; mkdir -p tests/cases; for n in 2 3 4; do echo ${n}0 $n > tests/cases/of$n.txt; done");
    project.write("test_cases.py", cases).commit().sh("git branch -f main");
    project.edit("app.py", "n // 10", "max(1, n // 10)").write("tests/cases/least.txt", "1 1\n");
    let tried = experiments(&project, "--kind fix", 0);
    assert!(tried.contains(&"the new tests on the old code: 1 failed".to_owned()), "{tried:#?}");
    assert!(!tried.iter().any(|it| it.starts_with("the old tests")), "{tried:#?}");

    // This one is no case, and gives an old one another expectation.
    project
        .edit("app.py", "max(1,", "max(3,")
        .sh("cd tests/cases; mv least.txt of2.txt.new; echo 20 3 > of2.txt.new");
    project.alfred("prove").exits(4).says("of2.txt");
}

#[test]
#[ignore = "slow"]
fn a_slow_suite_does_not_run_again_only_to_find_the_lines_that_it_misses() {
    let project = fixed("time.sleep(28)");
    project.edit("app.py", "    return", "    if n < 0:\n        return 0\n    return");
    project.alfred("prove --kind fix").exits(0).says("app.py:5").says("tried; --budget tries all");
}

#[test]
#[ignore = "needs jest"]
fn a_snapshot_or_a_setter_reaches_only_its_own_file_where_files_are_isolated() {
    let project = Project::new();
    let snapshot = "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`least 1`] = `0`;\n";
    project
        .write("package.json", "{}")
        .write("fee.js", "exports.fee = function (n) { return Math.floor(n / 10); };\n")
        .write("fee.test.js", "const { fee } = require('./fee');\nit('least', () => { expect(fee(1)).toMatchSnapshot(); });\n")
        .write("__snapshots__/fee.test.js.snap", snapshot)
        .write("far.test.js", "it('waits', () => new Promise((end) => setTimeout(end, 10000)), 60000);\n");
    project.commit().sh("git switch -qc work");
    project
        .edit("fee.js", "Math.floor", "Math.ceil")
        .edit("__snapshots__/fee.test.js.snap", "`0`", "`1`")
        .write(
            "form.test.js",
            "it('sets', () => { new Date().setHours(1); setImmediate(() => {}); });\n",
        );
    let tried = experiments(&project, "--verify 'jest --ci'", 4);
    assert!(tried.contains(&"the old tests on the new code: 1 failed".to_owned()), "{tried:#?}");
    assert!(!tried.iter().any(|it| it.starts_with("the base:")), "{tried:#?}");
}

#[test]
fn a_stage_after_the_tests_that_the_sandbox_refuses_decides_nothing() {
    let project = fixed("");
    project.edit("test_app.py", "fee(90) == 9", "fee(90) == 9 and app.fee(80) == 8");
    let command = format!("{UNITTEST} && echo > {}", project.outside("stamp").display());
    project
        .alfred(&format!("prove --kind fix --verify '{command}'"))
        .exits(0)
        .says("medium[trial-unclear]: the sandbox refused a write")
        .says("after the old tests, which pass");
}

#[test]
#[ignore = "slow"]
fn the_stages_of_a_slow_script_are_tried_on_the_old_code_with_a_part_of_its_tests() {
    let project = fixed("time.sleep(28)");
    project.edit("test_app.py", "fee(1) == 1", "fee(10) == 1");
    let tried = experiments(&project, &format!("--verify '{UNITTEST} && test -e app.py'"), 0);
    assert_eq!(tried.iter().filter(|it| it.ends_with("3 passed")).count(), 1, "{tried:#?}");
}

#[test]
#[ignore = "needs go"]
fn quick_counts_what_ran_and_misses_no_test_that_it_did_not_ask_for() {
    let mut project = Project::new();
    project.env.push(("GOCACHE".into(), format!("{}/go", env!("CARGO_TARGET_TMPDIR"))));
    let file = |package: &str, imports: &str, name: &str, body: &str| {
        format!(
            "package {package}\nimport (\"testing\"{imports})\nfunc {name}(t *testing.T) {{ {body} }}\n"
        )
    };
    let far = file("far", "", "TestFee", "") + "func TestOther(t *testing.T) {}\n";
    project
        .write("go.mod", "module m\n\ngo 1.21\n")
        .write("fee/fee.go", "package fee\nfunc Fee() int { return 1 }\n")
        .write("fee/fee_test.go", &file("fee", "", "TestFee", "if Fee() > 0 { t.Skip() }"))
        .write("far/far_test.go", &far)
        .commit();
    // go cannot be kept from the packages that a command names.
    project.edit("fee/fee.go", "1", "2");
    let named = "prove --quick --verify 'go test ./fee ./far'";
    project.alfred(named).exits(0).says("left out 1 of 3 tests");

    let check = file("issue", "; \"m/fee\"", "TestIssue", "if fee.Fee() != 2 { t.Fail() }");
    project.write("issue/issue_test.go", &check);
    let said = project.alfred("prove --quick").exits(0).says("left out 2 of 4 tests");
    said.says("the base: ").never_says("the base: 1 passed");
    let uneven = "if [ -e issue/issue_test.go ]; then go test ./...; else go test ./fee ./far; fi";
    project
        .alfred(&format!("prove --quick --verify '{uneven}'"))
        .exits(0)
        .says("the base: 1 passed");
}

#[test]
#[ignore = "slow"]
fn quick_does_not_run_slow_tests_again_where_nothing_is_claimed() {
    let waits = test("fee", "import time; time.sleep(10); assert app.fee(90) == 9");
    let project = python_project(CODE, &waits, "");
    project.edit("app.py", "n // 10", "max(1, n // 10)");
    let said = project.alfred("prove --quick").exits(0);
    said.says("no new or edited test fails without this change").never_says("the base:");
}

/// Its tests of `app.py` take half a second each, and do not name `fee`. The last asks for `fee(1000)`.
fn with_near_tests(count: usize) -> Project {
    let tests = (10..10 + count).map(|at| {
        let n = if at == 9 + count { 1000 } else { 90 };
        let call = format!("getattr(app, 'f' + 'ee')({n}) == {}", n / 10);
        test(&format!("near{at}"), &format!("import time; time.sleep(0.5); assert {call}"))
    });
    let project = python_project(CODE, &String::from_iter(tests), "");
    project.edit("app.py", "n // 10", "max(1, n // 10)");
    project
}

/// With so many far tests that, at the pace of the near ones, the suite is a long one.
fn with_many_near_tests() -> Project {
    let project = with_near_tests(12);
    let far = String::from_iter((0..60).map(|at| test(&format!("far{at}"), "pass")));
    project.write("test_far.py", &format!("import unittest\nclass Far(unittest.TestCase):{far}"));
    project.sh("git add test_far.py; git commit -qm far; git branch -f main");
    project
}

#[test]
#[ignore = "slow"]
fn quick_gets_to_the_last_near_test_of_a_short_suite_that_it_has_never_timed() {
    for own_test in [String::new(), test("zero", "assert app.fee(1) == 1")] {
        let project = with_near_tests(8);
        project.edit("app.py", "max(1, n // 10)", "max(1, min(50, n // 10))").add_tests(&own_test);
        project.alfred("prove --quick").exits(1).says("test_near17").never_says("had no time");
    }
}

#[test]
#[ignore = "slow"]
fn quick_claims_nothing_of_near_tests_that_it_had_no_time_for() {
    with_near_tests(50)
        .alfred("prove --quick --kind fix")
        .exits(2)
        .says("--quick had no time for all tests near the change, in test_app.py")
        .never_says("proves-nothing");
}

#[test]
fn quick_names_the_near_tests_that_it_had_no_time_for_and_misses_none_of_them() {
    let project = with_many_near_tests();
    crate::hooks::prompt(&project, "charge at least 1");
    project.add_tests(&test("zero", "assert app.fee(1) == 1"));
    let report = project.json("prove --quick --kind fix", 0);
    let stop = crate::hooks::hook(&project, "Stop", serde_json::json!({}));
    assert_eq!(
        stop["systemMessage"],
        "alfred: the change is proved, but --quick had no time for all tests near it; `alfred prove` runs them"
    );
    let tests = &report["proof"]["tests"];
    assert_eq!(tests["now_passing"][0], "test_app.App.test_zero");
    assert!(tests["not_run"].as_u64() > Some(0), "{tests:#}");
    assert_eq!(tests["ran"].as_u64().unwrap() + tests["not_run"].as_u64().unwrap(), 73);
    assert_eq!(report["proof"]["runs"], 3);

    // The base runs, and has no more tests than the change had time for.
    project.edit("app.py", "max(1, n // 10)", "1");
    project.alfred("prove --quick").exits(1).says("test_near10").never_says("test-vanished");
}

#[test]
fn quick_runs_an_edited_file_whole_however_long_it_takes() {
    let project = with_many_near_tests();
    project
        .add_tests(&test("zero", "assert app.fee(1) == 0"))
        .sh("git commit -qm a test_app.py; git branch -f main");
    project.edit("test_app.py", "fee(1) == 0", "fee(1) == 1");
    project.alfred("prove --quick").exits(4).says("test_zero").never_says("had no time");
}

/// `npm test` runs jest twice, the second time with `BUILT` set, and notes that in `~/second.log`.
fn with_two_stages(code: &str) -> Project {
    let project = Project::new();
    let script = "jest && (echo >> ~/second.log) && BUILT=1 jest";
    project
        .write("package.json", &format!(r#"{{"scripts": {{"test": "{script}"}}}}"#))
        .write("fee.js", &format!("exports.fee = function (n) {{\n  return {code};\n}};\n"))
        .write(
            "fee.test.js",
            "const { fee } = require('./fee');\nit('ten', () => { expect(fee(10)).toBe(1); });\n",
        );
    project.commit().sh("git switch -qc work; echo \"it('least', () => { expect(fee(1)).toBe(1); });\" >> fee.test.js");
    project.edit("fee.js", "floor", "ceil");
    project
}

#[test]
#[ignore = "needs jest"]
fn the_later_stages_of_a_script_run_only_where_they_can_matter() {
    let project = with_two_stages("Math.floor(n / 10)");
    project
        .alfred("prove --quick --kind fix")
        .exits(0)
        .says("what `npm test` does after its first tests");
    assert!(!project.outside("second.log").exists());
    project.alfred("prove --kind fix").exits(0).says("tests hold 1 of 1");
    assert_eq!(project.sh("wc -l < ~/second.log"), "1");

    // Only the second stage shows this fix.
    let project = with_two_stages("process.env.BUILT ? Math.floor(n / 10) : 1");
    for flags in ["--quick", ""] {
        project.alfred(&format!("prove --kind fix {flags}")).exits(0).says("fee.test.js > least");
    }
}

#[test]
#[ignore = "needs jest"]
fn quick_ends_no_script_that_another_one_runs() {
    let project = with_two_stages("Math.floor(n / 10)");
    project.write("all.sh", "grep -q floor fee.js; code=$?; npm test || code=1; exit $code\n");
    project.sh("git add all.sh; git commit -qm a; git branch -f main");
    project.alfred("prove --quick --verify 'sh all.sh'").exits(1);
}

#[test]
#[ignore = "slow"]
fn all_tests_of_a_slow_suite_get_a_file_that_one_needs() {
    let project = slow();
    let needs = test("needs", "assert open('rate.dat').read()");
    let may_use = test("uses", "assert not os.path.exists('rate.dat') or app.fee(1) == 0");
    let tests = format!("import app, os, unittest\nclass Rate(unittest.TestCase):{needs}{may_use}");
    project.write("test_rate.py", &tests).write("rate.dat", "1");
    project.sh("echo rate.dat >> .gitignore; git add test_rate.py .gitignore; git commit -qm a; git branch -f main");
    project.alfred("prove").exits(1).says("test_uses");
}

#[test]
fn quick_blames_a_test_only_once_its_whole_file_has_run() {
    let project = with_many_near_tests();
    project
        .add_tests(&test("y", "App.cart = [1]"))
        .sh("git commit -qm a test_app.py; git branch -f main");
    project.add_tests(&test("z", "assert App.cart == [app.fee(1)]"));
    project.alfred("prove --quick").exits(0).never_says("test-broken");
}

#[test]
fn quick_finds_a_new_test_where_another_file_inherits_it() {
    let project = python_project(CODE, &test("fee", "assert app.fee(90) == 9"), "");
    let contract = format!("import app\nclass Contract:{}", test("ten", "assert app.fee(10) == 1"));
    let others: String = (0..120).map(|at| test(&format!("other{at}"), "assert 1")).collect();
    let heir = format!(
        "import unittest, test_contract\nclass Heir(test_contract.Contract, unittest.TestCase):{others}"
    );
    project
        .write("test_contract.py", &contract)
        .write("test_heir.py", &heir)
        .commit()
        .sh("git branch -f main");
    project.write("test_contract.py", &(contract + &test("least", "assert app.fee(1) == 1")));
    project.edit("app.py", "n // 10", "max(1, n // 10)");
    project.alfred("prove --quick --kind fix").exits(0).says("test_heir.Heir.test_least");
}

#[test]
fn quick_misses_an_old_test_that_a_second_class_of_its_name_hides() {
    let project = python_project(CODE, &test("fee", "assert app.fee(1) == 0"), "");
    let second =
        format!("\nclass App(unittest.TestCase):{}", test("least", "assert app.fee(1) == 1"));
    project.edit("app.py", "n // 10", "max(1, n // 10)").add_tests(&second);
    project.alfred("prove --quick").exits(1).says("test-vanished");
}

#[test]
fn a_test_that_skips_itself_only_after_others_has_not_vanished() {
    let after =
        "if hasattr(App, 'cart') and app.fee(1): self.skipTest('in use')\nassert app.fee(1) < 2";
    let project = python_project(CODE, &(test("a", "App.cart = []") + &test("b", after)), "");
    project.edit("app.py", "n // 10", "max(1, n // 10)");
    project.alfred("prove").exits(0).says("1 test is skipped: test_app.App.test_b");
    project.edit("app.py", "max(1,", "max(2,").alfred("prove").exits(1).says("test-vanished");
}
