//! Running a forge's own command.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::model::{Code, Ctx, Error, OrIo, Result, secret::redact, text};
use crate::sys::process::{Job, find_program, isolated};

/// A forge's command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Client {
    Gh,
    Glab,
}

/// That command, run in one repository.
pub struct Program {
    client: Client,
    dir: PathBuf,
}

impl Program {
    /// Fails when it is not installed.
    pub fn find(client: Client, dir: &Path) -> Result<Self> {
        if find_program(&client.to_string()).is_some() {
            return Ok(Self { client, dir: dir.to_owned() });
        }
        let home = match client {
            Client::Gh => "https://cli.github.com",
            Client::Glab => "https://gitlab.com/gitlab-org/cli",
        };
        Err(Error::new(
            Code::Remote,
            format!("{client} is not installed, and pull requests need it"),
        )
        .hint(format!("install it from {home}, or use `alfred merge --local`")))
    }

    /// Runs it to its end, and returns its output.
    pub fn run(&self, args: &[&str], stdin: Option<File>) -> Result<String> {
        let name = self.client.to_string();
        let command = isolated(duct::cmd(&name, args).dir(&self.dir));
        let command = stdin.map_or_else(|| command.stdin_null(), |file| command.stdin_file(file));
        let output =
            command.stdout_capture().stderr_capture().unchecked().run().or_io("run", &name)?;
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        self.outcome(args, output.status.code(), text(&output.stdout), &text(&output.stderr))
    }

    /// As [`Self::run`], for a call that only reads and may be given up.
    pub fn run_for(&self, ctx: &Ctx, args: &[&str], patience: Duration) -> Result<String> {
        let argv = std::iter::once(self.client.to_string()).chain(args.iter().map(|&it| it.into()));
        let job = Job { split_streams: true, ..Job::new(argv.collect(), &self.dir, patience) };
        let ended = job.run(ctx)?;
        let said = if ended.exit.is_some() { &ended.stderr } else { "it gave no answer in time" };
        self.outcome(args, ended.exit, ended.stdout.clone(), said)
    }

    fn outcome(&self, args: &[&str], exit: Option<i32>, out: String, said: &str) -> Result<String> {
        let (client, said) = (self.client, text::last_lines(&redact(said.trim()), 10));
        let is_logged_out = match client {
            Client::Gh => exit == Some(4),
            Client::Glab => said.contains("401"),
        };
        match exit {
            Some(0) => Ok(out),
            _ if is_logged_out => {
                Err(Error::new(Code::Login, format!("{client} is not logged in"))
                    .hint(format!("{client} auth login")))
            }
            _ => {
                let command = args[..2].join(" ");
                Err(Error::new(Code::Remote, format!("{client} {command} failed: {said}")))
            }
        }
    }

    /// Reads an answer of one JSON value for each page.
    pub fn pages<T: DeserializeOwned>(&self, json: &str) -> Result<Vec<T>> {
        let pages = serde_json::Deserializer::from_str(json).into_iter().collect::<Result<_, _>>();
        pages.map_err(|cause| self.unreadable(cause))
    }

    /// Reads an answer of one JSON value.
    pub fn read<T: DeserializeOwned>(&self, json: &str) -> Result<T> {
        serde_json::from_str(json).map_err(|cause| self.unreadable(cause))
    }

    pub fn unreadable(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(Code::Remote, format!("cannot read the answer of {}: {cause}", self.client))
    }
}
