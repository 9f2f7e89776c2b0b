//! `alfred do`.

use super::{App, dev};
use crate::agent::{Agent, Allowance};
use crate::model::{Code, Ctx, Error, Exit, Kind, Result, text};
use crate::plan::template::Draft;
use crate::plan::{Plan, Status};
use crate::planning::{draft, plans};
use crate::status::overview::{self, Phase};
use crate::workspace::Repo;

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
    /// Answer the question that the drafting agent asked, or say what should change in its draft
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
        let write = |earlier: Option<&Plan>, answer| {
            let (wanted, insists_on_kind) = (&wanted, self.kind.is_some());
            let wish = draft::Wish { wanted, insists_on_kind, answer, source: None, earlier };
            draft::with_agent(repo, ctx, &agent, wish)
        };
        let (mut earlier, mut answer) = (open_plan_for(repo, ctx, &wanted.title)?, self.answer);
        let mut is_pending = false;
        if let Some(plan) = &earlier {
            ctx.note(format!("carrying on with {}, the plan for this request", plan.name));
            if plan.header.status != Status::Planning {
                return dev::Args::on(&plan.name, self.agent, answer).run(app);
            }
            is_pending = draft::lacks_a_change(repo, &wanted.title, plan)?;
        }
        let plan = loop {
            let plan = match earlier {
                // The user may have edited it, so it is drafted again only on their word.
                Some(plan) if answer.is_none() && !is_pending => {
                    match checked_as(repo, ctx, plan, self.kind)? {
                        checked if checked.exit == Exit::Passed => checked.plan,
                        checked => {
                            ctx.note(
                                "edit the plan, or have the agent change it with --answer TEXT",
                            );
                            return app.show(Ok(checked));
                        }
                    }
                }
                earlier => match write(earlier.as_ref(), answer)? {
                    written if written.checked.exit == Exit::Passed => written.checked.plan,
                    written => return app.show(Ok(written)),
                },
            };
            app.ui.preview(&plans::Shown::new(plan.clone(), None));
            let reply = if self.yes { Reply::Yes } else { ask(ctx)? };
            // From disk, since the user may have edited it while the question was open.
            let plan = Plan::load(&plan.at)?;
            match reply {
                Reply::Yes => break plan,
                Reply::No => return Err(waits_for_a_yes(&plan)),
                Reply::Change(words) => (earlier, answer) = (Some(plan), Some(words)),
            }
        };
        let ready = plans::ready(repo, ctx, plan)?;
        if ready.exit != Exit::Passed {
            return app.show(Ok(ready));
        }
        dev::Args::on(&ready.plan.name, self.agent, None).run(app)
    }
}

/// The plan that was drafted for these very words, unless it is merged or given up.
fn open_plan_for(repo: &Repo, ctx: &Ctx, request: &str) -> Result<Option<Plan>> {
    let (open, request) = (overview::status(repo, ctx)?.plans, draft::as_kept(request));
    // One that cannot be read is nobody's to carry on with.
    let plans =
        open.iter().filter(|it| it.phase != Phase::Merged).flat_map(|it| Plan::load(&it.at));
    let mut plans = plans.filter(|plan| !matches!(plan.header.status, Status::Closed(_)));
    Ok(plans.rfind(|plan| plan.request().first() == Some(&request)))
}

/// Checks a draft, once it has the kind that the user has named.
fn checked_as(
    repo: &Repo,
    ctx: &Ctx,
    mut plan: Plan,
    kind: Option<Kind>,
) -> Result<plans::Checked> {
    if let Some(kind) = kind.filter(|kind| plan.header.kind != Some(*kind)) {
        plan = Plan::parse(&plan.at, plan.text_with_kind(kind))?;
        plan.save()?;
    }
    plans::check(repo, ctx, plan, false)
}

#[derive(Debug, PartialEq)]
enum Reply {
    Yes,
    No,
    Change(String),
}

impl Reply {
    fn read(typed: &str) -> Self {
        match typed.trim_end_matches(['.', '!']).to_lowercase().as_str() {
            _ if text::is_yes(typed) => Self::Yes,
            "" | "n" | "no" | "q" | "quit" => Self::No,
            "c" | "change" | "change this" | "change it" => Self::Change(String::new()),
            _ => Self::Change(typed.to_owned()),
        }
    }
}

fn ask(ctx: &Ctx) -> Result<Reply> {
    let typed = ctx.input("Run this plan? [y/N, or say what to change]");
    let mut reply = Reply::read(&typed.unwrap_or_default());
    if reply == Reply::Change(String::new()) {
        let words = ctx.input("What should change?").filter(|it| !it.is_empty());
        reply = words.map_or(Reply::No, Reply::Change);
    }
    ctx.check().map(|()| reply)
}

fn waits_for_a_yes(plan: &Plan) -> Error {
    let message = format!("the plan is written to {}, and waits for your yes", plan.path);
    Error::new(Code::NeedsPerson, message)
        .hint("run the same command with --yes, or with --answer TEXT to have the plan changed")
        .hint(format!("or edit it; then: alfred plan ready {}", plan.at.arg()))
        .hint(format!("or drop it: alfred plan abandon {}", plan.at.arg()))
}

#[cfg(test)]
mod tests {
    use super::Reply;

    #[test]
    fn only_a_plain_yes_runs_the_plan() {
        for (typed, reply) in [
            ("Y", Reply::Yes),
            ("yes.", Reply::Yes),
            ("", Reply::No),
            ("No", Reply::No),
            ("change this", Reply::Change(String::new())),
            ("yes, but in UTC", Reply::Change("yes, but in UTC".into())),
        ] {
            assert_eq!(Reply::read(typed), reply, "{typed}");
        }
    }
}
