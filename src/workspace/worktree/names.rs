//! The names of alfred's branches and refs.

use crate::config::Config;
use crate::model::{PlanKey, Result};
use crate::sys::git::Git;

/// How the names of alfred's branches start.
pub const BRANCH_PREFIX: &str = "alfred/";
/// Unfinished work is kept under here.
pub const SAVED_REFS: &str = "refs/alfred/saved";

/// The branch that alfred makes for a plan.
pub fn branch_for(config: &Config, plan: &PlanKey) -> String {
    config.git.branch.replace("{plan}", &ref_name(plan))
}

/// Where the work on a plan that was given up is kept.
pub fn abandoned_ref(plan: &PlanKey) -> String {
    format!("refs/alfred/abandoned/{}", ref_name(plan))
}

/// Where a batch puts a plan that failed.
pub fn aside_branch(plan: &PlanKey) -> String {
    format!("{BRANCH_PREFIX}aside/{}", ref_name(plan))
}

/// The refs under which a plan's unfinished work is kept.
pub fn saved_dir(plan: &PlanKey) -> String {
    let (project, name) = plan.split();
    format!("{SAVED_REFS}/{}{}", project_mark(project), ref_name(name))
}

/// The refs under which the unfinished work of this project is kept.
pub fn saved_refs(git: &Git) -> Result<Vec<String>> {
    let start = format!("{SAVED_REFS}/{}", project_mark(git.prefix.as_str()));
    let mut names = git.refs(SAVED_REFS)?;
    names.retain(|name| name.strip_prefix(&start).is_some_and(|rest| !rest.contains('+')));
    Ok(names)
}

/// It ends with a sign that [`ref_name`] never leaves.
fn project_mark(dir: &str) -> String {
    dir.split_terminator('/').map(|name| ref_name(name) + "+").collect()
}

/// A name that git accepts as part of a ref.
pub fn ref_name(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric() && c != '_', "-").trim_matches('-').to_owned()
}
