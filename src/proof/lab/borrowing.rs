//! Finds out which of the user's ignored files the tests need, by running those that do not pass with
//! and without them. From then on every run gets those.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::history::History;
use super::{Job, Ran, WorktreeLab};
use crate::check::Check;
use crate::model::{Result, text};
use crate::proof::facts::{Observation, Status, Withheld};
use crate::proof::scenario::{Code, Request, Scenario, Tests};
use crate::runners::TestId;
use crate::sides::Edits;
use crate::workspace::CheckResult;
use crate::workspace::worktree::Ignored;

/// How often the files that help are halved, to find those that are needed.
const HALVINGS: usize = 4;
/// In milliseconds.
const SLOW_TRIAL: u64 = 3000;
const UNHELPED_KEPT: usize = 20;

/// What the copy gets from the user's checkout.
#[derive(Clone, Default)]
pub struct Borrowing {
    needed: Vec<Ignored>,
    /// Those of them that no run gets.
    uncommitted: BTreeSet<String>,
    /// In place of `needed`, while it is being found out.
    on_trial: Option<Vec<Ignored>>,
    /// The last trial in which all tests ran and passed, and the files that it had.
    whole_pass: Option<(Vec<Ignored>, CheckResult)>,
    /// How long the last trial took.
    trial_millis: u64,
    /// The tests and commands that it has been found out for.
    asked: HashSet<TestId>,
    unhelped: Vec<String>,
    /// Those of `needed` that the last run did not get as they are.
    withheld: BTreeMap<String, Withheld>,
}

impl Borrowing {
    pub fn is_on_trial(&self) -> bool {
        self.on_trial.is_some()
    }

    pub fn paths(&self) -> Vec<String> {
        self.needed.iter().map(|it| it.path.clone()).collect()
    }

    /// The last run, with what it had.
    pub fn noted_in(&self, run: Observation) -> Observation {
        Observation { borrowed: self.paths(), withheld: self.withheld.clone(), ..run }
    }

    pub fn remember(&self, history: &mut History) {
        let was_given =
            |path: &String| self.withheld.get(path).is_none_or(|it| *it == Withheld::HasSecrets);
        history.borrowed = self.paths().into_iter().filter(was_given).collect();
        history.unhelped.extend(self.unhelped.iter().cloned());
        history.unhelped.drain(..history.unhelped.len().saturating_sub(UNHELPED_KEPT));
    }
}

impl WorktreeLab<'_> {
    /// Borrows those of these that are still there.
    pub(super) fn borrow_as_before<'p>(
        &mut self,
        paths: impl Iterator<Item = &'p String>,
    ) -> Result<()> {
        let known = self.borrowing.paths();
        let paths: Vec<&String> = paths.filter(|it| !known.contains(it)).collect();
        if !paths.is_empty() {
            let mut there = self.unborrowed()?.into_iter().filter(|it| paths.contains(&&it.path));
            there.try_for_each(|file| self.borrow(file))?;
        }
        Ok(())
    }

    /// A file that only the change speaks of belongs to it, and would be missing once it is merged.
    fn borrow(&mut self, file: Ignored) -> Result<()> {
        if self.setup.work.is_first_to_name(file.stem())? {
            self.borrowing.uncommitted.insert(file.path.clone());
        }
        self.borrowing.needed.push(file);
        Ok(())
    }

    fn unborrowed(&self) -> Result<Vec<Ignored>> {
        let (work, known) = (self.setup.work, self.borrowing.paths());
        let functions = self.setup.sides.sources.iter().flat_map(|it| &it.functions);
        let names: Vec<&str> = functions.map(|it| &*it.target.name).collect();
        let code: Vec<String> = self.setup.sides.old_code.keys().map(ToString::to_string).collect();
        let mut all = Ignored::all(work.repo, &code, &names)?;
        all.retain(|it| !known.contains(&it.path));
        Ok(all)
    }

    /// Gives the copy, which holds a scenario's tree, what the tests need. What is built from changed
    /// sources is built anew.
    pub(super) fn borrow_for(&mut self, scenario: &Scenario, job: Job) -> Result<()> {
        let (is_trial, hides_secrets) =
            (self.borrowing.on_trial.is_some(), self.is_altered(scenario) || scenario.is_confined);
        let files =
            self.borrowing.on_trial.clone().unwrap_or_else(|| self.borrowing.needed.clone());
        let (mut withheld, mut has_built) = (BTreeMap::new(), BTreeMap::new());
        for file in &files {
            let copy = &self.copy.held().expect("a tree has been entered").worktree.repo;
            if !is_trial && self.borrowing.uncommitted.contains(&file.path) {
                withheld.insert(file.path.clone(), Withheld::IsUncommitted);
                continue;
            }
            if is_trial || !file.is_stale {
                let has_dummies = file.copy_into(copy, hides_secrets)?;
                withheld.extend(has_dummies.then(|| (file.path.clone(), Withheld::HasSecrets)));
                continue;
            }
            if let Some(script) = file.build_command().filter(|it| !has_built.contains_key(it)) {
                let whole = Scenario { limit: None, ..scenario.clone() };
                let built = self.execute(&whole, Check::new("build", &script), job)?.0;
                has_built.insert(script, built.passed());
            }
            if file.build_command().is_none_or(|it| !has_built[&it]) {
                withheld.insert(file.path.clone(), Withheld::IsStale);
            }
        }
        self.borrowing.withheld = withheld;
        Ok(())
    }

    /// After a run on the change in which something did not pass: finds out whether that is for want
    /// of an ignored file. True when it is, and the run has to be repeated.
    pub(super) fn learn_what_to_borrow(
        &mut self,
        scenario: &Scenario,
        (run, result): &Ran,
    ) -> Result<bool> {
        let is_the_change = (scenario.code, scenario.tests) == (Code::New, Tests::New)
            && scenario.altered.as_ref().is_none_or(Vec::is_empty);
        let open: Vec<_> = run
            .results
            .iter()
            .filter(|it| it.status != Status::Passed)
            .map(|it| &it.test)
            .collect();
        let mut ids: Vec<TestId> = open.iter().map(|it| it.id.clone()).collect();
        // A trial of all tests costs little more than one of most, and can stand for the change's run.
        let is_most = run.is_slow() && run.failures().count() * 2 > run.results.len();
        let is_chosen = !open.is_empty()
            && open.iter().all(|it| it.can_run_alone)
            && !run.broke_off()
            && !is_most;
        ids.extend(
            (!run.passed() && !is_chosen).then(|| TestId::other("command", &result.command)),
        );
        let is_new = ids.iter().any(|it| !self.borrowing.asked.contains(it));
        if !is_the_change || !is_new || run.was_stopped() || run.missing_tool.is_some() {
            return Ok(false);
        }
        self.borrowing.asked.extend(ids.iter().cloned());
        let copy = &self.copy.held().expect("a tree has been entered").worktree.repo;
        let mut files = self.unborrowed()?;
        files.retain(|it| !copy.root.join(&it.path).exists());
        let question = text::digest(format!("{ids:?} {files:?}"));
        if files.is_empty() || self.scope.history.unhelped.contains(&question) {
            return Ok(false);
        }

        let plain = Scenario {
            is_first_look: scenario.is_first_look,
            ..Scenario::change(scenario.command)
        };
        let plain = if is_chosen {
            plain.only(ids.into())
        } else {
            Scenario { only: scenario.only.clone(), ..plain }
        };
        // As a later attempt, it does not take the place of the change's own run.
        let request = &plain.attempt(1).detail("whether the tests need files that git ignores");
        let with_all = self.passes_with(request, &files)?;
        let before = if is_chosen { (0, run.passed()) } else { score(run) };
        if with_all <= before
            || (is_chosen && with_all.0 == 0)
            || with_all <= self.passes_with(request, &[])?
        {
            self.borrowing.unhelped.push(question);
            return Ok(false);
        }
        let is_named =
            |it: &Ignored| result.output.contains(it.stem()) || it.path.starts_with(".env");
        let named: Vec<Ignored> = files.iter().filter(|it| is_named(it)).cloned().collect();
        if (1..files.len()).contains(&named.len())
            && self.is_worth_narrowing(&files)?
            && self.passes_with(request, &named)? >= with_all
        {
            files = named;
        }
        for _ in 0..HALVINGS {
            if !self.is_worth_narrowing(&files)? {
                break;
            }
            let (first, second) = files.split_at(files.len() / 2);
            if !first.is_empty() && self.passes_with(request, first)? >= with_all {
                files = first.to_vec();
            } else if !first.is_empty() && self.passes_with(request, second)? >= with_all {
                files = second.to_vec();
            } else {
                break;
            }
        }
        for file in files {
            self.borrow(file)?;
        }
        self.has_started_over = true;
        Ok(true)
    }

    /// The change's whole run, if a trial has been just that with the files that are now borrowed.
    pub(super) fn trial_as_run(&mut self, scenario: &Scenario) -> Result<Option<Ran>> {
        let Some((files, result)) = self.borrowing.whole_pass.take() else { return Ok(None) };
        let is_same = *scenario == Scenario::change(scenario.command)
            && files.iter().map(|it| &it.path).eq(&self.borrowing.paths())
            && !self.has_doubtful(&files)?;
        if !is_same {
            return Ok(None);
        }
        Ok(Some((self.observer.observe(scenario, &result)?, result)))
    }

    /// One file too many does no harm, unless it would be built or keep the proof from ending.
    fn is_worth_narrowing(&self, files: &[Ignored]) -> Result<bool> {
        Ok(self.borrowing.trial_millis <= SLOW_TRIAL || self.has_doubtful(files)?)
    }

    fn has_doubtful(&self, files: &[Ignored]) -> Result<bool> {
        for file in files {
            if file.is_stale || self.setup.work.is_first_to_name(file.stem())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// How much passes with these files too, as the user's checkout has them.
    fn passes_with(&mut self, request: &Request, more: &[Ignored]) -> Result<(usize, bool)> {
        self.borrowing.on_trial = Some([&self.borrowing.needed, more].concat());
        let builders = self.builders.get(&request.scenario.command).cloned().unwrap_or_default();
        let ran = self.run_after(&builders, Job::new(request, &Edits::new()));
        let files = self.borrowing.on_trial.take().unwrap_or_default();
        let (run, result) = ran?;
        self.borrowing.trial_millis = run.millis;
        if run.passed() && request.scenario == Scenario::change(request.scenario.command).attempt(1)
        {
            self.borrowing.whole_pass = Some((files, result));
        }
        Ok(score(&run))
    }
}

/// How many tests passed, and whether the command did. How many a time limit let run says nothing.
fn score(run: &Observation) -> (usize, bool) {
    match run.unfinished.is_empty() {
        true => (run.passes(), run.passed()),
        false => (usize::MAX - run.failures().count(), run.passed()),
    }
}
