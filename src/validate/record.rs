//! What a validation leaves behind: lessons always, and `done` only when everything holds.

use super::Verdict;

use crate::checklist::{self, Attestations, Validation, Validations, pin};
use crate::model::{Ctx, Exit, Result, text};
use crate::plan::results::{Attestation, Results};
use crate::plan::{Contract, Plan, Status};
use crate::policy::Policy;
use crate::workspace::{Change, Repo};

/// A verdict on a plan, with what it was reached on.
pub struct Judged<'a> {
    /// As it stands on disk now.
    pub plan: &'a Plan,
    pub contract: &'a Contract,
    pub policy: &'a Policy,
    pub change: Option<&'a Change>,
    pub tested: &'a super::tester::Tested,
    pub verdict: &'a Verdict,
}

impl Judged<'_> {
    /// Writes the verdict down, and takes back earlier ones that it refutes.
    pub fn record(&self, repo: &Repo, ctx: &Ctx) -> Result<()> {
        let Self { plan, verdict, .. } = *self;
        if let Err(error) = crate::ledger::learn(repo, &plan.at.key, &verdict.findings) {
            ctx.warn(format!("the ledger was not updated: {error}"));
        }
        let saved = verdict.judgement(true).save(&repo.store, &plan.at.key, repo, self.change);
        if let Err(error) = saved {
            ctx.warn(format!("the report was not updated: {error}"));
        }
        let own = checklist::manual_items(plan, &[], &verdict.fingerprint);
        for item in verdict.manual.iter().filter(|item| !own.iter().any(|it| it.id == item.id)) {
            repo.store.update(&plan.at.key, |record: &mut Attestations| {
                record.asked.insert(item.id.clone(), item.text.clone());
            })?;
        }
        let branch = pin::branch_key(repo)?;
        let is_this_tree = |held: &Validation| held.fingerprint == verdict.fingerprint;
        // A copy of the plan that never said done has no part in another branch's validation.
        let is_this_work = |held: &Validation| {
            held.branch == branch || plan.header.status == Status::Done || is_this_tree(held)
        };
        match verdict.exit() {
            Exit::Passed => self.record_pass(repo, branch),
            Exit::Failed => {
                Validations::revoke(repo, &plan.at, |held| !held.merged && is_this_work(held))
            }
            _ => Validations::revoke(repo, &plan.at, is_this_tree),
        }
    }

    fn record_pass(&self, repo: &Repo, branch: String) -> Result<()> {
        let results = self.render_results();
        let done = self.plan.with_results(&results)?.with_status(&Status::Done)?;
        let validation = Validation {
            contract: self.contract.hash(),
            base: self.change.and_then(|change| change.base.clone()),
            fingerprint: self.verdict.fingerprint.clone(),
            change: self.change.map_or(String::new(), Change::digest),
            independent_review: self.verdict.independent_review,
            branch,
            at: crate::store::now(),
            merged: false,
            revoked: false,
            results,
            requirements: self.policy.plan.as_ref().map(Plan::requirements_digest),
            steps: self.plan.steps.iter().map(|step| step.key.clone()).collect(),
            proof: self.verdict.proof.as_ref().map(|proof| serde_json::json!(proof)),
        };
        // In this order a crash between the two leaves a plan that is still active, and is validated again.
        done.save()?;
        Validations::add(repo, &self.plan.at, validation)
    }

    fn render_results(&self) -> String {
        let verdict = self.verdict;
        let stages = verdict.stages.iter();
        let passed = self.policy.checks.iter().zip(&verdict.runs);
        let passed = passed.filter(|(check, run)| !check.is_borrowed && run.passed());
        let proof = verdict.proof.iter().filter(|proof| proof.wants_requirements_tested());
        let requirements = proof.flat_map(|proof| &proof.requirements);
        let results = Results {
            fingerprint: &verdict.fingerprint,
            requirements: requirements.map(|it| (&*it.id, &*it.text, &*it.tests)).collect(),
            independent_tests: (self.tested.passed() > 0)
                .then(|| (self.tested.passed(), &*self.tested.paths)),
            checks: passed.map(|(check, _)| check).collect(),
            proof: verdict.proof.as_ref().filter(|proof| proof.asked_for).map(|proof| {
                let evidence = text::listed(&proof.tests.now_passing);
                if evidence.is_empty() {
                    proof.summary()
                } else {
                    format!("{} ({evidence})", proof.summary())
                }
            }),
            stages: stages
                .map(|it| (text::wire_name(&it.name), text::wire_name(&it.status)))
                .collect(),
            skipped: &verdict.skipped,
            independent_review: verdict.independent_review,
            attestations: &self.attestations(),
        };
        results.render(self.plan.lang)
    }

    /// Those of manual items, and those that excuse a step from changing a file.
    fn attestations(&self) -> Vec<Attestation> {
        let is_on_a_step = |word: &&Attestation| {
            self.plan.steps.iter().any(|step| !step.manual && step.title == word.text)
        };
        let on_items = self.verdict.manual.iter().filter_map(|item| item.attestation.as_ref());
        on_items.chain(self.policy.attestations.iter().filter(is_on_a_step)).cloned().collect()
    }
}
