//! Secrets and hidden characters in what a change adds, and in the commits that would be pushed.

use std::collections::HashSet;

use crate::lang::Source;
use crate::model::{CommitId, Finding, PathSet, Result, Rule, is_lock_file, secret, text};
use crate::workspace::{Blob, ChangedFile, Content, Diffs, FileDiff, Repo, TestSide};
use bstr::ByteSlice;

/// Applies the rules on security to one file at a time.
pub struct Scanner<'a> {
    allowed: PathSet,
    test_side: &'a TestSide,
}

impl<'a> Scanner<'a> {
    /// A scanner under the repository's settings.
    pub fn new(repo: &'a Repo) -> Self {
        Self { allowed: PathSet::of(&repo.config.security.allow), test_side: &repo.test_side }
    }

    /// What the change adds to one file that must not be committed.
    pub fn scan(&self, diff: &FileDiff) -> Vec<Finding> {
        if self.allowed.matches(&diff.path) {
            return Vec::new();
        }
        let mut findings = self.secrets(diff);
        findings.extend(env_file(diff));
        // Parsers are tested with such characters, and in data they hide no code.
        let is_data = crate::regex!(r"\.(?:json|txt|xml|html|csv|snap)$").is_match(&diff.path);
        if !(is_data && self.test_side.holds(&diff.path)) {
            findings.extend(hidden_characters(diff));
        }
        findings
    }

    fn secrets(&self, diff: &FileDiff) -> Vec<Finding> {
        let text = &diff.after.text;
        let source =
            std::cell::LazyCell::new(|| Source::parse(&diff.path, &diff.after, self.test_side));
        let is_in_a_test = |offset: usize| {
            self.test_side.holds(&diff.path)
                || matches!(&*source, Ok(it) if it.is_test_code(offset))
        };
        let mut findings = Vec::new();
        for found in secret::find(text) {
            let is_harmless = diff.before.text.contains(&text[found.range.clone()])
                || (!found.certain && is_lock_file(&diff.path))
                // Tests of clients and parsers are full of URLs with made-up passwords.
                || (found.rule == Rule::UrlPassword && is_in_a_test(found.range.start));
            if !is_harmless {
                let line = text[..found.range.start].matches('\n').count() + 1;
                let issue = format!("this line holds {}", found.what);
                findings.push(Finding::new(found.rule, issue).at(&diff.path, line));
            }
        }
        if findings.is_empty() {
            return findings;
        }
        let masked = secret::redact(text);
        findings.into_iter().map(|finding| finding.quote(&masked)).collect()
    }
}

fn is_env_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_template = ["example", "sample", "template", "dist", "defaults", "schema"]
        .iter()
        .any(|word| name.contains(word));
    (name == ".env" || name.starts_with(".env.")) && !is_template
}

fn env_file(diff: &FileDiff) -> Option<Finding> {
    let is_added = is_env_file(&diff.path) && !diff.before.exists && diff.after.exists;
    let issue = "an environment file is part of the change";
    is_added.then(|| Finding::new(Rule::EnvFile, issue).at(&diff.path, 1))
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
        Finding::new(Rule::BidiCharacter, issue).at(&diff.path, line).quote(&diff.after.text)
    };
    diff.added_lines().filter(|(_, line)| line.contains(text::is_bidi_control)).map(found).collect()
}

/// Scans each commit in `range` that is not `foreign`. A secret removed later is pushed all the same.
pub fn scan_history(repo: &Repo, range: &str, foreign: &HashSet<CommitId>) -> Result<Vec<Finding>> {
    let mut findings = scan_messages(repo, range, foreign)?;
    let touched = touched_files(repo, range, foreign)?;
    let files: Vec<ChangedFile> =
        touched.iter().flat_map(|it| it.from_each_parent.clone()).collect();
    let scanner = Scanner::new(repo);
    let mut scanned = Diffs::new(repo, &files)?.map(|diff| scanner.scan(diff))?.into_iter();
    for Touched { commit, from_each_parent } in &touched {
        let mut by_parent = scanned.by_ref().take(from_each_parent.len());
        let mut leaks = by_parent.next().unwrap_or_default();
        // A merge adds only what none of its parents had.
        for other in by_parent {
            leaks.retain(|finding| other.contains(finding));
        }
        leaks.retain(|finding| finding.rule != Rule::BidiCharacter);
        findings.extend(leaks.into_iter().map(|finding| in_commit(finding, commit)));
    }
    Ok(findings)
}

fn scan_messages(repo: &Repo, range: &str, foreign: &HashSet<CommitId>) -> Result<Vec<Finding>> {
    let log = repo.git.call("log --no-show-signature -z --format=%H%x20%B").args([range, "--"]);
    let mut findings = Vec::new();
    for entry in log.fields()? {
        let entry = entry.to_str_lossy();
        if let Some((commit, message)) = entry.split_once(' ')
            && !foreign.contains(&CommitId::new(commit))
            && let Some(found) = secret::find(message).into_iter().find(|found| found.certain)
        {
            let issue = format!("a commit message holds {}", found.what);
            findings.push(in_commit(Finding::new(found.rule, issue), &CommitId::new(commit)));
        }
    }
    Ok(findings)
}

/// A file's text without its secrets. In an environment file any value may be one.
pub fn masked(path: &str, text: &str) -> String {
    let redacted = secret::redact(text);
    if is_env_file(path) {
        return crate::regex!("=.+").replace_all(&redacted, "=[redacted]").into_owned();
    }
    redacted
}

/// The same for both sides of a file. A key of many lines is no longer known in pieces, so this
/// comes before their difference is taken.
pub fn masked_diff(diff: &FileDiff) -> FileDiff {
    let mask = |side: &Content| Content { text: masked(&diff.path, &side.text), ..*side };
    let mut safe = FileDiff::new(diff.path.clone(), mask(&diff.before), mask(&diff.after));
    safe.old_path = diff.old_path.clone();
    safe
}

/// A file that a commit leaves other than any of its parents had it.
struct Touched {
    commit: CommitId,
    from_each_parent: Vec<ChangedFile>,
}

fn touched_files(repo: &Repo, range: &str, foreign: &HashSet<CommitId>) -> Result<Vec<Touched>> {
    let log = repo.git.call(
        "log --no-show-signature --reverse --no-color --no-ext-diff --no-textconv \
         --diff-merges=combined -M --raw --no-abbrev -z --format=%H",
    );
    let mut fields = log.args([range, "--"]).at_top().fields()?.into_iter();
    let (mut commit, mut touched) = (CommitId::default(), Vec::new());
    while let Some(field) = fields.next() {
        // A colon for each parent; the modes and then the ids of the parents and the result; a status.
        let parents = field.trim().iter().take_while(|byte| **byte == b':').count();
        let words: Vec<&[u8]> = field.trim()[parents..].fields().collect();
        if parents == 0 || words.len() != 2 * parents + 3 {
            commit = CommitId::new(field.trim().to_str_lossy());
            continue;
        }
        let blob = |index: usize| Blob::parse(words[index], words[parents + 1 + index]);
        // Outside a merge, a rename or a copy names its source first.
        let has_source = parents == 1 && matches!(words[4].first(), Some(b'R' | b'C'));
        if let Some(path) = fields.nth(usize::from(has_source))
            && let Some(after) = blob(parents).filter(Blob::is_file)
            && !foreign.contains(&commit)
        {
            let from = |parent| ChangedFile {
                path: repo.git.prefix.to_project(&path),
                before: blob(parent),
                after: Some(after.clone()),
                on_disk: false,
            };
            touched.push(Touched {
                commit: commit.clone(),
                from_each_parent: (0..parents).map(from).collect(),
            });
        }
    }
    Ok(touched)
}

fn in_commit(found: Finding, commit: &CommitId) -> Finding {
    let commit = text::short(commit);
    let issue = format!("{}, which would be pushed with commit {commit}", found.issue);
    Finding { issue, in_history: true, ..found }
        .suggest(format!("revoke it, and take it out of the history: git rebase -i {commit}^"))
}
