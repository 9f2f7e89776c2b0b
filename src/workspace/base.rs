//! What a change is measured against, and whose commits lie between.

use std::collections::HashSet;

use super::Repo;
use crate::model::{Code, Error, Result};

pub const PLAN_TRAILER: &str = "Alfred-Plan";
pub const STEP_TRAILER: &str = "Alfred-Step";

/// A commit, and what alfred wrote under its message.
#[derive(Clone, Debug)]
pub struct Stamp {
    pub commit: String,
    pub plan: Option<String>,
    /// The step's key.
    pub step: Option<String>,
}

impl Repo {
    pub fn base_branch(&self) -> Result<String> {
        if let Some(name) = &self.config.git.base {
            let is_remote = name.starts_with("origin/") && self.git.branch_tip(name).is_none();
            return Ok(if is_remote { name["origin/".len()..].to_owned() } else { name.clone() });
        }
        let wanted = "refs/remotes/*/HEAD refs/heads/main refs/heads/master refs/remotes/*/main refs/remotes/*/master";
        let refs = self
            .git
            .call("for-each-ref --format=%(refname)%09%(symref:lstrip=3)")
            .args(wanted.split(' '))
            .lines()?;
        let refs: Vec<(&str, &str)> =
            refs.iter().filter_map(|line| line.split_once('\t')).collect();
        let defaults = refs.iter().filter(|(_, target)| !target.is_empty());
        let default = defaults
            .max_by_key(|(name, _)| name.starts_with("refs/remotes/origin/"))
            .map(|(_, target)| *target);
        let exists =
            |branch: &&str| refs.iter().any(|(name, _)| name.rsplit('/').next() == Some(branch));
        let found =
            default.or_else(|| ["main", "master"].into_iter().find(exists)).map(str::to_owned);
        found
            .or_else(|| self.git.branch().filter(|_| self.git.commit("HEAD").is_none()))
            .ok_or_else(|| self.no_base("there is no branch called main or master to compare with"))
    }

    fn no_base(&self, why: &str) -> Error {
        let error = Error::new(Code::NoBase, why);
        match self.common_dir.join("shallow").exists() {
            true => error.hint("this clone is shallow: git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'")
                .hint("in actions/checkout set `fetch-depth: 0`; in GitLab, `GIT_DEPTH: 0`"),
            false => error.hint("name the base branch in alfred.toml, as `base` under [git], or pass --base"),
        }
    }

    /// The remote that `branch` is pushed to.
    pub fn remote_for(&self, branch: &str) -> Option<String> {
        let remotes = self.git.call("remote").lines().ok()?;
        let named = self
            .git
            .config(&format!("branch.{branch}.remote"))
            .filter(|name| remotes.contains(name));
        named.or_else(|| remotes.iter().find(|name| *name == "origin").or(remotes.first()).cloned())
    }

    /// Where HEAD left the base branch, here or on a remote, whichever is later.
    pub fn fork_point(&self, base_branch: &str) -> Result<String> {
        let patterns =
            [format!("refs/heads/{base_branch}"), format!("refs/remotes/*/{base_branch}")];
        let tips = self.git.call("for-each-ref --format=%(objectname)").args(patterns).lines()?;
        if tips.is_empty() {
            return Err(
                self.no_base(&format!("the base branch '{base_branch}' is not in this clone"))
            );
        }
        let found = self.git.call("merge-base HEAD").args(tips).line();
        found.map_err(|_| {
            self.no_base(&format!("HEAD has no history in common with '{base_branch}'"))
        })
    }

    /// The commit that the work started from; `None` before the first commit. `pinned` is where a
    /// checklist was made, which is all that tells work from history on the base branch itself.
    pub fn base(&self, named: Option<&str>, pinned: Option<&str>) -> Result<Option<String>> {
        if let Some(revision) = named {
            let unknown =
                || self.no_base(&format!("--base '{revision}' names no commit in this clone"));
            let commit = self.git.commit(revision).ok_or_else(unknown)?;
            return Ok(Some(self.git.merge_base(&commit, "HEAD").unwrap_or(commit)));
        }
        let Some(head) = self.git.commit("HEAD") else { return Ok(None) };
        let fork = match self.base_branch() {
            Ok(branch) if self.git.branch().as_ref() != Some(&branch) => {
                Some(self.fork_point(&branch)?)
            }
            Err(error) if pinned.is_none() => return Err(error),
            _ => None,
        };
        let pinned = || pinned.and_then(|commit| self.git.merge_base(commit, &head));
        Ok(fork.or_else(pinned).or(Some(head.clone())))
    }

    /// The commits after `base`, oldest first.
    pub fn stamps(&self, base: &str) -> Result<Vec<Stamp>> {
        let trailer = |key| format!("%(trailers:key={key},valueonly,separator=%x01)");
        let format =
            format!("--format=%H%x02{}%x02{}", trailer(PLAN_TRAILER), trailer(STEP_TRAILER));
        let call = self.git.call("log --no-show-signature --reverse --topo-order").arg(format);
        let read = |line: &String| {
            let mut fields = line
                .split('\u{2}')
                .map(|field| field.rsplit('\u{1}').next().filter(|value| !value.is_empty()));
            let (commit, plan, step) = (fields.next()??, fields.next()?, fields.next()?);
            let step = step.and_then(|value| value.rsplit(' ').next());
            Some(Stamp {
                commit: commit.into(),
                plan: plan.map(Into::into),
                step: step.map(Into::into),
            })
        };
        Ok(call.args([&format!("{base}..HEAD"), "--"]).lines()?.iter().filter_map(read).collect())
    }

    /// The commits after `base` that are not `plan`'s: other plans', and those that were pulled.
    pub fn foreign_commits(&self, base: &str, plan: &str) -> Result<HashSet<String>> {
        let stamps = self.stamps(base)?;
        let mut pulled = if stamps.iter().any(|stamp| stamp.plan.is_none()) {
            self.pulled_since(base)
        } else {
            HashSet::new()
        };
        let is_foreign = |stamp: &Stamp| match &stamp.plan {
            Some(other) => other != plan && self.plans.by_key(other).plan_file().exists(),
            None => pulled.remove(&stamp.commit),
        };
        Ok(stamps.into_iter().filter(is_foreign).map(|stamp| stamp.commit).collect())
    }

    /// On the remote's base branch, and not made in this checkout.
    fn pulled_since(&self, base: &str) -> HashSet<String> {
        let Ok(branch) = self.base_branch() else { return HashSet::new() };
        let remote = self
            .git
            .call("rev-list")
            .args([format!("--glob=refs/remotes/*/{branch}"), format!("^{base}")]);
        let mut pulled: HashSet<String> = remote.lines().unwrap_or_default().into_iter().collect();
        let reflog =
            self.git.call("log --no-show-signature -g -n 2000 --format=%H%x09%gs HEAD --").lines();
        for (commit, action) in reflog.iter().flatten().filter_map(|line| line.split_once('\t')) {
            let action = action.split(':').next().unwrap_or_default();
            if ["commit", "cherry-pick", "revert"].iter().any(|verb| action.starts_with(verb))
                || action.ends_with("(pick)")
            {
                pulled.remove(commit);
            }
        }
        pulled
    }
}
