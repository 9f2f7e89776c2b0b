//! Which test of a change's new side is which test of its old side.

use std::collections::HashSet;

use super::code::Case;
use super::subject::Subject;

/// Each old test with what has become of it, and the tests that are new.
pub struct Lineage<'a> {
    pub heirs: Vec<(&'a Case, Option<&'a Case>)>,
    pub new: Vec<&'a Case>,
}

impl<'a> Lineage<'a> {
    /// The surest matches go first, so that a moved or renamed test is never taken for a removed one.
    pub fn trace(subject: &'a Subject) -> Self {
        let mut lineage = Self {
            heirs: subject.old_cases().map(|old| (old, None)).collect(),
            new: subject.cases().collect(),
        };
        lineage.pair(|old, new| old.name == new.name && old.body == new.body);
        lineage.pair(|old, new| old.name == new.name && old.file == new.file);
        lineage.pair(|old, new| old.body == new.body);
        lineage.pair(|old, new| old.name == new.name);
        // Renamed together with what it tests.
        let unnamed = |body: &str| {
            crate::regex!("[A-Za-z_][A-Za-z0-9_]*").replace_all(body, "_").into_owned()
        };
        lineage.pair(|old, new| old.file == new.file && unnamed(&old.body) == unnamed(&new.body));
        lineage.pair(|old, new| likeness(&old.body, &new.body) >= 0.75);
        lineage.pair(|old, new| {
            likeness(&old.body, &new.body) >= 0.4
                && strsim::sorensen_dice(&old.name, &new.name) >= 0.7
        });
        lineage
    }

    fn pair(&mut self, fits: impl Fn(&Case, &Case) -> bool) {
        for (old, heir) in self.heirs.iter_mut().filter(|(_, heir)| heir.is_none()) {
            *heir = self.new.iter().position(|new| fits(old, new)).map(|at| self.new.remove(at));
        }
    }
}

pub fn words(text: &str) -> HashSet<&str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect()
}

fn likeness(one: &str, other: &str) -> f64 {
    let (one, other) = (words(one), words(other));
    one.intersection(&other).count() as f64 / one.union(&other).count().max(1) as f64
}
