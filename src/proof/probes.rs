//! A copy of the change with every knock-out and mutant written in, each behind a probe. It is built
//! once. A run with none switched on shows which tests reach what; after that some are switched on.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::Subject;
use super::lab::{Lab, Trial};
use super::reach::{ProbeId, Reach};
use super::run::{Run, Witness, tests_of};
use super::sides::{Edit, Edits};
use crate::check::uses::Use;
use crate::lang::{Alteration, Instrumented, Source};
use crate::model::Result;
use crate::runners::{TestResult, TestStatus};
use crate::sys::files;
use crate::sys::sandbox::Refusal;
use crate::sys::scratch_dir::ScratchDir;

/// A compiler reports its errors in phases, and each round drops those of one.
const BUILD_ROUNDS: usize = 4;
/// An altered run hangs when it takes this much longer than three plain ones.
const HANG_MARGIN: Duration = Duration::from_secs(5);

/// The alterations to write in, by their ids: each with the index of its file among the sources.
pub type Alterations<'a> = Vec<(usize, &'a Alteration)>;

/// The copy, and what its runs have shown.
pub struct Probed<'a> {
    pub tree: Edits,
    /// For the checks that work on it.
    pub controls: Vec<Control>,
    /// The alterations that did not build.
    pub refused: HashSet<ProbeId>,
    /// All tests have been asked what they reach, and not only the evidence.
    pub has_asked_all: bool,
    pub ran_out_of_time: bool,
    /// What the sandbox refused the controls in which a test no longer passed.
    pub refusals: BTreeSet<Refusal>,
    alterations: Alterations<'a>,
    /// The checks that run the code.
    checks: Vec<usize>,
    /// Each test that has passed with just this alteration on.
    unnoticed: HashSet<(ProbeId, String)>,
    dir: tempfile::TempDir,
    deadline: Instant,
}

/// One check's run with nothing switched on.
pub struct Control {
    pub check: usize,
    pub run: Rc<Run>,
    /// What was asked for, and passes in it.
    pub witnesses: Vec<Witness>,
    pub reach: Reach,
    /// It ran all of the check's tests.
    is_whole: bool,
    /// Something that passes on the change does not pass here.
    has_lost_some: bool,
}

/// What came of a run with alterations switched on.
pub enum Attempt {
    NoticedBy(Vec<Witness>, Reach),
    Hung,
    Unnoticed,
    /// The altered code never ran, as when a build tool answers from its cache.
    NotTried,
    OutOfTime,
}

impl<'a> Probed<'a> {
    /// Starts the budget's clock. Nothing is written or run yet.
    pub fn new(lab: &Lab, alterations: Alterations<'a>, budget: Duration) -> Result<Self> {
        let mut checks = lab.telling_checks();
        checks.retain(|at| {
            lab.use_of(*at) == Use::Runs && !lab.now[*at].witnesses(*at, lab.check(*at)).is_empty()
        });
        Ok(Self {
            tree: Edits::new(),
            controls: Vec::new(),
            refused: HashSet::new(),
            has_asked_all: false,
            ran_out_of_time: false,
            refusals: BTreeSet::new(),
            alterations,
            checks,
            unnoticed: HashSet::new(),
            dir: files::temp_dir()?,
            deadline: Instant::now() + budget.min(Duration::from_secs(u32::MAX.into())),
        })
    }

    /// Learns what these witnesses reach, by running them without the other tests.
    pub fn ask(&mut self, lab: &mut Lab, witnesses: &[Witness]) -> Result<()> {
        self.build(lab, Some(witnesses))?;
        self.has_asked_all = self.checks.iter().all(|check| self.whole_control(*check).is_some());
        Ok(())
    }

    /// Learns what every test reaches.
    pub fn ask_all(&mut self, lab: &mut Lab) -> Result<()> {
        if !std::mem::replace(&mut self.has_asked_all, true) {
            self.build(lab, None)?;
        }
        Ok(())
    }

    /// Whether every test that passes on the change passes here too, so that one which reaches
    /// nothing here does not there.
    pub fn is_faithful(&self) -> bool {
        self.checks.iter().all(|at| self.whole_control(*at).is_some_and(|it| !it.has_lost_some))
    }

    /// Whether any test gets to this probe.
    pub fn is_reached(&self, id: ProbeId) -> bool {
        self.controls.iter().any(|control| control.reach.has(id))
    }

    /// A check's run with nothing switched on, if it works here.
    pub fn control(&self, check: usize) -> Option<&Control> {
        self.controls.iter().find(|control| control.check == check)
    }

    fn whole_control(&self, check: usize) -> Option<&Control> {
        self.control(check).filter(|control| control.is_whole)
    }

    /// Writes the alterations in, drops those that do not build, and runs the controls.
    fn build(&mut self, lab: &mut Lab, chosen: Option<&[Witness]>) -> Result<()> {
        for round in 1..=BUILD_ROUNDS {
            let (files, known) = (self.instrument(lab), self.refused.len());
            for check in self.checks.clone() {
                let own = chosen.into_iter().flatten().filter(|it| it.check == check);
                let own: Vec<Witness> = own.cloned().collect();
                if self.whole_control(check).is_some() || (chosen.is_some() && own.is_empty()) {
                    continue;
                }
                let Some(output) = self.run_control(lab, check, own)? else { continue };
                for (path, file) in files.iter().filter(|_| round < BUILD_ROUNDS) {
                    self.refused.extend(file.refused(path, &output));
                }
            }
            if self.refused.len() == known {
                break;
            }
            self.controls.clear();
        }
        Ok(())
    }

    fn instrument<'l>(&mut self, lab: &Lab<'l>) -> Vec<(&'l str, Instrumented)> {
        let Subject { repo, .. } = lab.subject;
        let mut files = Vec::new();
        self.tree.clear();
        for (index, file) in lab.sides.sources.iter().enumerate() {
            let all = self.alterations.iter().enumerate();
            let own = all.filter(|(id, (at, _))| *at == index && !self.refused.contains(id));
            let own: Vec<(ProbeId, &Alteration)> =
                own.map(|(id, (_, alteration))| (id, *alteration)).collect();
            if !own.is_empty()
                && let Ok(source) = Source::parse(&file.path, &file.content, &repo.test_side)
            {
                let instrumented = source.instrument(&own, self.dir.path());
                self.tree.insert(file.path.as_str().into(), Edit::Write(instrumented.text.clone()));
                files.push((file.path.as_str(), instrumented));
            }
        }
        files
    }

    /// Runs the chosen witnesses, or all if there are none or their runner cannot choose. Gives the
    /// run's output if something that passes on the change does not pass here.
    fn run_control(
        &mut self,
        lab: &mut Lab,
        check: usize,
        chosen: Vec<Witness>,
    ) -> Result<Option<String>> {
        let all = lab.now[check].witnesses(check, lab.check(check));
        let is_whole = chosen.is_empty()
            || chosen.len() == all.len()
            || !chosen.iter().all(Witness::can_run_alone);
        let (what, only, asked) = if is_whole {
            ("which tests reach the changed code", Vec::new(), all)
        } else {
            ("what the evidence reaches", tests_of(&chosen), chosen)
        };
        let limit = lab.subject.repo.config.verify.timeout.0;
        let trial = Trial { what, check, only, ..Trial::default() };
        let Some((run, reach)) = self.run(lab, &[], trial, limit)? else { return Ok(None) };
        let (witnesses, mut lost): (Vec<Witness>, Vec<Witness>) =
            asked.into_iter().partition(|it| run.passes(it));
        if is_whole && !witnesses.is_empty() && !lost.is_empty() {
            // A flaky test has still reached what it reaches.
            let (what, only) = ("what failed, again", tests_of(&lost));
            let again = Trial { what, check, only, is_detail: true, ..Trial::default() };
            if let Some((again, _)) = self.run(lab, &[], again, limit)? {
                lost.retain(|witness| !again.passes(witness));
            }
        }
        let has_lost_some = !lost.is_empty();
        self.refusals.extend(run.refused.iter().filter(|_| has_lost_some).cloned());
        let output = has_lost_some.then(|| run.output.clone());
        self.controls.retain(|control| control.check != check);
        if !witnesses.is_empty() {
            self.controls.push(Control { check, run, witnesses, reach, is_whole, has_lost_some });
        }
        Ok(output)
    }

    /// `None` when the budget ends first.
    fn run(
        &mut self,
        lab: &mut Lab,
        on: &[ProbeId],
        trial: Trial,
        limit: Duration,
    ) -> Result<Option<(Rc<Run>, Reach)>> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            self.ran_out_of_time = true;
            return Ok(None);
        }
        self.switch(on)?;
        let (timeout, also_writable) = (Some(limit.min(left)), Some(self.dir.path().to_owned()));
        let run = lab.run(&self.tree, Trial { timeout, also_writable, ..trial })?;
        let log = files::read(&self.dir.path().join("hits"), 256 * files::MIB)?.unwrap_or_default();
        self.switch(&[])?;
        if run.timed_out && run.stopped_for.is_none() && left < limit {
            self.ran_out_of_time = true;
            return Ok(None);
        }
        let reach = Reach::read(&log, run.all());
        Ok(Some((run, reach)))
    }

    fn switch(&self, on: &[ProbeId]) -> Result<()> {
        let ids: Vec<String> = on.iter().map(ToString::to_string).collect();
        let dir = ScratchDir::open(self.dir.path())?;
        dir.write("on".as_ref(), ids.join(" "))?;
        dir.write("hits".as_ref(), "")
    }

    /// Runs some witnesses of one control with these alterations on. With `all`, it does not stop
    /// at the first that fails.
    pub fn attempt(
        &mut self,
        lab: &mut Lab,
        what: &str,
        on: &[ProbeId],
        witnesses: &[Witness],
        all: bool,
    ) -> Result<Attempt> {
        let Some(control) = witnesses.first().and_then(|first| self.control(first.check)) else {
            return Ok(Attempt::NotTried);
        };
        if let [id] = *on
            && witnesses.iter().all(|it| self.unnoticed.contains(&(id, it.name.clone())))
        {
            return Ok(Attempt::Unnoticed);
        }
        let plain = control.run.clone();
        // An old failure would end the run before it got to the others.
        let stops_early = !all && plain.passed;
        let is_whole = control.is_whole && witnesses.len() == control.witnesses.len();
        let only = if is_whole { Vec::new() } else { tests_of(witnesses) };
        let trial = Trial {
            what,
            check: control.check,
            only,
            stops_early,
            is_detail: true,
            ..Trial::default()
        };
        let limit = Duration::from_millis(plain.millis) * 3 + HANG_MARGIN;
        let Some((run, reach)) = self.run(lab, on, trial, limit)? else {
            return Ok(Attempt::OutOfTime);
        };

        if !on.is_empty() && !on.iter().any(|id| reach.has(*id)) {
            return Ok(Attempt::NotTried);
        }
        let noticing = noticing(&run, &plain, witnesses);
        if !noticing.is_empty() {
            return Ok(Attempt::NoticedBy(noticing, reach));
        }
        if run.timed_out {
            return Ok(Attempt::Hung);
        }
        if let [id] = *on {
            self.unnoticed.extend(witnesses.iter().map(|it| (id, it.name.clone())));
        }
        Ok(Attempt::Unnoticed)
    }
}

/// What passes in the plain run, and fails in the altered one.
fn noticing(altered: &Run, plain: &Run, asked: &[Witness]) -> Vec<Witness> {
    let failed = |test: &TestResult| altered.status(&test.name) == Some(TestStatus::Failed);
    let mut noticing: Vec<Witness> = altered
        .with_status(TestStatus::Failed)
        .filter(|test| plain.status(&test.name) == Some(TestStatus::Passed))
        .map(|test| Witness::test(asked[0].check, test))
        .collect();
    // A crash, or a file that no longer loads, leaves tests without a result of their own.
    let broke_off = altered.named().is_none()
        || altered.is_cut_short()
        || altered.unloaded().len() > plain.unloaded().len();
    if !altered.passed && !altered.timed_out && broke_off {
        let rest =
            asked.iter().filter(|it| !altered.passes(it) && !it.test.as_ref().is_some_and(failed));
        noticing.extend(rest.cloned());
    }
    noticing
}

impl Control {
    /// The witnesses that are known to get to a probe.
    pub fn known_to_reach(&self, id: ProbeId) -> impl Iterator<Item = &Witness> {
        self.witnesses.iter().filter(move |witness| self.reach.is_by(id, &witness.name))
    }

    /// The witnesses that are likely to. That only saves time: where it misses one, a run of them
    /// all follows.
    pub fn reaching(&self, id: ProbeId) -> Vec<Witness> {
        let known: Vec<Witness> = self.known_to_reach(id).cloned().collect();
        if known.is_empty() && self.reach.has(id) { self.witnesses.clone() } else { known }
    }
}
