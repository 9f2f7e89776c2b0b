//! The `proof` object that `prove`, `validate`, `dev` and `merge` carry.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Finding, Rule};
use crate::model::{Kind, text};

/// What the experiments have shown.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Proof {
    pub verdict: ProofVerdict,
    /// What the work claims to be.
    pub kind: Option<Kind>,
    /// False when the budget ran out, or the judgement ended before the experiments.
    pub complete: bool,
    /// With --quick: only the tests near the change ran.
    pub quick: bool,
    /// With --quick: some tests near the change did not run. The gaps say so to a reader.
    #[serde(skip)]
    pub lacked_time: bool,
    /// False only in an old record, of work that was not judged by experiment.
    pub asked_for: bool,
    /// How often a command ran, whole or in part.
    pub runs: usize,
    pub tests: Tests,
    /// The changed functions, without those that only log, format and the like.
    pub functions: Vec<FunctionProof>,
    /// What changed or should have run, and no experiment looked at.
    pub gaps: Vec<Gap>,
    pub requirements: Vec<RequirementProof>,
    /// With --mutants.
    pub mutants: Vec<MutantProof>,
    /// Null when no challenger has looked at the change.
    pub challenge: Option<super::Challenge>,
}

/// Ordered so that the worst of several is their maximum.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum ProofVerdict {
    /// No code changed, and the tests pass.
    NothingToProve,
    Proved,
    /// No test fails without the change.
    #[default]
    Unproved,
    /// A person must look.
    Waiting,
    /// alfred could not see enough to say.
    Inconclusive,
    Refuted,
}

impl ProofVerdict {
    /// The verdict on a change that stands so far, given its findings and whether a person must look.
    pub fn of(provisional: Self, findings: &[Finding], waits: bool) -> Self {
        let lacks_tests =
            [Rule::ProvesNothing, Rule::RequirementUntested, Rule::Unreached, Rule::Unchecked];
        let meaning = |finding: &Finding| match finding {
            _ if finding.rule == Rule::TrialUnclear => Self::Inconclusive,
            _ if lacks_tests.iter().any(|rule| finding.rule == *rule) => Self::Unproved,
            _ => Self::Refuted,
        };
        let worst = findings.iter().filter(|it| it.blocks()).map(meaning).max();
        worst.unwrap_or(if waits { Self::Waiting } else { provisional })
    }

    /// The same verdict once these findings are known too, which can only make it worse.
    pub fn and(self, findings: &[Finding]) -> Self {
        self.max(Self::of(self, findings, false))
    }
}

/// Something that changed or should have run, and that no experiment looked at.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Gap {
    pub file: Option<String>,
    pub line: Option<usize>,
    pub last_line: Option<usize>,
    pub kind: GapKind,
    pub reason: String,
}

/// What sort of gap it is, the likeliest to matter first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum GapKind {
    /// A migration, which no experiment runs on real data.
    Migration,
    /// Changed dependencies that the tests may not have run with.
    Dependencies,
    /// Changed code that no test executed.
    NeverExecuted,
    /// A hunk that can be reverted without a test failing.
    Revertible,
    /// Changed code of which it is not known whether a test checks it.
    NotChecked,
    /// Files from the user's checkout that the tests needed, and that no commit has.
    Borrowed,
    /// Tests or commands that did not run.
    NotRun,
}

impl Gap {
    /// One that has no place yet.
    pub fn new(kind: GapKind, reason: impl Into<String>) -> Self {
        Self { file: None, line: None, last_line: None, kind, reason: reason.into() }
    }

    /// `file:line`, or as much of that as is known.
    pub fn place(&self) -> Option<String> {
        let file = self.file.as_ref()?;
        Some(self.line.map_or(file.clone(), |line| format!("{file}:{line}")))
    }

    /// The same, for a whole file.
    pub fn in_file(self, file: &str) -> Self {
        Self { file: Some(file.to_owned()), ..self }
    }

    /// The same, for some lines of a file's new side.
    pub fn at(self, file: &str, line: usize, last_line: usize) -> Self {
        Self { line: Some(line), last_line: Some(last_line), ..self.in_file(file) }
    }
}

/// Tests, as their runner names them. Where alfred cannot read the runner, a command stands for its tests.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "ProofTests")]
pub struct Tests {
    /// How many ran on the change.
    pub ran: usize,
    /// How many were skipped, cut off by a crash, or left out by --quick.
    pub not_run: usize,
    /// For a change in a package of a workspace: the packages that it changes, or whose tests ran.
    pub packages: Vec<PackageTests>,
    /// The evidence: they pass now, and did not with the old code.
    pub now_passing: Vec<String>,
    /// Those of `now_passing` that only lacked a name before, where nothing could be knocked out.
    pub weak: Vec<String>,
    /// They fail on the old code, and notice no knock-out. So they are no evidence.
    pub shallow: Vec<String>,
    /// New tests that pass on the old code too.
    pub passed_before: Vec<String>,
    /// Old tests that fail on the new code as they were written.
    pub changed: Vec<String>,
    pub broken: Vec<String>,
    pub vanished: Vec<String>,
    pub never_ran: Vec<String>,
    pub already_failing: Vec<String>,
    /// They both passed and failed on one tree, or pass only after other tests.
    pub flaky: Vec<String>,
}

/// One package of a workspace.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct PackageTests {
    /// Its directory.
    pub path: String,
    pub changed: bool,
    /// How many of its tests ran on the change.
    pub ran: usize,
}

/// One changed function.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FunctionProof {
    pub file: String,
    pub name: String,
    pub line: usize,
    #[serde(default)]
    pub last_line: usize,
    pub state: FunctionState,
    /// Some of the tests that noticed its knock-out.
    pub held_by: Vec<String>,
    /// Why its state is unknown.
    pub reason: Option<String>,
}

/// Whether the tests hold a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FunctionState {
    /// A test fails when it returns a constant.
    Checked,
    /// Tests call it, and none fails when it returns a constant.
    Unchecked,
    Unreached,
    Unknown,
}

/// One requirement of the plan.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RequirementProof {
    pub id: String,
    pub text: String,
    /// The tests that the plan or an agent ties to it, and that are evidence.
    pub tests: Vec<String>,
    pub state: RequirementState,
    /// Where those tests stand, as far as they are in changed files that alfred parses.
    #[serde(default)]
    pub places: Vec<TestPlace>,
    /// Each other test that was named for it, and why that is no evidence.
    #[serde(default)]
    pub rejected: Vec<String>,
}

/// The lines of one test.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct TestPlace {
    pub file: String,
    pub line: usize,
    pub last_line: usize,
}

/// Whether a requirement has a test that is evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RequirementState {
    Proved,
    Untested,
}

/// One changed line, made wrong.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MutantProof {
    pub file: String,
    pub line: usize,
    /// What was changed into what.
    pub mutation: String,
    pub state: MutantState,
}

/// What the tests made of a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MutantState {
    Caught,
    TimedOut,
    Missed,
    Unreached,
    Unknown,
}

impl Proof {
    /// Before any experiment.
    pub fn untried(kind: Option<Kind>) -> Self {
        Self { kind, asked_for: true, ..Self::default() }
    }

    /// Whether a requirement without a test is worth a word. What a refactor or a chore requires,
    /// no test has to fail without.
    pub fn wants_requirements_tested(&self) -> bool {
        self.asked_for && self.kind.is_none_or(Kind::needs_evidence)
    }

    /// How many changed functions are in this state.
    pub fn count(&self, state: FunctionState) -> usize {
        self.functions.iter().filter(|function| function.state == state).count()
    }

    /// What speaks for the change, in one line; `None` when nothing does.
    pub fn grounds(&self) -> Option<String> {
        let mut parts = Vec::new();
        match self.tests.now_passing.len() {
            0 => {}
            1 => parts.push("1 test passes now and did not before".to_owned()),
            count => parts.push(format!("{count} tests pass now and did not before")),
        }
        if !self.functions.is_empty() {
            let all = text::plural(self.functions.len(), "changed function");
            let mut held = format!("tests hold {} of {all}", self.count(FunctionState::Checked));
            match self.count(FunctionState::Unknown) {
                0 => {}
                unknown => held += &format!(" ({unknown} not known)"),
            }
            parts.push(held);
        }
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    /// The verdict with its grounds.
    pub fn summary(&self) -> String {
        let verdict = text::wire_name(&self.verdict).replace('_', " ");
        match self.grounds() {
            Some(grounds) => format!("{verdict}: {grounds}"),
            None => verdict,
        }
    }
}
