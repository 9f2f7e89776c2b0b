//! `dev --worktree`: a plan's branch runs somewhere else, and every command finds it.

use crate::support::*;

#[test]
#[ignore = "slow"]
fn the_user_goes_on_working_on_any_branch_with_a_dirty_tree() {
    let project = Project::with_agent(&format!("{PAUSE}; {HONEST}"));
    project.sh("git switch -qc mine; touch unmerged; git add unmerged; git commit -qm mine; echo wip >> README.md");
    let meanwhile =
        "alfred status | grep -q 'working on S1'; git commit -qam wip; echo more >> README.md";
    project.during_dev("--worktree", meanwhile).exits(0).says("alfred/p is in");
    assert_eq!(project.sh("git branch --show-current; git status -s"), "mine\n M README.md");

    let status = project.json("status", 0)["plans"][0].take();
    assert_eq!(status["phase"], "validated");
    project.alfred("status").says(status["worktree"].as_str().unwrap());
    project.sh("git worktree add -q ~/other -b other main; cd ~/other; alfred log --plan p; alfred validate; alfred merge --local");
    assert_eq!(
        project.sh("git ls-tree --name-only main; git show main:README.md"),
        "README.md\na.txt\nalfred.toml\nb.txt\ndocs\nA project."
    );
}

#[test]
#[ignore = "slow"]
fn a_plan_that_was_never_committed_lands_in_place_of_the_users_copy() {
    for meanwhile in [":", "git add -A; git commit -qm plan", "git switch -qc mine"] {
        let project = Project::new();
        project
            .role("agent", HONEST)
            .config("[dev]\nworktree = true")
            .write(PLAN, &plan_text(STEPS, DONE));
        project.sh(&format!("alfred dev; {meanwhile}; alfred merge --local; git switch -q main"));
        assert!(project.read(PLAN).contains("status: done"));
        assert_eq!(project.sh("git status -s; git worktree list | wc -l"), "1", "{meanwhile}");
    }
}

#[test]
#[ignore = "slow"]
fn several_plans_run_at_once() {
    let project = Project::new();
    for name in ["one", "two"] {
        let plan =
            plan_text(&format!("1. `{name}.txt` — write"), &format!("- `test -f {name}.txt`"));
        project.write(&format!("docs/plans/{name}/plan.md"), &plan);
    }
    project.commit().role("agent", "touch $ALFRED_PLAN.txt ~/$ALFRED_PLAN; until [ -e ~/one -a -e ~/two ]; do sleep 0.05; done");
    for run in
        ["one", "two"].map(|name| project.spawn(&format!("dev {name} --worktree --max-time 60s")))
    {
        Out::of(run).exits(0);
    }
    project.alfred("merge --local").exits(2).says("one, two");
    assert_eq!(
        project.sh("alfred -q merge two --local; alfred -q merge one --local; ls *.txt"),
        "one.txt\ntwo.txt"
    );
}

#[test]
#[ignore = "slow"]
fn a_person_attests_edits_the_plan_and_mends_the_work_from_their_own_checkout() {
    let project = Project::planned(STEPS, &format!("{DONE}\n- Support agrees."));
    project.role("agent", &format!("{HONEST}; [ $ALFRED_STEP != S3 ] || touch c.txt"));
    project.alfred("dev --worktree").exits(4).says("attest p C2");
    project.edit(PLAN, "\n\n## Done when", "\n3. `c.txt` — write c\n\n## Done when");
    project.sh("alfred checklist attest p C2 --note yes; alfred dev");
    let there = project.json("status", 0)["plans"][0]["worktree"].take();
    project.sh(&format!("echo fixed > '{}/c.txt'", there.as_str().unwrap()));
    project.alfred("clean").exits(0).says("kept worktree");
    project.alfred("merge p --local").exits(1).says("alfred validate p");
    assert_eq!(
        project.sh("alfred -q validate p; alfred -q merge p --local; cat c.txt; git status -s"),
        "fixed"
    );
}

#[test]
fn the_work_is_found_after_the_repository_has_moved() {
    let project = Project::with_agent(HONEST);
    project.sh("alfred dev --worktree; cp -R . ~/copy; alfred -C ~/copy clean --saved; cd ..; mv 'the repo' moved; cd moved; alfred merge p --local; test -f b.txt");
}

#[test]
#[ignore = "slow"]
fn it_needs_an_agent_and_leaves_work_that_has_begun_here() {
    Project::planned(STEPS, DONE).alfred("dev --worktree").exits(2).says("needs an agent");
    let project = Project::with_agent("echo A > a.txt");
    project.alfred("dev").exits(1);
    project
        .role("agent", HONEST)
        .alfred("dev --worktree")
        .exits(0)
        .says("goes on in this checkout");
}

const STRICTER: &str = "echo '- `test -f extra`' >> docs/plans/p/plan.md";

fn worktree_of(project: &Project) -> String {
    project.json("status", 0)["plans"][0]["worktree"].as_str().unwrap().to_owned()
}

#[test]
#[ignore = "slow"]
fn an_older_copy_of_the_plan_on_another_branch_is_no_edit() {
    let project = Project::with_agent(HONEST);
    project.sh(&format!("git branch old; {STRICTER}; git commit -qam stricter; git switch -q old"));
    project.alfred("dev --worktree").exits(1).says("test -f extra");
    project.sh("git switch -q main; touch extra; git add extra; git commit -qm extra");
    project.alfred("dev").exits(1).says("main has moved on").says("git -C");
}

#[test]
#[ignore = "slow"]
fn an_edit_to_either_copy_of_the_plan_is_never_passed_over() {
    let project = Project::with_agent(HONEST);
    project.sh(&format!("git switch -qc mine; alfred dev --worktree; {STRICTER}"));
    assert_eq!(project.json("status", 0)["plans"][0]["next"], "alfred dev p");
    project.alfred("merge p --local").exits(1).says("your copy of p has changed");
    let theirs = format!("'{}/{PLAN}'", worktree_of(&project));
    project.sh(&format!("sed -i.old 's/It works/It flies/' {theirs}; rm {theirs}.old"));
    project.alfred("dev").exits(4).says("both copies");
    project.sh(&format!("cp {PLAN} {theirs}"));
    project.alfred("dev").exits(1).says("test -f extra");
}

fn two_uncommitted_plans(keys_of_second: &str, agent: &str) -> Project {
    let project = Project::new();
    project.role("agent", agent);
    for (name, keys) in [("one", ""), ("two", keys_of_second)] {
        let plan =
            plan_text(&format!("1. `{name}.txt` — write"), &format!("- `test -f {name}.txt`"));
        project.write(
            &format!("docs/plans/{name}/plan.md"),
            &plan.replace("status:", &format!("{keys}\nstatus:")),
        );
    }
    project
}

#[test]
fn merging_a_batch_leaves_the_users_copy_of_a_plan_that_was_set_aside() {
    let project = two_uncommitted_plans("", "[ $ALFRED_PLAN = two ] || touch one.txt");
    project.alfred("dev --all --worktree").exits(1);
    project.sh("alfred merge one --local; test -f docs/plans/two/plan.md");
    assert_eq!(column(&project.json("status", 0)["plans"], "name"), "two");
}

#[test]
#[ignore = "slow"]
fn a_plan_that_needs_another_waits_for_its_merge() {
    let project = two_uncommitted_plans("depends_on: [one]", "touch $ALFRED_PLAN.txt");
    project.sh("alfred dev one --worktree");
    project.alfred("dev two --worktree").exits(2).says("alfred merge one");
    project.alfred("dev --all --worktree").exits(3).says("not merged yet");
    project.sh("alfred merge one --local; alfred dev two --worktree; alfred merge two --local; test -f two.txt");
}

#[test]
#[ignore = "slow"]
fn a_merged_plan_is_over_in_every_checkout() {
    let project = Project::with_agent(HONEST);
    project.sh("git switch -qc mine; alfred dev --worktree; git worktree add -q ~/main main; alfred -C ~/main merge p --local");
    project.alfred("dev p --worktree").exits(3).says("main has p already");
    assert_eq!((project.calls().len(), project.sh("git worktree list | wc -l")), (2, "2".into()));
}

#[test]
fn without_its_worktree_a_plan_carries_on_from_its_branch() {
    let project = two_uncommitted_plans("", "touch $ALFRED_PLAN.txt");
    project.sh("alfred dev one --worktree; rm -rf ~/.cache");
    project.alfred("status").says("next: alfred dev one --worktree").never_says("broken");
    project.sh("alfred dev one --worktree; alfred merge one --local");
    assert_eq!(project.calls().len(), 1);
}
