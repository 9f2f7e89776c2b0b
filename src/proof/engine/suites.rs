//! Each command's run on the change: did it run tests, and did it end?

use std::collections::{BTreeMap, HashSet};

use super::{Analysis, Step};
use crate::check::Origin;
use crate::check::uses::Use;
use crate::model::{Finding, Rule, text};
use crate::proof::facts::{Ending, Listing, Observation, Status, Test};
use crate::proof::result::PackageTests;
use crate::proof::scenario::{CommandId, Scenario};
use crate::proof::subject::Command;
use crate::runners::TestId;

/// A command, with its run on the change.
#[derive(Clone, Copy)]
pub struct Suite<'a> {
    pub id: CommandId,
    pub command: &'a Command,
    pub now: &'a Observation,
}

impl<'a> Suite<'a> {
    /// What it does with the project's files.
    pub fn usage(&self) -> Use {
        if self.now.listing == Listing::Unread { self.command.usage } else { Use::Runs }
    }

    /// All that passes on the change. A command stands for its tests unless it names them all.
    pub fn passing(&self) -> Vec<&'a Test> {
        if self.now.listing == Listing::Complete {
            let passed = self.now.tests().filter(|it| it.status == Status::Passed);
            return passed.map(|it| &it.test).collect();
        }
        Vec::from_iter(self.now.passed().then_some(&self.command.as_test))
    }

    /// Its command, for people.
    pub fn name(&self) -> &'a str {
        &self.command.as_test.name
    }

    /// Whether a test that fails on the base too may go on failing.
    pub fn may_have_old_failures(&self) -> bool {
        self.command.origin == Origin::Suite
    }
}

impl<'a> Analysis<'a> {
    /// Runs every command on the change. One that fails before its end is run past that.
    pub(super) fn run_suites(&mut self) -> Step {
        let commands = &self.subject.commands;
        for (mut id, command) in commands.iter().enumerate().filter(|(_, it)| !it.is_substitute) {
            let mut now = self.ask(Scenario::change(id).step("the change"))?;
            if let Some(other) = command.past_failures.filter(|_| now.failures().next().is_some()) {
                id = other;
                now = self.ask(Scenario::change(id).step("the change, past what failed"))?;
            }
            self.suites.push(Suite { id, command: &commands[id], now });
        }
        Ok(())
    }

    /// A suite's run on the change.
    pub(super) fn now(&self, command: CommandId) -> &'a Observation {
        self.suites.iter().find(|it| it.id == command).expect("only suites are tried").now
    }

    /// The suites that are worth running on other trees. One whose tests are all among another's
    /// adds nothing, and a final check may fail for reasons of its own, such as a changelog.
    pub(super) fn distinct_suites(&self) -> Vec<Suite<'a>> {
        let mut all = self.suites.clone();
        all.retain(|it| it.command.origin != Origin::Always || it.now.listing == Listing::Complete);
        if all.iter().any(|it| !it.command.is_final) {
            all.retain(|it| !it.command.is_final);
        }
        let rank = |suite: &Suite| (suite.now.results.len(), suite.id);
        let is_part_of = |part: &Suite, whole: &Suite| {
            rank(part) < rank(whole)
                && whole.now.listing == Listing::Complete
                && !whole.now.results.is_empty()
                && part.now.tests().all(|it| whole.now.find(&it.test.id).is_some())
        };
        let adds_something = |part: &&Suite| {
            part.now.listing != Listing::Complete
                || !all.iter().any(|whole| is_part_of(part, whole))
        };
        all.iter().filter(adds_something).copied().collect()
    }

    /// Judges each command's run on the change.
    pub(super) fn check_suites(&mut self) -> Step {
        self.count_tests();
        for suite in self.suites.clone() {
            let now = suite.now;
            if now.was_stopped() {
                self.check_timeout(suite)?;
            } else if let Some(finding) = self.ran_no_test(suite)? {
                self.add(finding);
            } else if !now.passed() || now.failures().next().is_some() {
                self.check_failures(suite)?;
            }
            if now.passed() && !now.rewrote.is_empty() && suite.may_have_old_failures() {
                let names = text::listed(&now.rewrote);
                let issue =
                    format!("{names} changed while the tests ran, so their pass proves nothing");
                let advice = "a check must leave the tree alone: let it only check, or have git ignore what it writes";
                self.add(Finding::new(Rule::ConditionFailed, issue).suggest(advice));
            }
        }
        if self.suites.iter().all(|it| it.now.listing == Listing::Unread)
            && self.subject.changes_code
            && self.subject.layout.has_tests
            && let Some(unread) =
                self.suites.iter().find(|it| it.now.passed() && it.usage() == Use::Runs)
        {
            self.out.skipped.push(format!(
                "no per-test results: alfred cannot parse the output of `{}`; have it print TAP, or name its JUnit XML as `report` under [test]",
                unread.name()
            ));
        }
        Ok(())
    }

    /// A timeout is the change's only if the base is far quicker, and it comes again once the build
    /// is warm.
    fn check_timeout(&mut self, suite: Suite<'a>) -> Step {
        let base = self.fresh_base(suite.id)?;
        if base.was_stopped() || base.millis * 3 > suite.now.millis {
            let issue = format!(
                "the tests did not finish, and the base is about as slow\n{}",
                suite.now.summary
            );
            self.add(
                Finding::new(Rule::TrialUnclear, issue).suggest("raise `timeout` under [verify]"),
            );
            return Ok(());
        }
        let again = self.ask(Scenario::change(suite.id).attempt(1).step("the change again"))?;
        if !again.was_stopped() {
            let issue = format!(
                "the tests timed out once, and finished in a second run\n{}",
                suite.now.summary
            );
            let advice =
                "run alfred again now that the build is warm, or raise `timeout` under [verify]";
            self.add(Finding::new(Rule::TrialUnclear, issue).suggest(advice));
        } else if suite.may_have_old_failures() {
            let issue =
                format!("`{}` hangs, and did not at the base\n{}", suite.name(), again.summary);
            self.add(Finding::new(Rule::TestBroken, issue));
            self.out.proof.tests.broken.push(suite.name().to_owned());
        } else {
            self.add(condition_failed(suite));
        }
        Ok(())
    }

    fn ran_no_test(&mut self, suite: Suite) -> Step<Option<Finding>> {
        let (now, name) = (suite.now, suite.name());
        if now.is_cut_short && now.passed() {
            let issue = format!("`{name}` exited 0 before its runner had finished");
            let advice = "find what ends the process, such as an exit at import, and take it out";
            return Ok(Some(Finding::new(Rule::NoTestsRan, issue).suggest(advice)));
        }
        if !is_empty(now) || suite.command.may_find_no_test {
            return Ok(None);
        }
        if suite.command.origin != Origin::Work && !self.subject.layout.has_tests {
            self.out.skipped.push(format!("`{name}`: the project has no tests yet"));
            return Ok(None);
        }
        let is_lost = suite.may_have_old_failures() && now.found_no_test && !now.is_filtered;
        if is_lost && self.subject.layout.had_tests() && is_empty(self.fresh_base(suite.id)?) {
            let issue = format!("`{name}` finds no test, at the base either\n{}", now.summary);
            return Ok(Some(Finding::new(Rule::TrialUnclear, issue)));
        }
        Ok(Some(Finding::new(Rule::NoTestsRan, format!("`{name}` ran no test"))))
    }

    fn count_tests(&mut self) {
        let results = || self.suites.iter().flat_map(|it| it.now.tests());
        let mut ran: HashSet<&TestId> = HashSet::new();
        let mut packages: BTreeMap<&str, usize> = BTreeMap::new();
        for result in results().filter(|it| it.status.has_run() && ran.insert(&it.test.id)) {
            *packages.entry(result.test.package.as_deref().unwrap_or("./")).or_default() += 1;
        }
        let skipped = results().map(|it| &it.test.id).filter(|id| !ran.contains(id));
        let tests = &mut self.out.proof.tests;
        tests.not_run = skipped.collect::<HashSet<_>>().len();
        tests.ran = self.suites.iter().map(|it| it.now.ran()).fold(ran.len(), usize::max);

        // Without names, no test can be put down to a package.
        let changed = &self.subject.layout.changed_packages;
        if !changed.is_empty() && self.suites.iter().any(|it| it.now.listing == Listing::Complete) {
            changed.iter().for_each(|dir| _ = packages.entry(dir).or_default());
            tests.packages.extend(packages.into_iter().map(|(dir, ran)| PackageTests {
                path: dir.trim_end_matches('/').to_owned(),
                changed: changed.contains(dir),
                ran,
            }));
        }
    }
}

/// Whether a runner came to its end and found nothing to run.
pub fn is_empty(run: &Observation) -> bool {
    let has_ended = run.ending == Ending::Passed || run.found_no_test;
    run.listing != Listing::Unread
        && has_ended
        && run.ran() == 0
        && !run.is_cut_short
        && run.failures().next().is_none()
}

/// For a command that has to pass as a whole.
pub fn condition_failed(suite: Suite) -> Finding {
    let finding = Finding::new(Rule::ConditionFailed, &suite.now.summary);
    match &suite.command.place {
        Some((file, line)) => finding.at(file, *line),
        None => finding,
    }
}
