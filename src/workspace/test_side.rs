//! The one answer to "is this file a test, or test data?".

mod names;
mod versions;

use std::sync::Arc;

use names::{Named, PathParts};
use versions::Versions;

use crate::config::Config;
use crate::model::PathSet;
use crate::sys::git::Git;

/// The files that judge the code and are not part of it: those with a test's name or place, and
/// `[test] paths`, without `[test] code`. Tests inside a source file are found when that file is parsed.
///
/// Where a product's file could have the same name, the file's text and neighbours decide. It is a
/// test if it is one on either side of a change, so that emptying a test does not make it code.
#[derive(Clone, Debug, Default)]
pub struct TestSide {
    tests: PathSet,
    code: PathSet,
    versions: Arc<Versions>,
}

impl TestSide {
    /// The test side under these settings. It has no files to read, and goes by names alone.
    #[cfg(test)]
    pub fn of(config: &Config) -> Self {
        Self::default().with_settings(config)
    }

    /// The test side of a checkout, under the default settings.
    pub(super) fn in_checkout(git: &Git) -> Self {
        let side = Self::default();
        side.also_read(git, None);
        side
    }

    /// The same files under other settings.
    pub(super) fn with_settings(&self, config: &Config) -> Self {
        let (tests, code) = (PathSet::of(&config.test.paths), PathSet::of(&config.test.code));
        Self { tests, code, versions: self.versions.clone() }
    }

    /// From now on, also counts what files are in a commit, or with `None` in a checkout as it is now.
    pub(super) fn also_read(&self, git: &Git, commit: Option<&str>) {
        self.versions.add(git, commit);
    }

    /// Whether a file is on the test side. With a `/` at its end, `path` is a directory.
    pub fn holds(&self, path: &str) -> bool {
        if self.code.matches(path) {
            return false;
        }
        self.tests.matches(path)
            || match PathParts::of(path).named() {
                Named::Test => true,
                // A plan may name a test that is still to be written.
                Named::LikeATest | Named::Fixture => self.versions.is_test(path).unwrap_or(true),
                Named::Markdown => self.versions.is_test(path).unwrap_or(false),
                Named::Code => false,
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_known_by_name_place_or_setting() {
        let settings =
            "test.paths = ['checks/', '*.want']\ntest.code = ['django/test/', 'ab_test.go']";
        let side = TestSide::of(&Config::parse(settings).unwrap());
        for (path, is_test) in [
            ("tests/a.rs", true),
            ("_test/extra.txt", true),
            ("pkg/test_data/a.json", true),
            ("latest/a.json", false),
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
            ("out/page.want", true),
            ("django/test/client.py", false),
            ("shop/ab_test.go", false),
            ("api/openapi_spec.yaml", false),
            ("tsconfig.spec.json", true),
            ("out/page.golden", true),
            ("out/page.golden.json", true),
            ("src/snapshots/shop__receipt.snap", true),
            ("src/snapshots/shop__receipt.snap.new", true),
            ("src/.lib.rs.pending-snap", true),
            ("shop/receipt.ambr", true),
            ("shop/Receipt.prints.approved.txt", true),
            ("src/cart.test.js.snapshot", true),
            ("ui/cart.spec.ts-snapshots/empty.png", true),
            ("fixtures/cases.json", true),
            ("examples/sum.expected", true),
            ("internal/testutil/clock.go", true),
            ("shop/fixtures/countries.json", false),
            ("src/snapshots/store.rs", false),
            ("src/user.verified.ts", false),
            ("src/contest.py", false),
            ("src/testing.py", false),
            ("src/latest/a.py", false),
            ("docs/LoadTest.md", false),
            ("src/checks.py", false),
        ] {
            assert_eq!(side.holds(path), is_test, "{path}");
        }
    }

    /// The first file of each row is asked about, and the others are its neighbours.
    #[test]
    fn text_and_neighbours_decide_where_a_name_does_not() {
        let (code, test) = ("def bucket(): return 1", "def test_a(): pass");
        let inline = "pub fn f() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {}\n}";
        let reader = "open('fixtures/vat.json')";
        let table: [(&[(&str, &str)], bool); 27] = [
            (&[("fixtures/vat.json", "{}")], true),
            (&[("fixtures/vat.json", "{}"), ("cart.py", reader)], false),
            (&[("fixtures/sums.json", "{}"), ("cart.py", reader)], true),
            (
                &[
                    ("fixtures/vat.json", "{}"),
                    ("cart.py", reader),
                    ("tests/a.py", "Path('fixtures')"),
                ],
                true,
            ),
            (&[("fixtures/vat.json", "{}"), ("src/lib.rs", &format!("{inline}{reader}"))], true),
            (&[("shop/ab_test.py", code), ("shop/cart_test.py", test)], false),
            (&[("openapi_spec.py", code)], false),
            (&[("shop/test_runner.py", code), ("shop/cart.py", code)], false),
            (&[("shop/test_clock.py", code), ("shop/test_cart.py", test)], true),
            (&[("shop/test_utils.py", code)], true),
            (&[("test_fee.py", "if fee() != 1: sys.exit(1)")], true),
            (&[("fee_test.py", test)], true),
            (&[("fee_test.py", "")], true),
            (&[("discount_tests.py", "class Discounts(base.TestCase): pass")], true),
            (&[("src/test_side.rs", inline), ("src/lib.rs", "mod test_side;")], false),
            (
                &[("src/a/tests.rs", "pub fn f() {}"), ("src/a.rs", "#[cfg(test)]\nmod tests;")],
                true,
            ),
            (&[("src/tests.rs", "pub fn f() {}"), ("src/lib.rs", "pub mod tests;")], false),
            (&[("src/fee_test.rs", "#[test]\nfn a() {}")], true),
            (&[("node_test.cjs", "exports.isNumber = (text) => /1/.test(text);")], false),
            (&[("fee_test.js", "it('a', () => {});")], true),
            (&[("test_mode.go", "package shop")], false),
            (&[("fee_test.go", "package shop")], true),
            (&[("lib/gem_spec.rb", "class GemSpec; end")], false),
            (&[("lib/fee_spec.rb", "RSpec.describe Fee do\nend")], true),
            (&[("shop/AbTest.java", "class AbTest {}")], false),
            (&[("shop/FeeTest.java", "class FeeTest { @Test void a() {} }")], true),
            (&[("fee_test.cc", "TEST(Fee, Rounds) {}")], true),
        ];
        for (files, is_test) in table {
            let dir = tempfile::tempdir().unwrap();
            for (path, text) in files {
                std::fs::create_dir_all(dir.path().join(path).parent().unwrap()).unwrap();
                std::fs::write(dir.path().join(path), text).unwrap();
            }
            let git = Git::at(dir.path());
            git.call("init -q").answer().unwrap();
            let side = TestSide::in_checkout(&git);
            assert_eq!(side.holds(files[0].0), is_test, "{files:?}");
        }
    }

    #[test]
    fn none_of_alfreds_own_code_is_taken_for_a_test() {
        let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
        let side = TestSide::in_checkout(&Git::at(root));
        let mut open = vec![root.join("src")];
        while let Some(next) = open.pop() {
            if let Ok(entries) = std::fs::read_dir(&next) {
                open.extend(entries.map(|entry| entry.unwrap().path()));
                continue;
            }
            let path = next.strip_prefix(root).unwrap().to_str().unwrap();
            assert_eq!(
                side.holds(path),
                path.ends_with("/tests.rs") || path.contains("/tests/"),
                "{path}"
            );
        }
    }
}
