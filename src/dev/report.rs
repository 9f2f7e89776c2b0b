//! What came of a run.

use schemars::JsonSchema;
use serde::Serialize;

use crate::checklist::ItemState;
use crate::model::{CommitId, Error, Exit, Result, Usage};
use crate::plan::{Plan, PlanRef};
use crate::report::{Concern, RunState};
use crate::validate::Verdict;
use crate::workspace::Repo;

/// How far a run got with one plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Outcome")]
pub enum PlanOutcome {
    Validated,
    /// It was done before this run.
    Done,
    /// A person must act.
    Waiting,
    WorkLeft,
    Failed,
    /// Taken off the batch's branch, because it or a plan that it depends on failed.
    SetAside,
    NotStarted,
}

/// What an agent did on one step.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct StepRun {
    pub id: String,
    pub title: String,
    /// passed, implemented (it has no verify), unchanged (a repair that needed no edit) or stopped.
    pub state: &'static str,
    pub attempts: u32,
    /// The implementer that was asked last, which may be a fallback.
    pub agent: Option<String>,
    pub commit: Option<CommitId>,
    /// What it edited beside the files that it owns.
    pub outside: Vec<String>,
    pub usage: Usage,
}

/// What a run did with one plan.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PlanRun {
    pub plan: String,
    #[serde(skip)]
    pub at: PlanRef,
    pub outcome: PlanOutcome,
    /// What an agent did in this run.
    pub steps: Vec<StepRun>,
    /// Without an agent: the checklist, and what to do now.
    pub items: Vec<ItemState>,
    pub todo: Option<String>,
    /// The branch that it was set aside on.
    pub aside: Option<String>,
    #[serde(flatten)]
    pub verdict: Verdict,
    /// What stopped it.
    pub stopped: Option<Error>,
    /// The first part of its report; null when no run of it is recorded.
    pub attention: Option<Vec<Concern>>,
}

impl PlanRun {
    pub(super) fn new(plan: &Plan) -> Self {
        Self {
            plan: plan.name.clone(),
            at: plan.at.clone(),
            outcome: PlanOutcome::NotStarted,
            steps: vec![],
            items: vec![],
            todo: None,
            aside: None,
            verdict: Verdict::default(),
            stopped: None,
            attention: None,
        }
    }

    pub(super) fn already_done(&mut self, repo: &Repo, plan: &Plan) -> Result<()> {
        self.outcome = PlanOutcome::Done;
        if crate::select::on_branch(repo)?.contains(&plan.at) {
            self.verdict.next = Some(crate::gate::merge_command(repo, &plan.at)?);
        }
        Ok(())
    }

    pub(super) fn set_verdict(&mut self, verdict: Verdict) {
        self.outcome = match verdict.exit() {
            Exit::Passed => PlanOutcome::Validated,
            Exit::Person => PlanOutcome::Waiting,
            _ => PlanOutcome::Failed,
        };
        self.verdict = verdict;
    }

    pub(super) fn conclude(&mut self, result: Result<()>) {
        if let Err(error) = result {
            self.outcome =
                if error.exit == Exit::Person { PlanOutcome::Waiting } else { PlanOutcome::Failed };
            (self.verdict.next, self.stopped) = (None, Some(error));
        }
    }

    pub(super) fn state(&self) -> RunState {
        match self.outcome {
            _ if matches!(self.exit(), Exit::Signal(_)) => RunState::Interrupted,
            PlanOutcome::Validated | PlanOutcome::Done => RunState::Validated,
            PlanOutcome::Waiting => RunState::Waiting,
            PlanOutcome::WorkLeft => RunState::WorkLeft,
            PlanOutcome::Failed => RunState::Failed,
            PlanOutcome::SetAside => RunState::SetAside,
            PlanOutcome::NotStarted => RunState::NotStarted,
        }
    }

    /// The exit code that this plan alone would give.
    pub fn exit(&self) -> Exit {
        match (&self.stopped, self.outcome) {
            (Some(error), _) => error.exit,
            (_, PlanOutcome::NotStarted) if self.todo.is_some() => Exit::Person,
            (_, PlanOutcome::Validated | PlanOutcome::Done | PlanOutcome::NotStarted) => {
                Exit::Passed
            }
            (_, PlanOutcome::Waiting) => Exit::Person,
            (_, PlanOutcome::Failed) => self.verdict.exit().max(Exit::Failed),
            _ => Exit::Failed,
        }
    }
}

/// The result of `alfred dev`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DevReport {
    /// Of all plans together.
    #[serde(flatten)]
    pub verdict: Verdict,
    pub plans: Vec<PlanRun>,
    pub branch: Option<String>,
    /// Where that branch is checked out, when that is not the user's checkout.
    pub worktree: Option<std::path::PathBuf>,
    pub usage: Usage,
}

impl DevReport {
    pub(super) fn new(repo: &Repo, plans: Vec<PlanRun>, usage: Usage) -> Result<Self> {
        // A worktree that was deleted under the run has its own error, which says more.
        let branch = if repo.root.is_dir() { repo.git.branch()? } else { None };
        Ok(Self {
            verdict: Verdict::of_all(plans.iter().map(|run| &run.verdict)),
            plans,
            branch,
            worktree: crate::workspace::worktree::is_ours(repo).then(|| repo.root.clone()),
            usage,
        })
    }

    /// The exit code of the run.
    pub fn exit(&self) -> Exit {
        // What stopped the batch matters more than what it got past.
        self.stopped()
            .map(|error| error.exit)
            .or(self.plans.iter().map(PlanRun::exit).max())
            .unwrap_or_default()
    }

    /// What ended the run as a whole.
    pub fn stopped(&self) -> Option<&Error> {
        self.plans
            .iter()
            .filter_map(|run| run.stopped.as_ref())
            .find(|error| self.plans.len() == 1 || super::batch::ends_batch(error))
    }
}
