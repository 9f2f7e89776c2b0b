//! From what the experiments found to the verdict.

use std::collections::{HashMap, HashSet};

use super::other_tests::Tried;
use super::{Analysis, FirstResult};
use crate::model::{Finding, Kind, Rule, Severity, text};
use crate::proof::facts::Test;
use crate::proof::result::{FunctionState, Gap, GapKind, Proof, ProofVerdict};
use crate::proof::subject::Claim;
use crate::sides::TestEdit;

const RESULTS_SHOWN: usize = 8;

/// What the experiments have found, before any waiver or anybody's word.
#[derive(Debug, Default)]
pub struct Outcome {
    pub proof: Proof,
    pub findings: Vec<Finding>,
    /// What only a person can settle.
    pub questions: Vec<Question>,
    /// The files of each set of edits.
    pub edited_files: Vec<Vec<String>>,
    /// What could not be checked, and does not stop the work.
    pub skipped: Vec<String>,
    /// The verdict if no finding blocks and nobody has to look.
    pub provisional: ProofVerdict,
    pub evidence: Vec<Test>,
    /// Every test that has a result on the change.
    pub tests: Vec<Test>,
    /// For the index of a written test, whether its old form passes on the new code, if that was seen.
    pub old_forms: HashMap<usize, bool>,
    /// Whether all old tests do, if they were tried.
    pub old_tests_hold: Option<bool>,
    /// The indices of the removed tests that can no longer pass, in work that is a removal.
    pub obsolete: HashSet<usize>,
    /// The servers that the sandbox kept the tests from.
    pub needed_servers: Option<String>,
}

/// A person must say that some edits to tests are meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Question {
    /// The index of the set of edits.
    pub edits: usize,
    /// The rule that asks.
    pub rule: Rule,
}

impl Outcome {
    pub(super) fn new(claim: Claim) -> Self {
        let proof = Proof { complete: true, ..Proof::untried(claim.kind) };
        Self { proof, provisional: ProofVerdict::Inconclusive, ..Self::default() }
    }

    pub(super) fn ask(&mut self, edits: usize, rule: Rule) {
        if !self.questions.iter().any(|it| it.edits == edits) {
            self.questions.push(Question { edits, rule });
        }
    }
}

impl Analysis<'_> {
    /// Says where the change stands if nothing speaks against it.
    pub(super) fn conclude(&mut self) {
        let (subject, claim, proof) = (self.subject, self.claim, &self.out.proof);
        let is_claimed = claim.needs_evidence || claim.kind.is_some_and(Kind::needs_evidence);
        let is_all_held = subject.unparsed.is_empty()
            && !proof.functions.is_empty()
            && proof.count(FunctionState::Checked) == proof.functions.len();
        // Nobody has seen that a test which went with its code would keep its result.
        let has_lost_tests = subject.written.iter().enumerate().any(|(index, test)| {
            test.edit == TestEdit::Removed && self.out.old_forms.get(&index) != Some(&true)
        });
        let is_all_tried = !has_lost_tests && !self.has_untried_tests && !self.is_evidence_unknown;
        let is_refactor = claim.kind == Some(Kind::Refactor) && !claim.needs_evidence;
        self.out.provisional = if !proof.tests.now_passing.is_empty() {
            ProofVerdict::Proved
        } else if !subject.changes_code && !is_claimed {
            ProofVerdict::NothingToProve
        } else if is_refactor && is_all_held && is_all_tried {
            ProofVerdict::Proved
        } else {
            ProofVerdict::Unproved
        };
        let unread = "alfred cannot read all its functions, and so cannot knock them out";
        let unread =
            subject.unparsed.iter().map(|it| Gap::new(GapKind::NotChecked, unread).in_file(it));
        self.out.proof.gaps.extend(unread);
        if self.out.provisional != ProofVerdict::Unproved {
            return;
        }
        if self.is_evidence_unknown {
            self.stop_for_unknown_evidence();
        } else if !is_refactor {
            let severity = if claim.needs_evidence { Severity::High } else { Severity::Medium };
            self.add(self.no_evidence().with_severity(severity));
        }
    }

    /// An inconclusive run stops the change, but is not reported as a defect.
    fn stop_for_unknown_evidence(&mut self) {
        let claim = self.claim;
        let asks_nothing =
            claim.needs_no_proof || matches!(claim.kind, Some(Kind::Chore | Kind::Removal));
        if asks_nothing && !claim.needs_evidence {
            return;
        }
        self.hindrances.is_decisive = true;
        if let Some(finding) = self.lacks_a_file() {
            return self.add(finding);
        }
        let mut is_explained = self.hindrances.finding().is_some();
        for finding in self.out.findings.iter_mut().filter(|it| it.rule == Rule::TrialUnclear) {
            finding.severity = Severity::High;
            is_explained = true;
        }
        if !is_explained {
            let finding = Finding::new(
                Rule::TrialUnclear,
                "the new tests are skipped here, and no other fails without this change",
            );
            self.add(finding.suggest("run alfred where those tests run"));
        }
    }

    fn no_evidence(&self) -> Finding {
        let (proof, changes_code) = (&self.out.proof, self.subject.changes_code);
        let tests = &proof.tests;
        let mut issue = if !changes_code {
            "no code has changed, so nothing can show new behaviour".to_owned()
        } else if !tests.shallow.is_empty() {
            let names = text::listed(&tests.shallow);
            format!(
                "the tests that need this change check nothing that its functions do\nthese still pass when a changed function returns a constant: {names}"
            )
        } else if self.subject.effort.is_quick && self.passes_on_old_code == Some(Tried::Nearby) {
            // Of the tests that `--quick` runs, none counts as nearer than the others.
            "no new or edited test fails without this change".to_owned()
        } else if self.suites.iter().any(|it| !it.now.unfinished.is_empty()) {
            "none of the tests that there was time for fails without this change".to_owned()
        } else if self.subject.effort.is_quick || self.passes_on_old_code == Some(Tried::Nearby) {
            "none of the tests near this change fails without it".to_owned()
        } else {
            "no test fails without this change".to_owned()
        };
        if self.has_unloaded_old_tests && tests.shallow.is_empty() {
            issue += ", except that some old ones do not load";
        }
        let others = [
            ("new, and passing on the old code too", &tests.passed_before),
            ("flaky, or passing only after other tests, and so no evidence", &tests.flaky),
        ];
        for (what, names) in others.iter().filter(|(_, names)| !names.is_empty()) {
            issue += &format!("\n{what}: {}", text::listed(*names));
        }
        let finding = Finding::new(Rule::ProvesNothing, issue);
        let names_of = |is_wanted: fn(FunctionState) -> bool| -> Vec<String> {
            let functions = proof.functions.iter().filter(|it| is_wanted(it.state));
            functions.map(|it| format!("`{}`", it.name)).collect()
        };
        let names =
            names_of(|it| matches!(it, FunctionState::Unreached | FunctionState::Unchecked));
        match proof.kind {
            Some(kind) if !kind.needs_evidence() && !self.claim.needs_evidence => {
                finding.suggest(format!("a {kind} needs no such test, so this only says that nothing was shown"))
            }
            _ if !changes_code && self.subject.changes_tests => finding.suggest("do the work, with a test that fails without it; if a changed file is no test, name it in [test] code"),
            _ if !changes_code => finding.suggest("do the work, with a test that fails without it"),
            _ if !tests.passed_before.is_empty() && tests.shallow.is_empty() => {
                finding.suggest("make the new test fail on the old code: as it is, it checks nothing that has changed")
            }
            _ if proof.functions.is_empty() => finding,
            _ if names.is_empty() => finding.suggest(format!(
                "add a test that fails without the change to {}",
                text::listed(names_of(|_| true))
            )),
            _ => finding.suggest(format!(
                "add a test that fails without the change, and checks what {} {}",
                text::listed(&names),
                if names.len() == 1 { "does" } else { "do" }
            )),
        }
    }

    pub(super) fn into_outcome(mut self) -> Outcome {
        if let Some(missing) = self.wanted.first() {
            let mut issue = format!("the proof ended before this had run: {}", missing.what);
            for FirstResult { test, outcome } in self.first_results.iter().take(RESULTS_SHOWN) {
                issue += &format!("\nso far, {test} {outcome}");
            }
            let advice = "run it again, and it goes on from here; one run has to fit into --budget";
            self.add(Finding::new(Rule::TrialUnclear, issue).suggest(advice));
            self.out.proof.complete = false;
        }
        self.note_tests_not_run();
        self.note_borrowed_files();
        let mut out = self.out;
        out.findings.extend(self.hindrances.finding());
        out.edited_files = self.subject.edited_tests.iter().map(|it| it.files.clone()).collect();
        out.needed_servers = self.hindrances.servers();
        let mut seen = HashSet::new();
        out.findings.retain(|it| seen.insert((it.issue.clone(), it.place())));
        let mut seen = HashSet::new();
        out.proof.gaps.retain(|it| seen.insert((it.reason.clone(), it.file.clone(), it.line)));
        out.tests =
            self.suites.iter().flat_map(|it| it.now.tests()).map(|it| it.test.clone()).collect();
        let tests = &mut out.proof.tests;
        for names in
            [&mut tests.changed, &mut tests.broken, &mut tests.already_failing, &mut tests.flaky]
        {
            names.sort();
            names.dedup();
        }
        out.proof.runs = self.facts.runs();
        out.proof.verdict =
            ProofVerdict::of(out.provisional, &out.findings, !out.questions.is_empty());
        out
    }
}
