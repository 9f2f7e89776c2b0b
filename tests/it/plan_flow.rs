//! From `alfred do` to a validated plan, with nothing asked or run twice.

use crate::support::*;

const REQUEST: &str = "do 'Write a and b,\nand EXEMPT books'";
const BY_EYE: &str = "- `echo >> ~/runs; test -s a.txt`\n- manual: it looks right";

/// Its planner decides for blue, until it is told otherwise.
fn with_planner(done: &str, implementer: &str) -> Project {
    let project = Project::new();
    let plan = plan_text(STEPS, done).replace("status:", "kind: chore\nstatus:");
    project.write("../plan.md", &format!("{plan}\n## Decisions\n\n- It is COLOUR.\n"));
    let colour = "$(grep -q 'make it red' ~/prompt-plan-1 && echo red || echo blue)";
    project.role(
        "agent",
        &format!(
            "[ $ALFRED_ROLE != plan ] || exec sed s/COLOUR/{colour}/ ~/plan.md\n{implementer}"
        ),
    );
    project
}

fn calls_of(project: &Project, role: &str) -> usize {
    project.calls().iter().filter(|call| call.starts_with(role)).count()
}

#[test]
fn the_request_reaches_the_implementer_the_reviewer_and_the_report() {
    let project = with_planner(DONE, HONEST);
    project.role("reviewer", ACCEPT).alfred(&format!("{REQUEST} --yes")).exits(0);
    let (step, spec) = (project.read("../prompt-S1-1"), project.read("../prompt-spec-1"));
    assert!(step.contains("EXEMPT books") && step.contains("You may edit other files"), "{step}");
    assert!(spec.split("# What the user asked for").nth(1).unwrap().contains("EXEMPT books"));
    for command in ["report", "report --markdown", "report --html ~/r.html; cat ~/r.html"] {
        project.try_sh(&format!("alfred {command}")).says("Asked for").says("EXEMPT books");
    }
}

#[test]
fn the_same_request_goes_on_with_its_plan_and_an_answer_changes_it() {
    let project = with_planner(DONE, HONEST);
    project.alfred(REQUEST).exits(4).says("Kind: chore").says("It is blue.");
    project.alfred(REQUEST).exits(4).says("carrying on with");
    assert_eq!(calls_of(&project, "plan"), 1);
    project.alfred(&format!("{REQUEST} --answer 'make it red'")).exits(4).says("It is red.");
    assert!(project.read("../prompt-plan-1").contains("It is blue."));
    let words = project.json("plan show", 0)["request"].take();
    assert_eq!(words, serde_json::json!(["Write a and b,\nand EXEMPT books", "make it red"]));
    for flags in ["--yes", ""] {
        project.alfred(&format!("{REQUEST} {flags}")).exits(0);
    }
    assert_eq!((calls_of(&project, "plan"), calls_of(&project, "implement")), (2, 2));
    project.sh("alfred merge --local");
    project.alfred(REQUEST).exits(4);
    assert_eq!(project.sh("ls docs/plans | wc -l"), "2");
}

#[test]
fn a_draft_that_the_user_has_edited_is_never_lost() {
    let project = with_planner(DONE, HONEST);
    project.alfred(REQUEST).exits(4);
    let path = format!("'{}'", project.sh(r#"ls "$PWD"/docs/plans/*/plan.md"#));
    let has_own_words = || project.sh(&format!("grep -c 'It is MINE' {path}")) == "1";
    project.sh(&format!("sed -i 's/blue/MINE/; s/^kind:/depends_on: [nothing]\\nkind:/' {path}"));
    project.alfred(&format!("{REQUEST} --yes")).exits(1).says("--answer");
    project.sh(&format!("sed -i /^depends_on/d {path}"));
    project.alfred(&format!("{REQUEST} --kind refactor")).exits(4).says("Kind: refactor");
    assert!(has_own_words() && calls_of(&project, "plan") == 1);

    for (planner, why) in [
        ("sed 's/^kind:/depends_on: [nothing]\\nkind:/' ~/plan.md".into(), "does not pass"),
        (format!("echo >> {path}; cat ~/plan.md"), "was edited while"),
    ] {
        project.write("../other.sh", &planner);
        project
            .alfred(&format!("{REQUEST} --answer shorter --agent 'sh ~/other.sh'"))
            .exits(1)
            .says(why);
        assert!(has_own_words());
    }
}

#[test]
fn a_change_to_the_draft_outlasts_an_interruption_and_is_made_once() {
    for again in ["", "--answer 'make it red'"] {
        let project = with_planner(DONE, HONEST);
        project.alfred(REQUEST).exits(4);
        project.write("../other.sh", "kill -9 $(cat ~/pid)");
        let redraft = format!("alfred {REQUEST} --answer 'make it red' --agent 'sh ~/other.sh'");
        project.try_sh(&format!("{redraft} & echo $! > ~/pid; wait $!")).exits(137);
        for flags in [again, ""] {
            project.alfred(&format!("{REQUEST} {flags}")).exits(4).says("It is red.");
        }
        assert_eq!(calls_of(&project, "plan"), 2);
        assert_eq!(project.json("plan show", 0)["request"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_planner_that_fails_is_quoted() {
    let project = Project::new();
    project.role("agent", "echo 'no such model' >&2; exit 1");
    let out = project.alfred(REQUEST).exits(1).never_says("drafted");
    out.says("wrote no plan in 3 attempts: exited 1: no such model");
}

#[test]
fn the_same_command_after_an_interruption_does_nothing_twice() {
    let done =
        "- `if rm ~/stop 2>/dev/null; then kill -9 $(cat ~/pid); sleep 9; fi; test -s a.txt`";
    let project = with_planner(
        done,
        &format!("{HONEST}; [ $ALFRED_STEP != feedback ] || echo more >> a.txt"),
    );
    for command in [&format!("{REQUEST} --yes"), "dev --feedback 'Say more'"] {
        project
            .try_sh(&format!("touch ~/stop; alfred {command} & echo $! > ~/pid; wait $!"))
            .exits(137);
        project.alfred(command).exits(0);
    }
    assert_eq!(
        project.calls(),
        ["plan plan 1", "implement S1 1", "implement S2 1", "repair feedback 1"]
    );
    project.alfred("dev --feedback 'Say more'").exits(0).says("F2 is recorded");
}

#[test]
fn an_attestation_on_an_unchanged_tree_repeats_nothing() {
    let project = Project::planned(STEPS, BY_EYE);
    project.role("agent", HONEST).role("reviewer", ACCEPT);
    let effort = || (project.read("../runs").len(), project.calls().len());
    project.alfred("dev").exits(4);
    let first = effort();
    project.alfred("validate").exits(4);
    let again = effort();
    assert!(again.0 > first.0 && again.1 > first.1);
    project.sh("alfred checklist attest C2 --note seen");
    assert_eq!(project.json("dev", 0)["independent_review"], true);
    assert_eq!(effort(), again);
    assert!(project.read(PLAN).contains("seen") && project.read(PLAN).contains("→ exit 0"));
    project.alfred("merge --local").exits(0);
}

#[test]
fn an_attestation_carries_no_result_to_another_tree_or_other_terms() {
    for change in
        ["echo > a.txt", "echo '- `false`' >> docs/plans/p/plan.md; alfred checklist init"]
    {
        let project = Project::planned(STEPS, BY_EYE);
        project.sh("echo A > a.txt; echo B > b.txt");
        project.alfred("validate").exits(4);
        project.sh(&format!(
            "alfred checklist attest C2 --note seen; {}",
            change.replace("`false`", "`test -e c`")
        ));
        project.alfred("validate").exits(1);
    }
}

#[test]
fn one_word_on_the_judges_question_is_enough_and_asks_no_reviewer_again() {
    for (work, reuses_experiments) in [
        ("mkdir migrations; echo 'DROP TABLE fees;' > migrations/1.sql; echo >> fee.sh", true),
        ("sed -i s/5/6/ fee.sh tests/all.sh", false),
    ] {
        let project = Project::shop();
        project.write(PLAN, &plan_text("1. `fee.sh` — raise it", "- `sh tests/all.sh`")).commit();
        project.role("reviewer", ACCEPT).sh(work);
        project.sh(&project.json("validate", 4)["next"].as_str().unwrap().replace("TEXT", "meant"));
        let second = project.alfred("validate").exits(0).all();
        assert!(!reuses_experiments || !second.contains("  tried "), "{second}");
        assert_eq!(project.calls().len(), 3);
    }
}

#[test]
#[ignore = "needs tmux"]
fn a_terminal_takes_a_change_to_the_plan_and_an_attestation_there_and_then() {
    let project = with_planner(BY_EYE, HONEST);
    let both = "alfred do Write it; echo first: $?; alfred dev; echo $? > ~/code";
    project.sh(&format!("tmux -S ~/tmux new -d -x 120 -y 200 '{both}'"));
    for (asked, typed) in [
        ("It is blue", "make it red"),
        ("It is red", "y"),
        ("Do you attest C2", "not yet"),
        ("first: 4", "y"),
    ] {
        let screen = "tmux -S ~/tmux capture-pane -p | grep .";
        project.wait_for(&format!("{screen} | grep -q '{asked}' && {screen} | tail -1 | grep -qE 'y/N(, or say what to change)?.:? *$'"));
        project.sh(&format!("tmux -S ~/tmux send-keys '{typed}' Enter"));
    }
    project.wait_for("test -s ~/code");
    assert_eq!(project.read("../code"), "0\n");
    project.alfred("status").says("validated");
}

#[test]
fn a_repair_says_what_it_does_and_moves_on_to_the_fallback() {
    for (repair, says, tries, subject) in [
        ("date +%N > c.txt", "", 2, "Fix \"C1"),
        (":", "ALFRED-COMMIT: Write the missing d", 1, "Write the missing d"),
    ] {
        let project = Project::planned(STEPS, "- `test -s d.txt`");
        project.role("agent", &format!("{HONEST}; [ $ALFRED_ROLE != repair ] || {repair}"));
        project.program("stronger", &format!("echo D > d.txt; echo '{says}'"));
        project.config("[[agent.fallback]]\ncommand = 'stronger'");
        project.alfred("dev").exits(0).says("stronger takes over the repair");
        assert_eq!(calls_of(&project, "repair"), tries);
        let last = project.sh("git log -1 --format=%s");
        assert!(last.starts_with(subject), "{last}");
    }
}

#[test]
fn old_debt_needs_nobody_and_no_score_is_given_for_nothing() {
    let project = Project::planned("1. `a.py` — a", "- `grep -q 2 a.py`");
    project.write("a.py", "def f(a, b, c, d, e, g):\n    return 1\n").commit();
    project
        .write("notes.txt", "x")
        .alfred("review")
        .exits(0)
        .says("nothing was measured")
        .never_says("score");
    project.edit("a.py", "1", "2").alfred("validate").exits(0).says("it was 6 before");
    project.alfred("report").exits(0).never_says("it was 6 before");
}
