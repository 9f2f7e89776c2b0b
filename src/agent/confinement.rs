//! An agent that reads a stranger's text: it can write only in its copy, and has no key of a forge's.
//!
//! Claude Code and Codex hold themselves to that, by the options in `presets`: Codex's sandbox cannot
//! start inside alfred's, and Claude Code renews its login beside the user's own files. Every other
//! agent runs in alfred's sandbox, with the network that it needs to reach its model.

use std::path::{Path, PathBuf};

use super::Agent;
use crate::config::Preset;
use crate::model::{Ctx, OrIo, Result, text};
use crate::sys::process::{Finished, Job, OnLine};
use crate::sys::sandbox::{Rules, Supervision};
use crate::sys::{credentials, files};

/// What a confined agent may do.
#[derive(Clone, Debug)]
pub struct Confinement {
    /// The directories of its copy.
    pub writable: Vec<PathBuf>,
    /// False under `sandbox = "off"`.
    pub has_sandbox: bool,
}

impl Agent {
    /// The same agent and its fallbacks, confined.
    pub fn confined(&self, confinement: &Confinement) -> Self {
        let fallback = self.fallback.as_ref().map(|next| Box::new(next.confined(confinement)));
        Self { confinement: Some(confinement.clone().into()), fallback, ..self.clone() }
    }

    /// Whether it or a fallback is a client that alfred knows.
    pub fn has_a_preset(&self) -> bool {
        self.settings.preset.is_some() || self.fallback.as_ref().is_some_and(|it| it.has_a_preset())
    }
}

impl Confinement {
    /// Runs an agent's job, and ends all that it has started. `scratch` is removed by the caller.
    pub(super) fn run(
        &self,
        preset: Option<Preset>,
        mut job: Job,
        scratch: &Path,
        ctx: &Ctx,
        on_line: OnLine,
    ) -> Result<Finished> {
        let (tmp, prompt) = (files::resolve(scratch).join("tmp"), scratch.join("prompt"));
        std::fs::create_dir(&tmp).or_io("create", &tmp)?;
        job.withheld = credentials::of_forges();
        job.redirected.insert("TMPDIR".into(), tmp.clone().into());
        if preset.is_none() {
            job.redirected.insert("XDG_CACHE_HOME".into(), tmp.join("cache").into());
        }
        // The supervisor's own stdin tells it when to stop.
        files::write_unsynced(&prompt, job.stdin.take().unwrap_or_default())?;
        let reader = ["/bin/sh", "-c", r#"exec "$@" <"$0""#, &prompt.to_string_lossy()];
        job.argv.splice(..0, reader.map(str::to_owned));

        let mut supervision = Supervision::default();
        if self.has_sandbox && !matches!(preset, Some(Preset::Claude | Preset::Codex)) {
            let rules = supervision.rules.insert(Rules { network: true, ..Rules::default() });
            self.writable.iter().chain([&tmp]).for_each(|dir| rules.allow(dir));
            for dir in state_of(preset) {
                std::fs::create_dir_all(&dir).or_io("create", &dir)?;
                rules.allow(&dir);
            }
        }
        let (mut finished, report) = supervision.run(job, ctx, Some(on_line))?;
        if !report.refused.is_empty() {
            let refused = text::listed(report.refused.iter().map(ToString::to_string));
            finished.stderr += &format!("\nthe sandbox refused it {refused}\n");
        }
        Ok(finished)
    }
}

/// Where a client keeps its login and its sessions. Its own rules keep the model's tools out of there.
fn state_of(preset: Option<Preset>) -> Vec<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let or_in_home = |name, path: &str| variable(name).or(variable("HOME").map(|it| it.join(path)));
    let (bases, own) = match preset {
        Some(Preset::Gemini) => (vec![("GEMINI_CLI_HOME", "")], ".gemini"),
        Some(Preset::Opencode) => {
            let data = [("XDG_DATA_HOME", ".local/share"), ("XDG_STATE_HOME", ".local/state")];
            ([("XDG_CACHE_HOME", ".cache")].into_iter().chain(data).collect(), "opencode")
        }
        _ => return Vec::new(),
    };
    bases.into_iter().filter_map(|(name, path)| Some(or_in_home(name, path)?.join(own))).collect()
}
