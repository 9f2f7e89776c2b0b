//! Where a plan's work stands. The branch is the record of that; the store only helps to resume.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::checklist::landings::{Held, base_of, held_steps};
use crate::checklist::{Attestations, Receipts, rework};
use crate::model::{Code, CommitId, Error, PlanKey, Result};
use crate::plan::{Plan, PlanRef, Step, results::Attestation};
use crate::policy::Ownership;
use crate::store::Record;
use crate::sys::files::Lock;
use crate::workspace::{Change, Repo, Snapshot};

/// What the next run of a plan needs in order to carry on.
#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    /// The ids of the steps that are with an agent.
    pub running: Vec<String>,
    /// The commit that the branch is being moved from, and to.
    pub landing: Option<(CommitId, CommitId)>,
    /// An agent's question that nobody has answered.
    pub question: Option<String>,
    pub answers: Vec<(String, String)>,
    /// By step key: saved work that the next attempt starts from.
    pub resume: BTreeMap<String, String>,
    /// By step key: finished work that conflicts with the branch.
    pub conflicts: BTreeMap<String, String>,
    /// Why the last run ended early.
    pub stopped: Option<String>,
    /// That had nothing to do with the plan, so the same run is worth starting again.
    #[serde(default)]
    pub may_retry: bool,
    /// An agent has been shown the functions that no test holds.
    #[serde(default)]
    pub was_asked_for_tests: bool,
    /// An agent has been shown the requirements that have no test.
    #[serde(default)]
    pub was_asked_for_ties: bool,
    /// An agent has been shown the challenger's tests of what the plan asks and the work does not do.
    #[serde(default)]
    pub was_told_of_unmet: bool,
    /// By step key: the last words of the agent that finished it.
    #[serde(default)]
    pub notes: BTreeMap<String, String>,
    /// What the agent last said of independent tests that still fail. A person has yet to decide.
    #[serde(default)]
    pub dispute: Option<String>,
    /// The key of a task whose agent changed nothing, and the command by which a person closes it.
    #[serde(default)]
    pub awaited: Option<(String, String)>,
}

impl Record for Progress {
    type Key = PlanKey;
    const KIND: &'static str = "progress";
}

impl Progress {
    pub(super) fn forget(&mut self, step_key: &str) {
        self.resume.remove(step_key);
        self.conflicts.remove(step_key);
        self.awaited.take_if(|(key, _)| key == step_key);
    }

    pub(super) fn end(&mut self, error: Option<&Error>) {
        self.running.clear();
        let passing = [
            Code::DirtyTree,
            Code::Agent,
            Code::Quota,
            Code::Login,
            Code::Setup,
            Code::CommitRefused,
            Code::Interrupted,
        ];
        self.may_retry = error.is_some_and(|error| passing.contains(&error.code));
        // Only a failure of git or the disk leaves a move of the branch unfinished.
        if error.is_none_or(|error| error.exit <= crate::model::Exit::Failed) {
            self.landing = None;
        }
        self.stopped = error.map(|error| error.message.clone());
    }
}

/// Whether some `alfred dev` is at work on this plan.
pub fn is_running(repo: &Repo, at: &PlanRef) -> bool {
    Lock::is_held(&repo.store.lock_path("run", &at.key))
}

/// One run a plan; and with an agent one a checkout, since it moves the branch.
pub(super) fn lock(repo: &Repo, plans: &[&Plan], commits: bool) -> Result<Vec<Lock>> {
    let plans = plans
        .iter()
        .map(|plan| (repo.store.lock_path("run", &plan.at.key), format!("on {}", plan.name)));
    let checkout = commits.then(|| (repo.checkout_lock(), "in this checkout".to_owned()));
    let take = |(path, place): (std::path::PathBuf, String)| {
        // `status` looks at the lock for an instant, and that is no run.
        for _ in 0..20 {
            if let Some(lock) = Lock::try_take(&path)? {
                return Ok(lock);
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Err(Error::new(Code::Busy, format!("another `alfred dev` is already running {place}"))
            .hint("alfred status"))
    };
    plans.chain(checkout).map(take).collect()
}

/// An answer that no question waits for would be dropped without a word.
pub(super) fn require_question(repo: &Repo, plans: &[Plan], answer: &str) -> Result<()> {
    for plan in plans {
        let Progress { question, dispute, answers, .. } = repo.store.read(&plan.at.key)?;
        if question.or(dispute).is_some() || answers.iter().any(|(_, given)| given == answer) {
            return Ok(());
        }
    }
    let plan = plans.first().map(|plan| plan.at.arg()).unwrap_or_default();
    let words = crate::model::text::shell_word(answer);
    Err(Error::new(Code::Usage, "no agent has asked a question, so the answer would reach nobody")
        .hint(format!("to have the work changed: alfred dev {plan} --feedback {words}")))
}

pub(super) fn take_answer(repo: &Repo, plan: &Plan, answer: Option<&str>) -> Result<()> {
    let Progress { question, dispute, .. } = repo.store.read(&plan.at.key)?;
    match (answer, question.as_ref().or(dispute.as_ref())) {
        (Some(answer), Some(asked)) => {
            repo.store.update(&plan.at.key, |progress: &mut Progress| {
                progress.answers.push((asked.clone(), answer.to_owned()));
                (progress.question, progress.dispute) = (None, None);
            })
        }
        // A dispute can also end with the test dropped or the code fixed, which a validation sees.
        _ => question.map_or(Ok(()), |question| Err(question_error(&plan.at, &question))),
    }
}

pub(super) fn question_error(at: &PlanRef, question: &str) -> Error {
    Error::new(Code::Question, format!("the agent asks: {question}"))
        .hint(format!("alfred dev {} --answer TEXT", at.arg()))
}

/// For each step, whether the branch holds its work or a person did it.
pub fn finished_steps(repo: &Repo, plan: &Plan) -> Result<Vec<bool>> {
    let base = base_of(repo, &plan.at)?;
    let held = held_steps(repo, plan, base.as_ref())?;
    let reopened = rework::reopened_among(repo, plan, &held, || Snapshot::take(repo))?;
    let receipts: Receipts = repo.store.read(&plan.at.key)?;
    let words: Attestations = repo.store.read(&plan.at.key)?;
    let change = std::cell::LazyCell::new(|| {
        Change::since(repo, base.clone(), &Snapshot::take(repo)?, Some(&plan.at.key))
    });
    let mut finished = Vec::new();
    for (step, held) in plan.steps.iter().zip(&held) {
        if reopened.iter().any(|open| open.step.id == step.id && !open.may_be_done) {
            finished.push(false);
            continue;
        }
        let is_held = matches!(held, Held::Commit(_) | Held::Content);
        let Some(verify) = &step.verify else {
            finished.push(is_held || Attestation::about(&step.title, &words.given).is_some());
            continue;
        };
        let passes = receipts.of(&verify.script()).next().is_some_and(|run| run.passed());
        finished.push(
            is_held
                || receipts.completed_by_hand.contains(&step.key)
                || (passes && step.manual)
                || (passes
                    && is_done_by_hand(
                        repo,
                        plan,
                        step,
                        &receipts,
                        change.as_ref().map_err(Error::clone)?,
                    )),
        );
    }
    Ok(finished)
}

/// For a step whose verify passes. That alone shows nothing, since the verify may have been green
/// before the work, or be another step's too.
fn is_done_by_hand(
    repo: &Repo,
    plan: &Plan,
    step: &Step,
    receipts: &Receipts,
    change: &Change,
) -> bool {
    let others = || plan.steps.iter().filter(|other| other.id != step.id);
    if change.files.is_empty() || others().any(|other| other.verify == step.verify) {
        return false;
    }
    let ownership = Ownership::new(&repo.test_side, change);
    let is_only_its_own = |path: String| {
        ownership.step_owns(step, &path) && !others().any(|it| ownership.step_owns(it, &path))
    };
    let has_failed_before =
        step.verify.iter().any(|verify| receipts.of(&verify.script()).any(|run| !run.passed()));
    has_failed_before || change.paths().any(is_only_its_own)
}
