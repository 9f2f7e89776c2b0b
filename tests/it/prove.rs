//! `alfred prove`, with no plan and no settings. `proof_suite` has the changes that it must stop.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

const LIB: &str = "src/lib.rs";
const TESTS: &str = "tests/cart.rs";

/// A crate with a bug: a coupon does not hold on its last day.
pub fn shop() -> Project {
    let project = Project::new();
    project
        .write("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n[lib]\ndoctest = false\n")
        .write(".gitignore", "/target\n")
        .write(LIB, "pub fn holds(day: u32, last: u32) -> bool {\n    day < last\n}\n")
        .write(TESTS, "#[test]\nfn early() {\n    assert!(shop::holds(1, 5));\n}\n")
        .sh("cargo generate-lockfile -q --offline");
    project.commit();
    project
}

fn add(project: &Project, path: &str, text: &str) {
    project.write(path, &format!("{}\n{text}\n", project.read(path)));
}

fn add_test(project: &Project, name: &str, body: &str) {
    add(project, TESTS, &format!("#[test]\nfn {name}() {{\n    {body}\n}}"));
}

/// The shop with its bug fixed and tested, and nothing committed.
pub fn fixed_shop() -> Project {
    let project = shop();
    project.edit(LIB, "day < last", "day <= last");
    add_test(&project, "last_day", "assert!(shop::holds(5, 5));");
    project
}

#[track_caller]
fn proof(project: &Project, args: &str, code: i32) -> Value {
    project.json(format!("prove {args}").trim(), code)["proof"].take()
}

/// Every file of the checkout and of git, with its time.
const EVERYTHING: &str = "find . -type f -printf '%p %T@ %s\\n' | sort; git worktree list";

#[test]
fn uncommitted_work_is_proved_and_nothing_is_written() {
    let project = fixed_shop();
    let before = project.sh(EVERYTHING);
    project
        .alfred("prove")
        .exits(0)
        .says("the tests are `cargo test`")
        .says("passes now, and did not before:\n  last_day\n")
        .says("proved: 1 test passes now and did not before; tests hold 1 of 1 changed function");
    assert_eq!(project.sh(EVERYTHING), before);
}

#[test]
fn what_is_needed_follows_from_the_flag_or_the_commit_subjects() {
    let project = shop();
    project.sh("git switch -qc work");
    add(&project, LIB, "pub fn fee(cents: u32) -> u32 {\n    cents / 10\n}");
    let untested = project.alfred("prove").exits(0).says("unproved");
    untested.says("no test calls `fee`").says("src/lib.rs:5").says("5 | pub fn fee(cents: u32)");
    for (kind, code) in [("feature", 1), ("fix", 1), ("refactor", 0), ("chore", 0)] {
        assert_eq!(proof(&project, &format!("--kind {kind}"), code)["verdict"], "unproved");
    }
    project.sh("git commit -qam 'feat(cart)!: charge a fee'");
    assert_eq!(proof(&project, "", 1)["kind"], "feature");
}

#[test]
fn a_fix_of_a_typo_needs_evidence_only_if_it_changes_code() {
    let project = shop();
    add(&project, LIB, "// A comment.");
    project.sh("git switch -qc work; git commit -qam 'fix: round down'");
    assert_eq!(proof(&project, "", 1)["verdict"], "unproved");
    project.sh("git commit -q --amend -m 'fix: a typo'");
    assert_eq!(proof(&project, "", 0)["verdict"], "nothing_to_prove");
    add(&project, LIB, "pub const CURRENCY: &str = \"EUR\";");
    project.sh("git commit -qa --amend --no-edit");
    assert_eq!(proof(&project, "", 1)["verdict"], "unproved");
}

#[test]
fn a_test_that_only_needs_the_name_is_no_evidence_until_it_checks_the_result() {
    let project = shop();
    add(&project, LIB, "pub fn fee(cents: u32) -> u32 {\n    cents / 10\n}");
    add_test(&project, "fee", "assert!(shop::fee(100) < 1000);");
    let weak = proof(&project, "--kind feature", 1);
    assert_eq!(weak["tests"]["shallow"], json!(["fee"]));
    assert_eq!(column(&weak["functions"], "state"), "unchecked");
    project.edit(TESTS, "< 1000", "== 10");
    assert_eq!(proof(&project, "--kind feature", 0)["tests"]["now_passing"], json!(["fee"]));
}

#[test]
fn a_changed_expectation_is_shown_and_refutes_a_refactor() {
    let project = shop();
    add_test(&project, "last_day", "assert!(!shop::holds(5, 5));");
    project.commit().edit(LIB, "day < last", "day <= last").edit(TESTS, "!shop", "shop");
    project.alfred("prove --kind fix").exits(4).says("-    assert!(!shop::holds(5, 5));");
    assert_eq!(proof(&project, "--kind fix --accept", 0)["verdict"], "proved");
    let refactor = proof(&project, "--kind refactor", 1);
    assert_eq!(refactor["verdict"], "refuted");
    assert_eq!(refactor["tests"]["changed"], json!(["last_day"]));
}

#[test]
#[ignore = "slow"]
fn a_change_without_code_has_nothing_to_prove_once_the_tests_pass() {
    let project = shop();
    project.alfred("prove").exits(0).says("nothing has changed").says("alfred prove --base HEAD^");
    add(&project, "README.md", "It sells things.");
    add(&project, LIB, "// Days are counted from the opening.");
    let proof = proof(&project, "", 0);
    assert_eq!((&proof["verdict"], &proof["runs"]), (&json!("nothing_to_prove"), &json!(1)));
    project.alfred("prove --kind feature").exits(1).says("no code has changed");
}

#[test]
#[ignore = "slow"]
fn the_base_is_paid_for_once() {
    let project = shop();
    project.edit(LIB, "day < last", "last > day");
    let runs = || proof(&project, "--kind refactor", 0)["runs"].as_u64().unwrap();
    assert_eq!(runs() - 1, runs());
}

#[test]
#[ignore = "slow"]
fn functions_that_are_knocked_out_together_get_no_credit_for_each_other() {
    let project = shop();
    for (name, body) in
        [("fee", "n / 10"), ("tax", "n / 5"), ("total", "n + fee(n)"), ("note", "n + 3")]
    {
        add(&project, LIB, &format!("pub fn {name}(n: u32) -> u32 {{\n    {body}\n}}"));
    }
    add_test(&project, "tax", "shop::note(1); assert_eq!(shop::tax(100), 20);");
    add_test(&project, "total", "assert_eq!(shop::total(100), 110);");
    let functions = &proof(&project, "--kind feature", 0)["functions"];
    assert_eq!(column(functions, "state"), "checked checked checked unchecked");
    let holder = |at: usize| functions[at]["held_by"].clone();
    assert_eq!([0, 1, 2].map(holder), [json!(["total"]), json!(["tax"]), json!(["total"])]);
}

#[test]
#[ignore = "slow"]
fn nobody_is_asked_to_test_an_example() {
    let project = fixed_shop();
    let example = "fn day() -> u32 {\n    2 + 3\n}\nfn main() {\n    shop::holds(day(), 5);\n}\n";
    project.write("examples/tour.rs", example);
    assert_eq!(column(&proof(&project, "", 0)["functions"], "name"), "holds");
}

#[test]
fn where_the_evidence_holds_the_change_the_suite_runs_whole_only_once() {
    let project = shop();
    add_test(
        &project,
        "other",
        "std::fs::create_dir((0..).map(|n| format!(\"{}/run{n}\", env!(\"HOME\"))).find(|it| !std::path::Path::new(it).exists()).unwrap()).unwrap();",
    );
    project.commit().edit(LIB, "day < last", "day <= last");
    project
        .write("tests/last.rs", "#[test]\nfn last_day() {\n    assert!(shop::holds(5, 5));\n}\n");
    assert_eq!(column(&proof(&project, "", 0)["functions"], "state"), "checked");
    assert_eq!(project.sh("ls -d ~/run? | wc -l"), "1");
}

#[test]
#[ignore = "slow"]
fn a_flaky_test_is_neither_evidence_nor_held_against_the_change() {
    let project = shop();
    let every_other_run = "let mark = concat!(env!(\"HOME\"), \"/mark\");
        if std::fs::remove_file(mark).is_err() { std::fs::write(mark, \"\").unwrap(); panic!(); }
        assert!(shop::holds(1, 5));";
    add_test(&project, "flaky", every_other_run);
    project.commit().edit(LIB, "day < last", "last > day");
    for _ in 0..2 {
        let proof = proof(&project, "--kind fix", 1);
        assert_eq!(proof["verdict"], "unproved", "{proof:#}");
        assert_eq!(proof["tests"]["broken"], json!([]));
    }
}

#[test]
#[ignore = "slow"]
fn what_the_budget_leaves_untried_is_unknown() {
    let project = fixed_shop();
    project.config("[proof]\nbudget = '1ms'");
    let proof = proof(&project, "", 0);
    assert_eq!((&proof["verdict"], &proof["complete"]), (&json!("proved"), &json!(false)));
    assert_eq!(column(&proof["functions"], "state"), "unknown");

    let project = shop();
    project.config("[proof]\nbudget = '1ms'");
    add(&project, LIB, "pub fn fee(cents: u32) -> u32 {\n    cents / 10\n}");
    add_test(&project, "fee", "assert_eq!(shop::fee(100), 10);");
    let out = project.alfred("prove --kind feature").exits(2);
    out.says("the budget ran out").says("with --budget").never_says("proves-nothing");
}

#[test]
#[ignore = "slow"]
fn shards_share_the_functions_out() {
    let project = fixed_shop();
    add(&project, LIB, "pub fn fee(cents: u32) -> u32 {\n    cents / 10\n}");
    let states = |shard| column(&proof(&project, shard, 0)["functions"], "state");
    assert_eq!(states("--shard 1/2"), "checked unknown");
    assert_eq!(states("--shard 2/2"), "unknown unreached");
    project.alfred("prove --shard 3/2").exits(2).says("K from 1 to N");
}

#[test]
#[ignore = "slow"]
fn mutants_only_report_and_one_that_hangs_is_timed_out() {
    let project = shop();
    let code = "pub fn wait(mut days: u32) -> bool {\n    let is_long = days > 30;\n    let mut is_over = false;\n    \
        while !is_over {\n        days = days.saturating_sub(1);\n        if days == 0 {\n            is_over = true;\n        }\n    }\n    is_long\n}";
    add(&project, LIB, code);
    add_test(&project, "wait", "assert!(shop::wait(40) && !shop::wait(1));");
    let report = project.json("prove --kind feature --mutants", 0);
    let mutants = report["proof"]["mutants"].as_array().unwrap();
    let state_at = |line| &mutants.iter().find(|it| it["line"] == line).unwrap()["state"];
    assert_eq!([state_at(6), state_at(11)], ["missed", "timed_out"], "{mutants:#?}");
    assert!(rules(&report["findings"]).contains("low:mutant-missed"));
}

#[test]
#[ignore = "slow"]
fn a_kill_during_a_knock_out_leaves_nothing_for_the_next_proof() {
    let project = fixed_shop();
    let before = project.sh("git diff");
    let pause = "if grep -q __alfred src/lib.rs; then touch paused; sleep 300; fi; cargo test";
    project.program("suite", pause);
    let mut run = project.spawn("prove --verify suite");
    project.wait_for("test -e ~/.cache/alfred-worktrees/*/*/*/paused");
    signal(&run, Signal::KILL);
    run.wait().unwrap();
    assert_eq!(project.sh("git diff"), before);
    let clean = "test ! -e paused && ! grep -q __alfred src/lib.rs && cargo test";
    assert_eq!(proof(&project, &format!("--verify '{clean}'"), 0)["verdict"], "proved");
}

#[test]
fn a_runner_that_alfred_cannot_read_is_judged_by_its_exit_code() {
    let project = Project::new();
    project.write("greet.sh", "echo hullo\n").write("tests/run.sh", "sh greet.sh\n").commit();
    project.alfred("prove").exits(0);
    project.write("greet.sh", "echo hello\n");
    project.alfred("prove").exits(2).says("alfred prove --verify");
    let args = "prove --kind fix --verify 'sh tests/run.sh'";
    project.alfred(args).exits(1).says("no test fails without this change");
    project.write("tests/run.sh", "test $(sh greet.sh) = hello\n");
    project.alfred(args).exits(0).says("did not before:\n  sh tests/run.sh").says("JUnit XML");
}

#[test]
fn tests_that_cannot_run_are_nobodys_fault() {
    let project = fixed_shop();
    let out = project.alfred("prove --verify no-such-runner").exits(2);
    out.says("`no-such-runner` is not installed").never_says("refuted");
}

#[test]
#[ignore = "slow"]
fn a_branch_does_not_choose_the_command_that_judges_it() {
    let project = shop();
    project.config("[test]\ncommand = 'cargo test'").sh("git switch -qc work");
    project.edit(LIB, "day < last", "day > last").edit("alfred.toml", "test'", "check'").commit();
    assert_eq!(proof(&project, "", 1)["tests"]["broken"], json!(["early"]));
}

#[test]
fn ci_gets_junit_sarif_and_annotations() {
    let mut project = shop();
    add(&project, LIB, "pub fn fee(cents: u32) -> u32 {\n    cents / 10\n}");
    let summary = project.outside("summary").display().to_string();
    project.env =
        vec![("GITHUB_ACTIONS".into(), "true".into()), ("GITHUB_STEP_SUMMARY".into(), summary)];
    let out = project.alfred("prove --kind feature --junit ../a.xml --sarif ../a.sarif").exits(1);
    out.says("::warning file=src/lib.rs,line=5");
    assert!(project.read("../a.xml").contains("<failure"));
    assert!(project.read("../summary").contains("unproved"));
    let sarif: Value = serde_json::from_str(&project.read("../a.sarif")).unwrap();
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    assert_eq!(column(&sarif["runs"][0]["results"], "ruleId"), "proves-nothing unreached");
    assert!(results.iter().all(|result| result["locations"][0].is_object()));
}

#[test]
#[ignore = "needs Node.js"]
fn installed_packages_are_borrowed_and_never_written_to() {
    let project = Project::new();
    let test = "require('fs').writeFileSync('node_modules/two/ran', '');\n\
        require('node:test')('doubles', () => require('assert').equal(require('./calc')(2), 4));\n";
    project.write(".gitignore", "node_modules\n");
    project.write("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    project.write("calc.js", "module.exports = (n) => n;\n").commit();
    project.write("node_modules/two/index.js", "module.exports = 2;\n").write("calc.test.js", test);
    project.write("calc.js", "module.exports = (n) => n * require('two');\n");
    assert_eq!(proof(&project, "--kind fix", 0)["verdict"], "proved");
    assert_eq!(project.sh("ls node_modules/two"), "index.js");
}

#[test]
#[ignore = "needs pytest"]
fn an_editable_install_does_not_show_the_new_code_to_the_old_tree() {
    let project = Project::new();
    let manifest = "[project]\nname = 'calc'\nversion = '1'\n[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling.build'\n";
    project.write("pyproject.toml", manifest).write(".gitignore", ".venv\n__pycache__\n");
    project.write("src/calc/__init__.py", "def double(n):\n    return n\n").commit();
    let wheels = tools().join("wheels").display().to_string();
    project.sh(&format!("uv -q venv && uv -q pip install --no-index -f '{wheels}' pytest -e ."));
    project.edit("src/calc/__init__.py", "return n", "return n * 2");
    project.write(
        "tests/test_calc.py",
        "import calc\n\ndef test_two():\n    assert calc.double(2) == 4\n",
    );
    let proof = proof(&project, "--kind fix --verify .venv/bin/pytest", 0);
    assert_eq!(column(&proof["functions"], "state"), "checked");
}
