//! The verdicts on a project's latest trees, for the stop hook to look up. No judgement reads them.

use serde::{Deserialize, Serialize};

use crate::check::uses::{self, Use};
use crate::checklist::Manual;
use crate::model::{CommitId, Ctx, Error, Exit, Finding, Fingerprint, Result, secret, text};
use crate::policy::Policy;
use crate::proof::{Proof, ProofVerdict};
use crate::store::Record;
use crate::workspace::{Change, Repo, detect, worktree};

const KEY: &str = "all";
const VERDICTS_KEPT: usize = 40;
const FINDINGS_KEPT: usize = 8;

/// What one judgement said of one tree.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TreeVerdict {
    pub tree: Fingerprint,
    /// What the change was measured from.
    pub base: Option<CommitId>,
    pub verdict: ProofVerdict,
    /// It ended with exit 1.
    pub has_failed: bool,
    pub is_quick: bool,
    /// `--quick` had no time for some tests near the change.
    #[serde(default)]
    pub lacked_time: bool,
    /// The name of the plan that the work was judged by.
    pub plan: Option<String>,
    /// The first of those that fail the work, or that a person must look at.
    pub findings: Vec<Finding>,
    /// What it waits for, or why alfred could not tell.
    pub reason: Option<String>,
}

/// Oldest first.
#[derive(Default, Serialize, Deserialize)]
struct Verdicts(Vec<TreeVerdict>);

impl Record for Verdicts {
    type Key = str;
    const KIND: &'static str = "verdicts";
    const DURABLE: bool = false;
}

impl TreeVerdict {
    /// Of a judgement that has come to its end.
    pub fn new(change: &Change, proof: &Proof, findings: &[Finding], manual: &[Manual]) -> Self {
        let waiting = manual.iter().find(|item| item.attestation.is_none());
        let verdict = ProofVerdict::of(proof.verdict, findings, waiting.is_some());
        let has_failed = crate::judge::exit(findings, manual) == Exit::Failed;
        let grave = findings.iter().filter(|it| it.blocks() || it.is_open_regression());
        let findings = Vec::from_iter(grave.take(FINDINGS_KEPT).cloned());
        let reason = findings.first().map(|it| &it.issue).or(waiting.map(|it| &it.text));
        Self {
            tree: change.after.fingerprint(),
            base: change.base.clone(),
            verdict,
            has_failed,
            is_quick: proof.quick,
            lacked_time: proof.lacked_time,
            plan: None,
            reason: reason.and_then(|it| it.lines().next()).map(str::to_owned),
            findings,
        }
    }

    /// For a tree that could not be judged at all.
    pub fn of_error(tree: Fingerprint, error: &Error) -> Self {
        let reason = error.message.lines().next().map(str::to_owned);
        Self { tree, verdict: ProofVerdict::Inconclusive, reason, ..Self::default() }
    }

    /// Keeps it, unless it is a pass that has left the project's own tests out.
    pub fn keep_unless_partial(self, repo: &Repo, ctx: &Ctx, policy: &Policy, change: &Change) {
        if self.has_failed || change.files.is_empty() || runs_the_suite(repo, policy, change) {
            Self { plan: policy.plan.as_ref().map(|it| it.name.clone()), ..self }.keep(repo, ctx);
        }
    }

    /// Keeps it beside the worktrees. The judgement does not depend on that.
    pub fn keep(self, repo: &Repo, ctx: &Ctx) {
        let kept = worktree::store_outside(repo).update(KEY, |Verdicts(all)| {
            all.drain(..all.len().saturating_sub(VERDICTS_KEPT));
            all.push(secret::redact_all(self));
        });
        if let Err(error) = kept {
            ctx.warn(format!("the stop hook will not know of this verdict: {error}"));
        }
    }

    /// The one that holds for a tree. `commit` is one that the judged change must have included.
    pub fn find(repo: &Repo, tree: &Fingerprint, commit: Option<&str>) -> Result<Option<Self>> {
        let Verdicts(all) = worktree::store_outside(repo).read(KEY)?;
        let mut own = Vec::new();
        for verdict in all.into_iter().filter(|it| it.tree == *tree) {
            match (commit, &verdict.base) {
                (Some(commit), Some(base)) if repo.git.is_ancestor(commit, base)? => {}
                _ => own.push(verdict),
            }
        }
        Ok(deciding(&own).cloned())
    }

    /// The verdict, in words.
    pub fn word(&self) -> String {
        text::wire_name(&self.verdict).replace('_', " ")
    }
}

/// The latest, but that a look at less does not take a failure back.
fn deciding(verdicts: &[TreeVerdict]) -> Option<&TreeVerdict> {
    let conclusive = || verdicts.iter().rev().filter(|it| it.verdict != ProofVerdict::Inconclusive);
    let full_failure = conclusive().find(|it| !it.is_quick).filter(|it| it.has_failed);
    full_failure.or(conclusive().next()).or(verdicts.last())
}

/// `--verify` can name one file of tests, which says nothing of the others.
fn runs_the_suite(repo: &Repo, policy: &Policy, change: &Change) -> bool {
    let commands = || policy.checks.iter().map(|check| &check.command.text);
    let is_run = |wanted: &String| commands().any(|it| it == wanted);
    if let Some(configured) = &policy.settings.test.command {
        return policy.plan.is_some() || is_run(configured);
    }
    policy.plan.is_some()
        || commands().any(|it| uses::is_project_wide(it) && uses::use_of(it) == Use::Runs)
        || detect::test_commands(repo, &change.after, &Vec::from_iter(change.paths()))
            .iter()
            .all(is_run)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_look_at_less_takes_no_failure_back() {
        let verdict = |word: &str| TreeVerdict {
            verdict: match word.trim_start_matches("quick-") {
                "pass" => ProofVerdict::Proved,
                "fail" => ProofVerdict::Refuted,
                _ => ProofVerdict::Inconclusive,
            },
            has_failed: word.ends_with("fail"),
            is_quick: word.starts_with("quick-"),
            reason: Some(word.to_owned()),
            ..TreeVerdict::default()
        };
        for (in_order, decides) in [
            ("fail quick-pass", "fail"),
            ("fail unknown", "fail"),
            ("quick-fail unknown", "quick-fail"),
            ("fail pass", "pass"),
            ("quick-fail quick-pass", "quick-pass"),
            ("pass quick-fail", "quick-fail"),
            ("pass unknown", "pass"),
            ("unknown", "unknown"),
        ] {
            let all = Vec::from_iter(in_order.split(' ').map(verdict));
            assert_eq!(deciding(&all).unwrap().reason.as_deref(), Some(decides), "{in_order}");
        }
    }
}
