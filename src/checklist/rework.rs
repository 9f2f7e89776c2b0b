//! What opens a plan again: feedback, and steps that are new, reverted or to be redone.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::landings::{Held, base_of, held_steps};
use super::{Attestations, Receipts, Validations};
use crate::model::{Fingerprint, PlanKey, Result, text};
use crate::plan::{Plan, PlanRef, Step, results::Attestation};
use crate::store::Record;
use crate::workspace::{Repo, Snapshot};

/// What people have asked for since a plan's work began.
#[derive(Default, Serialize, Deserialize)]
pub struct Rework {
    pub feedback: Vec<Feedback>,
    /// The keys of the steps that are to be done again.
    pub redo: BTreeSet<String>,
}

impl Record for Rework {
    type Key = PlanKey;
    const KIND: &'static str = "rework";
}

/// One round of feedback.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Feedback {
    /// F1, F2, …
    pub id: String,
    pub title: String,
    /// As an agent gets it.
    pub text: String,
    /// The forge's ids of the comments and checks in it. The user's own words have none.
    pub sources: Vec<String>,
    /// The tree that it was given on.
    pub about: Fingerprint,
    /// Where a person is to act on it, any edit answers it.
    pub is_for_an_agent: bool,
    /// An agent has acted on it.
    pub is_answered: bool,
    /// No run has come to its end since, so the same words again only mean to carry on.
    #[serde(default)]
    pub is_under_way: bool,
}

impl Feedback {
    /// What a person vouches for in order to close it.
    pub fn waiver(&self) -> String {
        format!("{} needs no more work: {}", self.id, self.title)
    }

    /// The command for that.
    pub fn closing_command(&self, plan: &PlanRef) -> String {
        format!("alfred checklist attest {} {} --note TEXT", plan.arg(), self.id)
    }
}

impl Rework {
    /// Notes that a run has come to its end.
    pub fn note_a_whole_run(repo: &Repo, at: &PlanRef) -> Result<()> {
        if !repo.store.has::<Self>(&at.key)? {
            return Ok(());
        }
        repo.store.update(&at.key, |rework: &mut Self| {
            rework.feedback.iter_mut().for_each(|it| it.is_under_way = false)
        })
    }

    /// The feedback that nobody has acted on, or closed.
    pub fn unanswered(repo: &Repo, at: &PlanRef, tree: &Fingerprint) -> Result<Vec<Feedback>> {
        let mut open = repo.store.read::<Self>(&at.key)?.feedback;
        open.retain(|it| !it.is_answered && (it.is_for_an_agent || it.about == *tree));
        if !open.is_empty() {
            let given = repo.store.read::<Attestations>(&at.key)?.given;
            open.retain(|it| Attestation::about(&it.waiver(), &given).is_none());
        }
        Ok(open)
    }
}

/// A step that is open again, or new, whatever its verify says.
pub struct Reopened<'a> {
    pub step: &'a Step,
    /// A sentence about it.
    pub why: String,
    /// The files have changed since, so a person may have done it.
    pub may_be_done: bool,
}

impl Reopened<'_> {
    /// The command by which a person says that it needs no more work.
    pub fn closing_command(&self, plan: &PlanRef) -> String {
        closing_command(plan, self.step)
    }
}

/// The command by which a person finishes a step.
pub fn closing_command(plan: &PlanRef, step: &Step) -> String {
    match step.verify {
        Some(_) => format!("alfred checklist complete {} {}", plan.arg(), step.id),
        None => format!("alfred checklist attest {} {} --note TEXT", plan.arg(), step.id),
    }
}

/// The steps of a plan that are open again on this tree.
pub fn reopened<'a>(repo: &Repo, plan: &'a Plan, now: &Snapshot) -> Result<Vec<Reopened<'a>>> {
    let base = crate::workspace::unless_no_base(base_of(repo, &plan.at))?.flatten();
    reopened_among(repo, plan, &held_steps(repo, plan, base.as_ref())?, || Ok(now.clone()))
}

/// As [`reopened`], for a caller that knows how the steps are held. The tree is seldom needed.
pub fn reopened_among<'a>(
    repo: &Repo,
    plan: &'a Plan,
    held: &[Held],
    look: impl FnOnce() -> Result<Snapshot>,
) -> Result<Vec<Reopened<'a>>> {
    let key = &plan.at.key;
    let redo = repo.store.read::<Rework>(key)?.redo;
    let validated = repo.store.read::<Validations>(key)?.0.pop().filter(|last| !last.merged);
    // With no more steps than before, one with a new title has only been reworded.
    let grown = validated.filter(|last| (1..plan.steps.len()).contains(&last.steps.len()));
    let now = std::cell::LazyCell::new(look);
    let now = || now.as_ref().map_err(Clone::clone);

    let mut open = Vec::new();
    for (step, held) in plan.steps.iter().zip(held).filter(|(step, _)| !step.manual) {
        let (why, may_be_done) = match (held, &grown) {
            _ if redo.contains(&step.key) => ("is to be done again".to_owned(), false),
            (Held::Reverted { by, paths }, _) => (
                format!("was reverted by {}", text::short(by)),
                now()?.edits().any(|path| paths.contains(path)),
            ),
            (Held::No, Some(last)) if !last.steps.contains(&step.key) => (
                "was added after the last validation".to_owned(),
                now()?.fingerprint != last.fingerprint || step.only_runs_a_check(),
            ),
            _ => continue,
        };
        open.push(Reopened { step, why: format!("{} {why}", step.id), may_be_done });
    }
    if !open.is_empty() {
        let by_hand = repo.store.read::<Receipts>(key)?.completed_by_hand;
        let given = repo.store.read::<Attestations>(key)?.given;
        open.retain(|Reopened { step, .. }| {
            !by_hand.contains(&step.key) && Attestation::about(&step.title, &given).is_none()
        });
    }
    Ok(open)
}
