//! Files that a build has written among the sources, and that its tool would not write again if they
//! went: it looks only at its own record of that build. So they and the record stay or go together.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bstr::{BString, ByteSlice};

use super::caches::install_root;
use crate::model::Result;
use crate::regex;
use crate::sys::files;
use crate::sys::git::path_of;
use crate::sys::listing::{Listing, Stamp};
use crate::workspace::{Repo, Tree};

/// What the last runs' builds have left. Paths are from the top of the checkout.
#[derive(Default)]
pub struct Generated {
    pub files: Vec<BString>,
    /// The output of each of cargo's build scripts that may have written some, by its full path.
    build_scripts: Vec<PathBuf>,
    /// The `.dist-info` of each editable install that may have.
    installs: Vec<BString>,
}

/// When a file last changed. Unlike its modification time, no copy carries this along.
type Changed = (i64, i64);

impl Generated {
    /// `beside` lies beside `tree`, and `is_new` tells what the last runs wrote. `caches` are the
    /// caches that stay, by their full paths.
    pub fn find(
        repo: &Repo,
        tree: &Tree,
        beside: &Listing,
        caches: &[PathBuf],
        is_new: impl Fn(&BString, &Stamp) -> bool,
    ) -> Self {
        let full = |path: &[u8]| repo.top().join(path_of(path));
        let targets = caches.iter().filter(|it| it.ends_with(".rustc_info.json"));
        let targets: Vec<&Path> = targets.filter_map(|it| it.parent()).collect();
        let written: Vec<(&BString, Changed)> = beside
            .iter()
            .filter(|(path, stamp)| matches!(stamp, Stamp::File(..)) && may_be_source(path))
            .filter(|(path, stamp)| is_new(path, stamp))
            .filter(|(path, _)| !targets.iter().any(|dir| full(path).starts_with(dir)))
            .filter_map(|(path, _)| Some((path, changed(&full(path))?)))
            .collect();
        let (mut found, mut last_build) = (Self::default(), None);
        let Some(first) = written.iter().map(|(_, time)| *time).min() else { return found };
        let mut came_later = |record: &Path| {
            let time = changed(record).filter(|time| *time >= first);
            last_build = last_build.max(time);
            time.is_some()
        };

        found.build_scripts = own_build_scripts(repo, tree, caches);
        found.build_scripts.retain(|it| came_later(&it.with_file_name("root-output")));
        for path in beside.keys().filter(|it| it.ends_with(b".dist-info/direct_url.json")) {
            if is_editable(&full(path)) && came_later(&full(path)) {
                found.installs.push(path[..path.len() - "/direct_url.json".len()].into());
            }
        }
        let by_builds = written.into_iter().filter(|(_, time)| Some(*time) <= last_build);
        found.files = by_builds.map(|(path, _)| path.clone()).collect();
        found
    }

    /// Has the tools make the files again. What this takes out of `beside` will count as lost.
    pub fn have_made_again(&self, repo: &Repo, tree: &Tree, beside: &mut Listing) -> Result<()> {
        self.build_scripts.iter().try_for_each(|output| files::remove(output))?;
        for install in self.installs.iter().map(|it| path_of(it)) {
            let installer = std::fs::read(repo.top().join(install).join("INSTALLER"));
            if !installer.is_ok_and(|name| name.trim() == b"uv") {
                // make and tox install only into a new environment.
                beside.retain(|path, _| !path_of(path).starts_with(install));
                continue;
            }
            // uv builds a package again when its manifest has changed.
            for manifest in tree.0.keys().filter(|it| it.ends_with(b"pyproject.toml")) {
                let from_top = repo.git.prefix.to_top(manifest);
                let dir = &from_top[..from_top.len() - "pyproject.toml".len()];
                if self.files.iter().any(|file| file.starts_with(dir)) {
                    // Altered code may have removed it.
                    let _ = repo.scratch_dir()?.set_modified(path_of(manifest), SystemTime::now());
                }
            }
        }
        Ok(())
    }
}

/// Tools keep their own affairs under names with a dot, and nothing needs an `.egg-info`.
fn may_be_source(path: &[u8]) -> bool {
    install_root(path).is_none()
        && !regex!(r"(?:^|/)(?:\.|__pycache__/)|\.egg-info/").is_match(&path.to_str_lossy())
}

fn changed(path: &Path) -> Option<Changed> {
    path.symlink_metadata().ok().map(|file| (file.ctime(), file.ctime_nsec()))
}

fn is_editable(direct_url: &Path) -> bool {
    let json = std::fs::read(direct_url).unwrap_or_default();
    serde_json::from_slice::<serde_json::Value>(&json)
        .is_ok_and(|it| it["dir_info"]["editable"] == true)
}

/// Those of the tree's own packages. Cargo runs a script again when its `output` is gone.
fn own_build_scripts(repo: &Repo, tree: &Tree, caches: &[PathBuf]) -> Vec<PathBuf> {
    let dirs = caches.iter().filter(|it| it.ends_with("build"));
    let mut scripts: Vec<PathBuf> = dirs.flat_map(|it| files::entries(it)).collect();
    if scripts.is_empty() {
        return scripts;
    }
    let name_in = |manifest: &BString| {
        let text = std::fs::read_to_string(repo.root.join(path_of(manifest))).ok()?;
        Some(text.parse::<toml::Table>().ok()?.get("package")?.get("name")?.as_str()?.to_owned())
    };
    let manifests = tree.0.keys().filter(|it| it.ends_with(b"Cargo.toml"));
    let own: HashSet<String> = manifests.filter_map(name_in).collect();
    scripts.retain(|dir| files::name_of(dir).rsplit_once('-').is_some_and(|it| own.contains(it.0)));
    scripts.iter().map(|dir| dir.join("output")).collect()
}
