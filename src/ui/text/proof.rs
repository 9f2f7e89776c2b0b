//! What the experiments have shown.

use super::{findings, manual, next};
use crate::model::{Exit, text};
use crate::proof::{FunctionState, MutantState, PackageTests, Proof, ProofVerdict};
use crate::ui::page::{bold, dim, plain, state_of};
use crate::ui::{Page, Report};
use crate::validate::prove::ProveReport;

const NAMES_SHOWN: usize = 6;

impl Report for ProveReport {
    fn write(&self, page: &mut Page) {
        findings(page, &self.findings, page.verbose);
        details(page, &self.proof);
        if self.plan.is_some() {
            manual(page, &self.manual);
        }
        for what in &self.skipped {
            page.labelled("skipped", what);
        }
        verdict(page, &self.proof, self.changed_files == 0);
        next(page, self.next.as_deref());
    }

    fn exit(&self) -> Exit {
        ProveReport::exit(self)
    }
}

/// The proof inside a validation.
pub fn summary(page: &mut Page, proof: &Proof) {
    if proof.asked_for && proof.runs > 0 {
        details(page, proof);
        verdict(page, proof, false);
    } else if proof.verdict == ProofVerdict::Unproved && proof.complete {
        page.say("The change was not proved: run `alfred prove`, or add [proof] to alfred.toml.");
    }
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
    names(page, "fails at the base too", tests.already_failing.clone());
    names(page, "flaky, or passes only after other tests", tests.flaky.clone());
    let unknown = proof.functions.iter().filter(|it| it.state == FunctionState::Unknown);
    let unknown = unknown.map(|it| {
        format!(
            "{} ({}:{}): {}",
            it.name,
            it.file,
            it.line,
            it.reason.as_deref().unwrap_or_default()
        )
    });
    names(page, "not knocked out", unknown.collect());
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
    let shown = if page.verbose { names.len() } else { NAMES_SHOWN };
    page.line([bold(format!("{heading}:"))]);
    for name in names.iter().take(shown) {
        page.say(format!("  {}", text::one_line(name)));
    }
    if names.len() > shown {
        page.line([dim(format!("  and {} more; -v shows them all", names.len() - shown))]);
    }
}

fn verdict(page: &mut Page, proof: &Proof, is_empty: bool) {
    let kind = proof.kind.map(|kind| format!(" ({kind})")).unwrap_or_default();
    let mut reason = match proof.verdict {
        _ if is_empty => "nothing has changed since the base".to_owned(),
        ProofVerdict::NothingToProve => "no code has changed".to_owned(),
        ProofVerdict::Refuted => "see above".to_owned(),
        ProofVerdict::Waiting => "a person must look at the above".to_owned(),
        _ => proof.grounds().unwrap_or("nothing speaks against it, and nothing for it".into()),
    };
    if !proof.complete {
        reason += "; the budget ran out";
    }
    page.line([state_of(&proof.verdict, 0), plain(format!("{kind}: {reason}"))]);
}
