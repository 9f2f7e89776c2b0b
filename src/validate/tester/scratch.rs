//! The tester's repository. It holds the code as it was before the work, and shares no object with
//! the user's, so no command in it can bring the work to light.

use std::path::Path;

use crate::model::{CommitId, Result};
use crate::sides::Files;
use crate::sys::files;
use crate::sys::git::Git;
use crate::workspace::{Change, Repo, Tree};

const MOST_FILES: usize = 50;

/// A temporary repository with one commit.
pub struct Scratch {
    _home: tempfile::TempDir,
    git: Git,
    first: CommitId,
}

impl Scratch {
    /// The tree without this change.
    pub fn new(repo: &Repo, change: &Change) -> Result<Self> {
        crate::sys::signals::catch();
        let mut tree = change.after.clone();
        for file in &change.files {
            match &file.before {
                Some(blob) => tree.0.insert(file.path.clone(), blob.clone()),
                None => tree.0.remove(&file.path),
            };
        }
        let (home, elsewhere) = (files::temp_dir()?, files::temp_dir()?);
        let with_index = |words| {
            repo.git.call(words).at_top().env("GIT_INDEX_FILE", elsewhere.path().join("index"))
        };
        let entries = tree.0.iter().map(|(path, blob)| blob.index_entry(&repo.git, path));
        with_index("update-index -z --add --index-info").stdin_paths(entries).run()?;
        with_index("checkout-index -a")
            .arg(format!("--prefix={}/", home.path().display()))
            .run()?;

        let git = Git::of_project(home.path(), &repo.git.prefix);
        git.call("init -q --template=").at_top().run()?;
        git.call("add -A -f").run()?;
        let first = git.scratch_commit(&git.call("write-tree").line()?, &[], "Before the work")?;
        git.call("-c core.hooksPath=/dev/null update-ref HEAD").arg(&first).run()?;
        Ok(Self { _home: home, git, first })
    }

    /// Where the project is in it.
    pub fn dir(&self) -> &Path {
        &self.git.dir
    }

    /// The new files on the test side, each under a name that `work` does not use.
    pub fn new_tests(&self, repo: &Repo, work: &Tree) -> Result<Files> {
        let git = &self.git;
        git.call("add -A --ignore-errors").succeeds();
        let added = git.call("diff --cached --no-renames --name-only --diff-filter=A -z");
        let mut tests = Files::new();
        for path in added.arg(&self.first).paths()?.iter().map(ToString::to_string) {
            let place = self.dir().join(&path);
            let is_test = repo.test_side.holds(&path) && !crate::lang::is_vendored(&path);
            if is_test
                && tests.len() < MOST_FILES
                && !place.is_symlink()
                && let Ok(Some(text)) = files::read_exact(&place, files::MIB)
            {
                let mut name = path;
                while work.get(&name).is_some() || tests.contains_key(&name) {
                    name = another_name(&name);
                }
                tests.insert(name, text);
            }
        }
        Ok(tests)
    }
}

/// A name that a runner takes for a test's, if it takes this one.
fn another_name(path: &str) -> String {
    let name = crate::regex!(r"^(.*/)?(.+?)((?:_test|_spec)?(?:\.[^/]*)?)$");
    name.replace(path, "${1}${2}_independent${3}").into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_that_is_renamed_is_still_found_as_a_test() {
        for (path, other) in [
            ("tests/test_cart.py", "tests/test_cart_independent.py"),
            ("cart_test.go", "cart_independent_test.go"),
            ("a.b/cart.test.ts", "a.b/cart_independent.test.ts"),
            ("tests/data", "tests/data_independent"),
        ] {
            assert_eq!(super::another_name(path), other);
        }
    }
}
