//! The fourth experiment: which tests pass now, and do not with the old code?

use std::rc::Rc;

use super::Findings;
use super::access::Access;
use super::controls;
use super::lab::{Lab, Trial};
use super::probes::Probed;
use super::run::{Run, Witness, tests_of};
use super::sides::{Edits, is_result_of};
use crate::check::uses::Use;
use crate::model::{Finding, Result, Rule, Severity, text};
use crate::runners::{self, TestResult, TestStatus};

const WHAT: &str = "the new tests on the old code";
/// How many more runs a test gets that draws on chance or on the clock.
const REPEATS_OF_RANDOM: usize = 4;

/// Something that passes now, and did not with the old code.
pub struct Candidate {
    pub witness: Witness,
    pub standing: Standing,
}

/// What a candidate is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Evidence,
    /// It only lacked a name before, and has yet to notice a knock-out.
    LackedName,
    /// The same, where nothing can be knocked out. It counts.
    Weak,
    /// It notices no knock-out.
    Shallow,
    /// It passes and fails on one tree, or passes only after other tests.
    Flaky,
    /// It could not be run again in a copy, or in the sandbox.
    Unconfirmed,
}

impl Candidate {
    /// Whether it speaks for the change.
    pub fn counts(&self) -> bool {
        matches!(self.standing, Standing::Evidence | Standing::Weak)
    }

    /// Whether it does, or still may.
    pub fn is_standing(&self) -> bool {
        self.counts() || self.standing == Standing::LackedName
    }
}

/// Runs the new tests on the old code.
pub fn candidates(lab: &mut Lab, found: &mut Findings) -> Result<Vec<Candidate>> {
    let mut all: Vec<Candidate> = Vec::new();
    for check in lab.telling_checks() {
        let mut passing = lab.now[check].witnesses(check, lab.check(check));
        passing.retain(|witness| !all.iter().any(|known| known.witness.name == witness.name));
        if passing.is_empty() {
            continue;
        }
        let base = lab.base(check)?;
        let may_differ = |witness: &Witness| match &witness.test {
            Some(test) => lab.sides.may_affect(test),
            // A linter that objects to the new tests beside the old code says nothing of the change.
            None => lab.sides.changes_tests() && lab.use_of(check) == Use::Runs,
        };
        passing.retain(|witness| !base.passes(witness) || may_differ(witness));
        if passing.is_empty() {
            continue;
        }
        if !lab.can_run(&lab.sides.old_code) {
            lab.hindrances.add("whether any test fails without the change".into());
            continue;
        }
        let trial = Trial { what: WHAT, check, only: tests_of(&passing), ..Trial::default() };
        let is_the_base = lab.sides.old_code == lab.base_edits();
        let old =
            if is_the_base { lab.fresh_base(check)? } else { lab.run(&lab.sides.old_code, trial)? };
        if old.timed_out {
            let issue = format!("with the old code a command gave no answer\n{}", old.account);
            found.add(
                lab.subject.policy,
                Finding::new(Rule::TrialUnclear, issue).with_severity(Severity::Medium),
            );
            continue;
        }
        let mut own = Vec::new();
        for witness in passing {
            let standing = standing_of(lab, &witness, &old, &base);
            own.extend(standing.map(|standing| Candidate { witness, standing }));
        }
        let again = must_fail_again(lab, check, &mut own)?;
        let failed = Vec::from_iter(own.iter().filter(|it| it.is_standing()).map(|it| &it.witness));
        let run = controls::narrowest(&old, again.as_deref(), &failed);
        let refused = controls::refused_tests(lab, &lab.sides.old_code, run, &failed)?;
        leave_to_the_sandbox(lab, own.iter_mut().filter(|it| refused.contains(&it.witness.name)));
        all.extend(own);
    }
    Ok(all)
}

/// For candidates that the sandbox may have made fail.
fn leave_to_the_sandbox<'a>(
    lab: &mut Lab,
    candidates: impl IntoIterator<Item = &'a mut Candidate>,
) {
    let mut names = Vec::new();
    for candidate in candidates {
        candidate.standing = Standing::Unconfirmed;
        names.push(&candidate.witness.name);
    }
    lab.hindrances.add(match names[..] {
        [] => return,
        [name] => format!("whether {name} needs the change"),
        [first, ..] => format!("whether {} tests need the change, such as {first}", names.len()),
    });
}

fn standing_of(lab: &Lab, witness: &Witness, old: &Run, base: &Run) -> Option<Standing> {
    let Some(test) = &witness.test else {
        let lacked_name = match lab.use_of(witness.check) {
            Use::Searches => true,
            Use::Inspects => false,
            Use::Runs => runners::says_name_is_missing(&old.output),
        };
        let standing = if lacked_name { Standing::LackedName } else { Standing::Evidence };
        return (!old.passed).then_some(standing);
    };
    match old.find(&test.name) {
        Some(was) if was.status == TestStatus::Passed => None,
        Some(was)
            if was.status == TestStatus::Failed
                && !runners::says_name_is_missing(&was.reason)
                && !only_asks_for_names(lab, test) =>
        {
            Some(Standing::Evidence)
        }
        None if old.passed && old.named().is_none() => None,
        // One missing name takes a whole file or crate down, with tests that this change has no part in.
        _ if !lab.sides.writes(test) && passed_before(test, base) => None,
        _ => Some(Standing::LackedName),
    }
}

/// Whether all that a test asserts is that something exists. It then fails as for a wrong result.
fn only_asks_for_names(lab: &Lab, test: &TestResult) -> bool {
    let asks = crate::regex!(
        r#"^(?:assert |\S*assertTrue\()\\?(?:hasattr|(?:method|function|class|property)_exists)\(|^\S*\(typeof [\w.]+\W+(?:toBe\(|toEqual\()?"function""#
    );
    let mut cases = lab.sides.facts.iter().flat_map(|file| &file.after.tests.cases);
    cases.any(|case| {
        is_result_of(test, case)
            && !case.assertions.is_empty()
            && case.assertions.iter().all(|assertion| asks.is_match(&assertion.text))
    })
}

/// Under its name, or under another if it has only moved.
fn passed_before(test: &TestResult, base: &Run) -> bool {
    match base.status(&test.name) {
        Some(status) => status == TestStatus::Passed,
        None => {
            !test.title.is_empty()
                && base.with_status(TestStatus::Passed).any(|it| it.title == test.title)
        }
    }
}

/// A flaky test may have failed on the old code by chance. Returns the last repeat.
fn must_fail_again(
    lab: &mut Lab,
    check: usize,
    candidates: &mut [Candidate],
) -> Result<Option<Rc<Run>>> {
    let mut last = None;
    for _ in 0..repeats(lab, candidates) {
        let compared = candidates.iter().filter(|it| it.standing == Standing::Evidence);
        let compared: Vec<&Witness> = compared.map(|it| &it.witness).collect();
        if compared.is_empty() || lab.use_of(check) != Use::Runs {
            break;
        }
        let trial = Trial {
            what: WHAT,
            check,
            only: tests_of(compared),
            is_detail: true,
            ..Trial::default()
        };
        let again = lab.run(&lab.sides.old_code, trial)?;
        for candidate in candidates.iter_mut().filter(|it| it.standing == Standing::Evidence) {
            if again.passes(&candidate.witness) {
                candidate.standing = Standing::Flaky;
            }
        }
        last = Some(again);
    }
    Ok(last)
}

fn repeats(lab: &Lab, candidates: &[Candidate]) -> usize {
    let chance =
        crate::regex!(r"(?i)\b(?:u?random|rand\w*|uuid\w*|time_ns|now|getpid|SystemTime)\b");
    let tests = tests_of(candidates.iter().filter(|it| it.is_standing()).map(|it| &it.witness));
    let mut cases = lab.sides.facts.iter().flat_map(|file| &file.after.tests.cases);
    let is_random = cases
        .any(|case| chance.is_match(&case.body) && tests.iter().any(|it| is_result_of(it, case)));
    if is_random { 1 + REPEATS_OF_RANDOM } else { 1 }
}

/// Runs the candidates without the other tests, where they have to pass too. `probed` may have
/// done that already.
pub fn confirm(
    lab: &mut Lab,
    probed: Option<&Probed>,
    candidates: &mut [Candidate],
    found: &mut Findings,
) -> Result<()> {
    for check in lab.telling_checks() {
        let mut own: Vec<&mut Candidate> = candidates
            .iter_mut()
            .filter(|it| it.witness.check == check && it.is_standing())
            .collect();
        if own.is_empty() {
            continue;
        }
        let only = tests_of(own.iter().map(|it| &it.witness));
        let alone =
            Trial { what: "the evidence alone", check, only, is_detail: true, ..Trial::default() };
        if let Some(control) = probed.and_then(|probed| probed.control(check)) {
            own.retain(|candidate| !control.run.passes(&candidate.witness));
        }
        // One that fails with the probes may be reading the source, in which they stand.
        if !own.is_empty() {
            // Only a test that passes in the sandbox says anything by failing there.
            let needs_sandbox = |lab: &Lab, it: &Candidate| {
                lab.confines(&lab.sides.old_code) || (probed.is_some() && !it.counts())
            };
            let is_confined = matches!(lab.access, Access::Confined { .. })
                && own.iter().any(|it| needs_sandbox(lab, it));
            let as_written = lab.run(&Edits::new(), Trial { is_confined, ..alone.clone() })?;
            own.retain(|candidate| !as_written.passes(&candidate.witness));
            if is_confined && !own.is_empty() {
                let outside = lab.run(&Edits::new(), alone.clone())?;
                let mut lost: Vec<_> =
                    own.extract_if(.., |it| outside.passes(&it.witness)).collect();
                lost.retain(|it| needs_sandbox(lab, it));
                if !lost.is_empty() {
                    lab.hindrances.add_control(&as_written);
                }
                leave_to_the_sandbox(lab, lost);
            }
            demote(lab, check, own, found)?;
        }
        for _ in 1..repeats(lab, candidates) {
            let again = lab.run(&Edits::new(), alone.clone())?;
            for candidate in candidates.iter_mut().filter(|it| it.witness.check == check) {
                if candidate.is_standing() && !again.passes(&candidate.witness) {
                    candidate.standing = Standing::Flaky;
                }
            }
        }
    }
    Ok(())
}

/// For candidates that did not pass alone: that is their fault if they pass with the others.
fn demote(
    lab: &mut Lab,
    check: usize,
    failed: Vec<&mut Candidate>,
    found: &mut Findings,
) -> Result<()> {
    if failed.is_empty() {
        return Ok(());
    }
    let whole = lab.change_in_copy(check)?;
    let mut lost = Vec::new();
    for candidate in failed {
        if whole.passes(&candidate.witness) {
            candidate.standing = Standing::Flaky;
        } else {
            candidate.standing = Standing::Unconfirmed;
            lost.push(&candidate.witness.name);
        }
    }
    if !lost.is_empty() {
        let issue = format!(
            "in a clean copy these fail even with the change: {}\n{}",
            text::listed(lost),
            whole.account
        );
        found.add(
            lab.subject.policy,
            Finding::new(Rule::TrialUnclear, issue).with_severity(Severity::Medium),
        );
    }
    Ok(())
}

/// Gives every candidate that is still undecided this standing.
pub fn settle(candidates: &mut [Candidate], standing: Standing) {
    for candidate in candidates.iter_mut().filter(|it| it.standing == Standing::LackedName) {
        candidate.standing = standing;
    }
}

/// Puts each candidate's name in its list.
pub fn list(candidates: &[Candidate], found: &mut Findings) {
    found.has_undecided_tests = candidates.iter().any(|it| it.standing == Standing::LackedName);
    let tests = &mut found.proof.tests;
    for candidate in candidates {
        let name = &candidate.witness.name;
        if candidate.counts() {
            tests.now_passing.push(name.clone());
        }
        match candidate.standing {
            Standing::Weak => tests.weak.push(name.clone()),
            Standing::Shallow => tests.shallow.push(name.clone()),
            Standing::Flaky => tests.flaky.push(name.clone()),
            _ => {}
        }
    }
}
