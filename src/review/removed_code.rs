//! The functions, types and files that a change takes away, whose tests may go with them.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::facts::{FileFacts, tests_after};
use crate::lang::{Definition, Language, Parser, TestCase, likeness, words};
use crate::model::Result;
use crate::workspace::{Diffs, Repo};

/// A definition whose text is this much like a new one's was renamed, not removed.
const RENAMED: f64 = 0.6;

/// Reads the code files again only when asked, since few changes remove a test.
pub struct RemovedCode<'a> {
    repo: &'a Repo,
    diffs: &'a Diffs<'a>,
    files: &'a [FileFacts],
    names: OnceCell<Result<HashSet<String>>>,
}

impl<'a> RemovedCode<'a> {
    /// For the change that these files make up.
    pub fn of(repo: &'a Repo, diffs: &'a Diffs<'a>, files: &'a [FileFacts]) -> Self {
        Self { repo, diffs, files, names: OnceCell::new() }
    }

    /// Whether a test is about something that is gone.
    pub fn was_tested_by(&self, test: &TestCase) -> Result<bool> {
        Ok(self.was_tested_in(&test.file)
            || self.is_named_in(&test.head)?
            || self.is_named_in(&test.body)?)
    }

    /// Whether some code uses a name that is gone.
    pub fn is_named_in(&self, code: &str) -> Result<bool> {
        let names = self.names.get_or_init(|| self.read_names()).as_ref().map_err(Clone::clone)?;
        Ok(words(code).iter().any(|word| names.contains(*word)))
    }

    /// Whether a test file is deleted together with the code file that it is named after.
    pub fn was_tested_in(&self, test_file: &str) -> bool {
        let mut deleted = self.files.iter().filter(|file| !file.exists).map(|file| &file.old_path);
        deleted.clone().any(|path| path == test_file)
            && deleted.any(|path| {
                !self.repo.test_side.holds(path)
                    && extension(path) == extension(test_file)
                    && topic(path) == topic(test_file)
            })
    }

    fn read_names(&self) -> Result<HashSet<String>> {
        let parser = Parser::new(self.repo);
        let code = self.diffs.only(|file| {
            Language::of(&file.old_path).is_some() && !self.repo.test_side.holds(&file.old_path)
        });
        let sides = code.map(|diff| {
            let parsed = parser.parse(diff);
            // What cannot be read now may well be there still.
            if diff.after.exists && parsed.after.is_err() {
                return (Vec::new(), Vec::new());
            }
            let before = parsed.before.map_or(Vec::new(), |source| source.definitions());
            (before, parsed.after.map_or(Vec::new(), |source| source.definitions()))
        })?;
        let before: Vec<&Definition> = sides.iter().flat_map(|(before, _)| before).collect();
        let after: Vec<&Definition> = sides.iter().flat_map(|(_, after)| after).collect();
        let old_names: HashSet<&str> = before.iter().map(|it| it.name.as_str()).collect();
        let added: Vec<HashSet<&str>> = after
            .iter()
            .filter(|it| !old_names.contains(&*it.name))
            .map(|it| words(&it.text))
            .collect();

        // A name that the remaining tests use is a common word, or is defined somewhere else too.
        let mut in_use: HashSet<&str> = tests_after(self.files).flat_map(TestCase::words).collect();
        in_use.extend(after.iter().map(|it| it.name.as_str()));
        let mut gone = HashSet::new();
        for old in before.iter().filter(|it| !in_use.contains(&*it.name)) {
            let own = words(&old.text);
            if !added.iter().any(|new| likeness(&own, new) >= RENAMED) {
                gone.insert(old.name.clone());
            }
        }
        Ok(gone)
    }
}

fn extension(path: &str) -> Option<&str> {
    path.rsplit_once('.').map(|(_, extension)| extension)
}

/// `cart` for `src/cart.py`, `tests/test_cart.py`, `cart.test.ts` and `CartTest.java` alike.
fn topic(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let stem = name.split('.').next().unwrap_or(&name);
    crate::regex!("^test_|_?(?:tests?|spec)$").replace(stem, "").into_owned()
}
