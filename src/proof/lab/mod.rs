//! Runs each scenario in a worktree. A tree that nobody wrote is altered code, and runs in the sandbox.

mod base;
mod borrowing;
mod builders;
mod cache;
mod choosing;
mod copy;
mod facts_file;
mod history;
mod limits;
mod observer;
mod outside;
mod probes;
mod scope;
mod side_by_side;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use facts_file::{FactsFile, Places};
pub use side_by_side::Labs;

use self::borrowing::Borrowing;
use self::copy::WorkingCopy;
use self::observer::Observer;
use self::probes::Instrumenter;
use self::scope::Scope;
use super::facts::{Ending, Listing, Observation, Source};
use super::scenario::{Code, CommandId, Request, Scenario, Tests};
use super::subject::{Alterations, EditedTests, Effort};
use crate::check::Check;
use crate::model::{Ctx, Event, Result, text};
use crate::runners::{Choice, TestId, TestsInFile};
use crate::sides::{self, Edits, Sides, Work};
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
    pub effort: Effort,
    /// Every result of the base matters, as for a refactor, so none is inferred.
    pub needs_whole_base: bool,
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
    scope: Arc<Scope<'a>>,
    borrowing: Borrowing,
    /// A first look whose runner ran all its tests, and that so is the whole run too.
    whole_runs: HashMap<CommandId, CheckResult>,
    /// The files that `--quick` has found that it must run whole.
    whole_files: Vec<TestsInFile>,
    /// `--quick` has found the suite to be short, so its tests get more time.
    has_more_time: bool,
    /// It has found out that the copy needs more than earlier runs had.
    has_started_over: bool,
    /// How often a command has run for the current scenario.
    runs: usize,
    /// For a command, the earlier ones whose output it needs, once that is known.
    builders: HashMap<CommandId, Vec<CommandId>>,
    /// The tests that are known to need none.
    self_sufficient: HashSet<TestId>,
    /// The commands that have run in the copy, outside the sandbox.
    has_run_plain: HashSet<CommandId>,
    /// The commands that have had a plain run for the sake of outside tests.
    rehearsed: HashSet<CommandId>,
}

/// One run of one command.
#[derive(Clone, Copy)]
struct Job<'r> {
    request: &'r Request,
    edits: &'r Edits,
    deadline: Option<Instant>,
    /// Where the probes write.
    probe_dir: Option<&'r Path>,
    /// In place of the scenario's tests.
    only: Option<&'r Choice>,
    /// The tree has tests that are no part of the change.
    has_outside_tests: bool,
}

impl<'r> Job<'r> {
    fn new(request: &'r Request, edits: &'r Edits) -> Self {
        Self {
            request,
            edits,
            deadline: None,
            probe_dir: None,
            only: None,
            has_outside_tests: false,
        }
    }
}

/// What came of one.
type Ran = (Observation, CheckResult);

impl<'a> WorktreeLab<'a> {
    /// It takes a worktree only when something has to run in one.
    fn new(
        setup: Setup<'a>,
        checks: Vec<Check>,
        alterations: Alterations<'a>,
        scope: Arc<Scope<'a>>,
    ) -> Self {
        Self {
            setup,
            checks,
            copy: WorkingCopy::new(setup.work, setup.ctx, setup.checks),
            observer: Observer::new(setup.work, setup.sides, scope.quick.clone()),
            instrumenter: Instrumenter::new(alterations),
            scope,
            borrowing: Borrowing::default(),
            whole_runs: HashMap::new(),
            whole_files: Vec::new(),
            has_more_time: false,
            has_started_over: false,
            runs: 0,
            builders: HashMap::new(),
            self_sufficient: HashSet::new(),
            has_run_plain: HashSet::new(),
            rehearsed: HashSet::new(),
        }
    }

    /// `None` when the deadline comes first.
    fn run(&mut self, request: &Request, deadline: Option<Instant>) -> Result<Option<Observation>> {
        let scenario = &request.scenario;
        if *scenario == Scenario::base(scenario.command)
            && let Some(observation) = self.base_without_a_whole_run(scenario.command)?
        {
            return Ok(Some(self.borrowing.noted_in(observation)));
        }
        let (observation, _) = self.run_afresh(request, deadline)?;
        let is_late = deadline.is_some_and(|it| Instant::now() >= it);
        Ok(Some(observation).filter(|it| !(is_late && it.ending == Ending::TimedOut)))
    }

    /// What a run on the change shows that the caller has made.
    pub fn adopt(&mut self, command: CommandId, result: &CheckResult) -> Result<Observation> {
        let observation = self.observer.observe(&Scenario::change(command), result)?;
        self.with_nearby(command, Observation { source: Source::Caller, runs: 1, ..observation })
    }

    /// Adds to a slow whole run on the change which of its tests are near that.
    fn with_nearby(&self, command: CommandId, mut run: Observation) -> Result<Observation> {
        if run.is_slow() && run.listing == Listing::Complete && !self.setup.effort.is_quick {
            run.nearby = self.scope.nearby_among(self.observer.results_on_change(command))?;
        }
        Ok(run)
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
        let start = Instant::now();
        let edits = &self.edits_of(scenario);
        let job = Job { deadline, ..Job::new(request, edits) };
        let is_the_change = *scenario == Scenario::change(scenario.command);
        let (mut observation, result) = match &scenario.altered {
            Some(on) => self.run_with_probes(job, on)?,
            None => match self.whole_runs.remove(&scenario.command).filter(|_| is_the_change) {
                Some(result) => (self.observer.observe(scenario, &result)?, result),
                None => self.run_job(job)?,
            },
        };
        if is_the_change {
            observation = self.with_nearby(scenario.command, observation)?;
        } else if scenario.is_first_look && !result.is_narrowed {
            self.whole_runs.insert(scenario.command, result.clone());
        }
        let whole = Scenario { attempt: 0, ..scenario.clone() };
        if [Scenario::base, Scenario::change].iter().any(|plain| plain(scenario.command) == whole) {
            let pass = cache::Pass { tests: result.tests.clone(), millis: result.millis };
            let key = self.cache_key(edits, scenario.command);
            cache::note(&self.store()?, key, observation.passed().then_some(pass))?;
        }
        let spent_millis = (self.runs > 1).then(|| start.elapsed().as_millis() as u64);
        let observation = Observation { runs: self.runs, spent_millis, ..observation };
        Ok((self.borrowing.noted_in(observation), Some(result)))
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
        let change = self.setup.work.change;
        let mut tree = change.after.clone();
        for file in change.files.iter().filter(|file| edits.contains_key(&file.path)) {
            match &file.before {
                Some(blob) => tree.0.insert(file.path.clone(), blob.clone()),
                None => tree.0.remove(&file.path),
            };
        }
        let script = self.checks[command].command.script();
        text::digest(format!(
            "{} {script} {} {:?} {:?}",
            tree.fingerprint(),
            self.setting(),
            self.borrowing.paths(),
            self.observer.quick_tests(command)
        ))
    }

    /// All else that decides what a command does on a tree.
    fn setting(&self) -> String {
        let config = &self.setup.work.repo.config;
        let scope = self.scope.whole();
        format!("{:?}", (&config.dev.setup, &config.test.report, scope, env!("CARGO_PKG_VERSION")))
    }

    /// A scenario's tree, before any probe is written into it.
    fn edits_of(&self, scenario: &Scenario) -> Edits {
        let Setup { work, sides, edited_tests, .. } = self.setup;
        match (scenario.code, scenario.tests) {
            (_, Tests::Old) => work.base_edits(),
            (_, Tests::Undone(set)) => edited_tests[set].1.clone(),
            (Code::Old, Tests::New) => sides.old_code.clone(),
            (Code::OldFunctions, Tests::New) => sides.old_functions.clone(),
            (Code::Reverted, Tests::New) => sides::reverted(&sides.revertible, &scenario.reverted),
            (Code::New, Tests::New) => Edits::new(),
        }
    }

    /// Whether nobody wrote this tree.
    fn is_altered(&self, scenario: &Scenario) -> bool {
        let edits = self.edits_of(scenario);
        let is_written = edits.is_empty() || edits == self.setup.work.base_edits();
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
        let (repo, is_the_change) =
            (self.setup.work.repo, job.request.scenario == Scenario::change(command));
        // A runner that is given a choice passes where it finds none of it.
        let has_chosen = self.scope.quick.as_ref().is_some_and(|it| !it.tests.is_empty());
        let is_empty =
            has_chosen && ran.0.passed() && ran.0.names_all() && ran.0.results.is_empty();
        let finds_none =
            (ran.0.found_no_test || is_empty) && ran.0.ran() == 0 && !ran.0.is_filtered;
        if is_the_change && finds_none && worktree::avoid_hidden_directories(repo, true)? {
            self.copy.leave();
            ran = attempt(self)?;
            self.has_started_over = ran.0.ran() > 0;
            if !self.has_started_over {
                worktree::avoid_hidden_directories(repo, false)?;
            }
        }
        if self.learn_builders(&job.request.scenario, &ran.0)? {
            ran = attempt(self)?;
        }
        if self.learn_what_to_borrow(&job.request.scenario, &ran)? {
            ran = self.trial_as_run(&job.request.scenario)?.map_or_else(|| attempt(self), Ok)?;
        }
        if self.learn_suite_is_short(&job.request.scenario, &ran.0)? {
            ran = attempt(self)?;
        }
        while self.learn_whole_files(&job.request.scenario, &ran.0)? {
            ran = attempt(self)?;
        }
        // A plain run sets the limits, and downloads what the command needs.
        let run = &ran.0;
        let wanted_a_server = run.refused.iter().any(|it| matches!(it, Refusal::Connect(_)));
        let may_have_lacked_one =
            matches!(run.ending, Ending::Runaway(_)) || (wanted_a_server && !run.passed());
        if may_have_lacked_one && !self.has_run_plain.contains(&command) {
            let request = &Scenario::change(command).step("the change");
            self.run_job(Job::new(request, &Edits::new()))?;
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
            self.borrow_for(scenario, job)?;
            for command in builders.iter().copied() {
                let whole = Scenario {
                    command,
                    stops_at_failure: false,
                    limit: None,
                    ..scenario.only(Default::default())
                };
                self.execute(&whole, self.checks[command].clone(), Job { only: None, ..job })?;
            }
            let ended = self.execute(scenario, self.checks[scenario.command].clone(), job)?;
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
    fn execute(
        &mut self,
        scenario: &Scenario,
        check: Check,
        job: Job,
    ) -> Result<(CheckResult, bool)> {
        let Setup { work, ctx, access, on_results, .. } = self.setup;
        let is_altered =
            self.is_altered(scenario) || (job.has_outside_tests && scenario.is_confined);
        let quiet = ctx.without_checks();
        let (only, time_limit) =
            job.only.map_or_else(|| self.choice_for(scenario), |it| (it.clone(), None));
        let skips_later_stages = check.command.expected_exit == 0
            && (matches!(only, Choice::File { .. }) || self.may_skip_later_stages(scenario));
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
            scenario.limit.map(|it| Duration::from_millis(it.0)),
            job.deadline.map(|it| it.saturating_duration_since(Instant::now())),
        ];
        let mut runner = Runner::on(held.snapshot.clone(), copy, &quiet, None);
        runner.on_results = Some(&on_results);
        runner.isolation = Some(&isolation);
        runner.runs_repeats = true;
        runner.reads_tests = true;
        runner.has_probes = job.probe_dir.is_some();
        runner.withholds_credentials = job.has_outside_tests && scenario.is_confined;
        (runner.only, runner.time_limit) = (only, time_limit);
        runner.skips_later_stages = skips_later_stages;
        runner.stops_at_first_failing_test = scenario.stops_at_failure;
        runner.timeout = limits.into_iter().flatten().min();
        let result = runner.run_check(check)?;

        self.runs += 1;
        if !is_altered && confinement.is_none() && !job.has_outside_tests {
            limits::note(copy, result.supervised.peak)?;
            self.has_run_plain.insert(scenario.command);
        }
        held.note_run(!result.changed.is_empty());
        Ok((result, confinement.is_some()))
    }
}
