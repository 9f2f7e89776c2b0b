//! Nobody's work is lost, and nothing lands that was not meant to.

use rustix::process::Signal;

use crate::support::*;

const ON_MAIN: &str = "git ls-tree --name-only main | tr '\\n' ' '";
const ONLY_THE_WORK: &str = "README.md a.txt alfred.toml b.txt docs";

#[test]
#[ignore = "slow"]
fn a_new_file_is_work_even_when_a_check_touches_it_or_its_time_is_ahead() {
    for (agent, check) in [
        ("echo messy > fr.json", "echo neat > tmp && mv tmp fr.json"),
        ("echo neat > fr.json; touch -t 209901010000 fr.json", "test -f fr.json"),
    ] {
        let project =
            Project::planned(&format!("1. translate\n   - verify: `{check}`"), "- `test -d .`");
        project.role("agent", agent).sh("alfred dev; alfred merge --local");
        assert_eq!(
            (project.sh("git show main:fr.json"), project.calls().len()),
            ("neat".into(), 1)
        );
    }
    let by_hand = Project::planned("1. x", "- `echo neat > tmp && mv tmp fr.json`");
    by_hand
        .write("fr.json", "messy")
        .alfred("validate")
        .exits(1)
        .says("fr.json changed while it ran");
    by_hand.sh("alfred validate; alfred merge --local; git cat-file -e main:fr.json");
}

#[test]
#[ignore = "slow"]
fn what_else_is_in_the_users_checkout_stays_there() {
    let project = Project::with_agent(&format!("{PAUSE}; {HONEST}; touch ~/'the repo'/stray"));
    project.write("notes/before.md", &token());
    project
        .during_dev("", "echo half >> README.md; touch during wanted")
        .exits(0)
        .says("README.md, during, stray");
    project.sh("echo more >> during; git add wanted; alfred validate");
    project
        .alfred("merge --local")
        .exits(0)
        .says("left uncommitted: README.md")
        .says("go in with the work: wanted");
    assert_eq!(project.sh(ON_MAIN), format!("{ONLY_THE_WORK} wanted"));
    assert_eq!(project.sh("git status -s | tr -d '\\n'"), "M README.md?? during?? notes/?? stray");
}

#[test]
fn an_untracked_file_that_a_step_owns_stops_the_run() {
    Project::with_agent(HONEST)
        .write("a.txt", "mine")
        .alfred("dev")
        .exits(2)
        .says("a.txt")
        .never_says("stash");
}

#[test]
fn a_symlink_named_like_an_ignored_directory_is_not_committed() {
    let project = Project::with_agent(&format!(
        "{HONEST}; mkdir -p docs/web; ln -sfn ~/tmp .venv; ln -sfn ~/tmp docs/web/vendor; ln -sfn docs meant"
    ));
    project.write(".gitignore", ".venv/\n").write("docs/.gitignore", "vendor/\n").commit();
    project.sh("alfred dev; ln -s ~/tmp .venv; alfred merge --local");
    assert_eq!(project.sh("git ls-tree -r main | grep ^120000 | cut -f 2"), "meant");
}

#[test]
#[ignore = "slow"]
fn a_stash_that_an_agent_pops_goes_back_to_the_user() {
    for more in [":", "echo agent >> README.md"] {
        let project = Project::with_agent(&format!("git stash; git stash pop; {more}; {HONEST}"));
        project.sh("echo wip >> README.md; touch new; git stash -qu -m mine");
        project.alfred("dev").exits(0).says("popped your stash");
        project.sh("alfred merge --local");
        assert_eq!(
            project.sh(&format!("{ON_MAIN}; cat README.md")),
            format!("{ONLY_THE_WORK} A project.")
        );
        assert_eq!(
            project.sh("git stash pop -q; cat README.md new; git stash list"),
            "A project.\nwip"
        );
    }
}

#[test]
#[ignore = "slow"]
fn a_stash_that_an_agent_applies_stays_out_of_the_work() {
    for taking in [
        "git stash apply",
        "git stash apply; echo agent >> README.md",
        "git checkout stash -- README.md",
    ] {
        let project = Project::with_agent(&format!("{taking}; {HONEST}"));
        project.sh("echo wip >> README.md; touch new; git stash -qu -m mine");
        project.alfred("dev").exits(0).says("applied your stash");
        project.sh("alfred merge --local");
        assert_eq!(
            project.sh(&format!("{ON_MAIN}; cat README.md; git stash list | wc -l")),
            format!("{ONLY_THE_WORK} A project.\n1")
        );
    }
}

#[test]
fn an_agent_may_make_by_itself_the_edit_that_a_stash_holds() {
    let project = Project::with_agent(&format!("git status; {HONEST}"));
    project.sh("echo A > a.txt; git stash -qu");
    project.alfred("dev").exits(0).never_says("stash");
}

#[test]
fn a_stash_that_the_user_pops_meanwhile_stays_popped() {
    let project = Project::with_agent(&format!("{PAUSE}; {HONEST}"));
    project.sh("echo wip >> README.md; git stash -q");
    project.during_dev("--worktree", "git stash pop").exits(0).never_says("popped");
    assert_eq!(project.sh("git stash list"), "");
}

fn with_submodule(agent: &str) -> Project {
    let project = Project::planned("1. bump\n2. `b.txt` — b", "- `grep -q v2 lib/version`");
    project.sh("git init -q ~/lib; cd ~/lib; for v in v1 v2; do echo $v > version; git add .; git commit -qm $v; git tag $v; done");
    project.sh("git submodule -q add ~/lib lib; git -C lib checkout -q v1");
    project
        .commit()
        .role("agent", &format!("case $ALFRED_STEP in S1) {agent};; S2) touch b.txt;; esac"));
    project
}

#[test]
#[ignore = "slow"]
fn a_submodules_bump_lands_and_stays() {
    for flag in ["", "--worktree"] {
        let project = with_submodule("git -C lib checkout -q v2");
        project.sh(&format!("alfred dev {flag}; alfred merge p --local"));
        assert_eq!(
            project.sh("git status -s; cat lib/version; git rev-parse main:lib"),
            project.sh("echo v2; git -C lib rev-parse v2")
        );
    }
    let stale = with_submodule("git -C lib checkout -q v2");
    stale
        .edit(PLAN, "grep -q v2 lib/version", "test -f b.txt")
        .sh("alfred dev; git -C lib checkout -q v1; alfred validate");
    stale.alfred("merge --local").exits(2).says("git submodule update");
}

#[test]
fn edits_inside_a_submodule_are_saved_in_the_users_copy() {
    for commit in [":", "git -C lib commit -qam mine"] {
        let project = with_submodule(&format!("echo v2 and more > lib/version; {commit}"));
        project.alfred("dev").exits(4).says("inside the submodule lib");
        let saved = "alfred -q clean; cd lib; git show $(git for-each-ref --format='%(refname)' refs/alfred):version";
        assert_eq!(project.sh(saved), "v2 and more");
    }
}

#[test]
#[ignore = "slow"]
fn after_a_signal_the_agent_carries_on_from_all_that_it_had_written() {
    for (sent, moves) in [(Signal::INT, false), (Signal::KILL, false), (Signal::KILL, true)] {
        let first = "git init -q web; echo precious > web/app.js; git -C web add .; git -C web commit -qm own";
        let project = Project::with_agent(&format!(
            "[ -e ~/paused ] || {{ {first}; echo $$ > ~/pid; {PAUSE}; }}; test -f web/app.js && {HONEST}"
        ));
        let run = project.spawn("dev");
        project.wait_for("test -e ~/paused");
        signal(&run, sent);
        Out::of(run);
        project.wait_for_end("pid");
        let there = if moves { "cd ..; mv 'the repo' moved; cd moved" } else { ":" };
        let landed = project.sh(&format!("{there}; alfred -q dev; git show HEAD:web/app.js; git log --all --format=%s | grep -x own"));
        assert_eq!(landed, "precious\nown");
        assert!(
            std::fs::read_to_string(project.outside("prompt-S1-1"))
                .unwrap()
                .contains("Carry on from it")
        );
    }
}

#[test]
fn half_done_work_is_not_taken_for_done_by_a_verify_that_was_green_anyway() {
    let project = Project::planned("1. write\n   - verify: `test -d .`", "- `test -f half`");
    project.role("agent", &format!("touch half; {PAUSE}; touch whole"));
    let run = project.spawn("dev");
    project.wait_for("test -e ~/paused");
    signal(&run, Signal::INT);
    Out::of(run).exits(130);
    project.alfred("status").says("carries on from refs/alfred/saved/p/S1-");
    project.sh("touch ~/go; alfred dev; test -f whole");
}

#[test]
fn work_under_a_claim_of_the_first_format_is_saved() {
    let project = Project::with_agent(HONEST);
    project.sh(r#"home=~/.cache/alfred-worktrees/old/wAbCdEf; git worktree add -q --detach $home/tree; echo half > $home/tree/a.txt
        echo "{\"start\":\"$(git rev-parse HEAD)\",\"name\":\"refs/alfred/saved/p/S1\",\"commit\":null}" > $home/claim"#);
    let saved = "alfred -q clean; git show $(git for-each-ref --format='%(refname)' refs/alfred):a.txt; git worktree list | wc -l";
    assert_eq!(project.sh(saved), "half\n1");
}
