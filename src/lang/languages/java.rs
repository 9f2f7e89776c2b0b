//! Java, with JUnit, TestNG, AssertJ and Truth.

mod constants;
mod probes;

use crate::lang::language::{Compiled, Language, Role};

/// Java.
pub static JAVA: Language = Language {
    extensions: "java",
    grammar: || tree_sitter_java::LANGUAGE.into(),
    roles: &[
        (Role::Function, "method_declaration constructor_declaration compact_constructor_declaration"),
        (Role::Scope, "class_declaration interface_declaration enum_declaration record_declaration"),
        (
            Role::Nest,
            "if_statement for_statement enhanced_for_statement while_statement do_statement \
             switch_expression",
        ),
        (Role::Branch, "'if 'for 'while 'catch 'case '&& '|| ternary_expression"),
        (Role::Block, "block constructor_body"),
        (Role::Chain, "method_invocation"),
        (Role::Comment, "line_comment block_comment"),
        (Role::Text, "string_literal"),
    ],
    query: &[QUERY],
    marks_inline_test: |_| false,
    dialect: &probes::Java,
    compiled: Compiled::later(),
};

const QUERY: &str = r#"
(method_declaration
  (modifiers [(marker_annotation name: (_) @_name) (annotation name: (_) @_name)])
  (#match? @_name "Test(Factory)?$")) @test

(assert_statement . (_) @claim) @assertion
(method_invocation name: (identifier) @_name (#match? @_name "^assert(That|WithMessage)$")) @subject
(method_invocation
  name: (identifier) @_name
  (#match? @_name "[aA]ssert|^verify$")
  (#not-match? @_name "^assert(That|WithMessage)$")) @assertion
; Hamcrest's form takes its matcher as an argument.
(method_invocation
  name: (identifier) @_name
  arguments: (argument_list . (_) . (_))
  (#eq? @_name "assertThat")) @assertion
(method_invocation name: (identifier) @_name (#eq? @_name "fail")) @failure
(element_value_pair key: (identifier) @_name (#eq? @_name "expected")) @assertion

([(marker_annotation name: (_) @_name) (annotation name: (_) @_name)] @skip
  (#match? @_name "(^|\\.)(Disabled|Ignore)$"))
([(marker_annotation name: (_) @_name) (annotation name: (_) @_name)] @skip.if
  (#match? @_name "(^|\\.)Disabled."))
(method_invocation name: (identifier) @skip.if (#match? @skip.if "^assume(True|False)$"))

([(marker_annotation name: (_) @table) (annotation name: (_) @table)] (#match? @table "Parameterized"))
[(for_statement) (enhanced_for_statement)] @table
(if_statement condition: (_) @_condition (#match? @_condition "^\\(false(\\)| &&)")) @guard
(return_statement) @return

(import_declaration [(identifier) (scoped_identifier)] @item .) @import

(method_declaration name: (_) @definition)
(class_declaration name: (_) @definition)
(interface_declaration name: (_) @definition)
(enum_declaration name: (_) @definition)
(enum_constant name: (_) @definition)
(field_declaration declarator: (variable_declarator name: (_) @definition))
"#;
