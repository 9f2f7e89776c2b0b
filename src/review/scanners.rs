//! Other people's security scanners, through SARIF.

use serde_json::Value;

use crate::config::Scanner;
use crate::model::{
    Category, Ctx, Finding, Result, Rule, Severity, json_objects, secret::redact, text,
};
use crate::sys::files;
use crate::sys::process::{Finished, Job};
use crate::workspace::worktree::{Source, Use};
use crate::workspace::{Change, Diffs, Repo, Snapshot, Tree, Worktree};

/// A finding, and the last line of what it is about.
struct Found {
    finding: Finding,
    last_line: usize,
}

impl Found {
    /// How many lines away the nearest of these is.
    fn distance_to(&self, lines: &[usize]) -> usize {
        let Some(first) = self.finding.line else { return 0 };
        let apart =
            |line: &usize| first.saturating_sub(*line) + line.saturating_sub(self.last_line);
        lines.iter().map(apart).min().unwrap_or(usize::MAX)
    }
}

/// All that the scanners find in a checkout.
pub fn everywhere(repo: &Repo, ctx: &Ctx) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for scanner in &repo.config.security.scanner {
        match scan(repo, ctx, scanner, &Snapshot::take(repo)?.files)? {
            Ok(found) => findings.extend(found.into_iter().map(|it| it.finding)),
            Err(why) => findings.push(fault(scanner, &why)),
        }
    }
    Ok(findings)
}

/// A change, as the scanners look at it.
pub struct Scanned<'a> {
    pub repo: &'a Repo,
    pub ctx: &'a Ctx,
    pub snapshot: &'a Snapshot,
    pub change: &'a Change,
    pub diffs: &'a Diffs<'a>,
}

impl Scanned<'_> {
    /// What the scanners find on an added line, and what they do not find at the base. The line of
    /// a finding need not be the one that caused it.
    pub fn new_findings(&self) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for scanner in &self.repo.config.security.scanner {
            let found = match scan(self.repo, self.ctx, scanner, &self.snapshot.files)? {
                Ok(found) => found,
                Err(why) => {
                    findings.push(fault(scanner, &why));
                    continue;
                }
            };
            let (added, elsewhere) = self.by_distance(found)?;
            findings.extend(added);
            if !elsewhere.is_empty() {
                findings.extend(self.not_at_the_base(scanner, elsewhere)?);
            }
        }
        Ok(findings)
    }

    /// Those that touch an added line or name no file; and the others, farthest from one first.
    fn by_distance(&self, mut found: Vec<Found>) -> Result<(Vec<Finding>, Vec<Finding>)> {
        // An ignored file is no part of the work, and the base has none to compare with.
        let is_ignored = |path: &String| {
            self.snapshot.files.get(path).is_none() && self.repo.root.join(path).is_file()
        };
        found.retain(|it| !it.finding.file.as_ref().is_some_and(is_ignored));
        let is_named =
            |path: &String| found.iter().any(|it| it.finding.file.as_ref() == Some(path));
        let named = self.diffs.only(|file| is_named(&file.path));
        let added = named.map(|diff| (diff.path.clone(), diff.added().to_vec()))?;
        let distance = |it: &Found| match &it.finding.file {
            Some(file) => added
                .iter()
                .find(|(path, _)| path == file)
                .map_or(usize::MAX, |(_, lines)| it.distance_to(lines)),
            None => 0,
        };
        found.sort_by_key(|it| std::cmp::Reverse(distance(it)));
        let near = found.split_off(found.partition_point(|it| distance(it) > 0));
        let plain = |all: Vec<Found>| all.into_iter().map(|it| it.finding).collect();
        Ok((plain(near), plain(found)))
    }

    /// Each finding of the base excuses one of the same rule and words, in the same file.
    fn not_at_the_base(
        &self,
        scanner: &Scanner,
        mut findings: Vec<Finding>,
    ) -> Result<Vec<Finding>> {
        if self.snapshot.head.is_none() {
            return Ok(findings);
        }
        let source = Source::Edited(self.snapshot, self.change.root(self.repo));
        let base = Worktree::copy_of(self.repo, self.ctx, Use::Experiment, source)?;
        base.edit(|copy| copy.put_back(self.change.files.iter()))?;
        let pair_of = |file: &Option<String>| {
            self.diffs.files.iter().find(|it| Some(&it.path) == file.as_ref())
        };
        let mut old = match scan(&base.repo, self.ctx, scanner, &self.change.before)? {
            Ok(old) => old,
            Err(why) => {
                let name = name_of(scanner);
                self.ctx.warn(format!(
                    "at the base {name} {why}\nso all that it finds in a changed file counts"
                ));
                findings.retain(|finding| pair_of(&finding.file).is_some());
                return Ok(findings);
            }
        };
        // Some scanners put the line or the path in their words.
        let words =
            |it: &Finding| crate::regex!(r"\d+|\S*/\S*").replace_all(&it.issue, "").into_owned();
        findings.retain(|new| {
            let file = pair_of(&new.file).map(|pair| &pair.old_path).or(new.file.as_ref());
            let is_same = |Found { finding, .. }: &Found| {
                finding.rule == new.rule
                    && finding.file.as_ref() == file
                    && words(finding) == words(new)
            };
            old.iter().position(is_same).map(|at| old.swap_remove(at)).is_none()
        });
        Ok(findings)
    }
}

fn name_of(scanner: &Scanner) -> &str {
    scanner.name.as_deref().or(scanner.command.split_whitespace().next()).unwrap_or("scanner")
}

fn fault(scanner: &Scanner, why: &str) -> Finding {
    let name = name_of(scanner);
    let install = scanner
        .install
        .clone()
        .unwrap_or_else(|| crate::workspace::missing_tools::install_hint(name));
    Finding::new(Rule::ScannerFault, format!("the scanner {name} {why}"))
        .suggest(format!("install it ({install}), or take it out of alfred.toml"))
}

/// `tree` is what the checkout holds.
fn scan(
    repo: &Repo,
    ctx: &Ctx,
    scanner: &Scanner,
    tree: &Tree,
) -> Result<Result<Vec<Found>, String>> {
    Ok(report(repo, ctx, scanner)?.map(|sarif| read(repo, scanner, &sarif, tree)))
}

/// The inner error says how the scanner failed. Its exit code cannot: most exit 1 for findings.
fn report(repo: &Repo, ctx: &Ctx, scanner: &Scanner) -> Result<Result<Value, String>> {
    let scratch = files::temp_dir()?;
    let path = scanner
        .report
        .as_ref()
        .map_or_else(|| scratch.path().join("report.sarif"), |report| repo.root.join(report));
    let watched = crate::workspace::test_run::Fresh::watch(path.clone());
    // Through a file, since only the two ends of a long output are kept.
    let printed = scratch.path().join("stdout");
    let script =
        format!("exec >{}\n{}", text::shell_word(&printed.to_string_lossy()), scanner.command);
    let job = Job::shell(&script, &repo.root, repo.config.verify.timeout.0);
    let env = vec![("ALFRED_SARIF", Some(path.to_string_lossy().into_owned()))];
    let redirected = crate::workspace::worktree::environment(repo)?;
    let Finished { exit, stderr, .. } =
        Job { env, redirected, split_streams: true, ..job }.run(ctx)?;
    let written = match watched.read()? {
        Some(written) => written,
        None => files::read(&printed, 256 * files::MIB)?.unwrap_or_default(),
    };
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

/// The file that a result names. Its `uri` is relative to its `uriBaseId`, or else to wherever the
/// scanner ran, which only the command can tell.
fn file_of(
    repo: &Repo,
    command: &str,
    run: &Value,
    artifact: &Value,
    tree: &Tree,
) -> Option<String> {
    let decoded = |uri: &str| {
        let path = percent_encoding::percent_decode_str(uri.trim_start_matches("file://"));
        path.decode_utf8_lossy().into_owned()
    };
    let path = decoded(artifact["uri"].as_str()?);
    let declared =
        artifact["uriBaseId"].as_str().and_then(|id| run["originalUriBaseIds"][id]["uri"].as_str());
    let calls = crate::check::shell::invocations(command);
    let entered = calls
        .iter()
        .filter(|words| words.first().is_some_and(|it| it == "cd"))
        .filter_map(|words| words.last());
    let mut dirs = declared
        .map(decoded)
        .into_iter()
        .chain(entered.cloned())
        .chain([String::new()])
        .chain(calls.concat());
    let in_checkout = |dir: String| {
        let full = repo.root.join(dir).join(&path);
        repo.relative(&full).filter(|_| full.is_file())
    };
    let found = dirs.find_map(in_checkout).or_else(|| {
        let ending = format!("/{}", path.trim_start_matches("./"));
        let mut alike = tree.0.keys().filter(|it| it.ends_with(ending.as_bytes()));
        alike.next().filter(|_| alike.next().is_none()).map(ToString::to_string)
    });
    found.or_else(|| repo.relative(&repo.root.join(&path))).or(Some(path))
}

fn read(repo: &Repo, scanner: &Scanner, sarif: &Value, tree: &Tree) -> Vec<Found> {
    let (command, scanner) = (&scanner.command, name_of(scanner));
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
        let file = file_of(repo, command, run, &place["artifactLocation"], tree);
        Found {
            finding: Finding { file, line: number("startLine"), ..finding },
            last_line: number("endLine").or(number("startLine")).unwrap_or(0),
        }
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
