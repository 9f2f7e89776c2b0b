//! A project in a few words, and a lab that runs it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::model::{Kind, Result};
use crate::proof::engine::{Outcome, verdict};
use crate::proof::facts::{
    Cause, Ending, Facts, Listing, Observation, Source, Status, Test, TestResult, Unit,
};
use crate::proof::gather::{Lab, gather};
use crate::proof::scenario::{Code, Request, Scenario, Tests};
use crate::proof::subject::{Claim, Command, EditedTests, Function, Subject};
use crate::sides::{TestEdit, TestSource, WrittenTest};
use crate::sys::sandbox::Refusal;

/// A change, and how its tests behave.
pub struct World {
    pub subject: Subject,
    pub claim: Claim,
    tests: Vec<FakeTest>,
    /// What an earlier judgement saw of every test at the base.
    pub cached_base: Option<Status>,
    /// How often each test has run on each tree.
    counts: HashMap<(usize, usize), usize>,
}

struct FakeTest {
    test: Test,
    /// On the base, the change, the old tests with the new code, and the new tests with the old.
    /// A fifth is for the new tests with the edited functions put back.
    fates: Vec<char>,
    /// The functions that it calls; in upper case those whose result it checks.
    calls: String,
}

impl World {
    /// `functions` has a letter for each changed function, in upper case if that is new.
    ///
    /// `tests` has `NAME:FATES:CALLS` for each test. A name that starts with `+`, `~` or `-` is that
    /// of a test that the change adds, edits or removes; `NAME/ROW` is a row of a table. A fate is one of:
    ///
    /// | | | | |
    /// |---|---|---|---|
    /// | `p` passes | `f` fails | `n` lacks a name | `h` hangs |
    /// | `s` is skipped | `.` is not there | `r` fails every other time | `d` fails after a failure |
    /// | `o` passes only after another | `c` fails when confined | `e` meets an error | `1`, `2` fails in odd, even runs |
    /// | `t` fails twice, and then passes | `u` fails only its second run | `m` misses its HOME when confined | `l` falls with its file |
    /// | `x` is there only in the cache | `b` fails beside another run | | |
    pub fn new(kind: Option<Kind>, functions: &str, tests: &str) -> Self {
        let mut subject = Subject {
            commands: vec![Command::new("suite")],
            changes_code: true,
            changes_more_than_tests: true,
            functions: functions.chars().enumerate().map(function).collect(),
            ..Subject::default()
        };
        subject.layout.has_tests = true;
        let tests: Vec<FakeTest> =
            tests.split_whitespace().map(|it| FakeTest::new(it, &mut subject.written)).collect();
        subject.has_old_functions = tests.iter().any(|it| it.fates.len() == 5);
        subject.changes_tests = !subject.written.is_empty();
        if subject.written.iter().any(|it| it.before.is_some()) {
            let must_keep_results = kind == Some(Kind::Refactor);
            subject.edited_tests.push(EditedTests {
                files: vec!["tests".into()],
                must_keep_results,
                ..EditedTests::default()
            });
        }
        let claim = Claim {
            kind,
            needs_evidence: kind.is_some_and(Kind::needs_evidence),
            ..Claim::default()
        };
        Self { subject, claim, tests, cached_base: None, counts: HashMap::new() }
    }

    /// Runs all that the engine asks for.
    pub fn facts(&mut self, budget: Duration) -> Facts {
        let (subject, mut facts) = (std::mem::take(&mut self.subject), Facts::default());
        let functions =
            subject.functions.iter().map(|it| it.name.chars().next().unwrap()).collect();
        gather(
            &subject,
            self.claim,
            &mut facts,
            &mut FakeLab { world: self, functions, is_crowded: false },
            budget,
        )
        .unwrap();
        self.subject = subject;
        facts
    }

    pub fn verdict(&self, facts: &Facts) -> Outcome {
        verdict(&self.subject, facts, self.claim)
    }
}

/// Its crash is probe `3 * index`, and its constants are the next two.
fn function((index, letter): (usize, char)) -> Function {
    Function {
        file: "code".into(),
        name: letter.to_lowercase().to_string(),
        is_new: letter.is_uppercase(),
        is_put_back: letter.is_lowercase(),
        rank: index,
        crash: Some(3 * index),
        constants: vec![(3 * index + 1, "return 0".into()), (3 * index + 2, "return 1".into())],
        ..Function::default()
    }
}

impl FakeTest {
    fn new(words: &str, written: &mut Vec<WrittenTest>) -> Self {
        let mut parts = words.split(':');
        let (marked, fates) = (parts.next().unwrap(), parts.next().unwrap());
        let name = marked.trim_start_matches(['+', '~', '-']);
        let mut test = Test {
            title: name.into(),
            function: Test::other(Unit::Case, name.split('/').next().unwrap()).id,
            can_run_alone: true,
            may_pass_unnamed: false,
            may_be_affected: false,
            may_assert_more: false,
            ..Test::other(Unit::Case, name)
        };
        let source =
            || Some(TestSource { file: "tests".into(), name: name.into(), line: 1, lines: 1..=1 });
        let edit = match marked.chars().next() {
            Some('+') => Some((TestEdit::Added, None, source())),
            Some('~') => Some((TestEdit::Edited, source(), source())),
            Some('-') => Some((TestEdit::Removed, source(), None)),
            _ => None,
        };
        test.still_stands = !marked.starts_with('-');
        if let Some((edit, before, after)) = edit {
            test.sources.push(written.len());
            written.push(WrittenTest {
                edit,
                before,
                after,
                is_meant_to_run: true,
                checks_more: edit != TestEdit::Kept,
                changed_names: (edit == TestEdit::Removed)
                    .then(|| "gone".to_owned())
                    .into_iter()
                    .collect(),
                ..WrittenTest::default()
            });
        }
        test.file = Some("tests".into());
        Self {
            test,
            fates: fates.chars().collect(),
            calls: parts.next().unwrap_or_default().into(),
        }
    }
}

struct FakeLab<'a> {
    world: &'a mut World,
    functions: Vec<char>,
    /// Another run is going on.
    is_crowded: bool,
}

impl Lab for FakeLab<'_> {
    fn run_side_by_side(
        &mut self,
        requests: &[Request],
        _: Option<Instant>,
    ) -> Result<Vec<Option<Observation>>> {
        self.is_crowded = true;
        let runs = requests.iter().map(|it| self.run(it, None)).collect();
        self.is_crowded = false;
        runs
    }

    fn run(&mut self, request: &Request, _: Option<Instant>) -> Result<Option<Observation>> {
        let scenario = &request.scenario;
        let tree = match (scenario.code, scenario.tests) {
            (Code::Old, Tests::Old) => 0,
            (Code::New, Tests::New) => 1,
            (Code::New, _) => 2,
            (Code::Old, _) => 3,
            (Code::OldFunctions, _) => 4,
            (Code::Reverted, _) => 3,
        };
        let cached = self.world.cached_base.filter(|_| *scenario == Scenario::base(0));
        let is_cached = cached.is_some();
        let mut run = Observation {
            ending: Ending::Passed,
            listing: Listing::Complete,
            is_of_one_test: scenario.only.tests().len() == 1,
            is_confined: scenario.is_confined || scenario.altered.is_some() || tree > 1,
            source: if is_cached { Source::Cache } else { Source::Copy },
            runs: usize::from(!is_cached),
            millis: 1000,
            ..Observation::default()
        };
        let only = scenario.only.tests();
        for index in 0..self.world.tests.len() {
            let FakeTest { test, fates, .. } = &self.world.tests[index];
            let is_absent = fates[tree] == '.' || (fates[tree] == 'x' && !is_cached);
            if is_absent || !(only.is_empty() || only.binary_search(&test.id).is_ok()) {
                continue;
            }
            let test = test.clone();
            let mut status = cached.unwrap_or_else(|| self.status(index, tree, &mut run));
            if status == Status::NotLoaded {
                let file = Test { file: test.file, ..Test::other(Unit::File, "tests") };
                run.results =
                    vec![TestResult { test: file, status, reason: "cannot import name".into() }];
                return Ok(Some(Observation { ending: Ending::Failed(Cause::MissingName), ..run }));
            }
            if let Some(on) = scenario.altered.as_ref().filter(|_| status == Status::Passed) {
                status = self.with_probes(index, on, &mut run);
            }
            if status == Status::Hung {
                return Ok(Some(Observation {
                    ending: Ending::TimedOut,
                    is_cut_short: true,
                    millis: 60_000,
                    ..run
                }));
            }
            let test = Test { still_stands: test.still_stands && status.has_run(), ..test };
            run.results.push(TestResult { test, status, reason: format!("{status:?}") });
            if status.is_failure() {
                run.ending = Ending::Failed(Cause::Error);
                if scenario.stops_at_failure {
                    break;
                }
            }
        }
        Ok(Some(run))
    }
}

impl FakeLab<'_> {
    fn status(&mut self, index: usize, tree: usize, run: &mut Observation) -> Status {
        let count = self.world.counts.entry((index, tree)).or_default();
        *count += 1;
        let fails = match self.world.tests[index].fates[tree] {
            'n' => return Status::Failed(Cause::MissingName),
            'e' => return Status::Failed(Cause::Error),
            'l' => return Status::NotLoaded,
            'h' => return Status::Hung,
            's' => return Status::Skipped,
            'f' => true,
            'r' | '1' => *count % 2 == 1,
            '2' => count.is_multiple_of(2),
            't' => *count <= 2,
            'u' => *count == 2,
            'b' => self.is_crowded,
            'm' => run.is_confined,
            'd' => !run.passed(),
            'o' => run.results.is_empty(),
            'c' if run.is_confined => {
                run.refused.insert(Refusal::Connect("db:1".into()));
                true
            }
            _ => false,
        };
        if fails { Status::Failed(Cause::Assertion) } else { Status::Passed }
    }

    fn with_probes(&self, index: usize, on: &[usize], run: &mut Observation) -> Status {
        let FakeTest { test, calls, .. } = &self.world.tests[index];
        let mut status = Status::Passed;
        for call in calls.chars() {
            let Some(at) = self.functions.iter().position(|it| call.to_lowercase().eq([*it]))
            else {
                continue;
            };
            for probe in 3 * at..3 * at + 3 {
                run.executed.entry(probe).or_default().by.insert(test.id.clone());
                if on.contains(&probe) && (call.is_uppercase() || probe == 3 * at) {
                    status = Status::Failed(Cause::Assertion);
                }
            }
        }
        status
    }
}
