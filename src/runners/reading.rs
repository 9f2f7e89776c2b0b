//! Reads the tests of one command, from its start to its end.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::path::Path;

use super::choice::{Choice, TimeLimit};
use super::hooks::{HookConfig, Hooks};
use super::output::{self, Output};
use super::prove::Prove;
use super::readable::Readable;
use super::reports::{Reports, Written};
use super::results::{TestResult, TestResults, TestStatus};
use super::session::{Place, Session, combine};
use super::{journal, phpunit};
use crate::model::{OrIo, Result};
use crate::sys::files;
use crate::sys::process::Job;

/// Names the directory of the hooks that are to report. Without it, they all do nothing.
pub const READING: &str = "ALFRED_READING";

/// What is asked of a command's runners.
pub struct RunOptions<'a> {
    pub only: &'a Choice,
    pub time_limit: Option<&'a TimeLimit>,
    /// A package's script may end once the chosen tests have passed.
    pub skips_later_stages: bool,
    pub stops_at_failure: bool,
    /// A formatter that is only asked to check passes, where no comment can silence it.
    pub skips_format_checks: bool,
    /// `[test] report`.
    pub report: Option<&'a str>,
}

/// The tests of one command, while it runs.
pub struct Reading<'a> {
    place: Place,
    only: &'a Choice,
    hooks: Hooks,
    output: Output,
    readable: Readable,
    prove: Prove,
    reports: Option<Reports>,
}

impl<'a> Reading<'a> {
    /// Gives a job the variables with which its runners report. It must run in a checkout's root.
    pub fn prepare(job: &mut Job, options: &RunOptions<'a>) -> Result<Self> {
        let mut place = Place::at(&files::resolve(&job.dir));
        let script = job.argv.last().map_or("", String::as_str);
        let must_pass = !matches!(options.only, Choice::File { .. });
        let only = if must_pass && checks_output(script) { &Choice::All } else { options.only };
        let config = HookConfig {
            root: &place.root,
            script,
            only,
            time_limit: options.time_limit.filter(|_| !matches!(only, Choice::All)),
            skips_later_stages: options.skips_later_stages,
            stops_at_failure: options.stops_at_failure,
            skips_format_checks: options.skips_format_checks,
            has_report: options.report.is_some(),
        };
        let hooks = Hooks::write(&config, &|name| job.variable(name).unwrap_or_default())?;
        place.hooks = hooks.dir.clone();
        job.redirected.extend(hooks.variables.clone());
        job.redirected.insert(READING.into(), OsString::from(&hooks.dir));
        Ok(Self {
            only,
            hooks,
            output: Output::new(&place, true),
            readable: Readable::default(),
            prove: Prove::default(),
            reports: options.report.map(|pattern| Reports::watch(&place.root, pattern)),
            place,
        })
    }

    /// Where the runners write their results.
    pub fn dir(&self) -> &Path {
        &self.hooks.dir
    }

    /// For a choice of written tests: whether any runner has been told of it, and so may have left some out.
    pub fn is_narrowed(&self) -> bool {
        !matches!(self.only, Choice::All) && self.hooks.dir.join("narrowed").exists()
    }

    /// Takes in a line of the command's output.
    pub fn read(&mut self, line: &str) {
        self.output.read(line);
        self.readable.read(line);
        self.prove.read(line);
    }

    /// The results; `None` when no runner that alfred can read has run. What the hooks have
    /// added to the command's `output` is taken out of it.
    pub fn finish(self, output: &mut String) -> Result<Option<TestResults>> {
        *output = self.readable.finish().unwrap_or_else(|| output::without_marks(output));
        let (place, dir) = (&self.place, &self.hooks.dir);
        let mut seen = self.output.finish();
        let mut sessions = seen.marked;
        // The runners whose output is among the rest, though they have been read in a better way.
        let mut known: Vec<String> = Vec::new();

        for path in files::list(&dir.join("journal"))? {
            let text = std::fs::read(&path).or_io("read", &path)?;
            let journal = journal::read(&String::from_utf8_lossy(&text), place);
            sessions.extend(journal.session);
            known.extend(journal.unmarked);
        }
        for path in files::list(&dir.join("logs"))? {
            let (runner, copied) = read_copy(&path, place)?;
            sessions.extend(copied);
            known.push(runner);
        }
        sessions.extend(phpunit::sessions(&dir.join("phpunit"), place)?);
        let harnessed = self.prove.finish(dir, place)?;
        known.extend(harnessed.first().map(|session| session.runner.clone()));
        sessions.extend(harnessed);
        if known.iter().any(|runner| ["vitest", "mocha"].contains(&runner.as_str())) {
            known.push("tap".to_owned());
        }
        if known.iter().any(|runner| runner == "nextest") {
            known.push("cargo".to_owned());
        }
        seen.unmarked.retain(|session| !known.contains(&session.runner));
        sessions.extend(seen.unmarked);

        // Not every command writes the report, so one that is absent is no error here.
        if let Some(Written { readable, unreadable }) = self.reports.map(|it| it.written()) {
            if !readable.is_empty() {
                add_reports(&mut sessions, readable);
            }
            for (name, _) in unreadable {
                let mut session = Session::new("junit");
                session.add_error(format!("the report {name} cannot be read as JUnit XML"));
                session.results.has_unnamed = true;
                sessions.push(session);
            }
        }
        let mut results = combine(sessions, place);
        match (&mut results, self.only, self.only.written()) {
            (Some(results), Choice::Results(only), _) => match_earlier_run(results, only),
            // A runner calls those skipped that were not chosen.
            (Some(results), _, Some(only)) => results.tests.retain(|test| {
                test.status != TestStatus::Skipped || only.iter().any(|it| it.holds(test))
            }),
            _ => {}
        }
        Ok(results)
    }
}

/// Whether a command looks at its runner's output, as for "3 passed", and so has to run all tests.
pub fn checks_output(script: &str) -> bool {
    crate::regex!(r"\| *(?:grep|rg|awk|diff|wc) ").is_match(script)
}

/// The runner and the runs in the shim's copy of output that went to another program.
fn read_copy(path: &Path, place: &Place) -> Result<(String, Vec<Session>)> {
    let mut output = Output::new(place, false);
    let mut runner = String::new();
    for line in BufReader::new(std::fs::File::open(path).or_io("read", path)?).split(b'\n') {
        let line = line.or_io("read", path)?;
        let line = String::from_utf8_lossy(&line);
        if runner.is_empty() {
            runner = output::runner_of(&line).unwrap_or("none").to_owned();
        }
        output.read(&line);
    }
    Ok((runner, output.finish().marked))
}

/// A report stands in for runs that named only some tests, and is not added to one that named all.
fn add_reports(sessions: &mut Vec<Session>, reports: Vec<Session>) {
    const SAMPLE: usize = 20;
    let mut errors = Session::new("junit");
    errors.results.errors =
        sessions.iter().chain(&reports).flat_map(|it| it.results.errors.clone()).collect();
    sessions.retain(|it| !it.results.has_unnamed || !it.results.unloaded.is_empty());
    let named: Vec<&TestResult> = sessions.iter().flat_map(|it| &it.results.tests).collect();
    let is_known = |case: &&TestResult| {
        named.iter().any(|test| case.is_written_as(&test.title) || case.name.ends_with(&test.name))
    };
    let mut new = Vec::new();
    for report in reports {
        let sample = report.results.tests.iter().take(SAMPLE);
        if sessions.is_empty() || sample.clone().filter(is_known).count() * 2 < sample.count() {
            new.push(report);
        }
    }
    sessions.extend(new);
    sessions.push(errors);
}

/// Gives the chosen tests the names that they had among all tests, and drops those that a
/// runner calls skipped because they were not chosen.
fn match_earlier_run(results: &mut TestResults, only: &[TestResult]) {
    let names: HashMap<_, _> = only.iter().map(|test| (test.identity(), &test.name)).collect();
    for mut test in std::mem::take(&mut results.tests) {
        match names.get(&test.identity()).map(|name| name.to_string()) {
            Some(name) => test.name = name,
            None if test.status == TestStatus::Skipped => continue,
            None => {}
        }
        results.tests.push(test);
    }
}
