//! A Markdown plan of another tool.

use std::ops::Range;

use crate::model::text;
use crate::plan::front::foreign_front;
use crate::plan::markdown::{self, Kind, Node};
use crate::regex;

/// Its text, and the blocks in it.
pub struct Document<'a> {
    pub text: &'a str,
    /// The YAML before them, if there is any.
    pub front: &'a str,
    pub nodes: Vec<Node>,
}

/// A text with one kind of line end.
pub fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The level of a heading.
pub fn level(node: &Node) -> Option<usize> {
    if let Kind::Heading(level) = node.kind { Some(level) } else { None }
}

/// A heading or a label in lower case, without the numbers, pictures and marks around its words.
pub fn bare(words: &str) -> String {
    let folded = text::fold(&markdown::display(words));
    folded.trim_matches(|c: char| !c.is_alphabetic()).to_owned()
}

impl<'a> Document<'a> {
    /// Reads a text with plain line feeds.
    pub fn new(text: &'a str) -> Self {
        let (front, start) = foreign_front(text);
        Self { text, front, nodes: markdown::read(text, start) }
    }

    /// The text from one node up to another, or to the end.
    pub fn between(&self, from: usize, to: usize) -> &str {
        let line_start = |index: usize| match self.nodes.get(index) {
            Some(node) => self.text[..node.range.start].rfind('\n').map_or(0, |end| end + 1),
            None => self.text.len(),
        };
        self.text.get(line_start(from)..line_start(to)).unwrap_or_default()
    }

    /// A heading or a list item, with everything under it.
    pub fn extent(&self, start: usize) -> Range<usize> {
        let own = &self.nodes[start];
        let is_after = |node: &Node| match level(own) {
            Some(own) => level(node).is_some_and(|other| other <= own),
            None => node.range.start >= own.range.end,
        };
        let length = self.nodes[start + 1..].iter().position(is_after);
        start..length.map_or(self.nodes.len(), |length| start + 1 + length)
    }

    /// The sections whose heading, made [`bare`], fits a pattern.
    pub fn sections(&self, name: &regex::Regex) -> Vec<Range<usize>> {
        let is_named = |at: &usize| {
            level(&self.nodes[*at]).is_some() && name.is_match(&bare(&self.nodes[*at].text))
        };
        (0..self.nodes.len()).filter(is_named).map(|at| self.extent(at)).collect()
    }

    /// Whether it has such a section.
    pub fn has(&self, name: &regex::Regex) -> bool {
        !self.sections(name).is_empty()
    }

    /// The mark in an item's checkbox.
    pub fn checkbox(&self, node: &Node) -> Option<char> {
        if !matches!(node.kind, Kind::Item { .. }) {
            return None;
        }
        let written = self.text.get(node.range.clone())?;
        regex!(r"^\s*[-*+]\s+\[([ xX~-])\][*\s]").captures(written)?[1].chars().next()
    }

    /// How many checkboxes are ticked.
    pub fn ticks(&self) -> usize {
        self.nodes.iter().filter(|node| matches!(self.checkbox(node), Some('x' | 'X'))).count()
    }

    /// From its first heading, without the words that say it is a plan; else from its front matter.
    pub fn title(&self) -> Option<String> {
        let Some(heading) = self.nodes.iter().find(|node| node.kind == Kind::Heading(1)) else {
            // `gh issue view` starts with such a line too.
            let head = if self.front.is_empty() { self.text.lines().next()? } else { self.front };
            let found = regex!(r#"(?m)^title:\s*['"]?(\w.*?)['"]?$"#).captures(head)?;
            return Some(found[1].to_owned());
        };
        let heading = markdown::display(&heading.text);
        let bare = regex!(
            r"(?i)^(?:tasks|plan|implementation plan|execplan)(?:: *|$)| *[-—:]? implementation plan$"
        )
        .replace(&heading, "");
        Some(bare.into_owned()).filter(|title| !title.is_empty())
    }

    /// What stands between the title and the first task.
    pub fn preamble(&self, first_task: usize) -> String {
        let start =
            self.nodes.iter().position(|node| node.kind == Kind::Heading(1)).map_or(0, |at| at + 1);
        let lines = self
            .between(start, first_task)
            .lines()
            .filter(|line| !line.contains("REQUIRED SUB-SKILL") && line.trim() != "---");
        quoted(&lines.collect::<Vec<_>>().join("\n"))
    }
}

/// Markdown in which nothing is read as a requirement, a step or a section.
pub fn quoted(markdown: &str) -> String {
    text::indent(&text::printable(markdown.trim()), "> ")
}
