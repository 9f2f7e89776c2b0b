//! Validation: finds the policy and the change, has them judged, and records the verdict. It reads
//! no receipt, and runs everything afresh unless it only goes on after an attestation.

mod awaiting;
mod changed;
mod conditions;
mod context;
mod experiments;
mod judge;
pub mod prove;
mod record;
mod reviews;
mod spec;
pub mod tester;
pub mod try_files;
mod verdict;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

pub use changed::validate_changed;
pub use verdict::{Stage, StageName, StageReport, StageStatus, Verdict};

use self::awaiting::Awaiting;
use self::context::{Context, Journal, Reviewer};
use self::record::Judged;
use self::tester::Tested;
use crate::agent::{Agent, Allowance, Choice};
use crate::check::Check;
use crate::checklist::{self, Attestations, Validations, pin};
use crate::judge::challenge::Challenger;
use crate::judge::{Acceptance, Flags, Terms};
use crate::model::{Code, CommitId, Ctx, Error, Event, Exit, Finding, Result, Rule, text};
use crate::plan::results::Attestation;
use crate::plan::{Contract, Plan, PlanRef, Status};
use crate::policy::{self, BaseSettings, Policy};
use crate::report::{About, Ending, Recorder, RunState};
use crate::sides::{NewSide, Work};
use crate::workspace::{Change, CheckResult, Repo, Snapshot};

/// How to validate.
#[derive(Clone, Default)]
pub struct Options {
    pub base: Option<String>,
    /// Write nothing, and make do with what a fresh clone knows.
    pub check: bool,
    /// Need evidence, whatever the kind.
    pub prove: bool,
    /// Without a plan, or with `check`: a person has looked at whatever would wait for one.
    pub accept: Option<Acceptance>,
    /// The plan is a branch's own, whatever this clone has pinned.
    pub is_pull_request: bool,
    /// `None` leaves the reviewer out.
    pub reviewer: Option<Choice>,
    /// Do not ask the reviewer again about edits that it has accepted.
    pub carry_review: bool,
    /// The checks of earlier plans in a batch, which must still pass.
    pub also: Vec<Check>,
    /// What the tester and the challenger may spend.
    pub allowance: Arc<Allowance>,
    /// What the independent tests have shown of this tree, where the caller has run them.
    pub tested: Option<Tested>,
}

/// The verdict on one plan.
#[derive(Debug, Serialize, JsonSchema)]
pub struct PlanVerdict {
    pub plan: String,
    #[serde(skip)]
    pub at: PlanRef,
    #[serde(flatten)]
    pub verdict: Verdict,
}

/// The result of `alfred validate`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ValidateReport {
    /// Of all plans together.
    #[serde(flatten)]
    pub verdict: Verdict,
    pub plans: Vec<PlanVerdict>,
}

impl ValidateReport {
    fn of(plans: Vec<PlanVerdict>) -> Self {
        Self { verdict: Verdict::of_all(plans.iter().map(|plan| &plan.verdict)), plans }
    }
}

/// Validates each of these plans.
pub fn validate_all(
    repo: &Repo,
    ctx: &Ctx,
    plans: &[PlanRef],
    options: &Options,
) -> Result<ValidateReport> {
    let mut verdicts = Vec::new();
    for at in plans {
        let verdict = validate(repo, ctx, &Plan::load(at)?, options)?;
        verdicts.push(PlanVerdict { plan: at.name.clone(), at: at.clone(), verdict });
    }
    Ok(ValidateReport::of(verdicts))
}

/// Refuses a plan that is still a draft, or closed.
pub fn require_ready(plan: &Plan) -> Result<()> {
    let refuse = |why: String| Error::new(Code::BadPlan, format!("{} {why}", plan.name));
    match &plan.header.status {
        Status::Planning => Err(refuse("is still being planned".into())
            .hint(format!("alfred plan ready {}", plan.at.arg()))),
        Status::Closed(word) => {
            Err(refuse(format!("is closed: its status is {word}")).hint("alfred plan list"))
        }
        _ => Ok(()),
    }
}

/// Judges the work on one plan and, unless `check` is set, records the verdict.
pub fn validate(repo: &Repo, ctx: &Ctx, plan: &Plan, options: &Options) -> Result<Verdict> {
    require_ready(plan)?;
    if options.check || ctx.is_observed() {
        return judge_plan(repo, ctx, plan, options);
    }
    let recorder = Recorder::of_one(&repo.store, &plan.at.key, About::plan(plan), repo);
    let verdict = judge_plan(repo, &recorder.observe(ctx), plan, options);
    let exit = verdict.as_ref().map_or_else(|error| error.exit, Verdict::exit);
    recorder.end(&plan.at.key, Ending::new(repo, RunState::of(exit, true), verdict.as_ref().err()));
    verdict
}

/// Runs the tester's tests, and writes those that join the work into the checkout.
fn test_independently(repo: &Repo, ctx: &Ctx, plan: &Plan, options: &Options) -> Result<Tested> {
    let tested = tester::consult(repo, ctx, plan, options)?;
    if !tested.missing.is_empty() {
        tested.write_into(repo)?;
        let names = text::listed(tested.missing.keys());
        ctx.note(format!("wrote {names}: independent tests that the work has made pass"));
    }
    Ok(tested)
}

fn judge_plan(repo: &Repo, ctx: &Ctx, plan: &Plan, options: &Options) -> Result<Verdict> {
    let unprovable = spec::of_plan(repo, plan);
    if !options.check && unprovable.is_empty() && pin::current(repo, &plan.at)?.is_none() {
        checklist::init_from_plan(repo, plan, false)?;
    }
    let contract = pin::contract_of(repo, plan)?;
    let mut terms = spec::of_pin(repo, plan, &contract)?;
    terms.findings.extend(unprovable);

    // The pin guards the settings, but in CI there is none, and the base's take its place.
    let mut ruled = BaseSettings { repo: repo.clone(), loosened: None };
    let base = match base_of(repo, plan, options) {
        Err(error)
            if error.code == Code::NoBase
                && options.check
                && (options.base.is_none() || repo.is_shallow()) =>
        {
            Err(error)
        }
        found => Ok(found?),
    };
    if options.check
        && let Ok(base) = &base
    {
        ruled = BaseSettings::at(repo, base.as_ref())?;
    }
    let mut tested = options.tested.clone();
    if tested.is_none() && !options.check && !terms.findings.iter().any(Finding::blocks) {
        tested = Some(test_independently(repo, ctx, plan, options)?);
    }
    ctx.emit(Event::JudgementStarted);
    let snapshot = Snapshot::take(&ruled.repo)?;
    let known = match base {
        Ok(base) => Ok(Change::since(&ruled.repo, base, &snapshot, Some(&plan.at.key))?
            .frozen(&ruled.repo, &snapshot)?),
        Err(why) => Err(why),
    };
    let change = known.as_ref().ok();

    // A fresh clone has not heard who closed what.
    if pin::current(repo, &plan.at)?.is_some_and(|pin| !options.check || !pin.already_done) {
        terms.findings.extend(spec::of_rework(repo, plan, &snapshot)?);
    }
    let mut policy = Policy::of_plan(&ruled.repo, plan)?.with_checks(&options.also);
    policy.demands_evidence = options.prove;
    policy.attestations = attestations(repo, plan, options)?;
    policy.accepted_by = options.accept.as_ref().map(|it| it.person(repo)).transpose()?;
    if let Some(change) = change {
        policy.new_waivers = new_waivers(repo, plan, change.base.as_ref(), options)?;
    }
    if let Some(change) = change.filter(|_| options.check) {
        let work = Work { repo: &ruled.repo, change, files: NewSide::Checkout(&snapshot) };
        tested = Some(Tested::as_recorded(work, plan, &policy)?);
    }
    let tested = &tested.unwrap_or_default();
    terms.findings.extend(policy.apply(ruled.loosened));
    let keep_receipts = |results: &[CheckResult]| checklist::record(repo, &plan.at, results);
    let journal = Journal { log_key: &plan.at.key, on_results: &keep_receipts };
    let mut context = Context {
        repo: &ruled.repo,
        ctx,
        policy: &policy,
        snapshot: &snapshot,
        tested,
        reviewer: reviewer(&policy, options),
        challenger: challenger(&policy, options),
        journal: (!options.check).then_some(journal),
        facts: None,
    };
    if options.carry_review && is_reviewed_already(repo, plan, change)? {
        context.reviewer = Reviewer::AcceptedEarlier;
    }
    let mut verdict = match change {
        Some(change) if !options.check && !terms.findings.iter().any(Finding::blocks) => {
            judge_or_go_on(context, plan, terms, change)?
        }
        _ => judge::judge(&context, terms, known.as_ref())?,
    };

    // A check may have edited the plan, and a person may have saved it meanwhile.
    let plan = &Plan::load(&plan.at)?;
    verdict.add(StageName::Spec, edited_meanwhile(repo, plan, &contract)?);
    verdict.next = next_command(repo, options, plan, &verdict)?;
    if !options.check {
        Judged { plan, contract: &contract, policy: &policy, change, tested, verdict: &verdict }
            .record(repo, ctx)?;
    }
    let failed = verdict.findings.iter().find(|finding| finding.blocks());
    let outcome = failed.and_then(|finding| finding.issue.lines().next()).unwrap_or_default();
    ctx.emit(Event::JudgementFinished {
        exit_code: verdict.exit().code(),
        outcome: outcome.into(),
    });
    Ok(verdict)
}

/// Judges, and does not repeat what a validation that only waited for a person has done.
fn judge_or_go_on(
    mut context: Context,
    plan: &Plan,
    terms: StageReport,
    change: &Change,
) -> Result<Verdict> {
    let Context { repo, ctx, policy, tested, .. } = context;
    let reviewer = match &context.reviewer {
        Reviewer::Agent(agent) => Some(agent.full_name()),
        _ => None,
    };
    let awaiting = Awaiting::open(repo, (plan, policy), change, tested, reviewer)?;
    let verdict = if let Some(verdict) = awaiting.completed() {
        ctx.note("nothing has changed since the last validation, so its results stand");
        judge::tell_the_stop_hook(&context, change, &verdict);
        verdict
    } else {
        context.facts = Some(awaiting.facts());
        if awaiting.is_reviewed() {
            context.reviewer = Reviewer::AcceptedEarlier;
        }
        judge::judge(&context, terms, Ok(change))?
    };
    awaiting.close(&verdict).map(|()| verdict)
}

/// The waivers that a plan's branch brings. None where the work was pinned with them.
fn new_waivers(
    repo: &Repo,
    plan: &Plan,
    base: Option<&CommitId>,
    options: &Options,
) -> Result<Vec<String>> {
    let is_pinned = pin::current(repo, &plan.at)?.is_some_and(|pin| !pin.already_done);
    if options.is_pull_request || (options.check && !is_pinned) {
        return policy::waivers_since(repo, plan, base);
    }
    Ok(Vec::new())
}

/// Validates a change without a plan, and writes nothing.
pub fn validate_unplanned(terms: &Terms, ctx: &Ctx, options: &Options) -> Result<Verdict> {
    let Terms { repo, policy, base, loosened } = terms;
    let snapshot = &Snapshot::take(repo)?;
    let change = Change::since(repo, base.clone(), snapshot, None)?.frozen(repo, snapshot)?;
    let (reviewer, tested) = (reviewer(policy, options), &Tested::default());
    let challenger = challenger(policy, options);
    let context = Context {
        repo,
        ctx,
        policy,
        snapshot,
        tested,
        reviewer,
        challenger,
        journal: None,
        facts: None,
    };
    judge::judge(&context, policy.apply(loosened.clone()).into(), Ok(&change))
}

/// For a small change: no plan, and nothing written.
pub fn validate_commands(
    repo: &Repo,
    ctx: &Ctx,
    commands: &[String],
    options: &Options,
) -> Result<ValidateReport> {
    let flags = Flags {
        verify: commands,
        base: options.base.as_deref(),
        accept: options.accept.as_ref(),
        ..Flags::default()
    };
    let mut terms = Terms::unplanned(repo, ctx, flags)?;
    terms.policy.demands_evidence = options.prove;
    let mut verdict = validate_unplanned(&terms, ctx, options)?;
    if verdict.exit() == Exit::Passed && !options.check && options.base.is_none() {
        let flags = commands.iter().map(|it| format!(" --verify {}", text::shell_word(it)));
        verdict.next = Some(format!("alfred merge{}", flags.collect::<String>()));
    }
    Ok(ValidateReport { verdict, plans: Vec::new() })
}

fn reviewer(policy: &Policy, options: &Options) -> Reviewer {
    let agent =
        options.reviewer.as_ref().and_then(|choice| choice.agent(&policy.settings.reviewer));
    agent.map_or(Reviewer::Nobody, Reviewer::Agent)
}

/// `--check` runs where no agent may be at hand, so it starts only one that is required.
fn challenger(policy: &Policy, options: &Options) -> Option<Challenger> {
    let settings = &policy.settings.challenger;
    let agent = Agent::choose(settings, None, &options.allowance);
    let is_wanted = settings.required || (agent.is_some() && !options.check);
    is_wanted.then_some(Challenger { agent, is_demanded: false })
}

fn is_reviewed_already(repo: &Repo, plan: &Plan, change: Option<&Change>) -> Result<bool> {
    let Validations(earlier) = repo.store.read(&plan.at.key)?;
    let (Some(last), Some(change)) = (earlier.last(), change) else { return Ok(false) };
    Ok(last.independent_review && !last.revoked && last.change == change.digest())
}

/// The commit that a plan's work began at; `None` when that was before the first.
pub fn base_of(repo: &Repo, plan: &Plan, options: &Options) -> Result<Option<CommitId>> {
    if options.base.is_some() {
        return repo.base(options.base.as_deref(), None);
    }
    let (pin, head) = (pin::current(repo, &plan.at)?, repo.git.commit("HEAD")?);
    let base = match &pin {
        Some(pin) if pin.base.is_none() && repo.is_base_branch(&pin::branch_key(repo)?)? => None,
        Some(pin) => repo.base(None, pin.base.as_ref())?,
        None if options.check && head.is_some() => Some(policy::base_of_pull_request(repo, None)?),
        None => repo.base(None, None)?,
    };
    if base != head || Snapshot::take(repo)?.edits().next().is_some() {
        return Ok(base);
    }
    // HEAD is on the base branch and nothing is uncommitted, so the work may be on it too.
    let earlier = repo.store.read::<Validations>(&plan.at.key)?.0.pop().and_then(|held| held.base);
    match earlier {
        Some(began) if repo.git.is_ancestor(&began, "HEAD")? => Ok(Some(began)),
        _ if options.check && pin.is_none() => Err(Error::new(
            Code::NoBase,
            "HEAD is on the base branch, and this clone does not know where the work began",
        )
        .hint("name it with --base")),
        _ => Ok(base),
    }
}

/// What people have vouched for in this plan's work.
pub fn attestations(repo: &Repo, plan: &Plan, options: &Options) -> Result<Vec<Attestation>> {
    // In a plan that this clone has worked on, anyone could have typed those lines.
    let came_done = pin::current(repo, &plan.at)?.is_some_and(|pin| pin.already_done);
    let mut given =
        if options.check || came_done { plan.recorded_attestations() } else { Vec::new() };
    given.extend(repo.store.read::<Attestations>(&plan.at.key)?.given);
    Ok(given)
}

fn edited_meanwhile(repo: &Repo, plan: &Plan, judged: &Contract) -> Result<Vec<Finding>> {
    let difference = pin::contract_of(repo, plan)?.since(judged);
    if difference.is_empty() {
        return Ok(Vec::new());
    }
    let issue = format!("the contract changed during the validation:\n{difference}");
    let finding = Finding::new(Rule::ContractChanged, issue).in_file(&plan.path);
    Ok(vec![finding.suggest("undo that, and validate again")])
}

fn next_command(
    repo: &Repo,
    options: &Options,
    plan: &Plan,
    verdict: &Verdict,
) -> Result<Option<String>> {
    let arg = plan.at.arg();
    let has = |rule: Rule| verdict.findings.iter().any(|finding| finding.rule == rule);
    if has(Rule::ContractChanged)
        && let Err(Error { next: Some(next), .. }) = pin::require_held(repo, plan)
    {
        return Ok(Some(next));
    }
    // In a run, which hands in `tested`, the agent has had its turn.
    let has_agent = repo.config.agent.is_set() && !options.check && options.tested.is_none();
    Ok(match verdict.exit() {
        Exit::Passed if options.check => None,
        Exit::Passed => Some(crate::gate::merge_command(repo, &plan.at)?),
        Exit::Person if verdict.waiting().any(|item| item.id == crate::judge::WAIVERS) => {
            let base = options.base.iter().map(|it| format!(" --base {}", text::shell_word(it)));
            Some(format!("alfred validate {arg} --check --accept{}", String::from_iter(base)))
        }
        Exit::Person => {
            let first = verdict.waiting().next();
            first.map(|item| format!("alfred checklist attest {arg} {} --note TEXT", item.id))
        }
        _ if options.prove => Some(format!("alfred validate {arg} --prove")),
        _ if has(Rule::Reopened) || (has_agent && verdict.is_repairable()) => {
            Some(format!("alfred dev {arg}"))
        }
        _ => Some(format!("alfred validate {arg}")),
    })
}
