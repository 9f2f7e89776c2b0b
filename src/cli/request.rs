//! `alfred do`.

use super::{App, dev};
use crate::agent::{Agent, Allowance};
use crate::model::{Code, Error, Exit, Kind, Result};
use crate::plan::template::Draft;
use crate::planning::{draft, plans};

/// Have the agent draft a plan for a request, show it, and run it
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  alfred do \"Refuse expired coupons\"\n  alfred do \"Round prices down\" --kind fix --yes"
)]
pub struct Args {
    /// What you want, in your own words
    #[arg(required = true)]
    request: Vec<String>,
    /// What the work claims to be [default: the agent says]
    #[arg(long)]
    kind: Option<Kind>,
    /// Run the plan without asking
    #[arg(short, long)]
    yes: bool,
    /// Have this preset (claude, codex, gemini, opencode) or command do it
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Answer the question that the drafting agent asked
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    answer: Option<String>,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let (repo, ctx, title) = (&app.repo()?, &app.ctx, self.request.join(" "));
        if title.trim().is_empty() {
            return Err(Error::new(Code::Usage, "the request is empty"));
        }
        let agent =
            Agent::choose(&repo.config.agent, self.agent.as_deref(), &Allowance::new(None, false));
        let agent = agent.ok_or_else(|| super::needs_agent("`alfred do`"))?;
        let wanted =
            Draft { title, kind: self.kind.or(plans::default_kind(repo)), ..Draft::default() };
        let request = draft::Wish {
            wanted: &wanted,
            insists_on_kind: self.kind.is_some(),
            answer: self.answer,
            source: None,
        };
        let written = draft::with_agent(repo, ctx, &agent, request)?;
        if written.checked.exit != Exit::Passed {
            return app.show(Ok(written));
        }
        let (plan, arg) = (&written.checked.plan, written.checked.plan.at.arg());
        app.ui.preview(&plans::Shown {
            plan: plan.clone(),
            requirements: plan.requirements(),
            graph: None,
        });
        if !self.yes && !ctx.agrees("Run this plan?")? {
            let message = format!("the plan is written to {}, and waits for your yes", plan.path);
            return Err(Error::new(Code::NeedsPerson, message)
                .hint(format!("edit it if you like; then: alfred plan ready {arg}"))
                .hint(format!("or drop it: alfred plan abandon {arg}")));
        }
        // From disk, since the user may have edited it while the question was open.
        let ready = plans::ready(repo, ctx, crate::plan::Plan::load(&plan.at)?)?;
        if ready.exit != Exit::Passed {
            return app.show(Ok(ready));
        }
        dev::Args::on(&plan.name, self.agent).run(app)
    }
}
