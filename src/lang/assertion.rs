//! How much an assertion says: whether it can fail, and whether nearly any result would pass it.

use super::tokens::{Token, bracketed, spell, split};
use crate::regex;

const EQUALS: [&str; 3] = ["==", "===", "is"];
const DIFFERS: [&str; 2] = ["!=", "!=="];

/// What an assertion is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// It cannot fail.
    Trivial,
    /// It holds for nearly any result.
    Vague,
    Exact,
}

/// For a statement such as `assert CLAIM`.
pub fn of_claim(claim: &[Token]) -> Strength {
    let claim = unbracketed(claim);
    // In Python brackets around the claim and its message make a tuple, which is always true.
    if split(claim, &[","]).len() > 1 {
        return Strength::Trivial;
    }
    let alternatives = split(claim, &["or", "||"]);
    let strengths = alternatives.iter().map(|alternative| match split(alternative, &EQUALS)[..] {
        [left, right] if spell(right) == "not None" && has_variable(left) => Strength::Vague,
        [left, right] => of_equality(left, right),
        _ if has_variable(alternative) || is_false(alternative) => Strength::Exact,
        _ => Strength::Trivial,
    });
    strengths.min().unwrap_or(Strength::Exact)
}

/// For the condition under which a test fails, as in Go's `if got != want { t.Fatal() }`.
pub fn of_failing_when(condition: &[Token]) -> Strength {
    match split(unbracketed(condition), &DIFFERS)[..] {
        [left, right] => of_equality(left, right),
        _ if is_false(unbracketed(condition)) => Strength::Trivial,
        _ => Strength::Exact,
    }
}

/// For a call such as `assertEqual(a, b)`, or a chain such as `expect(a).toBe(b)`.
pub fn of_call(call: &[Token]) -> Strength {
    // RSpec hands the matcher to `to`, where others chain it.
    let to = call.windows(3).position(|it| spell(it) == ".to(");
    if let Some(at) = to.filter(|at| call[0].text == "expect" && at + 3 < call.len()) {
        return of_call(&[&call[..at], &call[at + 3..call.len() - 1]].concat());
    }
    let mut depth = 0;
    let mut names = Vec::new();
    for token in call {
        depth += token.opens();
        if depth == 0 && (token.is_variable() || ["not", "is"].contains(&token.text)) {
            names.push(token.text);
        }
    }
    let groups = bracketed(call);
    let mut operands: Vec<&[Token]> =
        groups.iter().flat_map(|group| split(group, &[","])).collect();
    operands.retain(|operand| !operand.is_empty());
    // Go hands over `t` first.
    if operands.len() > 1 && spell(operands[0]) == "t" && names.len() == 2 {
        operands.remove(0);
    }
    let (Some(matcher), Some(first)) = (names.last(), operands.first()) else {
        return Strength::Exact;
    };
    // In `result.should.equal(5)` what is tested stands before the call.
    if names.contains(&"should") {
        return Strength::Exact;
    }
    let is_negated =
        names.contains(&"not") || regex!("Not|_ne$|^not|^refute|_(?:not|NOT)_").is_match(matcher);
    if regex!("^(?:toBe(?:Defined|Truthy)|(?:assert)?(?:[iI]s)?NotN(?:one|ull|il)|be_truthy|refute_nil|TEST_ASSERT_NOT_NULL)$")
        .is_match(matcher)
    {
        return if has_variable(first) { Strength::Vague } else { Strength::Trivial };
    }
    if !is_negated
        && regex!("_(?:eq|EQ|EQUAL(?:_INT|_STRING)?)$|[eE]quals?(?:To)?$|^(?:toBe|is|eql?|assertIs|assertSame)$").is_match(matcher)
    {
        return match operands[..] {
            // JUnit 4 takes its message first.
            [[message], left, right] if message.is_string && has_variable(right) => {
                of_equality(left, right)
            }
            [left, right, ..] => of_equality(left, right),
            _ => Strength::Exact,
        };
    }
    if regex!(
        "^(?:(?:debug_|prop_)?assert|(?:assert)?True|ok|[A-Z_]+_TRUE|REQUIRE|CHECK|TEST_ASSERT)$"
    )
    .is_match(matcher)
    {
        // With a message first, the claim is the last operand.
        let is_message = first.len() == 1 && first[0].is_string;
        return of_claim(if is_message { operands[operands.len() - 1] } else { first });
    }
    if names[0] == "expect" && groups.len() > 1 && !has_variable(first) && operands.len() == 1 {
        return Strength::Trivial;
    }
    Strength::Exact
}

fn of_equality(left: &[Token], right: &[Token]) -> Strength {
    if !has_variable(left) && !has_variable(right) {
        return Strength::Trivial;
    }
    if spell(left) != spell(right) {
        return Strength::Exact;
    }
    // Two calls may differ: that is how one tests a cache, or a hash.
    if left.iter().any(|token| token.text == "(") { Strength::Vague } else { Strength::Trivial }
}

/// Whether the value of an expression may depend on anything.
pub fn has_variable(tokens: &[Token]) -> bool {
    tokens.iter().any(Token::is_variable)
}

fn is_false(tokens: &[Token]) -> bool {
    ["false", "False", "0"].contains(&spell(tokens).as_str())
}

fn unbracketed<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    match bracketed(tokens)[..] {
        [inside] if inside.len() + 2 == tokens.len() => unbracketed(inside),
        _ => tokens,
    }
}
