//! Stops a run from outside: a cancel, here or in Slack, or the end of its time.

use std::time::Duration;

use super::Session;
use crate::agent::over_budget;
use crate::gate::{self, GateRecord, GateState};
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
                if let Err(error) = gate::poll(&repo, &watchers, &at) {
                    watchers.warn(error.message);
                }
            }
        });
    }
    let (finished, wait) = std::sync::mpsc::channel::<()>();
    let result = std::thread::scope(|scope| {
        let ctx = &ctx;
        scope.spawn(move || {
            while wait.recv_timeout(LOOK_EVERY) == Err(std::sync::mpsc::RecvTimeoutError::Timeout) {
                if let Err(reason) = may_go_on(session, plan) {
                    ctx.stop(reason);
                }
            }
        });
        let result = work(ctx);
        drop(finished);
        result
    });
    watchers.stop(Error::new(Code::Interrupted, "the run has ended"));
    result
}

/// A gate record that cannot be read may hold a cancel, so it stops the run too.
fn may_go_on(session: &Session, plan: &Plan) -> Result<()> {
    let record: GateRecord = session.repo.store.read(&plan.at.key)?;
    if record.halted && record.state != GateState::Approved {
        return Err(record.cancellation(&plan.at));
    }
    match session.options.max_time {
        Some(limit) if session.started.elapsed() > limit => {
            Err(over_budget(&format!("--max-time {} is over", humantime::format_duration(limit))))
        }
        _ => Ok(()),
    }
}
