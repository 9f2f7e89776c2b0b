//! `alfred hook`: one event from Claude Code, Codex or Gemini CLI. It never fails its host.

mod code;
mod commits;
mod guard;
mod planned;
mod ruling;
mod stop;
mod trust;
mod turn;
mod unplanned;

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use self::turn::{Start, Turn};
use super::context;
use crate::config::StopPolicy;
use crate::model::{Ctx, Result, Silent, text};
use crate::planning::modes::Mode;
use crate::setup::install;
use crate::status::overview;
use crate::sys::{files, process, signals};
use crate::workspace::{Repo, Snapshot};

const EVENT_LIMIT: u64 = 16 * files::MIB;
/// Claude Code shows the model only a preview of more than 10,000.
const CONTEXT_CHARS: usize = 9000;

/// One event, with the repository that it is about. Settings are read only where they are needed.
struct Hook {
    event: Value,
    cwd: PathBuf,
    repo: Repo,
    ctx: Ctx,
}

#[derive(Default)]
struct Reply {
    for_agent: Vec<String>,
    for_user: Vec<String>,
    intervention: Option<Intervention>,
}

enum Intervention {
    Deny(String),
    /// Only a person may allow this.
    Ask(String),
    /// The turn must not end yet.
    Block(String),
}

/// Reads stdin and answers on stdout. `flags` are the words after `hook`.
pub fn run(flags: &[String]) {
    // Hosts take exit 2 and exit 101 for a block, so a panic is swallowed.
    std::panic::set_hook(Box::new(|_| {}));
    let _ = std::panic::catch_unwind(|| {
        if flags.iter().any(|flag| flag == trust::FLAG) {
            return trust::run_detached();
        }
        let mut bytes = Vec::new();
        let _ = std::io::stdin().take(EVENT_LIMIT).read_to_end(&mut bytes);
        if let Some(answer) = answer(&bytes, flags.iter().any(|flag| flag == "--install")) {
            let _ = std::io::Write::write_all(
                &mut std::io::stdout(),
                crate::ui::json::render(&answer).as_bytes(),
            );
        }
    });
}

fn quiet_ctx() -> Ctx {
    Ctx::new(Arc::new(Silent), signals::flag())
}

/// The answer to one event; `None` when there is nothing to say.
pub fn answer(bytes: &[u8], installs: bool) -> Option<Value> {
    if process::inside_agent() {
        return None;
    }
    // Only then, since to compile a pattern would cost every hook a good part of its time.
    let fixed =
        |_| serde_json::from_str(&super::surrogates::repaired(&String::from_utf8_lossy(bytes)));
    let event: Value = serde_json::from_slice(bytes).or_else(fixed).ok()?;
    let cwd = PathBuf::from(event["cwd"].as_str().unwrap_or("."));
    let hook = Hook { repo: Repo::locate(&cwd)?, cwd, event, ctx: quiet_ctx() };
    let mut reply = Reply::default();
    if let Err(error) = hook.handle(&mut reply, installs) {
        // Said once a conversation, and whenever a turn ends that could not be judged.
        if matches!(hook.name(), "SessionStart" | "Stop" | "AfterAgent") {
            reply.for_user.push(format!("alfred: {error}"));
        }
    }
    hook.render(reply)
}

impl Hook {
    fn field(&self, name: &str) -> &str {
        self.event[name].as_str().unwrap_or_default()
    }

    fn name(&self) -> &str {
        self.field("hook_event_name")
    }

    fn handle(&self, reply: &mut Reply, installs: bool) -> Result<()> {
        match self.name() {
            "Stop" | "AfterAgent" => return stop::judge(self, reply),
            // Gemini passes nothing from this event on to the model.
            "BeforeTool" => return guard::judge(self, reply),
            "SessionStart" | "UserPromptSubmit" | "BeforeAgent" | "PreToolUse" | "PostToolUse"
            | "AfterTool" => trust::deliver(self, reply),
            _ => return Ok(()),
        }
        match self.name() {
            "SessionStart" => self.start(reply, installs),
            "PreToolUse" => guard::judge(self, reply),
            "PostToolUse" | "AfterTool" => {
                guard::note_call(self).and_then(|()| trust::consider(self, reply))
            }
            _ => self.prompt(reply),
        }
    }

    fn start(&self, reply: &mut Reply, installs: bool) -> Result<()> {
        if installs {
            let added = install::complete_hooks(&self.repo.root)?.into_iter();
            reply.for_user.extend(added.map(|change| {
                format!(
                    "alfred: added its missing hooks to {}; they work from the next session",
                    change.path.display()
                )
            }));
        }
        turn::forget_old(&self.repo);
        let repo = self.repo.configured()?;
        let report = overview::status(&repo, &self.ctx)?;
        if repo.config.hooks.stop != StopPolicy::Off {
            reply.for_agent.push(include_str!("session-start.txt").trim_end().to_owned());
        }
        reply.for_agent.extend(context::plans(&report, false));
        // A start in the middle of a turn, after compaction, must not hide what the turn changed.
        self.update_turn(|turn| {
            if turn.began.is_none() {
                turn.begin(None, Start::of(&repo, &report.snapshot));
            }
        })?;
        reply.for_agent.extend(context::lessons(&repo));
        Ok(())
    }

    fn prompt(&self, reply: &mut Reply) -> Result<()> {
        let mut prompt = self.field("prompt").trim_start();
        while let Some((_, rest)) = prompt
            .strip_prefix("<hook_context>")
            .and_then(|rest| rest.split_once("</hook_context>"))
        {
            prompt = rest.trim_start();
        }
        // Gemini hands a block's reason back as if the user had typed it.
        if prompt.starts_with(stop::OPENING) {
            return Ok(());
        }
        let repo = self.repo.configured();
        let Some((mode, _)) = Mode::read(prompt) else {
            let guarded = repo.ok().filter(|repo| repo.config.hooks.stop != StopPolicy::Off);
            let start = guarded.and_then(|repo| Start::of(&repo, &Snapshot::take(&repo).ok()?));
            return self.begin_turn(None, start);
        };
        let report = repo.clone().and_then(|repo| overview::status(&repo, &self.ctx));
        let state = report.as_ref().map_or_else(
            |error| {
                format!("alfred cannot read the plans: {}", context::defused(&error.message, 300))
            },
            context::state,
        );
        reply.for_agent.push(format!(
            "<alfred-mode name=\"{}\">\n{}\n\n{state}\n</alfred-mode>",
            text::wire_name(&mode),
            mode.instructions()
        ));
        let start =
            repo.ok().zip(report.ok()).and_then(|(repo, it)| Start::of(&repo, &it.snapshot));
        self.begin_turn(Some(mode), start)
    }

    fn begin_turn(&self, mode: Option<Mode>, start: Option<Start>) -> Result<()> {
        // A record that cannot be read is replaced all the same.
        let mut turn: Turn = self.repo.store.read(self.field("session_id")).unwrap_or_default();
        turn.begin(mode, start);
        self.repo.store.replace(self.field("session_id"), &turn)
    }

    fn update_turn(&self, change: impl FnOnce(&mut Turn)) -> Result<()> {
        self.repo.store.update(self.field("session_id"), change)
    }

    fn render(&self, reply: Reply) -> Option<Value> {
        let (mut answer, mut specific) = (json!({}), json!({}));
        // Codex runs the tool when it is told to ask.
        let can_ask = self.event.get("turn_id").is_none();
        match reply.intervention {
            Some(Intervention::Block(reason)) => {
                answer = json!({"decision": "block", "reason": reason})
            }
            Some(Intervention::Deny(reason) | Intervention::Ask(reason))
                if self.name() == "BeforeTool" =>
            {
                answer = json!({"decision": "deny", "reason": reason})
            }
            Some(Intervention::Ask(reason)) if can_ask => {
                specific = json!({"permissionDecision": "ask", "permissionDecisionReason": reason})
            }
            Some(Intervention::Deny(reason) | Intervention::Ask(reason)) => {
                specific = json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
            }
            None => {}
        }
        if !reply.for_agent.is_empty() {
            specific["additionalContext"] =
                text::clip(&reply.for_agent.join("\n\n"), CONTEXT_CHARS).into();
        }
        if specific != json!({}) {
            specific["hookEventName"] = self.name().into();
            answer["hookSpecificOutput"] = specific;
        }
        if !reply.for_user.is_empty() {
            answer["systemMessage"] = text::printable(&reply.for_user.join("\n")).into();
        }
        (answer != json!({})).then_some(answer)
    }
}
