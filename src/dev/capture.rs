//! Takes an agent's work out of its worktree, without what no agent may change.

use bstr::BString;

use crate::config;
use crate::model::{Code, Ctx, Error, Result, text};
use crate::plan::Plan;
use crate::workspace::{Snapshot, Worktree};

/// The work as uncommitted edits.
pub fn collect(slot: &Worktree, ctx: &Ctx, plan: &Plan) -> Result<Snapshot> {
    let now = slot.gather(ctx)?;
    for edits in slot.save_submodules(&now)? {
        if !edits.is_untracked {
            return Err(Error::new(Code::NeedsPerson, format!("no commit of this repository can hold the agent's work: {edits}"))
                .hint("commit and push that in the submodule, and commit its new place here; the same command then carries on"));
        }
        ctx.warn(format!("{edits}, and is no part of the commit"));
    }
    let mut judges = crate::validate::tester::paths(&slot.repo, plan)?;
    judges.push(config::FILE.to_owned());
    let judges = now.uncommitted.iter().filter(|path| judges.iter().any(|it| *path == it));
    let protected: Vec<&BString> = now.plan_files.iter().chain(judges).collect();
    if protected.is_empty() {
        return Ok(now);
    }
    let names = text::listed(protected.iter().map(ToString::to_string));
    ctx.warn(format!("the agent's edits to {names} were thrown away"));
    slot.repo.restore_from_index(&protected)?;
    Snapshot::take(&slot.repo)
}
