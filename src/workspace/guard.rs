//! The branches that only alfred and the user may move.

use super::{Repo, worktree};
use crate::model::{Code, Error, Exit, PlanKey, Result, text};
use crate::sys::git::AGENT_COMMITTER;

/// Branches that no agent may move, and where they stood when it started.
pub struct Guarded(Vec<(String, String)>);

impl Guarded {
    /// Notes where these branches stand.
    pub fn note(repo: &Repo, branches: &[String]) -> Result<Self> {
        let names = branches.iter().map(|branch| format!("refs/heads/{branch}"));
        let listing = repo.git.call("for-each-ref --format=%(refname:lstrip=2)%09%(objectname)");
        let tips = listing.args(names).lines()?;
        let tips = tips.iter().filter_map(|line| line.split_once('\t'));
        Ok(Self(tips.map(|(branch, tip)| (branch.to_owned(), tip.to_owned())).collect()))
    }

    /// A move by someone else is fine. One by the agent is taken back where that is safe.
    pub fn check(&self, repo: &Repo, plan: &PlanKey) -> Result<()> {
        let branches: Vec<String> = self.0.iter().map(|(branch, _)| branch.clone()).collect();
        let now = Self::note(repo, &branches)?;
        for (branch, was) in self.0.iter().filter(|entry| !now.0.contains(entry)) {
            let what = if now.0.iter().any(|(name, _)| name == branch) {
                if !is_moved_by_agent(repo, branch, was)? {
                    continue;
                }
                format!("the agent moved the branch {branch}, which only alfred may")
            } else {
                match renaming(repo, branch)? {
                    Some(renamed) if !renamed.by_agent => continue,
                    Some(_) => format!("the agent renamed the branch {branch}"),
                    None => format!("the branch {branch} was deleted while the agent worked"),
                }
            };
            return Err(take_back(repo, plan, branch, was, what)?);
        }
        Ok(())
    }
}

fn is_moved_by_agent(repo: &Repo, branch: &str, was: &str) -> Result<bool> {
    let log = repo.git.call("log --no-show-signature -g -n 50 --format=%H%x09%gn");
    let moves = log.args([&format!("refs/heads/{branch}"), "--"]).lines()?;
    let mut since = moves.iter().take_while(|line| !line.starts_with(was));
    Ok(since.any(|line| line.ends_with(AGENT_COMMITTER)))
}

/// What became of a branch that no longer has its name.
pub struct Renaming {
    pub to: String,
    by_agent: bool,
}

/// `None` when no branch's reflog tells of one.
pub fn renaming(repo: &Repo, branch: &str) -> Result<Option<Renaming>> {
    let words = format!("renamed refs/heads/{branch} to refs/heads/");
    let log = repo.git.call("log --no-show-signature -g --branches -n 1 -F --format=%gn%x09%gs");
    let entry = log.arg(format!("--grep-reflog={words}")).line()?;
    let renaming = |(before, to): (&str, &str)| Renaming {
        to: to.to_owned(),
        by_agent: before.starts_with(AGENT_COMMITTER),
    };
    Ok(entry.split_once(&words).map(renaming))
}

/// Saves what the agent put on a branch, moves the branch back if it can, and says what it did.
fn take_back(
    repo: &Repo,
    plan: &PlanKey,
    branch: &str,
    was: &str,
    mut message: String,
) -> Result<Error> {
    let git = &repo.git;
    let tip = git.branch_tip(branch)?;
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
