//! Uncommitted files that lay in a checkout, or appeared in it, while agents worked elsewhere.
//! They are the user's own, or an agent's stray write. They are no part of the branch's work
//! until someone stages them.

use std::collections::BTreeSet;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::Repo;
use super::worktree::own_store;
use crate::model::Result;
use crate::store::Record;

/// The unrelated paths of one checkout, which hold while it stays on one branch.
#[derive(Default, Serialize, Deserialize)]
pub struct Unrelated {
    branch: Option<String>,
    paths: BTreeSet<String>,
}

impl Record for Unrelated {
    type Key = str;
    const KIND: &'static str = "unrelated";
}

impl Unrelated {
    /// Those that hold on this branch.
    pub(super) fn on(repo: &Repo, branch: Option<&str>) -> Result<BTreeSet<BString>> {
        let noted: Self = own_store(repo).read(repo.key().as_str())?;
        if noted.branch.as_deref() != branch {
            return Ok(BTreeSet::new());
        }
        Ok(noted.paths.into_iter().map(BString::from).collect())
    }

    /// Notes the paths that are unrelated to the checked-out branch, in place of any earlier ones.
    pub fn note<'a>(repo: &Repo, paths: impl IntoIterator<Item = &'a BString>) -> Result<()> {
        let paths: BTreeSet<String> = paths.into_iter().map(ToString::to_string).collect();
        let branch = if paths.is_empty() { None } else { repo.git.branch()? };
        own_store(repo).update(repo.key().as_str(), |noted| *noted = Self { branch, paths })
    }
}
