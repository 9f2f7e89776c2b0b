//! Turns what a command did into an observation.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::scope::Quick;
use crate::check::uses;
use crate::lang::Language;
use crate::model::{Result, is_lock_file, text};
use crate::proof::facts::{
    self, Cause, Ending, Executed, Listing, Observation, Status, Test, Unit,
};
use crate::proof::scenario::{AlterationId, Code, CommandId, Scenario, Tests};
use crate::runners::{self, Labels, TestId, TestResult, TestResults, TestStatus, TestsInFile};
use crate::sides::{Sides, TestEdit, TestFinder, Work, WrittenTest};
use crate::workspace::{CheckResult, missing_tools};
use bstr::BString;

/// Knows every test that any run has named.
pub struct Observer<'a> {
    work: Work<'a>,
    sides: &'a Sides,
    finder: TestFinder<'a>,
    /// With `--quick`, the tests that are asked for. A runner may run more, and on one side only.
    quick: Option<Quick>,
    /// The commands in whose stages a test has ended in different ways.
    differing: HashSet<CommandId>,
    /// How long each command's first look has taken.
    first_looks: HashMap<CommandId, u64>,
    tests: HashMap<TestId, Test>,
    /// What it takes to choose a test under a command.
    known: HashMap<(CommandId, TestId), TestResult>,
    /// Each command's first whole run on the change.
    on_change: HashMap<CommandId, (Vec<TestResult>, Observation)>,
}

impl<'a> Observer<'a> {
    /// Before any run.
    pub fn new(work: Work<'a>, sides: &'a Sides, quick: Option<Quick>) -> Self {
        let finder = TestFinder::new(work, sides);
        Self {
            work,
            sides,
            finder,
            quick,
            differing: HashSet::new(),
            first_looks: HashMap::new(),
            tests: HashMap::new(),
            known: HashMap::new(),
            on_change: HashMap::new(),
        }
    }

    /// A command's first whole run on the change, once there is one.
    pub fn on_change(&self, command: CommandId) -> Option<&Observation> {
        self.on_change.get(&command).map(|(_, run)| run)
    }

    /// With `--quick`, the tests of a whole run: those that the change's run has had time for.
    pub fn quick_tests(&self, command: CommandId) -> Option<Vec<TestsInFile>> {
        let Quick { tests, time_limit } = self.quick.as_ref()?;
        let needed = time_limit.as_ref().map_or(&[][..], |it| &it.needed);
        Some(match self.on_change.get(&command) {
            Some((results, run)) => TestsInFile::as_run(tests, needed, &run.unfinished, results),
            None => tests.clone(),
        })
    }

    /// Whether a test has ended in one way in a stage of a command, and in another in a later one.
    pub fn differs_by_stage(&self, command: CommandId) -> bool {
        self.differing.contains(&command)
    }

    /// The runner's own results of the change's run.
    pub fn results_on_change(&self, command: CommandId) -> &[TestResult] {
        self.on_change.get(&command).map_or(&[], |(results, _)| results)
    }

    /// What it takes to choose the tests that a run may have been the first to name.
    pub fn results_of(&self, scenario: &Scenario, run: &Observation) -> Vec<(TestId, TestResult)> {
        let is_first = |id: &&TestId| {
            *scenario == Scenario::change(scenario.command)
                || self.on_change(scenario.command).is_none_or(|now| now.find(id).is_none())
        };
        let ids = run.tests().map(|it| &it.test.id).filter(is_first);
        ids.filter_map(|id| {
            Some((id.clone(), self.known.get(&(scenario.command, id.clone()))?.clone()))
        })
        .collect()
    }

    /// Takes in a run of an earlier proof, with what [`Self::results_of`] gave for it.
    pub fn recall(
        &mut self,
        scenario: &Scenario,
        run: &Observation,
        results: &[(TestId, TestResult)],
    ) {
        self.differing.extend(run.differs_by_stage.then_some(scenario.command));
        self.known
            .extend(results.iter().map(|(id, it)| ((scenario.command, id.clone()), it.clone())));
        if *scenario == Scenario::change(scenario.command) {
            let results = results.iter().map(|it| it.1.clone()).collect();
            self.on_change.entry(scenario.command).or_insert((results, run.clone()));
        }
    }

    /// Comes to know all that another does.
    pub fn learn_from(&mut self, other: &Self) {
        self.differing.extend(&other.differing);
        if self.known.len() != other.known.len() || self.on_change.len() != other.on_change.len() {
            self.known.clone_from(&other.known);
            self.tests.clone_from(&other.tests);
            self.on_change.clone_from(&other.on_change);
        }
    }

    /// A scenario's tests, for a runner to choose. With none, it runs all.
    pub fn chosen(&self, scenario: &Scenario) -> Vec<TestResult> {
        let known = |id: &TestId| self.known.get(&(scenario.command, id.clone())).cloned();
        scenario.only.tests().iter().map(known).collect::<Option<_>>().unwrap_or_default()
    }

    /// What a check's result shows.
    pub fn observe(&mut self, scenario: &Scenario, result: &CheckResult) -> Result<Observation> {
        let passed = result.exit_code == Some(result.expected_exit.into());
        let output = if passed { String::new() } else { text::printable(&result.output) };
        let ending = match (result.supervised.stopped_for, result.exit_code) {
            (Some(resource), _) => Ending::Runaway(resource),
            (_, None) => Ending::TimedOut,
            _ if passed => Ending::Passed,
            _ if runners::says_name_is_missing(&output) => Ending::Failed(Cause::MissingName),
            _ => Ending::Failed(Cause::Error),
        };
        let missing_tool = missing_tools::missing_tool(result).filter(|_| !passed);
        // A command that is meant to fail is not asking whether tests pass.
        let tests = result.tests.as_ref().filter(|_| result.expected_exit == 0);
        if *scenario == Scenario::change(scenario.command) {
            // Among fewer tests, one may have had a shorter name.
            self.known.retain(|(command, _), _| {
                *command != scenario.command || self.on_change.contains_key(command)
            });
            self.tests.retain(|_, _| !self.on_change.is_empty());
        }
        let functions: HashSet<TestId> =
            self.chosen(scenario).iter().map(TestResult::function_id).collect();
        if scenario.is_first_look && passed {
            self.first_looks.insert(scenario.command, result.millis);
        }
        let is_the_change = *scenario == Scenario::change(scenario.command);
        let observation = Observation {
            ending,
            first_look_millis: self
                .first_looks
                .get(&scenario.command)
                .copied()
                .filter(|_| is_the_change),
            is_of_one_test: functions.len() == 1,
            found_no_test: runners::says_no_test_was_found(&output),
            is_unknown_command: runners::says_command_is_unknown(&output),
            missing_tool: missing_tool
                .map(|tool| (tool.clone(), missing_tools::install_hint(&tool))),
            rewrote: result.changed.iter().filter(|it| !self.is_output(it)).cloned().collect(),
            summary: result.failure_summary(),
            millis: result.millis,
            may_have_stopped_early: !passed
                && !is_as_written(scenario)
                && uses::may_stop_early(&result.check.command.text),
            refused: result.supervised.refused.clone(),
            ..self.list(scenario, tests)?
        };
        if is_the_change {
            let named = tests.map_or(Vec::new(), |it| it.tests.clone());
            self.on_change.insert(scenario.command, (named, observation.clone()));
        }
        Ok(observation)
    }

    /// The part of an observation that a runner's results give.
    pub fn list(
        &mut self,
        scenario: &Scenario,
        tests: Option<&TestResults>,
    ) -> Result<Observation> {
        let Some(tests) = tests else { return Ok(Observation::default()) };
        let is_base = (scenario.code, scenario.tests) == (Code::Old, Tests::Old)
            && scenario.only.tests().is_empty();
        let is_as_written = is_as_written(scenario);
        let quick = self.quick_tests(scenario.command);
        self.differing.extend(tests.differs_by_stage.then_some(scenario.command));
        let mut results = Vec::new();
        for (result, id) in tests.tests.iter().zip(self.ids(scenario, &tests.tests)) {
            let mut test = self.test(result, &id)?;
            // A missing property or argument, or a mock of the old name, fails like a wrong result.
            let lacks_a_name = |written: &WrittenTest| {
                written.only_renames
                    || written.follows_a_signature
                    || (scenario.code == Code::Old && written.reads_a_new_member)
            };
            let lacks_a_name = !is_as_written
                && scenario.altered.is_none()
                && !test.sources.is_empty()
                && test.sources.iter().all(|it| lacks_a_name(&self.sides.written[*it]));
            let status = match result.status {
                TestStatus::Failed if lacks_a_name => Status::Failed(Cause::MissingName),
                TestStatus::Passed => Status::Passed,
                TestStatus::Skipped => Status::Skipped,
                TestStatus::Failed => Status::Failed(self.cause(scenario, &test, &result.reason)),
            };
            test.still_stands = is_base
                && status.has_run()
                && self.has_stopped_running(scenario.command, &test)
                && quick.as_ref().is_none_or(|all| all.iter().any(|it| it.holds(result)))
                && self.finder.still_stands(result)?
                && !(self.runs_in_another_group(scenario.command, &test)
                    && self.finder.has_lost_its_group(result)?);
            self.known.entry((scenario.command, id)).or_insert_with(|| result.clone());
            results.push(facts::TestResult { test, status, reason: result.reason.clone() });
        }
        let mut seen = HashSet::new();
        for file in tests.unloaded.iter().filter(|it| seen.insert(&it.name)) {
            let test = Test { file: file.file.clone(), ..Test::other(Unit::File, &file.name) };
            results.push(facts::TestResult {
                test,
                status: Status::NotLoaded,
                reason: file.reason.clone(),
            });
        }
        // A threshold is set for the code with its own tests, and says nothing of any other tree.
        for error in
            tests.errors.iter().filter(|it| is_as_written || !runners::says_coverage_is_low(it))
        {
            let test = Test {
                name: "an error outside any test".into(),
                ..Test::other(Unit::Error, error)
            };
            results.push(facts::TestResult {
                test,
                status: Status::Failed(Cause::Error),
                reason: error.clone(),
            });
        }
        Ok(Observation {
            listing: if tests.has_unnamed { Listing::Partial } else { Listing::Complete },
            results,
            unnamed_passed: tests.unnamed_passed,
            unnamed_failed: tests.unnamed_failed,
            is_cut_short: tests.is_cut_short,
            is_filtered: tests.is_filtered,
            unfinished: tests.unfinished.clone(),
            skips_later_stages: tests.skips_later_stages,
            differs_by_stage: tests.differs_by_stage,
            ..Observation::default()
        })
    }

    /// Matches the probes' log, of an id and a label on each line, with a run's tests.
    pub fn executed(
        &self,
        scenario: &Scenario,
        log: &str,
        tests: &[TestResult],
    ) -> BTreeMap<AlterationId, Executed> {
        let ids: HashMap<TestId, TestId> =
            tests.iter().map(TestResult::id).zip(self.ids(scenario, tests)).collect();
        // A test that hangs or crashes has no result.
        let chosen = self.chosen(scenario);
        let labels = Labels::of(tests.iter().chain(&chosen));
        let mut by_label: HashMap<&str, Vec<AlterationId>> = HashMap::new();
        for (id, label) in log.lines().map(|line| line.split_once('\t').unwrap_or((line, ""))) {
            by_label.entry(label).or_default().extend(id.parse::<AlterationId>());
        }
        let mut executed: BTreeMap<AlterationId, Executed> = BTreeMap::new();
        for (label, probes) in by_label {
            let running = labels.find(label).into_iter().map(TestResult::id);
            let running: Vec<TestId> =
                running.map(|id| ids.get(&id).cloned().unwrap_or(id)).collect();
            for probe in probes {
                let known = executed.entry(probe).or_default();
                known.by.extend(running.iter().cloned());
                known.outside_tests |= running.is_empty();
            }
        }
        executed
    }

    fn ids(&self, scenario: &Scenario, tests: &[TestResult]) -> Vec<TestId> {
        let chosen = self.chosen(scenario);
        let whole = self.on_change.get(&scenario.command).map_or(&[][..], |(tests, _)| tests);
        // Only what an edit cannot have reached differs by chance between the two test sides.
        let may_vary =
            |test: &TestResult| scenario.tests == Tests::New || !self.sides.may_affect(test);
        let is_known = |test: &TestResult| self.known.contains_key(&(scenario.command, test.id()));
        match tests.iter().all(is_known) {
            true => tests.iter().map(TestResult::id).collect(),
            false => TestResult::ids_as_in(
                tests,
                if chosen.is_empty() { whole } else { &chosen },
                |it| may_vary(it) && !is_known(it),
            ),
        }
    }

    fn test(&mut self, result: &TestResult, id: &TestId) -> Result<Test> {
        if let Some(test) = self.tests.get(id) {
            let (can_run_alone, millis) = (result.origin.key.is_some(), result.millis);
            return Ok(Test { can_run_alone, millis, ..test.clone() });
        }
        let test = Test {
            id: id.clone(),
            unit: if result.may_be_a_program() { Unit::Program } else { Unit::Case },
            name: result.name.clone(),
            title: result.title.clone(),
            function: result.function_id(),
            file: result.file.clone(),
            package: self.sides.layout.package_of(result).map(str::to_owned),
            can_run_alone: result.origin.key.is_some(),
            is_isolated: result.is_isolated_by_file(),
            millis: result.millis,
            may_pass_unnamed: result.may_pass_unnamed(),
            sources: self.finder.sources_of(result)?,
            may_be_affected: self.sides.may_affect(result),
            may_assert_more: result
                .file
                .as_ref()
                .is_some_and(|it| self.sides.with_more_doctests.contains(it)),
            still_stands: false,
        };
        self.tests.insert(id.clone(), test.clone());
        Ok(test)
    }

    /// Whether a command may rewrite a file: a lock file, or a log that an earlier run has left.
    fn is_output(&self, path: &str) -> bool {
        let is_new = self.work.change.before.get(path).is_none();
        let is_test_side = self.work.repo.test_side.holds(path);
        is_lock_file(path) || (is_new && !is_test_side && Language::of(path).is_none())
    }

    /// Whether several classes or groups share a test, of which another still runs it.
    fn runs_in_another_group(&self, command: CommandId, test: &Test) -> bool {
        let mut tests = self.on_change(command).into_iter().flat_map(Observation::tests);
        tests.any(|it| {
            it.status.has_run() && it.test.title == test.title && it.test.file == test.file
        })
    }

    /// Whether a test missed a file that the user's checkout has, and that git ignores.
    fn misses_an_ignored_file(&self, reason: &str) -> bool {
        let Work { repo, change, .. } = self.work;
        let is_ignored = |path: &str| {
            let is_tracked = |it: &BString| it.starts_with(path.as_bytes());
            repo.root.join(path).exists()
                && !change.after.0.keys().chain(change.before.0.keys()).any(is_tracked)
        };
        runners::missing_path(reason).is_some_and(|path| {
            let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
            is_ignored(path) || folders.next_back().is_some_and(is_ignored)
        })
    }

    fn has_stopped_running(&self, command: CommandId, test: &Test) -> bool {
        self.on_change(command).is_some_and(|now| {
            let is_judged = now.listing == Listing::Complete
                || (now.listing == Listing::Unread && now.passed());
            let may_run_later = now.skips_later_stages && now.find(&test.id).is_none();
            is_judged
                && !may_run_later
                && !now.status(test).has_run()
                && now.status(test) != Status::NotLoaded
        })
    }

    fn cause(&self, scenario: &Scenario, test: &Test, reason: &str) -> Cause {
        // Data that a test spells out may lack a key on purpose.
        let is_edited =
            test.sources.iter().any(|it| self.sides.written[*it].edit == TestEdit::Edited);
        let lacks_a_name = match (scenario.code, scenario.tests) {
            (Code::OldFunctions, _) => reason.contains("is not defined"),
            (_, Tests::Undone(_)) => {
                self.sides.names.outgrow_a_fixture(reason)
                    && !(is_edited && runners::says_data_is_missing(reason))
            }
            _ => false,
        };
        let whole = Scenario { is_first_look: false, ..scenario.clone() };
        if whole == Scenario::change(scenario.command) && self.misses_an_ignored_file(reason) {
            Cause::IgnoredFile
        } else if self.sides.names.explain(reason, scenario.code == Code::Old) || lacks_a_name {
            Cause::MissingName
        } else if runners::is_assertion(reason) {
            Cause::Assertion
        } else {
            Cause::Error
        }
    }
}

/// Whether a scenario's tree is the base or the change.
fn is_as_written(scenario: &Scenario) -> bool {
    let tree = (scenario.code, scenario.tests);
    scenario.altered.is_none() && [(Code::Old, Tests::Old), (Code::New, Tests::New)].contains(&tree)
}
