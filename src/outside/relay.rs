//! `alfred try` under an agent that writes outside tests. No sandbox can start inside the agent's, so the
//! alfred that has started the agent runs the files. The two talk through files in the copy, which every
//! client's own sandbox allows.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::agent_copy::{AgentCopy, OWN};
use super::{Bench, TestFiles, Tried};
use crate::model::{Code, Ctx, Error, Result, text};
use crate::sys::files;

/// Names the root of the copy, for the `alfred try` that is started in it.
pub(super) const VARIABLE: &str = "ALFRED_COPY";
pub(super) const PAUSE: Duration = Duration::from_millis(30);
const REQUEST: &str = "request";
const REPLY: &str = "reply";

/// The files' paths in the project.
type Request = Vec<String>;
type Reply = Result<Tried, String>;

/// The copy that this process was started in by an agent, if it was.
pub fn copy_around() -> Option<PathBuf> {
    std::env::var_os(VARIABLE).map(PathBuf::from)
}

/// Has the alfred outside run these files of the copy at `root`.
pub fn ask(root: &Path, ctx: &Ctx, paths: &[PathBuf]) -> Result<Tried> {
    let inside = |path: &PathBuf| {
        let full = files::resolve(path);
        full.strip_prefix(root).unwrap_or(&full).to_string_lossy().into_owned()
    };
    let id = text::digest(format!("{} {}", std::process::id(), jiff::Timestamp::now()));
    let place = root.join(OWN).join(id);
    let request: Request = paths.iter().map(inside).collect();
    files::write_unsynced(&place.with_extension(REQUEST), serde_json::json!(request).to_string())?;
    loop {
        files::require_dir(root)?;
        // The reply is whole once the request has gone.
        if !place.with_extension(REQUEST).exists() {
            let json = files::read(&place.with_extension(REPLY), 64 * files::MIB)?;
            let reply: Reply = serde_json::from_str(&json.unwrap_or_default())
                .unwrap_or_else(|cause| Err(format!("the reply cannot be read: {cause}")));
            files::remove(&place.with_extension(REPLY))?;
            return reply.map_err(|why| Error::new(Code::BadInput, why));
        }
        ctx.sleep(PAUSE)?;
    }
}

/// Answers the requests that are waiting in a copy.
pub(super) fn answer(copy: &AgentCopy, bench: &mut Bench, shows_change: bool) -> Result<()> {
    let repo = copy.repo();
    let waiting = files::entries(&repo.root.join(OWN));
    for path in waiting.iter().filter(|it| it.extension().is_some_and(|end| end == REQUEST)) {
        let json = files::read(path, files::MIB).ok().flatten().unwrap_or_default();
        let request: Request = serde_json::from_str(&json).unwrap_or_default();
        let reply: Reply = run(copy, bench, &request, shows_change).map_err(|it| it.message);
        bench.terms.ctx.check()?;
        let (tree, own) = (repo.scratch_dir()?, Path::new(OWN).join(files::name_of(path)));
        tree.write(&own.with_extension(REPLY), serde_json::json!(reply).to_string())?;
        tree.remove(&own)?;
    }
    Ok(())
}

fn run(copy: &AgentCopy, bench: &mut Bench, paths: &[String], shows_change: bool) -> Result<Tried> {
    let files = TestFiles::new(copy.new_tests(bench.terms.work.repo)?);
    if let Some(path) = paths.iter().find(|it| !files.texts.contains_key(*it)) {
        let message = format!(
            "{path} is no new test file. alfred takes only files that you add, that are named and placed \
             like this project's tests, and that git does not ignore"
        );
        return Err(Error::new(Code::BadInput, message));
    }
    let mut compared = Vec::new();
    for file in files.runnable().into_iter().filter(|file| paths.iter().any(|it| it == file)) {
        compared.extend(bench.compare(&files, file, shows_change)?);
    }
    Ok(Tried::of(None, compared))
}
