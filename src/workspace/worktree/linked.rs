//! A checkout of the user's that has others beside it. An editable install or a variable names only
//! one of them, and a check has to test the one that it runs in.

use std::collections::HashSet;

use super::links::{linked_packages, refusal};
use super::pool::{is_in_a_pool, is_ours, store_outside};
use super::redirect::{Redirect, environment, inherited_path, joined, shadow_linked_programs};
use super::{cargo, python};
use crate::model::{Result, text};
use crate::sys::files::Lock;
use crate::sys::process::Variables;
use crate::workspace::Repo;

/// The variables that differ for a check in this checkout, whether it is alfred's or the user's.
pub fn environment_of_check(repo: &Repo) -> Result<Variables> {
    if is_ours(repo) {
        return environment(repo);
    }
    let mut redirect = Redirect::to(repo)?;
    redirect.checkouts.retain(|dir| !is_in_a_pool(dir));
    if redirect.checkouts.is_empty() {
        return Ok(Variables::new());
    }
    redirect.needs_a_target = true;
    require_own_node_packages(repo, &redirect)?;

    let own = store_outside(repo).dir.join(text::short(&repo.key())).join(".alfred");
    let _lock = Lock::wait(&own.join("lock"))?;
    python::write_hook(&redirect, &own.join("python"))?;
    shadow_linked_programs(&redirect, &own)?;

    let mut variables = redirect.variables();
    let path =
        inherited_path().into_iter().flat_map(|dir| redirect.path(&dir).into_iter().chain([dir]));
    variables.insert("PATH".into(), joined([own.join("bin")].into_iter().chain(path)).into());
    let theirs = std::env::var("PYTHONPATH").ok().filter(|value| !value.is_empty());
    let imports =
        [own.join("python")].into_iter().chain(theirs.map(|it| redirect.value(&it).into()));
    variables.insert("PYTHONPATH".into(), joined(imports).into());
    // The main checkout keeps the directory that they would share.
    if repo.git_dir != repo.common_dir {
        variables.extend(cargo::own_directories(repo, &own, &[], |name| std::env::var_os(name)));
    }
    Ok(variables)
}

/// Node.js looks in every `node_modules` above a file, and alfred rewrites no link of the user's.
fn require_own_node_packages(repo: &Repo, redirect: &Redirect) -> Result<()> {
    let mut nearer = HashSet::new();
    for modules in repo.root.ancestors().map(|dir| dir.join("node_modules")) {
        for (link, _) in linked_packages(&modules, redirect)? {
            let name = link.strip_prefix(&modules).unwrap_or(&link);
            if !nearer.iter().any(|dir: &std::path::PathBuf| dir.join(name).exists()) {
                return Err(refusal(format!("{} is a link to another checkout", link.display()))
                    .hint("install the dependencies in this one"));
            }
        }
        nearer.insert(modules);
    }
    Ok(())
}
