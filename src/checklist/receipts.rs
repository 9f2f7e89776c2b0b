//! What alfred has seen for itself: runs of commands, and whole validations.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Checklist, Item};
use crate::model::Result;
use crate::plan::PlanRef;
use crate::store::Record;
use crate::workspace::{Repo, Run};

const KEPT_PER_COMMAND: usize = 8;
const KEPT_PER_PLAN: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Pending,
    Passed,
    Stale,
    Failed,
    Unproven,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Receipts {
    /// Oldest first.
    pub runs: Vec<Run>,
    /// The keys of the steps that `checklist complete` passed.
    pub completed_by_hand: BTreeSet<String>,
}

impl Record for Receipts {
    const KIND: &'static str = "receipts";
}

impl Receipts {
    /// The runs of one command, latest first.
    pub fn of<'a>(&'a self, command: &'a str) -> impl Iterator<Item = &'a Run> {
        self.runs.iter().rev().filter(move |run| run.command == command)
    }

    pub fn state(&self, item: &Item, fingerprint: &str) -> State {
        let here = self.of(item.verify()).find(|run| run.fingerprint == fingerprint);
        match here.or_else(|| self.of(item.verify()).next()) {
            Some(run) if !run.passed() => State::Failed,
            Some(_) if here.is_some() => State::Passed,
            Some(_) => State::Stale,
            None if item.claims_pass() => State::Unproven,
            None => State::Pending,
        }
    }

    fn add(&mut self, run: &Run) {
        self.runs.retain(|old| old.command != run.command || old.fingerprint != run.fingerprint);
        let is_full = self.of(&run.command).count() >= KEPT_PER_COMMAND;
        let oldest = self.runs.iter().position(|old| is_full && old.command == run.command);
        if let Some(at) = oldest.or((self.runs.len() >= KEPT_PER_PLAN).then_some(0)) {
            self.runs.remove(at);
        }
        self.runs.push(Run { tail: String::new(), output: String::new(), ..run.clone() });
    }
}

pub fn keep_receipts(repo: &Repo, at: &PlanRef, runs: &[Run]) -> Result<()> {
    repo.store
        .update(&at.key, |receipts: &mut Receipts| runs.iter().for_each(|run| receipts.add(run)))
}

/// Keeps receipts, brings `passes` in line with them, and lets a failure revoke a validation.
pub fn record(repo: &Repo, at: &PlanRef, runs: &[Run]) -> Result<()> {
    let _lock = Checklist::lock(repo, at)?;
    repo.store
        .update(&at.key, |receipts: &mut Receipts| runs.iter().for_each(|run| receipts.add(run)))?;
    for failed in runs.iter().filter(|run| !run.passed()) {
        Validations::revoke(repo, at, &failed.fingerprint)?;
    }
    let Some(earlier) = Checklist::load(at)? else { return Ok(()) };
    let mut checklist = earlier.clone();
    for run in runs {
        checklist
            .0
            .iter_mut()
            .filter(|item| item.verify() == run.command)
            .for_each(|item| item.set_passes(run.passed()));
    }
    if checklist == earlier { Ok(()) } else { checklist.save(at) }
}

/// Everything held, for one contract, base and tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Validation {
    pub contract: String,
    pub base: Option<String>,
    pub fingerprint: String,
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
}

/// Latest last.
#[derive(Default, Serialize, Deserialize)]
pub struct Validations(pub Vec<Validation>);

impl Record for Validations {
    const KIND: &'static str = "validations";
}

impl Validations {
    pub fn find(&self, contract: &str, fingerprint: &str) -> Option<&Validation> {
        self.0.iter().rfind(|held| {
            !held.revoked && held.contract == contract && held.fingerprint == fingerprint
        })
    }

    pub fn add(repo: &Repo, at: &PlanRef, validation: Validation) -> Result<()> {
        repo.store.update(&at.key, |Self(all)| {
            all.retain(|old| old.fingerprint != validation.fingerprint);
            all.drain(..all.len().saturating_sub(KEPT_PER_COMMAND));
            all.push(validation);
        })
    }

    /// After a failed validation, whatever its tree.
    pub fn revoke_unmerged(repo: &Repo, at: &PlanRef) -> Result<()> {
        repo.store
            .update(&at.key, |Self(all)| all.iter_mut().for_each(|old| old.revoked |= !old.merged))
    }

    pub fn revoke(repo: &Repo, at: &PlanRef, fingerprint: &str) -> Result<()> {
        repo.store.update(&at.key, |Self(all)| {
            all.iter_mut().for_each(|old| old.revoked |= old.fingerprint == fingerprint)
        })
    }
}
