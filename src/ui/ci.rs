//! Results for CI systems: JUnit XML, SARIF, and GitHub's annotations and job summary.

use std::collections::BTreeSet;
use std::io::Write as _;
use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde_sarif::sarif;

use super::Ui;
use crate::checklist::ChecklistReport;
use crate::model::text::{self, markdown_text, printable};
use crate::model::{Code, Error, Exit, Finding, OrIo, Result, Rule, Severity};
use crate::proof::{FunctionState, ProofVerdict};
use crate::review::ReviewReport;
use crate::sys::files;
use crate::sys::prefix::Prefix;
use crate::trust::TrustReport;
use crate::validate::Verdict;
use crate::validate::prove::ProveReport;
use crate::workspace::CheckResult;

/// Whether this is a job on GitHub Actions.
pub fn on_github() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Where to write results for CI.
#[derive(Debug, Default, clap::Args)]
pub struct Outputs {
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Also write the findings as SARIF 2.1.0
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<PathBuf>,
}

struct Row {
    name: String,
    /// passed, skipped, warning; anything else is a failure.
    status: String,
    detail: String,
    millis: u64,
}

impl Row {
    fn new(name: impl Into<String>, status: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { name: name.into(), status: status.into(), detail: detail.into(), millis: 0 }
    }

    fn of_run(run: &CheckResult) -> Self {
        let status = if run.passed() { "passed" } else { "failed" };
        Self {
            millis: run.millis,
            ..Self::new(
                format!("{} {}", run.id, run.command),
                status,
                format!("{}\n{}", run.ending(), run.tail),
            )
        }
    }

    fn has_failed(&self) -> bool {
        !["passed", "skipped", "warning"].contains(&self.status.as_str())
    }
}

/// A result in the terms that CI systems share.
pub struct Summary {
    command: &'static str,
    rows: Vec<Row>,
    findings: Vec<Finding>,
    /// Markdown that opens the job's summary, and holds the findings; or nothing.
    pub report: String,
}

impl Summary {
    fn new(command: &'static str, rows: impl Iterator<Item = Row>, findings: &[Finding]) -> Self {
        let blocking =
            findings.iter().filter(|it| is_error(it) && it.rule != Rule::ConditionFailed);
        let own = blocking.map(|finding| {
            Row::new(
                format!("{} {}", finding.rule, finding.place().unwrap_or_default()),
                "failed",
                &finding.issue,
            )
        });
        let (first, own): (Vec<Row>, Vec<Row>) =
            own.partition(|it| it.name.starts_with(Rule::Regression.name()));
        Self {
            command,
            rows: first.into_iter().chain(rows).chain(own).collect(),
            findings: findings.to_vec(),
            report: String::new(),
        }
    }

    /// The stages and the commands of a validation.
    pub fn of_verdict(verdict: &Verdict) -> Self {
        let stages = verdict.stages.iter().map(|stage| {
            Row::new(text::wire_name(&stage.name), text::wire_name(&stage.status), &stage.detail)
        });
        let manual = verdict.waiting().map(|item| {
            Row::new(format!("{} {}", item.id, item.text), "waiting", "nobody has attested it")
        });
        Self::new(
            "validate",
            stages.chain(verdict.runs.iter().map(Row::of_run)).chain(manual),
            &verdict.findings,
        )
    }

    /// A proof's verdict, its evidence and its functions.
    pub fn of_proof(report: &ProveReport) -> Self {
        let proof = &report.proof;
        let status = match (report.exit(), proof.verdict) {
            (Exit::Passed, ProofVerdict::Unproved) => "warning",
            (Exit::Passed, _) => "passed",
            (Exit::Person, _) => "waiting",
            _ => "failed",
        };
        let mut rows = vec![Row::new(proof.summary(), status, proof.summary())];
        for test in &proof.tests.now_passing {
            rows.push(Row::new(format!("passes now, and did not before: {test}"), "passed", ""));
        }
        for function in &proof.functions {
            let status = match function.state {
                FunctionState::Checked => "passed",
                FunctionState::Unknown => "skipped",
                _ => "warning",
            };
            let state = text::wire_name(&function.state);
            rows.push(Row::new(
                format!("{state}: {} in {}", function.name, function.file),
                status,
                "",
            ));
        }
        let summary = Self::new("prove", rows.into_iter(), &report.findings);
        Self { report: crate::status::report::Reports::of_proof(report).markdown(), ..summary }
    }

    /// A review's decision and findings.
    pub fn of_review(report: &ReviewReport) -> Self {
        let status = if report.exit() == Exit::Passed { "passed" } else { "failed" };
        Self::new(
            "review",
            [Row::new("review", status, &report.summary)].into_iter(),
            &report.feedback,
        )
    }

    /// The five checks.
    pub fn of_trust(report: &TrustReport) -> Self {
        let checks = report
            .checks
            .iter()
            .map(|check| Row::new(&check.name, text::wire_name(&check.status), &check.detail));
        let overall = Row::new(
            "trust",
            text::wire_name(&report.status),
            report.cause.clone().unwrap_or_default(),
        );
        Self::new("trust", checks.chain([overall]), &report.findings)
    }

    /// The items that were run.
    pub fn of_checklist(report: &ChecklistReport) -> Self {
        let finding = |rule: Rule, issue: String| {
            Finding::new(rule, issue).in_file(&report.at.shown(crate::plan::CHECKLIST_FILE))
        };
        let failed = report
            .runs
            .iter()
            .filter(|run| !run.passed())
            .map(|run| finding(Rule::ConditionFailed, run.failure_summary()));
        let changed = report.contract_changed.iter().map(|difference| {
            finding(Rule::ContractChanged, format!("the contract has changed:\n{difference}"))
        });
        Self::new(
            "checklist",
            report.runs.iter().map(Row::of_run),
            &failed.chain(changed).collect::<Vec<_>>(),
        )
    }

    /// Writes the reports that were asked for, and on GitHub the annotations and the summary.
    pub fn publish(&self, ui: &Ui, outputs: &Outputs, project: &Prefix) -> Result<()> {
        // A forge looks for files from the top of the repository.
        let from_top = |finding: &Finding| Finding {
            file: finding.file.as_ref().map(|file| project.to_top(file).to_string()),
            ..finding.clone()
        };
        if let Some(path) = &outputs.junit {
            files::write(path, self.junit()?)?;
        }
        if let Some(path) = &outputs.sarif {
            files::write(
                path,
                format!(
                    "{:#}\n",
                    serde_json::json!(sarif(
                        &self.findings.iter().map(from_top).collect::<Vec<_>>()
                    ))
                ),
            )?;
        }
        if !on_github() {
            return Ok(());
        }
        // The runner reads both streams, and under --json stdout is taken.
        let write = if ui.is_json() { super::eprint } else { super::print };
        write(&annotations(&Vec::from_iter(self.findings.iter().map(from_top))));
        let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") else { return Ok(()) };
        let file = std::fs::File::options().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(self.markdown().as_bytes())).or_io("write", path)
    }

    fn junit(&self) -> Result<String> {
        // XML cannot hold these two, even escaped.
        let safe = |text: &str| printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
        let name = format!("alfred {}", self.command);
        let mut suite = TestSuite::new(&name);
        for row in &self.rows {
            let mut status = TestCaseStatus::success();
            if row.status == "skipped" {
                status = TestCaseStatus::skipped();
            } else if row.has_failed() {
                status = TestCaseStatus::non_success(NonSuccessKind::Failure);
                status.set_message(safe(row.detail.lines().next().unwrap_or(&row.status)));
                status.set_description(safe(&row.detail));
            }
            let mut case = TestCase::new(safe(&text::one_line(&row.name)), status);
            case.set_classname(format!("alfred.{}", self.command));
            case.set_time(Duration::from_millis(row.millis));
            suite.add_test_case(case);
        }
        let mut report = quick_junit::Report::new(name);
        report.add_test_suite(suite);
        report
            .to_string()
            .map_err(|cause| Error::new(Code::Io, format!("cannot write JUnit XML: {cause}")))
    }

    fn markdown(&self) -> String {
        let mut summary = self.report.clone();
        summary += &format!("### alfred {}\n\n| Check | Result |\n|---|---|\n", self.command);
        summary.extend(self.rows.iter().take(200).map(|row| {
            format!("| {} | {} |\n", markdown_text(&text::clip(&row.name, 200)), row.status)
        }));
        summary.push('\n');
        summary.extend(self.findings.iter().filter(|_| self.report.is_empty()).take(200).map(
            |finding| format!("- {}\n", text::code_span(&text::clip(&finding.to_string(), 400))),
        ));
        summary + "\n"
    }
}

/// A regression only waits for a person, who is to see it as a test that fails.
fn is_error(finding: &Finding) -> bool {
    finding.blocks() || finding.is_open_regression()
}

fn sarif(findings: &[Finding]) -> sarif::Sarif {
    let names: BTreeSet<&str> = findings.iter().map(|finding| finding.rule.as_str()).collect();
    let describe = |name: &str| {
        let mut descriptor = sarif::ReportingDescriptor::builder().id(name).build();
        descriptor.short_description = Rule::named(name).map(|rule| {
            sarif::MultiformatMessageString::builder().text(rule.definition().purpose).build()
        });
        descriptor
    };
    let driver = sarif::ToolComponent::builder()
        .name("alfred")
        .version(env!("CARGO_PKG_VERSION"))
        .rules(names.into_iter().map(describe).collect::<Vec<_>>())
        .build();
    let run = sarif::Run::builder()
        .tool(sarif::Tool::builder().driver(driver).build())
        .results(findings.iter().map(sarif_result).collect::<Vec<_>>())
        .build();
    sarif::Sarif::builder()
        .schema("https://json.schemastore.org/sarif-2.1.0.json")
        .version(sarif::Version::V2_1_0.to_string())
        .runs(vec![run])
        .build()
}

fn sarif_result(finding: &Finding) -> sarif::Result {
    const IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    // In a SARIF message brackets make a link.
    let words = printable(format!("{}\n{}", finding.issue, finding.suggestion).trim_end());
    let mut result = sarif::Result::builder()
        .rule_id(finding.rule.as_str())
        .level(match finding.severity {
            _ if is_error(finding) => sarif::ResultLevel::Error,
            Severity::Low => sarif::ResultLevel::Note,
            _ => sarif::ResultLevel::Warning,
        })
        .message(sarif::Message::builder().text(words.replace("](", "\\](")).build())
        .build();
    // GitHub refuses a whole upload for one result without a location.
    let file = finding.file.as_deref().unwrap_or(crate::config::FILE);
    let uri = utf8_percent_encode(file, IN_URI).to_string();
    let place = sarif::PhysicalLocation::builder()
        .artifact_location(sarif::ArtifactLocation::builder().uri(uri).build())
        .region(
            sarif::Region::builder().start_line(finding.line.unwrap_or(1).max(1) as i64).build(),
        )
        .build();
    result.locations = Some(vec![sarif::Location::builder().physical_location(place).build()]);
    result
}

/// GitHub shows ten of each level for a step and drops the others unsaid, so the tenth counts those.
fn annotations(findings: &[Finding]) -> String {
    const SHOWN: usize = 10;
    let level_of = |finding: &Finding| match finding.severity {
        _ if is_error(finding) => "error",
        Severity::Low => "notice",
        _ => "warning",
    };
    let mut lines = String::new();
    for level in ["error", "warning", "notice"] {
        let own = Vec::from_iter(findings.iter().filter(|it| level_of(it) == level));
        let shown = if own.len() > SHOWN { SHOWN - 1 } else { own.len() };
        lines.extend(own[..shown].iter().map(|finding| annotation(level, finding)));
        if shown < own.len() {
            let more = own.len() - shown;
            lines += &format!("::{level} title=alfred::{more} more are in the job's summary\n");
        }
    }
    lines
}

fn annotation(level: &str, finding: &Finding) -> String {
    let data = |text: &str| printable(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let file = finding.file.iter().map(|file| format!("file={}", property(file)));
    let properties: Vec<String> = file
        .chain(finding.line.map(|line| format!("line={line}")))
        .chain([format!("title={}", property(finding.rule.as_str()))])
        .collect();
    format!(
        "::{level} {}::{}\n",
        properties.join(","),
        data(format!("{}\n{}", finding.issue, finding.suggestion).trim_end())
    )
}
