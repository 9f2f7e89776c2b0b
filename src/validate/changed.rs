//! `--changed`: the plans that a pull request touches, and what it did to their terms.

use super::{Options, PlanVerdict, StageName, ValidateReport, Verdict, require_ready, validate};
use crate::model::{Code, CommitId, Ctx, Finding, Result, Rule};
use crate::plan::{Contract, Plan, PlanRef, Status, TermKind};
use crate::policy::{self, BaseSettings, Policy};
use crate::select;
use crate::workspace::Repo;

/// Validates each plan that the branch touches.
pub fn validate_changed(repo: &Repo, ctx: &Ctx, options: &Options) -> Result<ValidateReport> {
    let base = policy::base_of_pull_request(repo, options.base.as_deref())?;
    let mut options = Options { is_pull_request: true, ..options.clone() };
    // On the base branch itself each plan's pin still says where its work began.
    if base != repo.git.head()? {
        options.base = Some(base.to_string());
    }
    let mut verdicts = Vec::new();
    for at in touched(repo, &base)? {
        let now = Plan::load_if_present(&at)?;
        let mut verdict = match &now {
            Some(plan) if require_ready(plan).is_ok() => validate(repo, ctx, plan, &options)?,
            _ => Verdict {
                skipped: vec!["everything: the plan is being planned, closed or gone".into()],
                ..Verdict::default()
            },
        };
        let before = match repo.plan_in(&base, &at) {
            // A plan that could not be read had no terms to lose.
            Err(error) if error.code == Code::BadPlan => None,
            other => other?,
        };
        if let Some(finding) = before.and_then(|before| altered_terms(repo, &before, now.as_ref()))
        {
            verdict.add(StageName::Spec, vec![finding]);
        }
        verdicts.push(PlanVerdict { plan: at.name.clone(), at, verdict });
    }
    let mut report = ValidateReport::of(verdicts);
    if report.plans.iter().all(|plan| plan.verdict.runs.is_empty())
        && report.verdict.findings.is_empty()
    {
        let BaseSettings { repo, loosened } = BaseSettings::at(repo, Some(&base))?;
        report.verdict.add(StageName::Spec, Policy::of_settings(&repo).apply(loosened));
    }
    Ok(report)
}

/// Also where the base keeps its plans, since a branch can set `[plans] dir` to somewhere else.
fn touched(repo: &Repo, base: &CommitId) -> Result<Vec<PlanRef>> {
    let mut plans = select::touched_since(repo, base)?;
    let theirs = repo.settings_in(base)?;
    if theirs.plans != repo.config.plans {
        for at in select::touched_since(&repo.with_settings(theirs), base)? {
            if !plans.iter().any(|known| known.dir == at.dir) {
                plans.push(repo.plans.at(at.dir));
            }
        }
    }
    Ok(plans)
}

fn altered_terms(repo: &Repo, before: &Plan, now: Option<&Plan>) -> Option<Finding> {
    let terms = |plan: Option<&Plan>| {
        use TermKind::*;
        // The judge asks a person about a new waiver.
        Contract::new(plan, [], &repo.config)
            .only(|it| !matches!(it, Step | Item | Setting | Waiver))
    };
    let was = &before.header.status;
    let in_force = now.filter(|plan| *was != Status::InProgress || require_ready(plan).is_ok());
    let difference = terms(in_force).since(&terms(Some(before)));
    if !difference.weakens() {
        return None;
    }
    let issue = format!("this change removes or alters what the plan is judged by:\n{difference}");
    let finding = Finding::new(Rule::ConditionsAltered, issue).in_file(&before.path);
    // A draft may still change, and a finished plan may be tidied away.
    let is_free = *was == Status::Planning || (*was != Status::InProgress && now.is_none());
    Some(if is_free { finding.into_note() } else { finding })
}
