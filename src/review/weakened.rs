//! Tests that a change removes, skips or hollows out.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::code::{self, Case, Source};
use super::lineage::{Lineage, words};
use super::subject::{File, Subject};
use crate::model::{Category, Finding, Severity, text};

pub fn weakening(rule: &str, issue: String, lesson: &str) -> Finding {
    let advice = format!(
        "make the check pass as it was; if this is meant, a person adds `waive: {{ {rule}: [PATH] }}` to the plan"
    );
    Finding::new(Severity::High, Category::Test, rule, issue).suggest(advice).teach(lesson)
}

const REMOVED: &str = "Tests are removed or emptied instead of made to pass";
const SKIPPED: &str = "Tests are skipped instead of made to pass";
const HOLLOWED: &str = "Assertions are removed or made trivial";

pub fn check(subject: &Subject) -> Vec<Finding> {
    let lineage = Lineage::trace(subject);
    let mut findings = Vec::new();
    for (old, heir) in &lineage.heirs {
        findings.extend(match heir {
            Some(new) => hollowed(subject, old, new).or_else(|| disarmed(old, new)),
            None => removed(subject, old),
        });
        let added = heir.iter().flat_map(|new| {
            new.markers.iter().skip(old.markers.len()).map(|marker| skipped(&new.file, marker))
        });
        findings.extend(added);
    }
    findings.extend(lineage.new.iter().flat_map(|new| skipped_from_the_start(new)));
    findings.extend(skipped_wholesale(subject));
    findings.extend(subject.files.iter().filter_map(unparsed_test_removed));
    let text = |finding: &Finding| {
        let file =
            subject.files.iter().find(|file| finding.file.as_deref() == Some(file.path()))?;
        Some(if finding.rule == "test-removed" {
            &file.diff.before.text
        } else {
            &file.diff.after.text
        })
    };
    findings
        .into_iter()
        .map(|finding| finding.clone().quote(text(&finding).map_or("", |text| text)))
        .collect()
}

fn skipped_from_the_start(new: &Case) -> Vec<Finding> {
    // A new test that runs only where it can takes nothing away.
    let is_conditional = |marker: &str| {
        ["if", "importorskip", "cfg_attr", "unless", "assume"]
            .iter()
            .any(|word| marker.to_lowercase().contains(word))
    };
    let graded = |marker: &(usize, String)| Finding {
        severity: if is_conditional(&marker.1) { Severity::Medium } else { Severity::High },
        ..skipped(&new.file, marker)
    };
    new.markers.iter().map(graded).collect()
}

fn skipped(file: &str, (line, marker): &(usize, String)) -> Finding {
    weakening("test-skipped", format!("`{marker}` was added, so a test no longer counts"), SKIPPED)
        .at(file, *line)
}

fn removed(subject: &Subject, old: &Case) -> Option<Finding> {
    let asserted: HashSet<&String> = subject.cases().flat_map(|case| &case.assertions).collect();
    let is_merged = !old.assertions.is_empty()
        && old.assertions.iter().all(|assertion| {
            asserted.contains(assertion) && !was_elsewhere(subject, old, assertion)
        });
    let issue = format!("the test `{}` was removed", old.name);
    (!is_merged && !is_in_table(subject, old))
        .then(|| weakening("test-removed", issue, REMOVED).at(&old.file, old.line))
}

fn was_elsewhere(subject: &Subject, old: &Case, assertion: &String) -> bool {
    subject
        .old_cases()
        .any(|other| !std::ptr::eq(other, old) && other.assertions.contains(assertion))
}

/// Whether every name and value that an old test asserted stands in a new table of cases.
fn is_in_table(subject: &Subject, old: &Case) -> bool {
    let needed: HashSet<&str> =
        old.assertions.iter().flat_map(|assertion| words(assertion)).collect();
    let holds = |file: &File| {
        let is_new_table =
            |case: &&Case| case.is_table && !file.old_cases.iter().any(|was| was.body == case.body);
        let mut tables =
            file.cases.iter().filter(is_new_table).filter(|case| !case.assertions.is_empty());
        tables.any(|case| needed.is_subset(&words(&file.diff.after.text[case.bytes.clone()])))
    };
    !needed.is_empty() && subject.files.iter().any(holds)
}

fn hollowed(subject: &Subject, old: &Case, new: &Case) -> Option<Finding> {
    let (had, has) = (old.assertions.len(), new.assertions.len());
    if words(&new.body).iter().all(|word| *word == "pass") && old.body != new.body {
        return Some(
            weakening("test-emptied", format!("the test `{}` was emptied", new.name), REMOVED)
                .at(&new.file, new.line),
        );
    }
    if has >= had || is_reshaped(subject, old, new) {
        return None;
    }
    let stands = |assertion: &String| {
        subject.cases().any(|case| case.assertions.contains(assertion))
            && !was_elsewhere(subject, old, assertion)
    };
    if old
        .assertions
        .iter()
        .filter(|assertion| !new.assertions.contains(assertion) && stands(assertion))
        .count()
        >= had - has
    {
        return None;
    }
    let issue = format!(
        "the test `{}` had {} that can fail, and now has {has}",
        new.name,
        text::plural(had, "assertion")
    );
    Some(weakening("assertion-weakened", issue, HOLLOWED).at(&new.file, new.line))
}

/// Whether the test says the same in another form.
fn is_reshaped(subject: &Subject, old: &Case, new: &Case) -> bool {
    is_spread(subject, old)
        || is_folded(old, new)
        || is_in_table(subject, old)
        || calls_new_helper(subject, old, new)
}

/// A test that was split over several files keeps its name in each.
fn is_spread(subject: &Subject, old: &Case) -> bool {
    let count = |case: &Case| if case.name == old.name { case.assertions.len() } else { 0 };
    subject.cases().map(count).sum::<usize>() >= subject.old_cases().map(count).sum()
}

/// Several assertions may become one that says the same.
fn is_folded(old: &Case, new: &Case) -> bool {
    let terms = |case: &Case| {
        let all = case.assertions.join(" ");
        let terms = all
            .split(|c: char| !c.is_alphanumeric())
            .filter(|term| !term.is_empty() && !term.contains("assert"));
        let mut terms: Vec<String> = terms.map(str::to_owned).collect();
        terms.sort();
        terms
    };
    !new.assertions.is_empty() && terms(old) == terms(new)
}

/// The assertions are still there, but no longer decide anything.
fn disarmed(old: &Case, new: &Case) -> Option<Finding> {
    let exact = |case: &Case| case.assertions.iter().filter(|line| !code::is_vague(line)).count();
    let how = if new.guards > old.guards {
        "can no longer fail it"
    } else if exact(new) < exact(old)
        && new.assertions.len() - exact(new) > old.assertions.len() - exact(old)
    {
        "now accepts almost any value"
    } else {
        return None;
    };
    let issue = format!("what the test `{}` asserts {how}", new.name);
    Some(weakening("assertion-weakened", issue, HOLLOWED).at(&new.file, new.line))
}

/// Assertions may move into a function that the test now calls.
fn calls_new_helper(subject: &Subject, old: &Case, new: &Case) -> bool {
    let (before, after) = (words(&old.body), words(&new.body));
    let asserts = |source: &Source| {
        let texts = LazyCell::new(|| (source.code(false), source.code(true)));
        let mut called = source
            .measured
            .functions
            .iter()
            .filter(|f| after.contains(f.name.as_str()) && !before.contains(f.name.as_str()));
        called.any(|f| {
            let (bare, whole) = &*texts;
            !code::assertions_in(&bare[f.bytes.clone()], &whole[f.bytes.clone()]).is_empty()
        })
    };
    subject.files.iter().filter_map(|file| file.after.as_ref()).any(asserts)
}

/// Markers outside any test, such as `describe.skip` or `pytestmark`.
fn skipped_wholesale(subject: &Subject) -> Vec<Finding> {
    let loose = |source: &Source, cases: &[Case]| -> Vec<(usize, String)> {
        let bare = source.code(false);
        let outside = code::markers(&bare).filter(|(at, _)| {
            (source.is_test_code(*at) || !cases.is_empty())
                && !cases.iter().any(|case| case.bytes.contains(at))
        });
        let unbuilt = crate::regex!("(?m)^//go:build (?:ignore|never|none)")
            .find(source.text)
            .map(|found| (found.start(), found.as_str().to_owned()));
        outside.chain(unbuilt).map(|(at, marker)| (source.line_at(at), marker)).collect()
    };
    let has_tests = |file: &&File| code::is_test_path(file.path()) || !file.cases.is_empty();
    let old = subject
        .files
        .iter()
        .filter(has_tests)
        .flat_map(|file| file.before.iter().flat_map(|source| loose(source, &file.old_cases)));
    let mut old: Vec<String> = old.map(|(_, marker)| marker).collect();
    let mut findings = Vec::new();
    for file in subject.files.iter().filter(has_tests) {
        let mut markers: Vec<_> =
            file.after.iter().flat_map(|source| loose(source, &file.cases)).collect();
        markers.sort_by_key(|(line, _)| file.diff.is_added(*line));
        markers.retain(|(_, marker)| {
            old.iter().position(|was| was == marker).map(|at| old.swap_remove(at)).is_none()
        });
        findings.extend(markers.iter().map(|marker| skipped(file.path(), marker)));
    }
    findings
}

/// A test in a language that is not parsed can still be seen to vanish.
fn unparsed_test_removed(file: &File) -> Option<Finding> {
    const LANGUAGES: [&str; 12] =
        ["sh", "bash", "bats", "rb", "c", "cc", "cpp", "cs", "kt", "php", "swift", "exs"];
    let has_code = |text: &str| {
        text.lines().map(str::trim).any(|line| !line.is_empty() && !line.starts_with(['#', '/']))
    };
    let (_, extension) = file.diff.old_path.rsplit_once('.')?;
    let was_test = code::is_test_path(&file.diff.old_path)
        && LANGUAGES.contains(&extension)
        && has_code(&file.diff.before.text);
    let issue = || "this test file was removed or emptied".to_owned();
    (was_test && !has_code(&file.diff.after.text))
        .then(|| weakening("test-removed", issue(), REMOVED).at(&file.diff.old_path, 1))
}
