//! `alfred report`: finds the run that is meant, and reads its record.

use schemars::JsonSchema;
use serde::Serialize;

use crate::checklist::pin;
use crate::model::{Code, Error, Exit, Result, secret, text};
use crate::plan::Plan;
use crate::proof::Proof;
use crate::report::{About, History, RunReport, RunState, latest_first};
use crate::select::{self, Purpose};
use crate::store::Store;
use crate::validate::prove::ProveReport;
use crate::validate::{PlanVerdict, ValidateReport};
use crate::workspace::{Repo, Snapshot, worktree};

/// How far back the record of this branch is looked for.
const RECORDS_SEARCHED: usize = 200;

/// The result of `alfred report`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Reports {
    /// Of several, the weakest.
    pub proof: Option<Proof>,
    /// One for a plan or a branch, and one for each plan of a batch.
    pub reports: Vec<RunReport>,
    /// For each report, the key of its plan.
    #[serde(skip)]
    pub keys: Vec<String>,
}

impl Reports {
    fn new(reports: Vec<RunReport>, keys: Vec<String>) -> Self {
        let proofs = reports.iter().filter_map(|report| report.proof.clone());
        Self { proof: proofs.max_by_key(|proof| proof.verdict), reports, keys }
    }

    /// All of them as Markdown.
    pub fn markdown(&self) -> String {
        self.reports.iter().map(crate::report::markdown::render).collect()
    }

    /// All of them as a pull request's comment.
    pub fn comment(&self) -> String {
        self.reports.iter().map(crate::report::comment::render).collect()
    }

    /// Of a proof that has just ended.
    pub fn of_proof(proved: &ProveReport) -> Self {
        let judgement = Some(secret::redact_all(proved.judgement()));
        let report = RunReport::new(proved.about.clone(), &History::default(), judgement, None);
        Self::new(vec![report], Vec::new())
    }

    /// Of a validation that has just ended, which need not have stored anything.
    pub fn of_validation(repo: &Repo, validated: &ValidateReport) -> Result<Self> {
        let mut judged = Vec::new();
        let was_judged = |it: &&PlanVerdict| it.verdict.proof.is_some() || it.verdict.has_failed();
        for one in validated.plans.iter().filter(was_judged) {
            let name = || one.plan.clone();
            let gone = || About { plan: Some(name()), title: name(), ..About::default() };
            let about = Plan::load_if_present(&one.at)?.as_ref().map_or_else(gone, About::plan);
            judged.push((about, one.verdict.judgement(true)));
        }
        if validated.plans.is_empty() && validated.verdict.proof.is_some() {
            judged.push((About::branch(repo, None)?, validated.verdict.judgement(false)));
        }
        let reports = judged.into_iter().map(|(about, judgement)| {
            RunReport::new(about, &History::default(), Some(secret::redact_all(judgement)), None)
        });
        Ok(Self::new(reports.collect(), Vec::new()))
    }
}

/// On the plan that is named; else on the last run on this branch, or failing that anywhere.
pub fn report(repo: &Repo, typed: Option<&str>) -> Result<Reports> {
    let (outside, branch) = (worktree::store_outside(repo), pin::branch_key(repo)?);
    let proved = latest_first(&outside)?.into_iter().find(|(_, key)| *key == branch);
    let on_proof =
        || Ok(Reports::new(load(repo, &outside, &branch)?.into_iter().collect(), Vec::new()));
    let proved_plan = History::read(&outside, &branch)?.about().and_then(|it| it.plan.clone());
    if let Some(typed) = typed {
        let elsewhere = select::elsewhere(repo, Some(typed), Purpose::Work)?;
        let at = match elsewhere.and_then(|(_, plans)| plans.into_iter().next()) {
            Some(at) => at,
            None => repo.plans.find(typed)?,
        };
        if !History::exists(&repo.store, &at.key) && proved_plan.as_ref() == Some(&at.name) {
            return on_proof();
        }
        return of_plans(repo, vec![at.key.to_string()])?.ok_or_else(|| {
            nothing(
                &format!("no run of {} is recorded", at.name),
                &format!("alfred dev {}", at.arg()),
            )
        });
    }

    let (mut last, mut is_here) = (None, false);
    for (time, key) in latest_first(&repo.store)?.into_iter().take(RECORDS_SEARCHED) {
        let history = History::read(&repo.store, &key)?;
        // From the base branch, the last run is the one that is meant, wherever its work is.
        is_here = history.branch() == Some(&branch) || repo.is_base_branch(&branch)?;
        if is_here || last.is_none() {
            last = Some((time, key, history));
        }
        if is_here {
            break;
        }
    }
    let (key, history) = match (last, proved) {
        (None, None) => return Err(nothing("no run is recorded", "alfred prove, or alfred dev")),
        (None, Some(_)) => return on_proof(),
        // A plan's own record says more than a proof of it.
        (Some((time, ..)), Some((later, _)))
            if !is_here || (later > time && proved_plan.is_none()) =>
        {
            return on_proof();
        }
        (Some((_, key, history)), _) => (key, history),
    };
    let mut keys = history.batch().to_vec();
    let beside =
        if history.branch() == Some(&branch) { select::on_branch(repo)? } else { Vec::new() };
    for other in beside.iter().map(|at| at.key.to_string()).chain([key]) {
        if !keys.contains(&other) {
            keys.push(other);
        }
    }
    of_plans(repo, keys)?
        .ok_or_else(|| nothing("the record of the last run is empty", "alfred dev"))
}

fn of_plans(repo: &Repo, keys: Vec<String>) -> Result<Option<Reports>> {
    let mut found = Vec::new();
    for key in keys {
        found.extend(load(repo, &repo.store, &key)?.map(|report| (report, key)));
    }
    let (reports, keys): (Vec<_>, _) = found.into_iter().unzip();
    Ok((!reports.is_empty()).then(|| Reports::new(reports, keys)))
}

/// A report that knows whether its work has changed since, where a checkout has its branch.
fn load(repo: &Repo, store: &Store, key: &str) -> Result<Option<RunReport>> {
    let Some(report) = RunReport::load(store, key, None)? else { return Ok(None) };
    let Some(branch) = report.branch.as_ref().filter(|_| report.state != RunState::Running) else {
        return Ok(Some(report));
    };
    let now = match repo.checkout_of(branch)? {
        Some(checkout) => Some(Snapshot::take(&checkout)?.fingerprint),
        None => repo.git.branch_tip(branch)?.map(|tip| fingerprint_of(repo, &tip)).transpose()?,
    };
    RunReport::load(store, key, now.as_ref())
}

fn fingerprint_of(repo: &Repo, commit: &str) -> Result<crate::model::Fingerprint> {
    Ok(crate::workspace::Tree::of_commit(&repo.git, commit, &repo.plan_files()?)?.fingerprint())
}

fn nothing(message: &str, hint: &str) -> Error {
    Error::new(Code::Usage, text::one_line(message)).hint(hint).exit(Exit::Nothing)
}
