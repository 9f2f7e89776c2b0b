//! `alfred prove`: the experiments alone, on any change. It writes nothing in the repository; what
//! `alfred report` needs is kept beside the worktrees.

use schemars::JsonSchema;
use serde::Serialize;

use crate::check::Origin;
use crate::checklist::Manual;
use crate::model::{
    Code, CommitId, Ctx, Error, Event, Exit, Finding, Fingerprint, Kind, Result, Rule,
};
use crate::plan::Plan;
use crate::policy::{BaseSettings, Policy};
use crate::proof::{self, Proof, Subject, Work};
use crate::report::{About, Ending, Judgement, Recorder, RunState};
use crate::select::{self, Located, Purpose};
use crate::validate;
use crate::workspace::{Change, Repo, Snapshot, detect, worktree};

/// What `alfred prove` is asked to do.
#[derive(Default)]
pub struct Options {
    pub plan: Option<String>,
    /// The test commands, for a change without a plan.
    pub verify: Vec<String>,
    pub kind: Option<Kind>,
    pub base: Option<String>,
    pub experiments: proof::Options,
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
    /// What a person vouches for, or has yet to.
    pub manual: Vec<Manual>,
    /// What could not be known here.
    pub skipped: Vec<String>,
    /// The command to run next.
    pub next: Option<String>,
    #[serde(skip)]
    needs_evidence: bool,
    #[serde(skip)]
    was_hindered: bool,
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
            independent_tests: Vec::new(),
            patches: Vec::new(),
        }
    }

    /// Tests that cannot be run are no answer, and no fault of the change.
    pub fn exit(&self) -> Exit {
        let mut blocking = self.findings.iter().filter(|finding| finding.blocks()).peekable();
        if blocking.peek().is_none() {
            let waits = self.manual.iter().any(|item| item.attestation.is_none());
            return if waits { Exit::Person } else { Exit::Passed };
        }
        let is_unclear = blocking.all(|finding| finding.rule == Rule::TrialUnclear);
        if is_unclear && (self.was_hindered || !self.needs_evidence) {
            Exit::Usage
        } else {
            Exit::Failed
        }
    }
}

/// A change, with the checkout and the terms that it is judged in.
struct Case {
    repo: Repo,
    policy: Policy,
    base: Option<CommitId>,
    loosened: Option<Finding>,
}

/// Judges the work in this checkout, or in its plan's.
pub fn prove(repo: &Repo, ctx: &Ctx, options: &Options) -> Result<ProveReport> {
    let Case { repo, policy, base, loosened } = &case(repo, ctx, options)?;
    let (snapshot, plan) = (&Snapshot::take(repo)?, policy.plan.as_ref());
    let change = &Change::since(repo, base.clone(), snapshot, plan.map(|plan| &plan.at.key))?
        .frozen(repo, snapshot)?;
    if snapshot.head.is_none() {
        return Err(Error::new(
            Code::NoBase,
            "there is no commit yet, so there is no old code to try",
        )
        .hint("commit what the work starts from"));
    }
    if policy.checks.is_empty() && proof::needs_commands(change) {
        return Err(Error::new(Code::Config, "alfred cannot tell how this project runs its tests")
            .hint("alfred prove --verify 'make test'")
            .hint("or set `command` under [test] in alfred.toml"));
    }
    let about = match plan {
        Some(plan) => About::plan(plan),
        None => About::branch(repo, base.as_deref())?,
    };
    let (store, key) = (&worktree::store_outside(repo), &crate::checklist::pin::branch_key(repo)?);
    let recorder = Recorder::of_one(store, key, about.clone(), repo);
    let ctx = &recorder.observe(ctx);
    let subject = Subject {
        repo,
        ctx,
        policy,
        change,
        work: Work::Checkout(snapshot),
        options: &options.experiments,
    };
    ctx.emit(Event::JudgementStarted);
    let report = judge(subject, loosened, about).inspect_err(|error| {
        recorder.end(key, Ending::new(repo, RunState::of(error.exit, false), Some(error)));
    })?;
    let (exit_code, outcome) = (report.exit().code(), report.proof.summary());
    ctx.emit(Event::JudgementFinished { exit_code, outcome });
    if let Err(error) = report.judgement().save(store, key, repo, Some(change)) {
        ctx.warn(format!("the report was not updated: {error}"));
    }
    recorder.end(key, Ending::new(repo, RunState::of(report.exit(), false), None));
    Ok(report)
}

fn judge(subject: Subject, loosened: &Option<Finding>, about: About) -> Result<ProveReport> {
    let Subject { repo, policy, change, .. } = subject;
    let plan = policy.plan.as_ref();
    let mut found = proof::prove(subject, None)?;
    found.findings.extend(policy.apply(loosened.clone()));
    found.findings.sort_by_key(|finding| finding.severity);

    let waits = found.manual.iter().any(|item| item.attestation.is_none());
    let next = match plan {
        Some(plan) if waits => Some(format!("alfred validate {}", plan.at.arg())),
        None if change.files.is_empty() && repo.git.commit("HEAD^")?.is_some() => {
            Some("alfred prove --base HEAD^".to_owned())
        }
        _ => None,
    };
    Ok(ProveReport {
        proof: found.proof,
        plan: plan.map(|plan| plan.name.clone()),
        base: change.base.clone(),
        about,
        fingerprint: change.after.fingerprint(),
        changed_files: change.files.len(),
        commands: policy.checks.iter().map(|check| check.command.text.clone()).collect(),
        findings: found.findings,
        manual: found.manual,
        skipped: found.skipped,
        next,
        needs_evidence: policy.needs_evidence(),
        was_hindered: found.was_hindered,
    })
}

fn case(repo: &Repo, ctx: &Ctx, options: &Options) -> Result<Case> {
    if options.plan.is_some() {
        let Located { repo, typed } =
            select::locate(repo, ctx, options.plan.clone(), Purpose::Validate)?;
        let plan = Plan::load(&select::one(&repo, ctx, typed.as_deref(), Purpose::Validate)?)?;
        return case_of_plan(repo, &plan, options);
    }
    match select::pinned(repo)? {
        Some(plan) if options.verify.is_empty() => case_of_plan(repo.clone(), &plan, options),
        _ => case_without_plan(repo, ctx, options),
    }
}

fn case_of_plan(repo: Repo, plan: &Plan, options: &Options) -> Result<Case> {
    let validation =
        validate::Options { base: options.base.clone(), check: true, ..Default::default() };
    let base =
        validate::base_of(&repo, plan, &validate::Options { check: false, ..validation.clone() })?;
    let more = Policy::of_commands(&repo, &options.verify)?.checks;
    let mut policy = Policy::of_plan(&repo, plan)?.with_checks(&more).proving();
    policy.kind = options.kind.or(policy.kind);
    policy.attestations = validate::attestations(&repo, plan, &validation)?;
    Ok(Case { repo, policy, base, loosened: None })
}

/// The change may be anyone's, so it is judged by its base's settings.
fn case_without_plan(repo: &Repo, ctx: &Ctx, options: &Options) -> Result<Case> {
    let mut base = None;
    if repo.git.commit("HEAD")?.is_some() {
        base = Some(crate::policy::base_of_pull_request(repo, options.base.as_deref())?);
    }
    let BaseSettings { repo, loosened } = BaseSettings::at(repo, base.as_ref())?;
    let mut commands = options.verify.clone();
    if commands.is_empty() {
        let found = repo.config.test.command.clone().or_else(|| detect::tests(&repo.root));
        if let Some(command) = &found {
            let source = if repo.config.test.command.is_some() {
                "from alfred.toml"
            } else {
                "--verify names another"
            };
            ctx.note(format!("the tests are `{command}` ({source})"));
        }
        commands.extend(found);
    }
    let mut policy = Policy::of_commands(&repo, &commands)?;
    // Here they only say how to run the tests, and a project may have some that always fail.
    for check in &mut policy.checks {
        check.origin = Origin::Suite;
    }
    let kind = match options.kind {
        Some(kind) => Some(kind),
        None => repo.claimed_kind(base.as_ref())?,
    };
    Ok(Case { policy: policy.claiming(kind).proving(), repo, base, loosened })
}
