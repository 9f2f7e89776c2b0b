//! The conditions stage: every command, fresh, and a person's word for the rest.

use super::{Case, StageName, StageStatus, Verdict, blocker, trial};
use crate::checklist;
use crate::model::{Category, Finding, Result, text};
use crate::workspace::{Run, Runner, Snapshot};

pub const FAILED: &str = "condition-failed";

/// Returns the tree as the commands left it.
pub fn run(case: &Case, verdict: &mut Verdict) -> Result<Snapshot> {
    let commands = case.commands()?;
    let checked = run_commands(case, &commands, verdict)?;
    let failures: Vec<Finding> =
        verdict.runs.iter().filter(|run| !run.passed()).map(|run| failure(case, run)).collect();
    verdict.describe(
        StageName::Conditions,
        format!(
            "{} of {} passed",
            commands.len() - failures.len(),
            text::plural(commands.len(), "command")
        ),
    );
    verdict.add(StageName::Conditions, failures);
    if case.options.prove && !verdict.has_failed() {
        verdict.add(StageName::Conditions, trial::prove(case, &commands)?.into_iter().collect());
    }
    verdict.manual = case
        .plan
        .iter()
        .flat_map(|plan| checklist::manual_items(plan, &case.given, &case.snapshot.fingerprint))
        .collect();
    if verdict.waiting().next().is_some() {
        verdict.mark(StageName::Conditions, StageStatus::Waiting);
    }
    Ok(checked)
}

fn run_commands(
    case: &Case,
    commands: &[(String, String)],
    verdict: &mut Verdict,
) -> Result<Snapshot> {
    let keeps = case.plan.filter(|_| !case.options.check);
    let mut runner = Runner::on(
        case.snapshot.clone(),
        case.repo,
        case.ctx,
        keeps.map(|plan| plan.at.key.as_str()),
    );
    for (id, script) in commands {
        // The same command on the same tree is run once.
        let same = verdict
            .runs
            .iter()
            .find(|run| run.command == *script)
            .map(|run| Run { id: id.clone(), ..run.clone() });
        let run = same.map_or_else(|| runner.run(id, script), Ok)?;
        keeps.map_or(Ok(()), |plan| {
            checklist::record(case.repo, &plan.at, std::slice::from_ref(&run))
        })?;
        verdict.runs.push(run);
    }
    Ok(runner.snapshot)
}

fn failure(case: &Case, run: &Run) -> Finding {
    let advice = match &run.log {
        _ if !run.changed.is_empty() => "a check must leave the tree alone: let it only check, or have git ignore what it writes".into(),
        Some(log) => format!("make it pass; the whole output is in {}", log.display()),
        None => "make it pass".to_owned(),
    };
    let finding =
        Finding { category: Category::Test, ..blocker(FAILED, run.account()).suggest(advice) };
    let check = case.plan.and_then(|plan| {
        Some((plan, plan.checks(&case.repo.config).into_iter().find(|check| check.id == run.id)?))
    });
    check.map_or(finding.clone(), |(plan, check)| finding.at(&plan.path, check.line))
}
