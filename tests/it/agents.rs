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
    );
    project
        .role("agent", "cat ~/bad")
        .alfred("plan new --agent agent more")
        .exits(1)
        .says("cannot fail");
}
