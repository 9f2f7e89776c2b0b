//! What an edit does to a test: whether it only renames, changes a value, or drops an input.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use super::test_tokens::{is_check, is_literal, tokens};
use super::{TestCase, TestCode};
use crate::regex;

/// A test, with the code around it in its file.
#[derive(Clone, Copy)]
pub struct TestInFile<'a> {
    pub case: &'a TestCase,
    pub file: &'a TestCode,
}

impl<'a> TestInFile<'a> {
    /// Whether `old` differs from it only in that some of these names stand for others, in the test
    /// or around it.
    pub fn only_renames(self, old: Self, is_changed_name: impl Fn(&str) -> bool) -> bool {
        let with_helpers = |it: Self| [it.tokens(), tokens(&it.file.helpers)].concat();
        is_renaming(&old.tokens(), &self.tokens(), &is_changed_name)
            || (old.file.helpers != self.file.helpers
                && is_renaming(&with_helpers(old), &with_helpers(self), &is_changed_name))
    }

    /// How the table that it loops over, and that stands outside it, compares in size with that of `old`.
    pub fn rows_against(self, old: Self) -> Ordering {
        if old.file.helpers == self.file.helpers {
            return Ordering::Equal;
        }
        let table = regex!(r"\b(?:range|in|of|each *\() *&? *(\w+)|(\w+) *\. *forEach");
        let text = format!("{} {}", self.case.head, self.case.body);
        let names = table.captures_iter(&text).filter_map(|it| it.get(1).or(it.get(2)));
        let sizes =
            names.map(|name| [self, old].map(|it| items_in(&it.file.helpers, name.as_str())));
        sizes
            .filter(|it| !it.contains(&0))
            .fold(Ordering::Equal, |all, [now, was]| all.then(now.cmp(&was)))
    }

    /// The methods of mocks that it gives an answer, and `old` does not.
    pub fn new_stubs(self, old: Self) -> Vec<&'a str> {
        let stub = regex!(
            r"(\w+) *(?:\. *(?:return_value|side_effect|mock[RI]\w+)|: *(?:jest|vi) *\. *fn)"
        );
        let names = stub.captures_iter(&self.case.body).filter_map(|it| Some(it.get(1)?.as_str()));
        names.filter(|it| !old.case.words().contains(it)).collect()
    }

    /// Whether it may leave a setting behind for the tests after it.
    pub fn may_leave_state(self) -> bool {
        let change = regex!(
            r"(\w+) *(?:\. *\w+ *)+=[^=]|(?:(\w+) *\. *)?\b(?:set[A-Z_]\w*|Set[A-Z]\w*|configure|register) *\("
        );
        let all = self.tokens();
        let is_its_own = |name: &str| {
            ["self", "this"].contains(&name)
                || super::words(&self.case.head).contains(name)
                || all.windows(2).any(|it| it[0] == name && ["=", ":"].contains(&it[1]))
        };
        let mut changes = change.captures_iter(&self.case.body);
        changes.any(|it| it.get(1).or(it.get(2)).is_none_or(|owner| !is_its_own(owner.as_str())))
    }

    /// Whether a helper that it calls could fail it in `old`, and can no longer.
    pub fn has_lost_a_helpers_check(self, old: Self) -> bool {
        let mut lost = old
            .file
            .asserting_helpers
            .iter()
            .filter(|it| !self.file.asserting_helpers.contains(it));
        // One of several of that name may have gone with its class.
        let stays = |name: &str| {
            self.file.helpers.matches(name).count() >= old.file.helpers.matches(name).count()
        };
        lost.any(|it| self.case.words().contains(&**it) && stays(it))
    }

    /// Whether it expects anything else than `old` did, apart from these names.
    pub fn changes_values(self, old: Self, is_changed_name: impl Fn(&str) -> bool) -> bool {
        let (was, now) = (old.tokens(), self.tokens());
        let [known, kept] = [&was, &now].map(|all| HashSet::<&str>::from_iter(all.iter().copied()));
        let has_new_literal = now.iter().any(|it| is_literal(it) && !known.contains(it));
        let is_a_name = |token: &str| {
            regex!(r#"^"[A-Za-z_][\w./:]*"$"#).is_match(token)
                && super::words(token).into_iter().any(&is_changed_name)
                && !old.case.assertions.iter().any(|it| it.text.contains(token))
        };
        let dropped_arguments =
            if has_new_literal { HashSet::new() } else { later_arguments(&was) };
        let counts = |it: &&str| !is_a_name(it) && !dropped_arguments.contains(it);
        let is_gone = was.iter().copied().filter(counts).any(|it| {
            let is_an_error =
                regex!("[a-z](?:Error|Exception)$").is_match(it) && !is_changed_name(it);
            (is_literal(it) || is_an_error) && !kept.contains(it)
        });

        let is_asserted_value =
            regex!(r"^(?:None|null|nil|undefined|not|in|[<>]|[=!]==?|[A-Z][A-Z_]+)$");
        let mut balance: HashMap<&str, isize> = HashMap::new();
        for (test, step) in [(old, 1), (self, -1)] {
            let asserted = test.case.assertions.iter().flat_map(|it| tokens(&it.text));
            let rows = tokens(&test.case.body).into_iter().chain(tokens(&test.case.head));
            let rows = rows.filter(|it| old.case.is_table && is_literal(it));
            for token in asserted.chain(rows).filter(counts) {
                if is_literal(token)
                    || (is_asserted_value.is_match(token) && !is_changed_name(token))
                {
                    *balance.entry(token).or_default() += step;
                }
            }
        }
        let is_negated = old.case.assertions.len() == self.case.assertions.len()
            && (old.negations() != self.negations() || self.tolerances() > old.tolerances());
        let lists = self.expected_lists();
        let is_reordered = old.expected_lists().iter().any(|it| !lists.contains(it));
        let variants = self.variants();
        let has_lost_a_variant =
            old.variants().iter().any(|it| !variants.contains(it) && !is_changed_name(it));
        // An input may have left an assertion for a line of its own.
        let literals = |all: &[&'a str]| -> Vec<&'a str> {
            all.iter().copied().filter(|it| is_literal(it)).collect()
        };
        let has_only_moved = literals(&was) == literals(&now) && !self.respells_a_value(old);
        balance.retain(|token, _| !(has_only_moved && is_literal(token)));
        is_gone
            || is_negated
            || is_reordered
            || has_lost_a_variant
            || balance.values().any(|lost| *lost > 0)
    }

    /// How often its assertions say "not".
    fn negations(self) -> usize {
        let negation = regex!(
            r"(?:^|\bif|[(&|,]) *![^=]|\b(?:not|assert_ne|assertNot\w+|(?:assert)?False|toBeFalsy|NotEqual|is_err|is_none)\b"
        );
        self.case.assertions.iter().map(|it| negation.find_iter(&it.text).count()).sum()
    }

    /// How often its assertions allow for another order or a small difference.
    fn tolerances(self) -> usize {
        let tolerance = regex!(
            r"\b(?:sorted|sort|set|approx|round|abs|toBeCloseTo|assertAlmostEqual|assertCountEqual) *\("
        );
        self.case.assertions.iter().map(|it| tolerance.find_iter(&it.text).count()).sum()
    }

    /// The lists of plain values in its assertions.
    fn expected_lists(self) -> HashSet<String> {
        let list = regex!(r#"\[(?: *(?:"[^"]*"|-?[0-9.]+) *,)+ *(?:"[^"]*"|-?[0-9.]+)"#);
        let texts: Vec<String> =
            self.case.assertions.iter().map(|it| tokens(&it.text).concat()).collect();
        texts.iter().flat_map(|it| list.find_iter(it)).map(|it| it.as_str().to_owned()).collect()
    }

    /// The most arguments that it passes to a function of this name.
    pub fn arguments_to(self, name: &str) -> usize {
        let all = self.tokens();
        let calls = (1..all.len()).filter(|at| all[at - 1] == name && all[*at] == "(");
        let count = |at: usize| {
            let (mut depth, mut commas) = (0, 0);
            for token in &all[at..] {
                match *token {
                    "(" | "[" | "{" => depth += 1,
                    ")" | "]" | "}" if depth == 1 => break,
                    ")" | "]" | "}" => depth -= 1,
                    "," if depth == 1 => commas += 1,
                    _ => {}
                }
            }
            commas + usize::from(all.get(at + 1) != Some(&")"))
        };
        calls.map(count).max().unwrap_or(0)
    }

    /// The members of enumerations in its assertions, such as the `Gold` of `Tier::Gold`.
    fn variants(self) -> HashSet<&'a str> {
        let variant = regex!(r"[A-Z]\w* *(?:: *:|\.) *([A-Z]\w*)");
        let found = self.case.assertions.iter().flat_map(|it| variant.captures_iter(&it.text));
        found.filter_map(|it| Some(it.get(1)?.as_str())).collect()
    }

    /// Whether it asks anything that `old` did not, and has not just been adapted to a new signature.
    pub fn checks_more_than(self, old: Self) -> bool {
        let length = |it: Self| it.case.lines.end() - it.case.lines.start();
        let (was, now) = (old.tokens(), self.tokens());
        let only_in = |one: &[&str], other: &[&str]| {
            let other: HashSet<&&str> = other.iter().collect();
            one.iter()
                .filter(|it| is_literal(it) && !other.contains(it))
                .collect::<HashSet<_>>()
                .len()
        };
        let gained = only_in(&now, &was);
        self.case.assertions.len() > old.case.assertions.len()
            || length(self) > length(old)
            || first_cells(&now).len() > first_cells(&was).len()
            || gained > 1
            || (gained > 0 && only_in(&was, &now) > 0)
    }

    /// What it hands to the code: the first argument in each assertion, and the first cell of each row.
    pub fn inputs(self) -> Vec<&'a str> {
        let asserted =
            self.case.assertions.iter().filter_map(|it| first_argument(&tokens(&it.text)));
        let rows = if self.case.is_table { first_cells(&self.tokens()) } else { Vec::new() };
        asserted.chain(rows).collect()
    }

    /// A table's rows may stand outside it.
    fn tokens(self) -> Vec<&'a str> {
        let around = if self.case.is_table { &*self.file.helpers } else { "" };
        [&*self.case.head, &self.case.body, around].into_iter().flat_map(tokens).collect()
    }
}

impl TestCode {
    /// The numbers and strings around the tests of `old` that this file lacks. The name of a module is
    /// none, and neither is an argument that was just dropped.
    pub fn literals_lost_since<'a>(&self, old: &'a Self) -> HashSet<&'a str> {
        let (was, known, kept) = (tokens(&old.helpers), old.literals(), self.literals());
        let has_new_literal =
            tokens(&self.helpers).iter().any(|it| is_literal(it) && !known.contains(it));
        let dropped = if has_new_literal { HashSet::new() } else { later_arguments(&was) };
        let is_a_module = |at: usize| matches!(was[..at], [.., "require" | "import", "("]);
        let values = (0..was.len()).filter(|at| !is_a_module(*at)).map(|at| was[at]);
        values.filter(|it| is_literal(it) && !kept.contains(it) && !dropped.contains(it)).collect()
    }

    /// Whether its doctests have some number or string less often than those of `old`.
    pub fn changes_doctests_of(&self, old: &Self) -> bool {
        let mut balance: HashMap<&str, isize> = HashMap::new();
        for (code, step) in [(old, 1), (self, -1)] {
            let all = code.cases.iter().filter(|it| it.is_doctest).flat_map(|it| tokens(&it.body));
            all.filter(|it| is_literal(it)).for_each(|it| *balance.entry(it).or_default() += step);
        }
        balance.values().any(|lost| *lost > 0)
    }

    /// Every number and string in the file's tests and around them.
    pub fn literals(&self) -> HashSet<&str> {
        let texts = self.cases.iter().flat_map(|case| [&case.head, &case.body]);
        texts.chain([&self.helpers]).flat_map(|it| tokens(it)).filter(|it| is_literal(it)).collect()
    }
}

fn is_renaming(was: &[&str], now: &[&str], is_changed_name: &impl Fn(&str) -> bool) -> bool {
    if was.len() != now.len() {
        return false;
    }
    let differing: Vec<usize> = (0..was.len()).filter(|at| was[*at] != now[*at]).collect();
    let renamed: HashMap<&str, &str> = differing
        .iter()
        .map(|at| (was[*at], now[*at]))
        .filter(|pair| [pair.0, pair.1].iter().all(|it| !is_literal(it) && is_changed_name(it)))
        .collect();
    // A mock names its target in a string.
    let is_renamed = |at: usize| {
        let apply =
            |word: &regex::Captures| renamed.get(&word[0]).copied().unwrap_or(&word[0]).to_owned();
        regex!(r"\w+").replace_all(was[at], apply) == now[at]
    };
    let is_moved_target = |at: usize| {
        matches!(was[..at], [.., "patch" | "setattr", "("])
            && was[at].rsplit('.').next() == now[at].rsplit('.').next()
    };
    !differing.is_empty() && differing.iter().all(|at| is_renamed(*at) || is_moved_target(*at))
}

/// About how many items this code assigns to a name; 0 if it does not define it.
fn items_in(code: &str, name: &str) -> usize {
    let all = tokens(code);
    let Some(at) = all.windows(2).position(|it| it[0] == name && ["=", ":"].contains(&it[1]))
    else {
        return 0;
    };
    let (mut depth, mut commas) = (0_usize, 0);
    for (at, token) in all.iter().enumerate().skip(at) {
        match *token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            "," => commas += 1,
            _ => {}
        }
        // Its type may come first, in brackets of its own.
        if depth == 0 && commas > 0 && *token != "," && all.get(at + 1) != Some(&"{") {
            break;
        }
    }
    commas + 1
}

/// The literals that stand as the second or a later argument in a call of the code.
fn later_arguments<'t>(tokens: &[&'t str]) -> HashSet<&'t str> {
    let (mut found, mut is_call) = (HashSet::new(), Vec::new());
    for pair in tokens.windows(2) {
        match pair[1] {
            "(" | "[" | "{" => is_call
                .push(pair[1] == "(" && regex!(r"^\w").is_match(pair[0]) && !is_check(pair[0])),
            ")" | "]" | "}" => _ = is_call.pop(),
            token if pair[0] == "," && is_call.last() == Some(&true) => _ = found.insert(token),
            _ => {}
        }
    }
    found.retain(|token| is_literal(token));
    found
}

/// The first literal in a call of the code, if that comes before the comparison.
fn first_argument<'t>(assertion: &[&'t str]) -> Option<&'t str> {
    // For each open bracket, whether it is within a call of the code.
    let (mut open, mut callee, mut has_subject): (Vec<bool>, _, _) = (Vec::new(), "", false);
    for token in assertion.iter().copied() {
        let is_in_call = open.last() == Some(&true);
        match token {
            "(" | "[" | "{" => {
                let is_call = token == "(" && !callee.is_empty() && !is_check(callee);
                open.push(is_in_call || is_call);
            }
            ")" | "]" | "}" => has_subject |= open.pop().is_some() && open.is_empty(),
            "==" | "===" | "!=" | "!==" | "<" | ">" | "," if !is_in_call => return None,
            _ if is_in_call && is_literal(token) => return Some(token),
            _ if has_subject && is_check(token) => return None,
            _ => {}
        }
        if token != "!" {
            callee = if regex!(r"^\w").is_match(token) { token } else { "" };
        }
    }
    None
}

/// A row is a group within a list of groups, and begins with a literal or with a key and one.
fn first_cells<'t>(tokens: &[&'t str]) -> Vec<&'t str> {
    let (mut cells, mut depth, mut row_depth) = (Vec::new(), 0_usize, None);
    for (at, token) in tokens.iter().enumerate() {
        if [")", "]", "}"].contains(token) {
            depth = depth.saturating_sub(1);
            row_depth = row_depth.filter(|row| depth >= *row);
        } else if ["(", "[", "{"].contains(token) {
            depth += 1;
            let is_item = at > 0 && ["[", "{", ",", "param"].contains(&tokens[at - 1]);
            let ([cell, ",", ..] | [_, ":", cell, ",", ..]) = tokens[at + 1..] else { continue };
            if is_item && row_depth.is_none() && is_literal(cell) {
                cells.push(cell);
                row_depth = Some(depth);
            }
        }
    }
    cells
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::lang::Source;
    use crate::workspace::{Content, TestSide};

    pub fn read(text: &str) -> TestCode {
        let (path, text) = match text.split_once(": ").unwrap() {
            ("py", body) => ("test_a.py", format!("def test_a():\n    {body}\n")),
            ("rows", rows) => (
                "test_a.py",
                format!("@parametrize('a,b', {rows})\ndef test_a(a, b):\n    assert f(a) == b\n"),
            ),
            ("js", body) => ("a.test.js", format!("test('a', () => {{ {body} }});\n")),
            ("rs", body) => ("tests/a.rs", format!("#[test]\nfn a() {{ {body} }}\n")),
            (_, body) => {
                ("a_test.go", format!("package a\nfunc TestA(t *testing.T) {{ {body} }}\n"))
            }
        };
        let content = Content::of(text.into_bytes());
        Source::parse(path, &content, &TestSide::default()).unwrap().test_code()
    }

    pub fn first(file: &TestCode) -> TestInFile<'_> {
        TestInFile { case: &file.cases[0], file }
    }

    #[test]
    fn an_input_is_told_from_what_is_expected() {
        for (test, inputs) in [
            ("py: assert cart.parse('-5') == -5", r#""-5""#),
            ("py: assert total == Decimal('2')", ""),
            ("py: assert total([1, 2]).size == 2", "1"),
            ("py: self.assertEqual(f(7), Money(3))", "7"),
            ("py: self.assertEqual(found, [1, 2])", ""),
            ("js: expect(parse('x')).toBe(4)", r#""x""#),
            ("js: expect(found).toEqual(money(4))", ""),
            ("rs: assert_eq!(fee(900), 90);", "900"),
            ("rs: assert_eq!(found, Some(90));", ""),
            ("rows: [('1', 1), ('-5', [2, 3])]", r#""1" "-5""#),
            ("go: for _, c := range []row{{in: 4, want: 5}} { check(c) }", "4"),
        ] {
            assert_eq!(first(&read(test)).inputs().join(" "), inputs, "{test}");
        }
    }

    #[test]
    fn a_test_that_only_follows_a_signature_checks_nothing_more() {
        for (old, new, checks_more) in [
            ("py: assert f(1) == 2", "py: assert f(1, 0) == 2", false),
            ("py: assert f(1) == 2", "py: assert g(1) == 2", false),
            ("py: assert f(1) == 2", "py: assert f(1, 1) == 3", true),
            ("py: assert f(1) == 2", "py: assert f(1) == 2; assert g(1)", true),
            ("rows: [(1, 2), (3, 4)]", "rows: [(1, 2)]", false),
            ("rows: [(1, 2)]", "rows: [(1, 2), (2, 2)]", true),
            (
                "go: for _, c := range all { if got := f(c.x); got != c.want { t.Fatal() } }",
                "go: for _, c := range all { if got := f(c.x, 0); got != c.want { t.Fatal() } }",
                false,
            ),
        ] {
            let (was, now) = (read(old), read(new));
            assert_eq!(first(&now).checks_more_than(first(&was)), checks_more, "{new}");
        }
    }

    #[test]
    fn a_table_outside_a_test_is_measured() {
        for (code, items) in [
            ("var cases = []struct{ a, b int }{ {1, 2}, {3, 4} }; var more = f(1, 2)", 5),
            ("const cases = [1, 2, 3]; const more = [4, 5]", 3),
            ("const other = [1, 2]", 0),
        ] {
            assert_eq!(items_in(code, "cases"), items, "{code}");
        }
    }

    #[test]
    fn a_rename_is_told_from_another_value() {
        let is_changed = |name: &str| ["items", "lines"].contains(&name);
        for (old, new, only_renames, changes_values) in [
            ("js: expect(c.items).toBe(2)", "js: expect(c.lines).toBe(2)", true, false),
            ("js: expect(c.items).toBe(2)", "js: expect(c.lines).toBe(-2)", false, true),
            ("js: expect(c.items).toBe(2)", "js: expect(c.other).toBe(2)", false, false),
            ("js: expect(c).toBe('items')", "js: expect(c).toBe('lines')", false, true),
            ("py: patch('c.items'); c.items()", "py: patch('c.lines'); c.lines()", true, false),
            ("py: assert items(1, 'eu') == 2", "py: assert lines(1) == 2", false, false),
            ("py: assert items(4) == 4", "py: n = lines(4); assert n == 4", false, false),
            ("py: assert items(4) == 4", "py: n = lines(4) == 4; assert n", false, true),
            ("py: assert items(1) < 2", "py: assert lines(1) > 2", false, true),
            ("py: assert items(1) is None", "py: assert lines(1) is other", false, true),
            ("py: assert items(1) == 1", "py: assert lines(1) == 2", false, true),
            ("go: if !items(1) { t.Fatal() }", "go: if lines(1) { t.Fatal() }", false, true),
            ("rs: assert!(items(1));", "rs: assert!(!lines(1));", false, true),
            (
                "rs: assert_eq!(items(1), T::Gold);",
                "rs: assert_eq!(lines(1), T::Tin);",
                false,
                true,
            ),
            ("py: patch('a.rate'); f()", "py: patch('b.rate'); f()", true, true),
            ("py: patch('a.rate'); f()", "py: patch('a.f'); f()", false, true),
            ("rows: [(1, True), (2, True)]", "rows: [(1, False), (2, True)]", false, true),
            ("py: assert items() == [1, 2]", "py: assert lines() == [2, 1]", false, true),
            ("py: assert items() == [1, 2]", "py: assert sorted(lines()) == [1, 2]", false, true),
            ("py: raises(KeyError, items)", "py: raises(TypeError, lines)", false, true),
            ("rs: assert_eq!(items(1), 2);", "rs: assert_eq!(lines(1u32), 2);", true, false),
            ("go: if items() { t.Error(\"a\") }", "go: if lines() { t.Error(\"b\") }", true, false),
            ("rs: assert!(items([1, 2]));", "rs: assert!(lines([1u8, 2]));", true, false),
            ("rows: [(1, -3)]", "rows: [(1, 0)]", false, true),
            ("js: expect(items()).toBe(`\na`)", "js: expect(lines()).toBe(`\nb`)", false, true),
            ("py: assert items() == '''\na'''", "py: assert lines() == '''\nb'''", false, true),
            (r#"py: assert items() == '"a"'"#, r#"py: assert lines() == '"b"'"#, false, true),
            (r#"py: f("it's"); items("a")"#, r#"py: f('it\'s'); lines('a')"#, true, false),
            (r##"rs: eq(items(), r#"["a"]"#);"##, r##"rs: eq(lines(), r#"["b"]"#);"##, false, true),
            ("rs: assert_eq!(items(), 'A');", "rs: assert_eq!(lines(), 'B');", false, true),
            (
                "go: if items() != 'A' { t.Fatal() }",
                "go: if lines() != 'B' { t.Fatal() }",
                false,
                true,
            ),
        ] {
            let (was, now) = (read(old), read(new));
            let (was, now) = (first(&was), first(&now));
            let found = (now.only_renames(was, is_changed), now.changes_values(was, is_changed));
            assert_eq!(found, (only_renames, changes_values), "{new}");
        }
    }
}
