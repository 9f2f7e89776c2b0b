//! Exit codes, and the one error type.

use std::{fmt, io, path::Path};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A result whose error is alfred's own, unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How a command ends. Ordered so that the worst of several outcomes is their maximum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    #[default]
    Passed,
    Nothing,
    Person,
    Failed,
    Usage,
    Signal(u8),
}

impl Exit {
    /// The number that the process exits with.
    pub fn code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::Usage => 2,
            Self::Nothing => 3,
            Self::Person => 4,
            Self::Signal(number) => 128 + number,
        }
    }

    /// `Passed` or `Failed`.
    pub fn passed_if(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
    }
}

/// Why alfred could not do the job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Usage,
    Io,
    Git,
    Config,
    State,
    Busy,
    DirtyTree,
    BadInput,
    BadPlan,
    UnknownPlan,
    NoBase,
    Setup,
    Agent,
    Remote,
    NoPlan,
    NoChecklist,
    DamagedChecklist,
    ContractChanged,
    NotValidated,
    StepFailed,
    ProofFailed,
    BaseMoved,
    CommitRefused,
    Budget,
    NeedsPerson,
    Approval,
    Cancelled,
    Conflict,
    Question,
    Quota,
    Login,
    Interrupted,
}

impl Code {
    fn exit(self) -> Exit {
        use Code::*;
        match self {
            NoPlan | NoChecklist => Exit::Nothing,
            DamagedChecklist | ContractChanged | NotValidated | StepFailed | ProofFailed
            | BaseMoved | CommitRefused | Budget => Exit::Failed,
            NeedsPerson | Approval | Cancelled | Conflict | Question | Quota | Login => {
                Exit::Person
            }
            _ => Exit::Usage,
        }
    }
}

/// A refusal: its cause, and what to run next.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub hint: Option<String>,
    /// The one command that leads on, where there is one.
    #[serde(skip)]
    pub next: Option<String>,
    #[serde(skip)]
    pub exit: Exit,
}

impl Error {
    /// An error with the exit code that belongs to `code`.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None, next: None, exit: code.exit() }
    }

    /// The error for a signal that stopped alfred.
    pub fn interrupted(signal: u8) -> Self {
        Self::new(Code::Interrupted, format!("interrupted by signal {signal}"))
            .exit(Exit::Signal(signal))
    }

    /// Adds a line to the hint.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(match self.hint {
            Some(earlier) => format!("{earlier}\n{}", hint.into()),
            None => hint.into(),
        });
        self
    }

    /// Gives it another exit code than its kind's.
    pub fn exit(self, exit: Exit) -> Self {
        Self { exit, ..self }
    }

    /// Names the command that leads on, for `status` to show.
    pub fn next(self, command: String) -> Self {
        Self { next: Some(command), ..self }
    }

    /// Adds "did you mean" when one of `known` is close to what was typed.
    pub fn suggest<'a>(self, typed: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match super::text::closest(typed, known) {
            Some(name) => self.hint(format!("did you mean '{name}'?")),
            None => self,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Codex keeps `.git` read-only for commands, and not for servers.
pub const IN_A_SANDBOX: &str = "If a sandbox keeps alfred from writing, call its MCP tools, which run outside it: prove, try, checklist_init, checklist_complete, validate.";

/// Names the action and the file in an I/O error.
pub trait OrIo<T> {
    fn or_io(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> OrIo<T> for io::Result<T> {
    fn or_io(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| {
            let path = path.as_ref();
            let error =
                Error::new(Code::Io, format!("cannot {action} {}: {cause}", path.display()));
            let is_barred = matches!(
                cause.kind(),
                io::ErrorKind::ReadOnlyFilesystem | io::ErrorKind::PermissionDenied
            );
            let is_state = path.iter().any(|name| name == ".git" || name == "alfred-worktrees");
            if is_barred && is_state { error.hint(IN_A_SANDBOX) } else { error }
        })
    }
}
