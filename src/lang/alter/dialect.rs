//! What alfred must be told about a language to alter code in it.

use std::ops::Range;

use tree_sitter::Node;

use crate::lang::Source;

/// Stands for an alteration's id, which is given only when the file is instrumented.
pub const ID: &str = "\0";

/// What a crash says.
pub const CRASH_MESSAGE: &str = "knocked out by alfred";

/// Text to put around some bytes of the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Wrap {
    pub bytes: Range<usize>,
    /// Whatever stands between its first and last line feed is the alteration's own lines.
    pub before: String,
    pub after: &'static str,
}

impl Wrap {
    /// Text on both sides of a node.
    pub fn around(node: Node, before: String, after: &'static str) -> Self {
        Self { bytes: node.byte_range(), before, after }
    }

    /// `probe ? mutated : expression`, as C and the languages that follow it write that.
    pub fn choice(expression: Node, probe: &str, mutated: &str) -> Self {
        Self::around(expression, format!("(\n{probe} ? ({mutated}) :\n("), "))")
    }

    /// Text at an offset inside a node, ahead of all that follows in that node.
    pub fn inside(node: Node, offset: usize, text: String) -> Self {
        Self { bytes: offset..node.end_byte(), before: text, after: "" }
    }
}

/// A function's body replaced by a constant.
pub struct Constant {
    /// As it would stand after `return`; empty for a function that returns nothing.
    pub value: String,
    pub wrap: Wrap,
}

impl Constant {
    /// One for each value. `first_in` runs a statement first in the function.
    pub fn each(values: &[impl ToString], first_in: impl Fn(&str) -> Wrap) -> Vec<Self> {
        let values = values.iter().map(ToString::to_string);
        values.map(|value| Self { wrap: first_in(&format!("return {value}")), value }).collect()
    }
}

/// What a mutant does, with the most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mutation {
    Comparison,
    Logic,
    Arithmetic,
    Negation,
    Boolean,
    Number,
    DroppedCall,
}

/// What a file needs so that its probes work.
pub struct Runtime {
    /// Comments, imports and the like, each with the offset at which it goes.
    pub headers: Vec<(usize, String)>,
    /// What goes after the file's end.
    pub footer: String,
}

/// Kinds of node, and names, each list separated by spaces.
pub struct Kinds {
    /// Functions that nobody expects a test for, by name.
    pub incidental: &'static str,
    /// No mutant goes inside these. `kind.field` means only that field of the node.
    pub frozen: &'static str,
    /// Those with an operator between two operands.
    pub operations: &'static str,
    /// Those that may have an operator such as `+=`.
    pub assignments: &'static str,
    /// Those whose condition may be negated. No loops, since a mutant that hangs costs a timeout.
    pub branches: &'static str,
    pub booleans: &'static str,
    pub numbers: &'static str,
    /// A literal is changed only as a child of these, since elsewhere it may have to be constant.
    pub literal_holders: &'static str,
}

/// How probes are written in one language.
pub trait Dialect: Sync {
    /// The language's tables.
    fn kinds(&self) -> &'static Kinds;

    /// Whether a function is only a declaration, although it has a body.
    fn is_declaration(&self, _source: &Source, _function: Node) -> bool {
        false
    }

    /// Whether a function only gives a scope to those inside it.
    fn is_wrapper(&self, _source: &Source, _function: Node) -> bool {
        false
    }

    /// Whether a probe can stand in this function, or, given none, outside all functions.
    fn takes_probes(&self, _source: &Source, function: Option<Node>) -> bool {
        function.is_some()
    }

    /// What must stand around a function before any probe is put into it.
    fn frame(&self, _source: &Source, _function: Node) -> Option<Wrap> {
        None
    }

    /// Makes a function crash.
    fn crash(&self, source: &Source, function: Node) -> Wrap;

    /// Makes a function return each of the constants that fit it, the emptiest first.
    fn constants(&self, source: &Source, function: Node) -> Vec<Constant>;

    /// Whether this mutation of this node can be trusted to compile.
    fn allows(&self, _source: &Source, _node: Node, _mutation: Mutation) -> bool {
        true
    }

    /// The left operand of a swapped operator, as it is written in the mutant.
    fn left_operand(&self, text: &str, _mutation: Mutation) -> String {
        text.to_owned()
    }

    /// The opposite of a condition.
    fn negated(&self, condition: &str) -> String {
        format!("!({condition})")
    }

    /// Evaluates `mutated` in place of an expression.
    fn swap_expression(
        &self,
        source: &Source,
        expression: Node,
        mutated: &str,
        mutation: Mutation,
    ) -> Option<Wrap>;

    /// Runs `mutated`, which may be empty, in place of a statement of a block.
    fn swap_statement(&self, source: &Source, statement: Node, mutated: &str) -> Option<Wrap>;

    /// Evaluates a probe before a statement of a block, and does nothing else.
    fn mark_statement(&self, source: &Source, statement: Node) -> Option<Wrap> {
        let Wrap { bytes, before, after } = self.swap_statement(source, statement, "")?;
        Some(Wrap { bytes, before: format!("{before}{after}\n"), after: "" })
    }

    /// The same before an expression.
    fn mark_expression(&self, _source: &Source, _expression: Node) -> Option<Wrap> {
        None
    }

    /// The code behind the probes with these ids, which keep their files in `dir`.
    fn runtime(&self, source: &Source, dir: &str, ids: &[usize]) -> Runtime;
}

/// A name for a file's runtime that no other file of its package has.
pub fn runtime_name(source: &Source, prefix: &str) -> String {
    format!("{prefix}{:08x}", crate::model::text::quick_hash(source.path) as u32)
}

/// A string literal of ASCII, as JavaScript and Java read it.
pub fn utf16_literal(text: &str) -> String {
    let escaped = text.encode_utf16().map(|unit| match u8::try_from(unit) {
        // Java reads `\u` escapes before it looks for the string's end.
        Ok(b'\n') => "\\n".to_owned(),
        Ok(b'\r') => "\\r".to_owned(),
        Ok(byte @ (b'"' | b'\\')) => format!("\\{}", char::from(byte)),
        Ok(byte @ b' '..=b'~') => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// A string literal of ASCII in which nothing is interpolated, as C, Ruby and PHP read it.
pub fn octal_literal(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/._-".contains(&byte) => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// A string literal of ASCII, as Go reads it, and Python after a `b`.
pub fn bytes_literal(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\x{byte:02x}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
