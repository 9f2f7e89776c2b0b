//! `alfred review`, `alfred explain` and `alfred trust`.

use std::path::PathBuf;

use super::{App, Reviewer};
use crate::config::Config;
use crate::model::{Code, Exit, Result};
use crate::plan::Plan;
use crate::review::tdd::{self, Request, Stage};
use crate::sys::files;
use crate::ui::ci::{Outputs, Summary};
use crate::workspace::Repo;
use crate::{review, select, trust};

/// Review a change, or one TDD stage
#[derive(clap::Args)]
#[command(after_help = "Example:\n  alfred review --base main\n  alfred review --stage red")]
pub struct Args {
    /// Review only what lies under these paths
    #[arg(value_name = "PATH", conflicts_with_all = ["stage", "input"])]
    paths: Vec<PathBuf>,
    /// What to compare with [default: the merge base with the base branch]
    #[arg(long, value_name = "REV", conflicts_with_all = ["staged", "all"])]
    base: Option<String>,
    /// Review what is staged
    #[arg(long, conflicts_with_all = ["all", "stage", "input"])]
    staged: bool,
    /// Review the whole tree, with the built-in rules only
    #[arg(long, conflicts_with_all = ["stage", "input"])]
    all: bool,
    /// Run the tests, and judge this stage of test-driven development
    #[arg(long)]
    stage: Option<Stage>,
    /// Take an orchestrator's request from FILE; - is stdin
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The task that a stage belongs to [default: the branch]
    #[arg(long, value_name = "ID")]
    task_id: Option<String>,
    /// Honour this plan's waivers [default: the one pinned on this branch]
    #[arg(long)]
    plan: Option<String>,
    #[command(flatten)]
    reviewer: Reviewer,
    #[command(flatten)]
    outputs: Outputs,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let task_id = self.task_id.as_deref();
        let given = self
            .input
            .as_ref()
            .map(|path| {
                Request::parse(&files::read_input(path, 4 * files::MIB)?, self.stage, task_id)
            })
            .transpose()?;
        let request = given.or(self.stage.map(|stage| Request::new(stage, task_id)));
        let repo = &request
            .as_ref()
            .and_then(Request::project_root)
            .map_or_else(|| app.repo(), |root| Repo::open(&root))?;
        let plan = match &self.plan {
            Some(typed) => Some(Plan::load(&repo.plans.find(typed)?)?),
            None => select::pinned(repo)?,
        };
        let reviewer = self.reviewer.agent(repo);
        let options = review::Options {
            base: self.base,
            staged: self.staged,
            all: self.all,
            paths: self.paths,
            plan,
            reviewer,
        };
        let report = match request {
            Some(request) => tdd::review(repo, &app.ctx, &request, &options)?,
            None => review::review(repo, &app.ctx, &options)?,
        };
        app.publish(Some(repo), &Summary::of_review(&report), &self.outputs)?;
        app.show(Ok(report))
    }
}

/// Say what a rule is for, show an example, and how to settle it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  alfred explain test-removed")]
pub struct Explain {
    /// The name in a finding's brackets; without it, the rules are listed
    rule: Option<String>,
}

impl Explain {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let config = match app.repo() {
            Ok(repo) => repo.config,
            // It must work outside a repository, and for the rule that alfred.toml misspells.
            Err(error) => {
                if error.code == Code::Config {
                    app.ctx.warn(format!("{error}; the levels shown are the defaults"));
                }
                Config::default().into()
            }
        };
        app.show(crate::setup::explain::explain(&config, self.rule.as_deref()))
    }
}

/// The five TRUST checks over the project
#[derive(clap::Args)]
#[command(after_help = "Example:\n  alfred trust --strict")]
pub struct Trust {
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    outputs: Outputs,
}

impl Trust {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let repo = &app.repo()?;
        let report = trust::trust(repo, &app.ctx, self.strict)?;
        app.publish(Some(repo), &Summary::of_trust(&report), &self.outputs)?;
        app.show(Ok(report))
    }
}
