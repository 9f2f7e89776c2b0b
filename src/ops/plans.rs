//! Writing, importing and checking plans.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::{Agent, Request, Role};
use crate::model::{Code, Ctx, Error, Exit, Finding, Result, Rule, text};
use crate::plan::import::{self, Format};
use crate::plan::template::Draft;
use crate::plan::{self, Plan, PlanRef, Status};
use crate::policy::Policy;
use crate::select::Listed;
use crate::sys::files;
use crate::workspace::worktree::{self, Use};
use crate::workspace::{CheckResult, Repo, Runner, Worktree};

const DRAFT_ATTEMPTS: u32 = 3;

/// The result of `plan list`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct PlanList {
    pub plans: Vec<Listed>,
}

/// The result of `plan show`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Shown {
    pub plan: Plan,
    /// The steps' order, when it was asked for.
    pub graph: Option<String>,
}

/// A plan, and what `plan check` says of it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Checked {
    pub plan: Plan,
    pub findings: Vec<Finding>,
    /// The conditions as they run before the work.
    pub baseline: Vec<CheckResult>,
    /// The command to run next.
    pub next: String,
    #[serde(skip)]
    pub exit: Exit,
}

/// The result of `plan new` and `plan import`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Written {
    #[serde(flatten)]
    pub checked: Checked,
    /// False for a dry run.
    pub written: bool,
    /// Of an imported plan.
    pub format: Option<Format>,
    pub left_out: Vec<String>,
}

/// Finds what is wrong with a plan. With `baseline`, it also runs the conditions.
pub fn check(repo: &Repo, ctx: &Ctx, plan: Plan, baseline: bool) -> Result<Checked> {
    let mut findings = plan::lint(&plan, &repo.config)?;
    for name in plan.header.depends_on.iter().filter(|name| repo.plans.find(name).is_err()) {
        let issue = format!("`depends_on` names '{name}', which is no single plan");
        findings.push(plan.finding(Rule::UnknownDependency, plan.line_with(name), issue));
    }
    for check in plan.checks(&repo.config) {
        for name in crate::testrun::programs_not_on_path(&check.command.text) {
            let issue = format!("{} runs `{name}`, which is not on PATH", check.id);
            findings.push(plan.finding(Rule::MissingProgram, check.line.unwrap_or(1), issue));
        }
    }
    let policy = Policy::of_settings(repo);
    let mut findings = policy.apply(findings);
    let mut results = Vec::new();
    if baseline && !findings.iter().any(Finding::blocks) {
        let checks: Vec<_> = plan.conditions.iter().filter_map(plan::Condition::check).collect();
        results = Runner::new(repo, ctx, Some(&plan.at.key))?.run_checks(&checks)?;
        if let Some(line) = checks.first().and_then(|check| check.line)
            && results.iter().all(CheckResult::passed)
        {
            let issue =
                "every condition passes already, so this plan cannot tell done from not started";
            for finding in policy.apply([plan.finding(Rule::PassesAlready, line, issue)]) {
                ctx.warn(issue);
                findings.push(finding);
            }
        }
    }
    let passes = !findings.iter().any(Finding::blocks);
    let command = match (passes, &plan.header.status) {
        (false, _) => "plan check",
        (_, Status::Planning) => "plan ready",
        _ => "dev",
    };
    let next = format!("alfred {command} {}", plan.at.arg());
    Ok(Checked { next, plan, findings, baseline: results, exit: Exit::passed_if(passes) })
}

/// Checks a plan, and moves it from planning to in-progress.
pub fn ready(repo: &Repo, ctx: &Ctx, mut plan: Plan) -> Result<Checked> {
    let checked = check(repo, ctx, plan.clone(), false)?;
    if checked.exit != Exit::Passed || plan.header.status != Status::Planning {
        return Ok(checked);
    }
    plan = plan.with_status(&Status::InProgress)?;
    plan.save()?;
    Ok(Checked { next: format!("alfred dev {}", plan.at.arg()), plan, ..checked })
}

/// A new plan is no failure for being unfinished.
fn write(repo: &Repo, ctx: &Ctx, at: &PlanRef, text: String) -> Result<Written> {
    let plan = Plan::parse(at, text)?;
    plan.save()?;
    Ok(Written {
        checked: Checked { exit: Exit::Passed, ..check(repo, ctx, plan, false)? },
        written: true,
        format: None,
        left_out: Vec::new(),
    })
}

/// Writes a new plan.
pub fn new(repo: &Repo, ctx: &Ctx, draft: &Draft) -> Result<Written> {
    if draft.title.trim().is_empty() {
        return Err(Error::new(Code::Usage, "the title is empty")
            .hint("alfred plan new \"Refuse expired coupons\""));
    }
    write(repo, ctx, &repo.plans.claim(&draft.title)?, draft.render())
}

/// Has an agent write the plan, and holds it to `plan check`.
pub fn draft_with(repo: &Repo, ctx: &Ctx, agent: &Agent, wanted: &Draft) -> Result<Written> {
    agent.require_installed(&repo.root)?;
    let copy = Worktree::bare(repo, Use::Agent, &repo.git.head()?)?;
    let place = repo.plans.places_for(&wanted.title).next().unwrap_or_default();
    let drafter = Drafter { repo, ctx, agent, wanted, copy: &copy.repo, place: &place };
    let last = drafter.last_draft()?;
    let Checked { plan, exit, .. } =
        last.filter(|last| !last.plan.steps.is_empty()).ok_or_else(|| {
            Error::new(
                Code::StepFailed,
                format!("{} wrote no plan in {DRAFT_ATTEMPTS} attempts", agent.name()),
            )
            .hint("alfred log")
        })?;
    let title = if plan.header.title == place.name { &wanted.title } else { &plan.header.title };
    let mut written = write(repo, ctx, &repo.plans.claim(title)?, plan.text.clone())?;
    written.checked.exit = exit;
    Ok(written)
}

struct Drafter<'a> {
    repo: &'a Repo,
    ctx: &'a Ctx,
    agent: &'a Agent,
    wanted: &'a Draft,
    /// A copy of the project, for the agent to look around in.
    copy: &'a Repo,
    /// Where a draft is checked as if it stood.
    place: &'a PlanRef,
}

impl Drafter<'_> {
    /// Asks until a draft passes or the attempts run out, and gives the last that could be checked.
    fn last_draft(&self) -> Result<Option<Checked>> {
        let (mut feedback, mut last) = (String::new(), None);
        for attempt in 1..=DRAFT_ATTEMPTS {
            let drafted = Plan::parse(self.place, self.ask(attempt, &feedback)?)
                .and_then(|plan| plan.with_status(&Status::Planning));
            let problems = match drafted.and_then(|plan| check(self.repo, self.ctx, plan, false)) {
                Ok(checked) => last
                    .insert(checked)
                    .findings
                    .iter()
                    .filter(|finding| finding.blocks())
                    .map(|finding| format!("{finding}\n"))
                    .collect(),
                Err(error) => error.message,
            };
            if problems.is_empty() {
                break;
            }
            feedback = format!("\n# What was wrong with your last draft\n\n{problems}");
        }
        Ok(last)
    }

    fn ask(&self, attempt: u32, feedback: &str) -> Result<String> {
        let prompt = format!(
            "{}\n# The request\n\n{}\n\n# The form\n\n{}{feedback}",
            include_str!("draft-prompt.txt"),
            self.wanted.title,
            text::fenced("markdown", &self.wanted.render())
        );
        let request = Request {
            role: Role::Plan,
            plan: "drafts",
            step: "plan",
            attempt,
            prompt: &prompt,
            dir: &self.copy.root,
            logs: Some(&self.repo.store),
            env: Vec::new(),
            redirected: worktree::environment_of_agent(self.copy)?,
        };
        Ok(unfenced(&self.agent.ask(self.ctx, &request)?.text))
    }
}

/// The plan in a reply that may have words or a fence around it.
fn unfenced(reply: &str) -> String {
    let start = crate::regex!(r"(?m)^---\r?\n\w+:").find(reply).map_or(0, |found| found.start());
    let (before, plan) = reply.split_at(start);
    let fence = before
        .trim_end()
        .lines()
        .next_back()
        .filter(|line| line.starts_with("```"))
        .map(|line| line.trim_end_matches(char::is_alphabetic));
    let end = fence.and_then(|fence| plan.rfind(&format!("\n{fence}"))).unwrap_or(plan.len());
    format!("{}\n", plan[..end].trim_end())
}

/// What `plan import` is asked to do.
pub struct ImportOptions<'a> {
    pub file: &'a Path,
    pub format: Option<Format>,
    pub done: &'a [String],
    pub dry_run: bool,
}

/// Turns another tool's plan into one of alfred's.
pub fn import(repo: &Repo, ctx: &Ctx, options: &ImportOptions) -> Result<Written> {
    let source = files::read_input(options.file, plan::SIZE_LIMIT)?;
    let Some(format) =
        options.format.or_else(|| import::detect(&files::resolve(options.file), &source))
    else {
        let message =
            format!("{} holds no tasks in a format that alfred knows", options.file.display());
        return Err(Error::new(Code::BadInput, message)
            .hint("an alfred plan needs no import: save it as docs/plans/NAME/plan.md")
            .hint("--from names one: superpowers, spec-kit, openspec, ralphex, kiro, ralph"));
    };
    let import::Import { mut draft, left_out } = import::import(options.file, &source, format)?;
    draft.commands.extend(options.done.iter().cloned());
    let at = if options.dry_run {
        repo.plans.places_for(&draft.title).next().unwrap_or_default()
    } else {
        repo.plans.claim(&draft.title)?
    };
    let mut checked = check(repo, ctx, Plan::parse(&at, draft.render())?, false)?;
    // An imported plan that passes the check is ready for work at once.
    if checked.exit == Exit::Passed {
        checked.plan = checked.plan.with_status(&Status::InProgress)?;
        checked.next = format!("alfred dev {}", at.arg());
    }
    if draft.commands.is_empty() {
        ctx.warn("the source names no command that must pass, so the plan stays in planning: add one under 'Done when', or import with --done CMD");
    }
    if !options.dry_run {
        checked.plan.save()?;
    }
    Ok(Written {
        checked: Checked { exit: Exit::Passed, ..checked },
        written: !options.dry_run,
        format: Some(format),
        left_out,
    })
}
