//! The five TRUST checks over a project. What is not configured is skipped, never passed.

mod tags;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Category, Ctx, Finding, Result, Severity, text};
use crate::review::{self, Measures, Survey};
use crate::testrun;
use crate::workspace::{Repo, Run, Runner};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    Passed,
    Warning,
    Failed,
    Skipped,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TrustCheck {
    /// test_first, readable, unified, secured or trackable.
    pub name: String,
    pub status: CheckStatus,
    pub detail: String,
}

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
    const KIND: &'static str = "hook-commands";
}

/// Everything that [`trust`] would run.
pub fn commands(repo: &Repo) -> Vec<String> {
    let config = &repo.config;
    let own =
        [&config.test.command, &config.trust.lint, &config.trust.typecheck].into_iter().flatten();
    own.chain(config.security.scanner.iter().map(|scanner| &scanner.command)).cloned().collect()
}

pub fn allow_in_hooks(repo: &Repo) -> Result<()> {
    if crate::sys::process::inside_agent() {
        Ok(())
    } else {
        repo.store.update("all", |Allowed(allowed)| *allowed = commands(repo))
    }
}

pub fn is_allowed_in_hooks(repo: &Repo) -> bool {
    repo.store.read("all").is_ok_and(|Allowed(allowed)| {
        commands(repo).iter().all(|command| allowed.contains(command))
    })
}

/// One check's detail and findings; without findings it was skipped.
type Outcome = (String, Option<Vec<Finding>>);

pub fn trust(repo: &Repo, ctx: &Ctx, strict: bool) -> Result<TrustReport> {
    let limits = &repo.config.trust.limits;
    let allowed = Measures {
        function_length: limits.function_length,
        condition_depth: usize::MAX,
        cyclomatic_complexity: limits.cyclomatic_complexity,
        parameters: limits.parameters,
    };
    let files = review::survey(repo, &|_| true, allowed)?;
    let (tests, test_coverage) = test_first(repo, ctx)?;
    let (readable, passed, total) = readable(&files, limits.file_length);
    let secured = secured(repo, ctx, &files)?;
    let trackable = tags::check(repo, files.iter().map(|file| file.path.as_str()));
    let outcomes = [
        ("test_first", tests),
        ("readable", readable),
        ("unified", unified(repo, ctx)?),
        ("secured", secured),
        ("trackable", trackable),
    ];
    let checks: Vec<TrustCheck> =
        outcomes.iter().map(|(name, outcome)| TrustCheck::new(name, outcome)).collect();
    let mut findings: Vec<Finding> =
        outcomes.into_iter().flat_map(|(_, outcome)| outcome.1).flatten().collect();
    findings.sort_by_key(|finding| finding.severity);
    let worst = findings.first().filter(|worst| worst.severity < Severity::Low);
    let fails = worst.is_some_and(|worst| strict || worst.blocks());
    Ok(TrustReport {
        status: if fails { CheckStatus::Failed } else { CheckStatus::Passed },
        test_coverage,
        code_constraints_passed: passed,
        code_constraints_total: total,
        cause: worst.filter(|_| fails).map(ToString::to_string),
        recommendation: worst.map(|worst| worst.suggestion.clone()),
        checks,
        findings,
    })
}

impl TrustCheck {
    fn new(name: &str, (detail, findings): &Outcome) -> Self {
        let status =
            match findings.as_ref().map(|found| found.iter().map(|finding| finding.severity).min())
            {
                None => CheckStatus::Skipped,
                Some(Some(Severity::Critical | Severity::High)) => CheckStatus::Failed,
                Some(Some(Severity::Medium)) => CheckStatus::Warning,
                Some(_) => CheckStatus::Passed,
            };
        Self { name: name.to_owned(), status, detail: detail.clone() }
    }
}

fn command_failure(run: &Run, category: Category) -> Option<Finding> {
    if let Some(tool) = testrun::missing_tool(run) {
        let finding = Finding::new(
            Severity::Critical,
            category,
            "missing-tool",
            format!("{tool} is not installed, and `{}` needs it", run.command),
        );
        return Some(finding.suggest(format!("install it: {}", testrun::install_hint(&tool))));
    }
    let finding =
        Finding::new(Severity::High, category, &format!("{}-failed", run.id), run.account());
    (!run.passed())
        .then(|| finding.suggest(format!("run `{}`, and mend what it reports", run.command)))
}

fn test_first(repo: &Repo, ctx: &Ctx) -> Result<(Outcome, Option<f64>)> {
    let Some(command) = &repo.config.test.command else {
        return Ok((("no [test] command".into(), None), None));
    };
    let tests = testrun::run(repo, ctx, command)?;
    let (coverage, least) = (
        tests.coverage.as_ref().map(|coverage| coverage.percent()),
        repo.config.trust.min_coverage,
    );

    let mut findings: Vec<Finding> = test_failure(&tests).into_iter().collect();
    let counted = match &tests.tally {
        Some(tally) => format!("{} passed, {} failed", tally.passed, tally.failed),
        None => "tests not counted".into(),
    };

    findings.extend(doubtful_pass(tests.tally.as_ref(), &counted).filter(|_| tests.run.passed()));
    let low = coverage.filter(|percent| *percent < least);
    findings.extend(low.map(|percent| {
        test_finding(
            Severity::Medium,
            "low-coverage",
            format!("coverage is {percent}%, under {least}%"),
            "add tests for the lines that never run",
        )
    }));
    findings.extend(tests.doubts.into_iter().map(|doubt| {
        test_finding(Severity::Medium, "unusable-report", doubt, "have the test command write it")
    }));
    let covered =
        coverage.map_or("coverage unmeasured".into(), |percent| format!("coverage {percent}%"));
    Ok(((format!("{counted}; {covered}"), Some(findings)), coverage))
}

/// Why a test command that exits 0 may not have passed any test.
fn doubtful_pass(tally: Option<&testrun::Tally>, counted: &str) -> Option<Finding> {
    match tally {
        Some(tally) if tally.passed > 0 && tally.failed == 0 => None,
        Some(_) => Some(test_finding(
            Severity::High,
            "no-tests",
            format!("the test command exited 0 with {counted}"),
            "check the test command",
        )),
        None => Some(test_finding(
            Severity::Medium,
            "tests-not-counted",
            "the test command exited 0, but no test was seen to run".into(),
            "set [test] report to the runner's JUnit XML",
        )),
    }
}

fn test_finding(severity: Severity, rule: &str, issue: String, advice: &str) -> Finding {
    Finding::new(severity, Category::Test, rule, issue).suggest(advice)
}

/// With the constraints that hold, and all of them: one a file, and three a function.
fn readable(files: &[Survey], file_length: usize) -> (Outcome, usize, usize) {
    let long = |file: &Survey| {
        let issue = format!(
            "the file has {} lines; the limit is {file_length}",
            file.lines.filter(|lines| *lines > file_length)?
        );
        Some(
            Finding::new(Severity::High, Category::Architecture, "file_length", issue)
                .at(&file.path, 1)
                .suggest("split it by job"),
        )
    };
    let findings: Vec<Finding> = files
        .iter()
        .flat_map(|file| long(file).into_iter().chain(file.over_limits.clone()))
        .collect();
    let total: usize = files
        .iter()
        .filter(|file| file.lines.is_some())
        .map(|file| 1 + 3 * file.functions.len())
        .sum();
    let passed = total - findings.len();
    let detail = if total == 0 {
        "no source file in a language that is measured".into()
    } else {
        format!("{passed} of {total} constraints met")
    };
    ((detail, (total > 0).then_some(findings)), passed, total)
}

fn unified(repo: &Repo, ctx: &Ctx) -> Result<Outcome> {
    let (mut details, mut findings) = (Vec::new(), None);
    for (id, command) in
        [("lint", &repo.config.trust.lint), ("typecheck", &repo.config.trust.typecheck)]
    {
        let run = command
            .as_ref()
            .map(|command| Runner::new(repo, ctx, Some("trust"))?.run(id, command))
            .transpose()?;
        details.push(
            run.as_ref()
                .map_or(format!("no [trust] {id}"), |run| format!("{id}: {}", run.outcome())),
        );
        run.iter().for_each(|run| {
            findings.get_or_insert_with(Vec::new).extend(command_failure(run, Category::Lint))
        });
    }
    Ok((details.join("; "), findings))
}

fn secured(repo: &Repo, ctx: &Ctx, files: &[Survey]) -> Result<Outcome> {
    let secrets = files.iter().flat_map(|file| file.secrets.clone());
    let findings = secrets.chain(review::scanners::run(repo, ctx, None)?).collect();
    Ok((format!("{} scanned", text::plural(files.len(), "file")), Some(findings)))
}

/// The failing tests by name, where the runner gives them, in place of the end of its output.
fn test_failure(tests: &testrun::TestRun) -> Option<Finding> {
    let finding = command_failure(&tests.run, Category::Test)?;
    let failures =
        tests.tally.iter().flat_map(|tally| tally.failures.iter().chain(&tally.unloaded));
    let named: Vec<String> = failures
        .take(10)
        .map(|failure| format!("{} fails: {}", failure.name, failure.reason))
        .collect();
    Some(if named.is_empty() {
        finding
    } else {
        Finding { issue: crate::model::secret::redact(&named.join("\n")), ..finding }
    })
}
