//! What happened in a run, and what a person should look at before the merge.
//!
//! A run leaves two things: a [`Recorder`]'s events with their times, and its last [`Judgement`].
//! [`RunReport`] is made from these alone, so it can be had while the run goes on, and after it.

pub mod comment;
mod concerns;
mod judgement;
pub mod markdown;
mod record;
mod steps;
mod verdicts;

use schemars::JsonSchema;
use serde::Serialize;

pub use concerns::Concern;
pub use judgement::{Checked, IndependentTest, Judgement, Patch, TestState};
pub use record::{About, Ending, History, Recorder, latest_first};
pub use steps::{StepReport, StepState};
pub use verdicts::TreeVerdict;

use crate::model::{Exit, Fingerprint, Result, Usage, text};
use crate::proof::{FunctionState, Proof, RequirementState};
use crate::store::Store;

/// How the line begins that says that no other agent has looked.
const SECOND_OPINION: &str = "a second opinion";

/// How the work on a plan or a branch stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    Running,
    /// Its batch has not come to it, or never did.
    NotStarted,
    /// A plan's validation has passed.
    Validated,
    /// A change without a plan has passed.
    Passed,
    /// A person must act.
    Waiting,
    WorkLeft,
    Failed,
    /// Taken off its batch's branch.
    SetAside,
    /// The run ended without a word, as when it is killed.
    Interrupted,
}

impl RunState {
    /// Of a judgement with this exit code.
    pub fn of(exit: Exit, has_plan: bool) -> Self {
        match exit {
            Exit::Passed if has_plan => Self::Validated,
            Exit::Passed => Self::Passed,
            Exit::Person => Self::Waiting,
            Exit::Signal(_) => Self::Interrupted,
            _ => Self::Failed,
        }
    }
}

/// The report on one plan, or on one branch that `prove` judged.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RunReport {
    /// Null for a branch without a plan.
    pub plan: Option<String>,
    pub title: String,
    /// Of the plan's file.
    pub path: Option<String>,
    /// Why the work was done, from the plan or else from the commits.
    pub purpose: Vec<String>,
    /// The words that the plan was drafted from.
    pub request: Vec<String>,
    pub branch: Option<String>,
    pub state: RunState,
    /// When its first run began.
    pub began: Option<String>,
    /// Of all its runs together.
    pub millis: u64,
    pub usage: Usage,
    /// What needs a person, most pressing first.
    pub attention: Vec<Concern>,
    pub requirements: Vec<RequirementReport>,
    pub independent_tests: Vec<IndependentTest>,
    /// The steps, repairs, reviews and validations, in the order in which they began.
    pub steps: Vec<StepReport>,
    /// The commands of the last judgement.
    pub checks: Vec<Checked>,
    /// What people have vouched for.
    pub attested: Vec<String>,
    pub not_checked: Vec<String>,
    /// Null until the work has been judged.
    pub proof: Option<Proof>,
    #[serde(skip)]
    pub patches: Vec<Patch>,
    /// Of the tree that was judged.
    #[serde(skip)]
    pub fingerprint: Option<Fingerprint>,
}

/// A requirement, with what shows it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RequirementReport {
    pub id: String,
    pub text: String,
    /// proved, untested, attested, or untried where no experiment has looked for its test.
    pub state: &'static str,
    pub tests: Vec<String>,
}

impl RunReport {
    /// From what is stored under this key; `None` when nothing is. `now` is the tree that the work
    /// is in today, where that is known.
    pub fn load(store: &Store, key: &str, now: Option<&Fingerprint>) -> Result<Option<Self>> {
        let history = History::read(store, key)?;
        let Some(about) = history.about().cloned() else { return Ok(None) };
        let judgement = store.read::<Option<Judgement>>(key)?;
        Ok(Some(Self::new(about, &history, judgement, now)))
    }

    /// With an empty history it is the report on one judgement.
    pub fn new(
        about: About,
        history: &History,
        judgement: Option<Judgement>,
        now: Option<&Fingerprint>,
    ) -> Self {
        let state = history.state().or(judgement.as_ref().map(|it| it.state));
        let state = state.unwrap_or(RunState::Interrupted);
        let (steps, millis) = steps::of(history, &about, state);
        let mut usage = Usage::default();
        for step in &steps {
            usage += step.usage;
        }
        let requirements = requirements(&about, judgement.as_ref());
        let mut report = Self {
            attention: concerns::of(history, judgement.as_ref(), &steps, now),
            not_checked: not_checked(judgement.as_ref(), about.plan.is_some()),
            plan: about.plan,
            title: about.title,
            path: about.path,
            purpose: about.purpose,
            request: about.request,
            branch: history.branch().map(str::to_owned),
            state,
            began: history.began().map(|time| time.to_string()),
            millis,
            usage,
            requirements,
            independent_tests: Vec::new(),
            steps,
            checks: Vec::new(),
            attested: Vec::new(),
            proof: None,
            patches: Vec::new(),
            fingerprint: None,
        };
        if let Some(judgement) = judgement {
            for item in &judgement.manual {
                let Some(word) = &item.attestation else { continue };
                report.attested.push(format!("{} (by {}: {})", item.text, word.by, word.note));
            }
            report.independent_tests = judgement.independent_tests;
            (report.checks, report.patches) = (judgement.checks, judgement.patches);
            (report.proof, report.fingerprint) = (judgement.proof, Some(judgement.fingerprint));
        }
        report
    }

    /// The state, in words.
    pub fn state_word(&self) -> String {
        let is_stale = self.attention.iter().any(|it| it.kind == concerns::ConcernKind::Stale);
        match self.state {
            RunState::Validated | RunState::Passed if is_stale => "stale".into(),
            state => text::wire_name(&state).replace('_', " "),
        }
    }

    /// What the experiments have shown, if any were asked for.
    pub fn proof_line(&self) -> Option<String> {
        self.proof.as_ref().filter(|proof| proof.asked_for).map(Proof::summary)
    }

    /// The time and the cost, as far as there are any.
    pub fn effort(&self) -> String {
        steps::effort(0, self.millis, self.usage)
    }

    /// What stands over the first part.
    pub fn call_to_look(&self) -> &'static str {
        match self.state {
            _ if !self.attention.is_empty() => "What needs a person",
            RunState::Validated if self.proof_line().is_none() => {
                "Its commands pass. Nothing shows that any test needs the change."
            }
            RunState::Validated | RunState::Passed => "alfred found nothing that needs a person.",
            _ => "Nothing needs a person so far.",
        }
    }
}

/// What the agents that worked on a plan have said they were unsure of.
pub fn doubts(store: &Store, key: &str) -> Result<Vec<String>> {
    let history = History::read(store, key)?;
    let (steps, _) = steps::of(&history, &About::default(), RunState::Interrupted);
    Ok(steps.iter().flat_map(|it| it.doubts.iter().map(|d| format!("{}: {d}", it.id))).collect())
}

fn requirements(about: &About, judgement: Option<&Judgement>) -> Vec<RequirementReport> {
    let proof = judgement.and_then(|it| it.proof.as_ref());
    let manual = judgement.map_or(&[][..], |it| &it.manual);
    let mut reports = Vec::new();
    for (id, text) in &about.requirements {
        let tried = proof.iter().flat_map(|it| &it.requirements).find(|it| it.text == *text);
        let state = match tried {
            Some(tried) if tried.state == RequirementState::Proved => "proved",
            _ if manual.iter().any(|it| it.text == *text && it.attestation.is_some()) => "attested",
            Some(_) if proof.is_some_and(Proof::wants_requirements_tested) => "untested",
            _ => "untried",
        };
        let tests = tried.map(|it| it.tests.clone()).unwrap_or_default();
        reports.push(RequirementReport { id: id.clone(), text: text.clone(), state, tests });
    }
    reports
}

fn not_checked(judgement: Option<&Judgement>, has_plan: bool) -> Vec<String> {
    let Some(judgement) = judgement else {
        return vec!["the work as a whole: it has not been judged yet".to_owned()];
    };
    let mut all = judgement.skipped.clone();
    match judgement.proof.as_ref().filter(|proof| proof.asked_for) {
        None => all.push(
            "whether any test needs the change: this record is from before every change was tried"
                .into(),
        ),
        Some(proof) if proof.runs == 0 && !proof.complete => {
            all.push("whether any test needs the change: an earlier stage failed".into());
        }
        Some(proof) => {
            for function in proof.functions.iter().filter(|it| it.state == FunctionState::Unknown) {
                let (name, why) = (&function.name, function.reason.as_deref().unwrap_or_default());
                all.push(format!("whether tests hold `{name}` in {}: {why}", function.file));
            }
            let lists = [
                ("tests that fail at the base too", &proof.tests.already_failing),
                ("tests that are flaky", &proof.tests.flaky),
            ];
            for (what, names) in lists.iter().filter(|(_, names)| !names.is_empty()) {
                all.push(format!("{what}: {}", text::listed(*names)));
            }
        }
    }
    let missing = [
        ("review", judgement.independent_review),
        ("test", !has_plan || !judgement.independent_tests.is_empty()),
    ];
    let missing: Vec<&str> =
        missing.iter().filter(|(_, had)| !had).map(|(what, _)| *what).collect();
    if !missing.is_empty() {
        all.push(format!("{SECOND_OPINION}: there was no independent {}", missing.join(" or ")));
    }
    all
}
