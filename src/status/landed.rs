//! Whether work has landed without alfred: by a pull request, or by a merge or a squash by hand.

use std::time::Duration;

use crate::checklist::Validations;
use crate::gate::GateRecord;
use crate::model::{CommitId, Ctx, Result};
use crate::plan::PlanRef;
use crate::sys::forge::{PullRequest, PullState};
use crate::workspace::{Repo, unless_no_base};

/// `status` and `clean` can do without the forge, and do not wait long for it.
const PATIENCE: Duration = Duration::from_secs(5);

/// Where a plan's last validation was made, if that is a branch other than the base.
fn branch_of(repo: &Repo, held: &Validations) -> Result<Option<(String, CommitId)>> {
    let Some(last) = held.0.last() else { return Ok(None) };
    if repo.is_base_branch(&last.branch)? {
        return Ok(None);
    }
    Ok(repo.git.branch_tip(&last.branch)?.map(|tip| (last.branch.clone(), tip)))
}

/// Whether a plan's work is on the base branch, as far as this clone has heard.
pub fn is_merged(repo: &Repo, at: &PlanRef) -> Result<bool> {
    let held: Validations = repo.store.read(&at.key)?;
    if held.is_merged() {
        return Ok(true);
    }
    let (Some((_, tip)), Some(base)) =
        (branch_of(repo, &held)?, unless_no_base(repo.base_branch())?)
    else {
        return Ok(false);
    };
    // Work that is validated and not committed is on no branch at all.
    let committed = crate::workspace::Tree::of_commit(&repo.git, &tip, &repo.plan_files()?)?;
    let is_committed = held.0.last().is_some_and(|it| it.fingerprint == committed.fingerprint());
    Ok(is_committed && repo.is_merged_into(&base, &tip)?)
}

/// Asks the forge about a plan's pull request, and remembers a merge of all its work.
pub fn ask_forge(repo: &Repo, ctx: &Ctx, at: &PlanRef, url: &str) -> Result<PullRequest> {
    let pull = repo.forge_of(url)?.glance(ctx, url, PATIENCE)?;
    if pull.state == PullState::Merged && is_all_pushed(repo, at, Some(&pull))? {
        Validations::edit_all(repo, at, |held| held.merged = true)?;
    }
    Ok(pull)
}

/// Whether the plan's branch has no commit that its pull request lacks.
pub fn is_all_pushed(repo: &Repo, at: &PlanRef, pull: Option<&PullRequest>) -> Result<bool> {
    let Some((_, tip)) = branch_of(repo, &repo.store.read(&at.key)?)? else { return Ok(true) };
    let pushed = repo.store.read::<GateRecord>(&at.key)?.pushed;
    let head = pull.and_then(|pull| pull.head.clone());
    // The forge's word counts where this clone has that commit.
    for name in head.into_iter().chain(pushed.map(|name| format!("refs/remotes/{name}"))) {
        if let Some(commit) = repo.git.commit(&name)? {
            return repo.git.is_ancestor(&tip, &commit);
        }
    }
    Ok(false)
}
