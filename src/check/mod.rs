//! A command that work is judged by.

pub mod shell;
pub mod uses;

pub use shell::Command;

/// Who asks for a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A plan, a checklist or a flag.
    Work,
    /// `[verify] always`. It says nothing of this change in particular.
    Always,
    /// The project's tests, of which those that fail at the base too may go on failing.
    Suite,
}

/// One command that must pass, with what it means and where it was written.
#[derive(Clone, Debug)]
pub struct Check {
    /// `S1` for a step's verify, `C1` for a condition, or a checklist item's own.
    pub id: String,
    pub description: String,
    pub command: Command,
    /// Its line in plan.md; `None` for one that comes from a flag, a setting or a checklist.
    pub line: Option<usize>,
    /// One of the project's final checks, which run last.
    pub is_final: bool,
    /// It belongs to an earlier plan of a batch, which this work must not break.
    pub is_borrowed: bool,
    pub origin: Origin,
}

impl Check {
    /// A command that no plan holds, and that passes with exit 0.
    pub fn new(id: impl Into<String>, command: &str) -> Self {
        Self {
            id: id.into(),
            description: command.to_owned(),
            command: Command::line(command, 0),
            line: None,
            is_final: false,
            is_borrowed: false,
            origin: Origin::Work,
        }
    }

    /// The same check of the plan with this name, for a later plan to pass too.
    pub fn borrowed_from(self, plan: &str) -> Self {
        let id = format!("{plan}/{}", self.id);
        Self { id, line: None, is_borrowed: true, ..self }
    }
}
