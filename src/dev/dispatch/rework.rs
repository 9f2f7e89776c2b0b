//! Acts on a change of mind: takes a step's work back, and gives feedback to an agent.

use super::Dispatcher;
use crate::checklist::landings::{self, Held, Landings};
use crate::checklist::rework::Rework;
use crate::dev::task::Task;
use crate::dev::{PlanRun, branch};
use crate::model::{CommitId, Result, text};
use crate::plan::Step;
use crate::workspace::worktree::Use;
use crate::workspace::{Snapshot, Worktree};

impl Dispatcher<'_> {
    /// Reverts the steps that are to be done again, latest first, so that their agents start afresh.
    pub(super) fn take_back_redone(&self) -> Result<()> {
        let (repo, plan) = (self.session.repo, self.plan);
        let redo = repo.store.read::<Rework>(&plan.at.key)?.redo;
        if redo.is_empty() {
            return Ok(());
        }
        let held = landings::held_steps(repo, plan, landings::base_of(repo, &plan.at)?.as_ref())?;
        for (step, held) in plan.steps.iter().zip(held).rev() {
            let is_gone = match held {
                _ if !redo.contains(&step.key) => true,
                Held::Commit(own) if own.steps.len() == 1 => self.revert(step, &own.commit)?,
                Held::Commit(_) | Held::Content => false,
                Held::No | Held::Reverted { .. } => true,
            };
            if !is_gone {
                let id = &step.id;
                self.ctx
                    .note(format!("other work builds on {id}, so its agent rewrites it in place"));
            }
        }
        Ok(())
    }

    /// False when later commits are in the way.
    fn revert(&self, step: &Step, commit: &CommitId) -> Result<bool> {
        let (repo, name) = (self.session.repo, &self.branches[0]);
        let head = branch::tip(repo, name)?;
        // Under --tdd a step is several commits.
        let Landings(landings) = repo.store.read(&self.plan.at.key)?;
        let from = landings.iter().rfind(|it| it.to == *commit).map(|it| it.from.to_string());
        let range = format!("{}..{commit}", from.unwrap_or_else(|| format!("{commit}^")));
        let scratch = Worktree::bare(repo, Use::Proof, &head)?;
        if !scratch.applies_cleanly("revert -n", &range) {
            return Ok(false);
        }
        let tree = scratch.repo.git.call("write-tree").line()?;
        scratch.repo.git.call("revert --quit").run()?;
        if tree == repo.git.tree_of(&head)? {
            return Ok(true);
        }
        // In git's own words, which commit linters know.
        let subject = repo.git.call("log -1 --no-show-signature --format=%s").arg(commit).line()?;
        let plan = &self.plan.at.key;
        let message = format!(
            "Revert \"{subject}\"\n\nThis reverts commit {commit}.\n\nAlfred-Plan: {plan}\n"
        );
        let revert = repo.git.commit_tree(&tree, &[&head], &message)?;
        branch::advance(repo, self.ctx, self.plan, name, &head, &revert)?;
        self.note_landed(None, &head, &revert)?;
        self.update(|progress| progress.landing = None)?;
        self.ctx.note(format!("{} is reverted as {}", step.id, text::short(&revert)));
        Ok(true)
    }

    /// Gives the agent the feedback that nobody has acted on.
    pub fn answer_feedback(&mut self, run: &mut PlanRun) -> Result<()> {
        let (repo, at) = (self.session.repo, &self.plan.at);
        if !repo.store.has::<Rework>(&at.key)? {
            return Ok(());
        }
        let tree = Snapshot::take(repo)?.fingerprint;
        let feedback = Rework::unanswered(repo, at, &tree)?;
        let has_done_steps = !run.steps.is_empty();
        // One at a time, or an edit for one would answer all. The newest may explain the others.
        for one in feedback.into_iter().rev() {
            self.get_ready()?;
            let id = one.id.clone();
            let mut task = Task {
                // The agents of this run's steps have read it in the plan, and may have done it all.
                is_optional: has_done_steps && one.about != tree,
                feedback: Some(one),
                resume: self.progress()?.resume.remove("feedback"),
                finished: self.steps_of_agents(),
                ..Task::default()
            };
            self.repair(&mut task, run)?;
            repo.store.update(&at.key, |rework: &mut Rework| {
                for given in &mut rework.feedback {
                    given.is_answered |= given.id == id;
                }
            })?;
        }
        Ok(())
    }
}
