//! Runs each scenario in a worktree. A tree that nobody wrote is altered code, and runs in the sandbox.

mod builders;
mod cache;
mod copy;
mod limits;
mod observer;
mod probes;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::{Duration, Instant};

use self::copy::WorkingCopy;
use self::observer::Observer;
use self::probes::Instrumenter;
use super::Lab;
use super::facts::{Ending, Observation, Source};
use super::scenario::{Code, CommandId, Request, Scenario, Tests};
use super::subject::{Alterations, EditedTests, Shard};
use crate::check::Check;
use crate::model::{Ctx, Event, Result, text};
use crate::runners::TestId;
use crate::sides::{Edit, Edits, NewSide, Sides, Work};
use crate::sys::sandbox::Refusal;
use crate::workspace::worktree::{self, Confinement, Isolation};
use crate::workspace::{CheckResult, Repo, Runner};

/// How altered code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Confined {
        network: bool,
    },
    Unconfined,
    /// It does not, since it cannot be confined for this reason.
    Denied(&'static str),
}

/// Hears of the results in a copy, since a final check may ask alfred about the checks before it.
pub type OnResults<'a> = &'a (dyn Fn(&Repo, &[CheckResult]) -> Result<()> + Sync);

/// A change, and how to run its experiments.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub work: Work<'a>,
    pub sides: &'a Sides,
    pub ctx: &'a Ctx,
    pub checks: &'a [Check],
    /// The file that the checks' lines are in.
    pub plan_path: Option<&'a str>,
    /// Each with the tree in which its edits are undone.
    pub edited_tests: &'a [(EditedTests, Edits)],
    pub access: Access,
    pub shard: Shard,
    pub on_results: OnResults<'a>,
}

/// The lab that really runs things.
pub struct WorktreeLab<'a> {
    setup: Setup<'a>,
    /// What each command runs.
    checks: Vec<Check>,
    copy: WorkingCopy<'a>,
    observer: Observer<'a>,
    instrumenter: Instrumenter<'a>,
    /// How often a command has run for the current scenario.
    runs: usize,
    /// For a command, the earlier ones whose output it needs, once that is known.
    builders: HashMap<CommandId, Vec<CommandId>>,
    /// The tests that are known to need none.
    self_sufficient: HashSet<TestId>,
    /// The commands that have run in the copy, outside the sandbox.
    has_run_plain: HashSet<CommandId>,
}

/// One run of one command.
#[derive(Clone, Copy)]
struct Job<'r> {
    request: &'r Request,
    edits: &'r Edits,
    deadline: Option<Instant>,
    /// Where the probes write.
    probe_dir: Option<&'r Path>,
}

/// What came of one.
type Ran = (Observation, CheckResult);

impl Lab for WorktreeLab<'_> {
    fn run(&mut self, request: &Request, deadline: Option<Instant>) -> Result<Option<Observation>> {
        let scenario = &request.scenario;
        if *scenario == Scenario::base(scenario.command)
            && let Some(observation) = self.cached_base(scenario)?
        {
            return Ok(Some(observation));
        }
        let (observation, _) = self.run_afresh(request, deadline)?;
        let is_late = deadline.is_some_and(|it| Instant::now() >= it);
        Ok(Some(observation).filter(|it| !(is_late && it.ending == Ending::TimedOut)))
    }
}

impl<'a> WorktreeLab<'a> {
    /// It takes a worktree only when something has to run in one.
    pub fn new(setup: Setup<'a>, checks: Vec<Check>, alterations: Alterations<'a>) -> Self {
        Self {
            setup,
            checks,
            copy: WorkingCopy::new(setup.work, setup.ctx, setup.checks),
            observer: Observer::new(setup.work, setup.sides),
            instrumenter: Instrumenter::new(alterations),
            runs: 0,
            builders: HashMap::new(),
            self_sufficient: HashSet::new(),
            has_run_plain: HashSet::new(),
        }
    }

    /// What a run on the change shows that the caller has made.
    pub fn adopt(&mut self, command: CommandId, result: &CheckResult) -> Result<Observation> {
        let observation = self.observer.observe(&Scenario::change(command), result)?;
        Ok(Observation { source: Source::Caller, runs: 1, ..observation })
    }

    /// Runs a scenario, bypassing the cache. There is no result where it may not run.
    pub fn run_afresh(
        &mut self,
        request: &Request,
        deadline: Option<Instant>,
    ) -> Result<(Observation, Option<CheckResult>)> {
        let scenario = &request.scenario;
        if let Access::Denied(why) = self.setup.access
            && (scenario.is_confined || self.is_altered(scenario))
        {
            return Ok((
                Observation { ending: Ending::NotStarted(why.into()), ..Observation::default() },
                None,
            ));
        }
        self.runs = 0;
        let edits = &self.edits_of(scenario);
        let job = Job { request, edits, deadline, probe_dir: None };
        let (observation, result) = match &scenario.altered {
            Some(on) => self.run_with_probes(job, on)?,
            None => self.run_job(job)?,
        };
        let whole = Scenario { attempt: 0, ..scenario.clone() };
        if [Scenario::base, Scenario::change].iter().any(|plain| plain(scenario.command) == whole) {
            let pass = cache::Pass { tests: result.tests.clone(), millis: result.millis };
            let key = self.cache_key(edits, scenario.command);
            cache::note(&self.store()?, key, observation.passed().then_some(pass))?;
        }
        Ok((Observation { runs: self.runs, ..observation }, Some(result)))
    }

    fn cached_base(&mut self, scenario: &Scenario) -> Result<Option<Observation>> {
        let key = self.cache_key(&self.edits_of(scenario), scenario.command);
        let Some(pass) = cache::find(&self.store()?, &key) else { return Ok(None) };
        let listed = self.observer.list(scenario, pass.tests.as_ref())?;
        Ok(Some(Observation {
            ending: Ending::Passed,
            source: Source::Cache,
            millis: pass.millis,
            ..listed
        }))
    }

    /// What is kept beside the worktree.
    fn store(&mut self) -> Result<crate::store::Store> {
        Ok(worktree::own_store(
            &match self.copy.held() {
                Some(held) => &held.worktree,
                None => &self.copy.enter(&self.setup.work.base_edits())?.worktree,
            }
            .repo,
        ))
    }

    /// The same for one command on the same files, whichever change they are a side of.
    fn cache_key(&self, edits: &Edits, command: CommandId) -> String {
        let Work { repo, change, .. } = self.setup.work;
        let mut tree = change.after.clone();
        for file in change.files.iter().filter(|file| edits.contains_key(&file.path)) {
            match &file.before {
                Some(blob) => tree.0.insert(file.path.clone(), blob.clone()),
                None => tree.0.remove(&file.path),
            };
        }
        let script = self.checks[command].command.script();
        let setting = (&repo.config.dev.setup, &repo.config.test.report, env!("CARGO_PKG_VERSION"));
        text::digest(format!("{} {script} {setting:?}", tree.fingerprint()))
    }

    /// A scenario's tree, before any probe is written into it.
    fn edits_of(&self, scenario: &Scenario) -> Edits {
        let Setup { work, sides, edited_tests, .. } = self.setup;
        let outside: Edits = match work.files {
            NewSide::WithOutsideTests(_, files) => {
                files.keys().map(|it| (it.as_str().into(), Edit::PutBack)).collect()
            }
            _ => Edits::new(),
        };
        match (scenario.code, scenario.tests) {
            (_, Tests::Old) => work.base_edits(),
            (_, Tests::Undone(set)) => edited_tests[set].1.clone(),
            (_, Tests::Own) => outside,
            (_, Tests::Outside) => work
                .base_edits()
                .into_iter()
                .filter(|(path, _)| !outside.contains_key(path))
                .collect(),
            (Code::Old, Tests::New) => sides.old_code.clone(),
            (Code::OldFunctions, Tests::New) => sides.old_functions.clone(),
            (Code::New, Tests::New) => Edits::new(),
        }
    }

    /// Whether nobody wrote this tree. Outside tests count as written: they join the work.
    fn is_altered(&self, scenario: &Scenario) -> bool {
        let edits = self.edits_of(scenario);
        let is_written = edits.is_empty()
            || scenario.tests == Tests::Own
            || edits == self.setup.work.base_edits();
        scenario.altered.is_some() || !is_written
    }

    /// Runs a job, and again where something that it needed was not there yet.
    fn run_job(&mut self, job: Job) -> Result<Ran> {
        let command = job.request.scenario.command;
        let attempt = |lab: &mut Self| {
            let builders = lab.builders.get(&command).cloned().unwrap_or_default();
            lab.run_after(&builders, job)
        };
        let mut ran = attempt(self)?;
        if self.learn_builders(&job.request.scenario, &ran.0)? {
            ran = attempt(self)?;
        }
        // A plain run sets the limits, and downloads what the command needs.
        let run = &ran.0;
        let wanted_a_server = run.refused.iter().any(|it| matches!(it, Refusal::Connect(_)));
        let may_have_lacked_one =
            matches!(run.ending, Ending::Runaway(_)) || (wanted_a_server && !run.passed());
        if may_have_lacked_one && !self.has_run_plain.contains(&command) {
            let request = &Scenario::change(command).step("the change");
            self.run_job(Job { request, edits: &Edits::new(), deadline: None, probe_dir: None })?;
            ran = attempt(self)?;
        }
        Ok(ran)
    }

    /// Runs these commands on a fresh tree for what they build, and then the job.
    fn run_after(&mut self, builders: &[CommandId], job: Job) -> Result<Ran> {
        let (ctx, scenario) = (self.setup.ctx, &job.request.scenario);
        let mut what = job.request.what.clone();
        if self.setup.checks.len() > 1 {
            what += &format!(" ({})", self.checks[scenario.command].id);
        }
        ctx.emit(Event::ExperimentStarted { what: what.clone() });
        let (result, is_confined) = loop {
            let copy = self.copy.enter(job.edits)?.worktree.repo.clone();
            for command in builders.iter().copied() {
                let whole = Scenario {
                    command,
                    stops_at_failure: false,
                    limit: None,
                    ..scenario.only(Default::default())
                };
                self.execute(&whole, job)?;
            }
            let ended = self.execute(scenario, job)?;
            if ended.0.passed()
                || !worktree::open_archives(&copy, &text::printable(&ended.0.output))?
            {
                break ended;
            }
        };
        let run = Observation { is_confined, ..self.observer.observe(scenario, &result)? };
        let (outcome, is_detail) = (run.outcome(), job.request.is_detail);
        ctx.emit(Event::ExperimentFinished { what, outcome, millis: run.millis, is_detail });
        Ok((run, result))
    }

    /// Runs a command in the copy as that is now. Also says whether it was confined.
    fn execute(&mut self, scenario: &Scenario, job: Job) -> Result<(CheckResult, bool)> {
        let Setup { work, ctx, access, on_results, .. } = self.setup;
        let (is_altered, quiet) = (self.is_altered(scenario), ctx.without_checks());
        let held = self.copy.held_mut().expect("a tree has been entered");
        let copy = &held.worktree.repo;
        let confinement = match access {
            Access::Confined { network } if is_altered || scenario.is_confined => {
                Some(Confinement { network, also_writable: job.probe_dir })
            }
            _ => None,
        };
        let isolation = Isolation::new(
            copy,
            &held.snapshot.files,
            is_altered.then(|| limits::of(copy)),
            confinement,
        )?;
        let on_results = |results: &[CheckResult]| on_results(copy, results);
        let limits = [
            Some(work.repo.config.verify.timeout.0),
            scenario.limit.map(Duration::from_millis),
            job.deadline.map(|it| it.saturating_duration_since(Instant::now())),
        ];
        let mut runner = Runner::on(held.snapshot.clone(), copy, &quiet, None);
        runner.on_results = Some(&on_results);
        runner.isolation = Some(&isolation);
        runner.runs_repeats = true;
        runner.reads_tests = true;
        runner.has_probes = job.probe_dir.is_some();
        runner.only = self.observer.chosen(scenario);
        runner.stops_at_first_failing_test = scenario.stops_at_failure;
        runner.timeout = limits.into_iter().flatten().min();
        let result = runner.run_check(self.checks[scenario.command].clone())?;

        self.runs += 1;
        if !is_altered && confinement.is_none() {
            limits::note(copy, result.supervised.peak)?;
            self.has_run_plain.insert(scenario.command);
        }
        held.note_run(!result.changed.is_empty());
        Ok((result, confinement.is_some()))
    }
}
