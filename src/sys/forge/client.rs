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
    /// A variable that it gets, with its value.
    variable: Option<(&'static str, String)>,
}

impl Program {
    /// Fails when it is not installed.
    pub fn find(client: Client, dir: &Path) -> Result<Self> {
        if find_program(&client.to_string()).is_some() {
            return Ok(Self { client, dir: dir.to_owned(), variable: None });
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

    /// The same, with a variable set.
    pub fn with(&self, variable: Option<(&'static str, String)>) -> Self {
        Self { client: self.client, dir: self.dir.clone(), variable }
    }

    /// Runs it to its end, and returns its output.
    pub fn run(&self, args: &[&str], stdin: Option<File>) -> Result<String> {
        let name = self.client.to_string();
        let command = isolated(duct::cmd(&name, args).dir(&self.dir));
        let command = self.variable.iter().fold(command, |it, (name, value)| it.env(name, value));
        let command = stdin.map_or_else(|| command.stdin_null(), |file| command.stdin_file(file));
        let output =
            command.stdout_capture().stderr_capture().unchecked().run().or_io("run", &name)?;
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        self.outcome(args, output.status.code(), text(&output.stdout), &text(&output.stderr))
    }

    /// As [`Self::run`], for a call that only reads and may be given up.
    pub fn run_for(&self, ctx: &Ctx, args: &[&str], patience: Duration) -> Result<String> {
        let argv = std::iter::once(self.client.to_string()).chain(args.iter().map(|&it| it.into()));
        let env = self.variable.iter().map(|(name, value)| (*name, Some(value.clone()))).collect();
        let job = Job { split_streams: true, env, ..Job::new(argv.collect(), &self.dir, patience) };
        let ended = job.run(ctx)?;
        let said = if ended.exit.is_some() { &ended.stderr } else { "it gave no answer in time" };
        self.outcome(args, ended.exit, ended.stdout.clone(), said)
    }

    fn outcome(&self, args: &[&str], exit: Option<i32>, out: String, said: &str) -> Result<String> {
        let (client, said) = (self.client, text::last_lines(&redact(said.trim()), 10));
        // gh exits 4 without a token, and 1 with one that has expired.
        let is_logged_out =
            http_status(&said) == Some(401) || (client == Client::Gh && exit == Some(4));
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

/// The status that gh or glab reports for a request that failed.
pub fn http_status(said: &str) -> Option<u16> {
    let form = crate::regex!(
        r"(?m)\(HTTP (\d{3})\)\s*$|^(?:\w+: )?HTTP (\d{3})\b| failed: (?:\w+: )?HTTP (\d{3})\b"
    );
    form.captures(said)?.iter().skip(1).flatten().next()?.as_str().parse().ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_status_is_not_any_number_in_an_error() {
        for (said, status) in [
            (
                "HTTP 401: Bad credentials (https://api.example/graphql)\nTry gh auth login",
                Some(401),
            ),
            ("gh: Bad credentials (HTTP 401)", Some(401)),
            ("glab api projects/1 failed: glab: 404 Not found (HTTP 404)", Some(404)),
            ("glab api projects/1/members/all/404 failed: glab: HTTP 502", Some(502)),
            ("glab: merge request !401 is locked (HTTP 409)", Some(409)),
            ("dial tcp 10.0.0.1:4010: connection refused", None),
        ] {
            assert_eq!(super::http_status(said), status, "{said}");
        }
    }
}
