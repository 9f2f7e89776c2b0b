//! What can be read off source code without running it, and how it is altered for experiments.

mod acting;
mod additions;
mod alter;
mod assertion;
mod captures;
mod directives;
mod doctests;
mod generated;
mod head;
mod inline_tests;
mod language;
mod languages;
mod macros;
mod matching;
mod measure;
pub mod mixed;
mod parsed;
mod plain_values;
mod quotes;
mod replacements;
mod shapes;
mod signature;
mod signatures;
mod test_case;
mod test_code;
mod test_edits;
mod test_tokens;
mod test_traits;
mod tokens;
mod unread;

use std::cell::RefCell;

use tree_sitter::{Node, Tree};

pub use additions::without_new_groups;
pub use alter::{Alteration, Instrumented, Mark, Marked, Target};
pub use generated::{is_generated, is_vendored};
pub use language::Language;
pub use matching::{MatchedTests, TestsOfFile};
pub use measure::{Function, Measured};
pub use parsed::{NotMeasured, Parsed, Parser};
pub use shapes::Shape;
pub use test_case::{Assertion, Definition, Import, Skip, TestCase, TestCode};
pub use test_edits::TestInFile;
pub use tokens::{likeness, words};

use crate::workspace::{Content, TestSide};

/// Why a file is not measured when alfred does not know its language.
pub const NO_PARSER: &str = "no parser for this language";

const SIZE_LIMIT: usize = 1 << 20;
const NESTING_LIMIT: usize = 500;

/// A parsed file.
pub struct Source<'a> {
    language: &'static Language,
    /// The whole file is on the test side.
    pub is_test_file: bool,
    pub path: &'a str,
    pub text: &'a str,
    pub measured: Measured,
    tree: Tree,
    macro_trees: Vec<Tree>,
}

impl<'a> Source<'a> {
    /// Parses and measures a file. The error says why it is not measured.
    pub fn parse(
        path: &'a str,
        content: &'a Content,
        test_side: &TestSide,
    ) -> Result<Self, &'static str> {
        let language = Language::of(path).ok_or(NO_PARSER)?;
        let text = content.text.as_str();
        if let Some(flaw) = content.flaw {
            return Err(flaw.into());
        }
        if text.len() > SIZE_LIMIT {
            return Err("larger than 1 MiB");
        }
        if text.len() > 2000 && text.len() / line_count(text) > 500 {
            return Err("minified");
        }
        let (tree, mut measured) = measure_part(language, text, &[])?;
        let mut macro_trees = Vec::new();
        // One by one, so that a macro's own syntax spoils no function but the one it stands in.
        for range in std::mem::take(&mut measured.in_macros) {
            let (tree, inner) = measure_part(language, text, &[range])?;
            measured.functions.extend(inner.functions);
            measured.inline_tests.extend(inner.inline_tests);
            macro_trees.push(tree);
        }
        measured.functions.sort_by_key(|function| function.bytes.start);
        measured.inline_tests.sort_by_key(|test| (test.start, std::cmp::Reverse(test.end)));
        measured.inline_tests.dedup_by(|inner, outer| inner.end <= outer.end);
        Ok(Self {
            language,
            is_test_file: test_side.holds(path),
            path,
            text,
            measured,
            tree,
            macro_trees,
        })
    }

    /// The text with comments blanked out. Offsets and lines stay.
    pub fn without_comments(&self) -> String {
        self.blanked(self.measured.comments.iter().cloned())
    }

    /// The text with comments and the insides of strings blanked out. Offsets and lines stay.
    pub fn without_comments_and_strings(&self) -> String {
        let strings = self.measured.strings.iter();
        let insides = strings.map(|range| range.start + 1..range.end.saturating_sub(1));
        self.blanked(self.measured.comments.iter().cloned().chain(insides))
    }

    /// The names that its code defines or uses. A word in a string or a comment is none.
    pub fn identifiers(&self) -> std::collections::HashSet<&str> {
        let is_a_name = crate::regex!("identifier|^(?:constant|name|simple_symbol)$|_variable$");
        let all = alter::nodes::descendants(self.tree.root_node(), |_| true).into_iter();
        let names = all.filter(|it| it.child_count() == 0 && is_a_name.is_match(it.kind()));
        names.flat_map(|it| words(self.text_of(it))).collect()
    }

    fn blanked(&self, ranges: impl Iterator<Item = std::ops::Range<usize>>) -> String {
        let mut bytes = self.text.as_bytes().to_vec();
        for range in ranges {
            for byte in bytes.get_mut(range).into_iter().flatten().filter(|byte| **byte != b'\n') {
                *byte = b' ';
            }
        }
        // A cut through a character must not shift what follows.
        bytes
            .utf8_chunks()
            .flat_map(|chunk| [chunk.valid().to_owned(), " ".repeat(chunk.invalid().len())])
            .collect()
    }

    /// The line that holds this byte, counted from 1.
    pub fn line_at(&self, offset: usize) -> usize {
        newlines(&self.text.as_bytes()[..offset.min(self.text.len())]) + 1
    }

    /// Functions that are not test code.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.measured.functions.iter().filter(|function| !self.is_test_code(function.bytes.start))
    }

    /// Whether this byte is on the test side: in a test file, or in inline tests.
    pub fn is_test_code(&self, offset: usize) -> bool {
        self.is_test_file || is_in_any(&self.measured.inline_tests, offset)
    }

    fn text_of(&self, node: Node) -> &'a str {
        text_of(node, self.text)
    }
}

/// Parses and measures the given ranges of a text, or all of it when there are none.
fn measure_part(
    language: &'static Language,
    text: &str,
    ranges: &[tree_sitter::Range],
) -> Result<(Tree, Measured), &'static str> {
    thread_local!(static PARSER: RefCell<tree_sitter::Parser> = RefCell::default());
    let tree = PARSER.with_borrow_mut(|parser| {
        parser.set_language(&(language.grammar)()).ok()?;
        parser.set_included_ranges(ranges).ok()?;
        parser.parse(text, None)
    });
    let tree = tree.ok_or("could not be parsed")?;
    let measured =
        measure::walk(language, &tree, text).ok_or("nested more than 500 levels deep")?;
    Ok((tree, measured))
}

/// Whether one of these ranges holds an offset. They are in order, and none is inside another.
fn is_in_any(ranges: &[std::ops::Range<usize>], offset: usize) -> bool {
    let before = &ranges[..ranges.partition_point(|range| range.start <= offset)];
    before.last().is_some_and(|range| range.contains(&offset))
}

fn text_of<'a>(node: Node, text: &'a str) -> &'a str {
    text.get(node.byte_range()).unwrap_or_default()
}

fn newlines(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| **byte == b'\n').count()
}

/// The lines of a text, with a last one that has no line feed.
pub fn line_count(text: &str) -> usize {
    newlines(text.as_bytes()) + usize::from(!text.is_empty() && !text.ends_with('\n'))
}
