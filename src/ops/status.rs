//! Where every plan stands, and the one command to run next.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use crate::checklist::{ChecklistReport, ItemState, ItemStatus, Validations, pin};
use crate::dev::{self, Progress};
use crate::model::{Code, Ctx, Result, text};
use crate::plan::{CHECKLIST_FILE, PLAN_FILE, Plan, PlanRef, Status};
use crate::select;
use crate::workspace::worktree::{self, PlanCheckout};
use crate::workspace::{Repo, Snapshot};

/// How far a plan has come.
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
    /// Its work is on another branch, and this checkout's copy of it is untouched.
    Elsewhere,
    /// A file cannot be read, or the contract has changed.
    Broken,
}

/// Where one plan stands.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Standing")]
pub struct PlanStatus {
    pub name: String,
    pub title: String,
    pub status: String,
    pub phase: Phase,
    pub detail: Option<String>,
    pub items: Vec<ItemState>,
    pub next: String,
    /// The directory that holds its branch, when it has one of its own.
    pub worktree: Option<std::path::PathBuf>,
    #[serde(skip)]
    pub at: PlanRef,
}

/// The result of `alfred status`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct StatusReport {
    pub branch: Option<String>,
    /// The active plans, and those that wait to be merged.
    pub plans: Vec<PlanStatus>,
    #[serde(skip)]
    pub snapshot: Snapshot,
}

/// Where each open plan stands.
pub fn status(repo: &Repo, ctx: &Ctx) -> Result<StatusReport> {
    let (snapshot, open) = crate::model::both(|| Snapshot::take(repo), || select::open(repo, ctx));
    let snapshot = snapshot?;
    let mut open = open?;
    let mut elsewhere = Vec::new();
    for checkout in if worktree::is_ours(repo) { Vec::new() } else { PlanCheckout::all(repo)? } {
        open.retain(|at| !checkout.holds(&at.key));
        let (there, root) = (Snapshot::take(&checkout.repo)?, &checkout.repo.root);
        for at in checkout.plans() {
            let mut status = PlanStatus::of(&checkout.repo, &at, &there);
            if status.phase != Phase::Running
                && let Err(error) = select::require_taken_in(repo, &checkout, &at)
            {
                status.next = error.next.unwrap_or(status.next);
                (status.phase, status.detail) = (Phase::InProgress, Some(error.message));
            }
            elsewhere.push(PlanStatus { worktree: Some(root.clone()), ..status });
        }
    }
    let mut plans: Vec<_> =
        open.par_iter().with_min_len(32).map(|at| PlanStatus::of(repo, at, &snapshot)).collect();
    plans.extend(elsewhere);
    Ok(StatusReport { branch: snapshot.branch.clone(), plans, snapshot })
}

/// Where a plan stands, and what to do about it.
struct Position {
    phase: Phase,
    detail: Option<String>,
    next: String,
}

impl Position {
    fn new(phase: Phase, next: String) -> Self {
        Self { phase, detail: None, next }
    }

    fn because(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }
}

impl PlanStatus {
    fn of(repo: &Repo, at: &PlanRef, snapshot: &Snapshot) -> Self {
        let mut status = Self {
            name: at.name.clone(),
            title: at.name.clone(),
            status: "unreadable".into(),
            phase: Phase::Broken,
            detail: None,
            items: Vec::new(),
            next: format!("alfred plan check {}", at.arg()),
            worktree: None,
            at: at.clone(),
        };
        if let Err(error) = status.fill_in(repo, snapshot) {
            status.detail = Some(error.message);
        }
        status
    }

    fn fill_in(&mut self, repo: &Repo, snapshot: &Snapshot) -> Result<()> {
        let plan = Plan::load(&self.at)?;
        self.title = plan.header.title.clone();
        self.status = plan.header.status.to_string();
        let report = ChecklistReport::of(repo, &self.at, Some(&plan), &snapshot.fingerprint)?;
        self.items = report.items.clone();
        let position = match held_up(repo, &plan)? {
            Some(position) => position,
            None => by_proof(repo, &plan, &report, snapshot)?,
        };
        Position { phase: self.phase, detail: self.detail, next: self.next } = position;
        Ok(())
    }

    /// How many items have passed on this tree.
    pub fn passed(&self) -> usize {
        self.items.iter().filter(|item| item.state == ItemStatus::Passed).count()
    }
}

/// For a plan that is running, is still a draft, or waits for an approval or an answer.
fn held_up(repo: &Repo, plan: &Plan) -> Result<Option<Position>> {
    let progress: Progress = repo.store.read(&plan.at.key)?;
    if dev::is_running(repo, &plan.at) {
        let mut position = Position::new(Phase::Running, command(plan, "log --plan"));
        if !progress.running.is_empty() {
            position = position.because(format!("working on {}", progress.running.join(", ")));
        }
        return Ok(Some(position));
    }
    if plan.header.status == Status::Planning {
        return Ok(Some(Position::new(Phase::Planning, command(plan, "plan ready"))));
    }
    match crate::gate::require(repo, plan) {
        Err(error) if matches!(error.code, Code::Approval | Code::Cancelled) => {
            let next = error.next.unwrap_or_else(|| command(plan, "gate status"));
            return Ok(Some(Position::new(Phase::Waiting, next).because(error.message)));
        }
        allowed => allowed?,
    }
    Ok(progress.question.map(|question| {
        Position::new(Phase::Waiting, command(plan, "dev") + " --answer TEXT")
            .because(format!("the agent asks: {question}"))
    }))
}

fn by_proof(
    repo: &Repo,
    plan: &Plan,
    report: &ChecklistReport,
    snapshot: &Snapshot,
) -> Result<Position> {
    if let Some(difference) = &report.contract_changed {
        if let Some(position) = untouched_copy(repo, plan, snapshot)? {
            return Ok(position);
        }
        if let Some(position) = without_its_worktree(repo, plan)? {
            return Ok(position);
        }
        let force = if pin::needs_force(&plan.at, difference) { " --force" } else { "" };
        return Ok(Position::new(Phase::Broken, command(plan, "checklist init") + force)
            .because(format!("the contract has changed since it was pinned:\n{difference}")));
    }
    let held: Validations = repo.store.read(&plan.at.key)?;
    if !held.0.is_empty()
        && held.find(&pin::contract_of(repo, plan)?.hash(), &snapshot.fingerprint).is_some()
    {
        return Ok(Position::new(Phase::Validated, command(plan, "merge")));
    }
    let unvalidated = Position::new(Phase::Unvalidated, command(plan, "validate"));
    if plan.header.status == Status::Done {
        return Ok(unvalidated.because(if select::is_active(repo, &plan.at, &Status::Done)? {
            "it says done, but was never validated"
        } else {
            "this tree is not the one that was validated"
        }));
    }
    if report.items.is_empty() || report.open_items().next().is_some() {
        let mut position = Position::new(Phase::InProgress, command(plan, "dev"));
        let progress: Progress = repo.store.read(&plan.at.key)?;
        if let Some(why) = progress.stopped {
            position = position
                .because(format!("the last run stopped: {}", why.lines().next().unwrap_or("")));
        }
        if let Some(name) = progress.resume.values().next() {
            let why = position.detail.take().map(|why| why + "\n").unwrap_or_default();
            position = position.because(format!("{why}the next run carries on from {name}"));
        }
        return Ok(position);
    }
    let Some(item) = report.manual.iter().find(|item| item.attestation.is_none()) else {
        return Ok(unvalidated);
    };
    let next = format!("{} {} --note TEXT", command(plan, "checklist attest"), item.id);
    Ok(Position::new(Phase::Waiting, next).because(format!(
        "{} needs a person's word: {}",
        item.id,
        text::clip(&item.text, 200)
    )))
}

/// For a plan that differs from its pin only because that pin is another branch's, which has gone on.
fn untouched_copy(repo: &Repo, plan: &Plan, snapshot: &Snapshot) -> Result<Option<Position>> {
    let git = &repo.git;
    let Some((branch, pin)) = pin::nearest(repo, &plan.at)? else { return Ok(None) };
    let Some(head) = &snapshot.head else { return Ok(None) };
    let files = [PLAN_FILE, CHECKLIST_FILE].map(|file| plan.at.shown(file));
    let is_edited = snapshot.plan_files.iter().any(|path| files.iter().any(|file| file == path));
    if is_edited
        || branch == pin::branch_key(repo)?
        || std::path::Path::new(&files[0]).is_absolute()
    {
        return Ok(None);
    }
    let (tip, checkout) = (git.branch_tip(&branch)?, git.checkout_of(&branch)?);
    let parted = match &tip {
        Some(tip) => git.merge_base(tip, head)?,
        None => pin.base,
    };
    let Some(parted) = parted else { return Ok(None) };
    let unchanged =
        git.call("--literal-pathspecs diff --quiet").args([&parted, head]).arg("--").args(&files);
    if unchanged.answer()?.is_none() {
        return Ok(None);
    }
    // A branch that is gone, or that this one has grown out of, holds no work that is not here.
    if tip.is_none() || (tip == Some(parted) && checkout.is_none()) {
        let is_fresh = !plan.at.checklist_file().exists();
        return Ok(is_fresh.then(|| Position::new(Phase::InProgress, command(plan, "dev"))));
    }
    let Validations(held) = repo.store.read(&plan.at.key)?;
    let is_validated = held.last().is_some_and(|last| last.branch == branch && !last.revoked);
    let how = if is_validated { "it was validated" } else { "its work is" };
    let next = match checkout {
        Some(other) => {
            format!("alfred -C {} status", text::shell_word(&other.dir.to_string_lossy()))
        }
        None => format!("git switch {}", text::shell_word(&branch)),
    };
    Ok(Some(Position::new(Phase::Elsewhere, next).because(format!("{how} on the branch {branch}"))))
}

/// For a plan whose worktree was removed, and its checklist with that.
fn without_its_worktree(repo: &Repo, plan: &Plan) -> Result<Option<Position>> {
    let branch = worktree::branch_for(&plan.at.key);
    let is_left = !plan.at.checklist_file().exists()
        && pin::is_set_on(repo, &plan.at.key, &branch)?
        && repo.git.branch_tip(&branch)?.is_some()
        && repo.git.checkout_of(&branch)?.is_none();
    let position = Position::new(Phase::Elsewhere, command(plan, "dev") + " --worktree");
    Ok(is_left.then(|| position.because(format!("its work is on the branch {branch}"))))
}

fn command(plan: &Plan, words: &str) -> String {
    format!("alfred {words} {}", plan.at.arg())
}
