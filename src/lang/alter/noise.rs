//! Code that tests are not expected to hold: logging, assertions and the wording of errors.

use tree_sitter::Node;

use super::nodes::{expression_of, is, lists};
use crate::lang::Source;

const LOGGERS: &str = "log logger logging console warnings tracing slog glog klog logrus getlogger";
const PRINTERS: &str = "print println eprint eprintln pprint dbg debug debuglog trace info warn \
                        error printStackTrace print_exc puts printf perror error_log";
const RAISERS: &str = "panic unreachable unimplemented todo bail raise abort";

/// The names along a callee such as `self.log.info`, up to the first arguments.
fn names(callee: &str) -> Vec<&str> {
    let path = callee.split('(').next().unwrap_or(callee);
    let names = path.split(['.', ':', '>']);
    names.map(|name| name.trim().trim_matches(['_', '?', '#', '$', '@', '-'])).collect()
}

fn last_name(callee: &str) -> &str {
    callee.rsplit(['.', ':']).next().unwrap_or(callee).trim()
}

/// Whether a node is a call that logs or prints.
pub fn logs(source: &Source, node: Node) -> bool {
    let Some(callee) = source.callee(node) else { return false };
    match names(callee)[..] {
        [name] if !callee.contains('(') => lists(PRINTERS, name),
        ["fmt", name] => name.starts_with("Print"),
        ["System", "out" | "err", ..] => true,
        ref path => {
            let receivers = if callee.contains('(') { path } else { &path[..path.len() - 1] };
            let is_logger = |name: &&str| lists(LOGGERS, &name.to_ascii_lowercase());
            // `Math.log(x).toFixed()` has its logarithm in a receiver's place.
            let is_maths = path.last() == Some(&"log");
            (receivers.iter().any(is_logger) && (!is_maths || path[0] == "console"))
                || last_name(callee) == "printStackTrace"
        }
    }
}

/// Whether a node raises an error, or panics.
pub fn raises(source: &Source, node: Node) -> bool {
    is(node, "raise_statement throw_statement throw_expression")
        || source.callee(node).is_some_and(|callee| lists(RAISERS, callee))
}

/// Whether a node is an assertion.
pub fn asserts(source: &Source, node: Node) -> bool {
    let is_assert = |name: &&str| name.starts_with("assert") || *name == "invariant";
    is(node, "assert_statement")
        || source.callee(node).is_some_and(|callee| names(callee).iter().any(is_assert))
}

/// Whether the arguments of this call word an error.
pub fn words_an_error(source: &Source, node: Node) -> bool {
    source.callee(node).is_some_and(|callee| {
        let name = last_name(callee);
        callee == "errors.New"
            || lists("Errorf Wrap Wrapf expect context with_context", name)
            || ["Error", "Exception", "Warning"].iter().any(|ending| name.ends_with(ending))
    })
}

/// Whether a statement does nothing but log, be it under a condition.
pub fn only_logs(source: &Source, statement: Node) -> bool {
    let node = expression_of(statement);
    if !is(node, "if_statement if_expression") {
        return logs(source, node);
    }
    let block = node.child_by_field_name("consequence");
    let inside = block.map_or(Vec::new(), |block| source.statements(block));
    node.child_by_field_name("alternative").is_none()
        && !inside.is_empty()
        && inside.into_iter().all(|inner| only_logs(source, inner))
}
