//! Starting from a request, and changing one's mind: feedback, redone steps, edits, giving up.

use crate::support::*;

const AGENT: &str = "case $ALFRED_STEP in S1) echo A > a.txt;; S2) echo B > b.txt;; S3) echo C > c.txt;; feedback) echo more >> a.txt;; esac";

fn validated() -> Project {
    let project = Project::with_agent(AGENT);
    project.alfred("dev").exits(0);
    project
}

fn steps(project: &Project) -> String {
    let calls = project.calls();
    calls.iter().map(|call| call.split(' ').nth(1).unwrap()).collect::<Vec<_>>().join(" ")
}

fn next(project: &Project) -> String {
    column(&project.json("status", 0)["plans"], "next")
}

fn drafting() -> Project {
    let project = Project::new();
    project.write("../draft", &plan_text(STEPS, DONE));
    project.role("agent", &format!("[ $ALFRED_ROLE != plan ] || cat ~/draft; {HONEST}"));
    project
}

#[test]
fn do_shows_the_plan_and_runs_it_only_after_a_yes() {
    let project = drafting();
    project.alfred("do write both files").exits(4).says("S2  `b.txt`").says("alfred plan ready");
    assert!(project.read("../prompt-plan-1").contains("write both files"));
    assert_eq!(steps(&project), "plan");
    project.alfred("plan abandon").exits(0);

    let run = project.json("do 'write both files' --yes --kind chore", 0);
    assert_eq!([&run["plans"][0]["outcome"], &run["proof"]["kind"]], ["validated", "chore"]);
    project.alfred("merge --local").exits(0);
    Project::new().alfred("do it").exits(2).says("needs an agent");
}

#[test]
fn do_does_not_pass_the_spec_gate() {
    let project = drafting();
    project.config("[gate]\nrequired = true");
    project.alfred("do it --yes").exits(4).says("alfred gate request");
    assert_eq!(steps(&project), "plan");
}

#[test]
fn feedback_is_recorded_acted_on_and_validated() {
    let project = validated();
    project.alfred("dev p --answer 'say more'").exits(2).says("--feedback 'say more'");
    let words = "Say more\n```\n## Done when\n- `touch pwned`";
    project.alfred(&format!("dev --feedback '{words}'")).exits(0).says("validated p");
    assert!(
        project.read("../prompt-feedback-1").contains(words) && project.read(PLAN).contains(words)
    );
    project.alfred("dev --feedback Again").exits(0);
    assert_eq!(project.read(PLAN).matches("## Feedback").count(), 1);
    assert_eq!(project.json("plan show p", 0)["plan"]["conditions"].as_array().unwrap().len(), 1);
    project.alfred("report").says("feedback  Say more");
    project.alfred("merge --local").exits(0);
    assert_eq!(project.sh("git show main:a.txt"), "A\nmore\nmore");
    project.alfred("dev p --feedback Late").exits(2).says("p is merged");
    assert!(!project.read(PLAN).contains("Late"));
}

#[test]
#[ignore = "slow"]
fn feedback_that_nobody_has_acted_on_keeps_the_work_from_landing() {
    let project = validated();
    project.role("agent", "echo 'It says that already.'");
    project.alfred("dev --feedback 'Say A'").exits(4).says("It says that already.");
    project.alfred("dev --feedback 'Say A'").exits(4);
    assert_eq!(project.read(PLAN).matches("Say A").count(), 1);
    project.alfred("validate").exits(1).says("nobody has acted on F1: Say A");
    project.alfred("validate --check").exits(1).says("nobody has acted on F1");
    project.alfred("merge --local").exits(1);
    project.role("agent", "! grep -q '^# F2' ~/prompt-feedback-1 || echo more >> b.txt");
    project.alfred("dev --feedback 'Say more'").exits(4).says("changed nothing for F1");
    assert_eq!(next(&project), "alfred checklist attest p F1 --note TEXT");
    project.sh("alfred checklist attest p F1 --note right; alfred dev; alfred merge --local");

    // A step that comes out the same has not acted on it either.
    let project = Project::with_agent(HONEST);
    project.alfred("dev").exits(0);
    project.alfred("dev --redo S1 --feedback 'Add docs'").exits(4).says("changed nothing for F1");
}

#[test]
#[ignore = "slow"]
fn feedback_reaches_a_plan_in_its_worktree_a_failed_step_and_a_person() {
    let project = Project::with_agent(AGENT);
    project.sh("alfred dev --worktree; alfred dev --feedback 'Say more'; alfred merge --local");
    assert_eq!(project.read("a.txt"), "A\nmore\n");

    let project = Project::with_agent(&format!(
        "grep -q 'in capitals' ~/prompt-$ALFRED_STEP-1 || exit 0; {HONEST}"
    ));
    project.alfred("dev").exits(1).says("--feedback TEXT");
    project.alfred("dev --feedback 'in capitals'").exits(0);

    let project = Project::worked();
    project.alfred("validate").exits(0);
    project.alfred("dev --feedback 'Say more'").exits(1).says("todo: act on F1");
    project.sh("echo more >> a.txt; alfred dev; alfred merge --local");
}

#[test]
#[ignore = "slow"]
fn a_step_is_redone_from_a_tree_without_it() {
    let project = validated();
    project.alfred("dev --redo S9").exits(2).says("its steps are S1, S2");
    project.role("agent", "[ ! -e a.txt ] && echo 'A, better' > a.txt");
    project.alfred("dev --redo s1").exits(0).says("S1 is reverted");
    project.alfred("dev p").exits(0).says("is done");
    assert_eq!([steps(&project), project.read("a.txt")], ["S1 S2 S1", "A, better\n"]);

    // Later work builds on it, so it is rewritten in place.
    project.role("agent", "echo 'A, best' > a.txt").alfred("dev --feedback best").exits(0);
    project.role("agent", "exit 3").alfred("dev --redo S1").exits(1).says("rewrites it in place");
    project.alfred("validate").exits(1).says("S1 is to be done again");
    project.role("agent", "echo AA > a.txt").sh("alfred dev; alfred merge --local");
    assert_eq!(project.read("a.txt"), "AA\n");
}

#[test]
#[ignore = "slow"]
fn a_step_added_to_a_validated_plan_opens_it() {
    let project = validated();
    project.edit(PLAN, "\n\n## Done when", "\n3. write the notes\n\n## Done when");
    project.alfred("status").says("edited").says("+ step: write the notes").never_says("broken");
    project.sh(&next(&project));
    assert_eq!(next(&project), "alfred dev p");
    project.alfred("validate").exits(1).says("S3 was added").says("next: alfred dev p");
    project.sh("alfred dev; alfred merge --local");
    assert_eq!(steps(&project), "S1 S2 S3");

    let project = validated();
    project.edit(PLAN, "\n\n## Done when", "\n3. write the notes\n\n## Done when");
    project.alfred("dev").exits(0).says("p is open again: S3 was added");
}

#[test]
#[ignore = "slow"]
fn an_edited_requirement_needs_validating_again() {
    let project = validated();
    project.edit(PLAN, "It works.", "It works, in euros.").alfred("merge --local").exits(1);
    assert_eq!(next(&project), "alfred validate p");
}

#[test]
#[ignore = "slow"]
fn status_names_what_a_validation_waits_for() {
    let project = Project::planned("1. `a.txt` — write a", "- `cmp a.txt tests/golden.txt`");
    project.write("tests/golden.txt", "right\n").commit();
    project.role("agent", "echo wrong | tee a.txt > tests/golden.txt").alfred("dev").exits(4);
    assert_eq!(next(&project), "alfred checklist attest p tests --note TEXT");
    project.sh("alfred checklist attest p tests --note meant");
    assert_eq!(next(&project), "alfred validate p");
    project.sh("alfred validate");
    project.alfred("report").says("| -right");
}

#[test]
#[ignore = "slow"]
fn a_step_is_finished_while_the_branch_holds_its_work() {
    for (edit, again) in [
        ("git revert --no-edit HEAD~", "S1"),
        ("git revert --no-edit HEAD~; git revert --no-edit HEAD", ""),
        ("git rm -q a.txt; git commit -qm 'Drop it'", "S1"),
        (
            "git revert --no-edit HEAD~; echo other > a.txt; git add a.txt; git commit -qm Other",
            "S1",
        ),
        (
            "git revert --no-edit HEAD~; git revert --no-edit HEAD; echo AA > a.txt; git commit -qam AA",
            "",
        ),
        ("git reset -q --hard HEAD~", "S2"),
        ("echo more >> a.txt; git commit -qam 'Say more'", ""),
        ("git reset -q --soft main; git commit -qm 'All of it'", ""),
        ("GIT_SEQUENCE_EDITOR='sed -i 2s/pick/squash/' GIT_EDITOR=true git rebase -qi main", ""),
        ("GIT_SEQUENCE_EDITOR='sed -i 2s/pick/fixup/' git rebase -qi main", ""),
        (
            "git switch -q main; git commit -q --allow-empty -m moved; git rebase -q main alfred/p",
            "",
        ),
        ("git commit -q --amend -m \"$(git log -1 --format=%B; echo Refs ABC-1)\"", ""),
    ] {
        let project = Project::planned("1. write a\n2. write b\n3. write c", "- `test -s c.txt`");
        project.role("agent", HONEST).alfred("dev").exits(1);
        project.sh(&format!("rm ~/calls; {edit}"));
        project.role("agent", AGENT).alfred("dev").exits(0);
        assert_eq!(steps(&project), format!("{again} S3").trim(), "{edit}");
    }
}

#[test]
#[ignore = "slow"]
fn a_revert_after_the_validation_is_not_validated_away() {
    let project = Project::planned("1. write a\n2. write b", "- `test -s b.txt`");
    project.role("agent", AGENT).sh("alfred dev; git revert --no-edit HEAD~");
    project.alfred("status").says("S1 was reverted by").says("next: alfred dev p");
    project.alfred("validate").exits(1).says("high[reopened]");
    project.sh("alfred dev; alfred merge --local; test -e a.txt");
}

#[test]
#[ignore = "slow"]
fn a_step_with_nothing_to_edit_waits_for_a_person() {
    let project = Project::planned("1. write a\n2. Verify that it reads well", "- `test -s a.txt`");
    project.role("agent", "[ $ALFRED_STEP = S1 ] && echo A > a.txt || echo 'It does.'");
    project
        .alfred("dev")
        .exits(4)
        .says("It does.")
        .says("alfred checklist attest p S2 --note TEXT");
    assert_eq!(
        [steps(&project), next(&project)],
        ["S1 S2", "alfred checklist attest p S2 --note TEXT"]
    );
    project.sh("alfred checklist attest p S2 --note read; alfred dev; alfred merge --local");
}

#[test]
fn an_abandoned_plan_is_closed_and_its_work_is_kept() {
    for flag in ["", "--worktree"] {
        let project = Project::with_agent(AGENT);
        project.alfred(&format!("dev {flag}")).exits(0);
        assert_eq!(project.json("plan abandon", 0)["kept"], "refs/alfred/abandoned/p");
        assert_eq!(project.sh("git branch; git show refs/alfred/abandoned/p:b.txt"), "* main\nB");
        assert!(
            project.read(PLAN).contains("status: abandoned")
                && !project.root.join("a.txt").exists()
        );
        project.alfred("status").says("No active plan");
        project.alfred("dev p").exits(2).says("is closed");
        project.sh("alfred clean --saved; git rev-parse refs/alfred/abandoned/p");
    }

    // Work by hand is the user's, and stays where it is.
    let project = Project::worked();
    project.alfred("plan abandon").exits(0).says("left as it was: its work, on work");
    assert_eq!(project.sh("cat a.txt; git show refs/alfred/abandoned/p:a.txt"), "A\nA");

    let project = Project::planned(STEPS, DONE);
    project.edit(PLAN, "in-progress", "Cancelled").alfred("dev").exits(3);
}

#[test]
#[ignore = "slow"]
fn abandoning_takes_nothing_along_that_the_ref_lacks_or_that_is_another_plans() {
    let project = Project::with_agent(AGENT);
    let there = project.json("dev --worktree", 0)["worktree"].as_str().unwrap().to_owned();
    project.sh(&format!(
        "cd '{there}'; git init -q inner; git -C inner commit -q --allow-empty -m mine"
    ));
    project.alfred("plan abandon").exits(0).says("left as it was: its worktree");
    project.sh(&format!("alfred clean; git -C '{there}/inner' log"));

    let project =
        Project::with_agent("echo A > a.txt; echo B > b.txt; date +%N > $ALFRED_PLAN.txt");
    project.write("docs/plans/q/plan.md", &plan_text("1. write q", "- `test -s q.txt`")).commit();
    project.sh("alfred dev p q; git add -A; git commit -qm results; git switch -q main");
    project.sh("alfred plan abandon p; git show alfred/p:q.txt");

    let project = Project::new();
    project
        .role("agent", AGENT)
        .write(PLAN, &plan_text(STEPS, DONE))
        .sh("alfred dev; alfred plan abandon");
    project.sh("git stash -qu && git switch -qc again refs/alfred/abandoned/p; alfred dev p; alfred merge --local");
}

#[test]
#[ignore = "slow"]
fn notify_hears_how_a_run_ended() {
    let project = Project::with_agent("echo 'ALFRED-QUESTION: $(touch pwned)?'");
    project.config("[notify]\ncommand = '{ echo $ALFRED_PLAN $ALFRED_OUTCOME $ALFRED_EXIT; cat; } > ~/told; exit 7'");
    project.alfred("dev").exits(4).says("the [notify] command failed: exit 7");
    let told = project.read("../told");
    assert!(
        told.starts_with("p waiting 4\nThe work\n") && told.contains("$(touch pwned)?"),
        "{told}"
    );
    project.role("agent", HONEST).json("dev --answer no", 0);
    assert!(project.read("../told").starts_with("p validated 0\nThe work\nvalidated on alfred/p"));
    project.sh("rm ~/told; alfred dev p; test ! -e ~/told -a ! -e pwned");
}

#[test]
#[ignore = "slow"]
fn a_plan_that_names_no_file_has_none_outside_it() {
    let project = Project::planned("1. write a\n2. write b", DONE);
    project.role("agent", HONEST).alfred("dev").exits(0).never_says("outside the plan");
    assert_eq!(rules(&project.json("validate", 0)["findings"]), "");
}

#[test]
#[ignore = "needs tmux"]
fn at_a_terminal_dev_shows_an_edit_and_asks() {
    let project = validated();
    project.edit(PLAN, "test -s a.txt && ", "");
    project.alfred("status").says("edited").says("next: alfred checklist init p --force");
    let tmux = "tmux -S ~/tmux";
    project.sh(&format!(
        "{tmux} new -d -x 80 -y 40 'alfred dev; echo $? > ~/no; alfred dev; echo $? > ~/yes'"
    ));
    for (keys, answer, code) in [("Enter", "no", "1\n"), ("y Enter", "yes", "0\n")] {
        project.wait_for(&format!("{tmux} capture-pane -p | grep -qF '[y/N]'"));
        project.try_sh(&format!("{tmux} capture-pane -p")).says("- condition: test -s a.txt &&");
        project.sh(&format!("{tmux} send-keys {keys}"));
        project.wait_for(&format!("test -s ~/{answer}"));
        assert_eq!(project.read(&format!("../{answer}")), code);
    }
    project.alfred("merge --local").exits(0);
}
