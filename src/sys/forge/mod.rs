//! Pull requests, through GitHub's `gh` or GitLab's `glab`.

mod client;
mod github;
mod gitlab;
mod ssh;
mod types;

use std::path::Path;

pub use client::Client;
pub use ssh::real_host;
pub use types::{NewPullRequest, Project, PullRequest, PullState, Remark, RemarkKind};

use self::client::Program;
use self::github::GitHub;
use self::gitlab::GitLab;
use self::types::Host;
use crate::model::Result;

/// A forge, as one repository reaches it.
pub struct Forge(Box<dyn Host>);

impl Forge {
    /// `base` and `head` are the projects at the two ends of a pull request, where they are known.
    pub fn new(
        client: Client,
        dir: &Path,
        base: Option<Project>,
        head: Option<Project>,
    ) -> Result<Self> {
        let program = Program::find(client, dir)?;
        // Within one project the clients find it by themselves, also behind an alias of ssh's.
        let fork = base.zip(head).filter(|(base, head)| base.path != head.path);
        Ok(Self(match client {
            Client::Gh => Box::new(GitHub { program, fork }),
            Client::Glab => Box::new(GitLab { program, fork }),
        }))
    }
}

impl std::ops::Deref for Forge {
    type Target = dyn Host;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}
