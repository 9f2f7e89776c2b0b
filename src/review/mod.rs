//! Reviews a change: measurements first, then a reviewer's judgement, which cannot overrule them.

mod added_lines;
pub mod check_scripts;
mod duplicates;
mod facts;
mod inspection;
mod limits;
mod removed_code;
mod report;
pub mod reviewer;
pub mod scanners;
pub mod security;
mod stage;
mod survey_cache;
pub mod tdd;
mod test_config;
mod weakened;
mod whole;

use std::path::{Path, PathBuf};

pub use inspection::{Inspection, inspect, inspect_tests_and_secrets};
pub use limits::Measures;
pub use report::{Decision, Metrics, ReviewReport};
pub use whole::{Survey, survey};

use crate::agent::{Agent, Role};
use crate::checklist::pin;
use crate::model::{Code, CommitId, Ctx, Error, Result, text};
use crate::plan::Plan;
use crate::policy::Policy;
use crate::workspace::{Change, Repo, Snapshot};

/// What `alfred review` is asked to look at.
#[derive(Default)]
pub struct Options {
    pub base: Option<String>,
    pub staged: bool,
    pub all: bool,
    pub paths: Vec<PathBuf>,
    /// Whose waivers and steps apply.
    pub plan: Option<Plan>,
    pub reviewer: Option<Agent>,
}

/// Reviews a change, or with `all` the whole tree.
pub fn review(repo: &Repo, ctx: &Ctx, options: &Options) -> Result<ReviewReport> {
    let policy = Policy::of(repo, options.plan.as_ref())?;
    let wanted = within(repo, &options.paths)?;
    if options.all {
        return whole::review(repo, &policy, &wanted);
    }
    let (snapshot, mut change) = selected_change(repo, options)?;
    if let Some(what) = change.left_to_neighbours() {
        ctx.note(format!("not reviewed: {what}"));
    }
    change.files.retain(|file| wanted(&file.path.to_string()));
    let Inspection { diffs, files, mut findings, security, .. } =
        inspect(repo, &policy, &change, true)?;
    findings.extend(security);
    if let Some(agent) = &options.reviewer
        && !files.is_empty()
    {
        let measured = findings.iter().map(|it| text::clip(&it.to_string(), 400)).collect();
        let brief = reviewer::Brief {
            background: &reviewer::Background { measured, ..Default::default() },
            repo,
            agent,
            plan: policy.plan.as_ref(),
            snapshot: &snapshot,
            diffs: &diffs,
            focus: "",
            keep_logs: true,
        };
        findings.extend(brief.ask(ctx, Role::Review)?);
    }
    Ok(ReviewReport::new(findings, Metrics::of(&files), files.len()))
}

fn selected_change(repo: &Repo, options: &Options) -> Result<(Snapshot, Change)> {
    if options.staged {
        return Ok((Snapshot::take(repo)?, Change::staged(repo)?));
    }
    let base = || -> Result<Option<CommitId>> {
        let pin = match &options.plan {
            Some(plan) => pin::current(repo, &plan.at)?,
            None => None,
        };
        repo.base(options.base.as_deref(), pin.and_then(|pin| pin.base).as_ref())
    };
    let (base, snapshot) = crate::model::both(base, || Snapshot::take(repo));
    let snapshot = snapshot?;
    let change =
        Change::since(repo, base?, &snapshot, options.plan.as_ref().map(|plan| &plan.at.key))?;
    Ok((snapshot, change))
}

/// Whether a path lies in one of `paths`, as the user typed them. With none, every path does.
fn within(repo: &Repo, paths: &[PathBuf]) -> Result<impl Fn(&str) -> bool + Sync + use<>> {
    let mut prefixes = Vec::new();
    for path in paths {
        match repo.relative(path) {
            Some(name) if path.exists() || repo.git.entry_in("HEAD", &name)?.is_some() => {
                prefixes.push(name);
            }
            _ => {
                let message = format!("{} is no path in this repository", path.display());
                return Err(Error::new(Code::Usage, message));
            }
        }
    }
    Ok(move |path: &str| {
        prefixes.is_empty() || prefixes.iter().any(|prefix| Path::new(path).starts_with(prefix))
    })
}
