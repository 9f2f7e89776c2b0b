//! Docstrings, and the `>>>` examples in them.

use tree_sitter::Node;

use super::{Item, Replacement, Syntax};
use crate::lang::Source;
use crate::lang::alter::nodes::{body_of, is, is_bare_string, parts};

/// Python's.
pub(super) static SYNTAX: Syntax =
    Syntax { items, without_examples: |doc| doc.replace(">>>", "..."), stand_ins };

fn items(source: &Source) -> Vec<Item> {
    let root = source.tree.root_node();
    let (mut found, mut open) = (Vec::new(), vec![(root, Vec::new())]);
    while let Some((node, mut path)) = open.pop() {
        let is_definition = is(node, "function_definition class_definition");
        if is_definition {
            path.push(source.field(node, "name").to_owned());
        }
        if is_definition || node == root {
            found.push(item(source, node, path.clone()));
        }
        // No runner looks inside a function.
        if !is(node, "function_definition expression_statement") {
            open.extend(parts(node).into_iter().rev().map(|part| (part, path.clone())));
        }
    }
    found
}

fn item(source: &Source, node: Node, path: Vec<String>) -> Item {
    let first = parts(body_of(node)).first().copied();
    let start = first.map_or(node.end_byte(), |it| it.start_byte());
    let doc = first.filter(|it| is_bare_string(*it)).map_or(start..start, |it| it.byte_range());
    let separator = source.indentation(start).map_or("; ".into(), |indent| format!("\n{indent}"));
    let examples = examples(&source.text[doc.clone()]);
    Item { path, kind: String::new(), doc, examples, separator }
}

/// The examples of a docstring share their variables, and so are one test.
fn examples(docstring: &str) -> Vec<String> {
    let Some(opening) = crate::regex!(r#"^\w*("""|'''|"|')"#).captures(docstring) else {
        return Vec::new();
    };
    let inside = &docstring[opening[0].len()..];
    let (mut lines, mut indent) = (Vec::new(), None);
    for line in inside.strip_suffix(&opening[1]).unwrap_or(inside).lines() {
        let words = line.trim_start();
        if words.starts_with(">>>") {
            indent = Some(line.len() - words.len());
        } else if words.is_empty() {
            indent = None;
        }
        lines.extend(indent.map(|width| line.get(width..).unwrap_or(words)));
    }
    if lines.is_empty() { Vec::new() } else { vec![lines.join("\n")] }
}

/// doctest names a test after its key among the module's globals. This key reads as the item's
/// name and has another hash, so that no code finds anything under that name.
fn stand_ins(code: &Source, tests: &Source, missing: &[&Item]) -> Vec<Replacement> {
    let stand_in = |item: &&Item| {
        let (name, doc) = (item.path.join("."), &tests.text[item.doc.clone()]);
        let key = format!("type(\"Name\", (str,), {{\"__hash__\": lambda _: 0}})(\"{name}\")");
        let text = format!(
            "\n\ndef _alfred_doctest():\n    {doc}\nglobals()[{key}] = globals().pop(\"_alfred_doctest\")\n"
        );
        (code.text.len()..code.text.len(), text)
    };
    missing.iter().map(stand_in).collect()
}
