//! Results for CI systems: JUnit XML, SARIF, and GitHub's annotations and job summary.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::PathBuf;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Ui;
use crate::checklist::ChecklistReport;
use crate::model::text::{self, markdown_text, printable};
use crate::model::{Category, Finding, OrIo, Result, Severity};
use crate::review::ReviewReport;
use crate::sys::files;
use crate::trust::TrustReport;
use crate::validate::{CONDITION_FAILED, CONTRACT_CHANGED, Verdict};
use crate::workspace::Run;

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

struct Case {
    name: String,
    /// passed, skipped, warning; anything else is a failure.
    status: String,
    detail: String,
    millis: u64,
}

impl Case {
    fn new(name: impl Into<String>, status: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { name: name.into(), status: status.into(), detail: detail.into(), millis: 0 }
    }

    fn of_run(run: &Run) -> Self {
        let status = if run.passed() { "passed" } else { "failed" };
        Self {
            millis: run.millis,
            ..Self::new(
                format!("{} {}", run.id, run.command),
                status,
                format!("{}\n{}", run.outcome(), run.tail),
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
    cases: Vec<Case>,
    findings: Vec<Finding>,
}

impl Summary {
    fn new(command: &'static str, cases: impl Iterator<Item = Case>, findings: &[Finding]) -> Self {
        let blocking =
            findings.iter().filter(|finding| finding.blocks() && finding.rule != CONDITION_FAILED);
        let own = blocking.map(|finding| {
            Case::new(
                format!("{} {}", finding.rule, finding.place().unwrap_or_default()),
                "failed",
                &finding.issue,
            )
        });
        Self { command, cases: cases.chain(own).collect(), findings: findings.to_vec() }
    }

    pub fn of_verdict(verdict: &Verdict) -> Self {
        let stages = verdict.stages.iter().map(|stage| {
            Case::new(text::wire_name(&stage.name), text::wire_name(&stage.status), &stage.detail)
        });
        let manual = verdict.waiting().map(|item| {
            Case::new(format!("{} {}", item.id, item.text), "waiting", "nobody has attested it")
        });
        Self::new(
            "validate",
            stages.chain(verdict.runs.iter().map(Case::of_run)).chain(manual),
            &verdict.findings,
        )
    }

    pub fn of_review(report: &ReviewReport) -> Self {
        let status = if report.exit() == crate::model::Exit::Passed { "passed" } else { "failed" };
        Self::new(
            "review",
            [Case::new("review", status, &report.summary)].into_iter(),
            &report.feedback,
        )
    }

    pub fn of_trust(report: &TrustReport) -> Self {
        let checks = report
            .checks
            .iter()
            .map(|check| Case::new(&check.name, text::wire_name(&check.status), &check.detail));
        let overall = Case::new(
            "trust",
            text::wire_name(&report.status),
            report.cause.clone().unwrap_or_default(),
        );
        Self::new("trust", checks.chain([overall]), &report.findings)
    }

    pub fn of_checklist(report: &ChecklistReport) -> Self {
        let finding = |rule: &str, issue: String| {
            Finding::new(Severity::High, Category::Test, rule, issue)
                .in_file(&report.at.shown(crate::plan::CHECKLIST_FILE))
        };
        let failed = report
            .runs
            .iter()
            .filter(|run| !run.passed())
            .map(|run| finding(CONDITION_FAILED, run.account()));
        let changed = report.contract_changed.iter().map(|difference| {
            finding(CONTRACT_CHANGED, format!("the contract has changed:\n{difference}"))
        });
        Self::new(
            "checklist",
            report.runs.iter().map(Case::of_run),
            &failed.chain(changed).collect::<Vec<_>>(),
        )
    }

    pub fn publish(&self, ui: &Ui, outputs: &Outputs) -> Result<()> {
        outputs.junit.iter().try_for_each(|path| files::write(path, self.junit()))?;
        outputs
            .sarif
            .iter()
            .try_for_each(|path| files::write(path, format!("{:#}\n", self.sarif())))?;
        if !on_github() {
            return Ok(());
        }
        // The runner reads both streams, and under --json stdout is taken.
        let write = if ui.is_json() { super::eprint } else { super::print };
        write(&self.findings.iter().map(annotation).collect::<String>());
        let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") else { return Ok(()) };
        let file = std::fs::File::options().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(self.markdown().as_bytes())).or_io("write", path)
    }

    fn junit(&self) -> String {
        let escape = |text: &str| {
            html_escape::encode_double_quoted_attribute(
                &printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"),
            )
            .into_owned()
        };
        let count = |holds: fn(&Case) -> bool| self.cases.iter().filter(|case| holds(case)).count();
        let totals = format!(
            r#"name="alfred {}" tests="{}" failures="{}""#,
            self.command,
            self.cases.len(),
            count(Case::has_failed)
        );
        let skipped = count(|case| case.status == "skipped");
        let mut xml = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals} errors=\"0\" skipped=\"{skipped}\">\n"
        );
        for case in &self.cases {
            let (message, detail) =
                (escape(case.detail.lines().next().unwrap_or(&case.status)), escape(&case.detail));
            let inner = match case.status.as_str() {
                "skipped" => "<skipped/>".to_owned(),
                _ if case.has_failed() => {
                    format!(r#"<failure message="{message}">{detail}</failure>"#)
                }
                _ => String::new(),
            };
            let (name, time) = (escape(&text::one_line(&case.name)), case.millis as f64 / 1000.0);
            let _ = writeln!(
                xml,
                r#"    <testcase classname="alfred.{}" name="{name}" time="{time:.3}">{inner}</testcase>"#,
                self.command
            );
        }
        xml + "  </testsuite>\n</testsuites>\n"
    }

    fn sarif(&self) -> Value {
        const IN_URI: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
        let result = |finding: &Finding| {
            // In a SARIF message brackets make a link, and braces a placeholder.
            let words = printable(format!("{}\n{}", finding.issue, finding.suggestion).trim_end())
                .replace("](", "\\](");
            let mut result = json!({"ruleId": finding.rule, "level": (["error", "error", "warning", "note"][finding.severity as usize]), "message": {"text": words}});
            if let Some(file) = &finding.file {
                let place = json!({"artifactLocation": {"uri": utf8_percent_encode(file, IN_URI).to_string()}, "region": {"startLine": finding.line.unwrap_or(1).max(1)}});
                result["locations"] = json!([{"physicalLocation": place}]);
            }
            result
        };
        let rules: std::collections::BTreeSet<&str> =
            self.findings.iter().map(|finding| finding.rule.as_str()).collect();
        let driver = json!({"name": "alfred", "version": env!("CARGO_PKG_VERSION"), "rules": rules.iter().map(|id| json!({"id": id})).collect::<Vec<_>>()});
        let run = json!({"tool": {"driver": driver}, "results": self.findings.iter().map(result).collect::<Vec<_>>()});
        json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
    }

    fn markdown(&self) -> String {
        let mut summary = format!("### alfred {}\n\n| Check | Result |\n|---|---|\n", self.command);
        summary.extend(self.cases.iter().take(200).map(|case| {
            format!("| {} | {} |\n", markdown_text(&text::clip(&case.name, 200)), case.status)
        }));
        summary.push('\n');
        summary.extend(self.findings.iter().take(200).map(|finding| {
            format!("- {}\n", text::code_span(&text::clip(&finding.to_string(), 400)))
        }));
        summary + "\n"
    }
}

fn annotation(finding: &Finding) -> String {
    let data = |text: &str| printable(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let file = finding.file.iter().map(|file| format!("file={}", property(file)));
    let properties: Vec<String> = file
        .chain(finding.line.map(|line| format!("line={line}")))
        .chain([format!("title={}", property(&finding.rule))])
        .collect();
    let level = ["error", "error", "warning", "notice"][finding.severity as usize];
    format!(
        "::{level} {}::{}\n",
        properties.join(","),
        data(format!("{}\n{}", finding.issue, finding.suggestion).trim_end())
    )
}
