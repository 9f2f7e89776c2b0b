//! The first part of a report: what a person should look at.

use schemars::JsonSchema;
use serde::Serialize;

use super::{History, Judgement, RunState, StepReport, StepState, TestState};
use crate::model::{Finding, Fingerprint, Rule, Severity, text};
use crate::proof::GapKind;

/// Why something needs a person, most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConcernKind {
    /// A test that passes on the base, and fails on the change.
    Regression,
    /// The run ended before a verdict.
    Stopped,
    /// The files are no longer those that were judged.
    Stale,
    /// A finding that fails the work.
    Blocking,
    /// Something that only a person can vouch for.
    Waiting,
    ChangedExpectation,
    UntestedRequirement,
    UntestedFunction,
    /// Something that has changed, and that no experiment looked at.
    Gap,
    /// A step in which the agent changed nothing.
    EmptyStep,
    Doubt,
    /// A finding that did not block.
    Finding,
    OutsideThePlan,
}

/// One thing to look at.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Concern {
    pub kind: ConcernKind,
    /// A few words that stand before the summary.
    pub label: String,
    pub summary: String,
    /// `file:line`, or as much of that as is known.
    pub place: Option<String>,
    /// More lines, or empty. For a changed expectation they are a diff.
    pub detail: String,
    /// What to do, or empty.
    pub advice: String,
}

impl Concern {
    /// The first line of `text` is the summary, and the others are the detail.
    fn new(kind: ConcernKind, label: &str, text: &str) -> Self {
        let (summary, detail) = text.split_once('\n').unwrap_or((text, ""));
        let (label, summary, detail) = (label.into(), summary.into(), detail.trim_end().into());
        Self { kind, label, summary, place: None, detail, advice: String::new() }
    }

    fn of_finding(finding: &Finding) -> Self {
        let by_rule = format!("{}[{}]", finding.severity, finding.rule);
        let (kind, label) = match Rule::named(finding.rule.as_str()) {
            _ if finding.is_open_regression() => (ConcernKind::Regression, "regression"),
            _ if finding.blocks() => (ConcernKind::Blocking, &*by_rule),
            Some(Rule::Regression) if finding.test.is_some() => {
                (ConcernKind::ChangedExpectation, "accepted regression")
            }
            Some(Rule::BehaviourChanged) => {
                (ConcernKind::ChangedExpectation, "changed expectation")
            }
            Some(Rule::TestsBent) => (ConcernKind::ChangedExpectation, &*by_rule),
            Some(Rule::RequirementUntested) => {
                (ConcernKind::UntestedRequirement, "untested requirement")
            }
            Some(Rule::Unreached | Rule::Unchecked) => {
                (ConcernKind::UntestedFunction, "untested function")
            }
            _ => (ConcernKind::Finding, &*by_rule),
        };
        let mut concern = Self { place: finding.place(), ..Self::new(kind, label, &finding.issue) };
        // The other kinds would say the same each time, and to an agent.
        if matches!(kind, ConcernKind::Regression | ConcernKind::Blocking | ConcernKind::Finding) {
            concern.advice.clone_from(&finding.suggestion);
        }
        concern
    }

    /// Whether the verdict or the error of a run says this already.
    pub fn is_the_outcome(&self) -> bool {
        self.kind <= ConcernKind::Waiting && self.kind != ConcernKind::Stale
    }

    /// Whether its detail is a diff.
    pub fn has_diff(&self) -> bool {
        self.detail.starts_with("--- ")
    }
}

pub(super) fn of(
    history: &History,
    judgement: Option<&Judgement>,
    steps: &[StepReport],
    now: Option<&Fingerprint>,
) -> Vec<Concern> {
    let mut all = Vec::new();
    if let Some(ending) = history.ending()
        && let Some(why) = &ending.stopped
    {
        let advice = ending.hint.clone().unwrap_or_default();
        all.push(Concern { advice, ..Concern::new(ConcernKind::Stopped, "stopped", why) });
    } else if history.state() == Some(RunState::Interrupted) {
        let why = "the run ended before its verdict; the same command carries on";
        all.push(Concern::new(ConcernKind::Stopped, "interrupted", why));
    }
    if let Some(judgement) = judgement {
        let is_stale = now.is_some_and(|now| *now != judgement.fingerprint);
        if is_stale || history.has_moved_on() {
            let why = "the work has gone on since it was last judged, so what follows is of an earlier tree";
            all.push(Concern::new(ConcernKind::Stale, "stale", why));
        }
        all.extend(of_judgement(judgement, history));
    }
    for step in steps {
        if step.changed_nothing && step.state == StepState::Done && step.sent_back.is_empty() {
            let said = format!("{} ({}) changed nothing\n{}", step.id, step.title, step.words);
            all.push(Concern::new(ConcernKind::EmptyStep, "empty step", &said));
        }
        // The error of a run that stopped holds its agent's last words.
        let is_said = |doubt: &String| {
            let mut quoting = all
                .iter()
                .filter(|it| matches!(it.kind, ConcernKind::Stopped | ConcernKind::EmptyStep));
            quoting.any(|it| it.detail.contains(doubt.as_str()))
        };
        let doubts: Vec<&String> = step.doubts.iter().filter(|doubt| !is_said(doubt)).collect();
        let label = format!("doubt in {}", step.id);
        all.extend(doubts.into_iter().map(|doubt| Concern::new(ConcernKind::Doubt, &label, doubt)));
    }
    all.sort_by_key(|concern| concern.kind);
    all
}

/// A function that was over its limit before the change needs nobody now.
fn is_old_debt(finding: &Finding) -> bool {
    finding.severity == Severity::Low && Rule::SIZE_LIMITS.iter().any(|it| finding.rule == *it)
}

fn of_judgement(judgement: &Judgement, history: &History) -> Vec<Concern> {
    let (mut all, mut outside) = (Vec::new(), Vec::new());
    for finding in &judgement.findings {
        if finding.rule == Rule::UnownedFile && !finding.blocks() {
            outside.push(finding.file.as_ref().unwrap_or(&finding.issue).as_str());
        } else if finding.rule != Rule::IndependentTestFailed && !is_old_debt(finding) {
            all.push(Concern::of_finding(finding));
        }
    }
    // What did not run is no part of the change, and is listed with what was skipped.
    let gaps = judgement.proof.iter().flat_map(|it| &it.gaps).filter(|it| {
        it.kind == GapKind::Borrowed || (it.kind != GapKind::NotRun && it.file.is_some())
    });
    all.extend(gaps.map(|gap| Concern {
        place: gap.place(),
        ..Concern::new(ConcernKind::Gap, "not checked", &gap.reason)
    }));
    if !outside.is_empty() {
        all.push(Concern::new(
            ConcernKind::OutsideThePlan,
            "outside the plan",
            &outside.join(", "),
        ));
    }
    let plan = history.about().and_then(|about| about.plan.as_deref());
    let attest = |id: &str| {
        let command = plan.filter(|_| id != crate::judge::WAIVERS).map(|plan| {
            format!("alfred checklist attest {} {id} --note TEXT", text::shell_word(plan))
        });
        command.unwrap_or_default()
    };
    let stopped = history.ending().and_then(|it| it.stopped.as_deref()).unwrap_or_default();
    let failed = judgement.independent_tests.iter().filter(|it| it.state == TestState::Failed);
    for test in failed.filter(|test| !stopped.contains(&format!("{} {}", test.id, test.name))) {
        let said = format!("{} fails\n{}\n{}", test.name, test.source, test.message);
        let advice = format!("if the test is wrong: {}", attest(&test.id));
        all.push(Concern {
            advice,
            ..Concern::new(ConcernKind::Blocking, "independent test", &said)
        });
    }
    for item in judgement.manual.iter().filter(|item| item.attestation.is_none()) {
        let is_a_requirement = crate::regex!("^R[0-9]+$").is_match(&item.id);
        if !judgement.is_about_a_test(item) && !is_a_requirement {
            let concern = Concern::new(ConcernKind::Waiting, "needs your word", &item.text);
            all.push(Concern { advice: attest(&item.id), ..concern });
        }
    }
    all
}
