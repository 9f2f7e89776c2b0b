//! Whether a turn may end, by the verdict on its tree.

use super::ruling::Ruling;
use super::turn::{Turn, TurnWork};
use crate::hosts::context::{self, defused};
use crate::model::{Result, text};
use crate::planning::modes::Mode;
use crate::proof::ProofVerdict;
use crate::report::TreeVerdict;
use crate::select;
use crate::workspace::{Repo, Snapshot, detect, unless_no_base};

const WAY_OUT: &str = "Do not weaken a test. If it failed before your work, or you need the user, say so plainly; do not say that it is done.";
const WHAT_COUNTS: &str = "A proof from before your last edit does not count, nor one that --verify or --base has narrowed.";

/// `verdict` is the one on this very tree, if it has any.
pub fn rule(
    repo: &Repo,
    turn: &Turn,
    now: &Snapshot,
    work: &TurnWork,
    verdict: Option<&TreeVerdict>,
) -> Result<Ruling> {
    if work.code.is_empty() && work.has_root_commit {
        return Ok(Ruling::Tell(
            "the change has no proof: a first commit has no old code to try".into(),
        ));
    }
    if work.code.is_empty() {
        return rule_on_a_branch_left(repo, turn, now);
    }
    let Some(verdict) = verdict else { return ask_for_a_proof(repo, turn, now, work) };
    let (word, why) = (verdict.word(), defused(verdict.reason.as_deref().unwrap_or_default(), 200));
    if verdict.has_failed {
        let command = match &verdict.plan {
            Some(plan) => format!("alfred validate {}", defused(&text::shell_word(plan), 200)),
            None => prove_command(repo, now, work, verdict.is_quick)?,
        };
        let findings = context::findings(&verdict.findings).unwrap_or_default();
        return Ok(Ruling::Block {
            for_agent: format!(
                "The verdict on this tree is {word}.\n{findings}\nFix that, then run: {command}\n{WAY_OUT}"
            ),
            for_user: format!("with its work {word}: {why}"),
        });
    }
    Ok(match verdict.verdict {
        ProofVerdict::Waiting => Ruling::Tell(format!("the change waits for your word: {why}")),
        ProofVerdict::Inconclusive => Ruling::Tell(format!("the change has no proof: {why}")),
        ProofVerdict::Unproved if turn.mode == Some(Mode::Auto) && verdict.plan.is_none() => {
            Ruling::Block {
                for_agent: "AUTO goes on until a plan is validated. There is none, and no test shows this change.\nRun: alfred plan new TITLE --kind KIND".into(),
                for_user: "with no plan, and no test that shows its change".into(),
            }
        }
        _ if verdict.lacked_time => Ruling::Tell(format!(
            "the change is {word}, but --quick had no time for all tests near it; `alfred prove` runs them"
        )),
        ProofVerdict::Unproved => {
            Ruling::Tell("the change is unproved: it breaks no test that ran, and none shows it".into())
        }
        ProofVerdict::Refuted => Ruling::Tell(format!("the change is refuted: {why}")),
        ProofVerdict::Proved | ProofVerdict::NothingToProve => Ruling::Go,
    })
}

/// The agent is not sent back to it, since the user may have asked for the switch.
fn rule_on_a_branch_left(repo: &Repo, turn: &Turn, now: &Snapshot) -> Result<Ruling> {
    let Some((branch, tree)) = turn.branch_left(repo, now)? else { return Ok(Ruling::Go) };
    let state = match TreeVerdict::find(repo, &tree, None)? {
        Some(it) if it.verdict <= ProofVerdict::Proved && !it.has_failed => return Ok(Ruling::Go),
        Some(it) => format!("is {}", it.word()),
        None => "has no proof".into(),
    };
    Ok(Ruling::Tell(format!("the agent's work on {} {state}", defused(&branch, 200))))
}

fn ask_for_a_proof(repo: &Repo, turn: &Turn, now: &Snapshot, work: &TurnWork) -> Result<Ruling> {
    if detect::test_commands(repo, &now.files, &work.paths).is_empty() {
        let news = "the change has no proof, since no tests were found; set `command` under [test] in alfred.toml";
        return Ok(Ruling::Tell(news.into()));
    }
    let (files, command) = (text::listed(&work.code), prove_command(repo, now, work, true)?);
    let mut for_agent = format!(
        "You have changed {}, and this tree has no verdict.\nRun: {command}",
        defused(&files, 400)
    );
    if turn.blocks > 0 {
        for_agent += &format!("\n{WHAT_COUNTS}");
    }
    let for_user = format!("with no proof of its change; run `{command}`");
    Ok(Ruling::Block { for_agent, for_user })
}

/// The proof that covers the turn's work, and no more of a plan than the turn was about.
fn prove_command(repo: &Repo, now: &Snapshot, work: &TurnWork, is_quick: bool) -> Result<String> {
    let mut command = format!("alfred prove{}", if is_quick { " --quick" } else { "" });
    // On the base branch, what is committed is no part of the change unless the base is named.
    if let Some(first) = &work.first_commit
        && let Some(base) = unless_no_base(repo.base(None, None))?.flatten()
        && repo.git.is_ancestor(first, &base)?
        && let Some(parent) = repo.git.commit(&format!("{first}^"))?
    {
        command += &format!(" --base {}", parent.get(..12).unwrap_or(&parent));
    }
    if select::pinned(repo)?.is_some() {
        let tests = detect::test_commands(repo, &now.files, &work.paths);
        command.extend(tests.iter().map(|it| format!(" --verify {}", text::shell_word(it))));
    }
    Ok(text::printable(&command).replace('\n', " "))
}
