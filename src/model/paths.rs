//! Paths as plans name them: abbreviated, as directories, or as globs.

use std::sync::{Arc, OnceLock};

use globset::{GlobBuilder, GlobSet};
use schemars::JsonSchema;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

/// Names, directories and globs, any of which may be abbreviated.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct PathSet {
    patterns: Vec<String>,
    #[serde(skip)]
    globs: Arc<OnceLock<GlobSet>>,
}

impl PathSet {
    /// A set of these patterns, each once and without `./` or line numbers.
    pub fn new(patterns: impl IntoIterator<Item = String>) -> Self {
        let mut kept: Vec<String> = Vec::new();
        for pattern in patterns {
            let pattern =
                without_line_numbers(pattern.trim().trim_start_matches("./")).nfc().collect();
            if !kept.contains(&pattern) {
                kept.push(pattern);
            }
        }
        kept.retain(|pattern| !pattern.is_empty());
        Self { patterns: kept, globs: Arc::default() }
    }

    /// As [`Self::new`], from a setting.
    pub fn of(patterns: &[String]) -> Self {
        Self::new(patterns.iter().cloned())
    }

    /// The same set with more patterns.
    pub fn with(&self, more: impl IntoIterator<Item = String>) -> Self {
        Self::new(self.patterns.iter().cloned().chain(more))
    }

    /// The patterns, in their order.
    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    /// Whether it names nothing.
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// Whether a pattern matches the end of a path, or a directory that holds it, at whole names.
    pub fn matches(&self, path: &str) -> bool {
        if self.is_empty() {
            return false;
        }
        let path: String = path.nfc().collect();
        self.patterns.iter().any(|pattern| holds(&path, pattern))
            || self.globs.get_or_init(|| self.compile()).is_match(&path)
    }

    /// Each pattern that matches, with the leading directories of `path` that it leaves out:
    /// `lib/calc.js` leaves `test/` out of `test/lib/calc.js`.
    pub fn abbreviations(&self, path: &str) -> Vec<(&str, String)> {
        if !self.matches(path) {
            return Vec::new();
        }
        let path: String = path.nfc().collect();
        let mut found = Vec::new();
        for pattern in &self.patterns {
            let globs = compile(globs_from_root(pattern));
            let fits =
                |at: &usize| starts_with(&path[*at..], pattern) || globs.is_match(&path[*at..]);
            if let Some(at) = name_starts(&path).find(fits) {
                found.push((pattern.as_str(), path[..at].to_owned()));
            }
        }
        found
    }

    /// A pattern of this set that may name the same file as one of `other`. In doubt, it does.
    pub fn overlap(&self, other: &Self) -> Option<&str> {
        let shared = |own: &&String| other.patterns.iter().any(|theirs| may_share(own, theirs));
        self.patterns.iter().find(shared).map(String::as_str)
    }

    fn compile(&self) -> GlobSet {
        let from_root = self.patterns.iter().flat_map(|pattern| globs_from_root(pattern));
        compile(from_root.map(|glob| format!("**/{glob}")))
    }
}

const PROGRAMS: &str = "python python3 node bash sh ruby perl go cargo npm npx pnpm yarn pytest ruff mypy make git cat grep run";
const GLOB_MARKS: [char; 6] = ['*', '?', '[', ']', '{', '}'];

fn is_glob(pattern: &str) -> bool {
    pattern.contains(GLOB_MARKS)
}

/// The globs for a pattern as a file and as a directory; none for a plain name.
fn globs_from_root(pattern: &str) -> Vec<String> {
    let pattern = pattern.trim_matches('/');
    if is_glob(pattern) { vec![pattern.to_owned(), format!("{pattern}/**")] } else { Vec::new() }
}

fn compile(globs: impl IntoIterator<Item = String>) -> GlobSet {
    let mut set = GlobSet::builder();
    for glob in globs {
        // What is no valid glob still matches as a plain name.
        if let Ok(glob) = GlobBuilder::new(&glob).literal_separator(true).build() {
            set.add(glob);
        }
    }
    set.build().unwrap_or_default()
}

/// The offsets at which the names in a path start.
fn name_starts(path: &str) -> impl Iterator<Item = usize> {
    std::iter::once(0).chain(path.match_indices('/').map(|(at, _)| at + 1))
}

fn starts_with(path: &str, pattern: &str) -> bool {
    let rest = path.strip_prefix(pattern.trim_matches('/'));
    pattern == "." || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn holds(path: &str, pattern: &str) -> bool {
    name_starts(path).any(|at| starts_with(&path[at..], pattern))
}

fn may_share(one: &str, other: &str) -> bool {
    let within = |a: &str, b: &str| holds(a, b) || (is_bare(a) && is_directory(b));
    if !is_glob(one) && !is_glob(other) {
        return within(one, other) || within(other, one);
    }

    globs_may_share(one, other)
}

fn globs_may_share(one: &str, other: &str) -> bool {
    let start = |pattern: &str| pattern.split(GLOB_MARKS).next().unwrap_or_default().to_owned();
    let end = |pattern: &str| {
        if !is_glob(pattern) && is_directory(pattern) {
            return String::new();
        }
        pattern.rsplit(GLOB_MARKS).next().unwrap_or_default().trim_end_matches('/').to_owned()
    };
    let starts_fit = |a: &str, b: &str| is_bare(b) || start(a).contains(&start(b));
    let ends_fit = |a: &str, b: &str| end(a).ends_with(&end(b));
    (starts_fit(one, other) || starts_fit(other, one))
        && (ends_fit(one, other) || ends_fit(other, one))
}

/// A bare file name may lie in any directory.
fn is_bare(name: &str) -> bool {
    !name.contains('/') && name.contains('.')
}

fn is_directory(name: &str) -> bool {
    name.ends_with('/') || !name.contains('.')
}

fn without_line_numbers(path: &str) -> &str {
    let is_lines = |text: &str| {
        !text.is_empty() && text.chars().all(|c| c.is_ascii_digit() || "-,".contains(c))
    };
    path.rsplit_once(':').filter(|(_, lines)| is_lines(lines)).map_or(path, |(path, _)| path)
}

/// Tells `shop/coupon.py` from `Coupon.expired`, `GET /health` and `npm test`.
pub fn looks_like_path(span: &str) -> bool {
    const BARE_NAMES: [&str; 6] =
        ["Makefile", "Dockerfile", "justfile", "Gemfile", "LICENSE", "README"];
    const EXTENSIONS: &str = "rs py pyi js jsx mjs cjs ts tsx go java kt kts c h cc cpp hpp cs rb php swift \
        scala sh bash md mdx rst txt toml yaml yml json jsonl xml html css scss sql ini cfg conf lock mod \
        proto graphql gradle vue svelte csv tf lua ex exs dart zig properties";
    let span = without_line_numbers(span);
    let extension = span.rsplit_once('.').map(|(_, extension)| extension);
    let has_extension =
        extension.is_some_and(|found| EXTENSIONS.split_whitespace().any(|known| known == found));
    if span.starts_with(['/', '-', '@', '$'])
        || span.contains([':', '=', '|'])
        || span.ends_with(')')
    {
        return false;
    }
    if span.contains(' ') {
        return has_extension && !looks_like_command(span);
    }
    has_extension || span.contains('/') || span.starts_with('.') || BARE_NAMES.contains(&span)
}

fn looks_like_command(span: &str) -> bool {
    let first = span.split(' ').next().unwrap_or_default();
    let names_program = first.starts_with("./") || PROGRAMS.split(' ').any(|name| name == first);
    names_program || span.contains(" -")
}
