//! Every test that the change's new side defines, read from the source.

use std::collections::{HashMap, HashSet};

use super::{Sides, Work};
use crate::lang::{Source, TestCode, is_vendored};
use crate::model::Result;
use crate::runners::{TestResult, TestsInFile};
use crate::workspace::{ChangedFile, Diffs, FileDiff};

/// The files that define tests, in the languages whose runners can be asked for them.
pub struct Inventory {
    pub files: Vec<DefinedTests>,
}

/// The tests of one file.
pub struct DefinedTests {
    pub file: String,
    pub is_changed: bool,
    /// Each name, with the names of the changed functions that the test has in it.
    pub tests: Vec<(String, Vec<String>)>,
}

impl Inventory {
    /// Parses each file that may hold a test, so this is done only when it can save a run.
    pub fn read(work: Work, sides: &Sides) -> Result<Self> {
        let Work { repo, change, .. } = work;
        let functions = sides.sources.iter().flat_map(|it| &it.functions);
        let functions: HashSet<&str> = functions.map(|it| &*it.target.name).collect();
        let defined = |file: &str, code: &TestCode, is_changed| {
            let tests = code.named_cases().iter().map(|case| {
                let named = case.words().into_iter().filter(|it| functions.contains(it));
                (case.name.clone(), named.map(str::to_owned).collect())
            });
            DefinedTests { file: file.to_owned(), is_changed, tests: tests.collect() }
        };
        let may_hold_tests = |path: &str| {
            TestsInFile::can_be_chosen(path)
                && !is_vendored(path)
                && (path.ends_with(".rs") || repo.test_side.holds(path))
        };
        let read = |diff: &FileDiff| {
            let has_none = diff.path.ends_with(".rs") && !diff.after.text.contains("test");
            let source =
                (!has_none).then(|| Source::parse(&diff.path, &diff.after, &repo.test_side));
            Some(defined(&diff.path, &source?.ok()?.test_code(), false))
        };
        let changed: HashSet<&str> = sides.test_files.iter().map(|it| &*it.path).collect();
        let others = change.before.0.iter().filter(|(path, _)| {
            let path = path.to_string();
            may_hold_tests(&path) && !changed.contains(&*path) && change.after.get(&path).is_some()
        });
        let others = others.map(|(path, blob)| ChangedFile {
            path: path.clone(),
            before: None,
            after: Some(blob.clone()),
            on_disk: false,
        });
        let others = Diffs::new(repo, &Vec::from_iter(others))?.map(read)?;
        let changed = sides.test_files.iter().filter(|it| TestsInFile::can_be_chosen(&it.path));
        let changed = changed.map(|it| defined(&it.path, &it.after, true));
        let all = changed.chain(others.into_iter().flatten());
        Ok(Self { files: all.filter(|it| !it.tests.is_empty()).collect() })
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
