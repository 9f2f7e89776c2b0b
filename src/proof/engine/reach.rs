//! Which changed functions each test executes.

use std::collections::{BTreeSet, HashMap};

use super::probes::Baseline;
use crate::proof::facts::Test;
use crate::proof::subject::Function;
use crate::runners::TestId;

/// How many functions are knocked out for a test that may have their results from a fixture.
const BORROWED: usize = 8;

/// The changed functions that a baseline's tests execute, by their indices.
pub struct Reach<'a> {
    pub by_test: HashMap<&'a TestId, Vec<usize>>,
    /// Any test may depend on these.
    pub shared: Vec<usize>,
    /// What any test in a file executes. A fixture that they share runs under the first of them.
    by_file: HashMap<&'a str, BTreeSet<usize>>,
}

impl<'a> Reach<'a> {
    pub fn of(baseline: &Baseline<'a>, functions: &[Function]) -> Self {
        let mut reach =
            Self { by_test: HashMap::new(), shared: Vec::new(), by_file: HashMap::new() };
        for (index, id) in functions.iter().enumerate().filter_map(|(at, it)| Some((at, it.crash?)))
        {
            let known = baseline.known_to_execute(id);
            known.iter().for_each(|test| reach.by_test.entry(&test.id).or_default().push(index));
            for file in known.iter().filter_map(|test| test.file.as_deref()) {
                reach.by_file.entry(file).or_default().insert(index);
            }
            let is_outside = baseline.run.executed.get(&id).is_none_or(|it| it.outside_tests);
            let is_unnamed = baseline.tests.first().is_some_and(|it| !it.is_named());
            reach
                .shared
                .extend((baseline.executes(id) && (is_outside || is_unnamed)).then_some(index));
        }
        reach
    }

    pub fn functions_of(&self, test: &Test) -> impl Iterator<Item = usize> {
        self.by_test.get(&test.id).into_iter().flatten().chain(&self.shared).copied()
    }

    /// For a test that executes none, some functions whose results it may have from a fixture.
    pub fn borrowed_by(&self, test: &Test) -> impl Iterator<Item = usize> {
        let file = test.file.as_deref().filter(|_| !self.by_test.contains_key(&test.id));
        file.and_then(|it| self.by_file.get(it)).into_iter().flatten().copied().take(BORROWED)
    }
}
