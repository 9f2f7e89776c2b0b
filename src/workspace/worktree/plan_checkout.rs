//! The worktree that holds a plan's branch for `dev --worktree`, from its first run until it lands.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::pool::{Notes, Slot, Use, home_of, is_ours, registered, use_of, user_checkout};
use super::{Worktree, branch_for};
use crate::model::{Code, Ctx, Error, PlanKey, Result, text};
use crate::plan::{self, CHECKLIST_FILE, PLAN_FILE, PlanRef};
use crate::sys::files;
use crate::sys::git::Git;
use crate::workspace::{Repo, Snapshot};

/// A checkout of alfred's that is some plans' own.
pub struct PlanCheckout {
    pub repo: Repo,
    home: PathBuf,
    /// Each plan, with the digests of the files that were copied from the user's checkout.
    plans: BTreeMap<PlanKey, BTreeSet<String>>,
}

impl PlanCheckout {
    /// All of this repository's, under the settings of `origin`.
    pub fn all(origin: &Repo) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for linked in registered(origin) {
            let unopened = origin.checkout(&linked.root, linked.git_dir.clone());
            if use_of(&unopened) != Some(Use::Plan) {
                continue;
            }
            if linked.root.is_dir() {
                all.extend(Self::of(&linked.open(origin)?)?);
            } else {
                // The cache was deleted. Until git forgets the worktree, nobody can have its branch.
                files::remove(&linked.git_dir)?;
            }
        }
        Ok(all)
    }

    /// The one that holds a plan, if any does.
    pub fn holding(origin: &Repo, plan: &PlanKey) -> Result<Option<Self>> {
        Ok(Self::all(origin)?.into_iter().find(|it| it.holds(plan)))
    }

    /// `None` unless this checkout is one.
    pub fn of(repo: &Repo) -> Result<Option<Self>> {
        let (Some(home), Some(Use::Plan)) = (home_of(repo), use_of(repo)) else { return Ok(None) };
        let plans = Notes::read(home)?.plans;
        Ok((!plans.is_empty()).then(|| Self { repo: repo.clone(), home: home.to_owned(), plans }))
    }

    /// Takes a worktree, and puts it on the first plan's branch. That starts from the base branch,
    /// and not from whatever the user is working on.
    pub fn create(origin: &Repo, ctx: &Ctx, plans: &[PlanRef]) -> Result<Self> {
        let (git, branch, base) = (&origin.git, branch_for(&plans[0].key), origin.base_branch()?);
        if let Some(other) = git.checkout_of(&branch)? {
            return Err(Error::new(
                Code::Busy,
                format!("{branch} is checked out in {}", other.dir.display()),
            )
            .hint("carry on there, or switch that checkout to another branch"));
        }
        let mut start = match git.branch_tip(&base)? {
            Some(tip) => tip,
            None => origin.fork_point(&base)?,
        };
        if let Some(tip) = git.branch_tip(&branch)?
            && !git.is_ancestor(&tip, &start)?
        {
            start = tip;
        }
        let worktree = Worktree::prepared(origin, ctx, Use::Plan, &start)?;
        let switch = worktree.repo.git.call("-c core.hooksPath=/dev/null switch -q --no-track -C");
        switch.arg(&branch).run_to_the_end()?;
        let home = worktree.slot.home.clone();
        let mut checkout = Self { repo: worktree.repo.clone(), home, plans: BTreeMap::new() };
        for at in plans {
            checkout.take_in(origin, at)?;
        }
        Ok(checkout)
    }

    /// Whether it holds this plan.
    pub fn holds(&self, plan: &PlanKey) -> bool {
        self.plans.contains_key(plan)
    }

    /// Its plans, as they stand in it.
    pub fn plans(&self) -> Vec<PlanRef> {
        self.plans.keys().map(|key| self.repo.plans.by_key(key)).collect()
    }

    /// Notes that the user now works with it from `origin`.
    pub fn visit_from(&self, origin: &Repo) -> Result<()> {
        if is_ours(origin) {
            return Ok(());
        }
        Notes::update(&self.home, |notes| notes.user_checkout = origin.root.clone())
    }

    /// Copies a plan's files from the user's checkout, unless it has had these very ones before.
    pub fn take_in(&mut self, user: &Repo, at: &PlanRef) -> Result<()> {
        let (theirs, own) = (user.plans.by_key(&at.key), self.repo.plans.by_key(&at.key));
        let copied = self.plans.entry(at.key.clone()).or_default();
        for name in [PLAN_FILE, CHECKLIST_FILE] {
            if let Some(content) = files::read_exact(&theirs.dir.join(name), 4 * plan::SIZE_LIMIT)?
                && copied.insert(text::digest(&content))
            {
                files::write(&own.dir.join(name), content)?;
            }
        }
        Notes::update(&self.home, |notes| notes.plans = self.plans.clone())
    }

    /// Whether this is a text of one of its plans that the user gave it, and that it has gone on from.
    pub fn has_superseded(&self, content: &[u8]) -> bool {
        self.plans.values().any(|copied| copied.contains(&text::digest(content)))
    }

    /// Runs `[dev] setup` again if the branch has changed a lock file, since hooks need that.
    pub fn set_up(&self, ctx: &Ctx) -> Result<()> {
        self.lock()?.set_up(ctx, &Snapshot::take(&self.repo)?.files)
    }

    fn lock(&self) -> Result<Worktree> {
        let slot = Slot::wait_for(&self.home)?;
        Ok(Worktree { repo: self.repo.clone(), slot, as_taken: Default::default() })
    }

    /// Takes the user's superseded copies of its plans out of a checkout, where they would stand
    /// in the way of the finished ones.
    pub fn set_copies_aside(&self, checkout: &Git) -> Result<SetAside> {
        let mut aside = SetAside(Vec::new());
        for at in self.plans().iter().filter(|at| Path::new(&at.relative).is_relative()) {
            for path in [PLAN_FILE, CHECKLIST_FILE].map(|name| at.shown(name)) {
                let full = checkout.dir.join(&path);
                let Some(content) = files::read_exact(&full, 4 * plan::SIZE_LIMIT)? else {
                    continue;
                };
                let committed = checkout.file_in("HEAD", &path)?;
                if !self.has_superseded(content.as_bytes())
                    || committed.as_deref() == Some(content.as_bytes())
                {
                    continue;
                }
                if committed.is_some() {
                    checkout
                        .call("--literal-pathspecs restore --source=HEAD --staged --worktree --")
                        .arg(&path)
                        .run_to_the_end()?;
                } else {
                    checkout.call("update-index --force-remove --").arg(&path).run_to_the_end()?;
                    files::remove(&full)?;
                }
                aside.0.push((full, content));
            }
        }
        Ok(aside)
    }

    /// The user's checkout that it was last worked with from.
    pub fn user(&self) -> Result<Git> {
        user_checkout(&self.repo).map(Git::at)
    }

    /// Whether it holds anything that its branch does not.
    pub fn has_uncommitted(&self) -> Result<bool> {
        let now = Snapshot::take(&self.repo)?;
        Ok(now
            .edits()
            .chain(&now.plan_files)
            .chain(&now.nested)
            .chain(&now.unrelated)
            .next()
            .is_some())
    }

    /// Gives it back to the pool, with whatever it holds. Its branch stays.
    pub fn release(self) -> Result<()> {
        let _worktree = self.lock()?;
        Notes::update(&self.home, |notes| notes.plans.clear())
    }
}

/// Files that were taken out of a checkout, with their text.
pub struct SetAside(Vec<(PathBuf, String)>);

impl SetAside {
    /// Writes them again.
    pub fn put_back(self) -> Result<()> {
        self.0.iter().try_for_each(|(path, content)| files::write(path, content))
    }
}
