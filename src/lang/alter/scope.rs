//! Names what stands around a function, which tells it from others of the same name.

use tree_sitter::Node;

use super::nodes::{has_token, is, parts};
use crate::lang::Source;
use crate::lang::head::declarators;
use crate::lang::language::Role;
use crate::model::text;

/// Besides classes, these have a name of their own.
const NAMED: &str =
    "class mod_item module internal_module namespace_definition union_specifier enum_constant";
/// These hold functions, and go by the name that they are given to.
const UNNAMED: &str = "object class object_creation_expression anonymous_class literal_value array_creation_expression";
const NAMING: &str = "variable_declarator pair assignment_expression var_spec keyed_element \
                      field_definition public_field_definition const_item static_item";

impl Source<'_> {
    /// From the outside in, joined by dots.
    pub(super) fn scope_of(&self, function: Node) -> Option<String> {
        let is_around =
            |outer: &Node| *outer != function && outer.end_byte() >= function.end_byte();
        let (mut names, mut wants_name) = (self.qualifiers(function), false);
        for outer in self.around_in_file(function).filter(is_around) {
            if let Some(name) = self.own_name(outer) {
                names.push(name);
                names.extend(self.conditions(outer));
                wants_name = false;
            } else if is(outer, UNNAMED) {
                wants_name = true;
            } else if is(outer, NAMING) && (wants_name || self.language.name() == "rs") {
                names.extend(
                    outer
                        .named_child(0)
                        .map(|name| self.text_of(name).trim_matches(['"', '\'']).to_owned()),
                );
                wants_name = false;
            }
        }
        names.reverse();
        (!names.is_empty()).then(|| text::one_line(&names.join(".")))
    }

    fn own_name(&self, node: Node) -> Option<String> {
        let name = match node.kind() {
            "impl_item" => match (self.field(node, "type"), self.field(node, "trait")) {
                (name, "") => name,
                (name, implemented) => return Some(format!("<{name} as {implemented}>")),
            },
            "singleton_class" => self.field(node, "value"),
            _ if self.language.role_of(node) == Role::Scope || is(node, NAMED) => {
                self.field(node, "name")
            }
            _ => "",
        };
        (!name.is_empty()).then(|| name.to_owned())
    }

    /// What the function's own head says, from the inside out.
    fn qualifiers(&self, function: Node) -> Vec<String> {
        let mut names = self.conditions(function);
        if is(function, "method_definition") {
            let marks = ["get", "set", "static"].into_iter().filter(|it| has_token(function, it));
            names.extend(marks.map(str::to_owned));
        }
        let decorated = function.parent().filter(|it| is(*it, "decorated_definition"));
        for decorator in
            decorated.map(parts).unwrap_or_default().into_iter().filter(|it| is(*it, "decorator"))
        {
            let accessor = self.text_of(decorator).rsplit('.').next();
            names.extend(
                accessor.filter(|it| ["setter", "deleter"].contains(it)).map(str::to_owned),
            );
        }
        let receiver = function.child_by_field_name("receiver").and_then(|it| parts(it).pop());
        let mut written = vec![self.field(function, "object")];
        written.extend(receiver.map(|it| self.field(it, "type").trim_start_matches('*')));
        written.extend(declarators(function).map(|it| self.field(it, "scope")));
        names.extend(written.into_iter().rev().filter(|it| !it.is_empty()).map(str::to_owned));
        names
    }

    /// The `cfg` attributes above a Rust item, of which there may be one version for each platform.
    fn conditions(&self, item: Node) -> Vec<String> {
        if self.language.name() != "rs" {
            return Vec::new();
        }
        let above = std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling);
        let attributes =
            above.take_while(|it| is(*it, "attribute_item line_comment block_comment"));
        let written =
            attributes.filter_map(|it| self.text_of(it).strip_prefix("#[")?.strip_suffix(']'));
        written
            .filter(|it| it.starts_with("cfg("))
            .map(|it| it.split_whitespace().collect())
            .collect()
    }
}
