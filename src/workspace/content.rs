//! The text on both sides of one changed file.

use std::ops::Range;
use std::sync::OnceLock;
use std::time::Duration;

use similar::{DiffOp, DiffTag, TextDiff};

use super::Repo;
use crate::model::{OrIo, Result};
use crate::sys::files::{self, BOM, MIB};
use crate::sys::git::path_of;

/// A larger file is not read.
pub(super) const SIZE_LIMIT: u64 = 16 * MIB;

/// Why a file is not source text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
pub enum Flaw {
    #[strum(serialize = "larger than 16 MiB")]
    TooLarge,
    #[strum(serialize = "binary")]
    Binary,
    #[strum(serialize = "not UTF-8")]
    NotUtf8,
    #[strum(serialize = "a link or a submodule")]
    NoFile,
    /// Left out of a sparse checkout.
    #[strum(serialize = "not checked out")]
    NotOnDisk,
}

/// One side of a changed file.
#[derive(Clone, Debug, Default)]
pub struct Content {
    pub exists: bool,
    /// With plain line feeds. Empty where there is nothing to read.
    pub text: String,
    pub flaw: Option<Flaw>,
}

impl Content {
    /// The text of a file with these bytes.
    pub fn of(bytes: Vec<u8>) -> Self {
        if bytes[..bytes.len().min(8000)].contains(&0) {
            return Self::flawed(Flaw::Binary);
        }
        let (mut text, flaw) = match String::from_utf8(bytes) {
            Ok(text) => (text, None),
            Err(cause) => (String::from_utf8_lossy(cause.as_bytes()).into(), Some(Flaw::NotUtf8)),
        };
        if text.starts_with(BOM) || text.contains('\r') {
            text = text.trim_start_matches(BOM).replace("\r\n", "\n");
        }
        Self { exists: true, text, flaw }
    }

    /// A file that is there, and has no text to read.
    pub(super) fn flawed(flaw: Flaw) -> Self {
        Self { exists: true, text: String::new(), flaw: Some(flaw) }
    }

    /// A file of the tree as the checkout holds it.
    pub fn on_disk(repo: &Repo, path: &[u8]) -> Result<Self> {
        let content = Self::of_file(&repo.root.join(path_of(path)))?;
        Ok(content.with_line_feeds(&String::from_utf8_lossy(path)))
    }

    fn with_line_feeds(mut self, path: &str) -> Self {
        if has_bare_line_ends(path, &self.text) {
            self.text = self.text.replace('\r', "\n");
        }
        self
    }

    pub(super) fn of_file(full: &std::path::Path) -> Result<Self> {
        Ok(match files::metadata(full)? {
            None => Self::flawed(Flaw::NotOnDisk),
            Some(file) if !file.is_file() => Self::flawed(Flaw::NoFile),
            Some(file) if file.len() > SIZE_LIMIT => Self::flawed(Flaw::TooLarge),
            Some(_) => Self::of(std::fs::read(full).or_io("read", full)?),
        })
    }
}

/// Whether a text has carriage returns that its language takes for the ends of lines. To Rust, Go
/// and Ruby they are only white space.
pub fn has_bare_line_ends(path: &str, text: &str) -> bool {
    // PHP keeps one that stands in a string, so a file with other line ends is left as it is.
    text.contains('\r')
        && (crate::regex!(r"\.(?:py|[cm]?[jt]sx?|java|[ch](?:pp|xx)?|cc|hh)$").is_match(path)
            || (path.ends_with(".php") && !text.contains('\n')))
}

/// One changed file, read on both sides.
#[derive(Clone, Debug)]
pub struct FileDiff {
    pub path: String,
    /// Differs from `path` when the file was moved.
    pub old_path: String,
    pub before: Content,
    pub after: Content,
    added: OnceLock<Vec<usize>>,
}

impl FileDiff {
    /// A file that has stayed in its place.
    pub fn new(path: String, before: Content, after: Content) -> Self {
        let (before, after) = (before.with_line_feeds(&path), after.with_line_feeds(&path));
        Self { old_path: path.clone(), path, before, after, added: OnceLock::new() }
    }

    fn diff(&self) -> TextDiff<'_, '_, str> {
        TextDiff::configure()
            .timeout(Duration::from_secs(2))
            .diff_lines(&self.before.text, &self.after.text)
    }

    /// The numbers of the lines that are new, in order.
    pub fn added(&self) -> &[usize] {
        self.added.get_or_init(|| {
            if self.before.text.is_empty() {
                return (1..=self.after.text.lines().count()).collect();
            }
            let diff = self.diff();
            let edits = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
            edits.flat_map(|op| op.new_range()).map(|index| index + 1).collect()
        })
    }

    /// The old and the new lines of each edit, counted from 0. Edits that nearly touch are one.
    pub fn hunks(&self) -> Vec<(Range<usize>, Range<usize>)> {
        let hunk = |ops: Vec<DiffOp>| {
            let mut edits = ops.into_iter().filter(|op| op.tag() != DiffTag::Equal);
            let first = edits.next()?;
            let last = edits.next_back().unwrap_or(first);
            let old = first.old_range().start..last.old_range().end;
            Some((old, first.new_range().start..last.new_range().end))
        };
        self.diff().grouped_ops(1).into_iter().filter_map(hunk).collect()
    }

    /// Whether the line with this number is new.
    pub fn is_added(&self, line: usize) -> bool {
        self.before.text.is_empty() || self.added().binary_search(&line).is_ok()
    }

    /// Each new line with its number.
    pub fn added_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..).zip(self.after.text.lines()).filter(|(number, _)| self.is_added(*number))
    }

    /// The hunks of [`Self::unified`], each with its old and its new lines, counted from 0.
    pub fn unified_hunks(&self) -> Vec<(String, Range<usize>, Range<usize>)> {
        let diff = self.diff();
        let mut unified = diff.unified_diff();
        let hunks = unified.missing_newline_hint(false).iter_hunks().filter_map(|hunk| {
            let (first, last) = (hunk.ops().first()?, hunk.ops().last()?);
            let old = first.old_range().start..last.old_range().end;
            Some((hunk.to_string(), old, first.new_range().start..last.new_range().end))
        });
        hunks.collect()
    }

    /// The difference as `diff -u` shows it.
    pub fn unified(&self) -> String {
        let name = |side, path: &str, content: &Content| {
            if content.exists { format!("{side}/{path}") } else { "/dev/null".into() }
        };
        let header = format!(
            "--- {}\n+++ {}\n",
            name("a", &self.old_path, &self.before),
            name("b", &self.path, &self.after)
        );
        match self.after.flaw {
            Some(flaw) if self.after.text.is_empty() => format!("{header}(not shown: {flaw})\n"),
            _ => format!("{header}{}", self.diff().unified_diff()),
        }
    }
}
