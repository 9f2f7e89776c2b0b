//! `alfred plan abandon`: closes a plan, and keeps its work under a ref.

use schemars::JsonSchema;
use serde::Serialize;

use crate::checklist::{Validations, pin, require_person};
use crate::model::{Code, CommitId, Ctx, Error, Result, text};
use crate::plan::{CHECKLIST_FILE, PLAN_FILE, Plan, PlanRef, Status};
use crate::select::{self, Purpose};
use crate::sys::files;
use crate::workspace::worktree;
use crate::workspace::{Repo, Snapshot, Unrelated, unless_no_base};

/// The result of `plan abandon`.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Abandoned {
    pub plan: String,
    /// The ref that has its work; null when there was none.
    pub kept: Option<String>,
    /// What is still as it was.
    pub left: Vec<String>,
}

/// Closes a plan. A branch that alfred made for it alone goes; nothing of the user's is touched.
pub fn abandon(user: &Repo, ctx: &Ctx, typed: Option<&str>) -> Result<Abandoned> {
    require_person("plan abandon")?;
    let (checkout, at) = match select::elsewhere(user, typed, Purpose::Stop)? {
        Some((checkout, plans)) if plans.len() == 1 => (Some(checkout), plans[0].clone()),
        Some((_, plans)) => return Err(crate::plan::ambiguous("several plans are open", &plans)),
        None => (None, select::one(user, ctx, typed, Purpose::Stop)?),
    };
    let repo = &checkout.as_ref().map_or(user, |it| &it.repo).clone();
    let plan = Plan::load(&at)?;
    require_open(repo, &plan)?;
    crate::dev::salvage(repo, ctx)?;

    let (own, now) = (worktree::branch_for(&repo.config, &at.key), Snapshot::take(repo)?);
    let on_branch = select::on_branch(repo)?;
    let is_here = on_branch.contains(&at)
        || now.branch.as_ref() == Some(&own)
        || (repo.git.branch_tip(&own)?.is_none()
            && pin::is_set_on(repo, &at.key, &pin::branch_key(repo)?)?);
    let work = if is_here { work_here(repo, &now)? } else { repo.git.branch_tip(&own)? };
    let mut result = Abandoned { plan: at.name.clone(), ..Abandoned::default() };
    result.kept = work.map(|commit| keep(repo, &at, &commit)).transpose()?;

    Validations::revoke(repo, &at, |held| !held.merged)?;
    let closed = plan.with_status(&Status::Closed("abandoned".into()))?;
    closed.save()?;
    let is_unshared = is_only_for(repo, &own, &at)?;
    let is_alone =
        now.branch.as_ref() == Some(&own) && is_unshared && on_branch.iter().all(|it| *it == at);
    match checkout {
        Some(checkout) => {
            close_users_copy(user, &closed)?;
            // No commit can hold these.
            if checkout.plans().len() > 1 || !now.nested.is_empty() || !now.unrelated.is_empty() {
                result.left.push(format!("its worktree, {}", repo.root.display()));
            } else {
                checkout.release()?;
            }
        }
        None if is_alone && now.uncommitted.is_subset(&now.unrelated) => {
            leave_branch(repo, ctx, &closed)?
        }
        None if is_here && result.kept.is_some() => {
            result.left.push(format!("its work, on {}", pin::branch_key(repo)?));
        }
        None => {}
    }
    if result.kept.is_some() && (is_alone || (!is_here && is_unshared)) {
        // git refuses while it is checked out.
        let _ = user.git.call("branch -q -D --").arg(&own).run();
    }
    result.left.extend(
        user.git
            .refs(&worktree::saved_dir(&at.key))?
            .into_iter()
            .map(|name| format!("unfinished work, as {name}")),
    );
    result.left.extend(
        crate::gate::pull_request(repo, &at)?.map(|url| format!("its pull request, {url}")),
    );
    Ok(result)
}

fn require_open(repo: &Repo, plan: &Plan) -> Result<()> {
    let refuse = |why: &str| Error::new(Code::Usage, format!("{} {why}", plan.name));
    if crate::dev::is_running(repo, &plan.at) {
        return Err(Error::new(Code::Busy, format!("`alfred dev` is running on {}", plan.name))
            .hint(format!(
                "stop it first: Ctrl-C there, or alfred gate cancel {}",
                plan.at.arg()
            )));
    }
    let is_over = plan.header.status == Status::Done
        && !select::is_active(repo, &plan.at, &Status::Done)?
        && repo.is_base_branch(&pin::branch_key(repo)?)?
        && !select::on_branch(repo)?.contains(&plan.at);
    match &plan.header.status {
        Status::Closed(word) => Err(refuse(&format!("is {word} already"))),
        _ if is_over || repo.store.read::<Validations>(&plan.at.key)?.is_merged() => {
            Err(refuse("is merged").hint("to take its work out again: git revert"))
        }
        _ => repo.require_settled(),
    }
}

/// A batch puts several plans on the first one's branch.
fn is_only_for(repo: &Repo, branch: &str, at: &PlanRef) -> Result<bool> {
    let Some(tip) = repo.git.branch_tip(branch)? else { return Ok(false) };
    let Some(base) = repo.git.branch_tip(&repo.base_branch()?)? else { return Ok(false) };
    let commits = repo.trailers_up_to(&base, &tip)?;
    Ok(commits.iter().flat_map(|commit| &commit.plans).all(|plan| *plan == at.key))
}

/// This checkout as a commit; `None` when it has nothing that its base has not.
fn work_here(repo: &Repo, now: &Snapshot) -> Result<Option<CommitId>> {
    let Some(head) = &now.head else { return Ok(None) };
    let edits: Vec<_> = now.edits().filter(|path| !now.unrelated.contains(*path)).collect();
    if edits.is_empty() && unless_no_base(repo.base(None, None))?.flatten().as_ref() == Some(head) {
        return Ok(None);
    }
    let tree = now.write_tree(repo, edits.into_iter().chain(&now.plan_files))?;
    if tree == repo.git.tree_of(head)? {
        return Ok(Some(head.clone()));
    }
    repo.git.scratch_commit(&tree, &[head], "Keep what was not committed").map(Some)
}

/// A plan may be taken up and given up again, and the earlier work stays too.
fn keep(repo: &Repo, at: &PlanRef, commit: &CommitId) -> Result<String> {
    let mut name = worktree::abandoned_ref(&at.key);
    if repo.git.commit(&name)?.is_some() {
        name = format!("{name}-{}", text::short(commit));
    }
    repo.git.call("update-ref").args([&name, commit.as_str()]).run_to_the_end()?;
    Ok(name)
}

fn close_users_copy(user: &Repo, closed: &Plan) -> Result<()> {
    let theirs = user.plans.by_key(&closed.at.key);
    match Plan::load_if_present(&theirs)? {
        Some(copy) => copy.with_status(&closed.header.status)?.save(),
        None => files::write(&theirs.plan_file(), &closed.text),
    }
}

/// Goes back to the base branch, with the closed plan and none of its work.
fn leave_branch(repo: &Repo, ctx: &Ctx, closed: &Plan) -> Result<()> {
    let base = repo.base_branch()?;
    let Some(tip) = repo.git.branch_tip(&base)? else { return Ok(()) };
    if repo.git.checkout_of(&base)?.is_some() {
        return Ok(());
    }
    // git would refuse to switch over edits to these.
    let own = [PLAN_FILE, CHECKLIST_FILE].map(|file| bstr::BString::from(closed.at.shown(file)));
    repo.restore_from_index(&[&own[0], &own[1]])?;
    let switched = repo.switch(ctx, &["--end-of-options", &base], &tip);
    closed.save()?;
    switched?;
    ctx.note(format!("switched to {base}"));
    Unrelated::note(repo, [])
}
