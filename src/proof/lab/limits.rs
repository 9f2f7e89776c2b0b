//! How much memory and disk altered code may take.

use serde::{Deserialize, Serialize};

use crate::model::Result;
use crate::store::Record;
use crate::sys::files::MIB;
use crate::sys::sandbox::Usage;
use crate::workspace::{Repo, worktree};

const FACTOR: u64 = 3;
const MARGIN: u64 = 1024 * MIB;

/// The most that any unaltered run in a worktree has taken. That includes its first build, which
/// altered code may have to repeat.
#[derive(Default, Serialize, Deserialize)]
struct Peak(Usage);

impl Record for Peak {
    type Key = str;
    const KIND: &'static str = "usage";
    const DURABLE: bool = false;
}

/// Without a record that can be read, the first run that is stopped has a plain one measured.
fn peak(copy: &Repo) -> Usage {
    worktree::own_store(copy).read::<Peak>("all").unwrap_or_default().0
}

/// Notes what an unaltered run in the worktree `copy` took.
pub fn note(copy: &Repo, usage: Usage) -> Result<()> {
    worktree::own_store(copy).replace("all", &Peak(peak(copy).max(usage)))
}

/// Beyond this, altered code is a runaway.
pub fn of(copy: &Repo) -> Usage {
    let Usage { memory, disk } = peak(copy);
    Usage { memory: memory * FACTOR + MARGIN, disk: disk * FACTOR + MARGIN }
}
