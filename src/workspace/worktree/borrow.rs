//! Lends a worktree the dependencies that the user has installed, where no `[dev] setup` says how
//! to install them. Nothing that runs in the worktree can write to the user's own.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::caches;
use super::pool::{Notes, home_of};
use super::python;
use super::redirect::{BORROWED, active_venv, venv_of};
use crate::model::{Ctx, Result, text};
use crate::sys::files;
use crate::sys::git::path_of;
use crate::sys::listing::{self, Listing, Visit};
use crate::sys::process::Job;
use crate::workspace::{Repo, Tree};

const VERSION_FILES: [&str; 3] = ["_version.py", "version.py", "__version__.py"];

/// Gives the worktree the user's Python environment, each `node_modules` and Composer's `vendor`, and the
/// version files that an install of a Python package writes into its source.
pub fn dependencies(repo: &Repo, ctx: &Ctx, user: &Path, tree: &Tree) -> Result<()> {
    for (manifest, installed) in [("package.json", "node_modules"), ("composer.json", "vendor")] {
        for path in tree.0.keys().map(|path| path_of(path)).filter(|it| it.ends_with(manifest)) {
            let packages = path.with_file_name(installed);
            if !is_provided(repo, tree, &packages)? {
                copy_packages(repo, ctx, user, &packages)?;
            }
        }
    }
    for package in tree.0.keys().map(|path| path_of(path)).filter(|it| it.ends_with("__init__.py"))
    {
        for file in VERSION_FILES.map(|name| package.with_file_name(name)) {
            let is_ignored = || repo.git.call("check-ignore -q --").arg(&file).succeeds();
            if user.join(&file).is_file() && is_ignored() {
                repo.scratch_dir()?.copy_with_time(&user.join(&file), &file)?;
            }
        }
    }
    let venv = venv_of(repo)?;
    let (mut theirs, own) = (user.join(&venv), repo.root.join(&venv));
    // Pipenv's `.venv` may be a file, which only says where the environment is.
    if !theirs.join("pyvenv.cfg").exists() && active_venv().is_none() {
        theirs = managed_environment(ctx, user)?.unwrap_or(theirs);
    }
    if theirs.join("pyvenv.cfg").exists() && (own.join(BORROWED).exists() || !own.exists()) {
        python::layer_in_worktree(repo, &theirs, &venv)?;
        repo.scratch_dir()?.write(&venv.join(".gitignore"), "*\n")?;
        repo.scratch_dir()?.write(&venv.join(BORROWED), "")?;
    } else if own.join(BORROWED).exists() {
        repo.scratch_dir()?.remove(&venv)?;
    }
    Ok(())
}

/// Poetry and Pipenv keep an environment outside the checkout, under a name that they make from its
/// path. For a worktree they would make an empty one. Git may ignore their lock file.
fn managed_environment(ctx: &Ctx, user: &Path) -> Result<Option<PathBuf>> {
    let questions = [("poetry.lock", "poetry env info --path"), ("Pipfile.lock", "pipenv --venv")];
    let Some((_, question)) = questions.into_iter().find(|it| user.join(it.0).exists()) else {
        return Ok(None);
    };
    let answer = Job::shell(question, user, Duration::from_secs(30)).run_watched(ctx, None)?.stdout;
    Ok(answer
        .lines()
        .map(PathBuf::from)
        .find(|it| it.is_absolute() && it.join("pyvenv.cfg").exists()))
}

/// Whether an install writes a Python package's version into a file of this name.
pub fn is_version_file(path: &Path) -> bool {
    VERSION_FILES.iter().any(|name| path.ends_with(name))
}

/// Whether the tree, `.worktreeinclude` or a hook gives the worktree this directory of packages.
fn is_provided(repo: &Repo, tree: &Tree, packages: &Path) -> Result<bool> {
    let own = repo.root.join(packages);
    let included = home_of(repo).map(Notes::read).transpose()?.unwrap_or_default().included;
    let mut given = tree.0.keys().map(|it| path_of(it)).chain(included.iter().map(Path::new));
    let mut records = caches::INSTALL_RECORDS.iter().map(|it| own.with_file_name(it));
    Ok(own.is_symlink()
        || given.any(|path| path.starts_with(packages))
        || (!own.join(BORROWED).exists() && records.any(|it| it.starts_with(&own) && it.exists())))
}

/// A copy, since runners keep their caches in there, and Composer finds the project's code from
/// where it really lies. It follows every edit to the user's, and rewrites only what differs.
fn copy_packages(repo: &Repo, ctx: &Ctx, user: &Path, packages: &Path) -> Result<()> {
    let (theirs, own) = (user.join(packages), repo.root.join(packages));
    if !theirs.is_dir() {
        let is_borrowed = own.join(BORROWED).exists();
        return if is_borrowed { repo.scratch_dir()?.remove(packages) } else { Ok(()) };
    }
    let wanted = contents(&theirs)?;
    let state = text::quick_hash(&wanted).to_string();
    if files::read(&own.join(BORROWED), files::MIB)?.as_ref() == Some(&state) {
        return Ok(());
    }
    let to = repo.scratch_dir()?.starting_at(Path::new(repo.git.prefix.as_str()).join(packages));
    // With the stamp there and not yet right, a copy that is cut short is taken up again.
    to.write(BORROWED.as_ref(), "")?;
    listing::mirror((&theirs, &wanted), (&to, &contents(&own)?), || ctx.check()).map_err(
        |error| error.hint("have `setup` under [dev] install the dependencies in worktrees"),
    )?;
    to.write(BORROWED.as_ref(), state)
}

fn contents(packages: &Path) -> Result<Listing> {
    listing::list(packages, &|path, is_dir| match path {
        _ if path == BORROWED.as_bytes() || caches::is_runners_cache(path) => Visit::Skip,
        // With this, tsc would take the output in the user's checkout for the worktree's.
        _ if path.starts_with(b".") && path.ends_with(b"tsbuildinfo") => Visit::Skip,
        b".cache" if is_dir => Visit::Enter,
        _ => Visit::List,
    })
}
