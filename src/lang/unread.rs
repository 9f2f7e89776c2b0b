//! Whether syntax errors may hide a file's functions.
//!
//! Valid files have errors too, where they use macros or syntax that is newer than the grammar.
//! Most of these leave every function in its place, and do not count.

use tree_sitter::Node;

use super::Source;
use super::alter::nodes::{ancestors, descendants, is};
use super::language::Role;
use crate::workspace::has_bare_line_ends;

impl Source<'_> {
    /// Whether the file may have functions that [`Self::targets`] misses, or gives wrong bounds.
    pub fn has_unread_code(&self) -> bool {
        let root = self.tree.root_node();
        if has_bare_line_ends(self.path, self.text) {
            return true;
        }
        let mut open = Vec::from_iter(root.has_error().then_some(root));
        while let Some(node) = open.pop() {
            if self.hides_functions(node) {
                return true;
            }
            open.extend(node.children(&mut node.walk()).filter(Node::has_error));
        }
        root.has_error() && self.has_stray_def()
    }

    fn hides_functions(&self, node: Node) -> bool {
        if node.is_missing() {
            // The parameters, the function or the class end elsewhere than its author meant.
            return (is(node, ")") && self.is_in_a_head(node))
                || (is(node, "} end") && ancestors(node).any(|outer| self.holds_code(outer)));
        }
        if !node.is_error() {
            return false;
        }
        let tokens = self.loose_tokens(node);
        let count = |mark: &str| tokens.iter().filter(|token| **token == mark).count();
        let keywords: &[&str] = match self.language.name() {
            "py" | "rb" => &["def"],
            "rs" => &["fn"],
            "go" => &["func"],
            "js" | "ts" | "tsx" | "php" => &["function"],
            _ => &[],
        };
        let has_keyword = tokens.iter().any(|token| keywords.contains(token));
        if ancestors(node).any(|outer| self.is_function(outer)) {
            let breaks_head = count("(") != count(")") && self.is_in_a_head(node);
            return has_keyword || breaks_head || count("{") != count("}");
        }
        let follows = self.text[node.end_byte()..].trim_start().get(..1).unwrap_or_default();
        let all = [&tokens[..], &[follows]].concat();
        has_keyword || all.windows(2).any(|two| matches!(two, [")" | "=>", "{"] | [")", "=>"]))
    }

    /// Never in C and C++, where a macro among declarations is read as a broken head.
    fn is_in_a_head(&self, node: Node) -> bool {
        !matches!(self.language.name(), "c" | "cc")
            && !ancestors(node).any(|outer| self.language.role_of(outer) == Role::Block)
    }

    fn holds_code(&self, node: Node) -> bool {
        matches!(self.language.role_of(node), Role::Function | Role::Scope)
    }

    /// The tokens of an error, without those of the functions that were read all the same.
    fn loose_tokens(&self, error: Node) -> Vec<&str> {
        let (mut tokens, mut open) = (Vec::new(), vec![error]);
        while let Some(node) = open.pop() {
            match self.language.role_of(node) {
                Role::Comment => {}
                _ if self.is_function(node) => tokens.push(""),
                role if role == Role::Text || node.child_count() == 0 => {
                    tokens.push(self.text_of(node))
                }
                _ => open.extend(Vec::from_iter(node.children(&mut node.walk())).into_iter().rev()),
            }
        }
        tokens
    }

    /// After an error, Python's parser may take the keyword for a variable's name.
    fn has_stray_def(&self) -> bool {
        let is_stray = |node: Node| is(node, "identifier") && self.text_of(node) == "def";
        self.language.name() == "py"
            && descendants(self.tree.root_node(), |_| true).into_iter().any(is_stray)
    }
}

#[cfg(test)]
mod tests {
    use crate::lang::Source;
    use crate::workspace::{Content, FileDiff};

    #[test]
    fn only_errors_that_may_hide_a_function_count() {
        for (path, text, is_unread) in [
            ("a.py", "def f(): return 1", false),
            ("a.py", "def f(a):\n    return a $ 1\n", false),
            ("a.py", "a = (1,\ndef f():\n    return 1\n", true),
            ("a.py", "def f()\n    return 1\n", true),
            ("a.py", "# Why.\rdef f(): return 1\r", true),
            ("a.rs", "fn f() { g(); \nfn h() { g() }", true),
            ("a.rs", "m! { fn f(a in 0..9) { g() } }", false),
            ("a.go", "package p\nfunc (a f() { g() }\n", true),
            ("a.js", "function f(a { return a }\nfunction (", true),
            ("a.java", "class A { int f() { return 1; ", true),
            ("a.rb", "def f\n  if a\n    1\nend\n", true),
            ("a.c", "API int f(void) { each(a, b) { g(a); } return 1; }", false),
            (
                "a.h",
                "#ifdef __cplusplus\nextern \"C\" {\n#endif\nint f(void);\n#ifdef __cplusplus\n}\n#endif\n",
                false,
            ),
        ] {
            let content = Content::of(text.into());
            let source = Source::parse(path, &content, &Default::default()).unwrap();
            assert_eq!(
                source.has_unread_code(),
                is_unread,
                "{}",
                source.tree.root_node().to_sexp()
            );
        }
    }

    #[test]
    fn a_carriage_return_ends_a_line_where_the_language_says_so() {
        for (path, text, ends_lines) in [
            ("a.py", "# Why.\ndef f():\n    return 1\n", true),
            ("a.js", "// Why.\nfunction f() {\n  return 1\n}\n", true),
            ("a.java", "// Why.\nclass A {\n  int f() { return 1; }\n}\n", true),
            ("a.c", "// Why.\nint f(void) {\n  return 1;\n}\n", true),
            ("a.php", "<?php // Why.\nfunction f() {\n  return 1;\n}\n", true),
            ("a.rs", "fn f() -> &'static str {\n  \"a\"\n}\n", false),
            ("a.txt", "a\nb\n", false),
        ] {
            let content = Content::of(text.replace('\n', "\r").into());
            let diff = FileDiff::new(path.into(), Content::default(), content);
            assert_eq!(diff.after.text == text, ends_lines, "{path}");
        }
    }
}
