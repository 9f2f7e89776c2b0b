//! Where every plan stands, and the one command to run next.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

pub use super::position::Phase;

use super::landed;
use super::position::{self, Position};
use crate::checklist::{ChecklistReport, ItemState, ItemStatus};
use crate::model::{Ctx, Result, text};
use crate::plan::{Difference, Plan, PlanRef};
use crate::select;
use crate::sys::forge::{PullRequest, PullState};
use crate::workspace::worktree::{self, PlanCheckout};
use crate::workspace::{Repo, Snapshot};

/// Where one plan stands.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "EvidenceStatus")]
pub struct PlanStatus {
    pub name: String,
    pub title: String,
    pub status: String,
    pub phase: Phase,
    pub detail: Option<String>,
    pub items: Vec<ItemState>,
    pub next: String,
    /// What has been edited in the plan or its settings since the work began, and is not accepted yet.
    pub edited: Option<Difference>,
    /// The URL of its pull request.
    pub pull_request: Option<String>,
    /// What the forge says of that; null when it was not asked, or gave no answer.
    pub forge: Option<PullRequest>,
    /// The command that says what happened, once an agent has worked on it.
    pub report: Option<String>,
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
    /// With no open plan: the command that imports another tool's, which lies among the plans.
    pub import: Option<String>,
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
    let import = if plans.is_empty() { select::import_command(repo) } else { None };
    Ok(StatusReport { branch: snapshot.branch.clone(), plans, import, snapshot })
}

/// As [`status`], with what the forge says of each pull request. Hooks cannot wait for that.
pub fn with_pull_requests(repo: &Repo, ctx: &Ctx) -> Result<StatusReport> {
    let mut report = status(repo, ctx)?;
    for plan in report.plans.iter_mut().filter(|plan| plan.phase != Phase::Merged) {
        let Some(url) = plan.pull_request.clone() else { continue };
        match landed::ask_forge(repo, ctx, &plan.at, &url) {
            Ok(pull) => plan.hear(repo, pull)?,
            Err(error) => ctx.warn(format!("nothing is known of {url}: {error}")),
        }
    }
    Ok(report)
}

impl PlanStatus {
    fn hear(&mut self, repo: &Repo, pull: PullRequest) -> Result<()> {
        let (arg, is_pushed) = (self.at.arg(), landed::is_all_pushed(repo, &self.at, Some(&pull))?);
        let is_settled = self.phase == Phase::Validated && is_pushed;
        match pull.state {
            PullState::Merged if is_pushed => {
                self.take(position::merged(repo, &self.at, self.worktree.is_some())?);
            }
            PullState::Merged => {
                self.detail = Some("this branch has commits that were not merged".into())
            }
            PullState::Closed if is_settled => self.next = format!("alfred plan abandon {arg}"),
            PullState::Open if is_settled => {
                let has_objection = pull.changes_requested || !pull.failed_checks.is_empty();
                self.next = match has_objection {
                    true => format!("alfred dev {arg} --from-pr"),
                    false if pull.url.contains("/-/") => {
                        format!("glab mr view {}", text::shell_word(&pull.url))
                    }
                    false => format!("gh pr view {}", text::shell_word(&pull.url)),
                };
            }
            _ => {}
        }
        self.forge = Some(pull);
        Ok(())
    }

    fn take(&mut self, position: Position) {
        Position { phase: self.phase, detail: self.detail, next: self.next, edited: self.edited } =
            position;
    }
    fn of(repo: &Repo, at: &PlanRef, snapshot: &Snapshot) -> Self {
        let mut status = Self {
            name: at.name.clone(),
            title: at.name.clone(),
            status: "unreadable".into(),
            phase: Phase::Broken,
            detail: None,
            items: Vec::new(),
            next: format!("alfred plan check {}", at.arg()),
            edited: None,
            pull_request: None,
            forge: None,
            report: (repo.store.path::<crate::dev::Progress>(&at.key).exists()
                && crate::report::History::exists(&repo.store, &at.key))
            .then(|| format!("alfred report {}", at.arg())),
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
        self.pull_request = crate::gate::pull_request(repo, &self.at)?;
        self.take(position::of(repo, &plan, &report, snapshot)?);
        Ok(())
    }

    /// How many items have passed on this tree.
    pub fn passed(&self) -> usize {
        self.items.iter().filter(|item| item.state == ItemStatus::Passed).count()
    }
}
