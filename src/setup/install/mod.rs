//! Registers alfred with an agent's host: hooks, the MCP server, the skill and the slash commands.

mod json_file;
mod places;
mod settings;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

pub use places::{Host, Places};

use crate::model::{Code, Error, Result};
use crate::sys::{files, process};
use crate::workspace::{Repo, detect};

/// Every host that alfred can be installed for.
pub const HOSTS: [Host; 3] = [Host::Claude, Host::Codex, Host::Gemini];

/// What `alfred install` is asked to do.
#[derive(Default)]
pub struct Options {
    pub hosts: Vec<Host>,
    pub dry_run: bool,
    pub remove: bool,
}

/// One file that is written or removed.
#[derive(Debug, Serialize, JsonSchema)]
pub struct FileChange {
    pub path: PathBuf,
    /// create, update or remove.
    pub action: &'static str,
}

/// The result of `alfred install`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Installed {
    pub hosts: Vec<Host>,
    pub changes: Vec<FileChange>,
    pub dry_run: bool,
    /// What the user has yet to do.
    pub notes: Vec<String>,
    /// The command that the stop hook's proofs will run, where one is known.
    pub test_command: Option<String>,
}

/// Files as they are and as they should be, so that nothing is written until all could be read.
#[derive(Default)]
struct Edits(BTreeMap<PathBuf, (Option<String>, Option<String>)>);

impl Edits {
    /// `change` returns `None` for a file that should go, and as its error why it cannot be read.
    fn edit(
        &mut self,
        path: &Path,
        change: impl FnOnce(Option<&str>) -> Result<Option<String>, String>,
    ) -> Result<()> {
        let on_disk = files::read_exact(path, 64 * files::MIB)?;
        let (_, wanted) = self.0.entry(path.to_owned()).or_insert((on_disk.clone(), on_disk));
        *wanted = change(wanted.as_deref()).map_err(|why| {
            Error::new(Code::BadInput, format!("{} does not parse: {why}", path.display()))
                .hint("nothing was changed; fix the file, and run this again")
        })?;
        Ok(())
    }

    fn apply(self, dry_run: bool) -> Result<Vec<FileChange>> {
        let mut changes = Vec::new();
        for (path, (was, wanted)) in self.0.into_iter().filter(|(_, (was, wanted))| was != wanted) {
            match &wanted {
                _ if dry_run => {}
                Some(content) => files::write(&path, content)?,
                None => {
                    files::remove(&path)?;
                    // Only empty directories go, and the host's own is the last.
                    let _ = path.ancestors().skip(1).take(3).try_for_each(std::fs::remove_dir);
                }
            }
            changes.push(FileChange {
                path,
                action: wanted.map_or("remove", |_| was.map_or("create", |_| "update")),
            });
        }
        Ok(changes)
    }
}

/// `root` is the project; `None` installs for the user.
pub fn install(root: Option<&Path>, options: &Options) -> Result<Installed> {
    let hosts = chosen_hosts(root, options);
    let mut edits = Edits::default();
    for host in &hosts {
        let places = Places::of(*host, root)?;
        edits.edit(&places.hooks, |json| settings::hooks(json, *host, options.remove))?;
        edits.edit(&places.servers, |text| settings::server(text, *host, options.remove))?;
        let is_shared = |path: &Path| is_used_by_others(path, &hosts, root);
        for (path, content) in
            places.own_files().into_iter().filter(|(path, _)| !(options.remove && is_shared(path)))
        {
            edits.edit(&path, |_| Ok((!options.remove).then_some(content)))?;
        }
    }
    let notes = if options.remove { Vec::new() } else { notes(&hosts) };
    Ok(Installed {
        changes: edits.apply(options.dry_run)?,
        hosts,
        dry_run: options.dry_run,
        notes,
        test_command: None,
    })
}

impl Installed {
    /// Adds what the stop hook will hold this project to.
    pub fn with_tests_of(mut self, repo: &Repo) -> Result<Self> {
        self.test_command = match &repo.config.test.command {
            Some(command) => Some(command.clone()),
            None => detect::tests(repo)?,
        };
        if self.test_command.is_none() {
            let note = "no tests were found, so no change can be proved: alfred init --test CMD";
            self.notes.push(note.to_owned());
        }
        Ok(self)
    }
}

/// Codex and Gemini read the same skill.
fn is_used_by_others(path: &Path, hosts: &[Host], root: Option<&Path>) -> bool {
    HOSTS.iter().filter(|other| !hosts.contains(other)).any(|other| {
        Places::of(*other, root).is_ok_and(|theirs| theirs.skill == path && theirs.has_hooks())
    })
}

/// Those that were named; else those that are in use here; else Claude Code.
fn chosen_hosts(root: Option<&Path>, options: &Options) -> Vec<Host> {
    let is_used = |host: &Host| Places::of(*host, root).is_ok_and(|places| places.dir.is_dir());
    let lists = [options.hosts.clone(), HOSTS.into_iter().filter(is_used).collect()];
    lists.into_iter().find(|hosts| !hosts.is_empty()).unwrap_or(vec![Host::Claude])
}

fn notes(hosts: &[Host]) -> Vec<String> {
    let notes = [
        (
            hosts.contains(&Host::Codex),
            "Codex skips hooks until you approve them: trust this project, then run /hooks in Codex",
        ),
        (
            hosts.contains(&Host::Codex),
            "Codex proves through alfred's MCP tools, and asks you first; for `codex exec`, set default_tools_approval_mode = \"approve\" under [mcp_servers.alfred]",
        ),
        (hosts.contains(&Host::Gemini), "Gemini CLI loads hooks only in a folder that you trust"),
        (
            process::find_program("alfred").is_none(),
            "alfred is not on PATH, and the hooks call it by that name",
        ),
    ];
    notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| (*note).to_owned()).collect()
}

/// For `alfred hook --install`: completes the hooks in whichever settings hold that lone entry.
pub fn complete_hooks(root: &Path) -> Result<Vec<FileChange>> {
    let mut edits = Edits::default();
    for (host, root) in HOSTS.into_iter().flat_map(|host| [(host, Some(root)), (host, None)]) {
        let Ok(places) = Places::of(host, root) else { continue };
        for path in [places.hooks.clone(), places.dir.join("settings.local.json")] {
            if std::fs::read_to_string(&path).is_ok_and(|json| json.contains("hook --install")) {
                edits.edit(&path, |json| settings::hooks(json, host, false))?;
            }
        }
    }
    edits.apply(false)
}

/// Whether a host's hooks are all there; the error says why its settings cannot be read.
pub fn has_all_hooks(places: &Places) -> Result<bool, String> {
    let json = files::read_exact(&places.hooks, 64 * files::MIB).map_err(|error| error.message)?;
    Ok(settings::hooks(json.as_deref(), places.host, false)? == json)
}
