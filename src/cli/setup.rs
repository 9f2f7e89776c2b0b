//! Setting up, and serving hosts: `init`, `install`, `doctor`, `hook` and `mcp`.

use std::path::Path;

use super::App;
use crate::config::Preset;
use crate::hosts;
use crate::model::{Exit, Result};
use crate::setup::{doctor, init, install};

/// Set this repository up, and write a short alfred.toml
#[derive(clap::Args)]
#[command(after_help = "Example:\n  alfred init --agent claude --host claude")]
pub struct Init {
    /// The command that runs the tests [default: detected]
    #[arg(long, value_name = "CMD")]
    test: Option<String>,
    /// The agent that `alfred dev` runs
    #[arg(long, value_name = "NAME")]
    agent: Option<Preset>,
    /// Also install the hooks and the skill for this host; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    host: Vec<install::Host>,
    /// Make this directory a project of its own, in a repository that holds several
    #[arg(long)]
    here: bool,
    /// Do not try the set-up, the tests and the linters in a copy
    #[arg(long)]
    no_run: bool,
    /// Ask nothing
    #[arg(short, long)]
    yes: bool,
}

impl Init {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let options = init::Options {
            test: self.test,
            agent: self.agent,
            hosts: self.host,
            yes: self.yes,
            runs_nothing: self.no_run,
        };
        let around = app.repo()?;
        let repo = if self.here { around.project_in(Path::new(".")) } else { around };
        app.show(init::init(&repo, &app.ctx, options))
    }
}

/// Register the hooks, the MCP server and the skill with an agent's host
#[derive(clap::Args)]
#[command(after_help = "Example:\n  alfred install --host codex --dry-run")]
pub struct Install {
    /// The host; may be repeated [default: those in use here, else claude]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    host: Vec<install::Host>,
    /// For all your projects, instead of this one
    #[arg(long)]
    user: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Undo it
    #[arg(long)]
    remove: bool,
}

impl Install {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let repo = (!self.user).then(|| app.repo()).transpose()?;
        let installed = install::install(
            repo.as_ref().map(|repo| repo.root.as_path()),
            &install::Options { hosts: self.host, dry_run: self.dry_run, remove: self.remove },
        )?;
        // With --user there need be no repository here.
        if !self.dry_run
            && !self.remove
            && let Ok(here) = app.repo()
        {
            crate::trust::allow_in_hooks(&here)?;
        }
        app.show(match repo.filter(|_| !self.remove) {
            Some(repo) => installed.with_tests_of(&repo),
            None => Ok(installed),
        })
    }
}

/// Check git, the settings, agents and hooks, and say how to fix each
#[derive(clap::Args)]
#[command(after_help = "Example:\n  alfred doctor --tests")]
pub struct Doctor {
    /// Also run the tests once in a copy, as a proof would
    #[arg(long)]
    tests: bool,
}

impl Doctor {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        app.show(Ok(doctor::doctor(Path::new("."), &app.ctx, self.tests)))
    }
}

/// Answer one event of an agent's host, from stdin; always exits 0
#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo '{\"hook_event_name\": \"SessionStart\"}' | alfred hook")]
pub struct Hook {
    /// At a session's start, add the hooks that are missing
    #[arg(long)]
    install: bool,
}

impl Hook {
    pub(super) fn run(self, _: &App) -> Result<Exit> {
        hosts::hook::run(self.install.then(|| "--install".to_owned()).as_slice());
        Ok(Exit::Passed)
    }
}

/// Serve alfred's tools over the Model Context Protocol, on stdio
#[derive(clap::Args)]
#[command(after_help = "Example:\n  claude mcp add alfred -- alfred mcp")]
pub struct Mcp {}

impl Mcp {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        hosts::mcp::serve(&app.ctx).map(|()| Exit::Passed)
    }
}
