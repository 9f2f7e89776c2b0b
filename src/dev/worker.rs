//! One task in one worktree: the agent works, alfred checks, and only then commits.

use super::guard::Guarded;
use super::inspect::{Attempt, Inspector};
use super::task::{ATTEMPTS, Product, Task};
use super::{capture, commit, progress, prompt, resume};
use crate::agent::{Agent, Reply, Request, Role};
use crate::model::{Code, CommitId, Ctx, Error, Event, Fingerprint, Result, text};
use crate::plan::{Plan, Step};
use crate::review::code::Language;
use crate::review::tdd::Stage;
use crate::workspace::worktree::{self, SavedWork, WorkState};
use crate::workspace::{PLAN_TRAILER, Repo, Runner, STEP_TRAILER, Worktree};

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

/// Where saved work had got to.
#[derive(Default)]
struct Resumed {
    /// The commits of the TDD stages that are over.
    stages: Vec<CommitId>,
    state: WorkState,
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
        let Resumed { stages: over, state } = self.resume(slot, task, start)?;
        slot.claim(&clean, &self.plan.at.key, task.id(), task.key())?;
        for commit in &over {
            slot.note_stage(commit)?;
        }
        slot.note_state(state)?;

        let mut product = Product::empty(start);
        let stages = if state == WorkState::Committed { vec![None] } else { self.stages(task) };
        let (first, before) = (over.len().min(stages.len() - 1), task.attempts);
        for (number, stage) in stages.iter().copied().enumerate().skip(first) {
            task.attempts = before;
            let inspector = Inspector { ctx: self.ctx, plan: self.plan, slot, stage, start };
            let mut ready = None;
            if number == first && state != WorkState::Unfinished {
                ready = Some(inspector.inspect(task, capture::collect(slot, self.ctx)?, None)?);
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
        if stages.is_empty() && slot.repo.git.call("diff --cached --quiet").answer()?.is_some() {
            return Ok(Resumed::default());
        }
        self.ctx.note(format!("{} carries on from {name}", task.id()));
        task.is_resumed = true;
        Ok(Resumed { stages, state })
    }

    fn fails_without_work(&self, slot: &Worktree, task: &Task) -> Result<bool> {
        let Some(mut check) = task.check() else { return Ok(false) };
        check.id = format!("before {}", check.id);
        let run = Runner::new(&slot.repo, self.ctx, None)?.run_check(check)?;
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
                if same_tree.is_some() || task.attempts >= ATTEMPTS || task.step.is_none() {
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
        let (slot, message) = (inspector.slot, self.message(task, inspector.stage));
        let mut is_retry = false;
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
            let tried = commit::try_once(slot, self.ctx, &work, &message)?;
            if tried.is_reformatted && !is_retry {
                self.ctx.note(format!("a commit hook changed the files of {}", task.id()));
                attempt = inspector.inspect(task, capture::collect(slot, self.ctx)?, None)?;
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
        let how = match on_same_tree {
            Some(earlier) if earlier.lines().next() == failure.lines().next() => {
                "twice with the same tree and the same failure".to_owned()
            }
            Some(_) => "twice with the same tree".to_owned(),
            None => format!("after {}", text::plural(task.attempts as usize, "attempt")),
        };
        Error::new(Code::StepFailed, format!("{} failed {how}: {failure}", task.id())).hint(
            format!("see what happened: alfred log {} --plan {}", task.id(), self.plan.at.arg()),
        )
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
        match &reply {
            Ok(reply) if reply.trouble.is_none() && reply.question().is_none() => {
                slot.note_state(WorkState::Finished)?
            }
            Err(_) if self.ctx.check().is_err() => {}
            _ => slot.note_state(WorkState::Unfinished)?,
        }
        let work = capture::collect(slot, self.ctx);
        guarded.check(self.repo, &self.plan.at.key)?;
        let (reply, work) = (reply?, work?);
        task.usage += reply.usage;
        if let Some(question) = reply.question() {
            let question =
                task.question.insert(crate::model::secret::redact(&text::clip(question, 2000)));
            return Err(progress::question_error(&self.plan.at, question));
        }
        // With ignored files in play the agent may have mended those, say by installing something.
        if let Some((tree, failure)) = last
            && *tree == work.fingerprint
            && reply.trouble.is_none()
            && slot.repo.has_only_its_tree(&work)?
        {
            return Ok(Attempt { work, result: Err(failure.clone()) });
        }
        inspector.inspect(task, work, reply.trouble)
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
        self.agent.ask(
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

    /// The commit message for a task, with the trailers that record it.
    pub fn message(&self, task: &Task, stage: Option<Stage>) -> String {
        let prefix = stage.map(|stage| format!("{} ", stage.prefix())).unwrap_or_default();
        let subject = text::clip(&task.title().replace('`', ""), 72);
        let mut message = format!("{prefix}{subject}\n\n{PLAN_TRAILER}: {}\n", self.plan.at.key);
        // Only its last commit finishes a step.
        if task.step.is_some() && matches!(stage, None | Some(Stage::Refactor)) {
            message += &format!("{STEP_TRAILER}: {} {}\n", task.id(), task.key());
        }
        message
    }
}

fn kept_for_later(refusal: Error) -> Error {
    refusal.hint(
        "the work passed its check, and the same command commits it without asking the agent again",
    )
}
