//! Runs of a copy with every knock-out and mutant written in, each behind a probe. A run with none
//! switched on shows which tests execute what; after that some are switched on.

use std::collections::{HashMap, HashSet};

use super::allowance::Allowance;
use super::evidence::{Candidate, EvidenceStatus};
use super::retry::{hang_limit, select};
use super::suites::Suite;
use super::{Analysis, Step};
use crate::check::uses::Use;
use crate::model::Kind;
use crate::proof::facts::{Listing, Observation, Status, Test};
use crate::proof::scenario::{AlterationId, Request, Scenario, Selection};
use crate::runners::TestId;

/// The tests near the change are probed while they take at most one of so many parts of the suite's time.
const NEARBY_PARTS: u64 = 4;

/// The runs with nothing switched on, one for each command.
#[derive(Clone, Default)]
pub struct Probes<'a> {
    pub baselines: Vec<Baseline<'a>>,
    /// Every test has run, and not only the evidence.
    pub has_asked_all: bool,
    /// One of the runs that were wanted is missing.
    pub is_out_of_time: bool,
}

/// One command's run with nothing switched on.
#[derive(Clone)]
pub struct Baseline<'a> {
    pub suite: Suite<'a>,
    pub run: &'a Observation,
    /// What was asked for, and passes in it.
    pub tests: Vec<&'a Test>,
    /// Something that passes on the change does not pass here.
    pub has_lost_some: bool,
    is_whole: bool,
    /// What asks for `tests` again.
    selection: Selection,
    /// For each probe that was evaluated, the tests that are known to have.
    executed_by: HashMap<AlterationId, Vec<&'a Test>>,
}

/// Some alterations to switch on, and the tests that may notice.
pub struct Trial<'a, 'b> {
    pub what: String,
    pub on: Vec<AlterationId>,
    pub baseline: &'b Baseline<'a>,
    /// `None` for all of the baseline's.
    pub tests: Option<Vec<&'a Test>>,
    pub stops_at_failure: bool,
}

/// What came of a trial.
pub enum Effect<'a> {
    NoticedBy(Vec<&'a Test>, &'a Observation),
    /// The altered code was executed, and every test came to its end.
    Unnoticed,
    /// It was not executed, or some test has no result.
    NotSeen,
    OutOfTime,
}

impl<'a> Baseline<'a> {
    fn new(suite: Suite<'a>, run: &'a Observation, asked: Vec<&'a Test>, is_whole: bool) -> Self {
        let count = asked.len();
        let tests: Vec<&Test> =
            asked.into_iter().filter(|it| run.status(it) == Status::Passed).collect();
        let by_id: HashMap<&TestId, &Test> = tests.iter().map(|it| (&it.id, *it)).collect();
        let executed_by = run.executed.iter().map(|(id, executed)| {
            (*id, executed.by.iter().filter_map(|it| by_id.get(it).copied()).collect())
        });
        Self {
            suite,
            run,
            has_lost_some: tests.len() < count,
            is_whole,
            selection: select(tests.iter().copied().filter(|_| !is_whole)),
            executed_by: executed_by.collect(),
            tests,
        }
    }

    /// Whether anything evaluated this probe.
    pub fn executes(&self, id: AlterationId) -> bool {
        self.executed_by.contains_key(&id) && !self.tests.is_empty()
    }

    /// The tests that are known to evaluate this probe.
    pub fn known_to_execute(&self, id: AlterationId) -> &[&'a Test] {
        self.executed_by.get(&id).map_or(&[], Vec::as_slice)
    }

    /// The tests that are likely to; `None` for all. That only saves time: before a function is
    /// reported, all tests run.
    pub fn likely_to_execute(&self, id: AlterationId) -> Option<Vec<&'a Test>> {
        Some(self.known_to_execute(id).to_vec())
            .filter(|it| !it.is_empty() && it.len() < self.tests.len())
    }
}

impl<'a> Probes<'a> {
    /// Whether any test evaluates this probe.
    pub fn executes(&self, id: AlterationId) -> bool {
        self.baselines.iter().any(|it| it.executes(id))
    }

    /// Whether this alteration had to be left out.
    pub fn is_unbuilt(&self, id: AlterationId) -> bool {
        self.baselines.iter().any(|it| it.run.unbuilt.contains(&id))
    }

    /// The run of a candidate's command.
    pub fn baseline_of(&self, candidate: &Candidate) -> Option<&Baseline<'a>> {
        self.baselines.iter().find(|it| it.suite.id == candidate.suite.id)
    }
}

impl<'a> Trial<'a, '_> {
    fn tests(&self) -> &[&'a Test] {
        self.tests.as_deref().unwrap_or(&self.baseline.tests)
    }

    fn request(&self) -> Request {
        let Baseline { suite, run, .. } = self.baseline;
        let scenario = Scenario {
            only: match &self.tests {
                Some(tests) if tests.len() < self.baseline.tests.len() => {
                    select(tests.iter().copied())
                }
                _ => self.baseline.selection.clone(),
            },
            // An old failure would end the run before it got to the others.
            stops_at_failure: self.stops_at_failure && run.passed() && self.tests().len() > 1,
            limit: Some(hang_limit(run.millis)),
            ..probed(suite, self.on.clone())
        };
        scenario.detail(&self.what)
    }

    fn effect(&self, run: &'a Observation) -> Effect<'a> {
        if !self.on.is_empty() && !self.on.iter().any(|id| run.executed.contains_key(id)) {
            return Effect::NotSeen;
        }
        let with = |is_it: &dyn Fn(Status) -> bool| -> Vec<&'a Test> {
            self.tests().iter().copied().filter(|it| is_it(run.status(it))).collect()
        };
        let mut noticing = with(&Status::is_failure);
        if noticing.is_empty() && run.broke_off() {
            noticing = with(&|status| status == Status::NotRun);
        } else if noticing.is_empty()
            && self.tests().len() == 1
            && run.tests().any(|it| it.status.is_failure())
        {
            // It may go by another id, as when it has wiped out its own file.
            noticing = with(&|status| status == Status::Absent);
        }
        if !noticing.is_empty() {
            Effect::NoticedBy(noticing, run)
        } else if self.baseline.run.passed() && run.fails_after_its_tests() {
            // With fewer tests than the baseline, that stage may fail for their absence.
            match self.tests().len() == self.baseline.tests.len() {
                true => Effect::NoticedBy(vec![&self.baseline.suite.command.as_test], run),
                false => Effect::NotSeen,
            }
        } else if with(&|status| matches!(status, Status::NotRun | Status::Absent)).is_empty() {
            Effect::Unnoticed
        } else {
            Effect::NotSeen
        }
    }
}

/// A whole run with these probes on.
pub fn probed(suite: &Suite, on: Vec<AlterationId>) -> Scenario {
    Scenario { altered: Some(on), ..Scenario::change(suite.id) }
}

impl<'a> Analysis<'a> {
    /// The commands that may execute the code.
    pub(super) fn running_suites(&self) -> Vec<Suite<'a>> {
        let mut suites = self.distinct_suites();
        suites.retain(|it| it.usage() == Use::Runs);
        suites
    }

    /// Learns what the candidates execute, by running them without the other tests.
    pub(super) fn probe_candidates(&mut self, candidates: &[Candidate<'a>]) -> Step<Probes<'a>> {
        let mut probes = Probes::default();
        let functions = || self.subject.functions.iter().filter(|it| it.crash.is_some());
        // Whether such evidence counts depends on this run, so the budget does not cut it.
        let is_needed = candidates
            .iter()
            .any(|it| it.status == EvidenceStatus::Evidence && self.must_execute_code(it));
        let is_pending = candidates.iter().any(|it| it.status == EvidenceStatus::LackedName);
        if functions().next().is_none()
            || !(is_needed || is_pending || functions().any(|it| self.is_wanted(it)))
        {
            return Ok(probes);
        }
        let suites = self.running_suites();
        for suite in suites.iter().copied() {
            let own = candidates.iter().filter(|it| it.suite.id == suite.id && it.is_open());
            let tests: Vec<&Test> = own.map(|it| it.old.test).collect();
            if !tests.is_empty() {
                self.add_baseline(
                    &mut probes,
                    suite,
                    Some((tests, "what the evidence reaches")),
                    is_needed,
                )?;
            }
        }
        for baseline in &probes.baselines {
            self.passed_confined.extend(baseline.tests.iter().map(|it| (&it.id, baseline.run)));
        }
        let is_whole = |suite: &Suite| {
            probes.baselines.iter().any(|it| it.suite.id == suite.id && it.is_whole)
        };
        probes.has_asked_all = suites.iter().all(is_whole);
        Ok(probes)
    }

    /// Learns what the tests near the change execute, the quickest of them if they are many, in the
    /// suites that are slow. False if none is.
    pub(super) fn probe_nearby(&mut self, probes: &mut Probes<'a>) -> Step<bool> {
        let mut has_probed = false;
        for suite in self.running_suites() {
            let known = probes.baselines.iter().filter(|it| it.suite.id == suite.id);
            let known: HashSet<&TestId> = known.flat_map(|it| &it.tests).map(|it| &it.id).collect();
            let mut tests = suite.passing();
            let all = tests.len();
            let mut left = tests.iter().map(|it| it.millis + 1).sum::<u64>() / NEARBY_PARTS;
            tests.retain(|it| known.contains(&it.id) || suite.now.nearby.contains(&it.id));
            tests.sort_by_key(|it| (!known.contains(&it.id), it.millis));
            tests.retain(|it| {
                left = left.saturating_sub(it.millis + 1);
                left > 0 || known.contains(&it.id)
            });
            if tests.len() > known.len() && tests.len() < all {
                self.add_baseline(
                    probes,
                    suite,
                    Some((tests, "what the nearest tests reach")),
                    false,
                )?;
                has_probed = true;
            }
        }
        Ok(has_probed)
    }

    /// Learns what every test executes. A slow suite is left out if it does not fit into `allowance`.
    pub(super) fn probe_all(
        &mut self,
        probes: &mut Probes<'a>,
        allowance: Option<Allowance>,
    ) -> Step {
        probes.has_asked_all = true;
        for suite in self.running_suites() {
            let is_done = probes.baselines.iter().any(|it| it.suite.id == suite.id && it.is_whole);
            if is_done || suite.passing().is_empty() {
                continue;
            }
            let whole = probed(&suite, Vec::new());
            if suite.now.is_slow() && allowance.is_some_and(|it| !self.can_afford(&whole, it)) {
                probes.is_out_of_time = true;
                self.out.proof.complete &= allowance == Some(Allowance::Extras);
            } else {
                self.add_baseline(probes, suite, None, false)?;
            }
        }
        Ok(())
    }

    fn add_baseline(
        &mut self,
        probes: &mut Probes<'a>,
        suite: Suite<'a>,
        chosen: Option<(Vec<&'a Test>, &str)>,
        is_needed: bool,
    ) -> Step {
        let all = suite.passing();
        let chosen = chosen
            .filter(|(it, _)| it.len() < all.len() && it.iter().all(|test| test.can_run_alone));
        let (off, is_whole) = (probed(&suite, Vec::new()), chosen.is_none());
        let request = match &chosen {
            Some((tests, what)) => off.only(select(tests.iter().copied())).step(*what),
            None => off.clone().step("which tests reach the changed code"),
        };
        let run = if is_needed {
            Some(self.ask(request)?)
        } else {
            self.ask_within_budget(vec![request])?[0]
        };
        let Some(run) = run else {
            probes.is_out_of_time = true;
            return Ok(());
        };
        self.hindrances.denies(run);
        let asked = chosen.map_or(all, |it| it.0);
        let mut baseline = Baseline::new(suite, run, asked.clone(), is_whole);
        if is_whole && baseline.has_lost_some && !baseline.tests.is_empty() {
            // A flaky test has still executed what it executes.
            let lost: Vec<&Test> =
                asked.into_iter().filter(|it| run.status(it) != Status::Passed).collect();
            let again =
                off.only(select(lost.iter().copied())).attempt(1).detail("what failed, again");
            let again = self.ask_within_budget(vec![again])?[0];
            baseline.has_lost_some = !again.is_some_and(|run| {
                run.executed.keys().all(|id| baseline.executes(*id))
                    && lost.iter().all(|it| run.status(it) == Status::Passed)
            });
        }
        // Code that runs during the build, as a macro does, shows only in the first run.
        if let Some(at) = probes.baselines.iter().position(|it| it.suite.id == suite.id) {
            for (id, tests) in probes.baselines.remove(at).executed_by {
                baseline.executed_by.entry(id).or_insert(tests);
            }
        }
        probes.baselines.push(baseline);
        Ok(())
    }

    /// Why a test that did not run, or did not pass, may be the one that executes a function.
    pub(super) fn blind_spot(&self, probes: &Probes) -> Option<String> {
        for suite in self.running_suites() {
            let baseline =
                probes.baselines.iter().find(|it| it.suite.id == suite.id && it.is_whole);
            if !suite.passing().is_empty() && baseline.is_none_or(|it| it.has_lost_some) {
                return Some("the tests do not all pass with probes in the code".to_owned());
            }
            let is_all_seen = suite.now.listing == Listing::Complete || suite.now.passed();
            if !is_all_seen || suite.now.is_cut_short || suite.now.failures().next().is_some() {
                return Some("some tests fail at the base too".to_owned());
            }
        }
        let skipped = self.out.proof.tests.not_run;
        (skipped > 0).then(|| {
            format!("{skipped} {} skipped", if skipped == 1 { "test was" } else { "tests were" })
        })
    }

    /// Runs trials that do not depend on each other.
    pub(super) fn try_all(&mut self, trials: &[Trial<'a, '_>]) -> Step<Vec<Effect<'a>>> {
        let runs = self.ask_within_budget(trials.iter().map(Trial::request).collect())?;
        Ok(effects(trials, runs))
    }

    /// The same for trials that only say which functions are held. A refactor's verdict rests on that.
    pub(super) fn try_affordable(&mut self, trials: &[Trial<'a, '_>]) -> Step<Vec<Effect<'a>>> {
        if self.claim.kind == Some(Kind::Refactor) {
            return self.try_all(trials);
        }
        let requests = trials.iter().map(Trial::request).collect();
        let runs = self.ask_if_affordable(requests, Allowance::KnockOuts)?;
        self.out.proof.complete &= runs.iter().all(Option::is_some);
        Ok(effects(trials, runs))
    }
}

fn effects<'a>(trials: &[Trial<'a, '_>], runs: Vec<Option<&'a Observation>>) -> Vec<Effect<'a>> {
    let effect = |(trial, run): (&Trial<'a, '_>, Option<_>)| {
        run.map_or(Effect::OutOfTime, |run| trial.effect(run))
    };
    trials.iter().zip(runs).map(effect).collect()
}

/// For each test in a run, the only one of the probes that are on that can have made it fail.
pub fn only_causes<'a>(
    run: &'a Observation,
    on: &[AlterationId],
) -> HashMap<&'a TestId, AlterationId> {
    let executed = || on.iter().filter_map(|id| Some((*id, run.executed.get(id)?)));
    if executed().any(|(_, it)| it.outside_tests) {
        return HashMap::new();
    }
    let (mut causes, mut several) = (HashMap::new(), HashSet::new());
    for (id, test) in executed().flat_map(|(id, it)| it.by.iter().map(move |test| (id, test))) {
        several.extend(causes.insert(test, id).map(|_| test));
    }
    causes.retain(|test, _| !several.contains(test));
    causes
}
