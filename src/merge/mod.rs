//! Lands what was validated, after proving the very tree that would land.

mod body;
mod candidate;
mod commit;
mod experiments;
mod land;
mod options;
mod proof;
mod pull_request;
mod resolve;
mod unplanned;
mod work;

use schemars::JsonSchema;
use serde::Serialize;

pub use options::{Options, Way};

use self::candidate::{Candidate, Target};
use self::work::Work;
use crate::model::{Code, CommitId, Ctx, Error, Exit, Result};
use crate::review::ReviewReport;
use crate::workspace::{CheckResult, Repo, Snapshot};

/// The result of `alfred merge`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct MergeReport {
    pub way: Way,
    pub plans: Vec<String>,
    pub branch: String,
    pub base: String,
    /// What landed or was pushed; null when nothing did.
    pub commit: Option<CommitId>,
    pub pull_request: Option<String>,
    /// The checks, as they ran on what would land.
    pub runs: Vec<CheckResult>,
    /// The experiments on it. Of several plans, the weakest.
    pub proof: Option<crate::proof::Proof>,
    pub review: Option<ReviewReport>,
    /// The review's findings were shown before a question.
    #[serde(skip)]
    pub is_review_shown: bool,
}

impl MergeReport {
    /// The exit code, which only a review can make a failure.
    pub fn exit(&self) -> Exit {
        self.review.as_ref().map_or(Exit::Passed, ReviewReport::exit)
    }
}

const WAYS: [(&str, Way); 4] = [
    ("merge into the base branch here (--local)", Way::Local),
    ("push, and open a pull request (--pr)", Way::Pr),
    ("review it first (--review)", Way::Review),
    ("keep the branch as it is (--keep)", Way::Keep),
];

/// Lands the validated work of this branch in the way that the user chooses.
pub fn merge(
    repo: &Repo,
    ctx: &Ctx,
    typed: Option<&str>,
    options: &Options,
) -> Result<MergeReport> {
    repo.require_branch()?;
    let plans = unplanned::plans_or_none(repo, ctx, typed, options)?;
    let work = Work::gather(repo, ctx, &plans, options)?;
    let question = format!("{} is validated. What now?", work.title);
    let asked = options.way.or_else(|| ctx.choose(&question, &WAYS));
    ctx.check()?;
    let way = asked.ok_or_else(options::which_way)?;
    let plans = work.plans.iter().map(|plan| plan.name.clone()).collect();
    let mut report = MergeReport {
        way,
        plans,
        branch: work.branch.clone(),
        base: work.base.clone(),
        commit: None,
        pull_request: None,
        runs: Vec::new(),
        proof: None,
        review: None,
        is_review_shown: false,
    };
    if way == Way::Review {
        let review = work.review()?;
        // Only a review that passed leads on to another way.
        if review.exit() == Exit::Passed && ctx.can_ask() {
            report.way = way_after(ctx, &review).unwrap_or(way);
            report.is_review_shown = true;
        }
        report.review = Some(review);
    }
    if matches!(report.way, Way::Local | Way::Pr) {
        let target = match report.way {
            Way::Pr => pull_request::target(&work)?,
            _ => land::target(&work)?,
        };
        land_through_hooks(resolve::by_agent(work, &target)?, &target, &mut report)?;
    }
    Ok(report)
}

/// A commit hook may reformat the work. That is then validated again, and gets one more try; so do
/// the results which that validation writes.
fn land_through_hooks(mut work: Work, target: &Target, report: &mut MergeReport) -> Result<()> {
    let (mut may_revalidate, mut may_retry) = (true, true);
    loop {
        let plan_texts = work.plan_texts()?;
        let landed = match report.way {
            Way::Pr => pull_request::open(&work, target, report),
            _ => land::local(&work, target, report),
        };
        let refusal = match landed {
            Err(error) if error.code == Code::CommitRefused => error,
            Ok(()) if report.way == Way::Local => return land::tidy_up(work),
            other => return other,
        };
        if may_revalidate && Snapshot::take(work.repo)?.fingerprint != work.snapshot.fingerprint {
            revalidate_after_hook(&work)?;
            may_revalidate = false;
        } else if may_retry && work.plan_texts()? != plan_texts {
            may_retry = false;
        } else {
            return Err(refusal);
        }
        work = work.again()?;
    }
}

fn revalidate_after_hook(work: &Work) -> Result<()> {
    work.ctx.note("a commit hook changed the files, so they are validated again");
    let Some((plan, findings)) = work.revalidate()? else { return Ok(()) };
    let message = format!(
        "a commit hook changed the files, and {} is not validated with them:\n{findings}",
        plan.name
    );
    Err(Error::new(Code::CommitRefused, message)
        .hint("nothing has landed, and the work is still in your tree"))
}

fn way_after(ctx: &Ctx, review: &ReviewReport) -> Option<Way> {
    for finding in &review.feedback {
        ctx.note(finding.to_string());
    }
    ctx.choose(&format!("Reviewed {}. What now?", review.summary), &[WAYS[0], WAYS[1], WAYS[3]])
}

/// The candidate, proved against the base's tip; `None` when the base has it all.
fn proved(work: &Work, target: &Target, report: &mut MergeReport) -> Result<Option<Candidate>> {
    let Some(candidate) = Candidate::build(work, target)? else { return Ok(None) };
    candidate::name_what_is_swept_in(work, &candidate)?;
    proof::scan_for_secrets(work, &candidate)?;
    report.runs = proof::prove(work, &candidate)?;
    report.proof = experiments::prove(work, &candidate, &report.runs)?;
    work.pass_gate()?;
    Ok(Some(candidate))
}
