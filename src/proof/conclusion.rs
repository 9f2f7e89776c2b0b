//! From what the experiments found to the verdict.

use super::sides::Sides;
use super::{Findings, FunctionState, Proof, ProofVerdict, Subject, requirements};
use crate::config::Require;
use crate::model::{Finding, Kind, Rule, Severity, text};
/// Sets the verdict, and adds what the policy has against work that is not proved.
pub fn draw(subject: Subject, sides: &Sides, found: &mut Findings) {
    let policy = subject.policy;
    let tests = &mut found.proof.tests;
    for names in
        [&mut tests.changed, &mut tests.broken, &mut tests.already_failing, &mut tests.flaky]
    {
        names.sort();
        names.dedup();
    }
    let is_unclear = |finding: &Finding| finding.rule == Rule::TrialUnclear;
    let is_refuted = found.findings.iter().any(|it| {
        it.blocks()
            && !is_unclear(it)
            && ![Rule::Unreached, Rule::Unchecked].iter().any(|rule| it.rule == *rule)
    });
    let is_claimed = policy.demands_evidence || policy.kind.is_some_and(Kind::needs_evidence);
    let standing =
        standing(&found.proof, sides.changes_code, is_claimed, sides.unparsed.is_empty());

    if !is_refuted && policy.proves {
        match standing {
            ProofVerdict::Unproved => object_to_unproved(subject, sides, found),
            // What a refactor or a chore requires, no test has to fail without.
            ProofVerdict::Proved if is_claimed || policy.kind.is_none() => {
                requirements::object_to_untested(subject, found);
            }
            _ => {}
        }
    }
    let waits = found.manual.iter().any(|item| item.attestation.is_none() && item.id != KIND);
    found.proof.verdict = if is_refuted {
        ProofVerdict::Refuted
    } else if found
        .findings
        .iter()
        .any(|it| it.blocks() && (is_unclear(it) || it.rule == Rule::RequirementUntested))
    {
        ProofVerdict::Unproved
    } else if waits {
        ProofVerdict::Waiting
    } else {
        standing
    };
}

/// The id under which a plan is asked for its kind.
pub const KIND: &str = "kind";

/// The verdict where nothing speaks against the work.
fn standing(
    proof: &Proof,
    changes_code: bool,
    is_claimed: bool,
    is_all_parsed: bool,
) -> ProofVerdict {
    let is_all_held = is_all_parsed
        && !proof.functions.is_empty()
        && proof.count(FunctionState::Checked) == proof.functions.len();
    if !proof.tests.now_passing.is_empty() {
        ProofVerdict::Proved
    } else if is_claimed {
        ProofVerdict::Unproved
    } else if !changes_code {
        ProofVerdict::NothingToProve
    } else if is_all_held && matches!(proof.kind, None | Some(Kind::Refactor)) {
        ProofVerdict::Proved
    } else {
        ProofVerdict::Unproved
    }
}

fn object_to_unproved(subject: Subject, sides: &Sides, found: &mut Findings) {
    let policy = subject.policy;
    if !found.proof.complete {
        let finding =
            Finding::new(Rule::TrialUnclear, "the budget ran out before anything was proved");
        let finding = finding.suggest("give it more time, with --budget or `budget` under [proof]");
        // The budget is only to blame if some test had yet to be tried against a knock-out.
        if found.has_undecided_tests || !policy.needs_evidence() {
            found.add(policy, finding.with_severity(Severity::Medium));
        }
    }
    // What alfred could not find out stops work that needs evidence, and is not laid at its door.
    let unclear = found.findings.iter_mut().filter(|it| it.rule == Rule::TrialUnclear);
    let mut is_unclear = false;
    for finding in unclear {
        is_unclear = true;
        if policy.needs_evidence() {
            finding.severity = Severity::High;
        }
    }
    if !is_unclear {
        let finding = no_evidence(sides, &found.proof);
        let warning = finding.clone().with_severity(Severity::Medium);
        found.add(policy, if policy.needs_evidence() { finding } else { warning });
    }
    if policy.plan.is_some()
        && policy.kind.is_none()
        && !policy.needs_evidence()
        && policy.require() != Require::Nothing
    {
        let question =
            "This work needs no proof; else give the plan a `kind:`, such as feature or chore";
        found.manual.push(subject.question(KIND, question));
    }
}

fn no_evidence(sides: &Sides, proof: &Proof) -> Finding {
    let tests = &proof.tests;
    let mut issue = if !sides.changes_code {
        "no code has changed, so nothing can show new behaviour".to_owned()
    } else if !tests.shallow.is_empty() {
        let names = text::listed(&tests.shallow);
        format!(
            "the tests need the new names, and check nothing that the new code does\nthese still pass when a changed function returns a constant: {names}"
        )
    } else {
        "no test fails without this change".to_owned()
    };
    if !tests.flaky.is_empty() {
        issue += &format!(
            "\nflaky, or passing only after other tests, and so no evidence: {}",
            text::listed(&tests.flaky)
        );
    }
    let finding = Finding::new(Rule::ProvesNothing, issue);
    let names: Vec<String> = proof.functions.iter().map(|it| format!("`{}`", it.name)).collect();
    match proof.kind {
        Some(Kind::Refactor | Kind::Removal | Kind::Chore) => finding.suggest(format!(
            "a {} needs no such test, so this only says that nothing was shown",
            proof.kind.unwrap_or(Kind::Chore)
        )),
        _ if !sides.changes_code => {
            finding.suggest("do the work, with a test that fails without it")
        }
        _ if names.is_empty() => finding,
        _ => finding.suggest(format!(
            "add a test that fails without the change, and checks what {} {}",
            text::listed(&names),
            if names.len() == 1 { "does" } else { "do" }
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::FunctionProof;

    #[test]
    fn the_verdict_follows_the_kind_the_evidence_and_the_functions() {
        use FunctionState::*;
        use ProofVerdict::*;
        for (kind, has_evidence, changes_code, states, verdict) in [
            (Some(Kind::Fix), true, true, &[Unreached][..], Proved),
            (Some(Kind::Feature), false, true, &[Checked], Unproved),
            (Some(Kind::Feature), false, false, &[], Unproved),
            (Some(Kind::Refactor), false, true, &[Checked, Checked], Proved),
            (Some(Kind::Refactor), false, true, &[Checked, Unknown], Unproved),
            (None, false, true, &[Checked], Proved),
            (None, false, true, &[Unchecked], Unproved),
            (None, false, true, &[], Unproved),
            (None, false, false, &[], NothingToProve),
            (Some(Kind::Chore), false, false, &[], NothingToProve),
            (Some(Kind::Chore), false, true, &[Checked], Unproved),
        ] {
            let mut proof = Proof { kind, ..Proof::default() };
            proof.tests.now_passing.extend(has_evidence.then(String::new));
            for state in states.iter().copied() {
                let (file, name) = Default::default();
                proof.functions.push(FunctionProof {
                    file,
                    name,
                    line: 1,
                    last_line: 1,
                    state,
                    held_by: vec![],
                    reason: None,
                });
            }
            let is_claimed = kind.is_some_and(Kind::needs_evidence);
            assert_eq!(
                standing(&proof, changes_code, is_claimed, true),
                verdict,
                "{kind:?} {states:?}"
            );
        }
    }
}
