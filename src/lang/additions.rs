//! Whether what a change adds to a test file can alter the outcome of the tests that were there.

use std::collections::HashSet;

use super::{Import, TestCase, TestCode, words};

impl TestCode {
    /// Whether the file only gained tests, or had some renamed, so that it cannot have been bent.
    pub fn only_adds_to(&self, old: &Self) -> bool {
        let new = self;
        old.surroundings == new.surroundings
            && new.outer_skips.len() <= old.outer_skips.len()
            && only_imports_more(old, new)
            && old.cases.iter().all(|was| is_kept(was, old, new))
    }
}

fn is_kept(was: &TestCase, old: &TestCode, new: &TestCode) -> bool {
    // In Python a second test of the same name replaces the first.
    let namesakes =
        |code: &TestCode| code.cases.iter().filter(|test| test.name == was.name).count();
    namesakes(new) <= namesakes(old)
        && new.cases.iter().any(|test| test.body_hash == was.body_hash && test.head == was.head)
}

/// A new import must not give another meaning to a name that the old tests use.
fn only_imports_more(old: &TestCode, new: &TestCode) -> bool {
    let used: HashSet<&str> = old.cases.iter().flat_map(|test| words(&test.body)).collect();
    let was_defined = |name: &str| {
        old.imports.iter().any(|import| [name, "*"].contains(&import.name()))
            || words(&old.surroundings).contains(name)
    };
    let rebinds = |import: &Import| {
        let name = import.name();
        name == "*" || (used.contains(name) && was_defined(name))
    };
    new.imports.is_superset(&old.imports) && !new.imports.difference(&old.imports).any(rebinds)
}
