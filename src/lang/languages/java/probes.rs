//! How probes are written in Java.

use tree_sitter::Node;

use super::constants;
use crate::lang::{Source};
use crate::lang::alter::dialect::{CRASH_MESSAGE, Constant, Dialect, ID, Kinds, Mutation, Runtime, Wrap, runtime_name, utf16_literal};
use crate::lang::alter::nodes::{ancestors, body_of, descendants, is, lists, parts, unbracketed};

/// Java.
pub struct Java;

const PREFIX: &str = "Alfred";

/// The numbers that take any `int`. A `byte` takes one only as long as it is constant.
const WIDE_NUMBERS: &str = "int long float double";

fn probe(source: &Source) -> String {
    format!("{}.on({ID})", runtime_name(source, PREFIX))
}

/// Runs a statement first in a method, or after a constructor's `super(…)` or `this(…)`.
fn first_in(source: &Source, function: Node, statement: &str) -> Wrap {
    let body = body_of(function);
    let call = parts(body).into_iter().find(|it| is(*it, "explicit_constructor_invocation"));
    let offset = call.map_or(body.start_byte() + 1, |it| it.end_byte());
    Wrap::inside(body, offset, format!("\nif ({}) {{ {statement}; }}\n", probe(source)))
}

/// Whether an expression is sure to be a number, and so no string.
fn is_number(source: &Source, node: Node) -> bool {
    let node = unbracketed(node);
    match node.kind() {
        "decimal_integer_literal" | "decimal_floating_point_literal" => true,
        "binary_expression" => {
            lists("- * / %", source.field(node, "operator"))
                || parts(node).into_iter().all(|it| is_number(source, it))
        }
        "identifier" => source.declared_type(node).is_some_and(|name| lists(WIDE_NUMBERS, name)),
        "field_access" => source.field(node, "field") == "length",
        "method_invocation" => lists("size length indexOf", source.field(node, "name")),
        _ => false,
    }
}

/// Whether a number still fits its place when it is no longer a constant.
fn takes_any_int(source: &Source, number: Node) -> bool {
    let Some(holder) = number.parent() else { return false };
    let declared = match holder.kind() {
        "variable_declarator" => holder.parent(),
        "return_statement" => {
            ancestors(holder).find(|it| source.is_function(*it) || is(*it, "lambda_expression"))
        }
        "assignment_expression" => {
            return source.field(holder, "operator") != "="
                || parts(holder).into_iter().all(|it| is_number(source, it));
        }
        _ => return true,
    };
    declared.is_some_and(|it| lists(WIDE_NUMBERS, source.field(it, "type")))
}

impl Dialect for Java {
    fn kinds(&self) -> &'static Kinds {
        &Kinds {
            incidental: "toString main",
            frozen: "annotation switch_label",
            operations: "binary_expression",
            assignments: "assignment_expression",
            branches: "if_statement ternary_expression",
            booleans: "true false",
            numbers: "decimal_integer_literal decimal_floating_point_literal",
            literal_holders: "return_statement variable_declarator assignment_expression \
                              argument_list binary_expression",
        }
    }

    fn crash(&self, source: &Source, function: Node) -> Wrap {
        first_in(source, function, &format!("throw new java.lang.Error(\"{CRASH_MESSAGE}\")"))
    }

    fn constants(&self, source: &Source, function: Node) -> Vec<Constant> {
        Constant::each(&constants::of(source, function), |it| first_in(source, function, it))
    }

    fn allows(&self, source: &Source, node: Node, mutation: Mutation) -> bool {
        // The compiler follows where a condition assigns or binds a variable.
        let binds = |it: Node| {
            is(it, "assignment_expression record_pattern")
                || (is(it, "instanceof_expression") && it.child_by_field_name("name").is_some())
        };
        match mutation {
            Mutation::Logic | Mutation::Negation => !descendants(node, |_| true).into_iter().any(binds),
            Mutation::Arithmetic => match source.field(node, "operator") {
                "+" => is_number(source, node),
                "+=" => parts(node).first().is_some_and(|it| is_number(source, *it)),
                _ => true,
            },
            Mutation::Number => takes_any_int(source, node),
            _ => true,
        }
    }

    fn swap_expression(&self, source: &Source, node: Node, mutated: &str, _: Mutation) -> Option<Wrap> {
        Some(Wrap::choice(node, &probe(source), mutated))
    }

    fn swap_statement(&self, source: &Source, statement: Node, mutated: &str) -> Option<Wrap> {
        let end = if mutated.is_empty() { "" } else { ";" };
        let before = format!("\nif ({}) {{ {mutated}{end} }} else {{\n", probe(source));
        Some(Wrap::around(statement, before, "}"))
    }

    fn runtime(&self, source: &Source, dir: &str, _: &[usize]) -> Runtime {
        let mut headers = Vec::new();
        for class in parts(source.tree.root_node()) {
            let Some(name) = class.child_by_field_name("name") else { continue };
            // The annotation may stand only once.
            if !source.text[class.start_byte()..name.start_byte()].contains("SuppressWarnings") {
                headers.push((class.start_byte(), "@SuppressWarnings(\"all\") ".to_owned()));
            }
        }
        let footer = include_str!("runtime.java.in")
            .replace("@NAME@", &runtime_name(source, PREFIX))
            .replace("@DIR@", &utf16_literal(dir));
        Runtime { headers, footer }
    }
}
