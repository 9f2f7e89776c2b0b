//! A fault of the set-up is named, costs no attempt, and loses no verified work.

use crate::support::*;

const ONCE_EACH: [&str; 2] = ["implement S1 1", "implement S2 1"];

#[test]
#[ignore = "slow"]
fn a_missing_program_is_named_before_and_during_the_work() {
    let project = Project::planned(&STEPS.replace("grep -q A", "checker"), "- `gate a.txt`");
    project
        .role("agent", HONEST)
        .alfred("plan check")
        .exits(0)
        .says("S1 runs `checker`")
        .says("C1 runs `gate`");
    project.alfred("dev").exits(2).says("needs `checker`");
    project.program("checker", "grep -q A $1").alfred("dev").exits(1).says("C1 needs `gate`");
    project.program("gate", "test -f $1").alfred("dev").exits(0);
    assert_eq!(project.calls(), ONCE_EACH);
}

#[test]
#[ignore = "slow"]
fn a_program_that_the_work_names_or_should_write_is_the_agents_to_mend() {
    for (verify, first) in [("sh run.sh", "echo 'ech hi' > run.sh"), ("./run.sh", "touch other")] {
        let project = Project::planned(
            &format!("1. write it\n   - verify: `{verify}`"),
            "- `test -x run.sh`",
        );
        project.role("agent", &format!("if [ $ALFRED_ATTEMPT = 1 ]; then {first}; else echo 'test -d .' > run.sh; chmod +x run.sh; fi"));
        project.alfred("dev").exits(0);
        assert_eq!(project.calls().len(), 2);
    }
}

#[test]
#[ignore = "slow"]
fn a_refused_commit_keeps_the_verified_work() {
    for (fault, said) in [
        ("git config commit.gpgsign true; git config gpg.program false", "signing key"),
        ("echo 'echo no ticket; exit 1' > .git/hooks/commit-msg", "no ticket"),
        ("echo 'echo broken; exit 1' > .git/hooks/pre-commit", "broken"),
    ] {
        let project = Project::with_agent(HONEST);
        project.sh(&format!("{fault}; chmod +x .git/hooks/*"));
        for _ in 0..2 {
            project.alfred("dev").exits(1).says(said).never_says("whatever the agent says");
        }
        project.sh("git config commit.gpgsign false; rm .git/hooks/*; alfred dev");
        assert_eq!(project.calls(), ONCE_EACH);
    }
}

#[test]
#[ignore = "slow"]
fn a_branch_that_the_user_switched_or_renamed_is_not_the_agents_fault() {
    for (meddle, said, fix) in [
        ("git switch -q main", "has left alfred/p", "git switch -q -"),
        ("git branch -m feature/x", "renamed to feature/x", ":"),
    ] {
        let project = Project::with_agent(&format!("{PAUSE}; {HONEST}"));
        project.during_dev("", meddle).exits(2).says(said).never_says("the agent moved");
        project.sh(&format!("{fix}; alfred dev; alfred merge --local"));
        assert_eq!(project.calls(), ONCE_EACH);
    }
}

#[test]
#[ignore = "slow"]
fn a_deleted_cache_is_named_and_the_same_command_carries_on() {
    for flag in ["", "--worktree"] {
        let project =
            Project::with_agent(&format!("[ $ALFRED_STEP = S1 ] || {{ {PAUSE}; }}; {HONEST}"));
        project.during_dev(flag, "rm -rf ~/.cache").exits(2).says("was deleted");
        project.sh(&format!("alfred dev {flag}; alfred merge p --local"));
        assert_eq!(project.calls(), ["implement S1 1", "implement S2 1", "implement S2 1"]);
        assert_eq!(project.sh("git worktree list | wc -l"), "1");
    }
}

#[test]
fn the_same_tree_twice_ends_a_step_whatever_the_output() {
    let project = Project::planned("1. x\n   - verify: `mktemp -u; test -f a.txt`", DONE);
    project.write(".gitignore", "cache").commit().role("agent", "touch other cache");
    project.alfred("dev").exits(1).says("twice with the same tree");
    assert_eq!(project.calls().len(), 2);
}
