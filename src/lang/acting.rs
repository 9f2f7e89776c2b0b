//! What each line of a file does when the program runs.

use tree_sitter::Node;

use super::Source;
use super::alter::nodes::{is, is_bare_string};
use super::language::Role;

/// What only a compiler or a type checker reads.
const INERT: &str = "type type_annotation type_arguments type_parameters type_alias_declaration \
                     type_alias_statement interface_declaration use_declaration export_clause";

impl Source<'_> {
    /// For each line, its tokens without comments, docstrings, imports, types and test code.
    pub fn acting_lines(&self) -> Vec<String> {
        let mut lines = vec![String::new(); self.text.lines().count() + 1];
        let mut open = vec![self.tree.root_node()];
        while let Some(node) = open.pop() {
            if node.parent().is_some() && self.is_inert(node) {
                continue;
            }
            if node.child_count() > 0 && self.language.role_of(node) != Role::Text {
                let children: Vec<Node> = node.children(&mut node.walk()).collect();
                open.extend(children.into_iter().rev());
                continue;
            }
            let own = lines.iter_mut().skip(node.start_position().row);
            // A formatter adds and drops these.
            let text = Some(self.text_of(node)).filter(|it| ![",", ";"].contains(it));
            own.zip(text.unwrap_or_default().lines()).for_each(|(line, part)| *line += part.trim());
        }
        lines
    }

    fn is_inert(&self, node: Node) -> bool {
        self.language.role_of(node) == Role::Comment
            || (node.is_named() && (is(node, INERT) || node.kind().contains("import_")))
            || is_bare_string(node)
            || self.is_test_code(node.start_byte())
    }
}
