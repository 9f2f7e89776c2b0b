//! What the challenger is told.

use super::hunks::{self, Hunk, Hunks};
use super::parts::PART_LINES;
use super::record::Challenged;
use crate::lang::Language;
use crate::model::{Result, is_prose, text};
use crate::outside::{OLD_FILES, Terms, TestFiles, prompt_of};
use crate::proof::{FunctionState, GapKind, Proof};
use crate::sides::{Sides, Work};
use crate::workspace::Content;

const CALLERS_EACH: usize = 8;
const FUNCTIONS_SHOWN: usize = 20;
const EXAMPLES_TRIED: usize = 50;
const EXAMPLE_LINES: usize = 60;
const OTHER_LINES: usize = 300;

/// What is known of a change before the challenger is asked.
pub struct Briefing<'a> {
    pub terms: Terms<'a>,
    pub sides: &'a Sides,
    pub hunks: &'a Hunks,
    pub intent: &'a str,
    pub proof: &'a Proof,
}

impl Briefing<'_> {
    /// The prompt for one part of the change.
    pub fn prompt(&self, part: &[&Hunk], record: &Challenged) -> Result<String> {
        let is_in_part = |hunk: &&Hunk| part.iter().any(|it| std::ptr::eq(*it, *hunk));
        let (code, others): (Vec<&Hunk>, Vec<&Hunk>) =
            self.hunks.all.iter().filter(|it| !is_in_part(it)).partition(|it| it.is_code);
        let names = self.edited_functions(part);
        let found = record.kept().map(|(_, it)| format!("{}: {}\n", it.test.name, it.says));
        let task = include_str!("brief.txt").replace("{OLD_FILES}", OLD_FILES);
        Ok(prompt_of(
            &task,
            &[
                ("The intent", text::clip(self.intent, 20_000)),
                ("The diff to examine", hunks::shown(part, PART_LINES * 5 / 4)),
                ("What the change does to tests and docs", hunks::shown(&others, OTHER_LINES)),
                (
                    "Its other hunks. Another question is about those, and what you find there counts too",
                    places(&code),
                ),
                ("Where the edited functions are used", self.callers(&names)?),
                ("What the project's tests do not check", self.gaps(part)),
                ("The start of one of the project's test files", self.example(part, &names)?),
                ("The test command", self.terms.commands().join("\n")),
                ("Found already, and not to be repeated", found.collect()),
            ],
        ))
    }

    /// The names of the functions in these hunks that were there before.
    fn edited_functions(&self, part: &[&Hunk]) -> Vec<&str> {
        let files =
            self.sides.sources.iter().filter(|file| part.iter().any(|it| it.path == file.path));
        let edited = files.flat_map(|it| &it.functions).filter(|it| !it.is_new);
        let mut names = Vec::from_iter(edited.map(|it| plain_name(&it.target.name)));
        names.retain(|it| crate::regex!(r"^\w{3,}$").is_match(it) && !it.starts_with("__"));
        names.sort_unstable();
        names.dedup();
        names.truncate(FUNCTIONS_SHOWN);
        names
    }

    /// The lines that have a word, each as its file and the rest.
    fn lines_with(&self, word: &str) -> Result<Vec<(String, String)>> {
        let Work { repo, change, .. } = self.terms.work;
        let call = change.grep(repo)?.words("--no-color -I -n -z -w -F -e").arg(word);
        let found = call.answer()?.unwrap_or_default();
        let lines = found.lines().filter_map(|line| line.split_once('\0'));
        Ok(lines.map(|(file, rest)| (file.to_owned(), rest.replacen('\0', ": ", 1))).collect())
    }

    fn callers(&self, names: &[&str]) -> Result<String> {
        let mut shown = String::new();
        for name in names {
            let mut lines = self.lines_with(name)?;
            lines
                .retain(|(file, _)| !self.terms.work.repo.test_side.holds(file) && !is_prose(file));
            // Calls come first, since a name may also be an everyday word.
            let call = format!("{name}(");
            lines.sort_by_key(|(file, rest)| (Language::of(file).is_none(), !rest.contains(&call)));
            for (file, rest) in lines.iter().take(CALLERS_EACH) {
                shown += &format!("{file}:{}\n", text::clip(&text::one_line(rest), 160));
            }
            if lines.len() > CALLERS_EACH {
                shown += &format!("({name} is in {} more lines)\n", lines.len() - CALLERS_EACH);
            }
        }
        Ok(shown)
    }

    fn gaps(&self, part: &[&Hunk]) -> String {
        let is_here = |file: &String| part.iter().any(|it| it.path == *file);
        let gaps = self.proof.gaps.iter();
        let gaps =
            gaps.filter(|it| it.kind != GapKind::NotRun && it.file.as_ref().is_some_and(is_here));
        let gaps = gaps.map(|it| format!("{}: {}\n", it.place().unwrap_or_default(), it.reason));
        let functions = self.proof.functions.iter().filter(|it| is_here(&it.file));
        let loose = functions
            .filter(|it| [FunctionState::Unchecked, FunctionState::Unreached].contains(&it.state));
        let loose = loose.map(|it| format!("{}:{}: no test holds {}\n", it.file, it.line, it.name));
        gaps.chain(loose).take(40).collect()
    }

    /// A file of tests that the change edits, or that uses an edited function, or any in its language.
    fn example(&self, part: &[&Hunk], names: &[&str]) -> Result<String> {
        let Work { repo, change, .. } = self.terms.work;
        let edited = self.sides.test_files.iter().filter(|it| !it.after.named_cases().is_empty());
        let mut files = Vec::from_iter(edited.map(|it| it.path.clone()));
        for name in names.iter().take(3) {
            files.extend(self.lines_with(name)?.into_iter().map(|it| it.0));
        }
        let is_alike = |path: &String| {
            part.iter().any(|it| it.path.rsplit('.').next() == path.rsplit('.').next())
        };
        let all = change.after.0.keys().map(ToString::to_string);
        files.extend(all.clone().filter(is_alike).chain(all));
        files.retain(|path| repo.test_side.holds(path) && Language::of(path).is_some());
        files.sort_by_key(|path| crate::regex!(r"(?:^|/)(?:examples?|bench\w*)/").is_match(path));
        for path in files.into_iter().take(EXAMPLES_TRIED) {
            let text = Content::on_disk(repo, path.as_bytes()).unwrap_or_default().text;
            let start = text::clip(&text::lines_in(&text, 1..=EXAMPLE_LINES), 6000);
            if !TestFiles::new([(path.clone(), text)].into()).cases(&path).is_empty() {
                return Ok(format!("{path}\n\n{start}"));
            }
        }
        Ok(String::new())
    }
}

/// A function's name without its class or module.
pub fn plain_name(name: &str) -> &str {
    name.rsplit(['.', ':', '#']).next().unwrap_or(name)
}

fn places(hunks: &[&Hunk]) -> String {
    let files = hunks.chunk_by(|one, other| one.path == other.path).take(100);
    files.map(|all| format!("{}: {}\n", all[0].path, text::plural(all.len(), "hunk"))).collect()
}
