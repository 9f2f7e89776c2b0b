//! The labs of one proof. With `--jobs` there are several, each with a worktree of its own.

use std::sync::Arc;
use std::time::Instant;

use super::facts_file::FactsFile;
use super::scope::Scope;
use super::{Setup, WorktreeLab};
use crate::check::Check;
use crate::model::{Event, Result};
use crate::proof::engine::FirstResult;
use crate::proof::facts::Observation;
use crate::proof::gather::Lab;
use crate::proof::scenario::{Request, Scenario};
use crate::proof::subject::{Alterations, LeftOut};

const RESULTS_SHOWN: usize = 8;

/// The first lab runs whatever runs alone, and the others learn from it.
pub struct Labs<'a> {
    labs: Vec<WorktreeLab<'a>>,
    /// Where each new fact goes.
    pub file: Option<FactsFile>,
}

impl<'a> Labs<'a> {
    /// `checks` are what each command runs.
    pub fn new(setup: Setup<'a>, checks: Vec<Check>, alterations: Alterations<'a>) -> Result<Self> {
        let scope = Arc::new(Scope::new(setup)?);
        let lab = |_| WorktreeLab::new(setup, checks.clone(), alterations.clone(), scope.clone());
        let mut labs: Vec<_> = (0..setup.effort.jobs.max(1)).map(lab).collect();
        labs[0].borrow_as_before(scope.history.borrowed.iter())?;
        Ok(Self { labs, file: None })
    }

    /// The one that runs whatever runs alone.
    pub fn first(&mut self) -> &mut WorktreeLab<'a> {
        &mut self.labs[0]
    }

    /// Whether there are new or edited tests to run first, in a suite that is not known to be quick.
    pub fn wants_first_look(&self) -> bool {
        let WorktreeLab { setup, scope, .. } = &self.labs[0];
        scope.may_be_slow()
            && !setup.effort.is_quick
            && !setup.sides.new_and_edited_tests().is_empty()
    }

    /// `None` without `--quick`.
    pub fn left_out(&self) -> Option<LeftOut> {
        self.labs[0].scope.left_out.clone()
    }
}

impl Lab for Labs<'_> {
    fn run(&mut self, request: &Request, deadline: Option<Instant>) -> Result<Option<Observation>> {
        self.first().run(request, deadline)
    }

    fn run_side_by_side(
        &mut self,
        requests: &[Request],
        deadline: Option<Instant>,
    ) -> Result<Vec<Option<Observation>>> {
        let (first, others) = self.labs.split_first_mut().expect("there is a first lab");
        others.iter_mut().for_each(|lab| lab.learn_from(first));
        std::thread::scope(|scope| {
            let labs = self.labs.iter_mut().zip(requests);
            let threads: Vec<_> = labs
                .map(|(lab, request)| scope.spawn(move || lab.run(request, deadline)))
                .collect();
            Vec::from_iter(threads.into_iter().map(crate::model::join)).into_iter().collect()
        })
    }

    fn has_started_over(&mut self) -> bool {
        std::mem::take(&mut self.first().has_started_over)
    }

    fn keep(&mut self, scenario: &Scenario, observation: &Observation) -> Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        file.add(scenario, observation, self.labs[0].observer.results_of(scenario, observation))
    }

    fn show(&mut self, results: &[FirstResult]) {
        let ctx = self.first().setup.ctx;
        for (index, FirstResult { test, outcome }) in results.iter().enumerate() {
            let (test, outcome) = (test.clone(), (*outcome).to_owned());
            ctx.emit(Event::TestTried { test, outcome, is_detail: index >= RESULTS_SHOWN });
        }
    }
}

impl WorktreeLab<'_> {
    fn learn_from(&mut self, first: &Self) {
        self.observer.learn_from(&first.observer);
        self.instrumenter.learn_from(&first.instrumenter);
        self.borrowing = first.borrowing.clone();
        self.builders.clone_from(&first.builders);
        self.self_sufficient.clone_from(&first.self_sufficient);
    }
}
