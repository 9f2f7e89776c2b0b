//! `alfred merge`.

use super::{App, Reviewer};

use crate::agent::Allowance;
use crate::merge::{self, Way};
use crate::model::{Exit, Result};
use crate::select::{Located, Purpose};
use crate::workspace::Side;

/// Land what was validated, after proving the commit that would land
#[derive(clap::Args)]
#[command(after_help = "Example:\n  alfred merge --local\n  alfred merge coupons --pr")]
pub struct Args {
    /// A plan's name, a part of it, or its path [default: those worked on in this branch]
    plan: Option<String>,
    /// Merge into the base branch here
    #[arg(long, group = "way")]
    local: bool,
    /// Push, and open a pull request with the results as its body
    #[arg(long, group = "way")]
    pr: bool,
    /// Review first, then offer the first two
    #[arg(long, group = "way")]
    review: bool,
    /// Leave the branch as it is
    #[arg(long, group = "way")]
    keep: bool,
    /// Prove in this checkout instead of a clean worktree, while the base has not moved
    #[arg(long)]
    in_place: bool,
    /// Settle a conflict: ours is this branch, theirs the base
    #[arg(long, value_name = "SIDE")]
    resolve: Option<Side>,
    /// The message for the commit of what is not committed yet
    #[arg(short, long, value_name = "TEXT")]
    message: Option<String>,
    #[command(flatten)]
    reviewer: Reviewer,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let Located { repo, typed } = &app.locate(self.plan, Purpose::Land)?;
        let ways = [
            (self.local, Way::Local),
            (self.pr, Way::Pr),
            (self.review, Way::Review),
            (self.keep, Way::Keep),
        ];
        let options = merge::Options {
            way: ways.iter().find(|(chosen, _)| *chosen).map(|(_, way)| *way),
            in_place: self.in_place,
            message: self.message,
            resolve: self.resolve,
            reviewer: self.reviewer.choice(Allowance::new(None, false)),
        };
        let user = app.repo()?;
        let report = merge::merge(repo, &app.ctx, typed.as_deref(), &options);
        crate::ops::cancel::follow_up_all(&user, &app.ctx);
        match report {
            // A signal that came too late to stop it must not hide that it has landed.
            Ok(report) if report.commit.is_some() => Ok(app.ui.report(&report)),
            other => app.show(other),
        }
    }
}
