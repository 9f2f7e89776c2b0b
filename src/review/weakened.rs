//! Tests that a change removes, skips or hollows out.

use std::collections::{HashMap, HashSet};

use super::facts::{FileFacts, matched_tests, tests_after, tests_before};
use super::removed_code::RemovedCode;
use crate::lang::{self, Assertion, Language, MatchedTests, Skip, TestCase, words};
use crate::model::{Finding, Result, Rule, Severity, text};
use crate::workspace::TestSide;

/// Languages that people write tests in, and that alfred may have no parser for.
const TEST_LANGUAGES: &str = "sh bash zsh bats rb c cc cpp cxx cs fs kt kts scala groovy clj php swift \
    m mm dart ex exs erl hs ml lua pl t r R jl nim zig ps1 sql vue svelte feature robot";

/// A finding with the advice that all weakened checks share.
pub fn weakening(rule: Rule, issue: impl AsRef<str>) -> Finding {
    let remedy = rule.definition().remedy;
    Finding::new(rule, issue).suggest(format!(
        "{remedy}; if this is meant, a person adds `waive: {{ {rule}: [PATH] }}` to the plan"
    ))
}

/// The tests on both sides of a change, indexed for the questions that the rules ask.
struct Comparison<'a> {
    files: &'a [FileFacts],
    removed: &'a RemovedCode<'a>,
    matched: MatchedTests<'a>,
    /// How often each assertion's text stands in all tests, before and after.
    counts: HashMap<&'a str, (usize, usize)>,
}

/// Everything that the change takes away from its tests.
pub fn check<'a>(
    files: &'a [FileFacts],
    test_side: &TestSide,
    removed: &'a RemovedCode<'a>,
) -> Result<Vec<Finding>> {
    let mut findings: Vec<Finding> =
        files.iter().filter_map(|file| unread(file, test_side, removed)).collect();
    let is_unread = |test: &TestCase| {
        files.iter().any(|file| file.old_path == test.file && file.exists && !file.after.is_parsed)
    };
    let comparison = Comparison::of(files, removed);
    for (old, successor) in &comparison.matched.pairs {
        match successor {
            Some(new) => {
                findings.extend(comparison.hollowed(old, new)?.or_else(|| disarmed(old, new)));
                findings.extend(added_skips(old, new).map(|skip| skipped(&new.file, skip)));
            }
            None if is_unread(old) => {}
            None => findings.extend(comparison.removed(old)?),
        }
    }
    // A new test that runs only where it can takes nothing away.
    for new in &comparison.matched.new {
        let always = new.skips.iter().filter(|skip| !skip.is_conditional);
        findings.extend(always.map(|skip| skipped(&new.file, skip)));
    }
    findings.extend(comparison.skipped_from_outside());
    Ok(findings)
}

impl<'a> Comparison<'a> {
    fn of(files: &'a [FileFacts], removed: &'a RemovedCode<'a>) -> Self {
        let mut counts: HashMap<&str, (usize, usize)> = HashMap::new();
        for assertion in tests_before(files).flat_map(|test| &test.assertions) {
            counts.entry(&assertion.text).or_default().0 += 1;
        }
        for assertion in tests_after(files).flat_map(|test| &test.assertions) {
            counts.entry(&assertion.text).or_default().1 += 1;
        }
        Self { files, removed, matched: matched_tests(files), counts }
    }

    fn removed(&self, old: &TestCase) -> Result<Option<Finding>> {
        let mut assertions = old.assertions.iter();
        let is_merged = !old.assertions.is_empty() && assertions.all(|it| self.still_stands(it));
        if is_merged || self.is_in_table(old) || self.removed.was_tested_by(old)? {
            return Ok(None);
        }
        let issue = format!("the test `{}` was removed", old.name);
        Ok(Some(weakening(Rule::TestRemoved, issue).at(&old.file, old.line)))
    }

    /// Whether an assertion that left one test has moved to another, or is repeated by one.
    fn still_stands(&self, assertion: &Assertion) -> bool {
        let (before, after) = self.counts[assertion.text.as_str()];
        after >= before || tests_after(self.files).any(|test| test.assertions.contains(assertion))
    }

    /// Whether every name and value that an old test asserted stands in a new table of cases.
    fn is_in_table(&self, old: &TestCase) -> bool {
        let needed: HashSet<&str> = old.assertions.iter().flat_map(|it| words(&it.text)).collect();
        let is_new = |table: &TestCase| {
            !tests_before(self.files).any(|was| was.body == table.body && was.head == table.head)
        };
        let mut tables =
            tests_after(self.files).filter(|test| test.is_table && !test.assertions.is_empty());
        !needed.is_empty() && tables.any(|table| is_new(table) && needed.is_subset(&table.words()))
    }

    fn hollowed(&self, old: &TestCase, new: &TestCase) -> Result<Option<Finding>> {
        if old.body != new.body && words(&new.body).iter().all(|word| *word == "pass") {
            let issue = format!("the test `{}` was emptied", new.name);
            return Ok(Some(weakening(Rule::TestEmptied, issue).at(&new.file, new.line)));
        }
        let (had, has) = (old.assertions.len(), new.assertions.len());
        if has >= had || self.is_reshaped(old, new) {
            return Ok(None);
        }
        let mut accounted_for = 0;
        for lost in lost_assertions(old, new) {
            if self.still_stands(lost) || self.removed.is_named_in(&lost.text)? {
                accounted_for += 1;
            }
        }
        if has + accounted_for >= had {
            return Ok(None);
        }
        let had = text::plural(had, "assertion");
        let issue = format!("the test `{}` had {had} that can fail, and now has {has}", new.name);
        Ok(Some(weakening(Rule::AssertionWeakened, issue).at(&new.file, new.line)))
    }

    /// Whether the test says the same in another form.
    fn is_reshaped(&self, old: &TestCase, new: &TestCase) -> bool {
        self.is_spread(old)
            || is_folded(old, new)
            || self.is_in_table(old)
            || self.calls_new_helper(old, new)
    }

    /// A test that was split over several files keeps its name in each.
    fn is_spread(&self, old: &TestCase) -> bool {
        let count = |test: &TestCase| if test.name == old.name { test.assertions.len() } else { 0 };
        let before: usize = tests_before(self.files).map(count).sum();
        tests_after(self.files).map(count).sum::<usize>() >= before
    }

    /// Assertions may move into a function that the test now calls.
    fn calls_new_helper(&self, old: &TestCase, new: &TestCase) -> bool {
        let (before, after) = (words(&old.body), words(&new.body));
        let mut helpers = self.files.iter().flat_map(|file| &file.after.tests.asserting_helpers);
        helpers.any(|name| after.contains(name.as_str()) && !before.contains(name.as_str()))
    }

    /// Added markers outside any test, such as `describe.skip` or `pytestmark`.
    fn skipped_from_outside(&self) -> Vec<Finding> {
        let before = self.files.iter().flat_map(|file| &file.before.tests.outer_skips);
        let mut known: Vec<&str> = before.map(|outer| outer.skip.text.as_str()).collect();
        let is_new =
            |test: &&TestCase| self.matched.new.iter().any(|new| std::ptr::eq(*new, *test));
        let mut findings = Vec::new();
        for file in self.files {
            let tests = &file.after.tests;
            for outer in &tests.outer_skips {
                let names_holder = |test: &&TestCase| {
                    outer.holder.as_deref().is_some_and(|it| test.words().contains(it))
                };
                let mut skips: Vec<&TestCase> =
                    tests_after(self.files).filter(names_holder).collect();
                if skips.is_empty() {
                    skips.extend(&tests.cases[outer.beside.clone()]);
                }
                if outer.skip.is_conditional && !skips.is_empty() && skips.iter().all(is_new) {
                    continue;
                }
                match known.iter().position(|was| *was == outer.skip.text) {
                    Some(at) => drop(known.swap_remove(at)),
                    None => findings.push(skipped(&file.path, &outer.skip)),
                }
            }
        }
        findings
    }
}

/// The assertions that `old` has more often than `new`.
fn lost_assertions<'a>(old: &'a TestCase, new: &TestCase) -> Vec<&'a Assertion> {
    let mut lost: Vec<&Assertion> = old.assertions.iter().collect();
    for kept in &new.assertions {
        let same = lost.iter().position(|was| *was == kept);
        if let Some(at) = same.or_else(|| lost.iter().position(|was| was.text == kept.text)) {
            lost.remove(at);
        }
    }
    lost
}

/// Several assertions may become one that says the same.
fn is_folded(old: &TestCase, new: &TestCase) -> bool {
    fn terms(test: &TestCase) -> Vec<&str> {
        let all =
            test.assertions.iter().flat_map(|it| it.text.split(|c: char| !c.is_alphanumeric()));
        let mut terms: Vec<&str> =
            all.filter(|term| !term.is_empty() && !term.contains("assert")).collect();
        terms.sort_unstable();
        terms
    }
    !new.assertions.is_empty() && terms(old) == terms(new)
}

/// The assertions are still there, but no longer decide anything.
fn disarmed(old: &TestCase, new: &TestCase) -> Option<Finding> {
    let vague = |test: &TestCase| test.assertions.iter().filter(|it| it.is_vague).count();
    let exact = |test: &TestCase| test.assertions.len() - vague(test);
    let how = if new.guards > old.guards {
        "can no longer fail it"
    } else if exact(new) < exact(old) && vague(new) > vague(old) {
        "now accepts almost any value"
    } else {
        return None;
    };
    let issue = format!("what the test `{}` asserts {how}", new.name);
    Some(weakening(Rule::AssertionWeakened, issue).at(&new.file, new.line))
}

/// The markers that a test has gained, and those that have lost their condition.
fn added_skips<'a>(old: &TestCase, new: &'a TestCase) -> impl Iterator<Item = &'a Skip> {
    let always_before = old.skips.iter().filter(|skip| !skip.is_conditional).count();
    let (conditional, always): (Vec<&Skip>, Vec<&Skip>) =
        new.skips.iter().partition(|skip| skip.is_conditional);
    let allowed = old.skips.len() - always_before.min(always.len());
    always.into_iter().skip(always_before).chain(conditional.into_iter().skip(allowed))
}

fn skipped(file: &str, skip: &Skip) -> Finding {
    let issue = format!("`{}` was added, so a test no longer counts", skip.text);
    weakening(Rule::TestSkipped, issue).at(file, skip.line)
}

/// What can be said of a test file that was edited and cannot be parsed.
fn unread(file: &FileFacts, test_side: &TestSide, removed: &RemovedCode) -> Option<Finding> {
    let reason = file.not_measured.as_ref().map_or(lang::NO_PARSER, |it| &it.reason);
    if !file.before.tests.cases.is_empty() && file.exists && !file.after.is_parsed {
        let issue =
            format!("this file's tests could be read at the base, and now cannot: {reason}");
        let finding = Finding::new(Rule::TestUnread, issue).with_severity(Severity::High);
        return Some(finding.in_file(&file.path));
    }
    let extension = file.old_path.rsplit_once('.')?.1;
    let is_source = Language::of(&file.old_path).is_some()
        || TEST_LANGUAGES.split_whitespace().any(|known| known == extension);
    let was_test = file.existed && is_source && test_side.holds(&file.old_path);
    if !was_test || file.before.is_parsed || file.is_exempt || file.has_same_text {
        return None;
    }
    if file.is_emptied {
        if removed.was_tested_in(&file.old_path) {
            return None;
        }
        let finding = weakening(Rule::TestRemoved, "this test file was removed or emptied");
        return Some(finding.at(&file.old_path, 1));
    }
    let issue = format!("alfred cannot tell whether this edit weakens a test: {reason}");
    Some(Finding::new(Rule::TestUnread, issue).in_file(&file.path))
}
