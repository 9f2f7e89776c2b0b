//! The last look before anything lands: no secret in its history, and every command passing on it.

use std::collections::HashSet;

use super::{Work, candidate::Candidate};
use crate::model::{Code, Error, Finding, Result, text};
use crate::review::{self, security};
use crate::workspace::{Repo, Run, Runner, Worktree};
use crate::{checklist, validate};

pub fn scan_for_secrets(work: &Work, candidate: &Candidate) -> Result<()> {
    let began = work
        .validations
        .first()
        .and_then(|held| held.base.as_ref())
        .filter(|_| work.branch == work.base && candidate.base_tip == candidate.head);
    let range = format!("{}..{}", began.unwrap_or(&candidate.base_tip), candidate.commit);
    let pulled = began
        .map(|base| work.repo.foreign_commits(base, &work.plans[0].at.key))
        .transpose()?
        .unwrap_or_default();
    let found = security::scan_history(work.repo, &range, &pulled)?;
    let found =
        work.plans.iter().fold(found, |found, plan| review::without_waived(Some(plan), found));
    let Some(first) = found.iter().find(|finding| finding.blocks()) else { return Ok(()) };
    let listed: Vec<String> = found.iter().map(Finding::to_string).collect();
    Err(Error::new(
        Code::ProofFailed,
        format!("the branch holds a secret:\n{}", text::indent(&listed.join("\n"), "  ")),
    )
    .hint(&first.suggestion))
}

pub fn prove(work: &Work, candidate: &Candidate) -> Result<Vec<Run>> {
    if !work.options.in_place {
        work.ctx.note(format!("proving what would land on {}, in a clean worktree", work.base));
        let clean = Worktree::prepared(work.repo, work.ctx, &candidate.commit)?;
        return run_all(work, &clean.repo, candidate);
    }
    if candidate.base_moved {
        let message = format!("{} has moved, so this checkout is not what would land", work.base);
        return Err(Error::new(Code::BaseMoved, message).hint(format!(
            "git merge {}, then validate again; or leave out --in-place",
            text::shell_word(&work.base)
        )));
    }
    if let Some(path) = work.snapshot.hidden.first() {
        let message = format!(
            "{path} has edits that git was told to overlook, so this checkout is not what would land"
        );
        return Err(Error::new(Code::ProofFailed, message)
            .hint("git update-index --no-assume-unchanged, or --no-skip-worktree"));
    }
    run_all(work, work.repo, candidate)
}

fn run_all(work: &Work, place: &Repo, candidate: &Candidate) -> Result<Vec<Run>> {
    let mut runner = Runner::new(place, work.ctx, Some(&work.plans[0].at.key))?;
    let (mut runs, mut seen) = (Vec::new(), HashSet::new());
    for plan in &work.plans {
        for (id, script) in validate::commands_of(work.repo, plan, &[])? {
            if seen.insert(script.clone()) {
                runs.push(runner.run(&id, &script)?);
            }
            let Some(run) = runs.iter().find(|run| run.command == script) else { continue };
            if !run.passed() {
                return Err(failure(work, candidate, run, &plan.name));
            }
            // An overall gate may ask for the checklist, so the receipts must be there by then.
            checklist::keep_receipts(work.repo, &plan.at, std::slice::from_ref(run))?;
        }
    }
    Ok(runs)
}

fn failure(work: &Work, candidate: &Candidate, run: &Run, plan: &str) -> Error {
    let error = Error::new(
        Code::ProofFailed,
        format!("{plan} fails on the commit that would land, so nothing has: {}", run.account()),
    );
    if candidate.base_moved {
        return error.hint(format!("{0} has moved since the validation: git merge {0}, mend what breaks, and validate again", text::shell_word(&work.base)));
    }
    if work.options.in_place {
        return error.hint("mend it, and validate again");
    }
    error.hint("it passed in your checkout, which has what no commit holds: ignored files, installed dependencies, hidden edits")
        .hint("commit what is missing, name it in .worktreeinclude, or make it with [dev] setup")
        .hint("or, to prove it in your checkout, add --in-place")
}
