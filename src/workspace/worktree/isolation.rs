//! How one run of an experiment is kept apart from the machine.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::pool::{connect, own_store};
use super::scratch_home::{ScratchHome, is_for_the_jvm};
use super::{cache_layer, cargo};
use crate::model::{Ctx, OrIo, Result};
use crate::sys::files;
use crate::sys::process::{Finished, Job, OnLine};
use crate::sys::sandbox::{Refusal, Report, Rules, Supervision, Usage};
use crate::workspace::{Repo, Tree};

/// The files through which a step speaks to its CI job. An experiment's failures are no news there.
const JOB_OUTPUTS: [&str; 10] = [
    "GITHUB_STEP_SUMMARY",
    "GITHUB_OUTPUT",
    "GITHUB_ENV",
    "GITHUB_PATH",
    "GITHUB_STATE",
    "FORGEJO_STEP_SUMMARY",
    "FORGEJO_OUTPUT",
    "FORGEJO_ENV",
    "FORGEJO_PATH",
    "BUILDKITE_ENV_FILE",
];
/// These have tools use what they have downloaded, and not wait for a registry.
const OFFLINE: [(&str, &str); 5] = [
    ("CARGO_NET_OFFLINE", "true"),
    ("UV_OFFLINE", "1"),
    ("PIP_RETRIES", "0"),
    ("npm_config_offline", "true"),
    ("npm_config_update_notifier", "false"),
];
/// What they say when that is not enough.
const NEEDS_REGISTRY: &str = "code ENOTCACHED|ERR_PNPM_NO_OFFLINE|but --offline was specified|Network connectivity is disabled|because the network was disabled";

/// What a confined run may do beyond writing in its copy.
#[derive(Clone, Copy)]
pub struct Confinement<'a> {
    pub network: bool,
    pub also_writable: Option<&'a Path>,
}

/// One run's supervision, and its scratch directories.
pub struct Isolation {
    copy: Repo,
    supervision: Supervision,
    home: Option<ScratchHome>,
}

/// A worktree's own files, and the directories beside it that its builds write in.
pub fn writable_in(copy: &Repo) -> Result<Vec<PathBuf>> {
    let own = own_store(copy).dir;
    let mut dirs = Vec::from_iter(cargo::directories(&own));
    dirs.iter().try_for_each(|dir| std::fs::create_dir_all(dir).or_io("create", dir))?;
    dirs.extend([copy.top().to_owned(), own.join("venv")]);
    Ok(dirs)
}

impl Isolation {
    /// For a run in the worktree `copy`, which holds `tree`.
    pub fn new(
        copy: &Repo,
        tree: &Tree,
        limit: Option<Usage>,
        confinement: Option<Confinement>,
    ) -> Result<Self> {
        let disks = vec![copy.top().into(), std::env::temp_dir().into()];
        let supervision = Supervision { limit, disks, ..Supervision::default() };
        let mut isolation = Self { copy: copy.clone(), supervision, home: None };
        let Some(Confinement { network, also_writable }) = confinement else {
            return Ok(isolation);
        };

        let caches = cache_layer::directory(copy);
        let home = ScratchHome::new(&caches, tree, network)?;
        let quiet = home.shared.iter().map(|dir| files::resolve(dir).into()).collect();
        let mut rules = Rules { quiet, network, has_jvm: is_for_the_jvm(tree), ..Rules::default() };
        writable_in(copy)?.iter().for_each(|dir| rules.allow(dir));
        let dirs = [home.dir.path(), &caches];
        dirs.into_iter().chain(also_writable).for_each(|dir| rules.allow(dir));
        isolation.supervision.rules = Some(rules);
        isolation.supervision.scratch = Some(home.dir.path().into());
        isolation.home = Some(home);
        Ok(isolation)
    }

    /// Leads a job to the scratch directories, and away from the CI job's.
    pub fn set_variables(&self, job: &mut Job) {
        for name in JOB_OUTPUTS.iter().filter(|name| std::env::var_os(name).is_some()) {
            job.redirected.insert(name.into(), "/dev/null".into());
        }
        let (Some(home), Some(rules)) = (&self.home, &self.supervision.rules) else { return };
        for name in ScratchHome::UNSET {
            job.redirected.remove(OsStr::new(name));
            job.env.push((name, None));
        }
        // The worktree's layer is its user site.
        let layer = job.redirected.remove_entry(OsStr::new("PYTHONUSERBASE"));
        job.redirected.extend(home.variables.clone().into_iter().chain(layer));
        // The sandbox allows no hard link to a file outside it.
        job.redirected.insert("UV_LINK_MODE".into(), "copy".into());
        if !rules.network {
            job.redirected
                .extend(OFFLINE.map(|(name, value)| (name.into(), OsString::from(value))));
        }
    }

    /// Runs the job, which may also write in `hooks`.
    pub fn run(
        &self,
        job: Job,
        ctx: &Ctx,
        hooks: Option<&Path>,
        on_line: Option<OnLine>,
    ) -> Result<(Finished, Report)> {
        let mut supervision = self.supervision.clone();
        if let (Some(rules), Some(hooks)) = (&mut supervision.rules, hooks) {
            rules.allow(hooks);
        }
        let mut ended = supervision.run(job, ctx, on_line);
        if let (Ok((finished, report)), Some(home)) = (&mut ended, &self.home) {
            report.refused.extend(home.missed_in(&finished.stdout).map(Refusal::Read));
            let is_offline = supervision.rules.is_some_and(|rules| !rules.network);
            if is_offline && crate::regex!(NEEDS_REGISTRY).is_match(&finished.stdout) {
                report.refused.insert(Refusal::Connect(Refusal::REGISTRY.into()));
            }
        }
        // Altered code may have emptied the copy. Without `.git`, git would work on a repository above it.
        files::require_dir(self.copy.top())?;
        files::make_accessible(self.copy.top());
        self.copy.scratch_dir()?.create_dir("".as_ref())?;
        connect(&self.copy.git_dir, self.copy.top())?;
        ended
    }
}
