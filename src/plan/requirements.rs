//! The requirements of a plan, and the tests that it ties to them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::markdown::{Kind, OPEN, after_label, display, spans};
use super::{Plan, Section};

/// One list item of the requirements section.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Requirement {
    /// `R1`, `R2`, ….
    pub id: String,
    pub text: String,
    /// What its `- test:` lines name. That is a claim, which only an experiment settles.
    pub tests: Vec<String>,
    pub line: usize,
    /// False for a section that is all prose.
    #[serde(skip)]
    pub is_listed: bool,
}

/// Somebody's claim that a test shows a requirement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tie {
    /// Its text, since ids shift.
    pub requirement: String,
    pub test: String,
}

impl Plan {
    /// Why the work is done, a paragraph each: the prose of the requirements, or else their list,
    /// and then the decisions.
    pub fn purpose(&self) -> Vec<String> {
        let prose = self.outline.nodes(Section::Requirements);
        let prose = prose.filter(|node| node.kind == Kind::Paragraph && node.depth == 0);
        let mut parts: Vec<String> = prose.map(|node| display(&node.text)).collect();
        if parts.is_empty() {
            parts.extend(self.requirements().into_iter().map(|it| it.text));
        }
        parts.extend(self.decisions());
        parts
    }

    /// What its author has decided, an item or a paragraph each.
    pub fn decisions(&self) -> Vec<String> {
        self.outline.nodes(Section::Decisions).map(|node| display(&node.text)).collect()
    }

    /// Changes with what the requirements say, and not with their ties or their line ends.
    pub fn requirements_digest(&self) -> String {
        crate::model::text::digest(crate::model::text::one_line(&self.numbered_requirements()))
    }

    /// Each requirement after its id, a line each.
    pub fn numbered_requirements(&self) -> String {
        self.requirements().iter().map(|it| format!("{}: {}\n", it.id, it.text)).collect()
    }

    /// The requirements, in order. A section without a list is one requirement.
    pub fn requirements(&self) -> Vec<Requirement> {
        let mut all: Vec<Requirement> = Vec::new();
        let items = self.outline.nodes(Section::Requirements);
        for node in items.filter(|it| matches!(it.kind, Kind::Item { .. }) && !it.quoted) {
            match (after_label(&node.text, &["test", "tests", "테스트"]), all.last_mut()) {
                (Some(named), Some(last)) if node.depth > 1 && named.contains(OPEN) => {
                    last.tests.extend(spans(named).map(str::to_owned));
                }
                (Some(named), Some(last)) if node.depth > 1 => last.tests.push(display(named)),
                _ if node.depth == 1 => all.push(Requirement {
                    id: format!("R{}", all.len() + 1),
                    text: display(&node.text),
                    tests: Vec::new(),
                    line: node.line,
                    is_listed: true,
                }),
                _ => {}
            }
        }
        let text = crate::model::text::one_line(&self.section_text(Section::Requirements));
        if all.is_empty() && !text.is_empty() {
            let line = self.outline.line_of(Section::Requirements).unwrap_or(1);
            all.push(Requirement {
                id: "R1".into(),
                text,
                tests: Vec::new(),
                line,
                is_listed: false,
            });
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::Plan;

    #[test]
    fn list_items_are_requirements_and_test_lines_are_their_ties() {
        for (section, read) in [
            ("It works.", "R1 It works. []"),
            ("- a\n  - a detail\n- b", "R1 a []; R2 b []"),
            ("1. a\n   - test: `t.py::x`, `y`\n2. b\n   - test: z", "R1 a [t.py::x y]; R2 b [z]"),
            ("", ""),
            ("- a\n-\u{a0}b\n-\u{202f}c", "R1 a []; R2 b []; R3 c []"),
            ("•\u{a0}\u{a0}a\r•\u{2003} \u{a0} b", "R1 a []; R2 b []"),
            (
                "- \u{a0} \u{a0}a\n\u{200b}- b\n\u{a0}\u{a0}\u{a0}\u{a0}- test: x",
                "R1 a []; R2 b [x]",
            ),
            ("1.\u{a0}\u{a0}\u{a0}\u{a0}\u{a0}a\r\n2.\u{a0}b", "R1 a []; R2 b []"),
        ] {
            let text = format!("## Requirements\n\n{section}\n");
            let found = Plan::parse(&Default::default(), text).unwrap().requirements();
            let lines: Vec<String> = found
                .iter()
                .map(|it| format!("{} {} [{}]", it.id, it.text, it.tests.join(" ")))
                .collect();
            assert_eq!(lines.join("; "), read);
        }
    }
}
