//! Holds each claim that a test shows a requirement against what the experiments found.

use super::{Case, Judged};
use crate::config::Require;
use crate::model::{Rule, Severity, text};
use crate::policy::Policy;
use crate::proof::{Outcome, RequirementProof, RequirementState, Test, TestPlace};
use crate::sides::Sides;

/// A tie holds if the test that it names is evidence.
pub fn tie(policy: &Policy, sides: &Sides, outcome: &Outcome, found: &mut Judged) {
    for requirement in &policy.requirements {
        let mut proof = RequirementProof {
            id: requirement.id.clone(),
            text: requirement.text.clone(),
            tests: Vec::new(),
            state: RequirementState::Untested,
            places: Vec::new(),
            rejected: Vec::new(),
        };
        for tie in &requirement.tests {
            let evidence = found.proof.tests.now_passing.iter();
            let named: Vec<&String> = evidence.filter(|name| names(tie, name)).collect();
            if named.is_empty() {
                proof.rejected.push(format!("`{tie}` {}", why_not(tie, &outcome.tests, found)));
            }
            for name in named {
                if !proof.tests.contains(name) {
                    proof.tests.push(name.clone());
                }
            }
        }
        if !proof.tests.is_empty() {
            proof.state = RequirementState::Proved;
        }
        for test in outcome.evidence.iter().filter(|test| proof.tests.contains(&test.name)) {
            // Only a test in a file that the change touches has been parsed.
            let sources = test.sources.iter().filter_map(|it| sides.written[*it].after.as_ref());
            proof.places.extend(sources.map(|it| TestPlace {
                file: it.file.clone(),
                line: *it.lines.start(),
                last_line: *it.lines.end(),
            }));
        }
        proof.places.sort();
        proof.places.dedup();
        found.proof.requirements.push(proof);
    }
}

/// Whether somebody's words mean this test: its whole name or the end of it, with any parameters.
/// They may also put the file before a name that its runner gives without.
fn names(tie: &str, test: &str) -> bool {
    let ends_in = |long: &str, short: &str, marks: &[&str]| {
        let rest = long.strip_suffix(short);
        rest.is_some_and(|rest| rest.is_empty() || marks.iter().any(|mark| rest.ends_with(mark)))
    };
    let stem = test.split('[').next().unwrap_or(test);
    // What alfred adds to tell two tests of one name apart.
    let bare = crate::regex!(r" \((?:#\d+|[^ ()]+\.\w+)\)$").replace(test, "");
    [test, stem, &bare].iter().any(|name| {
        ends_in(name, tie, &[":", "/", ".", "> ", "› "]) || ends_in(tie, name, &["::", " > "])
    })
}

fn why_not(tie: &str, ran: &[Test], found: &Judged) -> &'static str {
    let is_among = |tests: &[String]| tests.iter().any(|name| names(tie, name));
    let tests = &found.proof.tests;
    if is_among(&tests.shallow) {
        "checks nothing that the new code does"
    } else if is_among(&tests.flaky) {
        "is flaky, or passes only after other tests"
    } else if is_among(&tests.broken) || is_among(&tests.already_failing) {
        "fails"
    } else if !ran.iter().any(|test| names(tie, &test.name)) {
        "is no test that ran"
    } else if found.findings.iter().any(crate::model::Finding::blocks) || !found.proof.complete {
        "was not tried on the old code"
    } else {
        "passes without the change too, or is skipped"
    }
}

/// Lists each requirement that has no test. Under `require = "requirements"` that blocks, until a
/// person vouches for it.
pub fn object_to_untested(case: Case, found: &mut Judged) {
    let policy = case.policy;
    let Some(plan) = &policy.plan else { return };
    let is_required = policy.require() == Require::Requirements;
    for (requirement, proof) in policy.requirements.iter().zip(found.proof.requirements.clone()) {
        if proof.state == RequirementState::Proved {
            continue;
        }
        let (id, question) = (&proof.id, case.question(&proof.id, &proof.text));
        if question.attestation.is_none() {
            let mut issue = format!("{id} has no test: {}", text::clip(&proof.text, 300));
            issue.extend(proof.rejected.iter().map(|why| format!("\n{why}")));
            let mut finding = plan.finding(Rule::RequirementUntested, requirement.line, issue);
            finding.source = None;
            if is_required {
                let attest = format!("alfred checklist attest {} {id} --note TEXT", plan.at.arg());
                let advice =
                    format!("{}; or a person vouches for it: {attest}", finding.suggestion);
                finding = finding.with_severity(Severity::High).suggest(advice);
            }
            found.findings.extend(policy.apply([finding]));
        }
        if is_required || question.attestation.is_some() {
            found.manual.push(question);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_tie_names_a_test_by_the_end_of_its_name() {
        for (tie, test, holds) in [
            ("test_expired", "tests/test_cart.py::test_expired[a-b]", true),
            ("test_cart.py::test_expired", "tests/test_cart.py::test_expired", true),
            ("expired", "tests/test_cart.py::test_expired", false),
            ("test_expired", "tests/test_cart.py::test_expired_twice", false),
            ("refuses old ones", "a.test.ts > cart > refuses old ones", true),
            ("expired", "expired (tests/cart.rs)", true),
            ("gives the second", "a.test.js > retry > gives the second (#2)", true),
            ("refuses", "a.test.js > refuses (old ones)", false),
            ("ones", "a.test.ts > cart > refuses old ones", false),
            ("tests/checkout.rs::expired", "expired", true),
            ("a.test.js > refuses old ones", "refuses old ones", true),
            ("never refuses old ones", "refuses old ones", false),
        ] {
            assert_eq!(super::names(tie, test), holds, "{tie}");
        }
    }
}
