//! Runs the checks on a copy of the tree in which a part of the change is put back.

use super::context::Context;
use crate::checklist::Receipts;
use crate::model::{Finding, Result, Rule};
use crate::plan::Check;
use crate::review::code::{Language, Source};
use crate::sys::{files, git::path_of};
use crate::workspace::{
    Change, ChangedFile, CheckResult, FileDiff, Outcome, Runner, TestSide, Worktree, worktree,
};

/// What an edit to the copy did to the checks.
pub enum Trial {
    Passes,
    /// This check fails because of the edit.
    Fails(CheckResult),
    /// This check gave no answer, or fails in a copy even without the edit.
    Unclear(CheckResult),
}

/// Runs `checks` in an edited copy. A failure counts only if an unedited copy passes.
pub fn run(
    context: &Context,
    checks: &[Check],
    edit: impl Fn(&Worktree) -> Result<()>,
) -> Result<Trial> {
    let mut results = run_in_copy(context, checks, edit)?;
    let ran = &checks[..results.len()];
    let Some(failure) = results.pop().filter(|last| !last.passed()) else {
        return Ok(Trial::Passes);
    };
    if failure.outcome == Outcome::Unknown {
        return Ok(Trial::Unclear(failure));
    }
    Ok(match run_in_copy(context, ran, |_| Ok(()))?.pop() {
        Some(last) if !last.passed() => Trial::Unclear(last),
        _ => Trial::Fails(failure),
    })
}

/// The results up to the first check that does not pass.
pub fn run_in_copy(
    context: &Context,
    checks: &[Check],
    edit: impl Fn(&Worktree) -> Result<()>,
) -> Result<Vec<CheckResult>> {
    worktree::require_redirectable(context.repo, context.ctx, checks)?;
    let copy = Worktree::copy_of(context.repo, context.ctx, context.snapshot, edit)?;
    let keep_receipts = |results: &[CheckResult]| match &context.policy.plan {
        Some(plan) => Receipts::keep_in_scratch(&copy.repo, &plan.at, results),
        None => Ok(()),
    };
    let mut runner = Runner::new(&copy.repo, context.ctx, None)?;
    runner.stop_at_failure = true;
    runner.on_results = Some(&keep_receipts);
    let named = |check: &Check| Check { id: format!("trial {}", check.id), ..check.clone() };
    runner.run_checks(&checks.iter().map(named).collect::<Vec<_>>())
}

/// Makes these files in the copy what they were at the base.
pub fn put_back<'a>(copy: &Worktree, files: impl Iterator<Item = &'a ChangedFile>) -> Result<()> {
    let (mut entries, mut paths) = (Vec::new(), Vec::new());
    for file in files {
        files::remove(&copy.repo.root.join(path_of(&file.path)))?;
        if let Some(blob) = &file.before {
            entries
                .push([format!("{:o} {}\t", blob.mode, blob.id).as_bytes(), &file.path].concat());
            paths.push(&file.path);
        }
    }
    let git = &copy.repo.git;
    git.call("update-index -z --add --replace --index-info").stdin_paths(entries).run()?;
    git.call("checkout-index -f -z --stdin").stdin_paths(paths).run()
}

/// Says that `what` is not known, because of how a check ended in the copy.
pub fn unclear(what: &str, result: &CheckResult) -> Finding {
    let why = match result.outcome {
        Outcome::Unknown => "a condition gave no answer in a clean copy",
        _ => "the conditions fail in a clean copy even as they are",
    };
    Finding::new(Rule::TrialUnclear, format!("{what}: {why}\n{}", result.account()))
}

/// Without the change's own code, some condition must fail.
pub fn prove(context: &Context, change: Option<&Change>) -> Result<Option<Finding>> {
    let Some(change) = change else {
        let finding = Finding::new(
            Rule::TrialUnclear,
            "nothing could be proved: this clone does not know the change",
        );
        return Ok(Some(finding.suggest("fetch the base branch, or name the base with --base")));
    };
    let test_side = &context.repo.test_side;
    let sources = change.diffs(context.repo)?.only(|file| Language::of(&file.path).is_some());
    let take_code_out = |copy: &Worktree| {
        put_back(
            copy,
            change.files.iter().filter(|file| !test_side.holds(&file.path.to_string())),
        )?;
        let written = sources.map(|diff| match old_code_with_new_tests(diff, test_side) {
            Some(text) => files::write_unsynced(&copy.repo.root.join(&diff.path), text),
            None => Ok(()),
        })?;
        written.into_iter().collect()
    };
    // An overall gate may fail for reasons of its own, such as a missing changelog entry.
    let mut checks = context.policy.checks.clone();
    if checks.iter().any(|check| !check.is_final) {
        checks.retain(|check| !check.is_final);
    }
    Ok(match run(context, &checks, take_code_out)? {
        Trial::Fails(_) => None,
        Trial::Unclear(result) => Some(unclear("nothing could be proved", &result)),
        Trial::Passes => Some(Finding::new(
            Rule::ProvesNothing,
            "every condition still passes with the change taken out, so the tests prove nothing about it",
        )),
    })
}

/// For a file that holds tests beside its code: its code as it was, with the tests that it has now.
fn old_code_with_new_tests(diff: &FileDiff, test_side: &TestSide) -> Option<String> {
    // A file that cannot be parsed is put back whole.
    let after = Source::parse(&diff.path, &diff.after, test_side).ok()?;
    if after.is_test_file || after.measured.inline_tests.is_empty() || !diff.before.exists {
        return None;
    }
    let before = Source::parse(&diff.old_path, &diff.before, test_side).ok()?;
    let part = |source: &Source, tests: bool| -> String {
        let chars = source.text.char_indices();
        chars.filter(|(at, _)| source.is_test_code(*at) == tests).map(|(_, c)| c).collect()
    };
    Some(format!("{}\n{}\n", part(&before, false), part(&after, true)))
}
