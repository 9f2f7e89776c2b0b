//! Turns other tools' plans into alfred's. It invents no command, and says what it leaves out.

mod checks;
mod commands;
mod document;
mod format;
mod gsd;
mod outline;
mod ralph;
mod sections;
mod ticked;
mod todos;

use std::path::Path;

pub use format::{Format, detect};

use self::document::Document;
use super::markdown::{self, Node};
use super::template::{Draft, Size};
use crate::model::{Code, Error, Result, text};
use crate::regex;

const MANY_MANUAL: usize = 5;

/// A converted plan, and what could not be carried over.
#[derive(Debug, Default)]
pub struct Import {
    pub draft: Draft,
    pub left_out: Vec<String>,
    /// Where the reading is a guess.
    pub doubts: Vec<String>,
    /// What the source says must be true, and has no command for.
    criteria: Vec<String>,
    /// The project's directory, by which commands may name its files.
    root: String,
}

/// Converts a file of this format, for the project at `root`.
pub fn import(path: &Path, text: &str, format: Format, root: &Path) -> Result<Import> {
    let text = document::with_line_feeds(text);
    let mut import = Import { root: root.to_string_lossy().into_owned(), ..Import::default() };
    let refuse = |why: String| {
        Error::new(Code::BadInput, format!("{} {why}", path.display()))
            .hint("name its format with --from, or have an agent convert it: --agent claude")
    };
    match format {
        Format::Ralph => ralph::read(&text, &mut import)
            .map_err(|cause| refuse(format!("is no prd.json: {cause}")))?,
        Format::TaskMaster => todos::read_task_master(&text, &mut import)
            .map_err(|cause| refuse(format!("is no tasks.json: {cause}")))?,
        Format::Cursor => todos::read_cursor(&Document::new(&text), &mut import)
            .map_err(|cause| refuse(format!("has front matter that is not valid: {cause}")))?,
        Format::Gsd => gsd::read(&text, &mut import),
        Format::Superpowers | Format::Ralphex => sections::read(&Document::new(&text), &mut import),
        Format::SpecKit | Format::Openspec | Format::Kiro => {
            ticked::read(&Document::new(&text), format, &mut import)
        }
        _ => outline::read(&Document::new(&text), format, &mut import),
    }
    if import.draft.steps.is_empty() {
        return Err(refuse(format!("holds no task as {} writes them", text::wire_name(&format))));
    }
    if import.draft.title.trim().is_empty() {
        import.draft.title = name_of(path).unwrap_or_else(|| import.draft.steps[0].title.clone());
    }
    import.finish();
    Ok(import)
}

/// `tasks.md` says nothing, so its directory names the plan. Standard input has no name.
fn name_of(path: &Path) -> Option<String> {
    let path = crate::sys::files::resolve(Some(path).filter(|path| *path != "-")?);
    let says_nothing = |name: &&str| ["tasks", "prd", "plan", ".taskmaster"].contains(name);
    let mut names = path.ancestors().filter_map(|it| it.file_stem()?.to_str());
    let name = names.find(|name| !says_nothing(name))?;
    Some(regex!(r"^[0-9][0-9-]*-").replace(name, "").replace(['-', '_'], " "))
}

fn drop_repeats(list: &mut Vec<String>) {
    let mut seen = std::collections::HashSet::new();
    list.retain(|entry| seen.insert(entry.clone()));
}

impl Import {
    fn finish(&mut self) {
        let draft = &mut self.draft;
        draft.size = match draft.steps.len() {
            ..=3 => Size::Small,
            4..=8 => Size::Medium,
            _ => Size::Large,
        };
        for step in &mut draft.steps {
            drop_repeats(&mut step.files);
            drop_repeats(&mut step.verify);
        }
        // What proves a step must still hold when all of them are done.
        if draft.commands.is_empty() {
            draft.commands = draft.steps.iter().flat_map(|step| step.verify.clone()).collect();
        }
        for list in [&mut draft.commands, &mut draft.manual, &mut self.left_out, &mut self.criteria]
        {
            drop_repeats(list);
        }
        if draft.manual.len() > MANY_MANUAL {
            let count = draft.manual.len();
            self.doubts.push(format!("{count} conditions will wait for a person's word; take out those that nobody will check"));
        }
        let criteria: String = self.criteria.iter().map(|it| format!("- {it}\n")).collect();
        draft.requirements = format!("{criteria}\n{}", draft.requirements);
    }

    /// Adds quoted text to the requirements, where the agent reads it.
    fn add_background(&mut self, quoted: &str) {
        self.draft.requirements += &format!("{quoted}\n\n");
    }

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
