//! One task in one worktree: the agent works, alfred checks, and only then commits.

use std::collections::BTreeSet;

use super::capture::{self, Guarded};
use super::task::{ATTEMPTS, Product, Task};
use super::{progress, prompt};
use crate::agent::{Agent, Reply, Request, Role};
use crate::model::{Code, CommitId, Ctx, Error, Event, Result, text};
use crate::plan::{Plan, Step};
use crate::review::tdd::{self, Stage};
use crate::review::{self, Decision, code::Language};
use crate::workspace::{CheckResult, PLAN_TRAILER, Repo, Runner, STEP_TRAILER, Snapshot, Worktree};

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

/// What one attempt has left.
struct Attempt {
    work: Snapshot,
    /// The verify that passed, if there is one; or why the work is not done.
    result: Result<Option<CheckResult>, String>,
}

impl Worker<'_> {
    /// Has the agent do a task from `start`, until it is checked and committed in `slot`.
    pub fn work(&self, slot: &Worktree, task: &mut Task, start: &CommitId) -> Result<Product> {
        let nested = slot.reset(start)?.nested;
        slot.claim(start, &self.plan.at.key, task.id())?;
        if let Some(saved) = task.resume.take()
            && !slot.applies_cleanly("cherry-pick -n", &saved)
        {
            self.ctx.warn(format!("{saved} no longer applies, so {} starts over", task.id()));
            slot.reset(start)?;
        }
        let mut product = Product {
            start: start.clone(),
            commit: start.clone(),
            proof: None,
            paths: Vec::new(),
            nested,
        };
        let (stages, before) = (self.stages(task), task.attempts);
        for stage in stages {
            task.attempts = before;
            self.stage(slot, task, stage, &mut product)?;
        }
        Ok(product)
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

    fn stage(
        &self,
        slot: &Worktree,
        task: &mut Task,
        stage: Option<Stage>,
        product: &mut Product,
    ) -> Result<()> {
        let mut last_round = None;
        loop {
            task.attempts += 1;
            let Attempt { work, result } = self.attempt(slot, task, stage, product)?;
            let committed = result.and_then(|proof| {
                let commit = capture::commit(slot, self.ctx, &work, &self.message(task, stage))
                    .map_err(|error| format!("the commit was refused: {error}"))?;
                (product.commit, product.proof, task.failure) = (commit, proof, None);
                product.paths.extend(work.uncommitted.iter().map(ToString::to_string));
                Ok(())
            });
            let Err(failure) = committed else { return Ok(()) };
            self.ctx.check()?;
            let round = Some((work.fingerprint, gist(&failure)));
            let is_stalled = std::mem::replace(&mut last_round, round.clone()) == round;
            if is_stalled || task.attempts >= ATTEMPTS || task.step.is_none() {
                return Err(self.give_up(task, is_stalled, &failure));
            }
            self.ctx.warn(format!(
                "{} is not done, whatever the agent says: {}",
                task.id(),
                failure.lines().next().unwrap_or_default()
            ));
            task.failure = Some(failure);
        }
    }

    fn give_up(&self, task: &Task, is_stalled: bool, failure: &str) -> Error {
        let how = if is_stalled {
            "twice with the same tree and the same failure".into()
        } else {
            format!("after {}", text::plural(task.attempts as usize, "attempt"))
        };
        Error::new(Code::StepFailed, format!("{} failed {how}: {failure}", task.id())).hint(
            format!("see what happened: alfred log {} --plan {}", task.id(), self.plan.at.arg()),
        )
    }

    fn attempt(
        &self,
        slot: &Worktree,
        task: &mut Task,
        stage: Option<Stage>,
        product: &Product,
    ) -> Result<Attempt> {
        let guarded = Guarded::note(self.repo, self.guarded)?;
        let reply = self.ask(slot, task, stage);
        let work = capture::collect(slot, self.ctx, product);
        guarded.check(self.repo, &self.plan.at.key)?;
        let (reply, work) = (reply?, work?);
        task.usage += reply.usage;
        if let Some(question) = reply.question() {
            let question =
                task.question.insert(crate::model::secret::redact(&text::clip(question, 2000)));
            return Err(progress::question_error(&self.plan.at, question));
        }
        if let Some(objection) = objection(slot, task, &work, reply.trouble) {
            return Ok(Attempt { work, result: Err(objection) });
        }
        self.check(slot, task, stage, work, &product.start)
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
            },
        )
    }

    fn check(
        &self,
        slot: &Worktree,
        task: &Task,
        stage: Option<Stage>,
        work: Snapshot,
        start: &str,
    ) -> Result<Attempt> {
        if let Some(stage) = stage
            && let Some(objection) = self.review_stage(slot, task, stage, start)?
        {
            return Ok(Attempt { work, result: Err(objection) });
        }
        match task.check() {
            Some(check) if stage != Some(Stage::Red) => {
                let mut runner = Runner::new(&slot.repo, self.ctx, Some(&self.plan.at.key))?;
                let run = runner.run_check(check)?;
                let result = if run.passed() { Ok(Some(run)) } else { Err(run.account()) };
                Ok(Attempt { work: runner.snapshot, result })
            }
            _ if work.uncommitted.is_empty() && stage.is_none() => {
                Ok(Attempt { work, result: Err("the agent changed nothing".into()) })
            }
            _ => Ok(Attempt { work, result: Ok(None) }),
        }
    }

    /// What the TDD gate has against this stage.
    fn review_stage(
        &self,
        slot: &Worktree,
        task: &Task,
        stage: Stage,
        start: &str,
    ) -> Result<Option<String>> {
        let request =
            tdd::Request::new(stage, Some(&format!("{}/{}", self.plan.at.key, task.key())));
        let options = review::Options {
            base: Some(start.to_owned()),
            plan: Some(self.plan.clone()),
            ..Default::default()
        };
        let report = tdd::review(&slot.repo, self.ctx, &request, &options)?;
        let findings: Vec<String> = report
            .feedback
            .iter()
            .map(|finding| format!("{finding} ({})", finding.suggestion))
            .collect();
        Ok((report.decision != Decision::Approved).then(|| findings.join("\n")))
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

/// Its words alone: timings and the order of parallel tests differ from run to run.
fn gist(failure: &str) -> BTreeSet<String> {
    failure.split(|c: char| !c.is_alphabetic()).map(str::to_owned).collect()
}

/// Why an attempt has failed before any check is run.
fn objection(
    slot: &Worktree,
    task: &Task,
    work: &Snapshot,
    trouble: Option<String>,
) -> Option<String> {
    // After a timeout or a crash the verify decides, if there is one and there is work.
    let verify_decides = task.check().is_some() && !work.uncommitted.is_empty();
    if !verify_decides && let Some(trouble) = trouble {
        return Some(format!("the agent {}", trouble.trim_end_matches([':', ' '])));
    }
    for file in task.step.iter().flat_map(|step| step.files.patterns()) {
        let is_known =
            work.files.get(file).is_some() || work.artifacts.iter().any(|path| path == file);
        // git refuses to answer for a path outside the worktree or inside a submodule.
        if !is_known
            && slot.repo.root.join(file).is_file()
            && slot.repo.git.call("check-ignore -q --").arg(file).succeeds()
        {
            return Some(format!("git ignores {file}, so no commit can hold it"));
        }
    }
    None
}
