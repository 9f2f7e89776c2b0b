//! Builds each tree that an experiment asks for in a worktree, and runs commands there. A tree is
//! always made afresh from the change, so nothing of one experiment reaches the next.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::commands::{self, Use};
use super::run::Run;
use super::sides::{Edit, Edits, Sides};
use super::{Subject, Work};
use crate::checklist::Receipts;
use crate::model::{Event, Result, text};
use crate::plan::{Check, Origin};
use crate::runners::{TestResult, TestResults};
use crate::store::Record;
use crate::sys::{files, git::path_of};
use crate::workspace::{CheckResult, Runner, Worktree, worktree};

const PASSES_KEPT: usize = 12;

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
}

/// Where the experiments on one change take place.
pub struct Lab<'a> {
    pub subject: Subject<'a>,
    pub sides: &'a Sides,
    /// For each check, its run on the change.
    pub now: Vec<Rc<Run>>,
    /// How often a command has run.
    pub runs: usize,
    on_base: HashMap<usize, BaseRun>,
    /// Runs on the change in a copy, which are those of `now` unless the caller ran these elsewhere.
    in_copy: HashMap<usize, Rc<Run>>,
    copy: Option<(Edits, Worktree)>,
    is_redirectable: bool,
}

struct BaseRun {
    run: Rc<Run>,
    is_remembered: bool,
}

/// Whole runs that passed, latest last, each under its tree and command. A failure is never kept:
/// it may have been the machine's, and would then excuse what a change breaks.
#[derive(Default, Serialize, Deserialize)]
struct Passes(Vec<(String, Option<TestResults>)>);

impl Record for Passes {
    type Key = str;
    const KIND: &'static str = "passes";
    const DURABLE: bool = false;
}

impl<'a> Lab<'a> {
    /// It takes a worktree only when something has to run in one.
    pub fn new(subject: Subject<'a>, sides: &'a Sides) -> Self {
        Self {
            subject,
            sides,
            now: Vec::new(),
            runs: 0,
            on_base: HashMap::new(),
            in_copy: HashMap::new(),
            copy: None,
            is_redirectable: false,
        }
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
        if self.now[index].tests.is_some() {
            return Use::Runs;
        }
        commands::use_of(&self.check(index).command.text)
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
        if self.copy.is_none() {
            self.enter(&edits)?;
        }
        let key = self.key_of(&edits, index);
        let Some((_, tests)) = self.passes()?.0.into_iter().find(|(known, _)| *known == key) else {
            return self.fresh_base(index);
        };
        let run = Rc::new(Run::remembered(tests));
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
        if let Some((_, copy)) = &self.copy {
            let key = self.key_of(edits, check);
            worktree::own_store(&copy.repo).update("all", |Passes(all)| {
                all.retain(|(known, _)| *known != key);
                all.drain(..all.len().saturating_sub(PASSES_KEPT));
                all.extend(run.passed.then(|| (key, run.tests.clone())));
            })?;
        }
        Ok(run)
    }

    fn passes(&self) -> Result<Passes> {
        let Some((_, copy)) = &self.copy else { return Ok(Passes::default()) };
        worktree::own_store(&copy.repo).read("all")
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

    /// Runs one command on one tree.
    pub fn run(&mut self, edits: &Edits, trial: Trial) -> Result<Rc<Run>> {
        let Subject { ctx, policy, .. } = self.subject;
        let check = self.check(trial.check);
        let mut what = trial.what.to_owned();
        if policy.checks.len() > 1 {
            what += &format!(" ({})", check.id);
        }
        ctx.emit(Event::ExperimentStarted { what: what.clone() });
        let (copy, quiet) = (self.enter(edits)?, ctx.without_checks());
        // A final check may ask alfred about the checks before it.
        let keep_receipts = |results: &[CheckResult]| match &policy.plan {
            Some(plan) => Receipts::keep_in_scratch(&copy.repo, &plan.at, results),
            None => Ok(()),
        };
        let mut runner = Runner::new(&copy.repo, &quiet, None)?;
        runner.on_results = Some(&keep_receipts);
        runner.runs_repeats = true;
        runner.reads_tests = true;
        runner.only = trial.only;
        runner.stops_at_first_failing_test = trial.stops_early;
        runner.timeout = trial.timeout;
        let run = Run::of(&runner.run_check(check.clone())?);

        self.runs += 1;
        let (outcome, is_detail) = (run.outcome(), trial.is_detail);
        ctx.emit(Event::ExperimentFinished { what, outcome, millis: run.millis, is_detail });
        if !run.changed.is_empty() {
            self.copy = None;
        }
        Ok(Rc::new(run))
    }

    /// The worktree, holding this tree.
    fn enter(&mut self, edits: &Edits) -> Result<&Worktree> {
        // The old one goes back first, so that its builds serve the next.
        let held = self.copy.take().filter(|(held, _)| held == edits);
        let copy = match held {
            Some(copy) => copy,
            None => (edits.clone(), self.build(edits)?),
        };
        Ok(&self.copy.insert(copy).1)
    }

    fn build(&mut self, edits: &Edits) -> Result<Worktree> {
        let Subject { repo, ctx, policy, change, work, .. } = self.subject;
        if !self.is_redirectable {
            worktree::require_redirectable(repo, ctx, &policy.checks)?;
            self.is_redirectable = true;
        }
        let edit = |copy: &Worktree| {
            let is_put_back = |path: &BString| edits.get(path) == Some(&Edit::PutBack);
            copy.put_back(change.files.iter().filter(|file| is_put_back(&file.path)))?;
            for (path, edit) in edits {
                if let Edit::Write(text) = edit {
                    files::write_unsynced(&copy.repo.root.join(path_of(path)), text)?;
                }
            }
            Ok(())
        };
        let used_for = worktree::Use::Experiment;
        match work {
            Work::Checkout(snapshot) => Worktree::copy_of(repo, ctx, used_for, snapshot, edit),
            Work::With(snapshot, more) => {
                Worktree::copy_of(repo, ctx, used_for, snapshot, |copy| {
                    for (path, text) in more {
                        files::remove(&copy.repo.root.join(path))?;
                        files::write_unsynced(&copy.repo.root.join(path), text)?;
                    }
                    edit(copy)
                })
            }
            Work::Commit(commit) => Worktree::prepared(repo, ctx, used_for, commit)?.edited(edit),
        }
    }
}
