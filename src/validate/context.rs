//! What every stage of one judgement works with.

use crate::agent::Agent;
use crate::model::Ctx;
use crate::policy::Policy;
use crate::workspace::{OnResults, Repo, Snapshot};

/// One judgement: where it takes place, by which terms, and with what help.
pub struct Context<'a> {
    pub repo: &'a Repo,
    pub ctx: &'a Ctx,
    pub policy: &'a Policy,
    /// The tree before any check has run.
    pub snapshot: &'a Snapshot,
    /// What the independent tests have shown of that tree.
    pub tested: &'a super::tester::Tested,
    pub reviewer: Reviewer,
    pub challenger: Option<crate::judge::challenge::Challenger>,
    /// Where the caller keeps what happens on the way; `None` leaves no trace at all.
    pub journal: Option<Journal<'a>>,
    /// A file that the experiments go on from, and add to.
    pub facts: Option<std::path::PathBuf>,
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
