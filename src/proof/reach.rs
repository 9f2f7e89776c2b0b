//! Which tests got to which probes in one run. A probe writes a line with its id and with as much
//! as it can tell of the test that is running.

use std::collections::{HashMap, HashSet};

use crate::runners::TestResult;

/// The number of one alteration.
pub type ProbeId = usize;

/// In JavaScript a label is a file's whole path, and after this, if it is known, the test's name.
const IN_FILE: char = '\t';

/// The probes that one run has evaluated.
#[derive(Debug, Default)]
pub struct Reach {
    /// For each probe, the names of the tests that were running.
    by_probe: HashMap<ProbeId, HashSet<String>>,
    /// Those that were also evaluated outside any test that has a name, so that any may depend on them.
    shared: HashSet<ProbeId>,
}

impl Reach {
    /// Matches the probes' log with the run's tests.
    pub fn read<'a>(log: &str, tests: impl Iterator<Item = &'a TestResult>) -> Self {
        let index = Index::of(tests);
        let mut by_label: HashMap<&str, Vec<ProbeId>> = HashMap::new();
        for (id, label) in log.lines().map(|line| line.split_once('\t').unwrap_or((line, ""))) {
            by_label.entry(label).or_default().extend(id.parse::<ProbeId>());
        }
        let mut reach = Self::default();
        for (label, ids) in by_label {
            let tests = index.find(label);
            for id in ids {
                let names = tests.iter().map(|test| test.name.clone());
                reach.by_probe.entry(id).or_default().extend(names);
                reach.shared.extend(tests.is_empty().then_some(id));
            }
        }
        reach
    }

    /// Whether anything got to this probe.
    pub fn has(&self, id: ProbeId) -> bool {
        self.by_probe.contains_key(&id)
    }

    /// Whether this test is known to have got to this probe.
    pub fn is_by(&self, id: ProbeId, test: &str) -> bool {
        self.by_probe.get(&id).is_some_and(|tests| tests.contains(test))
    }

    /// Whether something got to this probe that is not known as a test.
    pub fn is_shared(&self, id: ProbeId) -> bool {
        self.shared.contains(&id)
    }

    /// The one among these probes that can have made this test fail, if there is only one.
    pub fn only_cause(&self, on: &[ProbeId], test: &str) -> Option<ProbeId> {
        let mut causes = on.iter().filter(|id| self.is_by(**id, test) || self.is_shared(**id));
        causes.next().copied().filter(|_| causes.next().is_none())
    }
}

/// A run's tests, by what a label may say of them.
#[derive(Default)]
struct Index<'a> {
    by_name: HashMap<&'a str, Vec<&'a TestResult>>,
    by_file: HashMap<&'a str, Vec<&'a TestResult>>,
}

impl<'a> Index<'a> {
    fn of(tests: impl Iterator<Item = &'a TestResult>) -> Self {
        let mut index = Self::default();
        for test in tests {
            let last_word = test.name.rsplit(' ').next().unwrap_or_default();
            for name in [&test.name, &test.title, last_word].into_iter().filter(|it| !it.is_empty())
            {
                index.by_name.entry(name).or_default().push(test);
            }
            if let Some(file) = &test.file {
                index.by_file.entry(file).or_default().push(test);
            }
        }
        index
    }

    fn find(&self, label: &str) -> Vec<&'a TestResult> {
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
    fn a_failure_is_laid_on_a_probe_only_if_no_other_can_have_caused_it() {
        let tests =
            [("t/a.js > cart > adds", "adds"), ("t/a.js > sums", "sums")].map(|(name, title)| {
                let test = TestResult::new("jest", name, title, TestStatus::Failed);
                TestResult { file: Some("t/a.js".into()), ..test }
            });
        for (log, causes) in [
            ("1\t/w/t/a.js\tcart adds\n2\t/w/t/a.js\tsums", [Some(1), Some(2)]),
            ("1\tadds\n2\tadds\n2\tsums", [None, Some(2)]),
            ("1\tadds\n3\tadds", [Some(1), None]),
            // While the file loads, in a thread of its own, and where no test can be told.
            ("1\t/w/t/a.js\t\n2\t/w/t/a.js\tsums", [Some(1), None]),
            ("1\tworker-1\n2\tsums", [Some(1), None]),
            ("1\t\n2\t", [None, None]),
        ] {
            let reach = Reach::read(log, tests.iter());
            assert_eq!(
                tests.each_ref().map(|it| reach.only_cause(&[1, 2], &it.name)),
                causes,
                "{log}"
            );
        }
    }
}
