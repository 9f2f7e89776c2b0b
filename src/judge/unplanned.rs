//! The terms for a change without a plan. `prove`, `validate` and `merge` all take them from here.

use crate::check::{Check, Origin};
use crate::checklist::require_person;
use crate::model::{CommitId, Ctx, Finding, Kind, Result, text};
use crate::policy::{BaseSettings, Policy, base_of_pull_request};
use crate::sides::{NewSide, Sides, Work};
use crate::workspace::{Change, Repo, Snapshot, detect};

/// What the command line says about such a change.
#[derive(Clone, Copy, Default)]
pub struct Flags<'a> {
    /// The test commands, in place of `[test] command`.
    pub verify: &'a [String],
    pub kind: Option<Kind>,
    /// A pull request's title or the like. It counts over the commits' subjects, if it names a kind.
    pub title: Option<&'a str>,
    pub base: Option<&'a str>,
    /// For the edits that are not committed yet.
    pub message: Option<&'a str>,
    /// A person has looked at whatever would wait for one.
    pub accept: Option<&'a Acceptance>,
}

/// A person's word, from `--accept`.
#[derive(Clone, Debug, Default)]
pub struct Acceptance {
    /// Whose it is, where that is not git's user.
    pub by: Option<String>,
}

impl Acceptance {
    /// The name to record. It fails inside an agent that alfred started.
    pub fn person(&self, repo: &Repo) -> Result<String> {
        require_person("prove --accept")?;
        Ok(self.by.as_deref().map_or_else(|| repo.git.user(), text::one_line))
    }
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
        let mut policy =
            Policy::of_commands(&repo, &commands(&repo, ctx, flags.verify, base.as_ref())?)?;
        // They only say how to run the tests, and a project may have some that always fail.
        policy.checks.iter_mut().for_each(|check| check.origin = Origin::Suite);
        let mut kind = flags.kind;
        if let Some((base, title)) = base.as_ref().zip(flags.title).filter(|_| kind.is_none()) {
            kind = kind_of(&repo, base, vec![title.to_owned()], &policy.checks)?;
        }
        if let Some(base) = base.as_ref().filter(|_| kind.is_none()) {
            kind = claimed_kind(&repo, base, flags.message, &policy.checks)?;
            policy.is_history_cut = repo.is_cut_since(base)?;
        }
        policy.accepted_by = flags.accept.map(|it| it.person(&repo)).transpose()?;
        let own = policy.checks.clone();
        policy = policy.claiming(kind);
        if !flags.verify.is_empty() {
            policy
                .checks
                .retain(|it| it.origin != Origin::Suite || own.iter().any(|own| own.id == it.id));
        }
        Ok(Self { policy, repo, base, loosened })
    }
}

fn commands(
    repo: &Repo,
    ctx: &Ctx,
    verify: &[String],
    base: Option<&CommitId>,
) -> Result<Vec<String>> {
    if !verify.is_empty() {
        return Ok(verify.to_vec());
    }
    let (found, source) = match &repo.config.test.command {
        Some(command) => (vec![command.clone()], "from alfred.toml"),
        None => {
            let change = Change::since(repo, base.cloned(), &Snapshot::take(repo)?, None)?;
            let changed = Vec::from_iter(change.paths());
            (detect::test_commands(repo, &change.after, &changed), "--verify names another")
        }
    };
    if !found.is_empty() {
        ctx.note(format!("the tests are `{}` ({source})", found.join("` and `")));
    }
    Ok(found)
}

/// Edits that are not committed count as one more commit, with `message` or no subject.
fn claimed_kind(
    repo: &Repo,
    base: &CommitId,
    message: Option<&str>,
    checks: &[Check],
) -> Result<Option<Kind>> {
    let mut subjects = repo.subjects_since(base)?;
    match message {
        Some(message) => subjects.push(message.to_owned()),
        None if Snapshot::take(repo)?.edits().next().is_some() => subjects.push(String::new()),
        None => {}
    }
    kind_of(repo, base, subjects, checks)
}

/// A fix of the docs, the build or the like is a chore, unless code has changed.
fn kind_of(
    repo: &Repo,
    base: &CommitId,
    mut subjects: Vec<String>,
    checks: &[Check],
) -> Result<Option<Kind>> {
    if subjects.iter().any(|it| Kind::is_fix_of_upkeep(it)) && !changes_code(repo, base, checks)? {
        for subject in subjects.iter_mut().filter(|it| Kind::is_fix_of_upkeep(it)) {
            subject.replace_range(.."fix".len(), "chore");
        }
    }
    Ok(Kind::of_subjects(&subjects))
}

fn changes_code(repo: &Repo, base: &CommitId, checks: &[Check]) -> Result<bool> {
    let snapshot = &Snapshot::take(repo)?;
    let change = &Change::since(repo, Some(base.clone()), snapshot, None)?;
    let work = Work { repo, change, files: NewSide::Checkout(snapshot) };
    Ok(Sides::read(work, checks, false)?.changes_code)
}
