//! `alfred foo` runs `alfred-foo` from PATH, as cargo does.

use std::ffi::OsString;

use crate::model::{Code, Error};
use crate::sys::process;

/// Returns only when it could not be run.
pub fn run(words: &[OsString]) -> Error {
    let name = words[0].to_string_lossy();
    if !name.contains('/')
        && let Some(program) = process::find_program(&format!("alfred-{name}"))
    {
        return process::replace_with(&program, &words[1..]);
    }
    let command = super::command();
    Error::new(Code::Usage, format!("there is no command '{name}', and no alfred-{name} on PATH"))
        .suggest(&name, command.get_subcommands().map(clap::Command::get_name))
        .hint("`alfred --help` lists the commands")
}
