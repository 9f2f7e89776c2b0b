//! One task in one worktree: the agent works, alfred checks, and only then commits.

use std::collections::BTreeSet;

use super::capture::{self, Guarded};
use super::{progress, prompt};
use crate::agent::{Agent, Reply, Request, Role};
use crate::model::{Code, Ctx, Error, Event, Result, Usage, text};
use crate::plan::{Plan, Step};
use crate::review::tdd::{self, Stage};
use crate::review::{self, Decision, code::Language};
use crate::workspace::{PLAN_TRAILER, Repo, Run, Runner, STEP_TRAILER, Snapshot, Worktree};

pub const ATTEMPTS: u32 = 3;

#[derive(Clone, Default)]
pub struct Task {
    /// `None` for a repair.
    pub step: Option<Step>,
    /// Counts on when a step is redone.
    pub attempts: u32,
    pub failure: Option<String>,
    /// Saved work to start from.
    pub resume: Option<String>,
    /// The files in which its earlier results conflicted.
    pub conflicts: Vec<String>,
    pub usage: Usage,
    pub question: Option<String>,
}

impl Task {
    pub fn id(&self) -> &str {
        self.step.as_ref().map_or("repair", |step| &step.id)
    }

    pub fn key(&self) -> &str {
        self.step.as_ref().map_or("repair", |step| &step.key)
    }

    pub fn title(&self) -> &str {
        self.step.as_ref().map_or("Mend what validation found", |step| &step.title)
    }
}

/// Commits in a worktree, which no branch holds yet.
pub struct Product {
    pub start: String,
    pub commit: String,
    /// The verify that passed before the commit.
    pub proof: Option<Run>,
    pub paths: Vec<String>,
    /// The repositories that lay in the worktree before the agent came.
    pub nested: BTreeSet<bstr::BString>,
}

pub struct Worker<'a> {
    pub repo: &'a Repo,
    pub ctx: &'a Ctx,
    pub plan: &'a Plan,
    pub agent: &'a Agent,
    /// The base branch, and the one that the work is for.
    pub guarded: &'a [String],
    pub tdd: bool,
}

/// What an attempt left: the work if it passed, or else why not.
type Attempt = (Snapshot, Result<Option<Run>, String>);

impl Worker<'_> {
    pub fn work(&self, slot: &Worktree, task: &mut Task, start: &str) -> Result<Product> {
        let nested = slot.reset(start)?.nested;
        slot.claim(start, &self.plan.at.key, task.id())?;
        if let Some(saved) = task.resume.take()
            && !slot
                .apply("cherry-pick -n", &saved, None)
                .is_ok_and(|conflicts| conflicts.is_empty())
        {
            slot.reset(start)?;
        }
        let mut product = Product {
            start: start.to_owned(),
            commit: start.to_owned(),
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
        match self.tdd && task.step.as_ref().is_some_and(has_code) {
            true => [Stage::Red, Stage::Green, Stage::Refactor].map(Some).into(),
            false => vec![None],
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
            let (work, result) = self.attempt(slot, task, stage, product)?;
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
            return Ok((work, Err(objection)));
        }
        self.judge(slot, task, stage, (work, &product.start))
    }

    fn ask(&self, slot: &Worktree, task: &Task, stage: Option<Stage>) -> Result<Reply> {
        let (plan, step, attempt) = (&self.plan.at.key, task.id(), task.attempts);
        let title = stage.map_or(task.title().to_owned(), |stage| {
            format!("{}: {}", text::wire_name(&stage), task.title())
        });
        self.ctx.emit(Event::StepStarted {
            plan: plan.clone(),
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

    fn judge(
        &self,
        slot: &Worktree,
        task: &Task,
        stage: Option<Stage>,
        (work, start): (Snapshot, &str),
    ) -> Result<Attempt> {
        let verify = task
            .step
            .as_ref()
            .and_then(|step| step.verify.as_ref())
            .filter(|_| stage != Some(Stage::Red));
        if let Some(objection) =
            stage.map(|stage| self.review_stage(slot, task, stage, start)).transpose()?.flatten()
        {
            return Ok((work, Err(objection)));
        }
        let Some(verify) = verify else {
            let is_idle = work.uncommitted.is_empty() && stage.is_none();
            return Ok((
                work,
                if is_idle { Err("the agent changed nothing".into()) } else { Ok(None) },
            ));
        };
        let mut runner = Runner::new(&slot.repo, self.ctx, Some(&self.plan.at.key))?;
        let run = runner.run(task.id(), &verify.script())?;
        Ok((runner.snapshot, if run.passed() { Ok(Some(run)) } else { Err(run.account()) }))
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
    let has_verify = task.step.as_ref().is_some_and(|step| step.verify.is_some());
    // After a timeout or a crash the verify decides, if there is one and there is work.
    let trouble = trouble.filter(|_| !has_verify || work.uncommitted.is_empty());
    let is_ignored = |file: &&String| {
        let is_known =
            work.files.get(file).is_some() || work.litter.iter().any(|path| path == *file);
        !is_known
            && slot.repo.root.join(file).is_file()
            && slot.repo.git.call("check-ignore -q --").arg(file).succeeds()
    };
    let ignored = || task.step.iter().flat_map(|step| step.files.patterns()).find(is_ignored);
    trouble
        .map(|trouble| format!("the agent {}", trouble.trim_end_matches([':', ' '])))
        .or_else(|| Some(format!("git ignores {}, so no commit can hold it", ignored()?)))
}
