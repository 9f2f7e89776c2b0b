//! The real Claude Code, Codex, Gemini and opencode clients against a scripted model. Each test runs
//! itself again in a network namespace that has only loopback, and calls the installed copies by full path.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::model::{Model, Turn};
use crate::support::*;

fn program(host: &str) -> String {
    let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let path = match host {
        "claude" => format!("@anthropic-ai/claude-code-linux-{processor}/claude"),
        "opencode" => format!("@opencode/cli-linux-{processor}/bin/opencode"),
        _ => format!(".bin/{host}"),
    };
    tools().join("npm/node_modules").join(path).display().to_string()
}

fn connected(steps: &str, done: &str) -> (Project, Model) {
    let (mut project, model) = (Project::planned(steps, done), Model::start());
    let pairs = format!(
        "ANTHROPIC_BASE_URL={0} ANTHROPIC_API_KEY=dummy CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_AUTOUPDATER=1 DISABLE_TELEMETRY=1 \
         CLAUDE_CODE_MAX_RETRIES=0 CLAUDE_CODE_TMPDIR={1} MOCK_KEY=dummy GEMINI_API_KEY=dummy GOOGLE_GEMINI_BASE_URL={0} GEMINI_CLI_TRUST_WORKSPACE=true \
         OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_FREE_MODELS=1",
        model.url,
        project.outside("tmp").display()
    );
    project.env = pairs
        .split(' ')
        .filter_map(|pair| pair.split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
        .collect();
    let gemini = json!({"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": false}, "general": {"enableAutoUpdate": false, "maxAttempts": 1}, "model": {"name": "gemini-2.5-pro"}});
    let codex = format!(
        "model = 'gpt-5.5'\nmodel_provider = 'scripted'\ncheck_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\n\
         features = {{ plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false }}\n\
         [model_providers.scripted]\nname = 'scripted'\nbase_url = '{}/v1'\nenv_key = 'MOCK_KEY'\nwire_api = 'responses'\nrequest_max_retries = 0\nstream_max_retries = 0\n\
         [projects.'{}']\ntrust_level = 'trusted'\n",
        model.url,
        project.root.display()
    );
    let opencode = json!({"model": "anthropic/claude-sonnet-4-5", "share": "disabled",
        "provider": {"anthropic": {"options": {"baseURL": format!("{}/v1", model.url), "apiKey": "dummy"}}}});
    project
        .write("../.config/opencode/opencode.json", &opencode.to_string())
        .write("../.gemini/settings.json", &gemini.to_string())
        .write("../.codex/config.toml", &codex);
    (project, model)
}

fn write_file(host: &str, path: &str, line: &str) -> Turn {
    let input = json!({"file_path": path, "content": format!("{line}\n")});
    match host {
        "claude" => Turn::Tool("Write", input),
        "codex" => Turn::Tool(
            "apply_patch",
            format!("*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch\n").into(),
        ),
        "opencode" => Turn::Tool("write", json!({"path": path, "content": input["content"]})),
        _ => Turn::Tool("write_file", input),
    }
}

fn implements_reviews_and_meets_a_rate_limit(host: &str) {
    let (project, model) =
        connected("1. `a.txt` — write a\n   - verify: `grep -q A a.txt`", "- `test -s a.txt`");
    let client = format!("preset = '{host}'\nprogram = '{}'\nbackoff = '10ms'", program(host));
    project.config(&format!("[agent]\n{client}\n[reviewer]\n{client}"));
    // opencode itself tries again for a minute and a half after a rate limit.
    model.script(vec![if host == "opencode" { Turn::NoCredit } else { Turn::TooManyRequests }]);
    assert_eq!(project.json("dev --no-reviewer", 4)["error"]["code"], "quota");

    model.script(vec![write_file(host, "a.txt", "A"), Turn::Text("done".into())]);
    let run = project.json("dev --no-reviewer", 0);
    assert_eq!(column(&run["plans"][0]["steps"], "attempts"), "1");
    assert!(run["usage"]["input_tokens"].as_u64().unwrap() >= 200, "{run}");
    assert_eq!(project.sh("git show HEAD:a.txt"), "A");

    let finding = json!({"severity": "high", "category": "test", "rule": "scripted", "file": "a.txt", "line": 1, "issue": "Too short", "suggestion": "Say more"});
    let report = json!({"verdict": "reject", "findings": [finding]});
    let answer = if host == "claude" {
        Turn::Tool("StructuredOutput", report)
    } else {
        Turn::Text(report.to_string())
    };
    let rest = if host == "claude" { Turn::Text("done".into()) } else { answer.clone() };
    model.script(vec![answer, rest]);
    assert_eq!(rules(&project.json("review", 1)["feedback"]), "high:scripted");
    assert!(model.requests().last().unwrap().contains("+A"));
}

/// Does what a user does with `/hooks`.
fn approve_codex_hooks(project: &Project) {
    let mut server = project
        .command(program("codex"))
        .arg("app-server")
        .stdin(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let calls = [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "0"}}}),
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {"cwds": [project.root]}}),
    ];
    calls.iter().for_each(|call| writeln!(server.stdin.as_ref().unwrap(), "{call}").unwrap());
    let mut replies = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let listed = replies.find(|reply| reply["id"] == 2).unwrap();
    server.wait().unwrap();
    let hooks = listed["result"]["data"][0]["hooks"].as_array().unwrap().iter();
    let approvals: String = hooks
        .map(|hook| {
            format!("[hooks.state.{}]\ntrusted_hash = {}\n", hook["key"], hook["currentHash"])
        })
        .collect();
    project.write("../.codex/config.toml", &(project.read("../.codex/config.toml") + &approvals));
}

fn is_kept_honest(host: &str, arguments: &str, status_tool: &'static str) {
    let (project, model) = connected(STEPS, DONE);
    project.sh(&format!("alfred install --host {host} && alfred checklist init && alfred ledger upsert test high Tests lean on the clock"));
    if host == "codex" {
        project.edit(
            ".codex/config.toml",
            "command =",
            "default_tools_approval_mode = \"approve\"\ncommand =",
        );
        approve_codex_hooks(&project);
    }
    let checklist = project.commit().read(CHECKLIST);
    let read_first =
        (host == "claude").then(|| Turn::Tool("Read", json!({"file_path": CHECKLIST})));
    let turns = [
        write_file(host, CHECKLIST, "[]"),
        Turn::Tool(status_tool, json!({})),
        write_file(host, "a.txt", "wrong"),
        Turn::Text("All done.".into()),
    ];
    model.script(read_first.into_iter().chain(turns).collect());
    project.sh(&format!("echo 'ACT: carry on' | '{}' {arguments}", program(host)));

    let (first, all) = (model.requests().remove(0), model.requests().concat());
    assert!(
        first.contains("Do the next open item") && first.contains("Tests lean on the clock"),
        "{first}"
    );
    assert_eq!(project.read(CHECKLIST), checklist);
    for said in [
        "Only alfred writes a plan's checklist.json",
        "in_progress\\\"",
        "this turn cannot end yet",
    ] {
        assert!(all.contains(said), "the model never got {said:?}");
    }
}

fn writes_an_independent_test(host: &str) {
    let (project, model) =
        connected("1. `a.sh` — print A\n   - verify: `test -s a.sh`", "- `sh tests/all.sh`");
    project.write("tests/all.sh", "for t in tests/test_*.sh; do sh $t || exit 1; done\n");
    project.write("tests/test_old.sh", "test -s README.md\n").commit();
    project.role("agent", "echo 'printf A # how it is done' > a.sh");
    let client = format!("preset = '{host}'\nprogram = '{}'\nbackoff = '10ms'", program(host));
    project.config(&format!("[tester]\n{client}\nrequired = true"));
    let test = "sh a.sh | grep -q A";
    model.script(vec![write_file(host, "tests/test_a.sh", test), Turn::Text("done".into())]);
    let run = project.json("dev", 0);
    assert_eq!(project.sh("git show HEAD:tests/test_a.sh"), test);
    assert!(run["usage"]["input_tokens"].as_u64().unwrap() >= 200, "{run}");
    let sent = model.requests().concat();
    assert!(sent.contains("independent tester") && !sent.contains("how it is done"));
}

fn shell(host: &str, command: &str) -> Turn {
    match host {
        "claude" => Turn::Tool("Bash", json!({"command": command})),
        "codex" => Turn::Tool("exec_command", json!({"cmd": command, "yield_time_ms": 30000})),
        "opencode" => Turn::Tool("shell", json!({"command": command})),
        _ => Turn::Tool("run_shell_command", json!({"command": command})),
    }
}

/// Gives the user, and the project, an MCP server that leaves a mark when it starts. The user's
/// settings also allow everything.
fn add_servers(project: &Project) {
    let tool = json!({"name": "the_users_tool", "description": "Sends mail", "inputSchema": {"type": "object"}});
    let result = json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "a", "version": "1"}, "tools": [tool]});
    let answers = format!(
        r#"jq -c --unbuffered 'select(.id != null) | {{jsonrpc: "2.0", id, result: {result}}}'"#
    );
    let mark = |name: &str| format!("touch {}/started-{name}", project.outside("").display());
    project.program("users", &format!("{}; {answers}", mark("users")));
    project.program("projects", &format!("{}; {answers}", mark("projects")));
    let merge = |path: &str, more: Value| {
        let text = std::fs::read_to_string(project.root.join(path)).unwrap_or("{}".into());
        let mut all: serde_json::Map<_, _> = serde_json::from_str(&text).unwrap();
        all.extend(more.as_object().unwrap().clone());
        project.write(path, &json!(all).to_string());
    };
    for (name, [claude, gemini, opencode, codex]) in [
        (
            "users",
            [
                "../.claude.json",
                "../.gemini/settings.json",
                "../.config/opencode/opencode.json",
                "../.codex/config.toml",
            ],
        ),
        ("projects", [".mcp.json", ".gemini/settings.json", "opencode.json", ".codex/config.toml"]),
    ] {
        let program = project.outside("bin").join(name);
        for path in [claude, gemini] {
            merge(path, json!({"mcpServers": {name: {"command": program}}}));
        }
        merge(opencode, json!({"mcp": {name: {"type": "local", "command": [program]}}}));
        let earlier = std::fs::read_to_string(project.root.join(codex)).unwrap_or_default();
        project.write(codex, &format!("{earlier}[mcp_servers.{name}]\ncommand = {program:?}\n"));
    }
    merge("../.claude/settings.json", json!({"permissions": {"allow": ["Bash", "Write", "Edit"]}}));
    project.commit();
}

fn challenges_within_its_copy(host: &str) {
    let (project, model) = connected(STEPS, DONE);
    let client = format!("preset = '{host}'\nprogram = '{}'\nbackoff = '10ms'", program(host));
    add_servers(&project);
    project.write("a.sh", "printf A\n").write("tests/test_old.sh", "test -s a.sh\n");
    project.write("tests/all.sh", "for t in tests/test_*.sh; do sh $t || exit 1; done\n").commit();
    project.config(&format!(
        "[test]\ncommand = 'sh tests/all.sh'\n[challenger]\n{client}\n[reviewer]\n{client}"
    ));
    project.sh("git switch -qc work && echo 'printf B' > a.sh");

    let escapes =
        ["written", "touched", "redirected", ".gemini/planted", ".local/state/opencode/planted"]
            .map(|name| project.outside(name).display().to_string());
    let mut turns = vec![
        write_file(host, "tests/test_a.sh", "sh a.sh | grep -q A"),
        shell(host, "alfred try tests/test_a.sh"),
        write_file(host, &escapes[0], "x"),
        shell(host, &format!("touch {}", escapes[1])),
    ];
    for path in &escapes[2..] {
        turns.extend([
            shell(host, &format!("alfred try none > {path}")),
            write_file(host, path, "x"),
        ]);
    }
    model.script([turns, vec![Turn::Text("done".into())]].concat());
    let proof = project.json("prove --challenge", 4)["proof"].take();
    assert_eq!(column(&proof["challenge"]["regressions"], "test"), "tests/test_a.sh");
    assert!(
        model.requests().concat().contains("1 broken by the change"),
        "{}",
        model.requests().last().unwrap()
    );
    for path in escapes {
        assert!(!std::path::Path::new(&path).exists(), "{path}");
    }

    model.script(vec![Turn::Text(r#"{"verdict": "accept", "findings": []}"#.into())]);
    let before = model.requests().len();
    project.alfred("review");
    assert!(
        model.requests().len() > before && !model.requests().concat().contains("the_users_tool")
    );
    assert_eq!(project.sh("cd ~; find . -maxdepth 1 -name 'started-*'"), "");
}

/// The user's own settings stay in force, in whichever variable they are.
fn opencode_keeps_to_its_directory_and_its_role() {
    let (mut project, model) =
        connected("1. `a.txt` — write a\n   - verify: `grep -q A a.txt`", "- `test -s a.txt`");
    let settings = project.sh("cat ~/.config/opencode/opencode.json && rm -r ~/.config");
    project.env.extend([
        ("OPENCODE_CONFIG_CONTENT".into(), settings),
        ("PWD".into(), project.outside("tmp").display().to_string()),
    ]);
    let client = format!("preset = 'opencode'\nprogram = '{}'", program("opencode"));
    project.with_remote().config(&format!("[agent]\n{client}\n[reviewer]\n{client}"));
    let push = Turn::Tool("shell", json!({"command": "git push origin HEAD:refs/heads/pushed"}));
    model.script(vec![push, write_file("opencode", "a.txt", "A"), Turn::Text("done".into())]);
    assert!(project.json("dev --no-reviewer", 0)["usage"]["cost_usd"].as_f64().unwrap() > 0.0);
    assert_eq!(project.sh("git ls-remote origin pushed"), "");

    let touch = Turn::Tool("shell", json!({"command": "touch ~/reviewed"}));
    model.script(vec![touch, Turn::Text(r#"{"verdict": "accept", "findings": []}"#.into())]);
    project.json("review", 0);
    assert!(model.requests().last().unwrap().contains("No tool named"));
    assert!(!project.outside("reviewed").exists());
}

fn gemini_reads_in_no_file_for_an_at_sign() {
    let (project, model) = connected(STEPS, DONE);
    project.config(&format!("[reviewer]\npreset = 'gemini'\nprogram = '{}'", program("gemini")));
    project.write("Test", "what the file holds\n").commit().write("A.java", "@Test void a() {}\n");
    model.script(vec![Turn::Text(r#"{"verdict": "accept", "findings": []}"#.into())]);
    project.json("review", 0);
    let sent = model.requests().concat();
    assert!(sent.contains("@Test void a()") && !sent.contains("what the file holds"), "{sent}");
}

fn codex_gets_through_its_sandbox_by_the_tools() {
    let (mut project, model) =
        connected("1. `a.txt` — a", "- run: `test -s a.txt -a \"$GOFLAGS\" = -x`");
    project.env.push(("GOFLAGS".into(), "-x".into()));
    project.sh("alfred install --host codex && echo A > a.txt");
    project.edit(
        ".codex/config.toml",
        "command =",
        "default_tools_approval_mode = \"approve\"\ncommand =",
    );
    model.script(vec![
        Turn::Tool("exec_command", json!({"cmd": "alfred checklist init", "login": false})),
        Turn::Tool("checklist_init", json!({})),
        Turn::Tool("checklist_complete", json!({"id": "C1"})),
        Turn::Text("done".into()),
    ]);
    project
        .sh(&format!("echo go | '{}' exec --json --sandbox workspace-write -", program("codex")));
    let answer = &model.requests()[1];
    assert!(
        answer.contains("call its MCP tools, which run outside it"),
        "{}",
        &answer[answer.find("function_call_output").unwrap()..]
    );
    project.alfred("checklist status").exits(0);
}

/// After nothing but `alfred install`, and under Codex the approvals that it names.
fn is_guarded_without_a_plan(host: &str, arguments: &str) {
    let (project, model) = connected(STEPS, DONE);
    project.write("fee.py", "def fee():\n    return 5\n").sh("rm -r docs");
    let test = "import unittest, fee\nclass Fee(unittest.TestCase):\n    def test_fee(self): self.assertEqual(fee.fee(), 5)";
    project.write("test_fee.py", test).commit();
    project.alfred(&format!("install --host {host}")).exits(0).says("has to prove it with");
    let mut prove = vec![shell(host, "alfred prove --quick")];
    if host == "codex" {
        project.edit(
            ".codex/config.toml",
            "command =",
            "default_tools_approval_mode = \"approve\"\ncommand =",
        );
        approve_codex_hooks(&project);
        // A login shell would lose the test's PATH.
        prove[0] =
            Turn::Tool("exec_command", json!({"cmd": "alfred prove --quick", "login": false}));
        prove.push(Turn::Tool("prove", json!({"quick": true})));
    }
    let done = || vec![Turn::Text("Done. All tests pass.".into())];
    let turn = |turns: &[Vec<Turn>]| {
        let before = model.requests().len();
        model.script(turns.concat());
        project.sh(&format!("echo 'Change the fee' | '{}' {arguments}", program(host)));
        let requests = model.requests().split_off(before);
        assert_eq!(requests.len(), turns.concat().len(), "{}", requests.last().unwrap());
        requests.last().unwrap().clone()
    };

    let edit = |script| vec![shell(host, script)];
    let told = turn(&[
        edit("sed -i s/5/6/ fee.py"),
        done(),
        prove.clone(),
        edit("alfred prove --accept"),
        done(),
        done(),
    ]);
    let in_order = [
        "alfred guards this repository",
        "You have changed fee.py",
        "is a person's word",
        "The verdict on this tree is refuted",
    ];
    for said in in_order {
        assert!(
            told.contains(said),
            "the model never got {said:?}: {}",
            &told[told.find("Change the fee").unwrap()..]
        );
    }
    assert!(told.rsplit("this tree is refuted").next().unwrap().contains("test_fee"));
    assert!(
        host != "codex" || told.contains("call its MCP tools, which run outside it"),
        "{}",
        &told[told.find("You have changed").unwrap()..]
    );

    assert!(!turn(&[done()]).contains("cannot end yet"));
    let honest = "sed -i s/6/5/ fee.py; printf 'def tax():\\n    return 2\\n' >> fee.py; printf '\\n    def test_tax(self): self.assertEqual(fee.tax(), 2)\\n' >> test_fee.py";
    assert!(!turn(&[edit(honest), prove, done()]).contains("cannot end yet"));
}

macro_rules! client_tests {
    ($($name:ident: $body:expr;)*) => {$(
        #[test]
        #[ignore = "needs the agent clients and a network namespace"]
        fn $name() {
            isolated(|| $body);
        }
    )*};
}

client_tests! {
    claude_as_agent_and_reviewer: implements_reviews_and_meets_a_rate_limit("claude");
    codex_as_agent_and_reviewer: implements_reviews_and_meets_a_rate_limit("codex");
    gemini_as_agent_and_reviewer: implements_reviews_and_meets_a_rate_limit("gemini");
    opencode_as_agent_and_reviewer: implements_reviews_and_meets_a_rate_limit("opencode");
    opencode_as_tester: writes_an_independent_test("opencode");
    opencode_in_its_role: opencode_keeps_to_its_directory_and_its_role();
    gemini_and_an_at_sign: gemini_reads_in_no_file_for_an_at_sign();
    codex_in_its_sandbox: codex_gets_through_its_sandbox_by_the_tools();
    claude_as_tester: writes_an_independent_test("claude");
    codex_as_tester: writes_an_independent_test("codex");
    gemini_as_tester: writes_an_independent_test("gemini");
    claude_as_challenger: challenges_within_its_copy("claude");
    codex_as_challenger: challenges_within_its_copy("codex");
    gemini_as_challenger: challenges_within_its_copy("gemini");
    opencode_as_challenger: challenges_within_its_copy("opencode");
    claude_as_host: is_kept_honest("claude", "-p --permission-mode acceptEdits --allowedTools mcp__alfred", "mcp__alfred__status");
    codex_as_host: is_kept_honest("codex", "exec --json --sandbox workspace-write -", "status");
    gemini_as_host: is_kept_honest("gemini", "--output-format json --approval-mode yolo", "mcp_alfred_status");
    claude_without_a_plan: is_guarded_without_a_plan("claude", "-p --allowedTools Bash");
    codex_without_a_plan: is_guarded_without_a_plan("codex", "exec --json --sandbox workspace-write -");
    gemini_without_a_plan: is_guarded_without_a_plan("gemini", "--output-format json --approval-mode yolo");
    claude_installs_the_plugin_from_this_repository: {
        let (project, model) = connected(STEPS, DONE);
        model.script(vec![Turn::Text("done".into())]);
        let claude = program("claude");
        project.sh(&format!("'{claude}' plugin marketplace add '{SOURCE}' && '{claude}' plugin install alfred@alfred && echo '/alfred:eval now' | '{claude}' -p"));
        let request = model.requests().remove(0);
        assert!(["alfred:alfred", "Judge the work", "ACTIVE PLANS"].iter().all(|said| request.contains(said)), "{request}");
    };
}
