//! The one answer to "is this file a test, or test data?".

use crate::config::Config;
use crate::model::PathSet;

const DIRECTORIES: [&str; 9] = [
    "test",
    "tests",
    "__tests__",
    "__mocks__",
    "__snapshots__",
    "__fixtures__",
    "testdata",
    "test-data",
    "e2e",
];
const STEM_ENDINGS: [&str; 7] =
    ["_test", "_tests", "_unittest", ".test", ".test-d", ".spec", "_spec"];
/// Those of Perl's and cram's tests, of Bats and of PHP's own.
const EXTENSIONS: [&str; 3] = ["t", "bats", "phpt"];
const CLASS_ENDINGS: [&str; 3] = ["Test", "Tests", "IT"];
/// Languages that name a file after its class, as in `CartTest.java`.
const CLASS_LANGUAGES: [&str; 6] = ["java", "kt", "scala", "cs", "php", "swift"];

/// The files that judge the code and are not part of it: those with a test's name or place, and
/// `[test] paths`. Tests inside a source file are found when that file is parsed.
#[derive(Clone, Debug, Default)]
pub struct TestSide {
    configured: PathSet,
}

impl TestSide {
    /// The test side under these settings.
    pub fn of(config: &Config) -> Self {
        Self { configured: PathSet::of(&config.test.paths) }
    }

    /// Whether a file is on the test side. With a `/` at its end, `path` is a directory.
    pub fn holds(&self, path: &str) -> bool {
        let in_test_directory = path.rsplit('/').skip(1).any(|dir| DIRECTORIES.contains(&dir));
        // Elsewhere than in Ruby, a `spec` is as often a specification.
        let is_rspecs = crate::regex!(r"(?:^|/)spec/(?:fixtures/|.*\.rb$)").is_match(path);
        in_test_directory
            || is_rspecs
            || is_named_like_a_test(path)
            || self.configured.matches(path)
    }
}

fn is_named_like_a_test(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    stem.starts_with("test_")
        || ["conftest", "tests"].contains(&stem)
        || ["test.sh", "test.py", "test.js"].contains(&name)
        || STEM_ENDINGS.iter().any(|end| stem.ends_with(end))
        || EXTENSIONS.contains(&extension)
        || (CLASS_LANGUAGES.contains(&extension)
            && CLASS_ENDINGS.iter().any(|end| stem.ends_with(end)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_known_by_name_place_or_setting() {
        let side = TestSide::of(&Config::parse("test.paths = ['checks/', '*.golden']").unwrap());
        for (path, is_test) in [
            ("tests/a.rs", true),
            ("test/lib/calc.js", true),
            ("src/test/java/", true),
            ("pkg/testdata/in.txt", true),
            ("src/cart.test.tsx", true),
            ("cart_test.go", true),
            ("spec/cart_spec.rb", true),
            ("spec/support/clock.rb", true),
            ("spec/openapi.yaml", false),
            ("db/log_unittest.cc", true),
            ("conftest.py", true),
            ("t/names.t", true),
            ("cli.bats", true),
            ("locales/t/words.js", false),
            ("app/CartTest.php", true),
            ("checks/cart.py", true),
            ("out/page.golden", true),
            ("src/contest.py", false),
            ("src/testing.py", false),
            ("src/latest/a.py", false),
            ("docs/LoadTest.md", false),
            ("src/checks.py", false),
        ] {
            assert_eq!(side.holds(path), is_test, "{path}");
        }
    }
}
