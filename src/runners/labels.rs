//! Which test a probe means when it says what was running.

use std::collections::{BTreeSet, HashMap};

use super::results::TestResult;

/// In JavaScript a label is a file's whole path, and after this, if it is known, the test's name.
const IN_FILE: char = '\t';

/// A run's tests, by what a label may say of them.
#[derive(Default)]
pub struct Labels<'a> {
    by_name: HashMap<&'a str, Vec<&'a TestResult>>,
    by_file: HashMap<&'a str, Vec<&'a TestResult>>,
}

impl<'a> Labels<'a> {
    /// Indexes these tests.
    pub fn of(tests: impl Iterator<Item = &'a TestResult>) -> Self {
        let mut index = Self::default();
        for test in tests {
            let last_word = test.name.rsplit(' ').next().unwrap_or_default();
            let names = BTreeSet::from([&*test.name, &test.title, last_word]);
            for name in names.into_iter().filter(|it| !it.is_empty()) {
                index.by_name.entry(name).or_default().push(test);
            }
            if let Some(file) = &test.file {
                index.by_file.entry(file).or_default().push(test);
            }
        }
        index
    }

    /// The tests that a label may mean; none if it was written outside any test.
    pub fn find(&self, label: &str) -> Vec<&'a TestResult> {
        if !label.starts_with('/') {
            let masked = || self.by_name.get(&*crate::model::secret::redact(label));
            return self.by_name.get(label).or_else(masked).cloned().unwrap_or_default();
        }
        let (path, name) = label.split_once(IN_FILE).unwrap_or((label, ""));
        let mut ends = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
        let Some(in_file) = ends.find_map(|end| self.by_file.get(end)) else { return Vec::new() };
        // jest puts the groups' names first.
        let is_named = |test: &&TestResult| !name.is_empty() && name.ends_with(&test.title);
        let named: Vec<&TestResult> = in_file.iter().copied().filter(is_named).collect();
        if named.is_empty() { in_file.clone() } else { named }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runners::TestStatus;

    #[test]
    fn a_label_means_every_test_that_it_may() {
        let tests =
            [("t/a.js > cart > adds", "adds"), ("t/a.js > sums", "sums")].map(|(name, title)| {
                let test = TestResult::new("jest", name, title, TestStatus::Failed);
                TestResult { file: Some("t/a.js".into()), ..test }
            });
        for (label, titles) in [
            ("/w/t/a.js\tcart adds", "adds"),
            ("sums", "sums"),
            ("/w/t/a.js\t", "adds sums"),
            ("/w/t/b.js\tsums", ""),
            ("worker-1", ""),
            ("", ""),
        ] {
            let found = Labels::of(tests.iter()).find(label);
            assert_eq!(Vec::from_iter(found.iter().map(|it| &*it.title)).join(" "), titles);
        }
    }
}
