//! Runs a project's tests, and reads what they really did.

mod coverage;
mod missing;

use std::path::PathBuf;
use std::time::SystemTime;

pub use coverage::Coverage;

pub use missing::{missing_program, programs_not_on_path};

use crate::model::{Ctx, Result};
use crate::plan::Check;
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

/// The program that a command could not find.
pub fn missing_tool(run: &CheckResult) -> Option<String> {
    let pattern = crate::regex!(
        r"(?m)([^\s:]+): (?:command )?not found$|python[0-9.]*: No module named (\S+)$|no such command: `(\S+)`"
    );
    let named = pattern
        .captures(&run.output)
        .and_then(|found| Some(found.iter().skip(1).flatten().next()?.as_str().to_owned()));
    match run.exit_code {
        Some(126 | 127) => {
            named.or_else(|| run.command.split_whitespace().next().map(str::to_owned))
        }
        Some(0) => None,
        // In a long output those words are a test's own.
        _ if run.output.lines().count() < 12 => named,
        _ => None,
    }
}

/// How to install a tool.
pub fn install_hint(tool: &str) -> String {
    match tool {
        "pytest" | "ruff" | "mypy" | "semgrep" | "bandit" | "pyright" | "flake8" => {
            format!("pip install {tool}")
        }
        "vitest" | "jest" | "eslint" => format!("npm install --save-dev {tool}"),
        "tsc" => "npm install --save-dev typescript".into(),
        "clippy" => "rustup component add clippy".into(),
        "cargo" => "see https://rustup.rs".into(),
        _ if tool.contains('/') => {
            format!("commit `{tool}`, or have `setup` under [dev] make it in worktrees")
        }
        _ => format!("put `{tool}` on PATH"),
    }
}
