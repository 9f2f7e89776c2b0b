//! Brings a worker's result into the branch, one at a time. A worker's green is not a gate.

use super::branch;
use super::worker::{Product, Task, Worker};
use crate::checklist;
use crate::model::Result;
use crate::workspace::{Runner, Side, Snapshot, Worktree};

pub enum Integrated {
    Landed(String),
    Conflict(Vec<String>),
    /// Its verify fails together with what has landed since it started.
    Broken(String),
}

pub struct Landing<'a> {
    pub worker: &'a Worker<'a>,
    pub branch: &'a str,
    pub slot: &'a Worktree,
    pub task: &'a Task,
    pub product: &'a Product,
}

impl Landing<'_> {
    /// `side` is a person's choice for the lines that conflict.
    pub fn integrate(&self, side: Option<Side>) -> Result<Integrated> {
        let Worker { repo, plan, .. } = self.worker;
        let head = repo.git.head()?;
        let conflicts = self.replay(&head, side)?;
        if !conflicts.is_empty() {
            return Ok(Integrated::Conflict(conflicts));
        }
        let (commit, now) = self.committed()?;
        let proof = self.prove(now)?;
        if let Some(run) = proof.as_ref().filter(|run| !run.passed()) {
            return Ok(Integrated::Broken(format!(
                "it passed alone, but not on the branch as it is now: {}",
                run.account()
            )));
        }
        self.worker.ctx.check()?;
        branch::advance(repo, plan, self.branch, (&head, &commit))?;
        checklist::record(repo, &plan.at, proof.as_slice())?;
        Ok(Integrated::Landed(commit))
    }

    /// Leaves the worktree at the product's commits on top of `head`, or returns the conflicts.
    fn replay(&self, head: &str, side: Option<Side>) -> Result<Vec<String>> {
        let Product { start, commit, .. } = self.product;
        if head == start && side.is_none() {
            return Ok(Vec::new());
        }
        // From here on the worktree is no longer the one place that holds the work.
        self.slot.keep(commit)?;
        self.slot.check_out(head)?;
        if side.is_none() {
            return self.slot.apply(
                "cherry-pick --allow-empty --keep-redundant-commits",
                &format!("{start}..{commit}"),
                None,
            );
        }
        let git = &self.slot.repo.git;
        self.slot.apply(
            "cherry-pick -n",
            &git.commit_tree(&format!("{commit}^{{tree}}"), &[start], "squashed")?,
            side,
        )?;
        git.call("commit -q --allow-empty --cleanup=whitespace -m")
            .arg(self.worker.message(self.task, None))
            .run()?;
        Ok(Vec::new())
    }

    /// The worktree's commit, and its files as that commit has them.
    fn committed(&self) -> Result<(String, Snapshot)> {
        let mut now = Snapshot::take(&self.slot.repo)?;
        let commit = now.head.clone().unwrap_or_default();
        // A commit hook may have left the files other than the commit has them.
        if !now.uncommitted.is_empty() {
            now = self.slot.reset(&commit)?;
        }
        Ok((commit, now))
    }

    /// The worker's own run counts only if it was on this very tree.
    fn prove(&self, now: Snapshot) -> Result<Option<crate::workspace::Run>> {
        let Some(verify) = self.task.step.as_ref().and_then(|step| step.verify.as_ref()) else {
            return Ok(None);
        };
        if let Some(run) =
            self.product.proof.as_ref().filter(|run| run.fingerprint == now.fingerprint)
        {
            return Ok(Some(run.clone()));
        }
        Runner::on(now, &self.slot.repo, self.worker.ctx, Some(&self.worker.plan.at.key))
            .run(self.task.id(), &verify.script())
            .map(Some)
    }
}
