use serde_json::{Value, json};

use crate::support::*;

fn states(project: &Project, code: i32) -> String {
    column(&project.json("checklist status p", code)["items"], "state")
}

#[test]
fn every_state_follows_from_receipts_on_this_tree() {
    let project = Project::planned(STEPS, DONE);
    project.alfred("checklist status").exits(3);
    project.alfred("checklist init").exits(0).says("grep -q A a.txt");
    assert_eq!(states(&project, 1), "pending pending pending");
    project
        .edit(CHECKLIST, "false", "true")
        .alfred("checklist complete S1")
        .exits(1)
        .says("No such file")
        .says("log: ");
    assert_eq!(states(&project, 1), "failed unproven unproven");
    project
        .sh("echo A > a.txt && echo B > b.txt && alfred checklist verify && alfred checklist init");
    assert_eq!(states(project.commit(), 0), "passed passed passed");
    assert_eq!(states(project.write("new.txt", ""), 1), "stale stale stale");
    project.alfred("checklist status --allow-stale").exits(0);
    project.sh("rm new.txt && alfred checklist status && rm b.txt");
    project.alfred("checklist verify").exits(1);
    assert_eq!(
        column(&serde_json::from_str(&project.read(CHECKLIST)).unwrap(), "passes"),
        "true false false"
    );
}

#[test]
#[ignore = "slow"]
fn no_edit_hides_from_the_fingerprint() {
    let edits = [
        "echo X > a.txt",
        "chmod +x a.txt",
        "rm a.txt",
        "ln -sf b.txt link",
        "git update-index --assume-unchanged a.txt && echo X > a.txt",
        "git update-index --skip-worktree a.txt && rm a.txt",
        "touch $'caf\\xe9\\nx'",
        "cp -p a.txt ~/a && echo Z > a.txt && touch -r ~/a a.txt",
    ];
    for edit in edits {
        let project = Project::worked();
        project.sh("ln -s a.txt link && alfred checklist verify && git add -A && alfred checklist status && git commit -qm x && alfred checklist status");
        project.sh(edit);
        assert_eq!(states(&project, 1), "stale stale stale", "{edit}");
    }
}

#[test]
fn litter_is_left_out_until_someone_edits_it() {
    let project = Project::planned(
        STEPS,
        "- `date +%N > report.txt && test -f README.md`\n- `echo more >> README.md && test -f README.md`",
    );
    project.sh("alfred checklist init");
    project.alfred("checklist complete C1").exits(0).says(".gitignore");
    project.alfred("checklist complete C1").exits(0);
    assert_eq!(states(&project, 1), "pending pending passed pending");
    assert_eq!(states(project.write("report.txt", "mine"), 1), "pending pending stale pending");
    project.alfred("checklist complete C2").exits(1).says("README.md changed while it ran");
}

#[test]
fn the_pin_takes_additions_and_guards_everything_else() {
    let project = Project::worked();
    project.sh("alfred checklist verify");
    project
        .edit(PLAN, "## Done when\n", "## Done when\n\n- `test -f README.md`")
        .alfred("checklist status")
        .exits(1)
        .says("+ condition: test -f README.md");
    assert_eq!(
        column(&project.json("checklist init", 0)["items"], "state"),
        "passed passed pending passed"
    );
    project
        .edit(PLAN, "grep -q A", "grep -q .")
        .sh(&format!("git switch -qc other && rm {CHECKLIST}"));
    project.alfred("checklist init").exits(2).says("- verify: grep -q A").says("--force");
    project.try_sh("ALFRED_AGENT=1 alfred checklist init --force").exits(4);
    project.alfred("checklist init --force").exits(0);
    project
        .edit(PLAN, "status:", "waive: {test-removed: [tests]}\nstatus:")
        .alfred("checklist init")
        .exits(2)
        .says("+ waiver");
    Project::worked()
        .config("[review.limits]\nparameters = 99")
        .alfred("checklist init")
        .exits(2)
        .says("review.limits.parameters = 99");
    Project::planned(STEPS, "- `make || true`")
        .alfred("checklist init")
        .exits(2)
        .says("cannot fail");
}

#[test]
fn fences_stop_at_their_first_failure_and_other_exits_are_wrapped() {
    let fences = [
        "false\ntest -d .",
        "test -f no && echo yes\ntest -d .",
        "! test -d .\ntest -d .",
        "cd docs\ntest -d plans # here",
    ];
    let done = fences.map(|script| format!("```sh\n{script}\n```\n")).concat()
        + "- `grep -q TODO README.md` (exit 1)\n- `grep -q TODO none` (exit 1)\n- `false | cat -`";
    let project = Project::planned("1. x", &done);
    project.sh("alfred checklist init");
    assert_eq!(
        column(&project.json("checklist verify --jobs 3", 1)["items"], "state"),
        "failed failed failed passed passed failed failed"
    );
    assert_eq!(column(&project.json("checklist verify --shard 4/4", 0)["runs"], "id"), "C4");
}

#[test]
fn attestation_is_for_manual_conditions_and_tied_to_their_text() {
    let project = Project::planned(STEPS, &format!("{DONE}\n- Support has read it."));
    project.sh("alfred checklist init");
    project.alfred("checklist attest C1 --note ok").exits(2).says("is a command");
    project.alfred("checklist complete C2").exits(2).says("attest");
    assert_eq!(
        project.json("checklist attest c2 --note 'on Monday'", 0)["manual"][0]["attestation"]["by"],
        "Tester"
    );
    project.write("a.txt", "A").alfred("checklist show").says("the tree has changed since");
    assert_eq!(
        project.edit(PLAN, "read it", "signed it").json("checklist show", 0)["manual"][0]["attestation"],
        Value::Null
    );
}

#[test]
fn hiway_kits_calls_and_files_work() {
    let project = Project::new();
    let item = |id: &str, verify: &str| json!({"id": id, "description": "d", "acceptance": "a", "verify": verify, "passes": true, "mine": [1]});
    let init = |items: Value| project.feed("checklist init work/x -", &items.to_string());
    project.alfred("checklist status work/x").exits(3);
    for bad in [
        json!([]),
        json!([item("A", "x"), item("A", "y")]),
        json!([item("A", " ")]),
        json!([{"id": "A", "verify": "x"}]),
    ] {
        init(bad).exits(2);
    }
    init(json!([item("D1", "false")])).exits(0);
    init(json!([item("D1", "true")])).exits(0);
    project.alfred("checklist status work/x").exits(1);
    project.alfred("checklist complete work/x D2").exits(2).says("did you mean 'D1'");
    project.sh("alfred checklist pass work/x D1 && alfred checklist status work/x");
    let file: Value = serde_json::from_str(&project.read("work/x/checklist.json")).unwrap();
    assert_eq!(
        (&file[0]["evidence"], &file[0]["mine"]),
        (&json!("verify exit 0: true"), &json!([1]))
    );
    jsonschema::validate(&alfred::internals::schema(&["checklist.json".into()]).unwrap(), &file)
        .unwrap();

    project.write(CHECKLIST, &format!("\u{feff}{}", json!([item("INT1", "test -d .")])));
    assert_eq!(states(&project, 1), "unproven");
    assert_eq!(column(&project.json("checklist verify p", 0)["items"], "id"), "INT1");
}

#[test]
fn a_damaged_checklist_is_reported_and_left_alone() {
    let project = Project::worked();
    for damage in ["[{\"id\": ", "[]", "{}"] {
        for command in
            ["checklist status", "checklist complete S1", "checklist init --force", "validate"]
        {
            project.write(CHECKLIST, damage).alfred(command).exits(1).says("damaged");
            assert_eq!(project.read(CHECKLIST), damage);
        }
    }
    project.sh(&format!("ln -sf ../../../README.md {CHECKLIST}"));
    project.alfred("checklist verify").exits(1).says("symlink");
}

#[test]
fn twenty_completes_at_once_lose_nothing() {
    let project = Project::planned(
        "1. x",
        &(1..=20).map(|n| format!("- `test {n} -gt 0`\n")).collect::<String>(),
    );
    project.sh("alfred checklist init");
    let children: Vec<_> =
        (1..=20).map(|n| project.spawn(&format!("checklist complete C{n}"))).collect();
    children.into_iter().for_each(|child| _ = Out::of(child).exits(0));
    project.alfred("checklist status").exits(0);
    assert!(!project.read(CHECKLIST).contains("false"));
}
