//! Rust, with `#[test]` and the attributes of tokio, rstest and test-case.

mod constants;
mod probes;

use crate::lang::language::{Compiled, Language, Role};

/// Rust.
pub static RUST: Language = Language {
    extensions: "rs",
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    roles: &[
        (Role::Function, "function_item"),
        (Role::FunctionKeyword, "'fn"),
        (Role::Scope, "impl_item trait_item"),
        (Role::Nest, "if_expression for_expression while_expression loop_expression match_expression"),
        // Not `?`: it is how Rust spells what other languages do unseen, with exceptions.
        (Role::Branch, "'if 'for 'while 'loop '&& '||"),
        (Role::Arm, "match_arm"),
        (Role::Parameter, "let_declaration"),
        (Role::Block, "block"),
        (Role::Attribute, "attribute_item"),
        (Role::Comment, "line_comment block_comment"),
        (Role::Text, "string_literal raw_string_literal"),
    ],
    query: &[QUERY],
    marks_inline_test,
    dialect: &probes::Rust,
    compiled: Compiled::later(),
};

fn marks_inline_test(attribute: &str) -> bool {
    let words = attribute.trim_start_matches(['#', '[']);
    let name = words.split(['(', ']']).next().unwrap_or(words);
    name.ends_with("test")
        || name == "test_case"
        || words.starts_with("cfg(test")
        || words.starts_with("cfg(all(test")
}

const QUERY: &str = r#"
((attribute_item) @test.mark (#match? @test.mark "^#\\[[a-z_:]*test(_case)?[\\](]"))

(macro_invocation
  macro: [(identifier) @_name (scoped_identifier name: (identifier) @_name)]
  (#match? @_name "assert|^eq|^expect$")) @assertion
(call_expression
  function: [(identifier) @_name (scoped_identifier name: (identifier) @_name)]
  (#match? @_name "assert|^(verify|expect)$")) @assertion
(call_expression
  function: (field_expression field: (field_identifier) @_name)
  (#match? @_name "assert|^(unwrap_err|expect_err)$")) @assertion
; Inside another macro an assertion is bare tokens.
(token_tree (identifier) @assertion . (token_tree) @end (#match? @assertion "assert"))
(macro_invocation macro: (identifier) @_name (#eq? @_name "panic")) @failure
((attribute_item) @assertion @guard (#match? @guard "^#\\[should_panic"))

((attribute_item) @skip (#match? @skip "^#\\[(ignore|cfg\\((any\\(\\)|false)\\))"))
((attribute_item) @skip.if (#match? @skip.if "^#\\[cfg_attr\\([^\\]]*, *ignore"))

((attribute_item) @table (#match? @table "^#\\[(test_)?case"))
(for_expression) @table
(if_expression condition: (_) @_condition (#match? @_condition "^false($| &&)")) @guard
(return_expression) @return

(use_declaration argument: (scoped_use_list path: (_) @origin list: (use_list (_) @item))) @import
(use_declaration argument: (scoped_identifier path: (_) @origin name: (_) @item)) @import
(use_declaration argument: [(identifier) (use_as_clause) (use_wildcard)] @item) @import

(function_item name: (_) @definition)
(struct_item name: (_) @definition)
(enum_item name: (_) @definition)
(enum_variant name: (_) @definition)
(field_declaration name: (_) @definition)
(trait_item name: (_) @definition)
(type_item name: (_) @definition)
(const_item name: (_) @definition)
(static_item name: (_) @definition)
(macro_definition name: (_) @definition)
"#;
