//! A validation that has ended waiting for a person. Once they have attested, it goes on from there.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::tester::Tested;
use super::{StageStatus, Verdict};
use crate::checklist::{self, Manual};
use crate::model::{Exit, Fingerprint, OrIo, Result, secret, text};
use crate::plan::Plan;
use crate::plan::results::Attestation;
use crate::policy::Policy;
use crate::store::{Record, Store};
use crate::sys::files;
use crate::workspace::{Change, Repo, worktree};

#[derive(Default, Serialize, Deserialize)]
struct Kept {
    /// The digest of all that the verdict depends on, but for attestations.
    terms: String,
    verdict: Verdict,
}

impl Record for Kept {
    type Key = str;
    const KIND: &'static str = "awaiting";
    const DURABLE: bool = false;
}

/// One validation, and the waiting one that it follows, if any.
pub struct Awaiting<'a> {
    store: Store,
    plan: &'a Plan,
    policy: &'a Policy,
    tree: Fingerprint,
    terms: String,
    /// It was of this very tree and these terms, and something that it waited for is attested now.
    earlier: Option<Verdict>,
}

impl<'a> Awaiting<'a> {
    /// `reviewer` is the name of whoever is to review.
    pub fn open(
        repo: &Repo,
        (plan, policy): (&'a Plan, &'a Policy),
        change: &Change,
        tested: &Tested,
        reviewer: Option<String>,
    ) -> Result<Self> {
        let tree = change.after.fingerprint();
        let work = (&change.base, &tree, change.digest());
        let tests = Vec::from_iter(tested.tests.iter().map(|it| (&it.name, it.state)));
        let asked = (&plan.text, &policy.checks, &policy.requirements, policy.demands_evidence);
        let terms = text::digest(format!("{:?}", (work, tests, asked, &policy.settings, reviewer)));
        let store = worktree::store_outside(repo);
        // One that cannot be read only means that everything runs again.
        let kept = store.read::<Kept>(&plan.at.key).ok().filter(|it| it.terms == terms);
        let earlier = kept.map(|it| it.verdict).filter(|it| answered(it, policy).next().is_some());
        let awaiting = Self { store, plan, policy, tree, terms, earlier };
        if awaiting.earlier.is_none() {
            awaiting.forget()?;
        }
        let dir = awaiting.store.dir.join(Kept::KIND);
        std::fs::create_dir_all(&dir).or_io("create", &dir)?;
        Ok(awaiting)
    }

    /// The earlier verdict with the new attestations, if those are all of the plan's own manual items.
    /// A word on what the judge asked can change its findings, so then it judges again, from [`Self::facts`].
    pub fn completed(&self) -> Option<Verdict> {
        let (mut verdict, policy) = (self.earlier.clone()?, self.policy);
        verdict.fingerprint = self.tree.clone();
        let own = checklist::manual_items(self.plan, &policy.attestations, &self.tree);
        let as_it_is_now = |item: &Manual| own.iter().find(|it| it.id == item.id);
        if !answered(&verdict, policy).all(|item| as_it_is_now(item).is_some()) {
            return None;
        }
        for item in &mut verdict.manual {
            *item = as_it_is_now(item).unwrap_or(item).clone();
        }
        for (run, check) in verdict.runs.iter_mut().zip(&policy.checks) {
            run.check = check.clone();
        }
        if verdict.waiting().next().is_none() {
            let waited = verdict.stages.iter_mut().filter(|it| it.status == StageStatus::Waiting);
            waited.for_each(|stage| stage.status = StageStatus::Passed);
        }
        Some(verdict)
    }

    /// Whether the reviewer has accepted this very work.
    pub fn is_reviewed(&self) -> bool {
        self.earlier.as_ref().is_some_and(|it| it.independent_review)
    }

    /// The file with what the experiments have observed.
    pub fn facts(&self) -> PathBuf {
        self.store.file_of(Kept::KIND, &self.plan.at.key, "jsonl")
    }

    /// Keeps the verdict if it waits.
    pub fn close(self, verdict: &Verdict) -> Result<()> {
        if verdict.exit() != Exit::Person || verdict.fingerprint != self.tree {
            return self.forget();
        }
        let verdict = secret::redact_all(verdict.clone());
        self.store.replace(self.plan.at.key.as_str(), &Kept { terms: self.terms, verdict })
    }

    fn forget(&self) -> Result<()> {
        files::remove(&self.store.path::<Kept>(&self.plan.at.key))?;
        files::remove(&self.facts())
    }
}

/// What a verdict waited for, and somebody has attested since.
fn answered<'a>(verdict: &'a Verdict, policy: &'a Policy) -> impl Iterator<Item = &'a Manual> {
    verdict.waiting().filter(|it| Attestation::about(&it.text, &policy.attestations).is_some())
}
