//! Where each host keeps what.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::model::{Code, Error, Result, text};
use crate::planning::modes::MODES;

const SKILL: &str = include_str!("../../plugin/skills/alfred/SKILL.md");

/// An agent's client that can call alfred's hooks and tools.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    Claude,
    Codex,
    Gemini,
}

/// The files in which one host keeps its settings.
pub struct Places {
    pub host: Host,
    pub dir: PathBuf,
    pub hooks: PathBuf,
    pub servers: PathBuf,
    pub skill: PathBuf,
    for_user: bool,
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// A host's directory, and its files for hooks and for servers, to be joined to that directory.
fn layout(host: Host, top: &Path, for_user: bool) -> (PathBuf, &'static str, PathBuf) {
    let moved = |name| if for_user { variable(name) } else { None };
    match host {
        Host::Claude => {
            let servers = if for_user {
                moved("CLAUDE_CONFIG_DIR").unwrap_or(top.to_owned()).join(".claude.json")
            } else {
                top.join(".mcp.json")
            };
            (moved("CLAUDE_CONFIG_DIR").unwrap_or(top.join(".claude")), "settings.json", servers)
        }
        Host::Codex => {
            (moved("CODEX_HOME").unwrap_or(top.join(".codex")), "hooks.json", "config.toml".into())
        }
        Host::Gemini => (
            moved("GEMINI_CLI_HOME").unwrap_or(top.to_owned()).join(".gemini"),
            "settings.json",
            "settings.json".into(),
        ),
    }
}

impl Places {
    /// `root` is the project; `None` means the user's own settings.
    pub fn of(host: Host, root: Option<&Path>) -> Result<Self> {
        let top = root
            .map(Path::to_owned)
            .or_else(|| variable("HOME"))
            .ok_or_else(|| Error::new(Code::Usage, "HOME is not set"))?;
        let (dir, hooks, servers) = layout(host, &top, root.is_none());
        let skill = if host == Host::Claude { dir.clone() } else { top.join(".agents") }
            .join("skills/alfred/SKILL.md");
        Ok(Self {
            host,
            hooks: dir.join(hooks),
            servers: dir.join(servers),
            skill,
            dir,
            for_user: root.is_none(),
        })
    }

    /// Whether any of alfred's hooks is registered there.
    pub fn has_hooks(&self) -> bool {
        std::fs::read_to_string(&self.hooks).is_ok_and(|json| json.contains("alfred hook"))
    }

    /// The files that are alfred's alone, with their content.
    pub(super) fn own_files(&self) -> Vec<(PathBuf, String)> {
        let command = |(mode, _, markdown): &(crate::planning::modes::Mode, &str, &str)| {
            let name = text::wire_name(mode).to_lowercase();
            match self.host {
                Host::Claude => {
                    Some((format!("commands/alfred/{name}.md"), (*markdown).to_owned()))
                }
                // Codex has slash commands for the user only.
                Host::Codex => self
                    .for_user
                    .then(|| (format!("prompts/alfred-{name}.md"), (*markdown).to_owned())),
                Host::Gemini => {
                    let prompt = json!(format!("{}\n\n{{{{args}}}}", mode.instructions()));
                    Some((
                        format!("commands/alfred/{name}.toml"),
                        format!("description = \"alfred's {name} mode\"\nprompt = {prompt}\n"),
                    ))
                }
            }
        };
        let commands =
            MODES.iter().filter_map(command).map(|(name, content)| (self.dir.join(name), content));
        commands.chain([(self.skill.clone(), SKILL.to_owned())]).collect()
    }
}
