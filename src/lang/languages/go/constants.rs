//! The constants that fit a Go function, by its results.

use tree_sitter::Node;

use crate::lang::alter::nodes::{is, lists, parts};
use crate::lang::alter::type_text::{by_parts, empty_and_full, values};
use crate::lang::{Source, words};

/// The built-in numbers.
pub const NUMBERS: &str = "int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr \
                           byte rune float32 float64 time.Duration";

/// The values to return. An empty one is a bare `return`.
pub fn of(source: &Source, function: Node) -> Vec<String> {
    let Some(result) = function.child_by_field_name("result") else { return values([""]) };
    let lists = ["receiver", "parameters", "result"].map(|it| function.child_by_field_name(it));
    let declarations = lists.into_iter().flatten().filter(|it| is(*it, "parameter_list")).flat_map(parts);
    let variables: Vec<&str> = declarations.flat_map(|it| names(source, it)).collect();
    if !is(result, "parameter_list") {
        return of_type(source, result, &variables);
    }
    let mut each = Vec::new();
    for declaration in parts(result) {
        let declared = declaration.child_by_field_name("type").unwrap_or(declaration);
        let count = names(source, declaration).len().max(1);
        each.extend(std::iter::repeat_n(of_type(source, declared, &variables), count));
    }
    by_parts(&each)
}

fn names<'a>(source: &Source<'a>, declaration: Node) -> Vec<&'a str> {
    let mut cursor = declaration.walk();
    declaration.children_by_field_name("name", &mut cursor).map(|it| source.text_of(it)).collect()
}

fn of_type(source: &Source, declared: Node, variables: &[&str]) -> Vec<String> {
    let text = source.text_of(declared);
    match text {
        "bool" => values(["false", "true"]),
        "string" => values(["\"\"", "\"xyzzy\""]),
        "error" | "any" => values(["nil"]),
        _ if lists(NUMBERS, text) => values(["0", "1"]),
        _ if is(declared, "slice_type") => {
            let element = source.field(declared, "element");
            let known = match declared.child_by_field_name("element") {
                Some(node) if lists("bool string", element) || (lists(NUMBERS, element) && !element.contains('.')) => {
                    of_type(source, node, variables)
                }
                _ => Vec::new(),
            };
            empty_and_full("nil", &known, |value| format!("{text}{{{value}}}"))
        }
        _ if is(declared, "pointer_type map_type channel_type function_type interface_type") => {
            values(["nil"])
        }
        // A variable may hide `new`, or the type's own name.
        _ if variables.iter().any(|name| *name == "new" || words(text).contains(name)) => Vec::new(),
        _ => vec![format!("*new({text})")],
    }
}
