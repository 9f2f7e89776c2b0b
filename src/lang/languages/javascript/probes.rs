//! How probes are written in JavaScript and TypeScript.

use tree_sitter::Node;

use super::constants;
use crate::lang::{Source};
use crate::lang::alter::dialect::{CRASH_MESSAGE, Constant, Dialect, ID, Kinds, Mutation, Runtime, Wrap, runtime_name, utf16_literal};
use crate::lang::alter::nodes::{ancestors, body_of, descendants, expression_of, is, is_bare_string, parts, unbracketed};

/// JavaScript and TypeScript.
pub struct Script;

const PREFIX: &str = "__alfred_";
const SILENCERS: &str = "/* eslint-disable */\n// @ts-nocheck\n// biome-ignore-all lint: probes\n\
                         /* istanbul ignore file */\n/* c8 ignore start */\n";

fn probe(source: &Source) -> String {
    format!("{}({ID})", runtime_name(source, PREFIX))
}

/// Other files are still checked, against the types that are inferred from this one.
fn typeless(source: &Source, value: &str) -> String {
    if source.language.extensions.starts_with("ts") {
        format!("(({value}) as never)")
    } else {
        format!("/** @type {{never}} */ ({value})")
    }
}

fn super_call<'t>(source: &Source, function: Node<'t>) -> Option<Node<'t>> {
    let calls_super = |it: &Node| source.callee(expression_of(*it)) == Some("super");
    parts(body_of(function)).into_iter().find(calls_super)
}

/// Runs a statement first in a function, or evaluates an expression in place of an arrow's.
fn first_in(source: &Source, function: Node, statement: &str, expression: &str) -> Wrap {
    let (body, probe) = (body_of(function), probe(source));
    if !is(body, "statement_block") {
        return Wrap::around(body, format!("(\n{probe} ? {} :\n", typeless(source, expression)), ")");
    }
    let directive = parts(body).into_iter().take_while(|it| is_bare_string(*it)).last();
    let lead = super_call(source, function).or(directive);
    let offset = lead.map_or(body.start_byte() + 1, |it| it.end_byte());
    Wrap::inside(body, offset, format!("\nif ({probe}) {statement};\n"))
}

/// The function that a call calls on the spot.
fn invoked<'t>(source: &Source, call: Node<'t>) -> Option<Node<'t>> {
    let mut callee = unbracketed(call.child_by_field_name("function")?);
    if ["call", "apply"].contains(&source.field(callee, "property")) {
        callee = unbracketed(callee.child_by_field_name("object")?);
    }
    source.is_function(callee).then_some(callee)
}

impl Dialect for Script {
    fn kinds(&self) -> &'static Kinds {
        &Kinds {
            incidental: "toString inspect main",
            frozen: "type_annotation type_arguments type_alias_declaration interface_declaration \
                     enum_declaration ambient_declaration literal_type decorator import_statement \
                     switch_case.value pair.key",
            operations: "binary_expression",
            assignments: "augmented_assignment_expression",
            branches: "if_statement ternary_expression",
            booleans: "true false",
            numbers: "number",
            literal_holders: "return_statement variable_declarator assignment_expression \
                              augmented_assignment_expression arguments binary_expression pair \
                              ternary_expression arrow_function",
        }
    }

    fn is_wrapper(&self, source: &Source, function: Node) -> bool {
        let is_between = |it: &Node| is(*it, "parenthesized_expression member_expression arguments");
        let Some(call) = ancestors(function).find(|outer| !is_between(outer)) else { return false };
        if invoked(source, call).is_none() && source.callee(call) != Some("define") {
            return false;
        }
        let holds_one = |it: Node| it != function && source.is_function(it);
        // The first function of a UMD header holds none, and is handed the factory.
        let whole = if invoked(source, call) == Some(function) { call } else { function };
        descendants(whole, |_| true).into_iter().any(holds_one)
    }

    fn takes_probes(&self, _: &Source, _: Option<Node>) -> bool {
        true
    }

    fn crash(&self, source: &Source, function: Node) -> Wrap {
        let throw = format!("throw new globalThis.Error(\"{CRASH_MESSAGE}\")");
        first_in(source, function, &throw, &format!("(() => {{ {throw}; }})()"))
    }

    fn constants(&self, source: &Source, function: Node) -> Vec<Constant> {
        let calls_super = |it: &Node| source.callee(*it) == Some("super");
        if source.own_nodes(function).iter().any(calls_super) {
            // A constructor may return only after that call, and must have something left to skip.
            let call = super_call(source, function);
            if call.is_none() || call == source.statements(body_of(function)).pop() {
                return Vec::new();
            }
        }
        let constant = |value: String| {
            let wrap = if value.is_empty() {
                first_in(source, function, "return", "void 0")
            } else {
                first_in(source, function, &format!("return {}", typeless(source, &value)), &value)
            };
            Constant { value, wrap }
        };
        constants::of(source, function).into_iter().map(constant).collect()
    }

    fn allows(&self, source: &Source, node: Node, mutation: Mutation) -> bool {
        let text = source.text_of(node);
        let tells_where_it_runs = ["require.main", "import.meta", "typeof define", "typeof module", "typeof exports"]
            .iter()
            .any(|sign| text.contains(sign));
        !tells_where_it_runs || mutation == Mutation::DroppedCall
    }

    fn left_operand(&self, text: &str, _: Mutation) -> String {
        // After a type, `<` opens its arguments.
        if text.contains(" as ") { format!("({text})") } else { text.to_owned() }
    }

    fn swap_expression(&self, source: &Source, node: Node, mutated: &str, _: Mutation) -> Option<Wrap> {
        // Without semicolons, a bracket at a statement's start would call the line above.
        let mut starting_here = ancestors(node).take_while(|it| it.start_byte() == node.start_byte());
        if starting_here.any(|outer| is(outer, "expression_statement")) {
            return None;
        }
        let before = format!("(\n{} ? {} :\n(", probe(source), typeless(source, mutated));
        Some(Wrap::around(node, before, "))"))
    }

    fn swap_statement(&self, source: &Source, statement: Node, mutated: &str) -> Option<Wrap> {
        let before = format!("\nif ({}) {{ {mutated} }} else {{\n", probe(source));
        Some(Wrap::around(statement, before, "}"))
    }

    fn mark_expression(&self, source: &Source, expression: Node) -> Option<Wrap> {
        Some(Wrap::around(expression, format!("(\n{},\n", probe(source)), ")"))
    }

    fn runtime(&self, source: &Source, dir: &str, _: &[usize]) -> Runtime {
        let top = source.after_first_lines(|line| line.starts_with("#!"));
        let footer = include_str!("runtime.js.in")
            .replace("@NAME@", &runtime_name(source, PREFIX))
            .replace("@DIR@", &utf16_literal(dir));
        Runtime { headers: vec![(top, SILENCERS.to_owned())], footer }
    }
}
