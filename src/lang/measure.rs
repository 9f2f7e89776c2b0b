//! One walk over a syntax tree that measures every function.

use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::head::Head;
use super::language::{Language, Role};
use super::shapes::{Shape, Shapes};
use super::{NESTING_LIMIT, macros, text_of};

/// One function, and its measures.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    /// The class or type that it belongs to, or the function that holds it.
    pub scope: Option<String>,
    pub line: usize,
    pub last_line: usize,
    pub bytes: Range<usize>,
    pub length: usize,
    pub depth: usize,
    pub complexity: usize,
    pub parameters: usize,
}

/// What one walk over a file has found.
#[derive(Debug, Default)]
pub struct Measured {
    pub functions: Vec<Function>,
    pub shapes: Vec<Shape>,
    pub comments: Vec<Range<usize>>,
    pub strings: Vec<Range<usize>>,
    /// Rust items under `#[test]` or `#[cfg(test)]`, and vitest's in-source tests. In order.
    pub inline_tests: Vec<Range<usize>>,
    /// Rust functions inside macros, which need a parse of their own.
    pub in_macros: Vec<tree_sitter::Range>,
}

/// A node that the walk is inside of.
struct Frame<'t> {
    node: Node<'t>,
    role: Role,
    /// The innermost function, and the depth of conditions and loops within it.
    function: Option<usize>,
    depth: usize,
    has_arm: bool,
}

struct Walk<'t> {
    language: &'static Language,
    text: &'t str,
    frames: Vec<Frame<'t>>,
    shapes: Shapes,
    found: Measured,
}

/// `None` when the tree is nested too deeply.
pub fn walk(language: &'static Language, tree: &Tree, text: &str) -> Option<Measured> {
    let (roles, mut cursor) = (language.role_table(), tree.walk());
    let mut walk = Walk {
        language,
        text,
        frames: Vec::new(),
        shapes: Shapes::default(),
        found: Measured::default(),
    };
    loop {
        let node = cursor.node();
        let role = roles.get(usize::from(node.kind_id())).copied().unwrap_or(Role::Other);
        walk.enter(node, role);
        if walk.frames.len() > NESTING_LIMIT {
            return None;
        }
        if role != Role::Comment && cursor.goto_first_child() {
            continue;
        }
        if role != Role::Comment {
            walk.shapes.token(node.kind_id());
        }
        walk.leave();
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Some(Measured { shapes: walk.shapes.found, ..walk.found });
            }
            walk.leave();
        }
    }
}

impl<'t> Walk<'t> {
    fn enter(&mut self, node: Node<'t>, role: Role) {
        let outer = self.frames.last();
        let (function, depth) = outer.map_or((None, 0), |outer| (outer.function, outer.depth));
        if role != Role::Comment
            && outer.is_some_and(|outer| outer.role == Role::Block)
            && node.is_named()
        {
            self.shapes.statement(
                node.start_position().row + 1,
                node.end_position().row + 1,
                node.start_byte(),
            );
        }
        let mut frame = Frame { node, role, function, depth, has_arm: false };
        if !matches!(role, Role::Other | Role::Chain) {
            self.note(&mut frame);
        }
        self.frames.push(frame);
    }

    fn note(&mut self, frame: &mut Frame<'t>) {
        let node = frame.node;
        match frame.role {
            Role::Comment => self.found.comments.push(node.byte_range()),
            Role::Text => self.found.strings.push(node.byte_range()),
            _ if self.is_in_macro_function(node) => {}
            _ => self.note_structure(frame),
        }
    }

    fn note_structure(&mut self, frame: &mut Frame<'t>) {
        let node = frame.node;
        match frame.role {
            Role::Function => self.open_function(frame),
            Role::FunctionKeyword => self.found.in_macros.extend(
                self.frames
                    .last()
                    .and_then(|outer| macros::function_at(node, outer.node, self.text)),
            ),
            Role::Nest => self.nest(frame),
            Role::Block => self.shapes.open_block(),
            Role::Attribute if (self.language.marks_inline_test)(text_of(node, self.text)) => {
                self.found.inline_tests.extend(with_its_item(node, self.text));
            }
            _ if self.branches(frame) => {
                self.shapes.branch();
                if let Some(index) = frame.function {
                    self.found.functions[index].complexity += 1;
                }
            }
            _ => {}
        }
    }

    fn is_in_macro_function(&self, node: Node) -> bool {
        self.found.in_macros.last().is_some_and(|function| node.start_byte() < function.end_byte)
    }

    fn branches(&mut self, frame: &Frame) -> bool {
        match frame.role {
            Role::Arm => self
                .frames
                .last_mut()
                .is_some_and(|outer| std::mem::replace(&mut outer.has_arm, true)),
            Role::Parameter => {
                let field =
                    if frame.node.kind() == "let_declaration" { "alternative" } else { "value" };
                frame.node.child_by_field_name(field).is_some()
            }
            role => role == Role::Branch,
        }
    }

    fn nest(&mut self, frame: &mut Frame) {
        self.found.inline_tests.extend(in_source_tests(frame.node, self.text));
        let is_else_if = frame.node.kind().starts_with("if_")
            && self.frames.last().is_some_and(|outer| {
                outer.node.kind() == "else_clause"
                    || outer.node.child_by_field_name("alternative") == Some(frame.node)
            });
        frame.depth += usize::from(!is_else_if);
        if let Some(function) = frame.function.map(|index| &mut self.found.functions[index]) {
            function.depth = function.depth.max(frame.depth);
        }
    }

    fn open_function(&mut self, frame: &mut Frame<'t>) {
        let node = frame.node;
        let Some(head) = Head::of(node) else { return };
        let holder = self
            .frames
            .iter()
            .rev()
            .find(|outer| matches!(outer.role, Role::Scope | Role::Function));
        let scope =
            holder.map(|outer| field(outer.node, &["name", "type"], self.text).unwrap_or_default());
        let scope = head.scope.map(|scope| text_of(scope, self.text)).or(scope);
        let own_name = head.name;
        let named_by_parent =
            || field(self.frames.last()?.node, &["name", "key", "left", "property"], self.text);
        let name = own_name
            .map(|name| text_of(name, self.text))
            .or_else(named_by_parent)
            .unwrap_or("(anonymous)");
        // Annotations above a method are no part of its length.
        let line = own_name.unwrap_or(node).start_position().row + 1;
        (frame.function, frame.depth) = (Some(self.found.functions.len()), 0);
        self.found.functions.push(Function {
            name: crate::model::text::clip(name, 120),
            scope: scope.or_else(|| field(node, &["receiver"], self.text)).map(str::to_owned),
            line,
            bytes: node.byte_range(),
            length: node.end_position().row + 2 - line - docstring_lines(node),
            last_line: node.end_position().row + 1,
            depth: 0,
            complexity: 1,
            parameters: parameters(node, head, self.text),
        });
    }

    fn leave(&mut self) {
        if self.frames.pop().is_some_and(|frame| frame.role == Role::Block) {
            self.shapes.close_block();
        }
    }
}

fn field<'a>(node: Node, names: &[&str], text: &'a str) -> Option<&'a str> {
    names.iter().find_map(|name| node.child_by_field_name(name)).map(|child| text_of(child, text))
}

/// The receiver (`self`, `cls`, `this`) is not counted.
fn parameters(function: Node, head: Head, text: &str) -> usize {
    let Some(list) = head.parameters else {
        return usize::from(function.child_by_field_name("parameter").is_some());
    };
    let count = |parameter: Node| {
        let kind = parameter.kind();
        let name = text_of(parameter, text).split(':').next().unwrap_or_default();
        let is_mark = ["comment", "separator", "attribute", "self_parameter", "receiver"]
            .iter()
            .any(|word| kind.contains(word));
        // Go lets several names share a type.
        let names =
            || parameter.children_by_field_name("name", &mut parameter.walk()).count().max(1);
        if is_mark || ["self", "cls", "this", "void"].contains(&name) { 0 } else { names() }
    };
    list.named_children(&mut list.walk()).map(count).sum()
}

/// The bytes of the item under an attribute, with all of its attributes and doc comments.
fn with_its_item(attribute: Node, text: &str) -> Option<Range<usize>> {
    let mut following =
        std::iter::successors(attribute.next_named_sibling(), Node::next_named_sibling);
    let item = following
        .find(|next| next.kind() != "attribute_item" && !next.kind().ends_with("comment"))?;
    let above = std::iter::successors(Some(attribute), Node::prev_named_sibling);
    let first = above
        .take_while(|it| it.kind() == "attribute_item" || it.kind().ends_with("comment"))
        .filter(|it| ["#", "///"].iter().any(|mark| text_of(*it, text).starts_with(mark)))
        .last()?;
    Some(first.start_byte()..item.end_byte())
}

/// The bytes of `if (import.meta.vitest) { … }`. An `else` after it is code.
fn in_source_tests(statement: Node, text: &str) -> Option<Range<usize>> {
    let condition = text_of(statement.child_by_field_name("condition")?, text);
    let tests = statement.child_by_field_name("consequence")?;
    let has_else = statement.child_by_field_name("alternative").is_some();
    crate::regex!(r"^\(\s*import\.meta\.vitest\s*(?:\)|&&[^|]*$|!==?\s*(?:undefined|null)\s*\))")
        .is_match(condition)
        .then(|| if has_else { tests } else { statement }.byte_range())
}

/// Other languages keep their documentation above the function, where it adds no length either.
fn docstring_lines(function: Node) -> usize {
    let first =
        function.child_by_field_name("body").and_then(|body| body.named_child(0)?.named_child(0));
    let is_doc = |node: &Node| {
        function.kind() == "function_definition"
            && node.kind() == "string"
            && node.prev_sibling().is_none()
    };
    let own_lines = |doc: Node| {
        doc.end_position().row - doc.start_position().row
            + usize::from(doc.start_position().row > function.start_position().row)
    };
    first.filter(is_doc).map_or(0, own_lines)
}
