//! State that a released alfred wrote. Each test asks for something that only one record knows.
//!
//! `tests/fixtures/format-1/scenes/record.sh` says what happened in each scene.

use serde_json::{Value, json};

use crate::support::slack::{Slack, TOKEN};
use crate::support::*;

/// Kinds that may be deleted at any time, so that no release has to open them.
const DISPOSABLE: [&str; 8] =
    ["verdicts", "awaiting", "challenges", "worktree", "passes", "baseline", "usage", "history"];

/// The key for a path in format 1. It is not alfred's own function, so that a change to that shows.
fn key_of(path: &std::path::Path) -> String {
    blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex()[..32].to_owned()
}

/// A repository as one scene left it, with what is keyed by its path moved to the new path.
fn scene(name: &str, branch: &str) -> Project {
    let project = Project::empty();
    let (checkout, repository) = (key_of(&project.root), key_of(&project.root.join(".git")));
    let pool = &repository[..8];
    project.sh(&format!(
        r#"scene='{SOURCE}/tests/fixtures/format-1/scenes/{name}'
        git fast-import --quiet < "$scene/commits.fi"
        git switch -qf {branch}
        cp -R "$scene/alfred" .git/
        if [ -d "$scene/tree" ]; then cp -R "$scene/tree/." .; fi
        if [ -d "$scene/records" ]; then
            mkdir -p ~/.cache/alfred-worktrees
            cp -R "$scene/records" ~/.cache/alfred-worktrees/{pool}.records
        fi
        for dir in .git/alfred/litter .git/alfred/unrelated .git/alfred/trust-runs; do
            if [ -d $dir ]; then mv $dir/*.json $dir/{checkout}.json; fi
        done"#
    ));
    project
}

/// The scene `validated` with its plan as it was before the results, which repeat some records.
fn without_results() -> Project {
    let project = scene("validated", "alfred/p");
    project.sh(&format!("git checkout -q {PLAN}"));
    project
}

/// The command that gives the hook an event of the scene's conversation.
fn hook(event: &str) -> String {
    let event = json!({
        "session_id": "talk", "hook_event_name": event,
        "prompt": "hello", "tool_name": "Bash", "tool_input": {"command": "git commit"},
    });
    format!("echo '{event}' | alfred hook")
}

#[test]
fn every_kind_of_record_has_a_file_in_the_fixture() {
    let project = Project::empty();
    let source = project.sh(&format!("grep -rh 'const KIND:' '{SOURCE}/src'"));
    let declaration = regex::Regex::new(r#"str = "([^"]+)""#).unwrap();
    let mut kinds: Vec<String> =
        declaration.captures_iter(&source).map(|found| found[1].to_owned()).collect();
    assert!(["pins", "runs"].iter().all(|kind| kinds.iter().any(|it| it == kind)), "{kinds:?}");

    let files = project
        .sh(&format!("cd '{SOURCE}/tests/fixtures' && find format-* -type f -name '*.json*'"));
    // In src/proof/conclusion.rs, `KIND` is the word "kind" and names no record.
    kinds.retain(|kind| kind != "kind" && !DISPOSABLE.contains(&kind.as_str()));
    kinds.retain(|kind| !files.contains(&format!("/{kind}/")));
    assert!(kinds.is_empty(), "no file that alfred wrote is in tests/fixtures for {kinds:?}");
}

#[test]
fn every_stored_format_still_opens_and_a_newer_one_is_refused() {
    let project = Project::new();
    project.sh(&format!("cp -R '{SOURCE}'/tests/fixtures/format-1/tree/. . && cp -R '{SOURCE}'/tests/fixtures/format-1/state/. .git/"));
    assert_eq!(
        column(&project.json("checklist status p", 0)["items"], "state"),
        "passed passed passed"
    );
    assert_eq!(project.json("checklist show p", 0)["manual"][0]["attestation"]["note"], "seen");
    assert_eq!(project.json("gate status p", 0)["gate"]["state"], "approved");
    assert_eq!(column(&project.json("ledger list", 0)["entries"], "id"), "F-001");
    project.sh("alfred merge p --keep && alfred status && alfred validate p");
    assert_eq!(column(&project.json("ledger list", 0)["entries"], "frequency"), "1");
    project
        .edit(".git/alfred/pins/p.json", "\"format\":1", "\"format\":2")
        .alfred("checklist status p")
        .exits(2)
        .says("upgrade alfred");
}

#[test]
fn a_pin_made_under_proof_still_holds_its_settings() {
    scene("validated", "alfred/p")
        .edit("alfred.toml", "\"requirements\"", "\"nothing\"")
        .alfred("validate p")
        .exits(1)
        .says("- setting: proof.require = \"requirements\"")
        .says("- requirement: The fee is a tenth of the price.");
}

#[test]
fn a_validation_merges_in_the_hooks_convention_and_without_the_unrelated_file() {
    let project = scene("validated", "alfred/p");
    assert_eq!(column(&project.json("checklist status p", 0)["items"], "state"), "passed passed");
    assert_eq!(column(&project.json("status", 0)["plans"], "phase"), "validated");
    project.alfred("merge p --local").exits(0);
    // The commit-msg hook is not here, and the history alone does not show a convention.
    assert!(project.sh("git log -1 --format=%s main").starts_with("chore: "));
    assert_eq!(project.sh("git status --short"), "?? notes.txt");
}

#[test]
fn a_plans_runs_and_judgement_still_make_its_report() {
    let project = scene("validated", "alfred/p");
    let report = project.json("report p", 0)["reports"][0].take();
    assert_eq!(report["state"], "validated");
    assert_eq!(report["began"], "2026-12-30T09:31:50.232081388Z");
    assert_eq!(report["millis"], 4280);
    assert_eq!(column(&report["steps"], "id"), "S1 tester validate spec review security");
    assert_eq!(report["steps"][0]["outcome"], "passed, committed as 05342c90");
    assert_eq!(report["steps"][0]["doubts"], json!(["the plan does not say how to round"]));

    assert!(column(&report["attention"], "summary").contains("the rate has no name"));
    assert_eq!(column(&report["checks"], "command"), "sh tests/a_tenth.sh sh run-tests");
    assert_eq!(column(&report["requirements"], "state"), "proved");
    assert_eq!(column(&report["independent_tests"], "name"), "a_large_price");
    assert_eq!(report["proof"]["runs"], 9);
    project.alfred("report p --html ../report.html").exits(0);
    assert!(project.read("../report.html").contains("echo $(($1 / 10))"));

    project
        .edit(".git/alfred/runs/p.jsonl", "\"format\":1", "\"format\":2")
        .alfred("report p")
        .exits(2)
        .says("upgrade alfred");
}

/// The report skips a line that it cannot read, and shows nothing of some that it can.
#[test]
fn every_event_of_a_run_is_still_read() {
    let lines = Project::empty().sh(&format!(
        "find '{SOURCE}/tests/fixtures/format-1' -name '*.jsonl' -exec grep -h '\"event\":' {{}} +"
    ));
    assert_eq!(lines.lines().count(), 47);
    for line in lines.lines() {
        let event = serde_json::from_str::<Value>(line).unwrap()["event"].take();
        let read = serde_json::from_value::<alfred::internals::Event>(event);
        assert!(read.is_ok(), "{read:?}: {line}");
    }
}

#[test]
fn the_record_of_a_proof_without_a_plan_still_makes_its_report() {
    let report = scene("unplanned", "work").json("report", 0)["reports"][0].take();
    assert_eq!(report["state"], "passed");
    assert_eq!(report["began"], "2026-12-30T09:31:57.834432477Z");
    assert_eq!(report["purpose"], json!(["Double and halve"]));
    assert_eq!(report["steps"][0]["millis"], 1679);
    assert_eq!(report["proof"]["kind"], "feature");
    assert_eq!(column(&report["proof"]["functions"], "name"), "double halve");
    assert_eq!(column(&report["proof"]["functions"], "state"), "checked unreached");
    assert_eq!(column(&report["proof"]["mutants"], "state"), "caught unreached");
}

#[test]
#[ignore = "slow"]
fn the_next_validation_has_the_ties_the_testers_files_and_the_last_review() {
    let project = without_results();
    let verdict = project.role("reviewer", ACCEPT).role("tester", ":").json("validate p", 0);
    assert_eq!(verdict["proof"]["requirements"][0]["tests"], json!(["a_tenth"]));
    assert_eq!(column(&verdict["independent_tests"], "name"), "a_large_price");
    assert_eq!(column(&verdict["independent_tests"], "state"), "kept");
    assert!(!project.calls().iter().any(|call| call.starts_with("test ")));
    assert!(project.read("../prompt-review-1").contains("the rate has no name"));
}

#[test]
fn landings_show_a_step_finished_after_a_squash() {
    let project = without_results();
    project.sh("git reset -q --soft main && git commit -qm squashed");
    project.sh("rm -r .git/alfred/receipts .git/alfred/validations");
    assert_eq!(project.json("dev --dry-run p", 0)["plans"][0]["steps"][0]["reason"], "finished");
}

#[test]
#[ignore = "slow"]
fn a_run_goes_on_with_its_questions_its_feedback_and_the_step_to_redo() {
    let project = scene("asking", "alfred/p");
    project.role("agent", "case $ALFRED_STEP in S2) echo B > b.txt;; *) echo A. > a.txt;; esac");
    project.alfred("dev p").exits(4).says("Which size?");
    project.alfred("dev p --answer Large").exits(0).says("End each line with a full stop");
    assert_eq!(project.calls(), ["implement S2 1", "repair feedback 1"]);
    let prompt = project.read("../prompt-S2-1");
    assert!(prompt.contains("Q: Which colour?\nA: Green\nQ: Which size?\nA: Large"), "{prompt}");
    assert!(prompt.contains("a person wants it done again"), "{prompt}");
}

#[test]
fn a_refactoring_is_held_to_what_green_saw() {
    scene("unplanned", "work")
        .program("python3", "echo 1..1; echo ok 1 - test_doubles_zero")
        .alfred("review --stage refactor")
        .exits(1)
        .says("3 tests passed at green")
        .says("length 2 → 2");
}

#[test]
fn what_a_check_left_behind_is_no_work_until_it_is_edited() {
    let project = scene("checkout", "main");
    project.sh("echo 7 > stock.out && TZ=UTC0 touch -t 202001010000 stock.out");
    project.alfred("review").exits(0).never_says("stock.out");
    project.write("stock.out", "8\n").alfred("review").exits(0).says("stock.out");
}

#[test]
fn a_plan_elsewhere_is_still_no_work_and_still_pinned() {
    let project = scene("checkout", "main");
    let another = project.read(PLAN);
    project.write("elsewhere/q/plan.md", &another).write("elsewhere/plan.md", &another);
    project.alfred("review").exits(0).says("elsewhere/plan.md").never_says("elsewhere/q/plan.md");
    project.alfred("checklist init elsewhere/q").exits(2).says("- condition: test -s b.txt");
}

#[test]
fn the_planner_gets_its_earlier_questions_back() {
    let project = scene("checkout", "main");
    project.program("planner", "cat > ~/prompt; echo 'ALFRED-QUESTION: More?'");
    project.alfred("plan new 'Show prices' --agent planner --answer Yes").exits(4);
    let prompt = project.read("../prompt");
    assert!(prompt.contains("Q: Which currency?\nA: Euros\nQ: With tax?\nA: Yes"), "{prompt}");
}

#[test]
fn a_turn_keeps_its_mode_and_the_one_block_that_it_has_had() {
    let project = scene("checkout", "main");
    project.try_sh(&hook("Stop")).says("\"block\"").says("AUTO goes on");
    project.try_sh(&hook("Stop")).never_says("\"block\"").says("the agent has stopped");
}

#[test]
fn the_hook_delivers_its_last_run_and_may_still_run_the_commands() {
    let project = scene("checkout", "main");
    project.try_sh(&hook("UserPromptSubmit")).says("alfred trust failed").says("the till is empty");
    // The scene's last commit is a green one that has been checked.
    assert_eq!(project.sh(&hook("PostToolUse")), "");
    project.sh("git commit -q --allow-empty -m '🟢 GREEN: more'");
    project.try_sh(&hook("PostToolUse")).says("has started");
    project.wait_for(&format!("{} | grep -q 'the till is empty'", hook("UserPromptSubmit")));
}

#[test]
fn slack_is_read_from_after_the_last_message_seen() {
    let (mut project, slack) = (scene("checkout", "main"), Slack::start());
    project.env = vec![
        ("SLACK_BOT_TOKEN".into(), TOKEN.into()),
        ("ALFRED_SLACK_API_URL".into(), slack.url()),
    ];
    project.config("[gate]\nrequired = true\n[gate.slack]\nchannel = 'C1'\napprovers = ['UYES']");
    for (id, gates) in [("1700000000.000001", ""), ("1700000000.000002", "pending")] {
        let briefing = json!({"bot_id": "BOTHER", "text": "[Spec Gate] docs/plans/p/plan.md"});
        assert_eq!(slack.post(briefing), id);
        assert_eq!(column(&project.json("gate watch --once", 0)["gates"], "state"), gates);
    }
}
