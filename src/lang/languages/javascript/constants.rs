//! The constants that fit a JavaScript or TypeScript function: by its type, or by what it returns.

use tree_sitter::Node;

use crate::lang::{Source};
use crate::lang::alter::nodes::{body_of, has_token, is, lists, parts, unbracketed};
use crate::lang::alter::type_text::{Written, by_parts, empty_and_full, split, values};

/// How many names and operands are followed to learn a type.
const DEPTH_LIMIT: usize = 6;

/// The values to return. An empty one is a bare `return`.
pub fn of(source: &Source, function: Node) -> Vec<String> {
    let declared = source.field(function, "return_type").trim_start_matches(':').trim();
    if declared == "never" {
        return Vec::new();
    }
    if has_token(function, "*") || declared.starts_with("asserts ") {
        return values([""]);
    }
    let written = Written::read(declared);
    if written.name != "Promise" {
        return of_result(source, function, declared);
    }
    let inner = of_result(source, function, written.first());
    if has_token(function, "async") {
        return inner;
    }
    inner.iter().map(|value| format!("Promise.resolve({value})")).collect()
}

fn of_result(source: &Source, function: Node, declared: &str) -> Vec<String> {
    let body = body_of(function);
    let returned =
        if is(body, "statement_block") { source.returned(function) } else { vec![Some(body)] };
    let given: Vec<Node> = returned.iter().flatten().copied().collect();
    if given.is_empty() || lists("void undefined", declared) {
        return values([""]);
    }
    if given.iter().all(|value| is(*value, "this")) {
        return values(["this"]);
    }
    if let Some(declared) = of_type(declared) {
        return declared;
    }
    let inferred = given.iter().find_map(|value| of_value(source, function, *value, 0));
    let inferred = inferred.unwrap_or_else(unknown);
    match given.iter().find(|value| is(**value, "null undefined")) {
        Some(none) => empty_and_full(none.kind(), &inferred, str::to_owned),
        None => inferred,
    }
}

/// Not `undefined`, since that is what the weakest tests do notice.
fn unknown() -> Vec<String> {
    values(["0", "1"])
}

fn of_type(text: &str) -> Option<Vec<String>> {
    let text = text.trim().trim_start_matches("readonly ");
    if split(text, ' ').get(1) == Some(&"is") {
        return of_type("boolean");
    }
    if split(text, ' ').contains(&"=>") {
        return None;
    }
    let choices = split(text, '|');
    if choices.len() > 1 {
        let some = choices.iter().find_map(|choice| of_type(choice));
        return match choices.iter().find(|choice| lists("null undefined", choice)) {
            Some(none) => Some(empty_and_full(none, &some.unwrap_or_else(unknown), str::to_owned)),
            None => some,
        };
    }
    let array = |element: &str| {
        empty_and_full("[]", &of_type(element).unwrap_or_default(), |it| format!("[{it}]"))
    };
    if let Some(element) = text.strip_suffix("[]") {
        return Some(array(element));
    }
    if let Some(inside) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        let each = split(inside, ',').into_iter().map(|it| of_type(it).unwrap_or_else(unknown));
        let tuples = by_parts(&each.collect::<Vec<_>>());
        return Some(tuples.iter().map(|inside| format!("[{inside}]")).collect());
    }
    let written = Written::read(text);
    Some(match written.name {
        "boolean" => values(["false", "true"]),
        "number" => values(["0", "1"]),
        "bigint" => values(["BigInt(0)", "BigInt(1)"]),
        "string" => values(["\"\"", "\"xyzzy\""]),
        "Array" | "ReadonlyArray" | "Iterable" => array(written.first()),
        "Set" | "ReadonlySet" => values(["new Set()"]),
        "Map" | "ReadonlyMap" => values(["new Map()"]),
        "Record" | "object" => values(["{}"]),
        _ if text.starts_with('{') => values(["{}"]),
        _ => return None,
    })
}

fn of_value(source: &Source, function: Node, value: Node, depth: usize) -> Option<Vec<String>> {
    if depth > DEPTH_LIMIT {
        return None;
    }
    let value = unbracketed(value);
    let inner = |node: Node| of_value(source, function, node, depth + 1);
    let operator = source.field(value, "operator");
    let name = match value.kind() {
        "true" | "false" => "boolean",
        "number" => "number",
        "string" | "template_string" => "string",
        "array" => "Array",
        "object" => "object",
        _ if lists("! < <= > >= == != === !== in instanceof", operator) => "boolean",
        _ if lists("- * / % **", operator) => "number",
        "binary_expression" if operator == "+" => {
            let each: Vec<_> = parts(value).into_iter().filter_map(inner).collect();
            let text = of_type("string")?;
            return if each.contains(&text) { Some(text) } else { each.into_iter().next() };
        }
        "binary_expression" => return parts(value).into_iter().rev().find_map(inner),
        "ternary_expression" => return parts(value).into_iter().skip(1).find_map(inner),
        "identifier" => {
            let declares = |it: &Node| {
                is(*it, "variable_declarator") && source.field(*it, "name") == source.text_of(value)
            };
            let first = source.own_nodes(function).into_iter().find(declares)?;
            return of_type(source.field(first, "type").trim_start_matches(':'))
                .or_else(|| inner(first.child_by_field_name("value")?));
        }
        "new_expression" => source.callee(value)?,
        "call_expression" => result_of(source.callee(value)?.rsplit('.').next()?),
        _ => return None,
    };
    of_type(name)
}

/// The type that a built-in function or method returns.
fn result_of(name: &str) -> &'static str {
    let table = [
        ("Boolean includes startsWith endsWith some every test has isArray", "boolean"),
        ("String join trim toString toLowerCase toUpperCase toFixed stringify replace", "string"),
        ("map filter flatMap split", "Array"),
    ];
    table.iter().find(|(names, _)| lists(names, name)).map_or("", |row| row.1)
}
