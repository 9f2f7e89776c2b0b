//! Takes plans through development and validation, with an agent or beside a person.

mod batch;
mod branch;
mod capture;
mod commit;
mod dispatch;
mod entry;

mod guide;
mod inspect;
mod integrate;
mod message;
mod place;
mod preview;
mod progress;
mod prompt;
mod questions;
mod report;
mod resume;
mod rework;
pub mod schedule;
mod task;
mod watch;
mod worker;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use preview::{Preview, preview};
pub use progress::{Progress, finished_steps, is_running};
pub use questions::Questions;
pub use report::{DevReport, PlanOutcome, PlanRun, StepRun};
pub use resume::salvage;
pub use rework::ReworkRequest;

use self::dispatch::Dispatcher;
use crate::agent::{Agent, Allowance};
use crate::check::Check;
use crate::checklist::rework::Rework;
use crate::model::{Code, Ctx, Event, Result};
use crate::plan::{Plan, Status};
use crate::report::{About, Ending, Recorder, RunReport};
use crate::workspace::{Repo, Side};
use crate::{checklist, gate, validate};

/// What `alfred dev` is asked to do.
pub struct Options {
    pub plans: Vec<String>,
    pub all: bool,
    pub agent: Option<Agent>,
    pub validation: validate::Options,
    pub allowance: Arc<Allowance>,
    pub jobs: usize,
    pub tdd: bool,
    pub answer: Option<String>,
    pub resolve: Option<Side>,
    pub max_time: Option<Duration>,
    /// Give the plans' branch a worktree, and leave the user's checkout alone.
    pub worktree: bool,
}

/// One call of `dev`.
struct Session<'a> {
    repo: &'a Repo,
    ctx: &'a Ctx,
    options: &'a Options,
    started: Instant,
    recorder: Recorder,
    /// Worktrees that are free for the next step, whichever plan it is of.
    idle: std::sync::Mutex<Vec<crate::workspace::Worktree>>,
}

/// Takes plans as far as they go.
pub fn dev(repo: &Repo, ctx: &Ctx, options: &Options) -> Result<DevReport> {
    let (repo, plans) = &place::choose(&repo.afresh(), ctx, options)?;
    let keys = plans.iter().map(|plan| plan.at.key.to_string()).collect();
    let recorder = Recorder::of_batch(&repo.store, keys);
    let (ctx, started) = (&recorder.observe(ctx), Instant::now());
    let session = Session { repo, ctx, options, started, recorder, idle: Default::default() };
    let mut open = Vec::new();
    for plan in plans {
        if entry::is_open(repo, plan)? {
            open.push(plan);
        }
    }
    if let Some(answer) = &options.answer
        && let Err(error) = progress::require_question(repo, plans, answer)
    {
        if open.is_empty() {
            return Err(error);
        }
        ctx.warn(error.message);
    }
    repo.require_no_neighbours_work()?;
    let _locks = progress::lock(repo, &open, options.agent.is_some())?;
    plans.iter().try_for_each(branch::remove_half_written)?;
    open.iter().for_each(|plan| session.follow(plan));
    let mut runs = match &plans[..] {
        [plan] if !options.all => {
            batch::bring_back(&session, plan)?;
            let mut run = session.take(plan, &[]);
            if run.outcome == PlanOutcome::Done {
                let result = batch::revalidate(&session, plan, &mut run);
                run.conclude(result);
            }
            vec![run]
        }
        _ => batch::run(&session, plans)?,
    };
    for (plan, run) in plans.iter().zip(&mut runs) {
        session.end(plan, run);
        // A record that cannot be read is no reason to hide the verdict.
        if let Ok(Some(report)) = RunReport::load(&repo.store, &plan.at.key, None) {
            run.attention = Some(report.attention);
        }
    }
    DevReport::new(repo, runs, options.allowance.spent())
}

impl Session<'_> {
    fn idle_worktrees(&self) -> std::sync::MutexGuard<'_, Vec<crate::workspace::Worktree>> {
        self.idle.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// What happens from now on goes into this plan's record.
    fn follow(&self, plan: &Plan) {
        self.recorder.follow(&plan.at.key, || About::plan(plan), self.repo);
    }

    fn end(&self, plan: &Plan, run: &PlanRun) {
        let mut ending = Ending::new(self.repo, run.state(), run.stopped.as_ref());
        ending.branch = run.aside.clone().or(ending.branch);
        ending.stopped =
            ending.stopped.or(run.todo.clone().filter(|_| run.outcome != PlanOutcome::WorkLeft));
        self.recorder.end(&plan.at.key, ending);
    }

    /// Takes one plan as far as it goes. `earlier` are checks of other plans that it must not break.
    fn take(&self, plan: &Plan, earlier: &[Check]) -> PlanRun {
        let mut run = PlanRun::new(plan);
        let result = match entry::is_open(self.repo, plan) {
            Ok(true) => self.work_on(plan, earlier, &mut run),
            // The run that finished it may have been killed before it gave its worktrees back.
            Ok(false) => resume::salvage(self.repo, self.ctx)
                .and_then(|()| run.already_done(self.repo, plan)),
            Err(error) => Err(error),
        };
        run.conclude(result);
        if run.stopped.as_ref().is_none_or(|error| error.code == Code::NeedsPerson) {
            let noted = Rework::note_a_whole_run(self.repo, &plan.at);
            run.conclude(noted);
        }
        self.end(plan, &run);
        let has_progress = self.repo.store.path::<Progress>(&plan.at.key).exists();
        if run.outcome != PlanOutcome::Done && (self.options.agent.is_some() || has_progress) {
            // Best effort: on a full disk the error that matters is the run's own.
            let _ = self
                .repo
                .store
                .update(&plan.at.key, |progress: &mut Progress| progress.end(run.stopped.as_ref()));
        }
        run
    }

    fn work_on(&self, plan: &Plan, earlier: &[Check], run: &mut PlanRun) -> Result<()> {
        self.follow(plan);
        self.admit(plan)?;
        self.ctx
            .emit(Event::PlanStarted { plan: plan.name.clone(), title: plan.header.title.clone() });
        let validation =
            validate::Options { also: earlier.to_vec(), ..self.options.validation.clone() };
        watch::watched(self, plan, |ctx| match &self.options.agent {
            Some(agent) => self.develop(ctx, plan, agent, &validation, run),
            None => guide::guide(self.repo, ctx, plan, &validation, run),
        })
    }

    fn admit(&self, plan: &Plan) -> Result<()> {
        if let Err(error) = gate::discover(self.repo, self.ctx)
            .and_then(|()| gate::poll(self.repo, self.ctx, &plan.at))
        {
            self.ctx.warn(error.message);
        }
        gate::require(self.repo, plan)?;
        entry::accept_edits(self.repo, self.ctx, plan)?;
        checklist::ensure(self.repo, plan)?;
        let reopened = entry::reopened(self.repo, plan)?;
        if !reopened.is_empty() {
            self.ctx.note(format!("{} is open again: {}", plan.name, reopened.join("; ")));
            plan.with_status(&Status::InProgress)?.save()?;
        }
        gate::start_work(self.repo, plan)
    }

    fn develop(
        &self,
        ctx: &Ctx,
        plan: &Plan,
        agent: &Agent,
        validation: &validate::Options,
        run: &mut PlanRun,
    ) -> Result<()> {
        branch::recover(self.repo, ctx, plan)?;
        progress::take_answer(self.repo, plan, self.options.answer.as_deref())?;
        let mut dispatcher = Dispatcher::new(self, ctx, plan, agent);
        if !dispatcher.implement(run)? {
            return Ok(());
        }
        dispatcher.answer_feedback(run)?;
        dispatcher.settle(validation, run)
    }
}
