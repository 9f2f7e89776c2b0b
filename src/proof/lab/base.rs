//! The base, without a run of all its tests: from the cache, or inferred from the change's run.
//!
//! A test that passes on the change and is written as it was tells nothing by having passed before.
//! The base matters only for the others: those that fail, are skipped, were edited, or stand in the
//! source and have no result.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Job, WorktreeLab, cache};
use crate::lang::Language;
use crate::model::Result;
use crate::proof::facts::{self, Ending, Listing, Observation, Source, Status};
use crate::proof::scenario::{CommandId, Scenario};
use crate::runners::{self, Choice, TestId, TestResult, TestsInFile};
use crate::sides::{TestEdit, TestFile, TestPart, TestSource};

impl WorktreeLab<'_> {
    /// `None` when it has to run whole.
    pub(super) fn base_without_a_whole_run(
        &mut self,
        command: CommandId,
    ) -> Result<Option<Observation>> {
        // What is inferred has run where that matters, and what is cached would have to run again.
        let inferred =
            if self.can_infer_base(command) { self.inferred_base(command)? } else { None };
        inferred.map_or_else(|| self.cached_base(&Scenario::base(command)), |it| Ok(Some(it)))
    }

    fn cached_base(&mut self, scenario: &Scenario) -> Result<Option<Observation>> {
        let key = self.cache_key(&self.edits_of(scenario), scenario.command);
        let Some(pass) = cache::find(&self.store()?, &key) else { return Ok(None) };
        let listed = self.observer.list(scenario, pass.tests.as_ref())?;
        Ok(Some(Observation {
            ending: Ending::Passed,
            source: Source::Cache,
            millis: pass.millis,
            ..listed
        }))
    }

    /// Whether all that the base may have beyond the change's results can be found in the source.
    fn can_infer_base(&self, command: CommandId) -> bool {
        let is_plain = |file: &TestFile| {
            let has_tests = !(file.before.cases.is_empty() && file.after.cases.is_empty());
            let is_data = Language::of(&file.path).is_none() && !file.path.ends_with(".sh");
            matches!(file.part, TestPart::File | TestPart::Inline | TestPart::WithItsCode)
                && !file.changes_doctests()
                && if has_tests {
                    TestsInFile::can_be_chosen(&file.path)
                } else {
                    is_data || !file.existed
                }
        };
        let results = self.observer.results_on_change(command);
        let is_all_named = |now: &Observation| {
            now.names_all()
                && now.failures().all(|it| it.test.is_named())
                && (now.passed() || now.failures().next().is_some())
        };
        !self.setup.needs_whole_base
            && self.observer.on_change(command).is_some_and(is_all_named)
            && !results.is_empty()
            && results.iter().all(TestResult::can_be_chosen_by_file)
            && !runners::checks_output(&self.checks[command].command.text)
            && self.setup.sides.test_files.iter().all(is_plain)
    }

    fn inferred_base(&mut self, command: CommandId) -> Result<Option<Observation>> {
        let now = self.observer.on_change(command).cloned().unwrap_or_default();
        let results = self.observer.results_on_change(command).to_vec();
        let mut wanted = self.in_question(command, &now, &results)?;
        if let Some(quick) = self.observer.quick_tests(command) {
            for tests in wanted.iter_mut().filter(|it| it.is_whole) {
                if let Some(asked) = quick.iter().find(|it| it.file == tests.file) {
                    tests.clone_from(asked);
                }
            }
        }
        let mut base = Observation {
            ending: Ending::Passed,
            listing: Listing::Complete,
            ..Observation::default()
        };
        if !wanted.is_empty() {
            if !now.is_slower_than_a_part() {
                return Ok(None);
            }
            let request = &Scenario::base(command).step("the base, where it may differ");
            let (edits, only) = (&self.setup.work.base_edits(), &Choice::Written(wanted.clone()));
            self.runs = 0;
            base = self.run_job(Job { only: Some(only), ..Job::new(request, edits) })?.0;
            base.runs = self.runs;
            if !base.names_all() || base.failures().any(|it| !it.test.is_named()) {
                return Ok(None);
            }
        }
        let seen: HashSet<TestId> = base.tests().map(|it| it.test.id.clone()).collect();
        let mut all = std::mem::take(&mut base.results);
        for (result, own) in now.tests().zip(&results) {
            let is_known = seen.contains(&result.test.id) || wanted.iter().any(|it| it.holds(own));
            if !is_known && !self.is_added(result) {
                base.assumed.insert(result.test.id.clone());
                all.push(result.clone());
            }
        }
        let spent = std::mem::replace(&mut base.millis, now.millis);
        Ok(Some(Observation {
            source: Source::Inferred,
            spent_millis: Some(spent),
            ..base.with_results(all)
        }))
    }

    fn is_added(&self, result: &facts::TestResult) -> bool {
        let mut written =
            result.test.sources.iter().map(|it| &self.setup.sides.written[*it]).peekable();
        written.peek().is_some()
            && written.all(|it| it.edit == TestEdit::Added && !it.takes_an_old_name)
    }

    /// The tests whose result at the base cannot be told from the change's run.
    fn in_question(
        &self,
        command: CommandId,
        now: &Observation,
        results: &[TestResult],
    ) -> Result<Vec<TestsInFile>> {
        let sides = self.setup.sides;
        if !sides.changes_code && sides.test_files.is_empty() && now.passed() {
            return Ok(Vec::new());
        }
        let mut wanted: BTreeMap<String, TestsInFile> = BTreeMap::new();
        let mut add = |file: &str, names: Vec<String>, is_whole: bool| {
            let own = wanted.entry(file.to_owned()).or_default();
            own.names.extend(names);
            let is_whole = is_whole || own.is_whole;
            *own = TestsInFile::named(file, std::mem::take(&mut own.names));
            own.is_whole |= is_whole;
        };
        for file in sides
            .test_files
            .iter()
            .filter(|it| it.existed && !self.has_only_gained(command, it, now, results))
        {
            let names = file.before.named_cases().iter().chain(file.after.named_cases());
            add(&file.old_path, names.map(|it| it.name.clone()).collect(), true);
        }
        for owner in sides.test_files.iter().filter_map(|it| it.snapshots_of.as_ref()) {
            if self.setup.work.change.before.get(owner).is_some() {
                add(owner, Vec::new(), true);
            }
        }
        for (result, own) in now.tests().zip(results) {
            let is_open = match result.status {
                _ if self.is_added(result) => false,
                Status::Skipped => !self.scope.inventory()?.always_skips(own),
                status => status != Status::Passed,
            };
            if let Some(tests) = is_open.then(|| TestsInFile::around(own)).flatten() {
                // A failure may come from the tests before it.
                add(&tests.file, tests.names, tests.is_whole || result.status.is_failure());
            }
        }
        if !self.setup.effort.is_quick {
            for missing in self.scope.inventory()?.without_result(results) {
                add(&missing.file, missing.names, missing.is_whole);
            }
        }
        Ok(wanted.into_values().collect())
    }

    /// Whether a file has kept its tests, all of which have run, and each result in it is known to be
    /// of one of those or of a new one.
    fn has_only_gained(
        &self,
        command: CommandId,
        file: &TestFile,
        now: &Observation,
        results: &[TestResult],
    ) -> bool {
        let written = &self.setup.sides.written;
        let mut functions: HashMap<usize, HashSet<&TestId>> = HashMap::new();
        for (test, own) in now.tests().map(|it| &it.test).zip(results) {
            if test.sources.is_empty() && own.own_file() == Some(&file.path) {
                return false;
            }
            test.sources
                .iter()
                .for_each(|at| _ = functions.entry(*at).or_default().insert(&test.function));
        }
        let mut own = written
            .iter()
            .enumerate()
            .filter(|(_, it)| it.after.as_ref().is_some_and(|now| now.file == file.path));
        let is_data = file.before.cases.is_empty() && file.after.cases.is_empty();
        let quick = self.observer.quick_tests(command);
        let is_asked_for = |test: &TestSource| {
            let has_it = |it: &TestsInFile| {
                it.file == test.file && (it.is_whole || it.names.contains(&test.name))
            };
            quick.as_ref().is_none_or(|all| all.iter().any(has_it))
        };
        is_data
            || ((file.keeps_old_tests || (quick.is_some() && file.only_grows))
                && file.path == file.old_path
                && own.all(|(at, test)| match test.edit {
                    TestEdit::Added => {
                        let is_one = functions.get(&at).is_none_or(|it| it.len() == 1);
                        !test.takes_an_old_name && (is_one || quick.is_some())
                    }
                    _ => {
                        let is_renamed = test.before.as_ref().map(|it| &it.name)
                            != test.after.as_ref().map(|it| &it.name);
                        let is_missing = !functions.contains_key(&at)
                            && test.after.as_ref().is_none_or(is_asked_for);
                        !test.gains_rows && !is_renamed && !is_missing
                    }
                }))
    }
}
