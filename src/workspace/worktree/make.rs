//! Many a Makefile names only the `.c` files of a program. Where files change under a warm build,
//! make would then run the program of another tree.

use std::path::Path;

use crate::model::Result;
use crate::regex;
use crate::sys::git::path_of;
use crate::workspace::{Repo, Tree};

/// Makes each C and C++ source as new as the newest header or Makefile.
pub fn outdate_sources(repo: &Repo, tree: &Tree) -> Result<()> {
    if !["Makefile", "makefile", "GNUmakefile"].iter().any(|name| tree.get(name).is_some()) {
        return Ok(());
    }
    let dated = |pattern: &'static regex::Regex| {
        let named = tree
            .0
            .iter()
            .filter(|(path, blob)| blob.is_file() && pattern.is_match(&path.to_string()));
        let time = |path: &Path| repo.root.join(path).symlink_metadata().ok()?.modified().ok();
        named.filter_map(move |(path, _)| Some((time(path_of(path))?, path_of(path))))
    };
    let unnamed = dated(regex!(r"\.(?:h|hh|hpp|hxx|inc|mk)$|[Mm]akefile$"));
    let Some((newest, _)) = unnamed.max() else { return Ok(()) };
    for (_, path) in dated(regex!(r"\.(?:c|cc|cpp|cxx)$")).filter(|(time, _)| *time < newest) {
        repo.scratch_dir()?.set_modified(path, newest)?;
    }
    Ok(())
}
