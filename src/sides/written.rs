//! The tests that are written in the changed files, and which of them a runner's result is.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use super::{ChangedNames, Sides, TestFile, Work};
use crate::lang::{Import, MatchedTests, TestCase, TestCode, TestInFile, TestsOfFile, words};
use crate::model::{Result, is_prose};
use crate::regex;
use crate::runners::TestResult;
use crate::workspace::Content;

/// What a change does to a test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TestEdit {
    #[default]
    Added,
    Edited,
    Removed,
    /// It may have a new name or place.
    Kept,
}

/// One test in a changed file.
#[derive(Clone, Debug, Default)]
pub struct WrittenTest {
    pub edit: TestEdit,
    pub before: Option<TestSource>,
    pub after: Option<TestSource>,
    /// It asserts something, and nothing says that it runs only under some condition.
    pub is_meant_to_run: bool,
    /// It has no assertion, and calls no helper that has one.
    pub asserts_nothing: bool,
    pub is_always_skipped: bool,
    /// Its file had as many tests of its name before, so its result may have a name that is not new.
    pub takes_an_old_name: bool,
    pub uses_chance: bool,
    /// It seems only to ask for a name or the version, or to read source text.
    pub only_inspects: bool,
    /// A value that it had is gone.
    pub changes_values: bool,
    /// A value that it spelled out is written otherwise, and so may be another.
    pub respells_a_value: bool,
    /// The edit only follows a renaming in the code.
    pub only_renames: bool,
    /// The edit only fits it to how the code is called now, or to what that calls.
    pub follows_a_signature: bool,
    /// It is new, and may leave a setting behind for the tests after it.
    pub may_leave_state: bool,
    /// It reads a member that the old code lacks, and would not be told so there.
    pub reads_a_new_member: bool,
    /// An input that it handed to the code is in no changed test any more.
    pub drops_an_input: bool,
    /// It is new, or asks something that its old form did not.
    pub checks_more: bool,
    /// It loops over a table that stands outside it, and that may have grown.
    pub gains_rows: bool,
    /// Such a table has shrunk, or a helper of its no longer asserts.
    pub checks_less: bool,
    /// The edit leaves its statements alone.
    pub keeps_body: bool,
    /// The edit puts a marker on it, such as one for slow tests.
    pub gains_a_marker: bool,
    /// The names that it uses, itself or through its file, and that only one side of the code has.
    pub changed_names: HashSet<String>,
}

/// Where a test stands on one side.
#[derive(Clone, Debug)]
pub struct TestSource {
    pub file: String,
    pub name: String,
    /// That of its name.
    pub line: usize,
    pub lines: RangeInclusive<usize>,
}

impl WrittenTest {
    /// Whether the change leaves it asking something that no test did.
    pub fn is_new_or_edited(&self) -> bool {
        matches!(self.edit, TestEdit::Added | TestEdit::Edited) || self.gains_rows
    }
}

impl TestSource {
    fn of(case: &TestCase) -> Self {
        let TestCase { file, name, line, lines, .. } = case.clone();
        Self { file, name, line, lines }
    }
}

/// The tests of a change whose files have been read.
pub fn all(work: Work, sides: &Sides) -> Result<Vec<WrittenTest>> {
    let files = sides.test_files.iter().map(|file| TestsOfFile {
        old_path: &file.old_path,
        path: &file.path,
        before: file.before.named_cases(),
        after: file.after.named_cases(),
    });
    let files: Vec<TestsOfFile> = files.collect();
    let MatchedTests { pairs, new } = MatchedTests::of(&files);
    let mut growth: HashMap<(&str, &str), isize> = HashMap::new();
    for file in &files {
        for (cases, step) in [(file.before, -1), (file.after, 1)] {
            cases.iter().for_each(|it| *growth.entry((file.path, &it.name)).or_default() += step);
        }
    }
    let mut conditional = HashSet::new();
    for file in new.iter().map(|case| &*case.file).collect::<HashSet<_>>() {
        conditional.extend(is_file_conditional(work, file)?.then_some(file));
    }
    // Prose is no evidence for the functions that change beside it.
    let changes_functions = sides.sources.iter().any(|it| !it.functions.is_empty());
    let prose: Vec<_> =
        work.change.paths().filter(|it| changes_functions && is_prose(it)).collect();
    let source_names = || {
        let paths = sides.sources.iter().map(|it| &*it.path).chain(prose.iter().map(|it| &**it));
        paths.filter_map(|it| it.rsplit('/').next())
    };
    let is_changed = |name: &str| sides.names.contains(name);
    let by_path: HashMap<&str, &TestFile> =
        sides.test_files.iter().flat_map(|it| [(&*it.old_path, it), (&*it.path, it)]).collect();
    let literals: HashSet<&str> =
        sides.test_files.iter().flat_map(|it| it.after.literals()).collect();
    let shared_names: HashMap<&str, HashSet<String>> = sides
        .test_files
        .iter()
        .map(|it| (&*it.path, changed_names_around(&it.after, is_changed)))
        .collect();
    let written = |(old, now): (Option<&TestCase>, Option<&TestCase>)| {
        let (before, after) = (old.map(TestSource::of), now.map(TestSource::of));
        let Some(now) = now else {
            let mut names: HashSet<&str> = old.iter().flat_map(|it| it.words()).collect();
            names.retain(|it| is_changed(it));
            let changed_names = names.into_iter().map(str::to_owned).collect();
            return WrittenTest {
                edit: TestEdit::Removed,
                before,
                changed_names,
                ..WrittenTest::default()
            };
        };
        let new_form = TestInFile { case: now, file: &by_path[&*now.file].after };
        let old_form = old.map(|case| TestInFile { case, file: &by_path[&*case.file].before });
        let mut changed_names = shared_names.get(&*now.file).cloned().unwrap_or_default();
        changed_names
            .extend(now.words().into_iter().filter(|it| is_changed(it)).map(str::to_owned));
        let is_renamed = |name: &str| sides.names.is_identifier(name);
        let only_renames = old_form.is_some_and(|old| new_form.only_renames(old, is_renamed));
        WrittenTest {
            edit: match old {
                None => TestEdit::Added,
                Some(old) if (old.body_hash, &old.head) == (now.body_hash, &now.head) => {
                    TestEdit::Kept
                }
                Some(_) => TestEdit::Edited,
            },
            before,
            after,
            is_meant_to_run: !now.assertions.is_empty()
                && !now.is_conditional()
                && !now.has_computed_name()
                && !conditional.contains(&*now.file),
            asserts_nothing: now.assertions.is_empty()
                && !new_form.file.asserting_helpers.iter().any(|it| now.words().contains(&**it)),
            is_always_skipped: now.skips.iter().any(|skip| !skip.is_conditional),
            takes_an_old_name: growth.get(&(&now.file, &now.name)).is_some_and(|by| *by <= 0),
            uses_chance: now.uses_chance(),
            only_inspects: now.only_asks_for_names()
                || (changes_functions && now.only_asks_for_the_version())
                || now.reads_source(&new_form.file.helpers, source_names()),
            changes_values: !only_renames
                && old_form.is_some_and(|old| new_form.changes_values(old, is_renamed)),
            respells_a_value: old_form.is_some_and(|old| new_form.respells_a_value(old)),
            only_renames,
            follows_a_signature: old_form
                .is_some_and(|old| follows_a_signature(new_form, old, &sides.names)),
            may_leave_state: old.is_none() && new_form.may_leave_state(),
            drops_an_input: old_form
                .is_some_and(|old| old.inputs().iter().any(|it| !literals.contains(it))),
            checks_more: old_form.is_none_or(|old| new_form.checks_more_than(old)),
            gains_rows: old_form.is_some_and(|old| new_form.rows_against(old).is_gt()),
            checks_less: old_form.is_some_and(|old| {
                new_form.rows_against(old).is_lt() || new_form.has_lost_a_helpers_check(old)
            }),
            reads_a_new_member: now.unchecked_members().any(|it| sides.names.introduces(it)),
            keeps_body: old.is_some_and(|old| old.body_hash == now.body_hash),
            gains_a_marker: now.is_conditional() && old.is_some_and(|old| old.head != now.head),
            changed_names,
        }
    };
    let old = pairs.into_iter().map(|(old, now)| (Some(old), now));
    Ok(old.chain(new.into_iter().map(|now| (None, Some(now)))).map(written).collect())
}

/// Whether an edit keeps a test's values, and fits it to a function's new parameters, or has a mock
/// answer a call that the code has begun to make.
fn follows_a_signature(now: TestInFile, old: TestInFile, names: &ChangedNames) -> bool {
    let fits_a_call =
        |name: &&str| names.arguments_needed(name).is_some_and(|it| now.arguments_to(name) >= it);
    let answers_a_call = |name: &&str| names.contains(name) && !names.introduces(name);
    old.case.body_hash != now.case.body_hash
        && old.case.assertions.len() == now.case.assertions.len()
        && (now.case.words().iter().any(fits_a_call)
            || now.new_stubs(old).iter().any(answers_a_call))
        && !now.changes_values(old, |name| names.is_identifier(name))
}

/// The changed names that any test of a file may use without saying so: in its helpers, or as an alias.
fn changed_names_around(code: &TestCode, is_changed: impl Fn(&str) -> bool) -> HashSet<String> {
    let hides_names = |import: &&Import| import.item.contains(" as ") || import.item.contains('*');
    let imports = code.imports.iter().filter(hides_names).flat_map(|it| [&it.origin, &it.item]);
    let all = imports.chain([&code.helpers]).flat_map(|text| words(text));
    all.filter(|it| is_changed(it)).map(str::to_owned).collect()
}

/// Whether a file, or the line that declares it, limits its tests to some platform, feature or tool.
fn is_file_conditional(work: Work, file: &str) -> Result<bool> {
    let is_for_other_tools = regex!(
        r"(?x) (?:^|/)(?:testdata|test-data|_*fixtures_*|typing|types|examples?|benches|fuzz|ui|e2e|templates?)/
        | (?:^|/)(?:conftest|_?helpers?|_?utils?|support|common|fixtures|factories)\.py$
        | \.test-d\. | _(?:windows|darwin|linux|unix|wasm|js|[a-z]+bsd)_test\.go$"
    );
    if is_for_other_tools.is_match(file) {
        return Ok(true);
    }
    let mut around = work
        .grep(&["-E", "-e", r"cfg|go:build|pytestmark|mark\.|importorskip|allow_module_level|^if .*(platform|version|environ)"], &[&format!(":(literal){file}")])?;
    if let Some(module) = file.strip_suffix(".rs") {
        let names: Vec<String> = module.split('/').map(regex::escape).collect();
        let declared = format!(r#"(mod ({0}) *;|name *= *"({0})")"#, names.join("|"));
        around += &work.grep(&["-C2", "-E", "-e", &declared], &["*.rs", "*Cargo.toml"])?;
    }
    let around = around.replace("cfg(test)", "").replace("mark.parametrize", "");
    Ok(regex!(r"#!?\[cfg\(|required-features|go:build|pytestmark|importorskip|allow_module_level|(?m)^(?:@pytest\.mark\.|if )")
        .is_match(&around))
}

/// The one place where results are matched with the source.
pub struct TestFinder<'a> {
    work: Work<'a>,
    sides: &'a Sides,
    /// Both sides of each written test, by name, with its index.
    by_name: HashMap<&'a str, Vec<(usize, &'a TestSource)>>,
    /// The text of files at the base, as far as they have been read.
    texts: HashMap<String, String>,
}

impl<'a> TestFinder<'a> {
    /// Indexes the written tests.
    pub fn new(work: Work<'a>, sides: &'a Sides) -> Self {
        let mut by_name: HashMap<&str, Vec<_>> = HashMap::new();
        for (index, test) in sides.written.iter().enumerate() {
            for source in test.before.iter().chain(&test.after) {
                by_name.entry(&source.name).or_default().push((index, source));
            }
        }
        Self { work, sides, by_name, texts: HashMap::new() }
    }

    /// The indices of the written tests that a result may be of.
    pub fn sources_of(&mut self, test: &TestResult) -> Result<Vec<usize>> {
        let mut found = self.by_name.get(&*test.title).cloned().unwrap_or_default();
        if found.is_empty() {
            let fitting = self.by_name.iter().filter(|(name, _)| test.is_written_as(name));
            found = fitting.flat_map(|(_, sources)| sources.clone()).collect();
        }
        let is_own_file = |source: &TestSource| test.file.as_ref() == Some(&source.file);
        let is_own_module = |source: &TestSource| {
            let path = source.file.rsplit_once('.').map_or(&*source.file, |(stem, _)| stem);
            let module = path.trim_end_matches("/mod").rsplit('/').next().unwrap_or(path);
            test.name.split("::").any(|part| part == module)
        };
        if found.iter().any(|(_, it)| is_own_file(it)) {
            found.retain(|(_, it)| is_own_file(it));
        } else if found.iter().any(|(_, it)| is_own_module(it)) {
            found.retain(|(_, it)| is_own_module(it));
        } else if !found.is_empty() && self.is_in_own_file(test)? {
            // Otherwise a class may have inherited it, or a helper declared it.
            found.clear();
        }
        let mut indices: Vec<usize> = found.into_iter().map(|(index, _)| index).collect();
        indices.sort_unstable();
        indices.dedup();
        Ok(indices)
    }

    fn is_in_own_file(&mut self, test: &TestResult) -> Result<bool> {
        let Some(file) = &test.file else { return Ok(false) };
        if !self.texts.contains_key(file) {
            let blob = self.work.change.before.get(file).filter(|blob| blob.is_file());
            let bytes = blob.map(|blob| self.work.repo.git.blob(&blob.id)).transpose()?;
            self.texts.insert(file.clone(), Content::of(bytes.unwrap_or_default()).text);
        }
        Ok(defines(&self.texts[file], test))
    }

    /// Whether a class or group that a test ran in is gone from its file.
    pub fn has_lost_its_group(&self, test: &TestResult) -> Result<bool> {
        let Some(file) = &test.file else { return Ok(false) };
        let Some(blob) = self.work.change.before.get(file).filter(|it| it.is_file()) else {
            return Ok(false);
        };
        let before = Content::of(self.work.repo.git.blob(&blob.id)?).text;
        for word in words(&test.name).intersection(&words(&before)) {
            if self.work.grep(&["-Fw", "-e", word], &[&format!(":(literal){file}")])?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the change leaves a test of the base in the source, under the same name.
    pub fn still_stands(&mut self, test: &TestResult) -> Result<bool> {
        let Work { change, .. } = self.work;
        if test.title.is_empty()
            || test.file.as_ref().is_some_and(|it| change.after.get(it).is_none())
        {
            return Ok(false);
        }
        let sources = self.sources_of(test)?;
        let keeps_name = |index: &usize| {
            let WrittenTest { before, after, .. } = &self.sides.written[*index];
            before.as_ref().is_none_or(|was| after.as_ref().is_some_and(|now| now.name == was.name))
        };
        if !sources.iter().all(keeps_name) {
            return Ok(false);
        }
        let (place, _) = test.definition();
        let is_known = test.may_be_a_program() && !sources.is_empty();
        Ok(is_known || defines(&self.work.grep(&["-F", "-e", &test.title], &[&place])?, test))
    }
}

fn defines(text: &str, test: &TestResult) -> bool {
    text.contains(&test.title)
        && regex::Regex::new(&test.definition().1).is_ok_and(|pattern| pattern.is_match(text))
}
