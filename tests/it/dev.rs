use rustix::process::Signal;

use crate::support::*;

#[test]
fn entry_refuses_before_any_agent_runs() {
    let project = Project::with_agent(HONEST);
    project.alfred("dev add a login page").exits(2).says("alfred plan new 'add a login page'");
    project.alfred("dev README.md").exits(2).says("plan import");
    project.write("README.md", "dirty").alfred("dev").exits(2).says("README.md").says("--worktree");
    project.sh("git checkout -q README.md");
    for (text, said) in [
        (plan_text("", DONE), "no steps"),
        (plan_text(STEPS, "- Nice."), "no condition"),
        (plan_text(STEPS, DONE).replace("in-progress", "planning"), "plan ready"),
    ] {
        project.write(PLAN, &text).alfred("dev").exits(2).says(said);
    }
    assert!(project.calls().is_empty());
}

#[test]
fn without_an_agent_it_guides() {
    let project = Project::planned(STEPS, DONE);
    project.alfred("dev").exits(1).says("todo: S1");
    assert_eq!(
        column(&project.write("a.txt", "A").json("dev", 1)["plans"][0]["items"], "state"),
        "passed failed failed"
    );
    assert_eq!(
        column(&project.write("b.txt", "B").json("dev", 0)["stages"], "status"),
        "passed passed passed passed"
    );
    project.alfred("dev p").exits(0).says("not run again");
    project.alfred("status").says("next: alfred merge p");
}

#[test]
fn each_step_is_one_commit_from_a_worktree_outside_the_repository() {
    let project = Project::with_agent(&format!(
        "pwd >> ~/dirs; [ $ALFRED_STEP$ALFRED_ATTEMPT = S21 ] || {HONEST}"
    ));
    project.sh("alfred ledger upsert test high Mind the clock");
    project.json("dev --events events.jsonl", 0);
    assert_eq!(project.calls(), ["implement S1 1", "implement S2 1", "implement S2 2"]);
    assert_eq!(
        project
            .sh("git branch --show-current; git log --format=%s main..; git worktree list | wc -l"),
        "alfred/p\nb.txt — write b\na.txt — write a\n1"
    );
    assert_eq!(project.sh("sort -u ~/dirs | grep -vc \"^$PWD\""), "1");
    let prompt = project.read("../prompt-S2-2");
    assert!(
        [
            "It works.",
            "grep -q B b.txt",
            "Mind the clock",
            "No such file",
            "push",
            "ALFRED-QUESTION"
        ]
        .iter()
        .all(|part| prompt.contains(part)),
        "{prompt}"
    );
    let schema = alfred::internals::schema(&["event".into()]).unwrap();
    assert!(
        project
            .read("events.jsonl")
            .lines()
            .filter(|line| jsonschema::is_valid(&schema, &serde_json::from_str(line).unwrap()))
            .count()
            > 10
    );
    project.alfred("log S2").exits(0).says("== S2 prompt").says("== S2 verify");
    project.sh("alfred merge --local && ! git cat-file -e main:events.jsonl");
    project.json("clean", 0);
    assert_eq!(project.sh("git branch"), "* main");
}

#[test]
fn three_attempts_or_two_alike_stop_it_and_the_work_is_kept() {
    let stalled = Project::with_agent("echo done");
    stalled.alfred("dev").exits(1).says("same tree and the same failure");
    assert_eq!(stalled.calls().len(), 2);
    let busy = Project::with_agent("echo $ALFRED_ATTEMPT > a.txt");
    busy.alfred("dev").exits(1).says("after 3 attempts").says("refs/alfred/saved/p/S1-");
    busy.alfred("status").says("the last run stopped");
    assert_eq!(
        busy.sh(
            "alfred -q clean; git show $(git for-each-ref --format='%(refname)' refs/alfred):a.txt"
        ),
        "3"
    );
    assert_eq!(busy.sh("alfred -q clean --saved; git for-each-ref refs/alfred"), "");
}

#[test]
fn finished_steps_are_never_sent_again_and_early_green_skips_nothing() {
    let project = Project::with_agent(HONEST);
    project.sh("alfred checklist init && echo A > a.txt && alfred checklist complete S1 && git add a.txt && git commit -qm a && alfred dev");
    assert_eq!(project.calls(), ["implement S2 1"]);

    let green = Project::planned(
        "1. `a.txt` — a\n   - verify: `test -d .`\n2. `b.txt` — b",
        "- `test -d .`",
    );
    green.role("agent", HONEST).sh("alfred checklist init && alfred checklist verify");
    assert_eq!(column(&green.json("dev", 0)["plans"][0]["steps"], "state"), "passed implemented");
}

#[test]
fn a_failed_validation_goes_back_twice_at_most() {
    let project = Project::planned(STEPS, "- `test -f c.txt`");
    project
        .role(
            "agent",
            &format!("{HONEST}; [ $ALFRED_ROLE != repair ] || echo $ALFRED_ATTEMPT > try"),
        )
        .alfred("dev")
        .exits(1);
    assert_eq!(project.calls()[2..], ["repair repair 1", "repair repair 2"]);
    assert!(project.read("../prompt-repair-1").contains("test -f c.txt"));
    project.role("agent", "touch c.txt").alfred("dev").exits(0);
}

#[test]
fn a_persons_part_never_goes_to_an_agent() {
    let project = Project::planned(
        "1. manual: get the key\n2. `b.txt` — b",
        "- `test -f b.txt`\n- Support has read it.",
    );
    project.role("agent", HONEST).alfred("dev").exits(4).says("attest p S1");
    project.sh("alfred checklist attest S1 --note got");
    project.alfred("dev").exits(4).says("attest p C2");
    assert_eq!(project.calls(), ["implement S2 1"]);
}

#[test]
fn a_question_stops_the_run_and_the_answer_carries_on_from_its_work() {
    let project = Project::with_agent(&format!(
        "if grep -q Postgres ~/prompt-S1-1; then test -e half && {HONEST}; else touch half; echo 'ALFRED-QUESTION: which one?'; fi"
    ));
    project.alfred("dev").exits(4).says("which one?");
    project.alfred("dev").exits(4).says("--answer");
    project.alfred("dev --answer Postgres").exits(0).says("outside its own: half");
    assert_eq!(project.calls().len(), 3);
}

#[test]
#[ignore = "slow"]
fn after_a_timeout_the_verify_decides_and_a_failed_setup_is_no_test_failure() {
    Project::with_agent(&format!("{HONEST}; sleep 60"))
        .config("timeout = \"1s\"")
        .alfred("dev")
        .exits(0);
    let project = Project::with_agent(HONEST);
    assert_eq!(
        project.config("[dev]\nsetup = \"exit 3\"").json("dev", 2)["error"]["code"],
        "setup"
    );
    assert!(project.calls().is_empty());
}

#[test]
#[ignore = "slow"]
fn a_signal_stops_the_agent_keeps_its_work_and_the_same_command_carries_on() {
    for (sent, code) in [(Signal::INT, 130), (Signal::KILL, -1)] {
        let project = Project::with_agent(&format!(
            "if [ $ALFRED_STEP = S2 -a ! -e ~/pid ]; then echo half > b.txt; sleep 600 & echo $! > ~/pid; wait; fi; {HONEST}"
        ));
        let run = project.spawn("dev");
        project.wait_for("test -s ~/pid");
        project.alfred("dev").exits(2).says("already running");
        project.alfred("status").says("working on S2");
        signal(&run, sent);
        Out::of(run).exits(code);
        project.wait_for_end("pid");
        project.alfred("dev").exits(0);
        assert_eq!(project.calls(), ["implement S1 1", "implement S2 1", "implement S2 1"]);
        assert_eq!(project.sh("git show $(git for-each-ref --format='%(refname)' refs/alfred):b.txt; git worktree list | wc -l"), "half\n1");
    }
}

#[test]
#[ignore = "slow"]
fn killed_at_random_moments_it_always_reaches_the_same_tree() {
    let steps: String = (1..=4).map(|n| format!("{n}. `S{n}` step\n   - files: `S{n}.txt`\n   - after: none\n   - verify: `test -s S{n}.txt`\n")).collect();
    let mut random = fastrand::Rng::with_seed(4);
    for round in 0..12 {
        let project = Project::planned(&steps, "- `test -s S4.txt`");
        project.role("agent", "echo line >> $ALFRED_STEP.txt");
        let dev = format!("dev p --jobs {}", 1 + round % 3);
        for _ in 0..6 {
            let run = project.spawn(&dev);
            std::thread::sleep(std::time::Duration::from_millis(random.u64(20..450)));
            signal(&run, [Signal::KILL, Signal::KILL, Signal::INT][random.usize(..3)]);
            Out::of(run);
        }
        project.alfred(&dev).exits(0);
        project.alfred("merge --local").exits(0);
        let outcome = project.sh("cat S?.txt; git log --format=%B | grep -c Alfred-Step; git status -s; git worktree list | wc -l");
        assert_eq!(outcome, "line\nline\nline\nline\n4\n1", "round {round}");
    }
}

#[test]
fn killed_again_while_it_takes_saved_work_up_it_does_not_ask_for_that_work_twice() {
    let project =
        Project::planned("1. `a.txt` — a\n   - verify: `test -s a.txt`", "- `test -s a.txt`");
    project.role("agent", &format!("echo line >> a.txt; {PAUSE}"));
    let run = project.spawn("dev");
    project.wait_for("test -e ~/paused");
    signal(&run, Signal::KILL);
    Out::of(run);

    // This git kills its caller when asked about the stash, once the saved work has been applied.
    project.sh("touch ~/go");
    let script = "case $* in *cherry-pick*) touch ~/applied;; *stash*) [ ! -e ~/applied ] || kill -9 $PPID;; esac";
    project.dev_killed_by_git(script);
    project.alfred("dev").exits(0);
    assert_eq!(project.read("a.txt"), "line\n");
}

#[test]
fn a_persons_step_with_a_verify_waits_and_a_discarded_commit_stays_discarded() {
    let project = Project::planned(
        "1. `a.txt` — a\n2. manual: add the key\n   - verify: `test -f key`",
        "- `test -f a.txt`",
    );
    project.role("agent", HONEST).alfred("dev").exits(4).says("complete p S2");
    project.sh("git reset -q --hard HEAD^; ! alfred dev");
    assert_eq!(project.calls(), ["implement S1 1", "implement S1 1"]);
}

#[test]
#[ignore = "slow"]
fn a_slow_commit_hook_does_not_outlast_max_time() {
    let project = Project::with_agent(HONEST);
    project
        .write(".git/hooks/pre-commit", "until [ ! -d ~/tmp -o -e ~/go ]; do sleep 0.1; done")
        .sh("chmod +x .git/hooks/pre-commit");
    project.alfred("dev --max-time 2s").exits(1).says("--max-time").says("saved as");
    project.sh("touch ~/go; alfred dev");
}
