//! Has Python import a worktree's own code, and install into a worktree's own environment.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::interpreter::Interpreter;
use super::pool::{home_of, own_dir};
use super::redirect::{Redirect, STANDS_FOR, active_venv, launcher};
use crate::model::{Ctx, OrIo, Result, text};
use crate::sys::files;
use crate::sys::scratch_dir::ScratchDir;
use crate::workspace::{Repo, Tree};

/// Writes what [`super::environment`] points Python to, for a tree that has any Python in it.
pub fn prepare(repo: &Repo, ctx: &Ctx, tree: &Tree) -> Result<()> {
    let Some(own) = home_of(repo).map(own_dir) else { return Ok(()) };
    let (hook, path) = (own.join("python"), own.join("venv"));
    if !tree.0.keys().any(|path| path.ends_with(b".py") || path.ends_with(b"pyproject.toml")) {
        return files::remove(&hook).and(files::remove(&path));
    }
    write_hook(&Redirect::to(repo)?, &hook)?;
    let layer = Layer { dir: ScratchDir::open(&own)?.starting_at("venv"), path, hook };
    match active_venv() {
        // That is an agent's alfred, started in this very worktree.
        Some(venv) if venv == layer.path || venv.starts_with(repo.top()) => Ok(()),
        Some(venv) => layer.over_venv(&venv),
        None => match Interpreter::of(repo, ctx)? {
            Some(python) => layer.over_interpreter(&python),
            None => files::remove(&layer.path),
        },
    }
}

/// Writes the module that redirects imports, for PYTHONPATH to lead to.
pub fn write_hook(redirect: &Redirect, hook: &Path) -> Result<()> {
    let dirs = [&redirect.root].into_iter().chain(&redirect.checkouts);
    let dirs: Vec<&[u8]> = dirs.map(|dir| dir.as_os_str().as_bytes()).collect();
    files::write_unsynced(&hook.join("checkouts"), dirs.join(&0))?;
    files::write_unsynced(&hook.join("sitecustomize.py"), include_str!("sitecustomize.py"))
}

/// Takes out what was installed into the worktree's layer.
pub fn forget_installs(repo: &Repo, ctx: &Ctx, tree: &Tree) -> Result<()> {
    home_of(repo).map_or(Ok(()), |home| files::remove(&own_dir(home).join("venv")))?;
    prepare(repo, ctx, tree)
}

/// Makes `place`, a path of the project's, stand for one of the user's virtual environments.
pub fn layer_in_worktree(repo: &Repo, venv: &Path, place: &Path) -> Result<()> {
    let Some(own) = home_of(repo).map(own_dir) else { return Ok(()) };
    let dir = repo.scratch_dir()?.starting_at(Path::new(repo.git.prefix.as_str()).join(place));
    Layer { dir, path: repo.root.join(place), hook: own.join("python") }.over_venv(venv)
}

/// A virtual environment that sees all of the user's packages. Whatever a set-up or an agent
/// installs goes there, so `pip install -e .` cannot turn the user's Python to the worktree.
struct Layer {
    dir: ScratchDir,
    path: PathBuf,
    hook: PathBuf,
}

impl Layer {
    fn over_venv(&self, venv: &Path) -> Result<()> {
        let settings = venv.join("pyvenv.cfg");
        let settings = std::fs::read(&settings).or_io("read", &settings)?;
        self.start(venv, &settings)?;
        let python = self.path.join("bin/python");
        for program in files::list(&venv.join("bin"))? {
            let own = Path::new("bin").join(files::name_of(&program));
            if self.path.join(&own).exists() {
                continue;
            }
            if is_python(&program) {
                self.dir.link(&files::resolve(&program), &own)?;
            } else if is_python_script(&program) {
                self.dir.write_program(&own, launcher(&[&python, &program]))?;
            } else if program.is_file()
                && !files::name_of(&program).to_lowercase().contains("activate")
            {
                self.dir.write_program(&own, launcher(&[&program]))?;
            }
        }
        Ok(())
    }

    /// For conda, pyenv or the system's Python. The layer is also the user site, so a program such
    /// as `pytest`, which starts that Python itself, sees what was installed into it.
    fn over_interpreter(&self, python: &Interpreter) -> Result<()> {
        let on_path = python.program.parent().unwrap_or(&python.program);
        if let Some(venv) = &python.venv {
            self.over_venv(venv)?;
        } else {
            let home = python.executable.parent().unwrap_or(&python.executable).display();
            let settings = format!("home = {home}\ninclude-system-site-packages = true\n");
            let site = Path::new("lib").join(&python.library).join("site-packages");
            let version = format!("{settings}version_info = {}\n", python.version);
            self.start(&python.user_base, version.as_bytes())?;
            self.dir.create_dir(&site)?;
            let own = self.path.join("bin/python3");
            for suffix in ["", "3", &python.version] {
                let [name, pip] = ["python", "pip"].map(|it| format!("{it}{suffix}"));
                if suffix == "3" || on_path.join(&name).exists() {
                    self.dir.link(&python.executable, &Path::new("bin").join(name))?;
                }
                if on_path.join(&pip).exists() {
                    let script = launcher(&[&own, "-m".as_ref(), "pip".as_ref()]);
                    self.dir.write_program(&Path::new("bin").join(pip), script)?;
                }
            }
        }
        self.dir.write(STANDS_FOR.as_ref(), on_path.as_os_str().as_bytes())
    }

    /// Has it see the packages under `prefix`. It is emptied if it was made for another Python.
    fn start(&self, prefix: &Path, settings: &[u8]) -> Result<()> {
        let origin = [prefix.as_os_str().as_bytes(), b"\n", settings].concat();
        if std::fs::read(self.path.join("origin")).ok().as_ref() != Some(&origin) {
            self.dir.remove("".as_ref())?;
        }
        self.dir.remove(STANDS_FOR.as_ref())?;
        for theirs in site_packages(prefix)? {
            // Bytes in hexadecimal mean the same in any locale that Python reads this line in.
            let literal = |dir: &Path| {
                let hex: String =
                    dir.as_os_str().as_bytes().iter().map(|it| format!("{it:02x}")).collect();
                format!("os.fsdecode(bytes.fromhex('{hex}'))")
            };
            let line = format!(
                "import os, site, sys; site.addsitedir({}); sys.path.insert(0, {})\n",
                literal(&theirs),
                literal(&self.hook)
            );
            // Last in order, so that the layer's own editable installs come before the user's.
            let own = theirs.strip_prefix(prefix).unwrap_or(&theirs).join("zz-alfred.pth");
            self.dir.write(&own, line)?;
        }
        // A command may source it, and without it Pipenv sees no environment.
        let own = text::shell_word(&self.path.to_string_lossy());
        let activate =
            format!("export VIRTUAL_ENV={own}\nexport PATH=\"$VIRTUAL_ENV/bin:$PATH\"\n");
        self.dir.write("bin/activate".as_ref(), activate)?;
        self.dir.write("pyvenv.cfg".as_ref(), settings)?;
        self.dir.write("origin".as_ref(), origin)
    }
}

fn is_python(program: &Path) -> bool {
    crate::regex!(r"^(?:python|pypy)[0-9.t]*$").is_match(&files::name_of(program))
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
