//! How probes are written in Python.

use tree_sitter::Node;

use super::constants;
use crate::lang::{Source};
use crate::lang::alter::dialect::{CRASH_MESSAGE, Constant, Dialect, ID, Kinds, Mutation, Runtime, Wrap, bytes_literal};
use crate::lang::alter::nodes::{ancestors, body_of, is, is_bare_string, parts};

/// Python.
pub struct Python;

const SILENCERS: &str =
    "# ruff: noqa\n# flake8: noqa\n# pylint: skip-file\n# mypy: ignore-errors\n# isort: skip_file\n# fmt: off\n";

/// Conditions on these are for type checkers, or tell where the code runs.
const SETTINGS: [&str; 4] = ["TYPE_CHECKING", "__name__", "sys.version_info", "sys.platform"];

/// The decorators of a function, each without its arguments.
pub fn decorators<'a>(source: &Source<'a>, function: Node) -> Vec<&'a str> {
    let Some(whole) = function.parent().filter(|it| is(*it, "decorated_definition")) else {
        return Vec::new();
    };
    let written = parts(whole).into_iter().filter(|part| is(*part, "decorator"));
    written.filter_map(|it| source.text_of(it).split(['(', '#']).next()).map(str::trim).collect()
}

/// The indentation of a function's body, or one for it if it shares the line of its `def`.
fn indentation(source: &Source, function: Node) -> String {
    let first = parts(body_of(function)).first().map_or(0, Node::start_byte);
    match source.indentation(first) {
        Some(own) => own.to_owned(),
        None => format!("{}\t", source.indentation(function.start_byte()).unwrap_or_default()),
    }
}

/// Runs a statement first in a function, after its docstring.
fn first_in(source: &Source, function: Node, statement: &str) -> Wrap {
    let first = parts(body_of(function)).into_iter().find(|it| !is_bare_string(*it));
    let offset = first.map_or(function.end_byte(), |it| it.start_byte());
    let indent = indentation(source, function);
    let text = format!("\n{indent}if _alfred_on({ID}): {statement}  # pragma: no cover\n{indent}");
    Wrap::inside(function, offset, text)
}

impl Dialect for Python {
    fn kinds(&self) -> &'static Kinds {
        &Kinds {
            incidental: "__repr__ __str__ __rich__ __rich_repr__ _repr_html_ _repr_pretty_ main",
            frozen: "type decorator case_pattern type_alias_statement",
            operations: "binary_operator boolean_operator comparison_operator",
            assignments: "augmented_assignment",
            branches: "if_statement elif_clause conditional_expression if_clause",
            booleans: "true false",
            numbers: "integer float",
            literal_holders: "return_statement assignment augmented_assignment argument_list \
                              keyword_argument binary_operator pair slice conditional_expression \
                              expression_list",
        }
    }

    fn is_declaration(&self, source: &Source, function: Node) -> bool {
        let declares = |name: &&str| name.ends_with("overload") || name.contains("abstract");
        decorators(source, function).iter().any(declares)
    }

    fn takes_probes(&self, source: &Source, function: Option<Node>) -> bool {
        // numba, Triton and TorchScript compile the function, and know no probe.
        let compiles = |name: &&str| name.contains("jit") || name.ends_with("vectorize");
        function.is_none_or(|function| !decorators(source, function).iter().any(compiles))
    }

    fn frame(&self, source: &Source, function: Node) -> Option<Wrap> {
        let first = *parts(body_of(function)).first()?;
        // A docstring on the line of its `def` has to move down with the rest.
        if !is_bare_string(first) || source.indentation(first.start_byte()).is_some() {
            return None;
        }
        let text = format!("\n{}", indentation(source, function));
        Some(Wrap::inside(function, first.start_byte(), text))
    }

    fn crash(&self, source: &Source, function: Node) -> Wrap {
        first_in(source, function, &format!("raise _alfred_crash(\"{CRASH_MESSAGE}\")"))
    }

    fn constants(&self, source: &Source, function: Node) -> Vec<Constant> {
        // A context manager that never yields fails whatever its tests check.
        let is_manager = constants::is_generator(source, function)
            && decorators(source, function).iter().any(|it| it.ends_with("contextmanager"));
        let lead = if is_manager { "yield; " } else { "" };
        let constant = |value: String| Constant {
            wrap: first_in(source, function, format!("{lead}return {value}").trim_end()),
            value,
        };
        constants::of(source, function).into_iter().map(constant).collect()
    }

    fn allows(&self, source: &Source, node: Node, mutation: Mutation) -> bool {
        let is_setting = |it: Node| SETTINGS.iter().any(|name| source.text_of(it).contains(name));
        let is_condition =
            matches!(mutation, Mutation::Comparison | Mutation::Logic | Mutation::Negation);
        let is_type_variable =
            ancestors(node).any(|it| source.callee(it).is_some_and(|name| name.ends_with("TypeVar")));
        !(is_type_variable || (is_condition && is_setting(node)))
    }

    fn negated(&self, condition: &str) -> String {
        format!("not ({condition})")
    }

    fn swap_expression(&self, _: &Source, node: Node, mutated: &str, _: Mutation) -> Option<Wrap> {
        Some(Wrap::around(node, format!("(\n({mutated}) if _alfred_on({ID}) else\n("), "))"))
    }

    fn swap_statement(&self, source: &Source, statement: Node, mutated: &str) -> Option<Wrap> {
        let indent = source.indentation(statement.start_byte())?;
        // What follows on its line would go under the `else` with it.
        if statement.next_sibling().is_some_and(|next| is(next, ";")) {
            return None;
        }
        let mutated = if mutated.is_empty() { "pass" } else { mutated };
        let text =
            format!("\n{indent}if _alfred_on({ID}): {mutated}  # pragma: no cover\n{indent}else: ");
        Some(Wrap::around(statement, text, ""))
    }

    fn mark_statement(&self, source: &Source, statement: Node) -> Option<Wrap> {
        let text = match source.indentation(statement.start_byte()) {
            Some(indent) => format!("\n{indent}_alfred_on({ID})\n{indent}"),
            None => format!("_alfred_on({ID}); "),
        };
        // The arms of a `match` stand in a block too.
        (!is(statement, "case_clause")).then(|| Wrap::around(statement, text, ""))
    }

    fn mark_expression(&self, _: &Source, expression: Node) -> Option<Wrap> {
        Some(Wrap::around(expression, format!("(_alfred_on({ID}) or ("), "))"))
    }

    fn runtime(&self, source: &Source, dir: &str, _: &[usize]) -> Runtime {
        let top = source.after_first_lines(|line| {
            line.starts_with("#!") || (line.starts_with('#') && line.contains("coding"))
        });
        let first = parts(source.tree.root_node())
            .into_iter()
            .find(|it| !is_bare_string(*it) && !is(*it, "future_import_statement"));
        let code = include_str!("runtime.py.in").replace("@DIR@", &bytes_literal(dir));
        let offset = first.map_or(source.text.len(), |it| it.start_byte());
        let headers = vec![(top, SILENCERS.to_owned()), (offset, format!("\n{code}"))];
        Runtime { headers, footer: String::new() }
    }
}
