//! Decides what to run, and what it has shown. Nothing here does I/O.
//!
//! [`next`] and [`verdict`] go through the same steps. Each step looks its scenarios up in the facts,
//! and the first that finds one missing stops the rest. `next` returns what was missing; `verdict`
//! calls the change inconclusive. So a verdict cannot rest on a run that did not happen.
//!
//! | | Code | Tests | Asks | Module |
//! |---|---|---|---|---|
//! | 1 | old | old | What passed before? | |
//! | 2 | new | new | Did the tests really run, and pass? | `first_look`, `suites`, `failures`, `missing_tests` |
//! | 3 | new | old | Were tests bent to fit? | `old_tests`, `edit_scopes`, `expectations` |
//! | 4 | old | new | Does the change do something that a test sees? | `evidence`, `other_tests` |
//! | 5 | altered | new | Do the tests hold the new code? | `probes`, `knock_outs`, `weighing`, `marks` |
//! | 6 | a hunk reverted | new | Does a test miss it? | `reverts` |

mod allowance;
mod conclusion;
mod controls;
mod edit_scopes;
mod evidence;
mod expectations;
mod failures;
mod first_look;
mod function_states;
mod hindrance;
mod knock_outs;
mod left_out;
mod marks;
mod missing_tests;
mod mutants;
mod old_functions;
mod old_tests;
mod other_tests;
mod probes;
mod reach;
mod retry;
mod reverts;
mod suites;
#[cfg(test)]
mod tests;
mod weighing;

use std::collections::HashMap;

pub use conclusion::Outcome;
pub use first_look::FirstResult;

use self::hindrance::Hindrances;
use self::suites::Suite;
use super::facts::{Facts, Listing, Observation, Source, Test};
use super::result::{Gap, GapKind, ProofVerdict};
use super::scenario::{CommandId, Request, Scenario};
use super::subject::{Claim, Shard, Subject};
use crate::model::{Finding, Kind, Rule, Severity};
use crate::runners::TestId;

/// Whether there is time for more knock-outs and mutants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    Left,
    Spent,
}

/// The scenarios to run now. With none, the facts are complete.
pub fn next(subject: &Subject, facts: &Facts, claim: Claim, budget: Budget) -> Vec<Request> {
    Analysis::of(subject, facts, claim, budget).wanted
}

/// What the facts show.
pub fn verdict(subject: &Subject, facts: &Facts, claim: Claim) -> Outcome {
    Analysis::of(subject, facts, claim, Budget::Spent).into_outcome()
}

/// How the new and edited tests do on both sides, once that is known.
pub fn first_results(subject: &Subject, facts: &Facts) -> Vec<FirstResult> {
    let mut analysis = Analysis::new(subject, facts, Claim::default(), Budget::Spent);
    let _ = analysis.look_first();
    analysis.first_results
}

/// A step needs a scenario that has not run.
struct Pending;

type Step<T = ()> = Result<T, Pending>;

/// One pass over the facts.
struct Analysis<'a> {
    subject: &'a Subject,
    facts: &'a Facts,
    claim: Claim,
    budget: Budget,
    /// No cached run and no guess stands in for a run.
    is_thorough: bool,
    /// The share of the knock-outs that is being judged.
    shard: Shard,
    wanted: Vec<Request>,
    first_results: Vec<FirstResult>,
    /// Each command's run on the change.
    suites: Vec<Suite<'a>>,
    /// The tests that have passed in the sandbox with few or no others, and the run in which.
    passed_confined: HashMap<&'a TestId, &'a Observation>,
    hindrances: Hindrances,
    /// The commands in which tests that pass did not once the probes were in.
    lost_tests_in: Vec<CommandId>,
    /// Something kept a test from showing whether it is evidence.
    is_evidence_unknown: bool,
    /// A refactor has tests whose result is known on only one side.
    has_untried_tests: bool,
    /// Some tests that the change leaves as they were do not load on the old code.
    has_unloaded_old_tests: bool,
    /// Each test that passes on the change was seen to pass on the old code, or those near the change were.
    passes_on_old_code: Option<other_tests::Tried>,
    out: Outcome,
}

impl<'a> Analysis<'a> {
    fn new(subject: &'a Subject, facts: &'a Facts, claim: Claim, budget: Budget) -> Self {
        Self {
            subject,
            facts,
            claim,
            budget,
            is_thorough: false,
            shard: if subject.effort.is_quick { Shard::EMPTY } else { subject.effort.shard },
            wanted: Vec::new(),
            first_results: Vec::new(),
            suites: Vec::new(),
            passed_confined: HashMap::new(),
            hindrances: Hindrances::default(),
            lost_tests_in: Vec::new(),
            is_evidence_unknown: false,
            has_untried_tests: false,
            has_unloaded_old_tests: false,
            passes_on_old_code: None,
            out: Outcome::new(claim),
        }
    }

    /// Shortcuts may find evidence. Only a pass without them may say that there is none.
    fn of(subject: &'a Subject, facts: &'a Facts, claim: Claim, budget: Budget) -> Self {
        let pass = |is_thorough| {
            let mut analysis = Self { is_thorough, ..Self::new(subject, facts, claim, budget) };
            let is_finished = analysis.run_experiments().is_ok();
            (analysis, is_finished)
        };
        let (quick, is_finished) = pass(false);
        let has_no_evidence = quick.out.provisional == ProofVerdict::Unproved
            && claim.kind != Some(Kind::Refactor)
            && !quick.is_refuted();
        if is_finished && has_no_evidence { pass(true).0 } else { quick }
    }

    fn run_experiments(&mut self) -> Step {
        self.look_first()?;
        self.run_suites()?;
        self.check_suites()?;
        if self.out.findings.iter().any(Finding::blocks) {
            return Ok(());
        }
        self.check_missing_tests()?;
        if self.is_inconclusive() {
            return Ok(());
        }
        let old_tests = self.try_old_tests()?;
        let mut candidates = self.find_candidates()?;
        let probes = self.probe_candidates(&candidates)?;
        self.confirm(&mut candidates, &probes)?;
        let changed = self.confirm_old_failures(old_tests)?;
        self.report_changed_results(&changed, &candidates);
        if self.is_refuted() || self.is_inconclusive() {
            self.list_evidence(&candidates);
            return Ok(());
        }
        if !(self.is_evidence_unknown && self.claim.kind == Some(Kind::Refactor)) {
            self.knock_out(&probes, &mut candidates)?;
        }
        self.check_clean_copy()?;
        self.list_evidence(&candidates);
        self.question_expectations(&changed, &candidates);
        self.conclude();
        self.try_reverts()
    }

    /// What came of a scenario.
    fn ask(&mut self, request: Request) -> Step<&'a Observation> {
        self.facts.get(&request.scenario).ok_or_else(|| {
            self.wanted.push(request);
            Pending
        })
    }

    /// The same for scenarios that are left out when the budget is spent.
    fn ask_within_budget(&mut self, requests: Vec<Request>) -> Step<Vec<Option<&'a Observation>>> {
        let found: Vec<_> = requests.iter().map(|it| self.facts.get(&it.scenario)).collect();
        let missing = requests.into_iter().zip(&found).filter(|(_, run)| run.is_none());
        let missing: Vec<_> = missing.map(|(it, _)| Request { is_optional: true, ..it }).collect();
        if !missing.is_empty() && self.budget == Budget::Left {
            self.wanted.extend(missing);
            return Err(Pending);
        }
        self.out.proof.complete &= missing.is_empty();
        Ok(found)
    }

    /// A command on the base, which may be cached or inferred.
    fn base(&mut self, command: CommandId) -> Step<&'a Observation> {
        let base = self.ask(Scenario::base(command).step("the base"))?;
        if self.is_thorough && base.listing != Listing::Complete {
            return self.fresh_base(command);
        }
        Ok(base)
    }

    /// A command on the base, in which at least these tests have really run.
    fn base_of<'t>(
        &mut self,
        command: CommandId,
        tests: impl IntoIterator<Item = &'t Test>,
    ) -> Step<&'a Observation> {
        let base = self.base(command)?;
        if tests.into_iter().all(|it| base.has_observed(it)) {
            Ok(base)
        } else {
            self.fresh_base(command)
        }
    }

    /// A whole run of a command on the base. Call it before blaming the change.
    fn fresh_base(&mut self, command: CommandId) -> Step<&'a Observation> {
        self.in_copy(Scenario::base(command), "the base")
    }

    /// A command on the change in alfred's copy, where every other tree runs.
    fn change_in_copy(&mut self, command: CommandId) -> Step<&'a Observation> {
        self.in_copy(Scenario::change(command), "the change")
    }

    fn in_copy(&mut self, scenario: Scenario, what: &str) -> Step<&'a Observation> {
        let first = self.ask(scenario.clone().step(what))?;
        if first.source == Source::Copy {
            Ok(first)
        } else {
            self.ask(scenario.attempt(1).step(what))
        }
    }

    fn add(&mut self, finding: Finding) {
        self.out.findings.push(finding);
    }

    /// Notes something unknown whose answer could have stopped the change.
    fn cannot_tell(&mut self, issue: impl AsRef<str>) {
        self.add(Finding::new(Rule::TrialUnclear, issue));
    }

    /// Notes why a test could not show whether it is evidence. That matters only if no other is.
    fn cannot_tell_evidence(&mut self, issue: impl AsRef<str>) {
        self.is_evidence_unknown = true;
        self.add(Finding::new(Rule::TrialUnclear, issue).with_severity(Severity::Medium));
    }

    /// Notes tests that should have run, and that no experiment looked at.
    fn not_run(&mut self, file: Option<&String>, reason: String) {
        self.out.skipped.push(reason.clone());
        self.out.proof.gaps.push(Gap { file: file.cloned(), ..Gap::new(GapKind::NotRun, reason) });
    }

    fn is_inconclusive(&self) -> bool {
        self.out.findings.iter().any(|it| it.blocks() && it.rule == Rule::TrialUnclear)
    }

    /// Whether a finding stands that no setting can waive.
    fn is_refuted(&self) -> bool {
        let is_final = |it: &Finding| {
            [Rule::TestBroken, Rule::ConditionFailed, Rule::NoTestsRan, Rule::BehaviourChanged]
                .iter()
                .any(|rule| it.rule == *rule)
        };
        self.out.findings.iter().any(|it| it.blocks() && is_final(it))
    }
}
