//! `alfred prove`.

use super::App;
use crate::config::Span;
use crate::judge;
use crate::model::{Exit, Kind, Result};
use crate::proof::Shard;
use crate::ui::ci::{Outputs, Summary};
use crate::validate::prove;

/// Show by experiment that a change does something, that its tests hold it, and that none was bent
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  alfred prove\n  alfred prove --base HEAD^ --kind fix --verify \"pytest -q\"\n  alfred prove --mutants --budget 2m"
)]
pub struct Args {
    /// A plan's name, a part of it, or its path [default: the one worked on in this branch, if any]
    plan: Option<String>,
    /// A command that runs tests; may be repeated [default: the project's]
    #[arg(long, value_name = "CMD")]
    verify: Vec<String>,
    /// What the change claims to be [default: the plan's, or what the commits' subjects say]
    #[arg(long)]
    kind: Option<Kind>,
    /// Where the work began [default: the merge base with the base branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The time for knock-outs and mutants, such as 90s [default: 5m]
    #[arg(long, value_name = "TIME")]
    budget: Option<Span>,
    /// Also make each changed line wrong, and report those that no test notices
    #[arg(long)]
    mutants: bool,
    /// Try only the Kth of N shares of the knock-outs and mutants
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Your word that the changed or weakened tests are meant, for a change without a plan
    #[arg(long, conflicts_with = "plan")]
    accept: bool,
    /// Let altered code reach servers that it did not start, such as your database
    #[arg(long)]
    network: bool,
    #[command(flatten)]
    outputs: Outputs,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let experiments = judge::Options {
            budget: self.budget.map(|span| span.0),
            mutants: self.mutants,
            shard: self.shard.unwrap_or_default(),
            network: self.network,
        };
        let options = prove::Options {
            plan: self.plan,
            verify: self.verify,
            kind: self.kind,
            base: self.base,
            accept: self.accept,
            experiments,
        };
        let report = prove::prove(&app.repo()?, &app.ctx, &options)?;
        app.ctx.check()?;
        app.publish(None, &Summary::of_proof(&report), &self.outputs)?;
        app.show(Ok(report))
    }
}
