//! The validated work of one branch, with or without plans.

use super::options::{Options, Way};
use super::unplanned;
use crate::checklist::{Validation, Validations, pin};
use crate::model::{Code, Ctx, Error, Exit, Finding, PlanKey, Result, text};
use crate::plan::{Plan, PlanRef, Status};
use crate::policy::Policy;
use crate::review::{self, ReviewReport};
use crate::workspace::worktree::PlanCheckout;
use crate::workspace::{CommitType, Message, Repo, Snapshot};
use crate::{gate, validate};

/// What is to land.
pub struct Work<'a> {
    pub repo: &'a Repo,
    pub ctx: &'a Ctx,
    pub options: &'a Options,
    pub plans: Vec<Plan>,
    /// One of each for each plan, or for a change without any.
    pub validations: Vec<Validation>,
    pub policies: Vec<Policy>,
    pub title: String,
    /// Nobody has said what the change is, so its title only names its files.
    is_title_made_up: bool,
    pub snapshot: Snapshot,
    pub branch: String,
    pub base: String,
    /// The plans' own worktree, if that is where the branch is.
    pub checkout: Option<PlanCheckout>,
}

impl<'a> Work<'a> {
    /// The work on these plans, each of which must be validated. Without any, the change is
    /// validated now.
    pub fn gather(
        repo: &'a Repo,
        ctx: &'a Ctx,
        plans: &[PlanRef],
        options: &'a Options,
    ) -> Result<Self> {
        let mut work = Self {
            repo,
            ctx,
            options,
            branch: repo.require_branch()?,
            base: repo.base_branch()?,
            snapshot: Snapshot::take(repo)?,
            checkout: PlanCheckout::of(repo)?,
            plans: plans.iter().map(Plan::load).collect::<Result<_>>()?,
            validations: Vec::new(),
            policies: Vec::new(),
            title: String::new(),
            is_title_made_up: false,
        };
        repo.require_no_neighbours_work()?;
        if plans.is_empty() {
            let unplanned::Validated { policy, validation } =
                unplanned::validate(repo, ctx, options)?;
            let title = unplanned::title(repo, options)?;
            work.is_title_made_up = title.is_none();
            work.title = title.unwrap_or_else(|| unplanned::title_of_edits(&work.snapshot));
            (work.policies, work.validations) = (vec![policy], vec![validation]);

            return Ok(work);
        }
        let titles: Vec<&str> = work.plans.iter().map(|plan| plan.header.title.as_str()).collect();
        work.title = titles.join("; ");
        if options.way != Some(Way::Keep) {
            work.pass_gate()?;
        }
        work.validations =
            work.plans.iter().map(|plan| work.validation_of(plan)).collect::<Result<_>>()?;
        work.policies =
            work.plans.iter().map(|plan| Policy::of_plan(repo, plan)).collect::<Result<_>>()?;
        Ok(work)
    }

    /// The same work as it stands now.
    pub fn again(&self) -> Result<Self> {
        let plans: Vec<PlanRef> = self.plans.iter().map(|plan| plan.at.clone()).collect();
        Self::gather(self.repo, self.ctx, &plans, self.options)
    }

    fn validation_of(&self, plan: &Plan) -> Result<Validation> {
        if let Status::Closed(word) = &plan.header.status {
            let message = format!("{} is {word}, and its work would land too", plan.name);
            return Err(Error::new(Code::NotValidated, message)
                .hint("take its commits off this branch, or set its status to in-progress"));
        }
        let contract = pin::require_held(self.repo, plan)?.hash();
        let held: Validations = self.repo.store.read(&plan.at.key)?;
        if let Some(validation) = held.find(plan, &contract, &self.snapshot.fingerprint)
            && self.is_all_seen_by(validation)?
        {
            return Ok(validation.clone());
        }
        let why = if held.0.iter().all(|held| held.revoked) {
            "has no validation that holds"
        } else {
            "was validated, but not with this tree, contract and base: its files, its plan or its starting point have changed since"
        };
        let error = Error::new(Code::NotValidated, format!("{} {why}", plan.name))
            .hint(format!("alfred validate {}", plan.at.arg()));
        Err(match pin::current(self.repo, &plan.at)? {
            Some(_) => error,
            None => {
                error.hint("or, if this change is no work on that plan: alfred merge --verify CMD")
            }
        })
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
    pub fn pass_gate(&self) -> Result<()> {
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

    pub fn review(&self) -> Result<ReviewReport> {
        let reviewer = self.options.reviewer.as_ref();
        let options = review::Options {
            plan: self.only_plan().cloned(),
            reviewer: reviewer.and_then(|it| it.agent(&self.repo.config.reviewer)),
            ..Default::default()
        };
        review::review(self.repo, self.ctx, &options)
    }

    fn only_plan(&self) -> Option<&Plan> {
        self.plans.first().filter(|_| self.plans.len() == 1)
    }

    /// What its logs are kept under.
    pub fn key(&self) -> Option<&PlanKey> {
        self.plans.first().map(|plan| &plan.at.key)
    }

    /// The plans' own files as they are on disk now.
    pub fn plan_texts(&self) -> Result<Vec<Option<String>>> {
        let paths =
            self.plans.iter().flat_map(|plan| [plan.at.plan_file(), plan.at.checklist_file()]);
        paths
            .map(|path| crate::sys::files::read_exact(&path, 4 * crate::plan::SIZE_LIMIT))
            .collect()
    }

    /// For a tree that has changed under the merge. Gives the first plan that fails, and why.
    pub fn revalidate(&self) -> Result<Option<(&Plan, String)>> {
        let options = validate::Options {
            reviewer: self.options.reviewer.clone(),
            carry_review: true,
            ..Default::default()
        };
        for plan in &self.plans {
            let verdict =
                validate::validate(self.repo, self.ctx, &Plan::load(&plan.at)?, &options)?;
            if verdict.exit() != Exit::Passed {
                return Ok(Some((plan, listed(&verdict.findings))));
            }
        }
        Ok(None)
    }

    /// The message of a commit that holds the work.
    pub fn message(&self) -> Message<'_> {
        let given = self.options.message.clone();
        Message {
            kind: CommitType::of(self.policies.iter().filter_map(|policy| policy.kind).min()),
            is_verbatim: given.is_some() || (self.plans.is_empty() && !self.is_title_made_up),
            title: given.unwrap_or_else(|| self.title.clone()),
            // One commit for several plans belongs to each of them, so it names none.
            plan: self.only_plan().map(|plan| &plan.at.key),
            ..Message::default()
        }
    }
}

/// Findings, as lines under an error's first.
pub fn listed(findings: &[Finding]) -> String {
    let lines: Vec<String> = findings.iter().map(Finding::to_string).collect();
    text::indent(&lines.join("\n"), "  ")
}

/// What an error calls the work that a policy is for.
pub fn name_of(policy: &Policy) -> &str {
    policy.plan.as_ref().map_or("this change", |plan| &plan.name)
}
