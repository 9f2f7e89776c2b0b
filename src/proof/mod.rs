//! Judges a change by experiment. It knows nothing of plans, and names no runner or language.
//!
//! The engine is two pure functions of a [`Subject`] and the [`Facts`] so far: `next` says which
//! [`Scenario`]s to run, and `verdict` what they have shown. A [`gather::Lab`] does all the running.

mod challenge;
mod engine;
mod facts;
mod gather;
mod lab;
mod result;
mod scenario;
mod subject;

use std::time::Duration;

pub use challenge::{Challenge, DropReason, DroppedTest, ShownTest};
pub use engine::Outcome;
pub use facts::{Ending, Listing, Observation, Test};
pub use lab::{Access, Places, Setup};
pub use result::{
    FunctionProof, FunctionState, Gap, GapKind, MutantState, PackageTests, Proof, ProofVerdict,
    RequirementProof, RequirementState, TestPlace,
};
pub use scenario::{Code, Limit, Request, Scenario, Tests};
pub use subject::{Claim, EditedTests, Effort, Shard};

use self::facts::Facts;
use self::gather::gather;
use self::lab::{FactsFile, Labs};
use self::subject::Subject;
use crate::model::{Ctx, Result};
use crate::runners::Choice;
use crate::sides::Edits;
use crate::workspace::CheckResult;

/// The experiments on one change.
pub struct Experiments<'a> {
    ctx: &'a Ctx,
    subject: Subject,
    facts: Facts,
    labs: Labs<'a>,
}

impl<'a> Experiments<'a> {
    /// Nothing runs yet, and no worktree is taken.
    pub fn new(setup: Setup<'a>) -> Result<Self> {
        let (mut subject, alterations) = Subject::of(setup.sides, setup.effort);
        let checks = subject.add_commands(setup.work, setup.checks, setup.plan_path);
        subject.edited_tests = setup.edited_tests.iter().map(|(it, _)| it.clone()).collect();
        let labs = Labs::new(setup, checks, alterations)?;
        (subject.wants_first_look, subject.left_out) = (labs.wants_first_look(), labs.left_out());
        Ok(Self { ctx: setup.ctx, subject, facts: Facts::default(), labs })
    }

    /// Takes in the result of each check on the change, where the caller has run them.
    pub fn take_in(&mut self, results: &[CheckResult]) -> Result<()> {
        for (command, result) in results.iter().enumerate() {
            self.facts.add(Scenario::change(command), self.labs.first().adopt(command, result)?);
        }
        Ok(())
    }

    /// Takes in what earlier runs have left in these places, and adds each new fact to the first.
    pub fn share_facts(&mut self, places: &Places) -> Result<()> {
        let (file, kept) = FactsFile::open(
            places,
            self.labs.first().facts_key(&self.subject),
            self.subject.effort.shard,
        )?;
        self.subject.effort.shared_among =
            kept.iter().map(|it| it.shards).max().filter(|it| *it > 1);
        self.subject.effort.is_unlimited |= self.subject.effort.shared_among.is_some();
        if !kept.is_empty() {
            self.ctx.note(format!(
                "going on from {} of this change",
                crate::model::text::plural(kept.len(), "earlier run")
            ));
        }
        for fact in kept {
            self.labs.first().recall(&fact)?;
            self.facts.add(fact.scenario, fact.observation);
        }
        self.labs.file = Some(file);
        Ok(())
    }

    /// Runs one scenario.
    pub fn run(&mut self, request: Request) -> Result<Observation> {
        let (observation, _) = self.labs.first().run_afresh(&request, None)?;
        self.facts.add(request.scenario, observation.clone());
        Ok(observation)
    }

    /// Runs some tests with `more` written over a scenario's tree. There is no result where that may not run.
    pub fn run_with(
        &mut self,
        request: &Request,
        more: &Edits,
        only: &Choice,
    ) -> Result<(Observation, Option<CheckResult>)> {
        let (command, lab) = (request.scenario.command, self.labs.first());
        let ran = lab.run_with(request, more, only)?;
        if !lab.wants_a_plain_run(&request.scenario, &ran.0) {
            return Ok(ran);
        }
        self.run(Scenario::change(command).step("the project's own tests, to see what they need"))?;
        self.labs.first().remember(&self.subject, &self.facts)?;
        self.labs.first().run_with(request, more, only)
    }

    /// How often a command has run, apart from [`Self::run_with`].
    pub fn runs(&self) -> usize {
        self.facts.runs()
    }

    /// How long a whole run of a command has taken in an earlier proof.
    pub fn usual_millis(&mut self, command: usize) -> Option<u64> {
        self.labs.first().usual_millis(command)
    }

    /// Runs all that the engine asks for. `budget` bounds the knock-outs, mutants and reverts.
    pub fn conclude(&mut self, claim: Claim, budget: Duration) -> Result<Outcome> {
        let is_finished = gather(&self.subject, claim, &mut self.facts, &mut self.labs, budget)?;
        let outcome = self.so_far(claim)?;
        if let Some(file) = self.labs.file.take().filter(|_| is_finished) {
            file.finish(outcome.proof.verdict < ProofVerdict::Inconclusive)?;
        }
        Ok(outcome)
    }

    /// What is known, also after [`Self::conclude`] was stopped.
    pub fn so_far(&mut self, claim: Claim) -> Result<Outcome> {
        self.labs.first().remember(&self.subject, &self.facts)?;
        Ok(engine::verdict(&self.subject, &self.facts, claim))
    }

    /// Whether something failed on the change itself, which the user may have stopped alfred to mend.
    pub fn has_seen_a_failure(&self) -> bool {
        let is_the_change =
            |it: &Scenario| (it.code, it.tests, &it.altered) == (Code::New, Tests::New, &None);
        self.facts.iter().any(|(scenario, run)| is_the_change(scenario) && !run.passed())
    }

    /// Keeps the next run from going on from these facts, unless the user has named their file.
    pub fn forget(&mut self) -> Result<()> {
        self.labs.file.take().map_or(Ok(()), |file| file.finish(false))
    }
}
