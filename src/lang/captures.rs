//! What a language's query finds in one file.

use std::collections::HashMap;

use tree_sitter::{Node, QueryCursor, StreamingIterator};

use super::Source;

/// One match of a pattern: its nodes, by the names of their captures.
#[derive(Clone)]
pub struct Match<'t>(Vec<(&'static str, Node<'t>)>);

impl<'t> Match<'t> {
    /// The node of a capture, if this pattern has it.
    pub fn get(&self, capture: &str) -> Option<Node<'t>> {
        self.0.iter().find(|(name, _)| *name == capture).map(|(_, node)| *node)
    }
}

/// Every match in a file, by each capture that it has.
pub struct Captures<'t>(HashMap<&'static str, Vec<(Node<'t>, Match<'t>)>>);

impl<'t> Captures<'t> {
    /// Runs the query of the file's language, also inside Rust macros.
    pub fn of(source: &'t Source) -> Self {
        let query = source.language.compiled_query();
        let mut found: HashMap<&str, Vec<(Node, Match)>> = HashMap::new();
        // Those of a macro's function come first, since of two in one place the first is kept.
        for tree in source.macro_trees.iter().chain([&source.tree]) {
            let mut cursor = QueryCursor::new();
            let mut matches = cursor.matches(query, tree.root_node(), source.text.as_bytes());
            while let Some(one) = matches.next() {
                let nodes = one.captures().iter();
                let nodes = nodes.map(|it| (query.capture_names()[it.index as usize], it.node));
                let whole = Match(nodes.collect());
                for (name, node) in whole.0.iter().filter(|(name, _)| !name.starts_with('_')) {
                    found.entry(name).or_default().push((*node, whole.clone()));
                }
            }
        }
        for nodes in found.values_mut() {
            nodes.sort_by_key(|(node, _)| node.start_byte());
            nodes.dedup_by_key(|(node, _)| node.start_byte());
        }
        Self(found)
    }

    /// The nodes of one capture, each with its match, in the order of the file.
    pub fn matches(&self, capture: &str) -> &[(Node<'t>, Match<'t>)] {
        self.0.get(capture).map_or(&[], Vec::as_slice)
    }

    /// The nodes of one capture, in the order of the file.
    pub fn nodes(&self, capture: &str) -> impl Iterator<Item = Node<'t>> {
        self.matches(capture).iter().map(|(node, _)| *node)
    }

    /// The nodes of one capture that start in these bytes.
    pub fn within(
        &self,
        capture: &str,
        bytes: &std::ops::Range<usize>,
    ) -> &[(Node<'t>, Match<'t>)] {
        let all = self.matches(capture);
        let index = |offset| all.partition_point(|(node, _)| node.start_byte() < offset);
        &all[index(bytes.start)..index(bytes.end)]
    }
}
