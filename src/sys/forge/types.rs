//! What the forges have in common.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Code, Ctx, Error, Result};
use crate::sys::files::Lock;

/// What alfred asks of a forge.
pub trait Host {
    /// The latest pull request of a branch.
    fn find(&self, branch: &str) -> Result<Option<PullRequest>>;

    /// The pull request at a URL.
    fn view(&self, url: &str) -> Result<Option<PullRequest>>;

    /// As [`Self::view`], with its checks, for those who can do without an answer.
    fn glance(&self, ctx: &Ctx, url: &str, patience: Duration) -> Result<PullRequest>;

    /// Returns the URL. `lock` stays held until the client ends, even if alfred is killed.
    fn create(&self, new: &NewPullRequest, lock: &Lock) -> Result<String>;

    fn set_body(&self, url: &str, body: &str) -> Result<()>;

    /// Closes a pull request with a comment.
    fn close(&self, url: &str, comment: &str) -> Result<()>;

    /// Its unresolved review comments, and the checks that fail on its last commit.
    fn remarks(&self, url: &str) -> Result<Remarks>;

    /// The log of a job that a remark names.
    fn log(&self, url: &str, job: u64) -> Result<String>;
}

/// What a forge says of a pull request.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PullRequest {
    pub url: String,
    pub state: PullState,
    /// Its last commit.
    pub head: Option<String>,
    pub failed_checks: Vec<String>,
    /// Checks that wait for a person to approve or start them.
    pub waiting_checks: Vec<String>,
    /// A reviewer has asked for changes.
    pub changes_requested: bool,
    #[serde(skip)]
    pub body: String,
}

/// Whether a pull request is still open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PullState {
    #[serde(alias = "OPEN", alias = "opened", alias = "locked")]
    Open,
    #[serde(alias = "CLOSED")]
    Closed,
    #[serde(alias = "MERGED")]
    Merged,
}

/// A pull request to open.
pub struct NewPullRequest<'a> {
    pub head: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub body: &'a str,
}

/// What a pull request has against its work.
#[derive(Debug, Default)]
pub struct Remarks {
    pub taken: Vec<Remark>,
    /// The authors of the comments that were left out, since they cannot write to the repository.
    pub strangers: Vec<String>,
}

/// One comment, or one failed check.
#[derive(Debug)]
pub struct Remark {
    /// The same whenever it is asked for.
    pub id: String,
    pub kind: RemarkKind,
    pub text: String,
}

/// Where a remark comes from.
#[derive(Debug)]
pub enum RemarkKind {
    Comment { author: String, place: Option<String> },
    Check { name: String, job: Option<u64> },
}

impl Remarks {
    pub(super) fn add_comment(&mut self, comment: Remark, may_write: bool) {
        match &comment.kind {
            _ if comment.text.trim().is_empty() => {}
            RemarkKind::Comment { author, .. } if !may_write => {
                if !self.strangers.contains(author) {
                    self.strangers.push(author.clone());
                }
            }
            _ => self.taken.push(comment),
        }
    }
}

/// A file, with its line if there is one.
pub(super) fn place(path: Option<&str>, line: Option<u64>) -> Option<String> {
    Some(line.map_or(path?.to_owned(), |line| format!("{}:{line}", path.unwrap_or_default())))
}

/// A repository on a forge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    pub host: String,
    /// Its owner or groups, and its name.
    pub path: String,
}

impl Project {
    /// `None` for a path on this machine. `real_host` says what an alias of ssh's stands for.
    pub fn of_remote(url: &str, real_host: fn(&str) -> Option<String>) -> Option<Self> {
        let form = crate::regex!(
            r"(?x) ^(?: https?://(?:[^/]*@)?([^/]+)/ | (?:ssh|git)://(?:[^/]*@)?([^/:]+)(?::\d+)?/
            | (?:[^/@:]+@)?([^/:]+):/? ) ([^/]+/.+?)(?:\.git)?/?$"
        );
        let found = form.captures(url)?;
        let host = match found.get(2).or(found.get(3)).map(|it| it.as_str()) {
            Some(alias) => real_host(alias).unwrap_or_else(|| alias.to_owned()),
            None => found[1].to_owned(),
        };
        // Where these two take ssh on port 443.
        let host = match host.as_str() {
            "ssh.github.com" => "github.com".to_owned(),
            "altssh.gitlab.com" => "gitlab.com".to_owned(),
            _ => host,
        };
        Some(Self { host, path: found[4].to_owned() })
    }

    /// The project and the number of the pull request at a URL.
    pub(super) fn of_pull_request(url: &str) -> Result<(Self, String)> {
        let form = crate::regex!(r"^https?://([^/]+)/(.+?)/(?:pull|-/merge_requests)/(\d+)");
        let found = form.captures(url).ok_or_else(|| {
            Error::new(Code::Remote, format!("{url} is not the address of a pull request"))
        })?;
        Ok((Self { host: found[1].to_owned(), path: found[2].to_owned() }, found[3].to_owned()))
    }

    pub(super) fn owner(&self) -> &str {
        self.path.split('/').next().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::Project;

    #[test]
    fn a_remote_names_its_project() {
        for (url, project) in [
            ("https://github.com/a/b.git", Some("github.com a/b")),
            ("https://user:p@ss@github.com/a/b/", Some("github.com a/b")),
            ("git@github.com:a/b.git", Some("github.com a/b")),
            ("work:a/b", Some("work a/b")),
            ("git@github.com-work:a/b", Some("github.com a/b")),
            ("https://gitlab.example:8443/a/b", Some("gitlab.example:8443 a/b")),
            ("ssh://git@gitlab.example:2222/g/sub/b.git", Some("gitlab.example g/sub/b")),
            ("/srv/git/b.git", None),
            ("../a/b", None),
            ("file:///srv/git/b.git", None),
        ] {
            let real_host =
                |alias: &str| alias.ends_with("-work").then(|| "ssh.github.com".to_owned());
            let found =
                Project::of_remote(url, real_host).map(|it| format!("{} {}", it.host, it.path));
            assert_eq!(found.as_deref(), project, "{url}");
        }
    }
}
