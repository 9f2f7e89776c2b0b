//! Which test on a change's new side is which test on its old side.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::{TestCase, likeness, words};
use crate::regex;

/// The tests of one changed file, on both sides.
#[derive(Clone, Copy)]
pub struct TestsOfFile<'a> {
    pub old_path: &'a str,
    pub path: &'a str,
    pub before: &'a [TestCase],
    pub after: &'a [TestCase],
}

/// Each old test with what has become of it, and the tests that are new.
pub struct MatchedTests<'a> {
    pub pairs: Vec<(&'a TestCase, Option<&'a TestCase>)>,
    pub new: Vec<&'a TestCase>,
}

impl<'a> MatchedTests<'a> {
    /// The surest matches go first, so that a moved or renamed test is never taken for a removed one.
    pub fn of(files: &[TestsOfFile<'a>]) -> Self {
        let moved: HashMap<&str, &str> =
            files.iter().map(|file| (file.old_path, file.path)).collect();
        let file_now = |test: &'a TestCase| moved.get(&*test.file).copied().unwrap_or(&test.file);
        let mut matched = Self {
            pairs: files.iter().flat_map(|file| file.before).map(|old| (old, None)).collect(),
            new: files.iter().flat_map(|file| file.after).collect(),
        };
        matched.pair_by(|test| (file_now(test), &test.name, &test.head, &test.body));
        matched.pair_by(|test| (&test.name, &test.body));
        matched.pair_by(|test| &test.body);
        // JavaScript repeats a name in several groups, so the likest of that name is taken.
        matched.pair_likest(|old, new, _| old.name == new.name && file_now(old) == new.file);
        matched.pair_likest(|old, new, _| old.name == new.name);
        // Renamed together with what it tests.
        matched.pair_by(|test| {
            (file_now(test), regex!("[A-Za-z_][A-Za-z0-9_]*").replace_all(&test.body, "_"))
        });
        matched.pair_likest(|old, new, alike| {
            alike >= 0.75 || (alike >= 0.4 && strsim::sorensen_dice(&old.name, &new.name) >= 0.7)
        });
        // Renamed and edited. Anything that could hide here could also be done under the old name.
        matched.pair_likest(|old, new, _| {
            file_now(old) == new.file && !calls(old).is_disjoint(&calls(new))
        });
        matched
    }

    /// Pairs tests for which `key` is the same.
    fn pair_by<K: Eq + Hash>(&mut self, key: impl Fn(&'a TestCase) -> K) {
        let mut waiting: HashMap<K, Vec<usize>> = HashMap::new();
        for (index, new) in self.new.iter().enumerate().rev() {
            waiting.entry(key(new)).or_default().push(index);
        }
        let mut taken = HashSet::new();
        for (old, successor) in self.pairs.iter_mut().filter(|(_, successor)| successor.is_none()) {
            if let Some(index) = waiting.get_mut(&key(old)).and_then(Vec::pop) {
                *successor = Some(self.new[index]);
                taken.insert(index);
            }
        }
        self.remove_new(&taken);
    }

    /// Among the pairs that `fits` allows, given how alike their bodies are, takes the likest first.
    fn pair_likest(&mut self, fits: impl Fn(&'a TestCase, &'a TestCase, f64) -> bool) {
        let new_words: Vec<_> = self.new.iter().map(|new| words(&new.body)).collect();
        let mut candidates = Vec::new();
        for (at, (old, _)) in self.pairs.iter().enumerate().filter(|(_, pair)| pair.1.is_none()) {
            let own = words(&old.body);
            for (index, new) in self.new.iter().enumerate() {
                let alike = likeness(&own, &new_words[index]);
                if fits(old, new, alike) {
                    candidates.push((
                        alike + strsim::sorensen_dice(&old.name, &new.name),
                        at,
                        index,
                    ));
                }
            }
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut taken = HashSet::new();
        for (_, at, index) in candidates {
            if self.pairs[at].1.is_none() && taken.insert(index) {
                self.pairs[at].1 = Some(self.new[index]);
            }
        }
        self.remove_new(&taken);
    }

    fn remove_new(&mut self, taken: &HashSet<usize>) {
        let all = std::mem::take(&mut self.new).into_iter().enumerate();
        self.new = all.filter(|(index, _)| !taken.contains(index)).map(|(_, new)| new).collect();
    }
}

/// The names that a test calls, but for those that any test would.
fn calls(test: &TestCase) -> HashSet<&str> {
    let common = regex!(
        r"^(?:.*[aA]ssert.*|expect|to[A-Z].*|is[A-Z].*|.*[eE]qual.*|Error.?|Fatal.?|raises|if|for|in|function|async|len|str|unwrap)$"
    );
    let called = regex!(r"([A-Za-z_][A-Za-z0-9_]*)\(").captures_iter(&test.body);
    called
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .filter(|it| !common.is_match(it))
        .collect()
}
