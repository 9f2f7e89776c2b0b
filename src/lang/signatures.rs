//! What a caller needs to know of new code, and nothing of how it works.

use std::ops::Range;

use tree_sitter::Node;

use super::Source;
use super::alter::nodes::{ancestors, body_of, descendants, is};
use super::language::Role;

/// Declarations of types, which say what a value is made of and hold no logic.
const TYPES: &str = "struct_item enum_item type_item function_signature_item type_declaration \
    interface_declaration type_alias_declaration enum_declaration type_definition \
    struct_specifier enum_specifier";

impl Source<'_> {
    /// The heads of the functions, and the types, that hold any of these lines. Each comes after
    /// the head of its class, and without comments.
    pub fn signatures(&self, lines: &[usize]) -> Vec<String> {
        let code = self.without_comments();
        let mut heads: Vec<Range<usize>> = Vec::new();
        // Where the last body ended, since the next head may begin on the same line.
        let mut after_body = 0;
        for node in descendants(self.tree.root_node(), |node| !self.is_whole(node)) {
            let is_scope = self.language.role_of(node) == Role::Scope && body_of(node) != node;
            if !is_scope && !self.is_whole(node) {
                continue;
            }
            let rows = node.start_position().row + 1..=node.end_position().row + 1;
            if lines.iter().any(|it| rows.contains(it)) && !self.is_test_code(node.start_byte()) {
                let end = if self.is_plain_type(node) {
                    node.end_byte()
                } else {
                    body_of(node).start_byte()
                };
                heads.push(self.start_of_head(node).max(after_body)..end);
            }
            after_body = if self.is_whole(node) {
                node.end_byte()
            } else {
                // Python's body begins after the indentation of its first line.
                code[..body_of(node).start_byte()].trim_end_matches([' ', '\t']).len()
            };
        }
        let tidy = |head: Range<usize>| {
            let lines = code.get(head)?.lines().map(str::trim_end).filter(|it| !it.is_empty());
            Some(lines.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
        };
        heads.into_iter().filter_map(tidy).collect()
    }

    /// Whether nothing inside a node has a head of its own.
    fn is_whole(&self, node: Node) -> bool {
        (self.is_function(node) && !self.language.dialect.is_wrapper(self, node))
            || self.is_plain_type(node)
    }

    fn is_plain_type(&self, node: Node) -> bool {
        // C names a type in the same way in which it declares one.
        let is_mention = node.kind().ends_with("_specifier") && body_of(node) == node;
        is(node, TYPES)
            && !is_mention
            && !descendants(node, |_| true).into_iter().any(|it| self.is_function(it))
    }

    /// With what stands before it on its line, such as `export const f =`, and its attributes.
    fn start_of_head(&self, node: Node) -> usize {
        let above = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
        let attributes = above.take_while(|it| self.language.role_of(*it) == Role::Attribute);
        let first = attributes.last().unwrap_or(node);
        let line_start = self.text[..first.start_byte()].rfind('\n').map_or(0, |at| at + 1);
        // An earlier statement on that line is none of the caller's business.
        let statement = ancestors(first).find(|outer| {
            outer.kind().ends_with("statement") && self.language.role_of(*outer) != Role::Block
        });
        statement.map_or(line_start, |it| line_start.max(it.start_byte()))
    }
}

#[cfg(test)]
mod tests {
    use super::Source;
    use crate::workspace::Content;

    #[test]
    fn a_signature_holds_no_body_comment_or_value() {
        for (path, code, signatures) in [
            (
                "a.py",
                "RATE = 7\nclass Cart:\n    @property\n    def fee(self, n=1):  # a tenth\n        '''doc'''\n        def inner(): return 3\n        return n // 10\ndef f(x): return x + 1\n",
                "class Cart:|    @property\n    def fee(self, n=1):|def f(x):",
            ),
            (
                "a.rs",
                "#[derive(Debug)]\npub struct A {\n    /// doc\n    pub n: u32,\n}\nimpl A {\n    pub fn f(&self) -> u32 { self.n / 10 }\n}\n#[cfg(test)]\nmod tests { fn t() { 1; } }\n",
                "#[derive(Debug)]\npub struct A {\n    pub n: u32,\n}|impl A|    pub fn f(&self) -> u32",
            ),
            (
                "a.ts",
                "const k = 7; export const f = (n: number) => n * k;\nexport interface A { n: number }\nfunction a() { return 1 } function b() { return 2 }\n",
                "export const f = (n: number) =>|export interface A { n: number }|function a()| function b()",
            ),
            (
                "a.go",
                "package a\ntype A struct{ N int }\nfunc (a A) F() int { return a.N / 10 }\n",
                "type A struct{ N int }|func (a A) F() int",
            ),
            (
                "a.rb",
                "class A\n  def f(n)\n    n / 10\n  end\n  def g = 7\nend\n",
                "class A|  def f(n)|  def g =",
            ),
            (
                "a.c",
                "struct a { int n; };\nstruct a k = {7};\nint f(struct a *x) { return x->n / 10; }\n",
                "struct a { int n; }|int f(struct a *x)",
            ),
            ("a.cpp", "class A {\n  int f() const { return 7; }\n};\n", "class A|  int f() const"),
            (
                "a.php",
                "<?php\nclass A {\n  function f(): int { return 7; }\n}\n",
                "class A|  function f(): int",
            ),
            (
                "A.java",
                "class A {\n  static int f(int n) { return n / 10; }\n}\n",
                "class A|  static int f(int n)",
            ),
        ] {
            let content = Content::of(code.into());
            let source = Source::parse(path, &content, &Default::default()).unwrap();
            let all: Vec<usize> = (1..=code.lines().count()).collect();
            assert_eq!(source.signatures(&all).join("|"), signatures, "{path}");
            assert_eq!(source.signatures(&[]).len(), 0);
        }
    }
}
