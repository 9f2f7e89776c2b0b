//! The only loop that runs checks. It also watches that the tree stays the one that they run on.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::{CheckResult, Outcome, Repo, Snapshot, detect, worktree};
use crate::check::Check;
use crate::model::secret::redact;
use crate::model::{Ctx, Event, Fingerprint, Result, text};
use crate::runners::{Choice, READING, Reading, RunOptions, TestResults, TimeLimit};
use crate::sys::process::{Finished, Job, OnLine};
use crate::sys::sandbox;

const TAIL_LINES: usize = 30;
/// To record a result rewrites files that hold them all. So once this many have passed, one more
/// may wait for each such number, and the time stays in proportion to the checks.
const RECORDED_SINGLY: usize = 16;

/// Hears of results as they come, since a later check may ask alfred about an earlier one.
pub type OnResults<'a> = &'a (dyn Fn(&[CheckResult]) -> Result<()> + Sync);

/// Runs checks in one checkout.
pub struct Runner<'a> {
    repo: &'a Repo,
    ctx: &'a Ctx,
    /// What logs are kept under. Without it nothing at all is written.
    log_key: Option<&'a str>,
    /// The tree as the last check left it.
    pub snapshot: Snapshot,
    /// More variables for the commands.
    pub env: Vec<(&'static str, Option<String>)>,
    /// How many checks run side by side. A changed file then counts against them all.
    pub jobs: usize,
    /// Whether to leave out the checks after one that did not pass.
    pub stop_at_failure: bool,
    /// Whether a command runs again that has run on this tree in this invocation.
    pub runs_repeats: bool,
    pub on_results: Option<OnResults<'a>>,
    /// Whether runners name every test and go on past a failure, so that results have `tests`.
    pub reads_tests: bool,
    /// With `reads_tests`, the tests to run.
    pub only: Choice,
    /// For the tests in `only`.
    pub time_limit: Option<TimeLimit>,
    /// Whether a package's script may end once the tests in `only` have passed.
    pub skips_later_stages: bool,
    /// With `reads_tests`, whether runners that can stop at their first failure do.
    pub stops_at_first_failing_test: bool,
    /// The code has probes in it, which no formatter would accept.
    pub has_probes: bool,
    /// The commands get no key of a model's or a forge's.
    pub withholds_credentials: bool,
    /// In place of `[verify] timeout`.
    pub timeout: Option<Duration>,
    /// For an experiment.
    pub isolation: Option<&'a worktree::Isolation>,
}

/// How a check's command ended.
struct Ended {
    finished: Finished,
    tests: Option<TestResults>,
    is_narrowed: bool,
    supervised: sandbox::Report,
}

/// What happened to the tree while checks ran.
struct Watched {
    fingerprint: Fingerprint,
    changed: Vec<String>,
}

impl<'a> Runner<'a> {
    /// A runner for the checkout as it is now.
    pub fn new(repo: &'a Repo, ctx: &'a Ctx, log_key: Option<&'a str>) -> Result<Self> {
        Ok(Self::on(Snapshot::take(repo)?, repo, ctx, log_key))
    }

    /// As [`Self::new`], for a caller that has just taken a snapshot.
    pub fn on(snapshot: Snapshot, repo: &'a Repo, ctx: &'a Ctx, log_key: Option<&'a str>) -> Self {
        let mut env = Vec::new();
        // Python trusts its bytecode for a file of the same size and second, and here files change that fast.
        if worktree::is_ours(repo) {
            env.push(("PYTHONDONTWRITEBYTECODE", Some("1".into())));
        }
        Self {
            repo,
            ctx,
            log_key,
            snapshot,
            env,
            jobs: 1,
            stop_at_failure: false,
            runs_repeats: false,
            on_results: None,
            reads_tests: false,
            only: Choice::All,
            time_limit: None,
            skips_later_stages: false,
            stops_at_first_failing_test: false,
            has_probes: false,
            withholds_credentials: false,
            timeout: None,
            isolation: None,
        }
    }

    /// Runs one check.
    pub fn run_check(&mut self, check: Check) -> Result<CheckResult> {
        Ok(self.run_checks(&[check])?.remove(0))
    }

    /// Runs checks in order, and gives a result for each.
    pub fn run_checks(&mut self, checks: &[Check]) -> Result<Vec<CheckResult>> {
        let group_size = if self.jobs > 1 { checks.len().max(1) } else { 1 };
        let mut results: Vec<CheckResult> = Vec::new();
        let mut recorded = 0;
        if worktree::is_ours(self.repo) {
            worktree::make::outdate_sources(self.repo, &self.snapshot.files)?;
        }

        for group in checks.chunks(group_size) {
            // Only a final check may ask alfred about the others.
            if group[0].is_final {
                self.record(&results, &mut recorded)?;
            }
            let ended = match self.earlier_run(&group[0], &results) {
                Some(same) => Ok(vec![same]),
                None => self.run_together(group),
            };
            let has_failed = !ended.as_ref().is_ok_and(|all| all.iter().all(CheckResult::passed));
            results.extend(ended.iter().flatten().cloned());
            if has_failed || results.len() - recorded > results.len() / RECORDED_SINGLY {
                self.record(&results, &mut recorded)?;
            }
            ended?;
            if has_failed && self.stop_at_failure {
                break;
            }
        }
        self.record(&results, &mut recorded)?;
        Ok(results)
    }

    /// Hands on the results from `recorded` on.
    fn record(&self, results: &[CheckResult], recorded: &mut usize) -> Result<()> {
        let waiting = &results[std::mem::replace(recorded, results.len())..];
        match self.on_results {
            Some(on_results) if !waiting.is_empty() => on_results(waiting),
            _ => Ok(()),
        }
    }

    /// Whether tests may be left out. Such a run stands for no other, and no other for it.
    fn is_partial(&self) -> bool {
        self.reads_tests && (!matches!(self.only, Choice::All) || self.stops_at_first_failing_test)
    }

    fn earlier_run(&self, check: &Check, results: &[CheckResult]) -> Option<CheckResult> {
        if self.runs_repeats || self.is_partial() {
            return None;
        }
        let (source, exit) = (check.command.source(), check.command.expected_exit);
        match results.iter().find(|it| it.command == source && it.expected_exit == exit) {
            Some(same) => {
                Some(CheckResult { id: check.id.clone(), check: check.clone(), ..same.clone() })
            }
            None => {
                self.repo.runs.find(self.repo, &self.snapshot.fingerprint, check, self.reads_tests)
            }
        }
    }

    fn run_together(&mut self, checks: &[Check]) -> Result<Vec<CheckResult>> {
        let next = AtomicUsize::new(0);
        let work = || {
            let mut ended = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(check) = checks.get(index) else { return ended };
                ended.push((index, self.start(check)));
            }
        };
        let mut ended = std::thread::scope(|scope| {
            let others: Vec<_> =
                (1..self.jobs.min(checks.len())).map(|_| scope.spawn(work)).collect();
            let mut ended = work();
            for thread in others {
                ended.extend(crate::model::join(thread));
            }
            ended
        });
        // Also after Ctrl-C, or what the check left behind would pass for the user's work.
        let watched = self.look_again(checks);
        ended.sort_by_key(|(index, _)| *index);
        let ended: Vec<Ended> = ended.into_iter().map(|(_, ended)| ended).collect::<Result<_>>()?;
        let watched = watched?;
        let pairs = checks.iter().zip(ended);
        pairs.map(|(check, ended)| self.conclude(check, ended, &watched)).collect()
    }

    fn start(&self, check: &Check) -> Result<Ended> {
        self.ctx.check()?;
        let source = check.command.source();
        self.ctx.emit(Event::CheckStarted { id: check.id.clone(), command: source.clone() });
        let timeout = self.timeout.unwrap_or(self.repo.config.verify.timeout.0);
        let mut job = Job::shell(&source, &self.repo.root, timeout);
        (job.env, job.redirected) = (self.env.clone(), worktree::environment_of_check(self.repo)?);
        if detect::may_watch(&self.repo.root, &check.command.text) {
            job.env.push(("CI", Some("true".into())));
        }
        if self.withholds_credentials {
            job.withheld = crate::sys::credentials::all();
        }
        if let Some(isolation) = self.isolation {
            isolation.set_variables(&mut job);
        }
        if !self.reads_tests {
            // An alfred that has started this one may have chosen a few tests.
            job.env.push((READING, None));
            let (finished, supervised) = self.launch(job, None, None)?;
            return Ok(Ended { finished, tests: None, is_narrowed: false, supervised });
        }
        let options = RunOptions {
            only: &self.only,
            time_limit: self.time_limit.as_ref(),
            skips_later_stages: self.skips_later_stages,
            stops_at_failure: self.stops_at_first_failing_test,
            skips_format_checks: self.has_probes,
            report: self.repo.config.test.report.as_deref(),
        };
        let mut reading = Reading::prepare(&mut job, &options)?;
        let hooks = reading.dir().to_owned();
        let (mut finished, supervised) =
            self.launch(job, Some(&hooks), Some(&mut |line| reading.read(line)))?;
        let is_narrowed = reading.is_narrowed();
        let tests = reading.finish(&mut finished.stdout)?;
        if tests.as_ref().is_some_and(|it| it.skips_later_stages) {
            finished.exit = finished.exit.and(Some(0));
        }
        Ok(Ended { finished, tests, is_narrowed, supervised })
    }

    /// `hooks` is where its runners write their results.
    fn launch(
        &self,
        job: Job,
        hooks: Option<&Path>,
        on_line: Option<OnLine>,
    ) -> Result<(Finished, sandbox::Report)> {
        match self.isolation {
            Some(isolation) => isolation.run(job, self.ctx, hooks, on_line),
            None => Ok((job.run_watched(self.ctx, on_line)?, sandbox::Report::default())),
        }
    }

    fn look_again(&mut self, checks: &[Check]) -> Result<Watched> {
        let remember = self.log_key.is_some() || worktree::is_ours(self.repo);
        let after = Snapshot::after_check(self.repo, &self.snapshot, checks, remember)?;
        let before = std::mem::replace(&mut self.snapshot, after);
        let after = &self.snapshot;
        let differences = before.files.differences(&after.files).into_iter();
        let changed: Vec<String> = differences
            .filter(|path| !after.artifacts.contains(*path))
            .map(|path| path.to_string())
            .collect();
        let fresh: Vec<String> =
            after.artifacts.difference(&before.artifacts).map(|path| path.to_string()).collect();
        if !fresh.is_empty() && !worktree::is_ours(self.repo) {
            self.ctx.note(format!(
                "the check left {} behind; alfred leaves that out, and .gitignore should too",
                text::listed(top_names(&fresh))
            ));
        }
        let ran_on = if changed.is_empty() { after } else { &before };
        Ok(Watched { fingerprint: ran_on.fingerprint.clone(), changed })
    }

    fn conclude(&self, check: &Check, ended: Ended, tree: &Watched) -> Result<CheckResult> {
        let Ended { finished, tests, is_narrowed, supervised } = ended;
        let expected_exit = check.command.expected_exit;
        let mut result = CheckResult {
            id: check.id.clone(),
            command: check.command.source(),
            exit_code: finished.exit,
            expected_exit,
            outcome: Outcome::of(finished.exit, expected_exit, &tree.changed),
            changed: tree.changed.clone(),
            at: crate::store::now(),
            millis: finished.elapsed.as_millis() as u64,
            fingerprint: tree.fingerprint.clone(),
            log: None,
            tail: String::new(),
            output: finished.stdout,
            check: check.clone(),
            tests,
            is_narrowed,
            supervised,
        };
        if !result.passed() {
            result.tail = text::last_lines(&redact(&result.output), TAIL_LINES);
        }
        if let Some(key) = self.log_key {
            let output = result.output.trim_end();
            let log = format!("$ {}\n{output}\n[{}]\n", result.command, result.ending());
            result.log = Some(self.repo.store.write_log(key, &result.id, "verify", &log)?);
        }
        self.ctx.emit(Event::CheckFinished {
            id: result.id.clone(),
            command: result.command.clone(),
            ok: result.passed(),
            outcome: result.ending(),
            millis: result.millis,
        });
        if !self.is_partial() {
            self.repo.runs.add(self.repo, &result, self.reads_tests);
        }
        Ok(result)
    }
}

/// A cache of a thousand files is named by its directory.
fn top_names(paths: &[String]) -> BTreeSet<&str> {
    if paths.len() <= 3 {
        return paths.iter().map(String::as_str).collect();
    }
    paths.iter().filter_map(|path| path.split_inclusive('/').next()).collect()
}
