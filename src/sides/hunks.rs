//! The parts of a change that can be reverted one by one, in any kind of file.

use std::ops::Range;

use super::{ChangedSource, Edit, Edits};
use crate::lang::Parsed;
use crate::model::{declares_dependencies, is_migration, is_only_for_eyes, is_prose};

/// More hunks than this in one file are tried as one.
const MOST_HUNKS: usize = 30;
/// So are those of a file with more bytes than this.
const LARGEST_FILE: usize = 1 << 20;

/// One changed file that is code, with its hunks.
pub struct RevertibleFile {
    pub path: String,
    /// alfred can read its functions.
    pub is_parsed: bool,
    pub hunks: Vec<Hunk>,
    /// The lines of its new side, with their ends. Empty when it is reverted as a whole.
    lines: Vec<String>,
}

/// Some new lines, and what stood in their place.
pub struct Hunk {
    /// Counted from 0. `None` for the whole file.
    pub lines: Option<Range<usize>>,
    old_text: String,
}

/// Whether it says anything that a test fails, or does not, without a change to this file.
pub fn is_worth_reverting(path: &str) -> bool {
    let is_for_tools = crate::regex!(
        r"(?x) (?:^|/)\.[^/]*$ | ^\. | ^(?:docs?|examples|benches|benchmarks?)/ | \.(?:pyi|d\.ts|pot?|mo)$
        | (?:^|/)(?:Dockerfile|Makefile|justfile|(?:docker-)?compose|tsconfig|mkdocs|MANIFEST)[^/]*$"
    );
    !(is_prose(path)
        || is_for_tools.is_match(path)
        || declares_dependencies(path)
        || is_migration(path)
        || is_only_for_eyes(path))
}

impl RevertibleFile {
    /// `None` when it has no hunk that does anything. `source` has its changed functions.
    pub fn of(parsed: &Parsed, source: Option<&ChangedSource>) -> Option<Self> {
        let Parsed { diff, exempt, before, after } = parsed;
        if exempt.is_some() || !diff.after.exists || diff.path != diff.old_path {
            return None;
        }
        let (path, is_parsed) = (diff.path.clone(), after.is_ok());
        let is_large = diff.before.text.len().max(diff.after.text.len()) > LARGEST_FILE;
        let all = if is_large { Vec::new() } else { diff.hunks() };
        if is_large
            || !diff.before.exists
            || diff.before.flaw.or(diff.after.flaw).is_some()
            || all.len() > MOST_HUNKS
        {
            // Knock-outs say more of a new file's functions.
            let hunks = vec![Hunk { lines: None, old_text: String::new() }];
            return (!is_parsed).then_some(Self { path, is_parsed, hunks, lines: Vec::new() });
        }
        let [old, lines] = [&diff.before, &diff.after]
            .map(|it| Vec::from_iter(it.text.split_inclusive('\n').map(str::to_owned)));
        let acting = [(before, &old), (after, &lines)].map(|(side, lines)| match side {
            Ok(source) => source.acting_lines(),
            Err(_) => lines.iter().map(|it| it.split_whitespace().collect()).collect(),
        });
        let functions = || source.into_iter().flat_map(|it| &it.functions);
        let function_at = |index: usize| {
            functions().find(|it| (it.target.line..=it.target.last_line).contains(&(index + 1)))
        };
        let acts = |(was, now): &(Range<usize>, Range<usize>)| {
            let mut own = now.clone().filter(|at| !acting[1][*at].is_empty()).peekable();
            // To put back code that nothing calls any more is never noticed.
            let is_removal = own.peek().is_none();
            let is_in_old_function = |at| function_at(at).is_some_and(|it| !it.is_new);
            let is_beyond_knock_outs = match is_removal {
                true => !is_parsed || is_in_old_function(now.start),
                false => own.any(|at| {
                    is_in_old_function(at)
                        || (function_at(at).is_none() && !acting[1][at].starts_with(['@', '#']))
                }),
            };
            acting[0][was.clone()].concat() != acting[1][now.clone()].concat()
                && is_beyond_knock_outs
        };
        let hunk =
            |(was, now): (Range<usize>, _)| Hunk { lines: Some(now), old_text: old[was].concat() };
        let hunks: Vec<Hunk> = all.into_iter().filter(acts).map(hunk).collect();
        (!hunks.is_empty()).then_some(Self { path, is_parsed, hunks, lines })
    }

    fn without(&self, hunks: &[&Hunk]) -> Edit {
        let mut lines = self.lines.clone();
        for hunk in hunks.iter().rev() {
            let Some(range) = hunk.lines.clone() else { return Edit::PutBack };
            lines.splice(range, [hunk.old_text.clone()]);
        }
        Edit::Write(lines.concat())
    }
}

/// The change without these hunks, which are numbered through all files.
pub fn reverted(files: &[RevertibleFile], numbers: &[usize]) -> Edits {
    let (mut edits, mut counter) = (Edits::new(), 0..);
    for file in files {
        let is_wanted = |_: &&Hunk| counter.next().is_some_and(|it| numbers.contains(&it));
        let hunks: Vec<&Hunk> = file.hunks.iter().filter(is_wanted).collect();
        if !hunks.is_empty() {
            edits.insert(file.path.as_str().into(), file.without(&hunks));
        }
    }
    edits
}
