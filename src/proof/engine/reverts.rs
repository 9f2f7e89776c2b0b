//! The sixth experiment: can a hunk be reverted without a test failing? It needs no parser, so it
//! also sees templates, settings and SQL. What it finds is a gap, and decides no verdict.

use std::collections::HashSet;

use super::allowance::Allowance;
use super::other_tests::Tried;
use super::retry::{hang_limit, select};
use super::suites::Suite;
use super::{Analysis, Step};
use crate::model::{Kind, text};
use crate::proof::facts::{Observation, Status, Test};
use crate::proof::result::{FunctionState, Gap, GapKind, ProofVerdict};
use crate::proof::scenario::{Code, Request, Scenario, Tests};
use crate::proof::subject::{Hunk, Shard};
use crate::runners::TestId;

/// What came of reverting some hunks. Of several commands' answers the greatest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Answer {
    Unnoticed(Tried),
    NotTried,
    Noticed,
}

impl<'a> Analysis<'a> {
    /// Tries the hunks that no other experiment has said anything of.
    pub(super) fn try_reverts(&mut self) -> Step {
        let subject = self.subject;
        let has_evidence = self.out.provisional == ProofVerdict::Proved;
        if self.suites.is_empty()
            || self.claim.kind == Some(Kind::Refactor)
            || (has_evidence && subject.is_one_hunk)
        {
            return Ok(());
        }
        let mut answers = Vec::new();
        for shard in subject.effort.shards().into_iter().filter(|it| *it != Shard::EMPTY) {
            let mut own: Vec<usize> =
                (0..subject.hunks.len()).filter(|at| shard.holds(*at)).collect();
            own.retain(|at| !self.is_reported(&subject.hunks[*at]));
            let (parsed, others): (Vec<usize>, Vec<usize>) =
                own.iter().partition(|at| subject.hunks[**at].is_parsed);
            if has_evidence {
                answers.extend(self.revert_each(&others, true)?);
                answers.extend(self.revert_each(&parsed, false)?);
            } else if self.is_thorough {
                // The old code is all of them reverted, and `proves-nothing` has said so of the functions.
                let tried = self.passes_on_old_code.filter(|_| !self.is_evidence_unknown);
                let is_unnoticed = self.out.proof.tests.shallow.is_empty()
                    && self.out.proof.tests.flaky.is_empty();
                let answer =
                    tried.filter(|_| is_unnoticed).map_or(Answer::NotTried, Answer::Unnoticed);
                answers.extend(others.into_iter().map(|at| (at, answer)));
            }
        }
        self.report_reverts(answers);
        Ok(())
    }

    /// Whether it lies in a function that no test holds, or in lines that none executes.
    fn is_reported(&self, hunk: &Hunk) -> bool {
        let (proof, Some(lines)) = (&self.out.proof, &hunk.lines) else { return false };
        let open = proof
            .functions
            .iter()
            .filter(|it| matches!(it.state, FunctionState::Unreached | FunctionState::Unchecked));
        let gaps = proof.gaps.iter().filter(|it| it.kind == GapKind::NeverExecuted);
        let gaps = gaps.filter_map(|it| Some((it.file.as_ref()?, it.line?, it.last_line?)));
        let mut places = open.map(|it| (&it.file, it.line, it.last_line)).chain(gaps);
        places.any(|(file, first, last)| {
            *file == hunk.file && first <= *lines.end() && *lines.start() <= last
        })
    }

    /// With `together`, one run of all at once comes first, as if it were a knock-out: often no test sees any.
    fn revert_each(&mut self, hunks: &[usize], together: bool) -> Step<Vec<(usize, Answer)>> {
        if together && !hunks.is_empty() {
            let answer = self.revert(&[hunks], Allowance::KnockOuts)?[0];
            if answer != Answer::Noticed || hunks.len() == 1 {
                return Ok(hunks.iter().map(|at| (*at, answer)).collect());
            }
        }
        let answers = self.revert(&Vec::from_iter(hunks.chunks(1)), Allowance::Extras)?;
        Ok(hunks.iter().copied().zip(answers).collect())
    }

    /// Reverts each of these sets. In a slow suite the nearest tests go first.
    fn revert(&mut self, sets: &[&[usize]], allowance: Allowance) -> Step<Vec<Answer>> {
        let mut answers = vec![Answer::Unnoticed(Tried::All); sets.len()];
        let mut suites = self.distinct_suites();
        suites.sort_by_key(|it| it.usage());
        for suite in suites {
            let mut own = vec![Answer::NotTried; sets.len()];
            let (all, near) = (suite.passing(), self.near_the_change(suite));
            let rounds =
                [(near, Tried::Nearby), (Some(all).filter(|it| !it.is_empty()), Tried::All)];
            let rounds = rounds.into_iter().filter_map(|(tests, tried)| Some((tests?, tried)));
            for (nth, (tests, tried)) in rounds.enumerate() {
                let is_open = |at: &usize| answers[*at].max(own[*at]) != Answer::Noticed;
                let open: Vec<usize> = (0..sets.len()).filter(is_open).collect();
                let requests =
                    open.iter().map(|at| self.reverting(suite, sets[*at], &tests)).collect();
                let allowance = if nth == 0 { allowance } else { Allowance::Extras };
                let runs = self.ask_if_affordable(requests, allowance)?;
                for (at, run) in open.into_iter().zip(runs) {
                    own[at] =
                        run.and_then(|run| self.answer(run, &tests, tried)).unwrap_or(own[at]);
                }
            }
            answers.iter_mut().zip(own).for_each(|(answer, own)| *answer = own.max(*answer));
        }
        Ok(answers)
    }

    /// The evidence, and the tests that are near the change or known to execute it. `None` unless that
    /// saves time.
    fn near_the_change(&self, suite: Suite<'a>) -> Option<Vec<&'a Test>> {
        let evidence: HashSet<&TestId> = self.out.evidence.iter().map(|it| &it.id).collect();
        let mut tests = suite.passing();
        let all = tests.len();
        tests.retain(|it| evidence.contains(&it.id) || suite.now.nearby.contains(&it.id));
        let can_choose = tests.iter().all(|it| it.can_run_alone);
        (suite.now.is_slow() && can_choose && (1..all).contains(&tests.len())).then_some(tests)
    }

    fn reverting(&self, suite: Suite<'a>, hunks: &[usize], tests: &[&'a Test]) -> Request {
        let is_whole = suite.now.passed() && tests.len() == suite.passing().len();
        let scenario = Scenario {
            reverted: hunks.to_vec(),
            only: select(tests.iter().copied().filter(|_| !is_whole)),
            stops_at_failure: tests.iter().all(|it| it.can_run_alone),
            limit: Some(hang_limit(suite.now.millis)),
            ..Scenario::new(Code::Reverted, Tests::New, suite.id)
        };
        let place = |at: &usize| match &self.subject.hunks[*at] {
            Hunk { file, lines: Some(lines), .. } => format!("{file}:{}", lines.start()),
            Hunk { file, .. } => file.clone(),
        };
        scenario.detail(format!("{} reverted", text::listed(hunks.iter().map(place))))
    }

    /// `None` when the run says nothing, as when the sandbox may be why a test failed.
    fn answer(&self, run: &Observation, tests: &[&Test], tried: Tried) -> Option<Answer> {
        let mut failing = tests.iter().filter(|it| run.status(it).is_failure());
        if failing.any(|it| run.refused.is_empty() || self.passed_confined.contains_key(&it.id)) {
            return Some(Answer::Noticed);
        }
        tests.iter().all(|it| run.status(it) == Status::Passed).then_some(Answer::Unnoticed(tried))
    }

    fn report_reverts(&mut self, mut answers: Vec<(usize, Answer)>) {
        let hunks = &self.subject.hunks;
        answers.retain(|(_, answer)| *answer != Answer::Noticed);
        answers.sort_by_key(|(at, _)| (hunks[*at].is_parsed, *at));
        let untried = answers
            .extract_if(.., |(at, it)| *it == Answer::NotTried && hunks[*at].is_parsed)
            .count();
        let is_alike = |a: &(usize, Answer), b: &(usize, Answer)| {
            hunks[a.0].file == hunks[b.0].file && a.1 == b.1 && !hunks[a.0].is_parsed
        };
        for own in answers.chunk_by(is_alike) {
            let (first, last) = (&hunks[own[0].0], &hunks[own[own.len() - 1].0]);
            let what = match (&first.lines, own.len()) {
                (None, _) => "this file".to_owned(),
                (_, 1) => "this hunk".to_owned(),
                (_, count) => format!("{count} hunks"),
            };
            let gap = match own[0].1 {
                Answer::Unnoticed(Tried::All) => Gap::new(
                    GapKind::Revertible,
                    format!("{what} can be reverted, and no test fails"),
                ),
                Answer::Unnoticed(Tried::Nearby) => Gap::new(
                    GapKind::Revertible,
                    format!("{what} can be reverted, and none of the tests near the change fails"),
                ),
                _ => Gap::new(
                    GapKind::NotChecked,
                    format!("whether a test needs {what} is not known"),
                ),
            };
            self.out.proof.gaps.push(match first.lines.as_ref().zip(last.lines.as_ref()) {
                Some((from, to)) => gap.at(&first.file, *from.start(), *to.end()),
                None => gap.in_file(&first.file),
            });
        }
        if untried > 0 {
            let reason = format!(
                "{} of code could not be reverted in the time; --budget gives more",
                text::plural(untried, "hunk")
            );
            self.out.skipped.push(reason.clone());
            self.out.proof.gaps.push(Gap::new(GapKind::NotChecked, reason));
        }
    }
}
