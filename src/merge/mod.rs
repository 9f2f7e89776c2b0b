//! Lands what was validated, after proving the very tree that would land.

mod candidate;
mod commit;
mod land;
mod proof;

use schemars::JsonSchema;
use serde::Serialize;

use self::candidate::Candidate;
use crate::agent::Choice;
use crate::checklist::{Validation, Validations, pin};
use crate::model::{Code, CommitId, Ctx, Error, Exit, Result, text};
use crate::plan::Plan;
use crate::review::{self, ReviewReport};
use crate::select::{self, Purpose};
use crate::workspace::worktree::PlanCheckout;
use crate::workspace::{CheckResult, Repo, Side, Snapshot};
use crate::{gate, validate};

/// What to do with validated work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Way {
    Local,
    Pr,
    Review,
    Keep,
}

/// What `alfred merge` is asked to do.
#[derive(Default)]
pub struct Options {
    pub way: Option<Way>,
    pub in_place: bool,
    /// For the commit of what is not committed yet.
    pub message: Option<String>,
    pub resolve: Option<Side>,
    /// `None` leaves the reviewer out.
    pub reviewer: Option<Choice>,
}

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
    /// The proof.
    pub runs: Vec<CheckResult>,
    pub review: Option<ReviewReport>,
}

impl MergeReport {
    /// The exit code, which only a review can make a failure.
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
    /// The plans' own worktree, if that is where the branch is.
    checkout: Option<PlanCheckout>,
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
    let work = Work::gather(repo, ctx, select::plans(repo, ctx, typed, Purpose::Land)?, options)?;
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
    if matches!(report.way, Way::Local | Way::Pr) {
        land_through_hooks(work, &mut report)?;
    }
    Ok(report)
}

/// A commit hook may reformat the work. That is then validated again, and gets one more try; so do
/// the results which that validation writes.
fn land_through_hooks(mut work: Work, report: &mut MergeReport) -> Result<()> {
    let (mut may_revalidate, mut may_retry) = (true, true);
    loop {
        let plan_texts = work.plan_texts()?;
        let landed = match report.way {
            Way::Pr => land::pull_request(&work, report),
            _ => land::local(&work, report),
        };
        let refusal = match landed {
            Err(error) if error.code == Code::CommitRefused => error,
            Ok(()) if report.way == Way::Local => return land::tidy_up(work),
            other => return other,
        };
        if may_revalidate && Snapshot::take(work.repo)?.fingerprint != work.snapshot.fingerprint {
            work.revalidate()?;
            may_revalidate = false;
        } else if may_retry && work.plan_texts()? != plan_texts {
            may_retry = false;
        } else {
            return Err(refusal);
        }
        let plans = work.plans.iter().map(|plan| plan.at.clone()).collect();
        work = Work::gather(work.repo, work.ctx, plans, work.options)?;
    }
}

/// Only a review that passed leads on to another way.
fn way_after(ctx: &Ctx, review: &ReviewReport) -> Option<Way> {
    if review.exit() != Exit::Passed {
        return None;
    }
    for finding in &review.feedback {
        ctx.note(finding.to_string());
    }
    ctx.choose(&format!("Reviewed {}. What now?", review.summary), &[WAYS[0], WAYS[1], WAYS[3]])
}

impl<'a> Work<'a> {
    fn gather(
        repo: &'a Repo,
        ctx: &'a Ctx,
        plans: Vec<crate::plan::PlanRef>,
        options: &'a Options,
    ) -> Result<Self> {
        let (branch, base, snapshot) =
            (repo.require_branch()?, repo.base_branch()?, Snapshot::take(repo)?);
        let checkout = PlanCheckout::of(repo)?;
        let plans = plans.iter().map(Plan::load).collect::<Result<_>>()?;
        let mut work = Self {
            repo,
            ctx,
            options,
            plans,
            validations: Vec::new(),
            snapshot,
            branch,
            base,
            checkout,
        };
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
        if let Some(validation) = held.find(&contract, &self.snapshot.fingerprint)
            && self.is_all_seen_by(validation)?
        {
            return Ok(validation.clone());
        }
        let why = if held.0.iter().all(|held| held.revoked) {
            "has no validation that holds"
        } else {
            "was validated, but not with this tree, contract and base"
        };
        Err(Error::new(Code::NotValidated, format!("{} {why}", plan.name))
            .hint(format!("alfred validate {}", plan.at.arg())))
    }

    /// A validation from a later `--base` has reviewed only the end of what would land.
    fn is_all_seen_by(&self, validation: &Validation) -> Result<bool> {
        match &validation.base {
            Some(began) if self.branch != self.base => {
                self.repo.git.is_ancestor(began, &self.repo.fork_point(&self.base)?)
            }
            _ => Ok(true),
        }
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
        let plan = match &self.plans[..] {
            [only] => Some(only.clone()),
            _ => None,
        };
        review::review(
            self.repo,
            self.ctx,
            &review::Options {
                plan,
                reviewer: self
                    .options
                    .reviewer
                    .as_ref()
                    .and_then(|it| it.agent(&self.repo.config.reviewer)),
                ..Default::default()
            },
        )
    }

    /// The plans' own files as they are on disk now.
    fn plan_texts(&self) -> Result<Vec<Option<String>>> {
        let paths =
            self.plans.iter().flat_map(|plan| [plan.at.plan_file(), plan.at.checklist_file()]);
        paths
            .map(|path| crate::sys::files::read_exact(&path, 4 * crate::plan::SIZE_LIMIT))
            .collect()
    }

    /// For a tree that a commit hook has changed.
    fn revalidate(&self) -> Result<()> {
        self.ctx.note("a commit hook changed the files, so they are validated again");
        let options = validate::Options {
            reviewer: self.options.reviewer.clone(),
            carry_review: true,
            ..Default::default()
        };
        for plan in &self.plans {
            let verdict =
                validate::validate(self.repo, self.ctx, &Plan::load(&plan.at)?, &options)?;
            if verdict.exit() != Exit::Passed {
                let found: Vec<String> = verdict.findings.iter().map(ToString::to_string).collect();
                let message = format!(
                    "a commit hook changed the files, and {} is not validated with them:\n{}",
                    plan.name,
                    text::indent(&found.join("\n"), "  ")
                );
                return Err(Error::new(Code::CommitRefused, message)
                    .hint("nothing has landed, and the work is still in your tree"));
            }
        }
        Ok(())
    }

    /// The command that brings the base into the branch, from wherever the user is.
    fn merge_command(&self) -> String {
        self.repo.git_command(&format!("merge {}", text::shell_word(&self.base)))
    }

    fn title(&self) -> String {
        self.plans.iter().map(|plan| plan.header.title.as_str()).collect::<Vec<_>>().join("; ")
    }

    /// The candidate, proved against the base's tip as it is now.
    fn proved(&self, base_tip: &CommitId, report: &mut MergeReport) -> Result<Option<Candidate>> {
        let Some(candidate) = Candidate::build(self, base_tip)? else { return Ok(None) };
        candidate::name_what_is_swept_in(self, &candidate)?;
        proof::scan_for_secrets(self, &candidate)?;
        report.runs = proof::prove(self, &candidate)?;
        self.pass_gate()?;
        Ok(Some(candidate))
    }
}
