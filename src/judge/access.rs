//! What altered code is allowed on this machine. Only the base and the user can allow it more.

use super::Case;
use crate::config::{ProofSettings, SandboxMode};
use crate::model::Result;
use crate::policy::base_of_pull_request;
use crate::proof::Access;
use crate::sides::Work;
use crate::sys::sandbox;
use crate::workspace::{Repo, unless_no_base};

/// The key of git's configuration that keeps the user's answer. No commit can set it.
pub const NETWORK_KEY: &str = "alfred.network";

/// How altered code runs in the experiments on one change.
pub fn access_of(case: Case) -> Result<Access> {
    let mut settings = case.policy.settings.proof.clone().unwrap_or_default();
    if settings.network || settings.sandbox == SandboxMode::Off {
        let theirs = settings_of_the_base(case)?;
        settings.network &= theirs.network;
        settings.sandbox = settings.sandbox.max(theirs.sandbox);
    }
    settings.network |= case.options.network;
    access_under(case.work.repo, &settings)
}

/// How it runs under these settings, and what the user has answered.
pub fn access_under(repo: &Repo, settings: &ProofSettings) -> Result<Access> {
    if settings.sandbox == SandboxMode::Off {
        return Ok(Access::Unconfined);
    }
    let network = settings.network || repo.git.config_flag(NETWORK_KEY)? == Some(true);
    Ok(sandbox::support().map_or_else(Access::Denied, |_| Access::Confined { network }))
}

/// A plan is judged by the settings that it began with, which its branch may have written.
fn settings_of_the_base(case: Case) -> Result<ProofSettings> {
    let (Work { repo, change, .. }, policy) = (case.work, case.policy);
    let mut base = change.base.clone();
    if policy.plan.is_some() {
        base = unless_no_base(base_of_pull_request(repo, None))?.or(base);
    }
    let settings = base.map(|base| repo.settings_in(&base)).transpose()?;
    Ok(settings.and_then(|it| it.proof).unwrap_or_default())
}

/// Asks, once for the repository, whether altered code may reach `servers`.
pub(super) fn ask_for_network(case: Case, servers: &str) -> Result<bool> {
    let (repo, ctx) = (case.work.repo, case.ctx);
    if !ctx.can_ask() || repo.git.config_flag(NETWORK_KEY)?.is_some() {
        return Ok(false);
    }
    let is_allowed = ctx.agrees(&format!(
        "The tests need {servers}. Let deliberately broken code reach servers, and perhaps damage their data?"
    ))?;
    repo.git.call("config --local").args([NETWORK_KEY, &is_allowed.to_string()]).run()?;
    ctx.note(format!(
        "remembered for this repository; `git config --unset {NETWORK_KEY}` forgets it"
    ));
    Ok(is_allowed)
}
