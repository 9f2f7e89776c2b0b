//! Keeps cargo from building a worktree into a directory that other checkouts use. It goes by the
//! times of files, so each would take the other's newer build for its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::pool::Notes;
use crate::model::Result;
use crate::sys::files;
use crate::sys::process::Variables;
use crate::workspace::{Repo, Tree};

const SETTINGS: [&str; 2] = [".cargo/config.toml", ".cargo/config"];
/// Each key under `[build]`, the variables that set it, the strongest first, and alfred's directory for it.
const DIRECTORIES: [(&str, &[&str], &str); 2] = [
    ("target-dir", &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"], "cargo-target"),
    ("build-dir", &["CARGO_BUILD_BUILD_DIR"], "cargo-build"),
];

/// The directories that may stand in `own` for those that cargo would share.
pub fn directories(own: &Path) -> impl Iterator<Item = PathBuf> {
    DIRECTORIES.iter().map(|(.., name)| own.join(name))
}

/// Notes where the tree has settings, since a command may start cargo in any directory.
pub fn note_settings(home: &Path, tree: &Tree) -> Result<()> {
    let is_settings =
        |path: &&bstr::BString| SETTINGS.iter().any(|it| path.ends_with(it.as_bytes()));
    let found = tree.0.keys().filter(is_settings).map(ToString::to_string).collect();
    Notes::update(home, |notes| notes.cargo_settings = found)
}

/// The variables that move into `own` whatever cargo would build outside this checkout.
pub fn own_directories(
    repo: &Repo,
    own: &Path,
    settings_in_tree: &[String],
    variable: impl Fn(&str) -> Option<OsString>,
) -> Variables {
    let in_home = || Some(Path::new(&variable("HOME")?).join(".cargo"));
    let cargo_home = variable("CARGO_HOME").map(PathBuf::from).or_else(in_home);
    let mut places: Vec<PathBuf> = settings_in_tree.iter().map(|it| repo.root.join(it)).collect();
    places.extend(repo.root.ancestors().flat_map(|dir| SETTINGS.map(|name| dir.join(name))));
    places.extend(cargo_home.iter().flat_map(|dir| [dir.join("config.toml"), dir.join("config")]));

    let is_outside = |dir: &PathBuf| !files::resolve(dir).starts_with(repo.top());
    let mut variables = Variables::new();
    for (key, names, own_name) in DIRECTORIES {
        let is_shared = match names.iter().find_map(|name| variable(name)) {
            Some(dir) => is_outside(&repo.root.join(dir)),
            None => places.iter().filter_map(|file| setting(file, key)).any(|it| is_outside(&it)),
        };
        if is_shared {
            variables.insert(names[0].into(), own.join(own_name).into());
        }
    }
    variables
}

/// The directory that a file of settings names. cargo itself reports one that cannot be read.
fn setting(file: &Path, key: &str) -> Option<PathBuf> {
    let table: toml::Table = std::fs::read_to_string(file).ok()?.parse().ok()?;
    let dir = table.get("build")?.get(key)?.as_str()?.replace("{cargo-cache-home}", "/");
    Some(file.parent()?.parent()?.join(dir))
}
