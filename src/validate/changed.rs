//! `--changed`: the plans that a pull request touches, and what it did to their terms.

use std::collections::BTreeSet;

use super::{Options, PlanVerdict, StageName, ValidateReport, Verdict, blocker, validate};
use crate::checklist;
use crate::model::{Ctx, Finding, Result, Severity};
use crate::plan::{Contract, PLAN_FILE, Plan, PlanRef, Status, TermKind};
use crate::sys::git::path_of;
use crate::workspace::{Repo, Snapshot};

pub fn validate_changed(repo: &Repo, ctx: &Ctx, options: &Options) -> Result<ValidateReport> {
    let base = repo.base(options.base.as_deref(), None)?.map_or_else(|| repo.git.head(), Ok)?;
    let mut verdicts = Vec::new();
    for at in touched(repo, &base)? {
        let now = Plan::load_if_present(&at)?;
        let flags =
            repo.plan_in(&base, &at).and_then(|before| weakened(repo, &before, now.as_ref()));
        let mut verdict = match now.filter(|plan| super::require_ready(plan).is_ok()) {
            Some(plan) => validate(repo, ctx, &plan, options)?,
            None => Verdict {
                skipped: vec!["everything: the plan is being planned, closed or gone".into()],
                ..Verdict::default()
            },
        };
        flags.into_iter().for_each(|finding| verdict.add(StageName::Spec, vec![finding]));
        verdicts.push(PlanVerdict { plan: at.name, verdict });
    }
    Ok(ValidateReport::of(verdicts))
}

/// By their files, or by the trailers of commits.
fn touched(repo: &Repo, base: &str) -> Result<Vec<PlanRef>> {
    let (paperwork, snapshot) = (repo.paperwork()?, Snapshot::take(repo)?);
    let committed =
        repo.git.call("diff --name-only --no-renames -z").args([base, "HEAD", "--"]).fields()?;
    let paths = committed
        .iter()
        .chain(&snapshot.paperwork)
        .filter(|path| paperwork.holds(path))
        .map(|path| repo.root.join(path_of(path)));
    let mut dirs: BTreeSet<_> = paths
        .filter(|path| *path != repo.ledger_path())
        .filter_map(|path| Some(path.parent()?.to_owned()))
        .collect();
    dirs.extend(checklist::worked_on(repo)?.into_iter().map(|at| at.dir));
    Ok(dirs.into_iter().map(|dir| repo.plans.at(dir)).collect())
}

fn weakened(repo: &Repo, before: &Plan, now: Option<&Plan>) -> Option<Finding> {
    let terms = |plan: Option<&Plan>| {
        Contract::new(plan, [], &repo.config)
            .only(|kind| matches!(kind, TermKind::Verify | TermKind::Condition | TermKind::Waiver))
    };
    let in_force = now.filter(|plan| {
        before.header.status != Status::InProgress || super::require_ready(plan).is_ok()
    });
    let difference = terms(in_force).since(&terms(Some(before)));
    let finding = blocker(
        "conditions-altered",
        format!("this change removes or alters what the plan is judged by:\n{difference}"),
    );
    // A draft may still change, and a finished plan may be tidied away.
    let is_free = before.header.status == Status::Planning
        || (before.header.status != Status::InProgress && now.is_none());
    let severity = if is_free { Severity::Low } else { Severity::High };
    difference.weakens().then(|| Finding {
        severity,
        ..finding
            .in_file(&before.path)
            .suggest("change the terms in a pull request of their own, which a person reads")
    })
}

/// Done plans whose files this branch has changed, which is all that a fresh clone can go by.
pub(super) fn finished_in_branch(repo: &Repo) -> Result<Vec<PlanRef>> {
    let is_shallow =
        repo.common_dir.join("shallow").exists() && !repo.plans.holding(PLAN_FILE).is_empty();
    let base = repo
        .base(None, None)
        .or_else(|error| if is_shallow { Err(error.hint("or name the plan")) } else { Ok(None) })?;
    let mut plans = base.map_or(Ok(Vec::new()), |base| touched(repo, &base))?;
    plans.retain(|at| Plan::load(at).is_ok_and(|plan| plan.header.status == Status::Done));
    Ok(plans)
}
