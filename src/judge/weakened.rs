//! Tests that a change removes, skips or hollows out. The review's rules find them, and the run of
//! the old tests says whether a person must look.

use super::{Case, Judged, edited_tests};
use crate::model::{Finding, Kind, Level, Result, Rule, RuleName, Severity, text};
use crate::proof::Outcome;
use crate::sides::{Sides, TestEdit, TestPart, TestSource, WrittenTest};

/// The id under which a person vouches for them.
const WEAKENED: &str = "weakened";

/// Whether a finding is of one of the rules on weakened tests, which the judge applies.
pub fn is_weakening(finding: &Finding) -> bool {
    use Rule::*;
    matches!(
        finding.rule,
        RuleName::BuiltIn(
            TestRemoved
                | TestEmptied
                | TestSkipped
                | AssertionWeakened
                | TestConfigWeakened
                | CheckScriptEdited
                | TestUnread
        )
    )
}

/// Adds these findings of the review. One that would block waits for a person instead, unless the
/// settings say that it blocks. Without a plan it is only a warning if the old test still passes.
/// Nobody is asked again about the files in `vouched`.
pub fn weigh(
    case: Case,
    sides: &Sides,
    outcome: &Outcome,
    findings: Vec<Finding>,
    vouched: &[String],
    judged: &mut Judged,
) -> Result<()> {
    let (policy, mut files) = (case.policy, Vec::new());
    for mut finding in findings {
        let tests = tests_at(sides, &finding);
        if finding.rule == Rule::TestRemoved && tests.iter().any(|it| outcome.obsolete.contains(it))
        {
            continue;
        }
        if finding.blocks() && policy.settings.level_of(finding.rule.as_str()) != Some(Level::Block)
        {
            finding.severity = Severity::Medium;
            let must_look =
                policy.plan.is_some() || !still_passes(sides, outcome, &finding, &tests);
            files.extend(finding.file.clone().filter(|_| must_look));
            if policy.plan.is_none() {
                let remedy =
                    finding.suggestion.split("; if this is meant").next().unwrap_or_default();
                let more = if must_look {
                    edited_tests::ACCEPT
                } else {
                    "the tests as they were still pass"
                };
                finding.suggestion = format!("{remedy}; {more}");
            }
        }
        judged.findings.push(finding);
    }
    if policy.plan.is_none() {
        for finding in policy.apply(moved_and_rewritten(case, sides, outcome)) {
            files.extend(finding.file.clone());
            judged.findings.push(finding);
        }
    }
    files.sort();
    files.dedup();
    let is_asked = |file: &String| {
        let mut asked = outcome.questions.iter().map(|it| &outcome.edited_files[it.edits]);
        asked.any(|files| files.contains(file))
            && judged.manual.iter().any(|it| it.id == edited_tests::EDITED_TESTS)
    };
    if !files.iter().all(|file| vouched.contains(file) || is_asked(file)) {
        let diffs = case.work.change.diffs(case.work.repo)?;
        let own = diffs.only(|pair| files.contains(&pair.path) || files.contains(&pair.old_path));
        let digest = text::digest(own.map(|diff| diff.unified())?.concat());
        let question = format!(
            "The tests in {} may check less than before (edits {})",
            text::listed(&files),
            text::short(&digest)
        );
        judged.manual.push(case.question(WEAKENED, &question));
    }
    Ok(())
}

/// An inline test that has moved with its code cannot be run as it was. That it expects something
/// else matters in a refactor, and where there is no other evidence.
fn moved_and_rewritten(case: Case, sides: &Sides, outcome: &Outcome) -> Vec<Finding> {
    let has_moved = |was: &TestSource| {
        sides
            .test_files
            .iter()
            .any(|it| it.part == TestPart::WithItsCode && it.old_path == was.file)
    };
    let is_rewritten =
        |it: &&WrittenTest| it.changes_values && it.before.as_ref().is_some_and(has_moved);
    let has_other_evidence = outcome
        .evidence
        .iter()
        .any(|test| !test.sources.iter().any(|it| is_rewritten(&&sides.written[*it])));
    if has_other_evidence && case.policy.kind != Some(Kind::Refactor) {
        return Vec::new();
    }
    let finding = |now: &TestSource| {
        let issue = format!("{} has moved with its code, and expects something else now", now.name);
        Finding::new(Rule::BehaviourChanged, issue)
            .at(&now.file, now.line)
            .suggest(format!("check that the new behaviour is right; {}", edited_tests::ACCEPT))
    };
    sides
        .written
        .iter()
        .filter(is_rewritten)
        .filter_map(|it| it.after.as_ref())
        .map(finding)
        .collect()
}

/// The indices of the written tests that a finding is in. What was removed stands only on the old side.
fn tests_at(sides: &Sides, finding: &Finding) -> Vec<usize> {
    let is_there = |source: &TestSource| {
        finding.file.as_ref() == Some(&source.file)
            && finding.line.is_some_and(|it| source.lines.contains(&it))
    };
    let all = sides
        .written
        .iter()
        .map(|it| if finding.rule == Rule::TestRemoved { &it.before } else { &it.after });
    all.enumerate()
        .filter(|(_, source)| source.as_ref().is_some_and(is_there))
        .map(|(at, _)| at)
        .collect()
}

/// Whether what the finding takes away was seen to pass on the new code, so that it hides no failure.
fn still_passes(sides: &Sides, outcome: &Outcome, finding: &Finding, tests: &[usize]) -> bool {
    let passes = |index: &usize| {
        sides.written[*index].edit == TestEdit::Added || outcome.old_forms.get(index) == Some(&true)
    };
    match tests {
        // A script that cannot fail, or a file that cannot be read, hides whatever comes next.
        _ if finding.rule == Rule::CheckScriptEdited || finding.rule == Rule::TestUnread => false,
        // A marker in a new file takes nothing away.
        [] if finding.rule == Rule::TestSkipped
            && sides
                .test_files
                .iter()
                .any(|it| !it.existed && finding.file.as_ref() == Some(&it.path)) =>
        {
            true
        }
        [] => outcome.old_tests_hold == Some(true),
        _ => tests.iter().all(passes),
    }
}
