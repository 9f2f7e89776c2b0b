//! Other people's security scanners, through SARIF.

use serde_json::Value;

use crate::config::Scanner;
use crate::model::{Category, Ctx, Finding, Result, Severity, json_objects, secret::redact, text};
use crate::sys::files;
use crate::sys::process::{Finished, Job};
use crate::workspace::{FileDiff, Repo};

pub const FAULT: &str = "scanner-fault";

/// What the scanners find in the added lines of `diffs`; with `None`, anywhere.
pub fn run(repo: &Repo, ctx: &Ctx, diffs: Option<&[FileDiff]>) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for scanner in &repo.config.security.scanner {
        let name = scanner
            .name
            .as_deref()
            .or(scanner.command.split_whitespace().next())
            .unwrap_or("scanner");
        match report(repo, ctx, scanner)? {
            Ok(sarif) => findings.extend(
                read(repo, name, &sarif)
                    .into_iter()
                    .filter(|(found, last)| touches(diffs, found, *last))
                    .map(|(found, _)| found),
            ),
            Err(why) => {
                let advice = format!(
                    "install it ({}), or take it out of alfred.toml",
                    scanner.install.clone().unwrap_or_else(|| crate::testrun::install_hint(name))
                );
                findings.push(
                    Finding::new(
                        Severity::Critical,
                        Category::Security,
                        FAULT,
                        format!("the scanner {name} {why}"),
                    )
                    .suggest(advice),
                );
            }
        }
    }
    Ok(findings)
}

/// The inner error says how the scanner failed. Its exit code cannot: most exit 1 for findings.
fn report(repo: &Repo, ctx: &Ctx, scanner: &Scanner) -> Result<Result<Value, String>> {
    let scratch = files::temp_dir()?;
    let path = scanner
        .report
        .as_ref()
        .map_or_else(|| scratch.path().join("report.sarif"), |report| repo.root.join(report));
    let watched = crate::testrun::Fresh::watch(path.clone());
    let job = Job::shell(&scanner.command, &repo.root, repo.config.verify.timeout.0);
    let env = vec![("ALFRED_SARIF", Some(path.to_string_lossy().into_owned()))];
    let Finished { exit, stdout, stderr, .. } = Job { env, split_streams: true, ..job }.run(ctx)?;
    let written = watched.read()?.unwrap_or(stdout);
    let sarif = json_objects(&written).find(|value| value["runs"].is_array());
    let said = text::last_lines(&redact(&stderr), 3);
    Ok(match (exit, sarif) {
        (None, _) => Err("ran out of time".into()),
        (Some(127), _) => Err(format!("is not installed: {said}")),
        (Some(code), Some(sarif)) if has_crashed(code, &sarif) => {
            Err(format!("crashed with exit {code}: {said}"))
        }
        (_, Some(sarif)) => Ok(sarif),
        (Some(code), None) => Err(format!("exited {code} and wrote no SARIF: {said}")),
    })
}

fn list(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().into_iter().flatten()
}

fn has_crashed(exit: i32, sarif: &Value) -> bool {
    let runs = list(&sarif["runs"]);
    let admits_failure = runs
        .clone()
        .flat_map(|run| list(&run["invocations"]))
        .any(|call| call["executionSuccessful"] == false);
    admits_failure
        || exit > 125
        || (exit != 0 && runs.flat_map(|run| list(&run["results"])).next().is_none())
}

/// Each finding with its last line.
fn read(repo: &Repo, scanner: &str, sarif: &Value) -> Vec<(Finding, usize)> {
    let results =
        list(&sarif["runs"]).flat_map(|run| list(&run["results"]).map(move |result| (run, result)));
    let convert = |(run, result): (&Value, &Value)| {
        let rule = list(&run["tool"]["driver"]["rules"])
            .find(|rule| rule["id"] == result["ruleId"])
            .unwrap_or(&Value::Null);
        let (id, place) = (
            result["ruleId"].as_str().unwrap_or(scanner),
            &result["locations"][0]["physicalLocation"],
        );
        let number = |field: &str| place["region"][field].as_u64().map(|line| line as usize);
        let message = text::one_line(result["message"]["text"].as_str().unwrap_or(id));
        let finding =
            Finding::new(severity(scanner, result, rule), Category::Security, id, message)
                .suggest(rule["helpUri"].as_str().map_or_else(
                    || format!("see {scanner}'s rule {id}"),
                    |uri| format!("see {uri}"),
                ))
                .teach(&format!("{scanner} reports {id}"));
        let file = place["artifactLocation"]["uri"].as_str().map(|uri| {
            let path = percent_encoding::percent_decode_str(uri.trim_start_matches("file://"))
                .decode_utf8_lossy();
            repo.relative(&repo.root.join(&*path)).unwrap_or(path.into_owned())
        });
        (
            Finding { file, line: number("startLine"), ..finding },
            number("endLine").or(number("startLine")).unwrap_or(0),
        )
    };
    results
        .filter(|(_, result)| list(&result["suppressions"]).next().is_none())
        .map(convert)
        .collect()
}

fn severity(scanner: &str, result: &Value, rule: &Value) -> Severity {
    let score = rule["properties"]["security-severity"]
        .as_str()
        .and_then(|score| score.parse::<f64>().ok());
    let level = result["level"].as_str().or(rule["defaultConfiguration"]["level"].as_str());
    match (score, level) {
        (Some(9.0..), _) => Severity::Critical,
        (Some(7.0..), _) | (None, Some("error")) => Severity::High,
        // gitleaks gives no level, and reports nothing but leaks.
        (None, None) if scanner.contains("gitleaks") => Severity::High,
        (Some(4.0..), _) | (None, Some("warning") | None) => Severity::Medium,
        _ => Severity::Low,
    }
}

fn touches(diffs: Option<&[FileDiff]>, finding: &Finding, last_line: usize) -> bool {
    let (Some(diffs), Some(file)) = (diffs, &finding.file) else { return true };
    let in_lines = |diff: &FileDiff| {
        finding
            .line
            .is_none_or(|first| diff.added().iter().any(|line| (first..=last_line).contains(line)))
    };
    diffs.iter().any(|diff| diff.path == *file && in_lines(diff))
}
