//! The challenger's tests that pass now, and so can join the work.

use super::record::{Challenged, Examined, key_of};
use super::terms_for_strangers;
use crate::judge::Case;
use crate::model::{Finding, Result, Rule};
use crate::outside::{Ended, TestFiles, Tree};
use crate::sides::Files;
use crate::workspace::worktree;

/// What has been put right since the challenger showed it.
#[derive(Default)]
pub struct Fixed {
    /// The tests to add, with their helpers.
    pub files: Files,
    /// For the ledger.
    pub lessons: Vec<Finding>,
    /// Why some that pass cannot be added.
    pub objection: Option<String>,
}

/// Runs the kept tests that the tree lacks. A file waits until each of its regressions is settled.
pub fn fixed_tests(case: Case) -> Result<Fixed> {
    let (repo, tree) = (case.work.repo, &case.work.change.after);
    let key = key_of(repo, case.policy.plan.as_ref())?;
    let record: Challenged = worktree::store_outside(repo).read(&*key)?;
    let mut fixed = Fixed::default();
    if !record.has_kept_tests() {
        return Ok(fixed);
    }
    terms_for_strangers(case)?.with_bench(|bench| {
        bench.is_quiet = true;
        for answer in &record.answers {
            let (files, mut passing) = (TestFiles::new(answer.files.clone()), Vec::new());
            let mut open = Vec::new();
            for kept in answer.kept().filter(|it| tree.get(&it.file).is_none()) {
                let test = (&*kept.file, &kept.test);
                let mut passes_on =
                    |tree| Ok(bench.run_alone(&tree, &files, test, None)?.0 == Ended::Passed);
                let is_meant = || {
                    case.question("", &super::findings::meant(&kept.test.name))
                        .attestation
                        .is_some()
                };
                let passes: Result<bool> = passes_on(Tree::change());
                if passes? {
                    passing.push(kept);
                } else if !is_meant() && passes_on(Tree::base())? {
                    open.push(&kept.file);
                }
            }
            passing.retain(|it| !open.contains(&&it.file));
            if passing.is_empty() {
                continue;
            }
            let passes = |test: &Examined| passing.iter().any(|it| std::ptr::eq(*it, test));
            let is_harmless = |it: &Examined| passes(it) || (it.dropped.is_some() && it.is_sound());
            let (cut, whole) =
                (answer.files_with(passes, passes), answer.files_with(passes, is_harmless));
            match bench.first_to_join(cut, whole)? {
                Ok(files) => fixed.files.extend(files),
                Err(why) => fixed.objection = Some(why),
            }
            let lesson = |it: &&Examined| Finding::new(Rule::Regression, "").with_lesson(&it.says);
            fixed.lessons.extend(passing.iter().map(lesson));
        }
        Ok(())
    })?;
    Ok(fixed)
}
