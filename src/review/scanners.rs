//! Other people's security scanners, through SARIF.

use serde_json::Value;

use crate::config::Scanner;
use crate::model::{
    Category, Ctx, Finding, Result, Rule, Severity, json_objects, secret::redact, text,
};
use crate::sys::files;
use crate::sys::process::{Finished, Job};
use crate::workspace::{Diffs, Repo};

/// What the scanners find in the added lines of `diffs`; with `None`, anywhere.
pub fn run(repo: &Repo, ctx: &Ctx, diffs: Option<&Diffs>) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for scanner in &repo.config.security.scanner {
        let program = scanner.command.split_whitespace().next();
        let name = scanner.name.as_deref().or(program).unwrap_or("scanner");
        match (report(repo, ctx, scanner)?, diffs) {
            (Ok(sarif), Some(diffs)) => {
                findings.extend(in_added_lines(diffs, read(repo, name, &sarif))?)
            }
            (Ok(sarif), None) => {
                findings.extend(read(repo, name, &sarif).into_iter().map(|it| it.0))
            }
            (Err(why), _) => {
                let install =
                    scanner.install.clone().unwrap_or_else(|| crate::testrun::install_hint(name));
                let fault = Finding::new(Rule::ScannerFault, format!("the scanner {name} {why}"));
                findings.push(
                    fault.suggest(format!("install it ({install}), or take it out of alfred.toml")),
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
    let redirected = crate::workspace::worktree::environment(repo)?;
    let Finished { exit, stdout, stderr, .. } =
        Job { env, redirected, split_streams: true, ..job }.run(ctx)?;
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
            Finding::foreign(severity(scanner, result, rule), Category::Security, id, message)
                .suggest(rule["helpUri"].as_str().map_or_else(
                    || format!("see {scanner}'s rule {id}"),
                    |uri| format!("see {uri}"),
                ))
                .with_lesson(&format!("{scanner} reports {id}"));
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

/// Of findings with their last lines, those that touch an added line or name no file.
fn in_added_lines(diffs: &Diffs, found: Vec<(Finding, usize)>) -> Result<Vec<Finding>> {
    let named = diffs.only(|file| found.iter().any(|(it, _)| it.file.as_ref() == Some(&file.path)));
    let added = named.map(|diff| (diff.path.clone(), diff.added().to_vec()))?;
    let mut findings = Vec::new();
    for (finding, last) in found {
        let touches = |(path, lines): &(String, Vec<usize>)| {
            finding.file.as_ref() == Some(path)
                && finding
                    .line
                    .is_none_or(|first| lines.iter().any(|line| (first..=last).contains(line)))
        };
        if finding.file.is_none() || added.iter().any(touches) {
            findings.push(finding);
        }
    }
    Ok(findings)
}
