//! Pull requests, through the `gh` command.

use std::io::{Seek, Write};
use std::path::Path;

use serde::Deserialize;

use super::files::Lock;
use super::process::{find_program, isolated};
use crate::model::{Code, Error, OrIo, Result, secret::redact, text};

/// What gh says of a pull request.
#[derive(Debug, Deserialize)]
pub struct PullRequest {
    pub url: String,
    pub state: PullState,
}

/// Whether a pull request is still open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum PullState {
    Open,
    Closed,
    Merged,
}

/// A pull request to open.
pub struct NewPullRequest<'a> {
    pub head: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub body: &'a str,
}

/// The `gh` command, run in one repository.
pub struct Gh<'a>(&'a Path);

impl<'a> Gh<'a> {
    /// Fails when gh is not installed.
    pub fn at(dir: &'a Path) -> Result<Self> {
        find_program("gh").map(|_| Self(dir)).ok_or_else(|| {
            Error::new(Code::Remote, "gh is not installed, and pull requests need it")
                .hint("install it from https://cli.github.com, or use `alfred merge --local`")
        })
    }

    /// The latest pull request of a branch, or the one at a URL.
    pub fn view(&self, which: &str) -> Result<Option<PullRequest>> {
        match self.run(&["pr", "view", which, "--json", "url,state"], None) {
            Ok(json) => serde_json::from_str(&json).map(Some).map_err(|cause| {
                Error::new(Code::Remote, format!("cannot read the answer of gh pr view: {cause}"))
            }),
            Err(error) if error.message.contains("no pull requests found") => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Returns the URL. The body travels in the lock's own file, so that the lock stays held
    /// until gh ends even if alfred is killed.
    pub fn create(&self, new: &NewPullRequest, lock: &Lock) -> Result<String> {
        let mut body = lock.share()?;
        let filled = body.set_len(0).and_then(|()| body.write_all(new.body.as_bytes()));
        filled.and_then(|()| body.rewind()).or_io("write", "the pull request's body")?;
        let names = ["pr", "create", "--head", new.head, "--base", new.base];
        let args = [&names[..], &["--title", new.title, "--body-file", "-"]].concat();
        let said = match self.run(&args, Some(body)) {
            Err(error) if error.message.contains("already exists") => error.message,
            other => other?,
        };
        Ok(said.split_whitespace().next_back().unwrap_or_default().to_owned())
    }

    /// Closes a pull request with a comment.
    pub fn close(&self, url: &str, comment: &str) -> Result<()> {
        self.run(&["pr", "close", url, "--comment", comment], None).map(drop)
    }

    fn run(&self, args: &[&str], stdin: Option<std::fs::File>) -> Result<String> {
        let command = isolated(duct::cmd("gh", args).dir(self.0));
        let command = stdin.map_or_else(|| command.stdin_null(), |file| command.stdin_file(file));
        let output =
            command.stdout_capture().stderr_capture().unchecked().run().or_io("run", "gh")?;
        let said = text::last_lines(&redact(&String::from_utf8_lossy(&output.stderr)), 10);
        match output.status.code() {
            Some(0) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            Some(4) => Err(Error::new(Code::Login, "gh is not logged in").hint("gh auth login")),
            _ => {
                Err(Error::new(Code::Remote, format!("gh {} failed: {said}", args[..2].join(" "))))
            }
        }
    }
}
