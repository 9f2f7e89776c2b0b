//! The presets, against stand-ins that answer as the clients do.

use crate::support::*;

fn with_client(preset: &str, script: &str) -> Project {
    let project = Project::planned(STEPS, DONE);
    project.program("client", &format!("echo \"$ALFRED_ATTEMPT $*\" >> ~/calls\n{script}"));
    project.config(&format!("[agent]\npreset = '{preset}'\nprogram = 'client'\nmodel = 'm'\nargs = ['--extra']\nbackoff = '5ms'"));
    project
}

fn claude_says(fields: &str) -> String {
    format!(r#"echo '{{"type": "result", "subtype": "success", {fields}}}'"#)
}

#[test]
fn outcomes_come_from_structured_errors() {
    let claude = |fields: &str| claude_says(&format!(r#""is_error": true, {fields}"#)) + "; exit 1";
    let codex = |message: &str| {
        format!(r#"echo '{{"type": "turn.failed", "error": {{"message": "{message}"}}}}'; exit 1"#)
    };
    let gemini = |code: i32| {
        format!(
            r#"echo '[ERROR] {{"error": {{"message": "no", "code": {code}}}}}' >&2; exit {}"#,
            code % 256
        )
    };
    let cases = [
        ("claude", claude(r#""api_error_status": 429, "result": "API Error""#), "quota", 4),
        (
            "claude",
            claude(r#""api_error_status": 400, "result": "Credit balance is too low""#),
            "quota",
            1,
        ),
        ("claude", claude(r#""result": "Not logged in""#), "login", 1),
        ("claude", "echo bad flag >&2; exit 1".into(), "agent", 1),
        ("codex", codex("You’ve hit your usage limit."), "quota", 1),
        ("codex", codex("unexpected status 401"), "login", 1),
        ("gemini", gemini(429), "quota", 4),
        ("gemini", gemini(41), "login", 1),
    ];
    for (preset, script, code, calls) in cases {
        let project = with_client(preset, &script);
        assert_eq!(
            project.json("dev", if code == "agent" { 2 } else { 4 })["error"]["code"],
            code,
            "{script}"
        );
        assert_eq!(
            project
                .calls()
                .iter()
                .filter(|call| call.starts_with("1 ") && call.contains("--model m --extra"))
                .count(),
            calls,
            "{script}"
        );
    }
}

#[test]
fn prose_about_limits_is_no_limit_and_cost_is_counted_and_capped() {
    let worked = claude_says(
        r#""is_error": false, "result": "Fixed the usage limit, 429 and quota bug", "total_cost_usd": 0.5, "usage": {"input_tokens": 7}"#,
    );
    let project = with_client("claude", &format!("{HONEST}; {worked}"));
    project
        .alfred("dev --max-cost 0.5")
        .exits(1)
        .says("--max-cost")
        .says("7 tokens in, 0 out, $0.5000");
    assert_eq!(project.json("dev", 0)["usage"]["cost_usd"], 0.5);
}

#[test]
#[ignore = "slow"]
fn wait_sits_a_quota_out_and_max_time_stops_cleanly() {
    let quota = claude_says(r#""is_error": true, "result": "You have hit your session limit""#);
    with_client(
        "claude",
        &format!("[ $(wc -l < ~/calls) -gt 5 ] || {{ {quota}; exit 1; }}; {HONEST}"),
    )
    .alfred("dev --wait")
    .exits(0);
    Project::with_agent("touch half; sleep 600")
        .alfred("dev --max-time 2s")
        .exits(1)
        .says("--max-time")
        .says("saved as");
}

#[test]
fn a_drafted_plan_is_held_to_plan_check() {
    let project = Project::new();
    project
        .write("../good", &plan_text(STEPS, DONE))
        .write("../bad", &plan_text(STEPS, "- `true`"));
    project.role("agent", "echo 'Here:'; echo '```markdown'; if grep -q 'cannot fail' ~/prompt-plan-2; then cat ~/good; else cat ~/bad; fi; echo '```'");
    let plan = project.json("plan new --agent agent 'two files'", 0)["plan"].take();
    assert_eq!(
        project.read(plan["path"].as_str().unwrap()),
        plan_text(STEPS, DONE).replace("in-progress", "planning")
            + "\n## Request\n\n```text\ntwo files\n```\n"
    );
    project
        .role("agent", "cat ~/bad")
        .alfred("plan new --agent agent more")
        .exits(1)
        .says("cannot fail");
}

/// The standard plan, with these scripts as the agent and its fallbacks.
fn with_fallbacks(scripts: &[&str]) -> Project {
    let project = Project::planned(STEPS, DONE);
    for (rank, script) in scripts.iter().enumerate() {
        let note =
            format!("echo {rank}$ALFRED_STEP >> ~/calls; cat > ~/prompt-{rank}-$ALFRED_ATTEMPT");
        let table = if rank == 0 { "[agent]" } else { "[[agent.fallback]]" };
        project.program(&format!("agent{rank}"), &format!("{note}\n{script}"));
        project.config(&format!("{table}\ncommand = 'agent{rank}'\nbackoff = '1ms'"));
    }
    project
}

#[test]
fn a_fallback_starts_a_step_afresh_once_its_attempts_are_used_up() {
    let cheap = "case $ALFRED_STEP in S1) echo $ALFRED_ATTEMPT | tee mess > a.txt;; S2) echo B > b.txt;; esac";
    let project = with_fallbacks(&[cheap, HONEST]);
    let steps = &project.json("dev", 0)["plans"][0]["steps"];
    assert_eq!([column(steps, "agent"), column(steps, "attempts")], ["agent1 agent0", "4 1"]);
    assert_eq!(project.calls().join(" "), "0S1 0S1 0S1 1S1 0S2");
    assert!(project.read("../prompt-1-1").contains("grep -q A a.txt"));
    assert!(project.read("../prompt-1-1").contains("Another agent tried this"));
    assert_eq!(project.sh("git ls-files mess; git for-each-ref refs/alfred/saved | wc -l"), "1");
    project.alfred("report").exits(0).says("4 attempts");

    let project = with_fallbacks(&[cheap, cheap]);
    project.alfred("dev").exits(1).says("agent1 takes over").says("S1 failed after 3 attempts");
    assert_eq!(project.calls().len(), 6);
    project.alfred("dev --agent agent0").exits(1).never_says("takes over");
}

#[test]
#[ignore = "slow"]
fn a_fallback_takes_over_for_the_rest_of_the_run_from_an_agent_that_is_not_available() {
    let project = with_fallbacks(&["exit 75", "exit 75", HONEST]);
    project.alfred("dev --wait").exits(0).says("agent2 takes over");
    assert_eq!(project.calls().join(" "), "0S1 0S1 0S1 0S1 1S1 1S1 1S1 1S1 2S1 2S2");
    assert_eq!(with_fallbacks(&["exit 75", "exit 75"]).json("dev", 4)["error"]["code"], "quota");

    // It is not blamed for the attempts that the first had used.
    let tiring = "[ $ALFRED_ATTEMPT -lt 3 ] || exit 75; echo $ALFRED_ATTEMPT > a.txt";
    let second_time = format!(
        "echo 1 > a.txt; [ ! -e ~/again ] || {{ echo A > a.txt; {HONEST}; }}; touch ~/again"
    );
    with_fallbacks(&[tiring, &second_time]).alfred("dev").exits(0);

    let project = with_fallbacks(&[HONEST]);
    project.config("[[agent.fallback]]\npreset = 'opencode'\nprogram = 'not-there'");
    project.alfred("doctor").exits(1).says("'not-there' is not installed");
}
