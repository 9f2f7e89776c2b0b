//! `[notify] command`: tells a person that a run has ended.

use std::time::Duration;

use crate::model::{Ctx, Exit, secret::redact, text};
use crate::sys::process::Job;
use crate::workspace::Repo;

const PATIENCE: Duration = Duration::from_secs(60);
/// As much as a notification can show.
const LINES: usize = 20;

/// Runs the command with the first lines of `report` on stdin. Its failure is only a warning.
pub fn notify(repo: &Repo, ctx: &Ctx, plans: &[String], exit: Exit, report: &str) {
    let Some(command) = &repo.config.notify.command else { return };
    let outcome = match exit {
        Exit::Passed => "validated",
        Exit::Person => "waiting",
        _ => "failed",
    };
    let env = vec![
        ("ALFRED_PLAN", Some(plans.join(" "))),
        ("ALFRED_OUTCOME", Some(outcome.to_owned())),
        ("ALFRED_EXIT", Some(exit.code().to_string())),
    ];
    let first: String = report.lines().take(LINES).flat_map(|line| [line, "\n"]).collect();
    let stdin = Some(redact(&text::printable(&first)));
    let why = match (Job { env, stdin, ..Job::shell(command, &repo.root, PATIENCE) }).run(ctx) {
        Ok(ended) => match ended.exit {
            Some(0) => return,
            Some(code) => format!("exit {code} {}", text::last_lines(&redact(&ended.stdout), 3)),
            None => "it timed out".to_owned(),
        },
        Err(error) => error.message,
    };
    ctx.warn(format!("the [notify] command failed: {}", why.trim_end()));
}
