//! `alfred prove`: the judge's verdict alone, on any change. It writes nothing in the repository; what
//! `alfred report` needs is kept beside the worktrees.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::{Agent, Allowance};
use crate::checklist::{Manual, require_person};
use crate::judge::challenge::Challenger;
use crate::judge::{self, Acceptance, Case, Flags, Judged, Terms};
use crate::model::{Code, CommitId, Ctx, Error, Event, Exit, Finding, Fingerprint, Kind, Result};
use crate::plan::Plan;
use crate::policy::Policy;
use crate::proof::Proof;
use crate::report::{About, Ending, IndependentTest, Judgement, Recorder, RunState, TreeVerdict};
use crate::select::{self, Located, Purpose};
use crate::sides::{NewSide, Work};
use crate::validate::{self, tester};
use crate::workspace::{Change, Repo, Snapshot, worktree};

/// What `alfred prove` is asked to do.
#[derive(Default)]
pub struct Options {
    pub plan: Option<String>,
    /// The test commands, for a change without a plan.
    pub verify: Vec<String>,
    pub kind: Option<Kind>,
    pub base: Option<String>,
    /// A person has looked at whatever would wait for one.
    pub accept: Option<Acceptance>,
    /// Have a challenger look at it: this preset or command, or with `None` the configured one.
    pub challenge: Option<Option<String>>,
    /// Do not ask `[tester]` about the intent.
    pub no_tester: bool,
    /// What the challenger and the tester may spend.
    pub allowance: Arc<Allowance>,
    pub experiments: judge::Options,
}

/// The result of `alfred prove`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ProveReport {
    pub proof: Proof,
    pub plan: Option<String>,
    /// What the change is measured from.
    pub base: Option<CommitId>,
    pub changed_files: usize,
    /// The commands that the experiments run.
    pub commands: Vec<String>,
    pub findings: Vec<Finding>,
    /// With --intent: what came of each test that the tester wrote.
    pub independent_tests: Vec<IndependentTest>,
    /// What a person vouches for, or has yet to.
    pub manual: Vec<Manual>,
    /// What could not be known here.
    pub skipped: Vec<String>,
    /// The command to run next.
    pub next: Option<String>,
    #[serde(skip)]
    pub about: About,
    #[serde(skip)]
    fingerprint: Fingerprint,
}

impl ProveReport {
    /// What a report is made from.
    pub fn judgement(&self) -> Judgement {
        Judgement {
            state: RunState::of(self.exit(), false),
            fingerprint: self.fingerprint.clone(),
            proof: Some(self.proof.clone()),
            findings: self.findings.clone(),
            manual: self.manual.clone(),
            skipped: self.skipped.clone(),
            checks: Vec::new(),
            independent_review: false,
            independent_tests: self.independent_tests.clone(),
            patches: Vec::new(),
        }
    }

    /// The exit code.
    pub fn exit(&self) -> Exit {
        judge::exit(&self.findings, &self.manual)
    }

    fn new(judged: Judged, policy: &Policy, change: &Change, about: About) -> Self {
        let Judged { proof, findings, manual, skipped } = judged;
        Self {
            proof,
            plan: policy.plan.as_ref().map(|plan| plan.name.clone()),
            base: change.base.clone(),
            about,
            fingerprint: change.after.fingerprint(),
            changed_files: change.files.len(),
            commands: policy.checks.iter().map(|check| check.command.text.clone()).collect(),
            findings,
            independent_tests: Vec::new(),
            manual,
            skipped,
            next: None,
        }
    }
}

/// Judges the work in this checkout, or in its plan's.
pub fn prove(repo: &Repo, ctx: &Ctx, options: &Options) -> Result<ProveReport> {
    if options.experiments.network {
        require_person("prove --network")?;
    }
    judge_work(repo, ctx, options).inspect_err(|error| {
        // No other way to ask would get past these, so the stop hook is not to ask again.
        let is_the_projects = matches!(error.code, Code::Config | Code::Setup)
            || (error.code == Code::NoBase && options.base.is_none());
        if is_the_projects && let Ok(now) = Snapshot::take(repo) {
            TreeVerdict::of_error(now.fingerprint, error).keep(repo, ctx);
        }
    })
}

fn judge_work(repo: &Repo, ctx: &Ctx, options: &Options) -> Result<ProveReport> {
    let Terms { repo, policy, base, loosened } = &match terms(repo, ctx, options) {
        Err(error) if error.code == Code::NoBase && repo.is_shallow() => {
            let policy = &Policy { kind: options.kind, ..Policy::of_settings(repo) };
            let judged = Judged::inconclusive(policy, &error);
            if options.base.is_none() {
                TreeVerdict::of_error(Snapshot::take(repo)?.fingerprint, &error).keep(repo, ctx);
            }
            return Ok(ProveReport::new(judged, policy, &Change::default(), About::default()));
        }
        terms => terms?,
    };
    let challenger = challenger(policy, options)?;
    let experiments = &judge::Options { challenger, ..options.experiments.clone() };
    let (snapshot, plan) = (&Snapshot::take(repo)?, policy.plan.as_ref());
    let change = &Change::since(repo, base.clone(), snapshot, plan.map(|plan| &plan.at.key))?
        .frozen(repo, snapshot)?;
    if snapshot.head.is_none() {
        return Err(judge::no_commit_yet());
    }
    if policy.checks.is_empty() && judge::needs_commands(change) {
        return Err(no_test_command("prove"));
    }
    let about = match plan {
        Some(plan) => About::plan(plan),
        None => About::branch(repo, base.as_deref())?,
    };
    let (store, key) = (&worktree::store_outside(repo), &crate::checklist::pin::branch_key(repo)?);
    let recorder = Recorder::of_one(store, key, about.clone(), repo);
    let ctx = &recorder.observe(ctx);
    let work = Work { repo, change, files: NewSide::Checkout(snapshot) };
    let case = Case { work, ctx, policy, options: experiments };
    ctx.emit(Event::JudgementStarted);
    let report = report_on(case, options, loosened, about).inspect_err(|error| {
        recorder.end(key, Ending::new(repo, RunState::of(error.exit, false), Some(error)));
    })?;
    let (exit_code, outcome) = (report.exit().code(), report.proof.summary());
    ctx.emit(Event::JudgementFinished { exit_code, outcome });
    if let Err(error) = report.judgement().save(store, key, repo, Some(change)) {
        ctx.warn(format!("the report was not updated: {error}"));
    }
    TreeVerdict::new(change, &report.proof, &report.findings, &report.manual)
        .keep_unless_partial(repo, ctx, policy, change);
    recorder.end(key, Ending::new(repo, RunState::of(report.exit(), false), None));
    Ok(report)
}

/// The error for a project whose tests `alfred COMMAND` cannot run.
pub(super) fn no_test_command(command: &str) -> Error {
    Error::new(Code::Config, "alfred cannot tell how this project runs its tests")
        .hint(format!("alfred {command} --verify 'make test'"))
        .hint("or set `command` under [test] in alfred.toml")
}

/// The one that `--challenge` names, or else `[challenger]`, or else `[agent]`.
fn challenger(policy: &Policy, options: &Options) -> Result<Option<Challenger>> {
    let Some(named) = &options.challenge else { return Ok(None) };
    let (own, implementer) = (&policy.settings.challenger, &policy.settings.agent);
    let settings =
        if own.is_set() || named.is_some() || !implementer.is_set() { own } else { implementer };
    let agent = Agent::choose(settings, named.as_deref(), &options.allowance).ok_or_else(|| {
        Error::new(Code::Usage, "--challenge needs an agent").hint(
            "pass --challenge claude, or set `preset` or `command` under [challenger] in alfred.toml",
        )
    })?;
    Ok(Some(Challenger { agent: Some(agent), is_demanded: true }))
}

/// With an intent and no plan, has `[tester]` test the work against that.
fn test_independently(
    case: Case,
    options: &Options,
    judged: &mut Judged,
) -> Result<Vec<IndependentTest>> {
    let settings = &case.policy.settings.tester;
    let agent = Agent::choose(settings, None, &options.allowance);
    let is_wanted = (agent.is_some() || settings.required)
        && case.policy.plan.is_none()
        && case.ctx.check().is_ok();
    let Some(intent) = case.options.intent.as_ref().filter(|_| is_wanted) else {
        return Ok(Vec::new());
    };
    if options.no_tester {
        judged.skipped.push("the tester was not asked (--no-tester)".into());
        return Ok(Vec::new());
    }
    let tested = tester::consult_on_intent(case, agent.as_ref(), intent)?;
    let found = tested.report(case.policy, &case.work.change.after.fingerprint());
    judged.proof.verdict = judged.proof.verdict.and(&found.findings);
    judged.findings.extend(found.findings);
    judged.manual.extend(found.manual);
    judged.skipped.extend(found.skipped);
    Ok(tested.tests)
}

fn report_on(
    case: Case,
    options: &Options,
    loosened: &Option<Finding>,
    about: About,
) -> Result<ProveReport> {
    let (Work { repo, change, .. }, policy) = (case.work, case.policy);
    let mut judged = judge::judge(case, None)?;
    let independent_tests = test_independently(case, options, &mut judged)?;
    judged.findings.extend(policy.apply(loosened.clone()));
    judged.findings.sort_by_key(Finding::rank);
    let next = match &policy.plan {
        Some(plan) if judged.exit() == Exit::Person => {
            Some(format!("alfred validate {}", plan.at.arg()))
        }
        None if change.files.is_empty() && repo.git.commit("HEAD^")?.is_some() => {
            Some("alfred prove --base HEAD^".to_owned())
        }
        _ => None,
    };
    Ok(ProveReport { next, independent_tests, ..ProveReport::new(judged, policy, change, about) })
}

/// Those of the plan that is named or worked on here, if there is one.
pub(super) fn terms(repo: &Repo, ctx: &Ctx, options: &Options) -> Result<Terms> {
    if options.plan.is_some() {
        let Located { repo, typed } =
            select::locate(repo, ctx, options.plan.clone(), Purpose::Validate)?;
        let plan = Plan::load(&select::one(&repo, ctx, typed.as_deref(), Purpose::Validate)?)?;
        return terms_of_plan(repo, &plan, options);
    }
    match select::pinned(repo)? {
        Some(plan) if options.verify.is_empty() => terms_of_plan(repo.clone(), &plan, options),
        _ => {
            let Options { verify, kind, base, accept, experiments, .. } = options;
            let title = experiments
                .intent
                .iter()
                .flat_map(|it| it.lines())
                .find(|it| !it.trim().is_empty());
            Terms::unplanned(
                repo,
                ctx,
                Flags {
                    verify,
                    kind: *kind,
                    title: title.map(|it| it.trim_start_matches(['#', ' '])),
                    base: base.as_deref(),
                    message: None,
                    accept: accept.as_ref(),
                },
            )
        }
    }
}

fn terms_of_plan(repo: Repo, plan: &Plan, options: &Options) -> Result<Terms> {
    if options.accept.is_some() {
        let message =
            format!("--accept is for a change without a plan, and this is work on {}", plan.name);
        return Err(Error::new(Code::Usage, message)
            .hint(format!("alfred validate {} says what to attest", plan.at.arg())));
    }
    let validation =
        validate::Options { base: options.base.clone(), check: true, ..Default::default() };
    let base =
        validate::base_of(&repo, plan, &validate::Options { check: false, ..validation.clone() })?;
    let more = Policy::of_commands(&repo, &options.verify)?.checks;
    let mut policy = Policy::of_plan(&repo, plan)?.with_checks(&more);
    policy.kind = options.kind.or(policy.kind);
    policy.attestations = validate::attestations(&repo, plan, &validation)?;
    policy.new_waivers = validate::new_waivers(&repo, plan, base.as_ref(), &validation)?;
    Ok(Terms { repo, policy, base, loosened: None })
}
