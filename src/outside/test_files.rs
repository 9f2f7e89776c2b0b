//! Some files of outside tests, and what their text says.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::lang::{Source, TestCase, TestCode};
use crate::model::text;
use crate::regex;
use crate::runners::{TestResult, TestsInFile};
use crate::sides::{Edit, Edits, Files};
use crate::workspace::{Content, TestSide};

/// Files of tests, with the helpers and the data that go with them.
#[derive(Clone, Debug, Default)]
pub struct TestFiles {
    pub texts: Files,
    /// Empty for a file that alfred cannot parse.
    code: BTreeMap<String, TestCode>,
}

impl TestFiles {
    /// Reads the tests in each file, whatever its name.
    pub fn new(texts: Files) -> Self {
        let read = |(path, text): (&String, &String)| {
            let content = Content::of(text.clone().into_bytes());
            let code = Source::parse(path, &content, &TestSide::default()).map(|mut source| {
                source.is_test_file = true;
                source.test_code()
            });
            (path.clone(), code.unwrap_or_default())
        };
        Self { code: texts.iter().map(read).collect(), texts }
    }

    /// The files to run. The others are only put in place.
    pub fn runnable(&self) -> Vec<&str> {
        let is_data = regex!(r"\.(?:json|ya?ml|toml|txt|csv|xml|html|md|sql|snap)$");
        let all = self.texts.keys().map(String::as_str).filter(|it| !is_data.is_match(it));
        let tests = all.clone().filter(|it| self.seems_to_hold_tests(it));
        Some(Vec::from_iter(tests)).filter(|it| !it.is_empty()).unwrap_or_else(|| all.collect())
    }

    /// By its text or by its name.
    pub fn seems_to_hold_tests(&self, file: &str) -> bool {
        !self.cases(file).is_empty()
            || regex!(r"(?:(?:^|/)test[^/]*|[._](?:test|spec)|Test)\.\w+$|\.t$").is_match(file)
    }

    /// The tests that are written in one of the files.
    pub fn cases(&self, file: &str) -> &[TestCase] {
        self.code[file].named_cases()
    }

    /// Where a result's test is written.
    pub fn case_of(&self, file: &str, test: &TestResult) -> Option<&TestCase> {
        let written = self.cases(file).iter().filter(|it| test.is_written_as(&it.name));
        written.max_by_key(|case| {
            // Several classes or groups may have a test of this name.
            let groups = groups_around(&self.texts[file], case.line);
            let named = groups.iter().filter(|it| test.name.contains(**it));
            (
                case.name == test.title,
                named.clone().count() == groups.len(),
                named.map(|it| it.len()).sum::<usize>(),
            )
        })
    }

    /// Whether a test only asks for the version, or reads the text of a module or of a file with one of these names.
    pub fn only_inspects(&self, file: &str, test: &TestResult, names: &[&str]) -> bool {
        self.case_of(file, test).is_some_and(|case| {
            case.only_asks_for_the_version()
                || case.reads_source(&self.code[file].helpers, names.iter().copied())
        })
    }

    /// Whether a test only looks at names and constants.
    pub fn calls_nothing(&self, file: &str, test: &TestResult) -> bool {
        self.case_of(file, test).is_some_and(|it| it.calls_nothing(&self.code[file].helpers))
    }

    /// Every test of a file.
    pub fn all_in(&self, file: &str) -> TestsInFile {
        TestsInFile::whole(file, self.cases(file).iter().map(|it| it.name.clone()).collect())
    }

    /// What a run of one file gets. The other tests stay out where they would be built or run with it.
    pub fn edits_for(&self, file: &str) -> Edits {
        let runnable = self.runnable();
        let is_apart = regex!(r"\.(?:py|[cm]?[jt]sx?)$").is_match(file);
        let wanted = |path: &str| path == file || is_apart || !runnable.contains(&path);
        let texts = self.texts.iter().filter(|(path, _)| wanted(path));
        texts.map(|(path, text)| (path.as_str().into(), Edit::Write(text.clone()))).collect()
    }

    /// A test's own lines; the whole file where those are not known.
    pub fn source_of(&self, file: &str, test: &TestResult) -> String {
        let text = &self.texts[file];
        self.case_of(file, test).map_or(text.clone(), |it| text::lines_in(text, it.lines.clone()))
    }

    /// The comments above and in a test, and its docstring, on one line. If it has none and is alone in
    /// its file, the file's.
    pub fn comments_on(&self, file: &str, test: &TestResult) -> String {
        let text = &self.texts[file];
        let Some(case) = self.case_of(file, test) else { return comments_in(text) };
        let own = comments_in(&text::lines_in(text, with_comments_above(text, &case.lines)));
        if own.is_empty() && self.cases(file).len() == 1 { comments_in(text) } else { own }
    }

    /// A file without some of its tests.
    pub fn without(&self, file: &str, is_cut: impl Fn(&TestCase) -> bool) -> String {
        let text = &self.texts[file];
        let cut = self.cases(file).iter().filter(|it| is_cut(it));
        let left = without_lines(
            text,
            &Vec::from_iter(cut.map(|it| with_comments_above(text, &it.lines))),
        );
        // Python takes no class without a body, and vitest no group without a test.
        let empty = regex!(
            r"(?m)\n*^(?:class .*:[ \t\r]*\n(\s*\z|\s*^\S)|[ \t]*describe\(.*\{\s*\}\);?[ \t\r]*$)"
        );
        empty.replace_all(&left, "\n$1").into_owned()
    }
}

/// The names of the classes, groups and modules that a line is indented under.
fn groups_around(text: &str, line: usize) -> Vec<&str> {
    let head = regex!(
        r#"^\s*(?:(?:class|mod) (\w+)|(?:describe|suite|context)[\w.]*\(\s*["'`](.*?)["'`]\s*,)"#
    );
    let lines = Vec::from_iter(text.lines().take(line).filter(|it| !it.trim().is_empty()));
    let (mut groups, mut depth) = (Vec::new(), usize::MAX);
    for line in lines.into_iter().rev() {
        let own = line.len() - line.trim_start().len();
        if own < depth {
            depth = own;
            groups
                .extend(head.captures(line).and_then(|it| Some(it.get(1).or(it.get(2))?.as_str())));
        }
    }
    groups
}

/// The words of a line that is a comment.
fn comment(line: &str) -> Option<&str> {
    let found =
        regex!(r"^\s*(?:#+(?:\s|$)|//+|/\*+|\*+(?:\s|/|$))(.*?)(?:\*/)?\s*$").captures(line)?;
    Some(found.get(1)?.as_str())
}

fn comments_in(source: &str) -> String {
    let docstring = regex!(r#"(?s)(?:^|:[ \t\r]*\n)\s*r?(?:"""(.*?)"""|'{3}(.*?)'{3})"#);
    let docstrings = docstring.captures_iter(source).filter_map(|it| it.get(1).or(it.get(2)));
    let all = docstrings.map(|it| it.as_str()).chain(source.lines().filter_map(comment));
    text::one_line(&Vec::from_iter(all).join(" "))
}

fn with_comments_above(text: &str, lines: &RangeInclusive<usize>) -> RangeInclusive<usize> {
    let above = Vec::from_iter(text.lines().take(lines.start() - 1));
    lines.start() - above.iter().rev().take_while(|it| comment(it).is_some()).count()..=*lines.end()
}

/// A text without these lines, and without the blank ones that led up to them.
fn without_lines(text: &str, cut: &[RangeInclusive<usize>]) -> String {
    let mut kept: Vec<&str> = Vec::new();
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        if !cut.iter().any(|lines| lines.contains(&number)) {
            kept.push(line);
            continue;
        }
        while kept.last().is_some_and(|last| last.trim().is_empty()) {
            kept.pop();
        }
    }
    kept.concat()
}

/// `path`, or if that is taken another name that a runner takes for a test's too.
pub fn free_name(path: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let parts = regex!(r"^(.*/)?(.+?)((?:_test|_spec)?(?:\.[^/]*)?)$");
    let mut name = path.to_owned();
    while is_taken(&name) {
        name = parts.replace(&name, "${1}${2}_independent${3}").into_owned();
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runners::TestStatus;

    fn files(all: &[(&str, &str)]) -> TestFiles {
        TestFiles::new(
            all.iter().map(|(path, text)| (path.to_string(), text.to_string())).collect(),
        )
    }

    #[test]
    fn a_file_that_is_renamed_is_still_found_as_a_test() {
        for (path, other) in [
            ("tests/test_cart.py", "tests/test_cart_independent.py"),
            ("cart_test.go", "cart_independent_test.go"),
            ("a.b/cart.test.ts", "a.b/cart_independent.test.ts"),
            ("tests/data", "tests/data_independent"),
        ] {
            assert_eq!(free_name(path, |it| it == path), other);
        }
    }

    #[test]
    fn a_test_is_cut_out_with_its_comment_and_the_blank_lines_before_it() {
        let text = "import a\n\n\ndef test_a():\n    a\n\n\n# On b.\ndef test_b():\n    b\n";
        for (cut, left) in [
            ("test_a", "import a\n\n\n# On b.\ndef test_b():\n    b\n"),
            ("test_b", "import a\n\n\ndef test_a():\n    a\n"),
        ] {
            assert_eq!(files(&[("a.py", text)]).without("a.py", |it| it.name == cut), left);
        }
    }

    #[test]
    fn a_group_goes_with_its_last_test() {
        let class =
            |name: &str| format!("\n\nclass Test{name}:\n    def test_{name}(self):\n        a\n");
        let group = |name: &str| {
            format!("\ndescribe('a', () => {{\n  it('test_{name}', () => {{}});\n}});\n")
        };
        for (path, text, left) in [
            ("a.py", class("a") + &class("b"), class("b")),
            ("a.py", class("b") + &class("a"), class("b")),
            ("a.js", group("a") + &group("b"), group("b")),
        ] {
            let cut = files(&[(path, &text)]).without(path, |it| it.name == "test_a");
            assert_eq!(cut.trim(), left.trim());
        }
    }

    #[test]
    fn tests_of_one_name_are_told_apart_by_their_groups() {
        let python = "class TestFee:\n    def test_a(self):\n        a\nclass TestFeeZero:\n    def test_a(self):\n        a\n";
        let script =
            "describe('big', () => {\n  it('test_a', () => {});\n});\nit('test_a', () => {});\n";
        for (path, text, name, line) in [
            ("a.py", python, "a.py::TestFee::test_a", 2),
            ("a.py", python, "a.py::TestFeeZero::test_a", 5),
            ("a.js", script, "a.js > big > test_a", 2),
            ("a.js", script, "a.js > test_a", 4),
        ] {
            let test = TestResult::new("", name, "test_a", TestStatus::Passed);
            assert_eq!(files(&[(path, text)]).case_of(path, &test).unwrap().line, line, "{name}");
        }
    }

    #[test]
    fn helpers_and_data_are_not_run() {
        let all = files(&[
            ("hunch.py", "def test_a():\n    a\n"),
            ("tests/conftest.py", "a = 1\n"),
            ("tests/test_data.json", "{}"),
            ("tests/test_a.sh", "true"),
        ]);
        assert_eq!(all.runnable(), ["hunch.py", "tests/test_a.sh"]);
    }

    #[test]
    fn what_is_said_of_a_test_is_read_from_its_comments() {
        for (path, text, said) in [
            ("a.py", "# One\n# two\ndef test_a():\n    a\n# No\ndef test_b():\n    b\n", "One two"),
            (
                "a.py",
                "def test_a():\n    \"\"\"One\n    two\"\"\"\n    a = \"\"\"no\"\"\"\n",
                "One two",
            ),
            ("a.py", "\"\"\"One\"\"\"\n\n\ndef test_a():\n    a\n", "One"),
            ("a.js", "/**\n * One\n */\ntest('test_a', () => {\n  // two\n});\n", "One two"),
            ("a.rs", "/// One\n#[test]\nfn test_a() {}\n", "One"),
            ("a.sh", "#!/bin/sh\n# One\n", "One"),
        ] {
            let test = TestResult::new("", "test_a", "test_a", TestStatus::Passed);
            assert_eq!(files(&[(path, text)]).comments_on(path, &test), said, "{text}");
        }
    }
}
