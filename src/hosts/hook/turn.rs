//! What the hooks remember of one conversation's current turn.

use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::model::{Fingerprint, Result};
use crate::planning::modes::Mode;
use crate::store::Record;
use crate::sys::files::{self, CLOCK_LAG};
use crate::sys::git::path_of;
use crate::workspace::{Repo, Snapshot};

const KEPT: Duration = Duration::from_secs(7 * 24 * 3600);

/// One turn of a conversation, from a prompt to the agent's stop.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Turn {
    pub began: Option<SystemTime>,
    pub mode: Option<Mode>,
    pub called_alfred: bool,
    /// The tree as it was last seen. An ordinary prompt has no time to look.
    pub fingerprint: Option<Fingerprint>,
    /// It was seen at the very start of this turn.
    pub is_exact: bool,
    /// How often in a row the turn was kept from ending.
    pub blocks: u8,
}

impl Record for Turn {
    type Key = str;
    const KIND: &'static str = "conversations";
    const DURABLE: bool = false;
}

impl Turn {
    /// A turn that starts now.
    pub fn begin(mode: Option<Mode>, fingerprint: Option<Fingerprint>) -> Self {
        Self { began: Some(SystemTime::now() - CLOCK_LAG), mode, fingerprint, ..Self::default() }
    }

    /// An ordinary prompt. Replacing the record would take longer than the rest of the hook, so this
    /// only sets a file's time, and [`Self::catch_up`] does the rest.
    pub fn note_prompt(repo: &Repo, conversation: &str) -> Result<()> {
        let path = prompt_mark(repo, conversation);
        files::touch(&path, SystemTime::now() - CLOCK_LAG)
    }

    /// Starts a new turn if an ordinary prompt has come since this one began.
    pub fn catch_up(&mut self, repo: &Repo, conversation: &str) {
        let began =
            prompt_mark(repo, conversation).metadata().and_then(|mark| mark.modified()).ok();
        if began > self.began {
            *self = Self { began, fingerprint: self.fingerprint.take(), ..Self::default() };
        }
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
            let log = repo.written_by_commits();
            self.began.is_some() && log.exists() && self.touched(&log)
        };
        self.fingerprint.as_ref() != Some(&now.fingerprint)
            && (self.is_exact
                || now.edits().any(|path| self.touched(&repo.root.join(path_of(path))))
                || committed())
    }
}

fn prompt_mark(repo: &Repo, conversation: &str) -> std::path::PathBuf {
    repo.store.path::<Turn>(conversation).with_extension("prompt")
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
