//! Hands steps to workers as they become free. Only this thread touches the branch and the state.

mod independent;
mod receive;
mod repair;
mod rework;

use std::collections::HashMap;

use super::schedule::Schedule;
use super::task::{Product, Task};
use super::worker::Worker;
use super::{PlanOutcome, PlanRun, Progress, Session, branch, finished_steps};
use crate::agent::Agent;
use crate::checklist::landings::{Landed, Landings};
use crate::checklist::rework::{Rework, closing_command};
use crate::checklist::{Manual, pin};
use crate::model::{Code, CommitId, Ctx, Error, PathSet, Result};
use crate::plan::Plan;
use crate::validate::{StageName, StageReport};
use crate::workspace::worktree::{self, Use};
use crate::workspace::{Side, Worktree};

/// Gives one plan's steps to workers, and lands their results.
pub struct Dispatcher<'a> {
    session: &'a Session<'a>,
    ctx: &'a Ctx,
    plan: &'a Plan,
    agent: &'a Agent,
    /// The branch of the work, then the base. Empty until the checkout is ready for commits.
    branches: Vec<String>,
}

/// A task that has come back from a worker.
struct Returned {
    task: Task,
    slot: Option<Worktree>,
    product: Result<Product>,
}

impl<'a> Dispatcher<'a> {
    pub(super) fn new(
        session: &'a Session,
        ctx: &'a Ctx,
        plan: &'a Plan,
        agent: &'a Agent,
    ) -> Self {
        Self { session, ctx, plan, agent, branches: Vec::new() }
    }

    fn get_ready(&mut self) -> Result<()> {
        let repo = self.session.repo;
        if self.branches.is_empty() {
            self.agent.require_installed(&repo.root)?;
            if self.session.options.tdd && repo.config.test.command.is_none() {
                return Err(Error::new(Code::Config, "--tdd needs a test command")
                    .hint("set `command` under [test] in alfred.toml"));
            }
            worktree::require_redirectable(repo, self.ctx, &self.plan.checks(&repo.config))?;
            branch::prepare(repo, self.ctx, self.plan)?;
            self.branches = vec![repo.require_branch()?, repo.base_branch()?];
        }
        Ok(())
    }

    fn worker(&self) -> Worker<'_> {
        Worker {
            repo: self.session.repo,
            ctx: self.ctx,
            plan: self.plan,
            agent: self.agent,
            guarded: &self.branches,
            tdd: self.session.options.tdd,
        }
    }

    fn schedule(&self) -> Result<Schedule<'a>> {
        let (repo, plan) = (self.session.repo, self.plan);
        Ok(Schedule::new(
            &plan.steps,
            &finished_steps(repo, plan)?,
            PathSet::of(&repo.config.dev.shared),
            self.session.options.jobs,
        ))
    }

    /// True when no step is left for an agent, now or later.
    pub fn implement(&mut self, run: &mut PlanRun) -> Result<bool> {
        let steps = &self.plan.steps;
        let mut schedule = self.schedule()?;
        if schedule.open().any(|at| !steps[at].manual) {
            self.get_ready()?;
            self.take_back_redone()?;
            // The branch may be another one now, with steps of its own finished.
            schedule = self.schedule()?;
            let dispatched = self.dispatch(&mut schedule, run);
            dispatched.and(self.leave_out_strays())?;
        }
        if schedule.open().all(|at| steps[at].manual && steps[at].verify.is_none()) {
            return Ok(true);
        }
        let due = schedule
            .open()
            .filter(|at| schedule.hold(*at) == Some(super::schedule::Hold::Manual))
            .map(|at| &steps[at]);
        let due: Vec<_> = due.collect();
        let manual =
            due.iter().map(|step| Manual::new(&step.id, &step.title, &[], &Default::default()));
        run.verdict
            .add(StageName::Spec, StageReport { manual: manual.collect(), ..Default::default() });
        run.verdict.next = due.first().map(|step| closing_command(&self.plan.at, step));
        run.outcome = PlanOutcome::Waiting;
        Ok(false)
    }

    fn dispatch(&self, schedule: &mut Schedule, run: &mut PlanRun) -> Result<()> {
        let saved = self.progress()?.resume;
        let redo = self.session.repo.store.read::<Rework>(&self.plan.at.key)?.redo;
        let mut again: HashMap<usize, Task> = HashMap::new();
        let mut stop = None;
        std::thread::scope(|scope| {
            let (sender, returns) = std::sync::mpsc::channel();
            loop {
                while stop.is_none()
                    && let Some(at) = schedule.start_next()
                {
                    let step = &self.plan.steps[at];
                    let mut task = again.remove(&at).unwrap_or_else(|| Task {
                        resume: saved.get(&step.key).cloned(),
                        step: Some(step.clone()),
                        is_redone: redo.contains(&step.key),
                        ..Task::default()
                    });
                    task.finished = schedule.finished();
                    let sender = sender.clone();
                    scope.spawn(move || sender.send((at, self.perform(task))).is_ok());
                }
                self.publish(schedule);
                if schedule.running().is_empty() {
                    break;
                }
                let Ok((at, returned)) = returns.recv() else { break };
                let redo = self.receive(returned, run);
                schedule.end(at, matches!(redo, Ok(None)));
                match redo {
                    Ok(task) => again.extend(task.map(|task| (at, task))),
                    Err(error) => stop = Some(joined(stop.take(), error)),
                }
            }
        });
        stop.map_or(Ok(()), Err)
    }

    fn leave_out_strays(&self) -> Result<()> {
        branch::leave_out_strays(self.session.repo, self.ctx, self.plan, &self.branches[0])
    }

    fn progress(&self) -> Result<Progress> {
        self.session.repo.store.read(&self.plan.at.key)
    }

    fn update(&self, change: impl FnOnce(&mut Progress)) -> Result<()> {
        self.session.repo.store.update(&self.plan.at.key, change)
    }

    /// Notes a move of the branch that is over.
    fn note_landed(&self, step: Option<&str>, from: &CommitId, to: &CommitId) -> Result<()> {
        let landed = Landed { step: step.map(str::to_owned), from: from.clone(), to: to.clone() };
        self.session.repo.store.update(&self.plan.at.key, |Landings(all)| all.push(landed))
    }

    /// For `alfred status` elsewhere; the run does not depend on it.
    fn publish(&self, schedule: &Schedule) {
        let running = schedule.running().iter().map(|at| self.plan.steps[*at].id.clone()).collect();
        let _ = self.update(|progress| (progress.running, progress.stopped) = (running, None));
    }

    /// Runs on a worker's thread.
    fn perform(&self, mut task: Task) -> Returned {
        let mut slot = self.session.idle_worktrees().pop();
        let product = self.produce(&mut slot, &mut task);
        Returned { task, slot, product }
    }

    fn produce(&self, slot: &mut Option<Worktree>, task: &mut Task) -> Result<Product> {
        self.require_terms()?;
        let start = branch::tip(self.session.repo, &self.branches[0])?;
        let slot = match slot {
            Some(slot) => slot,
            None => {
                slot.insert(Worktree::prepared(self.session.repo, self.ctx, Use::Agent, &start)?)
            }
        };
        match self.earlier_product(slot, task)? {
            Some(product) => Ok(product),
            None => self.worker().work(slot, task, &start),
        }
    }

    /// No step starts under terms that have changed, or without a live approval.
    fn require_terms(&self) -> Result<()> {
        let (repo, plan) = (self.session.repo, self.plan);
        let reread = (plan.at.read()? != plan.text).then(|| Plan::load(&plan.at)).transpose()?;
        crate::gate::require(repo, reread.as_ref().unwrap_or(plan))?;
        reread.map_or(Ok(()), |plan| pin::require_held(repo, &plan).map(drop))
    }

    /// The work that an earlier run stopped at, now that a person has chosen a side for it.
    fn earlier_product(&self, slot: &Worktree, task: &mut Task) -> Result<Option<Product>> {
        if !matches!(self.session.options.resolve, Some(Side::Ours | Side::Theirs)) {
            return Ok(None);
        }
        let Some(name) = self.progress()?.conflicts.remove(task.key()) else { return Ok(None) };
        let git = &slot.repo.git;
        let (Some(commit), Some(start)) = (git.commit(&name)?, git.commit(&format!("{name}^"))?)
        else {
            return Ok(None);
        };
        slot.reset(&commit)?;
        task.conflicts = git
            .call("diff --name-only -z")
            .args([&start, &commit])
            .paths()?
            .iter()
            .map(ToString::to_string)
            .collect();
        Ok(Some(Product { commit, paths: task.conflicts.clone(), ..Product::empty(&start) }))
    }
}

/// The first reason to stop, with what the later one has to add.
fn joined(first: Option<Error>, later: Error) -> Error {
    let Some(first) = first else { return later };
    let news: String = later
        .message
        .lines()
        .filter(|line| !first.message.contains(line))
        .map(|line| format!("\n{line}"))
        .collect();
    Error { message: format!("{first}{news}"), ..first }
}
