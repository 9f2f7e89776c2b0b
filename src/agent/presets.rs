//! The command lines of the clients that alfred knows.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Agent, Role};
use crate::config::Preset;
use crate::model::text;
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

const OPENCODE_SETTINGS: &str = "OPENCODE_CONFIG_CONTENT";

impl Role {
    fn edits(self) -> bool {
        matches!(self, Self::Implement | Self::Repair | Self::Test | Self::Resolve)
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

    fn claude(&mut self, role: Role, budget: Option<f64>) {
        self.words("-p --output-format stream-json --verbose");
        if role.edits() {
            self.words("--permission-mode acceptEdits --allowedTools Bash");
            self.option("--disallowedTools", "Bash(git push:*)");
        } else {
            self.words("--permission-mode dontAsk --tools Read,Grep,Glob --strict-mcp-config");
            self.words("--setting-sources user --no-session-persistence");
        }
        if let Some(schema) = role.answer_schema(&["lesson"]) {
            self.option("--json-schema", schema);
        }
        if let Some(dollars) = budget {
            self.option("--max-budget-usd", dollars);
        }
    }

    fn codex(&mut self, role: Role, scratch: &Path) {
        self.words(r#"exec --json -c approval_policy="never" --sandbox"#);
        self.words(if role.edits() {
            "workspace-write"
        } else {
            "read-only --ephemeral --disable hooks"
        });
        if let Some(schema) = role.answer_schema(&[]) {
            self.file_option("--output-schema", scratch.join("schema.json"), schema.to_string());
        }
    }

    fn gemini(&mut self, role: Role, scratch: &Path) {
        self.env.push(("GEMINI_CLI_TRUST_WORKSPACE", "true".into()));
        // Nothing short of `yolo` offers a shell, and an implementer must run tests.
        self.words(if role.edits() {
            "--output-format json --approval-mode yolo"
        } else {
            "--output-format json --approval-mode default"
        });
        if !role.edits() {
            self.file_option(
                "--policy",
                scratch.join("read-only.toml"),
                READ_ONLY_POLICY.to_owned(),
            );
        }
    }

    /// The shared service of opencode would have neither this environment nor these rules.
    fn opencode(&mut self, role: Role, scratch: &Path) {
        self.words("run --standalone --format json --title alfred --auto --agent alfred");
        let rule = |action, resource, effect| json!({"action": action, "resource": resource, "effect": effect});
        let permissions = if role.edits() {
            vec![rule("shell", "git push*", "deny"), rule("question", "*", "deny")]
        } else {
            let reads = ["read", "grep", "glob"].map(|action| rule(action, "*", "allow"));
            [rule("*", "*", "deny")].into_iter().chain(reads).collect()
        };
        let settings =
            json!({"agents": {"alfred": {"mode": "primary", "permissions": permissions}}});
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
        match preset {
            Preset::Claude => call.claude(role, budget),
            Preset::Codex => call.codex(role, scratch),
            Preset::Gemini => call.gemini(role, scratch),
            Preset::Opencode => call.opencode(role, scratch),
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
