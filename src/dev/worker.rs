//! One task in one worktree: the agent works, alfred checks, and only then commits.

use super::inspect::{Attempt, Inspector, NOTHING_DONE};
use super::task::{ATTEMPTS, Product, Task};
use super::{capture, commit, message, progress, prompt, resume};
use crate::agent::{Agent, Reply, Request, Role};
use crate::checklist::Ties;
use crate::checklist::rework::closing_command;
use crate::lang::Language;
use crate::model::{Code, CommitId, Ctx, Error, Event, Fingerprint, Result, text};
use crate::plan::{Plan, Step};
use crate::review::tdd::Stage;
use crate::workspace::guard::Guarded;
use crate::workspace::worktree::{self, Resumed, SavedWork, WorkState};
use crate::workspace::{Repo, Runner, Worktree};

/// Has an agent do tasks, and checks each before it is committed.
pub struct Worker<'a> {
    pub repo: &'a Repo,
    pub ctx: &'a Ctx,
    pub plan: &'a Plan,
    pub agent: &'a Agent,
    /// The base branch, and the one that the work is for.
    pub guarded: &'a [String],
    pub tdd: bool,
}

/// What came of checked work.
enum Committed {
    Done,
    /// The check failed, before a hook changed the files or after.
    Failed(Fingerprint, String),
    /// The pre-commit hook objects to what is in it.
    Refused(Error),
}

impl Worker<'_> {
    /// Has the agent do a task from `start`, until it is checked and committed in `slot`.
    pub fn work(&self, slot: &Worktree, task: &mut Task, start: &CommitId) -> Result<Product> {
        let clean = slot.move_to(self.ctx, start)?;
        // The work of a step that names no file may lie outside the tree, where only its verify sees it.
        if task.step.as_ref().is_some_and(|step| step.files.is_empty() && !step.only_runs_a_check())
            && task.attempts == 0
            && task.resume.is_none()
            && !self.tdd
        {
            task.failed_before = self.fails_without_work(slot, task)?;
            slot.forget_output(start)?;
        }
        let resumed = self.resume(slot, task, start)?;
        slot.claim(&clean, &self.plan.at.key, (task.id(), task.key()), &resumed)?;
        let Resumed { stages: over, state } = resumed;

        let mut product = Product::empty(start);
        let stages = if state == WorkState::Committed { vec![None] } else { self.stages(task) };
        let (first, before) = (over.len().min(stages.len() - 1), task.attempts);
        for (number, stage) in stages.iter().copied().enumerate().skip(first) {
            task.attempts = before;
            let inspector = Inspector { ctx: self.ctx, plan: self.plan, slot, stage, start };
            let mut ready = None;
            if number == first && state != WorkState::Unfinished {
                ready = Some(inspector.inspect(
                    task,
                    capture::collect(slot, self.ctx, self.plan)?,
                    None,
                )?);
            }
            self.stage(inspector, task, ready, &mut product)?;
            if number + 1 < stages.len() {
                slot.note_stage(&product.commit)?;
            }
        }
        slot.note_committed(&product.commit)?;
        Ok(product)
    }

    /// Brings the task's saved work into the worktree, if it has any.
    fn resume(&self, slot: &Worktree, task: &mut Task, start: &CommitId) -> Result<Resumed> {
        let Some(name) = task.resume.take() else { return Ok(Resumed::default()) };
        let Some(saved) = SavedWork::read(&slot.repo.git, &name)? else {
            return Ok(Resumed::default());
        };
        let mut state = saved.state;
        // An agent that was cut off counts as one that crashed, where the verify can tell work from none.
        if state == WorkState::Running && (self.tdd || !self.fails_without_work(slot, task)?) {
            state = WorkState::Unfinished;
        }
        let Some(stages) = resume::apply(slot, &saved)? else {
            self.ctx.warn(format!("{name} no longer applies, so {} starts over", task.id()));
            return slot.reset(start).map(|_| Resumed::default());
        };
        if stages.is_empty()
            && slot.repo.git.call("diff --cached --quiet").at_top().answer()?.is_some()
        {
            return Ok(Resumed::default());
        }
        self.ctx.note(format!("{} carries on from {name}", task.id()));
        task.is_resumed = true;
        Ok(Resumed { stages, state })
    }

    fn fails_without_work(&self, slot: &Worktree, task: &Task) -> Result<bool> {
        let Some(check) = task.check() else { return Ok(false) };
        let run = Runner::new(&slot.repo, &self.ctx.without_checks(), None)?.run_check(check)?;
        slot.repo.runs.forget(&slot.repo);
        Ok(run.changed.is_empty() && !run.passed())
    }

    /// A step that owns no code has nothing to test first.
    fn stages(&self, task: &Task) -> Vec<Option<Stage>> {
        let is_code = |pattern: &String| Language::of(pattern).is_some() || !pattern.contains('.');
        let has_code =
            |step: &Step| step.files.is_empty() || step.files.patterns().iter().any(is_code);
        if self.tdd && task.step.as_ref().is_some_and(has_code) {
            [Stage::Red, Stage::Green, Stage::Refactor].map(Some).into()
        } else {
            vec![None]
        }
    }

    /// Asks the agent until the stage is committed. `ready` is saved work that has been checked.
    fn stage(
        &self,
        inspector: Inspector,
        task: &mut Task,
        mut ready: Option<Attempt>,
        product: &mut Product,
    ) -> Result<()> {
        let mut last: Option<(Fingerprint, String)> = None;
        let mut was_refused = false;
        loop {
            let is_asked = ready.is_none();
            task.attempts += u32::from(is_asked);
            let attempt = match ready.take() {
                Some(attempt) => attempt,
                None => self.attempt(inspector, task, last.as_ref())?,
            };
            let (tree, failure) = match self.commit(inspector, task, attempt, product)? {
                Committed::Done => return Ok(()),
                Committed::Failed(tree, failure) => (tree, failure),
                Committed::Refused(refusal) if was_refused => return Err(kept_for_later(refusal)),
                Committed::Refused(refusal) => {
                    self.ctx.warn(format!("{} goes back to the agent once: {refusal}", task.id()));
                    task.attempts -= u32::from(is_asked);
                    (task.failure, was_refused) = (Some(refusal.message), true);
                    continue;
                }
            };
            self.ctx.check()?;
            if is_asked {
                let same_tree = last.as_ref().filter(|(earlier, _)| *earlier == tree);
                let is_last = task.attempts >= ATTEMPTS || task.step.is_none();
                if same_tree.is_some() || is_last || task.had_nothing_to_edit() {
                    return Err(self.give_up(
                        task,
                        same_tree.map(|(_, earlier)| earlier.as_str()),
                        &failure,
                    ));
                }
                let why = failure.lines().next().unwrap_or_default();
                self.ctx.warn(format!("{} is not done, whatever the agent says: {why}", task.id()));
                last = Some((tree, failure.clone()));
            }
            if is_asked || task.step.is_some() {
                task.failure = Some(failure);
            }
        }
    }

    /// Commits work that has passed. What a hook reformats is checked again, and gets one more try.
    fn commit(
        &self,
        inspector: Inspector,
        task: &mut Task,
        mut attempt: Attempt,
        product: &mut Product,
    ) -> Result<Committed> {
        let (slot, mut is_retry) = (inspector.slot, false);
        loop {
            let Attempt { work, result } = attempt;
            let proof = match result {
                Ok(proof) => proof,
                Err(why) if is_retry => {
                    let failure = format!("a commit hook changed the files, and then {why}");
                    return Ok(Committed::Failed(work.fingerprint, failure));
                }
                Err(why) => return Ok(Committed::Failed(work.fingerprint, why)),
            };
            let message = message::of(self.plan, task, inspector.stage);
            let tried = commit::try_once(slot, self.ctx, &work, &message)?;
            if tried.is_reformatted && !is_retry {
                self.ctx.note(format!("a commit hook changed the files of {}", task.id()));
                attempt =
                    inspector.inspect(task, capture::collect(slot, self.ctx, self.plan)?, None)?;
                is_retry = true;
                continue;
            }
            if let Some(refusal) = tried.refusal {
                if commit::is_refused_for_its_content(slot, self.ctx, &tried.now)? {
                    return Ok(Committed::Refused(refusal));
                }
                return Err(kept_for_later(refusal));
            }
            product.commit = tried.now.head.clone().unwrap_or_default();
            product.paths.extend(work.uncommitted.iter().map(ToString::to_string));
            (product.proof, product.files, task.failure) = (proof, Some(tried.now), None);
            return Ok(Committed::Done);
        }
    }

    /// `on_same_tree` is the last attempt's failure, if that left the same tree as this one.
    fn give_up(&self, task: &Task, on_same_tree: Option<&str>, failure: &str) -> Error {
        if let Some(waiting) = self.leave_to_a_person(task, failure) {
            return waiting;
        }
        let how = match on_same_tree {
            Some(earlier) if earlier.lines().next() == failure.lines().next() => {
                "twice with the same tree and the same failure".to_owned()
            }
            Some(_) => "twice with the same tree".to_owned(),
            None => format!("after {}", text::plural(task.attempts as usize, "attempt")),
        };
        let (id, plan) = (task.id(), self.plan.at.arg());
        let error = Error::new(Code::StepFailed, format!("{id} failed {how}: {failure}"))
            .hint(format!("see what happened: alfred log {id} --plan {plan}"));
        match &task.step {
            Some(step) if task.is_idle && step.verify.is_none() => {
                error.hint(format!("if it needs no work: {}", closing_command(&self.plan.at, step)))
            }
            Some(_) => {
                error.hint(format!("to tell the agent more: alfred dev {plan} --feedback TEXT"))
            }
            None => error,
        }
    }

    /// For an agent that changed nothing, and may be right.
    fn leave_to_a_person(&self, task: &Task, failure: &str) -> Option<Error> {
        let (id, at) = (task.id(), &self.plan.at);
        let (what, closing) = match (&task.step, &task.feedback) {
            (Some(step), _) if failure == NOTHING_DONE => {
                (format!("{id} is not done: {failure}"), closing_command(at, step))
            }
            (Some(step), _) if task.had_nothing_to_edit() => (
                format!("{id} has nothing to edit and no command to run, so it needs your word"),
                closing_command(at, step),
            ),
            (None, Some(feedback)) if task.is_idle && !task.may_change_nothing() => (
                format!("the agent changed nothing for {}: {}", feedback.id, feedback.title),
                feedback.closing_command(at),
            ),
            _ => return None,
        };
        let words = text::indent(&task.last_words, "  ");
        let said = if words.is_empty() { words } else { format!(". The agent says:\n{words}") };
        let error = Error::new(Code::NeedsPerson, what + &said)
            .hint(format!("if it needs no work: {closing}"))
            .hint(format!("else say what is missing: alfred dev {} --feedback TEXT", at.arg()));
        Some(error.next(closing))
    }

    /// `last` is the tree of the attempt before, and why that failed.
    fn attempt(
        &self,
        inspector: Inspector,
        task: &mut Task,
        last: Option<&(Fingerprint, String)>,
    ) -> Result<Attempt> {
        let slot = inspector.slot;
        let guarded = Guarded::note(self.repo, self.guarded)?;
        slot.note_state(WorkState::Running)?;
        let reply = self.ask(slot, task, inspector.stage);
        let asked = self.agent_for(task);
        task.agent = Some(asked.full_name());
        // One that takes over in the middle of a step has yet to have attempts of its own.
        if task.attempts == 1 {
            task.rank = asked.rank;
        }
        match &reply {
            Ok(reply) if reply.trouble.is_none() && reply.question().is_none() => {
                slot.note_state(WorkState::Finished)?
            }
            Err(_) if self.ctx.check().is_err() => {}
            _ => slot.note_state(WorkState::Unfinished)?,
        }
        let work = capture::collect(slot, self.ctx, self.plan);
        guarded.check(self.repo, &self.plan.at.key)?;
        let (reply, work) = (reply?, work?);
        task.usage += reply.usage;
        self.listen(task, &reply, work.uncommitted.is_empty() && inspector.stage.is_none())?;
        if let Some(question) = reply.question() {
            let question =
                task.question.insert(crate::model::secret::redact(&text::clip(question, 2000)));
            return Err(progress::question_error(&self.plan.at, question));
        }
        // With ignored files in play the agent may have fixed those, say by installing something.
        if let Some((tree, failure)) = last
            && *tree == work.fingerprint
            && reply.trouble.is_none()
            && slot.repo.has_only_its_tree(&work)?
        {
            return Ok(Attempt { work, result: Err(failure.clone()) });
        }
        inspector.inspect(task, work, reply.trouble)
    }

    /// Keeps what an agent has said: its claims for the experiments, its words for people.
    fn listen(&self, task: &mut Task, reply: &Reply, changed_nothing: bool) -> Result<()> {
        task.last_words = reply.last_words();
        if task.is_a_repair() {
            task.subject = reply.commit_subject().or(task.subject.take());
        }
        task.has_new_ties |= Ties::note(self.repo, self.plan, &reply.claims())?;
        task.is_idle = changed_nothing && reply.trouble.is_none() && reply.question().is_none();
        let needs_work = task.step.as_ref().is_none_or(|step| !step.only_runs_a_check());
        self.ctx.emit(reply.as_event(&self.plan.at.key, task.id(), changed_nothing && needs_work));
        Ok(())
    }

    fn agent_for(&self, task: &Task) -> &Agent {
        self.agent.of_rank(task.rank).unwrap_or(self.agent)
    }

    fn ask(&self, slot: &Worktree, task: &Task, stage: Option<Stage>) -> Result<Reply> {
        let (plan, step, attempt) = (&self.plan.at.key, task.id(), task.attempts);
        let title = stage.map_or(task.title().to_owned(), |stage| {
            format!("{}: {}", text::wire_name(&stage), task.title())
        });
        self.ctx.emit(Event::StepStarted {
            plan: plan.to_string(),
            step: step.to_owned(),
            title,
            attempt,
        });
        let prompt = prompt::write(self.repo, self.plan, task, stage, task.failure.as_deref())?;
        let role = if task.step.is_some() { Role::Implement } else { Role::Repair };
        let env = vec![("ALFRED_STAGE", stage.map(|stage| text::wire_name(&stage)))];
        self.agent_for(task).ask(
            self.ctx,
            &Request {
                role,
                plan,
                step,
                attempt,
                prompt: &prompt,
                dir: &slot.repo.root,
                logs: Some(&self.repo.store),
                env,
                redirected: worktree::environment_of_agent(&slot.repo)?,
            },
        )
    }
}

fn kept_for_later(refusal: Error) -> Error {
    refusal.hint(
        "the work passed its check, and the same command commits it without asking the agent again",
    )
}
