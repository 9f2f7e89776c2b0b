//! Runs checks, and watches that the tree stays the one that they are run on.

use std::path::PathBuf;
use std::sync::Mutex;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Repo, Snapshot};
use crate::model::{Ctx, Event, Result, secret::redact, text};
use crate::sys::process::{Finished, Job};

const TAIL_LINES: usize = 30;

/// One command on one tree. Stored, it is a receipt.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub id: String,
    pub command: String,
    /// Null when it ran out of time.
    pub exit_code: Option<i32>,
    /// Files that changed while it ran. With any, the run proves nothing.
    pub changed: Vec<String>,
    pub at: String,
    pub millis: u64,
    pub fingerprint: String,
    pub log: Option<PathBuf>,
    /// The end of the output of a run that failed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub tail: String,
    #[serde(skip)]
    pub output: String,
}

impl Run {
    pub fn passed(&self) -> bool {
        self.exit_code == Some(0) && self.changed.is_empty()
    }

    pub fn outcome(&self) -> String {
        match self.exit_code {
            None => format!("timed out after {:.1}s", self.millis as f64 / 1000.0),
            Some(0) if !self.changed.is_empty() => {
                format!(
                    "exit 0, which proves nothing: {} changed while it ran",
                    text::listed(&self.changed)
                )
            }
            Some(code) => match crate::plan::Command::from_script(&self.command).expected_exit {
                0 => format!("exit {code}"),
                wanted if code == 0 => format!("exit {wanted}, as expected"),
                wanted => format!("it did not exit {wanted}"),
            },
        }
    }

    /// The command, how it ended, and the end of its output.
    pub fn account(&self) -> String {
        let command = crate::plan::Command::from_script(&self.command).text.replace('\n', "; ");
        format!("{} `{command}`: {}\n{}", self.id, self.outcome(), self.tail).trim_end().to_owned()
    }
}

pub struct Runner<'a> {
    pub repo: &'a Repo,
    ctx: &'a Ctx,
    /// Where logs go. Without it nothing at all is written.
    log_key: Option<&'a str>,
    /// The tree as the last check left it.
    pub snapshot: Snapshot,
    /// More variables for the commands.
    pub env: Vec<(&'static str, Option<String>)>,
}

impl<'a> Runner<'a> {
    pub fn new(repo: &'a Repo, ctx: &'a Ctx, log_key: Option<&'a str>) -> Result<Self> {
        Ok(Self::on(Snapshot::take(repo)?, repo, ctx, log_key))
    }

    pub fn on(snapshot: Snapshot, repo: &'a Repo, ctx: &'a Ctx, log_key: Option<&'a str>) -> Self {
        // Python trusts its bytecode for a file of the same size and second, and here files change that fast.
        let env =
            super::worktree::is_ours(repo).then(|| ("PYTHONDONTWRITEBYTECODE", Some("1".into())));
        Self { repo, ctx, log_key, snapshot, env: env.into_iter().collect() }
    }

    pub fn run(&mut self, id: &str, script: &str) -> Result<Run> {
        Ok(self.run_together(&[(id, script)], 1)?.remove(0))
    }

    /// Runs ids with their scripts, `jobs` at a time. A changed file then counts against them all.
    pub fn run_together(&mut self, checks: &[(&str, &str)], jobs: usize) -> Result<Vec<Run>> {
        let (queue, ended) = (Mutex::new(checks.iter().enumerate()), Mutex::new(Vec::new()));
        let work = || {
            while let Some((index, (id, script))) =
                queue.lock().ok().and_then(|mut queue| queue.next())
            {
                let finished = self.start(id, script);
                ended
                    .lock()
                    .unwrap_or_else(std::sync::PoisonError::into_inner)
                    .push((index, finished));
            }
        };
        std::thread::scope(|scope| {
            (1..jobs.min(checks.len())).for_each(|_| drop(scope.spawn(work)));
            work();
        });
        // Also after Ctrl-C, or what the check left behind would pass for the user's work.
        let changed = self.look_again();
        let mut ended = ended.into_inner().unwrap_or_default();
        ended.sort_by_key(|(index, _)| *index);
        let finished: Vec<Finished> =
            ended.into_iter().map(|(_, finished)| finished).collect::<Result<_>>()?;
        let (fingerprint, changed) = changed?;
        let runs = checks.iter().zip(finished).map(|((id, script), finished)| {
            let run = Run {
                id: (*id).into(),
                command: (*script).into(),
                changed: changed.clone(),
                fingerprint: fingerprint.clone(),
                ..Run::default()
            };
            self.conclude(run, finished)
        });
        runs.collect()
    }

    fn start(&self, id: &str, script: &str) -> Result<Finished> {
        self.ctx.check()?;
        self.ctx.emit(Event::CheckStarted { id: id.to_owned(), command: script.to_owned() });
        let job = Job::shell(script, &self.repo.root, self.repo.config.verify.timeout.0);
        Job { env: self.env.clone(), ..job }.run(self.ctx)
    }

    /// The fingerprint that the checks ran on, and what changed under them.
    fn look_again(&mut self) -> Result<(String, Vec<String>)> {
        let after = Snapshot::after_check(self.repo, &self.snapshot, self.log_key.is_some())?;
        let before = std::mem::replace(&mut self.snapshot, after);
        let after = &self.snapshot;
        let differences = before.files.differences(&after.files).into_iter();
        let changed: Vec<String> = differences
            .filter(|path| !after.litter.contains(*path))
            .map(|path| path.to_string())
            .collect();
        let fresh: Vec<String> =
            after.litter.difference(&before.litter).map(|path| path.to_string()).collect();
        if !fresh.is_empty() && !super::worktree::is_ours(self.repo) {
            self.ctx.note(format!(
                "the check left {} behind; alfred leaves that out, and .gitignore should too",
                text::listed(top_names(&fresh))
            ));
        }
        Ok((
            if changed.is_empty() { after.fingerprint.clone() } else { before.fingerprint.clone() },
            changed,
        ))
    }

    fn conclude(&self, mut run: Run, finished: Finished) -> Result<Run> {
        (run.exit_code, run.millis) = (finished.exit, finished.elapsed.as_millis() as u64);
        (run.at, run.output) = (crate::store::now(), finished.stdout);
        if !run.passed() {
            run.tail = text::last_lines(&redact(&run.output), TAIL_LINES);
        }
        if let Some(key) = self.log_key {
            let log =
                format!("$ {}\n{}\n[{}]\n", run.command, run.output.trim_end(), run.outcome());
            run.log = Some(self.repo.store.write_log(key, &run.id, "verify", &log)?);
        }
        let (id, command) = (run.id.clone(), run.command.clone());
        self.ctx.emit(Event::CheckFinished {
            id,
            command,
            ok: run.passed(),
            outcome: run.outcome(),
            millis: run.millis,
        });
        Ok(run)
    }
}

/// A cache of a thousand files is named by its directory.
fn top_names(paths: &[String]) -> std::collections::BTreeSet<&str> {
    paths
        .iter()
        .map(
            |path| {
                if paths.len() > 3 {
                    path.split_inclusive('/').next().unwrap_or(path)
                } else {
                    path
                }
            },
        )
        .collect()
}
