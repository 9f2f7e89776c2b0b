//! The gate's outbox: actions that are retried until they succeed.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::GateRecord;
use super::slack::Slack;
use crate::model::{Code, Ctx, Error, Result, secret::redact, text};
use crate::plan::{Header, PLAN_FILE, PlanRef};
use crate::sys::files::Lock;
use crate::sys::process::Job;
use crate::workspace::Repo;

/// Something that the gate must still do outside alfred.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// A thumb up on this message.
    React(String),
    /// A direct message to the owner.
    Tell(String),
    OnApprove,
    OnCancel,
    /// Find the briefings up to this second, so that none of them counts.
    Forget(i64),
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::React(_) => "the 👍 reaction",
            Self::Tell(_) => "the message to the owner",
            Self::OnApprove => "on_approve",
            Self::OnCancel => "on_cancel",
            Self::Forget(_) => "reading the channel",
        })
    }
}

/// Runs the actions in a plan's outbox, and keeps those that fail for the next time.
pub fn deliver(repo: &Repo, ctx: &Ctx, at: &PlanRef) -> Result<()> {
    let _turn = Lock::wait(&repo.store.lock_path("gate-tasks", &at.key))?;
    let record: GateRecord = repo.store.read(&at.key)?;
    for task in record.owed.iter().map(|owed| &owed.task) {
        let error = task.perform(repo, ctx, at, &record).err().map(|error| error.message);
        if let Some(why) = &error {
            ctx.warn(format!("{task} failed, and will be tried again: {why}"));
        }
        repo.store.update(&at.key, |record: &mut GateRecord| {
            match record.owed.iter().position(|owed| owed.task == *task) {
                Some(at) if error.is_some() => record.owed[at].error = error,
                Some(at) => drop(record.owed.remove(at)),
                None => {}
            }
        })?;
    }
    Ok(())
}

impl Task {
    fn perform(&self, repo: &Repo, ctx: &Ctx, at: &PlanRef, record: &GateRecord) -> Result<()> {
        let gate = &repo.config.gate;
        let with_slack =
            |work: &dyn Fn(Slack) -> Result<()>| Slack::connect(repo, ctx)?.map_or(Ok(()), work);
        match self {
            Self::React(ts) => with_slack(&|slack| slack.react(ts)),
            Self::Tell(words) => with_slack(&|slack| {
                slack
                    .settings
                    .owner
                    .iter()
                    .try_for_each(|owner| slack.say(owner, None, words).map(drop))
            }),
            Self::Forget(_) => super::discover(repo, ctx),
            Self::OnApprove => gate
                .on_approve
                .iter()
                .try_for_each(|command| run_hook(repo, ctx, command, at, record)),
            Self::OnCancel => gate
                .on_cancel
                .iter()
                .try_for_each(|command| run_hook(repo, ctx, command, at, record)),
        }
    }
}

fn run_hook(
    repo: &Repo,
    ctx: &Ctx,
    command: &str,
    at: &PlanRef,
    record: &GateRecord,
) -> Result<()> {
    let env = vec![
        ("ALFRED_PLAN", Some(at.name.clone())),
        ("ALFRED_PLAN_PATH", Some(at.shown(PLAN_FILE))),
        ("ALFRED_PLAN_TITLE", Header::load(at).ok().map(|header| header.title)),
        ("ALFRED_GATE_BY", record.by.clone()),
        ("ALFRED_GATE_REASON", record.history.last().and_then(|entry| entry.reason.clone())),
        ("ALFRED_GATE_REACHED", Some(text::wire_name(&record.reached))),
    ];
    let finished =
        Job { env, ..Job::shell(command, &repo.root, std::time::Duration::from_secs(60)) }
            .run(ctx)?;
    let said = text::last_lines(&redact(&finished.stdout), 3);
    match finished.exit {
        Some(0) => Ok(()),
        Some(code) => Err(Error::new(Code::Remote, format!("exit {code} {said}").trim_end())),
        None => Err(Error::new(Code::Remote, "timed out")),
    }
}
