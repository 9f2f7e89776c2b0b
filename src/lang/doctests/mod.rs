//! Doctests: the examples in Rust's doc comments and Python's docstrings.
//!
//! An experiment needs one side's code with the other side's doctests, so documentation is paired
//! by the item that it documents.

mod python;
mod rust;

use std::collections::HashMap;
use std::ops::Range;

use super::replacements::{Replacement, replaced};
use super::{Source, TestCase, newlines};
use crate::model::text;

/// Something that can have documentation.
struct Item {
    /// The names of what holds it, then its own. Empty for the file itself.
    path: Vec<String>,
    /// Tells it from other items with the same path, such as a method of another trait.
    kind: String,
    /// Its documentation, or the empty place where that would stand.
    doc: Range<usize>,
    /// Each doctest, without the prose around it.
    examples: Vec<String>,
    /// What must follow documentation that is written where there was none.
    separator: String,
}

/// How one language writes documentation.
struct Syntax {
    items: fn(&Source) -> Vec<Item>,
    /// Documentation like this, with no doctest in it.
    without_examples: fn(&str) -> String,
    /// Adds to the first file the documentation of items that only the second has, so that the
    /// doctests run under their usual names while the items stay undefined.
    stand_ins: fn(&Source, &Source, &[&Item]) -> Vec<Replacement>,
}

impl Source<'_> {
    fn doc_syntax(&self) -> Option<&'static Syntax> {
        match self.language.name() {
            _ if self.is_test_file => None,
            "rs" => Some(&rust::SYNTAX),
            "py" => Some(&python::SYNTAX),
            _ => None,
        }
    }

    /// Whether it may have a doctest, at the cost of a text search.
    fn may_have_doctests(&self) -> bool {
        match self.language.name() {
            "rs" => crate::regex!(r"```|~~~|//[/!](?: {4}|\t)").is_match(self.text),
            _ => self.text.contains(">>>"),
        }
    }

    /// One test for each doctest. None has assertions, since many projects never run their doctests.
    pub(super) fn doctests(&self) -> Vec<TestCase> {
        let Some(syntax) = self.doc_syntax().filter(|_| self.may_have_doctests()) else {
            return Vec::new();
        };
        let mut items = (syntax.items)(self);
        items.retain(|item| !item.examples.is_empty());
        items.sort_by_key(|item| item.doc.start);
        let (mut cases, mut line, mut passed) = (Vec::new(), 1, 0);
        for item in items {
            line += newlines(&self.text.as_bytes()[passed..item.doc.start]);
            passed = item.doc.start;
            let owner = if item.path.is_empty() { self.path.into() } else { item.path.join(".") };
            cases.extend(item.examples.into_iter().map(|example| TestCase {
                file: self.path.to_owned(),
                name: format!("doctest of {owner}"),
                line,
                lines: line..=line + newlines(&self.text.as_bytes()[item.doc.clone()]),
                head: String::new(),
                body_hash: text::quick_hash(&example),
                body: example.replace('\n', " "),
                assertions: Vec::new(),
                skips: Vec::new(),
                is_table: false,
                is_doctest: true,
                guards: 0,
            }));
        }
        cases
    }

    /// The file with the doctests of another version of it. `None` when they are the same.
    pub(super) fn with_doctests_of(&self, other: &Source) -> Option<String> {
        let syntax = self.doc_syntax().filter(|_| std::ptr::eq(self.language, other.language))?;
        if !self.may_have_doctests() && !other.may_have_doctests() {
            return None;
        }
        let (ours, theirs) = ((syntax.items)(self), (syntax.items)(other));
        let mut unpaired: HashMap<_, Vec<&Item>> = HashMap::new();
        for item in theirs.iter().rev() {
            unpaired.entry((&item.path, &item.kind)).or_default().push(item);
        }
        let mut replacements = Vec::new();
        for item in &ours {
            let partner = unpaired.get_mut(&(&item.path, &item.kind)).and_then(Vec::pop);
            if item.examples == partner.map_or(&[][..], |it| &it.examples) {
                continue;
            }
            let doc = match partner.filter(|it| !it.doc.is_empty()) {
                Some(partner) => other.text[partner.doc.clone()].to_owned(),
                None => (syntax.without_examples)(&self.text[item.doc.clone()]),
            };
            let separator = if item.doc.is_empty() { &item.separator } else { "" };
            replacements.push((item.doc.clone(), doc + separator));
        }
        let mut missing: Vec<&Item> = unpaired.into_values().flatten().collect();
        missing.retain(|item| !item.examples.is_empty());
        missing.sort_by_key(|item| item.doc.start);
        replacements.extend((syntax.stand_ins)(self, other, &missing));
        (!replacements.is_empty()).then(|| replaced(self.text, replacements))
    }
}

#[cfg(test)]
mod tests;
