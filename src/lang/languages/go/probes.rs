//! How probes are written in Go.

use tree_sitter::Node;

use super::constants::{self, NUMBERS};
use crate::lang::alter::dialect::{CRASH_MESSAGE, Constant, Dialect, ID, Kinds, Mutation, Runtime, Wrap, bytes_literal, runtime_name};
use crate::lang::alter::nodes::{ancestors, body_of, holds, is, lists, parts, unbracketed};
use crate::lang::{Source, words};

/// Go.
pub struct Go;

const PREFIX: &str = "_alfred_";
const IMPORTS: [&str; 5] = ["os", "runtime", "strconv", "strings", "sync"];

fn probe(source: &Source) -> String {
    format!("{}({ID})", runtime_name(source, PREFIX))
}

fn first_in(source: &Source, function: Node, statement: &str) -> Wrap {
    let body = body_of(function);
    let text = format!("\nif {} {{ {statement} }}\n", probe(source));
    Wrap::inside(body, body.start_byte() + 1, text)
}

/// Whether an expression is sure to be a number, and so no string.
fn is_number(source: &Source, node: Node) -> bool {
    let node = unbracketed(node);
    match node.kind() {
        "int_literal" | "float_literal" => true,
        "binary_expression" | "expression_list" => {
            lists("- * / %", source.field(node, "operator"))
                || parts(node).into_iter().any(|it| is_number(source, it))
        }
        "identifier" => source.declared_type(node).is_some_and(|name| lists(NUMBERS, name)),
        _ => source.callee(node).is_some_and(|name| name == "len" || lists(NUMBERS, name)),
    }
}

impl Go {
    /// Go has no conditional expression, so a number is swapped with its whole statement.
    fn swap_in_statement(&self, source: &Source, node: Node, mutated: &str) -> Option<Wrap> {
        let is_statement = |it: &Node| it.parent().is_some_and(|list| is(list, "statement_list"));
        let statement = ancestors(node).find(is_statement)?;
        if holds(statement, "func_literal") {
            return None;
        }
        let with_mutant = |outer: Node| {
            let before = &source.text[outer.start_byte()..node.start_byte()];
            format!("{before}{mutated}{}", &source.text[node.end_byte()..outer.end_byte()])
        };
        if is(statement, "return_statement assignment_statement expression_statement") {
            return self.swap_statement(source, statement, &with_mutant(statement));
        }
        if !is(statement, "short_var_declaration") {
            return None;
        }
        // A declaration must stay in its scope, so the value is worked out again after it.
        let (names, value) = (source.field(statement, "left"), statement.child_by_field_name("right")?);
        if holds(value, "call_expression unary_expression")
            || !words(names).is_disjoint(&words(source.text_of(value)))
        {
            return None;
        }
        let text = format!("\nif {} {{ {names} = {} }}\n", probe(source), with_mutant(value));
        Some(Wrap::inside(source.tree.root_node(), statement.end_byte(), text))
    }
}

impl Dialect for Go {
    fn kinds(&self) -> &'static Kinds {
        &Kinds {
            incidental: "String GoString Error main",
            frozen: "const_declaration array_type type_declaration expression_case.value",
            operations: "binary_expression",
            assignments: "assignment_statement",
            branches: "if_statement",
            booleans: "true false",
            numbers: "int_literal float_literal",
            literal_holders: "expression_list argument_list binary_expression",
        }
    }

    fn takes_probes(&self, source: &Source, function: Option<Node>) -> bool {
        let Some(function) = function else { return false };
        let above = std::iter::successors(function.prev_sibling(), Node::prev_sibling);
        let mut comments = above.take_while(|it| is(*it, "comment"));
        !comments.any(|comment| source.text_of(comment).starts_with("//go:nosplit"))
    }

    fn crash(&self, source: &Source, function: Node) -> Wrap {
        first_in(source, function, &format!("panic(\"{CRASH_MESSAGE}\")"))
    }

    fn constants(&self, source: &Source, function: Node) -> Vec<Constant> {
        Constant::each(&constants::of(source, function), |it| first_in(source, function, it))
    }

    fn allows(&self, source: &Source, node: Node, mutation: Mutation) -> bool {
        match mutation {
            Mutation::Arithmetic if source.field(node, "operator").starts_with('+') => {
                parts(node).into_iter().any(|operand| is_number(source, operand))
            }
            // A capacity changes nothing, and must not fall below the length.
            Mutation::Number => !ancestors(node).any(|it| source.callee(it) == Some("make")),
            _ => true,
        }
    }

    fn left_operand(&self, text: &str, mutation: Mutation) -> String {
        // `go test` runs vet, which rejects a bare `x == 1 && x == 2`.
        if mutation == Mutation::Logic { format!("!!({text})") } else { text.to_owned() }
    }

    fn swap_expression(&self, source: &Source, node: Node, mutated: &str, mutation: Mutation) -> Option<Wrap> {
        if matches!(mutation, Mutation::Arithmetic | Mutation::Number) {
            return self.swap_in_statement(source, node, mutated);
        }
        // A comparison is untyped, and so also fits a type that is defined as `bool`.
        let probe = probe(source);
        let before = format!("(\n{probe} == true && ({mutated}) || {probe} == false &&\n(");
        Some(Wrap::around(node, before, "))"))
    }

    fn swap_statement(&self, source: &Source, statement: Node, mutated: &str) -> Option<Wrap> {
        let before = format!("\nif {} {{ {mutated} }} else {{\n", probe(source));
        Some(Wrap::around(statement, before, "}"))
    }

    fn runtime(&self, source: &Source, dir: &str, _: &[usize]) -> Runtime {
        let clause = parts(source.tree.root_node()).into_iter().find(|it| is(*it, "package_clause"));
        let (start, end) = clause.map_or((0, 0), |it| (it.start_byte(), it.end_byte()));
        let imports = IMPORTS.map(|name| format!("{PREFIX}{name} \"{name}\"")).join("; ");
        // Linters pass over a file that says this before its package clause.
        let generated = "// Code generated by alfred. DO NOT EDIT.\n".to_owned();
        let footer = include_str!("runtime.go.in")
            .replace("@NAME@", &runtime_name(source, PREFIX))
            .replace("@DIR@", &bytes_literal(dir));
        Runtime { headers: vec![(start, generated), (end, format!("\nimport ({imports})"))], footer }
    }
}
