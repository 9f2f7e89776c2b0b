//! Runs a project's tests, and reads what they really did.

use std::path::PathBuf;
use std::time::SystemTime;

use crate::runners::Coverage;

use crate::check::Check;
use crate::model::{Ctx, Result};
use crate::runners::Reports;
use crate::sys::files;
use crate::workspace::{CheckResult, Repo, Runner};

/// One run of the tests, with the reports that it wrote.
pub struct TestRun {
    pub run: CheckResult,
    pub coverage: Option<Coverage>,
    /// Reports that were configured and could not be used.
    pub doubts: Vec<String>,
}

/// A report, which is evidence only if it is written after this moment.
pub struct Fresh {
    path: PathBuf,
    was: Option<SystemTime>,
}

impl Fresh {
    /// Notes the file as it is before the run.
    pub fn watch(path: PathBuf) -> Self {
        Self { was: path.metadata().and_then(|file| file.modified()).ok(), path }
    }

    /// The report's text; `None` when the run did not write it.
    pub fn read(&self) -> Result<Option<String>> {
        if Self::watch(self.path.clone()).was == self.was {
            Ok(None)
        } else {
            files::read(&self.path, 256 * files::MIB)
        }
    }

    fn parse<T>(
        &self,
        doubts: &mut Vec<String>,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Option<T> {
        let text = self
            .read()
            .map_err(|error| error.message)
            .and_then(|text| text.ok_or("this run did not write it".to_owned()));
        let name = files::name_of(&self.path);
        text.and_then(|text| parse(&text))
            .map_err(|why| doubts.push(format!("the report {name} is no evidence: {why}")))
            .ok()
    }
}

/// Runs a test command, and reads its output and its reports.
pub fn run(repo: &Repo, ctx: &Ctx, command: &str) -> Result<TestRun> {
    let settings = &repo.config.test;
    let reports = settings.report.as_ref().map(|it| (it, Reports::watch(&repo.root, it)));
    let coverage = settings.coverage.as_ref().map(|path| Fresh::watch(repo.root.join(path)));
    let mut runner = Runner::new(repo, ctx, Some("tests"))?;
    runner.reads_tests = true;
    // Only a report that this very run wrote is evidence.
    runner.runs_repeats = true;
    let run = runner.run_check(Check::new("tests", command))?;
    let mut doubts = Vec::new();
    if let Some((name, reports)) = reports
        && let Some(why) = reports.fault()
    {
        doubts.push(format!("the report {name} is no evidence: {why}"));
    }
    let coverage = coverage.and_then(|report| report.parse(&mut doubts, Coverage::read));
    Ok(TestRun { run, coverage, doubts })
}
