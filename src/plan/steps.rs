//! The steps of a plan: their files, their order and their verify commands.

use schemars::JsonSchema;
use serde::Serialize;

use super::conditions::MANUAL;
use super::markdown::{Kind, Node, OPEN, after_label, display, leading_spans, spans};
use super::sections::{Outline, Section};
use super::wording;
use crate::check::Check;
use crate::check::Command;
use crate::model::PathSet;
use crate::model::paths;
use crate::model::text;

/// One step of a plan.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Step {
    pub id: String,
    pub title: String,
    pub files: PathSet,
    /// The ids of the steps that must be finished first.
    pub after: Vec<String>,
    #[schemars(with = "Option<String>")]
    pub verify: Option<Command>,
    /// A person's step.
    pub manual: bool,
    /// What it claims, where that differs from its plan.
    pub kind: Option<super::Kind>,
    pub line: usize,
    /// Stays the same when steps are inserted before it.
    #[serde(skip)]
    pub key: String,
    /// The step as written, details included.
    #[serde(skip)]
    pub source: String,
    #[serde(skip)]
    pub(super) verify_line: usize,
    /// Where the plan gives the order, if it does.
    #[serde(skip)]
    pub(super) after_line: Option<usize>,
    /// The line of a `verify:` that holds no command.
    #[serde(skip)]
    pub(super) prose_verify: Option<usize>,
    /// A `kind:` that names none, with its line.
    #[serde(skip)]
    pub(super) unknown_kind: Option<(usize, String)>,
    /// The line of a label that is nearly a field's, and that field.
    #[serde(skip)]
    pub(super) misspelt: Option<(usize, &'static str)>,
}

const FILES: [&str; 4] = ["files", "file", "바꿀 파일", "파일"];
const AFTER: [&str; 2] = ["after", "선행"];
const VERIFY: [&str; 2] = ["verify", "검증"];
const KIND: [&str; 2] = ["kind", "종류"];

/// The steps of a plan, in order.
pub fn read(outline: &Outline, source: &str) -> Vec<Step> {
    let nodes: Vec<&Node> = outline.nodes(Section::Steps).filter(|node| !node.quoted).collect();
    let mut groups: Vec<Vec<&Node>> = Vec::new();
    for node in nodes {
        let current = groups.last().map(|group| group[0]);
        if starts_step(node, current, source) {
            groups.push(vec![node]);
        } else if let Some(group) = groups.last_mut()
            && (node.depth > 0 || node.kind != Kind::Paragraph)
        {
            group.push(node);
        }
    }
    let mut seen = std::collections::HashMap::new();
    let build = |(index, group): (usize, &Vec<&Node>)| {
        let mut step = Step::new(index + 1, group, source);
        let repeats = seen.entry(step.title.clone()).and_modify(|count| *count += 1).or_insert(0);
        step.key = text::short(&text::digest(format!("{repeats} {}", step.title))).to_owned();
        step
    };
    groups.iter().enumerate().map(build).collect()
}

/// A bullet that is indented too little for Markdown to nest it still belongs to the step above.
fn starts_step(node: &Node, current: Option<&Node>, source: &str) -> bool {
    let Kind::Item { ordered } = node.kind else { return false };
    let indent = |node: &Node| {
        let line_start =
            source.as_bytes()[..node.range.start].iter().rposition(|b| b"\r\n".contains(b));
        source.bytes().skip(line_start.map_or(0, |at| at + 1)).take_while(|b| *b == b' ').count()
    };
    let is_field =
        [&FILES[..], &AFTER, &VERIFY].iter().any(|names| after_label(&node.text, names).is_some())
            || after_label(&node.text, &KIND).and_then(super::Kind::read).is_some();
    let is_detail = |step: &Node| {
        is_field || (!ordered && step.kind != node.kind && indent(node) > indent(step))
    };
    node.depth == 1 && !node.text.trim().is_empty() && !current.is_some_and(is_detail)
}

impl Step {
    /// Its verify, if it has one.
    pub fn check(&self) -> Option<Check> {
        Some(Check {
            description: self.title.clone(),
            command: self.verify.clone()?,
            line: Some(self.verify_line),
            ..Check::new(&self.id, "")
        })
    }

    /// Whether all that it asks is to run its verify, as in "Run the whole suite".
    pub fn only_runs_a_check(&self) -> bool {
        self.verify.is_some() && self.files.is_empty() && self.asks_to_check()
    }

    /// Whether its title asks to look, and not to edit, as in "Verify that …".
    pub fn asks_to_check(&self) -> bool {
        let asks_to_check = crate::regex!(
            r"(?i)^\W*(?:T\d+\W+)?(?:(?:re-?)?run|verify|confirm|ensure|make sure|check (?:that|whether|if))\b|(?:확인|검증|실행)(?:한다|하기)?\.?$"
        );
        asks_to_check.is_match(&self.title)
    }
    fn new(number: usize, group: &[&Node], source: &str) -> Self {
        let item = group[0];
        let end = group.iter().map(|node| node.range.end).max().unwrap_or(item.range.end);
        let mut step = Self {
            id: format!("S{number}"),
            title: String::new(),
            files: PathSet::default(),
            after: (number > 1).then(|| format!("S{}", number - 1)).into_iter().collect(),
            verify: None,
            manual: after_label(&item.text, &MANUAL).is_some(),
            kind: None,
            unknown_kind: None,
            line: item.line,
            key: String::new(),
            source: source
                .get(item.range.start..end)
                .unwrap_or_default()
                .trim_end()
                .replace("\r\n", "\n"),
            verify_line: item.line,
            after_line: None,
            prose_verify: None,
            misspelt: None,
        };
        step.read_title(item);
        for (index, node) in group.iter().enumerate().skip(1) {
            if !matches!(node.kind, Kind::Fence(_)) {
                for line in node.text.lines() {
                    step.read_field(line, node, &group[index + 1..]);
                }
            }
        }
        step
    }

    fn read_title(&mut self, item: &Node) {
        let own = after_label(&item.text, &MANUAL).unwrap_or(&item.text);
        let leading = leading_spans(own).0.into_iter().filter(|span| paths::looks_like_path(span));
        self.files = PathSet::new(leading.map(str::to_owned));
        let inline = own.to_ascii_lowercase().find(&format!("verify: {OPEN}")).filter(|at| {
            own[..*at].matches(OPEN).count() == own[..*at].matches(super::markdown::CLOSE).count()
        });
        let (own, verify) = own.split_at(inline.unwrap_or(own.len()));
        let mut words = Vec::new();
        for (index, line) in own.lines().enumerate() {
            if index == 0 || !self.read_field(line, item, &[]) {
                words.push(line);
            }
        }
        for line in verify.lines() {
            self.read_field(line, item, &[]);
        }
        let title = words.join(" ");
        if let Some(order) = crate::regex!(r"\((?:선행|[Aa]fter) *: *([^)]*)\)").captures(&title)
        {
            self.read_after(&order[1], item.line);
        }
        self.title = display(title.trim_end_matches([' ', '—', '(', ';']));
    }

    /// False when the line is no field.
    fn read_field(&mut self, line: &str, node: &Node, following: &[&Node]) -> bool {
        if let Some(value) = after_label(line, &FILES) {
            let nested =
                following.iter().take_while(|next| value.is_empty() && next.depth > node.depth);
            let lists = std::iter::once(value).chain(nested.map(|next| next.text.as_str()));
            self.files = self.files.with(lists.flat_map(listed_paths));
        } else if let Some(value) = after_label(line, &AFTER) {
            self.read_after(value, node.line);
        } else if let Some(value) = after_label(line, &VERIFY) {
            self.read_verify(value, node, following.first().copied());
        } else if let Some(value) = after_label(line, &KIND) {
            self.kind = super::Kind::read(value);
            if self.kind.is_none() {
                self.unknown_kind = Some((node.line, display(value)));
            }
            return self.kind.is_some();
        } else {
            let label = line
                .split_once(':')
                .map(|(label, _)| label.trim().to_lowercase())
                .unwrap_or_default();
            let meant = ["verify", "files"]
                .into_iter()
                .find(|name| strsim::damerau_levenshtein(&label, name) == 1 && line.contains(OPEN));
            self.misspelt = self.misspelt.or(meant.map(|name| (node.line, name)));
            return false;
        }
        true
    }

    fn read_after(&mut self, value: &str, line: usize) {
        let value = text::fold(value);
        let words = value.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let named = words.filter(|word| !["none", "없음", "and", "step", "steps"].contains(word));
        let id = |word: &str| match word.trim_start_matches('s').parse::<usize>() {
            Ok(number) => format!("S{number}"),
            Err(_) => word.to_owned(),
        };
        if self.after_line.replace(line).is_none() {
            self.after.clear();
        }
        self.after.extend(named.map(id));
    }

    fn read_verify(&mut self, value: &str, node: &Node, next: Option<&Node>) {
        let mut commands = wording::forced(value);
        if value.is_empty()
            && let Some(Node { kind: Kind::Fence(language), text, .. }) = next
        {
            commands
                .extend(Command::fence(if language.is_empty() { "sh" } else { language }, text));
        }
        self.verify_line = node.line;
        if commands.is_empty() {
            self.prose_verify = Some(node.line);
        }
        self.verify = self.verify.take().into_iter().chain(commands).reduce(Command::and);
    }
}

/// Code spans where there are any, since prose may surround them; otherwise a list with commas.
fn listed_paths(value: &str) -> Vec<String> {
    if !value.contains(OPEN) {
        let names = value.split(',').map(str::trim).filter(|name| paths::looks_like_path(name));
        return names.map(str::to_owned).collect();
    }
    let outside_notes = crate::regex!(r"\x02 ?\([^)]*\)").replace_all(value, "\u{2}");
    spans(&outside_notes).map(str::to_owned).collect()
}
