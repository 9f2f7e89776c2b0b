//! The constants that fit a Python function: by its annotation, or else by what it returns.

use tree_sitter::Node;

use crate::lang::{Source};
use crate::lang::alter::nodes::{is, lists, parts, unbracketed};
use crate::lang::alter::type_text::{Written, by_parts, empty_and_full, split, values};

/// How many names and operands are followed to learn a type.
const DEPTH_LIMIT: usize = 6;

/// Whether a function yields.
pub fn is_generator(source: &Source, function: Node) -> bool {
    source.own_nodes(function).into_iter().any(|node| is(node, "yield"))
}

/// The values to return. An empty one is a bare `return`.
pub fn of(source: &Source, function: Node) -> Vec<String> {
    let annotation = source.field(function, "return_type");
    if lists("NoReturn Never", Written::read(annotation).name) {
        return Vec::new();
    }
    let returned = source.returned(function);
    let given: Vec<Node> = returned.iter().flatten().copied().filter(|it| !is(*it, "none")).collect();
    if is_generator(source, function) || given.is_empty() || annotation == "None" {
        // To return nothing is all that `return None` does already.
        let is_idle = source.own_nodes(function).len() <= 3 && !returned.is_empty();
        return if is_idle { Vec::new() } else { values([""]) };
    }
    if given.iter().all(|value| source.text_of(*value) == "self") {
        return values(["self"]);
    }
    if let Some(declared) = of_type(annotation) {
        return declared;
    }
    let inferred = given.iter().find_map(|value| of_value(source, function, *value, 0));
    let inferred = inferred.unwrap_or_else(unknown);
    if given.len() < returned.len() {
        return empty_and_full("None", &inferred, str::to_owned);
    }
    inferred
}

/// Not `None`, since that is what the weakest tests do notice.
fn unknown() -> Vec<String> {
    values(["0", "1"])
}

fn of_type(text: &str) -> Option<Vec<String>> {
    let text = text.trim().trim_matches(['"', '\'']);
    let written = Written::read(text);
    let choices = match written.name {
        _ if split(text, '|').len() > 1 => split(text, '|'),
        "Union" => written.arguments.clone(),
        "Optional" => vec![written.first(), "None"],
        _ => return of_plain_type(&written),
    };
    let some = choices.iter().filter(|it| **it != "None").find_map(|it| of_type(it));
    if choices.contains(&"None") {
        return Some(empty_and_full("None", &some.unwrap_or_else(unknown), str::to_owned));
    }
    some
}

fn of_plain_type(written: &Written) -> Option<Vec<String>> {
    let or_unknown = |text: &str| of_type(text).unwrap_or_else(unknown);
    let holding = |empty, full: fn(&str) -> String| match of_type(written.first()) {
        Some(element) => empty_and_full(empty, &element, full),
        None => values([empty]),
    };
    Some(match written.name {
        "bool" | "TypeGuard" | "TypeIs" => values(["False", "True"]),
        "int" => values(["0", "1"]),
        "float" => values(["0.0", "1.0"]),
        "str" | "LiteralString" => values(["\"\"", "\"xyzzy\""]),
        "bytes" => values(["b\"\"", "b\"xyzzy\""]),
        "Annotated" | "Final" => return of_type(written.first()),
        "list" | "List" | "Sequence" | "MutableSequence" | "Iterable" | "Collection" => {
            holding("[]", |it| format!("[{it}]"))
        }
        "Iterator" => holding("iter([])", |it| format!("iter([{it}])")),
        "set" | "Set" | "AbstractSet" => values(["set()"]),
        "frozenset" | "FrozenSet" => values(["frozenset()"]),
        "dict" | "Dict" | "Mapping" | "MutableMapping" => values(["{}"]),
        "tuple" | "Tuple" if written.arguments.len() < 2 || written.arguments[1] == "..." => {
            holding("()", |it| format!("({it},)"))
        }
        "tuple" | "Tuple" => tuples(&Vec::from_iter(written.arguments.iter().map(|it| or_unknown(it)))),
        _ => return None,
    })
}

fn tuples(parts: &[Vec<String>]) -> Vec<String> {
    by_parts(parts).iter().map(|inside| format!("({inside})")).collect()
}

fn of_value(source: &Source, function: Node, value: Node, depth: usize) -> Option<Vec<String>> {
    if depth > DEPTH_LIMIT {
        return None;
    }
    let value = unbracketed(value);
    let inner = |node: Node| of_value(source, function, node, depth + 1);
    let name = match value.kind() {
        "true" | "false" | "comparison_operator" | "not_operator" => "bool",
        "integer" => "int",
        "float" => "float",
        "string" if source.text_of(value).starts_with(['b', 'B']) => "bytes",
        "string" | "concatenated_string" => "str",
        "list" | "list_comprehension" => "list",
        "dictionary" | "dictionary_comprehension" => "dict",
        "set" | "set_comprehension" => "set",
        "generator_expression" => "Iterator",
        "tuple" | "expression_list" if parts(value).len() > 1 => {
            let each = parts(value).into_iter().map(|it| inner(it).unwrap_or_else(unknown));
            return Some(tuples(&each.collect::<Vec<_>>()));
        }
        "tuple" => "tuple",
        "binary_operator" | "boolean_operator" | "unary_operator" => {
            return parts(value).into_iter().find_map(inner);
        }
        "conditional_expression" => return parts(value).into_iter().step_by(2).find_map(inner),
        "identifier" => {
            if let Some(declared) = annotation_of(source, function, value).and_then(of_type) {
                return Some(declared);
            }
            let assigns = |it: &Node| is(*it, "assignment") && source.field(*it, "left") == source.text_of(value);
            let first = source.own_nodes(function).into_iter().find(assigns)?;
            return of_type(source.field(first, "type"))
                .or_else(|| inner(first.child_by_field_name("right")?));
        }
        "call" => result_of(source.callee(value)?),
        _ => return None,
    };
    of_type(name)
}

/// The annotation of the parameter with this name.
fn annotation_of<'a>(source: &Source<'a>, function: Node, name: Node) -> Option<&'a str> {
    let has_name =
        |it: &Node| it.named_child(0).is_some_and(|own| source.text_of(own) == source.text_of(name));
    let parameter = parts(function.child_by_field_name("parameters")?).into_iter().find(has_name)?;
    Some(source.field(parameter, "type"))
}

/// The type that a built-in function or a string's method returns.
fn result_of(callee: &str) -> &str {
    match callee.rsplit_once('.') {
        None if lists("isinstance issubclass hasattr callable any all", callee) => "bool",
        None if lists("len sum round abs ord", callee) => "int",
        None if lists("repr format chr", callee) => "str",
        None if callee == "sorted" => "list",
        None if lists("bool int float str bytes list dict set frozenset tuple", callee) => callee,
        Some((_, name)) if lists("startswith endswith isdigit isalpha exists", name) => "bool",
        Some((_, name)) if lists("join format strip lstrip rstrip lower upper title", name) => "str",
        Some((_, name)) if lists("split splitlines", name) => "list",
        _ => "",
    }
}
