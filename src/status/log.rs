//! Prompts, agents' output and verify output, as they were logged.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{Code, Error, Exit, Result, text};
use crate::sys::files;
use crate::workspace::Repo;

/// One logged prompt or output.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Log {
    pub step: String,
    /// prompt, agent or verify.
    pub kind: String,
    pub path: PathBuf,
    pub text: String,
}

/// The result of `alfred log`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Logs {
    /// Oldest first.
    pub logs: Vec<Log>,
    /// Whether one step was asked for, and is shown whole.
    #[serde(skip)]
    pub whole: bool,
}

fn step_and_kind(path: &Path) -> Option<(String, String)> {
    let name = files::name_of(path);
    let [_, step, kind, "log"] = name.split('.').collect::<Vec<_>>()[..] else { return None };
    Some((step.to_owned(), kind.to_owned()))
}

/// Without a plan, the one that was logged last.
pub fn log(repo: &Repo, plan: Option<&str>, step: Option<&str>) -> Result<Logs> {
    let dirs = match plan {
        Some(typed) => vec![repo.store.log_dir(&repo.plans.find(typed)?.key)],
        None => [&repo.store, &crate::workspace::worktree::store_outside(repo)]
            .map(|store| files::entries(&store.dir.join("logs")))
            .concat(),
    };
    let is_wanted = |path: &PathBuf| {
        step_and_kind(path).is_some_and(|(own, _)| {
            step.is_none_or(|step| own.eq_ignore_ascii_case(step) || own == format!("S{step}"))
        })
    };
    let lists = dirs
        .iter()
        .map(|dir| files::entries(dir).into_iter().filter(is_wanted).collect::<Vec<_>>());
    let paths =
        lists.max_by_key(|paths| paths.last().map(|path| files::name_of(path))).unwrap_or_default();
    if paths.is_empty() {
        return Err(no_log(&dirs, step));
    }
    let mut logs = Vec::new();
    for path in paths {
        // A run under way may have dropped an old log since the listing.
        let (Some((own, kind)), Some(content)) =
            (step_and_kind(&path), files::read(&path, 256 * files::MIB)?)
        else {
            continue;
        };
        let text = if step.is_some() { content } else { text::last_lines(&content, 12) };
        logs.push(Log { step: own, kind, text, path });
    }
    Ok(Logs { logs, whole: step.is_some() })
}

/// The end of each output that is logged for the plan with this key, with the time of its writing.
pub fn outputs(repo: &Repo, key: &str) -> Result<Vec<(jiff::Timestamp, Log)>> {
    let mut logs = Vec::new();
    for path in files::entries(&repo.store.log_dir(key)) {
        let written = files::metadata(&path)?.and_then(|file| file.modified().ok());
        if let Some((step, kind)) = step_and_kind(&path).filter(|(_, kind)| kind != "prompt")
            && let Some(time) = written.and_then(|time| time.try_into().ok())
            && let Some(content) = files::read(&path, 256 * files::MIB)?
        {
            let text = text::clip(&text::last_lines(&content, 60), 8000);
            logs.push((time, Log { step, kind, text, path }));
        }
    }
    Ok(logs)
}

fn no_log(dirs: &[PathBuf], step: Option<&str>) -> Error {
    let known: Vec<String> = dirs
        .iter()
        .flat_map(|dir| files::entries(dir))
        .filter_map(|path| Some(step_and_kind(&path)?.0))
        .collect();
    let error = Error::new(
        Code::Usage,
        format!("there is no log{}", step.map(|step| format!(" of '{step}'")).unwrap_or_default()),
    )
    .exit(Exit::Nothing);
    error.suggest(step.unwrap_or_default(), known.iter().map(String::as_str))
}
