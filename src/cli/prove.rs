//! `alfred prove`.

use super::App;
use crate::agent::Allowance;
use crate::config::Span;
use crate::judge;
use crate::model::{Code, Error, Exit, Kind, Result};
use crate::proof::Shard;
use crate::status::report::Reports;
use crate::sys::files;
use crate::ui::ci::{Outputs, Summary};
use crate::validate::prove;

/// Show by experiment that a change does something, that its tests hold it, and that none was bent
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  alfred prove\n  alfred prove --base HEAD^ --kind fix --verify \"pytest -q\"\n  alfred prove --quick\n  alfred prove --challenge claude --intent issue.md\n  alfred prove --mutants --budget 2m"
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
    /// Run only the tests near the change, and say what is left out; this never stands for a merge
    #[arg(long, conflicts_with_all = ["mutants", "shard"])]
    quick: bool,
    /// Try everything for at most this long, such as 90s; the next run goes on from there
    #[arg(long, value_name = "TIME")]
    budget: Option<Span>,
    /// Also make each changed line wrong, and report those that no test notices
    #[arg(long)]
    mutants: bool,
    /// Run this many experiments side by side, each in its own copy
    #[arg(long, short, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    jobs: u8,
    /// Try only the Kth of N shares of the knock-outs, mutants and reverts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Go on from the runs in this file, and add the new ones to it; more files are only read
    #[arg(long, value_name = "FILE")]
    facts: Vec<std::path::PathBuf>,
    /// Have a preset (claude, codex, gemini, opencode) or a command write tests for what the change broke
    /// [default: [challenger], else [agent]]
    #[arg(long, value_name = "AGENT", num_args = 0..=1)]
    challenge: Option<Option<String>>,
    /// What the change is meant to do, such as an issue's text; [tester] then tests that; - is stdin
    #[arg(long, value_name = "FILE")]
    intent: Option<std::path::PathBuf>,
    /// Do not ask [tester] about the intent, as in a CI job that has no agent
    #[arg(long, requires = "intent")]
    no_tester: bool,
    /// Ask no agent once they report this many dollars spent
    #[arg(long, value_name = "USD", value_parser = super::dev::dollars)]
    max_cost: Option<f64>,
    #[command(flatten)]
    accept: super::accept::Args,
    /// Let altered code reach servers that it did not start, such as your database
    #[arg(long)]
    network: bool,
    /// Also write the result as a short comment for a pull request, in Markdown
    #[arg(long, value_name = "FILE")]
    comment: Option<std::path::PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let intent = self.intent.as_deref().map(read_intent).transpose()?;
        let experiments = judge::Options {
            budget: self.budget.map(|span| span.0),
            mutants: self.mutants,
            shard: self.shard.unwrap_or_default(),
            network: self.network,
            quick: self.quick,
            jobs: self.jobs.into(),
            facts: self.facts,
            can_resume: true,
            challenger: None,
            intent,
        };
        let options = prove::Options {
            plan: self.plan,
            verify: self.verify,
            kind: self.kind,
            base: self.base,
            accept: self.accept.given(),
            challenge: self.challenge,
            no_tester: self.no_tester,
            allowance: Allowance::new(self.max_cost, false),
            experiments,
        };
        let report = prove::prove(&app.repo()?, &app.ctx, &options)?;
        if let Err(interrupted) = app.ctx.check() {
            app.ui.report(&report);
            return Ok(interrupted.exit);
        }
        if let Some(path) = &self.comment {
            files::write(path, Reports::of_proof(&report).comment())?;
        }
        app.publish(None, &Summary::of_proof(&report), &self.outputs)?;
        app.show(Ok(report))
    }
}

fn read_intent(path: &std::path::Path) -> Result<String> {
    let text = files::read_input(path, files::MIB)?.replace("\r\n", "\n");
    if text.trim().is_empty() {
        return Err(Error::new(
            Code::BadInput,
            format!("the intent in {} is empty", path.display()),
        ));
    }
    Ok(text.trim().to_owned())
}
