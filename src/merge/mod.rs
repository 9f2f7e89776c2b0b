//! Lands what was validated, after proving the very tree that would land.

mod candidate;
mod land;
mod proof;

use schemars::JsonSchema;
use serde::Serialize;

use self::candidate::Candidate;
use crate::agent::Agent;
use crate::checklist::{self, Validation, Validations, pin};
use crate::model::{Code, Ctx, Error, Exit, Result};
use crate::plan::Plan;
use crate::review::{self, ReviewReport};
use crate::workspace::{Repo, Run, Side, Snapshot};
use crate::{gate, validate};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Way {
    Local,
    Pr,
    Review,
    Keep,
}

#[derive(Default)]
pub struct Options {
    pub way: Option<Way>,
    pub in_place: bool,
    /// For the commit of what is not committed yet.
    pub message: Option<String>,
    pub resolve: Option<Side>,
    pub reviewer: Option<Agent>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct MergeReport {
    pub way: Way,
    pub plans: Vec<String>,
    pub branch: String,
    pub base: String,
    /// What landed or was pushed; null when nothing did.
    pub commit: Option<String>,
    pub pull_request: Option<String>,
    /// The proof.
    pub runs: Vec<Run>,
    pub review: Option<ReviewReport>,
}

impl MergeReport {
    pub fn exit(&self) -> Exit {
        self.review.as_ref().map_or(Exit::Passed, ReviewReport::exit)
    }
}

/// The validated work of one branch.
struct Work<'a> {
    repo: &'a Repo,
    ctx: &'a Ctx,
    options: &'a Options,
    plans: Vec<Plan>,
    validations: Vec<Validation>,
    snapshot: Snapshot,
    branch: String,
    base: String,
}

const WAYS: [(&str, Way); 4] = [
    ("merge into the base branch here (--local)", Way::Local),
    ("push, and open a pull request (--pr)", Way::Pr),
    ("review it first (--review)", Way::Review),
    ("keep the branch as it is (--keep)", Way::Keep),
];

pub fn merge(
    repo: &Repo,
    ctx: &Ctx,
    typed: Option<&str>,
    options: &Options,
) -> Result<MergeReport> {
    let work = Work::gather(repo, ctx, typed, options)?;
    let asked = options
        .way
        .or_else(|| ctx.choose(&format!("{} is validated. What now?", work.title()), &WAYS));
    ctx.check()?;
    let way = asked.ok_or_else(|| {
        Error::new(Code::Usage, "merge needs to know which way")
            .hint("pass --local, --pr, --review or --keep")
    })?;
    let plans = work.plans.iter().map(|plan| plan.name.clone()).collect();
    let mut report = MergeReport {
        way,
        plans,
        branch: work.branch.clone(),
        base: work.base.clone(),
        commit: None,
        pull_request: None,
        runs: Vec::new(),
        review: None,
    };
    if way == Way::Review {
        let review = work.review()?;
        report.way = way_after(ctx, &review).unwrap_or(way);
        report.review = Some(review);
    }
    match report.way {
        Way::Local => land::local(&work, &mut report)?,
        Way::Pr => land::pull_request(&work, &mut report)?,
        Way::Review | Way::Keep => {}
    }
    Ok(report)
}

/// Only a review that passed leads on to another way.
fn way_after(ctx: &Ctx, review: &ReviewReport) -> Option<Way> {
    if review.exit() != Exit::Passed {
        return None;
    }
    review.feedback.iter().for_each(|finding| ctx.note(finding.to_string()));
    ctx.choose(&format!("Reviewed {}. What now?", review.summary), &[WAYS[0], WAYS[1], WAYS[3]])
}

/// Whatever is named, every plan with work on the branch lands, so every one must hold.
fn plans_to_land(
    repo: &Repo,
    ctx: &Ctx,
    typed: Option<&str>,
    is_on_base: bool,
) -> Result<Vec<Plan>> {
    let mut meant = validate::plans_meant(repo, ctx, typed)?;
    if typed.is_some() && !is_on_base {
        meant.extend(
            checklist::worked_on(repo)?
                .into_iter()
                .filter(|at| !meant.contains(at))
                .collect::<Vec<_>>(),
        );
    }
    meant.iter().map(Plan::load).collect()
}

impl<'a> Work<'a> {
    fn gather(
        repo: &'a Repo,
        ctx: &'a Ctx,
        typed: Option<&str>,
        options: &'a Options,
    ) -> Result<Self> {
        let (branch, base, snapshot) =
            (repo.require_branch()?, repo.base_branch()?, Snapshot::take(repo)?);
        let plans = plans_to_land(repo, ctx, typed, branch == base)?;
        let mut work =
            Self { repo, ctx, options, plans, validations: Vec::new(), snapshot, branch, base };
        if options.way != Some(Way::Keep) {
            work.pass_gate()?;
        }
        work.validations =
            work.plans.iter().map(|plan| work.validation_of(plan)).collect::<Result<_>>()?;
        Ok(work)
    }

    fn validation_of(&self, plan: &Plan) -> Result<Validation> {
        let contract = pin::require_held(self.repo, plan)?.hash();
        let held: Validations = self.repo.store.read(&plan.at.key)?;
        held.find(&contract, &self.snapshot.fingerprint)
            .filter(|held| self.is_all_seen_by(held))
            .cloned()
            .ok_or_else(|| {
                let why = if held.0.iter().all(|held| held.revoked) {
                    "has no validation that holds"
                } else {
                    "was validated, but not with this tree, contract and base"
                };
                Error::new(Code::NotValidated, format!("{} {why}", plan.name))
                    .hint(format!("alfred validate {}", plan.at.arg()))
            })
    }

    /// A validation from a later `--base` has reviewed only the end of what would land.
    fn is_all_seen_by(&self, validation: &Validation) -> bool {
        let fork = self.repo.fork_point(&self.base).ok().filter(|_| self.branch != self.base);
        validation
            .base
            .as_ref()
            .zip(fork)
            .is_none_or(|(base, fork)| self.repo.git.is_ancestor(base, &fork))
    }

    /// Hears Slack out first: a cancel may be waiting there.
    fn pass_gate(&self) -> Result<()> {
        let heard = gate::discover(self.repo, self.ctx).and_then(|()| {
            self.plans.iter().try_for_each(|plan| gate::poll(self.repo, self.ctx, &plan.at))
        });
        self.plans.iter().try_for_each(|plan| gate::require(self.repo, plan))?;
        heard.map_err(|error| match error.code {
            Code::Remote => Error::new(
                Code::Approval,
                format!("nothing lands while a cancel could go unheard: {error}"),
            )
            .hint("try again when Slack answers"),
            _ => error,
        })
    }

    fn review(&self) -> Result<ReviewReport> {
        let plan = self.plans.first().filter(|_| self.plans.len() == 1).cloned();
        review::review(
            self.repo,
            self.ctx,
            &review::Options {
                plan,
                reviewer: self.options.reviewer.clone(),
                ..Default::default()
            },
        )
    }

    fn title(&self) -> String {
        self.plans.iter().map(|plan| plan.header.title.as_str()).collect::<Vec<_>>().join("; ")
    }

    /// The candidate, proved against the base's tip as it is now.
    fn proved(&self, base_tip: &str, report: &mut MergeReport) -> Result<Option<Candidate>> {
        let Some(candidate) = Candidate::build(self, base_tip)? else { return Ok(None) };
        proof::scan_for_secrets(self, &candidate)?;
        report.runs = proof::prove(self, &candidate)?;
        self.pass_gate()?;
        Ok(Some(candidate))
    }
}
