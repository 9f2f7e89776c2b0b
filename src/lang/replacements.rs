//! Rewrites several parts of a text at once.

use std::ops::Range;

/// Text in place of some bytes.
pub type Replacement = (Range<usize>, String);

/// The text with each replacement made. Insertions at one offset keep their order.
pub fn replaced(original: &str, mut replacements: Vec<Replacement>) -> String {
    replacements.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
    let (mut text, mut copied) = (String::new(), 0);
    for (bytes, new) in replacements {
        text += &original[copied..bytes.start.max(copied)];
        text += &new;
        copied = bytes.end.max(copied);
    }
    text + &original[copied..]
}
