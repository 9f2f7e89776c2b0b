//! `plan import`: by a reader where one knows the format, else by an agent.

use std::path::Path;

use super::draft::{self, Wish};
use super::plans::{Checked, Written, check, default_kind};
use crate::agent::Agent;
use crate::model::{Code, Ctx, Error, Exit, Result, text};
use crate::plan::import::{self, Format, Import};
use crate::plan::template::Draft;
use crate::plan::{self, Plan, PlanRef, Status};
use crate::sys::files;
use crate::workspace::Repo;

/// What `plan import` is asked to do.
pub struct Options<'a> {
    /// `-` is standard input.
    pub file: &'a Path,
    pub format: Option<Format>,
    pub done: &'a [String],
    pub dry_run: bool,
    /// Converts what has no tool's marks.
    pub agent: Option<Agent>,
}

/// Turns another tool's plan into one of alfred's.
pub fn import(repo: &Repo, ctx: &Ctx, options: &Options) -> Result<Written> {
    let source = files::read_input(options.file, plan::SIZE_LIMIT)?;
    let detected = || import::detect(&files::resolve(options.file), &source);
    let format = options.format.or_else(detected);
    let is_a_guess = options.format.is_none() && format.is_none_or(|it| it == Format::Outline);
    if let Some(agent) = options.agent.as_ref().filter(|_| is_a_guess) {
        return by_agent(repo, ctx, agent, options, &source);
    }
    if is_a_guess
        && options.done.is_empty()
        && let Some(plan) = as_alfreds_own(repo, &source)
    {
        let at = place(repo, options, &plan.header.title)?;
        return finish(repo, ctx, Plan::parse(&at, source)?, options);
    }
    let format = format.ok_or_else(|| unknown(options.file))?;
    let Import { mut draft, left_out, doubts, .. } =
        import::import(options.file, &source, format, &repo.root)?;
    if is_a_guess {
        ctx.warn("it has no tool's marks, so its steps are a guess: read them, or have --agent NAME convert it");
    } else if options.agent.is_some() {
        ctx.note(format!("it is {}, which needs no agent", text::wire_name(&format)));
    }
    doubts.into_iter().for_each(|doubt| ctx.warn(doubt));
    draft.commands.extend(options.done.iter().cloned());
    if draft.commands.is_empty() {
        ctx.warn("the source names no command that must pass, so the plan stays in planning: add one under 'Done when', or import with --done CMD");
    }
    let plan = Plan::parse(&place(repo, options, &draft.title)?, draft.render())?;
    Ok(Written { format: Some(format), left_out, ..finish(repo, ctx, plan, options)? })
}

fn unknown(file: &Path) -> Error {
    let name = if file == "-" { "standard input".into() } else { file.display().to_string() };
    Error::new(Code::BadInput, format!("{name} holds no tasks in a format that alfred knows"))
        .hint("have an agent convert it: --agent claude")
        .hint("--from names a format; `alfred plan import --help` lists them")
}

/// A plan that only lies in the wrong place.
fn as_alfreds_own(repo: &Repo, source: &str) -> Option<Plan> {
    let plan = Plan::parse(&PlanRef::default(), source.to_owned()).ok()?;
    let is_whole = plan::lint(&plan, &repo.config).ok()?.iter().all(|finding| !finding.blocks());
    (is_whole && !plan.steps.is_empty()).then_some(plan)
}

/// A file that lies among the plans gives its name, by which it is known to be imported.
fn place(repo: &Repo, options: &Options, title: &str) -> Result<PlanRef> {
    let beside = files::resolve(options.file).with_extension("");
    if beside.parent() == Some(&repo.plans.dir) && !beside.exists() {
        return Ok(repo.plans.at(beside));
    }
    if options.dry_run {
        return Ok(repo.plans.places_for(title).next().unwrap_or_default());
    }
    repo.plans.claim(title)
}

fn finish(repo: &Repo, ctx: &Ctx, plan: Plan, options: &Options) -> Result<Written> {
    let mut checked = check(repo, ctx, plan, false)?;
    // An imported plan that passes the check is ready for work at once.
    if checked.exit == Exit::Passed && checked.plan.header.status == Status::Planning {
        checked.plan = checked.plan.with_status(&Status::InProgress)?;
        checked.next = format!("alfred dev {}", checked.plan.at.arg());
    }
    if !options.dry_run {
        checked.plan.save()?;
    }
    let checked = Checked { exit: Exit::Passed, ..checked };
    Ok(Written { checked, written: !options.dry_run, format: None, left_out: Vec::new() })
}

/// The plan stays in planning, since a model wrote its commands.
fn by_agent(
    repo: &Repo,
    ctx: &Ctx,
    agent: &Agent,
    options: &Options,
    source: &str,
) -> Result<Written> {
    let title =
        source.lines().map(|line| line.trim_matches(['#', '-', ' '])).find(|it| !it.is_empty());
    let wanted = Draft {
        title: text::clip_words(title.ok_or_else(|| unknown(options.file))?, 72),
        kind: default_kind(repo),
        commands: options.done.to_vec(),
        ..Draft::default()
    };
    let wish = Wish {
        wanted: &wanted,
        insists_on_kind: false,
        answer: None,
        source: Some(source),
        earlier: None,
    };
    let written = draft::with_agent(repo, ctx, agent, wish)?;
    let checks = written.checked.plan.checks(&Default::default());
    let commands: Vec<&String> = checks.iter().map(|check| &check.command.text).collect();
    let own = commands.iter().filter(|it| !source.contains(**it) && !options.done.contains(it));
    let own = text::listed(own.map(|command| text::code_span(command)));
    if !own.is_empty() {
        ctx.warn(format!("these commands are the agent's, and not in the source: {own}"));
    }
    for lost in options.done.iter().filter(|it| !commands.contains(it)) {
        ctx.warn(format!("the agent left out {}: add it under 'Done when'", text::code_span(lost)));
    }
    Ok(written)
}
