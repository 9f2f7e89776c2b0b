//! Settles each changed function and each mutant, in as few runs as will do.

use std::collections::HashSet;

use super::MutantState;
use super::evidence::{Candidate, Standing, settle};
use super::lab::Lab;
use super::probes::{Attempt, Control, Probed};
use super::reach::ProbeId;
use super::run::Witness;
use super::sides::ChangedSource;
use crate::lang::{Alteration, Target};
use crate::model::{Result, text};

/// How many tests each function brings to a run that knocks out several.
const TESTS_EACH: usize = 25;

/// One changed function, and what is known of it so far.
pub struct Function<'a> {
    pub source: &'a ChangedSource,
    pub target: &'a Target,
    pub crash: Option<ProbeId>,
    pub constants: Vec<(ProbeId, &'a Alteration)>,
    /// It is this shard's to report.
    pub is_wanted: bool,
    pub progress: Progress,
}

/// How far a function has been settled.
pub enum Progress {
    Open,
    /// These witnesses fail when it returns a constant.
    Held(Vec<Witness>),
    /// No test that is known to reach it notices.
    Survived,
    Unchecked,
    Unreached,
    Unknown(&'static str),
}

/// Why a function was not tried.
pub const OUT_OF_TIME: &str = "the budget ran out";
/// Why the runs say nothing of a function.
pub const NOT_FAITHFUL: &str = "the tests do not all pass with probes in the code";

/// Runs the knock-outs and mutants in one copy.
pub struct Trials<'a, 'l> {
    pub lab: &'l mut Lab<'a>,
    pub probed: Probed<'a>,
}

impl Function<'_> {
    /// Whether it is still this shard's to settle.
    fn is_due(&self) -> bool {
        self.is_wanted && matches!(self.progress, Progress::Open)
    }
    fn describe(&self, alteration: &Alteration) -> String {
        format!("{} with `{}`", self.target.name, alteration.shown)
    }
}

impl Trials<'_, '_> {
    /// Settles the functions, and the candidates that only lacked a name. As a rule the evidence
    /// holds all that has changed, and then no other test has to run.
    pub fn settle_all(
        &mut self,
        functions: &mut [Function],
        candidates: &mut [Candidate],
    ) -> Result<()> {
        let is_reached = |it: &Function| it.crash.is_some_and(|id| self.probed.is_reached(id));
        if self.probed.controls.is_empty()
            || functions.iter().any(|it| it.is_due() && !is_reached(it))
        {
            self.probed.ask_all(self.lab)?;
        }
        self.knock_out_together(functions, candidates)?;
        self.weigh(functions, candidates)?;
        if !self.probed.has_asked_all {
            for function in functions.iter_mut().filter(|it| it.is_due()) {
                let progress = self.knock_out(function, false)?;
                if matches!(progress, Progress::Held(_)) || function.constants.is_empty() {
                    function.progress = progress;
                }
            }
            if functions.iter().any(Function::is_due) {
                self.probed.ask_all(self.lab)?;
                self.knock_out_together(functions, candidates)?;
            }
        }
        for function in functions.iter_mut().filter(|it| it.is_due()) {
            function.progress = self.knock_out(function, false)?;
        }
        self.check_holders(functions, candidates)?;
        self.check_survivors(functions)
    }

    /// Settles what the controls settle.
    fn look_up(&self, function: &mut Function) {
        let (probed, Some(crash)) = (&self.probed, function.crash) else { return };
        // A constant whose probe is never evaluated does not fit the type.
        function.constants.retain(|(id, _)| !probed.refused.contains(id) && probed.is_reached(*id));
        function.progress = if probed.is_reached(crash) {
            Progress::Open
        } else if probed.ran_out_of_time {
            Progress::Unknown(OUT_OF_TIME)
        } else if probed.refused.contains(&crash) {
            Progress::Unknown("its knock-out does not build")
        } else if probed.is_faithful() || !probed.has_asked_all {
            Progress::Unreached
        } else {
            Progress::Unknown(NOT_FAITHFUL)
        };
    }

    /// Knocks many functions out at once. A test that fails, and has met only one of them, holds
    /// that one. Those that it would have called come next.
    fn knock_out_together(
        &mut self,
        functions: &mut [Function],
        candidates: &mut [Candidate],
    ) -> Result<()> {
        for function in functions.iter_mut().filter(|it| matches!(it.progress, Progress::Open)) {
            self.look_up(function);
        }
        let checks: Vec<usize> = self.probed.controls.iter().map(|it| it.check).collect();
        for check in checks {
            // What runs outside every test, as at import, would be any failure's cause.
            let mut left_out: Vec<ProbeId> = Vec::new();
            while let Some(control) = self.probed.control(check) {
                let due = functions.iter().filter(|it| it.is_due());
                let mut on: Vec<ProbeId> =
                    due.filter_map(|it| Some(it.constants.first()?.0)).collect();
                on.retain(|id| {
                    !left_out.contains(id) && control.known_to_reach(*id).next().is_some()
                });
                if on.len() < 2 {
                    break;
                }
                let (what, witnesses) = (
                    format!("{} knocked out", text::plural(on.len(), "function")),
                    choose(control, &on, candidates),
                );
                let Attempt::NoticedBy(noticing, reach) =
                    self.probed.attempt(self.lab, &what, &on, &witnesses, true)?
                else {
                    break;
                };
                promote(candidates, &noticing, Standing::Evidence);
                let before = left_out.len();
                left_out.extend(on.iter().filter(|id| reach.is_shared(**id)));
                for function in functions.iter_mut().filter(|it| it.is_due()) {
                    let Some((id, _)) = function.constants.first() else { continue };
                    let own =
                        noticing.iter().filter(|it| reach.only_cause(&on, &it.name) == Some(*id));
                    let own: Vec<Witness> = own.cloned().collect();
                    if !own.is_empty() {
                        left_out.push(*id);
                        function.progress = Progress::Held(own);
                    }
                }
                if left_out.len() == before {
                    break;
                }
            }
        }
        Ok(())
    }

    /// A candidate that only lacked a name is evidence once it notices a constant.
    fn weigh(&mut self, functions: &mut [Function], candidates: &mut [Candidate]) -> Result<()> {
        let is_reached =
            |it: &&mut Function| matches!(it.progress, Progress::Open | Progress::Held(_));
        for function in functions.iter_mut().filter(is_reached) {
            for (id, constant) in function.constants.clone() {
                let noticing = self.try_pending(
                    &function.describe(constant),
                    id,
                    candidates,
                    Standing::Evidence,
                )?;
                if !noticing.is_empty() {
                    function.progress = Progress::Held(noticing);
                }
            }
        }
        // Where no constant fits, that a test runs the function is all that can be learnt.
        for function in functions.iter().filter(|it| it.constants.is_empty()) {
            if let (Some(id), Some(crash)) = (function.crash, &function.target.crash) {
                self.try_pending(&function.describe(crash), id, candidates, Standing::Weak)?;
            }
        }
        let could_be_noticed = functions.iter().any(|function| match function.progress {
            Progress::Unknown(_) => false,
            Progress::Unreached => !function.target.is_incidental,
            _ => !function.target.is_incidental || !function.constants.is_empty(),
        });
        if !self.probed.ran_out_of_time {
            settle(candidates, if could_be_noticed { Standing::Shallow } else { Standing::Weak });
        }
        Ok(())
    }

    /// Runs the undecided candidates that get to a probe. Those that notice get `standing`.
    fn try_pending(
        &mut self,
        what: &str,
        id: ProbeId,
        candidates: &mut [Candidate],
        standing: Standing,
    ) -> Result<Vec<Witness>> {
        let mut all = Vec::new();
        for mut witnesses in self.reaching(id) {
            let is_pending = |it: &Candidate, name: &str| {
                it.standing == Standing::LackedName && it.witness.name == name
            };
            witnesses.retain(|witness| candidates.iter().any(|it| is_pending(it, &witness.name)));
            let noticing = match self.probed.attempt(self.lab, what, &[id], &witnesses, true)? {
                Attempt::NoticedBy(noticing, _) => noticing,
                Attempt::Hung => witnesses,
                _ => continue,
            };
            promote(candidates, &noticing, standing);
            all.extend(noticing);
        }
        Ok(all)
    }

    /// For each check that gets to a probe, the witnesses that are likely to.
    fn reaching(&self, id: ProbeId) -> Vec<Vec<Witness>> {
        let each = self.probed.controls.iter().map(|control| control.reaching(id));
        each.filter(|witnesses| !witnesses.is_empty()).collect()
    }

    /// The same, with every witness of those checks.
    fn everything_reaching(&self, ids: &[ProbeId]) -> Vec<Vec<Witness>> {
        let controls = self.probed.controls.iter();
        let reaching =
            controls.filter(|control| ids.iter().any(|id| !control.reaching(*id).is_empty()));
        reaching.map(|control| control.witnesses.clone()).collect()
    }

    /// Tries one set of alterations on each group of witnesses, until one notices.
    fn attempt(
        &mut self,
        what: &str,
        on: &[ProbeId],
        groups: Vec<Vec<Witness>>,
    ) -> Result<Attempt> {
        let mut outcome = Attempt::NotTried;
        for witnesses in groups {
            match self.probed.attempt(self.lab, what, on, &witnesses, false)? {
                Attempt::NotTried => {}
                Attempt::Unnoticed => outcome = Attempt::Unnoticed,
                decisive => return Ok(decisive),
            }
        }
        Ok(outcome)
    }

    fn knock_out(&mut self, function: &Function, with_all_tests: bool) -> Result<Progress> {
        let mut progress = Progress::Unknown("no constant fits its return type");
        for (id, constant) in &function.constants {
            let groups =
                if with_all_tests { self.everything_reaching(&[*id]) } else { self.reaching(*id) };
            progress = match self.attempt(&function.describe(constant), &[*id], groups)? {
                Attempt::NoticedBy(witnesses, _) => return Ok(Progress::Held(witnesses)),
                Attempt::Hung => return Ok(Progress::Held(Vec::new())),
                Attempt::OutOfTime => return Ok(Progress::Unknown(OUT_OF_TIME)),
                Attempt::NotTried if with_all_tests => {
                    return Ok(Progress::Unknown("the command did not run the code again"));
                }
                Attempt::NotTried => return self.knock_out(function, true),
                Attempt::Unnoticed if !self.probed.is_faithful() => Progress::Unknown(NOT_FAITHFUL),
                Attempt::Unnoticed if with_all_tests || self.is_run_whole(*id) => {
                    Progress::Unchecked
                }
                Attempt::Unnoticed => Progress::Survived,
            };
        }
        Ok(progress)
    }

    fn is_run_whole(&self, id: ProbeId) -> bool {
        let count = |groups: Vec<Vec<Witness>>| groups.iter().map(Vec::len).sum::<usize>();
        count(self.reaching(id)) == count(self.everything_reaching(&[id]))
    }

    /// A test that needs others before it fails in any short run, so it has noticed nothing.
    fn check_holders(
        &mut self,
        functions: &mut [Function],
        candidates: &[Candidate],
    ) -> Result<()> {
        let is_confirmed =
            |name: &str| candidates.iter().any(|it| it.counts() && it.witness.name == name);
        let mut holders: Vec<Witness> = Vec::new();
        for function in functions.iter().filter(|it| it.is_wanted) {
            if let Progress::Held(witnesses) = &function.progress
                && !witnesses.iter().any(|it| !it.can_run_alone() || is_confirmed(&it.name))
            {
                holders.extend(witnesses.first().cloned());
            }
        }
        holders.sort_by(|a, b| (a.check, &a.name).cmp(&(b.check, &b.name)));
        holders.dedup_by(|a, b| a.name == b.name);
        for group in holders.chunk_by(|a, b| a.check == b.check) {
            let what = "the tests that noticed, alone";
            let Attempt::NoticedBy(failing, _) =
                self.probed.attempt(self.lab, what, &[], group, true)?
            else {
                continue;
            };
            for function in functions.iter_mut() {
                if let Progress::Held(witnesses) = &function.progress
                    && witnesses
                        .first()
                        .is_some_and(|first| failing.iter().any(|it| it.name == first.name))
                {
                    function.progress = self.knock_out(function, true)?;
                }
            }
        }
        Ok(())
    }

    /// A test may check what an earlier one had the function work out. One run of all tests, with
    /// every survivor knocked out at once, shows that none does.
    fn check_survivors(&mut self, functions: &mut [Function]) -> Result<()> {
        let mut survivors: Vec<&mut Function> =
            functions.iter_mut().filter(|it| matches!(it.progress, Progress::Survived)).collect();
        let ids: Vec<ProbeId> = survivors.iter().map(|function| function.constants[0].0).collect();
        if ids.is_empty() {
            return Ok(());
        }
        let together = self.attempt(
            "all tests, with what no test noticed",
            &ids,
            self.everything_reaching(&ids),
        )?;
        for function in &mut survivors {
            function.progress = match together {
                Attempt::Unnoticed => Progress::Unchecked,
                _ => self.knock_out(function, true)?,
            };
        }
        Ok(())
    }

    /// Whether the tests that reach a mutant notice it.
    pub fn mutate(&mut self, id: ProbeId, path: &str, mutant: &Alteration) -> Result<MutantState> {
        if !self.probed.is_reached(id) {
            let is_known = self.probed.is_faithful() && !self.probed.refused.contains(&id);
            return Ok(if is_known { MutantState::Unreached } else { MutantState::Unknown });
        }
        let what = format!("{path}:{} with `{}`", mutant.line, mutant.shown);
        Ok(match self.attempt(&what, &[id], self.reaching(id))? {
            Attempt::NoticedBy(..) => MutantState::Caught,
            Attempt::Hung => MutantState::TimedOut,
            Attempt::Unnoticed if self.probed.is_faithful() => MutantState::Missed,
            _ => MutantState::Unknown,
        })
    }
}

/// The evidence, and for each of these probes a few tests that reach it and few of the others.
fn choose(control: &Control, on: &[ProbeId], candidates: &[Candidate]) -> Vec<Witness> {
    let standing = candidates.iter().filter(|it| it.is_standing());
    let mut chosen: HashSet<&String> = standing.map(|it| &it.witness.name).collect();
    for id in on {
        let mut own: Vec<&Witness> = control.known_to_reach(*id).collect();
        own.sort_by_cached_key(|it| {
            on.iter().filter(|id| control.reach.is_by(**id, &it.name)).count()
        });
        chosen.extend(own.iter().take(TESTS_EACH).map(|it| &it.name));
    }
    control.witnesses.iter().filter(|it| chosen.contains(&it.name)).cloned().collect()
}

/// Gives this standing to the undecided candidates that have noticed a knock-out.
fn promote(candidates: &mut [Candidate], noticing: &[Witness], standing: Standing) {
    let names: HashSet<&String> = noticing.iter().map(|it| &it.name).collect();
    for candidate in candidates.iter_mut().filter(|it| it.standing == Standing::LackedName) {
        if names.contains(&candidate.witness.name) {
            candidate.standing = standing;
        }
    }
}
