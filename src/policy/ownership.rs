//! Which files a plan's steps own. A step may abbreviate a name, but not from code into tests.

use crate::plan::{Plan, Step};
use crate::workspace::{Change, TestSide};

/// Reads the file names of steps against the trees of one change.
#[derive(Clone, Copy)]
pub struct Ownership<'a> {
    test_side: &'a TestSide,
    change: &'a Change,
}

impl<'a> Ownership<'a> {
    /// Ownership in the two trees of `change`.
    pub fn new(test_side: &'a TestSide, change: &'a Change) -> Self {
        Self { test_side, change }
    }

    /// Whether any step of the plan owns a file. Without a plan none does.
    pub fn plan_owns(&self, plan: Option<&Plan>, path: &str) -> bool {
        plan.is_some_and(|plan| plan.steps.iter().any(|step| self.step_owns(step, path)))
    }

    /// Whether a step owns a file. `lib/calc.js` fits `test/lib/calc.js` too, and means that file
    /// only if there is no such code.
    pub fn step_owns(&self, step: &Step, path: &str) -> bool {
        step.files.abbreviations(path).into_iter().any(|(pattern, left_out)| {
            let reaches_into_tests = self.test_side.holds(&left_out)
                && !self.test_side.holds(pattern)
                && !self.test_side.holds(&format!("{pattern}/"));
            !(reaches_into_tests && self.names_code(pattern))
        })
    }

    /// On either side of the change, so that deleting the code does not hand its name to a test.
    fn names_code(&self, pattern: &str) -> bool {
        let named = crate::model::PathSet::new([pattern.to_owned()]);
        let paths = self.change.before.0.keys().chain(self.change.after.0.keys());
        paths
            .map(ToString::to_string)
            .any(|path| named.matches(&path) && !self.test_side.holds(&path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::workspace::{Blob, Tree};

    #[test]
    fn an_abbreviation_does_not_reach_from_code_into_tests() {
        let files = "lib/calc.js test/lib/calc.js src/cart/total.js src/cart/total.test.js \
            test/unit/only.js pkg/tests/test_a.py checks/lib/calc.js src/main/java/shop/A.java \
            src/test/java/shop/ATest.java";
        let blob = Blob { mode: Blob::FILE, id: String::new() };
        let before = Tree(files.split(' ').map(|path| (path.into(), blob.clone())).collect());
        let change = Change { before, ..Change::default() };
        let test_side = TestSide::of(&Config::parse("test.paths = ['checks/']").unwrap());
        for (named, path, is_owned) in [
            ("lib/calc.js", "lib/calc.js", true),
            ("calc.js", "lib/calc.js", true),
            ("lib/calc.js", "test/lib/calc.js", false),
            ("lib/calc.js", "checks/lib/calc.js", false),
            ("calc.js", "test/lib/calc.js", false),
            ("lib/", "test/lib/calc.js", false),
            ("lib/*.js", "test/lib/calc.js", false),
            ("*.js", "test/lib/calc.js", false),
            ("java/shop/", "src/test/java/shop/ATest.java", false),
            ("test/lib/calc.js", "test/lib/calc.js", true),
            ("test/", "test/lib/calc.js", true),
            ("**/*.js", "test/lib/calc.js", true),
            ("only.js", "test/unit/only.js", true),
            ("unit/only.js", "test/unit/only.js", true),
            ("test_a.py", "pkg/tests/test_a.py", true),
            ("tests/", "pkg/tests/test_a.py", true),
            ("ATest.java", "src/test/java/shop/ATest.java", true),
            ("cart/", "src/cart/total.test.js", true),
            ("total.js", "src/cart/total.test.js", false),
        ] {
            let text = format!("## Steps\n\n1. work\n   - files: `{named}`\n");
            let plan = Plan::parse(&Default::default(), text).unwrap();
            let owns = Ownership::new(&test_side, &change).plan_owns(Some(&plan), path);
            assert_eq!(owns, is_owned, "{named} and {path}");
        }
    }
}
