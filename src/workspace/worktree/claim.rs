//! An agent's work in a worktree. From the moment that it may begin until it is in a branch or
//! under a ref, a claim beside the worktree says how to save it, even after a SIGKILL.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::pool::{Slot, registered, user_checkout};
use super::stash::Stash;
use super::{Worktree, saved_dir};
use crate::model::{Code, CommitId, Ctx, Error, PlanKey, Result, text};
use crate::sys::files;
use crate::sys::git::{Git, path_of};
use crate::workspace::{Repo, Snapshot, submodules};

const STATE_TRAILER: &str = "Alfred-State";
const STAGES_TRAILER: &str = "Alfred-Stages";

/// How far the work in a worktree has come.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum WorkState {
    /// The agent has more to do.
    #[default]
    Unfinished,
    /// The agent is at work, so if this is saved, it was stopped from outside.
    Running,
    /// The agent is through. Checking and committing are left.
    Finished,
    /// It is checked and committed, in all its stages, and only has to land.
    Committed,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Claim {
    start: CommitId,
    /// The start of the name of the ref that would keep it.
    name: String,
    /// The work, when the files are not.
    commit: Option<CommitId>,
    plan: Option<PlanKey>,
    step_key: String,
    state: WorkState,
    /// The commits of the TDD stages that are over.
    stages: Vec<CommitId>,
    /// The repositories that lay in the worktree before the agent came.
    nested: BTreeSet<String>,
    stash: Stash,
}

impl Claim {
    /// The commit that the files are edits on.
    fn head(&self) -> &CommitId {
        self.stages.last().unwrap_or(&self.start)
    }

    fn saved_dir(&self) -> &str {
        self.name.rsplit_once('/').map_or(&self.name, |(dir, _)| dir)
    }
}

/// Where saved work had got to.
#[derive(Default)]
pub struct Resumed {
    /// The commits of the TDD stages that are over.
    pub stages: Vec<CommitId>,
    pub state: WorkState,
}

/// Work that was put under a ref.
pub struct Saved {
    pub name: String,
    pub plan: Option<PlanKey>,
    pub step_key: String,
}

/// What a ref of saved work holds: one commit, on top of those of its finished stages.
pub struct SavedWork {
    pub commit: CommitId,
    pub stages: usize,
    pub state: WorkState,
}

impl SavedWork {
    /// `None` when the ref is gone.
    pub fn read(git: &Git, name: &str) -> Result<Option<Self>> {
        let Some(commit) = git.commit(name)? else { return Ok(None) };
        let message =
            git.call("log --no-show-signature -1 --format=%B").args([&commit, "--"]).line()?;
        let trailer =
            |key: &str| message.lines().find_map(|it| it.strip_prefix(key)?.strip_prefix(": "));
        // A commit without them is plain unfinished work.
        let stages = trailer(STAGES_TRAILER).and_then(|it| it.parse().ok()).unwrap_or(0);
        let state = trailer(STATE_TRAILER).and_then(|it| it.parse().ok()).unwrap_or_default();
        Ok(Some(Self { commit, stages, state }))
    }
}

impl Worktree {
    /// From now on whatever differs from `start` is a step's work, and must not be lost. It is one
    /// write, since a kill between two would save resumed work as less far on than it is.
    pub fn claim(
        &self,
        start: &Snapshot,
        plan: &PlanKey,
        (id, step_key): (&str, &str),
        Resumed { stages, state }: &Resumed,
    ) -> Result<()> {
        let is_running = *state == WorkState::Running;
        self.write_claim(&Claim {
            stash: if is_running { Stash::before_agent(&self.repo)? } else { Stash::default() },
            stages: stages.clone(),
            state: *state,
            start: start.head.clone().unwrap_or_default(),
            name: format!("{}/{id}", saved_dir(plan)),
            plan: Some(plan.clone()),
            step_key: step_key.to_owned(),
            nested: start.nested.iter().map(ToString::to_string).collect(),
            ..Claim::default()
        })
    }

    /// Notes how far the work has come.
    pub fn note_state(&self, state: WorkState) -> Result<()> {
        if state != WorkState::Running {
            return self.edit_claim(|claim| claim.state = state);
        }
        self.repo.runs.forget(&self.repo);
        let stash = Stash::before_agent(&self.repo)?;
        self.edit_claim(|claim| (claim.state, claim.stash) = (state, stash))
    }

    /// Notes the commit of a TDD stage that is not the last.
    pub fn note_stage(&self, commit: &CommitId) -> Result<()> {
        self.edit_claim(|claim| {
            claim.stages.push(commit.clone());
            claim.state = WorkState::Unfinished;
        })
    }

    /// The claimed work is now this commit, whatever the files become.
    pub fn note_committed(&self, commit: &CommitId) -> Result<()> {
        self.edit_claim(|claim| {
            (claim.commit, claim.state) = (Some(commit.clone()), WorkState::Committed);
        })
    }

    /// Runs `experiment` on the files as they were before the work, then brings the work back.
    pub fn without_work<T>(
        &self,
        work: &Snapshot,
        experiment: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let (git, head) = (&self.repo.git, self.repo.git.head()?);
        let tree = work.write_tree(&self.repo, work.edits())?;
        let commit = git.scratch_commit(&tree, &[&head], "Work that is set aside")?;
        self.edit_claim(|claim| claim.commit = Some(commit))?;
        git.call("read-tree").arg(&tree).run()?;
        git.call("read-tree --reset -u HEAD").run()?;
        let result = experiment()?;
        git.call("read-tree --reset -u").arg(&tree).run()?;
        self.edit_claim(|claim| claim.commit = None)?;
        Ok(result)
    }

    fn edit_claim(&self, edit: impl FnOnce(&mut Claim)) -> Result<()> {
        let Some(mut claim) = self.read_claim()? else { return Ok(()) };
        edit(&mut claim);
        self.write_claim(&claim)
    }

    fn write_claim(&self, claim: &Claim) -> Result<()> {
        files::write_unsynced(&self.slot.claim_file(), serde_json::json!(claim).to_string())
    }

    /// A claim that cannot be read is an error, or the work under it would be thrown away.
    fn read_claim(&self) -> Result<Option<Claim>> {
        read_claim(&self.slot)
    }

    /// The work is in a branch, or under a ref.
    pub fn release(&self) -> Result<()> {
        files::remove(&self.slot.claim_file())
    }

    /// The work as uncommitted edits, whatever the agent did to git: its commits are undone, its
    /// repositories become directories, and the user gets their stash back.
    pub fn gather(&self, ctx: &Ctx) -> Result<Snapshot> {
        let mut now = Snapshot::take(&self.repo)?;
        let Some(claim) = self.read_claim()? else { return Ok(now) };
        let git = &self.repo.git;
        if now.head.as_ref() != Some(claim.head())
            || now.branch.is_some()
            || !now.staged.is_empty()
            || !now.hidden.is_empty()
        {
            self.unmask(&now)?;
            git.call("update-ref --no-deref HEAD").arg(claim.head()).run()?;
            git.call("reset -q").run()?;
            now = Snapshot::take(&self.repo)?;
        }
        // A scaffolder's `git init` would keep its files out of every commit.
        while let Some(dir) = now.nested.iter().find(|dir| !claim.nested.contains(&dir.to_string()))
        {
            let nested = Git::at(self.repo.root.join(path_of(dir)));
            let mut warning = format!(
                "the agent made {dir} a repository of its own; its files are kept, its .git is not"
            );
            if let Some(head) = nested.commit("HEAD")? {
                let name = format!("{}/nested-{}", claim.saved_dir(), text::short(&head));
                git.fetch_commit(&nested, &head, &name)?;
                warning += &format!(", and its commits are saved as {name}");
            }
            self.repo.scratch_dir()?.remove(&path_of(dir).join(".git"))?;
            ctx.warn(warning);
            now = Snapshot::take(&self.repo)?;
        }
        if claim.stash.is_empty() {
            return Ok(now);
        }
        claim.stash.give_back(&self.repo, ctx, claim.saved_dir())?;
        self.edit_claim(|claim| claim.stash = Stash::default())?;
        Snapshot::take(&self.repo)
    }

    /// Saves in the user's submodules what was done inside the worktree's.
    pub fn save_submodules(&self, work: &Snapshot) -> Result<Vec<submodules::SavedEdits>> {
        let Some(claim) = self.read_claim()? else { return Ok(Vec::new()) };
        submodules::save_edits(&user_checkout(&self.repo)?, &self.repo, &work.files, &claim.name)
    }

    /// Keeps the claimed work under a ref; `None` when there is no work.
    pub fn save(&self, ctx: &Ctx) -> Result<Option<Saved>> {
        let Some(mut claim) = self.read_claim()? else { return Ok(None) };
        let git = &self.repo.git;
        let tree = match &claim.commit {
            Some(commit) => git.tree_of(commit)?,
            None => {
                let now = self.gather(ctx)?;
                for edits in self.save_submodules(&now)? {
                    ctx.note(edits.to_string());
                }
                now.write_tree(&self.repo, now.edits())?
            }
        };
        if tree == git.tree_of(&claim.start)? {
            return self.release().map(|()| None);
        }
        if claim.state == WorkState::Committed {
            claim.stages.clear();
        }
        let name = format!("{}-{}", claim.name, text::short(&tree));
        let message = format!(
            "Unfinished work, saved by alfred\n\n{STATE_TRAILER}: {}\n{STAGES_TRAILER}: {}",
            claim.state,
            claim.stages.len()
        );
        git.keep_tree(&tree, claim.head(), &name, &message)?;
        Ok(Some(Saved { name, plan: claim.plan, step_key: claim.step_key }))
    }
}

fn read_claim(slot: &Slot) -> Result<Option<Claim>> {
    let path = slot.claim_file();
    let Some(json) = files::read(&path, files::MIB)? else { return Ok(None) };
    match serde_json::from_str::<Claim>(&json) {
        Ok(claim) if !claim.start.is_empty() => Ok(Some(claim)),
        _ => Err(Error::new(Code::State, format!("{} is damaged", path.display())).hint(format!(
            "an agent's work may be in {}; take what you need, then delete that file",
            slot.home.display()
        ))),
    }
}

/// Saves the work in the worktrees of runs that died, and gives those back to the pool.
/// `remember` hears of each piece of work before its worktree lets go of it.
pub fn salvage(origin: &Repo, ctx: &Ctx, remember: impl Fn(&Saved) -> Result<()>) -> Result<()> {
    for slot in Slot::unlocked(origin)?.into_iter().filter(|slot| !slot.holds_a_plan()) {
        let (Some(claim), Some(root)) = (read_claim(&slot)?, slot.root()) else {
            files::remove(&slot.claim_file())?;
            if slot.git_dir(origin).is_some() {
                slot.park(origin)?;
            }
            continue;
        };
        let repo = match registered(origin).iter().find(|it| it.root == root) {
            Some(linked) => linked.open(origin)?,
            None => slot.register(origin, claim.head())?,
        };
        // The git that held it died with the run.
        files::remove(&repo.git_dir.join("index.lock"))?;
        files::remove(&repo.git_dir.join("HEAD.lock"))?;
        let worktree = Worktree::new(repo, slot);
        if let Some(saved) = worktree.save(ctx)? {
            remember(&saved)?;
        }
        worktree.release()?;
    }
    Ok(())
}
