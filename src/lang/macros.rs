//! Rust functions inside macros, such as `cfg_if!` and `proptest!`, which the grammar leaves as bare tokens.

use tree_sitter::{Node, Range};

use super::text_of;

/// Tokens to look at on each side of `fn`, so that a huge macro costs little.
const SIGNATURE_LIMIT: usize = 200;

/// The function that the token `fn` begins, with its attributes.
pub fn function_at(keyword: Node, holder: Node, text: &str) -> Option<Range> {
    if !["token_tree", "token_repetition"].contains(&holder.kind()) {
        return None;
    }
    // Without a name it is a function type.
    let name = keyword
        .next_sibling()
        .filter(|next| ["identifier", "metavariable"].contains(&next.kind()))?;
    let is_body = |token: &Node| text_of(*token, text).starts_with('{');
    let body = std::iter::successors(Some(name), Node::next_sibling)
        .take_while(|token| token.kind() != ";")
        .take(SIGNATURE_LIMIT)
        .find(is_body)?;
    let first = std::iter::successors(keyword.prev_sibling(), Node::prev_sibling)
        .take_while(|token| leads_function(text_of(*token, text)))
        .take(SIGNATURE_LIMIT)
        .last()
        .unwrap_or(keyword);
    Some(Range { end_byte: body.end_byte(), end_point: body.end_position(), ..first.range() })
}

fn leads_function(token: &str) -> bool {
    ["#", "pub", "(crate)", "(super)", "const", "async", "unsafe"].contains(&token)
        || (token.starts_with('[') && token.ends_with(']'))
        || token.starts_with("//")
}
