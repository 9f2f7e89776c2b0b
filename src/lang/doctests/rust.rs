//! Doc comments, and the code blocks in them that rustdoc runs.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use tree_sitter::Node;

use super::{Item, Replacement, Syntax};
use crate::lang::Source;
use crate::lang::alter::nodes::{is, parts};
use crate::regex;

/// Rust's. Some documentation stays, since a crate may deny `missing_docs`.
pub(super) static SYNTAX: Syntax = Syntax {
    items,
    without_examples: |doc| {
        format!("//{} Without examples.", if is_inner(doc) { '!' } else { '/' })
    },
    stand_ins,
};

const INNER: &str = "inner";

fn is_inner(comment: &str) -> bool {
    comment.starts_with("//!") || comment.starts_with("/*!")
}

fn is_outer(comment: &str) -> bool {
    regex!(r"^(?:///(?:[^/]|$)|/\*\*[^*/])").is_match(comment)
}

fn items(source: &Source) -> Vec<Item> {
    let mut found = Vec::new();
    add_items(source, source.tree.root_node(), &[], "", &mut found);
    found
}

/// Adds the items in a file or between braces. `within` is the trait that they implement.
fn add_items(source: &Source, list: Node, path: &[String], within: &str, found: &mut Vec<Item>) {
    let children: Vec<Node> = list.named_children(&mut list.walk()).collect();
    if is(list, "source_file") || list.parent().is_some_and(|it| is(it, "mod_item")) {
        let inner = children.iter().filter(|it| is_inner(source.text_of(**it)));
        let start = if is(list, "source_file") { 0 } else { list.start_byte() + 1 };
        found.extend(item(source, &Vec::from_iter(inner.copied()), start, path, INNER));
    }
    let mut comments = Vec::new();
    for node in children {
        if is(node, "line_comment block_comment attribute_item inner_attribute_item") {
            comments.extend(is_outer(source.text_of(node)).then_some(node));
            continue;
        }
        let comments = std::mem::take(&mut comments);
        let name = source.field(node, if is(node, "impl_item") { "type" } else { "name" });
        if name.is_empty() || source.is_test_code(node.start_byte()) {
            continue;
        }
        let path = [path, &[name.to_owned()]].concat();
        let implemented = source.field(node, "trait");
        let kind = format!("{} {within} {implemented}", node.kind());
        found.extend(item(source, &comments, node.start_byte(), &path, &kind));
        if let Some(body) = node.child_by_field_name("body").filter(|it| !is(*it, "block")) {
            add_items(source, body, &path, implemented, found);
        }
    }
}

/// `None` where attributes stand between the comments, which would change sides with them.
fn item(
    source: &Source,
    comments: &[Node],
    start: usize,
    path: &[String],
    kind: &str,
) -> Option<Item> {
    let doc: Range<usize> = match (comments.first(), comments.last()) {
        (Some(first), Some(last)) => {
            first.start_byte()..last.start_byte() + source.text_of(*last).trim_end().len()
        }
        _ => start..start,
    };
    let mut between =
        comments.windows(2).map(|two| &source.text[two[0].end_byte()..two[1].start_byte()]);
    if between.any(|gap| regex!(r"(?m)^\s*#!?\[(?:derive|repr|cfg\()").is_match(gap)) {
        return None;
    }
    let markdown: String = comments.iter().map(|it| markdown(source.text_of(*it))).collect();
    let separator = format!("\n{}", source.indentation(start).unwrap_or_default());
    Some(Item {
        path: path.to_vec(),
        kind: kind.to_owned(),
        doc,
        examples: examples(&markdown),
        separator,
    })
}

/// The lines of a doc comment, without its marks.
fn markdown(comment: &str) -> String {
    let is_block = comment.starts_with("/*");
    let inside = if is_block { comment[3..].trim_end_matches("*/") } else { &comment[3..] };
    let line = |line: &str| {
        let starred = line.trim_start().strip_prefix('*').filter(|_| is_block);
        let line = starred.unwrap_or(line);
        format!("{}\n", line.strip_prefix(' ').unwrap_or(line))
    };
    inside.trim_end().split('\n').map(line).collect()
}

fn examples(markdown: &str) -> Vec<String> {
    let (mut found, mut open) = (Vec::new(), None);
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => open = Some(String::new()),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(marks))) if is_rust(&marks) => {
                open = Some(format!("{marks}\n"));
            }
            Event::Text(code) => open.iter_mut().for_each(|example| *example += &code),
            Event::End(TagEnd::CodeBlock) => found.extend(open.take()),
            _ => {}
        }
    }
    found
}

/// Whether rustdoc compiles a block that has these words after its opening fence.
fn is_rust(marks: &str) -> bool {
    let known = regex!(
        r"^(?:|should_panic|no_run|compile_fail|test_harness|standalone_crate|edition\d+|E\d+|ignore-.*)$"
    );
    let words: Vec<&str> = marks.split([',', ' ']).collect();
    !words.contains(&"ignore")
        && (words.contains(&"rust") || words.iter().all(|it| known.is_match(it)))
}

/// rustdoc names a test after the items around it. These exist only while it collects the tests.
fn stand_ins(code: &Source, tests: &Source, missing: &[&Item]) -> Vec<Replacement> {
    let mut declared = HashMap::new();
    add_declared(code, code.tree.root_node(), &[], &mut declared);
    let mut groups: BTreeMap<(usize, &[String]), (bool, String)> = BTreeMap::new();
    for item in missing {
        let module_at =
            |depth: usize| declared.get(&item.path[..depth]).filter(|it| is(**it, "mod_item"));
        let depth = (1..item.path.len()).take_while(|depth| module_at(*depth).is_some()).count();
        let end = module_at(depth).map_or(code.text.len(), |module| module.end_byte() - 1);
        let Some((name, holders)) = item.path[depth..].split_last() else { continue };
        let is_type = holders.len() == 1
            && declared.get(&item.path[..=depth]).is_some_and(|it| is(*it, "struct_item"));
        let doc =
            regex!(r"(?m)^(\s*)/([/*])!").replace_all(&tests.text[item.doc.clone()], "$1/$2$2");
        let name = identifier(name);
        // A macro's name clashes with no other item's.
        let leaf = if is_type {
            format!("fn {name}() {{}}")
        } else {
            format!("macro_rules! {name} {{ () => {{}} }}")
        };
        groups.entry((end, holders)).or_insert((is_type, String::new())).1 +=
            &format!("{doc}\n{leaf}\n");
    }
    let written = |((end, holders), (is_type, mut text)): ((usize, &[String]), (bool, String))| {
        for holder in holders.iter().rev().map(|it| identifier(it)) {
            // The name of a tuple struct is also that of a function.
            let head = if is_type { format!("impl {holder}") } else { format!("fn {holder}()") };
            text = format!("{head} {{\n{text}}}\n");
        }
        let attribute = "#[cfg(doctest)]\n";
        let text = match holders {
            [] => text.replace("\nmacro_rules! ", &format!("\n{attribute}macro_rules! ")),
            _ => format!("{attribute}{text}"),
        };
        (end..end, format!("\n{text}"))
    };
    groups.into_iter().map(written).collect()
}

/// Adds the structs and the modules with a body, by their paths.
fn add_declared<'t>(
    source: &Source,
    list: Node<'t>,
    path: &[String],
    found: &mut HashMap<Vec<String>, Node<'t>>,
) {
    for node in parts(list) {
        let path = [path, &[source.field(node, "name").to_owned()]].concat();
        if let Some(body) = node.child_by_field_name("body").filter(|_| is(node, "mod_item")) {
            add_declared(source, body, &path, found);
            found.insert(path, node);
        } else if is(node, "struct_item") {
            found.insert(path, node);
        }
    }
}

/// `Cart` for the type `shop::Cart<T>`.
fn identifier(name: &str) -> &str {
    let plain = name.split('<').next().unwrap_or(name);
    regex!(r"(?:r#)?[^\W\d]\w*").find_iter(plain).last().map_or("unnamed", |it| it.as_str())
}
