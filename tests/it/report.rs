//! `alfred report`, in each of its forms.

use pulldown_cmark::{Event, Options, Parser, Tag};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::requirements::{WORK, cart};
use crate::support::*;

/// Markup of every kind, in a line that is too long for a phone.
const HOSTILE: &str = "<script>alert(1)</script><img src=x> ![a](b) **loud** @team \u{202e}\u{1b}[31m wwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwww";

fn first(project: &Project) -> Value {
    project.json("report", 0)["reports"][0].take()
}

/// A run that is validated, and leaves something of each kind to look at.
fn eventful() -> Project {
    let project = cart("");
    let more = "sed -i 's/sum(prices)/sum(prices) + 1/' cart.py; sed -i 's/== 3/== 4/' tests/test_total.py\n\
        printf 'def fee(cents):\\n    return cents // 10\\n' >> cart.py; echo 'x = 1' > stray.py; echo 'I am not sure that fees round down.'";
    project.role("agent", &format!("[ $ALFRED_ROLE = repair ] || {{ {WORK}; {more}; }}"));
    let finding = json!({"severity": "medium", "rule": "regression", "file": "cart.py", "line": 2, "issue": "Every total is a cent too high"});
    project.role(
        "reviewer",
        &format!("echo '{}'", json!({"verdict": "accept", "findings": [finding]})),
    );
    project
}

/// A run in which the plan, the agent, a file and a failing check all say [`HOSTILE`] and a secret.
fn hostile() -> Project {
    let steps =
        format!("1. `a.txt` — {}\n   - verify: `grep -q A a.txt`", HOSTILE.replace('\u{1b}', ""));
    let project = Project::planned(&steps, "- `cat ~/hostile; test -e ~/fine`");
    project.write("../hostile", &format!("{HOSTILE} {}\n```\n# loud\n", token()));
    project.edit(PLAN, "It works.", &format!("- Show {}", HOSTILE.replace('\u{1b}', ""))).commit();
    project.role("agent", "{ echo A; sed 's/ghp_.*//' ~/hostile; } > a.txt; echo x > '<b>*x*.txt'; sed 's/^/ALFRED-DOUBT: /' ~/hostile");
    project.alfred("dev").exits(1);
    project
}

#[test]
#[ignore = "needs pytest"]
fn what_needs_a_person_comes_first_and_dev_ends_with_it() {
    let project = eventful();
    let out = project.alfred("dev").exits(0);
    let ending = out.stdout.split_once("What needs a person").unwrap().1;
    let text = project.alfred("report").exits(0).stdout;
    for said in [
        "-    assert cart.total([1, 2]) == 3",
        "R2 has no test",
        "no test calls `fee`",
        "a cent too high",
        "fees round down",
        "outside the plan: stray.py",
    ] {
        assert!(ending.contains(said), "no {said:?} in:\n{ending}");
        assert_eq!(out.stdout.matches(said).count(), 1, "{said}");
        assert!(text.split_once("\nRequirements").unwrap().0.contains(said), "{said}");
    }
    let report = first(&project);
    assert_eq!(
        column(&report["attention"], "kind"),
        "changed_expectation untested_requirement untested_function gap doubt finding outside_the_plan"
    );
    let steps = column(&report["steps"], "id");
    assert!(steps.starts_with("S1 validate ") && steps.ends_with(" repair"), "{steps}");
    assert_eq!(report["requirements"][0]["tests"], json!(["tests/test_share.py::test_share"]));
    assert_eq!(project.json("report", 0)["proof"]["verdict"], "proved");
    project.alfred("status").says("alfred report p");
}

#[test]
#[ignore = "slow"]
fn it_can_be_read_during_a_run_after_a_kill_and_after_the_next() {
    let project =
        Project::with_agent(&format!("{HONEST}; [ $ALFRED_STEP = S1 ] || {{ {PAUSE}; }}"));
    project.alfred("report").exits(3).says("no run is recorded");
    let run = project.spawn("dev");
    project.wait_for("test -e ~/paused");
    let report = first(&project);
    assert_eq!(
        (&report["state"], &*column(&report["steps"], "state")),
        (&json!("running"), "done running")
    );
    signal(&run, Signal::KILL);
    project.sh("touch ~/go");
    Out::of(run);
    project.wait_for("alfred report | grep -q 'the run ended before its verdict'");
    assert_eq!(column(&first(&project)["steps"], "state"), "done interrupted");
    // A line that was cut short spoils no other.
    project.sh("printf '\\n{\"format\":1,\"at' >> .git/alfred/runs/*.jsonl");
    project.alfred("dev").exits(0);
    let report = first(&project);
    assert_eq!(column(&report["steps"], "state"), "done done done");
    assert_eq!((&report["state"], &report["attention"]), (&json!("validated"), &json!([])));
    project.write("a.txt", "A, and more\n");
    assert_eq!(column(&first(&project)["attention"], "kind"), "stale");
    project.sh("printf '\\n{\"format\":2}' >> .git/alfred/runs/*.jsonl");
    project.alfred("report").exits(2).says("has format 2").says("upgrade alfred");
}

#[test]
fn a_failed_run_has_its_cause_its_attempts_and_its_cost() {
    let project = Project::planned(STEPS, DONE);
    let answer = json!({"type": "result", "subtype": "success", "result": "Done.", "total_cost_usd": 0.25, "usage": {"input_tokens": 9, "output_tokens": 1}});
    project.program(
        "claude",
        &format!("cat > /dev/null; echo $ALFRED_ATTEMPT > a.txt; echo '{answer}'"),
    );
    project.config("[agent]\npreset = 'claude'").alfred("dev").exits(1);
    let out = project.alfred("report").exits(0).says("stopped: S1 failed after 3 attempts");
    out.says(" 3 attempts, ")
        .says(", $0.75)")
        .says("no agent    S2")
        .says("has not been judged yet");
}

#[test]
fn a_step_that_changed_nothing_is_named() {
    let project = Project::planned(
        &format!("{STEPS}\n3. Tell the others\n   - verify: `test -e ~/told`"),
        DONE,
    );
    project.role(
        "agent",
        &format!("{HONEST}; [ $ALFRED_STEP != S3 ] || {{ touch ~/told; echo 'Told them.'; }}"),
    );
    project
        .alfred("dev")
        .exits(0)
        .says("empty step: S3 (Tell the others) changed nothing")
        .says("| Told them.");
}

fn batch() -> Project {
    let project = Project::with_agent(HONEST);
    let failing =
        plan_text("1. `c.txt` — write c\n   - verify: `test -s c.txt`", "- `test -s c.txt`");
    project.write("docs/plans/q/plan.md", &failing.replace("The work", "The other")).commit();
    project.alfred("dev --all").exits(1);
    project
}

#[test]
#[ignore = "slow"]
fn a_batch_is_reported_whole_and_each_of_its_plans_by_name() {
    let project = batch();
    assert_eq!(column(&project.json("report", 0)["reports"], "title"), "The work The other");
    project
        .alfred("report")
        .says("2 plans\n  validated   The work\n")
        .says("The other (1 to look at)");
    assert_eq!(column(&project.json("report q", 0)["reports"], "plan"), "q");
}

#[test]
fn a_plan_in_its_own_worktree_is_reported_from_the_users_checkout() {
    let project = Project::with_agent(HONEST);
    project.alfred("dev --worktree").exits(0);
    for args in ["report", "report p"] {
        project.alfred(args).exits(0).says("validated on alfred/p").never_says("stale");
    }
}

#[test]
#[ignore = "slow"]
fn a_branch_that_prove_judged_has_a_report() {
    let project = crate::prove::fixed_shop();
    project.sh("git switch -qc work; echo 'pub fn fee() -> u32 { 5 + 5 }' >> src/lib.rs; git commit -qam 'Fix the last day'");
    project.alfred("prove").exits(0);
    project
        .alfred("report")
        .exits(0)
        .says("The change on work")
        .says("untested function: no test calls `fee`")
        .says("last_day");
    project.alfred("report --markdown").says("**Why:** Fix the last day");
    project.sh("git switch -qc other");
    project.alfred("report").exits(3);
}

/// Fails on any markup but headings, lists, emphasis and code of the report's own.
#[track_caller]
fn assert_stays_text(markdown: &str) {
    let mut is_in_markup = false;
    for event in Parser::new_ext(markdown, Options::all()) {
        match event {
            Event::Html(html) if html.starts_with("<!-- ") => {}
            Event::Html(_)
            | Event::InlineHtml(_)
            | Event::Start(Tag::Image { .. } | Tag::Link { .. }) => {
                panic!("{event:?} in:\n{markdown}")
            }
            Event::Start(Tag::Strong | Tag::Heading { .. }) => is_in_markup = true,
            Event::Text(text) => assert!(!(is_in_markup && text.contains("loud")), "{markdown}"),
            _ => is_in_markup = false,
        }
    }
}

#[test]
fn what_others_wrote_stays_text_and_secrets_stay_masked() {
    let project = hostile();
    project.alfred("report --html ../page.html").exits(0);
    let forms = ["report -v", "report --markdown", "report --json"]
        .map(|args| project.alfred(args).exits(0).stdout);
    for form in forms
        .iter()
        .chain([&project.read("../page.html"), &project.sh("cat .git/alfred/{runs,judgements}/*")])
    {
        assert!(form.contains("alert(1)") && !form.contains(&token()), "{form}");
    }
    for form in forms.iter().chain([&project.read("../page.html")]) {
        assert!(!form.contains(['\u{1b}', '\u{202e}']));
    }
    assert!(forms[0].lines().all(|line| line.chars().count() <= 80), "{}", forms[0]);
    assert!(forms[0].contains("doubt in S1: <script>"), "{}", forms[0]);
    assert_stays_text(&forms[1]);
    assert!(!project.read("../page.html").contains("<script"));
}

#[test]
#[ignore = "slow"]
fn it_is_the_body_of_the_pull_request_and_every_merge_brings_that_up_to_date() {
    let project = Project::with_agent(&format!("{HONEST}; echo 'ALFRED-DOUBT: is <b> right?'"));
    project.with_remote().alfred("dev").exits(0);
    project.alfred("merge --pr").exits(0);
    let body = project.read("../pr-body");
    assert!(body.contains(project.alfred("report --markdown").stdout.trim_end()));
    assert!(body.contains("## The work\n\n**Why:** It works.\n\n**Result:** validated"), "{body}");
    assert_stays_text(&body);

    project.write("../pr-body", &format!("Look at this first.\n{body}Thanks!\n"));
    project.write("c.txt", "C\n").commit().alfred("validate").exits(0);
    project.alfred("merge --pr").exits(0);
    let body = project.read("../pr-body");
    assert!(
        body.starts_with("Look at this first.\n<!--") && body.ends_with("-->\nThanks!\n"),
        "{body}"
    );
    assert_eq!(
        (body.matches("## The work").count(), body.matches("outside the plan:** c.txt").count()),
        (1, 1)
    );
}

#[test]
#[ignore = "slow"]
fn it_outlasts_the_merge_until_clean() {
    let project = Project::with_agent(HONEST);
    project.sh("alfred dev && alfred clean && alfred merge --local");
    project.alfred("report").exits(0).says("validated on alfred/p");
    project.alfred("clean").exits(0).says("the report on p");
    project.alfred("report").exits(3);
}

#[test]
fn it_opens_the_job_summary() {
    let mut project = Project::worked();
    let summary = project.outside("summary").display().to_string();
    project.env =
        vec![("GITHUB_ACTIONS".into(), "true".into()), ("GITHUB_STEP_SUMMARY".into(), summary)];
    project.write("c.txt", "C\n").alfred("validate --check").exits(0);
    let summary = project.read("../summary");
    assert!(
        summary.starts_with("## The work\n\n**Why:**")
            && summary.contains("outside the plan:** c.txt"),
        "{summary}"
    );
    project.alfred("report").exits(3);
}

/// What Chromium makes of the page in each view. `ALFRED_SCREENSHOTS` names a directory for pictures.
fn in_chromium(project: &Project, name: &str) -> Vec<Value> {
    project.alfred(&format!("report --html ../{name}.html")).exits(0);
    let (modules, pictures) =
        (tools().join("npm/node_modules"), std::env::var("ALFRED_SCREENSHOTS").unwrap_or_default());
    let looked = project.sh(&format!(
        "NODE_PATH='{}' node '{SOURCE}/benches/browser.cjs' ~/{name}.html {pictures}",
        modules.display()
    ));
    let views: Vec<Value> = serde_json::from_str(&looked).unwrap();
    for view in &views {
        let (what, tags) = (format!("{name}, {}", view["name"]), view["tags"].to_string());
        assert_eq!(view["requests"].as_array().unwrap().len(), 1, "{what}: {}", view["requests"]);
        assert_eq!((&view["complaints"], &view["overflow"]), (&json!([]), &json!(0)), "{what}");
        assert_eq!(view["isDark"], view["name"] == "dark", "{what}");
        assert!(view["contrast"].as_f64().unwrap() >= 4.5, "{what}: {}", view["contrast"]);
        assert!(!["script", "img", "\"b\""].iter().any(|tag| tags.contains(tag)), "{what}: {tags}");
    }
    views
}

#[test]
#[ignore = "needs Chromium and pytest"]
fn the_page_loads_nothing_and_reads_well_in_light_and_dark_and_on_a_phone() {
    let good = eventful();
    good.alfred("dev").exits(0);
    let view = in_chromium(&good, "good").remove(0);
    let (unfolded, all) = (view["unfolded"].as_str().unwrap(), view["text"].as_str().unwrap());
    assert!(unfolded.contains("== 3\t    assert cart.total([1, 2]) == 4"), "{unfolded}");
    assert!(
        all.contains("discount is held by tests/test_share.py::test_share")
            && all.contains("fee is called by no test")
    );
    assert!(all.contains("2 passed in") && !unfolded.contains("2 passed in"));

    let failed = in_chromium(&hostile(), "failed").remove(0);
    assert!(failed["unfolded"].as_str().unwrap().contains("<script>alert(1)</script><img src=x>"));
    assert!(in_chromium(&batch(), "batch")[0]["unfolded"].as_str().unwrap().starts_with("2 plans"));
}
