//! Brings a worker's result into the branch, one at a time. It runs the step's verify again,
//! since other steps may have landed meanwhile.

use super::branch;
use super::task::{Product, Task};
use super::worker::Worker;
use crate::checklist;
use crate::model::{CommitId, Result};
use crate::workspace::{CheckResult, Runner, Side, Snapshot, Worktree};

/// What came of bringing a result into the branch.
pub enum Integrated {
    /// The branch has moved.
    Landed {
        from: CommitId,
        to: CommitId,
    },
    Conflict(Vec<String>),
    /// Its verify fails together with what has landed since it started.
    Broken(String),
}

/// One worker's result on its way into the branch.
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
        let head = branch::tip(repo, self.branch)?;
        let conflicts = self.replay(&head, side)?;
        if !conflicts.is_empty() {
            return Ok(Integrated::Conflict(conflicts));
        }
        let (commit, now) = self.committed(head == self.product.start && side.is_none())?;
        let proof = self.prove(now)?;
        if let Some(run) = proof.as_ref().filter(|run| !run.passed()) {
            return Ok(Integrated::Broken(format!(
                "it passed alone, but not on the branch as it is now: {}",
                run.failure_summary()
            )));
        }
        self.worker.ctx.check()?;
        branch::advance(repo, self.worker.ctx, plan, self.branch, &head, &commit)?;
        checklist::record(repo, &plan.at, proof.as_slice())?;
        Ok(Integrated::Landed { from: head, to: commit })
    }

    /// Leaves the worktree at the product's commits on top of `head`, or returns the conflicts.
    fn replay(&self, head: &CommitId, side: Option<Side>) -> Result<Vec<String>> {
        let Product { start, commit, .. } = self.product;
        if head == start && side.is_none() {
            return Ok(Vec::new());
        }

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
        let commit =
            self.slot.repo.with_hooks("commit -q --allow-empty --cleanup=whitespace -m")?;
        let message =
            self.slot.repo.word(&super::message::of(self.worker.plan, self.task, None))?;
        commit.arg(message).run_unless_stopped(self.worker.ctx)?;
        Ok(Vec::new())
    }

    /// The worktree's commit, and its files as that commit has them.
    fn committed(&self, is_as_left: bool) -> Result<(CommitId, Snapshot)> {
        // A commit hook may have left the files other than the commit has them.
        if is_as_left
            && let Some(now) = self.product.files.as_ref().filter(|it| it.uncommitted.is_empty())
        {
            return Ok((self.product.commit.clone(), now.clone()));
        }
        let commit = self.slot.repo.git.head()?;
        let now = self.slot.move_to(self.worker.ctx, &commit)?;
        Ok((commit, now))
    }

    /// The worker's own run counts only if it was on this very tree.
    fn prove(&self, now: Snapshot) -> Result<Option<CheckResult>> {
        let Some(check) = self.task.check() else { return Ok(None) };
        if let Some(run) = &self.product.proof
            && run.fingerprint == now.fingerprint
        {
            return Ok(Some(run.clone()));
        }
        let Worker { ctx, plan, .. } = self.worker;
        let mut runner = Runner::on(now, &self.slot.repo, ctx, Some(&plan.at.key));
        runner.reads_tests = true;
        runner.run_check(check).map(Some)
    }
}
