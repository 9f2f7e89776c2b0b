use crate::support::*;

fn validated() -> Project {
    let project = Project::worked();
    project.alfred("validate").exits(0);
    project
}

fn on_main(project: &Project, script: &str) {
    project.sh(&format!("git worktree add -q ~/main main && (cd ~/main && {script} && git add -A && git commit -qm other) && git worktree remove ~/main"));
}

#[test]
fn only_a_validation_of_this_tree_and_contract_lets_work_land() {
    let project = Project::worked();
    assert_eq!(project.json("merge --local", 1)["error"]["code"], "not_validated");
    project.sh("alfred validate && echo more >> a.txt");
    project.alfred("merge --local").exits(1).says("alfred validate p");
    project.sh("echo A > a.txt && alfred merge --keep");
    project.alfred("merge").exits(2).says("--local");
    project.alfred("merge --review").exits(0).says("no rule objects");
    project.edit(PLAN, "-q B", "-q .").alfred("merge --local").exits(1).says("contract");
}

#[test]
fn a_later_failure_revokes_the_validation() {
    let project = Project::planned("1. x", "- `test ! -e ~/broken`");
    project
        .write("a", "")
        .sh("alfred validate && touch ~/broken && ! alfred checklist complete p C1 && rm ~/broken");
    project.alfred("merge --local").exits(1).says("no validation");
}

#[test]
fn local_commits_the_work_and_merges_with_a_base_that_has_moved() {
    let project = validated();
    project.write("docs/plans/draft/plan.md", "mine");
    on_main(&project, "echo C > c.txt");
    project.sh("git worktree add -q ~/main main");
    project.json("merge --local", 0);
    assert_eq!(
        project.sh("cd ~/main && cat a.txt c.txt && git status -s && ls docs/plans"),
        "A\nC\np"
    );
    project.alfred("merge p --local").exits(0).says("already");
}

#[test]
fn on_the_base_branch_local_only_commits() {
    let project = Project::planned(STEPS, DONE);
    project.sh("echo A > a.txt; echo B > b.txt; git rm -q README.md; alfred validate && alfred merge --local -m 'My words'");
    assert_eq!(project.sh("git status -s; git branch; git log -1 --format=%s"), "* main\nMy words");
}

#[test]
fn a_base_that_breaks_the_work_or_moves_meanwhile_stops_it() {
    let project = Project::planned("1. x", "- `test ! -e poison && sh ~/meanwhile`");
    project.write("../meanwhile", "").write("a", "").sh("git switch -qc work && alfred validate");
    project.write(
        "../meanwhile",
        "git update-ref refs/heads/main $(git commit-tree -m other -p main main^{tree})",
    );
    project.alfred("merge --local").exits(1).says("moved while");
    on_main(project.write("../meanwhile", ""), "touch poison");
    project.alfred("merge --local").exits(1).says("main has moved since");
    project.alfred("merge --local --in-place").exits(1);
    project.sh("! git cat-file -e main:a");
}

#[test]
#[ignore = "slow"]
fn what_passes_only_here_needs_setup_an_include_or_in_place() {
    let remedies = [
        ("", "--in-place"),
        ("echo local > .worktreeinclude", ""),
        ("printf '[dev]\\nsetup = \"touch local\"' > alfred.toml", ""),
    ];
    for (remedy, flag) in remedies {
        let project = Project::planned("1. x", "- `test -e local`");
        project.sh(
            "git switch -qc work; echo local > .gitignore; ln -s README.md local; alfred validate",
        );
        project.alfred("merge --local").exits(1).says("ignored files").says("--in-place");
        project.sh(&format!("{remedy}\nalfred validate && alfred merge --local {flag} && git cat-file -e main:.gitignore"));
    }
}

#[test]
fn a_conflict_leaves_both_branches_until_a_person_chooses() {
    let project = validated();
    on_main(&project, "echo 'A of main' > a.txt");
    let tips = project.sh("git rev-parse main work; git status -s");
    project.alfred("merge --local").exits(4).says("a.txt");
    assert_eq!(project.sh("git rev-parse main work; git status -s"), tips);
    assert_eq!(
        project.sh("alfred -q merge --local --resolve theirs && git show main:a.txt main:b.txt"),
        "A of main\nB"
    );
}

#[test]
fn commit_hooks_are_obeyed_and_cannot_change_what_was_proved() {
    for (hook, said) in
        [("echo no thanks; exit 1", "no thanks"), ("echo X > a.txt; git add a.txt", "hook changed")]
    {
        let project = validated();
        project.write(".git/hooks/pre-commit", hook).sh("chmod +x .git/hooks/pre-commit");
        project.alfred("merge --local").exits(1).says(said);
        project.sh("test $(git rev-parse main) = $(git rev-parse work) && test -f b.txt");
    }
}

#[test]
fn pr_branches_first_pushes_and_opens_one_pull_request() {
    let project = Project::planned(STEPS, DONE);
    project.with_remote().sh("echo A > a.txt; echo B > b.txt; alfred validate");
    assert_eq!(project.json("merge --pr", 0)["pull_request"], "https://example.invalid/pull/1");
    project.alfred("merge --pr").exits(0).says("pull/1");
    assert_eq!(project.sh("grep -c 'pr create' ~/gh-calls; git -C ~/remote.git show alfred/p:a.txt; git diff --stat main origin/main"), "1\nA");
    assert!(project.read("../pr-body").contains("`grep -q A a.txt` → exit 0"));
}

#[test]
fn a_file_that_was_untracked_on_purpose_stays_out() {
    let project = Project::planned("1. x", "- `test -f .gitignore`");
    project.write("local", "old").commit().sh(
        "git switch -qc work; git rm -q --cached local; echo local > .gitignore; echo mine > local",
    );
    assert_eq!(project.sh("alfred -q validate && alfred -q merge --local && ! git cat-file -e main:local && cat local && git status -s"), "mine");
}

#[test]
fn a_validation_of_only_the_last_commits_lands_nothing() {
    let project = Project::worked();
    project.commit().write("c.txt", "").sh("alfred validate --base HEAD");
    project.alfred("merge --local").exits(1).says("base");
}
