//! Checks what alfred depends on, and says how to fix each thing.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::install::{self, HOSTS, Places};
use crate::agent::{Agent, Allowance};
use crate::check::Check;
use crate::model::{Ctx, Error, Exit, Result, text};
use crate::plan::Plan;
use crate::proof::Access;
use crate::sys::git::Git;
use crate::sys::process::{SLACK_TOKEN, find_program};
use crate::trust::CheckStatus;
use crate::workspace::{Repo, detect, worktree};

/// One thing that was checked, and how to fix it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Diagnosis {
    pub name: String,
    pub status: CheckStatus,
    pub detail: String,
    pub fix: Option<String>,
}

/// The result of `alfred doctor`.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct DoctorReport {
    pub checks: Vec<Diagnosis>,
}

impl DoctorReport {
    /// Fails if any check has.
    pub fn exit(&self) -> Exit {
        Exit::passed_if(self.checks.iter().all(|check| check.status != CheckStatus::Failed))
    }

    fn note(
        &mut self,
        name: &str,
        status: CheckStatus,
        detail: impl Into<String>,
        fix: Option<&str>,
    ) {
        self.checks.push(Diagnosis {
            name: name.to_owned(),
            status,
            detail: detail.into(),
            fix: fix.map(str::to_owned),
        });
    }

    /// `fix` stands in for an error that has no hint of its own.
    fn check(&mut self, name: &str, result: Result<String>, fix: &str) {
        match result {
            Ok(detail) => self.note(name, CheckStatus::Passed, detail, None),
            Err(error) => self.note(
                name,
                CheckStatus::Failed,
                error.message,
                Some(error.hint.as_deref().unwrap_or(fix)),
            ),
        }
    }
}

fn fault(message: impl Into<String>) -> Error {
    Error::new(crate::model::Code::Config, message)
}

fn program(name: &str) -> Result<String> {
    find_program(name)
        .map(|path| path.display().to_string())
        .ok_or_else(|| fault(format!("{name} is not on PATH")))
}

/// Checks the tools, the settings and the hooks, as seen from `dir`.
pub fn doctor(dir: &Path, ctx: &Ctx, runs_tests: bool) -> DoctorReport {
    let mut report = DoctorReport::default();
    report.check("git", git_version(dir), "install git 2.38 or newer");
    report.check("bash", program("bash"), "install bash, under which every command runs");
    let repo = Repo::open_unconfigured(dir);
    report.check(
        "repository",
        repo.clone().map(|repo| repo.root.display().to_string()),
        "git init",
    );
    let Ok(plain) = repo else { return report };
    let repo = config(&mut report, plain);
    report.check(
        "identity",
        repo.git.call("var GIT_COMMITTER_IDENT").run().map(|()| repo.git.user()),
        "git config user.name NAME; git config user.email ADDRESS",
    );
    report.check("base", repo.base_branch(), "set `base` under [git] in alfred.toml");
    report.check(
        "worktrees",
        worktrees(&repo, ctx),
        "give them what they need with `setup` under [dev]",
    );
    if runs_tests {
        let fix = "if they pass in your checkout, name the ignored files that they need in .worktreeinclude";
        report.check("tests", tests(&repo, ctx), fix);
    }
    sandbox(&mut report, &repo);
    agents(&mut report, &repo);
    hooks(&mut report, &repo);
    if repo.config.gate.slack.is_some() {
        report.check(
            "slack",
            std::env::var(SLACK_TOKEN)
                .map(|_| "a token is set".into())
                .map_err(|_| fault(format!("{SLACK_TOKEN} is not set"))),
            "export the bot's token",
        );
    }
    report
}

/// Whether the project's commands, run in a worktree, would test that worktree's code.
fn worktrees(repo: &Repo, ctx: &Ctx) -> Result<String> {
    let mut checks =
        Vec::from_iter(repo.config.test.command.iter().map(|it| Check::new("[test] command", it)));
    for listed in crate::select::list(repo, ctx)?.iter().filter(|plan| plan.active) {
        // A plan that cannot be read has been reported by the listing.
        let own = Plan::load(&listed.at).map(|plan| plan.checks(&repo.config)).unwrap_or_default();
        checks.extend(own.into_iter().map(|check| check.borrowed_from(&listed.name)));
    }
    worktree::require_redirectable(repo, ctx, &checks)?;
    let links = worktree::redirected_links(repo, ctx)?;
    if links.is_empty() {
        return Ok("nothing in the environment points into this checkout".into());
    }
    Ok(format!("these point into this checkout, and are redirected: {}", links.join(", ")))
}

/// Whether they pass in a copy.
fn tests(repo: &Repo, ctx: &Ctx) -> Result<String> {
    let command =
        repo.config.test.command.clone().map_or_else(|| detect::tests(repo), |it| Ok(Some(it)))?;
    let command = command.ok_or_else(|| {
        fault("none were found").hint("set `command` under [test] in alfred.toml")
    })?;
    let trial = crate::judge::try_in_a_copy(repo, ctx, &command)?;
    let detail = format!("`{command}` in a copy: {}", trial.outcome);
    if trial.passed { Ok(detail) } else { Err(fault(detail)) }
}

/// What is enforced on altered code.
fn sandbox(report: &mut DoctorReport, repo: &Repo) {
    let access = crate::judge::access_under(repo, &repo.config.proof.clone().unwrap_or_default());
    let (status, detail, fix) = match access {
        Err(error) => {
            return report.check("sandbox", Err(error), "git config --unset alfred.network");
        }
        Ok(Access::Confined { network }) => {
            let means = crate::sys::sandbox::support().unwrap_or_default();
            let servers = if network {
                "may reach any server"
            } else {
                "reaches only servers that it starts"
            };
            let detail = format!("{means}: altered code writes only in its copy, and {servers}");
            (CheckStatus::Passed, detail, None)
        }
        Ok(Access::Unconfined) => (
            CheckStatus::Warning,
            "off: altered code can write and reach whatever you can".into(),
            Some("take `sandbox` out of [proof], unless this machine is disposable"),
        ),
        Ok(Access::Denied(why)) => (
            CheckStatus::Warning,
            format!("none, so altered code does not run: {why}"),
            Some("on a disposable machine, set `sandbox = \"off\"` under [proof]"),
        ),
    };
    report.note("sandbox", status, detail, fix);
}

fn git_version(dir: &Path) -> Result<String> {
    let version = Git::at(dir).call("--version").line()?;
    let numbers: Vec<u32> =
        version.split([' ', '.']).filter_map(|part| part.parse().ok()).collect();
    if numbers >= vec![2, 38] { Ok(version) } else { Err(fault(format!("{version} is too old"))) }
}

/// The repository with its settings, or with the defaults if they cannot be read.
fn config(report: &mut DoctorReport, plain: Repo) -> Repo {
    let repo = plain.configured();
    let read = if plain.root.join(crate::config::FILE).exists() {
        "alfred.toml is valid"
    } else {
        "no alfred.toml, so the defaults hold"
    };
    report.check(
        "config",
        repo.clone().map(|_| read.into()),
        "fix that line; `alfred schema config` lists the keys",
    );
    repo.unwrap_or(plain)
}

fn agents(report: &mut DoctorReport, repo: &Repo) {
    for (name, settings) in repo.config.agents() {
        match Agent::choose(settings, None, &Allowance::new(None, false)) {
            Some(agent) => report.check(
                name,
                agent.require_installed(&repo.root).map(|()| agent.name()),
                "install it",
            ),
            None if settings.required => report.check(
                name,
                Err(fault("one is required, and none is configured")),
                &format!("set `preset` under [{name}]"),
            ),
            None => report.note(name, CheckStatus::Skipped, "none is configured", None),
        }
    }
}

fn hooks(report: &mut DoctorReport, repo: &Repo) {
    let places = HOSTS
        .into_iter()
        .flat_map(|host| [Places::of(host, Some(&repo.root)), Places::of(host, None)])
        .flatten();
    let installed: Vec<Places> = places.filter(Places::has_hooks).collect();
    if installed.is_empty() {
        return report.note("hooks", CheckStatus::Skipped, "not installed", Some("alfred install"));
    }
    for places in &installed {
        let (path, host) = (places.hooks.display(), text::wire_name(&places.host));
        let whole = install::has_all_hooks(places)
            .map_err(|why| fault(format!("{path} does not parse: {why}")).hint("fix that file"));
        let whole = whole.and_then(|is_whole| {
            if is_whole {
                Ok(path.to_string())
            } else {
                Err(fault(format!("some are missing in {path}")))
            }
        });
        report.check("hooks", whole, &format!("alfred install --host {host}"));
    }
    report.check("path", program("alfred"), "put alfred on PATH, where the hooks look for it");
    if !crate::trust::is_allowed_in_hooks(repo) {
        report.note(
            "commands",
            CheckStatus::Warning,
            "hooks may not run the commands in alfred.toml yet",
            Some("read them, then run: alfred install"),
        );
    }
}
