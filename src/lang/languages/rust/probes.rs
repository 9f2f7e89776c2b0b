//! How probes are written in Rust.

use tree_sitter::Node;

use super::constants::{self, DEFAULT, NUMBERS};
use crate::lang::{Source};
use crate::lang::alter::dialect::{CRASH_MESSAGE, Constant, Dialect, ID, Kinds, Mutation, Runtime, Wrap, runtime_name};
use crate::lang::alter::nodes::{ancestors, body_of, has_token, is, lists, parts, unbracketed};

/// Rust.
pub struct Rust;

const PREFIX: &str = "__alfred_";

/// Outer attributes, since an inner one is an error in a file that is taken in by `include!`.
///
/// To allow a lint that the crate forbids is an error too, so this names none of the compiler's,
/// and the probes are written to raise none.
const SILENCERS: &str = "#[rustfmt::skip]\n#[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]";

/// The path from a node to the file's runtime.
fn module(source: &Source, node: Node) -> String {
    let is_module = |outer: &Node| {
        // Inside a macro, a module is bare tokens.
        let keyword = || outer.prev_sibling()?.prev_sibling();
        is(*outer, "mod_item") || (is(*outer, "token_tree") && keyword().is_some_and(|it| is(it, "mod")))
    };
    let depth = source.around_in_file(node).filter(is_module).count();
    "super::".repeat(depth) + &runtime_name(source, PREFIX)
}

fn probe(source: &Source, node: Node) -> String {
    format!("{}::on({ID})", module(source, node))
}

/// Runs a statement first in a function, after its inner attributes. It names the runtime directly.
fn first_in(source: &Source, function: Node, statement: &str) -> Wrap {
    let body = body_of(function);
    let is_inner = |it: &Node| ["#![", "//!", "/*!"].iter().any(|mark| source.text_of(*it).starts_with(mark));
    let inner = body.named_children(&mut body.walk()).filter(is_inner).last();
    let offset = inner.map_or(body.start_byte() + 1, |it| it.end_byte());
    let module = module(source, function);
    if module.starts_with(PREFIX) {
        return Wrap::inside(body, offset, format!("\n{statement}\n"));
    }
    // After `use super::*`, a path that starts with `super` would raise `unused_qualifications`.
    let statement = statement.replace(&runtime_name(source, PREFIX), PREFIX);
    Wrap::inside(body, offset, format!("\n{{ use {module} as {PREFIX}; {statement} }}\n"))
}

/// Whether an expression is sure to be a number, which a `String` or an `Instant` is not.
fn is_number(source: &Source, node: Node) -> bool {
    let node = unbracketed(node);
    match node.kind() {
        "integer_literal" | "float_literal" => true,
        "type_cast_expression" => lists(NUMBERS, source.field(node, "type")),
        "binary_expression" => parts(node).into_iter().all(|it| is_number(source, it)),
        "identifier" => source.declared_type(node).is_some_and(|name| lists(NUMBERS, name)),
        _ => source.callee(node).is_some_and(|it| it.ends_with(".len") || it.ends_with(".count")),
    }
}

impl Dialect for Rust {
    fn kinds(&self) -> &'static Kinds {
        &Kinds {
            incidental: "fmt main expecting",
            frozen: "const_item static_item const_block enum_item attribute_item type_arguments \
                     array_type array_expression.length token_tree macro_definition \
                     let_declaration.pattern let_condition.pattern",
            operations: "binary_expression",
            assignments: "compound_assignment_expr",
            branches: "if_expression",
            booleans: "boolean_literal",
            numbers: "integer_literal float_literal",
            literal_holders: "block return_expression let_declaration assignment_expression \
                              compound_assignment_expr arguments binary_expression \
                              field_initializer match_arm range_expression tuple_expression",
        }
    }

    fn takes_probes(&self, source: &Source, function: Option<Node>) -> bool {
        let Some(function) = function else { return false };
        let is_const = |it: Node| is(it, "function_modifiers") && has_token(it, "const");
        // A probe allocates, and so would call itself.
        let allocates = ancestors(function).any(|it| source.field(it, "trait").ends_with("GlobalAlloc"));
        !allocates && !parts(function).into_iter().any(is_const)
    }

    fn frame(&self, source: &Source, function: Node) -> Option<Wrap> {
        // Some lints about a method are reported on its `impl`.
        let holders = ancestors(function).filter(|it| is(*it, "function_item impl_item trait_item"));
        let item = holders.last().unwrap_or(function);
        let indent = source.indentation(item.start_byte()).unwrap_or_default();
        Some(Wrap::around(item, format!("{SILENCERS}\n").replace('\n', &format!("\n{indent}")), ""))
    }

    fn crash(&self, source: &Source, function: Node) -> Wrap {
        let module = runtime_name(source, PREFIX);
        first_in(source, function, &format!("if {module}::on({ID}) {{ {module}::crash() }}"))
    }

    fn constants(&self, source: &Source, function: Node) -> Vec<Constant> {
        let module = runtime_name(source, PREFIX);
        let mut all = Vec::new();
        for value in constants::of(source, function) {
            let statement = match &value.default_of {
                None => format!("if {module}::on({ID}) {{ return {}; }}", value.code),
                Some(name) => format!(
                    "if let {module}::Fits(__alfred) = {module}::fit::<{name}>().constant({ID}) {{ return {}; }}",
                    value.code.replace(DEFAULT, "__alfred")
                ),
            };
            all.push(Constant { value: value.code, wrap: first_in(source, function, &statement) });
        }
        all
    }

    fn allows(&self, source: &Source, node: Node, mutation: Mutation) -> bool {
        // `&[1 + 2]` lives for ever only as long as it is constant.
        let mut expression = ancestors(node).take_while(|outer| !is(*outer, "block"));
        let is_borrowed = expression.any(|outer| is(outer, "reference_expression"));
        match mutation {
            Mutation::Arithmetic => {
                // `Duration * 2` has its `/`, but `2 * Duration` has none.
                let [left, right] = parts(node)[..] else { return false };
                let is_sum = source.field(node, "operator").starts_with(['+', '-']);
                !is_borrowed && (is_number(source, right) || (is_sum && is_number(source, left)))
            }
            Mutation::Boolean | Mutation::Number => !is_borrowed,
            _ => true,
        }
    }

    fn left_operand(&self, text: &str, _: Mutation) -> String {
        // After a type, `<` opens its arguments.
        if text.contains(" as ") { format!("({text})") } else { text.to_owned() }
    }

    fn swap_expression(&self, source: &Source, node: Node, mutated: &str, _: Mutation) -> Option<Wrap> {
        // A leading block would end a statement, and plain brackets raise `unused_parens`.
        let (same, probe) = (format!("{}::same", module(source, node)), probe(source, node));
        let before = format!("{same}(\nif {probe} {{ {same}({mutated}) }} else {{\n{same}(");
        Some(Wrap::around(node, before, ")})"))
    }

    fn swap_statement(&self, source: &Source, statement: Node, mutated: &str) -> Option<Wrap> {
        let end = if mutated.is_empty() { "" } else { ";" };
        let before = format!("\nif {} {{ {mutated}{end} }} else {{\n", probe(source, statement));
        Some(Wrap::around(statement, before, "}"))
    }

    fn mark_statement(&self, source: &Source, statement: Node) -> Option<Wrap> {
        Some(Wrap::around(statement, format!("\nlet _ = {};\n", probe(source, statement)), ""))
    }

    fn mark_expression(&self, source: &Source, expression: Node) -> Option<Wrap> {
        Some(Wrap::around(expression, format!("{{\nlet _ = {};\n", probe(source, expression)), "}"))
    }

    fn runtime(&self, source: &Source, dir: &str, ids: &[usize]) -> Runtime {
        let slots: Vec<String> =
            ids.iter().enumerate().map(|(slot, id)| format!("{id} => {slot},")).collect();
        let code = include_str!("runtime.rs.in")
            .replace("@NAME@", &runtime_name(source, PREFIX))
            .replace("@COUNT@", &ids.len().to_string())
            .replace("@SLOTS@", &slots.join(" "))
            .replace("@CRASH@", CRASH_MESSAGE)
            .replace("@DIR@", &format!("{dir:?}"));
        Runtime { headers: Vec::new(), footer: format!("{SILENCERS}\n{code}") }
    }
}
