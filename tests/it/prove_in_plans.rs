//! The experiments inside `plan`, `validate`, `dev` and `merge`.

use serde_json::json;

use crate::prove::shop;
use crate::support::*;

const SETTINGS: &str = "[proof]\n[test]\ncommand = 'cargo test'";
const FIX: &str = "sed -i.old 's/day < last/day <= last/' src/lib.rs; rm src/lib.rs.old";
const TEST: &str =
    "printf '#[test]\\nfn last_day() {\\n    assert!(shop::holds(5, 5));\\n}\\n' > tests/last.rs";
const FEE: &str = "printf 'pub fn fee(cents: u32) -> u32 {\\n    cents / 10\\n}\\n' >> src/lib.rs";

/// The shop with a plan of one step. `kind` is a line of its front matter, or empty.
fn planned(kind: &str, condition: &str, settings: &str) -> Project {
    let project = shop();
    let step = format!("1. Fix it\n   - files: `src/lib.rs`, `tests/`\n   - verify: `{condition}`");
    let text = plan_text(&step, &format!("- `{condition}`"));
    project.write(PLAN, &text.replace("status:", &format!("{kind}\nstatus:"))).commit();
    project.config(settings);
    project
}

fn by_hand(project: &Project, work: &str) {
    project.sh(&format!("git switch -qc work && alfred checklist init && {work}"));
}

#[test]
#[ignore = "slow"]
fn work_that_proves_nothing_goes_back_with_the_function_by_name() {
    let project = planned("kind: fix", "cargo test", SETTINGS);
    project.role("agent", &format!("if [ $ALFRED_ROLE = repair ]; then {TEST}; else {FIX}; fi"));
    let run = project.json("dev", 0);
    assert!(run.to_string().contains(r#""now_passing":["last_day"]"#), "{run:#}");
    let (first, repair) = (project.read("../prompt-S1-1"), project.sh("cat ~/prompt-[!S]*1"));
    assert!(first.contains("a test that fails without it") && first.contains("go on passing"));
    assert!(repair.contains("no test fails without this change") && repair.contains("`holds`"));
}

#[test]
#[ignore = "slow"]
fn a_function_that_no_test_holds_goes_back_once_and_does_not_block() {
    let project = planned("kind: fix", "cargo test", SETTINGS);
    project.role("agent", &format!("[ $ALFRED_ROLE = repair ] || {{ {FIX}; {TEST}; {FEE}; }}"));
    project.alfred("dev").exits(0).says("no test calls `fee`");
    project.alfred("dev p").exits(0);
    assert_eq!(project.calls().len(), 2);
    assert!(project.sh("cat ~/prompt-[!S]*1").contains("no test calls `fee`"));
    project.alfred("merge --local").exits(0);
}

#[test]
fn a_step_in_which_nothing_changed_goes_back_once_and_then_waits() {
    let project =
        Project::planned("1. `README.md` — say more\n   - verify: `test -s README.md`", DONE);
    project.role("agent", "echo 'It says enough already.'");
    project.alfred("dev").exits(4).says("S1 is not done").says("It says enough already.");
    assert_eq!(project.calls().len(), 2);
    assert_eq!(project.sh("git log --format=%s main.."), "");
}

#[test]
fn a_step_that_only_runs_a_check_is_done_when_that_passes() {
    let steps = format!("{STEPS}\n3. Run the checks\n   - verify: `test -s a.txt`");
    Project::planned(&steps, DONE).role("agent", HONEST).alfred("dev").exits(0);
}

#[test]
#[ignore = "slow"]
fn the_projects_tests_run_beside_a_narrow_condition_and_old_failures_are_only_listed() {
    let project = planned("kind: fix", "cargo test --test last", SETTINGS);
    project
        .write("tests/old.rs", "#[test]\nfn old() {\n    assert!(shop::holds(9, 5));\n}\n")
        .commit();
    by_hand(&project, TEST);
    project.edit("src/lib.rs", "day < last", "day == last");
    let broken = project.json("validate", 1);
    assert_eq!(broken["proof"]["tests"]["broken"], json!(["early"]));
    project.edit("src/lib.rs", "day == last", "day <= last");
    assert_eq!(project.json("validate", 0)["proof"]["tests"]["already_failing"], json!(["old"]));
    project.alfred("merge --local").exits(0);
}

#[test]
fn what_is_always_verified_is_a_condition_of_every_plan() {
    let project = Project::planned(STEPS, DONE);
    project.config("[verify]\nalways = ['test -e c.txt']");
    by_hand(&project, "echo A > a.txt && echo B > b.txt");
    project.alfred("validate").exits(1).says("test -e c.txt");
    project.write("c.txt", "").alfred("validate").exits(0);
}

#[test]
#[ignore = "slow"]
fn an_unproved_plan_passes_waits_or_fails_by_its_kind_and_the_settings() {
    for (kind, settings, code, words) in [
        ("", "", 0, "unproved: no test shows this change"),
        ("", "[proof]", 4, "give the plan a `kind:`"),
        ("kind: feature", "", 1, "no test fails without this change"),
        ("kind: feature", "[proof]\nrequire = 'nothing'", 0, "unproved"),
        ("kind: chore", "[proof]", 0, "unproved"),
    ] {
        let project = planned(kind, "cargo test", settings);
        by_hand(&project, FEE);
        project.alfred("validate").exits(code).says(words);
    }
}

#[test]
fn the_kind_is_pinned() {
    let project = planned("kind: feature", "cargo test", SETTINGS);
    by_hand(&project, FEE);
    project.edit(PLAN, "kind: feature", "kind: chore").alfred("validate").exits(1).says("kind");
}

#[test]
#[ignore = "slow"]
fn validate_prove_takes_inline_tests_and_no_import_error() {
    let project = planned("", "cargo test", "");
    by_hand(&project, FEE);
    let inline = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn fee() {\n        assert!(super::fee(100) < 999);\n    }\n}\n";
    project.write("src/lib.rs", &(project.read("src/lib.rs") + inline));
    project.alfred("validate --prove").exits(1).says("proves-nothing");
    project.edit("src/lib.rs", "< 999", "== 10").alfred("validate --prove").exits(0);
}

#[test]
#[ignore = "slow"]
fn merge_reuses_the_experiments_until_the_base_moves() {
    for (has_moved, is_reused) in [(false, true), (true, false)] {
        let project = planned("kind: fix", "suite --all", "[proof]");
        project.program("suite", "echo >> ~/runs; cargo test");
        by_hand(&project, &format!("{FIX}; {TEST}"));
        project.sh("alfred validate; rm ~/runs; git add -A; git commit -qm Fix");
        if has_moved {
            project.sh("git switch -q main; echo more >> README.md; git commit -qam More; git switch -q work");
        }
        let said = project.alfred("merge --local").exits(0).says("merged p");
        assert_eq!(said.stderr.contains("the new tests on the old code"), !is_reused);
        assert_eq!(project.sh("wc -l < ~/runs"), "1");
    }
}

#[test]
#[ignore = "slow"]
fn work_that_breaks_a_test_of_the_moved_base_does_not_land() {
    let project = planned("kind: fix", "cargo test --test last", SETTINGS);
    by_hand(&project, &format!("{FIX}; {TEST}"));
    project.sh("alfred validate; git add -A; git commit -qm Fix; git switch -q main");
    project
        .write("tests/new.rs", "#[test]\nfn too_late() {\n    assert!(!shop::holds(5, 5));\n}\n");
    project.commit().sh("git switch -q work");
    project.alfred("merge --local").exits(1).says("too_late passed at the base, and fails now");
}

#[test]
fn init_turns_the_experiments_on_and_a_new_plan_claims_a_feature() {
    let project = shop();
    project.sh("alfred init --yes");
    for (args, kind) in [("One", "feature"), ("Two --kind refactor", "refactor")] {
        project.alfred(&format!("plan new {args} --step Work --done 'cargo test'")).exits(0);
        assert!(project.sh("cat docs/plans/*/plan.md").contains(&format!("\nkind: {kind}\n")));
    }
}

#[test]
fn plan_ready_says_when_nothing_has_to_be_done() {
    let warning = "could pass with nothing done";
    planned("", "cargo test", "").alfred("plan ready").exits(0).says(warning);
    planned("kind: fix", "cargo test", "").alfred("plan ready").exits(0).never_says(warning);
    planned("kind: bugfx", "cargo test", "[proof]")
        .alfred("plan ready")
        .exits(1)
        .says("unknown-kind");
}
