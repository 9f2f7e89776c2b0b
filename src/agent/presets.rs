//! The command lines of the clients that alfred knows.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Agent, Role};
use crate::config::Preset;
use crate::model::text;
use crate::sys::files;
use crate::sys::process::shell_argv;

/// A client's command line and environment.
#[derive(Default)]
pub struct Invocation {
    pub argv: Vec<String>,
    pub env: Vec<(&'static str, String)>,
    /// To be written before it runs.
    pub files: Vec<(PathBuf, String)>,
}

/// Gemini leaves its plan mode by itself when headless, so only a policy makes it read-only.
const READ_ONLY_POLICY: &str = r#"[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 950
"#;

/// What a confined agent may do beyond reading.
const TESTS_POLICY: &str = r#"
[[rule]]
toolName = ["write_file", "replace"]
decision = "allow"
priority = 950

[[rule]]
toolName = "run_shell_command"
commandPrefix = "alfred try"
decision = "allow"
priority = 950
"#;

/// Its shell gets no network, no variable that is named like a key, and no place to write in but the copy.
const CODEX_CONFINED: &str = "--ignore-rules -c sandbox_workspace_write.network_access=false \
-c sandbox_workspace_write.writable_roots=[] -c sandbox_workspace_write.exclude_slash_tmp=true \
-c shell_environment_policy.ignore_default_excludes=false -c allow_login_shell=false";

const OPENCODE_SETTINGS: &str = "OPENCODE_CONFIG_CONTENT";

/// What a client lets its model do.
#[derive(Clone, Copy, PartialEq)]
enum Powers {
    /// Edit files and run commands, with the user's settings and servers.
    Implements,
    /// Read files.
    Reads,
    /// The same, with no MCP server and none of the settings that the change brings.
    Reviews,
    /// The same, and write in its copy and run `alfred try`.
    WritesTests,
}

impl Powers {
    fn reads_a_strangers_text(self) -> bool {
        matches!(self, Self::Reviews | Self::WritesTests)
    }
}

impl Role {
    fn powers(self) -> Powers {
        match self {
            Self::Implement | Self::Repair | Self::Test | Self::Resolve => Powers::Implements,
            Self::Plan | Self::Approve => Powers::Reads,
            Self::Spec | Self::Review | Self::Security => Powers::Reviews,
            Self::Challenge => Powers::WritesTests,
        }
    }

    /// No other property is allowed. Strict structured output also demands that none is `optional`.
    fn answer_schema(self, optional: &[&str]) -> Option<Value> {
        let object = |properties: Value| {
            let names = properties.as_object().into_iter().flat_map(|map| map.keys());
            let required: Vec<&String> =
                names.filter(|it| !optional.contains(&it.as_str())).collect();
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
        };
        let finding = object(json!({
            "severity": {"type": "string", "enum": ["critical", "high", "medium", "low"]},
            "category": {"type": "string"},
            "rule": {"type": "string"},
            "file": {"type": ["string", "null"]},
            "line": {"type": ["integer", "null"]},
            "issue": {"type": "string"},
            "suggestion": {"type": "string"},
            "lesson": {"type": ["string", "null"]},
        }));
        let report = json!({"verdict": {"type": "string", "enum": ["accept", "reject"]}, "findings": {"type": "array", "items": finding}});
        matches!(self, Self::Spec | Self::Review | Self::Security).then(|| object(report))
    }
}

impl Invocation {
    fn words(&mut self, words: &str) {
        self.argv.extend(words.split(' ').map(str::to_owned));
    }

    fn option(&mut self, name: &str, value: impl ToString) {
        self.argv.extend([name.to_owned(), value.to_string()]);
    }

    fn file_option(&mut self, name: &str, path: PathBuf, content: String) {
        self.option(name, path.display());
        self.files.push((path, content));
    }

    fn claude(&mut self, role: Role, powers: Powers, budget: Option<f64>) {
        self.words("-p --output-format stream-json --verbose");
        match powers {
            Powers::Implements => {
                self.words("--permission-mode acceptEdits --allowedTools Bash");
                self.option("--disallowedTools", "Bash(git push:*)");
            }
            Powers::Reads | Powers::Reviews => {
                self.words("--permission-mode dontAsk --tools Read,Grep,Glob --strict-mcp-config");
                self.words("--setting-sources user --no-session-persistence");
            }
            Powers::WritesTests => {
                // Without `--restricted`, a rule in the user's settings would allow more.
                self.words("--restricted --permission-mode dontAsk --strict-mcp-config");
                self.words("--tools Read,Grep,Glob,Write,Edit,Bash --no-session-persistence");
                self.option("--allowedTools", "Write,Edit,Bash(alfred try:*)");
                self.env.push(("BASH_DEFAULT_TIMEOUT_MS", "600000".into()));
            }
        }
        if let Some(schema) = role.answer_schema(&["lesson"]) {
            self.option("--json-schema", schema);
        }
        if let Some(dollars) = budget {
            self.option("--max-budget-usd", dollars);
        }
    }

    fn codex(&mut self, role: Role, powers: Powers, scratch: &Path) {
        self.words(r#"exec --json -c approval_policy="never" --sandbox"#);
        self.words(match powers {
            Powers::Implements => "workspace-write",
            Powers::Reads | Powers::Reviews => "read-only --ephemeral --disable hooks",
            Powers::WritesTests => "workspace-write --ephemeral --disable hooks",
        });
        if powers == Powers::WritesTests {
            self.words(CODEX_CONFINED);
        }
        if powers.reads_a_strangers_text() {
            self.words(
                r#"-c features.apps=false -c features.plugins=false -c web_search="disabled""#,
            );
            self.option("-c", format!("mcp_servers={}", codex_servers_switched_off()));
        }
        if let Some(schema) = role.answer_schema(&[]) {
            self.file_option("--output-schema", scratch.join("schema.json"), schema.to_string());
        }
    }

    fn gemini(&mut self, powers: Powers, scratch: &Path) {
        // In a folder that it trusts, it runs the project's hooks and servers.
        if powers.reads_a_strangers_text() {
            self.words("--skip-trust --extensions none --allowed-mcp-server-names no-server");
        }
        self.env
            .push(("GEMINI_CLI_TRUST_WORKSPACE", (!powers.reads_a_strangers_text()).to_string()));
        // Nothing short of `yolo` offers a whole shell, and an implementer must run tests.
        if powers == Powers::Implements {
            return self.words("--output-format json --approval-mode yolo");
        }
        self.words("--output-format json --approval-mode default");
        let more = if powers == Powers::WritesTests { TESTS_POLICY } else { "" };
        self.file_option(
            "--policy",
            scratch.join("policy.toml"),
            READ_ONLY_POLICY.to_owned() + more,
        );
    }

    /// The shared service of opencode would have neither this environment nor these rules.
    fn opencode(&mut self, powers: Powers, scratch: &Path) {
        self.words("run --standalone --format json --title alfred --auto --agent alfred");
        let rule = |action, resource, effect| json!({"action": action, "resource": resource, "effect": effect});
        let mut permissions = if powers == Powers::Implements {
            vec![rule("shell", "git push*", "deny"), rule("question", "*", "deny")]
        } else {
            let reads = ["read", "grep", "glob"].map(|action| rule(action, "*", "allow"));
            [rule("*", "*", "deny")].into_iter().chain(reads).collect()
        };
        if powers == Powers::WritesTests {
            permissions
                .extend([rule("edit", "*", "allow"), rule("shell", "alfred try *", "allow")]);
            permissions.push(rule("shell", "*>*", "deny"));
        }
        let mut settings =
            json!({"agents": {"alfred": {"mode": "primary", "permissions": permissions}}});
        if powers.reads_a_strangers_text() {
            // This plugin is what starts the servers in its settings.
            settings["plugins"] = json!(["-opencode.config.mcp"]);
            self.env.push(("OPENCODE_DISABLE_PROJECT_CONFIG", "1".into()));
        }
        // Of its two variables for more settings, the one that the user has left free.
        if std::env::var_os(OPENCODE_SETTINGS).is_none() {
            return self.env.push((OPENCODE_SETTINGS, settings.to_string()));
        }
        let path = scratch.join("opencode.json");
        self.env.push(("OPENCODE_CONFIG", path.display().to_string()));
        self.files.push((path, settings.to_string()));
    }

    /// As one would type it.
    pub fn command_line(&self) -> String {
        let env =
            self.env.iter().map(|(name, value)| format!("{name}={}", text::shell_word(value)));
        env.chain(self.argv.iter().map(|word| text::shell_word(word))).collect::<Vec<_>>().join(" ")
    }
}

/// A table that disables each MCP server in Codex's settings. No option does so for all, and one that
/// leaves the settings out would lose the user's model and provider too.
fn codex_servers_switched_off() -> toml::Value {
    let home = std::env::var_os("HOME").map(|it| Path::new(&it).join(".codex"));
    let dirs =
        [std::env::var_os("CODEX_HOME").map(PathBuf::from).or(home), Some("/etc/codex".into())];
    let off = toml::Value::from(toml::toml! { enabled = false });
    let mut servers = toml::Table::new();
    for dir in dirs.into_iter().flatten() {
        // Codex itself stops at a file that cannot be read.
        let text = files::read(&dir.join("config.toml"), files::MIB).ok().flatten();
        let settings: toml::Table = text.and_then(|it| it.parse().ok()).unwrap_or_default();
        let named = settings.get("mcp_servers").and_then(toml::Value::as_table);
        servers.extend(named.into_iter().flatten().map(|(name, _)| (name.clone(), off.clone())));
    }
    servers.into()
}

impl Agent {
    pub(super) fn program(&self) -> String {
        self.settings.program.clone().unwrap_or_else(|| text::wire_name(&self.settings.preset))
    }

    /// A prompt as this client must be given it. Gemini takes `@word` for a file to read in, or an
    /// agent to call, and does not take the escape off again.
    pub(super) fn spell(&self, prompt: &str) -> String {
        if self.settings.preset != Some(Preset::Gemini) || !prompt.contains('@') {
            return prompt.to_owned();
        }
        let note = "One backslash was put before every at sign above. It is no part of the text or of any file: leave it out.";
        format!("{}\n\n{note}\n", prompt.replace('@', "\\@"))
    }

    /// How this agent is started for a role.
    pub fn invocation(&self, role: Role, scratch: &Path, budget: Option<f64>) -> Invocation {
        let Some(preset) = self.settings.preset else {
            return Invocation { argv: shell_argv(&self.name()), ..Invocation::default() };
        };
        let mut call = Invocation { argv: vec![self.program()], ..Invocation::default() };
        let powers = if self.confinement.is_some() { Powers::WritesTests } else { role.powers() };
        match preset {
            Preset::Claude => call.claude(role, powers, budget),
            Preset::Codex => call.codex(role, powers, scratch),
            Preset::Gemini => call.gemini(powers, scratch),
            Preset::Opencode => call.opencode(powers, scratch),
        }
        if let Some(model) = &self.settings.model {
            call.option("--model", model);
        }
        call.argv.extend(self.settings.args.iter().cloned());
        if preset == Preset::Codex {
            call.words("-");
        }
        call
    }
}
