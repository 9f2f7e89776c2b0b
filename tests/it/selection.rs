//! Every command means the same plans.

use crate::support::*;

fn developed() -> Project {
    let project = Project::with_agent(HONEST);
    project.alfred("dev").exits(0);
    project
}

#[test]
#[ignore = "slow"]
fn after_a_rebase_or_an_amend_dev_takes_the_plan_that_status_shows() {
    for rewrite in [
        "git switch -q main; echo C > c.txt; git add c.txt; git commit -qm c; git switch -q -; git rebase -q main",
        "echo more >> b.txt; git commit -qa --amend -m 'Without trailers'",
    ] {
        for args in ["dev", "dev p", "dev --all"] {
            let project = developed();
            project.commit().sh(rewrite);
            assert_eq!(column(&project.json("status", 0)["plans"], "phase"), "unvalidated");
            project.alfred("plan show").exits(0);
            assert_eq!(column(&project.json(args, 0)["plans"], "outcome"), "validated", "{args}");
            assert_eq!(project.calls().len(), 2, "no step is done again");
            project.alfred("merge --local").exits(0);
        }
    }
}

#[test]
#[ignore = "slow"]
fn a_rewrite_that_breaks_the_work_is_not_done() {
    let project = developed();
    project.sh("echo X > b.txt; git commit -qa --amend --no-edit");
    project.alfred("dev").exits(1).says("condition-failed");
    project.alfred("merge --local").exits(1);
}

#[test]
#[ignore = "slow"]
fn with_only_a_validated_plan_dev_names_the_merge() {
    developed().alfred("dev").exits(3).says("alfred merge p");
}

#[test]
#[ignore = "slow"]
fn a_plan_that_was_validated_on_another_branch_is_not_broken_here() {
    let project = Project::with_agent(HONEST);
    project.sh("git worktree add -q ~/other -b feature; cd ~/other; alfred dev");
    let status = |field: &str| column(&project.json("status", 0)["plans"], field);
    assert_eq!(
        [status("phase"), status("detail")],
        ["elsewhere", "it was validated on the branch feature"]
    );
    project.try_sh(&status("next")).exits(0).says("alfred merge p");

    // A failure here is about this tree, and takes nothing from the other.
    project.alfred("validate").exits(1);
    project.try_sh("alfred -C ~/other status").says("alfred merge p");

    project.sh("cd ~/other; git add -A; git commit -qm results; cd -; git worktree remove ~/other");
    assert_eq!(status("next"), "git switch feature");
    project.edit(PLAN, "-q B", "-q .");
    assert_eq!(status("phase"), "broken");
    project.sh("git checkout -q .; git branch -qD feature");
    assert_eq!([status("phase"), status("next")], ["in_progress", "alfred dev p"]);
}
