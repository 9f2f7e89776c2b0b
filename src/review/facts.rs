//! What the rules need to know of each changed file. A file is read, looked at and dropped; only
//! these facts are kept for the rules that compare files.

use super::duplicates::Shapes;
use crate::lang::{Function, NotMeasured, Parsed, Source, TestCase, TestCode};
use crate::model::{is_lock_file, is_prose, text};
use crate::workspace::{Content, Repo};

/// A function, with what it takes to know it again on the other side of a change.
#[derive(Clone, Debug)]
pub struct KnownFunction {
    pub function: Function,
    pub text_hash: u64,
    pub line_hashes: Vec<u64>,
}

/// One side of a file.
#[derive(Clone, Debug, Default)]
pub struct Side {
    pub is_parsed: bool,
    /// Those that are not test code.
    pub functions: Vec<KnownFunction>,
    pub tests: TestCode,
}

impl Side {
    fn of(source: Option<&Source>) -> Self {
        let Some(source) = source else { return Self::default() };
        let known = |function: &Function| {
            let written = &source.text[function.bytes.clone()];
            KnownFunction {
                function: function.clone(),
                text_hash: text::quick_hash(written),
                line_hashes: written.lines().map(|line| text::quick_hash(line.trim())).collect(),
            }
        };
        let functions = source.functions().map(known).collect();
        Self { is_parsed: true, functions, tests: source.test_code().without_doctests() }
    }
}

/// One changed file.
pub struct FileFacts {
    pub path: String,
    /// Differs from `path` when the file was moved.
    pub old_path: String,
    pub existed: bool,
    pub exists: bool,
    /// Only its place, its mode or its line ends have changed.
    pub has_same_text: bool,
    /// It is vendored, generated or excluded.
    pub is_exempt: bool,
    /// It held more than comments, and holds no more than comments now.
    pub is_emptied: bool,
    pub before: Side,
    pub after: Side,
    pub shapes: Shapes,
    pub not_measured: Option<NotMeasured>,
    /// A digest of its code, if the change alters anything in it but tests and comments.
    pub changed_code: Option<String>,
}

impl FileFacts {
    /// Its tests on both sides.
    pub fn tests(&self) -> crate::lang::TestsOfFile<'_> {
        let (before, after) = (&self.before.tests.cases, &self.after.tests.cases);
        crate::lang::TestsOfFile { old_path: &self.old_path, path: &self.path, before, after }
    }

    /// Keeps what later rules need of a parsed file.
    pub fn of(repo: &Repo, parsed: &Parsed) -> Self {
        let Parsed { diff, before, after, .. } = parsed;
        let has_code = |content: &Content| {
            let mut lines = content.text.lines().map(str::trim);
            content.flaw.is_some() || lines.any(|it| !it.is_empty() && !it.starts_with(['#', '/']))
        };
        let mut changed_code = None;
        if !(is_prose(&diff.path) || is_lock_file(&diff.path) || repo.test_side.holds(&diff.path)) {
            let [was, now] = parsed.code_digests();
            changed_code = (now != was).then(|| format!("{now:016x}"));
        }
        Self {
            path: diff.path.clone(),
            old_path: diff.old_path.clone(),
            existed: diff.before.exists,
            exists: diff.after.exists,
            // Nothing is known of the text of a flawed file.
            has_same_text: diff.after.exists
                && diff.after.flaw.is_none()
                && diff.before.flaw.is_none()
                && diff.before.text == diff.after.text,
            is_exempt: parsed.exempt.is_some(),
            is_emptied: has_code(&diff.before) && !has_code(&diff.after),
            before: Side::of(before.as_ref().ok()),
            after: Side::of(after.as_ref().ok()),
            shapes: Shapes::of(parsed),
            not_measured: parsed.not_measured(),
            changed_code,
        }
    }
}

/// Which of these files' tests is which.
pub fn matched_tests(files: &[FileFacts]) -> crate::lang::MatchedTests<'_> {
    crate::lang::MatchedTests::of(&Vec::from_iter(files.iter().map(FileFacts::tests)))
}

/// The tests that these files hold now.
pub fn tests_after(files: &[FileFacts]) -> impl Iterator<Item = &TestCase> + Clone {
    files.iter().flat_map(|file| &file.after.tests.cases)
}

/// The tests that these files held at the base.
pub fn tests_before(files: &[FileFacts]) -> impl Iterator<Item = &TestCase> + Clone {
    files.iter().flat_map(|file| &file.before.tests.cases)
}
