//! Which remote has the base branch, which one a branch is pushed to, and the forge behind them.

use super::Repo;
use crate::config::ForgeKind;
use crate::model::{Code, Error, Result};
use crate::sys::forge::{Client, Forge, Project, real_host};

/// The two ends of a pull request. They differ for a fork.
pub struct Remotes {
    pub base: String,
    pub push: String,
}

impl Repo {
    /// The remotes of a pull request from `branch`.
    pub fn remotes_for(&self, branch: &str) -> Result<Remotes> {
        let remotes = self.git.call("remote").lines()?;
        let known = |name: &str| remotes.iter().find(|it| *it == name).cloned();
        let set = |key: &str| Ok::<_, Error>(self.git.config(key)?.and_then(|name| known(&name)));
        let tracked = set(&format!("branch.{}.remote", self.base_branch()?))?;
        let usual = tracked.or_else(|| known("origin")).or(remotes.first().cloned());
        let usual = usual.ok_or_else(|| {
            Error::new(Code::Remote, "there is no remote to push to")
                .hint("git remote add origin URL, or use --local")
        })?;

        // In the order in which gh and glab look: their own default, then a fork's upstream.
        let chosen = self.git.call("config --get-regexp").args([r"^remote\..*-resolved$", "^base"]);
        let chosen = chosen.answer()?.and_then(|line| {
            known(line.split(' ').next()?.strip_prefix("remote.")?.rsplit_once('.')?.0)
        });
        let base = chosen.or_else(|| known("upstream")).unwrap_or(usual.clone());

        let named = set(&format!("branch.{branch}.pushRemote"))?.or(set("remote.pushDefault")?);
        let fork = known("origin").filter(|_| usual == "upstream");
        Ok(Remotes { base, push: named.or(fork).unwrap_or(usual) })
    }

    /// The forge of a pull request from `branch`. It fails when its client is not installed.
    pub fn forge(&self, branch: &str) -> Result<Forge> {
        let Remotes { base, push } = self.remotes_for(branch)?;
        let written = self.git.config(&format!("remote.{base}.url"))?.unwrap_or_default();
        let alias = Project::of_remote(&written, |_| None);
        let (base, head) = (self.project_of(&base)?, self.project_of(&push)?);
        let client = self.client(base.iter().chain(&alias).any(|it| it.host.contains("gitlab")));
        Forge::new(client, &self.root, base, head)
    }

    /// The forge of the pull request at this URL, whatever has become of the remotes.
    pub fn forge_of(&self, url: &str) -> Result<Forge> {
        let client = if url.contains("/-/merge_requests/") { Client::Glab } else { Client::Gh };
        Forge::new(client, &self.root, None, None)
    }

    fn client(&self, is_named_gitlab: bool) -> Client {
        match self.config.git.forge {
            Some(ForgeKind::GitLab) => Client::Glab,
            None if is_named_gitlab => Client::Glab,
            _ => Client::Gh,
        }
    }

    /// `insteadOf` may turn a shorthand into the forge's address, or that into a mirror's path.
    fn project_of(&self, remote: &str) -> Result<Option<Project>> {
        let used = self.git.call("remote get-url --").arg(remote).line()?;
        let written = self.git.config(&format!("remote.{remote}.url"))?.unwrap_or_default();
        Ok([used, written].iter().find_map(|url| Project::of_remote(url, real_host)))
    }
}
