//! What it means that a test's result has changed: a bent test, a broken refactor, or a new
//! expectation that a person should see.

use std::collections::HashSet;

use super::Analysis;
use super::evidence::{Candidate, EvidenceStatus};
use super::old_tests::OldFailure;
use crate::model::{Finding, Kind, Rule, Severity, text};
use crate::proof::facts::{Cause, Status, Test, Unit};
use crate::proof::subject::EditedTests;
use crate::runners::TestId;
use crate::sides::TestEdit;

const KEEP_BEHAVIOUR: &str =
    "a refactor keeps the behaviour: put these expectations back, and make the code meet them";

/// Some tests, by all that another form of one of them may share with it.
struct Related<'a> {
    functions: HashSet<&'a TestId>,
    sources: HashSet<usize>,
}

impl<'a> Related<'a> {
    fn to(tests: impl Iterator<Item = &'a Test> + Clone) -> Self {
        let sources = tests.clone().flat_map(|it| &it.sources).copied().collect();
        Self { functions: tests.map(|it| &it.function).collect(), sources }
    }

    fn includes(&self, test: &Test) -> bool {
        self.functions.contains(&test.function)
            || test.sources.iter().any(|it| self.sources.contains(it))
    }
}

impl<'a> Analysis<'a> {
    /// Reports each old test that fails on the new code, and for a refactor each new one that fails
    /// on the old.
    pub(super) fn report_changed_results(
        &mut self,
        failures: &[OldFailure],
        candidates: &[Candidate],
    ) {
        self.out.proof.tests.changed.extend(failures.iter().map(|it| it.test.name.clone()));
        for (set, edits) in self.subject.edited_tests.iter().enumerate() {
            let own = failures.iter().filter(|it| it.set == set && !self.is_obsolete(it));
            let (bent, changed): (Vec<&OldFailure>, Vec<&OldFailure>) =
                own.partition(|it| it.failed_at_base);
            if !bent.is_empty() {
                self.add(about(
                    Rule::TestsBent,
                    edits,
                    &bent,
                    "the tests were changed to fit the code",
                ));
                self.out.ask(set, Rule::TestsBent);
            }
            if changed.is_empty() {
                continue;
            }
            let finding = about(
                Rule::BehaviourChanged,
                edits,
                &changed,
                "this change alters what is expected",
            );
            let wrong = || changed.iter().filter(|it| it.status.is_wrong_result());
            if edits.must_keep_results
                && wrong()
                    .any(|it| it.is_gone || !self.may_follow_an_interface(it.test, it.has_crashed))
            {
                self.add(finding.with_severity(Severity::High).suggest(KEEP_BEHAVIOUR));
                continue;
            }
            self.add(finding);
            let mut sources = changed.iter().flat_map(|it| self.subject.sources(it.test));
            let may_hide_a_result = edits.changes_data
                || wrong().next().is_some()
                || sources.any(|it| it.changes_values || it.respells_a_value);
            if edits.must_hold || (edits.must_keep_results && may_hide_a_result) {
                self.out.ask(set, Rule::BehaviourChanged);
            }
        }
        let obsolete = failures.iter().filter(|it| self.is_obsolete(it));
        self.out.obsolete = obsolete.flat_map(|it| &it.test.sources).copied().collect();
        if self.claim.kind == Some(Kind::Refactor) && !self.is_refuted() {
            self.report_new_results(candidates);
        }
    }

    /// An old test that crashes on the other side may only have been fitted to another type, as
    /// when a dictionary becomes a class. A person can tell that from another result.
    fn may_follow_an_interface(&self, test: &Test, has_crashed: bool) -> bool {
        has_crashed
            && !self.subject.edited_tests.is_empty()
            && self.subject.sources(test).all(|it| it.edit != TestEdit::Added)
    }

    /// Whether a test went with what it tested, and so names something that has gone.
    fn is_obsolete(&self, failure: &OldFailure) -> bool {
        let mut sources = self.subject.sources(failure.test);
        let tests_what_is_gone = failure.status == Status::Failed(Cause::MissingName)
            || !sources.any(|it| it.edit == TestEdit::Removed && it.changed_names.is_empty());
        self.claim.kind == Some(Kind::Removal)
            && ((failure.is_gone && tests_what_is_gone) || failure.test.unit == Unit::File)
    }

    /// To end sooner than the old code did is no other result.
    pub(super) fn report_new_results(&mut self, candidates: &[Candidate]) {
        let differs = |it: &&Candidate| {
            it.status == EvidenceStatus::Evidence
                && it.old.status != Status::Hung
                && it.old.status.is_wrong_result()
        };
        let differing: Vec<&Candidate> = candidates.iter().filter(differs).collect();
        let tests: Vec<&Test> = differing.iter().map(|it| it.old.test).collect();
        let Some(first) = tests.first() else { return };
        let issue = format!(
            "{} on the old code, and not on the new: this change alters a result",
            fail(&tests)
        );
        let finding =
            Finding { file: first.file.clone(), ..Finding::new(Rule::BehaviourChanged, issue) };
        let may_follow = |it: &&Candidate| {
            self.may_follow_an_interface(it.old.test, it.old.run.has_crashed(it.old.test))
        };
        if !differing.iter().all(may_follow) {
            let advice = "a refactor keeps the behaviour: restore it, or call this change a fix or a feature";
            self.add(finding.with_severity(Severity::High).suggest(advice));
        } else if self.out.questions.is_empty() {
            self.add(finding);
            self.out.ask(0, Rule::BehaviourChanged);
        }
    }

    /// A person must look when a test that would fail no longer asks what it did, and when the only
    /// evidence is in tests whose expectations were rewritten.
    pub(super) fn question_expectations(
        &mut self,
        failures: &[OldFailure],
        candidates: &[Candidate],
    ) {
        let is_in_question = |it: &&OldFailure| {
            // A new name keeps the old form from running, and may hide a new value.
            let hides_a_value =
                self.subject.sources(it.test).any(|it| it.changes_values || it.checks_less);
            (it.status.is_wrong_result() || hides_a_value)
                && !self.is_obsolete(it)
                && !self.subject.edited_tests[it.set].may_change
        };
        let failures: Vec<&OldFailure> = failures.iter().filter(is_in_question).collect();
        let Some(set) = failures.first().map(|it| it.set) else { return };
        if self.out.questions.iter().any(|it| it.edits == set) {
            return;
        }
        let evidence = candidates.iter().filter(|it| it.counts()).map(|it| it.old.test);
        let rewritten = Related::to(failures.iter().map(|it| it.test));
        let unknown = candidates.iter().filter(|it| it.status == EvidenceStatus::Unknown);
        // One that only lacked a name, and expects what it did, may just have been loosened.
        let is_successor = |it: &&Candidate| {
            let mut sources = self.subject.sources(it.old.test);
            let may_be_loosened =
                sources.any(|it| it.edit == TestEdit::Edited && !it.changes_values);
            it.counts() && (it.old.status.is_wrong_result() || !may_be_loosened)
        };
        let successors = candidates.iter().filter(is_successor).map(|it| it.old.test);
        let (successors, unknown) =
            (Related::to(successors), Related::to(unknown.map(|it| it.old.test)));
        let drops_an_input =
            |test: &Test| self.subject.sources(test).any(|it| it.drops_an_input || it.checks_less);
        let unreplaced = failures
            .iter()
            .map(|it| it.test)
            .filter(|it| !successors.includes(it) || drops_an_input(it));
        let (untried, dropped): (Vec<&Test>, Vec<&Test>) =
            unreplaced.partition(|it| unknown.includes(it) && !drops_an_input(it));
        // A table may have gained rows beside those that were rewritten.
        let is_a_row = |test: &Test| test.id != test.function;
        let has_new_rows = failures.iter().any(|it| is_a_row(it.test))
            && evidence.clone().filter(|it| is_a_row(it)).count() > failures.len();
        let has_other_evidence = has_new_rows || evidence.clone().any(|it| !rewritten.includes(it));
        let advice = if !dropped.is_empty() {
            let names = text::listed(dropped.iter().map(|it| &it.name));
            format!(
                "no test checks the new result in place of {names}: restore the behaviour, or test the new one"
            )
        } else if !untried.is_empty() || (self.is_evidence_unknown && !has_other_evidence) {
            self.cannot_tell(
                "an expectation has changed, and what shows the new behaviour is not known",
            );
            return;
        } else if !has_other_evidence {
            "the rewritten expectations are the only evidence: check that the new behaviour is right".to_owned()
        } else {
            return;
        };
        self.out.ask(set, Rule::BehaviourChanged);
        for finding in self.out.findings.iter_mut().filter(|it| it.rule == Rule::BehaviourChanged) {
            *finding = finding.clone().suggest(&advice);
        }
    }
}

/// "with a.py as at the base, test_a fails: …", and the edits.
fn about(rule: Rule, edits: &EditedTests, failures: &[&OldFailure], meaning: &str) -> Finding {
    let tests: Vec<&Test> = failures.iter().map(|it| it.test).collect();
    let (files, diff) = (text::listed(&edits.files), &edits.diff);
    let issue = format!("with {files} as at the base, {}: {meaning}\n{diff}", fail(&tests));
    Finding { file: edits.files.first().cloned(), ..Finding::new(rule, issue) }
}

fn fail(tests: &[&Test]) -> String {
    let name =
        |test: &&Test| if test.is_named() { test.name.clone() } else { format!("`{}`", test.name) };
    format!(
        "{} {}",
        text::listed(tests.iter().map(name)),
        if tests.len() == 1 { "fails" } else { "fail" }
    )
}
