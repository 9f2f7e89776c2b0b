//! Terms from the base commit, for a judgement that no pin governs. In CI the branch's own
//! alfred.toml is part of what is being judged.

use crate::config::{self, Config, Stricter};
use crate::model::{Code, CommitId, Finding, Result, Rule, text};
use crate::plan::Plan;
use crate::workspace::{Repo, unless_no_base};

/// A checkout under its base's settings, plus whatever its branch makes stricter.
pub struct BaseSettings {
    pub repo: Repo,
    /// Shows what the branch asks less of.
    pub loosened: Option<Finding>,
}

impl BaseSettings {
    /// Before the first commit there is no base, and the checkout's own settings are all there is.
    pub fn at(repo: &Repo, base: Option<&CommitId>) -> Result<Self> {
        let Some(base) = base else { return Ok(Self { repo: repo.clone(), loosened: None }) };
        let Stricter { settings, loosened } = Stricter::of(&repo.settings_in(base)?, &repo.config);
        let mut finding = None;
        if !loosened.is_empty() {
            let issue = format!(
                "this change loosens its own rules, and is judged by those of its base:\n{}",
                text::indent(&loosened.join("\n"), "  ")
            );
            finding = Some(Finding::new(Rule::SettingsLoosened, issue).in_file(config::FILE));
        }
        Ok(Self { repo: repo.with_settings(settings), loosened: finding })
    }
}

/// The commit that a pull request began at. A branch can write anything as `[git] base`, so a
/// name that leaves nothing to judge counts only if the default branch gives it too.
pub fn base_of_pull_request(repo: &Repo, named: Option<&str>) -> Result<CommitId> {
    let own = repo.base(named, None);
    if named.is_none() && repo.config.git.base.is_some() {
        let found = unless_no_base(own.clone())?.flatten();
        if found.is_none() || found == repo.git.commit("HEAD")? {
            let unconfigured = repo.with_settings(Config::default());
            if let Some(default) = unless_no_base(unconfigured.base(None, None))?.flatten() {
                let theirs = repo.settings_in(&default)?;
                if theirs.git.base != repo.config.git.base {
                    return Ok(repo.with_settings(theirs).base(None, None)?.unwrap_or(default));
                }
            }
        }
    }
    match own? {
        Some(base) => Ok(base),
        None => repo.git.head(),
    }
}

/// The waivers of a plan that it does not have at `base`.
pub fn waivers_since(repo: &Repo, plan: &Plan, base: Option<&CommitId>) -> Result<Vec<String>> {
    let mut waivers = plan.waivers();
    let Some(base) = base.filter(|_| !waivers.is_empty()) else { return Ok(waivers) };
    let before = match repo.plan_in(base, &plan.at) {
        // A plan that could not be read has waived nothing.
        Err(error) if error.code == Code::BadPlan => Vec::new(),
        before => before?.iter().flat_map(Plan::waivers).collect(),
    };
    waivers.retain(|it| !before.contains(it));
    Ok(waivers)
}
