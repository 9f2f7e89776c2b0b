//! Stops a run from outside: a cancel, here or in Slack, or the end of its time.

use std::time::Duration;

use super::Session;
use crate::agent::over_budget;
use crate::gate::{self, GateRecord, State};
use crate::model::{Code, Ctx, Error, Result};
use crate::plan::Plan;

const LOOK_EVERY: Duration = Duration::from_millis(100);

/// Runs `work` under a context that ends with the reason as soon as there is one.
pub fn watched(
    session: &Session,
    plan: &Plan,
    work: impl FnOnce(&Ctx) -> Result<()>,
) -> Result<()> {
    let (ctx, watchers) = (session.ctx.child(), session.ctx.child());
    // Left to end by itself, so that a slow Slack cannot hold up a cancel or the end of the run.
    if session.repo.config.gate.slack.is_some() {
        let (repo, watchers, at) = (session.repo.clone(), watchers.clone(), plan.at.clone());
        std::thread::spawn(move || {
            while watchers.sleep(gate::poll_interval(&repo)).is_ok() {
                let _ = gate::poll(&repo, &watchers, &at)
                    .inspect_err(|error| watchers.warn(&error.message));
            }
        });
    }
    let (finished, wait) = std::sync::mpsc::channel::<()>();
    let result = std::thread::scope(|scope| {
        let ctx = &ctx;
        scope.spawn(move || {
            while wait.recv_timeout(LOOK_EVERY) == Err(std::sync::mpsc::RecvTimeoutError::Timeout) {
                reason_to_stop(session, plan).into_iter().for_each(|reason| ctx.stop(reason));
            }
        });
        let result = work(ctx);
        drop(finished);
        result
    });
    watchers.stop(Error::new(Code::Interrupted, "the run has ended"));
    result
}

fn reason_to_stop(session: &Session, plan: &Plan) -> Option<Error> {
    let record = session
        .repo
        .store
        .read::<GateRecord>(&plan.at.key)
        .ok()
        .filter(|record| record.halted && record.state != State::Approved);
    let late = session.options.max_time.filter(|limit| session.started.elapsed() > *limit);
    record.map(|record| record.cancellation(&plan.at)).or(late.map(|limit| {
        over_budget(&format!("--max-time {} is over", humantime::format_duration(limit)))
    }))
}
