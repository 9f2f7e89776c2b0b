//! Where the choice between `'` and `"` is only a style, and where it changes a string's value.

use super::Source;
use crate::regex;

impl Source<'_> {
    /// A string's prefix and contents, the same in any quotes that give the same value. `None`
    /// where the quotes are a part of the meaning.
    pub(super) fn without_quote_style(&self, literal: &str) -> Option<String> {
        let language = self.language.name();
        let (prefix, quoted) = literal.split_at(literal.find(|c: char| !c.is_ascii_alphabetic())?);
        let quotes: &[&str] = match language {
            "py" => &["\"\"\"", "'''", "\"", "'"],
            "js" | "ts" | "tsx" | "rb" | "php" => &["\"", "'"],
            _ => return None,
        };
        let unquoted =
            |quote: &&'static str| Some((*quote, quoted.strip_prefix(quote)?.strip_suffix(quote)?));
        let (quote, inside) = quotes.iter().find_map(unquoted)?;
        let prefix = prefix.to_lowercase();
        // These mean something in double quotes, and nothing in single ones.
        let special = match language {
            "rb" => Some(regex!(r"\\|#[{$@]")),
            "php" => Some(regex!(r"[\\$]")),
            _ => None,
        };
        let inside = match special {
            Some(special) => Some(unescaped(inside, quote)).filter(|it| !special.is_match(it))?,
            None if prefix.contains('r') => inside.to_owned(),
            None => unescaped(inside, "'\""),
        };
        Some(format!("{prefix}\"{inside}"))
    }

    /// Whether a string in single quotes would have another value in double ones.
    pub(super) fn needs_single_quotes(&self, literal: &str) -> bool {
        literal.starts_with('\'') && self.without_quote_style(literal).is_none()
    }
}

/// The text without the backslashes that escape one of these quotes.
fn unescaped(text: &str, quotes: &str) -> String {
    let unescape =
        |found: &regex::Captures| found[usize::from(quotes.contains(&found[1]))].to_owned();
    regex!(r"(?s)\\(.)").replace_all(text, unescape).into_owned()
}
