//! Judges a change by experiment. It knows nothing of plans, and names no runner or language.
//!
//! The engine is two pure functions of a [`Subject`] and the [`Facts`] so far: `next` says which
//! [`Scenario`]s to run, and `verdict` what they have shown. A [`Lab`] does all the running.

mod engine;
mod facts;
mod lab;
mod result;
mod scenario;
mod subject;

use std::time::{Duration, Instant};

pub use engine::Outcome;
pub use facts::{Ending, Listing, Observation, Status, Test};
pub use lab::{Access, Setup};
pub use result::{
    FunctionProof, FunctionState, Gap, GapKind, MutantState, PackageTests, Proof, ProofVerdict,
    RequirementProof, RequirementState, TestPlace,
};
pub use scenario::{Code, Request, Scenario, Tests};
pub use subject::{Claim, EditedTests, Shard};

use self::engine::Budget;
use self::facts::Facts;
use self::lab::WorktreeLab;
use self::subject::Subject;
use crate::model::Result;
use crate::runners::TestResults;
use crate::workspace::CheckResult;

/// Runs scenarios. It is the only part of a proof that does I/O.
trait Lab {
    /// `None` when the deadline comes first.
    fn run(&mut self, request: &Request, deadline: Option<Instant>) -> Result<Option<Observation>>;
}

/// The experiments on one change.
pub struct Experiments<'a> {
    subject: Subject,
    facts: Facts,
    lab: WorktreeLab<'a>,
}

impl<'a> Experiments<'a> {
    /// Nothing runs yet, and no worktree is taken.
    pub fn new(setup: Setup<'a>) -> Self {
        let (mut subject, alterations) = Subject::of(setup.sides, setup.shard);
        let checks = subject.add_commands(setup.work, setup.checks, setup.plan_path);
        subject.edited_tests = setup.edited_tests.iter().map(|(it, _)| it.clone()).collect();
        Self { subject, facts: Facts::default(), lab: WorktreeLab::new(setup, checks, alterations) }
    }

    /// Takes in the result of each check on the change, where the caller has run them.
    pub fn take_in(&mut self, results: &[CheckResult]) -> Result<()> {
        for (command, result) in results.iter().enumerate() {
            self.facts.add(Scenario::change(command), self.lab.adopt(command, result)?);
        }
        Ok(())
    }

    /// Runs one scenario. Returns what came of it, the runner's own results and the output.
    pub fn run(&mut self, request: Request) -> Result<(Observation, Option<TestResults>, String)> {
        let (observation, result) = self.lab.run_afresh(&request, None)?;
        self.facts.add(request.scenario, observation.clone());
        let (tests, output) = result.map(|it| (it.tests, it.output)).unwrap_or_default();
        Ok((observation, tests, output))
    }

    /// Runs all that the engine asks for. `budget` bounds the knock-outs and mutants.
    pub fn conclude(&mut self, claim: Claim, budget: Duration) -> Result<Outcome> {
        gather(&self.subject, claim, &mut self.facts, &mut self.lab, budget)?;
        Ok(engine::verdict(&self.subject, &self.facts, claim))
    }
}

/// Adds to `facts` until the engine wants no more.
fn gather(
    subject: &Subject,
    claim: Claim,
    facts: &mut Facts,
    lab: &mut dyn Lab,
    mut budget: Duration,
) -> Result<()> {
    loop {
        let left = if budget.is_zero() { Budget::Spent } else { Budget::Left };
        let requests = engine::next(subject, facts, claim, left);
        if requests.is_empty() {
            return Ok(());
        }
        for request in requests {
            if facts.get(&request.scenario).is_some() || (request.is_optional && budget.is_zero()) {
                continue;
            }
            let start = Instant::now();
            let deadline = start.checked_add(budget).filter(|_| request.is_optional);
            match lab.run(&request, deadline)? {
                Some(observation) => facts.add(request.scenario, observation),
                None => budget = Duration::ZERO,
            }
            if request.is_optional {
                budget = budget.saturating_sub(start.elapsed());
            }
        }
    }
}
