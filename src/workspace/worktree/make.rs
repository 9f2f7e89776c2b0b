//! Many a Makefile names only the `.c` files of a program. Where files change under a warm build,
//! make would then run the program of another tree.

use crate::model::{OrIo, Result};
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
        let paths = named.map(|(path, _)| repo.root.join(path_of(path)));
        paths.filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)))
    };
    let unnamed = dated(regex!(r"\.(?:h|hh|hpp|hxx|inc|mk)$|[Mm]akefile$"));
    let Some((newest, _)) = unnamed.max() else { return Ok(()) };
    for (_, path) in dated(regex!(r"\.(?:c|cc|cpp|cxx)$")).filter(|(time, _)| *time < newest) {
        let file = std::fs::File::open(&path).or_io("open", &path)?;
        file.set_modified(newest).or_io("touch", &path)?;
    }
    Ok(())
}
