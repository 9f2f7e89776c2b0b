//! The three stages of test-driven development, each measured by running the tests.

mod green;
mod red;
mod request;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use request::Request;

use super::{Decision, Measures, Metrics, Options, ReviewReport, Subject, reviewer};
use crate::agent::Role;
use crate::model::{Category, Ctx, Finding, Result, Severity, text};
use crate::store::Record;
use crate::testrun::{self, TestRun};
use crate::workspace::{Change, FileDiff, Repo, Snapshot};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Red,
    Green,
    Refactor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NextAction {
    ProceedToNextStage,
    ProceedToNextTask,
    RewriteTest,
    ImplementAgain,
    RefactorAgain,
}

impl Stage {
    /// How the stage's commit message starts.
    pub fn prefix(self) -> &'static str {
        ["🔴 RED:", "🟢 GREEN:", "♻️ REFACTOR:"][self as usize]
    }

    fn next_action(self, approved: bool) -> NextAction {
        use NextAction::*;
        let next = if approved {
            [ProceedToNextStage, ProceedToNextStage, ProceedToNextTask]
        } else {
            [RewriteTest, ImplementAgain, RefactorAgain]
        };
        next[self as usize]
    }

    fn judge(self, evidence: Evidence, cycle: &mut Cycle) -> ReviewReport {
        match self {
            Stage::Red => red::judge(evidence, cycle),
            Stage::Green => green::judge_green(evidence, cycle),
            Stage::Refactor => green::judge_refactor(evidence, cycle),
        }
    }
}

/// What earlier stages of one task saw.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Cycle {
    base: Option<String>,
    /// The tests that must still be there: file, name, and how much each asserted.
    tests: Vec<(String, String, usize)>,
    /// Tests of this branch's earlier cycles, which are no longer new. A named task has one cycle.
    settled: BTreeSet<String>,
    /// What each new test asserted at red.
    at_red: std::collections::BTreeMap<String, Vec<String>>,
    implementation_at_red: Option<String>,
    green: Option<Green>,
    /// The stage that has had its one retry.
    retried: Option<Stage>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Green {
    worst: Measures,
    passed: usize,
}

impl Record for Cycle {
    const KIND: &'static str = "tdd";
}

/// What a stage is judged on.
struct Evidence<'a> {
    subject: &'a Subject<'a>,
    tests: &'a TestRun,
    request: &'a Request,
    /// What the built-in rules found.
    measured: Vec<Finding>,
    metrics: Metrics,
}

fn defect(rule: &str, issue: impl AsRef<str>, advice: &str) -> Finding {
    Finding::new(Severity::High, Category::Test, rule, issue).suggest(advice)
}

fn did_not_run(test: &str) -> Finding {
    let issue = format!("`{test}` was not seen to run");
    defect("test-did-not-run", issue, "check that the test command finds it")
}

const JUDGEMENT: &str = "Also judge design. Report a function or type with more than one responsibility as a medium \
    finding with the rule single-responsibility, and an abstraction that nothing needs yet as a high one with the rule needless-abstraction.";

pub fn review(
    repo: &Repo,
    ctx: &Ctx,
    request: &Request,
    options: &Options,
) -> Result<ReviewReport> {
    let Some(stage) = request.stage() else { return Ok(request.without_stage()) };
    let key = request.task_id().unwrap_or_else(|| crate::checklist::pin::branch_key(repo));
    let mut cycle: Cycle = repo.store.read(&key)?;
    let mut report = match run_tests(repo, ctx, request)? {
        Ok(tests) => judge(repo, ctx, (stage, &tests), (request, options), &mut cycle)?,
        Err(cause) => ReviewReport::new(vec![cause], Metrics::default(), 0),
    };
    let asks_retry = report.decision == Decision::NeedsImprovement;
    if asks_retry && cycle.retried == Some(stage) {
        (report.decision, report.summary) =
            (Decision::Approved, report.summary + "; approved with notes after one retry");
    }
    if report.decision != Decision::Rejected {
        cycle.retried = (report.decision != Decision::Approved).then_some(stage);
        repo.store.update(&key, |stored: &mut Cycle| *stored = cycle)?;
    }
    let next_action = Some(stage.next_action(report.decision == Decision::Approved));
    Ok(ReviewReport { stage: Some(stage), task_id: request.task_id(), next_action, ..report })
}

/// The inner error is why there is nothing to judge.
fn run_tests(repo: &Repo, ctx: &Ctx, request: &Request) -> Result<Result<TestRun, Finding>> {
    let critical = |finding| Ok(Err(Finding { severity: Severity::Critical, ..finding }));
    if let Some(path) = request.missing_file(repo) {
        return critical(
            defect(
                "missing-file",
                format!("{path} does not exist"),
                "write it, or correct the request",
            )
            .in_file(path),
        );
    }
    let Some(command) = request.test_command().or(repo.config.test.command.as_deref()) else {
        return critical(defect(
            "missing-runner",
            "no test command is configured",
            "set `command` under [test] in alfred.toml",
        ));
    };
    let tests = testrun::run(repo, ctx, command)?;
    match testrun::missing_tool(&tests.run) {
        Some(tool) => critical(defect(
            "missing-runner",
            format!("the test runner is not installed: {tool}"),
            &testrun::install_hint(&tool),
        )),
        None => Ok(Ok(tests)),
    }
}

fn judge(
    repo: &Repo,
    ctx: &Ctx,
    run: (Stage, &TestRun),
    asked: (&Request, &Options),
    cycle: &mut Cycle,
) -> Result<ReviewReport> {
    let ((stage, tests), (request, options)) = (run, asked);
    let snapshot = Snapshot::take(repo)?;
    let (base, diffs) = stage_change(repo, &snapshot, stage, options, cycle)?;
    let subject = Subject::new(repo, options.plan.as_ref(), &diffs);
    let test_coverage = tests.coverage.as_ref().map(|coverage| coverage.percent());
    let metrics = Metrics { test_coverage, ..Metrics::of(&subject) };
    let mut measured = measure(&subject, &snapshot, request, tests, &metrics);
    let agent = options
        .reviewer
        .as_ref()
        .filter(|_| stage != Stage::Red && tests.run.passed() && !diffs.is_empty());
    if let Some(agent) = agent {
        let brief = reviewer::Brief {
            repo,
            agent,
            plan: subject.plan,
            snapshot: &snapshot,
            diffs: &diffs,
            focus: JUDGEMENT,
            keep_logs: true,
        };
        measured.extend(brief.ask(ctx, Role::Review)?);
    }
    let evidence = Evidence { subject: &subject, tests, request, measured, metrics };
    cycle.base = base;
    let mut report = stage.judge(evidence, cycle);
    if agent.is_some() && !report.feedback.iter().any(|finding| finding.rule == reviewer::FAULT) {
        report.judge("p4_solid", &["single-responsibility"]);
    }
    Ok(report)
}

fn measure(
    subject: &Subject,
    snapshot: &Snapshot,
    request: &Request,
    tests: &TestRun,
    metrics: &Metrics,
) -> Vec<Finding> {
    let mut measured = super::measure(subject, &snapshot.files, true);
    measured.extend(request.disagreements(tests, metrics));
    measured.extend(tests.doubts.iter().map(|doubt| Finding {
        severity: Severity::Low,
        ..defect("unusable-report", doubt, "have the test command write it")
    }));
    measured
}

fn stage_change(
    repo: &Repo,
    snapshot: &Snapshot,
    stage: Stage,
    options: &Options,
    cycle: &Cycle,
) -> Result<(Option<String>, Vec<FileDiff>)> {
    let base = cycle_base(repo, snapshot, stage, options, cycle)?;
    let is_empty =
        options.base.is_none() && base == snapshot.head && snapshot.uncommitted.is_empty();
    let base = if is_empty { repo.git.commit("HEAD^") } else { base };
    Ok((base.clone(), Change::since(repo, base, snapshot, None)?.read(repo)?))
}

/// A cycle starts at HEAD when there is uncommitted work, and otherwise holds what is committed.
fn cycle_base(
    repo: &Repo,
    snapshot: &Snapshot,
    stage: Stage,
    options: &Options,
    cycle: &Cycle,
) -> Result<Option<String>> {
    let started =
        cycle.base.clone().filter(|base| stage != Stage::Red && repo.git.is_ancestor(base, "HEAD"));
    match (options.base.as_deref(), started) {
        (None, Some(base)) => Ok(Some(base)),
        (None, None) if stage == Stage::Red && !snapshot.uncommitted.is_empty() => {
            Ok(snapshot.head.clone())
        }
        (named, _) => repo.base(named, None),
    }
}

impl Evidence<'_> {
    /// A digest of the code that the change has altered, tests aside; `None` when there is none.
    fn implementation(&self) -> Option<String> {
        let parts: Vec<String> =
            self.subject.files.iter().filter_map(|file| file.changed_implementation()).collect();
        (!parts.is_empty()).then(|| text::digest(parts.concat()))
    }

    fn report(self, findings: Vec<Finding>) -> ReviewReport {
        let mut report = ReviewReport::new(
            [self.measured, findings].concat(),
            self.metrics,
            self.subject.files.len(),
        );
        if let Some(tally) = &self.tests.tally {
            report.summary += &format!("; tests: {} passed, {} failed", tally.passed, tally.failed);
        }
        report
    }
}

/// Whether a runner's name for a test, with its file, class and parameters, means `name`.
fn names_test(reported: &str, name: &str) -> bool {
    let stem = name.split(['%', '$']).next().unwrap_or(name);
    let is_edge = |c: Option<char>| c.is_none_or(|c| !c.is_alphanumeric() && c != '_');
    reported.match_indices(stem).any(|(at, _)| {
        let rest = &reported[at + stem.len()..];
        is_edge(reported[..at].chars().next_back())
            && (stem != name
                || rest.is_empty()
                || rest.starts_with(['[', '(', '/'])
                || rest.starts_with("::case"))
    })
}
