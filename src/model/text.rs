//! Small operations on users' text.

use std::fmt::Write;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

/// Text that cannot move a terminal's cursor or reorder what it shows. Lines and tabs stay.
pub fn printable(text: &str) -> String {
    let plain = console::strip_ansi_codes(text).replace("\r\n", "\n").replace('\r', "\n");
    let harmful = |c: char| (c.is_control() && c != '\n' && c != '\t') || is_bidi_control(c);
    plain.replace(harmful, "\u{fffd}")
}

/// Whether a character changes the direction in which text is shown.
pub fn is_bidi_control(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Printable, with every run of white space made one space.
pub fn one_line(text: &str) -> String {
    printable(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether a typed answer is a plain yes, with nothing beside it.
pub fn is_yes(typed: &str) -> bool {
    ["y", "yes", "ok", "okay"].contains(&&*typed.trim_end_matches(['.', '!']).to_lowercase())
}

/// The form in which names are compared: macOS hands Hangul over decomposed.
pub fn fold(text: &str) -> String {
    text.nfc().collect::<String>().to_lowercase()
}

/// At most `limit` characters.
pub fn clip(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// As [`clip`], but between two words where that leaves most of it.
pub fn clip_words(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    let start: String = text.chars().take(limit).collect();
    match start.rsplit_once(' ').filter(|(words, _)| words.len() * 2 > start.len()) {
        Some((words, _)) => format!("{}…", words.trim_end_matches([',', ' '])),
        None => clip(text, limit),
    }
}

/// The lines with these numbers, counted from 1.
pub fn lines_in(text: &str, numbers: std::ops::RangeInclusive<usize>) -> String {
    let lines = (1..).zip(text.lines()).filter(|(number, _)| numbers.contains(number));
    lines.map(|(_, line)| line).collect::<Vec<_>>().join("\n")
}

/// The last `count` lines, each clipped.
pub fn last_lines(text: &str, count: usize) -> String {
    let mut lines: Vec<String> =
        text.trim_end().lines().rev().take(count).map(|line| clip(line, 400)).collect();
    lines.reverse();
    printable(&lines.join("\n"))
}

/// Puts `prefix` before each line.
pub fn indent(text: &str, prefix: &str) -> String {
    text.lines().map(|line| format!("{prefix}{line}")).collect::<Vec<_>>().join("\n")
}

/// A count with its noun, as in "2 files".
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 8;
    let names: Vec<T> = names.into_iter().collect();
    let mut text = names.iter().take(SHOWN).map(T::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN {
        let _ = write!(text, " and {} more", names.len() - SHOWN);
    }
    text
}

/// The known name that is most like a mistyped one, if any is close.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = fold(typed);
    let score = |name: &str| strsim::normalized_damerau_levenshtein(&typed, &fold(name));
    let scored = known.into_iter().map(|name| (score(name), name));
    scored.filter(|(score, _)| *score >= 0.5).min_by(|a, b| b.0.total_cmp(&a.0)).map(|best| best.1)
}

/// The name that a plain enum value has in JSON.
pub fn wire_name(value: &impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|v| v.as_str().map(str::to_owned)).unwrap_or_default()
}

/// A hash in 32 hex digits, which may be stored.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    blake3::hash(bytes.as_ref()).to_hex()[..32].to_owned()
}

/// A hash for comparing text within one run. It is never stored.
pub fn quick_hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// The first eight characters of a hash.
pub fn short(id: &str) -> &str {
    id.get(..8).unwrap_or(id)
}

/// One word for a shell.
pub fn shell_word(text: &str) -> String {
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./:=@,+".contains(c)) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// A Markdown code span that holds any one line.
pub fn code_span(text: &str) -> String {
    let text = printable(text).replace('\n', "; ");
    let ticks = "`".repeat(longest_backtick_run(&text) + 1);
    let pad = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// A Markdown fence that nothing in `text` can close.
pub fn fenced(language: &str, text: &str) -> String {
    let ticks = "`".repeat(longest_backtick_run(text).max(2) + 1);
    format!("{ticks}{language}\n{}\n{ticks}\n", text.trim_end())
}

/// One line in which Markdown finds no markup, when it follows other text.
pub fn markdown_text(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(text).chars() {
        if "\\`*_[]<>|&~$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    // A forge would notify `@name`, and close the issue in "fixes #1". A word joiner is not seen.
    crate::regex!(r"(@)(\w)|(#)([0-9])").replace_all(&escaped, "$1$3&#8288;$2$4").into_owned()
}

/// A pattern that is compiled on first use.
#[macro_export]
macro_rules! regex {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<::regex::Regex> = std::sync::LazyLock::new(|| {
            ::regex::Regex::new($pattern).expect("the pattern is a constant")
        });
        &*PATTERN
    }};
}
