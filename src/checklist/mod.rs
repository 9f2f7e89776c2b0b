//! Checklists, and the proof behind them: pins, receipts, attestations and validations.

mod attest;
mod file;
mod init;
pub mod landings;
pub mod pin;
mod receipts;
pub mod rework;
mod ties;
mod validations;

use schemars::JsonSchema;
use serde::Serialize;

pub use attest::{Attestations, Manual, attest, manual_items, require_person};
pub use file::{Checklist, Item};
pub use init::{ensure, init_from_json, init_from_plan};
pub use receipts::{ItemStatus, Receipts, record};
pub use ties::Ties;
pub use validations::{Validation, Validations};

use crate::check::Check;
use crate::model::{Code, Ctx, Error, Exit, Fingerprint, Result};
use crate::plan::{Difference, Plan, PlanRef};
use crate::workspace::{CheckResult, Repo, Runner, Snapshot};

/// One item, and where it stands on a tree.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ItemState {
    pub id: String,
    pub description: String,
    pub verify: String,
    pub state: ItemStatus,
}

/// The result of the `checklist` commands.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ChecklistReport {
    pub plan: String,
    pub items: Vec<ItemState>,
    /// What only a person can vouch for.
    pub manual: Vec<Manual>,
    /// The project's final checks, which `validate` runs last.
    pub finals: Vec<String>,
    /// How the contract differs from its pin; null when it does not.
    pub contract_changed: Option<Difference>,
    /// What this call ran.
    pub runs: Vec<CheckResult>,
    #[serde(skip)]
    pub exit: Exit,
    #[serde(skip)]
    pub at: PlanRef,
}

impl ChecklistReport {
    /// Where the items stand on the tree with this fingerprint.
    pub fn on(repo: &Repo, at: &PlanRef, fingerprint: &Fingerprint) -> Result<Self> {
        Self::of(repo, at, Plan::load_if_present(at)?.as_ref(), fingerprint)
    }

    /// As [`Self::on`], with a plan that is loaded already.
    pub fn of(
        repo: &Repo,
        at: &PlanRef,
        plan: Option<&Plan>,
        fingerprint: &Fingerprint,
    ) -> Result<Self> {
        let checklist = Checklist::load(at)?;
        let receipts = Receipts::load(repo, at)?;
        let attestations: Attestations = repo.store.read(&at.key)?;
        let state = |item: &Item| ItemState {
            id: item.id(),
            description: item.text("description").to_owned(),
            verify: item.verify().to_owned(),
            state: receipts.status(item, fingerprint),
        };
        let finals =
            plan.iter().flat_map(|plan| plan.checks(&repo.config)).filter(|check| check.is_final);
        Ok(Self {
            plan: at.name.clone(),
            items: checklist.iter().flat_map(|list| &list.0).map(state).collect(),
            manual: plan
                .iter()
                .flat_map(|plan| manual_items(plan, &attestations.given, fingerprint))
                .collect(),
            finals: finals.map(|check| check.command.text).collect(),
            contract_changed: pin::drift(repo, at, &pin::contract(repo, plan, checklist.as_ref()))?,
            runs: Vec::new(),
            exit: Exit::Passed,
            at: at.clone(),
        })
    }

    /// The items that have not passed on this tree.
    pub fn open_items(&self) -> impl Iterator<Item = &ItemState> {
        self.items.iter().filter(|item| item.state != ItemStatus::Passed)
    }
}

/// Where the items stand now.
pub fn show(repo: &Repo, at: &PlanRef) -> Result<ChecklistReport> {
    Checklist::require(at)?;
    ChecklistReport::on(repo, at, &Snapshot::take(repo)?.fingerprint)
}

/// As [`show`], and fails unless every item has passed and the pin holds.
pub fn status(repo: &Repo, at: &PlanRef, allow_stale: bool) -> Result<ChecklistReport> {
    let report = show(repo, at)?;
    let holds = report.open_items().all(|item| allow_stale && item.state == ItemStatus::Stale);
    Ok(ChecklistReport {
        exit: Exit::passed_if(holds && report.contract_changed.is_none()),
        ..report
    })
}

/// Runs one item. When it is a step's verify and passes, that step counts as done by hand.
pub fn complete(repo: &Repo, ctx: &Ctx, at: &PlanRef, id: &str) -> Result<ChecklistReport> {
    let checklist = Checklist::require(at)?;
    let item = checklist.find(id).ok_or_else(|| unknown_item(at, &checklist, id))?;
    let report = run_items(repo, ctx, at, &[item], Pace::Jobs(1))?;
    if report.exit == Exit::Passed
        && let Some(plan) = Plan::load_if_present(at)?
        && let Some(step) = plan.steps.into_iter().find(|step| step.id == item.id())
    {
        repo.store.update(&at.key, |receipts: &mut Receipts| {
            receipts.completed_by_hand.insert(step.key);
        })?;
    }
    Ok(report)
}

/// The `index`th of `count` even parts of the items, counted from 1.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

/// Runs every item, or one shard of them.
pub fn verify(
    repo: &Repo,
    ctx: &Ctx,
    at: &PlanRef,
    jobs: usize,
    shard: Option<Shard>,
) -> Result<ChecklistReport> {
    let checklist = Checklist::require(at)?;
    let Shard { index, count } = shard.unwrap_or(Shard { index: 1, count: 1 });
    let items: Vec<&Item> = checklist.0.iter().skip(index - 1).step_by(count).collect();
    let mut report = run_items(repo, ctx, at, &items, Pace::Jobs(jobs))?;
    if report.contract_changed.is_some() {
        report.exit = Exit::Failed;
    }
    Ok(report)
}

/// How a checklist's items are run.
#[derive(Clone, Copy)]
pub enum Pace {
    /// This many at a time.
    Jobs(usize),
    /// In turn, with each test's result read, so that the validation that follows can use the runs.
    BeforeValidation,
}

/// Runs items, and keeps their receipts.
pub fn run_items(
    repo: &Repo,
    ctx: &Ctx,
    at: &PlanRef,
    items: &[&Item],
    pace: Pace,
) -> Result<ChecklistReport> {
    init::adopt(repo, at)?;
    let known = match Plan::load_if_present(at)? {
        Some(plan) => plan.checks(&repo.config),
        None => Vec::new(),
    };
    let checks: Vec<Check> = items.iter().map(|item| item.check(&known)).collect();
    let keep = |results: &[CheckResult]| record(repo, at, results);
    let mut runner = Runner::new(repo, ctx, Some(&at.key))?;
    match pace {
        Pace::Jobs(jobs) => runner.jobs = jobs,
        Pace::BeforeValidation => runner.reads_tests = true,
    }
    runner.runs_repeats = true;
    runner.on_results = Some(&keep);
    let runs = runner.run_checks(&checks)?;
    let report = ChecklistReport::on(repo, at, &runner.snapshot.fingerprint)?;
    Ok(ChecklistReport {
        exit: Exit::passed_if(runs.iter().all(CheckResult::passed)),
        runs,
        ..report
    })
}

fn unknown_item(at: &PlanRef, checklist: &Checklist, id: &str) -> Error {
    let ids: Vec<String> = checklist.0.iter().map(Item::id).collect();
    let error = Error::new(Code::Usage, format!("the checklist of {} has no item '{id}'", at.name));
    // Only for the hint, so a plan that cannot be read may be passed over.
    let manual = Plan::load(at).map(|plan| manual_items(&plan, &[], &Fingerprint::default()));
    let manual = manual.unwrap_or_default();
    match manual.iter().find(|item| item.id.eq_ignore_ascii_case(id)) {
        Some(item) => error.hint(format!(
            "it is manual; a person vouches for it: alfred checklist attest {} {} --note TEXT",
            at.arg(),
            item.id
        )),
        None => error
            .suggest(id, ids.iter().map(String::as_str))
            .hint(format!("its items are {}", crate::model::text::listed(&ids))),
    }
}
