//! `gate watch`: keeps the gates in step with Slack, and starts what gets approved.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::cancel;
use crate::gate::{self, Gate, GateRecord, GateState};
use crate::model::{Ctx, Exit, Result, text};
use crate::plan::{Header, Plan, PlanRef};
use crate::planning::plans;
use crate::workspace::Repo;
use crate::{dev, select};

/// For so long after its last change a finished plan's thread is still read.
const AFTERCARE: jiff::SignedDuration = jiff::SignedDuration::from_hours(7 * 24);

/// The result of `gate watch --once`.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Watched {
    pub gates: Vec<Gate>,
    /// What `--run` started.
    pub runs: Vec<dev::PlanRun>,
}

impl Watched {
    /// The worst exit code of the gates and the runs.
    pub fn exit(&self) -> Exit {
        let gates = Exit::passed_if(self.gates.iter().all(|gate| gate.failures.is_empty()));
        self.runs.iter().map(dev::PlanRun::exit).fold(gates, Exit::max)
    }
}

/// `run` gives the options for `dev` on one plan.
pub fn watch(
    repo: &Repo,
    ctx: &Ctx,
    once: bool,
    run: Option<&dyn Fn(&PlanRef) -> dev::Options>,
) -> Result<Watched> {
    let mut tried = HashSet::new();
    loop {
        let heard = gate::discover(repo, ctx);
        let mut watched = Watched::default();
        for at in repo.store.plans::<GateRecord>()?.iter().map(|key| repo.plans.by_key(key)) {
            let Some((mut gate, record)) = tend(repo, ctx, &at)? else { continue };
            if let Some(options) = run
                && heard.is_ok()
                && may_start(repo, &at, &gate, &record)?
                && tried.insert((at.key.clone(), record.history.len()))
            {
                let refused = |error: crate::model::Error| {
                    ctx.warn(&error.message);
                    gate.failures.push(format!("dev did not start: {error}"));
                    Vec::new()
                };
                watched.runs.extend(start(repo, ctx, &at, &options(&at)).unwrap_or_else(refused));
            }
            watched.gates.push(gate);
        }
        if once {
            return heard.map(|()| watched);
        }
        heard.unwrap_or_else(|error| ctx.warn(error.message));
        ctx.sleep(gate::poll_interval(repo))?;
    }
}

fn may_start(repo: &Repo, at: &PlanRef, gate: &Gate, record: &GateRecord) -> Result<bool> {
    Ok(gate.state == GateState::Approved
        && (record.awaits_start() || repo.store.read::<dev::Progress>(&at.key)?.may_retry))
}

/// `None` for a gate that no longer needs watching.
fn tend(repo: &Repo, ctx: &Ctx, at: &PlanRef) -> Result<Option<(Gate, GateRecord)>> {
    let before: GateRecord = repo.store.read(&at.key)?;
    let changed = before.history.last().and_then(|entry| entry.at.parse::<jiff::Timestamp>().ok());
    let is_recent =
        changed.is_some_and(|time| jiff::Timestamp::now().duration_since(time) < AFTERCARE);
    // A plan that cannot be read may be active, so its thread is still listened to.
    let is_active = || {
        let status = Header::load(at).map(|header| header.status);
        at.plan_file().exists()
            && status.and_then(|it| select::is_active(repo, at, &it)).unwrap_or(true)
    };
    if before.state == GateState::None || !(is_recent || is_active() || !before.owed.is_empty()) {
        return Ok(None);
    }
    gate::poll(repo, ctx, at).unwrap_or_else(|error| ctx.warn(error.message));
    cancel::follow_up(repo, ctx, at)?;
    let gate = gate::status(repo, at)?.gate;
    for entry in gate.history.iter().skip(before.history.len()) {
        ctx.note(format!("{} was {} by {}", at.name, entry.action, entry.by));
    }
    Ok(Some((gate, repo.store.read(&at.key)?)))
}

fn start(
    repo: &Repo,
    ctx: &Ctx,
    at: &PlanRef,
    options: &dev::Options,
) -> Result<Vec<dev::PlanRun>> {
    plans::ready(repo, ctx, Plan::load(at)?)?;
    let runs = dev::dev(repo, ctx, options)?.plans;
    for run in &runs {
        let why = run.stopped.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
        ctx.note(format!("{}: {}{why}", run.plan, text::wire_name(&run.outcome)));
    }
    cancel::follow_up(repo, ctx, at).map(|()| runs)
}
