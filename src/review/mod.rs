//! Reviews a change: measurements first, then a reviewer's judgement, which cannot overrule them.

mod additions;
pub mod code;
mod duplicates;
mod harness;
mod leftovers;
mod limits;
mod lineage;
mod report;
pub mod reviewer;
pub mod scanners;
pub mod security;
mod subject;
pub mod tdd;
mod weakened;
mod whole;

use std::path::PathBuf;

pub use additions::{is_only_extended, replaced_for_all};
pub use limits::{FunctionMetrics, Measures};
pub use report::{Decision, Metrics, ReviewReport};
pub use subject::Subject;
pub use whole::{Survey, survey};

use crate::agent::{Agent, Role};
use crate::model::{Code, Ctx, Error, Finding, Result};
use crate::plan::Plan;
use crate::workspace::{Change, Repo, Snapshot, Tree};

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

/// Everything that the built-in rules find, but for security.
pub fn measure(subject: &Subject, tree: &Tree, keep_index: bool) -> Vec<Finding> {
    let (duplicates, others) = crate::model::both(
        || duplicates::check(subject, tree, keep_index),
        || {
            [
                limits::check(subject),
                weakened::check(subject),
                harness::check(subject, tree),
                subject.files.iter().flat_map(leftovers::check).collect(),
            ]
        },
    );
    without_waived(subject.plan, [others.concat(), duplicates].concat())
}

pub fn without_waived(plan: Option<&Plan>, mut findings: Vec<Finding>) -> Vec<Finding> {
    let is_waived = |finding: &Finding| {
        plan.zip(finding.file.as_ref()).is_some_and(|(plan, file)| plan.waives(&finding.rule, file))
    };
    findings.retain(|finding| !is_waived(finding));
    findings
}

pub fn review(repo: &Repo, ctx: &Ctx, options: &Options) -> Result<ReviewReport> {
    if options.all {
        return whole::review(repo, &within(repo, &options.paths)?, options.plan.as_ref());
    }
    let (snapshot, change) = selected_change(repo, options)?;
    let (diffs, plan) = (change.read(repo)?, options.plan.as_ref());
    let subject = Subject::new(repo, plan, &diffs);
    let mut findings = measure(&subject, &snapshot.files, true);
    findings.extend(without_waived(plan, security::scan(repo, &diffs)));
    if let Some(agent) = options.reviewer.as_ref().filter(|_| !diffs.is_empty()) {
        let brief = reviewer::Brief {
            repo,
            agent,
            plan,
            snapshot: &snapshot,
            diffs: &diffs,
            focus: "",
            keep_logs: true,
        };
        findings.extend(brief.ask(ctx, Role::Review)?);
    }
    Ok(ReviewReport::new(findings, Metrics::of(&subject), diffs.len()))
}

fn selected_change(repo: &Repo, options: &Options) -> Result<(Snapshot, Change)> {
    let pin = options
        .plan
        .as_ref()
        .map(|plan| crate::checklist::pin::current(repo, &plan.at))
        .transpose()?
        .flatten();
    let base =
        || repo.base(options.base.as_deref(), pin.as_ref().and_then(|pin| pin.base.as_deref()));
    let (base, snapshot) = crate::model::both(
        || if options.staged { Ok(None) } else { base() },
        || Snapshot::take(repo),
    );
    let (snapshot, plan) = (snapshot?, options.plan.as_ref().map(|plan| plan.at.key.as_str()));
    let mut change = if options.staged {
        Change::staged(repo)?
    } else {
        Change::since(repo, base?, &snapshot, plan)?
    };
    let wanted = within(repo, &options.paths)?;
    change.files.retain(|file| wanted(&file.path.to_string()));
    Ok((snapshot, change))
}

/// Whether a path lies in one of `paths`, as the user typed them. With none, every path does.
fn within(repo: &Repo, paths: &[PathBuf]) -> Result<impl Fn(&str) -> bool + Sync + use<>> {
    let relative = |path: &PathBuf| {
        let known =
            |name: &String| path.exists() || repo.git.object(&format!("HEAD:{name}")).is_some();
        repo.relative(path).filter(known).ok_or_else(|| {
            Error::new(Code::Usage, format!("{} is no path in this repository", path.display()))
        })
    };
    let prefixes = paths.iter().map(relative).collect::<Result<Vec<String>>>()?;
    Ok(move |path: &str| {
        prefixes.is_empty()
            || prefixes.iter().any(|prefix| std::path::Path::new(path).starts_with(prefix))
    })
}

/// The one plan that is pinned on this branch and not merged, whose waivers a review honours.
pub fn plan_at_hand(repo: &Repo) -> Option<Plan> {
    use crate::checklist::{self, Validations, pin};
    let branch = std::cell::LazyCell::new(|| pin::branch_key(repo));
    let is_here = |key: &String| {
        repo.store
            .read::<pin::Pins>(key)
            .is_ok_and(|pins| pins.0.len() == 1 || pins.0.contains_key(&*branch))
    };
    let is_unmerged = |plan: &Plan| {
        repo.store.read::<Validations>(&plan.at.key).is_ok_and(|held| {
            held.0.last().is_some_and(|last| !last.merged && last.branch == *branch)
        })
    };
    let plans = repo
        .store
        .keys::<pin::Pins>()
        .into_iter()
        .filter(is_here)
        .filter_map(|key| Plan::load(&repo.plans.by_key(&key)).ok());
    let mut open = plans.filter(|plan| {
        checklist::is_active(repo, &plan.at, &plan.header.status) || is_unmerged(plan)
    });
    // A waiver that was added since the pin excuses nothing.
    open.next().filter(|plan| open.next().is_none() && pin::require_held(repo, plan).is_ok())
}
