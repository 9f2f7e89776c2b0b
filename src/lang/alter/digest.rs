//! Hashes of code that comments, docstrings and a formatter leave as they are.

use tree_sitter::Node;

use super::nodes::{is, is_bare_string, parts};
use crate::lang::language::Role;
use crate::lang::{Parsed, Source};

/// A formatter or an annotation adds and removes these around the same code.
const TRANSPARENT: &str = "parenthesized_expression formal_parameters required_parameter \
                           typed_parameter default_parameter typed_default_parameter";

/// In these a `;` or `,` only separates what the tree already tells apart.
const LISTS: &str = "module block statement_list source_file class_body interface_body \
                     object_type match_arm";

struct Digest<'a> {
    source: &'a Source<'a>,
    with_annotations: bool,
    /// What is hashed in the end.
    bytes: Vec<u8>,
}

impl Source<'_> {
    /// A hash of the code without test code, comments, docstrings and layout.
    ///
    /// Comments that are directives, such as `//go:build` and a shebang, count as code. The hash
    /// may be stored: it does not depend on the compiler that built alfred.
    pub fn code_digest(&self) -> u64 {
        // Annotations count here, since dataclasses and web frameworks act on them.
        let mut digest = Digest { source: self, with_annotations: true, bytes: Vec::new() };
        digest.add_children(self.tree.root_node());
        hash(&digest.bytes)
    }

    pub(super) fn function_digest(&self, function: Node) -> u64 {
        let mut digest = Digest { source: self, with_annotations: false, bytes: Vec::new() };
        digest.add_children(function);
        hash(&digest.bytes)
    }
}

impl Parsed<'_> {
    /// The code digests before and after. Where a side is not parsed all of its text counts, so a
    /// missing file has the digest of one without code.
    pub fn code_digests(&self) -> [u64; 2] {
        [(&self.before, &self.diff.before), (&self.after, &self.diff.after)].map(
            |(source, content)| {
                source.as_ref().map_or_else(|_| hash(content.text.as_bytes()), Source::code_digest)
            },
        )
    }
}

fn hash(bytes: &[u8]) -> u64 {
    let mut first = [0; 8];
    first.copy_from_slice(&blake3::hash(bytes).as_bytes()[..8]);
    u64::from_le_bytes(first)
}

impl Digest<'_> {
    fn write(&mut self, text: &str) {
        self.bytes.extend_from_slice(text.as_bytes());
        // No text holds this byte.
        self.bytes.push(0xff);
    }

    fn add(&mut self, node: Node) {
        let text = self.source.text_of(node);
        match self.source.language.role_of(node) {
            Role::Comment if self.is_cgo_preamble(node) => self.write(text.trim()),
            Role::Comment => self.source.directive(node).into_iter().for_each(|it| self.write(it)),
            Role::Text => match self.source.without_quote_style(text) {
                Some(value) => ["string", &value].into_iter().for_each(|it| self.write(it)),
                None => self.write(text),
            },
            _ if node.child_count() == 0 && node.kind() != "jsx_text" && node.is_named() => {
                if node.kind() != "block" {
                    self.write(text);
                }
            }
            _ if node.child_count() == 0 => text.split_whitespace().for_each(|it| self.write(it)),
            _ if is(node, TRANSPARENT) => self.add_children(node),
            _ => {
                self.write(node.kind());
                self.add_children(node);
                self.write("end");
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
                self.write(gap);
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

    /// cgo compiles the comment above `import "C"`.
    fn is_cgo_preamble(&self, comment: Node) -> bool {
        if !self.source.path.ends_with(".go") {
            return false;
        }
        let mut following = std::iter::successors(Some(comment), Node::next_named_sibling);
        following.find(|next| next.kind() != "comment").is_some_and(|next| {
            is(next, "import_declaration")
                && parts(next).iter().any(|it| self.source.text_of(*it) == "\"C\"")
        })
    }
}
