//! Which commits a turn has made, as against those that it has pulled.

use std::collections::HashSet;

use bstr::BString;

use crate::model::{CommitId, Result, is_prose};
use crate::workspace::Repo;

/// How far back the reflog is read.
const REFLOG_ENTRIES: usize = 100;

/// A commit, with the paths in which somebody wrote something.
pub struct OwnCommit {
    pub id: CommitId,
    pub paths: HashSet<BString>,
    /// It has no parent.
    pub is_root: bool,
}

impl OwnCommit {
    /// Whether it holds anything but prose.
    pub fn has_code(&self) -> bool {
        self.paths.iter().any(|path| !is_prose(&path.to_string()))
    }
}

/// Those that `head` has and `earlier` has not, made here since `began`; the newest first.
pub fn gained(
    repo: &Repo,
    head: &CommitId,
    earlier: Option<&CommitId>,
    began: u64,
) -> Result<Vec<OwnCommit>> {
    let list = |flags: &[&str]| {
        let call = repo.git.call("rev-list --topo-order").arg(format!("--max-age={began}"));
        call.arg(head).args(earlier.map(|it| format!("^{it}"))).args(flags).arg("--").lines()
    };
    let mut ids = list(&[])?;
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    // What a remote has too, and somebody else has committed, came with a pull.
    let ident = repo.git.call("var GIT_COMMITTER_IDENT").line().unwrap_or_default();
    let address = ident.split(['<', '>']).nth(1).unwrap_or_default();
    let mut own = list(&["--fixed-strings", &format!("--committer=<{address}>")])?;
    own.extend(list(&["--not", "--remotes"])?);
    ids.retain(|id| own.contains(id));

    let (merges, roots) = (list(&["--merges"])?, list(&["--max-parents=0"])?);
    let ids = Vec::from_iter(ids.iter().map(CommitId::new));
    let mut commits = Vec::new();
    for (id, mut paths) in ids.iter().zip(repo.paths_of(&Vec::from_iter(&ids))?) {
        if merges.iter().any(|it| it == id.as_str()) {
            paths = repo.paths_resolved_in(id)?;
        }
        if !paths.is_empty() {
            let is_root = roots.iter().any(|it| it == id.as_str());
            commits.push(OwnCommit { id: id.clone(), paths, is_root });
        }
    }
    Ok(commits)
}

/// The last commit made in this checkout since `began`, if HEAD has left it on a branch, with that branch.
pub fn left_behind(repo: &Repo, began: u64) -> Result<Option<(CommitId, String)>> {
    let call = repo.git.call("log --walk-reflogs --no-show-signature --date=unix");
    let entries = call.arg(format!("-{REFLOG_ENTRIES}")).arg("--format=%H %gd %gs").lines()?;
    let last = entries.iter().find_map(|entry| {
        let (_, [id, time]) =
            crate::regex!(r"^(\w+) \S+@\{(\d+)\} commit\b").captures(entry)?.extract();
        (time.parse::<u64>().ok()? >= began).then(|| CommitId::new(id))
    });
    let Some(last) = last else { return Ok(None) };
    let call = repo.git.call("for-each-ref --count=1 --no-merged=HEAD --format=%(refname:short)");
    let branch = call.arg(format!("--points-at={last}")).arg("refs/heads").lines()?.pop();
    Ok(branch.map(|branch| (last, branch)))
}
