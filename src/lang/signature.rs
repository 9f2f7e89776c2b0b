//! What a caller must know of a function.

use tree_sitter::Node;

use super::head::Head;
use crate::regex;

/// A function's parameters, and whether it is awaited or read as a property.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// The first name in each parameter.
    pub parameters: Vec<String>,
    /// How many of them a caller must pass.
    pub required: usize,
    takes_any_number: bool,
    is_async: bool,
    is_property: bool,
}

impl Signature {
    /// `text` is that of the whole file.
    pub(super) fn of(function: Node, text: &str) -> Self {
        let list = Head::of(function).and_then(|head| head.parameters);
        let mut all: Vec<Node> =
            list.map_or(Vec::new(), |it| it.named_children(&mut it.walk()).collect());
        all.extend(function.child_by_field_name("parameter"));
        all.retain(|it| {
            !regex!("comment|separator").is_match(it.kind())
                && !["self", "cls"].contains(&&text[it.byte_range()])
        });
        let is_rest = |it: &Node| regex!(r"^\*|\.\.\.").is_match(&text[it.byte_range()]);
        let is_optional = |it: &Node| {
            regex!("default|optional|assignment").is_match(it.kind())
                || it.child_by_field_name("value").is_some()
        };
        let name =
            |it: &Node| Some(regex!(r"\w+").find(&text[it.byte_range()])?.as_str().to_owned());
        let has = |keyword| function.children(&mut function.walk()).any(|it| it.kind() == keyword);
        let around = function.parent().filter(|it| it.kind() == "decorated_definition");
        let decorators = around.map_or("", |it| &text[it.start_byte()..function.start_byte()]);
        Self {
            parameters: all.iter().filter_map(name).collect(),
            required: all.iter().filter(|it| !is_optional(it) && !is_rest(it)).count(),
            takes_any_number: all.iter().any(is_rest),
            is_async: has("async"),
            is_property: has("get") || regex!(r"@[\w.]*property\b").is_match(decorators),
        }
    }

    /// Whether every call that was written for `old` has to change.
    pub fn breaks_callers_of(&self, old: &Self) -> bool {
        let needs_more = |one: &Self, other: &Self| {
            one.required > other.parameters.len() && !other.takes_any_number
        };
        let shared = |one: &Self, other: &Self| -> Vec<String> {
            one.parameters.iter().filter(|it| other.parameters.contains(it)).cloned().collect()
        };
        shared(self, old) != shared(old, self)
            || self.is_async != old.is_async
            || self.is_property != old.is_property
            || needs_more(self, old)
            || needs_more(old, self)
    }
}

#[cfg(test)]
mod tests {
    use crate::lang::Source;
    use crate::workspace::{Content, TestSide};

    #[test]
    fn a_signature_breaks_its_callers_when_no_old_call_fits() {
        for (path, old, new, breaks) in [
            ("a.js", "function f(a)", "function f(a, b)", true),
            ("a.js", "function f(a, b)", "function f({a, b})", true),
            ("a.js", "function f(a)", "function f(a, b = 1)", false),
            ("a.js", "function f(a, b)", "function f(b, a)", true),
            ("a.js", "function f(a, b)", "function f(...all)", false),
            ("a.js", "function f({a})", "function f({a, b = 1})", false),
            ("a.js", "function f(a)", "async function f(a)", true),
            ("a.ts", "function f(a: A)", "function f(a: A, b?: B, c: C = 1)", false),
            ("a.ts", "function f(a: A)", "function f(a: A, b: B)", true),
            ("a.py", "def f(a):", "def f(a, *, b: int = 1, **rest):", false),
            ("a.py", "def f(a):", "async def f(a):", true),
            ("a.py", "def f(self):", "@property\ndef f(self):", true),
            ("a.py", "@property\ndef f(self):", "@cached_property\ndef f(self):", false),
        ] {
            let [old, new] = [old, new].map(|head| {
                let body = if path == "a.py" { "return a" } else { "{ return a }" };
                let content = Content::of(format!("{head} {body}\n").into_bytes());
                let source = Source::parse(path, &content, &TestSide::default()).unwrap();
                source.targets().remove(0).signature
            });
            assert_eq!(new.breaks_callers_of(&old), breaks, "{new:?}");
        }
    }
}
