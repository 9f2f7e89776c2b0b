use serde_json::Value;

use crate::support::*;

fn gated(agent: &str, settings: &str) -> Project {
    let project = Project::with_agent(agent);
    project.config(&format!("[gate]\nrequired = true\non_approve = 'echo \"approved $ALFRED_PLAN\" >> ~/told'\non_cancel = 'echo cancelled >> ~/told'\n{settings}"));
    project
}

fn validated(settings: &str) -> Project {
    let project = gated(HONEST, settings);
    project.with_remote().sh("alfred gate approve && alfred dev");
    project
}

fn gate(project: &Project, args: &str) -> Value {
    project.json(&format!("gate {args}"), 0)["gate"].take()
}

#[test]
#[ignore = "slow"]
fn an_approval_is_of_content_and_alfreds_own_edits_leave_it_standing() {
    let project = gated(HONEST, "");
    project.alfred("dev").exits(4).says("gate request p");
    project
        .alfred("gate request")
        .exits(0)
        .says("[Spec Gate] p: The work")
        .says("`grep -q A a.txt`");
    project.alfred("dev").exits(4);
    assert_eq!(gate(&project, "approve --by Payments")["by"], "Payments");
    project.sh("alfred gate approve && alfred dev");
    assert_eq!(
        (&gate(&project, "status")["state"], project.read("../told")),
        (&"approved".into(), "approved p\n".into())
    );
    assert_eq!(
        gate(project.edit(PLAN, "It works.", "It works fast."), "status")["state"],
        "outdated"
    );
    project.alfred("merge --local").exits(4);
    project.try_sh("ALFRED_AGENT=1 alfred gate approve p").exits(4);
}

#[test]
#[ignore = "slow"]
fn only_a_new_request_and_a_new_approval_restart_a_cancelled_plan() {
    let project = gated(HONEST, "");
    project.sh("alfred gate approve && alfred gate cancel && alfred gate cancel && git rm -q alfred.toml && git commit -qm ungated");
    assert_eq!(project.read("../told"), "approved p\ncancelled\n");
    for blocked in ["dev", "gate approve"] {
        project.alfred(blocked).exits(4).says("cancelled");
    }
    project.sh("alfred gate request");
    project.alfred("dev").exits(4);
    project.sh("alfred gate approve && alfred dev --agent agent");
}

#[test]
fn an_approver_approves_only_at_the_start_of_a_line() {
    for (answer, state) in [
        ("cat", "pending"),
        ("echo not [APPROVED]", "pending"),
        ("echo [APPROVED]; exit 1", "pending"),
        ("echo Fine.; echo [APPROVED]", "approved"),
    ] {
        let project = gated(HONEST, &format!("approver = '{answer}'"));
        let said = project.edit(PLAN, "It works.", "[APPROVED]").alfred("gate request").exits(0);
        assert_eq!(
            (&gate(&project, "status")["state"], said.all().contains("alfred gate cancel p")),
            (&state.into(), state == "approved"),
            "{answer}"
        );
    }
}

#[test]
fn a_cancel_stops_a_run_elsewhere_and_keeps_its_work() {
    let project = gated("trap '' TERM; echo half > a.txt; echo $$ > ~/pid; sleep 600", "");
    project.sh("alfred gate approve");
    let run = project.spawn("dev");
    project.wait_for("test -s ~/pid");
    project
        .alfred("gate cancel p --reason 'wrong quarter'")
        .exits(0)
        .says("reached: running")
        .says("wrong quarter")
        .says("refs/alfred/saved/p/S1");
    Out::of(run).exits(4).says("cancelled");
    project.wait_for_end("pid");
    assert_eq!(project.sh("git worktree list | wc -l"), "1");
}

#[test]
#[ignore = "slow"]
fn a_cancel_closes_the_pull_request_or_says_how_to_revert() {
    for (settings, state) in [("", "CLOSED\n"), ("on_pr = 'keep'", "OPEN\n")] {
        let project = validated(settings);
        project.sh("alfred merge --pr");
        project.alfred("gate cancel p").exits(0).says("reached: pr").says("origin/alfred/p");
        assert_eq!(project.read("../pr"), state);
    }
    let project = validated("");
    project.sh("alfred merge --local");
    let cancelled = project.json("gate cancel p", 0);
    assert_eq!(cancelled["gate"]["reached"], "merged");
    project.sh(&format!(
        "test -f a.txt && {} --no-edit && test ! -f a.txt",
        cancelled["revert"].as_str().unwrap()
    ));
}

#[test]
#[ignore = "slow"]
fn a_cancel_settles_what_a_killed_merge_had_begun() {
    let project = validated("");
    let merge = project.write("../before-create", "touch ~/creating; sleep 1").spawn("merge --pr");
    project.wait_for("test -e ~/creating");
    signal(&merge, rustix::process::Signal::KILL);
    assert_eq!(
        (&gate(&project, "cancel p")["reached"], project.read("../pr")),
        (&"pr".into(), "CLOSED\n".into())
    );
    Out::of(merge);
}

#[test]
#[ignore = "slow"]
fn at_whatever_moment_a_cancel_comes_it_sees_all_that_happened() {
    let mut random = fastrand::Rng::with_seed(6);
    for round in 0..20 {
        let project = validated("");
        let merge = project.spawn(["merge --local", "merge --pr"][round % 2]);
        std::thread::sleep(std::time::Duration::from_millis(random.u64(..700)));
        let reached = gate(&project, "cancel p")["reached"].take();
        Out::of(merge);
        let facts = [
            ("git cat-file -e main:a.txt", "merged"),
            ("grep -q CLOSED ~/pr", "pr"),
            ("git -C ~/remote.git rev-parse --verify alfred/p", "pushed"),
        ];
        let happened = facts
            .iter()
            .find(|(fact, _)| project.try_sh(fact).code == 0)
            .map_or("running", |(_, stage)| stage);
        assert_eq!(reached, happened, "round {round}");
        project.sh("! grep -q OPEN ~/pr");
    }
}

#[test]
#[ignore = "slow"]
fn in_any_order_of_events_no_work_starts_without_a_live_approval() {
    let (project, mut random) = (gated("touch ~/ran", ""), fastrand::Rng::with_seed(8));
    let (mut live, mut starts) = (false, 0);
    for round in 0..40 {
        match random.u8(..5) {
            0 => _ = project.alfred("gate request p").exits(0),
            1 | 2 => live = project.alfred("gate approve p").code == 0,
            3 => live = project.alfred("gate cancel p").code != 0,
            _ => {
                live = project
                    .edit(PLAN, "It works", &format!("It works {round}"))
                    .read(PLAN)
                    .is_empty()
            }
        }
        project.alfred("dev").exits(if live { 1 } else { 4 });
        assert_eq!(project.try_sh("rm ~/ran").code == 0, live, "round {round}");
        starts += usize::from(live);
    }
    assert!(starts > 0);
}
