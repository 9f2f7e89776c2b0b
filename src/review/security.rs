//! Secrets and hidden characters in what a change adds, and in the commits that would be pushed.

use std::collections::HashSet;

use bstr::ByteSlice;
use rayon::prelude::*;

use crate::model::{Category, Finding, Result, Severity, secret, text};
use crate::plan::PathSet;
use crate::workspace::{Content, FileDiff, Repo};

pub fn scan(repo: &Repo, diffs: &[FileDiff]) -> Vec<Finding> {
    let allowed = PathSet::of(&repo.config.security.allow);
    diffs.par_iter().filter(|diff| !allowed.matches(&diff.path)).flat_map_iter(scan_file).collect()
}

fn finding(severity: Severity, rule: &str, issue: impl AsRef<str>) -> Finding {
    Finding::new(severity, Category::Security, rule, issue)
}

pub fn scan_file(diff: &FileDiff) -> Vec<Finding> {
    let text = &diff.after.text;
    let mut findings = Vec::new();
    for found in secret::find(text) {
        let line = text[..found.range.start].matches('\n').count() + 1;
        let is_new = !diff.before.text.contains(&text[found.range.clone()]);
        if is_new && (found.certain || !is_lock_file(&diff.path)) {
            let severity = if found.certain { Severity::Critical } else { Severity::High };
            let leak = finding(severity, found.rule, format!("this line holds {}", found.what))
                .at(&diff.path, line);
            findings.push(
                leak.suggest("read it from the environment, and revoke this one")
                    .teach("Secrets are written into the repository"),
            );
        }
    }
    if !findings.is_empty() {
        let masked = secret::redact(text);
        findings = findings.into_iter().map(|finding| finding.quote(&masked)).collect();
    }
    findings.extend(env_file(diff));
    findings.extend(hidden_characters(diff));
    findings
}

fn is_lock_file(path: &str) -> bool {
    [".lock", "-lock.json", "-lock.yaml", ".sum"].iter().any(|end| path.ends_with(end))
}

fn is_env_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_template = ["example", "sample", "template", "dist", "defaults", "schema"]
        .iter()
        .any(|word| name.contains(word));
    (name == ".env" || name.starts_with(".env.")) && !is_template
}

fn env_file(diff: &FileDiff) -> Option<Finding> {
    let found = || {
        finding(Severity::High, "env-file", "an environment file is part of the change")
            .at(&diff.path, 1)
            .suggest("add it to .gitignore, and keep a .env.example with placeholders")
            .teach("Environment files are committed")
    };
    (is_env_file(&diff.path) && !diff.before.exists && diff.after.exists).then(found)
}

fn hidden_characters(diff: &FileDiff) -> Vec<Finding> {
    // Translations into scripts that run right to left need them.
    let is_translation = [".po", ".xlf", ".ftl", ".arb"].iter().any(|end| diff.path.ends_with(end));
    if is_translation
        || diff.after.text.is_ascii()
        || !diff.after.text.contains(text::is_bidi_control)
    {
        return Vec::new();
    }
    let found = |(line, _)| {
        let issue = "a hidden character makes this line read otherwise than it runs";
        let hidden = finding(Severity::High, "bidi-character", issue)
            .at(&diff.path, line)
            .quote(&diff.after.text);
        hidden
            .suggest("remove it, or write it as an escape")
            .teach("Hidden bidirectional characters get into the source")
    };
    diff.added_lines().filter(|(_, line)| line.contains(text::is_bidi_control)).map(found).collect()
}

/// Scans each commit in `range` that is not `foreign`. A secret removed later is pushed all the same.
pub fn scan_history(repo: &Repo, range: &str, foreign: &HashSet<String>) -> Result<Vec<Finding>> {
    let touched = touched_files(repo, range, foreign)?;
    let mut findings = scan_messages(repo, range, foreign)?;
    for chunk in touched.chunks(64) {
        let ids: Vec<&str> = chunk.iter().flat_map(|(.., ids)| ids).map(String::as_str).collect();
        let mut contents = repo
            .git
            .blobs(&ids, 16 << 20)?
            .into_iter()
            .map(|blob| blob.map(|bytes| Content::of(Some(bytes))).unwrap_or_default());
        for (commit, path, _) in chunk {
            let diff = FileDiff::new(
                path.clone(),
                contents.next().unwrap_or_default(),
                contents.next().unwrap_or_default(),
            );
            findings.extend(
                scan(repo, &[diff])
                    .into_iter()
                    .filter(|found| found.rule != "bidi-character")
                    .map(|found| in_commit(found, commit)),
            );
        }
    }
    Ok(findings)
}

fn scan_messages(repo: &Repo, range: &str, foreign: &HashSet<String>) -> Result<Vec<Finding>> {
    let log = repo
        .git
        .call("log --no-show-signature -z --format=%H%x20%B")
        .args([range, "--"])
        .fields()?;
    let leak = |entry: &bstr::BString| {
        let entry = entry.to_str_lossy();
        let (commit, message) =
            entry.split_once(' ').filter(|(commit, _)| !foreign.contains(*commit))?;
        let found = secret::find(message).into_iter().find(|found| found.certain)?;
        Some(in_commit(
            finding(
                Severity::Critical,
                found.rule,
                format!("a commit message holds {}", found.what),
            ),
            commit,
        ))
    };
    Ok(log.iter().filter_map(leak).collect())
}

/// A file's text without its secrets. In an environment file any value may be one.
pub fn masked(path: &str, text: &str) -> String {
    match is_env_file(path) {
        true => crate::regex!("=.+").replace_all(&secret::redact(text), "=[redacted]").into_owned(),
        false => secret::redact(text),
    }
}

/// A commit, a path, and the ids of its blobs before and after.
type Touched = (String, String, [String; 2]);

fn touched_files(repo: &Repo, range: &str, foreign: &HashSet<String>) -> Result<Vec<Touched>> {
    let log = repo.git.call("log --no-show-signature --reverse --no-color --no-ext-diff --no-textconv --diff-merges=remerge -M --raw --no-abbrev -z --format=%H");
    let mut fields = log
        .args([range, "--"])
        .fields()?
        .into_iter()
        .map(|field| field.trim().to_str_lossy().into_owned());
    let (mut commit, mut touched) = (String::new(), Vec::new());
    while let Some(field) = fields.next() {
        match field.split(' ').collect::<Vec<_>>()[..] {
            [_, mode, old, new, status] => {
                let path =
                    fields.nth(usize::from(status.starts_with(['R', 'C']))).unwrap_or_default();
                touched.extend(
                    (mode.starts_with("100") && !foreign.contains(&commit))
                        .then(|| (commit.clone(), path, [old.to_owned(), new.to_owned()])),
                );
            }
            _ => commit = field,
        }
    }
    Ok(touched)
}

fn in_commit(found: Finding, commit: &str) -> Finding {
    let commit = text::short(commit);
    let issue = format!("{}, which would be pushed with commit {commit}", found.issue);
    Finding { issue, in_history: true, ..found }
        .suggest(format!("revoke it, and take it out of the history: git rebase -i {commit}^"))
}
