//! The one path from a policy and a change to a verdict. It writes nothing of its own.

use super::{StageName, StageReport, Verdict, conditions, reviews, spec};
use crate::agent::Agent;
use crate::model::{Ctx, Finding, Result, Rule};
use crate::policy::Policy;
use crate::workspace::{Change, OnResults, Repo, Snapshot};

/// One judgement: where it takes place, by which terms, and with what help.
pub struct Judge<'a> {
    pub repo: &'a Repo,
    pub ctx: &'a Ctx,
    pub policy: &'a Policy,
    /// The tree before any check has run.
    pub snapshot: &'a Snapshot,
    /// Whether some check must fail without the change's code.
    pub prove: bool,
    pub reviewer: Reviewer,
    /// Where the caller keeps what happens on the way; `None` leaves no trace at all.
    pub journal: Option<Journal<'a>>,
}

/// Who gives the independent review.
pub enum Reviewer {
    Nobody,
    Agent(Agent),
    /// One has accepted these very edits before.
    AcceptedEarlier,
}

/// The caller's record of a judgement under way.
#[derive(Clone, Copy)]
pub struct Journal<'a> {
    /// What logs are kept under.
    pub log_key: &'a str,
    pub on_results: OnResults<'a>,
}

impl Judge<'_> {
    /// Judges a change; `None` stands for one that this clone cannot know. `terms` is what the
    /// caller has found about the policy itself. A stage runs only if none before it has failed.
    pub fn judge(&self, terms: StageReport, change: Option<&Change>) -> Result<Verdict> {
        let mut verdict =
            Verdict { fingerprint: self.snapshot.fingerprint.clone(), ..Verdict::default() };
        verdict.add(StageName::Spec, terms);
        if let Some(change) = change {
            verdict.add(StageName::Spec, spec::of_change(self, change));
        }
        if verdict.has_failed() {
            return Ok(verdict);
        }
        let checked = conditions::run(self, change, &mut verdict)?;
        if !verdict.has_failed()
            && let Some(change) = change
        {
            reviews::run(self, change, &mut verdict)?;
        }
        if !verdict.has_failed() && self.tree_has_changed_since(&checked)? {
            let finding =
                Finding::new(Rule::TreeChanged, "the tree changed while it was being validated");
            verdict.add(StageName::Conditions, vec![finding]);
        }
        verdict.fingerprint = checked.fingerprint;
        Ok(verdict)
    }

    /// Without a journal no artifact is remembered, so then a new file means nothing.
    fn tree_has_changed_since(&self, checked: &Snapshot) -> Result<bool> {
        let now = Snapshot::take(self.repo)?;
        let mut paths = now.files.differences(&checked.files).into_iter();
        Ok(paths.any(|path| checked.files.get(path).is_some() || self.journal.is_some()))
    }
}
