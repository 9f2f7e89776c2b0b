//! What can be read off source code without running it.

mod cases;
mod kinds;
mod language;
mod macros;
mod measure;
mod shapes;

use std::cell::RefCell;
use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

pub use cases::{Case, assertions_in, is_vague, markers};
pub use kinds::{is_generated, is_test_path, is_vendored};
pub use language::Language;
pub use measure::{Function, Measured};
pub use shapes::Shape;

use crate::workspace::Content;

const SIZE_LIMIT: usize = 1 << 20;
const NESTING_LIMIT: usize = 500;

/// A parsed file.
pub struct Source<'a> {
    pub language: Language,
    pub path: &'a str,
    pub text: &'a str,
    pub measured: Measured,
    tree: Tree,
    macro_trees: Vec<Tree>,
}

impl<'a> Source<'a> {
    /// The error says why the file is not measured.
    pub fn parse(path: &'a str, content: &'a Content) -> Result<Self, &'static str> {
        let language = Language::of(path).ok_or("no parser for this language")?;
        let text = content.text.as_str();
        content.flaw.map_or(Ok(()), Err)?;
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
        Ok(Self { language, path, text, measured, tree, macro_trees })
    }

    pub fn has_syntax_error(&self) -> bool {
        self.tree.root_node().has_error()
    }

    /// The text with comments blanked out, and the insides of strings too unless `keep_strings`.
    /// Offsets and lines stay.
    pub fn code(&self, keep_strings: bool) -> String {
        let strings = self
            .measured
            .strings
            .iter()
            .filter(|_| !keep_strings)
            .map(|range| range.start + 1..range.end.saturating_sub(1));
        let mut bytes = self.text.as_bytes().to_vec();
        for range in self.measured.comments.iter().cloned().chain(strings) {
            bytes
                .get_mut(range)
                .into_iter()
                .flatten()
                .filter(|byte| **byte != b'\n')
                .for_each(|byte| *byte = b' ');
        }
        // A cut through a character must not shift what follows.
        bytes
            .utf8_chunks()
            .flat_map(|chunk| [chunk.valid().to_owned(), " ".repeat(chunk.invalid().len())])
            .collect()
    }

    pub fn line_at(&self, offset: usize) -> usize {
        newlines(&self.text.as_bytes()[..offset.min(self.text.len())]) + 1
    }

    /// Functions that are not test code.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.measured.functions.iter().filter(|function| !self.is_test_code(function.bytes.start))
    }

    pub fn is_test_code(&self, offset: usize) -> bool {
        is_test_path(self.path)
            || self.measured.inline_tests.iter().any(|range| range.contains(&offset))
    }

    fn node_at(&self, bytes: &Range<usize>) -> Option<Node<'_>> {
        let holds = |tree: &&Tree| tree.root_node().byte_range().contains(&bytes.start);
        let tree = self.macro_trees.iter().find(holds).unwrap_or(&self.tree);
        tree.root_node().named_descendant_for_byte_range(bytes.start, bytes.end)
    }
}

/// Parses and measures the given ranges of a text, or all of it when there are none.
fn measure_part(
    language: Language,
    text: &str,
    ranges: &[tree_sitter::Range],
) -> Result<(Tree, Measured), &'static str> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::default());
    let tree = PARSER.with_borrow_mut(|parser| {
        parser.set_language(&language.grammar()).ok()?;
        parser.set_included_ranges(ranges).ok()?;
        parser.parse(text, None)
    });
    let tree = tree.ok_or("could not be parsed")?;
    let measured =
        measure::walk(language, &tree, text).ok_or("nested more than 500 levels deep")?;
    Ok((tree, measured))
}

fn text_of<'a>(node: Node, text: &'a str) -> &'a str {
    text.get(node.byte_range()).unwrap_or_default()
}

fn newlines(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| **byte == b'\n').count()
}

pub fn line_count(text: &str) -> usize {
    newlines(text.as_bytes()) + usize::from(!text.is_empty() && !text.ends_with('\n'))
}
