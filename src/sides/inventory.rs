//! Every test that the change's new side defines, read from the source.

use std::collections::{HashMap, HashSet};

use super::imports::Imports;
use super::{Sides, TestFile, Work};
use crate::lang::{Source, TestCode, is_vendored};
use crate::model::Result;
use crate::runners::{TestResult, TestsInFile};
use crate::workspace::{ChangedFile, Diffs, FileDiff};

const LARGEST_SOURCE: u64 = 1 << 20;

/// The files that define tests, in the languages whose runners can be asked for them.
pub struct Inventory {
    pub files: Vec<DefinedTests>,
    /// Those of all source files.
    pub imports: Imports,
}

/// The tests of one file.
pub struct DefinedTests {
    pub file: String,
    pub is_changed: bool,
    /// Each name, with the names of the changed functions that the test has in it.
    pub tests: Vec<(String, Vec<String>)>,
    /// The names of those that a marker skips on both sides, whatever the code does.
    always_skipped: HashSet<String>,
}

impl Inventory {
    /// Parses each file that may hold a test, so this is done only when it can save a run.
    pub fn read(work: Work, sides: &Sides) -> Result<Self> {
        let Work { repo, change, .. } = work;
        let functions = sides.sources.iter().flat_map(|it| &it.functions);
        let functions: HashSet<&str> = functions.map(|it| &*it.target.name).collect();
        let defined = |file: &str, code: &TestCode, changed: Option<&TestFile>| {
            let tests = code.named_cases().iter().map(|case| {
                let named = case.words().into_iter().filter(|it| functions.contains(it));
                (case.name.clone(), named.map(str::to_owned).collect())
            });
            let skipped = code
                .named_cases()
                .iter()
                .filter(|it| it.skips.iter().any(|skip| !skip.is_conditional));
            let skipped = skipped.filter(|_| changed.is_none_or(|it| it.keeps_old_tests));
            let always_skipped = skipped.map(|it| it.name.clone()).collect();
            DefinedTests {
                file: file.to_owned(),
                is_changed: changed.is_some(),
                tests: tests.collect(),
                always_skipped,
            }
        };
        let changed: HashSet<&str> = sides.test_files.iter().map(|it| &*it.path).collect();
        let read = |diff: &FileDiff| {
            let (path, content) = (&diff.path, &diff.after);
            let may_hold_tests = TestsInFile::can_be_chosen(path)
                && !changed.contains(&**path)
                && (repo.test_side.holds(path)
                    || (path.ends_with(".rs") && content.text.contains("test")));
            let source = may_hold_tests.then(|| Source::parse(path, content, &repo.test_side).ok());
            let tests = source.flatten().map(|it| defined(path, &it.test_code(), None));
            (path.clone(), Imports::named_in(&content.text), tests)
        };
        // As they were, since those are all in git's objects.
        let mut others = Vec::new();
        for (path, blob) in change.before.0.iter().filter(|it| change.after.get(it.0).is_some()) {
            let (path, name, after) = (path.clone(), path.to_string(), Some(blob.clone()));
            if Imports::may_be_in(&name) && !is_vendored(&name) {
                others.push(ChangedFile { path, before: None, after, on_disk: false });
            }
        }
        let changed_files =
            sides.test_files.iter().filter(|it| TestsInFile::can_be_chosen(&it.path));
        let mut files: Vec<_> =
            changed_files.map(|it| defined(&it.path, &it.after, Some(it))).collect();
        let mut imports = Imports::default();
        let others = Diffs::new(repo, &others)?.only(|it| it.size() <= LARGEST_SOURCE);
        for (path, names, tests) in others.map(read)? {
            imports.add(&path, names);
            files.extend(tests);
        }
        files.retain(|it| !it.tests.is_empty());
        Ok(Self { files, imports })
    }

    /// All tests of a file.
    pub fn all_in(&self, file: &str) -> TestsInFile {
        let own = self.files.iter().filter(|it| it.file == file).flat_map(|it| &it.tests);
        TestsInFile::whole(file, own.map(|it| it.0.clone()).collect())
    }

    /// Whether a result is of a test that the change has not touched, and that a marker always skips.
    pub fn always_skips(&self, test: &TestResult) -> bool {
        let is_around = |it: &&DefinedTests| test.own_file().is_none_or(|own| own == it.file);
        let has_it = |it: &&DefinedTests| it.tests.iter().any(|own| own.0 == test.title);
        let mut files = self.files.iter().filter(is_around).filter(has_it).peekable();
        files.peek().is_some() && files.all(|it| it.always_skipped.contains(&test.title))
    }

    /// The tests of unchanged files that have no result in a run.
    pub fn without_result(&self, results: &[TestResult]) -> Vec<TestsInFile> {
        let (mut by_file, mut in_rust) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, isize>::new());
        let mut functions = HashSet::new();
        for result in results.iter().filter(|it| functions.insert(it.function_id())) {
            match result.own_file() {
                Some(file) => by_file.entry(file).or_default().push(result),
                None => {
                    let mut names = result.identity().2.rsplit("::");
                    let own = names.find(|it| !it.starts_with("case_")).unwrap_or_default();
                    *in_rust.entry(own).or_default() += 1;
                }
            }
        }
        let rust = self.files.iter().filter(|it| it.file.ends_with(".rs"));
        for (name, _) in rust.flat_map(|it| &it.tests) {
            *in_rust.entry(name).or_default() -= 1;
        }
        let missing = self.files.iter().filter(|it| !it.is_changed).map(|defined| {
            let own = by_file.get(&*defined.file).map_or(&[][..], Vec::as_slice);
            let titles: HashSet<&str> = own.iter().map(|it| &*it.title).collect();
            let has_result = |name: &String| match defined.file.ends_with(".rs") {
                true => in_rust[&**name] >= 0,
                false => titles.contains(&**name) || own.iter().any(|it| it.is_written_as(name)),
            };
            let names = defined.tests.iter().map(|it| &it.0).filter(|it| !has_result(it));
            TestsInFile::named(&defined.file, names.cloned().collect())
        });
        missing.filter(|it| !it.names.is_empty()).collect()
    }
}
