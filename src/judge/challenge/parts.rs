//! Divides a large change into parts, each of which the challenger is asked about once.

use std::collections::HashSet;

use super::hunks::Hunk;
use crate::lang::words;

/// Lines of diff that one question holds.
pub const PART_LINES: usize = 800;

/// A function that has changed: its file and its name.
pub type Changed<'a> = (&'a str, &'a str);

/// Files whose hunks name each other's changed functions stay together, as far as they fit.
pub fn divide<'a>(hunks: &[&'a Hunk], functions: &[Changed]) -> Vec<Vec<&'a Hunk>> {
    let size = |hunks: &[&Hunk]| -> usize { hunks.iter().map(|it| lines_of(it)).sum() };
    let mut parts: Vec<Vec<&Hunk>> = Vec::new();
    for subject in subjects(hunks, functions) {
        let fits = parts.last().is_some_and(|last| size(last) + size(&subject) <= PART_LINES);
        // One that has to be cut anyway fills the last part up.
        parts.extend((!fits && size(&subject) <= PART_LINES).then(Vec::new));
        for hunk in subject {
            match parts.last_mut() {
                Some(last) if last.is_empty() || size(last) + lines_of(hunk) <= PART_LINES => {
                    last.push(hunk);
                }
                _ => parts.push(vec![hunk]),
            }
        }
    }
    parts
}

/// A lock file is shown only in part, and is no reason for another question.
fn lines_of(hunk: &Hunk) -> usize {
    if crate::model::is_lock_file(&hunk.path) { 0 } else { hunk.text.lines().count() }
}

fn subjects<'a>(hunks: &[&'a Hunk], functions: &[Changed]) -> Vec<Vec<&'a Hunk>> {
    // Each with the files that it holds or calls into.
    let mut subjects: Vec<(HashSet<&str>, Vec<&Hunk>)> = Vec::new();
    for in_file in hunks.chunk_by(|one, other| one.path == other.path) {
        let named: HashSet<&str> = in_file.iter().flat_map(|it| words(&it.text)).collect();
        let called = functions.iter().filter(|(_, name)| named.contains(name)).map(|it| it.0);
        let mut files: HashSet<&str> = called.chain([&*in_file[0].path]).collect();
        let related = Vec::from_iter(subjects.extract_if(.., |it| !it.0.is_disjoint(&files)));
        let mut own = Vec::new();
        for (theirs, hunks) in related {
            files.extend(theirs);
            own.extend(hunks);
        }
        own.extend(in_file);
        subjects.push((files, own));
    }
    subjects.into_iter().map(|it| it.1).collect()
}

#[cfg(test)]
mod tests {
    use super::super::hunks::Hunks;
    use super::*;

    #[test]
    fn a_caller_stays_with_what_it_calls() {
        let lines = |count: usize, word: &str| format!("{word}()\n").repeat(count);
        for (sizes, parts) in [
            ([10, 10, 10], "b a c"),
            ([300, 600, 300], "b | a c"),
            ([700, 50, 700], "b a | c"),
            ([2000, 10, 10], "b | a | c"),
        ] {
            let [a, b, c] =
                [lines(sizes[0], "fee"), lines(sizes[1], "other"), lines(sizes[2], "fee")];
            let hunks = Hunks::of(&[("a", "", &a), ("b", "", &b), ("c", "", &c)]);
            let paths =
                |part: Vec<&Hunk>| Vec::from_iter(part.iter().map(|it| &*it.path)).join(" ");
            let divided = divide(&hunks.in_code(), &[("a", "fee")]);
            assert_eq!(Vec::from_iter(divided.into_iter().map(paths)).join(" | "), parts);
        }
    }
}
