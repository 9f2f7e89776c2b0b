//! The files that a piece of work changed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use bstr::{BString, ByteSlice};

use super::frozen::Frozen;
use super::projects::Neighbours;
use super::{Blob, Repo, Snapshot, Tree};
use crate::model::{CommitId, PlanKey, Result, text};
use crate::sys::git::Call;

/// One path at which two trees differ.
#[derive(Clone, Debug)]
pub struct ChangedFile {
    pub path: BString,
    pub before: Option<Blob>,
    pub after: Option<Blob>,
    /// `after` is what the working tree holds, and may be in no object database.
    pub on_disk: bool,
}

/// Two trees, and their difference.
#[derive(Clone, Debug, Default)]
pub struct Change {
    /// The commit of `before`; `None` when the work began before the first one.
    pub base: Option<CommitId>,
    pub before: Tree,
    pub after: Tree,
    /// The files that differ, without other people's edits.
    pub files: Vec<ChangedFile>,
    /// Commits since the base that are someone else's work.
    pub foreign: HashSet<CommitId>,
    /// The repository's other projects, as far as they have changes that `files` leaves out.
    pub neighbours: BTreeSet<String>,
    /// Its files as they were at one moment, once [`Self::frozen`] has copied them.
    pub frozen: Option<Arc<Frozen>>,
}

/// What one commit did to one file.
struct Touch {
    foreign: bool,
    before: Option<Blob>,
    after: Option<Blob>,
}

impl Change {
    /// From `base` to the working tree. With a plan, other plans' and pulled commits are left out.
    pub fn since(
        repo: &Repo,
        base: Option<CommitId>,
        now: &Snapshot,
        plan: Option<&PlanKey>,
    ) -> Result<Self> {
        let mut change = Self::from_commit(repo, base.clone(), now.files.clone(), true)?;
        change.leave_out_neighbours(repo, plan.map(|plan| (plan, now)))?;
        if base != now.head
            && let (Some(base), Some(plan)) = (base, plan)
        {
            change.foreign = repo.foreign_commits(&base, plan)?;
            if !change.foreign.is_empty() {
                let history = touches(repo, &base, &change.foreign)?;
                change.files.retain_mut(|file| {
                    history.get(&file.path).is_none_or(|touches| file.narrow(touches))
                });
            }
        }
        Ok(change)
    }

    /// The same with a copy of its files, so that nothing that happens in the checkout from now on
    /// alters it. `now` is the snapshot that it was made from.
    pub fn frozen(self, repo: &Repo, now: &Snapshot) -> Result<Self> {
        let on_disk = self.files.iter().filter(|file| file.on_disk && file.after.is_some());
        let frozen = Frozen::new(repo, now, on_disk.map(|file| &file.path))?;
        Ok(Self { frozen: Some(frozen.into()), ..self })
    }

    /// Where the files that are `on_disk`, and the snapshot's edits, are read from.
    pub fn root<'a>(&'a self, repo: &'a Repo) -> &'a Path {
        self.frozen.as_ref().map_or(&repo.root, |frozen| &frozen.root)
    }

    /// A `git grep` over the working tree that this change ends with.
    pub fn grep<'a>(&self, repo: &'a Repo) -> Result<Call<'a>> {
        let call = repo.git.call("grep");
        Ok(match &self.frozen {
            Some(frozen) => frozen.with_index(repo, call)?.arg("--cached"),
            None => call.arg("--untracked"),
        })
    }

    /// From HEAD to the index.
    pub fn staged(repo: &Repo) -> Result<Self> {
        let staged = Tree::staged(&repo.git, &repo.plan_files()?)?;
        let mut change = Self::from_commit(repo, repo.git.commit("HEAD")?, staged, false)?;
        change.leave_out_neighbours(repo, None)?;
        Ok(change)
    }

    /// Another project judges its own files, but for those that the work on `plan` has edited.
    pub fn leave_out_neighbours(
        &mut self,
        repo: &Repo,
        plan: Option<(&PlanKey, &Snapshot)>,
    ) -> Result<()> {
        let neighbours = Neighbours::among(repo, self.before.0.keys());
        if !self.files.iter().any(|file| neighbours.owner_of(&file.path).is_some()) {
            return Ok(());
        }
        let mut own: HashSet<BString> = HashSet::new();
        if let (Some((plan, now)), Some(base)) = (plan, &self.base) {
            let commits = repo.trailers(base)?;
            let of_plan = commits.iter().filter(|it| it.plans.contains(plan)).map(|it| &it.commit);
            own.extend(repo.paths_of(&Vec::from_iter(of_plan))?.into_iter().flatten());
            own.extend(now.uncommitted.iter().cloned());
        }
        for file in std::mem::take(&mut self.files) {
            match neighbours.owner_of(&file.path) {
                Some(dir) if !own.contains(&file.path) => _ = self.neighbours.insert(dir),
                _ => self.files.push(file),
            }
        }
        Ok(())
    }

    /// Words for what was left to other projects, if anything was.
    pub fn left_to_neighbours(&self) -> Option<String> {
        let dirs = text::listed(&self.neighbours);
        (!dirs.is_empty())
            .then(|| format!("the changes in {dirs}, which another alfred.toml governs"))
    }

    /// From one commit to another.
    pub fn between(repo: &Repo, base: CommitId, commit: &str) -> Result<Self> {
        let after = Tree::of_commit(&repo.git, commit, &repo.plan_files()?)?;
        repo.test_side.also_read(&repo.git, Some(commit));
        Self::from_commit(repo, Some(base), after, false)
    }

    fn from_commit(
        repo: &Repo,
        base: Option<CommitId>,
        after: Tree,
        on_disk: bool,
    ) -> Result<Self> {
        repo.test_side.also_read(&repo.git, base.as_deref());
        repo.test_side.also_read(&repo.git, None);
        let before = match &base {
            Some(commit) => Tree::of_commit(&repo.git, commit, &repo.plan_files()?)?,
            None => Tree::default(),
        };
        let file = |path: &BString| ChangedFile {
            path: path.clone(),
            before: before.get(path).cloned(),
            after: after.get(path).cloned(),
            on_disk,
        };
        let files = before.differences(&after).into_iter().map(file).collect();
        Ok(Self { base, before, after, files, ..Self::default() })
    }

    /// The paths that differ.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.files.iter().map(|file| file.path.to_string())
    }

    /// The same for the same edits, whatever else the tree holds.
    pub fn digest(&self) -> String {
        let id =
            |blob: &Option<Blob>| blob.as_ref().map(|blob| blob.id.clone()).unwrap_or_default();
        let line = |file: &ChangedFile| {
            format!("{} {} {}\n", file.path, id(&file.before), id(&file.after))
        };
        text::digest(self.files.iter().map(line).collect::<String>())
    }
}

impl ChangedFile {
    /// Cuts other people's edits off both ends. False when nothing of the plan's own is left.
    fn narrow(&mut self, touches: &[Touch]) -> bool {
        let own: Vec<&Touch> = touches.iter().filter(|touch| !touch.foreign).collect();
        let last_is_foreign =
            touches.iter().any(|touch| touch.foreign && touch.after == self.after);
        match (own.first(), own.last()) {
            (Some(first), Some(last)) => {
                self.before = first.before.clone();
                if last_is_foreign {
                    (self.after, self.on_disk) = (last.after.clone(), false);
                }
            }
            _ if last_is_foreign => return false,
            _ => self.before = touches.last().and_then(|touch| touch.after.clone()),
        }
        self.before != self.after
    }
}

fn touches(
    repo: &Repo,
    base: &CommitId,
    foreign: &HashSet<CommitId>,
) -> Result<HashMap<BString, Vec<Touch>>> {
    let log = repo.git.call("log --no-show-signature --reverse --topo-order --no-merges --no-renames --raw --no-abbrev -z --format=%H");
    let mut fields = log.args([&format!("{base}..HEAD"), "--"]).at_top().fields()?.into_iter();
    let (mut history, mut is_foreign) = (HashMap::<BString, Vec<Touch>>::new(), false);
    while let Some(field) = fields.next() {
        let Some(raw) = field.trim().strip_prefix(b":") else {
            is_foreign = foreign.contains(&CommitId::new(field.to_string().trim()));
            continue;
        };
        if let ([old_mode, new_mode, old, new, _], Some(path)) =
            (&raw.fields().collect::<Vec<_>>()[..], fields.next())
        {
            let touch = Touch {
                foreign: is_foreign,
                before: Blob::parse(old_mode, old),
                after: Blob::parse(new_mode, new),
            };
            history.entry(repo.git.prefix.to_project(&path)).or_default().push(touch);
        }
    }
    Ok(history)
}
