//! Picks one small mistake for each of some lines.

use std::collections::{BTreeMap, BTreeSet};

use tree_sitter::Node;

use super::dialect::{Mutation, Wrap};
use super::nodes::{expression_of, is, lists, parts, unbracketed};
use super::{Alteration, Layer, noise};
use crate::lang::Source;
use crate::lang::language::Role;
use crate::model::text;

/// A mutant holds a copy of the code that it stands for, so that must be short.
const COPY_LIMIT: usize = 600;

/// Code after a call to one of these may count on never being reached.
const NEVER_DROPPED: &str = "super this exit _exit Exit abort die fail resume_unwind drop free";

const SWAPS: &[(&str, &str, Mutation)] = &[
    ("<", "<=", Mutation::Comparison),
    ("<=", "<", Mutation::Comparison),
    (">", ">=", Mutation::Comparison),
    (">=", ">", Mutation::Comparison),
    ("==", "!=", Mutation::Comparison),
    ("!=", "==", Mutation::Comparison),
    ("===", "!==", Mutation::Comparison),
    ("!==", "===", Mutation::Comparison),
    ("is", "is not", Mutation::Comparison),
    ("is not", "is", Mutation::Comparison),
    ("in", "not in", Mutation::Comparison),
    ("not in", "in", Mutation::Comparison),
    ("&&", "||", Mutation::Logic),
    ("||", "&&", Mutation::Logic),
    ("and", "or", Mutation::Logic),
    ("or", "and", Mutation::Logic),
    ("+", "-", Mutation::Arithmetic),
    ("-", "+", Mutation::Arithmetic),
    ("*", "/", Mutation::Arithmetic),
    ("/", "*", Mutation::Arithmetic),
    ("//", "*", Mutation::Arithmetic),
    ("%", "*", Mutation::Arithmetic),
    ("+=", "-=", Mutation::Arithmetic),
    ("-=", "+=", Mutation::Arithmetic),
    ("*=", "/=", Mutation::Arithmetic),
    ("/=", "*=", Mutation::Arithmetic),
];

/// One node written another way.
struct Candidate<'t> {
    node: Node<'t>,
    line: usize,
    mutation: Mutation,
    /// As people read it, and as it is compiled.
    shown: String,
    code: String,
    /// The statement that is swapped as a whole, if the node is no expression.
    statement: Option<Node<'t>>,
}

struct Search<'t> {
    source: &'t Source<'t>,
    lines: BTreeSet<usize>,
    best: BTreeMap<usize, (Mutation, Alteration)>,
}

impl Source<'_> {
    /// At most one mutant for each of these lines, the most telling one.
    ///
    /// There are none in test code, logging, assertions, error messages, types or const contexts.
    pub fn mutants(&self, lines: &[usize]) -> Vec<Alteration> {
        let lines = lines.iter().copied().collect();
        let mut search = Search { source: self, lines, best: BTreeMap::new() };
        for root in self.alterable_roots() {
            search.visit_children(root, None);
        }
        search.best.into_values().map(|(_, alteration)| alteration).collect()
    }
}

impl<'t> Search<'t> {
    fn visit_children(&mut self, node: Node<'t>, function: Option<Node<'t>>) {
        let frozen = self.source.language.dialect.kinds().frozen;
        let mut cursor = node.walk();
        let mut has_child = cursor.goto_first_child();
        while has_child {
            let child = cursor.node();
            let lines = child.start_position().row + 1..=child.end_position().row + 1;
            if child.is_named() && self.lines.range(lines).next().is_some() {
                let field = cursor.field_name().unwrap_or_default();
                let is_frozen = lists(frozen, &format!("{}.{field}", node.kind()))
                    || (field == "arguments" && noise::words_an_error(self.source, node))
                    || (field != "body" && self.source.is_function(node));
                if !is_frozen {
                    self.visit(child, node, function);
                }
            }
            has_child = cursor.goto_next_sibling();
        }
    }

    fn visit(&mut self, node: Node<'t>, parent: Node<'t>, mut function: Option<Node<'t>>) {
        let (source, dialect) = (self.source, self.source.language.dialect);
        if source.is_test_code(node.start_byte())
            || node.is_error()
            || source.language.role_of(node) == Role::Text
            || is(node, dialect.kinds().frozen)
            || noise::only_logs(source, node)
            || noise::raises(source, expression_of(node))
            || noise::asserts(source, expression_of(node))
        {
            return;
        }
        if source.is_function(node) {
            if source.is_incidental(node) || !dialect.takes_probes(source, Some(node)) {
                return;
            }
            function = Some(node);
        }
        if function.is_some() || dialect.takes_probes(source, None) {
            let candidates = [
                self.swapped_operator(node, parent),
                self.negated_condition(node),
                self.changed_literal(node, parent),
                self.dropped_call(node, parent),
            ];
            for candidate in candidates.into_iter().flatten() {
                self.offer(&candidate, function);
            }
        }
        self.visit_children(node, function);
    }

    fn offer(&mut self, candidate: &Candidate, function: Option<Node>) {
        let (source, dialect) = (self.source, self.source.language.dialect);
        let &Candidate { node, line, mutation, .. } = candidate;
        if !self.lines.contains(&line)
            || self.best.get(&line).is_some_and(|(best, _)| *best <= mutation)
            || node.has_error()
            || (!candidate.code.is_empty() && node.byte_range().len() > COPY_LIMIT)
            || !dialect.allows(source, node, mutation)
        {
            return;
        }
        let Some(wrap) = self.wrap(candidate) else { return };
        let brief =
            |code: &str| text::clip(&code.split_whitespace().collect::<Vec<_>>().join(" "), 80);
        let original = brief(source.text_of(node));
        let shown = match mutation {
            Mutation::DroppedCall => format!("drop {original}"),
            _ => format!("{original} → {}", brief(&candidate.shown)),
        };
        let frame = function.and_then(|function| dialect.frame(source, function));
        let alteration = Alteration { line, shown, layer: Layer::Mutant, wrap, frame };
        self.best.insert(line, (mutation, alteration));
    }

    fn wrap(&self, candidate: &Candidate) -> Option<Wrap> {
        let (source, dialect) = (self.source, self.source.language.dialect);
        let Candidate { node, code, mutation, .. } = candidate;
        match candidate.statement {
            Some(statement) => dialect.swap_statement(source, statement, code),
            None => dialect.swap_expression(source, *node, code, *mutation),
        }
    }

    fn is_block(&self, node: Node) -> bool {
        self.source.language.role_of(node) == Role::Block
            || is(node, "module program switch_case switch_default switch_block_statement_group")
    }

    fn swapped_operator(&self, node: Node<'t>, parent: Node<'t>) -> Option<Candidate<'t>> {
        let kinds = self.source.language.dialect.kinds();
        let statement = if is(node, kinds.assignments) {
            let statement = if is(parent, "expression_statement") { parent } else { node };
            if !self.is_block(statement.parent()?) {
                return None;
            }
            Some(statement)
        } else if is(node, kinds.operations) {
            None
        } else {
            return None;
        };
        let operator =
            node.child_by_field_name("operator").or(node.child_by_field_name("operators"))?;
        let &(from, to, mutation) = SWAPS.iter().find(|swap| swap.0 == operator.kind())?;
        // JavaScript has `in`, and no `not in`.
        if from == "in" && !is(node, "comparison_operator") {
            return None;
        }
        if mutation == Mutation::Arithmetic && self.joins_texts(node) {
            return None;
        }
        let text = self.source.text;
        let left = parts(node).into_iter().next()?;
        let gap = text.get(left.end_byte()..operator.start_byte())?;
        let rest = format!("{gap}{to}{}", &text[operator.end_byte()..node.end_byte()]);
        let left = self.source.text_of(left);
        let written = self.source.language.dialect.left_operand(left, mutation);
        Some(Candidate {
            node,
            line: operator.start_position().row + 1,
            mutation,
            shown: format!("{left}{rest}"),
            code: format!("{written}{rest}"),
            statement,
        })
    }

    /// Arithmetic on a string or a list either does not compile, or fails whatever a test checks.
    fn joins_texts(&self, node: Node) -> bool {
        let operations = self.source.language.dialect.kinds().operations;
        parts(node).into_iter().map(unbracketed).any(|operand| {
            self.source.language.role_of(operand) == Role::Text
                || is(operand, "list tuple array list_comprehension concatenated_string")
                || ((is(operand, operations) || is(operand, "expression_list"))
                    && self.joins_texts(operand))
        })
    }

    fn negated_condition(&self, node: Node<'t>) -> Option<Candidate<'t>> {
        let dialect = self.source.language.dialect;
        if !is(node, dialect.kinds().branches) {
            return None;
        }
        // Python's grammar does not name every condition.
        let after_if = || parts(node).get(usize::from(!is(node, "if_clause"))).copied();
        let condition = unbracketed(node.child_by_field_name("condition").or_else(after_if)?);
        if is(condition, "let_condition let_chain condition_clause declaration")
            || is(condition, dialect.kinds().booleans)
        {
            return None;
        }
        let negated = dialect.negated(self.source.text_of(condition));
        Some(Candidate::plain(condition, Mutation::Negation, negated))
    }

    fn changed_literal(&self, node: Node<'t>, parent: Node) -> Option<Candidate<'t>> {
        let kinds = self.source.language.dialect.kinds();
        let text = self.source.text_of(node);
        let (mutation, changed) = if is(node, kinds.booleans) {
            let flips =
                [("true", "false"), ("false", "true"), ("True", "False"), ("False", "True")];
            (Mutation::Boolean, flips.iter().find(|flip| flip.0 == text)?.1.to_owned())
        } else if is(node, kinds.numbers) {
            (Mutation::Number, other_number(text)?)
        } else {
            return None;
        };
        is(parent, kinds.literal_holders).then(|| Candidate::plain(node, mutation, changed))
    }

    fn dropped_call(&self, node: Node<'t>, parent: Node) -> Option<Candidate<'t>> {
        // In Ruby a call is a statement by itself.
        if !is(node, "expression_statement call") || !self.is_block(parent) {
            return None;
        }
        let call = expression_of(node);
        let name = self.source.callee(call)?.rsplit(['.', ':']).next()?;
        // A macro may declare something, or return.
        if is(call, "macro_invocation") || lists(NEVER_DROPPED, name) {
            return None;
        }
        let dropped = Candidate::plain(call, Mutation::DroppedCall, String::new());
        Some(Candidate { statement: Some(node), ..dropped })
    }
}

impl<'t> Candidate<'t> {
    fn plain(node: Node<'t>, mutation: Mutation, code: String) -> Self {
        let line = node.start_position().row + 1;
        Self { node, line, mutation, shown: code.clone(), code, statement: None }
    }
}

/// One less, which fits whatever type the number has; for 0, one more. Only for decimals.
fn other_number(literal: &str) -> Option<String> {
    let is_digit = |c: char| c.is_ascii_digit() || c == '_';
    let (digits, rest) = literal.split_at(literal.find(|c| !is_digit(c)).unwrap_or(literal.len()));
    let has_radix = rest.starts_with(['x', 'X', 'o', 'O', 'b', 'B']);
    if has_radix || (digits.len() > 1 && digits.starts_with('0')) {
        return None;
    }
    let value: u128 = digits.replace('_', "").parse().ok()?;
    Some(format!("{}{rest}", value.checked_sub(1).unwrap_or(1)))
}
