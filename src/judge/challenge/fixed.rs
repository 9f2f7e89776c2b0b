//! The challenger's tests that pass now, and so can join the work.

use super::record::{Answer, Challenged, Examined, key_of};
use super::{examine, findings, terms_for_strangers};
use crate::judge::Case;
use crate::model::{Finding, Result, Rule};
use crate::outside::{Bench, Ended, TestFiles};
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

/// Runs the kept tests that the tree lacks.
pub fn fixed_tests(case: Case) -> Result<Fixed> {
    let repo = case.work.repo;
    let key = key_of(repo, case.policy.plan.as_ref())?;
    let record: Challenged = worktree::store_outside(repo).read(&*key)?;
    let mut fixed = Fixed::default();
    if !record.has_kept_tests() {
        return Ok(fixed);
    }
    terms_for_strangers(case)?.with_bench(|bench| {
        bench.is_quiet = true;
        for answer in &record.answers {
            let passing = passing_in(answer, case, bench)?;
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

/// A file waits until each of its regressions is fixed, or a person has said that it is meant.
fn passing_in<'a>(answer: &'a Answer, case: Case, bench: &mut Bench) -> Result<Vec<&'a Examined>> {
    let (files, mut passing) = (TestFiles::new(answer.files.clone()), Vec::new());
    for file in files.runnable().into_iter().filter(|it| case.work.change.after.get(it).is_none()) {
        let kept = Vec::from_iter(answer.kept().filter(|it| it.file == file));
        if kept.is_empty() {
            continue;
        }
        let compared = examine::compare(bench, &files, file)?;
        let results = kept.into_iter().filter_map(|it| Some((it, it.among(&compared)?)));
        let (passed, failed): (Vec<_>, Vec<_>) = results.partition(|it| it.1.new == Ended::Passed);
        let is_meant = |name: &str| case.question("", &findings::meant(name)).attestation.is_some();
        if failed.iter().all(|(_, seen)| seen.old != Ended::Passed || is_meant(&seen.test.name)) {
            passing.extend(passed.into_iter().map(|it| it.0));
        }
    }
    Ok(passing)
}
