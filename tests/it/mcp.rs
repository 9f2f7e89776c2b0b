use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::*;

struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
    notices: Vec<Value>,
}

impl Client {
    fn connect(project: &Project) -> Self {
        let mut server = project.command(ALFRED).arg("mcp").stdin(Stdio::piped()).spawn().unwrap();
        let mut client = Self {
            replies: BufReader::new(server.stdout.take().unwrap()),
            server,
            notices: Vec::new(),
        };
        client.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}));
        client.send(json!({"method": "notifications/initialized"}));
        client
    }

    fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": 0, "method": method, "params": params}));
        loop {
            let mut message: Value =
                serde_json::from_str(&self.replies.by_ref().lines().next().unwrap().unwrap())
                    .unwrap();
            if message["id"] == 0 {
                return message["result"].take();
            }
            self.notices.push(message);
        }
    }

    fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.ask(
            "tools/call",
            json!({"name": name, "arguments": arguments, "_meta": {"progressToken": 1}}),
        )["structuredContent"]
            .take()
    }
}

#[test]
fn tools_give_what_json_gives_and_none_is_a_persons_word() {
    let project = Project::worked();
    let mut client = Client::connect(&project);
    let names = column(&client.ask("tools/list", json!({}))["tools"], "name");
    assert!(!["attest", "approve", "merge"].iter().any(|word| names.contains(word)), "{names}");
    assert_eq!(client.call("checklist_init", json!({"force": true}))["error"]["code"], "usage");
    for (tool, args) in [
        ("status", "status"),
        ("plan_check", "plan check"),
        ("checklist_init", "checklist init"),
        ("review", "review"),
        ("ledger_list", "ledger list"),
    ] {
        assert_eq!(client.call(tool, json!({})), project.json(args, 0));
    }
    for (tool, arguments) in [
        ("checklist_complete", json!({"id": "S1"})),
        ("checklist_verify", json!({})),
        ("validate", json!({})),
    ] {
        assert_eq!(client.call(tool, arguments)["ok"], true);
    }
    assert_eq!(client.notices[0]["params"]["message"], "S1: running grep -q A a.txt");
}

#[test]
fn parse_mode_gives_the_slash_commands_text() {
    let project = Project::new();
    project.sh("alfred install");
    let mut client = Client::connect(&project);
    let parsed = client.call("parse_mode", json!({"prompt": "실행: 다음"}));
    assert_eq!(
        (&parsed["mode"], &parsed["originalPrompt"], &parsed["warnings"]),
        (&json!("ACT"), &json!("다음"), &json!([]))
    );
    assert!(
        project.read(".claude/commands/alfred/act.md").contains(&format!(
            "---\n\n{}\n\n$ARGUMENTS",
            parsed["instructions"].as_str().unwrap()
        ))
    );
    let plain = client.call("parse_mode", json!({"prompt": "plan a trip"}));
    assert_eq!((&plain["mode"], plain["warnings"].as_array().unwrap().len()), (&json!("PLAN"), 1));
}

#[test]
fn a_cancelled_call_leaves_no_child() {
    let project = Project::planned("1. x", "- run: `echo $$ > ~/pid; exec sleep 600`");
    let mut client = Client::connect(&project);
    client.call("checklist_init", json!({}));
    client.send(
        json!({"id": "long", "method": "tools/call", "params": {"name": "checklist_verify"}}),
    );
    project.wait_for("test -s ~/pid");
    client.send(json!({"method": "notifications/cancelled", "params": {"requestId": "long"}}));
    project.wait_for_end("pid");
    assert_eq!(client.call("status", json!({}))["ok"], true);
    Out::of(client.server).exits(0);
}

#[test]
fn prove_and_try_are_tools_and_report_progress() {
    let project = crate::prove::fixed_shop();
    let mut client = Client::connect(&project);
    let proof = client.call("prove", json!({"kind": "fix"}))["proof"].take();
    assert_eq!(proof["tests"]["now_passing"], json!(["last_day"]));
    assert!(
        client.notices.iter().any(|it| it.to_string().contains("the new tests on the old code"))
    );
    project.write("tests/hunch.rs", "#[test]\nfn hunch() {\n    assert_eq!(1, 2);\n}\n");
    let tried = client.call("try", json!({"files": ["tests/hunch.rs"]}));
    assert_eq!((column(&tried["tests"], "outcome"), &tried["ok"]), ("fails".into(), &false.into()));
}

#[test]
fn a_request_with_a_cut_emoji_gets_its_answer() {
    let project = Project::new();
    let mut client = Client::connect(&project);
    let call = r#""method": "tools/call", "params": {"name": "parse_mode", "arguments": {"prompt": "ACT: \ud83d"}}"#;
    writeln!(client.server.stdin.as_ref().unwrap(), r#"{{"jsonrpc": "2.0", "id": 7, {call}}}"#)
        .unwrap();
    drop(client.server.stdin.take());
    let answer: Value =
        serde_json::from_str(&client.replies.lines().next().unwrap().unwrap()).unwrap();
    assert_eq!(
        [&answer["id"], &answer["result"]["structuredContent"]["ok"]],
        [&json!(7), &json!(true)]
    );
}
