//! The one verdict of a validation.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checklist::Manual;
use crate::model::{Exit, Finding, Fingerprint, Rule};
use crate::proof::Proof;
use crate::report::{Checked, IndependentTest, Judgement, RunState};
use crate::workspace::CheckResult;

/// The four stages, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StageName {
    Spec,
    Conditions,
    Review,
    Security,
}

/// Ordered so that the worst of several is their maximum.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum StageStatus {
    Skipped,
    Passed,
    Waiting,
    /// alfred could not see enough to say.
    Inconclusive,
    Failed,
}

/// How one stage came out.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Stage {
    pub name: StageName,
    pub status: StageStatus,
    pub detail: String,
}

/// Everything that a validation has found.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub stages: Vec<Stage>,
    pub findings: Vec<Finding>,
    /// Null when nothing was judged. Of several plans, the weakest.
    pub proof: Option<Proof>,
    pub independent_review: bool,
    /// What came of each test that the tester wrote.
    pub independent_tests: Vec<IndependentTest>,
    pub runs: Vec<CheckResult>,
    /// What a person vouches for, or has yet to.
    pub manual: Vec<Manual>,
    /// What could not be known here.
    pub skipped: Vec<String>,
    /// The command to run next.
    pub next: Option<String>,
    /// Of the tree that the conditions ran on.
    #[serde(skip)]
    pub fingerprint: Fingerprint,
}

/// What one part of a stage has found out: what is violated, and what it could not know.
#[derive(Debug, Default)]
pub struct StageReport {
    /// What was looked at, in a few words.
    pub detail: Option<String>,
    /// What is violated. Where a pass would be a guess, an unknown stands here too and blocks.
    pub findings: Vec<Finding>,
    /// What only a person can know.
    pub manual: Vec<Manual>,
    /// What could not be checked and does not stop the work. It is always shown, and recorded.
    pub skipped: Vec<String>,
}

impl From<Vec<Finding>> for StageReport {
    fn from(findings: Vec<Finding>) -> Self {
        Self { findings, ..Self::default() }
    }
}

impl StageReport {
    /// The one place that turns what was found into a status.
    fn status(&self) -> StageStatus {
        match crate::judge::exit(&self.findings, &self.manual) {
            Exit::Usage => StageStatus::Inconclusive,
            Exit::Person => StageStatus::Waiting,
            // Having nothing against the work is not the same as having looked at it.
            Exit::Passed if self.detail.is_none() => StageStatus::Skipped,
            Exit::Passed => StageStatus::Passed,
            _ => StageStatus::Failed,
        }
    }
}

impl Default for Verdict {
    fn default() -> Self {
        let names =
            [StageName::Spec, StageName::Conditions, StageName::Review, StageName::Security];
        Self {
            stages: names
                .map(|name| Stage { name, status: StageStatus::Skipped, detail: String::new() })
                .into(),
            findings: Vec::new(),
            proof: None,
            independent_review: false,
            independent_tests: Vec::new(),
            runs: Vec::new(),
            manual: Vec::new(),
            skipped: Vec::new(),
            next: None,
            fingerprint: Fingerprint::default(),
        }
    }
}

impl Verdict {
    /// Takes in a report on one stage, which can only make that stage worse.
    pub fn add(&mut self, name: StageName, report: impl Into<StageReport>) {
        let report = report.into();
        let stage = &mut self.stages[name as usize];
        stage.status = stage.status.max(report.status());
        if let Some(detail) = report.detail {
            stage.detail = detail;
        }
        self.findings.extend(report.findings);
        self.findings.sort_by_key(Finding::rank);
        self.manual.extend(report.manual);
        self.skipped.extend(report.skipped);
    }

    /// The items that nobody has vouched for yet.
    pub fn waiting(&self) -> impl Iterator<Item = &Manual> {
        self.manual.iter().filter(|item| item.attestation.is_none())
    }

    /// The exit code, by the worst stage.
    pub fn exit(&self) -> Exit {
        match self.stages.iter().map(|stage| stage.status).max() {
            Some(StageStatus::Failed) => Exit::Failed,
            Some(StageStatus::Inconclusive) => Exit::Usage,
            Some(StageStatus::Waiting) => Exit::Person,
            _ => Exit::Passed,
        }
    }

    /// Whether any stage has failed, or could not be judged.
    pub fn has_failed(&self) -> bool {
        self.exit() >= Exit::Failed
    }

    /// What an edit of the tree should settle: all that blocks, and before a person is asked about
    /// weakened tests or regressions, those.
    pub fn defects(&self) -> impl Iterator<Item = &Finding> {
        let waits =
            self.proof.as_ref().is_some_and(|it| it.verdict == crate::proof::ProofVerdict::Waiting);
        let needs_evidence =
            self.proof.as_ref().and_then(|it| it.kind).is_some_and(|it| it.needs_evidence());
        self.findings.iter().filter(move |it| {
            let is_weakening = crate::judge::is_weakening(it) && !it.is_note && it.agent_can_mend();
            it.blocks()
                || it.is_open_regression()
                || (waits && (is_weakening || (needs_evidence && it.rule == Rule::ProvesNothing)))
        })
    }

    /// Whether it has defects, and an agent could fix them all.
    pub fn is_repairable(&self) -> bool {
        self.defects().next().is_some() && self.defects().all(Finding::agent_can_mend)
    }

    /// The findings on changed functions that no test holds. They do not block.
    pub fn untested_functions(&self) -> impl Iterator<Item = &Finding> {
        let is_untested = |it: &&Finding| it.rule == Rule::Unreached || it.rule == Rule::Unchecked;
        self.findings.iter().filter(is_untested).filter(|finding| !finding.blocks())
    }

    /// What a report is made from.
    pub fn judgement(&self, has_plan: bool) -> Judgement {
        Judgement {
            state: RunState::of(self.exit(), has_plan),
            fingerprint: self.fingerprint.clone(),
            proof: self.proof.clone(),
            findings: self.findings.clone(),
            manual: self.manual.clone(),
            skipped: self.skipped.clone(),
            checks: self.runs.iter().map(Checked::of).collect(),
            independent_review: self.independent_review,
            independent_tests: self.independent_tests.clone(),
            patches: Vec::new(),
        }
    }

    /// The verdicts of several plans as one.
    pub fn of_all<'a>(verdicts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut verdicts = verdicts.into_iter();
        let mut all = verdicts.next().cloned().unwrap_or_default();
        for verdict in verdicts {
            if verdict.exit() > all.exit() {
                all.next = verdict.next.clone();
            }
            for (joint, stage) in all.stages.iter_mut().zip(&verdict.stages) {
                joint.status = joint.status.max(stage.status);
                joint.detail.clear();
            }
            let proofs = all.proof.take().into_iter().chain(verdict.proof.clone());
            all.proof = proofs.max_by_key(|proof| proof.verdict);
            all.skipped.extend(verdict.skipped.iter().cloned());
            all.findings.extend(verdict.findings.iter().cloned());
            all.independent_tests.extend(verdict.independent_tests.iter().cloned());
            all.runs.extend(verdict.runs.iter().cloned());
            all.manual.extend(verdict.manual.iter().cloned());
            all.independent_review &= verdict.independent_review;
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn only_what_was_looked_at_and_holds_has_passed() {
        let looked = || StageReport { detail: Some("2 files".into()), ..StageReport::default() };
        let found = |rule| StageReport { findings: vec![Finding::new(rule, "")], ..looked() };
        let unattested = vec![Manual::new("C1", "agreed", &[], &Fingerprint::default())];
        for (report, status) in [
            (looked(), StageStatus::Passed),
            (StageReport::default(), StageStatus::Skipped),
            (found(Rule::Stub), StageStatus::Passed),
            (found(Rule::TestRemoved), StageStatus::Failed),
            (found(Rule::ReviewerFault), StageStatus::Failed),
            (StageReport { manual: unattested, ..looked() }, StageStatus::Waiting),
        ] {
            assert_eq!(report.status(), status, "{report:?}");
        }
    }
}
