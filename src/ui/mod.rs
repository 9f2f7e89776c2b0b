//! The only code that prints or prompts. Text, `--json` and CI formats render the same values.

pub mod ci;
mod fit;
pub mod graph;
mod heartbeat;
pub mod html;
pub mod json;
mod page;
pub mod schema;
mod terminal;
mod text;

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

pub use page::Page;

use self::terminal::Terminal;
use crate::model::{Ctx, Error, Exit, Result};
use crate::sys::signals;

/// The result of an operation.
pub trait Report: Serialize + JsonSchema {
    fn write(&self, page: &mut Page);

    fn exit(&self) -> Exit {
        Exit::Passed
    }

    /// What stopped the operation, when there is a result to show all the same.
    fn error(&self) -> Option<Error> {
        None
    }
}

/// The global flags that shape output.
#[derive(Clone, Copy, Default)]
pub struct Style {
    pub json: bool,
    pub quiet: bool,
    pub verbose: bool,
}

/// Where results, errors and progress go.
pub struct Ui {
    style: Style,
    terminal: Arc<Terminal>,
}

impl Ui {
    /// The output for these flags.
    pub fn new(style: Style, color: clap::ColorChoice) -> Self {
        match color {
            clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
            clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
            clap::ColorChoice::Auto => {}
        }
        Self { style, terminal: Arc::new(Terminal::new(style)) }
    }

    /// A context whose events and questions go to this terminal.
    pub fn ctx(&self) -> Ctx {
        Ctx::new(self.terminal.clone(), signals::flag())
    }

    /// From now on every event is also a line of JSON in this file.
    pub fn record_events(&self, path: &Path) -> Result<()> {
        self.terminal.record_events(path)
    }

    /// For a command whose result lists each check anyway.
    pub fn hide_finished_checks(&self) {
        self.terminal.hide_finished_checks();
    }

    /// Prints a result, and returns its exit code.
    pub fn report(&self, report: &impl Report) -> Exit {
        self.terminal.clear();
        if self.style.json {
            print(&json::render(&json::result(report)));
        } else if !self.style.quiet || report.exit() != Exit::Passed {
            let mut page = Page::new(self.style.verbose);
            report.write(&mut page);
            let text = page.finish();
            if !text.is_empty() {
                self.terminal.end_progress();
            }
            print(&fit::to_terminal(&console::Term::stdout(), text));
        }
        if let Some(error) = report.error() {
            self.terminal.error(&error);
        }
        report.exit()
    }

    /// Shows something on the way to a result, on stderr.
    pub fn preview(&self, report: &impl Report) {
        if !self.style.json
            && (!self.style.quiet || crate::model::Frontend::can_ask(&*self.terminal))
        {
            let mut page = Page::new(self.style.verbose);
            page.say("");
            report.write(&mut page);
            page.gap();
            self.terminal.show(page);
        }
    }

    /// Prints an error, and returns its exit code.
    pub fn fail(&self, error: &Error) -> Exit {
        self.terminal.clear();
        if self.style.json {
            print(&json::render(&json::failure(error)));
        }
        self.terminal.error(error);
        error.exit
    }

    /// Text that is the whole result, such as a script; under `--json` it is a field.
    pub fn verbatim(&self, field: &str, text: &str) -> Exit {
        print(&if self.style.json {
            json::render(&serde_json::json!({"schema": json::SCHEMA, "ok": true, field: text}))
        } else {
            text.to_owned()
        });
        Exit::Passed
    }

    /// Whether `--json` was given.
    pub fn is_json(&self) -> bool {
        self.style.json
    }
}

/// A result as text without colours, for another program.
pub fn plain_text(report: &impl Report) -> String {
    let mut page = Page::new(false);
    report.write(&mut page);
    console::strip_ansi_codes(&page.finish()).into_owned()
}

/// To stdout. A closed pipe ends alfred as it ends git; a result that cannot be written is no pass.
pub fn print(text: &str) {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => {
            signals::die_of_closed_pipe()
        }
        Err(cause) => {
            eprint(&format!("error: cannot write the result: {cause}\n"));
            std::process::exit(Exit::Usage.code().into());
        }
        Ok(()) => {}
    }
}

/// To stderr.
pub fn eprint(text: &str) {
    // Progress that nobody reads is no reason to stop the work.
    let _ = anstream::stderr().lock().write_all(text.as_bytes());
}
