//! Receipts: the runs of commands that alfred has seen for itself.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Checklist, Item, Validations};
use crate::model::{Fingerprint, PlanKey, Result};
use crate::plan::PlanRef;
use crate::store::{Record, Store};
use crate::workspace::{CheckResult, Outcome, Repo, worktree};

const KEPT_PER_COMMAND: usize = 8;
const KEPT_PER_PLAN: usize = 4000;

/// What the receipts say of a checklist item on one tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "State")]
pub enum ItemStatus {
    Pending,
    Passed,
    Stale,
    Failed,
    Unproven,
}

/// One run of a command, as it is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    id: String,
    /// In the form that a checklist holds, which passes with exit 0.
    command: String,
    /// Of the command inside that form. A receipt without `expected_exit` has the form's own.
    exit_code: Option<i32>,
    #[serde(default)]
    expected_exit: u8,
    changed: Vec<String>,
    at: String,
    millis: u64,
    fingerprint: Fingerprint,
    log: Option<PathBuf>,
}

impl Receipt {
    fn of(result: &CheckResult) -> Self {
        Self {
            id: result.id.clone(),
            command: result.check.command.script(),
            exit_code: result.exit_code,
            expected_exit: result.expected_exit,
            changed: result.changed.clone(),
            at: result.at.clone(),
            millis: result.millis,
            fingerprint: result.fingerprint.clone(),
            log: result.log.clone(),
        }
    }

    /// Whether the check held in this run.
    pub fn passed(&self) -> bool {
        Outcome::of(self.exit_code, self.expected_exit, &self.changed) == Outcome::Held
    }
}

/// A plan's receipts.
#[derive(Default, Serialize, Deserialize)]
pub struct Receipts {
    /// Oldest first.
    pub runs: Vec<Receipt>,
    /// The keys of the steps that `checklist complete` passed.
    pub completed_by_hand: BTreeSet<String>,
}

impl Record for Receipts {
    type Key = PlanKey;
    const KIND: &'static str = "receipts";
}

impl Receipts {
    /// The repository's receipts for a plan, and in a scratch worktree that worktree's own too.
    pub fn load(repo: &Repo, at: &PlanRef) -> Result<Self> {
        let mut receipts: Self = repo.store.read(&at.key)?;
        if worktree::is_ours(repo) {
            receipts.runs.extend(Store::new(&repo.git_dir).read::<Self>(&at.key)?.runs);
        }
        Ok(receipts)
    }

    /// Adds receipts that only this scratch worktree sees, and that go with it. A final check
    /// that runs there may ask for the checklist.
    pub fn keep_in_scratch(scratch: &Repo, at: &PlanRef, results: &[CheckResult]) -> Result<()> {
        Self::keep_in(&Store::new(&scratch.git_dir), at, results)
    }

    /// Adds receipts, and changes nothing else.
    pub fn keep(repo: &Repo, at: &PlanRef, results: &[CheckResult]) -> Result<()> {
        Self::keep_in(&repo.store, at, results)
    }

    fn keep_in(store: &Store, at: &PlanRef, results: &[CheckResult]) -> Result<()> {
        store.update(&at.key, |receipts: &mut Self| {
            for result in results {
                receipts.add(Receipt::of(result));
            }
        })
    }

    /// The runs of one command, latest first.
    pub fn of<'a>(&'a self, command: &'a str) -> impl Iterator<Item = &'a Receipt> {
        self.runs.iter().rev().filter(move |run| run.command == command)
    }

    /// Where an item stands on the tree with this fingerprint.
    pub fn status(&self, item: &Item, fingerprint: &Fingerprint) -> ItemStatus {
        let here = self.of(item.verify()).find(|run| run.fingerprint == *fingerprint);
        match here.or_else(|| self.of(item.verify()).next()) {
            Some(run) if !run.passed() => ItemStatus::Failed,
            Some(_) if here.is_some() => ItemStatus::Passed,
            Some(_) => ItemStatus::Stale,
            None if item.claims_pass() => ItemStatus::Unproven,
            None => ItemStatus::Pending,
        }
    }

    fn add(&mut self, new: Receipt) {
        self.runs.retain(|old| old.command != new.command || old.fingerprint != new.fingerprint);
        if self.of(&new.command).count() >= KEPT_PER_COMMAND
            && let Some(oldest) = self.runs.iter().position(|old| old.command == new.command)
        {
            self.runs.remove(oldest);
        } else if self.runs.len() >= KEPT_PER_PLAN {
            self.runs.remove(0);
        }
        self.runs.push(new);
    }
}

/// Keeps receipts, brings `passes` in line with them, and lets a failure revoke a validation.
pub fn record(repo: &Repo, at: &PlanRef, results: &[CheckResult]) -> Result<()> {
    let _lock = Checklist::lock(repo, at)?;
    Receipts::keep(repo, at, results)?;
    for failed in results.iter().filter(|result| !result.passed()) {
        Validations::revoke(repo, at, |held| held.fingerprint == failed.fingerprint)?;
    }
    let Some(earlier) = Checklist::load(at)? else { return Ok(()) };
    let mut checklist = earlier.clone();
    let passes: HashMap<String, bool> =
        results.iter().map(|result| (result.check.command.script(), result.passed())).collect();
    for item in &mut checklist.0 {
        if let Some(passes) = passes.get(item.verify()) {
            item.set_passes(*passes);
        }
    }
    if checklist == earlier { Ok(()) } else { checklist.save(at) }
}
