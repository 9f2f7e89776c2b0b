//! Which part of a plan each block belongs to.

use std::ops::Range;

use super::Lang;
use super::markdown::{self, Kind, Node};
use crate::model::text::fold;

/// A part of a plan that alfred reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Requirements,
    Decisions,
    Steps,
    Conditions,
    Results,
}

/// Headings as they are compared: letters only, in lower case.
const NAMES: [(Section, &str); 5] = [
    (Section::Requirements, "requirements 요구사항"),
    (Section::Decisions, "decisions 결정"),
    (Section::Steps, "implementationplan steps 구현계획"),
    (
        Section::Conditions,
        "donewhen doneconditions completioncriteria acceptancecriteria definitionofdone 완료조건",
    ),
    (Section::Results, "verificationresults 검증결과"),
];

impl Section {
    pub(super) fn named(heading: &str) -> Option<Self> {
        let letters: String = fold(heading).chars().filter(|c| c.is_alphabetic()).collect();
        let starts = |names: &str| names.split(' ').any(|name| letters.starts_with(name));
        NAMES.iter().find(|(_, names)| starts(names)).map(|(section, _)| *section)
    }

    /// The heading that alfred writes for it.
    pub fn heading(self, lang: Lang) -> &'static str {
        match self {
            Self::Requirements => lang.pick("Requirements", "요구사항"),
            Self::Decisions => lang.pick("Decisions", "결정"),
            Self::Steps => lang.pick("Implementation plan", "구현 계획"),
            Self::Conditions => lang.pick("Done when", "완료 조건"),
            Self::Results => lang.pick("Verification results", "검증 결과"),
        }
    }
}

#[derive(Clone, Debug)]
struct Part {
    section: Section,
    level: usize,
    line: usize,
    /// Where its heading begins.
    start: usize,
    body: Range<usize>,
}

/// A plan's blocks, by section.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub lang: Lang,
    parts: Vec<Part>,
    nodes: Vec<(Section, Node)>,
}

impl Outline {
    /// Reads a plan's text from `start` on.
    pub fn read(text: &str, start: usize) -> Self {
        let nodes = markdown::read(text, start);
        let headings = headings(text, &nodes);
        let mut outline = Self::default();
        let mut open: Vec<usize> = Vec::new();
        for (node, heading) in nodes.into_iter().zip(headings) {
            match heading {
                Some(heading) => outline.enter(&mut open, &node, heading, text.len()),
                None => outline
                    .nodes
                    .extend(open.last().map(|part| (outline.parts[*part].section, node))),
            }
        }
        outline
    }

    /// `open` holds the parts that a node would be in, outermost first.
    fn enter(&mut self, open: &mut Vec<usize>, node: &Node, heading: Heading, text_end: usize) {
        let (level, named) = heading;
        while let Some(ended) = open.pop_if(|part| self.parts[*part].level >= level) {
            self.parts[ended].body.end = node.range.start;
        }
        let outer = open.last().map(|part| self.parts[*part].section);
        // Results repeat other sections as history.
        if outer == Some(Section::Results) {
            return;
        }
        let Some(section) = named else { return };
        let is_hangul = |c: char| matches!(c, '가'..='힣' | '\u{1100}'..='\u{11ff}');
        if node.text.contains(is_hangul) {
            self.lang = Lang::Ko;
        }
        open.push(self.parts.len());
        let (line, start, body) = (node.line, node.range.start, node.range.end..text_end);
        self.parts.push(Part { section, level, line, start, body });
    }

    /// The blocks of one section.
    pub fn nodes(&self, section: Section) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(move |(own, _)| *own == section).map(|(_, node)| node)
    }

    /// The line of a section's heading.
    pub fn line_of(&self, section: Section) -> Option<usize> {
        self.parts.iter().find(|part| part.section == section).map(|part| part.line)
    }

    /// The level of a heading that ends any section.
    pub fn top_level(&self) -> usize {
        self.parts.iter().map(|part| part.level).min().unwrap_or(2)
    }

    /// The bytes of a section, with its heading.
    pub fn whole_of(&self, section: Section) -> Option<Range<usize>> {
        self.parts.iter().find(|part| part.section == section).map(|it| it.start..it.body.end)
    }

    /// The bytes under a section's heading.
    pub fn body_of(&self, section: Section) -> Option<Range<usize>> {
        self.parts.iter().find(|part| part.section == section).map(|part| part.body.clone())
    }
}

/// A level, and the section that the heading names.
type Heading = (usize, Option<Section>);

/// For each node, whether it is a heading.
fn headings(text: &str, nodes: &[Node]) -> Vec<Option<Heading>> {
    let read = |node: &Node| match node.kind {
        Kind::Heading(level) if node.depth == 0 && !node.quoted => {
            let typed =
                text.bytes().skip(node.range.start).take_while(|byte| *byte == b'#').count();
            Some((level.max(typed), Section::named(&node.text)))
        }
        _ => None,
    };
    let mut headings: Vec<_> = nodes.iter().map(read).collect();
    let has_one_title = headings.iter().flatten().filter(|(level, _)| *level == 1).count() == 1;
    let is_title = |level: usize| level == 1 && has_one_title;
    let steps = headings.iter().flatten().filter(|h| h.1 == Some(Section::Steps) && !is_title(h.0));
    let steps_level = steps.map(|(level, _)| *level).min();
    for (level, named) in headings.iter_mut().flatten() {
        // "Steps to reproduce" under Requirements is not the plan's steps.
        if is_title(*level) || (*named == Some(Section::Steps) && Some(*level) != steps_level) {
            *named = None;
        }
    }
    headings
}
