//! Writes new plans.

use std::fmt::Write;

use super::{Catalog, Lang, PlanRef, Section};
use crate::model::Kind;
use crate::model::text::{self, code_span, fenced, one_line};
use crate::model::{OrIo, Result};

const SLUG_CHARS: usize = 48;

/// How large a piece of work is.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Size {
    Small,
    #[default]
    Medium,
    Large,
}

/// A plan that is yet to be written.
#[derive(Debug, Default)]
pub struct Draft {
    pub title: String,
    pub size: Size,
    pub kind: Option<Kind>,
    pub lang: Lang,
    /// Markdown. The title stands in when it is empty.
    pub requirements: String,
    pub steps: Vec<DraftStep>,
    pub commands: Vec<String>,
    pub manual: Vec<String>,
}

/// One step of a draft.
#[derive(Debug, Default)]
pub struct DraftStep {
    /// One line of Markdown.
    pub title: String,
    pub files: Vec<String>,
    /// Step numbers; `None` follows the step before.
    pub after: Option<Vec<usize>>,
    pub verify: Vec<String>,
    /// Markdown. It is quoted, so that nothing in it is read as a field or a step.
    pub details: String,
}

impl Draft {
    /// The text of its plan.md.
    pub fn render(&self) -> String {
        let title = one_line(&self.title);
        let heading = |section: Section| format!("\n## {}\n\n", section.heading(self.lang));
        let (today, size) = (crate::store::today(), text::wire_name(&self.size));
        // A JSON string is a YAML string.
        let quoted = serde_json::json!(title);
        let kind = self.kind.map(|kind| format!("kind: {kind}\n")).unwrap_or_default();
        let mut plan = format!(
            "---\ntitle: {quoted}\nstatus: planning\ncreated: {today}\nsize: {size}\n{kind}---\n"
        );
        let stated = self.requirements.trim();
        let requirements = if stated.is_empty() {
            format!("- {}", text::markdown_text(&title))
        } else {
            stated.into()
        };
        let _ = writeln!(plan, "{}{requirements}", heading(Section::Requirements));
        let _ =
            write!(plan, "{}\n{}", heading(Section::Decisions).trim_end(), heading(Section::Steps));
        if self.steps.is_empty() {
            plan += self.lang.pick(
                "<!-- 1. `src/a.rs` — what changes\n        - verify: `a command that proves it` -->\n",
                "<!-- 1. `src/a.rs` — 바꿀 내용\n        - verify: `확인하는 명령` -->\n",
            );
        }
        for (index, step) in self.steps.iter().enumerate() {
            plan += &step.render(index + 1);
        }
        plan + &heading(Section::Conditions) + &self.render_conditions()
    }

    fn render_conditions(&self) -> String {
        let mut list: String = self.commands.iter().map(|command| condition(command)).collect();
        if list.is_empty() {
            list += self.lang.pick(
                "<!-- - `a command that fails until the work is done` (exit 0) -->\n",
                "<!-- - `작업이 끝나야 통과하는 명령` (exit 0) -->\n",
            );
        }
        list.extend(self.manual.iter().map(|words| format!("- manual: {}\n", one_line(words))));
        list
    }
}

/// Written so that it is read back as this very command.
fn condition(typed: &str) -> String {
    let typed = typed.trim();
    if typed.contains('\n') {
        return format!("\n{}\n", fenced("sh", typed));
    }
    let is_written_out =
        typed.starts_with('`') || super::markdown::after_label(typed, &["manual", "run"]).is_some();
    if is_written_out {
        format!("- {typed}\n")
    } else if super::wording::is_shaped(typed, true) {
        format!("- {} (exit 0)\n", code_span(typed))
    } else {
        format!("- run: {}\n", code_span(typed))
    }
}

impl DraftStep {
    fn render(&self, number: usize) -> String {
        let marker = format!("{number}. ");
        let mut fields = String::new();
        if !self.files.is_empty() {
            let spans: Vec<String> = self.files.iter().map(|file| code_span(file)).collect();
            let _ = writeln!(fields, "- files: {}", spans.join(", "));
        }
        if let Some(after) = &self.after {
            let numbers: Vec<String> = after.iter().map(usize::to_string).collect();
            let _ = writeln!(
                fields,
                "- after: {}",
                if after.is_empty() { "none".into() } else { numbers.join(", ") }
            );
        }
        for command in &self.verify {
            let _ = if command.contains('\n') {
                writeln!(fields, "- verify:\n{}", text::indent(&fenced("sh", command), "  "))
            } else {
                writeln!(fields, "- verify: {}", code_span(command))
            };
        }
        if !self.details.trim().is_empty() {
            let _ = writeln!(
                fields,
                "\n{}\n",
                text::indent(&text::printable(self.details.trim()), "> ")
            );
        }
        let indented = text::indent(&fields, &" ".repeat(marker.len()));
        let lines = indented.lines().map(|line| format!("{}\n", line.trim_end()));
        format!("{marker}{}\n{}", one_line(&self.title), lines.collect::<String>())
    }
}

/// The first words of a title, as part of a name.
pub fn slug(title: &str) -> String {
    let folded = text::fold(title);
    let words = folded.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug: String =
        words.collect::<Vec<_>>().join("-").chars().take(SLUG_CHARS + 1).collect();
    if slug.chars().count() > SLUG_CHARS {
        slug.truncate(slug.rfind('-').unwrap_or(slug.len()));
    }
    Some(slug.trim_end_matches('-')).filter(|slug| !slug.is_empty()).unwrap_or("plan").to_owned()
}

impl Catalog {
    /// The names that a new plan may get, best first.
    pub fn places_for(&self, title: &str) -> impl Iterator<Item = PlanRef> {
        let name = format!("{}-{}", crate::store::today(), slug(title));
        let names = std::iter::once(name.clone())
            .chain((2..).map(move |number| format!("{name}-{number}")));
        names.map(|name| self.at(self.dir.join(name))).filter(|place| !place.dir.exists())
    }

    /// Makes the directory of a new plan. Of two callers at once, each gets its own.
    pub fn claim(&self, title: &str) -> Result<PlanRef> {
        std::fs::create_dir_all(&self.dir).or_io("create", &self.dir)?;
        let mut places = self.places_for(title);
        loop {
            let place = places.next().unwrap_or_default();
            match std::fs::create_dir(&place.dir) {
                Err(cause) if cause.kind() == std::io::ErrorKind::AlreadyExists => {}
                made => return made.or_io("create", &place.dir).map(|()| place),
            }
        }
    }
}
