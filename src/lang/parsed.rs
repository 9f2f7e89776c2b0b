//! Both sides of a changed file, parsed where the rules apply to it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Source, is_generated, is_vendored};
use crate::model::PathSet;
use crate::workspace::{Content, FileDiff, Repo};

/// A file that the rules on code say nothing of, and why.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NotMeasured {
    pub file: String,
    pub reason: String,
}

/// Parses the files of one repository, but for those that are exempt from the rules.
pub struct Parser<'a> {
    repo: &'a Repo,
    excluded: PathSet,
}

/// Both sides of a file, parsed. An error says why a side is not measured.
pub struct Parsed<'a> {
    pub diff: &'a FileDiff,
    /// Why the file is left out on purpose.
    pub exempt: Option<&'static str>,
    pub before: Result<Source<'a>, &'static str>,
    pub after: Result<Source<'a>, &'static str>,
}

impl<'r> Parser<'r> {
    /// A parser under the repository's settings.
    pub fn new(repo: &'r Repo) -> Self {
        Self { repo, excluded: PathSet::of(&repo.config.review.exclude) }
    }

    /// Parses both sides of a file.
    pub fn parse<'a>(&self, diff: &'a FileDiff) -> Parsed<'a> {
        // Neither a header that the change adds nor a move exempts a file that was handwritten.
        let origin = if diff.before.exists { &diff.before } else { &diff.after };
        let exempt = self.exemption(&diff.old_path, &origin.text);
        let parse = |path: &'a str, content: &'a Content| match self.exemption(path, &origin.text) {
            _ if !content.exists => Err("not there"),
            Some(why) => Err(why),
            None => Source::parse(path, content, &self.repo.test_side),
        };
        let (before, after) = (parse(&diff.old_path, &diff.before), parse(&diff.path, &diff.after));
        Parsed { diff, exempt, before, after }
    }

    fn exemption(&self, path: &str, text: &str) -> Option<&'static str> {
        if is_vendored(path) {
            Some("vendored")
        } else if is_generated(path, text) {
            Some("generated")
        } else if self.excluded.matches(path) {
            Some("excluded in alfred.toml")
        } else {
            None
        }
    }
}

impl Parsed<'_> {
    /// Why the file as it is now is not measured.
    pub fn not_measured(&self) -> Option<NotMeasured> {
        match self.after {
            Err(reason) if self.diff.after.exists => {
                Some(NotMeasured { file: self.diff.path.clone(), reason: reason.to_owned() })
            }
            _ => None,
        }
    }
}
