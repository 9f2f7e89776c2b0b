//! The worktree that holds a plan's branch for `dev --worktree`, from its first run until it lands.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::pool::{Notes, Slot, Use, home_of, is_ours, registered, use_of};
use super::{Worktree, branch_for};
use crate::model::{Code, Ctx, Error, PlanKey, Result, text};
use crate::plan::{self, CHECKLIST_FILE, PLAN_FILE, Plan, PlanRef, Status};
use crate::sys::files;
use crate::sys::git::Git;
use crate::workspace::{Repo, Snapshot};

/// A checkout of alfred's that is some plans' own.
pub struct PlanCheckout {
    pub repo: Repo,
    home: PathBuf,
    /// Each plan, with the digests of the files that were copied from the user's checkout.
    plans: BTreeMap<PlanKey, BTreeSet<String>>,
    landed: BTreeSet<PlanKey>,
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
        let Notes { plans, landed, .. } = Notes::read(home)?;
        Ok((!plans.is_empty()).then(|| Self {
            repo: repo.clone(),
            home: home.to_owned(),
            plans,
            landed,
        }))
    }

    /// Takes a worktree, and puts it on the first plan's branch. That starts from the base branch,
    /// and not from whatever the user is working on.
    pub fn create(origin: &Repo, ctx: &Ctx, plans: &[PlanRef]) -> Result<Self> {
        let (git, base) = (&origin.git, origin.base_branch()?);
        let branch = branch_for(&origin.config, &plans[0].key);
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
        let plans =
            plans.iter().map(|at| (at.key.clone(), BTreeSet::new())).collect::<BTreeMap<_, _>>();
        Notes::update(&home, |notes| notes.plans = plans.clone())?;
        Ok(Self { repo: worktree.repo.clone(), home, plans, landed: BTreeSet::new() })
    }

    /// Whether it holds work on this plan that has not landed.
    pub fn holds(&self, plan: &PlanKey) -> bool {
        self.plans.contains_key(plan) && !self.landed.contains(plan)
    }

    /// Its plans, as they stand in it.
    pub fn plans(&self) -> Vec<PlanRef> {
        self.plans
            .keys()
            .filter(|key| self.holds(key))
            .map(|key| self.repo.plans.by_key(key))
            .collect()
    }

    /// Notes that the user now works with it from `origin`.
    pub fn visit_from(&self, origin: &Repo) -> Result<()> {
        if is_ours(origin) {
            return Ok(());
        }
        Notes::update(&self.home, |notes| notes.user_checkout = origin.root.clone())
    }

    /// The user's copy of a plan, if it holds an edit that this checkout has not had.
    pub fn users_edit(&self, user: &Repo, at: &PlanRef) -> Result<Option<String>> {
        let Some(theirs) = read(&user.plans.by_key(&at.key).plan_file())? else { return Ok(None) };
        let own = read(&self.repo.plans.by_key(&at.key).plan_file())?;
        let is_known = self.has_superseded(theirs.as_bytes())
            || self.shared_version(user, at)?.as_ref() == Some(&theirs)
            || own.as_ref().is_some_and(|own| wording(at, own) == wording(at, &theirs));
        Ok((own.is_none() || !is_known).then_some(theirs))
    }

    /// The plan in the last commit that both checkouts have. A copy that is still that one is no
    /// edit, however old the user's branch is.
    fn shared_version(&self, user: &Repo, at: &PlanRef) -> Result<Option<String>> {
        let Some(shared) = user.git.merge_base(&self.repo.git.head()?, "HEAD")? else {
            return Ok(None);
        };
        if Path::new(&at.relative).is_absolute() {
            return Ok(None);
        }
        let bytes = user.git.file_in(&shared, &at.shown(PLAN_FILE))?;
        Ok(bytes.map(|it| String::from_utf8_lossy(&it).into_owned()))
    }

    /// Takes over the user's edit to a plan. It is an error when this copy has been edited too.
    pub fn take_in(&mut self, user: &Repo, at: &PlanRef) -> Result<()> {
        let (theirs, own) = (user.plans.by_key(&at.key), self.repo.plans.by_key(&at.key));
        let (edit, shared) = (self.users_edit(user, at)?, self.shared_version(user, at)?);
        let copied = self.plans.entry(at.key.clone()).or_default();
        copied.extend(shared.map(|text| wording(at, &text)));
        if let Some(edit) = edit {
            if read(&own.plan_file())?.is_some_and(|text| !copied.contains(&wording(at, &text))) {
                let (theirs, own) = (theirs.plan_file(), own.plan_file());
                let message = format!(
                    "both copies of {} have been edited:\n  {}\n  {}",
                    at.name,
                    theirs.display(),
                    own.display()
                );
                return Err(Error::new(Code::Conflict, message)
                    .hint("make them say the same, and run the same command again"));
            }
            files::write(&own.plan_file(), edit)?;
        }
        if let Some(text) = read(&theirs.plan_file())? {
            copied.extend([text::digest(&text), wording(at, &text)]);
        }
        if let Some(checklist) = read(&theirs.checklist_file())? {
            copied.insert(text::digest(&checklist));
            if !own.checklist_file().exists() {
                files::write(&own.checklist_file(), checklist)?;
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
        Ok(Worktree::new(self.repo.clone(), slot))
    }

    /// Takes the user's superseded copies of these plans out of a checkout, where they would stand
    /// in the way of the finished ones.
    pub fn set_copies_aside(&self, checkout: &Git, plans: &[Plan]) -> Result<SetAside> {
        let mut aside = SetAside(Vec::new());
        for at in
            plans.iter().map(|plan| &plan.at).filter(|at| Path::new(&at.relative).is_relative())
        {
            for path in [PLAN_FILE, CHECKLIST_FILE].map(|name| at.shown(name)) {
                let full = checkout.dir.join(&path);
                let Some(content) = read(&full)? else {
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

    /// Notes that these plans are merged.
    pub fn note_landed(&mut self, plans: &[Plan]) -> Result<()> {
        self.landed.extend(plans.iter().map(|plan| plan.at.key.clone()));
        Notes::update(&self.home, |notes| notes.landed = self.landed.clone())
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
        Notes::update(&self.home, |notes| (notes.plans, notes.landed) = Default::default())
    }
}

fn read(path: &Path) -> Result<Option<String>> {
    files::read_exact(path, 4 * plan::SIZE_LIMIT)
}

/// A digest of what people have written in a plan, without what alfred writes there.
fn wording(at: &PlanRef, content: &str) -> String {
    let plan = Plan::parse(at, content.to_owned());
    let plain = plan.and_then(|it| it.with_results("")?.with_status(&Status::InProgress));
    text::digest(plain.as_ref().map_or(content, |plan| &plan.text))
}

/// Files that were taken out of a checkout, with their text.
pub struct SetAside(Vec<(PathBuf, String)>);

impl SetAside {
    /// Writes them again.
    pub fn put_back(self) -> Result<()> {
        self.0.iter().try_for_each(|(path, content)| files::write(path, content))
    }
}
