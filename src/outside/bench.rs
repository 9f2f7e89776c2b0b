//! Runs one file of outside tests on one tree.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::run::{Ended, Ran, Run};
use super::test_files::TestFiles;
use crate::check::uses::{self, Use};
use crate::check::{Check, Origin};
use crate::model::{Ctx, Result, secret::redact, text};
use crate::policy::Policy;
use crate::proof::{
    Access, Code, Effort, Ending, Experiments, Limit, Listing, Scenario, Setup, Tests,
};
use crate::runners::{self, Choice, TestResult, TestResults, TestStatus, TestsInFile};
use crate::sides::{Edit, Edits, Sides, Work};
use crate::sys::sandbox::Refusal;

/// A file of tests gets at least this long, and three times what the whole suite takes.
const LEAST_MILLIS: u64 = 60_000;

/// What outside tests are held against, and what they may do.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub work: Work<'a>,
    pub ctx: &'a Ctx,
    pub policy: &'a Policy,
    pub access: Access,
    /// On the change they run as its own tests do, outside the sandbox.
    pub is_trusted: bool,
}

/// A tree for outside tests to run on.
#[derive(Clone)]
pub struct Tree {
    pub(super) is_base: bool,
    edits: Edits,
    /// What progress calls it.
    name: &'static str,
}

/// How a file gets to run.
#[derive(Clone, Copy, PartialEq)]
struct Way {
    command: usize,
    is_forced: bool,
}

/// A worktree in which outside tests run, with the project's own commands.
pub struct Bench<'a> {
    pub terms: Terms<'a>,
    lab: Experiments<'a>,
    /// The indices of the lab's commands that run tests.
    commands: Vec<usize>,
    /// The one that has worked for each file.
    ways: HashMap<String, Way>,
    /// Its runs are no steps that progress shows.
    pub is_quiet: bool,
}

impl<'a> Terms<'a> {
    /// The indices of the checks that run the project's suite, or else of those that run anything.
    fn command_indices(&self) -> Vec<usize> {
        let checks = &self.policy.checks;
        let those = |is_meant: fn(&Check) -> bool| {
            Vec::from_iter((0..checks.len()).filter(|at| is_meant(&checks[*at])))
        };
        let suites = those(|it| it.origin == Origin::Suite);
        if !suites.is_empty() {
            return suites;
        }
        those(|it| {
            !it.is_final
                && it.command.expected_exit == 0
                && uses::use_of(&it.command.text) == Use::Runs
        })
    }

    /// The commands that outside tests are run with.
    pub fn commands(&self) -> Vec<String> {
        let indices = self.command_indices().into_iter();
        indices.map(|at| self.policy.checks[at].command.text.clone()).collect()
    }

    /// Sets a bench up. It takes a worktree only when something runs.
    pub fn with_bench<T>(self, run: impl FnOnce(&mut Bench) -> Result<T>) -> Result<T> {
        let mut commands = self.command_indices();
        let mut checks = self.policy.checks.clone();
        // A linter that dislikes the files must not keep them from running.
        for at in &mut commands {
            if let Some(script) = uses::past_failures(&checks[*at].command.text) {
                checks.push(Check::new(&checks[*at].id, &script));
                *at = checks.len() - 1;
            }
        }
        let sides = &Sides::default();
        let lab = Experiments::new(Setup {
            work: self.work,
            sides,
            ctx: self.ctx,
            checks: &checks,
            plan_path: None,
            edited_tests: &[],
            access: self.access,
            effort: Effort::default(),
            needs_whole_base: false,
            on_results: &|_, _| Ok(()),
        });
        run(&mut Bench { terms: self, lab: lab?, commands, ways: HashMap::new(), is_quiet: false })
    }
}

impl Tree {
    pub fn base() -> Self {
        Self { is_base: true, edits: Edits::new(), name: "the base" }
    }

    pub fn change() -> Self {
        Self { is_base: false, edits: Edits::new(), name: "the change" }
    }

    /// The same with these edits, under another name.
    pub fn with(self, edits: Edits, name: &'static str) -> Self {
        Self { edits, name, ..self }
    }
}

impl Bench<'_> {
    /// How one test ends when it runs alone. `millis` is its time, where less than a file's will do.
    pub fn run_alone(
        &mut self,
        tree: &Tree,
        files: &TestFiles,
        (file, test): (&str, &TestResult),
        millis: Option<u64>,
    ) -> Result<(Ended, BTreeSet<Refusal>)> {
        let tests =
            if test.title.is_empty() { files.all_in(file) } else { TestsInFile::only(file, test) };
        let run = self.run(tree, files, &tests, millis)?;
        Ok((run.ending_of(test), run.refused))
    }

    /// How often the project's own tests have run, to find out what they need.
    pub(super) fn plain_runs(&self) -> usize {
        self.lab.runs()
    }

    /// Tries each command until one gets to the file: first as the runner is set up, then by force.
    pub(super) fn run(
        &mut self,
        tree: &Tree,
        files: &TestFiles,
        tests: &TestsInFile,
        millis: Option<u64>,
    ) -> Result<Run> {
        let (file, known) = (&tests.file, self.ways.get(&tests.file).copied());
        let all = [false, true].into_iter().flat_map(|is_forced| {
            (0..self.commands.len()).map(move |command| Way { command, is_forced })
        });
        let ways = Vec::from_iter(known.into_iter().chain(all.filter(|it| Some(*it) != known)));
        let mut missed: Vec<(Way, Ran)> = Vec::new();
        for way in ways {
            let found_none = |(plain, ran): &(Way, Ran)| {
                plain.command == way.command
                    && ran.seen.listing != Listing::Unread
                    && ran.tests.unloaded.is_empty()
            };
            if way.is_forced && Some(way) != known && !missed.iter().any(found_none) {
                continue;
            }
            let ran = self.start(tree, &files.edits_for(file), (way, tests), millis)?;
            let own = own_results(files, file, &ran.tests);
            let is_named = ran.tests.unloaded.iter().any(|it| it.file.as_ref() == Some(file));
            if !own.is_empty() || is_named || ran.seen.broke_off() {
                self.ways.insert(file.clone(), way);
                return Ok(ran.into_run(own));
            }
            missed.push((way, ran));
        }
        // To pass under one command does not make up for failing under another.
        missed.sort_by_key(|(_, ran)| {
            (ran.tests.unloaded.is_empty(), ran.seen.passed(), ran.seen.listing == Listing::Unread)
        });
        let mut first = None;
        for (way, ran) in missed {
            let run = self.by_difference(tree, files, (way, tests), ran)?;
            if !run.results.is_empty() || matches!(run.rest, Ended::NotLoaded(_)) {
                return Ok(run);
            }
            first.get_or_insert(run);
        }
        Ok(first.unwrap_or_else(|| Run::none("no command runs tests")))
    }

    /// For a runner that does not say which file a test is in: what a run without the file lacks.
    fn by_difference(
        &mut self,
        tree: &Tree,
        files: &TestFiles,
        (way, tests): (Way, &TestsInFile),
        mut with: Ran,
    ) -> Result<Run> {
        let is_read = with.seen.listing == Listing::Complete;
        let has_not_started = matches!(with.seen.ending, Ending::NotStarted(_));
        if has_not_started || !with.tests.unloaded.is_empty() || (is_read && with.seen.ran() == 0) {
            return Ok(with.into_run(Vec::new()));
        }
        let whole = |status| TestResult::new("", &tests.file, "", status);
        if !is_read && with.seen.passed() {
            return Ok(with.into_run(vec![whole(TestStatus::Passed)]));
        }
        let gone = files.texts.keys().map(|it| (it.as_str().into(), Edit::PutBack)).collect();
        let without = self.start(tree, &gone, (way, tests), None)?;
        if is_read {
            let known: HashSet<_> = without.tests.tests.iter().map(TestResult::id).collect();
            let mut own = std::mem::take(&mut with.tests.tests);
            own.retain(|it| !known.contains(&it.id()));
            return Ok(with.into_run(own));
        }
        let words = text::last_lines(&with.output, 12);
        let does_not_load = runners::says_name_is_missing(&words)
            || crate::regex!("(?i)syntax ?error").is_match(&words)
            || without.seen.listing == Listing::Complete;
        Ok(match (without.seen.passed(), does_not_load) {
            (true, false) => {
                with.into_run(vec![TestResult { reason: words, ..whole(TestStatus::Failed) }])
            }
            (true, true) => with.without_results(Ended::NotLoaded(words)),
            (false, _) => {
                let why = format!("the command fails without it too: {}", text::one_line(&words));
                with.without_results(Ended::NotRun(text::clip(&why, 400)))
            }
        })
    }

    fn start(
        &mut self,
        tree: &Tree,
        files: &Edits,
        (way, tests): (Way, &TestsInFile),
        millis: Option<u64>,
    ) -> Result<Ran> {
        let usual = self.lab.usual_millis(self.commands[way.command]);
        let limit = millis.or(usual.map(|it| LEAST_MILLIS.max(it * 3))).map(Limit);
        let choice = &Choice::File { tests: tests.clone(), is_forced: way.is_forced };
        self.run_command(tree, files, (self.commands[way.command], choice, limit), &tests.file)
    }

    /// `what` is what progress calls the files.
    pub(super) fn run_command(
        &mut self,
        tree: &Tree,
        files: &Edits,
        (command, choice, limit): (usize, &Choice, Option<Limit>),
        what: &str,
    ) -> Result<Ran> {
        let (code, tests) =
            if tree.is_base { (Code::Old, Tests::Old) } else { (Code::New, Tests::New) };
        let is_confined = !self.terms.is_trusted || tree.is_base || !tree.edits.is_empty();
        // As a later attempt, it does not take the place of the change's own run.
        let scenario = Scenario { is_confined, limit, ..Scenario::new(code, tests, command) };
        let (scenario, what) = (scenario.attempt(1), format!("{what} on {}", tree.name));
        let request = if self.is_quiet { scenario.detail(what) } else { scenario.step(what) };
        let edits = tree.edits.clone().into_iter().chain(files.clone()).collect();
        let (seen, result) = self.lab.run_with(&request, &edits, choice)?;
        let (tests, output) = result.map(|it| (it.tests, it.output)).unwrap_or_default();
        let output = redact(&text::last_lines(&text::printable(&output), 60));
        Ok(Ran { seen, tests: tests.unwrap_or_default(), output })
    }
}

fn own_results(files: &TestFiles, file: &str, all: &TestResults) -> Vec<TestResult> {
    let is_own = |test: &&TestResult| match test.own_file() {
        Some(own) => own == file,
        None => test.file.as_deref() == Some(file) || files.case_of(file, test).is_some(),
    };
    all.tests.iter().filter(is_own).cloned().collect()
}
