//! Takes an approval back, at whatever stage the work is.

use std::time::{Duration, Instant};

use crate::config::OnPullRequest;
use crate::gate::{self, GateRecord, GateReport, GateState, Reached, Task};
use crate::model::{Ctx, Result, text};
use crate::plan::PlanRef;
use crate::sys::files::Lock;
use crate::sys::forge::PullState;
use crate::workspace::{Repo, worktree};

const PATIENCE: Duration = Duration::from_secs(5);

/// Stops all work on a plan, and undoes what can be undone.
pub fn cancel(
    repo: &Repo,
    ctx: &Ctx,
    at: &PlanRef,
    by: Option<&str>,
    reason: Option<&str>,
) -> Result<GateReport> {
    let by = by.map_or_else(|| repo.git.user(), text::one_line);
    // This one write is the brake. Everything after it tidies up and reports.
    repo.store.update(&at.key, |record: &mut GateRecord| record.cancel(&by, reason))?;
    follow_up(repo, ctx, at)?;
    let is_through = repo.store.read::<GateRecord>(&at.key)?.undone.is_some();
    Ok(GateReport { exit: crate::model::Exit::passed_if(is_through), ..gate::status(repo, at)? })
}

/// Carries a cancel through if nobody has, and runs the actions in the gate's outbox.
pub fn follow_up(repo: &Repo, ctx: &Ctx, at: &PlanRef) -> Result<()> {
    let is_open =
        |record: &GateRecord| record.state == GateState::Cancelled && record.undone.is_none();
    let record: GateRecord = repo.store.read(&at.key)?;
    if !is_open(&record) && record.owed.is_empty() {
        return Ok(());
    }
    let turn = Lock::wait(&repo.store.lock_path("gate-cancel", &at.key))?;
    if is_open(&repo.store.read(&at.key)?) {
        let undone = undo(repo, ctx, at);
        repo.store.update(&at.key, |record: &mut GateRecord| conclude(record, at, undone))?;
    }
    drop(turn);
    gate::deliver(repo, ctx, at)
}

fn conclude(record: &mut GateRecord, at: &PlanRef, undone: Result<Vec<String>>) {
    let was_told = record.cancel_error.is_some();
    record.cancel_error = undone
        .as_ref()
        .err()
        .map(|error| format!("the cancel holds, but is not carried through: {error}"));
    let reached = record.reached.map_or("nothing".into(), |stage| text::wire_name(&stage));
    let result = undone
        .as_ref()
        .map_or_else(|_| record.cancel_error.clone().unwrap_or_default(), |lines| lines.join("; "));
    let words = format!(
        "{} was cancelled by {}. Reached: {reached}. Result: {result}.",
        at.name,
        record.by.as_deref().unwrap_or_default()
    );
    record.owe((undone.is_ok() || !was_told).then_some(Task::Tell(words)));
    record.undone = undone.ok();
}

fn undo(repo: &Repo, ctx: &Ctx, at: &PlanRef) -> Result<Vec<String>> {
    let mut undone = stop_run(repo, ctx, at)?;
    gate::settle(repo, at)?;
    let record: GateRecord = repo.store.read(&at.key)?;
    if record.reached == Some(Reached::Merged) {
        return Ok(vec![merged(&record)]);
    }
    undone.extend(
        record
            .pushed
            .iter()
            .map(|branch| format!("the branch {branch} was pushed, and is left there")),
    );
    match record.pull_request.as_deref().map(|url| close(repo, at, url)).transpose()? {
        Some(None) => {
            repo.store.update(&at.key, |record: &mut GateRecord| record.reach(Reached::Merged))?;
            undone = vec![merged(&record)];
        }
        closed => undone.extend(closed.flatten()),
    }
    Ok(undone)
}

fn merged(record: &GateRecord) -> String {
    format!(
        "it is merged, so nothing was undone; to revert it: {}",
        record.revert.as_deref().unwrap_or("git revert")
    )
}

fn stop_run(repo: &Repo, ctx: &Ctx, at: &PlanRef) -> Result<Vec<String>> {
    let (start, was_running) = (Instant::now(), crate::dev::is_running(repo, at));
    while crate::dev::is_running(repo, at) && start.elapsed() < PATIENCE {
        ctx.sleep(Duration::from_millis(20))?;
    }
    crate::dev::salvage(repo, ctx)?;
    let record: GateRecord = repo.store.read(&at.key)?;
    let was_approved = record
        .history
        .iter()
        .rev()
        .skip(1)
        .take_while(|entry| entry.action != "cancelled")
        .any(|entry| entry.action == "approved");
    let mut undone = vec![
        if was_approved { "the approval is withdrawn" } else { "no work may start" }.to_owned(),
    ];
    undone.extend(
        (was_running && !crate::dev::is_running(repo, at))
            .then(|| "the run was stopped".to_owned()),
    );
    let own_branch = format!("refs/heads/{}", worktree::branch_for(&repo.config, &at.key));
    let kept =
        [repo.git.refs(&own_branch)?, repo.git.refs(&worktree::saved_dir(&at.key))?].concat();
    undone.extend(kept.iter().map(|name| format!("its work is kept under {name}")));
    Ok(undone)
}

/// What became of the pull request; `None` when it turns out to be merged.
fn close(repo: &Repo, at: &PlanRef, url: &str) -> Result<Option<String>> {
    let forge = repo.forge_of(url)?;
    Ok(match forge.view(url)?.map(|pull| pull.state) {
        Some(PullState::Merged) => None,
        Some(PullState::Open) if repo.config.gate.on_pr == OnPullRequest::Keep => {
            Some(format!("the pull request {url} is left open for you"))
        }
        Some(PullState::Open) => {
            forge.close(
                url,
                &format!("The approval of {} was taken back.", text::code_span(&at.name)),
            )?;
            Some(format!("the pull request {url} is closed"))
        }
        _ => Some(format!("the pull request {url} was closed already")),
    })
}

/// After a run, which may have heard an approval or a cancel in Slack. What fails here is only
/// reported, since the run's own result matters more.
pub fn follow_up_all(repo: &Repo, ctx: &Ctx) {
    if repo.config.gate.slack.is_none() {
        return;
    }
    let keys = repo.store.plans::<GateRecord>().unwrap_or_else(|error| {
        ctx.warn(error.message);
        Vec::new()
    });
    for key in keys {
        if let Err(error) = follow_up(repo, ctx, &repo.plans.by_key(&key)) {
            ctx.warn(error.message);
        }
    }
}
