//! How a test is known again in another run, and in the source.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::results::TestResult;
use crate::regex;

/// One test. It has the runner, the package or file, the class and the name, and does not change
/// when another test appears.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TestId(String);

impl TestId {
    /// For what passes or fails without being a test, such as a whole command.
    pub fn other(kind: &str, name: &str) -> Self {
        Self(format!("{kind}\t{name}"))
    }
}

impl TestResult {
    /// The same for the same test in any run.
    pub fn id(&self) -> TestId {
        let (runner, scope, name) = self.identity();
        TestId(format!("{runner}\t{scope}\t{name}"))
    }

    /// The same for all parameters and subtests of one test function.
    pub fn function_id(&self) -> TestId {
        let (runner, scope, name) = self.identity();
        let parameters = match runner {
            "go" => name.find('/'),
            "cargo" | "nextest" => name.find("::case_"),
            "pytest" | "unittest" | "junit" | "phpunit" if !self.title.is_empty() => {
                let after = |start: &str| name.find(&format!("{}{start}", self.title));
                let start = ["[", "(", " with data set "].into_iter().filter_map(after).min();
                start.map(|start| start + self.title.len())
            }
            _ => None,
        };
        TestId(format!("{runner}\t{scope}\t{}", &name[..parameters.unwrap_or(name.len())]))
    }

    /// Whether it may be a subtest of a runner that names those only when they fail.
    pub fn may_pass_unnamed(&self) -> bool {
        ["pytest", "unittest"].contains(&&*self.runner) && self.id() != self.function_id()
    }

    /// Whether it may be a whole program of tests, under a name that no source has.
    pub fn may_be_a_program(&self) -> bool {
        self.runner == "ctest"
    }

    /// The git pathspec of the files that may define it, and a pattern for its definition there.
    pub fn definition(&self) -> (String, String) {
        let title = regex::escape(&self.title);
        let own = self.file.as_ref().map(|file| format!(":(literal){file}"));
        // A name in words counts only as a whole string or an identifier, since prose holds any words.
        let anywhere = format!(r#"["'`]{title}["'`]|(?:void|def|fun|function|sub) {title}\b"#);
        match (own, self.runner.as_str()) {
            (_, "cargo" | "nextest") => ("*.rs".into(), format!(r"fn {title}\(")),
            (_, "go") => ("*_test.go".into(), format!(r"func {title}\(")),
            (_, "ctest") => (":(exclude)*.md".into(), format!(r", {title}\)")),
            (Some(own), _) if regex!(r"\.py$").is_match(&own) => (own, format!(r"def {title}\(")),
            (Some(own), _) => (own, anywhere),
            // A plan or a changelog may well name a test that is gone.
            (None, _) => (":(exclude)*.md".into(), anywhere),
        }
    }

    /// The ids of `run`'s tests, in order. A parameter may be a random number or an address, so a
    /// function's unknown ids are taken for its missing ones in `earlier`, if there are as many.
    pub fn ids_as_in(
        run: &[Self],
        earlier: &[Self],
        may_vary: impl Fn(&Self) -> bool,
    ) -> Vec<TestId> {
        let mut ids: Vec<TestId> = run.iter().map(Self::id).collect();
        let known: HashSet<TestId> = earlier.iter().map(Self::id).collect();
        let mut unknown: HashMap<TestId, (Vec<usize>, Vec<TestId>)> = HashMap::new();
        for (at, test) in run.iter().enumerate().filter(|(at, _)| !known.contains(&ids[*at])) {
            if may_vary(test) {
                unknown.entry(test.function_id()).or_default().0.push(at);
            }
        }
        let present: HashSet<&TestId> = ids.iter().collect();
        for test in earlier.iter().filter(|test| !present.contains(&test.id())) {
            if let Some((_, missing)) = unknown.get_mut(&test.function_id()) {
                missing.push(test.id());
            }
        }
        for (places, missing) in unknown.into_values().filter(|it| it.0.len() == it.1.len()) {
            for (at, id) in places.into_iter().zip(missing) {
                ids[at] = id;
            }
        }
        ids
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runners::TestStatus;

    #[test]
    fn a_parameter_that_differs_from_run_to_run_keeps_its_id() {
        let tests = |names: &str| -> Vec<TestResult> {
            let test = |name: &str| TestResult::new("pytest", name, &name[..1], TestStatus::Passed);
            names.split(' ').map(test).collect()
        };
        for (earlier, run, same_as) in [
            ("a[1] a[7] b", "a[1] a[9] b", "a[1] a[7] b"),
            ("a[1]", "a[1] a[2]", "a[1] a[2]"),
            ("a[1] a[2]", "a[3]", "a[3]"),
            ("a[1]", "b[1]", "b[1]"),
        ] {
            let ids = TestResult::ids_as_in(&tests(run), &tests(earlier), |_| true);
            assert_eq!(ids, Vec::from_iter(tests(same_as).iter().map(TestResult::id)), "{run}");
        }
    }
}
