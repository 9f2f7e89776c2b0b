//! The record of whole validations, which `merge` asks for.

use serde::{Deserialize, Serialize};

use crate::model::{CommitId, Fingerprint, PlanKey, Result};
use crate::plan::{Plan, PlanRef};
use crate::store::Record;
use crate::workspace::Repo;

const KEPT: usize = 8;

/// Everything held, for one contract, base and tree.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Validation {
    pub contract: String,
    pub base: Option<CommitId>,
    pub fingerprint: Fingerprint,
    /// The digest of the plan's own edits.
    pub change: String,
    pub independent_review: bool,
    pub branch: String,
    pub at: String,
    pub merged: bool,
    /// A later run on the same tree failed.
    pub revoked: bool,
    /// The results section as alfred wrote it; the one in the file may be edited since.
    pub results: String,
    /// The `proof` object of its verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<serde_json::Value>,
    /// The keys of its plan's steps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<String>,
    /// The digest of its plan's requirements, which the contract holds only where each needs a test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requirements: Option<String>,
}

/// A plan's validations, latest last.
#[derive(Default, Serialize, Deserialize)]
pub struct Validations(pub Vec<Validation>);

impl Record for Validations {
    type Key = PlanKey;
    const KIND: &'static str = "validations";
}

impl Validations {
    /// The validation that holds for this plan, contract and tree.
    pub fn find(&self, plan: &Plan, contract: &str, tree: &Fingerprint) -> Option<&Validation> {
        let asked = plan.requirements_digest();
        self.0.iter().filter(|held| !held.revoked && held.fingerprint == *tree).rfind(|held| {
            held.contract == contract && held.requirements.as_ref().is_none_or(|was| *was == asked)
        })
    }

    /// Whether the work of the last one has landed.
    pub fn is_merged(&self) -> bool {
        self.0.last().is_some_and(|last| last.merged)
    }

    /// Records a validation, in place of any earlier one of the same tree.
    pub fn add(repo: &Repo, at: &PlanRef, validation: Validation) -> Result<()> {
        repo.store.update(&at.key, |Self(all)| {
            all.retain(|old| old.fingerprint != validation.fingerprint);
            all.drain(..all.len().saturating_sub(KEPT));
            all.push(validation);
        })
    }

    /// Revokes the validations that `is_refuted` picks.
    pub fn revoke(
        repo: &Repo,
        at: &PlanRef,
        is_refuted: impl Fn(&Validation) -> bool,
    ) -> Result<()> {
        Self::edit_all(repo, at, |held| held.revoked |= is_refuted(held))
    }

    /// Makes the same edit to each of a plan's validations.
    pub fn edit_all(repo: &Repo, at: &PlanRef, edit: impl Fn(&mut Validation)) -> Result<()> {
        repo.store.update(&at.key, |Self(all)| {
            for held in all {
                edit(held);
            }
        })
    }
}
