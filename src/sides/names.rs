//! The names that only one side of the code has, and the failures that those explain.

use std::collections::{HashMap, HashSet};

use crate::lang::{Parsed, Source, Target, TestCode, words};
use crate::regex;
use crate::runners::{self, Missing};

/// A function's scope and name, which tell it from the others in its file.
pub type FunctionName = (Option<String>, String);

/// The words and definitions that only one side of the code has.
#[derive(Default)]
pub struct ChangedNames {
    added: HashSet<String>,
    removed: HashSet<String>,
    /// Those of both that stand in the code itself, and not only in its strings or comments.
    identifiers: HashSet<String>,
    /// Those of `added` that the new side defines, and the old does not even mention.
    introduced: HashSet<String>,
    /// The words in the paths of files that only one side has.
    of_files: HashSet<String>,
    /// The functions that no call can fit on both sides, and how many arguments each needs now.
    with_new_signature: HashMap<String, usize>,
    /// Every word in the changed tests.
    in_tests: HashSet<String>,
    /// The names that those import.
    imported: HashSet<String>,
}

impl ChangedNames {
    /// Those of a file with these functions.
    pub(super) fn of(parsed: &Parsed, old: &[Target], new: &[Target]) -> Self {
        let diff = parsed.diff;
        let defined = |text: &str, functions: &[Target]| -> HashSet<FunctionName> {
            let assigned = regex!(r"(\.?)([A-Za-z_]\w*) *[:=][^=]").captures_iter(text);
            let assigned = assigned.map(|found| (Some(found[1].to_owned()), found[2].to_owned()));
            assigned.chain(functions.iter().map(name_of)).collect()
        };
        let sides = [(&diff.before.text, old), (&diff.after.text, new)];
        let [before, after] =
            sides.map(|(text, functions)| (words(text), defined(text, functions)));
        let [removed, added] = [(&before, &after), (&after, &before)].map(|(one, other)| {
            let defined = one.1.difference(&other.1).flat_map(|(_, name)| words(name));
            one.0.difference(&other.0).copied().chain(defined).map(str::to_owned).collect()
        });
        let introduced = after.1.iter().map(|(_, name)| last_part(name));
        let introduced =
            introduced.filter(|it| !before.0.contains(it)).map(str::to_owned).collect();
        let identifiers = [(&parsed.before, &removed), (&parsed.after, &added)]
            .into_iter()
            .flat_map(|(side, changed): (_, &HashSet<String>)| {
                side.iter().flat_map(Source::identifiers).filter(|it| changed.contains(*it))
            })
            .map(str::to_owned)
            .collect();
        // Overloads share a name, as do a property's getter and setter.
        let mut signatures: HashMap<_, Vec<_>> = HashMap::new();
        old.iter().for_each(|it| signatures.entry(name_of(it)).or_default().push(&it.signature));
        let with_new_signature = new
            .iter()
            .filter(|it| {
                let old = signatures.get(&name_of(it));
                old.is_some_and(|all| all.iter().all(|was| it.signature.breaks_callers_of(was)))
            })
            .map(|it| match (&*it.name, &it.scope) {
                ("constructor", Some(class)) => {
                    (last_part(class).to_owned(), it.signature.required)
                }
                (name, _) => (last_part(name).to_owned(), it.signature.required),
            })
            .collect();
        Self { added, removed, identifiers, introduced, with_new_signature, ..Self::default() }
    }

    /// Adds those of another file.
    pub(super) fn extend(&mut self, other: Self) {
        self.added.extend(other.added);
        self.removed.extend(other.removed);
        self.identifiers.extend(other.identifiers);
        self.introduced.extend(other.introduced);
        self.with_new_signature.extend(other.with_new_signature);
    }

    /// Adds the path of a file that only one side has.
    pub(super) fn add_file(&mut self, path: &str, is_new: bool) {
        let parts = || words(path).into_iter().map(str::to_owned);
        self.of_files.extend(parts());
        if is_new { &mut self.added } else { &mut self.removed }.extend(parts());
    }

    /// Adds what a changed file of tests says.
    pub(super) fn add_tests(&mut self, tests: &TestCode) {
        let texts = tests.cases.iter().map(|case| &case.body).chain([&tests.helpers]);
        self.in_tests.extend(texts.flat_map(|it| words(it)).map(str::to_owned));
        self.imported.extend(tests.imports.iter().map(|it| it.name().to_owned()));
    }

    /// Whether only one side has this word, if only in a string.
    pub fn contains(&self, name: &str) -> bool {
        (self.added.contains(name) || self.removed.contains(name))
            && !name.starts_with(char::is_numeric)
    }

    /// Whether only one side has a function, variable, type or file of this name.
    pub fn is_identifier(&self, name: &str) -> bool {
        self.contains(name) && (self.identifiers.contains(name) || self.of_files.contains(name))
    }

    /// A value as it compares across a renaming: with every changed identifier made the same.
    pub fn masked(&self, value: &str) -> String {
        let mask = |word: &regex::Captures| match self.is_identifier(&word[0]) {
            true => "_".to_owned(),
            false => word[0].to_owned(),
        };
        regex!(r"\w+").replace_all(value, mask).into_owned()
    }

    /// Whether the new side defines this name, and the old one has never heard of it.
    pub fn introduces(&self, name: &str) -> bool {
        self.introduced.contains(name)
    }

    /// For a function that must be called otherwise now, how many arguments it needs.
    pub fn arguments_needed(&self, name: &str) -> Option<usize> {
        self.with_new_signature.get(name).copied()
    }

    /// Whether a test failed for a name that only the other side has. An error about any other name,
    /// such as a misspelt one that the change corrects, is the code's own.
    pub fn explain(&self, reason: &str, on_old_code: bool) -> bool {
        let elsewhere = if on_old_code { &self.added } else { &self.removed };
        let explains = |missing, name: &str| match missing {
            Missing::Name => elsewhere.contains(name),
            // A runner may let a test import what is not exported.
            Missing::Function => {
                elsewhere.contains(name) || self.imported.contains(name) || name == "default"
            }
            Missing::File => elsewhere.contains(name) && self.of_files.contains(name),
            Missing::Argument => !on_old_code || self.in_tests.contains(name),
        };
        runners::says_name_is_missing(reason)
            && runners::missing_names(reason)
                .is_none_or(|(missing, names)| names.iter().any(|it| explains(missing, it)))
    }

    /// Whether the code asked an old test's fake or fixture for something that it has only now begun
    /// to use.
    pub fn outgrow_a_fixture(&self, reason: &str) -> bool {
        runners::missing_member(reason).is_some_and(|name| self.added.contains(name))
    }
}

/// What a function goes by on both sides.
pub fn name_of(function: &Target) -> FunctionName {
    (function.scope.clone(), function.name.clone())
}

fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}
