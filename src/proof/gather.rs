//! The loop between the engine, which says what to run, and a lab, which runs it.

use std::time::{Duration, Instant};

use super::engine::{self, Budget, FirstResult};
use super::facts::{Facts, Observation, Source, Status};
use super::scenario::{Request, Scenario};
use super::subject::{Claim, Subject};
use crate::model::Result;

/// Runs scenarios. It is the only part of a proof that does I/O.
pub trait Lab {
    /// `None` when the deadline comes first.
    fn run(&mut self, request: &Request, deadline: Option<Instant>) -> Result<Option<Observation>>;

    /// Runs these at the same time, each in a sandbox of its own.
    fn run_side_by_side(
        &mut self,
        requests: &[Request],
        deadline: Option<Instant>,
    ) -> Result<Vec<Option<Observation>>>;

    /// Whether the last run has shown that the copy lacked something, so that those before it are void.
    fn has_started_over(&mut self) -> bool {
        false
    }

    /// Keeps a fact for later runs.
    fn keep(&mut self, _scenario: &Scenario, _observation: &Observation) -> Result<()> {
        Ok(())
    }

    /// Shows how the new and edited tests do.
    fn show(&mut self, _results: &[FirstResult]) {}
}

/// Adds to `facts` until the engine wants no more. False if `budget` ran out, which bounds the
/// optional runs.
pub fn gather(
    subject: &Subject,
    claim: Claim,
    facts: &mut Facts,
    lab: &mut dyn Lab,
    mut budget: Duration,
) -> Result<bool> {
    let mut shown = 0;
    loop {
        let results = engine::first_results(subject, facts);
        lab.show(results.get(shown..).unwrap_or_default());
        shown = shown.max(results.len());

        let left = if budget.is_zero() { Budget::Spent } else { Budget::Left };
        let requests = engine::next(subject, facts, claim, left);
        if requests.is_empty() {
            return Ok(left == Budget::Left);
        }
        for batch in requests.chunks(subject.effort.jobs.max(1)) {
            let (start, is_optional) = (Instant::now(), batch[0].is_optional);
            let batch: Vec<Request> =
                batch.iter().filter(|it| facts.get(&it.scenario).is_none()).cloned().collect();
            if is_optional && budget.is_zero() {
                break;
            }
            let runs = run_batch(lab, &batch, start.checked_add(budget).filter(|_| is_optional))?;
            if is_optional {
                budget = budget.saturating_sub(start.elapsed());
            }
            let has_started_over = lab.has_started_over();
            if has_started_over {
                let callers = facts.iter().filter(|(_, run)| run.source == Source::Caller);
                *facts = Vec::from_iter(callers.cloned()).into();
            }
            for (request, run) in batch.into_iter().zip(runs) {
                let Some(run) = run else {
                    budget = Duration::ZERO;
                    continue;
                };
                lab.keep(&request.scenario, &run)?;
                facts.add(request.scenario, run);
            }
            if has_started_over {
                break;
            }
        }
    }
}

/// Runs that share a port or a database fail each other, so a failure counts only once it has been
/// seen alone.
fn run_batch(
    lab: &mut dyn Lab,
    batch: &[Request],
    deadline: Option<Instant>,
) -> Result<Vec<Option<Observation>>> {
    if batch.len() < 2 {
        return batch.iter().map(|request| lab.run(request, deadline)).collect();
    }
    let runs = lab.run_side_by_side(batch, deadline)?;
    let confirmed = |(request, run): (&Request, Option<Observation>)| match run {
        Some(run) => confirm(lab, request, run, deadline),
        None => Ok(None),
    };
    batch.iter().zip(runs).map(confirmed).collect()
}

fn confirm(
    lab: &mut dyn Lab,
    request: &Request,
    run: Observation,
    deadline: Option<Instant>,
) -> Result<Option<Observation>> {
    let chosen = request.scenario.only.tests();
    if run.passed()
        && chosen.iter().all(|id| run.find(id).is_some_and(|it| it.status == Status::Passed))
    {
        return Ok(Some(run));
    }
    let (failed, mut runs) = (Vec::from_iter(run.failures().map(|it| &it.test)), run.runs);
    let is_fewer = !failed.is_empty() && failed.len() != chosen.len();
    if is_fewer && !run.broke_off() && failed.iter().all(|it| it.can_run_alone) {
        let only = Vec::from_iter(failed.iter().map(|it| it.id.clone())).into();
        let scenario = Scenario { stops_at_failure: false, ..request.scenario.only(only) };
        let Some(alone) = lab.run(&scenario.detail(&request.what), deadline)? else {
            return Ok(None);
        };
        runs += alone.runs;
        if failed.iter().all(|it| alone.status(it).is_failure()) {
            return Ok(Some(Observation { runs, ..run }));
        }
    }
    Ok(lab.run(request, deadline)?.map(|alone| Observation { runs: runs + alone.runs, ..alone }))
}
