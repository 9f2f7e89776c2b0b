//! Every run starts without what earlier ones left. A command that needs the output of an earlier
//! one, as `npm test` may need `npm run build`, has that one run first, on each tree.

use super::lab::{Lab, Trial};
use super::run::{Run, Witness, tests_of};
use super::sides::Edits;
use crate::check::uses::Use;
use crate::model::Result;
use crate::runners::TestStatus;

impl Lab<'_> {
    /// After a run in which something did not pass: finds out whether that is for want of what an
    /// earlier check builds. True when it is, and the run has to be repeated.
    pub(super) fn learn_builders(
        &mut self,
        edits: &Edits,
        trial: &Trial,
        run: &Run,
    ) -> Result<bool> {
        let check = trial.check;
        let may_build = |at: &usize| !self.check(*at).is_final && self.use_of(*at) != Use::Searches;
        let earlier: Vec<usize> = (0..check).filter(may_build).collect();
        if earlier.is_empty() || self.builders.contains_key(&check) || self.check(check).is_final {
            return Ok(false);
        }
        let is_the_change = edits.is_empty() && !trial.is_confined;
        let mut only = trial.only.clone();
        let mut passed_alone = passes(run);
        if let Some(now) = self.now.get(check).cloned() {
            let is_asked =
                |it: &Witness| only.is_empty() || only.iter().any(|own| own.name == it.name);
            let mut lost = now.witnesses(check, self.check(check));
            lost.retain(|it| {
                !run.passes(it) && !self.self_sufficient.contains(&it.name) && is_asked(it)
            });
            if lost.is_empty() {
                return Ok(false);
            }
            if !is_the_change {
                only = tests_of(&lost);
                let alone = self.run_after(&[], &Edits::new(), &control(check, &only))?;
                if lost.iter().all(|it| alone.passes(it)) {
                    self.self_sufficient.extend(lost.into_iter().map(|it| it.name));
                    return Ok(false);
                }
                passed_alone = passes(&alone);
            }
        } else if run.passed && run.with_status(TestStatus::Skipped).next().is_none() {
            return Ok(false);
        }

        let mut builders = Vec::new();
        for (index, at) in earlier.iter().enumerate() {
            self.run_after(&[], &Edits::new(), &control(*at, &[]))?;
            if self.copy.has_litter()? {
                // Those after it may build on what it has left.
                builders = earlier[index..].to_vec();
                break;
            }
        }
        let helps = !builders.is_empty()
            && passes(&self.run_after(&builders, &Edits::new(), &control(check, &only))?)
                > passed_alone;
        self.builders.insert(check, if helps { builders } else { Vec::new() });
        Ok(helps)
    }
}

fn control(check: usize, only: &[crate::runners::TestResult]) -> Trial<'static> {
    let what = "whether one command needs another's output";
    Trial { what, check, only: only.to_vec(), is_detail: true, ..Trial::default() }
}

/// Orders runs by how much passed in them.
fn passes(run: &Run) -> (usize, bool) {
    (run.tests.as_ref().map_or(0, |tests| tests.passed()), run.passed)
}
