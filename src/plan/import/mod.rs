//! Turns other tools' plans into alfred's. It invents no command, and says what it leaves out.

mod commands;
mod ralph;
mod sections;
mod ticked;

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::markdown::{self, Kind, Node};
use super::template::{Draft, Size};
use crate::model::{Code, Error, Result, text};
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
}

/// A converted plan, and what could not be carried over.
#[derive(Debug, Default)]
pub struct Import {
    pub draft: Draft,
    pub left_out: Vec<String>,
}

/// A Markdown plan of another tool.
struct Document<'a> {
    text: &'a str,
    nodes: Vec<Node>,
}

impl<'a> Document<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, nodes: markdown::read(text, super::front::body_start(text)) }
    }

    /// The text from one node up to another, or to the end.
    fn between(&self, from: usize, to: usize) -> &str {
        let line_start = |index: usize| {
            let at = self.nodes.get(index).map_or(self.text.len(), |node| node.range.start);
            if index < self.nodes.len() {
                self.text[..at].rfind('\n').map_or(0, |end| end + 1)
            } else {
                at
            }
        };
        self.text.get(line_start(from)..line_start(to)).unwrap_or_default()
    }

    /// The mark in an item's checkbox.
    fn checkbox(&self, node: &Node) -> Option<char> {
        if !matches!(node.kind, Kind::Item { .. }) {
            return None;
        }
        let written = self.text.get(node.range.clone())?;
        regex!(r"^\s*[-*+]\s+\[([ xX~-])\][*\s]").captures(written)?[1].chars().next()
    }

    fn ticks(&self) -> usize {
        self.nodes.iter().filter(|node| matches!(self.checkbox(node), Some('x' | 'X'))).count()
    }

    fn title(&self) -> Option<String> {
        let heading =
            markdown::display(&self.nodes.iter().find(|node| node.kind == Kind::Heading(1))?.text);
        let bare = regex!(
            r"(?i)^(?:tasks|plan|implementation plan)(?:: *|$)| *[-—:]? implementation plan$"
        )
        .replace(&heading, "");
        Some(bare.into_owned()).filter(|title| !title.is_empty())
    }

    /// What stands between the title and the first task.
    fn preamble(&self, first_task: usize) -> String {
        let start =
            self.nodes.iter().position(|node| node.kind == Kind::Heading(1)).map_or(0, |at| at + 1);
        let lines = self
            .between(start, first_task)
            .lines()
            .filter(|line| !line.contains("REQUIRED SUB-SKILL") && line.trim() != "---");
        let kept = lines.collect::<Vec<_>>().join("\n");
        text::indent(&text::printable(kept.trim()), "> ")
    }
}

/// The format of a file, by its place and its marks.
pub fn detect(path: &Path, text: &str) -> Option<Format> {
    if text.trim_start().starts_with('{') {
        return text.contains("userStories").then_some(Format::Ralph);
    }
    let document = Document::new(text);
    let place = path.to_string_lossy();
    let tasks = || document.nodes.iter().filter(|node| document.checkbox(node).is_some());
    if document.nodes.iter().any(|node| sections::task_title(node).is_some()) {
        let is_superpowers = text.contains("REQUIRED SUB-SKILL")
            || regex!(r"(?m)^\s*\**Run:|\*\*Step [0-9]").is_match(text);
        return Some(if is_superpowers { Format::Superpowers } else { Format::Ralphex });
    }
    let is_kiro = place.contains(".kiro/")
        || regex!(r"(?m)_(?:Requirements|요구사항):|^# Implementation Plan|^- \[.\]\*? [0-9]+\. ")
            .is_match(text);
    if tasks().any(|node| regex!(r"^T[0-9]{2,}").is_match(ticked::words(node))) {
        return Some(Format::SpecKit);
    }
    tasks().next()?;
    Some(if is_kiro && !place.contains("openspec/") { Format::Kiro } else { Format::Openspec })
}

/// Converts a file of this format.
pub fn import(path: &Path, text: &str, format: Format) -> Result<Import> {
    let (text, mut import) = (text.replace("\r\n", "\n").replace('\r', "\n"), Import::default());
    let refuse = |why: String| {
        Error::new(Code::BadInput, format!("{} {why}", path.display()))
            .hint("name its format with --from")
    };
    match format {
        Format::Ralph => ralph::read(&text, &mut import)
            .map_err(|cause| refuse(format!("is no prd.json: {cause}")))?,
        Format::Superpowers | Format::Ralphex => sections::read(&Document::new(&text), &mut import),
        _ => ticked::read(&Document::new(&text), format, &mut import),
    }
    let draft = &mut import.draft;
    if draft.steps.is_empty() {
        return Err(refuse(format!("holds no task as {} writes them", text::wire_name(&format))));
    }
    if draft.title.trim().is_empty() {
        draft.title = name_of(path);
    }
    draft.size = match draft.steps.len() {
        ..=3 => Size::Small,
        4..=8 => Size::Medium,
        _ => Size::Large,
    };
    // What proves a step must still hold when all of them are done.
    if draft.commands.is_empty() {
        draft.commands = draft.steps.iter().flat_map(|step| step.verify.clone()).collect();
    }
    for list in [&mut draft.commands, &mut import.left_out] {
        let mut seen = std::collections::HashSet::new();
        list.retain(|entry| seen.insert(entry.clone()));
    }
    Ok(import)
}

/// `tasks.md` says nothing, so its directory names the plan.
fn name_of(path: &Path) -> String {
    let path = crate::sys::files::resolve(path);
    let stem =
        path.file_stem().filter(|stem| !["tasks", "prd", "plan"].iter().any(|plain| stem == plain));
    let name =
        stem.or(path.parent().and_then(Path::file_name)).unwrap_or_default().to_string_lossy();
    regex!(r"^[0-9][0-9-]*-").replace(&name, "").replace(['-', '_'], " ")
}

impl Import {
    fn note_ticks(&mut self, count: usize) {
        if count > 0 {
            self.left_out.push(format!(
                "{}: a tick is no proof, so every step is open",
                text::plural(count, "tick")
            ));
        }
    }

    fn note_section(&mut self, node: &Node) {
        self.left_out.push(format!(
            "the section '{}' (line {})",
            markdown::display(&node.text),
            node.line
        ));
    }
}
