//! The environment of a worktree: what points into another checkout of the repository points here.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::cargo;
use super::pool::{Notes, home_of, listed, own_dir, user_checkout, user_top};
use crate::model::{Result, text};
use crate::sys::files;
use crate::sys::process::Variables;
use crate::sys::scratch_dir::ScratchDir;
use crate::workspace::Repo;

/// Variables that name where a tool keeps its downloads, settings or keys. That is not the
/// project's code, even where it lies inside the checkout, as it often does in CI.
const TOOL_STORES: &str = r"HOME$|CACHE|CONFIG|CREDENTIALS|^XDG_|^TMPDIR$|^GOPATH$|_ROOT$";

/// Stands in a directory that is borrowed from the user, and says what state it was made from.
pub const BORROWED: &str = ".alfred-borrowed";

/// Stands in a layer over a Python that no one has activated, and names the directory of PATH that has it.
pub const STANDS_FOR: &str = "stands-for";

/// Turns paths in other checkouts into paths in one worktree.
pub struct Redirect {
    pub root: PathBuf,
    /// Deepest first, since one may lie inside another.
    pub checkouts: Vec<PathBuf>,
    /// Whether a path stays as it is when the worktree has nothing in its place.
    pub needs_a_target: bool,
    tool_stores: Vec<PathBuf>,
}

impl Redirect {
    /// From every other checkout of the repository to this one.
    pub fn to(repo: &Repo) -> Result<Self> {
        let mut checkouts = all_checkouts(repo)?;
        checkouts.retain(|dir| dir != repo.top());
        Ok(Self::new(repo.top(), checkouts))
    }

    /// From these checkouts to `root`.
    pub fn new(root: &Path, mut checkouts: Vec<PathBuf>) -> Self {
        checkouts.sort_by_key(|dir| (std::cmp::Reverse(dir.components().count()), dir.clone()));
        checkouts.dedup();
        let mut tool_stores = Vec::new();
        for (name, value) in std::env::vars_os() {
            let dir = files::resolve(Path::new(&value));
            // `PROJECT_ROOT` and its like name the checkout itself; so does HOME for one's dotfiles.
            let is_inside = |checkout: &PathBuf| {
                dir.starts_with(checkout) && (dir != *checkout || name == "HOME")
            };
            if Path::new(&value).is_absolute()
                && checkouts.iter().any(is_inside)
                && crate::regex!(TOOL_STORES).is_match(&name.to_string_lossy().to_uppercase())
            {
                tool_stores.push(dir);
            }
        }
        Self { root: root.to_owned(), checkouts, needs_a_target: false, tool_stores }
    }

    /// Whether a path without symlinks lies in one of the other checkouts.
    pub fn holds(&self, path: &Path) -> bool {
        self.checkouts.iter().any(|dir| path.starts_with(dir))
    }

    /// What stands for `path` in the worktree; `None` for a path that stays as it is.
    pub fn path(&self, path: &Path) -> Option<PathBuf> {
        if !path.is_absolute() {
            return None;
        }
        let real = if self.holds(path) { path.to_owned() } else { files::resolve(path) };
        let checkout = self.checkouts.iter().find(|dir| real.starts_with(dir))?;
        // A worktree of the user's may lie inside another.
        if real.starts_with(&self.root) && self.root.starts_with(checkout) {
            return None;
        }
        let mut here = self.root.clone();
        here.extend(real.strip_prefix(checkout).ok()?);
        let is_python_environment =
            |dir: &Path| dir.join("pyvenv.cfg").exists() || dir.join("conda-meta").exists();
        let holds_tools = real.starts_with(checkout.join(".git"))
            || self.tool_stores.iter().any(|store| real.starts_with(store))
            || real.ancestors().take_while(|dir| dir != checkout).any(is_python_environment);
        (here.exists() || !(holds_tools || self.needs_a_target)).then_some(here)
    }

    /// A variable's value with its paths redirected: alone, in a list, or inside an option or a URL.
    pub fn value(&self, value: &str) -> String {
        let part = |part: &str| {
            let mut done = String::new();
            let mut rest = part;
            while let Some((start, end)) = self.find(rest) {
                let path = self.path(Path::new(&rest[start..end]));
                done += &rest[..start];
                done += &path.map_or(rest[start..end].to_owned(), |it| it.to_string_lossy().into());
                rest = &rest[end..];
            }
            match self.path(Path::new(part)) {
                // It leads there through a symlink.
                Some(path) if done.is_empty() => path.to_string_lossy().into_owned(),
                _ => done + rest,
            }
        };
        value.split(':').map(part).collect::<Vec<_>>().join(":")
    }

    /// The variables that name another checkout, redirected.
    pub fn variables(&self) -> Variables {
        let mut variables = BTreeMap::new();
        for (name, value) in std::env::vars_os() {
            if name != "HOME"
                && !name.as_encoded_bytes().starts_with(b"GIT_")
                && let Some(value) = value.to_str()
                && let redirected = self.value(value)
                && redirected != value
            {
                variables.insert(name, OsString::from(redirected));
            }
        }
        variables
    }

    /// Where the first path in another checkout starts and ends in a text.
    pub fn find(&self, text: &str) -> Option<(usize, usize)> {
        let ends_a_path = |c: char| c.is_whitespace() || "\"',;:)&|<>".contains(c);
        let mut found = Vec::new();
        for checkout in self.checkouts.iter().filter_map(|dir| dir.to_str()) {
            for (start, _) in text.match_indices(checkout) {
                let (before, after) = (&text[..start], &text[start + checkout.len()..]);
                let is_start = !crate::regex!(r"/[\w.-]+$").is_match(before);
                if is_start && after.chars().next().is_none_or(|c| c == '/' || ends_a_path(c)) {
                    let length = after.find(ends_a_path).unwrap_or(after.len());
                    found.push((start, start + checkout.len() + length));
                }
            }
        }
        found.into_iter().min_by_key(|(start, _)| *start)
    }
}

/// The user's checkout, and every other one of the repository.
pub fn all_checkouts(repo: &Repo) -> Result<Vec<PathBuf>> {
    let mut checkouts: Vec<PathBuf> = listed(repo).into_iter().map(|it| it.root).collect();
    checkouts.push(user_top(repo)?);
    if repo.common_dir.ends_with(".git") {
        checkouts.extend(repo.common_dir.parent().map(Path::to_owned));
    }
    Ok(checkouts)
}

/// The directories of PATH, as alfred was given them.
pub fn inherited_path() -> Vec<PathBuf> {
    std::env::var_os("PATH").iter().flat_map(std::env::split_paths).collect()
}

/// The variables that differ for whatever runs in this checkout. In the user's own, none does.
pub fn environment(repo: &Repo) -> Result<Variables> {
    let Some(home) = home_of(repo) else { return Ok(Variables::new()) };
    let (redirect, own) = (Redirect::to(repo)?, own_dir(home));
    let mut variables = redirect.variables();
    let mut set = |name: &str, value: PathBuf| variables.insert(name.into(), value.into());

    let venv = venv_of(repo)?;
    let (own_venv, layer) = (repo.root.join(&venv), own.join("venv"));
    // The environment that the user has activated goes before a `.venv` that only lies in their
    // checkout. A command can still name that one.
    let theirs = files::resolve(&user_checkout(repo)?.join(&venv));
    let is_passed_over = own_venv.join(BORROWED).exists()
        && active_venv().is_some_and(|active| files::resolve(&active) != theirs);
    let preferred = (!is_passed_over).then_some(&own_venv);
    let mut path: Vec<PathBuf> = preferred.map(|venv| venv.join("bin")).into_iter().collect();
    path.extend([repo.root.join("node_modules/.bin"), own.join("bin")]);
    let stands_for = files::read(&layer.join(STANDS_FOR), files::MIB)?.map(PathBuf::from);
    let active = stands_for.clone().or_else(|| active_venv().map(|venv| venv.join("bin")));
    for dir in inherited_path() {
        let redirected = redirect.path(&dir);
        let is_layered = Some(&dir) == active.as_ref() && layer.exists();
        path.extend(redirected.clone());
        if is_layered {
            path.push(layer.join("bin"));
        }
        if is_layered || redirected.is_none() {
            path.push(dir);
        }
    }
    set("PATH", joined(path));
    // Poetry and uv would otherwise install into an active conda environment.
    let is_named = stands_for.is_none() || std::env::var_os("CONDA_PREFIX").is_some();
    if let Some(venv) = preferred
        .into_iter()
        .chain(is_named.then_some(&layer))
        .find(|it| it.join("pyvenv.cfg").exists())
    {
        set("VIRTUAL_ENV", venv.clone());
    }
    // uv would make the user's environment follow this worktree.
    if std::env::var_os("UV_PROJECT_ENVIRONMENT").is_some() {
        set("UV_PROJECT_ENVIRONMENT", own_venv);
    }
    if own.join("python").exists() {
        let theirs = std::env::var("PYTHONPATH").ok().filter(|value| !value.is_empty());
        set(
            "PYTHONPATH",
            joined(
                [own.join("python")].into_iter().chain(theirs.map(|it| redirect.value(&it).into())),
            ),
        );
    }
    if stands_for.is_some() {
        set("PYTHONUSERBASE", layer.clone());
        // uv passes over a virtual environment when it is told to use the system's Python.
        let setup = repo.config.dev.setup.as_deref().unwrap_or_default();
        if setup.contains("--system") || std::env::var_os("UV_SYSTEM_PYTHON").is_some() {
            set("UV_PYTHON", layer.clone());
        }
    }
    let settings = Notes::read(home)?.cargo_settings;
    let in_effect = |name: &str| {
        variables.get(std::ffi::OsStr::new(name)).cloned().or_else(|| std::env::var_os(name))
    };
    let own_builds = cargo::own_directories(repo, &own, &settings, in_effect);
    variables.extend(own_builds);
    Ok(variables)
}

/// The project's `.venv`, from its root. That of a member of a workspace lies further up, and some
/// people give theirs another name.
pub fn venv_of(repo: &Repo) -> Result<PathBuf> {
    let user = user_checkout(repo)?;
    let levels = 0..=repo.git.prefix.as_str().matches('/').count();
    let mut places = levels.map(|up| PathBuf::from("../".repeat(up) + ".venv"));
    let is_there = |venv: &PathBuf| [&user, &repo.root].iter().any(|it| it.join(venv).exists());
    let mut others = ["venv", "env"].map(PathBuf::from).into_iter();
    let other = || others.find(|it| user.join(it).join("pyvenv.cfg").exists());
    Ok(places.find(is_there).or_else(other).unwrap_or_else(|| ".venv".into()))
}

/// As [`environment`]. An agent proves nothing, so it may also find programs where the user does,
/// and its own client may be one of those.
pub fn environment_of_agent(repo: &Repo) -> Result<Variables> {
    let mut variables = environment(repo)?;
    variables.extend(git_trace(repo).map(|trace| ("GIT_TRACE2".into(), trace.into())));
    if let Some(path) = variables.get_mut(std::ffi::OsStr::new("PATH")) {
        let own: Vec<PathBuf> = std::env::split_paths(path).collect();
        let theirs = inherited_path().into_iter().filter(|dir| !own.contains(dir));
        *path = joined(own.iter().cloned().chain(theirs)).into();
    }
    Ok(variables)
}

/// Where git notes the commands that an agent gives it in this worktree.
pub fn git_trace(repo: &Repo) -> Option<PathBuf> {
    home_of(repo).map(|home| own_dir(home).join("git-trace"))
}

/// Directories as a list in a variable.
pub fn joined(dirs: impl IntoIterator<Item = PathBuf>) -> PathBuf {
    let dirs: Vec<OsString> = dirs.into_iter().map(PathBuf::into_os_string).collect();
    dirs.join(std::ffi::OsStr::new(":")).into()
}

/// The first virtual environment on PATH.
pub fn active_venv() -> Option<PathBuf> {
    let venv =
        |dir: PathBuf| Some(dir.parent()?.to_owned()).filter(|it| it.join("pyvenv.cfg").exists());
    inherited_path()
        .into_iter()
        .filter(|dir| dir.is_absolute() && dir.ends_with("bin"))
        .find_map(venv)
}

/// A program on PATH may be a symlink into the user's checkout, as after `npm link`. Each such name
/// gets a script, earlier on PATH, that starts the worktree's file.
pub fn shadow_linked_programs(redirect: &Redirect, own: &Path) -> Result<()> {
    static LINKS: std::sync::LazyLock<Vec<(PathBuf, PathBuf)>> =
        std::sync::LazyLock::new(links_on_path);
    let (own, alfred) = (ScratchDir::open(own)?, std::env::current_exe().unwrap_or_default());
    own.remove("bin".as_ref())?;
    for (link, target) in
        LINKS.iter().filter(|(link, target)| *target != alfred && !redirect.holds(link))
    {
        if redirect.holds(target)
            && let Some(here) = redirect.path(target)
        {
            own.write_program(&Path::new("bin").join(files::name_of(link)), launcher(&[&here]))?;
        }
    }
    Ok(())
}

/// The programs that a shell would find as symlinks, each with the file that it leads to.
fn links_on_path() -> Vec<(PathBuf, PathBuf)> {
    let (mut seen, mut links) = (std::collections::HashSet::new(), Vec::new());
    for dir in inherited_path().iter().filter(|dir| dir.is_absolute()) {
        for entry in std::fs::read_dir(files::resolve(dir)).into_iter().flatten().flatten() {
            if seen.insert(entry.file_name())
                && entry.file_type().is_ok_and(|kind| kind.is_symlink())
                && let Ok(target) = entry.path().canonicalize()
            {
                links.push((entry.path(), target));
            }
        }
    }
    links
}

/// A script that runs `words` with its own arguments after them.
pub fn launcher(words: &[&Path]) -> String {
    let words: Vec<_> =
        words.iter().map(|word| text::shell_word(&word.to_string_lossy())).collect();
    format!("#!/bin/sh\nexec {} \"$@\"\n", words.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_in_a_checkout_are_redirected_wherever_they_stand_in_a_value() {
        let checkouts = ["/no/my shop", "/no/my shop/linked"].map(PathBuf::from).into();
        let redirect = Redirect::new(Path::new("/no/here"), checkouts);
        for (value, redirected) in [
            ("/no/my shop", "/no/here"),
            ("/no/my shop/src:/no/lib:/no/my shop/a b", "/no/here/src:/no/lib:/no/here/a b"),
            ("/no/my shop/linked/src", "/no/here/src"),
            ("--require /no/my shop/a.js --flag", "--require /no/here/a.js --flag"),
            ("-I/no/my shop/a -L/no/my shop/b", "-I/no/here/a -L/no/here/b"),
            ("sqlite:////no/my shop/a.db", "sqlite:////no/here/a.db"),
            ("/no/my shopping/src", "/no/my shopping/src"),
            ("/mnt/no/my shop", "/mnt/no/my shop"),
            ("src:.", "src:."),
        ] {
            assert_eq!(redirect.value(value), redirected);
        }
    }
}
