//! The Python on PATH, as it describes itself.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use super::pool::user_checkout;
use crate::model::{Ctx, Result, text};
use crate::sys::files;
use crate::sys::process::{Job, find_program};
use crate::workspace::Repo;

/// What `interpreter.py` prints.
#[derive(Clone, Debug, Deserialize)]
pub struct Interpreter {
    /// What PATH leads to, which may be a version manager's shim.
    #[serde(skip)]
    pub program: PathBuf,
    pub executable: PathBuf,
    /// Such as `3.12`.
    pub version: String,
    /// Its directory under `lib`, such as `python3.12`.
    pub library: String,
    pub user_base: PathBuf,
    pub venv: Option<PathBuf>,
    pub editable_installs: Vec<EditableInstall>,
}

/// A Python package that is installed as a link to its source.
#[derive(Clone, Debug, Deserialize)]
pub struct EditableInstall {
    pub name: String,
    pub source: PathBuf,
    pub is_compiled: bool,
    pub in_venv: bool,
}

impl Interpreter {
    /// `None` when there is none, or the project has no Python package that could be installed.
    pub fn of(repo: &Repo, ctx: &Ctx) -> Result<Option<Self>> {
        repo.python.get_or_init(|| Self::ask(repo, ctx)).clone()
    }

    fn ask(repo: &Repo, ctx: &Ctx) -> Result<Option<Self>> {
        let listing = "ls-files --cached --others --exclude-standard -- :(glob)**/pyproject.toml :(glob)**/setup.py";
        let packages = repo.git.call(listing).line()?;
        let program = ["python", "python3"].into_iter().find_map(find_program);
        let (false, Some(program)) = (packages.is_empty(), program) else { return Ok(None) };
        let scratch = files::temp_dir()?;
        let script = scratch.path().join("interpreter.py");
        files::write_unsynced(&script, include_str!("interpreter.py"))?;
        let argv = [&program, &script].map(|path| path.to_string_lossy().into_owned()).into();
        let job = Job::new(argv, &user_checkout(repo)?, Duration::from_secs(60));
        let finished = Job { split_streams: true, ..job }.run(ctx)?;
        let answer = finished.stdout.lines().next_back().unwrap_or_default();
        let Ok(interpreter) = serde_json::from_str::<Self>(answer) else {
            let (name, said) = (files::name_of(&program), text::last_lines(&finished.stderr, 1));
            ctx.warn(format!("{name} could not list its editable installs: {said}"));
            return Ok(None);
        };
        Ok(Some(Self { program, ..interpreter }))
    }
}
