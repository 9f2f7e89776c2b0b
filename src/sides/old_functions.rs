//! The new code with its edited functions as they were. A test that needs a new name loads there,
//! and so can show whether those edits matter to it.

use std::collections::{HashMap, HashSet};

use super::names::{FunctionName, name_of};
use crate::lang::{Source, Target, words};
use crate::regex;
use crate::workspace::FileDiff;

/// A file with some functions as they were.
pub struct PutBack {
    pub text: String,
    /// Those that also have their old parameters.
    pub whole: HashSet<FunctionName>,
}

/// A file's new text with the old form of each of `edited` that has one. A function that has gained
/// a parameter keeps that, and only gets its old body.
pub fn put_back(diff: &FileDiff, old: &[Target], edited: &[Target]) -> Option<PutBack> {
    let mut by_name: HashMap<_, Vec<&Target>> = HashMap::new();
    old.iter().for_each(|it| by_name.entry(name_of(it)).or_default().push(it));
    let (mut text, mut copied, mut whole) = (String::new(), 0, HashSet::new());
    for now in edited {
        let Some([was]) = by_name.get(&name_of(now)).map(Vec::as_slice) else { continue };
        let is_whole = was.signature.parameters == now.signature.parameters;
        let (from, to) = if is_whole { (&was.bytes, &now.bytes) } else { (&was.body, &now.body) };
        whole.extend(is_whole.then(|| name_of(now)));
        text += diff.after.text.get(copied..to.start)?;
        text += diff.before.text.get(from.clone())?;
        copied = to.end;
    }
    let text = (copied > 0).then(|| text + &diff.after.text[copied..])?;
    let text = if diff.path.ends_with(".go") { without_unused_imports(&text) } else { text };
    Some(PutBack { text, whole })
}

/// Go refuses them, unless they are imported as `_`.
fn without_unused_imports(code: &str) -> String {
    let import = regex!(r#"(?m)^(import +|\s+)("(?:[\w.-]+/)*([a-z]+)")$"#);
    let blank = |found: &regex::Captures| match code.contains(&format!("{}.", &found[3])) {
        true => found[0].to_owned(),
        false => format!("{}_ {}", &found[1], &found[2]),
    };
    import.replace_all(code, blank).into_owned()
}

/// Whether a new line outside these functions does more than import something, or give a value a
/// new name.
pub fn changes_more(diff: &FileDiff, source: &Source, functions: &[Target]) -> bool {
    let (known, code) = (words(&diff.before.text), source.without_comments());
    let definition =
        regex!(r"^(?:(?:pub|export|const|static|let|var) +)*(\w+) *(?::[^=]*)?= *[^(\[{]*$");
    let is_harmless = |line: &str| {
        regex!(r"^(?:$|(?:import|from|use) )").is_match(line)
            || definition.captures(line).is_some_and(|found| !known.contains(&found[1]))
    };
    let (added, mut end) = (diff.added(), 0);
    code.split_inclusive('\n').enumerate().any(|(index, line)| {
        end += line.len();
        let before = functions.partition_point(|it| it.bytes.start < end);
        let is_in_function = functions[..before].last().is_some_and(|it| index < it.last_line);
        added.binary_search(&(index + 1)).is_ok()
            && !is_in_function
            && !source.is_test_code(end - line.trim_start().len().max(1))
            && !is_harmless(line.trim())
    })
}
