//! What the hooks remember of one conversation's current turn, and what that turn has changed.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::time::{Duration, SystemTime};

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::code;
use super::commits::{self, OwnCommit};
use crate::config::StopPolicy;
use crate::model::{CommitId, Fingerprint, Result};
use crate::planning::modes::Mode;
use crate::store::Record;
use crate::sys::files::{self, CLOCK_LAG};
use crate::sys::git::path_of;
use crate::workspace::{Repo, Snapshot, Tree};

const KEPT: Duration = Duration::from_secs(7 * 24 * 3600);

/// One turn of a conversation, from a prompt to the agent's stop.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Turn {
    pub began: Option<SystemTime>,
    pub mode: Option<Mode>,
    pub called_alfred: bool,
    /// `None` when the stop hook was off then, or the tree could not be read.
    #[serde(default)]
    pub start: Option<Start>,
    /// How often in a row the turn was kept from ending.
    pub blocks: u8,
    /// The oldest commit of earlier turns that stopped with their work refuted, or with no verdict.
    #[serde(default)]
    pub owed: Option<CommitId>,
}

impl Record for Turn {
    type Key = str;
    const KIND: &'static str = "conversations";
    const DURABLE: bool = false;
}

/// A checkout as a turn found it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Start {
    checkout: String,
    fingerprint: Fingerprint,
    head: Option<CommitId>,
    /// The content of each file that differed from `head`; `None` for one that was deleted.
    edits: BTreeMap<String, Option<String>>,
}

/// What a turn has written. A pull or a switch of branch is none of it.
#[derive(Default)]
pub struct TurnWork {
    pub paths: Vec<String>,
    /// Those of them that a test could be about.
    pub code: Vec<String>,
    /// The oldest commit that a proof of it has to cover.
    pub first_commit: Option<CommitId>,
    /// It has also put code into the repository's first commit, which no proof can cover.
    pub has_root_commit: bool,
}

fn content(tree: &Tree, path: &BString) -> Option<String> {
    tree.get(path).map(|blob| format!("{:o} {}", blob.mode, blob.id))
}

impl Start {
    /// `None` where the stop hook is off.
    pub fn of(repo: &Repo, now: &Snapshot) -> Option<Self> {
        (repo.config.hooks.stop != StopPolicy::Off).then(|| Self {
            checkout: repo.key(),
            fingerprint: now.fingerprint.clone(),
            head: now.head.clone(),
            edits: now.edits().map(|path| (path.to_string(), content(&now.files, path))).collect(),
        })
    }

    /// Those of `paths` that are not as they were.
    fn changed(&self, repo: &Repo, now: &Snapshot, paths: Vec<BString>) -> Result<Vec<BString>> {
        let committed = match &self.head {
            Some(head) if now.head != self.head => {
                Tree::of_commit(&repo.git, head, &repo.plan_files()?)?
            }
            // Then each path that had no edit before has one now.
            _ => Tree::default(),
        };
        let differs = |path: &BString| match self.edits.get(&path.to_string()) {
            Some(was) => *was != content(&now.files, path),
            None => now.head == self.head || committed.get(path) != now.files.get(path),
        };
        Ok(paths.into_iter().filter(differs).collect())
    }
}

impl Turn {
    /// Makes it the next turn, which starts now.
    pub fn begin(&mut self, mode: Option<Mode>, start: Option<Start>) {
        let began = Some(SystemTime::now() - CLOCK_LAG);
        *self = Self { began, mode, start, owed: self.owed.take(), ..Self::default() };
    }

    /// For a file that is gone, its directory tells.
    pub fn touched(&self, path: &Path) -> bool {
        let modified = path
            .ancestors()
            .find_map(|path| path.symlink_metadata().ok())
            .and_then(|file| file.modified().ok());
        modified.is_some_and(|time| self.began.is_none_or(|began| time >= began))
    }

    /// The edits and commits since it began. In a checkout that it did not begin in, times must tell.
    pub fn work(&self, repo: &Repo, now: &Snapshot) -> Result<TurnWork> {
        let start = self.start.as_ref().filter(|start| start.checkout == repo.key());
        if start.is_some_and(|start| start.fingerprint == now.fingerprint) {
            return Ok(TurnWork::default());
        }
        let (roots, commits): (Vec<_>, Vec<_>) =
            self.commits(repo, now)?.into_iter().partition(|it| it.is_root);
        let has_root_commit = roots.iter().any(OwnCommit::has_code);
        let mut paths: HashSet<BString> = now.edits().cloned().collect();
        paths.extend(commits.iter().flat_map(|it| it.paths.iter().cloned()));
        let mut paths = Vec::from_iter(paths);
        match start {
            Some(start) => paths = start.changed(repo, now, paths)?,
            None => paths.retain(|path| self.touched(&repo.root.join(path_of(path)))),
        }
        paths.sort();
        let paths = Vec::from_iter(paths.iter().map(ToString::to_string));
        let first_commit = match self.owed.as_ref().zip(now.head.as_ref()) {
            Some((owed, head)) if repo.git.is_ancestor(owed, head)? => Some(owed.clone()),
            _ => commits.into_iter().next_back().map(|it| it.id),
        };
        Ok(TurnWork { code: code::among(repo, &paths)?, paths, first_commit, has_root_commit })
    }

    /// Those of its own that HEAD has gained; the newest first.
    fn commits(&self, repo: &Repo, now: &Snapshot) -> Result<Vec<OwnCommit>> {
        let earlier = self.start.as_ref().and_then(|start| start.head.as_ref());
        match now.head.as_ref().filter(|it| Some(*it) != earlier).zip(self.began_in_seconds()) {
            Some((head, began)) => commits::gained(repo, head, earlier, began),
            None => Ok(Vec::new()),
        }
    }

    /// A branch on which it has committed code before it switched away, with that branch's tree.
    pub fn branch_left(
        &self,
        repo: &Repo,
        now: &Snapshot,
    ) -> Result<Option<(String, Fingerprint)>> {
        let has_moved = now.head.is_some() && self.touched(&repo.git_dir.join("logs/HEAD"));
        let Some(began) = self.began_in_seconds().filter(|_| has_moved) else { return Ok(None) };
        let Some((tip, branch)) = commits::left_behind(repo, began)? else { return Ok(None) };
        let earlier = self.start.as_ref().and_then(|start| start.head.as_ref());
        if !commits::gained(repo, &tip, earlier, began)?.iter().any(OwnCommit::has_code) {
            return Ok(None);
        }
        Ok(Some((branch, Tree::of_commit(&repo.git, &tip, &repo.plan_files()?)?.fingerprint())))
    }

    fn began_in_seconds(&self) -> Option<u64> {
        Some(self.began?.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs())
    }
}

/// Removes the records of conversations that ended over a week ago.
pub fn forget_old(repo: &Repo) {
    let is_old = |path: &Path| {
        path.metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT))
    };
    // This only tidies up, so what cannot be listed or removed stays for the next time.
    for key in repo.store.keys::<Turn>().into_iter().flatten() {
        if is_old(&repo.store.path::<Turn>(&key)) {
            let _ = files::remove(&repo.store.lock_path(Turn::KIND, &key));
        }
    }
    for path in files::entries(&repo.store.dir.join(Turn::KIND)).iter().filter(|path| is_old(path))
    {
        let _ = files::remove(path);
    }
}
