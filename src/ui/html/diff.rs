//! Unified diffs, as the rows of the page.

use std::ops::RangeInclusive;

use crate::model::text;
use crate::proof::{FunctionProof, FunctionState, Gap, Proof};
use crate::report::Patch;

/// A browser lays out only the blocks that are in view.
const BLOCK_ROWS: usize = 100;
const LONGEST_LINE: usize = 2000;

/// One changed file.
pub struct File {
    pub path: String,
    pub is_kept: bool,
    pub added: usize,
    pub removed: usize,
    rows: Vec<Row>,
}

/// One line of a diff, or the mark that stands over a changed function or a gap.
pub struct Row {
    /// add, del, same, hunk, or mark with the function's tone.
    pub class: &'static str,
    /// Its line in the new file.
    pub number: String,
    pub text: String,
}

/// An old line beside the one that took its place.
pub struct Pair {
    pub old: String,
    pub new: String,
    pub is_same: bool,
}

impl File {
    /// With a mark over each of its functions and gaps.
    pub fn new(patch: &Patch, proof: Option<&Proof>) -> Self {
        let mut unmarked = proof.map_or(Vec::new(), |it| marks(&patch.path, it));
        let (mut rows, mut number) = (Vec::new(), 0);
        for line in patch.unified.iter().flat_map(|unified| unified.lines().skip(2)) {
            let text = text::clip(line, LONGEST_LINE);
            if let Some(hunk) = crate::regex!(r"^@@ -\S+ \+([0-9]+)").captures(line) {
                number = hunk[1].parse().unwrap_or_default();
                rows.push(Row { class: "hunk", number: String::new(), text });
                continue;
            }
            rows.extend(unmarked.extract_if(.., |it| it.0.contains(&number)).map(|it| it.1));
            let (class, is_in_new) = match line.chars().next() {
                Some('+') => ("add", true),
                Some('-') => ("del", false),
                Some(' ') => ("same", true),
                _ => ("hunk", false),
            };
            rows.push(Row {
                class,
                number: if is_in_new { number.to_string() } else { String::new() },
                text,
            });
            number += usize::from(is_in_new);
        }
        rows.extend(unmarked.into_iter().map(|it| it.1));
        let count = |class| rows.iter().filter(|row| row.class == class).count();
        let (added, removed) = (count("add"), count("del"));
        Self { path: patch.path.clone(), is_kept: patch.unified.is_some(), added, removed, rows }
    }

    /// Its rows, in blocks.
    pub fn blocks(&self) -> std::slice::Chunks<'_, Row> {
        self.rows.chunks(BLOCK_ROWS)
    }
}

/// Each with the lines that it is about.
fn marks(path: &str, proof: &Proof) -> Vec<(RangeInclusive<usize>, Row)> {
    let functions = || proof.functions.iter().filter(|it| it.file == path);
    let is_a_function =
        |gap: &Gap| functions().any(|it| gap.reason.starts_with(&format!("`{}`: ", it.name)));
    let gaps =
        proof.gaps.iter().filter(|it| it.file.as_deref() == Some(path) && !is_a_function(it));
    let gaps = gaps.map(|gap| {
        let row = Row { class: "mark open", number: String::new(), text: gap.reason.clone() };
        (gap.line.unwrap_or(0)..=gap.last_line.unwrap_or(usize::MAX), row)
    });
    functions().map(|it| (it.line..=it.last_line, mark(it))).chain(gaps).collect()
}

fn mark(function: &FunctionProof) -> Row {
    let (class, words) = match function.state {
        FunctionState::Checked => {
            ("mark good", format!("is held by {}", function.held_by.join(", ")))
        }
        FunctionState::Unchecked => {
            ("mark open", "is called by tests, and none checks what it does".into())
        }
        FunctionState::Unreached => ("mark bad", "is called by no test".into()),
        FunctionState::Unknown => (
            "mark quiet",
            format!("was not tried: {}", function.reason.as_deref().unwrap_or_default()),
        ),
    };
    Row { class, number: String::new(), text: format!("{} {words}", function.name) }
}

/// The lines of a diff in two columns.
pub fn side_by_side(unified: &str) -> Vec<Pair> {
    let mut pairs: Vec<Pair> = Vec::new();
    // The first removed line that nothing has taken the place of.
    let mut open = 0;
    let is_header = crate::regex!(r"^(?:--- (?:a/|/dev/null)|\+\+\+ (?:b/|/dev/null)|\\)");
    for line in unified.lines().filter(|line| !is_header.is_match(line)) {
        let rest = line.get(1..).unwrap_or(line).to_owned();
        match line.chars().next() {
            Some('-') => pairs.push(Pair { old: rest, new: String::new(), is_same: false }),
            Some('+') if open < pairs.len() => pairs[open].new = rest,
            Some('+') => pairs.push(Pair { old: String::new(), new: rest, is_same: false }),
            Some('@') if pairs.is_empty() => {}
            Some('@') => pairs.push(Pair { old: "⋯".into(), new: "⋯".into(), is_same: true }),
            _ => pairs.push(Pair { old: rest.clone(), new: rest, is_same: true }),
        }
        match line.chars().next() {
            Some('-') => {}
            Some('+') => open += 1,
            _ => open = pairs.len(),
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_new_line_stands_beside_the_one_that_it_replaces() {
        for (diff, rows) in [
            ("--- a/t\n+++ b/t\n@@ -1 +1 @@\n a\n-b\n-c\n+B\n d", "a|a b|B c| d|d"),
            ("@@ -1 +1 @@\n-b\n+B\n+C\n@@ -9 +9 @@\n+x", "b|B |C ⋯|⋯ |x"),
        ] {
            let pairs = super::side_by_side(diff);
            let read: Vec<String> =
                pairs.iter().map(|it| format!("{}|{}", it.old, it.new)).collect();
            assert_eq!(read.join(" "), rows);
        }
    }
}
