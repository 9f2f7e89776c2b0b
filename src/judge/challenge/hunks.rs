//! A change as its hunks: to show to the challenger, to know again in a later run, and to revert.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::model::{Result, is_prose, text};
use crate::review::security;
use crate::sides::{Edit, Edits, Work};
use crate::workspace::FileDiff;

/// A file with more bytes than this on both sides together is one hunk, and is not shown.
const LARGEST_FILE: usize = 2 << 20;

/// For each file of code, the digests of its hunks.
pub type Digests = BTreeMap<String, BTreeSet<String>>;

/// Every hunk of a change, in the order of its files.
pub struct Hunks {
    pub all: Vec<Hunk>,
    /// Both sides of the files that are code.
    code: BTreeMap<String, FileDiff>,
}

/// Some changed lines, with three around them.
pub struct Hunk {
    pub path: String,
    /// Its file is no test and no prose.
    pub is_code: bool,
    /// As `diff -u` shows it.
    pub text: String,
    /// Its first changed line on the new side.
    pub line: Option<usize>,
    /// Its old and new lines, counted from 0. `None` where its file can only be reverted as a whole.
    lines: Option<(Range<usize>, Range<usize>)>,
}

impl Hunk {
    /// The same wherever in its file it stands, so also after a rebase.
    pub fn digest(&self) -> String {
        let edited = self.text.lines().filter(|it| it.starts_with(['+', '-', '(']));
        text::digest(Vec::from_iter(edited).join("\n"))
    }

    /// `file:line`, or the file.
    pub fn place(&self) -> String {
        self.line.map_or(self.path.clone(), |line| format!("{}:{line}", self.path))
    }

    fn all_in(diff: &FileDiff, is_code: bool) -> Vec<Self> {
        let hunk = |text, line, lines| Self { path: diff.path.clone(), is_code, text, line, lines };
        let (before, after) = (&diff.before, &diff.after);
        let is_text = before.flaw.or(after.flaw).is_none();
        let hunks = match is_text && before.text.len() + after.text.len() <= LARGEST_FILE {
            true => diff.unified_hunks(),
            false => Vec::new(),
        };
        if hunks.is_empty() {
            let digest = text::digest(&after.text);
            let what = if diff.path == diff.old_path { "not shown" } else { &diff.old_path };
            return vec![hunk(format!("({what}, {})\n", text::short(&digest)), None, None)];
        }
        let stays = before.exists && after.exists && diff.path == diff.old_path;
        let each = hunks.into_iter().map(|(text, old, new)| {
            let context = text.lines().skip(1).take_while(|it| it.starts_with(' ')).count();
            let line = after.exists.then(|| (new.start + context + 1).min(new.end.max(1)));
            hunk(security::masked(&diff.path, &text), line, stays.then_some((old, new)))
        });
        each.collect()
    }
}

impl Hunks {
    pub fn read(work: Work) -> Result<Self> {
        let test_side = &work.repo.test_side;
        let files = work.change.diffs(work.repo)?.map(|diff| {
            let is_code = !test_side.holds(&diff.path) && !is_prose(&diff.path);
            (Hunk::all_in(diff, is_code), is_code.then(|| (diff.path.clone(), diff.clone())))
        })?;
        let (all, code): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        Ok(Self {
            all: all.into_iter().flatten().collect(),
            code: code.into_iter().flatten().collect(),
        })
    }

    /// Those in the files that are code.
    pub fn in_code(&self) -> Vec<&Hunk> {
        self.all.iter().filter(|it| it.is_code).collect()
    }

    pub fn digests(&self) -> Digests {
        let mut digests = Digests::new();
        for hunk in self.in_code() {
            digests.entry(hunk.path.clone()).or_default().insert(hunk.digest());
        }
        digests
    }

    /// The hunks of code that are not among `asked`. Where a file has only lost some, all that it has left.
    pub fn since(&self, asked: &Digests) -> Vec<&Hunk> {
        let now = self.digests();
        let is_open = |hunk: &&Hunk| {
            asked.get(&hunk.path).is_none_or(|seen| {
                let own = &now[&hunk.path];
                !seen.contains(&hunk.digest()) || (own.is_subset(seen) && own != seen)
            })
        };
        self.in_code().into_iter().filter(is_open).collect()
    }

    /// The new side of a file of code.
    pub fn text_of(&self, path: &str) -> &str {
        &self.code[path].after.text
    }

    /// What takes these hunks out of the change. They are in the order of their files.
    pub fn reverted(&self, hunks: &[&Hunk]) -> Edits {
        let mut edits = Edits::new();
        for in_file in hunks.chunk_by(|one, other| one.path == other.path) {
            let diff = &self.code[&in_file[0].path];
            let [old, mut lines] = [&diff.before, &diff.after]
                .map(|side| Vec::from_iter(side.text.split_inclusive('\n')));
            let ranges: Option<Vec<_>> = in_file.iter().rev().map(|it| it.lines.clone()).collect();
            let Some(ranges) = ranges else {
                edits.extend(
                    [&diff.path, &diff.old_path].map(|it| (it.as_str().into(), Edit::PutBack)),
                );
                continue;
            };
            for (was, now) in ranges {
                lines.splice(now, old[was].iter().copied());
            }
            edits.insert(diff.path.as_str().into(), Edit::Write(lines.concat()));
        }
        edits
    }

    /// For the base and for the change: each source file with its other side added as a comment. The code
    /// does the same, so a test whose result turns with this has looked at the text.
    pub fn with_other_side_as_comment(&self) -> [Edits; 2] {
        let mut sides = [Edits::new(), Edits::new()];
        for diff in self.code.values().filter(|it| it.before.flaw.or(it.after.flaw).is_none()) {
            let is = |endings: &str| endings.split(' ').any(|end| diff.path.ends_with(end));
            let is_script = is(".py .rb .js .cjs .mjs .jsx .ts .cts .mts .tsx");
            if !is_script && !is(".go .rs .java .c .h .cc .cpp") {
                continue;
            }
            let mark = if is(".py .rb") { "#" } else { "//" };
            let joined = |own: &str, other: &str| {
                let lines = other.split(['\n', '\r', '\u{2028}', '\u{2029}']);
                let comments = lines.map(|line| format!("{mark} | {} |\n", text::printable(line)));
                Edit::Write(format!("{own}\n{}", String::from_iter(comments)))
            };
            let (before, after) = (&diff.before, &diff.after);
            // A compiler takes no file that is all comment.
            if before.exists || is_script {
                sides[0].insert(diff.old_path.as_str().into(), joined(&before.text, &after.text));
            }
            if after.exists {
                sides[1].insert(diff.path.as_str().into(), joined(&after.text, &before.text));
            }
        }
        sides
    }
}

/// Hunks as a diff of at most about `most` lines. Each file gets its name, however little fits.
pub fn shown(hunks: &[&Hunk], most: usize) -> String {
    let (mut diff, mut left) = (String::new(), most);
    for in_file in hunks.chunk_by(|one, other| one.path == other.path) {
        diff += &format!("--- {}\n", in_file[0].path);
        let lines = Vec::from_iter(in_file.iter().flat_map(|it| it.text.lines()));
        let room = if crate::model::is_lock_file(&in_file[0].path) { left.min(40) } else { left };
        diff.extend(lines.iter().take(room).map(|line| text::clip(line, 400) + "\n"));
        if lines.len() > room {
            diff += &format!("(and {})\n", text::plural(lines.len() - room, "more line"));
        }
        left -= lines.len().min(room);
    }
    diff
}

#[cfg(test)]
impl Hunks {
    /// A change to some files of code, each with its two sides.
    pub fn of(files: &[(&str, &str, &str)]) -> Self {
        let side = |text: &str| crate::workspace::Content::of(text.into());
        let diffs = files
            .iter()
            .map(|(path, was, now)| FileDiff::new(path.to_string(), side(was), side(now)));
        let code: BTreeMap<_, _> = diffs.map(|it| (it.path.clone(), it)).collect();
        Self { all: code.values().flat_map(|it| Hunk::all_in(it, true)).collect(), code }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Thirty lines, of which those with these numbers are edited.
    fn text(above: &str, edited: &[usize]) -> String {
        let line = |at| format!("{at}{}\n", if edited.contains(&at) { " edited" } else { "" });
        above.to_owned() + &String::from_iter((1..=30).map(line))
    }

    #[test]
    fn only_what_has_changed_since_is_asked_about() {
        let asked = Hunks::of(&[("a.py", &text("", &[]), &text("", &[5, 15]))]).digests();
        for (above, edited, open) in [
            ("", &[5, 15][..], ""),
            ("rebased\n", &[5, 15], ""),
            ("", &[5, 15, 25], "a.py:25"),
            ("", &[5, 16], "a.py:16"),
            ("", &[5], "a.py:5"),
        ] {
            let hunks = Hunks::of(&[("a.py", &text(above, &[]), &text(above, edited))]);
            let places = Vec::from_iter(hunks.since(&asked).into_iter().map(Hunk::place));
            assert_eq!(places.join(" "), open, "{edited:?}");
        }
    }

    #[test]
    fn a_hunk_is_reverted_without_the_others() {
        let hunks = Hunks::of(&[("a.py", &text("", &[]), &text("new\n", &[15, 25]))]);
        let all = hunks.in_code();
        for (those, left) in [(&all[..1], text("", &[15, 25])), (&all[1..], text("new\n", &[]))] {
            assert_eq!(Vec::from_iter(hunks.reverted(those).into_values()), [Edit::Write(left)]);
        }
    }
}
