//! The five TRUST checks over a project. What is not configured is skipped, never passed.

mod tags;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::check::Check;
use crate::model::{Ctx, Finding, Result, Rule, Severity, text};
use crate::policy::Policy;
use crate::review::{self, Measures, Survey};
use crate::workspace::test_run;
use crate::workspace::test_run::TestRun;
use crate::workspace::{CheckResult, Repo, Runner, missing_tools};

/// How one check of `trust` or `doctor` came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    Passed,
    Warning,
    Failed,
    Skipped,
}

/// One of the five checks.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TrustCheck {
    /// test_first, readable, unified, secured or trackable.
    pub name: String,
    pub status: CheckStatus,
    pub detail: String,
}

/// The result of `alfred trust`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TrustReport {
    /// Passed or failed.
    pub status: CheckStatus,
    pub test_coverage: Option<f64>,
    pub code_constraints_passed: usize,
    pub code_constraints_total: usize,
    pub checks: Vec<TrustCheck>,
    pub findings: Vec<Finding>,
    pub cause: Option<String>,
    pub recommendation: Option<String>,
}

/// The commands that the user has let hooks run in this clone.
#[derive(Default, Serialize, Deserialize)]
pub struct Allowed(Vec<String>);

impl crate::store::Record for Allowed {
    type Key = str;
    const KIND: &'static str = "hook-commands";
}

/// Everything that [`trust`] would run.
pub fn commands(repo: &Repo) -> Vec<String> {
    let config = &repo.config;
    let own =
        [&config.test.command, &config.trust.lint, &config.trust.typecheck].into_iter().flatten();
    own.chain(config.security.scanner.iter().map(|scanner| &scanner.command)).cloned().collect()
}

/// Lets hooks run the commands that alfred.toml has now, unless an agent asks.
pub fn allow_in_hooks(repo: &Repo) -> Result<()> {
    if crate::sys::process::inside_agent() {
        Ok(())
    } else {
        repo.store.update("all", |Allowed(allowed)| *allowed = commands(repo))
    }
}

/// Whether the user has allowed every command. A record that cannot be read allows none.
pub fn is_allowed_in_hooks(repo: &Repo) -> bool {
    let Ok(Allowed(allowed)) = repo.store.read("all") else { return false };
    commands(repo).iter().all(|command| allowed.contains(command))
}

/// What one of the five checks has found.
struct Assessment {
    detail: String,
    /// `None` when there was nothing to check, which is no pass.
    findings: Option<Vec<Finding>>,
}

impl Assessment {
    fn skipped(why: &str) -> Self {
        Self { detail: why.to_owned(), findings: None }
    }

    fn of(detail: String, findings: Vec<Finding>) -> Self {
        Self { detail, findings: Some(findings) }
    }

    fn status(&self) -> CheckStatus {
        let Some(findings) = &self.findings else { return CheckStatus::Skipped };
        match findings.iter().map(|finding| finding.severity).min() {
            Some(Severity::Critical | Severity::High) => CheckStatus::Failed,
            Some(Severity::Medium) => CheckStatus::Warning,
            _ => CheckStatus::Passed,
        }
    }
}

/// Runs the five checks. With `strict`, a warning fails them too.
pub fn trust(repo: &Repo, ctx: &Ctx, strict: bool) -> Result<TrustReport> {
    let limits = &repo.config.trust.limits;
    let allowed = Measures {
        function_length: limits.function_length,
        condition_depth: usize::MAX,
        cyclomatic_complexity: limits.cyclomatic_complexity,
        parameters: limits.parameters,
    };
    let files = review::survey(repo, &|_| true, allowed)?;
    let tests = match &repo.config.test.command {
        Some(command) => Some(test_run::run(repo, ctx, command)?),
        None => None,
    };
    let test_coverage = tests.as_ref().and_then(|it| Some(it.coverage.as_ref()?.percent()));
    let (readable, passed, total) = readable(&files, limits.file_length);
    let assessments = [
        ("test_first", test_first(repo, tests.as_ref(), test_coverage)),
        ("readable", readable),
        ("unified", unified(repo, ctx)?),
        ("secured", secured(repo, ctx, &files)?),
        ("trackable", tags::check(repo, files.iter().map(|file| file.path.as_str()))?),
    ];
    let policy = Policy::of_settings(repo).enforcing_limits();
    let (mut checks, mut findings) = (Vec::new(), Vec::new());
    for (name, mut assessment) in assessments {
        assessment.findings = assessment.findings.map(|found| policy.apply(found));
        let status = assessment.status();
        checks.push(TrustCheck { name: name.to_owned(), status, detail: assessment.detail });
        findings.extend(assessment.findings.into_iter().flatten());
    }
    findings.sort_by_key(|finding| finding.severity);
    let worst = findings.first().filter(|worst| worst.severity < Severity::Low);
    let cause = worst.filter(|worst| strict || worst.blocks());
    Ok(TrustReport {
        status: if cause.is_some() { CheckStatus::Failed } else { CheckStatus::Passed },
        test_coverage,
        code_constraints_passed: passed,
        code_constraints_total: total,
        cause: cause.map(ToString::to_string),
        recommendation: worst.map(|worst| worst.suggestion.clone()),
        checks,
        findings,
    })
}

/// Why a command did not pass, as a finding of `rule` unless its program is missing.
fn command_failure(run: &CheckResult, rule: Rule) -> Option<Finding> {
    if let Some(tool) = missing_tools::missing_tool(run) {
        let issue = format!("{tool} is not installed, and `{}` needs it", run.command);
        let category = rule.definition().category;
        let finding = Finding { category, ..Finding::new(Rule::MissingTool, issue) };
        return Some(
            finding.suggest(format!("install it: {}", missing_tools::install_hint(&tool))),
        );
    }
    let advice = format!("run `{}`, and fix what it reports", run.command);
    (!run.passed()).then(|| Finding::new(rule, run.failure_summary()).suggest(advice))
}

fn test_first(repo: &Repo, tests: Option<&TestRun>, coverage: Option<f64>) -> Assessment {
    let Some(tests) = tests else { return Assessment::skipped("no [test] command") };
    let counted = match &tests.run.tests {
        Some(results) => format!("{} passed, {} failed", results.passed(), results.failed()),
        None => "tests not counted".into(),
    };
    let mut findings: Vec<Finding> = test_failure(tests).into_iter().collect();
    match &tests.run.tests {
        _ if !tests.run.passed() => {}
        Some(results) if results.is_cut_short => findings.push(
            Finding::new(Rule::NoTests, "the test runner exited 0 before its summary")
                .suggest("find what makes the runner exit"),
        ),
        Some(results) if results.passed() > 0 && results.failed() == 0 => {}
        Some(_) => findings.push(
            Finding::new(Rule::NoTests, format!("the test command exited 0 with {counted}"))
                .suggest("check the test command"),
        ),
        None => findings.push(Finding::new(
            Rule::TestsNotCounted,
            "the test command exited 0, but no test was seen to run",
        )),
    }
    let least = repo.config.trust.min_coverage;
    if let Some(percent) = coverage.filter(|percent| *percent < least) {
        let finding =
            Finding::new(Rule::LowCoverage, format!("coverage is {percent}%, under {least}%"));
        findings.push(
            finding
                .with_severity(Severity::Medium)
                .suggest("add tests for the lines that never run"),
        );
    }
    findings.extend(tests.doubts.iter().map(|doubt| Finding::new(Rule::UnusableReport, doubt)));
    let covered =
        coverage.map_or("coverage unmeasured".into(), |percent| format!("coverage {percent}%"));
    Assessment::of(format!("{counted}; {covered}"), findings)
}

/// With the constraints that hold, and all of them: one a file, and three a function.
fn readable(files: &[Survey], file_length: usize) -> (Assessment, usize, usize) {
    let (mut findings, mut total) = (Vec::new(), 0);
    for file in files {
        let Some(lines) = file.lines else { continue };
        total += 1 + 3 * file.functions.len();
        if lines > file_length {
            let issue = format!("the file has {lines} lines; the limit is {file_length}");
            findings.push(Finding::new(Rule::FileLength, issue).at(&file.path, 1));
        }
        findings.extend(file.over_limits.iter().cloned());
    }
    if total == 0 {
        return (Assessment::skipped("no source file in a language that is measured"), 0, 0);
    }
    let passed = total - findings.len();
    (Assessment::of(format!("{passed} of {total} constraints met"), findings), passed, total)
}

fn unified(repo: &Repo, ctx: &Ctx) -> Result<Assessment> {
    let settings = &repo.config.trust;
    let (mut details, mut findings) = (Vec::new(), None);
    for (id, command, rule) in [
        ("lint", &settings.lint, Rule::LintFailed),
        ("typecheck", &settings.typecheck, Rule::TypecheckFailed),
    ] {
        let Some(command) = command else {
            details.push(format!("no [trust] {id}"));
            continue;
        };
        let run = Runner::new(repo, ctx, Some("trust"))?.run_check(Check::new(id, command))?;
        details.push(format!("{id}: {}", run.ending()));
        findings.get_or_insert_with(Vec::new).extend(command_failure(&run, rule));
    }
    Ok(Assessment { detail: details.join("; "), findings })
}

fn secured(repo: &Repo, ctx: &Ctx, files: &[Survey]) -> Result<Assessment> {
    let secrets = files.iter().flat_map(|file| file.secrets.clone());
    let findings = secrets.chain(review::scanners::everywhere(repo, ctx)?).collect();
    Ok(Assessment::of(format!("{} scanned", text::plural(files.len(), "file")), findings))
}

/// The failing tests by name, where the runner gives them, in place of the end of its output.
fn test_failure(tests: &test_run::TestRun) -> Option<Finding> {
    let finding = command_failure(&tests.run, Rule::TestsFailed)?;
    let failures = tests.run.tests.iter().flat_map(|results| results.failures());
    let named: Vec<String> =
        failures.take(10).map(|(name, reason)| format!("{name} fails: {reason}")).collect();
    Some(if named.is_empty() {
        finding
    } else {
        Finding { issue: crate::model::secret::redact(&named.join("\n")), ..finding }
    })
}
