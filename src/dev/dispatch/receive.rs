//! Takes a worker's result back: lands it, has it done again, or saves it for the next run.

use super::{Dispatcher, Returned};
use crate::checklist::rework::Rework;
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
        let again = match landed {
            Ok((None, _)) => slot.save(self.ctx).map(|_| Some(task))?,
            Ok((commit, paths)) => {
                run.steps.push(self.announce(&task, commit, &paths));
                if task.is_redone {
                    let done = |rework: &mut Rework| rework.redo.remove(task.key());
                    self.session.repo.store.update(&self.plan.at.key, done)?;
                }
                self.update(|progress| {
                    progress.forget(task.key());
                    progress.landing = None;
                    if task.step.is_some() && !task.last_words.is_empty() {
                        progress.notes.insert(task.key().into(), task.last_words.clone());
                    }
                })?;
                None
            }
            Err(Error { code: Code::StepFailed, .. }) if task.may_change_nothing() => {
                run.steps.push(self.announce(&task, None, &[]));
                None
            }
            Err(Error { code: Code::StepFailed, message, .. })
                if !task.is_a_repair()
                    && let Some(next) = self.agent.of_rank(task.rank + 1) =>
            {
                let saved =
                    slot.save(self.ctx)?.map(|it| format!("; the work is saved as {}", it.name));
                let why = message.lines().next().unwrap_or_default();
                self.ctx.warn(format!(
                    "{why}{}\n{} takes over",
                    saved.unwrap_or_default(),
                    next.full_name()
                ));
                Some(task.handed_to(next.rank, &message))
            }
            Err(error) => {
                run.steps.push(self.announce(&task, None, &[]));
                return Err(self.put_by(slot, &task, error));
            }
        };
        slot.release()?;
        self.session.idle_worktrees().push(slot);
        Ok(again)
    }

    /// The commit that landed; `None` when the task must be done again.
    fn land(
        &self,
        slot: &Worktree,
        task: &mut Task,
        product: &Product,
    ) -> Result<Option<CommitId>> {
        let failure = match self.integrate(slot, task, product)? {
            Integrated::Landed { from, to } => {
                self.note_landed(task.step.as_ref().map(|step| &*step.key), &from, &to)?;
                return Ok(Some(to));
            }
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
        (task.failure, task.is_resumed) = (Some(failure), false);
        Ok(None)
    }

    /// A conflict that another attempt will not fix is left to a person's choice of side.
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
        let (state, outcome) = match &commit {
            Some(commit) => (proved, format!("{proved}, committed as {}", text::short(commit))),
            None if task.may_change_nothing() => ("unchanged", "nothing was changed".to_owned()),
            None => ("stopped", format!("in attempt {}", task.attempts)),
        };
        self.ctx.emit(Event::StepFinished {
            plan: self.plan.at.key.to_string(),
            step: task.id().into(),
            ok: state != "stopped",
            outcome,
            usage: task.usage,
        });
        StepRun {
            id: task.id().into(),
            title: task.title().into(),
            state,
            attempts: task.earlier_attempts + task.attempts,
            agent: task.agent.clone(),
            commit,
            outside,
            usage: task.usage,
        }
    }

    /// Saves a task's work, and notes what the next run needs in order to carry on. Work that
    /// cannot be saved stays in its worktree, for the next run to salvage.
    fn put_by(&self, slot: Worktree, task: &Task, mut error: Error) -> Error {
        let saved = slot.save(self.ctx).map(|saved| saved.map(|it| it.name));
        let name = saved.clone().unwrap_or(None);
        let noted = self.update(|progress| {
            progress.question = task.question.clone().or(progress.question.take());
            // After a failure of its own a step starts afresh.
            let starts_afresh = matches!(error.code, Code::StepFailed | Code::BaseMoved);
            if starts_afresh || name.is_some() {
                progress.forget(task.key());
            }
            if error.code == Code::NeedsPerson {
                progress.awaited = error.next.clone().map(|next| (task.key().to_owned(), next));
            }
            let entry = name.clone().map(|name| (task.key().to_owned(), name));
            match error.code {
                Code::Conflict => progress.conflicts.extend(entry),
                _ if starts_afresh => {}
                _ => progress.resume.extend(entry),
            }
        });
        if saved.is_ok() && noted.is_ok() && slot.release().is_ok() && slot.repo.root.is_dir() {
            self.session.idle_worktrees().push(slot);
        }
        if let Some(name) = name {
            error.message += &format!("\nthe work of {} is saved as {name}", task.id());
        }
        error
    }
}
