//! Writing and checking plans.

use schemars::JsonSchema;
use serde::Serialize;

use crate::config::Require;
use crate::model::{Code, Ctx, Error, Exit, Finding, Kind, Result, Rule};
use crate::plan::import::Format;
use crate::plan::template::Draft;
use crate::plan::{self, Plan, PlanRef, Status};
use crate::policy::Policy;
use crate::select::Listed;
use crate::workspace::{CheckResult, Repo, Runner};

/// The result of `plan list`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct PlanList {
    pub plans: Vec<Listed>,
}

/// The result of `plan show`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Shown {
    pub plan: Plan,
    /// Each with the tests that the plan itself names.
    pub requirements: Vec<plan::Requirement>,
    /// The user's own words, where an agent drafted it.
    pub request: Vec<String>,
    pub decisions: Vec<String>,
    /// The steps' order, when it was asked for.
    pub graph: Option<String>,
}

impl Shown {
    /// A plan, with what its text says.
    pub fn new(plan: Plan, graph: Option<String>) -> Self {
        let (requirements, request) = (plan.requirements(), plan.request());
        Self { requirements, request, decisions: plan.decisions(), plan, graph }
    }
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
        for name in crate::workspace::missing_tools::programs_not_on_path(&check.command.text) {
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
            && !plan.kind().is_some_and(Kind::needs_evidence)
        {
            let issue =
                "every condition passes already, so this plan cannot tell done from not started";
            findings.extend(policy.apply([plan.finding(Rule::PassesAlready, line, issue)]));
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
    let mut checked = check(repo, ctx, plan.clone(), false)?;
    checked.findings.extend(Policy::of_settings(repo).apply(passes_with_nothing_done(repo, &plan)));
    if checked.findings.iter().any(Finding::blocks) {
        checked.exit = Exit::Failed;
    }
    if checked.exit != Exit::Passed || plan.header.status != Status::Planning {
        return Ok(checked);
    }
    plan = plan.with_status(&Status::InProgress)?;
    plan.save()?;
    Ok(Checked { next: format!("alfred dev {}", plan.at.arg()), plan, ..checked })
}

/// A plan that claims nothing, and runs only what a project keeps green anyway. No command is run
/// to find that out, since nobody may have approved the plan yet.
fn passes_with_nothing_done(repo: &Repo, plan: &Plan) -> Option<Finding> {
    let checks = plan.checks(&repo.config);
    let is_kept_green = |check: &crate::check::Check| {
        repo.config.test.command.as_deref() == Some(check.command.text.as_str())
            || crate::check::uses::is_project_wide(&check.command.text)
    };
    if plan.kind().is_some() || !checks.iter().all(is_kept_green) {
        return None;
    }
    let issue = "this plan could pass with nothing done: it has no kind, and its commands are the project's usual ones";
    let finding = plan.finding(Rule::PassesAlready, checks.first()?.line?, issue);
    Some(finding.suggest(
        "write `kind: feature` or `kind: fix` in its front matter; a test must then fail without the work",
    ))
}

/// The kind of a new plan for which none is given.
pub fn default_kind(repo: &Repo) -> Option<Kind> {
    let proof = repo.config.proof.as_ref()?;
    (proof.require != Require::Nothing).then_some(Kind::Feature)
}

/// A new plan is no failure for being unfinished.
pub(super) fn write(repo: &Repo, ctx: &Ctx, at: &PlanRef, text: String) -> Result<Written> {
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
