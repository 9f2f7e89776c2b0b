//! Closes the gap between a cancel and a push, a pull request or a merge.
//!
//! An action is allowed and noted in one locked step, and holds a second lock until it ends. A
//! cancel either comes before that step, or waits for the second lock and then looks for itself.

use serde::{Deserialize, Serialize};

use super::{GateRecord, Reached};
use crate::model::{CommitId, Result, text};
use crate::plan::{Plan, PlanRef};
use crate::sys::files::Lock;
use crate::sys::forge::PullState;
use crate::workspace::Repo;

/// Something that makes work leave its branch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Push {
        remote: String,
        commit: CommitId,
    },
    PullRequest,
    /// The commit that lands may not exist yet, but its tree does.
    Merge {
        tree: String,
    },
}

/// An action that is about to happen, noted first so that a crash cannot hide it from a cancel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intent {
    pub action: Action,
    /// The branch that is pushed, or merged into.
    pub branch: String,
    /// The base's commit before the work.
    pub before: CommitId,
}

fn action_lock(repo: &Repo) -> Result<Lock> {
    Lock::wait(&repo.store.lock_path("gate-action", ""))
}

/// Does `action` if every plan's gate allows it. It returns the pull request's URL, or nothing.
pub fn act(
    repo: &Repo,
    plans: &[Plan],
    intent: &Intent,
    action: impl FnOnce(&Lock) -> Result<String>,
) -> Result<String> {
    let lock = action_lock(repo)?;
    plans.iter().try_for_each(|plan| super::require(repo, plan))?;
    for plan in plans {
        repo.store.try_update(&plan.at.key, |record: &mut GateRecord| {
            record.allow(repo, plan)?;
            record.intents.push(intent.clone());
            Ok(())
        })?;
    }
    // After a failure the intent stays open: the action may have happened all the same.
    let url = action(&lock)?;
    for plan in plans {
        repo.store.try_update(&plan.at.key, |record: &mut GateRecord| {
            record.close(repo, intent, Some(&url))
        })?;
    }
    Ok(url)
}

/// Waits for an action under way, then asks git and gh what became of each open intent.
pub fn settle(repo: &Repo, at: &PlanRef) -> Result<()> {
    let _lock = action_lock(repo)?;
    for intent in repo.store.read::<GateRecord>(&at.key)?.intents {
        let happened = intent.look(repo)?;
        repo.store.try_update(&at.key, |record: &mut GateRecord| {
            record.close(repo, &intent, happened.as_deref())
        })?;
    }
    Ok(())
}

impl Intent {
    /// As what [`act`]'s action returns, if it happened.
    fn look(&self, repo: &Repo) -> Result<Option<String>> {
        Ok(match &self.action {
            Action::Merge { tree } => self.landed(repo, tree)?.map(|_| String::new()),
            Action::Push { remote, commit } => {
                let tips = repo
                    .git
                    .call("ls-remote --end-of-options")
                    .args([remote, &format!("refs/heads/{}", self.branch)])
                    .line()?;
                match tips.split_once('\t') {
                    Some((tip, _)) if repo.git.is_ancestor(commit, tip)? => Some(String::new()),
                    _ => None,
                }
            }
            Action::PullRequest => repo
                .forge(&self.branch)?
                .find(&self.branch)?
                .filter(|pull| pull.state != PullState::Closed)
                .map(|pull| pull.url),
        })
    }

    /// The command that reverts the commit with this tree, if the base has gained it.
    fn landed(&self, repo: &Repo, tree: &str) -> Result<Option<String>> {
        let Some(tip) = repo.git.branch_tip(&self.branch)? else { return Ok(None) };
        let log = repo.git.call("log --no-show-signature --format=%T%x20%H%x20%P");
        let log = log.args([&format!("{}..{tip}", self.before), "--"]).lines()?;
        let Some(line) = log.iter().find_map(|line| line.strip_prefix(tree)) else {
            return Ok(None);
        };
        Ok(match line.split_whitespace().collect::<Vec<_>>()[..] {
            [merge, first, _] if first == self.before.as_str() => {
                Some(format!("git revert -m 1 {}", text::short(merge)))
            }
            [commit, ..] => Some(self.revert_up_to(commit)),
            [] => None,
        })
    }

    fn revert_up_to(&self, commit: &str) -> String {
        format!("git revert --no-merges {}..{}", text::short(&self.before), text::short(commit))
    }
}

impl GateRecord {
    fn close(&mut self, repo: &Repo, intent: &Intent, happened: Option<&str>) -> Result<()> {
        self.intents.retain(|open| open != intent);
        let Some(url) = happened else { return Ok(()) };
        match &intent.action {
            Action::Push { remote, commit } => {
                (self.pushed, self.revert) = (
                    Some(format!("{remote}/{}", intent.branch)),
                    Some(intent.revert_up_to(commit)),
                );
                self.reach(Reached::Pushed);
            }
            Action::PullRequest => {
                self.pull_request = Some(url.to_owned());
                self.reach(Reached::Pr);
            }
            Action::Merge { tree } => {
                self.revert = intent.landed(repo, tree)?;
                self.reach(Reached::Merged);
            }
        }
        Ok(())
    }
}
