//! The judge's verdict, as a part of the stages.

use super::context::Context;
use super::{StageName, StageReport, Verdict};
use crate::judge::{self, Case, Judged};
use crate::model::{Category, Finding, Result};
use crate::sides::{NewSide, Work};
use crate::workspace::Change;

/// Has a change judged whose checks have run.
pub fn run(context: &Context, change: &Change, verdict: &mut Verdict) -> Result<()> {
    let Context { repo, ctx, policy, snapshot, .. } = *context;
    if snapshot.head.is_none() {
        add(Judged::before_any_commit(policy), verdict);
        return Ok(());
    }
    let work = Work { repo, change, files: NewSide::Checkout(snapshot) };
    let challenger = context.challenger.clone().filter(|_| !verdict.has_failed());
    let facts = Vec::from_iter(context.facts.clone());
    let options = &judge::Options { challenger, facts, ..Default::default() };
    let case = Case { work, ctx, policy, options };
    add(judge::judge(case, Some(&verdict.runs))?, verdict);
    Ok(())
}

/// Puts each of the judge's findings into its stage.
pub fn add(judged: Judged, verdict: &mut Verdict) {
    let Judged { proof, mut findings, manual, skipped } = judged;
    let is_known = |new: &Finding| {
        verdict
            .findings
            .iter()
            .any(|it| it.issue == new.issue && it.rule == new.rule && it.file == new.file)
    };
    findings.retain(|finding| !is_known(finding));
    let secrets: Vec<Finding> =
        findings.extract_if(.., |it| it.category == Category::Security).collect();
    verdict.add(StageName::Security, secrets);
    verdict.add(StageName::Conditions, StageReport { detail: None, findings, manual, skipped });
    verdict.proof = Some(proof);
}
