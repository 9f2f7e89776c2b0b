//! A host that is written in JavaScript may cut an emoji in two, and send the half as an escape.
//! No JSON reader for Rust takes that.

use std::borrow::Cow;

/// JSON with each such half made a replacement character.
pub fn repaired(json: &str) -> Cow<'_, str> {
    let escape = crate::regex!(
        r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})"
    );
    escape.replace_all(json, |found: &regex::Captures| match found.get(1) {
        Some(_) => "\u{fffd}".to_owned(),
        None => found[0].to_owned(),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_half_is_replaced() {
        for (json, text) in [
            (r#""a\ud83d""#, "a\u{fffd}"),
            (r#""\uDE00\ud83d\ud83d\ude00""#, "\u{fffd}\u{fffd}😀"),
            (r#""\\ud83d""#, r"\ud83d"),
        ] {
            assert_eq!(serde_json::from_str::<String>(&super::repaired(json)).unwrap(), text);
        }
    }
}
