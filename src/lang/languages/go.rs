//! Go, with `testing` and testify.

mod constants;
mod probes;

use crate::lang::language::{Compiled, Language, Role};

/// Go.
pub static GO: Language = Language {
    extensions: "go",
    grammar: || tree_sitter_go::LANGUAGE.into(),
    roles: &[
        (Role::Function, "function_declaration method_declaration func_literal"),
        (
            Role::Nest,
            "if_statement for_statement expression_switch_statement type_switch_statement \
             select_statement",
        ),
        (Role::Branch, "'if 'for 'case '&& '||"),
        (Role::Block, "statement_list"),
        (Role::Comment, "comment"),
        (Role::Text, "interpreted_string_literal raw_string_literal"),
    ],
    query: &[QUERY],
    marks_inline_test: |_| false,
    dialect: &probes::Go,
    compiled: Compiled::later(),
};

const QUERY: &str = r#"
([(function_declaration name: (_) @_name) (method_declaration name: (_) @_name)] @test
  (#match? @_name "^(Test|Fuzz)")
  (#not-eq? @_name "TestMain"))
(function_declaration name: (_) @_name (#match? @_name "^Example($|[^a-z])")) @test
((comment) @output (#match? @output "^/[/*]\\s*([Uu]nordered )?[Oo]utput:"))

(call_expression
  function: (_) @_callee
  (#match? @_callee "^([A-Za-z0-9_.]*[aA]ssert[A-Za-z0-9_.]*|require\\.[A-Z][A-Za-z]*|verify|expect)$")) @assertion
(call_expression function: (_) @_callee (#match? @_callee "^[tb]\\.(Error|Fatal|Fail)(f|Now)?$")) @failure

((selector_expression) @skip (#match? @skip "^[tb]\\.Skip(f|Now)?$"))
((comment) @skip (#match? @skip "^//go:build (ignore|never|none)"))

(for_statement) @table
(if_statement condition: (_) @_condition (#match? @_condition "^false($| &&)")) @guard
(return_statement) @return

(import_declaration [(import_spec) @item (import_spec_list (import_spec) @item)]) @import

(function_declaration name: (_) @definition)
(method_declaration name: (_) @definition)
(type_spec name: (_) @definition)
(field_declaration name: (_) @definition)
(const_spec name: (_) @definition)
(source_file (var_declaration (var_spec name: (_) @definition)))
"#;
