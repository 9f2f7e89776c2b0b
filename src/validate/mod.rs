//! Validation: spec, conditions, review and security. It reads no receipt, and runs everything afresh.

mod changed;
mod conclude;
mod conditions;
mod reviews;
mod spec;
mod trial;
mod verdict;

use schemars::JsonSchema;
use serde::Serialize;

pub use changed::validate_changed;
pub use conditions::FAILED as CONDITION_FAILED;
pub use spec::CONTRACT_CHANGED;
pub use verdict::{Stage, StageName, StageStatus, Verdict};

use crate::agent::Agent;
use crate::checklist::{self, Attestations, Checklist, Validations, pin};
use crate::model::{Category, Code, Ctx, Error, Finding, Result, Severity};
use crate::plan::{Command, Plan, PlanRef, Status, results::Attestation};
use crate::workspace::{Change, FileDiff, Repo, Snapshot};

#[derive(Clone, Default)]
pub struct Options {
    pub base: Option<String>,
    /// Write nothing, and make do with what a fresh clone knows.
    pub check: bool,
    pub prove: bool,
    pub reviewer: Option<Agent>,
    /// Do not ask the reviewer again about edits that it has accepted.
    pub carry_review: bool,
    /// More ids and commands that must pass: the user's, or those of earlier plans in a batch.
    pub also: Vec<(String, String)>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct PlanVerdict {
    pub plan: String,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ValidateReport {
    /// Of all plans together.
    #[serde(flatten)]
    pub verdict: Verdict,
    pub plans: Vec<PlanVerdict>,
}

impl ValidateReport {
    fn of(plans: Vec<PlanVerdict>) -> Self {
        Self { verdict: Verdict::of_all(plans.iter().map(|plan| &plan.verdict)), plans }
    }
}

/// One validation under way.
struct Case<'a> {
    repo: &'a Repo,
    ctx: &'a Ctx,
    options: &'a Options,
    plan: Option<&'a Plan>,
    snapshot: Snapshot,
    /// `None` when this clone cannot know the base.
    change: Option<Change>,
    diffs: Vec<FileDiff>,
    given: Vec<Attestation>,
}

/// The named plan; else those worked on in this branch; else the only active one.
pub fn plans_meant(repo: &Repo, ctx: &Ctx, typed: Option<&str>) -> Result<Vec<PlanRef>> {
    let worked_on = if typed.is_none() { checklist::worked_on(repo)? } else { Vec::new() };
    if !worked_on.is_empty() {
        return Ok(worked_on);
    }
    checklist::select(repo, ctx, typed).map(|at| vec![at]).or_else(|error| {
        let branch = pin::branch_key(repo);
        let mut pinned = checklist::active_plans(repo, ctx);
        pinned.retain(|at| typed.is_none() && pin::is_set_on(repo, &at.key, &branch));
        match error.code {
            _ if pinned.len() == 1 => Ok(pinned),
            Code::NoPlan => changed::finished_in_branch(repo)
                .and_then(|plans| if plans.is_empty() { Err(error) } else { Ok(plans) }),
            _ => Err(error),
        }
    })
}

/// As [`plans_meant`], with the plans that are pinned here and have no commit of their own yet.
pub fn plans_to_validate(repo: &Repo, ctx: &Ctx, typed: Option<&str>) -> Result<Vec<PlanRef>> {
    let (mut plans, branch) = (plans_meant(repo, ctx, typed)?, pin::branch_key(repo));
    if typed.is_none() {
        let is_aside = |at: &PlanRef| {
            repo.git.branch_tip(&crate::workspace::worktree::aside_branch(&at.key)).is_some()
        };
        let begun = checklist::active_plans(repo, ctx).into_iter().filter(|at| {
            pin::is_set_on(repo, &at.key, &branch) && !plans.contains(at) && !is_aside(at)
        });
        plans.extend(begun.collect::<Vec<_>>());
    }
    Ok(plans)
}

pub fn validate_all(
    repo: &Repo,
    ctx: &Ctx,
    plans: &[PlanRef],
    options: &Options,
) -> Result<ValidateReport> {
    let one = |at: &PlanRef| {
        Ok(PlanVerdict {
            plan: at.name.clone(),
            verdict: validate(repo, ctx, &Plan::load(at)?, options)?,
        })
    };
    plans.iter().map(one).collect::<Result<_>>().map(ValidateReport::of)
}

pub fn require_ready(plan: &Plan) -> Result<()> {
    let refuse = |why: String| Error::new(Code::BadPlan, format!("{} {why}", plan.name));
    match &plan.header.status {
        Status::Planning => Err(refuse("is still being planned".into())
            .hint(format!("alfred plan ready {}", plan.at.arg()))),
        Status::Closed(word) => {
            Err(refuse(format!("is closed: its status is {word}")).hint("alfred plan list"))
        }
        _ => Ok(()),
    }
}

pub fn validate(repo: &Repo, ctx: &Ctx, plan: &Plan, options: &Options) -> Result<Verdict> {
    require_ready(plan)?;
    let mut verdict = Verdict::default();
    let mut findings = spec::of_plan(repo, plan);
    if !options.check && findings.is_empty() {
        ensure_pinned(repo, plan)?;
    }
    let contract = pin::contract_of(repo, plan)?;
    let case = Case::open(repo, ctx, Some(plan), options, &mut verdict)?;
    findings.extend(spec::of_pin(&case, plan, &contract, &mut verdict)?);
    verdict.add(StageName::Spec, findings);
    case.judge(&mut verdict)?;
    conclude::conclude(&case, plan, &contract, &mut verdict)?;
    Ok(verdict)
}

fn ensure_pinned(repo: &Repo, plan: &Plan) -> Result<()> {
    if pin::current(repo, &plan.at)?.is_none() {
        checklist::init_from_plan(repo, plan, false)?;
    }
    Ok(())
}

/// For a small change: no plan, and nothing written.
pub fn validate_commands(
    repo: &Repo,
    ctx: &Ctx,
    commands: &[String],
    options: Options,
) -> Result<ValidateReport> {
    if let Some(command) = commands.iter().find(|command| Command::line(command, 0).cannot_fail()) {
        return Err(Error::new(
            Code::Usage,
            format!("`{command}` cannot fail, so it proves nothing"),
        )
        .hint("give a command that fails without the change"));
    }
    let also = (1..)
        .zip(commands)
        .map(|(number, command)| (format!("C{number}"), command.clone()))
        .collect();
    let (options, mut verdict) = (Options { check: true, also, ..options }, Verdict::default());
    Case::open(repo, ctx, None, &options, &mut verdict)?.judge(&mut verdict)?;
    Ok(ValidateReport { verdict, plans: Vec::new() })
}

fn blocker(rule: &str, issue: impl AsRef<str>) -> Finding {
    Finding::new(Severity::High, Category::Spec, rule, issue)
}

impl<'a> Case<'a> {
    fn open(
        repo: &'a Repo,
        ctx: &'a Ctx,
        plan: Option<&'a Plan>,
        options: &'a Options,
        verdict: &mut Verdict,
    ) -> Result<Self> {
        let snapshot = Snapshot::take(repo)?;
        let mut case = Self {
            repo,
            ctx,
            options,
            plan,
            snapshot,
            change: None,
            diffs: Vec::new(),
            given: Vec::new(),
        };
        case.read_change(verdict)?;
        if let Some(plan) = plan {
            case.given = case.attestations(plan)?;
        }
        Ok(case)
    }

    fn read_change(&mut self, verdict: &mut Verdict) -> Result<()> {
        match self.find_change() {
            Ok(change) => (self.diffs, self.change) = (change.read(self.repo)?, Some(change)),
            Err(error)
                if error.code == Code::NoBase
                    && self.options.check
                    && self.options.base.is_none()
                    && self.plan.is_some() =>
            {
                verdict.skipped.push(format!(
                    "the change and its review: {}",
                    [error.message, error.hint.unwrap_or_default()].join("\n").trim_end()
                ));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn attestations(&self, plan: &Plan) -> Result<Vec<Attestation>> {
        // In a plan that this clone has worked on, anyone could have typed those lines.
        let came_done = pin::current(self.repo, &plan.at)?.is_some_and(|pin| pin.already_done);
        let mut given =
            if self.options.check || came_done { plan.recorded_attestations() } else { Vec::new() };
        given.extend(self.repo.store.read::<Attestations>(&plan.at.key)?.given);
        Ok(given)
    }

    fn find_change(&self) -> Result<Change> {
        let (repo, named) = (self.repo, self.options.base.as_deref());
        let Some(plan) = self.plan else {
            return Change::since(repo, repo.base(named, None)?, &self.snapshot, None);
        };
        let pin = pin::current(repo, &plan.at)?;
        let base = self.base(pin.as_ref())?;
        let change = Change::since(repo, base, &self.snapshot, Some(&plan.at.key))?;
        if !change.files.is_empty() || named.is_some() || change.base != self.snapshot.head {
            return Ok(change);
        }
        self.merged_change(plan, pin.is_some()).unwrap_or(Ok(change))
    }

    fn base(&self, pin: Option<&pin::Pin>) -> Result<Option<String>> {
        let (repo, named) = (self.repo, self.options.base.as_deref());
        match pin.map(|pin| pin.base.as_deref()) {
            Some(None) if named.is_none() && repo.base_branch().ok() == self.snapshot.branch => {
                Ok(None)
            }
            pinned => repo.base(named, pinned.flatten()),
        }
    }

    /// When HEAD is on the base branch, the work may be too.
    fn merged_change(&self, plan: &Plan, is_pinned: bool) -> Option<Result<Change>> {
        let earlier = self.repo.store.read::<Validations>(&plan.at.key).ok()?.0.pop();
        match earlier
            .and_then(|held| held.base)
            .filter(|base| self.repo.git.is_ancestor(base, "HEAD"))
        {
            Some(base) => {
                Some(Change::since(self.repo, Some(base), &self.snapshot, Some(&plan.at.key)))
            }
            None => (self.options.check && !is_pinned).then(|| {
                Err(Error::new(
                    Code::NoBase,
                    "HEAD is on the base branch, and this clone does not know where the work began",
                )
                .hint("name it with --base"))
            }),
        }
    }

    /// Each stage runs only if those before it have not failed.
    fn judge(&self, verdict: &mut Verdict) -> Result<()> {
        spec::of_change(self, verdict);
        if verdict.has_failed() {
            return Ok(());
        }
        let checked = conditions::run(self, verdict)?;
        if !verdict.has_failed() && self.change.is_some() {
            reviews::run(self, verdict)?;
        }
        if !verdict.has_failed() && self.has_changed_since(&checked)? {
            let finding = blocker("tree-changed", "the tree changed while it was being validated");
            verdict.add(
                StageName::Conditions,
                vec![finding.suggest("stop whatever is editing it, and validate again")],
            );
        }
        verdict.fingerprint = checked.fingerprint;
        Ok(())
    }

    /// Under `--check` litter is not remembered, so there a new file means nothing.
    fn has_changed_since(&self, checked: &Snapshot) -> Result<bool> {
        let now = Snapshot::take(self.repo)?;
        let mut paths = now.files.differences(&checked.files).into_iter();
        Ok(paths.any(|path| checked.files.get(path).is_some() || !self.options.check))
    }

    /// Every id with its script: the plan's, then the checklist's own, then the overall gates.
    fn commands(&self) -> Result<Vec<(String, String)>> {
        match self.plan {
            Some(plan) => commands_of(self.repo, plan, &self.options.also),
            None => Ok(self.options.also.clone()),
        }
    }
}

/// Everything that must pass for a plan, with `also` before its overall gates.
pub fn commands_of(
    repo: &Repo,
    plan: &Plan,
    also: &[(String, String)],
) -> Result<Vec<(String, String)>> {
    let (finals, checks): (Vec<_>, Vec<_>) =
        plan.checks(&repo.config).into_iter().partition(|check| check.is_final);
    let pair = |check: crate::plan::Check| (check.id, check.command.script());
    let mut all: Vec<(String, String)> = checks.into_iter().map(pair).collect();
    let items = Checklist::load(&plan.at)?
        .into_iter()
        .flat_map(|list| list.0)
        .map(|item| (item.id(), item.verify().to_owned()));
    for other in items.chain(also.iter().cloned()) {
        if !all.iter().any(|(_, script)| *script == other.1) {
            all.push(other);
        }
    }
    all.extend(finals.into_iter().map(pair));
    Ok(all)
}
