//! `alfred plan`.

use std::path::PathBuf;

use super::App;
use crate::agent::{Agent, Allowance};
use crate::model::{Code, Ctx, Error, Exit, Kind, Result};
use crate::plan::Lang;
use crate::plan::import::Format;
use crate::plan::template::{Draft, DraftStep, Size};
use crate::planning::draft::Wish;
use crate::planning::import;
use crate::planning::plans::{self, PlanList, Shown};
use crate::select;
use crate::ui::graph::{self, Graph};
use crate::workspace::Repo;

const KINDS: [(&str, Kind); 5] = [
    ("feature: a test must fail without it", Kind::Feature),
    ("fix: a test must fail without it", Kind::Fix),
    ("refactor: no old test may expect anything else", Kind::Refactor),
    ("removal: its tests may go with it", Kind::Removal),
    ("chore: docs, dependencies, tests alone", Kind::Chore),
];

/// Write and inspect plans
#[derive(clap::Subcommand)]
#[command(
    after_help = "Example:\n  alfred plan new \"Refuse expired coupons\"\n  alfred plan ready coupons"
)]
pub enum Command {
    New(New),
    /// Report what is wrong with a plan
    #[command(after_help = "Example:\n  alfred plan check coupons --baseline")]
    Check {
        /// A plan's name, a part of it, or its path [default: the only active plan]
        plan: Option<String>,
        /// Also run the conditions, and warn if all pass before the work
        #[arg(long)]
        baseline: bool,
    },
    /// Check a plan, then move it from planning to in-progress
    #[command(after_help = "Example:\n  alfred plan ready coupons")]
    Ready {
        /// A plan's name, a part of it, or its path [default: the only active plan]
        plan: Option<String>,
    },
    /// Close a plan without merging it; its work is kept under a ref
    #[command(after_help = "Example:\n  alfred plan abandon coupons")]
    Abandon {
        /// A plan's name, a part of it, or its path [default: the only open plan]
        plan: Option<String>,
    },
    /// List every plan; active ones are starred
    #[command(after_help = "Example:\n  alfred plan list --json")]
    List,
    /// Show a plan as alfred reads it
    #[command(after_help = "Example:\n  alfred plan show coupons --graph=mermaid")]
    Show {
        /// A plan's name, a part of it, or its path [default: the only active plan]
        plan: Option<String>,
        /// Draw the order of the steps
        #[arg(long, value_name = "FORMAT", num_args = 0..=1, require_equals = true, default_missing_value = "text")]
        graph: Option<Graph>,
        /// The same as --graph=mermaid
        #[arg(long)]
        mermaid: bool,
    },
    /// Turn another tool's plan into an alfred plan
    #[command(
        after_help = "Example:\n  alfred plan import specs/001-login/tasks.md --done \"npm test\""
    )]
    Import {
        /// The other tool's file, or - for standard input
        file: PathBuf,
        /// Its format [default: detected]
        #[arg(long, value_name = "FORMAT")]
        from: Option<Format>,
        /// Add a command that must pass; may be repeated
        #[arg(long, value_name = "CMD")]
        done: Vec<String>,
        /// Show the plan, and write nothing
        #[arg(long)]
        dry_run: bool,
        /// Have this preset or command convert a file that has no tool's marks
        #[arg(long, value_name = "NAME", conflicts_with_all = ["dry_run", "from"])]
        agent: Option<String>,
    },
}

/// Start a plan; on a terminal, asks for what the flags leave out
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  alfred plan new \"Refuse expired coupons\" --step \"Check the date\" --done \"pytest -q\""
)]
pub struct New {
    /// What the work achieves; with --agent, the request
    title: String,
    /// How large the work is [default: medium]
    #[arg(long)]
    size: Option<Size>,
    /// What the work claims to be [default: feature, where alfred.toml has a proof table]
    #[arg(long)]
    kind: Option<Kind>,
    /// Add a step; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    step: Vec<String>,
    /// Add a command that must pass, or "manual: TEXT"; may be repeated
    #[arg(long, value_name = "CMD")]
    done: Vec<String>,
    /// The language of the headings
    #[arg(long, default_value = "en")]
    lang: Lang,
    /// Have this preset (claude, codex, gemini, opencode) or command draft the plan
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Answer the question that the drafting agent asked
    #[arg(long, value_name = "TEXT", requires = "agent", allow_hyphen_values = true)]
    answer: Option<String>,
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let (repo, ctx) = (&app.repo()?, &app.ctx);
        let load = |typed: Option<String>| app.plan(repo, typed.as_deref());
        match self {
            Self::New(new) => new.run(app, repo),
            Self::Check { plan, baseline } => {
                app.show(plans::check(repo, ctx, load(plan)?, baseline))
            }
            Self::Ready { plan } => app.show(plans::ready(repo, ctx, load(plan)?)),
            Self::Abandon { plan } => {
                app.show(crate::planning::abandon::abandon(repo, ctx, plan.as_deref()))
            }
            Self::List => app.show(Ok(PlanList { plans: select::list(repo, ctx)? })),
            Self::Show { plan, graph, mermaid } => {
                let graph = mermaid.then_some(Graph::Mermaid).or(graph);
                app.show(load(plan).map(|plan| {
                    let graph = graph.map(|graph| graph::draw(&plan, graph));
                    Shown::new(plan, graph)
                }))
            }
            Self::Import { file, from, done, dry_run, agent } => {
                let agent = named_agent(repo, agent.as_deref());
                let options =
                    import::Options { file: &file, format: from, done: &done, dry_run, agent };
                app.show(import::import(repo, ctx, &options))
            }
        }
    }
}

fn named_agent(repo: &Repo, name: Option<&str>) -> Option<Agent> {
    Agent::choose(&repo.config.agent, Some(name?), &Allowance::new(None, false))
}

impl New {
    fn run(mut self, app: &App, repo: &Repo) -> Result<Exit> {
        let agent = named_agent(repo, self.agent.as_deref());
        if self.step.iter().chain(&self.done).any(|text| text.trim().is_empty()) {
            return Err(Error::new(Code::Usage, "a --step or a --done is empty"));
        }
        if agent.is_none() && self.step.is_empty() && self.done.is_empty() {
            self.ask(&app.ctx)?;
        }
        let steps = self
            .step
            .into_iter()
            .map(|title| DraftStep { title, ..DraftStep::default() })
            .collect();
        let draft = Draft {
            title: self.title,
            size: self.size.unwrap_or_default(),
            kind: self.kind.or(plans::default_kind(repo)),
            lang: self.lang,
            steps,
            commands: self.done,
            ..Draft::default()
        };
        app.show(match agent {
            Some(agent) => {
                let insists_on_kind = self.kind.is_some();
                let wish = Wish {
                    wanted: &draft,
                    insists_on_kind,
                    answer: self.answer,
                    source: None,
                    earlier: None,
                };
                crate::planning::draft::with_agent(repo, &app.ctx, &agent, wish)
            }
            None => plans::new(repo, &app.ctx, &draft),
        })
    }

    fn ask(&mut self, ctx: &Ctx) -> Result<()> {
        let lines = |question: &str| {
            let mut answers = Vec::new();
            while ctx.check().is_ok()
                && let Some(answer) =
                    ctx.input(&format!("{question} {} (empty to end)", answers.len() + 1))
                && !answer.is_empty()
            {
                answers.push(answer);
            }
            answers
        };
        self.size = self.size.or_else(|| {
            ctx.choose(
                "Size",
                &[("small", Size::Small), ("medium", Size::Medium), ("large", Size::Large)],
            )
        });
        self.kind = self.kind.or_else(|| ctx.choose("Kind", &KINDS));
        (self.step, self.done) = (lines("Step"), lines("Command that must pass"));
        ctx.check()
    }
}
