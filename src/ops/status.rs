//! Where every plan stands, and the one command to run next.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use crate::checklist::{self, ChecklistReport, ItemState, State, Validations, pin};
use crate::dev::{self, Progress};
use crate::model::{Ctx, Error, Result, text};
use crate::plan::{Plan, PlanRef, Status};
use crate::workspace::{Repo, Snapshot};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Planning,
    /// A person must act.
    Waiting,
    Running,
    InProgress,
    /// Its checks pass, or it is done on another tree.
    Unvalidated,
    Validated,
    /// A file cannot be read, or the contract has changed.
    Broken,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Standing {
    pub name: String,
    pub title: String,
    pub status: String,
    pub phase: Phase,
    pub detail: Option<String>,
    pub items: Vec<ItemState>,
    pub next: String,
    #[serde(skip)]
    pub at: PlanRef,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct StatusReport {
    pub branch: Option<String>,
    /// The active plans, and those that wait to be merged.
    pub plans: Vec<Standing>,
    #[serde(skip)]
    pub snapshot: Snapshot,
}

pub fn status(repo: &Repo, ctx: &Ctx) -> Result<StatusReport> {
    let plans = || {
        checklist::worked_on(repo).map(|worked_on| (checklist::active_plans(repo, ctx), worked_on))
    };
    let (snapshot, plans) = crate::model::both(|| Snapshot::take(repo), plans);
    let (snapshot, (mut plans, worked_on)) = (snapshot?, plans?);
    plans.extend(worked_on.into_iter().filter(|at| !plans.contains(at)).collect::<Vec<_>>());
    let plans = plans
        .par_iter()
        .with_min_len(32)
        .map(|at| Standing::of(repo, at, &snapshot.fingerprint))
        .collect();
    Ok(StatusReport { branch: snapshot.branch.clone(), plans, snapshot })
}

/// A phase, what more there is to say, and the next command.
type Place = (Phase, Option<String>, String);

impl Standing {
    fn of(repo: &Repo, at: &PlanRef, fingerprint: &str) -> Self {
        let (name, next) = (at.name.clone(), format!("alfred plan check {}", at.arg()));
        let mut standing = Self {
            title: name.clone(),
            name,
            status: "unreadable".into(),
            phase: Phase::Broken,
            detail: None,
            items: Vec::new(),
            next,
            at: at.clone(),
        };
        let place = Plan::load(at).and_then(|plan| {
            (standing.title, standing.status) =
                (plan.header.title.clone(), plan.header.status.to_string());
            let report = ChecklistReport::of(repo, at, Some(&plan), fingerprint)?;
            standing.items = report.items.clone();
            held_up(repo, &plan)?.map_or_else(|| by_proof(repo, &plan, &report, fingerprint), Ok)
        });
        match place {
            Ok(place) => (standing.phase, standing.detail, standing.next) = place,
            Err(error) => standing.detail = Some(error.message),
        }
        standing
    }

    pub fn passed(&self) -> usize {
        self.items.iter().filter(|item| item.state == State::Passed).count()
    }
}

fn held_up(repo: &Repo, plan: &Plan) -> Result<Option<Place>> {
    let (progress, arg) = (repo.store.read::<Progress>(&plan.at.key)?, plan.at.arg());
    if dev::is_running(repo, &plan.at) {
        let steps = (!progress.running.is_empty())
            .then(|| format!("working on {}", progress.running.join(", ")));
        return Ok(Some((Phase::Running, steps, format!("alfred log --plan {arg}"))));
    }
    if plan.header.status == Status::Planning {
        return Ok(Some((Phase::Planning, None, format!("alfred plan ready {arg}"))));
    }
    if let Err(Error { message, hint, .. }) = crate::gate::require(repo, plan) {
        let hint = hint.unwrap_or_default();
        return Ok(Some((
            Phase::Waiting,
            Some(message),
            hint[hint.rfind("alfred ").unwrap_or(0)..].to_owned(),
        )));
    }
    Ok(progress.question.map(|question| {
        (
            Phase::Waiting,
            Some(format!("the agent asks: {question}")),
            format!("alfred dev {arg} --answer TEXT"),
        )
    }))
}

fn by_proof(
    repo: &Repo,
    plan: &Plan,
    report: &ChecklistReport,
    fingerprint: &str,
) -> Result<Place> {
    if let Some(difference) = &report.contract_changed {
        let force = if pin::needs_force(&plan.at, difference) { " --force" } else { "" };
        return Ok((
            Phase::Broken,
            Some(format!("the contract has changed since it was pinned:\n{difference}")),
            command(plan, "checklist init") + force,
        ));
    }
    let held: Validations = repo.store.read(&plan.at.key)?;
    if !held.0.is_empty() && held.find(&pin::contract_of(repo, plan)?.hash(), fingerprint).is_some()
    {
        return Ok((Phase::Validated, None, command(plan, "merge")));
    }
    if plan.header.status == Status::Done {
        let why = if checklist::is_active(repo, &plan.at, &Status::Done) {
            "it says done, but was never validated"
        } else {
            "this tree is not the one that was validated"
        };
        return Ok((Phase::Unvalidated, Some(why.into()), command(plan, "validate")));
    }
    by_items(repo, plan, report)
}

/// For a plan that is neither validated nor said to be done.
fn by_items(repo: &Repo, plan: &Plan, report: &ChecklistReport) -> Result<Place> {
    if report.items.is_empty() || report.open_items().next().is_some() {
        let stopped = repo.store.read::<Progress>(&plan.at.key)?.stopped;
        return Ok((
            Phase::InProgress,
            stopped.map(|why| {
                format!("the last run stopped: {}", why.lines().next().unwrap_or_default())
            }),
            command(plan, "dev"),
        ));
    }
    Ok(match report.manual.iter().find(|item| item.attestation.is_none()) {
        Some(item) => (
            Phase::Waiting,
            Some(format!("{} needs a person's word: {}", item.id, text::clip(&item.text, 200))),
            format!("{} {} --note TEXT", command(plan, "checklist attest"), item.id),
        ),
        None => (Phase::Unvalidated, None, command(plan, "validate")),
    })
}

fn command(plan: &Plan, words: &str) -> String {
    format!("alfred {words} {}", plan.at.arg())
}
