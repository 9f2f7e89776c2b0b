//! Lends a worktree the dependencies that the user has installed, where no `[dev] setup` says how
//! to install them. Nothing that runs in the worktree can write to the user's own.

use std::path::Path;
use std::time::Duration;

use super::python;
use super::redirect::{BORROWED, venv_of};
use crate::model::{Code, Ctx, Error, OrIo, Result, text};
use crate::sys::files;
use crate::sys::git::path_of;
use crate::sys::process::Job;
use crate::workspace::{Repo, Tree};

const VERSION_FILES: [&str; 3] = ["_version.py", "version.py", "__version__.py"];
/// The files in `node_modules` that npm, pnpm and yarn rewrite with each install.
const INSTALL_RECORDS: [&str; 4] =
    [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"];

/// Gives the worktree the user's `.venv`, each `node_modules` and Composer's `vendor`, and the
/// version files that an install of a Python package writes into its source.
pub fn dependencies(repo: &Repo, ctx: &Ctx, user: &Path, tree: &Tree) -> Result<()> {
    for (manifest, installed) in [("package.json", "node_modules"), ("composer.json", "vendor")] {
        for path in tree.0.keys().map(|path| path_of(path)).filter(|it| it.ends_with(manifest)) {
            let packages = path.with_file_name(installed);
            copy_packages(ctx, &user.join(&packages), &repo.root.join(&packages))?;
        }
    }
    for package in tree.0.keys().map(|path| path_of(path)).filter(|it| it.ends_with("__init__.py"))
    {
        for file in VERSION_FILES.map(|name| package.with_file_name(name)) {
            let is_ignored = || repo.git.call("check-ignore -q --").arg(&file).succeeds();
            if user.join(&file).is_file() && is_ignored() {
                files::copy_with_time(&user.join(&file), &repo.root.join(&file))?;
            }
        }
    }
    let venv = venv_of(repo)?;
    let (theirs, own) = (user.join(&venv), repo.root.join(&venv));
    if theirs.join("pyvenv.cfg").exists() && (own.join(BORROWED).exists() || !own.exists()) {
        python::layer_in_worktree(repo, &theirs, &own)?;
        files::write_unsynced(&own.join(".gitignore"), "*\n")?;
        files::write_unsynced(&own.join(BORROWED), "")?;
    } else if own.join(BORROWED).exists() {
        files::remove(&own)?;
    }
    Ok(())
}

/// A copy, since runners keep their caches in there, and Composer finds the project's code from
/// where it really lies. It is made again only after an install.
fn copy_packages(ctx: &Ctx, theirs: &Path, own: &Path) -> Result<()> {
    let is_part_of_the_tree = files::metadata(own)?.is_some() && !own.join(BORROWED).exists();
    if !theirs.is_dir() || is_part_of_the_tree {
        return Ok(());
    }
    let state = state_of(theirs)?;
    if files::read(&own.join(BORROWED), files::MIB)?.as_ref() == Some(&state) {
        return Ok(());
    }
    files::remove(own)?;
    // With the stamp there and not yet right, a copy that is cut short is made again.
    files::write_unsynced(&own.join(BORROWED), "")?;
    let argv = ["cp", "-RPp", "--", ".", &own.to_string_lossy()].map(str::to_owned).into();
    let copied = Job::new(argv, theirs, Duration::from_secs(3600)).run(ctx)?;
    if copied.exit != Some(0) {
        let said = text::last_lines(&copied.stdout, 3);
        return Err(Error::new(Code::Setup, format!("cannot copy {}: {said}", theirs.display()))
            .hint("have `setup` under [dev] install the dependencies in worktrees"));
    }
    files::write_unsynced(&own.join(BORROWED), state)
}

/// Differs after an install. Directories such as `.cache` change with every run, and are left out.
fn state_of(modules: &Path) -> Result<String> {
    let mut described = String::new();
    for entry in files::list(modules)? {
        let name = files::name_of(&entry);
        if !name.starts_with('.') || INSTALL_RECORDS.contains(&name.as_str()) {
            let time = entry.symlink_metadata().and_then(|it| it.modified());
            described += &format!("{name} {:?}\n", time.or_io("read", &entry)?);
        }
    }
    Ok(text::digest(described))
}
