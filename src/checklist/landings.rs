//! Which steps a branch holds. A revert takes one out; a squash, a rebase or a new message does not.

use std::cell::LazyCell;
use std::collections::HashSet;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::pin;
use crate::model::{CommitId, Error, PlanKey, Result};
use crate::plan::{Plan, PlanRef};
use crate::store::Record;
use crate::workspace::{Patches, Repo, Trailers};

/// What `dev` has put on a plan's branch, oldest first. It tells where the commits no longer do.
#[derive(Default, Serialize, Deserialize)]
pub struct Landings(pub Vec<Landed>);

/// One move of the branch.
#[derive(Clone, Serialize, Deserialize)]
pub struct Landed {
    /// The key of the step that it finished.
    pub step: Option<String>,
    pub from: CommitId,
    pub to: CommitId,
}

impl Record for Landings {
    type Key = PlanKey;
    const KIND: &'static str = "landings";
    const DURABLE: bool = false;
}

/// How a branch holds an agent's work on a step.
#[derive(Clone, Debug)]
pub enum Held {
    No,
    /// In this commit, which says so.
    Commit(Trailers),
    /// In its files, though no commit says so any more.
    Content,
    /// It did, until this commit put these paths back.
    Reverted {
        by: CommitId,
        paths: HashSet<BString>,
    },
}

/// The commit that a plan's work started from.
pub fn base_of(repo: &Repo, at: &PlanRef) -> Result<Option<CommitId>> {
    repo.base(None, pin::current(repo, at)?.and_then(|pin| pin.base).as_ref())
}

/// For each step of a plan.
pub fn held_steps(repo: &Repo, plan: &Plan, base: Option<&CommitId>) -> Result<Vec<Held>> {
    let Some(base) = base else { return Ok(vec![Held::No; plan.steps.len()]) };
    let (commits, key) = (repo.trailers(base)?, &plan.at.key);
    let paths =
        LazyCell::new(|| repo.paths_of(&commits.iter().map(|it| &it.commit).collect::<Vec<_>>()));
    let head = LazyCell::new(|| Patches::on_head(repo));
    // A later step may rightly undo an earlier one.
    let may_undo = |at: &usize| commits[*at].plans.is_empty() || !commits[*at].reverts.is_empty();
    let undoers: Vec<usize> = (0..commits.len()).filter(may_undo).collect();

    let mut held = Vec::new();
    for step in &plan.steps {
        let Some(at) = commits.iter().rposition(|commit| commit.finishes(key, &step.key)) else {
            held.push(Held::No);
            continue;
        };
        let mut state = Held::Commit(commits[at].clone());
        if undoers.last().is_some_and(|last| *last > at) {
            let paths = paths.as_ref().map_err(Error::clone)?;
            let touches = |later: &&usize| **later > at && !paths[**later].is_disjoint(&paths[at]);
            let later: Vec<&Trailers> =
                undoers.iter().filter(touches).map(|at| &commits[*at]).collect();
            if !later.is_empty() {
                let head = head.as_ref().map_err(Error::clone)?;
                if let Some(by) =
                    undone_by(repo, head, &commits[at].commit, &later, (key, &step.key))?
                {
                    state = Held::Reverted { by, paths: paths[at].clone() };
                }
            }
        }
        held.push(state);
    }
    find_by_content(repo, plan, &mut held)?;
    Ok(held)
}

/// Which of the `later` commits, if any, has taken a step's commit out of HEAD.
fn undone_by(
    repo: &Repo,
    head: &Patches,
    commit: &CommitId,
    later: &[&Trailers],
    (plan, step): (&PlanKey, &str),
) -> Result<Option<CommitId>> {
    let parent = format!("{commit}^");
    if head.hold(&parent, commit)? {
        return Ok(None);
    }
    let stands = |one: &&&Trailers| !later.iter().any(|it| it.reverts.contains(&one.commit));
    for revert in later.iter().filter(stands) {
        // After a rebase, it names a commit that is no longer on the branch.
        for reverted in &revert.reverts {
            if repo.trailers_of(reverted)?.is_some_and(|it| it.finishes(plan, step)) {
                return Ok(Some(revert.commit.clone()));
            }
        }
    }
    let by_hand = later.last().map(|last| last.commit.clone());
    Ok(if head.lack(&parent, commit)? { by_hand } else { None })
}

/// Takes the landings out of HEAD's files again, newest first. Each that comes out was there.
fn find_by_content(repo: &Repo, plan: &Plan, held: &mut [Held]) -> Result<()> {
    let Landings(landings) = repo.store.read(&plan.at.key)?;
    let unnamed = |landed: &Landed, held: &[Held]| {
        let at = plan.steps.iter().position(|step| Some(&step.key) == landed.step.as_ref());
        at.filter(|at| matches!(held[*at], Held::No))
    };
    let Some(first) = landings.iter().position(|it| unnamed(it, held).is_some()) else {
        return Ok(());
    };
    let files = Patches::on_head(repo)?;
    for landed in landings[first..].iter().rev() {
        if files.take_out(&landed.from, &landed.to)?
            && let Some(at) = unnamed(landed, held)
        {
            held[at] = Held::Content;
        }
    }
    Ok(())
}
