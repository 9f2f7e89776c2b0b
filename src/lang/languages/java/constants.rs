//! The constants that fit a Java method, by its return type.

use tree_sitter::Node;

use crate::lang::{Source};
use crate::lang::alter::nodes::{body_of, has_token, is, parts};
use crate::lang::alter::type_text::{Written, empty_and_full, values};

/// The values to return. An empty one is a bare `return`.
pub fn of(source: &Source, function: Node) -> Vec<String> {
    if !is(function, "method_declaration") {
        return if may_return_early(source, function) { values([""]) } else { Vec::new() };
    }
    let declared = source.field(function, "type");
    if declared == "void" {
        return values([""]);
    }
    let returned = source.returned(function);
    if !returned.is_empty() && returned.iter().all(|it| it.is_some_and(|value| is(value, "this"))) {
        return values(["this"]);
    }
    // `int table()[]` returns an array.
    if function.child_by_field_name("dimensions").is_some() {
        return values(["null"]);
    }
    of_type(source, declared).unwrap_or_else(|| values(["null"]))
}

/// A constructor must have something to skip, and no final field to assign.
fn may_return_early(source: &Source, constructor: Node) -> bool {
    let is_blank_final = |member: Node| {
        let has = |word| parts(member).first().is_some_and(|modifiers| has_token(*modifiers, word));
        let is_blank = |it: &Node| is(*it, "variable_declarator") && it.child_by_field_name("value").is_none();
        is(member, "field_declaration") && has("final") && !has("static") && parts(member).iter().any(is_blank)
    };
    let Some(class) = constructor.parent() else { return false };
    let last = source.statements(body_of(constructor)).pop();
    last.is_some_and(|it| !is(it, "explicit_constructor_invocation"))
        && !class.parent().is_some_and(|it| is(it, "record_declaration"))
        && !parts(class).into_iter().any(is_blank_final)
}

fn of_type(source: &Source, text: &str) -> Option<Vec<String>> {
    if let Some(element) = text.strip_suffix("[]") {
        let is_plain = !element.contains(['<', '[']);
        let known = of_type(source, element).filter(|_| is_plain)?;
        let empty = format!("new {element}[0]");
        return Some(empty_and_full(&empty, &known, |it| format!("new {text} {{{it}}}")));
    }
    let written = Written::read(text);
    let name = written.name;
    // A project may have a `List` of its own.
    let is_standard = [name, "*"].iter().any(|it| source.text.contains(&format!("import java.util.{it};")))
        || text.starts_with("java.util.");
    let holding = |empty: &str, full: &str| {
        // Within a call, an `int` does not narrow.
        let is_narrow = ["Byte", "Short"].contains(&written.first());
        let element = of_type(source, written.first()).filter(|_| !is_narrow).unwrap_or_default();
        let empty = format!("java.util.{empty}()");
        empty_and_full(&empty, &element, |it| format!("java.util.{full}({it})"))
    };
    Some(match name {
        "boolean" | "Boolean" => values(["false", "true"]),
        "int" | "Integer" | "short" | "Short" | "byte" | "Byte" => values(["0", "1"]),
        "long" | "Long" => values(["0L", "1L"]),
        "float" | "Float" => values(["0f", "1f"]),
        "double" | "Double" => values(["0.0", "1.0"]),
        "char" | "Character" => values(["' '", "'x'"]),
        "String" | "CharSequence" => values(["\"\"", "\"xyzzy\""]),
        _ if !is_standard => return None,
        "List" | "Collection" => holding("Collections.emptyList", "Collections.singletonList"),
        "Set" => holding("Collections.emptySet", "Collections.singleton"),
        "Optional" => holding("Optional.empty", "Optional.of"),
        "Map" => values(["java.util.Collections.emptyMap()"]),
        _ => return None,
    })
}
