//! Links into the user's checkout that no variable carries. Each is redirected, or else refused:
//! a test that follows one would judge other code than the worktree's.

use std::path::{Path, PathBuf};

use super::interpreter::{EditableInstall, Interpreter};
use super::pool::user_checkout;
use super::redirect::{Redirect, all_checkouts};
use crate::check::Check;
use crate::model::{Code, Ctx, Error, Result};
use crate::sys::files;
use crate::sys::git::{Git, path_of};
use crate::workspace::{Blob, Repo, Tree};

/// The error for a link that cannot be redirected.
pub fn refusal(what: String) -> Error {
    Error::new(
        Code::Setup,
        format!("a worktree would test your checkout's code and not its own: {what}"),
    )
}

/// What the Python on PATH has installed from a checkout of this repository.
fn editable_installs(repo: &Repo, ctx: &Ctx) -> Result<Vec<EditableInstall>> {
    let mut installs = Interpreter::of(repo, ctx)?.map_or(Vec::new(), |it| it.editable_installs);
    let checkouts = Redirect::new(repo.top(), all_checkouts(repo)?);
    installs.retain(|install| checkouts.holds(&files::resolve(&install.source)));
    Ok(installs)
}

/// Names what points into the user's checkout, and is turned to the worktree's own files there.
pub fn redirected_links(repo: &Repo, ctx: &Ctx) -> Result<Vec<String>> {
    let installs = editable_installs(repo, ctx)?.into_iter();
    let mut links: Vec<String> =
        installs.map(|it| format!("the editable install of {}", it.name)).collect();
    let checkouts = Redirect::new(Path::new("/nowhere"), all_checkouts(repo)?);
    for (name, value) in std::env::vars_os() {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        if !["PWD", "OLDPWD", "HOME", "_"].contains(&&*name) && checkouts.value(&value) != value {
            links.push(name.into_owned());
        }
    }
    Ok(links)
}

/// Refuses when these checks would reach the user's checkout in a way that alfred cannot redirect.
pub fn require_redirectable(repo: &Repo, ctx: &Ctx, checks: &[Check]) -> Result<()> {
    let user = user_checkout(repo)?;
    let checkouts = Redirect::new(Path::new("/nowhere"), all_checkouts(repo)?);
    for check in checks {
        if let Some(path) = absolute_path_in(&check.command.text, &checkouts, &user)? {
            let whose = if repo.git.prefix.is_top() { "repository's" } else { "project's" };
            return Err(refusal(format!("{} names {path}", check.id))
                .hint(format!("write that path relative to the {whose} root")));
        }
    }
    require_no_linked_node_package(&checkouts)?;
    // A set-up may give the worktree an environment of its own, which then comes first.
    if repo
        .config
        .dev
        .setup
        .as_ref()
        .is_some_and(|it| crate::regex!(r"\.venv|uv sync").is_match(it))
    {
        return Ok(());
    }
    let hint = "give worktrees their own, under [dev]: setup = \"python3 -m venv .venv && .venv/bin/pip install -e .\"";
    for EditableInstall { name, is_compiled, in_venv, .. } in editable_installs(repo, ctx)? {
        if is_compiled {
            let what = format!("the editable install of {name} is built in {}", user.display());
            return Err(refusal(what).hint(hint));
        }
        let has_src = user.join("src").is_dir();
        if !in_venv
            && let Some(check) =
                checks.iter().find(|it| drops_python_path(&it.command.text, has_src))
        {
            let what = format!(
                "{name} is installed in editable form outside any virtual environment, and {} does not keep PYTHONPATH",
                check.id
            );
            return Err(refusal(what)
                .hint("add `:$PYTHONPATH` to it, and leave out -I and -E; or")
                .hint(hint));
        }
    }
    Ok(())
}

/// The first path in a command that names the project's files by where the user has them.
fn absolute_path_in(command: &str, checkouts: &Redirect, user: &Path) -> Result<Option<String>> {
    let home = format!("{}/", std::env::var("HOME").unwrap_or_default());
    let command =
        crate::regex!(r"(?:~|\$HOME|\$\{HOME\})/").replace_all(command, regex::NoExpand(&home));
    let mut rest = &*command;
    while let Some((start, end)) = checkouts.find(rest) {
        let path = &rest[start..end];
        // An ignored file, such as a tool or a data set, is not the project's code.
        let is_ignored = || Git::at(user).call("check-ignore -q --").arg(path).succeeds();
        if checkouts.path(Path::new(path)).is_some() && !is_ignored() {
            return Ok(Some(path.to_owned()));
        }
        rest = &rest[end..];
    }
    Ok(None)
}

/// Whether a command starts Python without alfred's PYTHONPATH, and without the code on its own.
fn drops_python_path(command: &str, has_src: bool) -> bool {
    let code = if has_src { "src" } else { "." };
    let is_enough = |value: &str| {
        value.contains("PYTHONPATH") || value.split([':', '"', '\'']).any(|it| it.ends_with(code))
    };
    crate::regex!(r"python[0-9.]* +(?:-[A-Za-z]+ +)*-[A-Za-z]*[IE]|env +-i").is_match(command)
        || crate::regex!(r"PYTHONPATH=(\S*)").captures_iter(command).any(|it| !is_enough(&it[1]))
}

fn require_no_linked_node_package(checkouts: &Redirect) -> Result<()> {
    for dir in std::env::var_os("NODE_PATH").iter().flat_map(std::env::split_paths) {
        if checkouts.path(&dir).is_none()
            && let Some((link, _)) = linked_packages(&dir, checkouts)?.first()
        {
            return Err(refusal(format!("{}, on NODE_PATH, is a link to it", link.display()))
                .hint("take that directory off NODE_PATH"));
        }
    }
    Ok(())
}

/// Points the worktree's own links to workspace packages at its own packages.
pub fn redirect_all(repo: &Repo, tree: &Tree) -> Result<()> {
    let redirect = Redirect::to(repo)?;
    for (path, blob) in &tree.0 {
        let full = || repo.root.join(path_of(path));
        if blob.mode == Blob::SYMLINK
            && redirect.path(&files::resolve(&full())).is_some_and(|it| it.exists())
        {
            return Err(
                refusal(format!("the symlink {path} leads there")).hint("make the link relative")
            );
        }
        if !path_of(path).ends_with("package.json") {
            continue;
        }
        let modules = full().with_file_name("node_modules");
        for (link, here) in linked_packages(&modules, &redirect)? {
            if !files::resolve(link.parent().unwrap_or(&link)).starts_with(repo.top()) {
                let what = format!(
                    "its node_modules is a link to yours, where {} is a workspace package",
                    files::name_of(&link)
                );
                return Err(refusal(what).hint(
                    "install in the worktree, with `setup` under [dev], in place of linking",
                ));
            }
            let inside = files::resolve(link.parent().unwrap_or(&link)).join(files::name_of(&link));
            let inside = inside.strip_prefix(repo.top()).unwrap_or(&inside);
            repo.scratch_dir()?.starting_at("").link(&here, inside)?;
        }
    }
    Ok(())
}

/// The packages in a `node_modules` that are links to the project's code in another checkout,
/// each with the place of that code in the worktree.
pub fn linked_packages(modules: &Path, redirect: &Redirect) -> Result<Vec<(PathBuf, PathBuf)>> {
    let (mut open, mut found) = (files::list(modules)?, Vec::new());
    while let Some(entry) = open.pop() {
        if files::name_of(&entry).starts_with('@') {
            open.extend(files::list(&entry)?);
        } else if entry.is_symlink()
            && let target = files::resolve(&entry)
            && !target.components().any(|part| part.as_os_str() == "node_modules")
            && let Some(here) = redirect.path(&target)
        {
            found.push((entry, here));
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_command_drops_the_python_path_only_when_nothing_takes_its_place() {
        for (command, has_src, drops) in [
            ("pytest -q", true, false),
            ("python -m pytest", true, false),
            ("python3 -B -I -m pytest", true, true),
            ("PYTHONPATH=tests pytest", true, true),
            ("PYTHONPATH=. pytest", true, true),
            ("PYTHONPATH=. pytest", false, false),
            ("PYTHONPATH=./src:tests pytest", true, false),
            ("PYTHONPATH=tests:$PYTHONPATH pytest", true, false),
        ] {
            assert_eq!(super::drops_python_path(command, has_src), drops, "{command}");
        }
    }
}
