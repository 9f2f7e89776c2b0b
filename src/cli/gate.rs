//! `alfred gate`.

use std::path::Path;

use super::App;
use crate::approval::{cancel, watch};
use crate::gate;
use crate::model::{Exit, Result};
use crate::plan::PlanRef;
use crate::select::{self, Purpose};
use crate::workspace::Repo;

/// Approval before work, and taking it back
#[derive(clap::Subcommand)]
#[command(
    after_help = "Example:\n  alfred gate request coupons\n  alfred gate cancel coupons --reason \"wrong quarter\""
)]
pub enum Command {
    /// Make the briefing, post it, and ask the configured approver
    #[command(after_help = "Example:\n  alfred gate request coupons")]
    Request {
        /// A plan's name, a part of it, or its path [default: the only active plan]
        plan: Option<String>,
    },
    /// Approve the plan as it is now; a person's word
    #[command(after_help = "Example:\n  alfred gate approve coupons --by \"the payments team\"")]
    Approve {
        /// A plan's name, a part of it, or its path [default: the only active plan]
        plan: Option<String>,
        /// Who approves [default: git's user.name]
        #[arg(long, value_name = "NAME")]
        by: Option<String>,
    },
    /// Take the approval back, at whatever stage the work is
    #[command(after_help = "Example:\n  alfred gate cancel coupons --reason \"wrong quarter\"")]
    Cancel {
        /// A plan's name, a part of it, or its path [default: the only active plan]
        plan: Option<String>,
        /// Why
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        reason: Option<String>,
        /// Who cancels [default: git's user.name]
        #[arg(long, value_name = "NAME")]
        by: Option<String>,
    },
    /// Show the state, and who did what when
    #[command(after_help = "Example:\n  alfred gate status coupons")]
    Status {
        /// A plan's name, a part of it, or its path [default: the only active plan]
        plan: Option<String>,
    },
    /// Poll Slack for briefings, approvals and cancels
    #[command(after_help = "Example:\n  alfred gate watch --once --run")]
    Watch {
        /// Poll once and exit, for cron
        #[arg(long)]
        once: bool,
        /// Start `dev` on what gets approved
        #[arg(long)]
        run: bool,
        /// The agent for --run [default: the configured one]
        #[arg(long, value_name = "NAME", requires = "run")]
        agent: Option<String>,
    },
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let (repo, ctx) = (&self.repo(app)?, &app.ctx);
        // The brake also reaches a plan that only its own worktree has.
        let place = |typed: Option<String>| {
            select::one(repo, ctx, typed.as_deref(), Purpose::Stop).or_else(|error| {
                let found = select::elsewhere(repo, typed.as_deref(), Purpose::Stop)?;
                found
                    .and_then(|(_, plans)| <[_; 1]>::try_from(plans).ok())
                    .map(|[at]| at)
                    .ok_or(error)
            })
        };
        let load = |typed: Option<String>| app.plan(repo, typed.as_deref());
        app.show(match self {
            Self::Request { plan } => load(plan).and_then(|plan| gate::request(repo, ctx, &plan)),
            Self::Approve { plan, by } => {
                load(plan).and_then(|plan| gate::approve(repo, ctx, &plan, by.as_deref()))
            }
            Self::Cancel { plan, reason, by } => place(plan)
                .and_then(|at| cancel::cancel(repo, ctx, &at, by.as_deref(), reason.as_deref())),
            Self::Status { plan } => place(plan).and_then(|at| gate::status(repo, &at)),
            Self::Watch { once, run, agent } => {
                let options =
                    |at: &PlanRef| super::dev::Args::on(&at.key, agent.clone(), None).options(repo);
                return app.show(watch::watch(repo, ctx, once, run.then_some(&options)));
            }
        })
    }

    /// The brake works even when alfred.toml does not.
    fn repo(&self, app: &App) -> Result<Repo> {
        app.repo().or_else(|error| match self {
            Self::Cancel { .. } => Repo::open_unconfigured(Path::new("."))
                .inspect(|_| app.ctx.warn(format!("{error}; cancelling with default settings"))),
            _ => Err(error),
        })
    }
}
