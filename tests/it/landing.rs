//! Landing work the way its repository does: conventions, squashes, conflicts, and no plan at all.

use crate::prove::fixed_shop;
use crate::support::*;

const WANTS_A_TYPE: &str =
    "grep -qE '^(feat|fix|chore|test): ' <(head -1 \"$1\") || { echo no; exit 1; }";

fn subjects(project: &Project, count: usize) -> String {
    project.sh(&format!("git log --topo-order --reverse --format=%s -{count}")).replace('\n', "|")
}

fn move_main(project: &Project, script: &str) {
    project.sh(&format!("git worktree add -q ~/main main; (cd ~/main; {script}; git add -A; git commit -qnm moved); git worktree remove ~/main"));
}

#[test]
#[ignore = "slow"]
fn commits_follow_the_history_the_hook_or_the_template() {
    let conventional = "chore: write a|chore: write b|chore: record the results of: The work";
    let project = Project::with_agent(HONEST);
    project.sh("for n in 1 2 3 4; do git commit -q --allow-empty -m \"fix: $n\"; done");
    project.sh("alfred dev; alfred merge --local");
    assert_eq!(subjects(&project, 3), conventional);

    let project = Project::with_agent(HONEST);
    project
        .hook("commit-msg", WANTS_A_TYPE)
        .alfred("dev")
        .exits(0)
        .says("wants Conventional Commits");
    project.alfred("merge --local").exits(0);
    assert_eq!((subjects(&project, 3).as_str(), project.calls().len()), (conventional, 2));

    let project = Project::with_agent(HONEST);
    project.hook("commit-msg", "grep -q ^ABC- \"$1\"").alfred("dev").exits(1).says("commit = ");
    project.write(
        "alfred.toml",
        &(project.read("alfred.toml") + "[git]\ncommit = 'ABC-1 [{step}] {title}'"),
    );
    project.sh("git commit -qam 'ABC-1 settings'; alfred dev; alfred merge --local");
    let ticketed = "ABC-1 [S1] a.txt — write a|ABC-1 [S2] b.txt — write b|ABC-1 Record the results of: The work";
    assert_eq!((subjects(&project, 3).as_str(), project.calls().len()), (ticketed, 2));
}

#[test]
#[ignore = "needs commitlint"]
fn commitlint_takes_every_commit_of_alfreds() {
    let long = "README.md gets a title that goes on and on, far past what any subject could hold, and ends.";
    let project = Project::planned(&format!("1. `a.txt` — Write A.\n2. {long}"), DONE);
    project.role("agent", &format!("{HONEST}; [ $ALFRED_STEP != feedback ] || echo more >> b.txt"));
    let preset = tools().join("npm/node_modules/@commitlint/config-conventional/lib/index.js");
    let lint = format!("commitlint --config '{}'", preset.display());
    project.sh("git tag start");
    project.hook("commit-msg", &format!("{lint} --edit \"$1\""));
    project.sh("alfred dev; alfred dev --redo S1; alfred dev --feedback 'Say More.'");
    move_main(
        &project,
        "echo x > x.txt; git add x.txt; git commit -qm 'docs: x'; git tag -f start; exit",
    );
    project.sh(&format!("alfred merge --local; {lint} --from start"));
}

#[test]
fn a_branch_is_named_by_the_template() {
    let project = Project::with_agent(HONEST);
    project.config("[git]\nbranch = 'feature/{plan}-work'");
    project.alfred("dev").exits(0).says("switched to feature/p-work");
    project.alfred("merge --local").exits(0).says("switched to main");
    project.alfred("clean").says("branch feature/p-work");
}

#[test]
fn a_squash_lands_one_commit_on_a_base_that_has_moved() {
    let project = Project::with_agent(HONEST);
    project.hook("commit-msg", "echo 'Refs ABC-1' >> \"$1\"").alfred("dev").exits(0);
    move_main(&project, "echo x > x.txt");
    project.alfred("merge --squash").exits(0);
    assert_eq!(subjects(&project, 2), "moved|The work");
    project.sh(
        "test -e a.txt -a -e x.txt; git log -1 | grep 'Refs ABC-1'; test -z \"$(git status -s)\"",
    );
    project.sh("git switch -q alfred/p");
    project.alfred("status").says("merged").says("next: git switch main");
    project.alfred("merge --squash").exits(0).says("main has all of alfred/p already");
    project.alfred("clean").says("branch alfred/p");
}

#[test]
#[ignore = "slow"]
fn clean_knows_a_squash_by_hand_and_keeps_what_that_lacks() {
    for (afterwards, is_removed) in [
        ("true", true),
        ("echo later > a.txt; git commit -qam later", true),
        (
            "git switch -q alfred/p; echo '  A' > a.txt; git commit -qam indent; git switch -q main",
            false,
        ),
        (
            "git reset -q --hard HEAD~; git init -q --bare ~/live; git remote add origin ~/none; git remote add live ~/live; git push -q live alfred/p:main",
            false,
        ),
        (
            "git reset -q --hard HEAD~; git commit -q --allow-empty -m moved; git switch -q alfred/p; git revert --no-edit main..; git switch -q main",
            false,
        ),
        (
            "git switch -q alfred/p; echo more > c.txt; git add c.txt; git commit -qm more; git switch -q main",
            false,
        ),
    ] {
        let project = Project::with_agent(HONEST);
        project.alfred("dev").exits(0);
        project.commit().sh(&format!("git switch -q main; git merge -q --squash alfred/p; git commit -qm Squashed; {afterwards}"));
        assert_eq!(
            project.alfred("clean").all().contains("branch alfred/p"),
            is_removed,
            "{afterwards}"
        );
    }
}

fn conflicting(resolver: &str) -> Project {
    let project =
        Project::with_agent(&format!("{HONEST}; [ $ALFRED_ROLE != resolve ] || {{ {resolver}; }}"));
    project.alfred("dev").exits(0);
    move_main(&project, "echo theirs > a.txt");
    project
}

#[test]
fn an_agent_settles_a_conflict_and_only_that() {
    let project =
        conflicting("echo 'A, theirs' > a.txt; echo sneaked >> README.md; git commit -qam mine");
    project.alfred("merge --local").exits(4).says("--resolve agent");
    project.alfred("merge --local --resolve agent").exits(0);
    assert_eq!(project.sh("git show main:a.txt main:README.md"), "A, theirs\nA project.");
    assert!(project.read("../prompt-resolve-1").contains("moved"));
}

#[test]
#[ignore = "slow"]
fn an_agents_merge_that_is_wrong_lands_nothing() {
    for (resolver, code, why) in [
        ("true", 4, "left conflict markers in a.txt"),
        ("echo 'ALFRED-QUESTION: which?'", 4, "the agent asks: which?"),
        ("echo A > a.txt", 4, "dropped what main has in a.txt"),
        ("echo theirs > a.txt", 4, "dropped what alfred/p has in a.txt"),
        ("echo neither > a.txt", 1, "fails with the agent's merge"),
    ] {
        let project = conflicting(resolver);
        project.alfred("merge --squash --resolve agent").exits(code).says(why);
        assert_eq!(project.sh("git log -1 --format=%s main"), "moved");
    }
}

#[test]
fn an_agent_that_does_nothing_picks_no_side_of_a_binary_file() {
    let project = Project::with_agent(&format!(
        "{HONEST}; [ $ALFRED_STEP != S1 ] || printf 'ours\\0' > logo"
    ));
    project.alfred("dev").exits(0);
    move_main(&project, "printf 'theirs\\0' > logo");
    project.alfred("merge --local --resolve agent").exits(4).says("left logo as it was");
}

#[test]
fn a_pull_request_names_the_ref_in_conflict_and_what_was_not_pushed() {
    let project = Project::with_agent(HONEST);
    project
        .with_remote()
        .write("private.txt", "mine")
        .sh("git add -A; git commit -qm 'My own notes'; alfred dev");
    project
        .alfred("merge --pr")
        .exits(0)
        .says("main is 1 commit ahead of origin/main")
        .says("My own notes");
    project.alfred("merge --pr").exits(0).never_says("ahead of");
    project.sh("git clone -q ~/remote.git ~/there; cd ~/there; echo theirs > a.txt; git add -A; git commit -qm theirs; git push -q");
    project
        .alfred("merge --pr")
        .exits(4)
        .says("conflicts with origin/main")
        .says("`git merge origin/main`");
}

#[test]
fn a_change_without_a_plan_is_proved_and_lands() {
    let project = fixed_shop();
    project.alfred("validate").exits(3).says("alfred prove");
    project
        .alfred("validate --verify 'cargo test'")
        .exits(0)
        .says("next: alfred merge --verify 'cargo test'");

    project.sh("git switch -qc work; git commit -qm 'Hold on the last day' src");
    let merged = project.json("merge --squash --verify 'cargo test' -m 'fix: the last day'", 0);
    assert_eq!([&merged["proof"]["verdict"], &merged["proof"]["kind"]], ["proved", "fix"]);
    assert_eq!(project.sh("git log -2 --format=%s main"), "fix: the last day\nwork");

    let project = Project::new();
    project.hook("commit-msg", WANTS_A_TYPE).write("NEWS.md", "New\n");
    project.alfred("merge --local").exits(3).says("alfred merge --verify CMD");
    project
        .alfred("merge --local --verify 'test -s NEWS.md'")
        .exits(0)
        .says("untracked, and go in");
    assert_eq!(subjects(&project, 1), "chore: update NEWS.md");
}

#[test]
fn a_project_without_settings_lands_by_the_tests_that_prove_finds() {
    let project = crate::support::python::python_project(
        "def fee():\n    return 5\n",
        &crate::support::python::test("fee", "assert app.fee() == 5"),
        "",
    );
    project.sh("git rm -q alfred.toml; git commit -qm bare; git branch -f main");
    project.edit("app.py", "5", "6").alfred("merge --local -m fee").exits(1).says("test_fee");
    project.edit("app.py", "6", "2 + 3").alfred("merge --local -m fee").exits(0);
    assert!(project.sh("git show main:app.py").contains("2 + 3"));
}

#[test]
fn without_a_plan_nothing_lands_that_a_plan_would_stop() {
    let start = || {
        let project = Project::new();
        project.write("check.sh", "! grep -q wrong README.md\n").commit();
        project.config("[test]\ncommand = 'sh check.sh'").sh("git switch -qc work");
        project
    };
    let secret = format!("echo 'key = \"{}\"' > a.py", token());
    for (edit, subject, why) in [
        ("echo wrong >> README.md; touch a.py", "work", "check.sh"),
        ("echo 'x = 1' > a.py", "feat: x", "no test fails without this change"),
        (&secret, "work", "secret"),
    ] {
        let project = start();
        project.sh(&format!("{edit}; git add -A; git commit -qm '{subject}'"));
        project.alfred("merge --local").exits(1).says(why);
        assert_eq!(project.sh("git log -1 --format=%s main"), "settings");
    }
    let project = start();
    project.sh("git switch -q main");
    project.config("[gate]\nrequired = true").sh("git switch -qC work; echo more >> README.md");
    project.alfred("merge --local -m more").exits(4).says("needs an approved plan");
    project.sh("git checkout -q HEAD~ alfred.toml");
    project.alfred("merge --local -m more").exits(4).says("needs an approved plan");
    let project = start();
    project.role("agent", HONEST).write(PLAN, &plan_text(STEPS, "- `test -s c.txt`"));
    project.alfred("dev").exits(1);
    project.sh("git stash -qu");
    project.alfred("merge --local").exits(3).says("that plan is not in this checkout");
    Project::worked()
        .alfred("merge --local --verify 'test -e a.txt' -m a")
        .exits(2)
        .says("has work on p");
}

#[test]
fn a_change_without_a_plan_gets_a_pull_request() {
    let project = Project::new();
    project.with_remote().write("README.md", "A better project.\n");
    project.alfred("merge --pr --verify 'grep -q better README.md' -m 'Say it better'").exits(0);
    assert!(
        project
            .read("../gh-calls")
            .contains("--head alfred/say-it-better --base main --title Say it better")
    );
    assert!(project.read("../pr-body").contains("alfred report"));
}
