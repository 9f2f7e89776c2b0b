//! Reads the changed files, one at a time, and keeps what the experiments need of each.

use std::collections::{HashMap, HashSet};

use super::hunks::{RevertibleFile, is_worth_reverting};
use super::names::{FunctionName, name_of};
use super::places::{Places, TestPart, is_manifest};
use super::{
    ChangedFunction, ChangedNames, ChangedSource, Edit, Layout, Sides, TestFile, Work,
    doctest_files, edit_scope, old_functions, written,
};
use crate::check::Check;
use crate::lang::{
    Language, Parsed, Parser, Source, Target, TestCode, mixed, without_new_groups, words,
};
use crate::model::{Result, is_lock_file, is_prose};
use crate::regex;
use crate::workspace::{Content, FileDiff};

/// What one file gave while it was in memory.
#[derive(Default)]
struct Seen {
    changes_code: bool,
    /// Its path, if its code has changed and its functions cannot all be read.
    unparsed: Option<String>,
    /// Its path at the base, and its old code with its new tests.
    crossed: Option<(String, String)>,
    /// Its path, and its text with the edited functions as they were.
    with_old_functions: Option<(String, String)>,
    changes_outside_functions: bool,
    tests: Option<TestFile>,
    source: Option<ChangedSource>,
    old_functions: Vec<FunctionName>,
    /// The hashes of the bodies of the functions that it has lost.
    old_bodies: Vec<u64>,
    names: ChangedNames,
}

impl Sides {
    /// Reads the files that can hold tests or functions. All others are known by their names.
    pub fn read(work: Work, checks: &[Check], with_mutants: bool) -> Result<Self> {
        let Work { repo, change, .. } = work;
        let all = change.diffs(repo)?;
        let places = Places::of(repo, change, &all, checks)?;
        let is_read = |path: &str| {
            places.part_of(path).is_some() || Language::of(path).is_some() || is_manifest(path)
        };
        let mut sides = Self { layout: Layout::of(work)?, ..Self::default() };
        for file in &change.files {
            let path = file.path.to_string();
            if file.before.is_none() || file.after.is_none() {
                sides.names.add_file(&path, file.before.is_none());
            }
            if places.part_of(&path).is_some() {
                continue;
            }
            sides.old_code.insert(file.path.clone(), Edit::PutBack);
            if !is_prose(&path) && !is_read(&path) {
                sides.changes_code = true;
                sides.changes_outside_functions = true;
                sides.adds_unparsed_file |= file.before.is_none() && !is_lock_file(&path);
                sides.unparsed.extend(is_program(&path).then_some(path));
            }
        }
        let parser = Parser::new(repo);
        let diffs = all.only(|file| is_read(&file.path) || is_read(&file.old_path));
        let (mut old_functions, mut old_bodies) = (HashSet::new(), HashSet::new());
        for mut seen in diffs.map(|diff| look_at(&places, &parser.parse(diff), with_mutants))? {
            old_functions.extend(std::mem::take(&mut seen.old_functions));
            old_bodies.extend(std::mem::take(&mut seen.old_bodies));
            sides.take_in(seen);
        }
        for function in sides.sources.iter_mut().flat_map(|source| &mut source.functions) {
            function.is_new = !old_functions.contains(&name_of(&function.target));
            function.has_an_old_body = old_bodies.contains(&function.target.body_hash);
        }
        for file in &mut sides.test_files {
            let owner = edit_scope::owner_of_snapshots(&file.path);
            file.snapshots_of = owner.filter(|it| change.after.get(it).is_some());
        }
        sides.written = written::all(work, &sides)?;
        let is_code = |path: &str| places.part_of(path).is_none() && is_worth_reverting(path);
        let sources: HashMap<&str, _> = sides.sources.iter().map(|it| (&*it.path, it)).collect();
        let revertible = all.only(|file| is_code(&file.path)).map(|diff| {
            RevertibleFile::of(&parser.parse(diff), sources.get(&*diff.path).copied())
        })?;
        sides.revertible = revertible.into_iter().flatten().collect();
        Ok(sides)
    }

    fn take_in(&mut self, seen: Seen) {
        self.changes_code |= seen.changes_code;
        self.unparsed.extend(seen.unparsed);
        self.old_code.extend(seen.crossed.map(|(path, text)| (path.into(), Edit::Write(text))));
        self.old_functions
            .extend(seen.with_old_functions.map(|(path, text)| (path.into(), Edit::Write(text))));
        self.changes_outside_functions |= seen.changes_outside_functions;
        let asserted = |code: &TestCode| -> usize {
            let doctests = code.cases.iter().filter(|it| it.is_doctest);
            doctests.map(|it| regex!("assert|>>>").find_iter(&it.body).count()).sum()
        };
        let gains = seen.tests.iter().filter(|it| asserted(&it.after) > asserted(&it.before));
        self.with_more_doctests.extend(gains.map(|it| it.path.clone()));
        seen.tests.iter().for_each(|it| self.names.add_tests(&it.after));
        self.test_files.extend(seen.tests);
        self.sources.extend(seen.source);
        self.names.extend(seen.names);
    }
}

fn look_at(places: &Places, parsed: &Parsed, with_mutants: bool) -> Seen {
    let Parsed { diff, before, after, .. } = parsed;
    if let Some(part) = places.part_of(&diff.old_path).or(places.part_of(&diff.path)) {
        let mut file = test_file(parsed, part, None);
        if let (false, Ok(_), Ok(_)) = (file.only_grows, before, after) {
            let rest = Content::of(without_new_groups(&diff.before.text, &diff.after.text).into());
            let rest = Source::parse(&diff.path, &rest, places.test_side);
            file.only_grows = rest.is_ok_and(|it| it.test_code().only_adds_to(&file.before));
        }
        if places.is_doctest_file(&diff.path) {
            // The prose around the examples expects nothing.
            file.lost_values.retain(|it| doctest_files::has_example(it));
        }
        return Seen { tests: Some(file), ..Seen::default() };
    }
    let mut seen = Seen::default();
    if is_prose(&diff.path) {
        return seen;
    }
    let (crossed, part) = match (before, after) {
        (Ok(before), Ok(after)) => {
            seen.changes_code = before.code_digest() != after.code_digest();
            (mixed::cross_sources(before, after), TestPart::Inline)
        }
        _ => {
            seen.changes_code = true;
            let (before, after) = (&diff.before.text, &diff.after.text);
            (mixed::cross_manifests(&diff.path, before, after), TestPart::Settings)
        }
    };
    if let Some(crossed) = crossed {
        let old_form = Content::of(crossed.new_code_with_old_tests.into_bytes());
        let old_form = FileDiff::new(diff.path.clone(), old_form, diff.after.clone());
        seen.tests = Some(test_file(parsed, part, Some(old_form)));
        seen.crossed = Some((diff.old_path.clone(), crossed.old_code_with_new_tests));
        seen.changes_code = crossed.changes_code;
    } else if !diff.before.exists || !diff.after.exists || diff.path != diff.old_path {
        // Inline tests come, go and move with their file.
        let file = test_file(parsed, TestPart::WithItsCode, None);
        seen.tests = Some(file).filter(|it| it.before.cases.len() + it.after.cases.len() > 0);
    }
    seen.changes_code |= diff.path != diff.old_path;
    if seen.changes_code {
        read_code(parsed, with_mutants, &mut seen);
    }
    seen
}

fn test_file(parsed: &Parsed, part: TestPart, old_form: Option<FileDiff>) -> TestFile {
    let diff = parsed.diff;
    let tests =
        |side: &Result<Source, _>| side.as_ref().map_or(TestCode::default(), Source::test_code);
    let (before, after) = (tests(&parsed.before), tests(&parsed.after));
    // Nothing is known of the text of a flawed file.
    let has_same_text = diff.after.exists
        && diff.after.flaw.is_none()
        && diff.before.flaw.is_none()
        && diff.before.text == diff.after.text;
    let is_parsed = parsed.before.is_ok() && parsed.after.is_ok();
    let is_data = part == TestPart::File && Language::of(&diff.path).is_none();
    let (lost_values, gained_values) = if is_data && diff.after.exists {
        let [was, now] = [&diff.before, &diff.after].map(|it| values_in(&diff.path, &it.text));
        (&was - &now, &now - &was)
    } else {
        (
            after.literals_lost_since(&before).into_iter().map(str::to_owned).collect(),
            HashSet::new(),
        )
    };
    let keeps_old_tests = has_same_text || (is_parsed && after.only_adds_to(&before));
    TestFile {
        lost_values,
        gained_values,
        path: diff.path.clone(),
        old_path: diff.old_path.clone(),
        part,
        existed: diff.before.exists,
        snapshots_of: None,
        keeps_old_tests,
        only_grows: keeps_old_tests,
        has_text: diff.after.flaw.is_none() || !diff.after.text.is_empty(),
        before,
        after,
        old_form,
    }
}

/// What a file of test data expects: each of its paragraphs, which in a snapshot file is an entry.
/// In a test that alfred cannot parse only numbers count, since any other word may be a name.
fn values_in(path: &str, text: &str) -> HashSet<String> {
    if is_program(path) {
        let numbers = words(text).into_iter().filter(|it| it.starts_with(char::is_numeric));
        return numbers.map(str::to_owned).collect();
    }
    // insta notes where each assertion stands.
    let lines: Vec<&str> = text.lines().filter(|it| !it.starts_with("assertion_line:")).collect();
    lines.split(|it| it.is_empty()).filter(|it| !it.is_empty()).map(|it| it.join("\n")).collect()
}

fn read_code(parsed: &Parsed, with_mutants: bool, seen: &mut Seen) {
    let diff = parsed.diff;
    let targets = |side: &Result<Source, _>| side.as_ref().map_or(Vec::new(), Source::targets);
    let (old, mut new) = (targets(&parsed.before), targets(&parsed.after));
    seen.old_functions = old.iter().map(name_of).collect();
    let kept: HashSet<_> = new.iter().map(name_of).collect();
    seen.old_bodies =
        old.iter().filter(|it| !kept.contains(&name_of(it))).map(|it| it.body_hash).collect();
    seen.names = ChangedNames::of(parsed, &old, &new);
    let is_unread = parsed.after.as_ref().map_or(true, Source::has_unread_code);
    if is_unread && diff.after.exists && parsed.exempt.is_none() {
        seen.unparsed = Language::of(&diff.path).map(|_| diff.path.clone());
    }
    seen.changes_outside_functions = true;
    let Ok(after) = &parsed.after else { return };
    seen.changes_outside_functions = old_functions::changes_more(diff, after, &new);

    let unchanged: HashSet<_> = old.iter().map(|was| (name_of(was), was.digest)).collect();
    new.retain(|now| !unchanged.contains(&(name_of(now), now.digest)));
    // Nobody expects a test of these.
    let is_example = regex!("^(?:examples|benches|benchmarks?)/").is_match(&diff.path);
    let added = diff.added().to_vec();
    let put_back = old_functions::put_back(diff, &old, &new);
    let (text, whole) = put_back.map_or((None, HashSet::new()), |it| (Some(it.text), it.whole));
    seen.with_old_functions = text.map(|text| (diff.path.clone(), text));
    let marks = after.marks(&new, &added);
    let function = |(target, marks): (Target, _)| ChangedFunction {
        marks,
        is_put_back: whole.contains(&name_of(&target)),
        target: Target { is_incidental: target.is_incidental || is_example, ..target },
        is_new: false,
        has_an_old_body: false,
    };
    let functions = new.into_iter().zip(marks).map(function).collect();
    seen.source = Some(ChangedSource {
        path: diff.path.clone(),
        content: diff.after.clone(),
        mutants: if with_mutants { after.mutants(&added) } else { Vec::new() },
        added,
        functions,
    });
}

fn is_program(path: &str) -> bool {
    regex!(r"\.(?:cs|kt|scala|swift|pl|pm|lua|exs?|erl|hs|ml|zig|dart|sh|bash|bats|t|vue|svelte)$")
        .is_match(path)
}
