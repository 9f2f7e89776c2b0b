//! JavaScript and TypeScript, with jest, vitest, mocha, ava and `node:test`.

mod constants;
mod probes;

use crate::lang::language::{Compiled, Language, Role};

/// JavaScript, with JSX.
pub static JAVASCRIPT: Language =
    flavour("js jsx mjs cjs", || tree_sitter_javascript::LANGUAGE.into(), &[QUERY]);

/// TypeScript.
pub static TYPESCRIPT: Language =
    flavour("ts mts cts", || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), &[QUERY, TYPES]);

/// TypeScript with JSX.
pub static TSX: Language =
    flavour("tsx", || tree_sitter_typescript::LANGUAGE_TSX.into(), &[QUERY, TYPES]);

const fn flavour(
    extensions: &'static str,
    grammar: fn() -> tree_sitter::Language,
    query: &'static [&'static str],
) -> Language {
    Language { extensions, grammar, roles: ROLES, query, marks_inline_test: |_| false, dialect: &probes::Script, compiled: Compiled::later() }
}

const ROLES: &[(Role, &str)] = &[
    (
        Role::Function,
        "function_declaration function_expression generator_function \
         generator_function_declaration arrow_function method_definition",
    ),
    (Role::Scope, "class_declaration abstract_class_declaration"),
    (
        Role::Nest,
        "if_statement for_statement for_in_statement while_statement do_statement switch_statement",
    ),
    (
        Role::Branch,
        "'if 'for 'while 'catch 'case '&& '|| '?? '&&= '||= '??= \
         ternary_expression assignment_pattern object_assignment_pattern",
    ),
    (Role::Parameter, "required_parameter"),
    (Role::Block, "statement_block"),
    (Role::Chain, "call_expression member_expression"),
    (Role::Comment, "comment"),
    (Role::Text, "string template_string regex"),
];

const QUERY: &str = r#"
(call_expression
  function: (_) @_callee
  arguments: (arguments
    . (_) @name
    [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
  (#match? @_callee "^([xf]?it|x?test|Deno\\.test)($|\\.)")
  (#not-match? @_callee "^[a-z]+(\\.[a-z]+)*\\.(describe|before|after|step|extend)")) @test

(call_expression
  function: (_) @_callee
  (#match? @_callee "^expect(TypeOf|\\.soft|\\.poll)?$")) @subject
(call_expression
  function: (_) @_callee
  (#match? @_callee "^([A-Za-z0-9_.]*[aA]ssert[A-Za-z0-9_.]*|verify|expectType|t\\.(is|not|true|false|ok|equal|deepEqual|throws[A-Za-z]*))$")) @assertion
(member_expression property: (property_identifier) @_name (#eq? @_name "should")) @assertion
; supertest's `request(app).get("/").expect(200)`
(call_expression
  function: (member_expression property: (property_identifier) @assertion)
  arguments: (arguments) @end
  (#eq? @assertion "expect"))
(call_expression function: (_) @_callee (#match? @_callee "^((expect|t)\\.)?fail$")) @failure

((member_expression) @skip (#match? @skip "^(it|test|describe|suite|context|this|ctx|t)(\\.[a-z]+)?\\.(skip|todo|fails|failing)$"))
((member_expression) @skip.if (#match? @skip.if "^(it|test|describe|suite)(\\.[a-z]+)?\\.(skipIf|runIf)$"))
((member_expression) @only (#match? @only "^(it|test|describe|suite|context)(\\.[a-z]+)?\\.only$"))
(call_expression function: (identifier) @skip (#match? @skip "^x(it|test|describe)$"))
(expression_statement (call_expression function: (identifier) @only (#eq? @only "fdescribe")))
(call_expression
  function: (identifier) @_callee
  arguments: (arguments (object (pair key: (property_identifier) @_key value: (true)) @skip))
  (#match? @_callee "^(it|test|describe|suite)$")
  (#match? @_key "^(skip|todo|only)$"))

(member_expression property: (property_identifier) @table (#match? @table "^(each|for|forEach)$"))
[(for_statement) (for_in_statement)] @table
(if_statement condition: (_) @_condition (#match? @_condition "^\\((false|0)(\\)| &&)")) @guard
(return_statement) @return

(import_statement (import_clause [(identifier) (namespace_import)] @item) source: (_) @origin) @import
(import_statement (import_clause (named_imports (import_specifier) @item)) source: (_) @origin) @import

(function_declaration name: (_) @definition)
(class_declaration name: (_) @definition)
(method_definition name: (_) @definition)
(program (lexical_declaration (variable_declarator name: (identifier) @definition)))
(export_statement (lexical_declaration (variable_declarator name: (identifier) @definition)))
(program (expression_statement (assignment_expression left: (member_expression property: (_) @definition))))
"#;

const TYPES: &str = r#"
(interface_declaration name: (_) @definition)
(type_alias_declaration name: (_) @definition)
(enum_declaration name: (_) @definition)
(property_signature name: (_) @definition)
"#;
