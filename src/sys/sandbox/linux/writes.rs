//! Judges the calls that change files. What this lets through still has to pass Landlock.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::caller::Caller;
use super::calls::{Effect, Operand};
use super::seccomp::Answer;
use crate::sys::files;
use crate::sys::sandbox::{Refusal, Rules};

/// Semaphores are files here, so Landlock has to grant it all. A job may touch only what it made.
pub const SHARED_MEMORY: &str = "/dev/shm";
/// A JVM opens a socket here, whatever TMPDIR is, when Mockito or the like attaches an agent to it.
pub const JVM_SOCKETS: (&str, &str) = ("/tmp", ".java_pid");
const DENY: Answer = Answer::Fail(libc::EACCES);

/// The answer to a call, and what to report of it.
pub type Judged = (Answer, Option<Refusal>);

/// The rules for files, and what the job has made in the directories that it shares with others.
pub struct Writes {
    rules: Rules,
    made: BTreeSet<PathBuf>,
}

impl Writes {
    /// For a job that has yet to start.
    pub fn new(rules: &Rules) -> Self {
        Self { rules: rules.clone(), made: BTreeSet::new() }
    }

    /// Whether a path without symlinks is the job's own.
    pub fn is_own(&self, path: &Path) -> bool {
        is_in(&self.rules.writable, path) || path.ancestors().any(|it| self.made.contains(it))
    }

    /// The answer to a call, and what it is refused.
    pub fn judge(&mut self, caller: &Caller, operands: &[Operand]) -> Judged {
        for operand in operands {
            let (effect, follows) = operand.in_call(&caller.0.args);
            let judged = match (file_of(caller, operand, follows), effect) {
                (Ok(path), effect) => self.judge_file(effect, &path),
                (Err(_), Effect::Alter | Effect::Touch) => (DENY, None),
                // A program that hides its memory, as ssh-agent does, is left to Landlock.
                (Err(_), _) => (Answer::Run, None),
            };
            if judged.0 != Answer::Run {
                return judged;
            }
        }
        (Answer::Run, None)
    }

    /// As [`Self::judge`], for one path without symlinks.
    pub fn judge_file(&mut self, effect: Effect, path: &Path) -> Judged {
        // A pipe or the like has no absolute path.
        if !path.is_absolute() || (self.is_own(path) && !is_in_a_store(effect, path)) {
            return (Answer::Run, None);
        }
        let exists = path.symlink_metadata().is_ok();
        let has_no_parent = || !path.parent().is_some_and(Path::exists);
        let fails_anyway = match effect {
            Effect::Write => !exists && has_no_parent(),
            Effect::Create => exists || has_no_parent(),
            Effect::Remove | Effect::Alter | Effect::Touch => !exists,
        };
        if fails_anyway || is_device_access(effect, path) {
            return (Answer::Run, None);
        }
        if !exists && self.may_make(path) {
            self.made.insert(path.to_owned());
            return (Answer::Run, None);
        }
        let is_reported = effect != Effect::Touch && !is_in(&self.rules.quiet, path);
        (DENY, is_reported.then(|| Refusal::Write(path.to_string_lossy().into_owned())))
    }

    fn may_make(&self, path: &Path) -> bool {
        let is_at = |dir: &str| path.parent() == Some(dir.as_ref());
        is_at(SHARED_MEMORY)
            || (self.rules.has_jvm
                && is_at(JVM_SOCKETS.0)
                && files::name_of(path).starts_with(JVM_SOCKETS.1))
    }

    /// Once the job is over.
    pub fn remove_what_was_made(&mut self) {
        for path in std::mem::take(&mut self.made) {
            let _ = files::remove(&path);
        }
    }
}

fn is_in(dirs: &[OsString], path: &Path) -> bool {
    dirs.iter().any(|dir| path.starts_with(dir))
}

fn file_of(caller: &Caller, operand: &Operand, follows: bool) -> std::io::Result<PathBuf> {
    let path = operand.path.map(|index| caller.path(index)).transpose()?.unwrap_or_default();
    caller.resolve(operand.dir, &path, follows)
}

/// Writing to a device is for Landlock to allow. Only a terminal's mode and owner may change.
fn is_device_access(effect: Effect, path: &Path) -> bool {
    let is_device = path.starts_with("/dev") && !path.starts_with(SHARED_MEMORY);
    path.starts_with("/dev/pts")
        || ((is_device || path.starts_with("/proc")) && effect != Effect::Alter)
}

/// uv and pnpm install hard links to the user's store, so to write such a file is to write there.
fn is_in_a_store(effect: Effect, path: &Path) -> bool {
    effect == Effect::Write
        && path.iter().any(|name| name == "node_modules" || name == "site-packages")
        && path.symlink_metadata().is_ok_and(|file| file.is_file() && file.nlink() > 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_outside_is_denied_and_only_real_attempts_are_reported() {
        let home = files::temp_dir().unwrap();
        let at = |name: &str| files::resolve(home.path()).join(name);
        for name in ["copy/a", "copy/node_modules/own.js", "user/a", "tool/lock"] {
            files::write_unsynced(&at(name), "").unwrap();
        }
        std::fs::hard_link(at("user/a"), at("copy/node_modules/linked.js")).unwrap();
        let (writable, quiet) = (vec![at("copy").into()], vec![at("tool").into()]);
        let mut writes = Writes::new(&Rules { writable, quiet, ..Rules::default() });
        for (effect, path, answer, is_reported) in [
            (Effect::Write, "copy/new", Answer::Run, false),
            (Effect::Alter, "copy/a", Answer::Run, false),
            (Effect::Write, "copy/node_modules/own.js", Answer::Run, false),
            (Effect::Write, "copy/node_modules/linked.js", DENY, true),
            (Effect::Write, "user/a", DENY, true),
            (Effect::Remove, "user/a", DENY, true),
            (Effect::Remove, "user/none", Answer::Run, false),
            (Effect::Create, "user", Answer::Run, false),
            (Effect::Create, "none/new", Answer::Run, false),
            (Effect::Write, "none/new", Answer::Run, false),
            (Effect::Create, "copy2", DENY, true),
            (Effect::Alter, "user/a", DENY, true),
            (Effect::Touch, "user/a", DENY, false),
            (Effect::Write, "tool/lock", DENY, false),
            (Effect::Write, "/dev/null", Answer::Run, false),
            (Effect::Alter, "/dev/null", DENY, true),
        ] {
            let (given, refusal) = writes.judge_file(effect, &at(path));
            assert_eq!((given, refusal.is_some()), (answer, is_reported), "{effect:?} {path}");
        }
    }
}
