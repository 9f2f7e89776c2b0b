//! Takes an agent's work out of its worktree, whatever the agent did to git there.

use bstr::BString;

use crate::agent::COMMITTER;
use crate::config;
use crate::model::{Code, CommitId, Ctx, Error, Exit, PlanKey, Result, text};
use crate::sys::{files, git::path_of};
use crate::workspace::{Repo, Snapshot, Worktree, worktree};

/// The work as uncommitted edits on `start`, without what no worker may change.
pub fn collect(slot: &Worktree, ctx: &Ctx, product: &super::task::Product) -> Result<Snapshot> {
    let mut now = as_edits_on(slot, &product.commit)?;
    // A scaffolder's `git init` would keep its files out of every commit.
    while let Some(dir) = now.nested.difference(&product.nested).next() {
        ctx.warn(format!(
            "the agent made {dir} a repository of its own; its files are kept, its .git is not"
        ));
        files::remove(&slot.repo.root.join(path_of(dir)).join(".git"))?;
        now = Snapshot::take(&slot.repo)?;
    }
    let protected: Vec<&BString> = now
        .plan_files
        .iter()
        .chain(now.uncommitted.iter().filter(|path| *path == config::FILE))
        .collect();
    if protected.is_empty() {
        return Ok(now);
    }
    ctx.warn(format!(
        "the agent's edits to {} were thrown away",
        text::listed(protected.iter().map(ToString::to_string))
    ));
    for path in protected {
        files::remove(&slot.repo.root.join(path_of(path)))?;
        // It fails for a file that `start` does not have, which is gone as it should be.
        let _ = slot.repo.git.call("checkout-index -f --").arg(path_of(path)).run();
    }
    Snapshot::take(&slot.repo)
}

/// Undoes whatever the agent committed, staged or hid, and keeps the files as they are.
fn as_edits_on(slot: &Worktree, start: &str) -> Result<Snapshot> {
    let mut now = Snapshot::take(&slot.repo)?;
    if now.head.as_deref() != Some(start)
        || now.branch.is_some()
        || now.has_staged
        || !now.hidden.is_empty()
    {
        slot.unmask(&now)?;
        slot.repo.git.call("update-ref --no-deref HEAD").arg(start).run()?;
        slot.repo.git.call("reset -q").run()?;
        now = Snapshot::take(&slot.repo)?;
    }
    Ok(now)
}

/// Commits the work through the user's hooks, and returns the commit.
pub fn commit(slot: &Worktree, ctx: &Ctx, work: &Snapshot, message: &str) -> Result<CommitId> {
    let git = &slot.repo.git;
    git.call("update-index -z --add --remove --replace --stdin")
        .stdin_paths(&work.uncommitted)
        .run()?;
    git.call(
        "-c gc.auto=0 -c maintenance.auto=false commit -q --allow-empty --cleanup=whitespace -m",
    )
    .arg(message)
    .run_unless_stopped(ctx)?;
    git.head()
}

/// Branches that no agent may move, and where they stood when it started.
pub struct Guarded(Vec<(String, String)>);

impl Guarded {
    /// Notes where these branches stand.
    pub fn note(repo: &Repo, branches: &[String]) -> Result<Self> {
        let names = branches.iter().map(|branch| format!("refs/heads/{branch}"));
        let tips = repo
            .git
            .call("for-each-ref --format=%(refname:lstrip=2)%09%(objectname)")
            .args(names)
            .lines()?;
        Ok(Self(
            tips.iter()
                .filter_map(|line| line.split_once('\t'))
                .map(|(branch, tip)| (branch.to_owned(), tip.to_owned()))
                .collect(),
        ))
    }

    /// A move by someone else is fine. One by the agent is taken back where that is safe.
    pub fn check(&self, repo: &Repo, plan: &PlanKey) -> Result<()> {
        let now =
            Self::note(repo, &self.0.iter().map(|(branch, _)| branch.clone()).collect::<Vec<_>>())?;
        for (branch, was) in self.0.iter().filter(|entry| !now.0.contains(entry)) {
            let movers = repo
                .git
                .call("log --no-show-signature -g -n 50 --format=%H%x09%gn")
                .args([&format!("refs/heads/{branch}"), "--"])
                .lines();
            let by_agent = |lines: Vec<String>| {
                lines
                    .iter()
                    .take_while(|line| !line.starts_with(was.as_str()))
                    .any(|line| line.ends_with(COMMITTER))
            };
            if movers.map_or(true, by_agent) {
                return Err(take_back(repo, plan, branch, was)?);
            }
        }
        Ok(())
    }
}

/// Saves what the agent put on a branch, moves the branch back if it can, and says what it did.
fn take_back(repo: &Repo, plan: &PlanKey, branch: &str, was: &str) -> Result<Error> {
    let git = &repo.git;
    let tip = git.branch_tip(branch)?;
    let mut message = format!("the agent moved the branch {branch}, which only alfred may");
    if let Some(tip) = &tip {
        let kept = format!("{}/moved-{}", worktree::saved_dir(plan), text::short(tip));
        git.call("update-ref").args([kept.as_str(), tip]).run()?;
        message += &format!("; what it put there is saved as {kept}");
    }
    let (error, stood) = (Error::new(Code::BaseMoved, message), text::short(was));
    if git.checkout_of(branch)?.is_some() {
        let hint = format!("{branch} is checked out, so it was left; it stood at {stood}");
        return Ok(error.exit(Exit::Person).hint(hint));
    }
    // An empty old value means that the branch is gone.
    let (name, now) = (format!("refs/heads/{branch}"), tip.as_deref().unwrap_or(""));
    git.call("update-ref -m").args(["alfred: undo an agent's move", &name, was, now]).run()?;
    Ok(error.hint(format!("{branch} is back at {stood}")))
}
