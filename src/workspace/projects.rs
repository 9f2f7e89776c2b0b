//! Several projects in one repository. A file belongs to the nearest alfred.toml above it, and one
//! that has none above it is everybody's.

use std::path::Path;

use bstr::{BString, ByteSlice};

use super::Repo;
use crate::config;
use crate::model::{Code, Error, Result, text};
use crate::sys::prefix::Prefix;

/// The project that `dir` is in: that of the nearest alfred.toml, else the whole checkout at `top`.
pub fn nearest(top: &Path, dir: &Path) -> Prefix {
    let mut inside = dir.ancestors().take_while(|it| it.starts_with(top) && *it != top);
    Prefix::between(top, inside.find(|it| it.join(config::FILE).is_file()).unwrap_or(top))
}

/// The other projects of a repository.
pub struct Neighbours<'a> {
    own: &'a Prefix,
    /// The directories of all projects, from the top.
    dirs: Vec<BString>,
}

impl<'a> Neighbours<'a> {
    /// Those whose settings are among these files. They must be from before the work, or it could
    /// hide behind an alfred.toml of its own making.
    pub fn among<'p>(repo: &'a Repo, paths: impl Iterator<Item = &'p BString>) -> Self {
        let own = &repo.git.prefix;
        let mut dirs = vec![BString::from(own.as_str())];
        // With no settings of its own, a command is about the whole repository.
        if repo.root.join(config::FILE).exists() {
            for path in paths.filter(|path| path.ends_with(config::FILE.as_bytes())) {
                let dir = &path[..path.len() - config::FILE.len()];
                let is_test_data = repo.test_side.holds(&path.to_string());
                dirs.extend((dir.ends_with(b"/") && !is_test_data).then(|| own.to_top(dir)));
            }
        }
        Self { own, dirs }
    }

    /// The directory of the other project that has this file, if another has it.
    pub fn owner_of(&self, path: &[u8]) -> Option<String> {
        let from_top = self.own.to_top(path);
        let around = self.dirs.iter().filter(|dir| from_top.starts_with(dir));
        let nearest = around.max_by_key(|dir| dir.len())?;
        (nearest != self.own.as_str()).then(|| self.own.to_project(nearest).to_str_lossy().into())
    }
}

impl Repo {
    /// Refuses a branch that holds work on another project's plan, which only that project can judge.
    pub fn require_no_neighbours_work(&self) -> Result<()> {
        let Some(base) = super::unless_no_base(self.base(None, None))?.flatten() else {
            return Ok(());
        };
        let commits = self.trailers(&base)?;
        let Some(plan) = commits.iter().find_map(|commit| commit.neighbours_plan.as_ref()) else {
            return Ok(());
        };
        let message = format!("this branch holds work on {plan}, a plan of another project");
        Err(Error::new(Code::Usage, message).hint(format!(
            "each project needs a branch of its own: git switch {}, or alfred dev --worktree",
            text::shell_word(&self.base_branch()?)
        )))
    }
}
