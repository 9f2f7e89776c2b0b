//! The fifth experiment: does any test notice when a changed function returns a constant?

use std::collections::{HashMap, HashSet};

use super::allowance::Allowance;
use super::evidence::Candidate;
use super::probes::{Baseline, Effect, Probes, Trial, only_causes};
use super::weighing::Noticed;
use super::{Analysis, Step};
use crate::model::{Kind, text};
use crate::proof::facts::{Status, Test};
use crate::proof::scenario::AlterationId;
use crate::proof::subject::Function;
use crate::runners::TestId;

/// How many tests each function brings to a run that knocks out several.
const TESTS_EACH: usize = 25;
/// How often several are knocked out at once. Each round settles one more level of calls.
const JOINT_ROUNDS: usize = 8;

/// Why a function is not known to be held, after its constants have been tried. The worst counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Miss {
    Unnoticed,
    NotSeen,
    OutOfTime,
}

pub type Misses = HashMap<usize, Miss>;

impl<'a> Analysis<'a> {
    /// Settles the candidates that only lacked a name, then every changed function and mutant. With
    /// the facts of several shards it goes through each one's share, and so asks for nothing new.
    pub(super) fn knock_out(
        &mut self,
        probes: &Probes<'a>,
        candidates: &mut Vec<Candidate<'a>>,
    ) -> Step {
        let unsettled = candidates.clone();
        for shard in self.subject.effort.shards() {
            (self.shard, *candidates) = (shard, unsettled.clone());
            self.knock_out_share(probes.clone(), candidates)?;
        }
        self.out.proof.functions.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        Ok(())
    }

    /// As a rule the evidence holds all that has changed. Other tests run only for what it leaves
    /// open, the nearest first.
    fn knock_out_share(
        &mut self,
        mut probes: Probes<'a>,
        candidates: &mut [Candidate<'a>],
    ) -> Step {
        let mut noticed = Noticed::default();
        self.knock_out_together(&probes, &mut noticed)?;
        self.weigh(&probes, candidates, &mut noticed)?;
        if self.is_all_executed(&probes, &noticed) && !probes.has_asked_all {
            let open = self.unsettled(&noticed);
            self.knock_out_each(&probes, &mut noticed, &open, false)?;
        }
        let has_mutants = !self.subject.mutants.is_empty();
        let mut proven: HashSet<usize> = noticed.holders.keys().copied().collect();
        if !has_mutants
            && self.needs_more_tests(&probes, &noticed)
            && self.probe_nearby(&mut probes)?
        {
            self.knock_out_together(&probes, &mut noticed)?;
            if self.is_all_executed(&probes, &noticed) {
                let open = self.unsettled(&noticed);
                self.knock_out_each(&probes, &mut noticed, &open, false)?;
            }
            self.without_steady_holder(&probes, &mut noticed, &proven, candidates)?;
            proven = noticed.holders.keys().copied().collect();
        }
        let mut misses = Misses::new();
        if has_mutants || self.needs_more_tests(&probes, &noticed) {
            let had_asked_all = probes.has_asked_all;
            let allowance = match self.has_open_functions(&probes, &noticed) {
                _ if has_mutants || self.claim.kind == Some(Kind::Refactor) => None,
                true => Some(Allowance::KnockOuts),
                false => Some(Allowance::Extras),
            };
            self.probe_all(&mut probes, allowance)?;
            if !had_asked_all {
                self.knock_out_together(&probes, &mut noticed)?;
            }
            let open = self.unsettled(&noticed);
            misses = self.knock_out_each(&probes, &mut noticed, &open, false)?;
        }
        if probes.has_asked_all {
            let mut doubtful =
                self.without_steady_holder(&probes, &mut noticed, &proven, candidates)?;
            doubtful.extend(self.doubtful_survivors(&probes, &mut misses)?);
            doubtful.iter().for_each(|index| _ = misses.remove(index));
            misses.extend(self.knock_out_each(&probes, &mut noticed, &doubtful, true)?);
        }
        let lost = probes.baselines.iter().filter(|it| it.has_lost_some);
        self.lost_tests_in.extend(lost.map(|it| it.suite.id));
        self.report_functions(&probes, &noticed, &misses);
        self.report_marks(&probes);
        self.try_mutants(&probes)
    }

    /// Whether a function is this shard's to report.
    pub(super) fn is_wanted(&self, function: &Function) -> bool {
        !function.is_incidental && self.shard.holds(function.rank)
    }

    fn is_all_executed(&self, probes: &Probes, noticed: &Noticed) -> bool {
        self.unsettled(noticed).into_iter().all(|index| self.is_executed(probes, index))
    }

    pub(super) fn is_executed(&self, probes: &Probes, function: usize) -> bool {
        self.subject.functions[function].crash.is_some_and(|id| probes.executes(id))
    }

    /// Whether another test might hold a function, or execute a line, that those so far do not.
    fn needs_more_tests(&self, probes: &Probes, noticed: &Noticed) -> bool {
        self.has_open_functions(probes, noticed) || !self.unexecuted(probes).is_empty()
    }

    fn has_open_functions(&self, probes: &Probes, noticed: &Noticed) -> bool {
        let may_be_held = |index| {
            self.constants(probes, index).next().is_some() || !self.is_executed(probes, index)
        };
        self.unsettled(noticed).into_iter().any(may_be_held)
    }

    /// The functions of this shard that can be knocked out, and that no test is known to hold.
    fn unsettled(&self, noticed: &Noticed) -> Vec<usize> {
        let all = self.subject.functions.iter().enumerate();
        let open = all.filter(|(at, it)| {
            self.is_wanted(it) && it.crash.is_some() && !noticed.holders.contains_key(at)
        });
        open.map(|(at, _)| at).collect()
    }

    /// A constant whose probe is never evaluated does not fit the function's type.
    pub(super) fn constants(
        &self,
        probes: &Probes,
        function: usize,
    ) -> impl Iterator<Item = &'a (AlterationId, String)> {
        self.subject.functions[function].constants.iter().filter(|(id, _)| probes.executes(*id))
    }

    /// Knocks many functions out at once. A test that fails, and has met only one of them, holds
    /// that one. Those that it would have called come next.
    fn knock_out_together(&mut self, probes: &Probes<'a>, noticed: &mut Noticed<'a>) -> Step {
        for baseline in &probes.baselines {
            // What runs outside every test, as at import, would be any failure's cause.
            let mut left_out: HashSet<AlterationId> = HashSet::new();
            for _ in 0..JOINT_ROUNDS {
                let first = |index: usize| Some((self.constants(probes, index).next()?.0, index));
                let mut functions: Vec<_> =
                    self.unsettled(noticed).into_iter().filter_map(first).collect();
                functions.retain(|(id, _)| {
                    !left_out.contains(id) && !baseline.known_to_execute(*id).is_empty()
                });
                if functions.len() < 2 {
                    break;
                }
                let on: Vec<AlterationId> = functions.iter().map(|(id, _)| *id).collect();
                let what = format!("{} knocked out", text::plural(on.len(), "function"));
                let tests = Some(most_telling(baseline, &on));
                let trial =
                    [Trial { what, on: on.clone(), baseline, tests, stops_at_failure: false }];
                let Some(Effect::NoticedBy(tests, run)) = self.try_affordable(&trial)?.pop() else {
                    break;
                };

                let before = left_out.len() + noticed.holders.len();
                left_out.extend(
                    on.iter().filter(|id| run.executed.get(id).is_some_and(|it| it.outside_tests)),
                );
                let (causes, functions) =
                    (only_causes(run, &on), HashMap::<_, _>::from_iter(functions));
                for test in
                    tests.into_iter().filter(|it| matches!(run.status(it), Status::Failed(_)))
                {
                    noticed.tests.extend(self.has_checked(test, run).then_some(&test.id));
                    if let Some(id) = causes.get(&test.id) {
                        noticed.holders.entry(functions[id]).or_default().push(test);
                    }
                }
                if left_out.len() + noticed.holders.len() == before {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Tries each constant of each of these functions by itself, until a test notices.
    fn knock_out_each(
        &mut self,
        probes: &Probes<'a>,
        noticed: &mut Noticed<'a>,
        functions: &[usize],
        with_all_tests: bool,
    ) -> Step<Misses> {
        let mut misses = Misses::new();
        for (nth, baseline) in
            (0..2).flat_map(|nth| probes.baselines.iter().map(move |it| (nth, it)))
        {
            let (mut indices, mut trials) = (Vec::new(), Vec::new());
            for index in functions.iter().copied().filter(|it| !noticed.holders.contains_key(it)) {
                let constant = self.constants(probes, index).nth(nth);
                let Some((id, shown)) = constant.filter(|(id, _)| baseline.executes(*id)) else {
                    continue;
                };
                misses.entry(index).or_insert(Miss::Unnoticed);
                let tests = baseline.likely_to_execute(*id).filter(|_| !with_all_tests);
                let asked = tests.as_ref().unwrap_or(&baseline.tests);
                if noticed
                    .missed_by
                    .get(id)
                    .is_none_or(|missed| !asked.iter().all(|it| missed.contains(&it.id)))
                {
                    let what = format!("{} with `{shown}`", self.subject.functions[index].name);
                    indices.push(index);
                    trials.push(Trial {
                        what,
                        on: vec![*id],
                        baseline,
                        tests,
                        stops_at_failure: true,
                    });
                }
            }
            for ((index, trial), effect) in
                indices.into_iter().zip(&trials).zip(self.try_affordable(&trials)?)
            {
                let miss = match effect {
                    Effect::NoticedBy(tests, _) => {
                        noticed.holders.insert(index, tests);
                        continue;
                    }
                    Effect::Unnoticed => {
                        let tests = trial.tests.as_ref().unwrap_or(&baseline.tests);
                        noticed
                            .missed_by
                            .entry(trial.on[0])
                            .or_default()
                            .extend(tests.iter().map(|it| &it.id));
                        continue;
                    }
                    Effect::NotSeen => Miss::NotSeen,
                    Effect::OutOfTime => Miss::OutOfTime,
                };
                misses.entry(index).and_modify(|worst| *worst = miss.max(*worst));
            }
        }
        misses.retain(|index, _| !noticed.holders.contains_key(index));
        Ok(misses)
    }

    /// A test that needs others before it fails in any short run, so it has noticed nothing. Takes
    /// back the functions that only such tests hold, apart from those in `proven`.
    fn without_steady_holder(
        &mut self,
        probes: &Probes<'a>,
        noticed: &mut Noticed<'a>,
        proven: &HashSet<usize>,
        candidates: &[Candidate],
    ) -> Step<Vec<usize>> {
        let steady: HashSet<&TestId> =
            candidates.iter().filter(|it| it.counts()).map(|it| &it.old.test.id).collect();
        let is_steady = |test: &&Test| !test.can_run_alone || steady.contains(&test.id);
        let doubted = noticed
            .holders
            .iter()
            .filter(|(at, tests)| !proven.contains(at) && !tests.iter().any(is_steady));
        let doubted: Vec<(usize, &TestId)> =
            doubted.map(|(at, tests)| (*at, &tests[0].id)).collect();
        let ids: HashSet<&TestId> = doubted.iter().map(|(_, id)| *id).collect();
        let mut unsteady = HashSet::new();
        for baseline in &probes.baselines {
            let tests: Vec<&Test> =
                baseline.tests.iter().copied().filter(|it| ids.contains(&it.id)).collect();
            if tests.is_empty() || tests.len() == baseline.tests.len() {
                continue;
            }
            let what = "the tests that noticed, alone".to_owned();
            let trial = [Trial {
                what,
                on: Vec::new(),
                baseline,
                tests: Some(tests.clone()),
                stops_at_failure: false,
            }];
            match self.try_all(&trial)?.remove(0) {
                Effect::Unnoticed => {}
                Effect::NoticedBy(failing, _) => unsteady.extend(failing.iter().map(|it| &it.id)),
                _ => unsteady.extend(tests.iter().map(|it| &it.id)),
            }
        }
        let mut functions: Vec<usize> =
            doubted.iter().filter(|(_, id)| unsteady.contains(id)).map(|(at, _)| *at).collect();
        functions.sort_unstable();
        functions.iter().for_each(|index| _ = noticed.holders.remove(index));
        Ok(functions)
    }

    /// A test may check what an earlier one had the function work out. One run of all tests, with
    /// every survivor knocked out at once, shows that none does. Otherwise each is tried with all.
    fn doubtful_survivors(&mut self, probes: &Probes<'a>, misses: &mut Misses) -> Step<Vec<usize>> {
        let with = |miss: Miss| {
            let mut functions: Vec<usize> =
                misses.iter().filter(|(_, it)| **it == miss).map(|(at, _)| *at).collect();
            functions.sort_unstable();
            functions
        };
        let (mut survivors, mut doubtful) = (with(Miss::Unnoticed), with(Miss::NotSeen));
        let first =
            |this: &Self, index: usize| this.constants(probes, index).next().map(|(id, _)| *id);
        survivors.retain(|index| {
            let is_partly_tried =
                |id| probes.baselines.iter().any(|it| it.likely_to_execute(id).is_some());
            first(self, *index).is_some_and(is_partly_tried)
        });
        let on: Vec<AlterationId> =
            survivors.iter().filter_map(|index| first(self, *index)).collect();
        let executing = probes.baselines.iter().filter(|it| on.iter().any(|id| it.executes(*id)));
        let what = "all tests, with what no test noticed";
        let trial = |baseline| Trial {
            what: what.to_owned(),
            on: on.clone(),
            baseline,
            tests: None,
            stops_at_failure: true,
        };
        let effects = self.try_affordable(&executing.map(trial).collect::<Vec<_>>())?;
        if !effects.iter().all(|it| matches!(it, Effect::Unnoticed)) {
            doubtful.extend(survivors);
        }
        Ok(doubtful)
    }
}

/// For each of these probes, a few tests that evaluate it and few of the others.
fn most_telling<'a>(baseline: &Baseline<'a>, on: &[AlterationId]) -> Vec<&'a Test> {
    let mut counts: HashMap<&TestId, usize> = HashMap::new();
    for test in on.iter().flat_map(|id| baseline.known_to_execute(*id)) {
        *counts.entry(&test.id).or_default() += 1;
    }
    let mut chosen = HashSet::new();
    for id in on {
        let mut own = baseline.known_to_execute(*id).to_vec();
        own.sort_by_cached_key(|test| counts[&test.id]);
        chosen.extend(own.iter().take(TESTS_EACH).map(|test| &test.id));
    }
    baseline.tests.iter().copied().filter(|test| chosen.contains(&test.id)).collect()
}
