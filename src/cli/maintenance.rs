//! Looking and tidying: `status`, `log`, `clean` and `schema`.

use serde_json::json;

use super::App;
use crate::model::{Exit, Result};
use crate::select::{Located, Purpose};
use crate::status::{clean, log, overview};
use crate::ui::{self, schema};

/// Where every active plan stands, and what to run next
#[derive(clap::Args)]
#[command(after_help = "Example:\n  alfred status")]
pub struct Status {}

impl Status {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        app.show(overview::with_pull_requests(&app.repo()?, &app.ctx))
    }
}

/// Show prompts, agents' output and verify output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  alfred log S2")]
pub struct Log {
    /// Show this step's or condition's logs whole
    #[arg(value_name = "STEP")]
    id: Option<String>,
    /// The plan [default: the one logged last]
    #[arg(long)]
    plan: Option<String>,
}

impl Log {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let Located { repo, typed } = match self.plan {
            Some(plan) => app.locate(Some(plan), Purpose::Work)?,
            None => Located { repo: app.repo()?, typed: None },
        };
        app.show(log::log(&repo, typed.as_deref(), self.id.as_deref()))
    }
}

/// Remove alfred's idle worktrees, logs, caches and merged branches
#[derive(clap::Args)]
#[command(after_help = "Example:\n  alfred clean")]
pub struct Clean {
    /// Also remove the refs and worktrees that hold unfinished work
    #[arg(long)]
    saved: bool,
}

impl Clean {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        app.show(clean::clean(&app.repo()?, &app.ctx, self.saved))
    }
}

/// Print the JSON Schema of a file or of a command's --json
#[derive(clap::Args)]
#[command(after_help = "Example:\n  alfred schema config\n  alfred schema plan show")]
pub struct Schema {
    /// Which one; without it, they are listed
    name: Vec<String>,
}

impl Schema {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let names = schema::SCHEMAS.map(|(name, _)| name);
        let found = (!self.name.is_empty()).then(|| schema::named(&self.name)).transpose()?;
        ui::print(&match found {
            _ if app.ui.is_json() => ui::json::render(
                &json!({"schema": ui::json::SCHEMA, "ok": true, "names": names, "json_schema": found}),
            ),
            Some(schema) => format!("{schema:#}\n"),
            None => names.join("\n") + "\n",
        });
        Ok(Exit::Passed)
    }
}
