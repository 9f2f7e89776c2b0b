//! The secrets in a file that is borrowed from the user, such as `.env`.

use std::ops::Range;

use crate::model::secret;
use crate::regex;

/// Has the secrets in a file's text masked in all output from now on. Returns the text with dummies of
/// the same shape in their place; `None` when it has none.
pub fn hide(name: &str, text: &str) -> Option<String> {
    let ranges = secrets_in(name, text);
    let mut with_dummies = text.to_owned();
    for range in ranges.iter().cloned() {
        secret::always_redact(&text[range.clone()]);
        let dummy = |c: char| match c {
            _ if c.is_ascii_digit() => "0".to_owned(),
            // `n` may be part of an escape.
            _ if c.is_alphabetic() && c != 'n' => "a".repeat(c.len_utf8()),
            _ => c.to_string(),
        };
        with_dummies
            .replace_range(range.clone(), &String::from_iter(text[range].chars().map(dummy)));
    }
    (!ranges.is_empty()).then_some(with_dummies)
}

/// In settings, a value is a secret by its name alone, or by looking like nothing that a person typed.
fn secrets_in(name: &str, text: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = secret::find(text).into_iter().map(|it| it.range).collect();
    if !regex!(r"(?i)^\.|\.(?:env|ini|cfg|conf|toml|ya?ml|json|properties)$|settings|config|secret|credential").is_match(name) {
        return ranges;
    }
    let assignment = regex!(
        r#"(?m)([\w.-]+)["']?[ \t]*[=:][ \t]*(?:"([^"]*)"|'([^']*)'|([^\s"'(\[{]+)[ \t]*(?:#.*)?$)"#
    );
    for found in assignment.captures_iter(text) {
        let Some(value) = found.iter().skip(2).flatten().next() else { continue };
        let (words, is_named) = (
            value.as_str(),
            regex!("(?i)secret|token|pass|pwd|key|credential|private|salt").is_match(&found[1]),
        );
        let is_ordinary = regex!(r"^(?:(?i:true|false|none|null|password|secret|postgres|example|changeme)|[0-9]{1,7}|.{0,5}|\.?/.*)$").is_match(words);
        let is_random = regex!(r"^[\w+/=-]{16,}$").is_match(words)
            && regex!("[0-9].*[A-Za-z].*[0-9]").is_match(words);
        if (is_named || is_random) && !is_ordinary {
            ranges.push(value.range());
        }
    }
    let passwords =
        regex!(r"://[^\s/:@]*:([^\s/@]{6,})@").captures_iter(text).filter_map(|it| it.get(1));
    ranges.extend(
        passwords
            .filter(|it| !["postgres", "password"].contains(&it.as_str()))
            .map(|it| it.range()),
    );
    ranges
}

#[cfg(test)]
mod tests {
    #[test]
    fn altered_code_gets_the_settings_without_the_secrets() {
        for (name, text, hidden) in [
            (".env", "API=http://localhost:8080\nDEBUG=true\n", None),
            (".env", "export SECRET_KEY='hu-ter2x'\n", Some("export SECRET_KEY='aa-aaa0a'\n")),
            (
                ".env",
                "DB=postgres://me:s3cr3tpw@db/shop",
                Some("DB=postgres://me:a0aa0aaa@db/shop"),
            ),
            (".env", "MAPS=q8Zr41kkPw7Lx0Bv # mine", Some("MAPS=a0aa00aaaa0aa0aa # mine")),
            (".env", "KEY_FILE=/etc/shop/key\nTOKEN_TTL=3600", None),
            ("local_settings.py", "PASSWORD = \"swordfish9\"", Some("PASSWORD = \"aaaaaaaaa0\"")),
            ("cart_pb2.py", "key = \"quantity\"", None),
        ] {
            assert_eq!(super::hide(name, text).as_deref(), hidden, "{text}");
        }
    }
}
