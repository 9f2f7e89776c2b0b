//! Worktrees stay warm from run to run, and the last proof still sees nothing that it should not.

use crate::support::*;

/// Logs a cold build where it has no cache, and each file that is newer than its last build. Its
/// cache has the name of one that alfred keeps.
const BUILD: &str =
    "if [ -d .mypy_cache ]; then find . -name '*.src' -newer .mypy_cache/stamp >> ~/rebuilt
    else echo cold >> ~/cold; mkdir .mypy_cache; fi; touch .mypy_cache/stamp";

fn plan(project: &Project, name: &str) {
    let steps =
        format!("1. `{name}.src` — write\n   - verify: `sh build.sh && test -s {name}.src`");
    project.write(&format!("docs/plans/{name}/plan.md"), &plan_text(&steps, "- `sh build.sh`"));
}

fn built_project() -> Project {
    let project = Project::new();
    project
        .write(".gitignore", ".mypy_cache\ndeps\n")
        .write("build.sh", BUILD)
        .write("old.src", "old");
    project.commit().role("agent", "echo work > $ALFRED_PLAN.src");
    project.sh("mkdir .mypy_cache; touch .mypy_cache/stamp");
    project
}

#[test]
#[ignore = "slow"]
fn the_first_plan_builds_cold_in_each_worktree_and_the_next_not_at_all() {
    for flag in ["", "--worktree"] {
        let project = built_project();
        for name in ["one", "two"] {
            plan(&project, name);
            project.sh(&format!("alfred dev {name} {flag} && alfred merge {name} --local"));
            assert_eq!(project.read("../cold"), "cold\ncold\ncold\n", "{name} {flag}");
        }
        assert!(!project.read("../rebuilt").contains("old.src"));
        assert_eq!(project.sh("git worktree list | wc -l"), "1");
        project.alfred("clean").exits(0).says("removed worktree");
        assert_eq!(project.sh("find ~/.cache -name '*.src'"), "");
    }
}

#[test]
fn a_second_trial_rewrites_no_file_that_it_has_already() {
    let project = built_project();
    project.write("tests/want", "1").commit().write("tests/want", "2").write("new.src", "new");
    let validate = "alfred validate --verify 'sh build.sh'";
    let times = "find ~/.cache/alfred-worktrees -name '*.src' -printf '%T@ %p\\n' | sort";
    let trial = || project.sh(&format!("sleep 0.1; {validate} >&2; {times}"));
    let first = trial();
    assert_eq!((first.lines().count(), trial()), (1, first.clone()));
}

#[test]
#[ignore = "slow"]
fn the_set_up_runs_again_only_for_a_new_command_or_lock_file() {
    let project = built_project();
    project.write("deps.lock", "one").commit();
    project
        .config("[dev]\nsetup = 'echo ran >> ~/setups; mkdir deps; touch deps/$(cat deps.lock)'");
    let merge = |name: &str, edit: &str, installed: &str| {
        let done = format!("- `test \"$(ls deps)\" = {installed} -o -e ~/here`");
        project.write(&format!("docs/plans/{name}/plan.md"), &plan_text("1. x", &done));
        project.sh(&format!("{edit}; touch {name} ~/here; alfred validate {name}; rm ~/here; alfred merge {name} --local"));
        project.read("../setups").lines().count()
    };
    // Once for the experiments, and once for the last proof.
    assert_eq!(merge("a", ":", "one"), 2);
    assert_eq!(merge("b", ":", "one"), 2);
    assert_eq!(merge("c", "printf two > deps.lock", "two"), 4);
    assert_eq!(merge("d", "sed -i.old 's/ran/anew/' alfred.toml", "two"), 6);
    assert_eq!(merge("e", "rm -r ~/.cache/alfred-worktrees/*/*/*/deps", "two"), 6);
    assert_eq!(merge("f", "rm -r ~/.cache/alfred-worktrees/*/*/{*/deps,.alfred/saved}", "two"), 8);
}

#[test]
#[ignore = "slow"]
fn the_last_proof_sees_no_ignored_file_that_anyone_else_made() {
    let project = built_project();
    plan(&project, "one");
    project.sh("alfred dev one && alfred merge --local");
    project.write(
        PLAN,
        &plan_text("1. `p.src` — write\n   - verify: `test -e deps`", "- `test -e p.src`"),
    );
    project.role("agent", "touch p.src deps; for tree in ~/.cache/alfred-worktrees/*/*/* ~/'the repo'; do [ ! -d \"$tree\" ] || touch \"$tree/deps\"; done");
    project.alfred("dev p").exits(0);
    project.alfred("merge --local").exits(1).says("no commit holds");
}

#[test]
#[ignore = "slow"]
fn an_included_file_follows_the_users_and_goes_when_it_is_no_longer_named() {
    let project = Project::planned("1. x", "- `cat local >> ~/seen`");
    project.write(".gitignore", "local").write(".worktreeinclude", "local").commit();
    project
        .write("local", "a")
        .sh("git switch -qc work; touch x; alfred validate; alfred merge --local");
    project.write("local", "bb").sh("touch y; alfred validate p; alfred merge p --local");
    assert_eq!(project.read("../seen"), "aaabbbbbb");
    project
        .try_sh("rm .worktreeinclude; alfred validate p")
        .exits(0)
        .says("had local from your checkout");
    project.alfred("merge p --local").exits(1).says("No such file");
}

#[test]
#[ignore = "slow"]
fn the_pool_is_bounded_and_a_damaged_worktree_makes_way() {
    let steps: String =
        (1..=6).map(|n| format!("{n}. `S{n}.txt` — write\n   - after: none\n")).collect();
    let project = Project::planned(&steps, "- `test -f S6.txt`");
    project.role("agent", "touch $ALFRED_STEP.txt ~/$ALFRED_STEP; until [ $(ls ~/S? | wc -l) = 6 ]; do sleep 0.05; done");
    project.alfred("dev --jobs 6").exits(0);
    assert_eq!(project.sh("ls -d ~/.cache/alfred-worktrees/*/agent-* | wc -l"), "4");
    project.sh("alfred merge --local; echo junk > $(echo ~/.cache/alfred-worktrees/*/proof-*)/.alfred/index/index");
    project.sh("touch more; alfred validate p; alfred merge p --local; git cat-file -e main:more");
}

fn kill_when_the_plan_is_done(project: &Project) {
    let is_done = format!("grep -q 'status: done' '{}'", project.root.join(PLAN).display());
    project.dev_killed_by_git(&format!("if {is_done}; then kill -9 $PPID; exit; fi"));
    assert_eq!(project.sh("git worktree list | wc -l"), "2");
}

#[test]
#[ignore = "slow"]
fn the_worktrees_of_a_run_that_was_killed_at_its_very_end_go_back_to_the_pool() {
    for next in ["dev p", "merge --local"] {
        let project = Project::with_agent(HONEST);
        kill_when_the_plan_is_done(&project);
        project.alfred(next).exits(0);
        assert_eq!(project.sh("git worktree list | wc -l"), "1", "{next}");
    }
}

#[test]
#[ignore = "slow"]
fn a_command_that_is_started_in_a_killed_runs_worktree_leaves_that_one_alone() {
    let project = Project::with_agent(HONEST);
    kill_when_the_plan_is_done(&project);
    let there = "cd ~/.cache/alfred-worktrees/*/agent-*/the*";
    project.try_sh(&format!("{there}; alfred prove --verify 'test -s a.txt'")).exits(0);
    assert_eq!(project.sh(&format!("{there}; git ls-files a.txt")), "a.txt");
}

#[test]
#[ignore = "slow"]
fn a_worktree_that_git_adds_after_a_kill_goes_back_to_the_pool() {
    let project = Project::with_agent(HONEST);
    let add_late = "kill -9 $PPID; sleep 2; ~/bin/git \"$@\"; touch ~/added; exit";
    project.dev_killed_by_git(&format!("case $* in *'worktree add'*) {add_late};; esac"));
    project.alfred("dev").exits(0);
    project.wait_for("test -e ~/added");
    assert_eq!(project.sh("git worktree list | wc -l"), "1");
}

#[test]
#[ignore = "slow"]
fn within_one_run_a_command_runs_once_on_the_work_and_once_as_a_control() {
    let counted = "`cat a.txt >> ~/runs; grep -q A a.txt`";
    let new = || {
        Project::planned(
            &format!("1. `a.txt` — a\n   - verify: {counted}"),
            &format!("- {counted}"),
        )
    };
    let guided = new();
    guided.write("a.txt", "A").alfred("dev").exits(0);
    assert_eq!(guided.read("../runs"), "AA");
    let honest = new();
    honest.role("agent", "printf A > a.txt").alfred("dev").exits(0);
    assert_eq!(honest.read("../runs"), "AA");
    let stalled = new();
    stalled.role("agent", "printf B > a.txt").alfred("dev").exits(1);
    assert_eq!(stalled.read("../runs"), "B");
}

#[test]
#[ignore = "slow"]
fn a_large_file_that_has_landed_is_not_read_again() {
    let project = Project::with_agent(&format!("{HONEST}; truncate -s 40M big.$ALFRED_STEP"));
    project.program("counting", "pwd >> ~/read; cat").write(".gitattributes", "big.* filter=count");
    project.commit().sh("git config filter.count.clean 'counting %f'; alfred dev; echo > ~/read; alfred validate; test -z \"$(grep -v experiment- ~/read)\"");
}

#[test]
fn clean_removes_read_only_directories_and_says_only_what_it_did() {
    let project = Project::with_agent(&format!("{HONEST}; mkdir -p vendor/x; chmod -R a-w vendor"));
    project.write(".gitignore", "vendor").commit().sh("alfred dev");
    assert_eq!(project.json("clean", 0)["failures"], serde_json::json!([]));
    assert_eq!(project.sh("find ~/.cache -name vendor"), "");
    project.alfred("clean").exits(0).says("nothing to clean");
}

#[test]
#[ignore = "needs a mount namespace"]
fn clean_names_a_worktree_that_it_cannot_remove() {
    let project = Project::with_agent(HONEST);
    project.sh("alfred dev");
    let script =
        "cd ~/.cache/alfred-worktrees/*/agent-*/the*; mount -t tmpfs none docs; cd -; alfred clean";
    let out = project.try_sh(&format!("unshare --map-root-user --mount bash -ec '{script}'"));
    let out = out.exits(2).says("cannot remove");
    let mut removed = out.stdout.lines().filter(|it| it.starts_with("removed worktree"));
    assert!(!removed.any(|it| it.contains("/agent-")), "{}", out.stdout);
}
