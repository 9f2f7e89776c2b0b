//! `alfred merge`.

use super::{App, Reviewer};
use crate::agent::{Agent, Allowance};
use crate::merge::{self, Way};
use crate::model::{Code, Error, Exit, Result};
use crate::select::{Located, Purpose};
use crate::workspace::Side;

/// Who settles a conflict, and how.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Resolve {
    Ours,
    Theirs,
    Manual,
    Agent,
}

/// Land what was validated, after proving the commit that would land
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  alfred merge --local\n  alfred merge coupons --pr\n  alfred merge --squash --verify \"make test\" -m \"Fix a typo\""
)]
pub struct Args {
    /// A plan's name, a part of it, or its path [default: those worked on in this branch]
    plan: Option<String>,
    /// Merge into the base branch here
    #[arg(long, group = "way")]
    local: bool,
    /// Push, and open a pull request with the report as its body
    #[arg(long, group = "way")]
    pr: bool,
    /// Review first, then offer the first two
    #[arg(long, group = "way")]
    review: bool,
    /// Leave the branch as it is
    #[arg(long, group = "way")]
    keep: bool,
    /// Land one commit on the base branch here
    #[arg(long, conflicts_with_all = ["pr", "review", "keep"])]
    squash: bool,
    /// Prove a change without a plan by this command; may be repeated [default: the project's tests]
    #[arg(long, value_name = "CMD", conflicts_with = "plan")]
    verify: Vec<String>,
    /// Your word that the changed or weakened tests are meant, for a change without a plan
    #[arg(long, conflicts_with = "plan")]
    accept: bool,
    /// Prove in this checkout instead of a clean worktree, while the base has not moved
    #[arg(long)]
    in_place: bool,
    /// Settle a conflict: ours is this branch, theirs the base, agent has the agent merge them
    #[arg(long, value_name = "SIDE")]
    resolve: Option<Resolve>,
    /// The preset or command for --resolve agent [default: the configured one]
    #[arg(long, value_name = "NAME", requires = "resolve")]
    agent: Option<String>,
    /// The message for the commit of what is not committed yet, and for --squash
    #[arg(short, long, value_name = "TEXT")]
    message: Option<String>,
    #[command(flatten)]
    reviewer: Reviewer,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        // A change without a plan is in this checkout, whatever worktrees plans have.
        let Located { repo, typed } = &match self.verify.is_empty() {
            true => app.locate(self.plan, Purpose::Land)?,
            false => Located { repo: app.repo()?, typed: None },
        };
        if self.message.as_ref().is_some_and(|text| text.trim().is_empty()) {
            return Err(Error::new(Code::Usage, "the message of -m is empty"));
        }
        let agent =
            Agent::choose(&repo.config.agent, self.agent.as_deref(), &Allowance::new(None, false));
        let resolver = match self.resolve {
            Some(Resolve::Agent) => {
                Some(agent.ok_or_else(|| super::needs_agent("--resolve agent"))?)
            }
            None => agent.filter(|_| app.ctx.can_ask()),
            Some(_) => None,
        };
        let ways = [
            (self.local || self.squash, Way::Local),
            (self.pr, Way::Pr),
            (self.review, Way::Review),
            (self.keep, Way::Keep),
        ];
        let options = merge::Options {
            way: ways.iter().find(|(chosen, _)| *chosen).map(|(_, way)| *way),
            in_place: self.in_place,
            accept: self.accept,
            message: self.message,
            squash: self.squash,
            verify: self.verify,
            resolve: self.resolve.map(|how| match how {
                Resolve::Ours => Side::Ours,
                Resolve::Theirs => Side::Theirs,
                Resolve::Manual | Resolve::Agent => Side::Manual,
            }),
            resolver,
            reviewer: self.reviewer.choice(Allowance::new(None, false)),
        };
        let user = app.repo()?;
        let report = merge::merge(repo, &app.ctx, typed.as_deref(), &options);
        crate::approval::cancel::follow_up_all(&user, &app.ctx);
        match report {
            // A signal that came too late to stop it must not hide that it has landed.
            Ok(report) if report.commit.is_some() => Ok(app.ui.report(&report)),
            other => app.show(other),
        }
    }
}
