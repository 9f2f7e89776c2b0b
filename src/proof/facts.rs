//! What has been observed. Facts are only ever added.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::scenario::{AlterationId, Scenario};
use crate::runners::{self, TestId};
use crate::sys::sandbox::{Refusal, Resource};

/// A suite that takes this long is slow.
pub const SLOW_MILLIS: u64 = 10_000;

/// Each scenario that has run, with what came of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<(Scenario, Observation)>", into = "Vec<(Scenario, Observation)>")]
pub struct Facts {
    runs: Vec<(Scenario, Observation)>,
    index: HashMap<Scenario, usize>,
}

/// What came of one run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observation {
    pub ending: Ending,
    pub listing: Listing,
    /// The tests in the order in which they were reported, then the files and the errors.
    pub results: Vec<TestResult>,
    /// How many tests passed that `results` does not name.
    pub unnamed_passed: usize,
    /// How many failed.
    pub unnamed_failed: usize,
    /// A runner began, and ended before its summary.
    pub is_cut_short: bool,
    /// A filter of the project's left some tests out, and the runner does not say which.
    pub is_filtered: bool,
    /// The files with chosen tests that `--quick` had no time for.
    pub unfinished: Vec<String>,
    /// Its script was ended once the chosen tests had passed.
    pub skips_later_stages: bool,
    /// Its script ran a test more than once, and that did not always end alike.
    pub differs_by_stage: bool,
    /// A failure may have kept the command from its later stages.
    pub may_have_stopped_early: bool,
    /// One test function was asked for, so a hang or a crash is its own.
    pub is_of_one_test: bool,
    /// It failed only because its runner found no test.
    pub found_no_test: bool,
    /// It failed because this tree lacks the command's script or recipe.
    pub is_unknown_command: bool,
    /// The program that it could not find, and how to install that.
    pub missing_tool: Option<(String, String)>,
    /// The files of the tree that it rewrote, apart from lock files.
    pub rewrote: Vec<String>,
    /// The command, how it ended, and the end of its output.
    pub summary: String,
    pub millis: u64,
    /// How long it took to find out, where `millis` is only what a whole run is taken to take.
    pub spent_millis: Option<u64>,
    pub source: Source,
    /// How often a command ran for it.
    pub runs: usize,
    pub is_confined: bool,
    /// What the sandbox kept it from doing.
    pub refused: BTreeSet<Refusal>,
    /// The probes that it evaluated.
    pub executed: BTreeMap<AlterationId, Executed>,
    /// The alterations that had to be left out, since they do not build.
    pub unbuilt: BTreeSet<AlterationId>,
    /// Of a slow whole run on the change: the tests that are likeliest to reach what has changed.
    pub nearby: BTreeSet<TestId>,
    /// Of a whole run on the change: how long a run of only the new and edited tests has taken.
    pub first_look_millis: Option<u64>,
    /// Of an inferred base: the tests that did not run there, and are taken to end as on the change.
    pub assumed: BTreeSet<TestId>,
    /// The files that it had from the user's checkout, where git ignores them.
    pub borrowed: Vec<String>,
    /// Those that the tests need, and that it did not get as they are, each with the reason.
    pub withheld: BTreeMap<String, Withheld>,
    #[serde(skip)]
    pub(super) index: OnceLock<HashMap<TestId, usize>>,
}

/// Why a run did not get an ignored file as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Withheld {
    /// Altered code gets dummies in their place.
    HasSecrets,
    /// It is built from what the change edits, and alfred could not build it.
    IsStale,
    /// It is the change that has begun to need it.
    IsUncommitted,
}

/// How a command ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// With the exit code that it should.
    Passed,
    Failed(Cause),
    #[default]
    TimedOut,
    Runaway(Resource),
    /// It was altered code, which cannot be confined on this system for this reason.
    NotStarted(String),
}

/// How much a run says about single tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Listing {
    /// No runner that alfred can read has run.
    #[default]
    Unread,
    /// A test's absence means nothing.
    Partial,
    Complete,
}

/// Where an observation comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// A run in alfred's copy, during this judgement.
    #[default]
    Copy,
    /// A run that the caller made elsewhere, as in the user's checkout.
    Caller,
    /// An earlier judgement. It may save a run, and never blames or excuses.
    Cache,
    /// The base, worked out from the change's run and a run of the few tests that may differ. What
    /// is assumed in it may save a run, and never blames or excuses.
    Inferred,
}

/// What a run says of one test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Passed,
    Failed(Cause),
    Skipped,
    /// Its file or its package did not load or build.
    NotLoaded,
    Hung,
    /// The runner named every test that it has on this tree, and this is none of them.
    Absent,
    /// Nothing is known.
    NotRun,
}

/// What a failure's message suggests. It only decides which experiment comes next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    Assertion,
    /// A name, a parameter or a file that only the other side of the change has.
    MissingName,
    /// A file that the user's checkout has, and no copy, since git ignores it.
    IgnoredFile,
    Error,
}

/// Something that passes or fails.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Test {
    pub id: TestId,
    pub unit: Unit,
    /// As its runner names it, for people.
    pub name: String,
    /// Its own name in the source.
    pub title: String,
    /// The same for all parameters and subtests of one test function.
    pub function: TestId,
    pub file: Option<String>,
    pub package: Option<String>,
    pub can_run_alone: bool,
    /// Its runner starts each file of tests afresh, so no other file's state can reach it.
    pub is_isolated: bool,
    /// How long it took; 0 where that is not known.
    pub millis: u64,
    /// Its runner may leave it out when its function passes as a whole.
    pub may_pass_unnamed: bool,
    /// The indices in [`super::Subject::written`] that it may be a result of.
    pub sources: Vec<usize>,
    /// An edit to the test side is likely to alter its outcome.
    pub may_be_affected: bool,
    /// It may be one of its file's doctests, and those assert more than they did.
    pub may_assert_more: bool,
    /// For a test of the base that no longer runs: the change leaves it in the source.
    pub still_stands: bool,
}

/// What sort of thing a [`Test`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    Case,
    /// A program of tests, which its runner counts as one.
    Program,
    /// A file or package, which has a result only when it does not load.
    File,
    /// An error outside any test.
    Error,
    /// A whole command, which stands for tests that cannot be told apart.
    Command,
}

/// One test in one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestResult {
    pub test: Test,
    pub status: Status,
    /// The most telling line of a failure.
    pub reason: String,
}

/// Who evaluated a probe.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Executed {
    pub by: BTreeSet<TestId>,
    /// It also ran where no test can be told, as at import, so any may depend on it.
    pub outside_tests: bool,
}

impl Facts {
    /// Records a run, unless that scenario has one.
    pub fn add(&mut self, scenario: Scenario, observation: Observation) {
        if !self.index.contains_key(&scenario) {
            self.index.insert(scenario.clone(), self.runs.len());
            self.runs.push((scenario, observation));
        }
    }

    /// What came of a scenario, if it has run.
    pub fn get(&self, scenario: &Scenario) -> Option<&Observation> {
        self.index.get(scenario).map(|at| &self.runs[*at].1)
    }

    /// Every run, in the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = &(Scenario, Observation)> {
        self.runs.iter()
    }

    /// How often a command has run.
    pub fn runs(&self) -> usize {
        self.runs.iter().map(|(_, observation)| observation.runs).sum()
    }
}

impl From<Vec<(Scenario, Observation)>> for Facts {
    fn from(runs: Vec<(Scenario, Observation)>) -> Self {
        let mut facts = Self::default();
        runs.into_iter().for_each(|(scenario, observation)| facts.add(scenario, observation));
        facts
    }
}

impl From<Facts> for Vec<(Scenario, Observation)> {
    fn from(facts: Facts) -> Self {
        facts.runs
    }
}

impl Test {
    /// One that no runner names as a test.
    pub fn other(unit: Unit, name: &str) -> Self {
        let id = TestId::other(&format!("{unit:?}"), name);
        Self {
            function: id.clone(),
            id,
            unit,
            name: name.to_owned(),
            title: String::new(),
            file: None,
            package: None,
            can_run_alone: false,
            is_isolated: false,
            millis: 0,
            may_pass_unnamed: false,
            sources: Vec::new(),
            may_be_affected: true,
            may_assert_more: false,
            still_stands: false,
        }
    }

    /// Whether both are results of one test in the source, which may have moved.
    pub fn is_written_as(&self, other: &Self) -> bool {
        !self.sources.is_empty() && self.sources == other.sources
    }

    /// Whether a runner names it as a test.
    pub fn is_named(&self) -> bool {
        matches!(self.unit, Unit::Case | Unit::Program)
    }
}

impl Status {
    /// Whether the test ran to its end.
    pub fn has_run(self) -> bool {
        matches!(self, Self::Passed | Self::Failed(_))
    }

    /// Whether it was seen not to pass.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed(_) | Self::NotLoaded | Self::Hung)
    }

    /// Whether the test got as far as the code, and that went wrong.
    pub fn is_wrong_result(self) -> bool {
        matches!(self, Self::Failed(Cause::Assertion | Cause::Error) | Self::Hung)
    }
}

impl Observation {
    /// Whether it takes so long that a run of a few tests is worth finding out which. In a quick suite,
    /// most of the time is the runner's start.
    pub fn is_slow(&self) -> bool {
        self.millis >= SLOW_MILLIS || !self.unfinished.is_empty()
    }

    /// Whether a run of one file is worth it in place of a whole one: it is slow, or a few of its tests have
    /// been seen to take less than half as long, and two seconds less.
    pub fn is_slower_than_a_part(&self) -> bool {
        self.is_slow() || self.first_look_millis.is_some_and(|it| it + it.max(2000) < self.millis)
    }

    /// The same with other results.
    pub fn with_results(self, results: Vec<TestResult>) -> Self {
        Self { results, index: OnceLock::new(), ..self }
    }

    /// Whether what it says of a test was seen in this judgement.
    pub fn has_observed(&self, test: &Test) -> bool {
        match self.source {
            Source::Copy => true,
            Source::Inferred => test.is_named() && !self.assumed.contains(&test.id),
            Source::Caller | Source::Cache => false,
        }
    }

    /// Whether it ended with the exit code that it should.
    pub fn passed(&self) -> bool {
        self.ending == Ending::Passed
    }

    /// Whether it was stopped, for its time or as a runaway.
    pub fn was_stopped(&self) -> bool {
        matches!(self.ending, Ending::TimedOut | Ending::Runaway(_))
    }

    /// Whether it ended in the middle of its tests, by a hang or a crash.
    pub fn broke_off(&self) -> bool {
        self.was_stopped() || (self.is_cut_short && !self.passed())
    }

    /// Whether it names every test that its command has.
    pub fn names_all(&self) -> bool {
        self.listing == Listing::Complete && !self.is_cut_short && !self.was_stopped()
    }

    /// The results that are of tests.
    pub fn tests(&self) -> impl Iterator<Item = &TestResult> {
        self.results.iter().filter(|it| it.test.is_named())
    }

    /// The tests that failed, the files that did not load, and the errors outside tests.
    pub fn failures(&self) -> impl Iterator<Item = &TestResult> {
        self.results.iter().filter(|it| it.status.is_failure())
    }

    /// The files that did not load.
    pub fn unloaded(&self) -> impl Iterator<Item = &TestResult> {
        self.results[self.results.partition_point(|it| it.test.is_named())..]
            .iter()
            .filter(|it| it.test.unit == Unit::File)
    }

    /// How many tests passed, named or not.
    pub fn passes(&self) -> usize {
        self.tests().filter(|it| it.status == Status::Passed).count() + self.unnamed_passed
    }

    /// How many tests passed or failed, named or not.
    pub fn ran(&self) -> usize {
        self.tests().filter(|it| it.status.has_run()).count()
            + self.unnamed_passed
            + self.unnamed_failed
    }

    /// The result that it reports for a test.
    pub fn find(&self, id: &TestId) -> Option<&TestResult> {
        let ids = || self.results.iter().map(|it| it.test.id.clone()).zip(0..).collect();
        self.index.get_or_init(ids).get(id).map(|at| &self.results[*at])
    }

    /// What it says of a test that it was asked to run.
    pub fn status(&self, test: &Test) -> Status {
        if let Some(result) = self.find(&test.id) {
            return result.status;
        }
        if test.may_pass_unnamed
            && self.find(&test.function).is_some_and(|it| it.status == Status::Passed)
        {
            return Status::Passed;
        }
        // Where a runner cannot choose, no narrower run could say more.
        let is_alone = self.is_of_one_test || !test.can_run_alone;
        let falls_with = |file: &TestResult| {
            self.listing != Listing::Complete
                || file.test.file.is_none()
                || test.file.is_none()
                || file.test.file == test.file
        };
        match &self.ending {
            Ending::NotStarted(_) => Status::NotRun,
            Ending::TimedOut | Ending::Runaway(_) if is_alone => Status::Hung,
            Ending::TimedOut | Ending::Runaway(_) => Status::NotRun,
            Ending::Passed if test.unit == Unit::Command => Status::Passed,
            Ending::Failed(cause) if test.unit == Unit::Command => Status::Failed(*cause),
            _ if !test.is_named() && self.listing != Listing::Unread => Status::Passed,
            _ if self.unloaded().any(falls_with) => Status::NotLoaded,
            Ending::Failed(_) if self.listing == Listing::Unread => Status::NotLoaded,
            Ending::Failed(_) if self.is_cut_short && self.is_of_one_test => {
                Status::Failed(Cause::Error)
            }
            Ending::Failed(_) if self.is_cut_short && is_alone => Status::NotLoaded,
            _ if self.names_all() && !self.may_have_stopped_early => Status::Absent,
            _ => Status::NotRun,
        }
    }

    /// Whether it failed in a stage that names no tests, and not for want of coverage.
    pub fn fails_after_its_tests(&self) -> bool {
        matches!(self.ending, Ending::Failed(_))
            && self.names_all()
            && self.ran() > 0
            && self.failures().next().is_none()
            && !self.summary.to_lowercase().contains("coverage")
    }

    /// Whether a test ended in an error of the code's, before it could compare anything.
    pub fn has_crashed(&self, test: &Test) -> bool {
        self.find(&test.id).is_some_and(|it| runners::is_crash(&it.reason))
    }

    /// How it came out, in a few words.
    pub fn outcome(&self) -> String {
        let mut parts = Vec::new();
        for (count, word) in [(self.ran() - self.passes(), "failed"), (self.passes(), "passed")] {
            parts.extend((count > 0).then(|| format!("{count} {word}")));
        }
        parts.extend(self.unloaded().next().map(|_| "some did not load".to_owned()));
        match &self.ending {
            Ending::Runaway(resource) => {
                parts.push(format!("stopped for taking too much {resource}"))
            }
            Ending::TimedOut => parts.push("timed out".into()),
            Ending::Passed if parts.is_empty() => parts.push("it passed".into()),
            _ if parts.is_empty() => parts.push("it failed".into()),
            _ if self.broke_off() => parts.push("then it crashed".into()),
            _ => {}
        }
        if !self.passed() && !self.refused.is_empty() {
            parts.push("the sandbox refused something".into());
        }
        parts.join(", ")
    }
}
