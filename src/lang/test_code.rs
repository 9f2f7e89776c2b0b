//! Reads the tests of a file off its parse tree, by the captures of its language's query.

use std::collections::HashSet;
use std::ops::Range;

use tree_sitter::Node;

use super::assertion::{self, Strength};
use super::captures::Captures;
use super::head::Head;
use super::language::Role;
use super::test_case::{Assertion, Definition, Import, OuterSkip, Skip, TestCase, TestCode};
use super::tokens::{Token, Tokens, bracketed, spell, spell_with_plain_strings, split};
use super::{Source, is_in_any};
use crate::model::text;

/// Where the parts of one test stand.
struct Place<'t> {
    /// With the attributes above it.
    bytes: Range<usize>,
    name: Node<'t>,
    body: Node<'t>,
}

/// An assertion, before it is known which test it belongs to.
struct Found {
    bytes: Range<usize>,
    text: String,
    strength: Strength,
}

struct Reader<'t> {
    source: &'t Source<'t>,
    captures: Captures<'t>,
    tokens: Tokens<'t>,
}

impl Source<'_> {
    /// The file's tests, and what stands around them. Nothing for a file without test code.
    pub fn test_code(&self) -> TestCode {
        let has_tests = self.is_test_file || !self.measured.inline_tests.is_empty();
        let mut code = if has_tests { Reader::of(self).read() } else { TestCode::default() };
        code.cases.extend(self.doctests());
        code
    }

    /// What the file defines outside its test code.
    pub fn definitions(&self) -> Vec<Definition> {
        let reader = Reader::of(self);
        let mut definitions = Vec::new();
        for name in reader.captures.nodes("definition") {
            let whole = ancestors(name).find(|node| node.end_byte() > name.end_byte());
            let rest = reader.tokens.within(name.end_byte()..whole.unwrap_or(name).end_byte());
            if !self.is_test_code(name.start_byte()) {
                definitions
                    .push(Definition { name: self.text_of(name).to_owned(), text: spell(rest) });
            }
        }
        definitions
    }
}

impl<'t> Reader<'t> {
    fn of(source: &'t Source<'t>) -> Self {
        Self { source, captures: Captures::of(source), tokens: Tokens::of(source) }
    }

    fn role(&self, node: Node) -> Role {
        self.source.language.role_of(node)
    }

    fn spell(&self, node: Node) -> String {
        spell(self.tokens.within(node.byte_range()))
    }

    fn read(&self) -> TestCode {
        let (places, assertions, skips) = (self.places(), self.assertions(), self.skips());
        let in_a_test = |at: usize| {
            let before = &places[..places.partition_point(|place| place.bytes.start <= at)];
            before.last().is_some_and(|place| place.bytes.contains(&at))
        };
        let mut code = TestCode::default();
        for place in &places {
            let index = |offset| skips.partition_point(|(node, _)| node.start_byte() < offset);
            let own_skips = skips[index(place.bytes.start)..index(place.bytes.end)].iter();
            let own_skips = own_skips.map(|(_, skip)| skip.clone()).collect();
            code.cases.push(self.case(place, &assertions, own_skips));
        }
        for (node, skip) in skips {
            if !in_a_test(node.start_byte()) && self.source.is_test_code(node.start_byte()) {
                code.outer_skips.push(self.outer_skip(node, skip, &places));
            }
        }
        for function in
            self.source.measured.functions.iter().filter(|it| !in_a_test(it.bytes.start))
        {
            if !starting_in(&assertions, &function.bytes).is_empty() {
                code.asserting_helpers.push(function.name.clone());
            }
        }
        for (item, import) in self.captures.matches("item") {
            let origin = import.get("origin").map_or(String::new(), |node| self.spell(node));
            code.imports.insert(Import { origin, item: self.spell(*item) });
        }
        let mut imports: Vec<Range<usize>> =
            self.captures.nodes("import").map(|node| node.byte_range()).collect();
        imports.dedup_by(|inner, outer| inner.end <= outer.end);
        let is_around =
            |token: &&Token| !in_a_test(token.start) && !is_in_any(&imports, token.start);
        code.surroundings = spell(self.tokens.0.iter().filter(is_around));
        let is_test_code = |token: &&Token| self.source.is_test_code(token.start);
        code.helpers =
            spell_with_plain_strings(self.tokens.0.iter().filter(is_around).filter(is_test_code));
        code.replaced_for_all = self.replaced_for_all();
        code
    }

    /// The tests, in the order of the file.
    fn places(&self) -> Vec<Place<'t>> {
        let marked = |capture| self.captures.nodes(capture).filter_map(|it| self.item_under(it));
        let fixtures: HashSet<Node> = marked("fixture.mark").collect();
        let doubles: HashSet<Node> = self.captures.nodes("double").collect();
        let mut places = Vec::new();
        for (call, found) in self.captures.matches("test") {
            if let (Some(name), Some(body)) = (found.get("name"), found.get("body")) {
                // After a macro, the body may be a statement of its own.
                let bytes = call.start_byte()..call.end_byte().max(body.end_byte());
                places.push(Place { bytes, name, body });
            }
        }
        for function in self.captures.nodes("test").chain(marked("test.mark")) {
            // No runner finds a function inside another, or inside a test double.
            let is_nested = ancestors(function)
                .any(|outer| self.role(outer) == Role::Function || doubles.contains(&outer));
            if self.role(function) == Role::Function
                && !is_nested
                && !fixtures.contains(&function)
                && let Some(name) = Head::of(function).and_then(|head| head.name)
                && let Some(body) = function.child_by_field_name("body")
                // A macro's template has no name that a runner would report.
                && !self.source.text_of(name).starts_with('$')
            {
                let bytes = self.start_of_attributes(function)..function.end_byte();
                places.push(Place { bytes, name, body });
            }
        }
        places.retain(|place| self.source.is_test_code(place.name.start_byte()));
        places.sort_by_key(|place| place.bytes.start);
        // What stands inside a test is a part of that test.
        places.dedup_by(|inner, outer| inner.bytes.start < outer.bytes.end);
        places
    }

    fn is_attribute_or_comment(&self, node: &Node) -> bool {
        matches!(self.role(*node), Role::Attribute | Role::Comment)
    }

    fn item_under(&self, attribute: Node<'t>) -> Option<Node<'t>> {
        let mut following = std::iter::successors(Some(attribute), Node::next_named_sibling);
        following.find(|node| !self.is_attribute_or_comment(node))
    }

    fn start_of_attributes(&self, item: Node) -> usize {
        let above = std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling);
        above
            .take_while(|node| self.is_attribute_or_comment(node))
            .last()
            .unwrap_or(item)
            .start_byte()
    }

    fn case(&self, place: &Place, assertions: &[Found], skips: Vec<Skip>) -> TestCase {
        let Place { bytes, name, body } = place;
        let head = self.tokens.within(bytes.start..body.start_byte());
        let head = head.iter().filter(|token| !name.byte_range().contains(&token.start));
        let statements = self.tokens.within(body.byte_range());
        let outermost = statements.first().map_or(0, |token| token.depth);
        let nesting: Vec<usize> =
            statements.iter().map(|token| token.depth.saturating_sub(outermost)).collect();
        let text = spell_with_plain_strings(statements);
        let line = name.start_position().row + 1;
        let lines_in = |part: Range<usize>| super::newlines(&self.source.text.as_bytes()[part]);
        TestCase {
            file: self.source.path.to_owned(),
            name: unquoted(self.source.text_of(*name)).to_owned(),
            line,
            lines: line - lines_in(bytes.start..name.start_byte())
                ..=line + lines_in(name.start_byte()..bytes.end.saturating_sub(1)),
            head: spell_with_plain_strings(head),
            body_hash: text::quick_hash((&text, nesting)),
            body: text,
            assertions: self.assertions_of(place, assertions),
            skips,
            is_table: !self.captures.within("table", bytes).is_empty(),
            is_doctest: false,
            guards: self.captures.within("guard", bytes).len(),
        }
    }

    /// Those that can fail, and that stand before the first `return` that nothing guards.
    fn assertions_of(&self, place: &Place, all: &[Found]) -> Vec<Assertion> {
        let returns = self.captures.within("return", &place.bytes).iter().map(|(node, _)| *node);
        let mut unguarded = returns.filter(|node| is_statement_of(*node, place.body));
        let end = unguarded.next().map_or(place.bytes.end, |node| node.end_byte());
        let own = starting_in(all, &(place.bytes.start..end));

        // The test's parameters and other statements, as far as they have been passed.
        let mut setup_hash = 0;
        let mut setup_names = HashSet::new();
        let mut passed = place.name.end_byte();
        let mut assertions = Vec::new();
        for found in own {
            for token in self.tokens.within(passed..found.bytes.start) {
                if token.is_variable()
                    || token.is_string
                    || token.text.starts_with(char::is_numeric)
                {
                    setup_hash = text::quick_hash((setup_hash, token.text));
                }
                if token.is_variable() {
                    setup_names.insert(token.text);
                }
            }
            passed = passed.max(found.bytes.end);
            let mut names = self.tokens.within(found.bytes.clone()).iter();
            let uses_setup = names.any(|token| setup_names.contains(token.text));
            assertions.push(Assertion {
                text: found.text.clone(),
                is_vague: found.strength == Strength::Vague,
                setup: uses_setup.then_some(setup_hash),
            });
        }
        assertions
    }

    /// Every assertion in the file that can fail, in order.
    fn assertions(&self) -> Vec<Found> {
        let mut all = Vec::new();
        let mut add = |bytes: Range<usize>, claim: Option<Node>| {
            let tokens = self.tokens.within(bytes.clone());
            let (text, strength) = match claim {
                Some(claim) => {
                    // Without its message, which decides nothing.
                    let words = self.tokens.within(bytes.start..claim.end_byte());
                    (spell(words), assertion::of_claim(self.tokens.within(claim.byte_range())))
                }
                None => (spell(tokens), assertion::of_call(tokens)),
            };
            all.push(Found { bytes, text, strength });
        };
        for (node, found) in self.captures.matches("assertion") {
            let last = found.get("end").unwrap_or_else(|| self.chain_from(*node));
            add(node.start_byte()..last.end_byte(), found.get("claim"));
        }
        for subject in self.captures.nodes("subject") {
            let chain = self.chain_from(subject);
            if chain != subject {
                add(chain.byte_range(), None);
            }
        }
        all.extend(self.captures.nodes("failure").map(|call| self.failure(call)));
        all.extend(self.captures.nodes("output").map(|comment| self.expected_output(comment)));
        all.sort_by_key(|found| found.bytes.start);
        all.dedup_by_key(|found| found.bytes.clone());
        all.retain(|found| found.strength != Strength::Trivial);
        all
    }

    /// The comments from this one on, which say what an example prints.
    fn expected_output(&self, first: Node) -> Found {
        let following = std::iter::successors(Some(first), Node::next_sibling);
        let last = following.take_while(|it| self.role(*it) == Role::Comment).last();
        let bytes = first.start_byte()..last.unwrap_or(first).end_byte();
        Found { text: spell(self.tokens.within(bytes.clone())), bytes, strength: Strength::Exact }
    }

    /// A node with the calls and members that are chained to it.
    fn chain_from(&self, mut node: Node<'t>) -> Node<'t> {
        while let Some(outer) = node.parent()
            && self.role(outer) == Role::Chain
            && outer.start_byte() == node.start_byte()
        {
            node = outer;
        }
        node
    }

    /// A call that always fails leaves its claim to the `if` around it.
    fn failure(&self, call: Node) -> Found {
        let inside = ancestors(call).take_while(|outer| self.role(*outer) != Role::Function);
        let mut conditions = inside.filter_map(|outer| {
            Some((
                outer,
                outer.child_by_field_name("condition")?,
                outer.child_by_field_name("consequence")?,
            ))
        });
        let Some((statement, condition, consequence)) = conditions.next() else {
            return Found {
                bytes: call.byte_range(),
                text: self.spell(call),
                strength: Strength::Exact,
            };
        };
        let claim = self.tokens.within(statement.start_byte()..consequence.start_byte());
        let strength = if consequence.byte_range().contains(&call.start_byte()) {
            assertion::of_failing_when(self.tokens.within(condition.byte_range()))
        } else {
            Strength::Exact
        };
        Found { bytes: statement.start_byte()..call.end_byte(), text: spell(claim), strength }
    }

    fn skips(&self) -> Vec<(Node<'t>, Skip)> {
        let mut skips = Vec::new();
        for capture in ["skip", "skip.if", "only"] {
            for node in self.captures.nodes(capture) {
                let is_conditional = match capture {
                    "only" => false,
                    "skip.if" => self.takes_a_condition(node) || self.is_under_a_condition(node),
                    _ => self.is_under_a_condition(node),
                };
                let written = text::one_line(self.source.text_of(node));
                let (line, text) = (node.start_position().row + 1, text::clip(&written, 60));
                skips.push((node, Skip { line, text, is_conditional }));
            }
        }
        skips.sort_by_key(|(node, _)| node.start_byte());
        skips
    }

    /// `skipif(True)` and `xfail(reason="…")` do not. A marker that was captured whole, such as
    /// `importorskip("yaml")`, is a condition in itself.
    fn takes_a_condition(&self, marker: Node) -> bool {
        if self.source.text_of(marker).ends_with([')', ']']) {
            return true;
        }
        let call = marker.parent().map_or(marker.end_byte(), |call| call.end_byte());
        let Some(arguments) = bracketed(self.tokens.within(marker.end_byte()..call)).pop() else {
            // A decorator of the project's own, such as `@skip_on_windows`.
            return !self.source.text_of(marker).contains('.');
        };
        let first = split(arguments, &[","])[0];
        match split(first, &["="])[..] {
            [keyword, value] => spell(keyword) == "condition" && assertion::has_variable(value),
            _ => assertion::has_variable(first),
        }
    }

    fn is_under_a_condition(&self, marker: Node) -> bool {
        let mut inside = ancestors(marker).take_while(|outer| self.role(*outer) != Role::Function);
        inside.any(|outer| match outer.child_by_field_name("condition") {
            Some(condition) => assertion::has_variable(self.tokens.within(condition.byte_range())),
            None => [
                "except_clause",
                "catch_clause",
                "rescue",
                "when",
                "preproc_ifdef",
                "conditional_expression",
                "expression_case",
            ]
            .contains(&outer.kind()),
        })
    }

    fn outer_skip(&self, marker: Node<'t>, skip: Skip, places: &[Place]) -> OuterSkip {
        let index = |offset| places.partition_point(|place| place.bytes.start < offset);
        let mut groups =
            ancestors(marker).map(|outer| index(outer.start_byte())..index(outer.end_byte()));
        let beside = groups.find(|tests| !tests.is_empty()).unwrap_or(0..0);
        let name_of = |outer: Node<'t>| match self.role(outer) {
            Role::Function => Head::of(outer)?.name,
            _ if ["assignment", "variable_declarator"].contains(&outer.kind()) => {
                outer.named_child(0)
            }
            _ => None,
        };
        let holder = ancestors(marker).find_map(name_of).map(|name| self.spell(name));
        OuterSkip { skip, beside, holder }
    }

    /// What is swapped out when the file is imported, or by a fixture that every test gets.
    fn replaced_for_all(&self) -> Vec<String> {
        let runs_unasked = self.source.path.ends_with("conftest.py")
            && self.captures.nodes("unasked").next().is_some();
        let mut names = Vec::new();
        for node in self.captures.nodes("replaced") {
            let at_import = !ancestors(node).any(|outer| self.role(outer) == Role::Function);
            let dotted = self.source.text_of(node).trim_matches(['"', '\'']);
            let name = dotted.rsplit('.').next().unwrap_or(dotted);
            let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            if is_name && (runs_unasked || at_import) {
                names.push(name.to_owned());
            }
        }
        names
    }
}

fn ancestors(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(node.parent(), Node::parent)
}

/// Some grammars put one more node between a block and its statements.
fn is_statement_of(node: Node, body: Node) -> bool {
    let mut outer = ancestors(node);
    let between = ["expression_statement", "statement_list", "body_statement", "block_body"];
    outer.find(|it| *it == body || !between.contains(&it.kind())) == Some(body)
}

fn starting_in<'a>(all: &'a [Found], bytes: &Range<usize>) -> &'a [Found] {
    let index = |offset| all.partition_point(|found| found.bytes.start < offset);
    &all[index(bytes.start)..index(bytes.end)]
}

fn unquoted(name: &str) -> &str {
    let inner = |quote| name.strip_prefix(quote)?.strip_suffix(quote);
    ['"', '\'', '`'].into_iter().find_map(inner).unwrap_or(name)
}

#[cfg(test)]
mod tests;
