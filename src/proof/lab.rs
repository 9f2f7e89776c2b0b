//! Runs a command on each tree that an experiment asks for. A tree that nobody wrote is altered
//! code, and runs in the sandbox.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use super::access::Access;
use super::copy::WorkingCopy;
use super::hindrance::Hindrances;
use super::run::Run;
use super::sides::{Edit, Edits, Sides};
use super::{Subject, Work, limits, passes};
use crate::check::uses::{self, Use};
use crate::check::{Check, Origin};
use crate::checklist::Receipts;
use crate::model::{Code, Error, Event, Result, text};
use crate::runners::TestResult;
use crate::sys::sandbox::Refusal;
use crate::workspace::worktree::{self, Confinement, Isolation};
use crate::workspace::{CheckResult, Runner};

/// One run that is asked for.
#[derive(Clone, Default)]
pub struct Trial<'a> {
    /// The tree and the tests, as progress shows them.
    pub what: &'a str,
    /// The index of the command among the policy's checks.
    pub check: usize,
    /// The tests that matter. With none, all run.
    pub only: Vec<TestResult>,
    pub stops_early: bool,
    pub timeout: Option<Duration>,
    /// It is one of many alike.
    pub is_detail: bool,
    /// It runs in the sandbox even on a tree that somebody wrote, as a control.
    pub is_confined: bool,
    pub also_writable: Option<PathBuf>,
}

/// Where the experiments on one change take place.
pub struct Lab<'a> {
    pub subject: Subject<'a>,
    pub sides: &'a Sides,
    /// For each check, its run on the change.
    pub now: Vec<Rc<Run>>,
    /// How often a command has run.
    pub runs: usize,
    pub access: Access,
    pub hindrances: Hindrances,
    pub controls: Controls,
    /// For a check, the earlier ones whose output it needs, once that is known.
    pub(super) builders: HashMap<usize, Vec<usize>>,
    /// The witnesses that are known to need none.
    pub(super) self_sufficient: HashSet<String>,
    pub(super) copy: WorkingCopy<'a>,
    on_base: HashMap<usize, BaseRun>,
    /// Runs on the change in a copy, which are those of `now` unless the caller ran these elsewhere.
    in_copy: HashMap<usize, Rc<Run>>,
    /// The checks that have run in the copy, outside the sandbox.
    has_run_plain: HashSet<usize>,
}

/// Which failures of old tests get a control. An edited test is expected to fail in its old form,
/// and a later experiment runs its new form in the sandbox anyway.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Controls {
    WhereItMatters,
    /// The same, once such a test has gone without.
    SomeLeftOut,
    Always,
}

struct BaseRun {
    run: Rc<Run>,
    is_remembered: bool,
}

impl<'a> Lab<'a> {
    /// It takes a worktree only when something has to run in one.
    pub fn new(subject: Subject<'a>, sides: &'a Sides) -> Result<Self> {
        Ok(Self {
            subject,
            sides,
            now: Vec::new(),
            runs: 0,
            on_base: HashMap::new(),
            in_copy: HashMap::new(),
            access: Access::of(subject)?,
            hindrances: Hindrances::default(),
            controls: Controls::Always,
            builders: HashMap::new(),
            self_sufficient: HashSet::new(),
            copy: WorkingCopy::new(subject),
            has_run_plain: HashSet::new(),
        })
    }

    /// The policy's check with this index.
    pub fn check(&self, index: usize) -> &'a Check {
        &self.subject.policy.checks[index]
    }

    /// Fills `now`: from the caller's results, or by running every check in a copy.
    pub fn run_change(&mut self, results: Option<&[CheckResult]>) -> Result<()> {
        if let Some(results) = results {
            self.now = results.iter().map(|result| Rc::new(Run::of(result))).collect();
            self.runs += results.len();
            return Ok(());
        }
        for index in 0..self.subject.policy.checks.len() {
            let run = self.change_in_copy(index)?;
            self.now.push(run);
        }
        Ok(())
    }

    /// Whether any command has passed on the change, or has run a test there.
    pub fn has_learnt_something(&self) -> bool {
        self.now.iter().any(|run| run.passed || run.tests.as_ref().is_some_and(|it| it.ran() > 0))
    }

    /// The checks that are worth running on other trees. One whose tests are all among another's
    /// adds nothing, and a final check may fail for reasons of its own, such as a changelog.
    pub fn telling_checks(&self) -> Vec<usize> {
        let is_part_of = |part: usize, whole: usize| {
            let rank = |at: usize| (self.now[at].all().count(), at);
            self.now[part].named().is_some()
                && rank(part) < rank(whole)
                && self.now[part].all().all(|test| self.now[whole].find(&test.name).is_some())
                && self.now[whole].all().next().is_some()
        };
        let mut telling: Vec<usize> = (0..self.now.len()).collect();
        telling.retain(|at| {
            self.check(*at).origin != Origin::Always || self.now[*at].named().is_some()
        });
        if telling.iter().any(|at| !self.check(*at).is_final) {
            telling.retain(|at| !self.check(*at).is_final);
        }
        let all = telling.clone();
        telling.retain(|at| !all.iter().any(|other| is_part_of(*at, *other)));
        telling
    }

    /// What a check does with the project's files.
    pub fn use_of(&self, index: usize) -> Use {
        if self.now.get(index).is_some_and(|run| run.tests.is_some()) {
            return Use::Runs;
        }
        uses::use_of(&self.check(index).command.text)
    }

    /// A check on the change, in a copy. It tells a failure that an experiment causes from one that
    /// any copy has.
    pub fn change_in_copy(&mut self, index: usize) -> Result<Rc<Run>> {
        if let Some(run) = self.in_copy.get(&index) {
            return Ok(run.clone());
        }
        let run = self.run_whole(&Edits::new(), "the change", index)?;
        self.in_copy.insert(index, run.clone());
        Ok(run)
    }

    /// A check on the base, which an earlier judgement may have paid for.
    pub fn base(&mut self, index: usize) -> Result<Rc<Run>> {
        if let Some(known) = self.on_base.get(&index) {
            return Ok(known.run.clone());
        }
        let edits = self.base_edits();
        if self.copy.held().is_none() {
            self.copy.enter(&edits)?;
        }
        let key = self.key_of(&edits, index);
        let store = self.copy.held().map(|held| worktree::own_store(&held.worktree.repo));
        let Some(run) = store.and_then(|it| passes::find(&it, &key)).map(Rc::new) else {
            return self.fresh_base(index);
        };
        self.on_base.insert(index, BaseRun { run: run.clone(), is_remembered: true });
        Ok(run)
    }

    /// A check on the base as this machine runs it today. Nothing is held against a change on less.
    pub fn fresh_base(&mut self, index: usize) -> Result<Rc<Run>> {
        if let Some(known) = self.on_base.get(&index).filter(|known| !known.is_remembered) {
            return Ok(known.run.clone());
        }
        let run = self.run_whole(&self.base_edits(), "the base", index)?;
        self.on_base.insert(index, BaseRun { run: run.clone(), is_remembered: false });
        Ok(run)
    }

    /// The tree of the base.
    pub fn base_edits(&self) -> Edits {
        self.subject.change.files.iter().map(|file| (file.path.clone(), Edit::PutBack)).collect()
    }

    /// For the change or the base, whose passes are worth keeping.
    fn run_whole(&mut self, edits: &Edits, what: &str, check: usize) -> Result<Rc<Run>> {
        let run = self.run(edits, Trial { what, check, ..Trial::default() })?;
        if let Some(held) = self.copy.held() {
            let store = worktree::own_store(&held.worktree.repo);
            passes::note(&store, self.key_of(edits, check), &run)?;
        }
        Ok(run)
    }

    /// The same for one command on the same files, whichever change they are a side of.
    fn key_of(&self, edits: &Edits, check: usize) -> String {
        let mut tree = self.subject.change.after.clone();
        for file in self.subject.change.files.iter().filter(|file| edits.contains_key(&file.path)) {
            match &file.before {
                Some(blob) => tree.0.insert(file.path.clone(), blob.clone()),
                None => tree.0.remove(&file.path),
            };
        }
        let (script, settings) = (self.check(check).command.script(), &self.subject.repo.config);
        let setting = (&settings.dev.setup, &settings.test.report, env!("CARGO_PKG_VERSION"));
        text::digest(format!("{} {script} {setting:?}", tree.fingerprint()))
    }

    /// Whether nobody wrote this tree. A tester's files count as written: they join the work.
    fn is_altered(&self, edits: &Edits) -> bool {
        let is_the_work_alone = match self.subject.work {
            Work::With(_, files) => {
                *edits == files.keys().map(|it| (it.as_str().into(), Edit::PutBack)).collect()
            }
            _ => false,
        };
        !edits.is_empty() && *edits != self.base_edits() && !is_the_work_alone
    }

    /// Whether altered code may run at all.
    pub fn can_alter(&self) -> bool {
        !matches!(self.access, Access::Denied(_))
    }

    /// Whether this tree may run.
    pub fn can_run(&self, edits: &Edits) -> bool {
        self.can_alter() || !self.is_altered(edits)
    }

    /// Whether this tree runs in the sandbox.
    pub fn confines(&self, edits: &Edits) -> bool {
        matches!(self.access, Access::Confined { .. }) && self.is_altered(edits)
    }

    /// Runs one command on one tree.
    pub fn run(&mut self, edits: &Edits, trial: Trial) -> Result<Rc<Run>> {
        let attempt = |lab: &mut Self| {
            let builders = lab.builders.get(&trial.check).cloned().unwrap_or_default();
            lab.run_after(&builders, edits, &trial)
        };
        let mut run = attempt(self)?;
        if self.learn_builders(edits, &trial, &run)? {
            run = attempt(self)?;
        }
        // A plain run sets the limits, and downloads what the command needs.
        let wanted_a_server = run.refused.iter().any(|it| matches!(it, Refusal::Connect(_)));
        if (run.stopped_for.is_some() || (wanted_a_server && !run.passed))
            && !self.has_run_plain.contains(&trial.check)
        {
            self.change_in_copy(trial.check)?;
            run = attempt(self)?;
        }
        Ok(Rc::new(run))
    }

    /// Runs these checks on a fresh tree for what they build, and then the trial.
    pub(super) fn run_after(
        &mut self,
        builders: &[usize],
        edits: &Edits,
        trial: &Trial,
    ) -> Result<Run> {
        let Subject { ctx, policy, .. } = self.subject;
        if !self.can_run(edits) {
            return Err(Error::new(Code::Setup, "altered code cannot be confined on this system"));
        }
        let mut what = trial.what.to_owned();
        if policy.checks.len() > 1 {
            what += &format!(" ({})", self.check(trial.check).id);
        }
        ctx.emit(Event::ExperimentStarted { what: what.clone() });
        let is_altered = self.is_altered(edits);
        let run = loop {
            let copy = self.copy.enter(edits)?.worktree.repo.clone();
            for check in builders.iter().copied() {
                let (only, stops_early, timeout) = (Vec::new(), false, None);
                let whole = Trial { check, only, stops_early, timeout, ..trial.clone() };
                self.execute(&whole, is_altered)?;
            }
            let run = self.execute(trial, is_altered)?;
            if !worktree::open_archives(&copy, &run.output)? {
                break run;
            }
        };
        let (outcome, is_detail) = (run.outcome(), trial.is_detail);
        ctx.emit(Event::ExperimentFinished { what, outcome, millis: run.millis, is_detail });
        Ok(run)
    }

    /// Runs a command in the copy as that is now.
    fn execute(&mut self, trial: &Trial, is_altered: bool) -> Result<Run> {
        let Subject { ctx, policy, .. } = self.subject;
        let (check, quiet) = (self.check(trial.check), ctx.without_checks());
        let held = self.copy.held_mut().expect("a tree has been entered");
        let copy = &held.worktree.repo;
        let confinement = match self.access {
            Access::Confined { network } if is_altered || trial.is_confined => {
                Some(Confinement { network, also_writable: trial.also_writable.as_deref() })
            }
            _ => None,
        };
        let limit = is_altered.then(|| limits::of(copy));
        let isolation = Isolation::new(copy, &held.snapshot.files, limit, confinement)?;
        // A final check may ask alfred about the checks before it.
        let keep_receipts = |results: &[CheckResult]| match &policy.plan {
            Some(plan) => Receipts::keep_in_scratch(copy, &plan.at, results),
            None => Ok(()),
        };
        let mut runner = Runner::on(held.snapshot.clone(), copy, &quiet, None);
        runner.on_results = Some(&keep_receipts);
        runner.isolation = Some(&isolation);
        runner.runs_repeats = true;
        runner.reads_tests = true;
        runner.only = trial.only.clone();
        runner.stops_at_first_failing_test = trial.stops_early;
        runner.timeout = trial.timeout;
        let result = runner.run_check(check.clone())?;

        self.runs += 1;
        if !is_altered && confinement.is_none() {
            limits::note(copy, result.supervised.peak)?;
            self.has_run_plain.insert(trial.check);
        }
        held.note_run(!result.changed.is_empty());
        Ok(Run::of(&result))
    }
}
