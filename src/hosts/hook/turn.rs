//! What the hooks remember of one conversation's current turn.

use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::ops::modes::Mode;
use crate::store::Record;
use crate::sys::{files, git::path_of};
use crate::workspace::{Repo, Snapshot};

const KEPT: Duration = Duration::from_secs(7 * 24 * 3600);
/// A file's time comes from a clock that lags the system's by up to this.
const CLOCK_LAG: Duration = Duration::from_millis(4);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Turn {
    pub began: Option<SystemTime>,
    pub mode: Option<Mode>,
    pub called_alfred: bool,
    /// The tree as it was last seen. An ordinary prompt has no time to look.
    pub fingerprint: Option<String>,
    /// It was seen at the very start of this turn.
    pub is_exact: bool,
    /// How often in a row the turn was kept from ending.
    pub blocks: u8,
}

impl Record for Turn {
    const KIND: &'static str = "conversations";
    const DURABLE: bool = false;
}

impl Turn {
    pub fn begin(mode: Option<Mode>, fingerprint: Option<String>) -> Self {
        Self { began: Some(SystemTime::now() - CLOCK_LAG), mode, fingerprint, ..Self::default() }
    }

    /// For a file that is gone, its directory tells.
    pub fn touched(&self, path: &Path) -> bool {
        let modified = path
            .ancestors()
            .find_map(|path| path.symlink_metadata().ok())
            .and_then(|file| file.modified().ok());
        modified.is_some_and(|time| self.began.is_none_or(|began| time >= began))
    }

    /// The user's own edits between two turns are not this turn's.
    pub fn changed(&self, repo: &Repo, now: &Snapshot) -> bool {
        let committed = || {
            self.began.is_some()
                && repo.git_dir.join("logs/HEAD").exists()
                && self.touched(&repo.git_dir.join("logs/HEAD"))
        };
        self.fingerprint.as_ref() != Some(&now.fingerprint)
            && (self.is_exact
                || now.edits().any(|path| self.touched(&repo.root.join(path_of(path))))
                || committed())
    }
}

pub fn forget_old(repo: &Repo) {
    for key in repo.store.keys::<Turn>() {
        let path = repo.store.path::<Turn>(&key);
        if path
            .metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT))
        {
            let _ = [path, repo.store.lock_path(Turn::KIND, &key)].map(|path| files::remove(&path));
        }
    }
}
