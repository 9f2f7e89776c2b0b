//! Questions about syntax nodes that mean the same in every grammar.

use tree_sitter::Node;

use crate::lang::Source;
use crate::lang::head::Head;
use crate::lang::language::Role;

/// Whether a list separated by spaces has this word.
pub fn lists(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// Whether a node is of one of these kinds.
pub fn is(node: Node, kinds: &str) -> bool {
    lists(kinds, node.kind())
}

/// The nodes around a node, from the inside out.
pub fn ancestors(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(node.parent(), Node::parent)
}

/// The named children of a node, without comments.
pub fn parts(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|part| !part.kind().ends_with("comment")).collect()
}

/// Whether a node has this keyword or mark as a child.
pub fn has_token(node: Node, token: &str) -> bool {
    node.children(&mut node.walk()).any(|child| child.kind() == token)
}

/// A node and the named nodes inside it, in the order of the file, as far as `enters` allows.
pub fn descendants<'t>(node: Node<'t>, enters: impl Fn(Node) -> bool) -> Vec<Node<'t>> {
    let (mut found, mut open) = (Vec::new(), vec![node]);
    while let Some(next) = open.pop() {
        found.push(next);
        if next == node || enters(next) {
            open.extend(parts(next).into_iter().rev());
        }
    }
    found
}

/// Whether a node is or holds one of these kinds.
pub fn holds(node: Node, kinds: &str) -> bool {
    descendants(node, |_| true).into_iter().any(|inner| is(inner, kinds))
}

/// An expression without the brackets around it.
pub fn unbracketed(mut node: Node) -> Node {
    while is(node, "parenthesized_expression parenthesized_statements condition_clause")
        && let [inner] = parts(node)[..]
    {
        node = inner;
    }
    node
}

/// A function's body. Every function that is altered has one.
pub fn body_of(function: Node) -> Node {
    function.child_by_field_name("body").unwrap_or(function)
}

/// A string that stands as a statement: a docstring, or a directive such as `"use strict"`.
pub fn is_bare_string(statement: Node) -> bool {
    statement.kind() == "expression_statement"
        && matches!(parts(statement)[..], [only] if is(only, "string concatenated_string"))
}

/// The expression that a statement consists of, without `await` and `?`.
pub fn expression_of(mut node: Node) -> Node {
    while is(node, "expression_statement await await_expression try_expression")
        && let [inner] = parts(node)[..]
    {
        node = inner;
    }
    node
}

impl<'a> Source<'a> {
    /// The text of a node's field, or nothing.
    pub(in crate::lang) fn field(&self, node: Node, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.text_of(child))
    }

    pub(in crate::lang) fn is_function(&self, node: Node) -> bool {
        self.language.role_of(node) == Role::Function && Head::of(node).is_some()
    }

    /// The statements of a block that do something. Anything but a block is its own only statement.
    pub(in crate::lang) fn statements<'t>(&self, block: Node<'t>) -> Vec<Node<'t>> {
        if self.language.role_of(block) != Role::Block && !is(block, "block") {
            return vec![block];
        }
        let all = parts(block);
        if let [list] = all[..]
            && list.kind() == "statement_list"
        {
            return self.statements(list);
        }
        let is_idle = |statement: Node| {
            is(statement, "pass_statement empty_statement inner_attribute_item heredoc_body")
                || is_bare_string(statement)
                || (statement.kind() == "expression_statement"
                    && matches!(parts(statement)[..], [only] if only.kind() == "ellipsis"))
        };
        all.into_iter().filter(|statement| !is_idle(*statement)).collect()
    }

    /// The nodes of a function's body, without the insides of functions within it.
    pub(in crate::lang) fn own_nodes<'t>(&self, function: Node<'t>) -> Vec<Node<'t>> {
        let body = body_of(function);
        if self.is_function(body) {
            return vec![body];
        }
        descendants(body, |node| !self.is_function(node) && !is(node, "lambda lambda_expression"))
    }

    /// What each `return` of a function returns; `None` for a bare one.
    pub(in crate::lang) fn returned<'t>(&self, function: Node<'t>) -> Vec<Option<Node<'t>>> {
        let returns = self.own_nodes(function).into_iter().filter(|it| is(*it, "return_statement"));
        returns.map(|statement| parts(statement).first().copied().map(unbracketed)).collect()
    }

    /// What a call calls, with its receiver. `None` for anything but a call.
    pub(in crate::lang) fn callee(&self, node: Node) -> Option<&'a str> {
        let end = match node.kind() {
            kind if is(node, "call method_invocation macro_invocation")
                || kind.ends_with("call_expression") =>
            {
                let fields = ["function", "name", "method", "macro"];
                fields.iter().find_map(|field| node.child_by_field_name(field))?
            }
            "new_expression" => return Some(self.field(node, "constructor")),
            "object_creation_expression" => return Some(self.field(node, "type")),
            _ => return None,
        };
        self.text.get(node.start_byte()..end.end_byte())
    }

    /// The type with which the function around a node declares a variable.
    pub(in crate::lang) fn declared_type(&self, variable: Node) -> Option<&'a str> {
        let function = ancestors(variable).find(|outer| self.is_function(*outer))?;
        let name = self.text_of(variable);
        let declares = |node: &Node| {
            let named = node.child_by_field_name("declarator").unwrap_or(*node);
            let mut cursor = named.walk();
            let mut names = named.children_by_field_name("name", &mut cursor);
            names.any(|it| self.text_of(it) == name) || self.field(*node, "pattern") == name
        };
        let before = |node: Node| node.start_byte() < variable.start_byte();
        let nodes = descendants(function, before).into_iter().skip(1);
        let earlier = nodes.filter(|node| node.end_byte() <= variable.start_byte());
        let typed = earlier.filter(declares).rfind(|node| !is(*node, "variable_declarator"))?;
        Some(self.field(typed, "type"))
    }

    /// What stands before an offset on its line, if that is only white space.
    pub(in crate::lang) fn indentation(&self, offset: usize) -> Option<&'a str> {
        let before = self.text[..offset].rsplit('\n').next()?;
        before.trim().is_empty().then_some(before)
    }

    /// The offset after those of the first two lines that must stay there, such as a shebang.
    pub(in crate::lang) fn after_first_lines(&self, stays: impl Fn(&str) -> bool) -> usize {
        let (mut offset, mut passed) = (0, 0);
        for line in self.text.split_inclusive('\n').take(2) {
            passed += line.len();
            if stays(line) {
                offset = passed;
            }
        }
        offset
    }
}
