//! PHP, with PHPUnit and Pest.

use tree_sitter::Node;

use crate::lang::{Source};
use crate::lang::alter::dialect::{CRASH_MESSAGE, Constant, Dialect, ID, Kinds, Mutation, Runtime, Wrap, octal_literal, runtime_name};
use crate::lang::alter::nodes::{body_of, holds, is, lists, parts};
use crate::lang::language::{Compiled, Language, Role};

/// PHP.
pub static PHP: Language = Language {
    extensions: "php",
    grammar: || tree_sitter_php::LANGUAGE_PHP.into(),
    roles: &[
        (Role::Function, "function_definition method_declaration anonymous_function"),
        (Role::Scope, "class_declaration interface_declaration trait_declaration enum_declaration"),
        (
            Role::Nest,
            "if_statement for_statement foreach_statement while_statement do_statement \
             switch_statement match_expression",
        ),
        (
            Role::Branch,
            "'if 'elseif 'for 'foreach 'while 'catch case_statement '&& '|| 'and 'or \
             conditional_expression match_conditional_expression",
        ),
        (Role::Block, "compound_statement colon_block"),
        (Role::Chain, "member_call_expression member_access_expression"),
        (Role::Comment, "comment"),
        (Role::Text, "string encapsed_string heredoc nowdoc text_interpolation"),
    ],
    query: &[QUERY],
    marks_inline_test: |_| false,
    dialect: &Php,
    compiled: Compiled::later(),
};

const QUERY: &str = r#"
(method_declaration name: (name) @_name (#match? @_name "^test")) @test
((comment) @test.mark (#match? @test.mark "@test\\s"))
(method_declaration attributes: (_) @_name (#match? @_name "[\\[\\\\, ]Test[\\],]")) @test
(function_call_expression
  function: (name) @_name
  arguments: (arguments . (argument [(string) (encapsed_string)] @name) . (argument (_ body: (_) @body)))
  (#match? @_name "^(it|test)$")) @test

([(member_call_expression name: (name) @_name)
  (scoped_call_expression name: (name) @_name)
  (function_call_expression function: (name) @_name)] @assertion
  (#match? @_name "^(assert|expect(Exception|Output|Error|Warning|Deprecation|s$))|^should(Receive|Have)"))
(function_call_expression function: (name) @_name (#eq? @_name "expect")) @subject
([(member_call_expression name: (name) @_name) (scoped_call_expression name: (name) @_name)] @failure
  (#eq? @_name "fail"))

([(member_call_expression name: (name) @skip) (scoped_call_expression name: (name) @skip)]
  (#match? @skip "^markTest(Skipped|Incomplete)$"))
(member_call_expression
  object: (function_call_expression)
  name: (name) @skip
  arguments: (arguments) @_arguments
  (#match? @skip "^(skip|todo)$")
  (#match? @_arguments "^\\((\\)|['\"]|true)"))
((attribute) @skip.if (#match? @skip.if "^Requires"))

((attribute) @table (#match? @table "^(DataProvider|TestWith)"))
((comment) @table (#match? @table "@(dataProvider|testWith)"))
[(for_statement) (foreach_statement)] @table
(if_statement condition: (_) @_condition (#match? @_condition "^\\((false|0)(\\)| &&)")) @guard
(catch_clause type: (_) @_name (#match? @_name "Throwable|AssertionFailed|ExpectationFailed")) @guard
(return_statement) @return

(namespace_use_declaration (namespace_use_clause) @item) @import
(namespace_use_declaration (namespace_name) @origin body: (_ (namespace_use_clause) @item)) @import

(function_definition name: (_) @definition)
(method_declaration name: (_) @definition)
(class_declaration name: (_) @definition)
(interface_declaration name: (_) @definition)
(enum_declaration name: (_) @definition)
(const_element (name) @definition)
"#;

struct Php;

/// What must come before all other code, and after which the runtime goes.
fn preamble<'t>(source: &'t Source) -> Vec<Node<'t>> {
    let (root, mut cursor) = (source.tree.root_node(), source.tree.walk());
    let nodes = root.named_children(&mut cursor).filter(|it| !is(*it, "comment"));
    let nodes = nodes.skip_while(|it| is(*it, "text"));
    let mut leading = Vec::new();
    for node in nodes.take_while(|it| is(*it, "php_tag declare_statement namespace_definition")) {
        leading.push(node);
        if is(node, "namespace_definition") {
            break;
        }
    }
    leading
}

fn probe(source: &Source) -> String {
    let last = preamble(source).pop().filter(|it| is(*it, "namespace_definition"));
    let namespace = last.map_or("", |it| source.field(it, "name"));
    let between = if namespace.is_empty() { "" } else { "\\" };
    format!("\\{namespace}{between}{}({ID})", runtime_name(source, "alfred_"))
}

fn first_in(source: &Source, function: Node, statement: &str) -> Wrap {
    let body = body_of(function);
    Wrap::inside(
        body,
        body.start_byte() + 1,
        format!("\nif ({}) {{ {statement}; }}\n", probe(source)),
    )
}

fn values_of_type(name: &str) -> Option<&'static [&'static str]> {
    match name {
        "void" => Some(&[""]),
        "bool" => Some(&["false", "true"]),
        "int" | "mixed" => Some(&["0", "1"]),
        "float" => Some(&["0.0", "1.0"]),
        "string" => Some(&["\"\"", "\"xyzzy\""]),
        "array" | "iterable" => Some(&["[]"]),
        _ => None,
    }
}

/// The type of an expression, where its looks tell.
fn type_of(source: &Source, value: Node) -> &'static str {
    match (value.kind(), source.field(value, "operator")) {
        ("boolean", _) => "bool",
        (_, operator) if lists("== === != !== < <= > >= && || ! instanceof", operator) => "bool",
        ("string" | "encapsed_string" | "heredoc" | "nowdoc", _) | (_, ".") => "string",
        ("array_creation_expression", _) => "array",
        _ => "",
    }
}

/// PHP holds a function to its type as it returns, so any other value would fail every test.
fn values(source: &Source, function: Node) -> Vec<&'static str> {
    let declared = source.field(function, "return_type").to_ascii_lowercase();
    let given: Vec<Node> = source.returned(function).into_iter().flatten().collect();
    let yields = source.own_nodes(function).into_iter().any(|it| is(it, "yield_expression"));
    if yields || (declared.is_empty() && given.is_empty()) {
        return vec![""];
    }
    if !given.is_empty() && given.iter().all(|it| source.text_of(*it) == "$this") {
        return vec!["$this"];
    }
    if declared.is_empty() {
        let inferred = given.iter().find_map(|it| values_of_type(type_of(source, *it)));
        return inferred.unwrap_or(&["0", "1"]).to_vec();
    }
    let mut choices = declared.split(['?', '|']).map(str::trim);
    let plain = choices.clone().find_map(values_of_type).unwrap_or_default();
    if choices.any(|it| it.is_empty() || it == "null") {
        return ["null"].into_iter().chain(plain.last().copied()).collect();
    }
    plain.to_vec()
}

impl Dialect for Php {
    fn kinds(&self) -> &'static Kinds {
        &Kinds {
            incidental: "__toString __debugInfo",
            frozen: "attribute_list const_declaration function_static_declaration formal_parameters \
                     property_declaration",
            operations: "binary_expression",
            assignments: "augmented_assignment_expression",
            branches: "if_statement else_if_clause conditional_expression",
            booleans: "boolean",
            numbers: "integer float",
            literal_holders: "return_statement assignment_expression argument binary_expression",
        }
    }

    fn takes_probes(&self, source: &Source, function: Option<Node>) -> bool {
        // After `<?=` only an expression may stand.
        let opens = preamble(source).first().is_some_and(|it| source.text_of(*it) == "<?php");
        opens && function.is_some_and(|function| !function.has_error())
    }

    fn crash(&self, source: &Source, function: Node) -> Wrap {
        first_in(source, function, &format!("throw new \\Error(\"{CRASH_MESSAGE}\")"))
    }

    fn constants(&self, source: &Source, function: Node) -> Vec<Constant> {
        // One that returns a reference cannot return a constant.
        if parts(function).into_iter().any(|it| is(it, "reference_modifier")) {
            return Vec::new();
        }
        Constant::each(&values(source, function), |it| first_in(source, function, it))
    }

    fn allows(&self, _: &Source, node: Node, _: Mutation) -> bool {
        !holds(node, "heredoc nowdoc text_interpolation")
    }

    fn swap_expression(
        &self,
        source: &Source,
        node: Node,
        mutated: &str,
        _: Mutation,
    ) -> Option<Wrap> {
        Some(Wrap::choice(node, &probe(source), mutated))
    }

    fn swap_statement(&self, source: &Source, statement: Node, mutated: &str) -> Option<Wrap> {
        // Before `?>` a statement needs no `;`, and before a brace it does.
        let before = format!("\nif ({}) {{ {mutated}; }} else {{\n", probe(source));
        Some(Wrap::around(statement, before, "; }"))
    }

    fn runtime(&self, source: &Source, dir: &str, _: &[usize]) -> Runtime {
        // Right after the preamble, so that a class keeps the comment above it.
        let end = |last: Node| match last.child_by_field_name("body") {
            Some(braces) => braces.start_byte() + 1,
            None => last.end_byte(),
        };
        let code = include_str!("php/runtime.php.in")
            .replace("@NAME@", &runtime_name(source, "alfred_"))
            .replace("@DIR@", &octal_literal(dir));
        let headers = vec![(preamble(source).pop().map_or(0, end), format!("\n{code}"))];
        Runtime { headers, footer: String::new() }
    }
}
