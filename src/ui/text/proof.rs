//! What the experiments have shown.

use super::{findings, manual, next};
use crate::model::{Exit, text};
use crate::proof::{Gap, MutantState, PackageTests, Proof, ProofVerdict};
use crate::report::TestState;
use crate::ui::page::{bold, dim, plain, state_of};
use crate::ui::{Page, Report};
use crate::validate::prove::ProveReport;

const NAMES_SHOWN: usize = 6;
/// Of each kind.
const GAPS_SHOWN: usize = 4;

impl Report for ProveReport {
    fn write(&self, page: &mut Page) {
        findings(page, &self.findings, page.verbose);
        details(page, &self.proof);
        let passed = self.independent_tests.iter().filter(|it| it.state == TestState::Passed);
        names(
            page,
            "written from the intent, and passes",
            passed.map(|it| it.name.clone()).collect(),
        );
        manual(page, &self.manual);
        skipped(page, &self.skipped, Some(&self.proof));
        let is_empty = self.changed_files == 0 && self.proof.verdict != ProofVerdict::Inconclusive;
        verdict(page, &self.proof, is_empty);
        next(page, self.next.as_deref());
    }

    fn exit(&self) -> Exit {
        ProveReport::exit(self)
    }
}

/// The proof inside a validation.
pub fn summary(page: &mut Page, proof: &Proof) {
    if proof.runs > 0 {
        details(page, proof);
        // The stages have said as much.
        if proof.verdict != ProofVerdict::Refuted {
            verdict(page, proof, false);
        }
    }
}

/// What could not be checked, but for what the proof lists as a gap.
pub fn skipped(page: &mut Page, all: &[String], proof: Option<&Proof>) {
    let is_gap =
        |what: &String| proof.is_some_and(|it| it.gaps.iter().any(|gap| gap.reason == *what));
    all.iter().filter(|what| !is_gap(what)).for_each(|what| page.labelled("skipped", what));
}

/// The lists that no finding holds.
fn details(page: &mut Page, proof: &Proof) {
    let tests = &proof.tests;
    let marked = |name: &String| match tests.weak.contains(name) {
        true => format!("{name} (weak: it only lacked a name, and nothing could be knocked out)"),
        false => name.clone(),
    };
    let package = |it: &PackageTests| {
        let count = if it.ran == 0 { "none".to_owned() } else { it.ran.to_string() };
        format!("{count} in {}{}", it.path, if it.changed { " (changed)" } else { "" })
    };
    let (changed, others): (Vec<_>, Vec<_>) = tests.packages.iter().partition(|it| it.changed);
    names(page, "tests that ran", changed.into_iter().chain(others).map(package).collect());
    names(page, "passes now, and did not before", tests.now_passing.iter().map(marked).collect());
    names(page, "new, and passes on the old code too", tests.passed_before.clone());
    names(page, "fails in alfred's copy of the base too", tests.already_failing.clone());
    names(page, "flaky, or passes only after other tests", tests.flaky.clone());
    if let Some(challenge) = &proof.challenge {
        page.labelled("challenge", &challenge.summary());
    }
    if !proof.mutants.is_empty() {
        let mut counts = Vec::new();
        for state in [
            MutantState::Caught,
            MutantState::TimedOut,
            MutantState::Missed,
            MutantState::Unreached,
            MutantState::Unknown,
        ] {
            let count = proof.mutants.iter().filter(|mutant| mutant.state == state).count();
            counts.extend(
                (count > 0)
                    .then(|| format!("{count} {}", text::wire_name(&state).replace('_', " "))),
            );
        }
        page.labelled("mutants", &counts.join(", "));
    }
}

fn names(page: &mut Page, heading: &str, names: Vec<String>) {
    if names.is_empty() {
        return;
    }
    page.line([bold(format!("{heading}:"))]);
    first_few(page, &names, NAMES_SHOWN);
}

fn first_few(page: &mut Page, names: &[String], most: usize) {
    let shown = if page.verbose { names.len() } else { most };
    for name in names.iter().take(shown) {
        page.say(format!("  {}", text::one_line(name)));
    }
    if names.len() > shown {
        page.line([dim(format!("  and {} more; -v shows them all", names.len() - shown))]);
    }
}

fn verdict(page: &mut Page, proof: &Proof, is_empty: bool) {
    let words =
        proof.kind.map(|it| it.to_string()).into_iter().chain(proof.quick.then(|| "quick".into()));
    let kind = Some(Vec::from_iter(words).join(", ")).filter(|it| !it.is_empty());
    let kind = kind.map(|words| format!(" ({words})")).unwrap_or_default();
    let mut reason = match proof.verdict {
        _ if is_empty => "nothing has changed since the base".to_owned(),
        ProofVerdict::NothingToProve => "no code has changed".to_owned(),
        ProofVerdict::Refuted => "see above".to_owned(),
        ProofVerdict::Inconclusive => "alfred could not see enough to say".to_owned(),
        ProofVerdict::Waiting => "a person must look at the above".to_owned(),
        ProofVerdict::Unproved if proof.tests.now_passing.is_empty() => {
            let held = proof.grounds().map(|it| format!("; {it}")).unwrap_or_default();
            let is_refactor = proof.kind == Some(crate::model::Kind::Refactor);
            format!(
                "{}{held}",
                if is_refactor {
                    "no test changes its result"
                } else {
                    "no test shows this change"
                }
            )
        }
        _ => proof.grounds().unwrap_or_default(),
    };
    if !proof.complete && proof.runs > 0 {
        reason += "; not all could be tried in the time";
    }
    page.line([state_of(&proof.verdict, 0), plain(format!("{kind}: {reason}"))]);
    let gap = |gap: &Gap| match gap.place().filter(|it| !gap.reason.contains(it)) {
        Some(place) => format!("{place}: {}", gap.reason),
        None => gap.reason.clone(),
    };
    if !proof.gaps.is_empty() {
        page.line([bold("not checked:")]);
    }
    for alike in proof.gaps.chunk_by(|one, other| one.kind == other.kind) {
        first_few(page, &Vec::from_iter(alike.iter().map(gap)), GAPS_SHOWN);
    }
}
