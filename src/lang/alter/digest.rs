//! Hashes of code that comments, docstrings and a formatter leave as they are.

use std::hash::{DefaultHasher, Hash, Hasher};

use tree_sitter::Node;

use super::nodes::{is, is_bare_string, parts};
use crate::lang::Source;
use crate::lang::language::Role;

/// A formatter or an annotation adds and removes these around the same code.
const TRANSPARENT: &str = "parenthesized_expression formal_parameters required_parameter \
                           typed_parameter default_parameter typed_default_parameter";

/// In these a `;` or `,` only separates what the tree already tells apart.
const LISTS: &str = "module block statement_list source_file class_body interface_body \
                     object_type match_arm";

const DIRECTIVES: [&str; 7] = [
    "#!",
    "# frozen_string_literal:",
    "//go:",
    "// +build",
    "//export ",
    "//line ",
    "/// <reference",
];

struct Digest<'a> {
    source: &'a Source<'a>,
    with_annotations: bool,
    hasher: DefaultHasher,
}

impl Source<'_> {
    /// A hash of the code without test code, comments, docstrings and layout.
    ///
    /// Comments that are directives, such as `//go:build` and a shebang, count as code.
    pub fn code_digest(&self) -> u64 {
        // Annotations count here, since dataclasses and web frameworks act on them.
        let mut digest =
            Digest { source: self, with_annotations: true, hasher: DefaultHasher::new() };
        digest.add_children(self.tree.root_node());
        digest.hasher.finish()
    }

    pub(super) fn function_digest(&self, function: Node) -> u64 {
        let mut digest =
            Digest { source: self, with_annotations: false, hasher: DefaultHasher::new() };
        digest.add_children(function);
        digest.hasher.finish()
    }
}

impl Digest<'_> {
    fn add(&mut self, node: Node) {
        let text = self.source.text_of(node);
        match self.source.language.role_of(node) {
            Role::Comment if self.is_directive(node) => text.trim().hash(&mut self.hasher),
            Role::Comment => {}
            Role::Text => (node.kind(), without_quote_style(text)).hash(&mut self.hasher),
            _ if node.child_count() == 0 && node.kind() != "jsx_text" && node.is_named() => {
                if node.kind() != "block" {
                    text.hash(&mut self.hasher);
                }
            }
            _ if node.child_count() == 0 => {
                for word in text.split_whitespace() {
                    word.hash(&mut self.hasher);
                }
            }
            _ if is(node, TRANSPARENT) => self.add_children(node),
            _ => {
                node.kind().hash(&mut self.hasher);
                self.add_children(node);
                "end".hash(&mut self.hasher);
            }
        }
    }

    fn add_children(&mut self, node: Node) {
        let children: Vec<Node> = node.children(&mut node.walk()).collect();
        let mut passed = node.start_byte();
        for (index, child) in children.iter().enumerate() {
            // Some tokens have no node, such as the separator of a macro's repetition.
            let gap = self.source.text.get(passed..child.start_byte()).unwrap_or_default();
            let gap = gap.trim_matches(|c: char| c.is_whitespace() || "\\;".contains(c));
            if !gap.is_empty() {
                gap.hash(&mut self.hasher);
            }
            passed = child.end_byte();
            let next = children[index + 1..].iter().find(|it| !it.kind().ends_with("comment"));
            if self.counts(*child, node, next.copied()) {
                self.add(*child);
            }
        }
    }

    fn counts(&self, node: Node, parent: Node, next: Option<Node>) -> bool {
        let is_annotation = |it: Node| !self.with_annotations && it.is_named() && is(it, "type");
        let is_docstring = is_bare_string(node) && is(parent, "module block");
        if self.source.is_test_code(node.start_byte()) || is_docstring || is_annotation(node) {
            return false;
        }
        match node.kind() {
            // Where a macro has thrown the parser, no tree says what the brackets did.
            "(" | ")" => parent.is_error(),
            "line_continuation" => false,
            "," => !is(parent, LISTS) && next.is_some_and(|next| !is(next, ") ] } >")),
            ";" => !is(parent, LISTS) && next.is_some(),
            ":" | "->" => !next.is_some_and(is_annotation),
            _ => true,
        }
    }

    fn is_directive(&self, comment: Node) -> bool {
        let text = self.source.text_of(comment);
        if DIRECTIVES.iter().any(|start| text.starts_with(start)) || text.contains("@jsx") {
            return true;
        }
        if !self.source.path.ends_with(".go") {
            return false;
        }
        // cgo compiles the comment above `import "C"`.
        let mut following = std::iter::successors(Some(comment), Node::next_named_sibling);
        following.find(|next| next.kind() != "comment").is_some_and(|next| {
            is(next, "import_declaration")
                && parts(next).iter().any(|it| self.source.text_of(*it) == "\"C\"")
        })
    }
}

/// A string's prefix, and its contents with quotes unescaped.
fn without_quote_style(literal: &str) -> (String, String) {
    let (prefix, quoted) = literal.split_at(literal.find(['"', '\'']).unwrap_or(0));
    let inside = ["\"\"\"", "'''", "\"", "'"]
        .iter()
        .find_map(|quote| quoted.strip_prefix(quote)?.strip_suffix(quote));
    match inside {
        Some(inside) => (prefix.to_lowercase(), inside.replace("\\'", "'").replace("\\\"", "\"")),
        None => (String::new(), literal.to_owned()),
    }
}
