//! Marks: probes that are never switched on, and only show which changed lines of a function run.

use std::ops::RangeInclusive;

use tree_sitter::Node;

use super::dialect::Wrap;
use super::nodes::{body_of, descendants, is, is_bare_string, parts, unbracketed};
use super::{Alteration, Layer, Target, noise};
use crate::lang::Source;
use crate::lang::language::Role;

/// Those whose children are statements, beside the language's blocks.
const LISTS: &str = "block statement_list switch_case switch_default case_statement \
                     default_statement switch_block_statement_group then else";
/// They stand among statements, and do not run there.
const NO_STATEMENTS: &str = "function_declaration class_declaration type_alias_declaration \
                            interface_declaration switch_label use_declaration attribute_item \
                            pass_statement empty_statement inner_attribute_item heredoc_body label \
                            rescue ensure else statement_list";
/// Functions that are measured as a part of the one around them.
const CLOSURES: &str = "lambda closure_expression lambda_expression";

/// Some changed lines that run together.
#[derive(Clone, Debug)]
pub struct Mark {
    pub alteration: Alteration,
    pub lines: RangeInclusive<usize>,
    pub what: Marked,
}

/// What those lines are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marked {
    Statements,
    /// One arm of a conditional expression.
    Branch,
    InlineFunction,
}

struct Search<'t> {
    source: &'t Source<'t>,
    function: Node<'t>,
    added: &'t [usize],
    found: Vec<Mark>,
}

impl Source<'_> {
    /// The marks for the `added` lines of each of these functions, an outer one before those inside
    /// it. What runs whenever the function does has none.
    pub fn marks(&self, targets: &[Target], added: &[usize]) -> Vec<Vec<Mark>> {
        let marks_of = |target: &Target| {
            let roots = self.alterable_roots().into_iter();
            let found = roots.filter_map(|it| {
                it.named_descendant_for_byte_range(target.bytes.start, target.bytes.end)
            });
            let function = found.into_iter().find(|it| self.is_function(*it));
            let function = function.filter(|_| target.crash.is_some())?;
            let mut search = Search { source: self, function, added, found: Vec::new() };
            search.visit(body_of(function));
            search.found.sort_by_key(|it| it.alteration.wrap.bytes.start);
            Some(search.found)
        };
        targets.iter().map(|it| marks_of(it).unwrap_or_default()).collect()
    }
}

impl<'t> Search<'t> {
    fn visit(&mut self, node: Node<'t>) {
        let (source, dialect) = (self.source, self.source.language.dialect);
        let is_function = source.is_function(node);
        let body = node.child_by_field_name("body").filter(|_| is_function || is(node, CLOSURES));
        if !self.has_added(&lines_of(node))
            || node.has_error()
            || is(node, dialect.kinds().frozen)
            || source.language.role_of(node) == Role::Text
            || (is_function && !dialect.takes_probes(source, Some(node)))
        {
            return;
        }
        if self.is_list(node) {
            self.mark_statements(node);
        } else if let Some(body) = body.filter(|it| !self.is_list(*it)) {
            self.add(dialect.mark_expression(source, body), lines_of(node), Marked::InlineFunction);
        }
        for arm in self.bare_arms(node) {
            if arm.kind().ends_with("statement") {
                self.add(
                    dialect.swap_statement(source, arm, ""),
                    lines_of(arm),
                    Marked::Statements,
                );
            } else {
                self.add(dialect.mark_expression(source, arm), lines_of(arm), Marked::Branch);
            }
        }
        parts(node).into_iter().for_each(|part| self.visit(part));
    }

    fn is_list(&self, node: Node) -> bool {
        self.source.language.role_of(node) == Role::Block || is(node, LISTS)
    }

    /// What a node runs only under some condition, and that is no block.
    fn bare_arms(&self, node: Node<'t>) -> Vec<Node<'t>> {
        let field = |name| node.child_by_field_name(name);
        let mut arms = match node.kind() {
            "if_statement" => Vec::from_iter(field("consequence")),
            "ternary_expression" => {
                ["consequence", "alternative"].into_iter().filter_map(field).collect()
            }
            "conditional_expression" => parts(node).into_iter().step_by(2).collect(),
            "match_arm" => Vec::from_iter(field("value")),
            // This is how JSX says "if".
            "binary_expression" if self.source.field(node, "operator") == "&&" => Vec::from_iter(
                field("right").filter(|it| unbracketed(*it).kind().starts_with("jsx")),
            ),
            _ => Vec::new(),
        };
        arms.retain(|it| !self.is_list(*it) && self.has_added(&lines_of(*it)));
        arms
    }

    /// One mark serves the statements after it, up to one that may jump.
    fn mark_statements(&mut self, list: Node<'t>) {
        let (source, label) = (self.source, list.child_by_field_name("value"));
        let mut statements = parts(list);
        statements
            .retain(|it| Some(*it) != label && !is(*it, NO_STATEMENTS) && !is_bare_string(*it));
        // Go has a list inside each block.
        let block = list.parent().filter(|_| is(list, "statement_list")).unwrap_or(list);
        let owner = block.parent().filter(|it| source.is_function(*it) || is(*it, CLOSURES));
        let (mut is_served, mut latest) = (owner == Some(self.function), None::<usize>);
        for (index, statement) in statements.into_iter().enumerate() {
            let lines = lines_of(statement);
            let is_head_new = self.has_added(&(*lines.start()..=*lines.start()));
            let inside = || descendants(statement, |_| true).into_iter();
            let is_new =
                is_head_new || (self.has_added(&lines) && !inside().any(|it| self.is_list(it)));
            if is_new && !is_served && !noise::only_logs(source, statement) {
                let wrap =
                    source.language.dialect.mark_statement(source, with_attributes(statement));
                is_served = wrap.is_some();
                latest = is_served.then_some(self.found.len());
                match owner.filter(|_| index == 0) {
                    Some(inline) => self.add(wrap, lines_of(inline), Marked::InlineFunction),
                    None => self.add(wrap, lines, Marked::Statements),
                }
            } else if let Some(mark) = latest.filter(|_| is_new).map(|at| &mut self.found[at]) {
                mark.lines = *mark.lines.start()..=*lines.end().max(mark.lines.end());
            }
            let jumps =
                crate::regex!("^(?:return|break|continue|next|throw|raise|goto|try_expr|yield)");
            if inside().any(|it| jumps.is_match(it.kind())) {
                (is_served, latest) = (false, None);
            }
        }
    }

    fn has_added(&self, lines: &RangeInclusive<usize>) -> bool {
        let first = self.added.partition_point(|line| line < lines.start());
        self.added.get(first).is_some_and(|line| line <= lines.end())
    }

    fn add(&mut self, wrap: Option<Wrap>, lines: RangeInclusive<usize>, what: Marked) {
        let Some(wrap) = wrap else { return };
        let frame = self.source.language.dialect.frame(self.source, self.function);
        let (line, shown) = (*lines.start(), String::new());
        let alteration = Alteration { line, shown, layer: Layer::Mark, wrap, frame };
        self.found.push(Mark { alteration, lines, what });
    }
}

/// The first of the attributes above a statement, or else the statement.
fn with_attributes(statement: Node) -> Node {
    let above = std::iter::successors(statement.prev_named_sibling(), Node::prev_named_sibling);
    let attributes = above.take_while(|it| is(*it, "attribute_item line_comment block_comment"));
    attributes.filter(|it| is(*it, "attribute_item")).last().unwrap_or(statement)
}

fn lines_of(node: Node) -> RangeInclusive<usize> {
    // A Go list ends after its last line feed.
    let end = node.end_position();
    node.start_position().row + 1..=(end.row + usize::from(end.column > 0))
}

#[cfg(test)]
mod tests {
    use crate::lang::Source;
    use crate::workspace::{Content, TestSide};

    #[test]
    fn a_mark_stands_wherever_a_changed_line_may_not_run() {
        for (path, code, added, marks) in [
            ("a.py", "def f(a):\n  b = a\n  return b\n", "1 2 3", ""),
            (
                "a.py",
                "def f(a):\n  if a:\n    g()\n    return 1\n  return 2\n",
                "2 3 4 5",
                "3-4 5-5",
            ),
            ("a.py", "def f(a):\n  if a:\n    g()\n  else:\n    h()\n", "5", "5-5"),
            ("a.py", "def f(a):\n  if a: g()\n  return lambda: 1\n", "2 3", "2-2 3-3f"),
            ("a.py", "def f(a):\n  return f'{1 if a else 2}'\n", "2", ""),
            ("a.py", "def f(a):\n  if a:\n    log.info('a')\n", "3", ""),
            ("a.js", "function f(a) {\n  return g((b) => {\n    h(b);\n  });\n}", "2 3 4", "2-4f"),
            (
                "a.js",
                "function f(a) {\n  if (a) return 1;\n  return a\n ? 2\n : 3;\n}",
                "2 5",
                "2-2 3-5 5-5b",
            ),
            ("a.jsx", "function F(a) {\n  return <p>{a && <b/>}</p>;\n}", "2", "2-2b"),
            ("a.js", "function f(a) {\n switch (a) {\n case 1:\n  g();\n }\n}", "3 4", "4-4"),
            (
                "a.go",
                "package a\nfunc f() error {\n\tif e := g(); e != nil {\n\t\treturn e\n\t}\n\treturn nil\n}\n",
                "3 4 5",
                "4-4",
            ),
            (
                "a.rs",
                "fn f(a: u8) -> u8 {\n  match a {\n    0 => 1,\n    _ => { 2 }\n  }\n}",
                "3 4",
                "3-3b 4-4",
            ),
            ("a.rs", "const fn f(a: u8) -> u8 {\n  if a > 0 { 1 } else { 2 }\n}", "2", ""),
        ] {
            let (content, side) = (Content::of(code.into()), TestSide::of(&Default::default()));
            let source = Source::parse(path, &content, &side).unwrap();
            let added: Vec<usize> = added.split(' ').map(|it| it.parse().unwrap()).collect();
            let found = source.marks(&source.targets(), &added).concat().into_iter().map(|it| {
                let what = ["", "b", "f"][it.what as usize];
                format!("{}-{}{what}", it.lines.start(), it.lines.end())
            });
            assert_eq!(Vec::from_iter(found).join(" "), marks, "{code}");
        }
    }
}
