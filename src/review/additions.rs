//! Whether what a change adds to the tests can alter the outcome of those that were there.

use std::collections::{BTreeSet, HashSet};

use super::code::{Case, Language, Source};
use super::lineage::words;
use super::subject::File;
use crate::model::text;
use crate::regex;

/// Whether a test file only gained tests, or had some renamed, so that it cannot have been bent.
pub fn is_only_extended(file: &File) -> bool {
    let (Some(before), Some(after)) = (&file.before, &file.after) else { return false };
    let lead = |source: &Source, case: &Case| {
        source.text[case.bytes.clone()].split(&case.name).next().map(text::one_line)
    };
    let is_kept = |was: &Case| {
        let is_same = |case: &Case| case.body == was.body && lead(after, case) == lead(before, was);
        file.cases.iter().any(is_same) && !is_shadowed(file, was)
    };
    let used = file.old_cases.iter().flat_map(|case| words(&case.body)).collect();
    let (old, new) = (Setting::of(before, &file.old_cases), Setting::of(after, &file.cases));
    new.only_imports_more_than(&old, &used) && file.old_cases.iter().all(is_kept)
}

/// In Python a second test of the same name replaces the first.
fn is_shadowed(file: &File, old: &Case) -> bool {
    let count = |cases: &[Case]| cases.iter().filter(|case| case.name == old.name).count();
    count(&file.cases) > count(&file.old_cases)
}

/// What stands around the tests of a file.
#[derive(Default)]
struct Setting {
    /// Where from, and what.
    imports: BTreeSet<(String, String)>,
    other_lines: Vec<String>,
}

impl Setting {
    fn of(source: &Source, cases: &[Case]) -> Self {
        let outside: String = source
            .code(true)
            .char_indices()
            .filter(|(at, _)| !cases.iter().any(|case| case.bytes.contains(at)))
            .map(|(_, c)| c)
            .collect();
        let lines = outside.lines().map(|line| line.trim().trim_matches(';'));
        let mut setting = Self::default();
        for line in lines.filter(|line| !line.is_empty()) {
            match imports_in(line) {
                // Also the first line of an import over several, which names only its origin.
                found if found.is_empty() => setting.other_lines.push(line.to_owned()),
                found => setting.imports.extend(found),
            }
        }
        setting
    }

    /// A new import must not give another meaning to a name that the old tests use.
    fn only_imports_more_than(&self, old: &Self, used: &HashSet<&str>) -> bool {
        let rebinds = |(_, item): &(String, String)| {
            let name = bound_by(item);
            name == "*" || (used.contains(name) && old.may_define(name))
        };
        self.other_lines == old.other_lines
            && self.imports.is_superset(&old.imports)
            && !self.imports.difference(&old.imports).any(rebinds)
    }

    fn may_define(&self, name: &str) -> bool {
        self.imports.iter().any(|(_, item)| [name, "*"].contains(&bound_by(item)))
            || self.other_lines.iter().any(|line| words(line).contains(name))
    }
}

/// The name that an imported item goes by: `c` for `a.b as c`.
fn bound_by(item: &str) -> &str {
    item.rsplit([' ', '.', ':']).next().unwrap_or(item)
}

fn imports_in(line: &str) -> Vec<(String, String)> {
    let (origin, list) = origin_and_list(line).unwrap_or_default();
    let items = list.split([',', '{', '}', '(', ')']).map(str::trim);
    items.filter(|item| !item.is_empty()).map(|item| (origin.to_owned(), item.to_owned())).collect()
}

/// Where a line imports from, and the list of what it takes.
fn origin_and_list(line: &str) -> Option<(&str, &str)> {
    match line.split_once(' ')? {
        ("from", rest) => rest.split_once(" import "),
        ("import", rest) => {
            Some(rest.rsplit_once(" from ").map_or(("", rest), |(list, origin)| (origin, list)))
        }
        ("use", rest) => rest.split_once("::{").or(rest.rsplit_once("::")).or(Some(("", rest))),
        _ => None,
    }
}

/// The functions and modules that a Python file replaces even for tests that do not ask for it.
pub fn replaced_for_all<'a>(source: &Source<'a>) -> Vec<&'a str> {
    if source.language != Language::Python {
        return Vec::new();
    }
    let code = source.code(true);
    let runs_unasked = source.path.ends_with("conftest.py")
        && regex!(r"autouse *= *True|def pytest_").is_match(&code);
    let at_import = |at| !source.measured.functions.iter().any(|f| f.bytes.contains(&at));
    let replacements = regex!(
        r#"(?mx) ^\s* [\w.]+ \. (\w+) \s* = [^=]
        | (?: setattr\( | setitem\( | patch\( | patch\.object\( | sys\.modules\[ )
          \s* (?: [\w.]+ \s* , \s* )? ["'] (?: [\w.]+ \. )? (\w+) ["']"#
    );
    replacements
        .captures_iter(&code)
        .filter_map(|found| found.get(1).or(found.get(2)))
        .filter(|name| runs_unasked || at_import(name.start()))
        .filter_map(|name| source.text.get(name.range()))
        .collect()
}
