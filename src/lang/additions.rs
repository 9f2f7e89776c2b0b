//! Whether what a change adds to a test file can alter the outcome of the tests that were there.

use std::collections::{HashMap, HashSet};

use super::{Import, TestCode, words};

impl TestCode {
    /// Whether the file only gained tests, or had some renamed, so that it cannot have been bent.
    pub fn only_adds_to(&self, old: &Self) -> bool {
        let new = self;
        old.surroundings == new.surroundings
            && new.outer_skips.len() <= old.outer_skips.len()
            && only_imports_more(old, new)
            && keeps_every_test(old, new)
    }

    /// The same, where what stands around the tests may have gained something too, such as a group.
    pub fn only_grows_from(&self, old: &Self) -> bool {
        let mut around = words_and_signs(&self.helpers);
        !old.cases.is_empty()
            && words_and_signs(&old.helpers).all(|was| around.any(|it| it == was))
            && self.outer_skips.len() <= old.outer_skips.len()
            && only_imports_more(old, self)
            && keeps_every_test(old, self)
    }
}

fn words_and_signs(code: &str) -> impl Iterator<Item = &str> {
    crate::regex!(r"\w+|\S").find_iter(code).map(|it| it.as_str())
}

fn keeps_every_test(old: &TestCode, new: &TestCode) -> bool {
    // In Python a second test of the same name replaces the first.
    let mut spare_names: HashMap<&str, isize> = HashMap::new();
    for was in &old.cases {
        *spare_names.entry(&was.name).or_default() += 1;
    }
    for test in &new.cases {
        spare_names.entry(&test.name).and_modify(|count| *count -= 1);
    }
    let kept: HashSet<_> = new.cases.iter().map(|test| (test.body_hash, &test.head)).collect();
    spare_names.values().all(|count| *count >= 0)
        && old.cases.iter().all(|was| kept.contains(&(was.body_hash, &was.head)))
}

/// A new import must not give another meaning to a name that the old tests use.
fn only_imports_more(old: &TestCode, new: &TestCode) -> bool {
    let used: HashSet<&str> = old.cases.iter().flat_map(|test| words(&test.body)).collect();
    let mut defined = words(&old.surroundings);
    defined.extend(old.imports.iter().map(Import::name));
    let was_defined = |name: &str| defined.contains(name) || defined.contains("*");
    let rebinds = |import: &Import| {
        let name = import.name();
        name == "*" || (used.contains(name) && was_defined(name))
    };
    new.imports.is_superset(&old.imports) && !new.imports.difference(&old.imports).any(rebinds)
}
