//! The end of a turn: an agent that changed code does not stop on its own word.

use super::ruling::Ruling;
use super::turn::{Start, Turn, TurnWork};
use super::{Hook, Intervention, Reply, planned, unplanned};
use crate::config::StopPolicy;
use crate::model::Result;
use crate::report::TreeVerdict;
use crate::status::overview::{self, StatusReport};
use crate::workspace::Repo;

/// How the reason for a block starts.
pub const OPENING: &str = "alfred: this turn cannot end yet.";
const BLOCKS_IN_A_ROW: u8 = 2;

/// Keeps a turn from ending while its work has no verdict that lets it go. It runs no test.
pub fn judge(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let repo = &hook.repo.configured()?;
    let turn: Turn = repo.store.read(hook.field("session_id"))?;
    // A turn that switches the hook off is still held to it.
    if repo.config.hooks.stop == StopPolicy::Off && turn.start.is_none() {
        return Ok(());
    }
    let mut report = overview::status(repo, &hook.ctx)?;
    // Nothing that this turn does here is work on a plan that has its own worktree.
    report.plans.retain(|plan| plan.worktree.is_none());
    let work = turn.work(repo, &report.snapshot)?;
    let ruling = rule(repo, &turn, &report, &work)?;
    // On the base branch, the next proof would take what this turn has committed for old code.
    let owed = match ruling {
        _ if work.code.is_empty() => turn.owed.clone(),
        Ruling::Block { .. } => work.first_commit,
        _ => None,
    };
    match ruling {
        Ruling::Block { for_agent, .. } if turn.blocks < BLOCKS_IN_A_ROW => {
            let reason = format!("{OPENING} {for_agent}");
            reply.intervention = Some(Intervention::Block(reason));
            return hook.update_turn(|turn| turn.blocks += 1);
        }
        Ruling::Block { for_user, .. } => {
            reply.for_user.push(format!("alfred: the agent has stopped {for_user}"))
        }
        Ruling::Tell(news) => reply.for_user.push(format!("alfred: {news}")),
        Ruling::Go => {}
    }
    // An AUTO that was let go is over.
    hook.update_turn(|turn| {
        turn.owed = owed;
        turn.begin(None, Start::of(repo, &report.snapshot));
    })
}

fn rule(repo: &Repo, turn: &Turn, report: &StatusReport, work: &TurnWork) -> Result<Ruling> {
    let (now, mut verdict) = (&report.snapshot, None);
    if !work.paths.is_empty() {
        verdict = TreeVerdict::find(repo, &now.fingerprint, work.first_commit.as_deref())?;
    }
    match planned::rule(repo, turn, report, work, verdict.as_ref())? {
        Some(ruling) => Ok(ruling),
        None => unplanned::rule(repo, turn, now, work, verdict.as_ref()),
    }
}
