//! Adds alfred's entries to a host's settings, or takes them out. Everything else stays, in its order.

use serde_json::{Map, Value, json};

use super::Host;
use super::json_file::JsonFile;
use crate::sys::process::{AGENT_MARK, SLACK_TOKEN};

/// Codex hands a server only a few variables, and these are what tests, reviewers and Slack go by.
const CODEX_VARIABLES: &str = "VIRTUAL_ENV CONDA_PREFIX PYTHONPATH NODE_OPTIONS NODE_PATH CARGO_HOME \
    CARGO_TARGET_DIR RUSTUP_HOME GOPATH GOFLAGS JAVA_HOME GEM_HOME GEM_PATH XDG_CACHE_HOME XDG_CONFIG_HOME \
    SSL_CERT_FILE SSL_CERT_DIR HTTPS_PROXY HTTP_PROXY NO_PROXY CODEX_HOME ANTHROPIC_API_KEY OPENAI_API_KEY \
    GEMINI_API_KEY";

type Edited = Result<Option<String>, String>;

fn events(host: Host) -> [(&'static str, Option<&'static str>); 5] {
    let (names, tools) = match host {
        Host::Claude => (
            ["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"],
            "Write|Edit|MultiEdit|NotebookEdit|Bash|Monitor",
        ),
        Host::Codex => {
            (["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"], "apply_patch|Bash")
        }
        Host::Gemini => (
            ["BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"],
            "write_file|replace|run_shell_command",
        ),
    };
    [
        ("SessionStart", None),
        (names[0], None),
        (names[1], Some(tools)),
        (names[2], None),
        (names[3], None),
    ]
}

fn is_ours(handler: &Value) -> bool {
    let words = shlex::split(handler["command"].as_str().unwrap_or_default()).unwrap_or_default();
    matches!(&words[..], [program, verb, ..] if verb == "hook" && program.rsplit('/').next() == Some("alfred"))
}

/// Adds alfred's hooks to a host's settings, or removes them.
pub fn hooks(json: Option<&str>, host: Host, remove: bool) -> Edited {
    edit_table(json, host, "hooks", |hooks| {
        for (event, matcher) in events(host) {
            let groups = hooks
                .entry(event)
                .or_insert(json!([]))
                .as_array_mut()
                .ok_or(format!("`hooks.{event}` is not a list"))?;
            let holds_ours = |group: &Value| {
                group["hooks"].as_array().is_some_and(|handlers| handlers.iter().any(is_ours))
            };
            if remove {
                groups.retain_mut(|group| !holds_ours(group) || keeps_others(group));
            } else if !groups.iter().any(holds_ours) {
                // Gemini counts milliseconds, and the others seconds.
                let handler = json!({"type": "command", "command": "alfred hook", "timeout": if host == Host::Gemini { 30_000 } else { 30 }});
                groups.push(matcher.map_or(
                    json!({"hooks": [handler]}),
                    |matcher| json!({"matcher": matcher, "hooks": [handler]}),
                ));
            }
            if groups.is_empty() {
                hooks.shift_remove(event);
            }
        }
        Ok(())
    })
}

/// Takes alfred's handlers out of a group, and says whether any other is left.
fn keeps_others(group: &mut Value) -> bool {
    group["hooks"].as_array_mut().is_some_and(|handlers| {
        handlers.retain(|handler| !is_ours(handler));
        !handlers.is_empty()
    })
}

/// Adds alfred's MCP server to a host's settings, or removes it.
pub fn server(text: Option<&str>, host: Host, remove: bool) -> Edited {
    if host == Host::Codex {
        return codex_server(text, remove);
    }
    edit_table(text, host, "mcpServers", |servers| {
        if remove {
            servers.shift_remove("alfred");
        } else {
            servers.entry("alfred").or_insert(json!({"command": "alfred", "args": ["mcp"]}));
        }
        Ok(())
    })
}

/// The text stays as it is when nothing changes. A file that ends up empty goes.
fn edit_table(
    json: Option<&str>,
    host: Host,
    key: &str,
    change: impl FnOnce(&mut Map<String, Value>) -> Result<(), String>,
) -> Edited {
    let file = JsonFile::parse(json.unwrap_or_default(), host == Host::Gemini)?;
    let mut settings = file.settings();
    let table = settings
        .entry(key)
        .or_insert(json!({}))
        .as_object_mut()
        .ok_or(format!("`{key}` is not an object"))?;
    let before = table.clone();
    change(table)?;
    if *table == before {
        return Ok(json.map(str::to_owned));
    }
    if table.is_empty() {
        settings.shift_remove(key);
    }
    Ok(file.rewritten(&settings))
}

fn codex_server(toml: Option<&str>, remove: bool) -> Edited {
    let mut document: toml_edit::DocumentMut = toml
        .unwrap_or_default()
        .parse()
        .map_err(|cause: toml_edit::TomlError| cause.message().to_owned())?;
    let mut implicit = toml_edit::Table::new();
    implicit.set_implicit(true);
    let servers = document
        .entry("mcp_servers")
        .or_insert(implicit.into())
        .as_table_like_mut()
        .ok_or("`mcp_servers` is not a table")?;
    let lacks_variables = servers.get("alfred").is_none_or(|it| it.get("env_vars").is_none());
    if remove && servers.remove("alfred").is_none() || !remove && !lacks_variables {
        return Ok(toml.map(str::to_owned));
    }
    if !remove {
        let mut server = toml_edit::Table::new();
        server["command"] = toml_edit::value("alfred");
        server["args"] = toml_edit::value(toml_edit::Array::from_iter(["mcp"]));
        // A validation runs the project's tests, and Codex would give up after a minute.
        server["tool_timeout_sec"] = toml_edit::value(1800);
        let names = CODEX_VARIABLES.split_whitespace().chain([SLACK_TOKEN, AGENT_MARK]);
        let server = servers.entry("alfred").or_insert(server.into()).as_table_like_mut();
        let server = server.ok_or("`mcp_servers.alfred` is not a table")?;
        server.insert("env_vars", toml_edit::value(toml_edit::Array::from_iter(names)));
    }
    Ok(Some(document.to_string()).filter(|text| !text.trim().is_empty()))
}
