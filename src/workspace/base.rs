//! What a change is measured against, and whose commits lie between.

use std::collections::HashSet;

use super::{Repo, Trailers};
use crate::model::{Code, CommitId, Error, PlanKey, Result};

impl Repo {
    /// The branch that work is merged into: `[git] base`, the remote's default, main, or master.
    pub fn base_branch(&self) -> Result<String> {
        if let Some(name) = &self.config.git.base {
            return match name.strip_prefix("origin/") {
                Some(remote) if self.git.branch_tip(name)?.is_none() => Ok(remote.to_owned()),
                _ => Ok(name.clone()),
            };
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
        if let Some(found) = default.or_else(|| ["main", "master"].into_iter().find(exists)) {
            return Ok(found.to_owned());
        }
        // Before the first commit there is only the branch that will hold it.
        match (self.git.commit("HEAD")?, self.git.branch()?) {
            (None, Some(branch)) => Ok(branch),
            _ => Err(self.no_base("there is no branch called main or master to compare with")),
        }
    }

    /// Whether `branch` is the base branch. Where there is none, it is not.
    pub fn is_base_branch(&self, branch: &str) -> Result<bool> {
        Ok(unless_no_base(self.base_branch())?.is_some_and(|base| base == branch))
    }

    /// Whether this clone lacks the older part of its history.
    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }

    fn no_base(&self, why: &str) -> Error {
        let error = Error::new(Code::NoBase, why);
        if self.is_shallow() {
            error
                .hint("this clone is shallow: git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'")
                .hint("in actions/checkout set `fetch-depth: 0`; in GitLab, `GIT_DEPTH: 0`")
        } else {
            error.hint("name the base branch in alfred.toml, as `base` under [git], or pass --base")
        }
    }

    /// Where HEAD left the base branch, here or on a remote, whichever is later.
    pub fn fork_point(&self, base_branch: &str) -> Result<CommitId> {
        let patterns =
            [format!("refs/heads/{base_branch}"), format!("refs/remotes/*/{base_branch}")];
        let tips = self.git.call("for-each-ref --format=%(objectname)").args(patterns).lines()?;
        if tips.is_empty() {
            return Err(
                self.no_base(&format!("the base branch '{base_branch}' is not in this clone"))
            );
        }
        let found = self.git.call("merge-base HEAD").args(tips).answer()?;
        found.map(CommitId::new).ok_or_else(|| {
            self.no_base(&format!("HEAD has no history in common with '{base_branch}'"))
        })
    }

    /// The commit that the work started from; `None` before the first commit. `pinned` is where a
    /// checklist was made, which is all that tells work from history on the base branch itself.
    pub fn base(&self, named: Option<&str>, pinned: Option<&CommitId>) -> Result<Option<CommitId>> {
        if let Some(revision) = named {
            let unknown =
                || self.no_base(&format!("--base '{revision}' names no commit in this clone"));
            let commit = self.git.commit(revision)?.ok_or_else(unknown)?;
            let unrelated =
                || self.no_base(&format!("HEAD has no history in common with '{revision}'"));
            return self.git.merge_base(&commit, "HEAD")?.ok_or_else(unrelated).map(Some);
        }
        let Some(head) = self.git.commit("HEAD")? else { return Ok(None) };
        let base_branch = match pinned {
            Some(_) => unless_no_base(self.base_branch())?,
            None => Some(self.base_branch()?),
        };
        if let Some(branch) = base_branch
            && self.git.branch()?.as_ref() != Some(&branch)
        {
            return self.fork_point(&branch).map(Some);
        }
        match pinned {
            Some(commit) => Ok(self.git.merge_base(commit, &head)?.or(Some(head))),
            None => Ok(Some(head)),
        }
    }

    /// The subjects of the commits after `base`, without merges.
    pub fn subjects_since(&self, base: &CommitId) -> Result<Vec<String>> {
        let log = self.git.call("log --no-show-signature --no-merges --format=%s");
        log.args([&format!("{base}..HEAD"), "--"]).lines()
    }

    /// Whether a shallow clone lacks some of the commits after `base`.
    pub fn is_cut_since(&self, base: &CommitId) -> Result<bool> {
        let roots = || {
            self.git.call("rev-list --max-parents=0").args([&format!("{base}..HEAD"), "--"]).lines()
        };
        Ok(self.is_shallow() && !roots()?.is_empty())
    }

    /// The commits after `base` that are not `plan`'s: other plans', and those that were pulled.
    pub fn foreign_commits(&self, base: &CommitId, plan: &PlanKey) -> Result<HashSet<CommitId>> {
        let commits = self.trailers(base)?;
        let pulled = if commits.iter().any(|commit| commit.plan().is_none()) {
            self.pulled_since(base)?
        } else {
            HashSet::new()
        };
        let is_foreign = |trailers: &Trailers| match trailers.plan() {
            Some(other) => other != plan && self.plans.by_key(other).plan_file().exists(),
            None => pulled.contains(&trailers.commit),
        };
        Ok(commits.into_iter().filter(is_foreign).map(|trailers| trailers.commit).collect())
    }

    /// On the remote's base branch, and not made in this checkout.
    fn pulled_since(&self, base: &CommitId) -> Result<HashSet<CommitId>> {
        let Some(branch) = unless_no_base(self.base_branch())? else { return Ok(HashSet::new()) };
        let remote = self
            .git
            .call("rev-list")
            .args([format!("--glob=refs/remotes/*/{branch}"), format!("^{base}")]);
        let mut pulled: HashSet<CommitId> = remote.lines()?.iter().map(CommitId::new).collect();
        let reflog = self
            .git
            .call("log --no-show-signature -g -n 2000 --format=%H%x09%gs HEAD --")
            .lines()?;
        for (commit, action) in reflog.iter().filter_map(|line| line.split_once('\t')) {
            let action = action.split(':').next().unwrap_or_default();
            if ["commit", "cherry-pick", "revert"].iter().any(|verb| action.starts_with(verb))
                || action.ends_with("(pick)")
            {
                pulled.remove(&CommitId::new(commit));
            }
        }
        Ok(pulled)
    }
}

/// `None` where this clone has no base to compare with. Any other failure stays one.
pub fn unless_no_base<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.code == Code::NoBase => Ok(None),
        other => other.map(Some),
    }
}
