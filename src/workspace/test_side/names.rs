//! What a file's path alone says about whether it is on the test side.

use crate::regex;

/// Go passes over a directory whose name starts with `_`, so its projects keep data in `_test`.
const DIRECTORIES: &str = r"(?x) (?:^|/)(?: _*tests?_* | _?test[-_]?(?:data|fixtures) | e2e | \.snapshots
    | __(?:mocks|fixtures|(?:file_|image_)?snapshots)__ )/";
const STEM_ENDINGS: [&str; 7] =
    ["_test", "_tests", "_unittest", ".test", ".test-d", ".spec", "_spec"];
/// Those of Perl's and cram's tests, of Bats and of PHP's own.
const EXTENSIONS: [&str; 3] = ["t", "bats", "phpt"];
const CLASS_ENDINGS: [&str; 3] = ["Test", "Tests", "IT"];
/// Languages that name a file after its class, as in `CartTest.java`.
const CLASS_LANGUAGES: [&str; 6] = ["java", "kt", "scala", "cs", "php", "swift"];

/// What a path says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named {
    Test,
    /// Tests have such names, and so may a product's files: `ab_test.py`.
    LikeATest,
    /// In `fixtures/` at the top, where a product may keep its own data.
    Fixture,
    /// Markdown, which holds doctests if a Rust crate includes it in its documentation.
    Markdown,
    Code,
}

/// A path, cut into its parts.
pub struct PathParts<'a> {
    /// Empty, or with a `/` at its end.
    pub dir: &'a str,
    pub name: &'a str,
    pub stem: &'a str,
    pub extension: &'a str,
}

impl<'a> PathParts<'a> {
    /// The parts of a path from the project's root.
    pub fn of(path: &'a str) -> Self {
        let (dir, name) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        Self { dir, name, stem, extension }
    }

    /// What the path says.
    pub fn named(&self) -> Named {
        if self.is_in_test_directory() || self.is_expected_output() || self.is_always_a_test() {
            Named::Test
        } else if self.dir.starts_with("fixtures/") {
            Named::Fixture
        } else if !self.is_like_a_test() {
            if self.extension == "md" { Named::Markdown } else { Named::Code }
        } else if signs_of_tests(self.extension).is_some() {
            Named::LikeATest
        } else if self.is_specification() {
            Named::Code
        } else {
            Named::Test
        }
    }

    fn is_in_test_directory(&self) -> bool {
        // Elsewhere than in Ruby, a `spec` is as often a specification.
        let is_rspecs = regex!(r"(?:^|/)spec/fixtures/").is_match(self.dir)
            || (self.extension == "rb" && self.dir.split('/').any(|dir| dir == "spec"));
        let is_playwrights = regex!(r"\.[cm]?[jt]sx?-snapshots/").is_match(self.dir);
        let is_support = regex!(r"(?:^|/)internal/test(?:util|helper)s?/").is_match(self.dir);
        is_rspecs || is_playwrights || is_support || regex!(DIRECTORIES).is_match(self.dir)
    }

    /// Snapshots, golden files and approval files.
    fn is_expected_output(&self) -> bool {
        let by_extension =
            regex!(r"\.(?:snap|pending-snap|ambr|golden|expected|[jt]sx?\.snapshot)$");
        let by_stem = regex!(r"\.(?:snap|golden|approved|received|verified)$");
        by_extension.is_match(self.name)
            // `user.verified.ts` is a program.
            || (by_stem.is_match(self.stem) && signs_of_tests(self.extension).is_none())
    }

    /// Names that a language or its runners reserve, and the usual names of helpers.
    fn is_always_a_test(&self) -> bool {
        let reserved = regex!(
            r"(?x) _test\.go$ | \.(?:test|test-d|spec)\.[cm]?[jt]sx?$ | ^conftest\. | ^test\.(?:sh|py|js)$
            | ^test_(?:helpers?|utils?|support|common|fixtures?)\."
        );
        reserved.is_match(self.name) || EXTENSIONS.contains(&self.extension)
    }

    fn is_like_a_test(&self) -> bool {
        let ends_in = |endings: &[&str]| endings.iter().any(|end| self.stem.ends_with(end));
        self.stem.starts_with("test_")
            || self.stem == "tests"
            || ends_in(&STEM_ENDINGS)
            || (CLASS_LANGUAGES.contains(&self.extension) && ends_in(&CLASS_ENDINGS))
    }

    /// Such as `openapi_spec.yaml`. A `tsconfig.spec.json` is for compiling tests.
    fn is_specification(&self) -> bool {
        regex!(r"[._]spec\.(?:json|ya?ml|toml|xml|proto|graphql|md|txt)$").is_match(self.name)
            && !self.name.starts_with("tsconfig")
    }
}

/// What only tests and their helpers hold, in the language of files with this extension.
pub fn signs_of_tests(extension: &str) -> Option<&'static regex::Regex> {
    Some(match extension {
        "py" => regex!(
            r"(?mx) ^\s*(?:async\s+)?def\s+test(?:[_A-Z0-9(]|\w*\((?:self)?\))
            | ^\s*class\s+(?:Test|\w+\(.*Test) | ^assert\b | ^\s*>>>
            | ^\s*@(?:pytest\.|fixture) | ^def\s+load_tests | \bself\.assert
            | ^from\s.*(?:\btests?\b|\bmamba\b|import.*Test)"
        ),
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => regex!(
            r#"(?mx) ^\s*(?:await\s+)?(?:[xf]?(?:it|test|describe|suite)|Deno\.test|QUnit\.\w+|expect|assert)(?:\.\w+)*\s*[(`]
            | (?:from\s+|require\()['"](?:(?:node:)?(?:test|assert)(?:/strict)?|vitest|bun:test|chai|ava|tape?|@jest/globals|@testing-library/.*)['"]"#
        ),
        "rs" => regex!(r"(?m)^\s*#\[[\w:]*test(?:_case)?[\](]|^#!\[cfg\(test\)\]"),
        "go" => regex!(r#"(?m)^\s*(?:import\s+)?"testing""#),
        "rb" => regex!(
            r#"(?mx) ^\s*(?:def\s+test_ | (?:RSpec\.\w+|describe|shared_examples|assert\w*)\b | (?:it|test)[\s(]+['"]
            | class\s.*<.*Test | require.*(?:minitest|rspec|test/unit|_helper))"#
        ),
        "c" | "cc" | "cpp" | "cxx" | "h" | "hh" | "hpp" | "hxx" => regex!(
            r"(?x) \b(?:\w*TEST\w*|\w*ASSERT\w*|EXPECT_\w+|CHECK\w*|REQUIRE\w*|SCENARIO|\w*assert\w*|main|test_\w+)\s*\(
            | include.*(?:gtest|gmock|catch|doctest|unity|cmocka)"
        ),
        _ if CLASS_LANGUAGES.contains(&extension) => regex!(
            r"(?x) [@\[]\w*(?:Test|Fact|Theory) | (?i:junit|testng|phpunit|xunit|nunit|xctest|scalatest|munit|kotest)
            | TestCase | (?:extends|:)\s+\w*Test | function\s+test | \b[aA]ssert | (?m:^(?:it|test)\()"
        ),
        _ => return None,
    })
}
