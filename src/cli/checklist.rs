//! `alfred checklist`.

use std::num::NonZeroUsize;

use super::App;
use crate::checklist::{self, ChecklistReport, Shard};
use crate::model::{Code, Error, Exit, Result};
use crate::plan::{self, Plan, PlanRef};
use crate::select::{self, Purpose};
use crate::sys::files;
use crate::ui::ci::{Outputs, Summary};
use crate::workspace::Repo;

/// The commands that a plan is judged by, and their proof
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  alfred checklist init\n  alfred checklist complete S1")]
pub enum Command {
    /// Derive the items from the plan, and pin what the work is judged by
    #[command(
        after_help = "Example:\n  alfred checklist init coupons\n  alfred checklist init docs/plans/x - < items.json"
    )]
    Init {
        /// A plan's name, a part of it, or its path [default: the only active plan]
        plan: Option<String>,
        /// Items as a JSON array, in place of the plan's; - reads them from stdin
        #[arg(value_name = "JSON")]
        items: Option<String>,
        /// Accept that something was removed or altered; a person's word
        #[arg(long)]
        force: bool,
    },
    /// Show the items and their states
    #[command(after_help = "Example:\n  alfred checklist show coupons")]
    Show {
        /// A plan's name, a part of it, or its path [default: the only active plan]
        plan: Option<String>,
    },
    /// Exit 0 only if every item has passed on this very tree
    #[command(after_help = "Example:\n  alfred checklist status coupons --allow-stale")]
    Status {
        /// A plan's name, a part of it, or its path [default: the only active plan]
        plan: Option<String>,
        /// Accept a pass from before the tree last changed
        #[arg(long)]
        allow_stale: bool,
    },
    /// Run one item; only exit 0 passes it
    #[command(
        visible_alias = "pass",
        allow_missing_positional = true,
        after_help = "Example:\n  alfred checklist complete coupons S1"
    )]
    Complete {
        /// A plan's name, a part of it, or its path [default: the only active plan]
        plan: Option<String>,
        /// The item
        id: String,
    },
    /// Run every item again, and take back passes that no longer hold
    #[command(after_help = "Example:\n  alfred checklist verify coupons --jobs 4 --shard 1/3")]
    Verify {
        /// A plan's name, a part of it, or its path [default: the only active plan]
        plan: Option<String>,
        /// Run so many items side by side
        #[arg(short, long, value_name = "N", default_value = "1")]
        jobs: NonZeroUsize,
        /// Run only the Kth of N even parts of the items
        #[arg(long, value_name = "K/N", value_parser = shard)]
        shard: Option<Shard>,
        #[command(flatten)]
        outputs: Outputs,
    },
    /// Vouch for a manual condition or step; a person's word
    #[command(
        allow_missing_positional = true,
        after_help = "Example:\n  alfred checklist attest coupons C3 --note \"Support read it on Monday\""
    )]
    Attest {
        /// A plan's name, a part of it, or its path [default: the only active plan]
        plan: Option<String>,
        /// The condition or step
        id: String,
        /// What you saw
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        note: String,
        /// Who vouches [default: git's user.name]
        #[arg(long, value_name = "NAME")]
        by: Option<String>,
    },
}

fn shard(text: &str) -> Result<Shard, String> {
    let numbers = text.split_once('/').and_then(|(index, count)| {
        Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? })
    });
    numbers
        .filter(|shard| (1..=shard.count).contains(&shard.index))
        .ok_or_else(|| "write K/N, with K from 1 to N".into())
}

impl Command {
    pub(super) fn run(mut self, app: &App) -> Result<Exit> {
        let (Self::Init { plan, .. }
        | Self::Show { plan }
        | Self::Status { plan, .. }
        | Self::Complete { plan, .. }
        | Self::Attest { plan, .. }
        | Self::Verify { plan, .. }) = &mut self;
        let located = app.locate(plan.take(), Purpose::Work)?;
        *plan = located.typed;
        let (repo, ctx) = (&located.repo, &app.ctx);
        app.ui.hide_finished_checks();
        // hiway-kit's callers name a directory that may hold nothing, and expect exit 3.
        let place = |typed: Option<String>| match typed {
            Some(typed) => repo.plans.find_or_place(&typed),
            None => select::one(repo, ctx, None, Purpose::Work),
        };
        app.show(match self {
            Self::Init { plan, items, force } => {
                place(plan).and_then(|at| init(app, repo, &at, items, force))
            }
            Self::Show { plan } => place(plan).and_then(|at| checklist::show(repo, &at)),
            Self::Status { plan, allow_stale } => {
                place(plan).and_then(|at| checklist::status(repo, &at, allow_stale))
            }
            Self::Complete { plan, id } => {
                place(plan).and_then(|at| checklist::complete(repo, ctx, &at, &id))
            }
            Self::Attest { plan, id, note, by } => place(plan).and_then(|at| {
                checklist::attest(repo, &Plan::load(&at)?, &id, &note, by.as_deref())
            }),
            Self::Verify { plan, jobs, shard, outputs } => {
                let report = checklist::verify(repo, ctx, &place(plan)?, jobs.get(), shard)?;
                app.publish(Some(repo), &Summary::of_checklist(&report), &outputs).map(|()| report)
            }
        })
    }
}

fn init(
    app: &App,
    repo: &Repo,
    at: &PlanRef,
    items: Option<String>,
    force: bool,
) -> Result<ChecklistReport> {
    let report = match items {
        Some(mut json) => {
            if json == "-" {
                json = files::read_input("-".as_ref(), plan::SIZE_LIMIT)?;
            }
            checklist::init_from_json(repo, &app.ctx, at, &json, force)?
        }
        None if at.plan_file().exists() => {
            checklist::init_from_plan(repo, &Plan::load(at)?, force)?
        }
        None => {
            let message = format!("there is no {}", at.shown(plan::PLAN_FILE));
            return Err(Error::new(Code::UnknownPlan, message).hint(
                "write a plan with `alfred plan new`; or give the items as JSON, or `-` to read them from stdin",
            ));
        }
    };
    crate::trust::allow_in_hooks(repo).map(|()| report)
}
