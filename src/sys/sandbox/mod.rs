//! Runs a job under a supervisor, which measures it, stops a runaway, and ends all that it started.
//! With [`Rules`] the kernel also confines it: `linux` and `seatbelt` say how.

#[cfg(target_os = "linux")]
mod linux;
mod processes;
mod seatbelt;
pub mod supervisor;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::files;
use super::process::{Finished, Job, OnLine};
use crate::model::{Code, Ctx, Error, OrIo, Result, text};

/// What a confined job may do. It may read everything.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rules {
    /// The directories that it may write in, without symlinks.
    pub writable: Vec<OsString>,
    /// Directories in which tools try to write and do without, so a refusal there is not reported.
    pub quiet: Vec<OsString>,
    /// Whether it may reach servers that it did not start.
    pub network: bool,
    /// Whether it may make the sockets in /tmp that a JVM insists on.
    pub has_jvm: bool,
}

/// Bytes that a job took at its peak, or may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub memory: u64,
    pub disk: u64,
}

/// What a runaway took too much of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Resource {
    Memory,
    Disk,
}

/// Something that the sandbox kept a job from doing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Refusal {
    /// The server's address.
    Connect(String),
    /// The file's path.
    Write(String),
    /// Of a file in the user's home directory, which the job has looked for in its own.
    Read(String),
}

/// How a job is to be supervised.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Supervision {
    pub rules: Option<Rules>,
    pub limit: Option<Usage>,
    /// Directories on the disks whose use is measured.
    pub disks: Vec<OsString>,
    /// A directory to remove once the job has ended, even if alfred has been killed.
    pub scratch: Option<OsString>,
}

/// What the supervisor saw.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub peak: Usage,
    pub stopped_for: Option<Resource>,
    /// The sandbox of macOS does not tell of writes and connections.
    pub refused: BTreeSet<Refusal>,
}

const ORDERS: &str = "orders.json";
const REPORT: &str = "report.json";

/// What confines jobs on this system, or else why nothing can.
pub fn support() -> Result<&'static str, &'static str> {
    static SUPPORT: LazyLock<Result<String, String>> = LazyLock::new(|| {
        #[cfg(target_os = "linux")]
        return linux::support();
        #[cfg(not(target_os = "linux"))]
        return seatbelt::support();
    });
    SUPPORT.as_deref().map_err(String::as_str)
}

impl Supervision {
    /// Runs the job. One that was stopped as a runaway has no exit code.
    pub fn run(&self, job: Job, ctx: &Ctx, on_line: Option<OnLine>) -> Result<(Finished, Report)> {
        let exchange = files::temp_dir()?;
        files::write_unsynced(&exchange.path().join(ORDERS), serde_json::json!(self).to_string())?;
        let own = [alfred()?, supervisor::COMMAND.into(), exchange.path().into()];
        let mut argv = own.map(|word| word.to_string_lossy().into_owned()).to_vec();
        argv.extend(job.argv);
        let mut finished = Job { argv, has_lifeline: true, ..job }.run_watched(ctx, on_line)?;

        let written = files::read(&exchange.path().join(REPORT), 16 * files::MIB)?;
        let Some(report) = written.and_then(|json| serde_json::from_str::<Report>(&json).ok())
        else {
            let said = text::last_lines(&finished.stdout, 3);
            return Err(Error::new(Code::Setup, format!("a run's supervisor failed: {said}"))
                .hint("`alfred doctor` shows what this system can enforce"));
        };
        finished.exit = finished.exit.filter(|_| report.stopped_for.is_none());
        Ok((finished, report))
    }
}

/// This very program. Linux still finds it after an upgrade has replaced its file.
fn alfred() -> Result<PathBuf> {
    if cfg!(target_os = "linux") {
        return Ok("/proc/self/exe".into());
    }
    std::env::current_exe().or_io("find", "alfred")
}

impl Rules {
    /// Lets the job write in `dir`.
    pub fn allow(&mut self, dir: &Path) {
        self.writable.push(files::resolve(dir).into());
    }
}

impl Usage {
    /// The greater of each figure.
    pub fn max(self, other: Self) -> Self {
        Self { memory: self.memory.max(other.memory), disk: self.disk.max(other.disk) }
    }
}

impl Refusal {
    /// The server, where a package manager has said that it needs one.
    pub const REGISTRY: &str = "a package registry";
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Connect(address) => write!(f, "a connection to {address}"),
            Self::Read(path) => write!(f, "a read of {path}"),
            Self::Write(path) => write!(f, "a write to {path}"),
        }
    }
}
