//! The user's git hooks and filters, in alfred's worktrees and under signals.

use rustix::process::Signal;

use crate::support::*;

#[test]
#[ignore = "slow"]
fn hooks_that_no_commit_holds_run_in_the_worktree() {
    for (dir, ignore) in [
        (".husky/_", "echo '*' > .husky/_/.gitignore"),
        ("my-hooks", ":"),
        ("../hooks", ":"),
        (".git/hooks", ":"),
    ] {
        let project = Project::with_agent(&format!("{HONEST}; rm -rf .husky my-hooks"));
        project
            .write(&format!("{dir}/pre-commit"), "git diff --cached --name-only >> ~/committed\n");
        project.sh(&format!(
            "chmod +x {dir}/*; {ignore}; git config core.hooksPath {dir}; alfred dev"
        ));
        assert_eq!(project.read("../committed"), "a.txt\nb.txt\n", "{dir}");
    }
}

#[test]
#[ignore = "slow"]
fn what_a_hook_reformats_is_verified_and_committed() {
    let format = "for f in a.txt b.txt docs/plans/p/plan.md; do git diff --cached --quiet $f || tail -n 1 $f | grep -q neat || { echo '<!-- neat -->' >> $f; changed=\"$changed $f\"; }; done";
    for ending in ["[ -z \"$changed\" ]", "git add -- $changed", "true"] {
        let by_agent = Project::with_agent(HONEST);
        by_agent
            .hook("pre-commit", &format!("{format}; {ending}"))
            .sh("alfred dev; alfred merge --local");
        assert_eq!(by_agent.sh("git show main:a.txt"), "A\n<!-- neat -->", "{ending}");
        assert_eq!(by_agent.calls().len(), 2);
    }
    let by_hand = Project::worked();
    by_hand.hook("pre-commit", &format!("{format}; [ -z \"$changed\" ]")).sh("alfred validate");
    by_hand.alfred("merge --local").exits(0).says("validated again");
    assert_eq!(by_hand.sh("git show main:b.txt; git status -s"), "B\n<!-- neat -->");
}

#[test]
fn a_hook_that_breaks_the_work_lands_nothing() {
    let project = Project::with_agent(HONEST);
    project
        .hook("pre-commit", "echo X > a.txt; exit 1")
        .alfred("dev")
        .exits(1)
        .says("a commit hook changed the files");
    assert_eq!(project.sh("git rev-list --count main..HEAD"), "0");
}

#[test]
fn a_hook_that_objects_to_the_work_itself_is_heard_by_the_agent_once() {
    let fixes = Project::with_agent(&format!(
        "{HONEST}; grep -q 'no lint' ~/prompt-S1-1 || echo LINT >> a.txt"
    ));
    let lint = "! grep -qs LINT a.txt || { echo no lint please; exit 1; }";
    fixes.hook("pre-commit", lint).alfred("dev").exits(0);
    assert_eq!(fixes.calls(), ["implement S1 1", "implement S1 1", "implement S2 1"]);
    let stubborn = Project::with_agent(&format!("{HONEST}; echo LINT >> a.txt"));
    assert_eq!(stubborn.hook("pre-commit", lint).json("dev", 1)["error"]["code"], "commit_refused");
    assert_eq!(stubborn.calls().len(), 2);
}

#[test]
fn post_checkout_runs_in_worktrees_and_its_failure_only_warns() {
    let project = Project::planned(
        "1. `a.txt` — a\n   - verify: `test -f generated -a -f a.txt`",
        "- `test -f a.txt`",
    );
    project.write(".gitignore", "generated").commit().role("agent", HONEST);
    project.hook("post-checkout", "echo $3 > generated; echo grumble; exit 1");
    project.alfred("dev").exits(0).says("grumble");
    project.alfred("merge --local").exits(0);
}

#[test]
#[ignore = "slow"]
fn a_filter_finds_its_key_or_is_named() {
    for (dir, exit, said) in [("vault", 0, "validated"), ("keys", 2, "the git filter 'vault'")] {
        let project = Project::with_agent(&format!("grep -q hello secret.txt && {HONEST}"));
        project.program(
            "vault",
            &format!("test -f \"$(git rev-parse --git-dir)/{dir}/key\" && tr a-z n-za-m"),
        );
        project
            .write(&format!(".git/{dir}/key"), "")
            .write(".gitattributes", "secret.txt filter=vault")
            .write("secret.txt", "hello");
        project.sh("for key in clean=vault smudge=vault required=true; do git config filter.vault.${key%=*} ${key#*=}; done");
        project.commit().alfred("dev").exits(exit).says(said);
    }
}

#[test]
#[ignore = "slow"]
fn a_hook_is_stopped_with_everything_else() {
    for (hook, sent) in [
        ("pre-commit", Signal::TERM),
        ("pre-commit", Signal::KILL),
        ("post-merge", Signal::INT),
        ("post-checkout", Signal::INT),
    ] {
        let project = Project::with_agent(HONEST);
        let run = project
            .hook(hook, "[ -e ~/pid ] || { sleep 600 & echo $! > ~/pid; wait; }")
            .spawn("dev");
        project.wait_for("test -s ~/pid");
        signal(&run, sent);
        assert_ne!(Out::of(run).code, 0);
        project.wait_for_end("pid");
        project.alfred("dev").exits(0);
        assert_eq!(project.calls().len(), 2, "{hook}");
    }
}

#[test]
#[ignore = "needs tmux"]
fn at_a_terminal_a_hook_can_ask_and_is_still_stopped() {
    let project = Project::with_agent(HONEST);
    project.hook("pre-commit", "[ -e ~/answer ] && { sleep 600 & echo $! > ~/pid; wait; }; touch ~/asked; head -n 1 < /dev/tty > ~/answer");
    project.sh("tmux -S ~/tmux new -d 'bash --norc'; tmux -S ~/tmux send-keys 'alfred dev & echo $! > ~/alfred; fg' Enter");
    project.wait_for("test -e ~/asked");
    project.sh("tmux -S ~/tmux send-keys yes Enter");
    project.wait_for("test -s ~/pid");
    project.sh("grep -q yes ~/answer; kill $(cat ~/alfred)");
    project.wait_for_end("pid");
    project.sh("tmux -S ~/tmux kill-server");
}

#[test]
#[ignore = "slow"]
fn a_signal_in_merges_hooks_leaves_the_index_right_and_says_what_landed() {
    for (hook, sent, branch, lands) in [
        ("pre-commit", Signal::TERM, "work", false),
        ("post-commit", Signal::INT, "work", false),
        ("post-commit", Signal::KILL, "work", false),
        ("post-commit", Signal::INT, "main", true),
    ] {
        let project = Project::worked();
        let main =
            project.sh(&format!("git switch -q {branch}; alfred -q validate; git rev-parse main"));
        let run = project.hook(hook, PAUSE).spawn("merge --local");
        project.wait_for("test -e ~/paused");
        signal(&run, sent);
        let out = Out::of(run);
        assert_eq!((out.code == 0, out.stdout.contains("merged")), (lands, lands), "{hook}");
        assert_eq!(project.sh("git rev-parse main") != main, lands);
        assert_eq!(project.sh("git diff --cached --name-only"), "");
        project.sh("touch ~/go; alfred merge p --local; git cat-file -e main:a.txt");
    }
}

#[test]
#[ignore = "slow"]
fn killed_at_random_moments_with_slow_hooks_dev_and_merge_reach_the_same_tree() {
    let mut random = fastrand::Rng::with_seed(12);
    for round in 0..6 {
        let project = Project::with_agent(HONEST);
        for hook in ["pre-commit", "post-commit", "post-checkout", "post-merge"] {
            project.hook(hook, "sleep 0.08");
        }
        for command in
            [if round % 2 == 0 { "dev p" } else { "dev p --worktree" }, "merge p --local"]
        {
            for _ in 0..5 {
                let run = project.spawn(command);
                std::thread::sleep(std::time::Duration::from_millis(random.u64(20..900)));
                signal(&run, [Signal::KILL, Signal::TERM, Signal::INT][random.usize(..3)]);
                Out::of(run);
            }
            project.alfred(command).exits(0);
        }
        let outcome = project.sh("git show main:a.txt main:b.txt; git log --format=%B main | grep -c Alfred-Step; git status -s");
        assert_eq!(outcome, "A\nB\n2", "round {round}");
    }
}
