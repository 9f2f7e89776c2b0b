//! C and C++, with GoogleTest, Catch2, doctest, Unity, Check and plain `assert`.

use tree_sitter::Node;

use crate::{regex};
use crate::lang::{Source};
use crate::lang::alter::dialect::{Constant, Dialect, ID, Kinds, Mutation, Runtime, Wrap, octal_literal, runtime_name};
use crate::lang::alter::nodes::{body_of, holds, is};
use crate::lang::head::{declarators};
use crate::lang::language::{Compiled, Language, Role};

/// C.
pub static C: Language = language("c", || tree_sitter_c::LANGUAGE.into());
/// C++. A header may be either, and this grammar reads nearly all of C.
pub static CPP: Language = language("cc cpp cxx h hh hpp hxx", || tree_sitter_cpp::LANGUAGE.into());

const fn language(extensions: &'static str, grammar: fn() -> tree_sitter::Language) -> Language {
    Language {
        extensions,
        grammar,
        roles: ROLES,
        query: &[QUERY],
        marks_inline_test: |_| false,
        dialect: &CFamily,
        compiled: Compiled::later(),
    }
}

const ROLES: &[(Role, &str)] = &[
    (Role::Function, "function_definition"),
    (Role::Scope, "class_specifier struct_specifier"),
    (
        Role::Nest,
        "if_statement for_statement for_range_loop while_statement do_statement switch_statement",
    ),
    (Role::Branch, "'if 'for 'while 'case 'catch '&& '|| 'and 'or conditional_expression"),
    (Role::Block, "compound_statement"),
    (Role::Comment, "comment"),
    (Role::Text, "string_literal raw_string_literal"),
];

const QUERY: &str = r#"
(function_definition
  declarator: (function_declarator
    declarator: (identifier) @_name
    parameters: (parameter_list (parameter_declaration) . (parameter_declaration) @name))
  body: (_) @body
  (#match? @_name "^((TYPED_)?TEST(_[FP])?|Test)$")) @test
((expression_statement
  (call_expression function: (identifier) @_name arguments: (argument_list . (string_literal) @name))) @test
  . (compound_statement) @body
  (#match? @_name "^(TEST_CASE|SCENARIO)$"))
(function_definition
  type: (_) @_name
  declarator: (parenthesized_declarator (identifier) @name)
  body: (_) @body
  (#match? @_name "^(START_TEST|BOOST_AUTO_TEST_CASE)$")) @test
(function_definition
  declarator: (function_declarator declarator: (identifier) @_name parameters: (_) @_parameters)
  (#match? @_name "^[tT]est[_A-Z0-9]|_test$|_should_")
  (#match? @_parameters "^\\(\\s*(void( \\*\\*\\w+)?)?\\s*\\)$")) @test
; A program that checks by itself is one test.
(function_definition
  declarator: (function_declarator declarator: (identifier) @_name)
  body: (_) @_body
  (#eq? @_name "main")
  (#match? @_body "assert *\\(")) @test

(call_expression
  function: (identifier) @_name
  (#match? @_name "^(ck_|cr_)?assert|ASSERT|^(EXPECT|REQUIRE|CHECK|BOOST_(CHECK|REQUIRE|TEST))(_|$)")) @assertion
(call_expression function: (identifier) @_name (#match? @_name "^(FAIL|ADD_FAILURE|TEST_FAIL(_MESSAGE)?)$")) @failure

(call_expression function: (identifier) @skip (#match? @skip "^(GTEST_SKIP|SKIP|TEST_IGNORE(_MESSAGE)?)$"))
((parameter_declaration) @skip (#match? @skip "^DISABLED_"))
(call_expression
  function: (identifier) @_name
  arguments: (argument_list (string_literal) . (string_literal) @skip)
  (#eq? @_name "TEST_CASE")
  (#match? @skip "\\[(\\.|!hide|!mayfail|!shouldfail)"))
(preproc_def name: (identifier) @skip (#eq? @skip "NDEBUG"))
(preproc_if condition: (number_literal) @skip (#eq? @skip "0"))

(for_statement) @table
(if_statement condition: (_) @_condition (#match? @_condition "^\\((false|0)(\\)| &&)")) @guard
(return_statement) @return

(preproc_include path: (_) @item) @import

(function_declarator declarator: (_) @definition)
(struct_specifier name: (_) @definition body: (_))
(enumerator name: (_) @definition)
(preproc_def name: (_) @definition)
(preproc_function_def name: (_) @definition)
"#;

/// Its probes are C89 with the extensions that GCC and Clang share, so they suit both languages.
struct CFamily;

fn probe(source: &Source) -> String {
    format!("{}({ID})", runtime_name(source, "alfred_"))
}

/// In a block of its own, since C89 takes no declaration after a statement.
fn first_in(source: &Source, function: Node, statement: &str) -> Wrap {
    Wrap::around(body_of(function), format!("{{\nif ({}) {{ {statement}; }}\n", probe(source)), "}")
}

fn is_cpp(source: &Source) -> bool {
    let has_marks =
        || regex!(r"(?m)^\s*(?:class|namespace|template)\b|std::").is_match(source.text);
    !source.path.ends_with(".c") && (!source.path.ends_with(".h") || has_marks())
}

fn before_body<'a>(source: &Source<'a>, function: Node) -> &'a str {
    &source.text[function.start_byte()..body_of(function).start_byte()]
}

/// The values to return, each as people read it and as it is compiled.
fn values(source: &Source, function: Node) -> Vec<(String, String)> {
    let plain = |all: &[&str]| all.iter().map(|it| (it.to_string(), it.to_string())).collect();
    let head = before_body(source, function);
    let mut written = source.field(function, "type");
    // As in `API(char *) f()`, or `auto f() -> int`.
    if let Some(found) = regex!(r"^[A-Z_]+\((.*)\)$").captures(written) {
        written = found.get(1).map_or(written, |it| it.as_str());
    } else if let Some((_, trailing)) = head.rsplit_once("->").filter(|_| written == "auto") {
        written = trailing.trim();
    }
    let around: Vec<&str> = declarators(function).map(|it| it.kind()).collect();
    let pointers = around.iter().filter(|kind| **kind == "pointer_declarator").count()
        + written.matches('*').count() * usize::from(!written.ends_with('>'));
    let has_no_constant = around.contains(&"reference_declarator")
        || around.contains(&"operator_cast")
        || regex!("(?i)noreturn").is_match(head)
        || holds(function, "co_return_statement co_yield_statement co_await_expression");
    let numbers = regex!(
        r"^(?:(?:std::)?(?:s?size|u?int[0-9a-z]*|ptrdiff)_t|(?:(?:un)?signed|long|short|int|char|float|double| )+)$"
    );
    let null = if is_cpp(source) { ("nullptr", "__null") } else { ("NULL", "(void *)0") };
    match written {
        _ if has_no_constant => Vec::new(),
        "char"
            if pointers == 1
                && regex!(r"\bconst char|char const")
                    .is_match(head.split('(').next().unwrap_or(head)) =>
        {
            plain(&["\"\"", "\"xyzzy\""])
        }
        _ if pointers > 0 => vec![(
            null.0.into(),
            if source.path.ends_with(".h") && !is_cpp(source) { "0".into() } else { null.1.into() },
        )],
        "void" | "" => plain(&[""]),
        "bool" | "_Bool" => vec![("false".into(), "0".into()), ("true".into(), "1".into())],
        _ if numbers.is_match(written) => plain(&["0", "1"]),
        "std::string" | "string" | "std::string_view" => plain(&["\"\"", "\"xyzzy\""]),
        _ if written.contains("auto") || written.ends_with('&') => Vec::new(),
        // The compiler drops the second where the type is made of no number.
        _ if is_cpp(source) => plain(&["{}", "{1}"]),
        _ => ["0", "1"]
            .map(|it| (it.to_owned(), format!("__extension__ ({written}){{{it}}}")))
            .into(),
    }
}

impl Dialect for CFamily {
    fn kinds(&self) -> &'static Kinds {
        &Kinds {
            incidental: "main operator<< usage",
            frozen: "case_statement.value array_declarator enumerator static_assert_declaration \
                     template_argument_list preproc_if.condition preproc_elif.condition \
                     sizeof_expression attribute_specifier",
            operations: "binary_expression",
            assignments: "assignment_expression",
            branches: "if_statement conditional_expression",
            booleans: "true false",
            numbers: "number_literal",
            literal_holders: "return_statement init_declarator assignment_expression \
                              argument_list binary_expression",
        }
    }

    fn takes_probes(&self, source: &Source, function: Option<Node>) -> bool {
        let Some(function) = function else { return false };
        let body = source.text_of(body_of(function));
        // Where the preprocessor chooses between braces, the parser's last one may be the wrong one.
        let count = |pattern: &regex::Regex| pattern.find_iter(body).count();
        is(body_of(function), "compound_statement")
            && body.matches('{').count() == body.matches('}').count()
            && count(regex!(r"(?m)^\s*#\s*if")) == count(regex!(r"(?m)^\s*#\s*endif"))
            && !regex!("(?i)const(?:expr|eval)").is_match(before_body(source, function))
    }

    fn crash(&self, source: &Source, function: Node) -> Wrap {
        // No signal, which would leave a core file.
        first_in(source, function, &format!("{}_exit(70)", runtime_name(source, "alfred_")))
    }

    fn constants(&self, source: &Source, function: Node) -> Vec<Constant> {
        let constant = |(value, code)| Constant {
            value,
            wrap: first_in(source, function, &format!("return {code}")),
        };
        values(source, function).into_iter().map(constant).collect()
    }

    fn allows(&self, source: &Source, node: Node, mutation: Mutation) -> bool {
        // In C++ most sums are of strings or iterators.
        let is_sum = source.field(node, "operator").starts_with('+');
        let may_be_no_number = is_sum && is_cpp(source) && !holds(node, "number_literal");
        !(source.text_of(node).contains('#')
            || (mutation == Mutation::Arithmetic && may_be_no_number))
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
        let before = format!("\nif ({}) {{ {mutated}; }} else {{\n", probe(source));
        (!statement.has_error()).then(|| Wrap::around(statement, before, "}"))
    }

    fn runtime(&self, source: &Source, dir: &str, ids: &[usize]) -> Runtime {
        let code = include_str!("c/runtime.c.in")
            .replace("@NAME@", &runtime_name(source, "alfred_"))
            .replace("@COUNT@", &(ids.iter().max().unwrap_or(&0) + 1).to_string())
            .replace("@DIR@", &octal_literal(dir));
        Runtime { headers: vec![(0, format!("\n{code}"))], footer: String::new() }
    }
}
