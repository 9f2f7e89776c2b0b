//! Decides by runs what one of the challenger's tests shows.

use super::hunks::{Hunk, Hunks};
use super::{errors, quotes};
use crate::model::{Result, declares_dependencies};
use crate::outside::{Bench, Compared, Ended, TestFiles, Tree};
use crate::proof::DropReason;
use crate::runners;
use crate::sides::{Edit, Edits, Sides, TestEdit};
use crate::sys::sandbox::Refusal;

/// A test that draws on chance or the clock runs so many more times on each side.
const MORE_FOR_CHANCE: usize = 4;
/// The runs that are spent on finding the hunk.
const MOST_REVERTS: usize = 12;

/// What a test shows.
pub enum Found<'h> {
    /// With the hunks whose revert makes it pass, if those were found.
    Regression(Vec<&'h Hunk>),
    /// With the words of the request.
    Unmet(String),
    Nothing(DropReason),
}

/// One test under examination.
pub struct Examination<'e, 'b> {
    pub bench: &'e mut Bench<'b>,
    pub files: &'e TestFiles,
    pub seen: &'e Compared,
    pub sides: &'e Sides,
}

/// Whether a test's first two results leave anything to find out.
pub fn is_promising(seen: &Compared) -> bool {
    seen.new.is_failure() && !matches!(seen.old, Ended::Skipped | Ended::NotRun(_))
}

/// Runs a file on both sides. The tests that are likeliest to show something come first.
pub fn compare(bench: &mut Bench, files: &TestFiles, file: &str) -> Result<Vec<Compared>> {
    let mut compared = bench.compare(files, file, true)?;
    for seen in compared.iter_mut().filter(|it| it.old == Ended::Passed) {
        seen.new = errors::counting_crashes(seen.new.clone(), file, &files.texts[file]);
    }
    compared
        .sort_by_key(|it| (!is_promising(it), it.old != Ended::Passed, it.new == Ended::Passed));
    Ok(compared)
}

impl Examination<'_, '_> {
    pub fn run<'h>(&mut self, hunks: &'h Hunks, intent: &str) -> Result<Found<'h>> {
        let Compared { file, test, old, new, refused, .. } = self.seen;
        let reason = match new {
            Ended::Passed => DropReason::Passes,
            Ended::NotLoaded(_) => DropReason::DoesNotLoad,
            _ if !is_promising(self.seen) => DropReason::DidNotRun,
            _ if self.only_inspects() => DropReason::ReadsSource,
            Ended::Failed(why) if errors::lacks_a_private_name(why, &self.files.texts[file]) => {
                DropReason::PrivateName
            }
            Ended::Failed(why) if self.may_lack_a_new_dependency(why) => DropReason::DoesNotLoad,
            _ if *old == Ended::Passed => return self.as_regression(hunks),
            _ => match quotes::quoted(&self.files.comments_on(file, test), intent) {
                Some(quote) => return self.as_unmet(quote),
                None if refused[1].iter().any(is_connection) => DropReason::Refused,
                None => DropReason::FailsOnBothSides,
            },
        };
        Ok(Found::Nothing(reason))
    }

    /// How it ends alone on a tree, and what it is refused there.
    fn on(&mut self, tree: &Tree) -> Result<(Ended, Vec<Refusal>)> {
        let Compared { file, test, limit_millis, .. } = self.seen;
        let (ended, refused) =
            self.bench.run_alone(tree, self.files, (file, test), *limit_millis)?;
        Ok((
            errors::counting_crashes(ended, file, &self.files.texts[file]),
            Vec::from_iter(refused),
        ))
    }

    /// The copy may have only the packages that the user has installed.
    fn may_lack_a_new_dependency(&self, why: &str) -> bool {
        errors::lacks_a_module(why)
            && self.bench.terms.work.change.paths().any(|it| declares_dependencies(&it))
    }

    fn passes_on(&mut self, tree: &Tree) -> Result<bool> {
        Ok(self.on(tree)?.0 == Ended::Passed)
    }

    fn as_unmet<'h>(&mut self, quote: String) -> Result<Found<'h>> {
        let (ended, refused) = self.on(&Tree::change())?;
        Ok(match ended.is_failure() {
            true if refused.is_empty() => Found::Unmet(quote),
            true => Found::Nothing(DropReason::Refused),
            false => Found::Nothing(DropReason::Flaky),
        })
    }

    fn as_regression<'h>(&mut self, hunks: &'h Hunks) -> Result<Found<'h>> {
        if self.repeats_a_rewritten_expectation() {
            return Ok(Found::Nothing(DropReason::RewrittenExpectation));
        }
        if let Some(reason) = self.doubt(hunks)? {
            return Ok(Found::Nothing(reason));
        }
        // The new tests may not build with the old code. Then the old ones are put back for each revert.
        let (code, mut old_tests) = (hunks.in_code(), Edits::new());
        if code.len() < hunks.all.len() {
            match self.on(&Tree::change().with(hunks.reverted(&code), "the old code"))?.0 {
                Ended::Passed => {}
                ended if ended.is_failure() => return Ok(Found::Nothing(DropReason::NotTheCode)),
                _ => {
                    let others = hunks.all.iter().filter(|it| !it.is_code);
                    old_tests.extend(others.map(|it| (it.path.as_str().into(), Edit::PutBack)));
                }
            }
        }
        let cause = narrow(code, |some| {
            let edits = hunks.reverted(some).into_iter().chain(old_tests.clone()).collect();
            self.passes_on(&Tree::change().with(edits, "the change without some hunks"))
        })?;
        Ok(Found::Regression(cause))
    }

    /// Runs it alone once more on each side. Those runs also tell whether it looks at the source.
    fn doubt(&mut self, hunks: &Hunks) -> Result<Option<DropReason>> {
        let [old, new] = hunks.with_other_side_as_comment();
        let (ended, refused_before) = self.on(&Tree::base().with(old, "the base again"))?;
        if ended != Ended::Passed {
            let reads = self.passes_on(&Tree::base())?;
            return Ok(Some(if reads { DropReason::ReadsSource } else { DropReason::Flaky }));
        }
        let (ended, refused) = self.on(&Tree::change().with(new, "the change again"))?;
        if !ended.is_failure() {
            let reads = self.on(&Tree::change())?.0.is_failure();
            return Ok(Some(if reads { DropReason::ReadsSource } else { DropReason::Flaky }));
        }
        if refused.len() > refused_before.len() || refused.iter().any(is_connection) {
            return Ok(Some(DropReason::Refused));
        }
        let text = &self.files.texts[&self.seen.file];
        let uses_chance = crate::regex!(
            r"(?i)\b(?:u?random|rand|secrets|uuid\w*|time_ns|getpid|SystemTime)\b|\bnow\(|\btime\("
        )
        .is_match(text);
        for _ in 0..if uses_chance { MORE_FOR_CHANCE } else { 0 } {
            if !self.passes_on(&Tree::base())? || !self.on(&Tree::change())?.0.is_failure() {
                return Ok(Some(DropReason::Flaky));
            }
        }
        Ok(None)
    }

    /// A test that calls nothing can only crash in the project's code, as it imports that.
    fn only_inspects(&self) -> bool {
        let Compared { file, test, new, .. } = self.seen;
        let paths = Vec::from_iter(self.bench.terms.work.change.paths());
        let names = Vec::from_iter(paths.iter().filter_map(|it| it.rsplit('/').next()));
        let has_compared = matches!(new, Ended::Failed(why) if !runners::is_crash(why));
        self.files.only_inspects(file, test, &names)
            || (has_compared && self.files.calls_nothing(file, test))
    }

    fn repeats_a_rewritten_expectation(&self) -> bool {
        let Some(case) = self.files.case_of(&self.seen.file, &self.seen.test) else { return false };
        let files = || self.sides.test_files.iter();
        let rewritten = self.sides.written.iter();
        let mut rewritten =
            rewritten.filter(|it| matches!(it.edit, TestEdit::Edited | TestEdit::Removed));
        rewritten.any(|written| {
            let is_at = |source: &Option<crate::sides::TestSource>,
                         case: &crate::lang::TestCase| {
                source.as_ref().is_some_and(|it| it.file == case.file && it.line == case.line)
            };
            let old = files().flat_map(|it| &it.before.cases).find(|it| is_at(&written.before, it));
            let now = files().flat_map(|it| &it.after.cases).find(|it| is_at(&written.after, it));
            old.is_some_and(|old| case.repeats_what_was_lost(old, now))
        })
    }
}

fn is_connection(refusal: &Refusal) -> bool {
    matches!(refusal, Refusal::Connect(_))
}

/// The fewest of `all` that can be found to make `passes` true, which they do together.
fn narrow<T: Copy>(
    mut all: Vec<T>,
    mut passes: impl FnMut(&[T]) -> Result<bool>,
) -> Result<Vec<T>> {
    let (mut runs, mut size) = (0, all.len().div_ceil(2));
    while all.len() > 1 {
        let mut found = None;
        for some in all.chunks(size).take(MOST_REVERTS - runs) {
            runs += 1;
            if passes(some)? {
                found = Some(some.to_vec());
                break;
            }
        }
        match found {
            Some(some) => all = some,
            None if size == 1 => break,
            None => {}
        }
        size = size.min(all.len()).div_ceil(2);
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hunks_are_narrowed_to_those_that_matter() {
        // A revert of hunk 1 without hunk 6 breaks the build.
        for (count, needed, found) in [
            (1, &[0][..], &[0][..]),
            (7, &[4], &[4]),
            (7, &[2], &[2]),
            (60, &[37], &[37]),
            (7, &[4, 5], &[4, 5]),
            (3, &[0, 2], &[0, 1, 2]),
        ] {
            let mut runs = 0;
            let narrowed = narrow(Vec::from_iter(0..count), |some| {
                runs += 1;
                Ok(needed.iter().all(|it| some.contains(it)) && (count != 7 || !some.contains(&1)))
            });
            assert_eq!(narrowed.unwrap(), found);
            assert!(runs <= MOST_REVERTS);
        }
    }
}
