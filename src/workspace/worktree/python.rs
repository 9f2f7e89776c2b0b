//! Has Python import a worktree's own code, and install into a worktree's own environment.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::pool::{home_of, own_dir};
use super::redirect::{Redirect, active_venv, write_launcher};
use crate::model::{OrIo, Result};
use crate::sys::files;
use crate::workspace::{Repo, Tree};

/// Writes what [`super::environment`] points Python to, for a tree that has any Python in it.
pub fn prepare(repo: &Repo, tree: &Tree) -> Result<()> {
    let Some(own) = home_of(repo).map(own_dir) else { return Ok(()) };
    let (hook, layer) = (own.join("python"), own.join("venv"));
    if !tree.0.keys().any(|path| path.ends_with(b".py") || path.ends_with(b"pyproject.toml")) {
        return files::remove(&hook).and(files::remove(&layer));
    }
    let redirect = Redirect::to(repo)?;
    let dirs = [&redirect.root].into_iter().chain(&redirect.checkouts);
    let dirs: Vec<&[u8]> = dirs.map(|dir| dir.as_os_str().as_bytes()).collect();
    files::write_unsynced(&hook.join("checkouts"), dirs.join(&0))?;
    files::write_unsynced(&hook.join("sitecustomize.py"), include_str!("sitecustomize.py"))?;
    match active_venv() {
        // That is an agent's alfred, started in this very worktree.
        Some(venv) if venv == layer || venv.starts_with(repo.top()) => Ok(()),
        Some(venv) => layer_over(&venv, &layer, &hook),
        None => files::remove(&layer),
    }
}

/// Takes out what was installed into the worktree's layer.
pub fn forget_installs(repo: &Repo, tree: &Tree) -> Result<()> {
    home_of(repo).map_or(Ok(()), |home| files::remove(&own_dir(home).join("venv")))?;
    prepare(repo, tree)
}

/// Makes `layer`, inside the worktree, stand for one of the user's virtual environments.
pub fn layer_in_worktree(repo: &Repo, venv: &Path, layer: &Path) -> Result<()> {
    match home_of(repo).map(own_dir) {
        Some(own) => layer_over(venv, layer, &own.join("python")),
        None => Ok(()),
    }
}

/// Makes `layer` a virtual environment that sees all of the user's. Whatever a set-up or an agent
/// installs goes there, so `pip install -e .` cannot turn the user's environment to the worktree.
fn layer_over(venv: &Path, layer: &Path, hook: &Path) -> Result<()> {
    let settings = venv.join("pyvenv.cfg");
    let settings = std::fs::read(&settings).or_io("read", &settings)?;
    let origin = [venv.as_os_str().as_bytes(), b"\n", &settings].concat();
    if std::fs::read(layer.join("origin")).ok().as_ref() != Some(&origin) {
        files::remove(layer)?;
    }
    for theirs in site_packages(venv)? {
        let own = layer.join(theirs.strip_prefix(venv).unwrap_or(&theirs));
        // Bytes in hexadecimal mean the same in any locale that Python reads this line in.
        let literal = |dir: &Path| {
            let hex: String =
                dir.as_os_str().as_bytes().iter().map(|it| format!("{it:02x}")).collect();
            format!("os.fsdecode(bytes.fromhex('{hex}'))")
        };
        let line = format!(
            "import os, site, sys; site.addsitedir({}); sys.path.insert(0, {})\n",
            literal(&theirs),
            literal(hook)
        );
        // Last in order, so that the layer's own editable installs come before the user's.
        files::write_unsynced(&own.join("zz-alfred.pth"), line)?;
    }
    let python = layer.join("bin/python");
    for program in files::list(&venv.join("bin"))? {
        let own = layer.join("bin").join(files::name_of(&program));
        if own.exists() {
            continue;
        }
        if crate::regex!(r"^(?:python|pypy)[0-9.t]*$").is_match(&files::name_of(&program)) {
            files::link(&files::resolve(&program), &own)?;
        } else if is_python_script(&program) {
            write_launcher(&own, &[&python, &program])?;
        }
    }
    files::write_unsynced(&layer.join("pyvenv.cfg"), settings)?;
    files::write_unsynced(&layer.join("origin"), origin)
}

fn site_packages(venv: &Path) -> Result<Vec<PathBuf>> {
    let dirs = files::list(&venv.join("lib"))?.into_iter().map(|dir| dir.join("site-packages"));
    Ok(dirs.filter(|dir| dir.is_dir()).collect())
}

/// Its first line names the interpreter; its second does where that path is long or has a space.
fn is_python_script(program: &Path) -> bool {
    use std::io::Read;
    let mut start = Vec::new();
    let is_read = std::fs::File::open(program).and_then(|it| it.take(1024).read_to_end(&mut start));
    let names_python = |line: &[u8]| {
        (line.starts_with(b"#!") || line.starts_with(b"'''exec'")) && line.contains_str("python")
    };
    is_read.is_ok() && start.lines().take(2).any(names_python)
}
