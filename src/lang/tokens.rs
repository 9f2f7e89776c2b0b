//! Source code as its tokens, so that layout, comments and the style of quotes make no difference.

use std::collections::HashSet;
use std::ops::Range;

use super::Source;
use super::language::Role;
use crate::regex;

/// One word, mark or whole string.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// How many blocks hold it, which in Python no token shows.
    pub depth: usize,
    pub is_string: bool,
    /// It is a string that would have another value in double quotes.
    needs_single_quotes: bool,
}

/// The tokens of a file, in order.
pub struct Tokens<'a>(pub Vec<Token<'a>>);

impl<'a> Tokens<'a> {
    /// Every token of a file but trailing commas and the comments that no tool acts on.
    pub fn of(source: &Source<'a>) -> Self {
        let mut tokens: Vec<Token> = Vec::new();
        let mut open = vec![(source.tree.root_node(), 0)];
        // Ruby lets a call go without brackets, which says the same. These are where they close.
        let mut unwritten: Vec<Token> = Vec::new();
        let mut is_in_output = false;
        while let Some((node, depth)) = open.pop() {
            let plain = |text, start| Token {
                text,
                start,
                depth,
                is_string: false,
                needs_single_quotes: false,
            };
            while let Some(bracket) = unwritten.pop_if(|it| it.start < node.start_byte()) {
                tokens.push(bracket);
            }
            if node.kind() == "argument_list" && node.child(0).is_some_and(|it| it.kind() != "(") {
                tokens.push(plain("(", node.start_byte()));
                unwritten.push(plain(")", node.end_byte().saturating_sub(1)));
            }
            let role = source.language.role_of(node);
            is_in_output =
                role == Role::Comment && (is_in_output || source.begins_expected_output(node));
            if role == Role::Comment {
                let output = is_in_output.then(|| source.text_of(node).trim());
                let text = output.or_else(|| source.directive(node));
                tokens.extend(text.map(|text| plain(text, node.start_byte())));
                continue;
            }
            if role != Role::Text && node.child_count() > 0 {
                let depth = depth + usize::from(role == Role::Block);
                let first = open.len();
                open.extend(node.children(&mut node.walk()).map(|child| (child, depth)));
                open[first..].reverse();
                continue;
            }
            let text = source.text_of(node).trim();
            if [")", "]", "}"].contains(&text) {
                tokens.pop_if(|last| last.text == ",");
            }
            if !text.is_empty() {
                let is_string = role == Role::Text;
                let needs_single_quotes = is_string && source.needs_single_quotes(text);
                tokens.push(Token {
                    is_string,
                    needs_single_quotes,
                    ..plain(text, node.start_byte())
                });
            }
        }
        tokens.extend(unwritten.into_iter().rev());
        Self(tokens)
    }

    /// The tokens that start in these bytes.
    pub fn within(&self, bytes: Range<usize>) -> &[Token<'a>] {
        let index = |offset| self.0.partition_point(|token| token.start < offset);
        &self.0[index(bytes.start)..index(bytes.end.max(bytes.start))]
    }
}

/// Tokens on one line, with a space only where two words would run together.
pub fn spell<'a>(tokens: impl IntoIterator<Item = &'a Token<'a>>) -> String {
    spell_with(tokens, |token| match token.needs_single_quotes {
        true => token.text.to_owned(),
        false => token.text.replace('\'', "\""),
    })
}

/// The same with each string in one pair of double quotes and none inside, so that it can be found
/// again without a parser.
pub fn spell_with_plain_strings<'a>(tokens: impl IntoIterator<Item = &'a Token<'a>>) -> String {
    spell_with(tokens, |token| {
        let quoted = regex!(r#"(?s)^(\w*)#*(?:"""(.*)"""|'''(.*)'''|"(.*)"|'(.*)')#*$"#);
        let (prefix, inside) = match quoted.captures(token.text) {
            Some(found) => {
                let [prefix, inside] = found.extract().1;
                (if token.needs_single_quotes { "q" } else { prefix }, inside)
            }
            // A template, or a symbol.
            None if regex!(r#"^`|^[^\s"']*$"#).is_match(token.text) => {
                return token.text.to_owned();
            }
            None => ("", token.text),
        };
        format!("{prefix}\"{}\"", regex!(r#"\\?["']"#).replace_all(inside, "'"))
    })
}

fn spell_with<'a>(
    tokens: impl IntoIterator<Item = &'a Token<'a>>,
    spell_string: impl Fn(&Token) -> String,
) -> String {
    let mut line = String::new();
    for token in tokens {
        let text = token.text;
        if line.ends_with(is_word_char) && text.starts_with(is_word_char) {
            line.push(' ');
        }
        if token.is_string {
            line.push_str(&spell_string(token));
        } else if text != ";" {
            line.push_str(text);
        }
    }
    line
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The names and numbers in a text.
pub fn words(text: &str) -> HashSet<&str> {
    text.split(|c| !is_word_char(c)).filter(|word| !word.is_empty()).collect()
}

/// The share of words that two texts have in common, from 0 to 1.
pub fn likeness(one: &HashSet<&str>, other: &HashSet<&str>) -> f64 {
    let shared = one.intersection(other).count();
    shared as f64 / (one.len() + other.len() - shared).max(1) as f64
}

/// Cuts tokens at each of `marks` that no bracket holds.
pub fn split<'t, 'a>(tokens: &'t [Token<'a>], marks: &[&str]) -> Vec<&'t [Token<'a>]> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (index, token) in tokens.iter().enumerate() {
        depth += token.opens();
        if depth == 0 && marks.contains(&token.text) {
            parts.push(&tokens[start..index]);
            start = index + 1;
        }
    }
    parts.push(&tokens[start..]);
    parts
}

/// What stands inside each outermost pair of round brackets.
pub fn bracketed<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let (mut groups, mut start, mut depth) = (Vec::new(), 0, 0);
    for (index, token) in tokens.iter().enumerate() {
        if depth == 0 {
            start = index + 1;
        }
        depth += token.opens();
        if depth == 0 && token.text == ")" {
            groups.push(&tokens[start..index]);
        }
    }
    groups
}

impl Token<'_> {
    /// 1 for an opening bracket, -1 for a closing one.
    pub fn opens(&self) -> i32 {
        match self.text {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }

    /// Whether its value may depend on anything: it is a name, or a string that may hold one.
    pub fn is_variable(&self) -> bool {
        const CONSTANT: &str =
            "true false True False None null NULL nullptr nil undefined not and or is in";
        if self.is_string {
            return self.text.contains('{') || crate::regex!(r#"^".*\$[a-z_]"#).is_match(self.text);
        }
        self.text
            .trim_start_matches('@')
            .starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$')
            && !CONSTANT.split(' ').any(|word| word == self.text)
    }
}
