//! The values that a test spells out. Where its old form cannot run on the new code, only their
//! staying as they were says that it expects the same.

use std::collections::{HashMap, HashSet};

use super::test_edits::TestInFile;
use super::test_tokens::{is_check, is_literal, tokens};
use crate::regex;

impl<'a> TestInFile<'a> {
    /// Whether a value that `old` spells out is now written otherwise. One that holds a name which
    /// the test no longer uses is left out, since that name may only have changed.
    pub fn respells_a_value(self, old: Self) -> bool {
        let text = |it: Self| (it.case.body_hash, &it.case.head, &it.file.helpers);
        if text(self) == text(old) {
            return false;
        }
        let words = self.case.words();
        let is_comparable =
            |value: &Vec<&str>| value.iter().all(|it| !is_a_name(it) || words.contains(it));
        let mut balance: HashMap<Vec<&str>, isize> = HashMap::new();
        for (test, step) in [(old, 1), (self, -1)] {
            for value in test.plain_values(&words).into_iter().filter(is_comparable) {
                *balance.entry(value).or_default() += step;
            }
        }
        balance.values().any(|lost| *lost > 0)
    }

    /// What it compares with, its collections of literals, and the literals that it gives a name.
    fn plain_values(self, used: &HashSet<&str>) -> Vec<Vec<&'a str>> {
        let own = [&self.case.head, &self.case.body].map(|it| tokens(it)).concat();
        let around = tokens(&self.file.helpers);
        let compared = self.case.assertions.iter().flat_map(|it| operands(&tokens(&it.text)));
        let mut values: Vec<Vec<&str>> = compared.filter(|it| is_plain(it)).collect();
        values.extend((0..own.len()).filter_map(|at| collection(&own[at..])).map(Vec::from));
        for code in [&own, &around] {
            values.extend(
                (0..code.len()).filter_map(|at| definition(&code[at..], used)).map(Vec::from),
            );
        }
        values
    }
}

fn is_a_name(token: &str) -> bool {
    regex!(r"^[^\W\d]").is_match(token) && !is_literal(token)
}

/// Whether an expression calls nothing, and reads no member or element.
fn is_plain(operand: &[&str]) -> bool {
    let is_applied = |it: &[&str]| is_a_name(it[0]) && ["(", "[", "{", "!", ":"].contains(&it[1]);
    !operand.is_empty() && !operand.contains(&".") && !operand.windows(2).any(is_applied)
}

/// The parts of an assertion between its commas, its comparisons and the brackets of its checks.
fn operands<'t>(assertion: &[&'t str]) -> Vec<Vec<&'t str>> {
    let (mut all, mut depth) = (vec![Vec::new()], 0_usize);
    for (at, token) in assertion.iter().copied().enumerate() {
        let callee = assertion[..at].iter().rfind(|it| **it != "!");
        let divides = match token {
            "(" => callee.is_some_and(|it| is_check(it) && *it != "assert"),
            _ => [")", ",", "==", "===", "!=", "!==", "assert", "is"].contains(&token),
        };
        if depth == 0 && divides {
            all.push(Vec::new());
            continue;
        }
        depth += usize::from(["(", "[", "{"].contains(&token));
        depth = depth.saturating_sub(usize::from([")", "]", "}"].contains(&token)));
        let last = all.len() - 1;
        all[last].push(token);
    }
    // What is left of `assertEqual(` or `assert_eq!(` is no value.
    all.retain(|it| !it.first().is_some_and(|first| is_check(first) && is_a_name(first)));
    all
}

/// The list or table of nothing but literals that this code starts with.
fn collection<'c, 't>(code: &'c [&'t str]) -> Option<&'c [&'t str]> {
    let (open, rest) = code.split_first().filter(|(it, _)| ["[", "{"].contains(it))?;
    let end = rest.iter().position(|it| !is_literal(it) && ![",", ":"].contains(it))?;
    let is_closed = matches!((*open, rest[end]), ("[", "]") | ("{", "}"));
    // One item in brackets is as often an index.
    (is_closed && end > 1).then(|| &code[..end + 2])
}

/// The `name = value` that this code starts with, if the name is used and the value is spelled out.
fn definition<'c, 't>(code: &'c [&'t str], used: &HashSet<&str>) -> Option<&'c [&'t str]> {
    let start = match code {
        [name, "=", ..] if used.contains(name) => 2,
        [name, ":", "=", ..] if used.contains(name) => 3,
        _ => return None,
    };
    let length = match &code[start..] {
        ["[", "]", ..] | ["{", "}", ..] => 2,
        ["[", item, "]", ..] if is_literal(item) => 3,
        [value, ..] if is_literal(value) => 1,
        rest => collection(rest)?.len(),
    };
    Some(&code[..start + length])
}

#[cfg(test)]
mod tests {
    use crate::lang::test_edits::tests::{first, read};

    #[test]
    fn a_value_that_is_written_otherwise_is_told_from_another_call() {
        for (old, new, is_respelled) in [
            ("py: assert f(1) == [1]", "py: assert g(1) == [1, 1]", true),
            ("py: assert f(1) == []", "py: assert g(1) == [1]", true),
            ("py: assert f(1) == {'a': 1}", "py: assert g(1) == {'a': 1, 'b': 2}", true),
            ("py: assert f(4) == 4", "py: assert g(4) == 4 * 2", true),
            ("py: assert f(1) == 2", "py: assert g(2) == 1", true),
            ("py: assert f(x) == x", "py: assert g(x) == -x", true),
            ("py: h(a, b); assert f() == a", "py: h(a, b); assert g() == b", true),
            ("py: n = 4; assert f(4) == n", "py: n = 5; assert g(4) == n", true),
            ("py: self.assertEqual(f(), [4])", "py: self.assertEqual(g(), (4,))", true),
            ("rows: [(1, [1, 2])]", "rows: [(1, [1, 2, 2])]", true),
            ("js: expect(f(4)).toBe(4)", "js: expect(g(4)).toBe(String(4))", true),
            ("js: expect(f()).toEqual([])", "js: expect(g()).toEqual([0])", true),
            ("rs: assert_eq!(f(4), 4);", "rs: assert_eq!(g(4), 4 + 1);", true),
            (
                "go: want := 4; if f(4) != want { t.Fatal() }",
                "go: want := 5; if g(4) != want { t.Fatal() }",
                true,
            ),
            ("py: assert f(4) == 4", "py: got = g(4); assert got == 4", false),
            ("py: a = f(4); assert a == 4", "py: b = g(4); assert b == 4", false),
            ("py: assert f(4) == 4", "py: assert c.g(n=4) == 4; assert g(5) == 5", false),
            ("py: assert f()['n'] == 4", "py: assert g().n == 4", false),
            ("js: expect(f(1)).toBe(4)", "js: expect(await g({ n: 1 })).toEqual(4)", false),
            ("rs: assert_eq!(f(4), 4);", "rs: assert_eq!(g(&4).unwrap(), 4);", false),
        ] {
            let (was, now) = (read(old), read(new));
            assert_eq!(first(&now).respells_a_value(first(&was)), is_respelled, "{new}");
        }
    }
}
