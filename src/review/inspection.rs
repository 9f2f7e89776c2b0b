//! Applies the built-in rules to a change. Every command that reviews goes through here.

use super::facts::FileFacts;
use super::removed_code::RemovedCode;
use super::{added_lines, check_scripts, duplicates, limits, security, test_config, weakened};
use crate::lang::{Parsed, Parser};
use crate::model::{Finding, Result, Rule};
use crate::policy::{Ownership, Policy};
use crate::workspace::{Change, Diffs, FileDiff, Flaw, Repo};

/// A change, and what the built-in rules find in it. The policy's levels and waivers are applied.
pub struct Inspection<'a> {
    pub diffs: Diffs<'a>,
    pub files: Vec<FileFacts>,
    /// Of every rule but those on security.
    pub findings: Vec<Finding>,
    pub security: Vec<Finding>,
    /// The files that are too large to be searched for secrets.
    pub unscanned: Vec<String>,
}

/// What one file gave while it was in memory.
struct Seen {
    facts: FileFacts,
    findings: Vec<Finding>,
    security: Vec<Finding>,
    is_unscanned: bool,
}

/// Reads each changed file once. With `keep_index`, the cache for duplicates is brought up to date;
/// nothing else is written.
pub fn inspect<'a>(
    repo: &'a Repo,
    policy: &Policy,
    change: &Change,
    keep_index: bool,
) -> Result<Inspection<'a>> {
    let mut inspection = read(repo, policy, change, added_lines::check)?;
    let files = &inspection.files;
    let mut across_files = limits::check(files, &policy.settings.review.limits);
    let shapes: Vec<_> = files.iter().map(|file| &file.shapes).collect();
    across_files.extend(duplicates::check(repo, &shapes, &change.after, keep_index)?);
    inspection.findings.extend(policy.apply(quoted(&inspection.diffs, across_files)?));
    Ok(inspection)
}

/// The same with only the rules on weakened tests and on security.
pub fn inspect_tests_and_secrets<'a>(
    repo: &'a Repo,
    policy: &Policy,
    change: &Change,
) -> Result<Inspection<'a>> {
    read(repo, policy, change, |_| Vec::new())
}

/// Applies those rules, and `more` to each file.
fn read<'a>(
    repo: &'a Repo,
    policy: &Policy,
    change: &Change,
    more: fn(&Parsed) -> Vec<Finding>,
) -> Result<Inspection<'a>> {
    let diffs = change.diffs(repo)?;
    let (parser, scanner) = (Parser::new(repo), security::Scanner::new(repo));
    let scripts = check_scripts::Scripts::of(policy, Ownership::new(&repo.test_side, change));
    let seen = diffs.map(|diff| {
        let parsed = parser.parse(diff);
        let mut findings = more(&parsed);
        findings.extend(test_config::check(diff, &change.after, &repo.test_side));
        findings.extend(scripts.check(diff));
        Seen {
            facts: FileFacts::of(repo, &parsed),
            findings,
            security: scanner.scan(diff),
            is_unscanned: diff.after.flaw == Some(Flaw::TooLarge),
        }
    })?;

    let (mut files, mut findings, mut security) = (Vec::new(), Vec::new(), Vec::new());
    let mut unscanned = Vec::new();
    for one in seen {
        if one.is_unscanned {
            unscanned.push(one.facts.path.clone());
        }
        files.push(one.facts);
        findings.extend(one.findings);
        security.extend(one.security);
    }

    let removed = RemovedCode::of(repo, &diffs, &files);
    findings.extend(quoted(&diffs, weakened::check(&files, &repo.test_side, &removed)?)?);
    drop(removed);
    let (findings, security) = (policy.apply(findings), policy.apply(security));
    Ok(Inspection { diffs, files, findings, security, unscanned })
}

/// Gives each finding its source line, by reading the files that have findings once more.
pub fn quoted(diffs: &Diffs, mut findings: Vec<Finding>) -> Result<Vec<Finding>> {
    let is_in = |finding: &Finding, path: &str| finding.file.as_deref() == Some(path);
    let needed = diffs.only(|file| {
        findings.iter().any(|finding| is_in(finding, &file.path) || is_in(finding, &file.old_path))
    });
    let quote = |diff: &FileDiff| {
        let mut lines = Vec::new();
        for (index, finding) in findings.iter().enumerate() {
            // What was removed stands only on the old side.
            let (path, side) = if finding.rule == Rule::TestRemoved {
                (&diff.old_path, &diff.before)
            } else {
                (&diff.path, &diff.after)
            };
            if is_in(finding, path) && finding.source.is_none() {
                lines.push((index, finding.clone().quote(&side.text).source));
            }
        }
        lines
    };
    for (index, line) in needed.map(quote)?.into_iter().flatten() {
        findings[index].source = line;
    }
    Ok(findings)
}
