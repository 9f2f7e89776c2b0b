//! Runs a project's tests, and reads what they really did.

mod coverage;
mod junit;
mod missing;
mod runners;

use std::path::PathBuf;
use std::time::SystemTime;

pub use coverage::Coverage;

pub use missing::{missing_program, programs_not_on_path};

use crate::model::{Ctx, Result};
use crate::plan::Check;
use crate::sys::files;
use crate::workspace::{CheckResult, Repo, Runner};

/// A test or a file that failed, and why.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub name: String,
    pub reason: String,
}

/// What a runner reports of its tests.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    /// The tests that are known by name to have passed. Not every runner names them.
    pub passes: Vec<String>,
    pub failures: Vec<Failure>,
    /// Files or packages that did not load or build, so that their tests never ran.
    pub unloaded: Vec<Failure>,
}

impl Tally {
    /// The error says why the XML is no JUnit report.
    pub fn from_junit(xml: &str) -> Result<Self, String> {
        junit::read(xml)
    }

    /// `None` when no runner that alfred knows wrote this.
    pub fn from_output(output: &str) -> Option<Self> {
        runners::read(&crate::model::text::printable(output))
    }
}

/// One run of the tests, with the reports that it wrote.
pub struct TestRun {
    pub run: CheckResult,
    pub tally: Option<Tally>,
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
    let watch =
        |path: &Option<String>| path.as_ref().map(|path| Fresh::watch(repo.root.join(path)));
    let (report, coverage) = (watch(&repo.config.test.report), watch(&repo.config.test.coverage));
    let mut runner = Runner::new(repo, ctx, Some("tests"))?;
    // Only a report that this very run wrote is evidence.
    runner.runs_repeats = true;
    for (name, words) in runners::ALL.iter().flat_map(|runner| runner.env) {
        let own = std::env::var(name).unwrap_or_default();
        runner.env.push((name, Some(format!("{own} {words}").trim().to_owned())));
    }
    // Runners cut their summary lines to the width of the terminal.
    runner.env.push(("COLUMNS", Some("300".into())));
    let run = runner.run_check(Check::new("tests", command))?;
    let mut doubts = Vec::new();
    let tally = report
        .and_then(|report| report.parse(&mut doubts, Tally::from_junit))
        .or_else(|| Tally::from_output(&run.output));
    let coverage = coverage.and_then(|report| report.parse(&mut doubts, Coverage::read));
    Ok(TestRun { run, tally, coverage, doubts })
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
        _ => format!("put `{tool}` on PATH"),
    }
}

/// The line of a failure's text that says most about its cause.
fn cause(text: &str) -> String {
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let marked = lines()
        .rfind(|line| line.starts_with("E ") && line.contains("Error"))
        .map(|line| line[1..].trim());
    let telling = || {
        lines().find(|line| {
            crate::regex!(r"(?i)error|assert|cannot|undefined|expected|not yet|not implemented")
                .is_match(line)
        })
    };
    crate::model::text::clip(
        marked.or_else(telling).or(lines().next()).unwrap_or("no reason given"),
        300,
    )
}

fn parse_xml(xml: &str) -> Result<roxmltree::Document<'_>, String> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    roxmltree::Document::parse_with_options(xml, options)
        .map_err(|cause| format!("it is not whole XML: {cause}"))
}
