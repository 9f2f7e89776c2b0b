//! The constants that fit a Rust function, by its return type.

use tree_sitter::Node;

use crate::lang::alter::nodes::{lists, parts};
use crate::lang::alter::type_text::{Written, by_parts, split};
use crate::lang::{Source, words};

/// Stands in a value for the default of a type that may have none.
pub const DEFAULT: &str = "Default::default()";

/// The primitive numbers.
pub const NUMBERS: &str = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64";

/// One value to return.
#[derive(Clone)]
pub struct Value {
    pub code: String,
    /// The type that [`DEFAULT`] has in the code, if it is there.
    pub default_of: Option<String>,
}

/// The values to return. An empty one is a bare `return`.
pub fn of(source: &Source, function: Node) -> Vec<Value> {
    let declared = source.field(function, "return_type");
    if declared.is_empty() || declared == "()" {
        return certain(&[""]);
    }
    let mut values = of_type(declared);
    let takes_nothing = function.child_by_field_name("parameters").is_none_or(|it| parts(it).is_empty());
    // These are what the default is, or is made by.
    if takes_nothing && lists("default new empty", source.field(function, "name")) {
        values.retain(|value| value.default_of.is_none());
    }
    values
}

fn certain(codes: &[&str]) -> Vec<Value> {
    codes.iter().map(|code| Value { code: (*code).to_owned(), default_of: None }).collect()
}

fn inside(before: &str, value: &Value, after: &str) -> Value {
    Value { code: format!("{before}{}{after}", value.code), ..value.clone() }
}

fn of_type(text: &str) -> Vec<Value> {
    if let Some(target) = text.strip_prefix('&') {
        let target = target.trim_start();
        let has_lifetime = target.starts_with('\'');
        let target = if has_lifetime { target.split_once(' ').map_or("", |it| it.1) } else { target };
        return match target.trim() {
            "str" => certain(&["\"\"", "\"xyzzy\""]),
            "[u8]" => certain(&["b\"\"", "b\"xyzzy\""]),
            slice if slice.starts_with('[') && !slice.contains(';') => certain(&["&[]"]),
            _ => Vec::new(),
        };
    }
    if let Some(list) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
        return of_tuple(text, &split(list, ','));
    }
    let written = Written::read(text);
    let first = written.arguments.iter().find(|it| !it.starts_with('\'')).copied();
    match (written.name, first) {
        ("bool", None) => certain(&["false", "true"]),
        ("f32" | "f64", None) => certain(&["0.0", "1.0"]),
        (name, None) if lists(NUMBERS, name) => certain(&["0", "1"]),
        ("char", None) => certain(&["' '", "'x'"]),
        ("String" | "PathBuf", None) | ("Cow" | "Box" | "Rc" | "Arc", Some("str")) => {
            certain(&["\"\".into()", "\"xyzzy\".into()"])
        }
        ("Option", Some(inner)) => {
            let some = of_type(inner).pop().map(|value| inside("Some(", &value, ")"));
            certain(&["None"]).into_iter().chain(some).collect()
        }
        ("Result", Some(inner)) => of_type(inner).iter().map(|it| inside("Ok(", it, ")")).collect(),
        ("Result", None) if text.ends_with("fmt::Result") => certain(&["Ok(())"]),
        ("Vec", Some(inner)) if written.arguments.len() == 1 => {
            let one = of_type(inner).pop().map(|value| inside("[", &value, "].into()"));
            certain(&["[].into()"]).into_iter().chain(one).collect()
        }
        _ => default_of(text),
    }
}

fn of_tuple(text: &str, types: &[&str]) -> Vec<Value> {
    if types.is_empty() {
        return certain(&["()"]);
    }
    let sure = |part: &&str| {
        let values = of_type(part).into_iter().filter(|value| value.default_of.is_none());
        values.map(|value| value.code).collect::<Vec<_>>()
    };
    let tuples = by_parts(&types.iter().map(sure).collect::<Vec<_>>());
    if tuples.is_empty() || types.len() == 1 {
        return default_of(text);
    }
    tuples.iter().map(|list| Value { code: format!("({list})"), default_of: None }).collect()
}

/// Nothing for a type that cannot be named in an expression.
fn default_of(text: &str) -> Vec<Value> {
    if words(text).contains("impl") || text.contains('!') {
        return Vec::new();
    }
    vec![Value { code: DEFAULT.to_owned(), default_of: Some(text.to_owned()) }]
}
