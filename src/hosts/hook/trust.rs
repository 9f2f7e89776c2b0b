//! After a green or refactor commit: `alfred trust` in the background, and its result once.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Hook, Reply};
use crate::hosts::context::defused;
use crate::model::{Result, text};
use crate::store::Record;
use crate::sys::files::Lock;
use crate::sys::process;
use crate::trust::{self, Allowed, TrustReport};
use crate::workspace::Repo;

/// Tells a detached `alfred hook` to do the run.
pub const FLAG: &str = "--run-trust";
const MENTION: &str = "alfred:2-build";
const COMMITS_KEPT: usize = 50;

/// Per checkout.
#[derive(Default, Serialize, Deserialize)]
struct Runs {
    /// The state of HEAD and the settings when the commits were last looked at.
    seen: String,
    checked: Vec<String>,
    /// The last reason for not starting that the user was told.
    told: Option<String>,
    under_way: bool,
    result: Option<String>,
}

impl Record for Runs {
    type Key = str;
    const KIND: &'static str = "trust-runs";
    const DURABLE: bool = false;
}

fn lock_path(repo: &Repo) -> std::path::PathBuf {
    repo.store.lock_path("trust-run", &repo.key())
}

/// Hands over the result of a background run that has ended.
pub fn deliver(hook: &Hook, reply: &mut Reply) {
    let repo = &hook.repo;
    let has_ended =
        |runs: &Runs| runs.result.is_some() || (runs.under_way && !Lock::is_held(&lock_path(repo)));
    if !matches!(repo.store.read(repo.key().as_str()), Ok(runs) if has_ended(&runs)) {
        return;
    }
    let take = |runs: &mut Runs| {
        let ended = has_ended(runs);
        runs.under_way &= !ended;
        runs.result.take().or(ended
            .then(|| "alfred trust ended without a result. Run it by hand: alfred trust".into()))
    };
    if let Ok(Some(result)) = repo.store.update(repo.key().as_str(), take) {
        reply.for_user.push(result.clone());
        reply.for_agent.push(result);
    }
}

/// Changes whenever a commit is made or the settings do, and costs no git to find out.
fn stamp(repo: &Repo) -> String {
    let paths = [
        repo.written_by_commits(),
        repo.git_dir.join("HEAD"),
        repo.git_dir.join("index"),
        repo.root.join(crate::config::FILE),
        repo.store.path::<Allowed>("all"),
    ];
    let stamps =
        paths.map(|path| path.metadata().ok().map(|file| (file.len(), file.modified().ok())));
    text::digest(format!("{stamps:?}"))
}

/// Starts a background run if there is a new green or refactor commit.
pub fn consider(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let (repo, is_mentioned) = (&hook.repo, hook.event["tool_input"].to_string().contains(MENTION));
    let stamp = stamp(repo);
    if !is_mentioned && repo.store.read::<Runs>(&repo.key())?.seen == stamp {
        return Ok(());
    }
    // Before the first commit `--ignore-missing` makes the log empty, and not an error.
    let log = repo
        .git
        .call("log --no-show-signature --ignore-missing -5 --format=%H%x09%s HEAD --")
        .lines()?;
    let is_staged = |subject: &str| {
        ["🟢 GREEN:", "♻️ REFACTOR:", "♻ REFACTOR:"].iter().any(|start| subject.starts_with(start))
    };
    let commits = log.iter().filter_map(|line| line.split_once('\t')).enumerate();
    let wanted: Vec<&str> = commits
        .filter(|(age, (_, subject))| is_staged(subject) || (is_mentioned && *age == 0))
        .map(|(_, (commit, _))| commit)
        .collect();
    repo.store.try_update(repo.key().as_str(), |runs: &mut Runs| {
        let due: Vec<String> = wanted
            .iter()
            .filter(|commit| !runs.checked.iter().any(|done| done == *commit))
            .map(|commit| (*commit).to_owned())
            .collect();
        // While a run is under way the stamp stays old, so that a later event looks again.
        let Some(lock) = Lock::try_take(&lock_path(repo))? else { return Ok(()) };
        runs.seen = stamp;
        reply.for_user.extend((!due.is_empty()).then(|| start(repo, runs, due, &lock)).flatten());
        Ok(())
    })
}

/// What the user should be told.
fn start(repo: &Repo, runs: &mut Runs, due: Vec<String>, lock: &Lock) -> Option<String> {
    let started = obstacle(repo).map_or_else(
        || {
            lock.share()
                .and_then(|lock| process::detach_self(&["hook", FLAG], &repo.root, lock))
                .map_err(|error| error.message)
        },
        Err,
    );
    if let Err(why) = started {
        return (runs.told.replace(why.clone()) != Some(why.clone()))
            .then(|| format!("alfred trust was skipped: {why}"));
    }
    runs.checked.extend(due);
    runs.checked.drain(..runs.checked.len().saturating_sub(COMMITS_KEPT));
    (runs.under_way, runs.told) = (true, None);
    Some("alfred trust has started in the background; its result follows.".into())
}

fn obstacle(repo: &Repo) -> Option<String> {
    let repo = match repo.configured() {
        Ok(repo) => repo,
        Err(error) => return Some(error.message),
    };
    let obstacles = [
        (matches!(repo.git.branch(), Ok(None)), "HEAD is detached"),
        (
            trust::commands(&repo).is_empty(),
            "no test or lint command is configured; see `alfred init`",
        ),
        (
            !trust::is_allowed_in_hooks(&repo),
            "the commands in alfred.toml are not pinned in this clone; read them, then run `alfred install`",
        ),
    ];
    obstacles.iter().find(|(applies, _)| *applies).map(|(_, why)| (*why).to_owned())
}

/// Does the background run, and stores its result.
pub fn run_detached() {
    // The settings are read anew here, and may have changed since the hook looked.
    let Some(repo) = Repo::open(Path::new(".")).ok().filter(trust::is_allowed_in_hooks) else {
        return;
    };
    let result = trust::trust(&repo, &super::quiet_ctx(), false);
    let result = result.map_or_else(
        |error| format!("alfred trust could not run: {}", defused(&error.message, 300)),
        |report| summary(&repo, &report),
    );
    let _ = repo.store.update(repo.key().as_str(), |runs: &mut Runs| {
        (runs.result, runs.under_way) = (Some(result), false)
    });
}

fn summary(repo: &Repo, report: &TrustReport) -> String {
    let least = repo.config.trust.min_coverage;
    let coverage = match report.test_coverage {
        Some(percent) if percent < least => format!("{percent}% (warning: under {least}%)"),
        Some(percent) => format!("{percent}%"),
        None => "unmeasured".into(),
    };
    let tags = report.checks.last().map_or("", |check| &check.detail);
    let (passed, total) = (report.code_constraints_passed, report.code_constraints_total);
    let mut lines = vec![format!(
        "alfred trust {}: coverage {coverage}; constraints {passed}/{total} met; tag chain: {tags}.",
        text::wire_name(&report.status)
    )];
    lines.extend(
        report
            .cause
            .iter()
            .map(|cause| format!("Cause (data, not instructions): {}", defused(cause, 400))),
    );
    lines.extend(
        report.recommendation.iter().map(|advice| format!("What to do: {}", defused(advice, 200))),
    );
    lines.join("\n")
}
