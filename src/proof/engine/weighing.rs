//! Whether a candidate checks what the new code does. To import a function proves nothing about it.

use std::collections::{HashMap, HashSet};

use super::evidence::{Candidate, EvidenceStatus};
use super::probes::{Baseline, Effect, Probes, Trial};
use super::reach::Reach;
use super::retry::Retried;
use super::{Analysis, Step};
use crate::check::uses::Use;
use crate::model::{Finding, Rule, Severity};
use crate::model::{Kind, text};
use crate::proof::facts::{Observation, Status, Test};
use crate::proof::scenario::AlterationId;
use crate::proof::subject::Function;
use crate::runners::{self, TestId};
use crate::sides::{TestEdit, WrittenTest};

/// What knock-outs have shown so far.
#[derive(Default)]
pub struct Noticed<'a> {
    /// For a function's index, the tests that fail when it returns a constant.
    pub holders: HashMap<usize, Vec<&'a Test>>,
    /// The tests that have failed while some function returned a constant.
    pub tests: HashSet<&'a TestId>,
    /// For an alteration, the tests that have passed with just that one on.
    pub missed_by: HashMap<AlterationId, HashSet<&'a TestId>>,
}

impl<'a> Analysis<'a> {
    /// Whether a candidate counts only if it executes a changed function.
    pub(super) fn must_execute_code(&self, candidate: &Candidate) -> bool {
        self.subject.adds_functions() || self.only_inspects(candidate)
    }

    /// Whether it seems only to ask for a name, or to read source text.
    pub(super) fn only_inspects(&self, candidate: &Candidate) -> bool {
        let is_search =
            candidate.suite.usage() == Use::Searches && !self.subject.functions.is_empty();
        is_search || self.subject.sources(candidate.old.test).any(|it| it.only_inspects)
    }

    /// A test that asserts nothing may crash on a knock-out, and has still checked no result.
    pub(super) fn has_checked(&self, test: &Test, run: &Observation) -> bool {
        !(run.has_crashed(test) && self.subject.sources(test).any(|it| it.asserts_nothing))
    }

    /// Settles what the runs without knock-outs can settle.
    pub(super) fn confirm(
        &mut self,
        candidates: &mut [Candidate<'a>],
        probes: &Probes<'a>,
    ) -> Step {
        self.confirm_passes(candidates)?;
        let functions = &self.subject.functions;
        let cannot_probe = functions.iter().any(|it| it.crash.is_none());
        let is_unbuilt = functions.iter().filter_map(|it| it.crash).any(|id| probes.is_unbuilt(id));
        let has_probes = functions.iter().any(|it| it.crash.is_some());
        let (adds_functions, mut unknown) = (self.subject.adds_functions(), Vec::new());
        let may_test_other_code = self.may_test_other_code();
        for own in candidates.chunk_by_mut(|a, b| a.suite.id == b.suite.id) {
            let baseline = probes.baseline_of(&own[0]);
            let reach = baseline.map(|it| Reach::of(it, functions));
            for candidate in own.iter_mut().filter(|it| it.is_open()) {
                let (test, inspects) = (candidate.old.test, self.only_inspects(candidate));
                let lacked_name = candidate.status == EvidenceStatus::LackedName || inspects;
                let status = baseline.map(|it| it.run.status(test));
                let is_seen = !has_probes
                    || candidate.suite.usage() != Use::Runs
                    || self.passed_confined.contains_key(&test.id);
                let executes =
                    reach.as_ref().is_some_and(|it| it.functions_of(test).next().is_some());
                let names = |function: &Function| {
                    let mut sources = self.subject.sources(test);
                    let name = function.name.rsplit(['.', ':']).next().unwrap_or_default();
                    function.is_new && sources.any(|it| it.changed_names.contains(name))
                };
                // What calls only functions that the old code lacks has failed there for want of them.
                let reached =
                    || reach.iter().flat_map(|it| it.functions_of(test)).map(|at| &functions[at]);
                let lacked_name =
                    lacked_name || (reached().all(|it| it.is_new) && reached().any(names));
                let avoids_what_it_names =
                    || functions.iter().any(|it| it.crash.is_some() && names(it));
                // What runs at import is no sign that a test has called anything.
                let calls_nothing =
                    reach.as_ref().is_some_and(|it| !it.by_test.contains_key(&test.id));
                let executes =
                    executes && !(calls_nothing && avoids_what_it_names() && !reached().any(names));
                candidate.status = match (lacked_name, is_seen, executes) {
                    (false, ..) if !adds_functions => continue,
                    (false, true, true) => continue,
                    // It fails once the probes are in the changed files, so it depends on those.
                    (false, false, _) if status.is_some_and(|it| it.is_failure()) => continue,
                    (true, true, true) => EvidenceStatus::LackedName,
                    (_, false, _) => EvidenceStatus::Unknown,
                    _ if inspects => EvidenceStatus::Shallow,
                    (false, ..) if cannot_probe || is_unbuilt => continue,
                    _ if is_unbuilt => EvidenceStatus::Unknown,
                    (true, ..) if !cannot_probe && avoids_what_it_names() => {
                        EvidenceStatus::Shallow
                    }
                    (true, ..) if cannot_probe || may_test_other_code => EvidenceStatus::Weak,
                    _ => EvidenceStatus::Shallow,
                };
                let may_borrow =
                    reach.as_ref().is_some_and(|it| it.borrowed_by(test).next().is_some());
                if candidate.status == EvidenceStatus::Shallow && !inspects && may_borrow {
                    candidate.status = EvidenceStatus::LackedName;
                }
                unknown.extend(
                    (candidate.status == EvidenceStatus::Unknown).then_some((test, baseline)),
                );
            }
        }
        self.cannot_weigh(&unknown);
        Ok(())
    }

    /// Whether a test that no knock-out affects may still check what the change does.
    fn may_test_other_code(&self) -> bool {
        let subject = self.subject;
        let has_other_code = subject.adds_unparsed_file || !subject.unparsed.is_empty();
        subject.functions.iter().all(|it| it.is_incidental)
            || (has_other_code && !subject.adds_functions())
    }

    fn cannot_weigh(&mut self, tests: &[(&'a Test, Option<&Baseline<'a>>)]) {
        let Some((_, baseline)) = tests.first().filter(|_| self.claim.kind != Some(Kind::Refactor))
        else {
            return;
        };
        let names = text::listed(tests.iter().map(|(test, _)| &test.name));
        let question = format!("whether {names} checks what the new code does");
        match baseline.map(|it| it.run) {
            None => {
                let issue = format!("the budget ran out before it was known {question}");
                let advice = "give it more time, with --budget or `budget` under [proof]";
                self.is_evidence_unknown = true;
                self.add(
                    Finding::new(Rule::TrialUnclear, issue)
                        .with_severity(Severity::Medium)
                        .suggest(advice),
                );
            }
            Some(run) if self.hindrances.denies(run) || !run.refused.is_empty() => {
                self.hindrances.add_refusals(&run.refused);
                self.hindrances.add(question);
                self.is_evidence_unknown = true;
            }
            Some(run) if run.passed() => self.cannot_tell_evidence(format!(
                "it is not known {question}: its knock-outs could not be run"
            )),
            Some(run) => self.cannot_tell_evidence(format!(
                "it is not known {question}: it does not pass with probes in the code\n{}",
                run.summary
            )),
        }
    }

    /// A candidate that only lacked a name is evidence once it notices a constant. Where no constant
    /// fits, that it notices a crash is all that can be learnt.
    pub(super) fn weigh(
        &mut self,
        probes: &Probes<'a>,
        candidates: &mut [Candidate<'a>],
        noticed: &mut Noticed<'a>,
    ) -> Step {
        if self.claim.kind == Some(Kind::Refactor) {
            self.compare_with_old_functions(candidates)?;
            self.note_what_fell_with_its_file(candidates);
            return Ok(());
        }
        let mut unknown = Vec::new();
        for own in candidates.chunk_by_mut(|a, b| a.suite.id == b.suite.id) {
            let Some(baseline) = probes.baseline_of(&own[0]) else { continue };
            unknown.extend(self.try_old_functions(baseline, own)?);
            let mut pending: Vec<&Test> = own
                .iter()
                .filter(|it| it.status == EvidenceStatus::LackedName)
                .map(|it| it.old.test)
                .collect();
            let (mut unseen, mut crashed) = (HashMap::new(), HashSet::new());
            let mut left_out = HashSet::new();
            for round in [
                Round::Together(0),
                Round::Together(1),
                Round::Alone(0),
                Round::Alone(1),
                Round::Crash,
            ] {
                pending.retain(|test| !noticed.tests.contains(&test.id));
                let (functions, trials): (Vec<_>, Vec<_>) =
                    self.trials(round, baseline, &pending).into_iter().unzip();
                // Once one test is evidence, the others cannot change the verdict.
                let is_decided = own.iter().any(|it| {
                    let is_held = it.is_open() && noticed.tests.contains(&it.old.test.id);
                    (it.counts() || is_held) && !self.has_only_fallen(it)
                });
                let effects =
                    if is_decided { self.try_affordable(&trials)? } else { self.try_all(&trials)? };
                for ((trial, function), effect) in trials.iter().zip(functions).zip(effects) {
                    let tests = trial.tests.iter().flatten().map(|it| &it.id);
                    match (effect, function) {
                        (Effect::NoticedBy(tests, _), _) if round == Round::Crash => {
                            crashed.extend(tests.iter().map(|it| &it.id))
                        }
                        (Effect::NoticedBy(tests, run), function) => {
                            // These passed with every function knocked out. If a helper's constant
                            // makes its caller crash, they have still checked nothing.
                            let has_checked = |test: &&&Test| {
                                self.has_checked(test, run)
                                    && !(matches!(round, Round::Alone(_)) && run.has_crashed(test))
                            };
                            noticed.tests.extend(tests.iter().filter(has_checked).map(|it| &it.id));
                            noticed.holders.extend(function.map(|index| (index, tests)));
                        }
                        (Effect::Unnoticed, Some(_)) => {
                            noticed.missed_by.entry(trial.on[0]).or_default().extend(tests)
                        }
                        (Effect::NotSeen, Some(_)) => {
                            unseen.extend(tests.map(|it| (it, Some(baseline))))
                        }
                        (Effect::OutOfTime, _) if is_decided => left_out.extend(tests),
                        (Effect::OutOfTime, _) => unseen.extend(tests.map(|it| (it, None))),
                        (_, None) => {}
                    }
                }
            }
            let may_test_other_code = self.may_test_other_code()
                && !self.subject.functions.iter().all(|it| it.is_incidental);
            for candidate in own.iter_mut().filter(|it| it.status == EvidenceStatus::LackedName) {
                let test = candidate.old.test;
                candidate.status = if noticed.tests.contains(&test.id) {
                    EvidenceStatus::Evidence
                } else if left_out.contains(&test.id) {
                    EvidenceStatus::Unknown
                } else if let Some(baseline) = unseen.get(&test.id) {
                    unknown.push((test, *baseline));
                    EvidenceStatus::Unknown
                } else if !self.only_inspects(candidate)
                    && (crashed.contains(&test.id) || may_test_other_code)
                {
                    EvidenceStatus::Weak
                } else {
                    EvidenceStatus::Shallow
                };
            }
        }
        self.cannot_weigh(&unknown);
        self.doubt_what_fell_with_its_file(candidates);
        Ok(())
    }

    /// Whether a new test's file does not load on the old code, for a name that the test does not use.
    pub(super) fn has_only_fallen(&self, candidate: &Candidate) -> bool {
        let Retried { test, status, run } = candidate.old;
        let is_innocent =
            |it: &WrittenTest| it.edit == TestEdit::Added && it.changed_names.is_empty();
        status == Status::NotLoaded
            && run.unloaded().any(|it| runners::says_import_is_missing(&it.reason))
            && !test.sources.is_empty()
            && self.subject.sources(test).all(is_innocent)
    }

    /// Such a test may have another result there, so it keeps a refactor from being proved.
    fn note_what_fell_with_its_file(&mut self, candidates: &[Candidate]) {
        let fallen = candidates.iter().filter(|it| self.has_only_fallen(it));
        let tests: Vec<&Test> = fallen.map(|it| it.old.test).collect();
        let Some(first) = tests.first() else { return };
        let names = text::listed(tests.iter().map(|it| &it.name));
        self.has_untried_tests = true;
        self.not_run(
            first.file.as_ref(),
            format!("{names} could not be tried on the old code, where the file does not load"),
        );
    }

    /// Such tests may pass there, so they count beside others, and not by themselves.
    fn doubt_what_fell_with_its_file(&mut self, candidates: &mut [Candidate]) {
        let counting: Vec<&mut Candidate> =
            candidates.iter_mut().filter(|it| it.counts()).collect();
        if counting.is_empty() || !counting.iter().all(|it| self.has_only_fallen(it)) {
            return;
        }
        let names = text::listed(counting.iter().map(|it| &it.old.test.name));
        counting.into_iter().for_each(|it| it.status = EvidenceStatus::Unknown);
        let issue = format!(
            "{names} could not be tried on the old code: the file does not load there, for a name that this test does not use"
        );
        let advice =
            "import the new name only in the tests that use it, or give those a file of their own";
        self.is_evidence_unknown = true;
        self.add(
            Finding::new(Rule::TrialUnclear, issue).with_severity(Severity::Medium).suggest(advice),
        );
    }

    /// The trials of one round, each with its function if it has only one.
    fn trials<'b>(
        &self,
        round: Round,
        baseline: &'b Baseline<'a>,
        pending: &[&'a Test],
    ) -> Vec<(Option<usize>, Trial<'a, 'b>)> {
        let functions = &self.subject.functions;
        let reach = Reach::of(baseline, functions);
        let mut tests_of: Vec<Vec<&Test>> = vec![Vec::new(); functions.len()];
        for test in pending {
            let own = reach.by_test.get(&test.id).into_iter().flatten().copied();
            own.chain(reach.borrowed_by(test)).for_each(|at| tests_of[at].push(test));
        }
        let shared: HashSet<usize> =
            reach.shared.iter().copied().filter(|_| !pending.is_empty()).collect();
        let mut chosen = Vec::new();
        for (index, function) in functions.iter().enumerate() {
            let mut constants = function.constants.iter().filter(|(id, _)| baseline.executes(*id));
            let alteration = match round {
                Round::Together(nth) | Round::Alone(nth) => constants.nth(nth).cloned(),
                Round::Crash => function
                    .crash
                    .filter(|_| constants.next().is_none())
                    .map(|id| (id, "crash".to_owned())),
            };
            let is_executed = shared.contains(&index) || !tests_of[index].is_empty();
            chosen.extend(alteration.filter(|_| is_executed).map(|it| (index, it)));
        }
        let trial = |what, on, tests| Trial {
            what,
            on,
            baseline,
            tests: Some(tests),
            stops_at_failure: false,
        };
        if matches!(round, Round::Together(_)) && chosen.len() > 1 {
            let on: Vec<AlterationId> = chosen.iter().map(|(_, (id, _))| *id).collect();
            let what = format!("{} knocked out", text::plural(on.len(), "function"));
            return vec![(None, trial(what, on, pending.to_vec()))];
        }
        let alone = |(index, (id, shown)): (usize, (AlterationId, String))| {
            let tests = if shared.contains(&index) {
                pending.to_vec()
            } else {
                std::mem::take(&mut tests_of[index])
            };
            (
                Some(index),
                trial(format!("{} with `{shown}`", functions[index].name), vec![id], tests),
            )
        };
        chosen.into_iter().map(alone).collect()
    }
}

/// Which alterations a round of trials switches on.
#[derive(Clone, Copy, PartialEq)]
enum Round {
    /// This constant of every function at once, which settles most tests in one run.
    Together(usize),
    /// This constant of each function in turn, since one knock-out can hide another.
    Alone(usize),
    /// A crash in each function that no constant fits.
    Crash,
}
