//! `alfred dev`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::{App, Reviewer};
use crate::agent::{Agent, Allowance};
use crate::config::Span;
use crate::model::{Code, Error, Exit, Result};
use crate::workspace::{Repo, Side, worktree};
use crate::{dev, validate};

/// Take plans through development and validation
///
/// With an agent, each step goes to it in a worktree of its own, and alfred verifies and commits.
/// Without one, alfred tries the open items and says what to do next.
#[derive(Default, clap::Args)]
#[command(
    after_help = "Example:\n  alfred dev coupons\n  alfred dev --feedback \"Count days in UTC\"\n  alfred dev --all --agent claude --jobs 4 --max-cost 20"
)]
pub struct Args {
    /// Plans, by name, a part of it, or path [default: the only active plan]
    #[arg(value_name = "PLAN")]
    pub plans: Vec<String>,
    /// Take every plan that is ready, on one branch
    #[arg(long, conflicts_with = "plans")]
    all: bool,
    /// Have this preset (claude, codex, gemini, opencode) or command implement
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// Leave the configured agent out, and be guided
    #[arg(long, conflicts_with = "agent")]
    no_agent: bool,
    #[command(flatten)]
    reviewer: Reviewer,
    /// Run so many steps side by side, where their files are disjoint
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Run the plan's branch in a worktree, and leave this checkout free
    #[arg(long, overrides_with = "no_worktree")]
    worktree: bool,
    /// Work in this checkout, whatever alfred.toml says
    #[arg(long)]
    no_worktree: bool,
    /// Walk each step through red, green and refactor
    #[arg(long)]
    tdd: bool,
    /// Reply to the agent's question, and carry on
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    answer: Option<String>,
    /// Say what should change; the plan records it, and opens again
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with_all = ["all", "dry_run"])]
    feedback: Option<String>,
    /// Take the pull request's unresolved review comments and failed checks as feedback
    #[arg(long, conflicts_with_all = ["all", "dry_run"])]
    from_pr: bool,
    /// Revert this step, and have it done again; may be repeated
    #[arg(long, value_name = "STEP", conflicts_with_all = ["all", "dry_run"])]
    redo: Vec<String>,
    /// Settle a repeated conflict: ours is the branch, theirs the step
    #[arg(long, value_name = "SIDE")]
    resolve: Option<Side>,
    /// Sit a quota out instead of stopping
    #[arg(long)]
    wait: bool,
    /// Stop once the agents report this many dollars spent
    #[arg(long, value_name = "USD", value_parser = dollars)]
    max_cost: Option<f64>,
    /// Stop after this long, such as 90m or 8h
    #[arg(long, value_name = "TIME")]
    max_time: Option<Span>,
    /// Append every event to FILE, as JSON lines
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Show the order and the agent's command, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn dollars(text: &str) -> Result<f64, String> {
    text.trim_start_matches('$')
        .parse()
        .ok()
        .filter(|amount: &f64| *amount > 0.0 && amount.is_finite())
        .ok_or_else(|| "give an amount above 0".into())
}

impl Args {
    pub(super) fn options(&self, repo: &Repo) -> dev::Options {
        // An agent that asks `alfred dev` what to do next must not start another agent.
        let is_agents =
            worktree::is_ours(repo) && worktree::use_of(repo) != Some(worktree::Use::Plan);
        let is_guided = self.no_agent || (self.agent.is_none() && is_agents);
        let allowance = Allowance::new(self.max_cost, self.wait);
        dev::Options {
            plans: self.plans.clone(),
            all: self.all,
            agent: if is_guided {
                None
            } else {
                Agent::choose(&repo.config.agent, self.agent.as_deref(), &allowance)
            },
            validation: validate::Options {
                reviewer: self.reviewer.choice(allowance.clone()),
                allowance: allowance.clone(),
                ..Default::default()
            },
            jobs: self.jobs.unwrap_or(repo.config.dev.jobs).get(),
            worktree: self.worktree || (repo.config.dev.worktree && !self.no_worktree),
            tdd: self.tdd,
            answer: self.answer.clone(),
            resolve: self.resolve,
            max_time: self.max_time.map(|span| span.0),
            allowance,
        }
    }

    pub(super) fn on(plan: &str, agent: Option<String>, answer: Option<String>) -> Self {
        Self { plans: vec![plan.to_owned()], agent, answer, ..Self::default() }
    }

    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let (repo, ctx) = (&app.repo()?, &app.ctx);
        let mut options = self.options(repo);
        if self.dry_run {
            return app.show(dev::preview(repo, ctx, &options));
        }
        if self.tdd && options.agent.is_none() {
            return Err(Error::new(Code::Usage, "--tdd needs an agent")
                .hint("by hand, check each stage with: alfred review --stage red"));
        }
        if self.worktree && options.agent.is_none() {
            return Err(Error::new(Code::Usage, "--worktree needs an agent")
                .hint("to work by hand in another directory: git worktree add DIR"));
        }
        if !self.redo.is_empty() && options.agent.is_none() {
            return Err(super::needs_agent("--redo"));
        }
        let request =
            dev::ReworkRequest { feedback: self.feedback, from_pr: self.from_pr, redo: self.redo };
        if !request.is_empty() {
            if self.plans.len() > 1 {
                return Err(Error::new(
                    Code::Usage,
                    "--feedback, --from-pr and --redo take one plan",
                )
                .hint("put text of several words in quotes"));
            }
            let typed = self.plans.first().map(String::as_str);
            options.plans = vec![request.note(repo, ctx, typed, options.agent.is_some())?.relative];
        }
        if let Some(path) = &self.events {
            app.ui.record_events(path)?;
            repo.leave_out(path)?;
        }
        loop {
            let report = dev::dev(repo, ctx, &options)?;
            crate::approval::cancel::follow_up_all(repo, ctx);
            let questions = dev::Questions::of(&report);
            let exit = show(app, repo, report)?;
            if exit != Exit::Person || !questions.ask(repo, ctx)? {
                return Ok(exit);
            }
            options.answer = None;
        }
    }
}

fn show(app: &App, repo: &Repo, report: dev::DevReport) -> Result<Exit> {
    let plans: Vec<String> = report.plans.iter().map(|run| run.plan.clone()).collect();
    let is_news = report
        .plans
        .iter()
        .any(|run| !matches!(run.outcome, dev::PlanOutcome::Done | dev::PlanOutcome::WorkLeft));
    let exit = app.show(Ok(report))?;
    // Whoever sent a signal knows of it, and an agent's own `dev` is nobody's news.
    if is_news && !matches!(exit, Exit::Signal(_)) && !crate::sys::process::inside_agent() {
        notify(app, repo, &plans, exit);
    }
    Ok(exit)
}

fn notify(app: &App, repo: &Repo, plans: &[String], exit: Exit) {
    if repo.config.notify.command.is_none() {
        return;
    }
    let only = plans.first().filter(|_| plans.len() == 1);
    let text = match crate::status::report::report(repo, only.map(String::as_str)) {
        Ok(reports) => crate::ui::plain_text(&reports),
        Err(error) => format!("alfred dev has ended, and there is no report: {error}"),
    };
    crate::status::notify::notify(repo, &app.ctx, plans, exit, &text);
}
