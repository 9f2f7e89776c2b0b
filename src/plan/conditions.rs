//! The "Done when" section: commands to run, and everything else for a person.

use schemars::JsonSchema;
use serde::Serialize;

use super::markdown::{CELL, CLOSE, Kind, Node, after_label, display, leading_span, spans};
use super::output::{self, Prints};
use super::sections::{Outline, Section};
use super::wording;
use crate::check::Check;
use crate::check::Command;

/// One item under "Done when".
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Condition {
    pub id: String,
    pub text: String,
    /// Null for a manual condition.
    #[schemars(with = "Option<String>")]
    pub command: Option<Command>,
    /// The exit code with which the command passes.
    pub expected_exit: Option<u8>,
    pub line: usize,
    /// Manual, though it starts like a command and does not say `manual:`.
    #[serde(skip)]
    pub(super) doubtful: bool,
}

impl Condition {
    /// Its command, unless it is manual.
    pub fn check(&self) -> Option<Check> {
        Some(Check {
            description: self.text.clone(),
            command: self.command.clone()?,
            line: Some(self.line),
            ..Check::new(&self.id, "")
        })
    }
}

/// The labels that give a step or a condition to a person.
pub const MANUAL: [&str; 2] = ["manual", "수동"];

/// The conditions of a plan, in order.
pub fn read(outline: &Outline) -> Vec<Condition> {
    let nodes: Vec<&Node> = outline.nodes(Section::Conditions).collect();
    let mut conditions: Vec<Condition> = Vec::new();
    // The line that forbids running what it introduces.
    let mut ban: Option<&Node> = None;
    for (index, node) in nodes.iter().enumerate() {
        ban = ban.filter(|lead| is_under(lead, node));
        if leads_in(node, nodes.get(index + 1).copied()) {
            if !wording::is_wary(&node.text) {
                continue;
            }
            ban = ban.or(Some(node));
        }
        let commands = if ban.is_some() || node.quoted { Vec::new() } else { commands_of(node) };
        add(&mut conditions, node, commands);
    }
    conditions
}

/// "All of these pass:" is no condition itself.
fn leads_in(node: &Node, next: Option<&Node>) -> bool {
    !matches!(node.kind, Kind::Fence(_))
        && node.text.trim_end().ends_with([':', '：'])
        && !node.text.contains(CLOSE)
        && next.is_some_and(|next| is_under(node, next))
}

fn is_under(lead: &Node, node: &Node) -> bool {
    match lead.kind {
        Kind::Item { .. } => lead.range.contains(&node.range.start),
        _ => node.depth > lead.depth || node.kind != Kind::Paragraph,
    }
}

fn commands_of(node: &Node) -> Vec<Command> {
    match &node.kind {
        Kind::Item { .. } => wording::commands_in(&node.text),
        Kind::Row => row_commands(&node.text),
        Kind::Fence(language) => Command::fence(language, &node.text).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// A bare command takes its verdict from the next cell, and heeds a warning in any other.
fn row_commands(row: &str) -> Vec<Command> {
    let cells: Vec<&str> = row.split(CELL).collect();
    let mut commands = Vec::new();
    for (index, cell) in cells.iter().enumerate() {
        let next = cells.get(index + 1).copied().unwrap_or_default();
        let is_bare = cell.trim_end().ends_with(CLOSE);
        let is_number = next.trim().parse::<u8>().is_ok();
        // Beside a command that prints a number, a bare one may be either that or its exit code.
        if is_bare && is_number && spans(cell).any(|span| output::of(span) != Prints::Report) {
            continue;
        }
        let next = if is_number { format!("exit {next}") } else { next.to_owned() };
        if is_bare && !next.trim().is_empty() && wording::expectation(&next).is_some() {
            commands.extend(wording::commands_in(&format!("{cell} {next}")));
        } else if !is_bare || !wording::is_wary(row) {
            commands.extend(wording::commands_in(cell));
        }
    }
    commands
}

fn add(conditions: &mut Vec<Condition>, node: &Node, commands: Vec<Command>) {
    let is_fence = matches!(node.kind, Kind::Fence(_));
    let text = if is_fence { node.text.trim().replace('\n', "; ") } else { node.text.clone() };
    let marked = after_label(&text, &MANUAL);
    let starts_like_command =
        || leading_span(&text).is_some_and(|(span, _)| wording::is_shaped(span, false));
    let doubtful = commands.is_empty() && marked.is_none() && (is_fence || starts_like_command());
    let text = display(marked.unwrap_or(&text));
    let manual = (commands.is_empty() && !text.is_empty()).then_some(None);
    for command in commands.into_iter().map(Some).chain(manual) {
        conditions.push(Condition {
            id: format!("C{}", conditions.len() + 1),
            text: text.clone(),
            expected_exit: command.as_ref().map(|command| command.expected_exit),
            command,
            line: node.line,
            doubtful,
        });
    }
}
