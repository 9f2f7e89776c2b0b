//! Which steps may start now.

use std::collections::HashMap;
use std::fmt;

use crate::model::PathSet;
use crate::plan::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum StepState {
    Open,
    Running,
    Finished,
}

/// Why a step does not start.
#[derive(Debug, PartialEq)]
pub enum Hold<'a> {
    Manual,
    After(&'a str),
    /// It, or the running step, names no files.
    UnknownFiles(&'a str),
    Shared(&'a str, &'a str),
    Overlap(&'a str, &'a str),
    Jobs,
}

impl fmt::Display for Hold<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Manual => write!(f, "a person's step"),
            Self::After(id) => write!(f, "comes after {id}"),
            Self::UnknownFiles(id) => write!(f, "{id} names no files, so it runs alone"),
            Self::Shared(id, file) => write!(f, "{id} owns the shared {file}, so it runs alone"),
            Self::Overlap(id, file) => write!(f, "overlaps with {id} in {file}"),
            Self::Jobs => write!(f, "all jobs are taken"),
        }
    }
}

/// The steps of one plan, as they wait, run and finish.
pub struct Schedule<'a> {
    steps: &'a [Step],
    index: HashMap<&'a str, usize>,
    states: Vec<StepState>,
    running: Vec<usize>,
    shared: PathSet,
    jobs: usize,
}

impl<'a> Schedule<'a> {
    /// A schedule in which the `finished` steps are over already.
    pub fn new(steps: &'a [Step], finished: &[bool], shared: PathSet, jobs: usize) -> Self {
        let states = finished
            .iter()
            .map(|finished| if *finished { StepState::Finished } else { StepState::Open })
            .collect();
        let index = steps.iter().enumerate().map(|(at, step)| (step.id.as_str(), at)).collect();
        Self { steps, index, states, running: Vec::new(), shared, jobs }
    }

    /// The indexes of the steps that are over.
    pub fn finished(&self) -> Vec<usize> {
        (0..self.steps.len()).filter(|at| self.states[*at] == StepState::Finished).collect()
    }

    /// Why the step at this index cannot start now.
    pub fn hold(&self, at: usize) -> Option<Hold<'a>> {
        let step = &self.steps[at];
        let is_open = |id: &&String| {
            self.index.get(id.as_str()).is_none_or(|at| self.states[*at] != StepState::Finished)
        };
        let beside = || self.running.iter().find_map(|other| self.clash(step, &self.steps[*other]));
        let own = step
            .after
            .iter()
            .find(is_open)
            .map(|id| Hold::After(id))
            .or(step.manual.then_some(Hold::Manual));
        own.or_else(beside).or((self.running.len() >= self.jobs).then_some(Hold::Jobs))
    }

    fn clash(&self, step: &'a Step, running: &'a Step) -> Option<Hold<'a>> {
        let alone = |step: &'a Step| match step.files.overlap(&self.shared) {
            Some(file) => Some(Hold::Shared(&step.id, file)),
            None => step.files.is_empty().then_some(Hold::UnknownFiles(&step.id)),
        };
        alone(step)
            .or_else(|| alone(running))
            .or_else(|| Some(Hold::Overlap(&running.id, step.files.overlap(&running.files)?)))
    }

    /// The first step that is free, which now counts as running.
    pub fn start_next(&mut self) -> Option<usize> {
        let at = self
            .open()
            .take_while(|_| self.running.len() < self.jobs)
            .find(|at| self.hold(*at).is_none())?;
        self.states[at] = StepState::Running;
        self.running.push(at);
        Some(at)
    }

    /// A step that is not `finished` is open again.
    pub fn end(&mut self, at: usize, finished: bool) {
        self.states[at] = if finished { StepState::Finished } else { StepState::Open };
        self.running.retain(|running| *running != at);
    }

    /// The indices of the steps that are neither running nor finished.
    pub fn open(&self) -> impl Iterator<Item = usize> {
        (0..self.steps.len()).filter(|at| self.states[*at] == StepState::Open)
    }

    /// The indices of the steps that are running.
    pub fn running(&self) -> &[usize] {
        &self.running
    }
}
