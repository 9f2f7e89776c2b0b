//! The terms for a change without a plan. `prove`, `validate` and `merge` all take them from here.

use crate::check::Origin;
use crate::checklist::require_person;
use crate::model::{CommitId, Ctx, Finding, Kind, Result};
use crate::policy::{BaseSettings, Policy, base_of_pull_request};
use crate::workspace::{Repo, Snapshot, detect};

/// What the command line says about such a change.
#[derive(Clone, Copy, Default)]
pub struct Flags<'a> {
    /// The test commands.
    pub verify: &'a [String],
    pub kind: Option<Kind>,
    pub base: Option<&'a str>,
    /// For the edits that are not committed yet.
    pub message: Option<&'a str>,
    /// A person has looked at whatever would wait for one.
    pub accept: bool,
}

/// What a change is judged by, and from where.
pub struct Terms {
    /// The checkout, under the settings that count.
    pub repo: Repo,
    pub policy: Policy,
    /// `None` before the first commit.
    pub base: Option<CommitId>,
    /// Shows what the branch asks less of.
    pub loosened: Option<Finding>,
}

impl Terms {
    /// Finds the base, the commands and the kind. The change may be anyone's, so its base's settings count.
    pub fn unplanned(repo: &Repo, ctx: &Ctx, flags: Flags) -> Result<Self> {
        let base =
            repo.git.commit("HEAD")?.map(|_| base_of_pull_request(repo, flags.base)).transpose()?;
        let BaseSettings { repo, loosened } = BaseSettings::at(repo, base.as_ref())?;
        let mut policy = Policy::of_commands(&repo, &commands(&repo, ctx, flags.verify))?;
        // They only say how to run the tests, and a project may have some that always fail.
        policy.checks.iter_mut().for_each(|check| check.origin = Origin::Suite);
        let mut kind = flags.kind;
        if let Some(base) = base.as_ref().filter(|_| kind.is_none()) {
            kind = claimed_kind(&repo, base, flags.message)?;
            policy.is_history_cut = repo.is_cut_since(base)?;
        }
        if flags.accept {
            require_person("prove --accept")?;
            policy.accepted_by = Some(repo.git.user());
        }
        Ok(Self { policy: policy.claiming(kind), repo, base, loosened })
    }
}

fn commands(repo: &Repo, ctx: &Ctx, verify: &[String]) -> Vec<String> {
    if !verify.is_empty() {
        return verify.to_vec();
    }
    let configured = repo.config.test.command.clone();
    let source = if configured.is_some() { "from alfred.toml" } else { "--verify names another" };
    let found = configured.or_else(|| detect::tests(&repo.root));
    found.iter().for_each(|command| ctx.note(format!("the tests are `{command}` ({source})")));
    Vec::from_iter(found)
}

/// Edits that are not committed count as one more commit, with `message` or no subject.
fn claimed_kind(repo: &Repo, base: &CommitId, message: Option<&str>) -> Result<Option<Kind>> {
    let mut subjects = repo.subjects_since(base)?;
    match message {
        Some(message) => subjects.push(message.to_owned()),
        None if Snapshot::take(repo)?.edits().next().is_some() => subjects.push(String::new()),
        None => {}
    }
    Ok(Kind::of_subjects(&subjects))
}
