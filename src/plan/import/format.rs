//! The formats, and the marks by which each is known.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::document::{Document, with_line_feeds};
use super::{outline, sections, ticked};
use crate::regex;

/// A format of another tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Superpowers,
    SpecKit,
    Openspec,
    Ralphex,
    Kiro,
    Ralph,
    Claude,
    Cursor,
    Execplan,
    Gsd,
    TaskMaster,
    Bmad,
    Phases,
    Issue,
    Outline,
}

/// The format of a file, by its place and its marks. `Outline` has none: it only looks like a plan.
pub fn detect(path: &Path, text: &str) -> Option<Format> {
    if text.trim_start().starts_with('{') {
        let is_task_master = text.contains("\"testStrategy\"") || text.contains("\"subtasks\"");
        let ralph = text.contains("userStories").then_some(Format::Ralph);
        return ralph.or(is_task_master.then_some(Format::TaskMaster));
    }
    let text = &with_line_feeds(text);
    let (document, place) = (Document::new(text), path.to_string_lossy());
    let has = |name| document.has(name);
    let boxes = document.nodes.iter().filter(|node| document.checkbox(node).is_some());
    let boxes: Vec<&str> = boxes.map(ticked::words).collect();
    let numbered =
        boxes.iter().filter(|words| regex!(r"^[0-9]+[0-9.]*[a-z]?[ .:]").is_match(words));
    let is_numbered = numbered.count() * 2 > boxes.len();
    let has_tasks = document.nodes.iter().any(|node| sections::task_title(node).is_some());
    let has_boxes = !boxes.is_empty();
    let is_superpowers = text.contains("REQUIRED SUB-SKILL")
        || regex!(r"(?m)^\s*\**Run:|\*\*Step [0-9]").is_match(text);
    let is_execplan = has(regex!("^progress$"))
        && has(regex!("^(?:plan of work|concrete steps|validation and acceptance)$"));
    let is_plan_mode = has(regex!("^context$")) && has(regex!("^verification$"));
    let is_kiro = place.contains(".kiro/")
        || regex!(r"(?m)_(?:Requirements|요구사항):|^- \[.\]\*? [0-9]+\. ").is_match(text)
        || (is_numbered && regex!("(?m)^# Implementation Plan").is_match(text));
    let marks = [
        (Format::Gsd, regex!(r"(?m)^\s*<task[ >]").is_match(text) && text.contains("</task>")),
        (Format::Cursor, regex!("(?m)^todos:").is_match(document.front)),
        (Format::Cursor, place.ends_with(".plan.md") && has(regex!("^to-dos$"))),
        (Format::Execplan, is_execplan),
        (Format::Bmad, has(regex!("^tasks ?/ ?subtasks$"))),
        (Format::Superpowers, has_tasks && is_superpowers),
        (
            Format::Ralphex,
            has_tasks && (has(regex!("^validation commands")) || has_boxes && !is_plan_mode),
        ),
        (Format::SpecKit, boxes.iter().any(|words| regex!("^T[0-9]{2,}").is_match(words))),
        (Format::Openspec, has_boxes && place.contains("openspec/")),
        (Format::Kiro, has_boxes && is_kiro),
        (Format::Openspec, is_numbered && !has(regex!("^acceptance criteria"))),
        (Format::Claude, is_plan_mode),
        (Format::Phases, has(regex!("^phase")) && has(regex!("^(?:success criteria|automated)"))),
        (Format::Claude, place.contains(".claude/plans/")),
        (Format::Issue, has(regex!("^acceptance criteria"))),
    ];
    let marked = marks.iter().find(|(_, is_marked)| *is_marked).map(|(format, _)| *format);
    marked.or_else(|| outline::has_steps(&document).then_some(Format::Outline))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_is_claimed_only_on_its_own_marks() {
        for (path, text, format) in [
            ("tasks.md", "- [ ] 1.1 Add it\n- [ ] 1.2 Test it", Some(Format::Openspec)),
            ("openspec/c/tasks.md", "- [ ] Add it", Some(Format::Openspec)),
            ("a.md", "Goal\r<task>\r</task>\r", Some(Format::Gsd)),
            ("todo.md", "- [ ] Add it", Some(Format::Outline)),
            ("a.md", "# Implementation Plan\n## Steps\n- [ ] Add it", Some(Format::Outline)),
            ("a.md", "## Task 1: Add it\nWords.", Some(Format::Outline)),
            ("a.md", "## Phase 1\n- [ ] T001 Add it\n## Success criteria", Some(Format::SpecKit)),
            ("a.md", "## Acceptance criteria\n- [ ] 5 fit on a page", Some(Format::Issue)),
            ("a.md", "## Context\n## Task 1\n- [ ] a\n## Verification", Some(Format::Claude)),
            ("a.md", "Write `<task>` and `</task>`.", None),
            ("README.md", "# Shop\n## Install\n1. Clone it\n## Usage\n- run it", None),
            ("package.json", r#"{"tasks": {"build": {}}}"#, None),
        ] {
            assert_eq!(detect(Path::new(path), text), format, "{text}");
        }
    }
}
