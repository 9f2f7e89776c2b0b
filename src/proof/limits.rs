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

/// Notes what an unaltered run in the worktree `copy` took.
pub fn note(copy: &Repo, usage: Usage) -> Result<()> {
    worktree::own_store(copy).update("all", |Peak(peak)| *peak = peak.max(usage))
}

/// Beyond this, altered code is a runaway.
pub fn of(copy: &Repo) -> Result<Usage> {
    let Peak(Usage { memory, disk }) = worktree::own_store(copy).read("all")?;
    Ok(Usage { memory: memory * FACTOR + MARGIN, disk: disk * FACTOR + MARGIN })
}
