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
}

/// A file's `new` text without the classes and `describe` groups that `old` has no name for. What stands
/// inside those is for their own tests.
pub fn without_new_groups(old: &str, new: &str) -> String {
    let header = crate::regex!(r#"^\s*(?:class (\w+).*:|describe\((["'].*["']),.*\{)\s*$"#);
    let depth = |line: &str| line.len() - line.trim_start().len();
    let (mut kept, mut lines) = (String::new(), new.split_inclusive('\n').peekable());
    while let Some(line) = lines.next() {
        let name = header.captures(line).and_then(|it| it.get(1).or(it.get(2)));
        if name.is_none_or(|it| old.contains(it.as_str())) {
            kept += line;
            continue;
        }
        while lines.next_if(|it| it.trim().is_empty() || depth(it) > depth(line)).is_some() {}
        lines.next_if(|it| depth(it) == depth(line) && ["})", "});"].contains(&it.trim()));
    }
    kept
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

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_group_of_a_new_name_is_taken_out() {
        let old = "class A:\n    x = 1\ndescribe('a', () => {\n});\n";
        for (added, is_taken_out) in [
            ("class B(A):\n    def setUp(self): pass\n\n    def test(self): pass\n", true),
            ("describe('b', () => {\n  beforeEach(mock);\n});\n", true),
            ("class A:\n    def test(self): pass\n", false),
            ("class B:\n    pass\ndel A.test\n", false),
            ("describe.only('b', () => {\n});\n", false),
            ("describe('b', () => {\n}); mock();\n", false),
        ] {
            let rest = super::without_new_groups(old, &format!("{old}{added}"));
            assert_eq!(rest == old, is_taken_out, "{added}");
        }
    }
}
