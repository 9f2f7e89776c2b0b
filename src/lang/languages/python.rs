//! Python, with pytest and unittest.

mod constants;
mod probes;

use crate::lang::language::{Compiled, Language, Role};

/// Python.
pub static PYTHON: Language = Language {
    extensions: "py",
    grammar: || tree_sitter_python::LANGUAGE.into(),
    roles: &[
        (Role::Function, "function_definition"),
        (Role::Scope, "class_definition"),
        (Role::Nest, "if_statement for_statement while_statement match_statement"),
        (Role::Branch, "'if 'elif 'for 'while 'except 'finally 'case 'and 'or"),
        (Role::Block, "block"),
        (Role::Attribute, "decorator"),
        (Role::Chain, "call attribute"),
        (Role::Comment, "comment"),
        (Role::Text, "string"),
    ],
    query: &[QUERY],
    marks_inline_test: |_| false,
    dialect: &probes::Python,
    compiled: Compiled::later(),
};

const QUERY: &str = r#"
(function_definition name: (identifier) @_name (#match? @_name "^test")) @test
((decorator) @fixture.mark (#match? @fixture.mark "^@([a-z_]+\\.)*([a-z]+_)?fixture *($|\\()"))
(class_definition name: (_) @_name (#match? @_name "^_?(Fake|Mock|Stub|Dummy|Spy)") (#not-match? @_name "Test|Mixin|Base")) @double

(assert_statement . (_) @claim) @assertion
(call
  function: [(identifier) @_name (attribute attribute: (identifier) @_name)]
  (#match? @_name "[aA]ssert|^(raises|warns|deprecated_call)$")) @assertion
(call function: (identifier) @_name (#match? @_name "^(expect|verify)$")) @assertion
(call function: (_) @_name (#match? @_name "^((self|pytest)\\.)?fail$")) @failure
((raise_statement) @failure (#match? @failure "^raise AssertionError"))

((attribute) @skip (#match? @skip "^((pytest\\.)?mark\\.skip|pytest\\.(skip|xfail)|unittest\\.(skip|expectedFailure)|self\\.skipTest)$"))
((attribute) @skip.if (#match? @skip.if "^((pytest\\.)?mark\\.(skipif|xfail)|unittest\\.skip(If|Unless))$"))
((call function: (_) @_name) @skip.if (#eq? @_name "pytest.importorskip"))
(decorator [(identifier) @skip (call function: (identifier) @skip)] (#match? @skip "^(skip|expectedFailure)$"))
(decorator [(identifier) @skip.if (call function: (identifier) @skip.if)] (#match? @skip.if "^skip."))
((raise_statement) @skip (#match? @skip "^raise (unittest\\.)?SkipTest"))
((assignment left: (_) @_name right: (false)) @skip (#match? @_name "__test__$"))

((decorator) @table (#match? @table "parametrize|parameterized"))
[(for_statement) (for_in_clause)] @table
(if_statement condition: (_) @_condition (#match? @_condition "^(False|0)($| and)")) @guard
((with_statement (with_clause) @_clause) @guard (#match? @_clause "(raises|Raises|suppress)\\(AssertionError\\)") (#match? @guard "\\n *assert "))
((except_clause) @guard (#match? @guard "^except \\(?AssertionError"))
(return_statement) @return

(import_from_statement module_name: (_) @origin name: (_) @item) @import
(import_from_statement module_name: (_) @origin (wildcard_import) @item) @import
(import_statement name: (_) @item) @import

(assignment left: (attribute attribute: (identifier) @replaced))
(assignment left: (subscript value: (_) @_name subscript: (string) @replaced) (#eq? @_name "sys.modules"))
(call
  function: (_) @_name
  arguments: (argument_list (string) @replaced)
  (#match? @_name "(setattr|setitem|patch|patch\\.object)$"))
(keyword_argument name: (identifier) @unasked value: (true) (#eq? @unasked "autouse"))
(function_definition name: (identifier) @unasked (#match? @unasked "^pytest_"))

(function_definition name: (_) @definition)
(class_definition name: (_) @definition)
(module (expression_statement (assignment left: (identifier) @definition)))
"#;
