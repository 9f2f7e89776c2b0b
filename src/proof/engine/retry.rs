//! The one retry rule: a pass is believed at once, and a failure only when it comes again without
//! the other tests. A test that gets no result is tried alone, and is unknown after that.

use std::collections::HashMap;

use super::{Analysis, Step};
use crate::proof::facts::{Listing, Observation, Status, Test};
use crate::proof::scenario::{CommandId, Limit, Request, Scenario, Selection, Tests};
use crate::runners::TestId;

/// How often a whole command runs again before its failures are held against the change.
pub const WHOLE_RETRIES: usize = 2;
/// How many more runs a test gets that draws on chance or on the clock, or fails for no visible cause.
pub const RETRIES_FOR_CHANCE: usize = 4;
/// So many test functions are tried one by one, where a group of them says too little.
pub const TRIED_ALONE: usize = 8;
/// An altered run hangs when it takes this many milliseconds more than three plain ones.
const HANG_MARGIN: u64 = 5000;

/// What has become of a test that did not pass at first.
#[derive(Clone, Copy)]
pub struct Retried<'a> {
    pub test: &'a Test,
    /// `NotRun` when it is still unknown.
    pub status: Status,
    /// The last run that it was asked for in.
    pub run: &'a Observation,
}

/// The time after which a run hangs, given that of a plain one.
pub fn hang_limit(millis: u64) -> Limit {
    Limit(millis * 3 + HANG_MARGIN)
}

/// These tests for a runner to choose; all, if it cannot choose one of them.
pub fn select<'t>(tests: impl IntoIterator<Item = &'t Test>) -> Selection {
    let ids = tests.into_iter().map(|test| test.can_run_alone.then(|| test.id.clone()));
    ids.collect::<Option<Vec<TestId>>>().unwrap_or_default().into()
}

/// These tests by their functions, in the order in which they come.
pub fn by_function<'t>(tests: &[&'t Test]) -> Vec<Vec<&'t Test>> {
    let (mut groups, mut places) = (Vec::new(), HashMap::new());
    for test in tests {
        let at = *places.entry(&test.function).or_insert(groups.len());
        groups.resize_with(groups.len().max(at + 1), Vec::new);
        groups[at].push(*test);
    }
    groups
}

impl<'a> Analysis<'a> {
    /// The time limit for a command on a tree that nobody wrote. Without a runner that says when
    /// its tests begin, a hang cannot be told from a slow build.
    pub(super) fn limit_for(&mut self, command: CommandId) -> Step<Option<Limit>> {
        let (now, base) = (self.now(command), self.base(command)?);
        Ok((now.listing != Listing::Unread).then(|| hang_limit(now.millis.max(base.millis))))
    }

    /// As [`Self::ask`], but a run that was still building at its limit gets the project's timeout.
    pub(super) fn ask_patiently(&mut self, request: Request) -> Step<&'a Observation> {
        let run = self.ask(request.clone())?;
        // A thread that a test has left running may keep the runner from ending.
        let chosen = request.scenario.only.tests();
        let has_all = !chosen.is_empty() && chosen.iter().all(|id| run.find(id).is_some());
        if !run.was_stopped() || run.is_cut_short || has_all || request.scenario.limit.is_none() {
            return Ok(run);
        }
        self.ask(Request { scenario: Scenario { limit: None, ..request.scenario }, ..request })
    }

    /// Runs a group of tests again, without the others. None of them passed in `first`.
    pub(super) fn retry(
        &mut self,
        first: (&Request, &'a Observation),
        group: &[&'a Test],
    ) -> Step<Vec<Retried<'a>>> {
        let (request, earlier) = first;
        let scenario = request.scenario.only(select(group.iter().copied()));
        let start =
            if scenario.only == request.scenario.only { request.scenario.attempt + 1 } else { 0 };
        let was_unseen =
            !earlier.broke_off() && group.iter().any(|it| earlier.status(it) == Status::NotRun);
        // It passes on the change, and this tree differs only in other files of tests.
        let may_be_racy = matches!(scenario.tests, Tests::Undone(_))
            && group.iter().any(|it| it.is_named() && it.sources.is_empty() && !it.may_be_affected);
        let for_chance =
            if may_be_racy { RETRIES_FOR_CHANCE } else { self.retries_for_chance(group) };
        let times = 1 + usize::from(was_unseen) + for_chance;

        let (mut open, mut settled) = (group.to_vec(), Vec::new());
        let mut last = (request.clone(), earlier);
        for attempt in start..start + times {
            let again = scenario.attempt(attempt).detail(&request.what);
            let run = self.ask_patiently(again.clone())?;
            let passed = open.extract_if(.., |test| run.status(test) == Status::Passed);
            settled.extend(passed.map(|test| Retried { test, status: Status::Passed, run }));
            last = (again, run);
            if open.is_empty() {
                break;
            }
        }
        let run = last.1;
        if by_function(group).len() > 1 && !scenario.only.tests().is_empty() {
            let unseen: Vec<&Test> =
                open.extract_if(.., |it| run.status(it) == Status::NotRun).collect();
            // Without those that failed, the command may get as far as the others.
            let is_fewer = (1..group.len()).contains(&unseen.len()) && run.may_have_stopped_early;
            let groups = if is_fewer { vec![unseen] } else { by_function(&unseen) };
            for (index, function) in groups.into_iter().enumerate() {
                match index < TRIED_ALONE {
                    true => settled.extend(self.retry((&last.0, run), &function)?),
                    false => open.extend(function),
                }
            }
        }
        settled.extend(open.into_iter().map(|test| Retried {
            test,
            status: run.status(test),
            run,
        }));
        Ok(settled)
    }

    /// How many more runs these tests need, since one may fail or pass by luck.
    pub(super) fn retries_for_chance(&self, tests: &[&Test]) -> usize {
        let mut sources = tests.iter().flat_map(|test| self.subject.sources(test));
        if sources.any(|it| it.uses_chance) { RETRIES_FOR_CHANCE } else { 0 }
    }
}
