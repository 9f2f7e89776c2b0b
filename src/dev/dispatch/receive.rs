//! Takes a worker's result back: lands it, has it done again, or saves it for the next run.

use super::{Dispatcher, Returned};
use crate::dev::integrate::{Integrated, Landing};
use crate::dev::task::{ATTEMPTS, Product, Task};
use crate::dev::{PlanRun, StepRun};
use crate::model::{Code, CommitId, Error, Event, Result, text};
use crate::workspace::{Side, Worktree, conflict};

impl Dispatcher<'_> {
    /// Lands a result. `Some` is the task to do again, on the branch as it is now.
    pub(super) fn receive(&self, returned: Returned, run: &mut PlanRun) -> Result<Option<Task>> {
        let Returned { mut task, slot, product } = returned;
        let Some(slot) = slot else { return product.map(|_| None) };
        let landed =
            product.and_then(|product| Ok((self.land(&slot, &mut task, &product)?, product.paths)));
        let saved = if matches!(landed, Ok((Some(_), _))) {
            slot.release().map(|()| None)
        } else {
            slot.save()
        };
        if saved.is_ok() {
            self.session.idle_worktrees().push(slot);
        }
        match landed {
            Ok((None, _)) => saved.map(|_| Some(task)),
            Ok((commit, paths)) => {
                run.steps.push(self.announce(&task, commit, &paths));
                self.update(|progress| {
                    progress.forget(task.key());
                    progress.landing = None;
                })
                .map(|()| None)
            }
            Err(error) => {
                run.steps.push(self.announce(&task, None, &[]));
                // Work that could not be saved stays in its worktree, for the next run to save.
                Err(self.remember(&task, error, saved.unwrap_or(None)))
            }
        }
    }

    /// The commit that landed; `None` when the task must be done again.
    fn land(
        &self,
        slot: &Worktree,
        task: &mut Task,
        product: &Product,
    ) -> Result<Option<CommitId>> {
        let failure = match self.integrate(slot, task, product)? {
            Integrated::Landed(commit) => return Ok(Some(commit)),
            Integrated::Broken(why) if task.attempts >= ATTEMPTS => {
                return Err(Error::new(Code::StepFailed, format!("{} failed: {why}", task.id())));
            }
            Integrated::Broken(why) => why,
            Integrated::Conflict(files) => {
                task.conflicts.extend(files.clone());
                format!("its result conflicts with the branch in {}", text::listed(files))
            }
        };
        self.ctx.warn(format!(
            "{} is done again on the new tree: {}",
            task.id(),
            failure.lines().next().unwrap_or_default()
        ));
        task.failure = Some(failure);
        Ok(None)
    }

    /// A conflict that another attempt will not mend is left to a person's choice of side.
    fn integrate(&self, slot: &Worktree, task: &Task, product: &Product) -> Result<Integrated> {
        let worker = self.worker();
        let landing = Landing { worker: &worker, branch: &self.branches[0], slot, task, product };
        let integrated = landing.integrate(None)?;
        if let Integrated::Conflict(files) = &integrated
            && (files.iter().any(|file| task.conflicts.contains(file)) || task.attempts >= ATTEMPTS)
        {
            let (id, resolve) = (task.id(), self.session.options.resolve);
            let Some(side) = Side::ask(self.ctx, resolve, files, &format!("the lines of {id}"))
            else {
                let what =
                    format!("{id} conflicts with the branch again, so the plan is split wrongly");
                return Err(conflict(&what, files).hint(
                    "give the steps their files or an `after:`; or choose a side: --resolve ours|theirs",
                ));
            };
            return landing.integrate(Some(side));
        }
        Ok(integrated)
    }

    fn announce(&self, task: &Task, commit: Option<CommitId>, paths: &[String]) -> StepRun {
        let owner = task.step.as_ref().filter(|step| !step.files.is_empty());
        let outside: Vec<String> = paths
            .iter()
            .filter(|path| owner.is_some_and(|step| !step.files.matches(path)))
            .cloned()
            .collect();
        if !outside.is_empty() {
            self.ctx.warn(format!(
                "{} edited files outside its own: {}",
                task.id(),
                text::listed(&outside)
            ));
        }
        let proved = if task.step.as_ref().is_some_and(|step| step.verify.is_some()) {
            "passed"
        } else {
            "implemented"
        };
        let state = if commit.is_some() { proved } else { "stopped" };
        let outcome = commit.as_deref().map_or(format!("in attempt {}", task.attempts), |commit| {
            format!("{state}, committed as {}", text::short(commit))
        });
        self.ctx.emit(Event::StepFinished {
            plan: self.plan.at.key.to_string(),
            step: task.id().into(),
            ok: commit.is_some(),
            outcome,
            usage: task.usage,
        });
        StepRun {
            id: task.id().into(),
            title: task.title().into(),
            state,
            attempts: task.attempts,
            commit,
            outside,
            usage: task.usage,
        }
    }

    /// Notes what the next run needs in order to carry on.
    fn remember(&self, task: &Task, error: Error, saved: Option<String>) -> Error {
        let _ = self.update(|progress| {
            progress.forget(task.key());
            progress.question = task.question.clone().or(progress.question.take());
            let entry = saved.clone().map(|name| (task.key().to_owned(), name));
            match error.code {
                Code::Question | Code::Quota | Code::Login | Code::Budget => {
                    progress.resume.extend(entry)
                }
                Code::Conflict => progress.conflicts.extend(entry),
                _ => {}
            }
        });
        match saved {
            Some(name) => Error {
                message: format!("{error}\nthe work of {} is saved as {name}", task.id()),
                ..error
            },
            None => error,
        }
    }
}
