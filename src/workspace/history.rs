//! What a branch holds: by the lines that alfred wrote in its commits, and by their content.

use std::collections::HashSet;

use bstr::{BString, ByteSlice};

use super::Repo;
use crate::model::{CommitId, PlanKey, Result};
use crate::sys::files;
use crate::sys::git::{Call, Git, Merged, path_of};

/// How many of the base's commits are tried as the squash of a branch.
const SQUASHES_TRIED: usize = 20;

/// A commit, and what alfred wrote under its message.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trailers {
    pub commit: CommitId,
    /// Several, where commits were squashed.
    pub plans: Vec<PlanKey>,
    /// A plan that it names, of another project in the repository. `plans` and `steps` leave those out.
    pub neighbours_plan: Option<PlanKey>,
    /// The keys of the steps that it finishes, each with its plan.
    pub steps: Vec<(PlanKey, String)>,
    /// The commits that it says it reverts.
    pub reverts: Vec<CommitId>,
}

impl Trailers {
    /// Any line counts, and not only git's last paragraph: a hook may append to a message, and a
    /// squash joins several and may indent them.
    fn read(commit: &str, message: &str) -> Self {
        let mut read = Self { commit: CommitId::new(commit), ..Self::default() };
        let mut plan = None;
        for line in message.lines().map(str::trim) {
            if let Some(key) = line.strip_prefix("Alfred-Plan:").map(|it| PlanKey::new(it.trim())) {
                if !read.plans.contains(&key) {
                    read.plans.push(key.clone());
                }
                plan = Some(key);
            } else if let Some(step) = line.strip_prefix("Alfred-Step:") {
                let key = step.split_whitespace().next_back().map(str::to_owned);
                read.steps.extend(plan.clone().zip(key));
            } else if let Some(found) =
                crate::regex!("^This reverts commit ([0-9a-f]{7,64})").captures(line)
            {
                read.reverts.push(CommitId::new(&found[1]));
            }
        }
        read
    }

    /// Its plan. A commit for several belongs to each of them, and so to none alone.
    pub fn plan(&self) -> Option<&PlanKey> {
        self.plans.first().filter(|_| self.plans.len() == 1)
    }

    /// Whether it finishes this step.
    pub fn finishes(&self, plan: &PlanKey, step: &str) -> bool {
        self.steps.iter().any(|(its_plan, its_step)| its_plan == plan && its_step == step)
    }
}

impl Repo {
    /// The commits after `base`, oldest first.
    pub fn trailers(&self, base: &CommitId) -> Result<Vec<Trailers>> {
        self.trailers_up_to(base, "HEAD")
    }

    /// As [`Self::trailers`], on another branch.
    pub fn trailers_up_to(&self, base: &str, tip: &str) -> Result<Vec<Trailers>> {
        self.read_log(self.git.call("log --reverse --topo-order"), &format!("{base}..{tip}"))
    }

    /// Of one commit, which may be on no branch any more; `None` when this clone lacks it.
    pub fn trailers_of(&self, commit: &str) -> Result<Option<Trailers>> {
        let Some(commit) = self.git.commit(commit)? else { return Ok(None) };
        Ok(self.read_log(self.git.call("log -1"), &commit)?.pop())
    }

    fn read_log(&self, log: Call, range: &str) -> Result<Vec<Trailers>> {
        let entries = log.words("--no-show-signature -z --format=%H%n%B").args([range, "--"]);
        let read = |entry: &BString| {
            let text = entry.to_str_lossy();
            let (commit, message) = text.split_once('\n').unwrap_or((&text, ""));
            let mut read = Trailers::read(commit, message);
            read.neighbours_plan = read.plans.extract_if(.., |key| !self.plans.owns(key)).last();
            read.steps.retain(|(key, _)| self.plans.owns(key));
            read
        };
        Ok(entries.fields()?.iter().map(read).collect())
    }

    /// The paths that each of these commits changes, in their order. A merge changes none.
    pub fn paths_of(&self, commits: &[&CommitId]) -> Result<Vec<HashSet<BString>>> {
        let asked: String = commits.iter().map(|commit| format!("{commit}\n")).collect();
        let listing =
            self.git.call("diff-tree --stdin --always --root -r --name-only -z").stdin(asked);
        let mut paths: Vec<HashSet<BString>> = Vec::new();
        for field in listing.at_top().fields()? {
            if commits.get(paths.len()).is_some_and(|next| field == next.as_str()) {
                paths.push(HashSet::new());
            } else if let Some(own) = paths.last_mut() {
                own.insert(self.git.prefix.to_project(&field));
            }
        }
        Ok(paths)
    }

    /// The paths in which a merge differs from what git would have made by itself.
    pub fn paths_resolved_in(&self, merge: &CommitId) -> Result<HashSet<BString>> {
        let show = "show --remerge-diff --no-show-signature --no-relative --format= --name-only -z";
        let paths = self.git.call(show).arg(merge).at_top().fields()?;
        Ok(paths.iter().map(|path| self.git.prefix.to_project(path)).collect())
    }

    /// Whether merging `tip` into `base` would change nothing.
    pub fn brings_nothing(&self, base: &CommitId, tip: &CommitId) -> Result<bool> {
        let git = &self.git;
        let Some(parted) = git.merge_base(base, tip)? else { return Ok(false) };
        if parted == *tip {
            return Ok(true);
        }
        // Commits that cancel each other out are no work that the base could have.
        if parted == *base || git.tree_of(tip)? == git.tree_of(&parted)? {
            return Ok(false);
        }
        Ok(matches!(git.merge_tree(base, tip)?, Merged::Tree(tree) if tree == git.tree_of(base)?))
    }

    /// Whether `base` has had all of `tip`, however that got there: by a merge, a rebase or a squash.
    fn has_merged(&self, base: &CommitId, tip: &CommitId) -> Result<bool> {
        if self.brings_nothing(base, tip)? {
            return Ok(true);
        }
        // The base may have edited those lines since. Then it had them in an earlier commit, and
        // that one changed every file of the branch's, so any of them leads to it.
        let Some(parted) = self.git.merge_base(base, tip)? else { return Ok(false) };
        let changed = self.git.call("diff-tree -r --name-only -z").args([&parted, tip]);
        let Some(path) = changed.paths()?.into_iter().next() else { return Ok(false) };
        let log = self.git.call("--literal-pathspecs rev-list --first-parent --reverse");
        let touching = log.args([&format!("{tip}..{base}"), "--"]).arg(path_of(&path)).lines()?;
        for commit in touching.iter().take(SQUASHES_TRIED) {
            if self.brings_nothing(&CommitId::new(commit), tip)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the base branch has had all of `tip`: here, or on the remote that pull requests go to.
    pub fn is_merged_into(&self, base_branch: &str, tip: &CommitId) -> Result<bool> {
        let mut names = vec![format!("refs/heads/{base_branch}")];
        if !self.git.call("remote").lines()?.is_empty() {
            names.push(format!(
                "refs/remotes/{}/{base_branch}",
                self.remotes_for(base_branch)?.base
            ));
        }
        for name in names {
            if let Some(base) = self.git.commit(&name)?
                && self.has_merged(&base, tip)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// HEAD's files in an index of their own, on which changes are tried forwards and backwards.
pub struct Patches<'a> {
    git: &'a Git,
    scratch: tempfile::TempDir,
}

impl<'a> Patches<'a> {
    /// Starts from HEAD.
    pub fn on_head(repo: &'a Repo) -> Result<Self> {
        let patches = Self { git: &repo.git, scratch: files::temp_dir()? };
        patches.call("read-tree HEAD").run()?;
        Ok(patches)
    }

    fn call(&self, words: &str) -> Call<'_> {
        self.git.call(words).at_top().env("GIT_INDEX_FILE", self.scratch.path().join("index"))
    }

    /// Whether the files hold the change from one commit to another.
    pub fn hold(&self, from: &str, to: &str) -> Result<bool> {
        self.apply("--check --reverse", from, to)
    }

    /// Whether the files are as that change found them.
    pub fn lack(&self, from: &str, to: &str) -> Result<bool> {
        self.apply("--check", from, to)
    }

    /// Takes that change out of the files if they hold it, which lays earlier ones bare.
    pub fn take_out(&self, from: &str, to: &str) -> Result<bool> {
        self.apply("--reverse", from, to)
    }

    /// False also for an empty change, and for commits that git has pruned.
    fn apply(&self, flags: &str, from: &str, to: &str) -> Result<bool> {
        if self.git.commit(to)?.is_none() {
            return Ok(false);
        }
        let patch = self.git.call("diff-tree -r -p -U1 --binary").args([from, to]).bytes()?;
        Ok(self.call("apply --cached --whitespace=nowarn").words(flags).stdin(patch).succeeds())
    }
}

#[cfg(test)]
mod tests {
    use super::Trailers;

    #[test]
    fn trailers_are_found_wherever_a_hook_or_a_squash_has_left_them() {
        for (message, plans, steps) in [
            ("Add a\n\nAlfred-Plan: p\nAlfred-Step: S1 k1\n", "p", "p/k1"),
            ("Add a\n\nAlfred-Plan: p\nAlfred-Step: S1 k1\n\nRefs ABC-1\n", "p", "p/k1"),
            (
                "Squashed\n\n    Alfred-Plan: p\n    Alfred-Step: S2 k2\n\n    Alfred-Plan: q\n    Alfred-Step: S1 k1\n",
                "p q",
                "p/k2 q/k1",
            ),
            ("Fix\r\n\r\nAlfred-Plan: my plan\r\n", "my plan", ""),
            ("Explain the Alfred-Plan: trailer\n\nAlfred-Step: S1 k1\n", "", ""),
        ] {
            let read = Trailers::read("c", message);
            let found: Vec<&str> = read.plans.iter().map(|plan| plan.as_str()).collect();
            assert_eq!(found.join(" "), plans, "{message}");
            let found: Vec<_> = read.steps.iter().map(|(of, key)| format!("{of}/{key}")).collect();
            assert_eq!(found.join(" "), steps, "{message}");
        }
    }
}
