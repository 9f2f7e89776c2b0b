//! A change, parsed on both sides: what every built-in rule looks at.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::code::{self, Case, Source};
use crate::plan::{PathSet, Plan};
use crate::workspace::{FileDiff, Repo};

pub struct Subject<'a> {
    pub repo: &'a Repo,
    pub plan: Option<&'a Plan>,
    pub files: Vec<File<'a>>,
}

pub struct File<'a> {
    pub diff: &'a FileDiff,
    pub before: Option<Source<'a>>,
    pub after: Option<Source<'a>>,
    /// Why `after` is missing for a file that exists.
    pub skipped: Option<&'static str>,
    pub old_cases: Vec<Case>,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NotMeasured {
    pub file: String,
    pub reason: String,
}

impl<'a> File<'a> {
    /// Test cases are read only `with_cases`.
    pub fn new(diff: &'a FileDiff, excluded: &PathSet, with_cases: bool) -> Self {
        // A header that the change itself adds to a handwritten file exempts nothing.
        let header = if diff.before.exists { &diff.before.text } else { &diff.after.text };
        let exempt = [
            (code::is_vendored(&diff.path), "vendored"),
            (code::is_generated(&diff.path, header), "generated"),
            (excluded.matches(&diff.path), "excluded in alfred.toml"),
        ];
        let exempt = exempt.iter().find(|(holds, _)| *holds).map(|(_, why)| *why);
        let parse = |path, content| exempt.map_or_else(|| Source::parse(path, content), Err);
        let before = diff.before.exists.then(|| parse(&diff.old_path, &diff.before).ok()).flatten();
        let after = diff.after.exists.then(|| parse(&diff.path, &diff.after));
        let skipped = after.as_ref().and_then(|parsed| parsed.as_ref().err().copied());
        let after = after.and_then(Result::ok);
        let cases = |source: &Option<Source>| {
            source.iter().filter(|_| with_cases).flat_map(Source::cases).collect()
        };
        Self { diff, old_cases: cases(&before), cases: cases(&after), before, after, skipped }
    }

    pub fn path(&self) -> &'a str {
        &self.diff.path
    }

    pub fn not_measured(&self) -> Option<NotMeasured> {
        self.skipped
            .map(|reason| NotMeasured { file: self.diff.path.clone(), reason: reason.to_owned() })
    }

    /// One side of it without comments, tests and white space; for a file that is not parsed, all of it.
    fn implementation(source: Option<&Source>, text: &str) -> String {
        let Some(source) = source else { return text.to_owned() };
        let code = source.code(true);
        code.char_indices()
            .filter(|(at, c)| {
                !c.is_whitespace()
                    && !source.measured.inline_tests.iter().any(|test| test.contains(at))
            })
            .map(|(_, c)| c)
            .collect()
    }

    /// For Rust, which keeps tests beside the code: the file as it was, with the tests it has now.
    pub fn old_code_with_new_tests(&self) -> Option<String> {
        let part = |source: &Source, tests: bool| -> String {
            source
                .text
                .char_indices()
                .filter(|(at, _)| source.is_test_code(*at) == tests)
                .map(|(_, c)| c)
                .collect()
        };
        let after = self.after.as_ref().filter(|source| {
            !source.measured.inline_tests.is_empty() && !code::is_test_path(source.path)
        })?;
        Some(format!("{}\n{}\n", part(self.before.as_ref()?, false), part(after, true)))
    }

    /// Its code, if the change alters anything in it but tests and comments.
    pub fn changed_implementation(&self) -> Option<String> {
        let after = Self::implementation(self.after.as_ref(), &self.diff.after.text);
        let is_code = !code::is_test_path(self.path())
            && ![".md", ".txt", ".rst", ".lock"].iter().any(|end| self.path().ends_with(end));
        (is_code && after != Self::implementation(self.before.as_ref(), &self.diff.before.text))
            .then_some(after)
    }
}

impl<'a> Subject<'a> {
    pub fn new(repo: &'a Repo, plan: Option<&'a Plan>, diffs: &'a [FileDiff]) -> Self {
        let excluded = PathSet::of(&repo.config.review.exclude);
        Self {
            repo,
            plan,
            files: diffs.par_iter().map(|diff| File::new(diff, &excluded, true)).collect(),
        }
    }

    pub fn cases(&self) -> impl Iterator<Item = &Case> + Clone {
        self.files.iter().flat_map(|file| &file.cases)
    }

    pub fn old_cases(&self) -> impl Iterator<Item = &Case> + Clone {
        self.files.iter().flat_map(|file| &file.old_cases)
    }

    pub fn is_owned(&self, path: &str) -> bool {
        self.plan.is_some_and(|plan| plan.owns(path))
    }

    pub fn is_waived(&self, rule: &str, path: &str) -> bool {
        self.plan.is_some_and(|plan| plan.waives(rule, path))
    }
}
