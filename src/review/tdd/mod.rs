//! The three stages of test-driven development, each measured by running the tests.

mod green;
mod red;
mod request;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use request::Request;

pub use super::stage::Stage;
use super::{Decision, Inspection, Measures, Metrics, Options, ReviewReport, inspection, reviewer};
use crate::agent::Role;
use crate::checklist::pin;
use crate::model::{CommitId, Ctx, Finding, Result, Rule, text};
use crate::policy::Policy;
use crate::store::Record;
use crate::workspace::test_run;
use crate::workspace::test_run::TestRun;
use crate::workspace::{Change, Repo, Snapshot, missing_tools};

/// What earlier stages of one task saw.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Cycle {
    base: Option<CommitId>,
    /// The tests that must still be there: file, name, and how much each asserted.
    tests: Vec<(String, String, usize)>,
    /// Tests of this branch's earlier cycles, which are no longer new. A named task has one cycle.
    settled: BTreeSet<String>,
    /// What each new test asserted at red, as tokens.
    #[serde(default)]
    assertions_at_red: BTreeMap<String, Vec<String>>,
    /// The same as source lines, in a record that has no `assertions_at_red`.
    at_red: BTreeMap<String, Vec<String>>,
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
    type Key = str;
    const KIND: &'static str = "tdd";
}

/// What a stage is judged on.
struct Evidence<'a> {
    repo: &'a Repo,
    policy: &'a Policy,
    request: &'a Request,
    tests: &'a TestRun,
    /// The change, and what the built-in rules and the reviewer found in it.
    inspection: Inspection<'a>,
    metrics: Metrics,
}

fn did_not_run(test: &str) -> Finding {
    Finding::new(Rule::TestDidNotRun, format!("`{test}` was not seen to run"))
}

const JUDGEMENT: &str = "Also judge design. Report a function or type with more than one responsibility as a medium \
    finding with the rule single-responsibility, and an abstraction that nothing needs yet as a high one with the rule needless-abstraction.";

/// Runs the tests, and judges the stage that the request names.
pub fn review(
    repo: &Repo,
    ctx: &Ctx,
    request: &Request,
    options: &Options,
) -> Result<ReviewReport> {
    let Some(stage) = request.stage() else { return Ok(request.without_stage()) };
    let key = match request.task_id() {
        Some(id) => id,
        None => pin::branch_key(repo)?,
    };
    let mut cycle: Cycle = repo.store.read(key.as_str())?;
    let mut report = match run_tests(repo, ctx, request)? {
        // After red, a command that fails says enough. Otherwise a stage must know of each test.
        Ok(tests) if tests.run.tests.is_none() && (stage == Stage::Red || tests.run.passed()) => {
            return Ok(ReviewReport {
                stage: Some(stage),
                task_id: request.task_id(),
                ..unread(&tests)
            });
        }
        Ok(tests) => judge_stage(repo, ctx, stage, &tests, request, options, &mut cycle)?,
        Err(cause) => ReviewReport::new(vec![cause], Metrics::default(), 0),
    };
    if report.decision == Decision::NeedsImprovement && cycle.retried == Some(stage) {
        report.decision = Decision::Approved;
        report.summary += "; approved with notes after one retry";
    }
    if report.decision != Decision::Rejected {
        cycle.retried = (report.decision != Decision::Approved).then_some(stage);
        repo.store.update(key.as_str(), |stored: &mut Cycle| *stored = cycle)?;
    }
    let next_action = Some(stage.next_action(report.decision == Decision::Approved));
    Ok(ReviewReport { stage: Some(stage), task_id: request.task_id(), next_action, ..report })
}

/// The report on a run whose tests alfred cannot tell apart. It names no next action, since
/// nothing is known against the tests or the code.
fn unread(tests: &TestRun) -> ReviewReport {
    let issue = format!(
        "the stage cannot be judged: the output is in no format that alfred reads\n{}",
        tests.run.failure_summary()
    );
    let advice =
        "have the command write JUnit XML, and set [test] report to its file, directory or glob";
    let mut findings = vec![Finding::new(Rule::MissingRunner, issue).suggest(advice)];
    findings
        .extend(tests.doubts.iter().map(|it| Finding::new(Rule::UnusableReport, it).into_note()));
    ReviewReport::new(findings, Metrics::default(), 0)
}

/// The inner error is why there is nothing to judge.
fn run_tests(repo: &Repo, ctx: &Ctx, request: &Request) -> Result<Result<TestRun, Finding>> {
    if let Some(path) = request.missing_file(repo) {
        return Ok(Err(
            Finding::new(Rule::MissingFile, format!("{path} does not exist")).in_file(path)
        ));
    }
    let Some(command) = request.test_command().or(repo.config.test.command.as_deref()) else {
        return Ok(Err(Finding::new(Rule::MissingRunner, "no test command is configured")));
    };
    let tests = test_run::run(repo, ctx, command)?;
    if let Some(tool) = missing_tools::missing_tool(&tests.run) {
        let issue = format!("the test runner is not installed: {tool}");
        return Ok(Err(
            Finding::new(Rule::MissingRunner, issue).suggest(missing_tools::install_hint(&tool))
        ));
    }
    Ok(Ok(tests))
}

fn judge_stage(
    repo: &Repo,
    ctx: &Ctx,
    stage: Stage,
    tests: &TestRun,
    request: &Request,
    options: &Options,
    cycle: &mut Cycle,
) -> Result<ReviewReport> {
    let snapshot = Snapshot::take(repo)?;
    cycle.base = cycle_base(repo, &snapshot, stage, options, cycle)?;
    let change = Change::since(repo, cycle.base.clone(), &snapshot, None)?;
    let policy = Policy::of(repo, options.plan.as_ref())?.enforcing_limits();
    let mut inspection = super::inspect(repo, &policy, &change, true)?;
    let test_coverage = tests.coverage.as_ref().map(|coverage| coverage.percent());
    let metrics = Metrics { test_coverage, ..Metrics::of(&inspection.files) };

    let mut doubts = request.disagreements(tests, &metrics);
    doubts.extend(tests.doubts.iter().map(|it| Finding::new(Rule::UnusableReport, it).into_note()));
    inspection.findings.extend(policy.apply(doubts));

    let mut was_reviewed = false;
    if let Some(agent) = &options.reviewer
        && stage != Stage::Red
        && tests.run.passed()
        && !change.files.is_empty()
    {
        let brief = reviewer::Brief {
            background: &Default::default(),
            repo,
            agent,
            plan: policy.plan.as_ref(),
            snapshot: &snapshot,
            diffs: &inspection.diffs,
            focus: JUDGEMENT,
            keep_logs: true,
        };
        let (design, others): (Vec<Finding>, Vec<Finding>) =
            brief.ask(ctx, Role::Review)?.into_iter().partition(|finding| {
                finding.rule == Rule::NeedlessAbstraction
                    || finding.rule == Rule::SingleResponsibility
            });
        was_reviewed = !others.iter().any(|finding| finding.rule == Rule::ReviewerFault);
        inspection.findings.extend(policy.apply(design).into_iter().chain(others));
    }

    let evidence = Evidence { repo, policy: &policy, request, tests, inspection, metrics };
    let mut report = match stage {
        Stage::Red => red::judge(evidence, cycle)?,
        Stage::Green => green::judge_green(evidence, cycle)?,
        Stage::Refactor => green::judge_refactor(evidence, cycle)?,
    };
    if was_reviewed {
        report.check_principle("p4_solid", &[Rule::SingleResponsibility]);
    }
    Ok(report)
}

/// A cycle starts at HEAD when there is uncommitted work, and otherwise holds what is committed.
fn cycle_base(
    repo: &Repo,
    snapshot: &Snapshot,
    stage: Stage,
    options: &Options,
    cycle: &Cycle,
) -> Result<Option<CommitId>> {
    if options.base.is_some() {
        return repo.base(options.base.as_deref(), None);
    }
    let is_clean = snapshot.uncommitted.is_empty();
    let base = match &cycle.base {
        Some(began) if stage != Stage::Red && repo.git.is_ancestor(began, "HEAD")? => {
            Some(began.clone())
        }
        _ if stage == Stage::Red && !is_clean => snapshot.head.clone(),
        _ => repo.base(None, None)?,
    };
    if is_clean && base == snapshot.head { repo.git.commit("HEAD^") } else { Ok(base) }
}

impl Evidence<'_> {
    /// A digest of the code that the change has altered, tests aside; `None` when there is none.
    fn implementation(&self) -> Option<String> {
        let files = self.inspection.files.iter();
        let parts: Vec<&str> = files.filter_map(|file| file.changed_code.as_deref()).collect();
        (!parts.is_empty()).then(|| text::digest(parts.concat()))
    }

    /// The report on everything that was found, with the stage's own `findings`.
    fn report(self, findings: Vec<Finding>) -> Result<ReviewReport> {
        let Inspection { diffs, files, findings: mut all, .. } = self.inspection;
        all.extend(inspection::quoted(&diffs, self.policy.apply(findings))?);
        let mut report = ReviewReport::new(all, self.metrics, files.len());
        if let Some(results) = &self.tests.run.tests {
            report.summary +=
                &format!("; tests: {} passed, {} failed", results.passed(), results.failed());
        }
        Ok(report)
    }
}
