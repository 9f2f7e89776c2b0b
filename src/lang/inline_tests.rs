//! Gives a source file the inline tests of another version of it, module by module.

use std::collections::BTreeMap;
use std::ops::Range;

use tree_sitter::Node;

use super::Source;
use super::alter::nodes::{ancestors, is, parts};
use super::replacements::{Replacement, replaced};

/// The bytes of inline tests, by the path of the module that holds them.
type ByModule<'a> = BTreeMap<Vec<&'a str>, Vec<Range<usize>>>;

impl<'a> Source<'a> {
    /// `None` when it has these tests already. Those of a module that it lacks are left out.
    pub(super) fn with_inline_tests_of(&self, other: &Source) -> Option<String> {
        let (ours, theirs) = (self.movable_tests(), other.movable_tests());
        let written = |source: &Source, tests: Option<&Vec<Range<usize>>>| {
            let items = tests.into_iter().flatten().map(|bytes| &source.text[bytes.clone()]);
            Vec::from_iter(items).join("\n\n")
        };
        let mut replacements: Vec<Replacement> = Vec::new();
        let (mut open, mut top_tests) = (vec![(self.tree.root_node(), Vec::new())], None);
        while let Some((list, path)) = open.pop() {
            for module in parts(list).into_iter().filter(|it| is(*it, "mod_item")) {
                let inner = [&path[..], &[self.field(module, "name")]].concat();
                let body = module.child_by_field_name("body");
                open.extend(body.filter(|it| !self.is_test_code(it.start_byte())).zip(Some(inner)));
            }
            let tests = written(other, theirs.get(&path));
            if tests == written(self, ours.get(&path)) {
                continue;
            }
            let own = ours.get(&path).into_iter().flatten();
            replacements.extend(own.map(|bytes| (bytes.clone(), String::new())));
            if path.is_empty() {
                top_tests = Some(tests);
            } else {
                let brace = list.end_byte() - 1;
                replacements.push((brace..brace, format!("{tests}\n")));
            }
        }
        match top_tests {
            Some(tests) => {
                Some(format!("{}\n\n{tests}\n", replaced(self.text, replacements).trim_end()))
            }
            None => (!replacements.is_empty()).then(|| replaced(self.text, replacements)),
        }
    }

    /// A test helper inside an `impl`, and a macro that later items need, stay where they stand.
    fn movable_tests(&self) -> ByModule<'a> {
        let mut found = ByModule::new();
        for bytes in &self.measured.inline_tests {
            let head = self.text[bytes.clone()].split('{').next().unwrap_or_default();
            let first =
                self.tree.root_node().descendant_for_byte_range(bytes.start, bytes.start + 1);
            let is_around =
                |outer: &Node| outer.end_byte() >= bytes.end && outer.byte_range() != *bytes;
            let around: Vec<Node> =
                first.into_iter().flat_map(ancestors).filter(is_around).collect();
            let is_module =
                |it: &Node| is(*it, "source_file program mod_item declaration_list ERROR");
            if around.iter().all(is_module) && !crate::regex!(r"macro_(?:rules|use)").is_match(head)
            {
                let modules = around.iter().rev().filter(|it| is(**it, "mod_item"));
                let path = modules.map(|it| self.field(*it, "name")).collect();
                found.entry(path).or_default().push(bytes.clone());
            }
        }
        found
    }
}
