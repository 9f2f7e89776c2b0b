//! Ruby, with minitest, test-unit and RSpec.

use tree_sitter::Node;

use crate::lang::{Source};
use crate::lang::alter::dialect::{CRASH_MESSAGE, Constant, Dialect, ID, Kinds, Mutation, Runtime, Wrap, octal_literal};
use crate::lang::alter::nodes::{body_of, holds, is, lists, parts, unbracketed};
use crate::lang::language::{Compiled, Language, Role};

/// Ruby.
pub static RUBY: Language = Language {
    extensions: "rb",
    grammar: || tree_sitter_ruby::LANGUAGE.into(),
    roles: &[
        (Role::Function, "method singleton_method"),
        (Role::Scope, "class module"),
        (Role::Nest, "if unless while until for case case_match"),
        (
            Role::Branch,
            "'if 'unless 'elsif 'while 'until 'for 'when 'rescue 'and 'or '&& '|| conditional in_clause",
        ),
        (Role::Block, "body_statement block_body then else do"),
        (Role::Chain, "call"),
        (Role::Comment, "comment"),
        (Role::Text, "string heredoc_body"),
    ],
    query: &[QUERY],
    marks_inline_test: |_| false,
    dialect: &Ruby,
    compiled: Compiled::later(),
};

const QUERY: &str = r#"
(method name: (identifier) @_name body: (_) (#match? @_name "^test_")) @test
(method name: (identifier) @name !body "end" @body (#match? @name "^test_")) @test
(call !receiver
  method: (identifier) @_name
  arguments: (argument_list . (string) @name)
  block: (_) @body
  (#match? @_name "^([xf]?(it|specify|example|scenario)|test)$")) @test
(call !receiver method: (identifier) @name !arguments block: (_) @body (#match? @name "^(it|specify|example)$")) @test

(call method: (identifier) @_name (#match? @_name "^(assert|refute|must_|wont_)")) @assertion
(call receiver: (_) method: (identifier) @_name (#match? @_name "^(to|not_to|to_not)$")) @assertion
(call method: (identifier) @_name arguments: (_) (#match? @_name "^(should(_not)?|verify)$")) @assertion
(binary left: (call method: (identifier) @_name) (#match? @_name "^should(_not)?$")) @assertion
(call receiver: (call method: (identifier) @_name) (#match? @_name "^should(_not)?$")) @assertion
(call !receiver method: (identifier) @_name (#eq? @_name "flunk")) @failure

(call !receiver
  method: (identifier) @skip
  (#match? @skip "^(skip|pending|omit|x(it|specify|example|scenario|describe|context))$"))
([(body_statement (identifier) @skip) (block_body (identifier) @skip) (then (identifier) @skip)
  (if_modifier body: (identifier) @skip) (unless_modifier body: (identifier) @skip)]
  (#match? @skip "^(skip|pending)$"))
(call
  arguments: (argument_list . (_) [(simple_symbol) (pair)] @skip)
  block: (_)
  (#match? @skip "^(:(skip|pending)$|(skip|pending): *(true|[\"'])|if: *false$|unless: *true$)"))
(call !receiver method: (identifier) @only (#match? @only "^f(it|specify|describe|context)$"))
(call
  arguments: (argument_list . (_) [(simple_symbol) (pair)] @only)
  block: (_)
  (#match? @only "^(:focus|focus: *true)$"))

(call method: (identifier) @table block: (_) (#match? @table "^(each|times$)"))
(for) @table
([(if condition: (_) @_condition) (if_modifier condition: (_) @_condition)] @guard
  (#match? @_condition "^(false|nil)($| &&)"))
(rescue exceptions: (_) @_name (#match? @_name "^Exception|Assertion|ExpectationNotMet")) @guard
[(return) (next)] @return

(call
  method: (identifier) @_name
  arguments: (argument_list . (string) @item)
  (#match? @_name "^require(_relative)?$")) @import

(method name: (_) @definition)
(singleton_method name: (_) @definition)
(class name: (_) @definition)
(module name: (_) @definition)
(assignment left: (constant) @definition)
"#;

/// Its probes add no line feed, since one would land in a heredoc that begins on that line.
struct Ruby;

fn probe() -> String {
    format!("$alfred_on.call({ID})")
}

/// The brackets are for a method without `end`, whose body is one expression.
fn first_in(function: Node, statement: &str) -> Wrap {
    let (body, text) = (body_of(function), format!("{statement} if {}; ", probe()));
    if is(body, "body_statement") {
        return Wrap::inside(function, body.start_byte(), text);
    }
    Wrap::around(body, format!("({text}"), ")")
}

/// The values of the kind that an expression has, where its looks tell.
fn values_like(source: &Source, value: Node) -> Option<&'static [&'static str]> {
    let value = unbracketed(value);
    let (method, operator) = (source.field(value, "method"), source.field(value, "operator"));
    match value.kind() {
        "true" | "false" => Some(&["false", "true"]),
        _ if method.ends_with('?') || lists("== != < <= > >= !", operator) => {
            Some(&["false", "true"])
        }
        "string" | "heredoc_beginning" => Some(&["\"\"", "\"xyzzy\""]),
        "call" if lists("to_s join strip upcase downcase gsub sub format", method) => {
            Some(&["\"\"", "\"xyzzy\""])
        }
        "array" => Some(&["[]"]),
        "call" if lists("to_a map flat_map select reject sort sort_by split", method) => {
            Some(&["[]"])
        }
        "hash" => Some(&["{}"]),
        "self" => Some(&["self"]),
        "binary" | "return" | "argument_list" => {
            parts(value).into_iter().find_map(|it| values_like(source, it))
        }
        _ => None,
    }
}

impl Dialect for Ruby {
    fn kinds(&self) -> &'static Kinds {
        &Kinds {
            incidental: "to_s inspect pretty_print",
            frozen: "in_clause.pattern test_pattern match_pattern",
            operations: "binary",
            assignments: "operator_assignment",
            branches: "if unless elsif if_modifier unless_modifier conditional",
            booleans: "true false",
            numbers: "integer float",
            literal_holders: "body_statement assignment argument_list binary pair conditional",
        }
    }

    fn takes_probes(&self, _: &Source, function: Option<Node>) -> bool {
        function.is_some_and(|function| !function.has_error())
    }

    fn crash(&self, _: &Source, function: Node) -> Wrap {
        first_in(function, &format!("::Kernel.raise(\"{CRASH_MESSAGE}\")"))
    }

    fn constants(&self, source: &Source, function: Node) -> Vec<Constant> {
        let name = source.field(function, "name");
        let mut statements = source.statements(body_of(function)).into_iter();
        let last = statements.rfind(|it| !is(*it, "rescue else ensure"));
        let values: &[&str] = if name.ends_with('?') {
            &["false", "true"]
        } else if name == "initialize" || crate::regex!(r"[\w\]]=$").is_match(name) {
            &[""]
        } else {
            // Not `nil`, since that is what the weakest tests do notice.
            last.and_then(|it| values_like(source, it)).unwrap_or(&["0", "1"])
        };
        Constant::each(values, |it| first_in(function, it))
    }

    fn allows(&self, _: &Source, node: Node, _: Mutation) -> bool {
        // A copy would take the heredoc's text away, and a jump has no value to choose between.
        !holds(node, "heredoc_beginning heredoc_body return next break retry redo")
    }

    fn swap_expression(&self, _: &Source, node: Node, mutated: &str, _: Mutation) -> Option<Wrap> {
        Some(Wrap::around(node, format!("({} ? ({mutated}) : (", probe()), "))"))
    }

    fn swap_statement(&self, _: &Source, statement: Node, mutated: &str) -> Option<Wrap> {
        Some(Wrap::around(statement, format!("if {} then {mutated} else ", probe()), " end"))
    }

    fn runtime(&self, source: &Source, dir: &str, _: &[usize]) -> Runtime {
        // A magic comment counts only before all code.
        let offset = parts(source.tree.root_node()).first().map_or(0, Node::start_byte);
        let code = include_str!("ruby/runtime.rb.in").replace("@DIR@", &octal_literal(dir));
        let headers = vec![(offset, format!("\n# rubocop:disable all\n{code}"))];
        Runtime { headers, footer: String::new() }
    }
}
