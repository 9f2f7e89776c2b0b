//! The challenger: an agent writes tests for what a change has broken, and only their runs count.
//!
//! It is asked once about each hunk. The tests that showed something are kept, and every later
//! judgement of the work tries them again, with or without an agent.

mod ask;
mod errors;
mod examine;
mod findings;
mod fixed;
mod hunks;
mod parts;
mod prompt;
mod quotes;
mod record;

use std::collections::HashSet;

pub use fixed::fixed_tests;
pub use record::{kept_file, kept_paths, key_of};

use self::examine::{Examination, Found, is_promising};
use self::findings::{Shown, challenge_of};
use self::hunks::Hunks;
use self::record::{Answer, Challenged, Examined};
use super::access::access_of;
use super::{Case, Judged};
use crate::agent::Agent;
use crate::model::{Finding, Result, Rule, secret::redact, text};
use crate::outside::{Bench, Compared, Ended, Terms, TestFiles};
use crate::proof::{Access, DropReason, DroppedTest};
use crate::sides::Sides;

/// What the id begins with by which a person accepts a regression.
pub const ID: char = 'X';
/// Of one answer's tests that fail on the change, so many are looked into.
const MOST_EXAMINED: usize = 6;

/// Who is to challenge a change.
#[derive(Clone, Debug)]
pub struct Challenger {
    /// `None` where one is required, and none is named.
    pub agent: Option<Agent>,
    /// The user has asked for it just now, so it is asked even about work that fails already.
    pub is_demanded: bool,
}

/// A change, as the challenger's tests are held against it.
struct Subject<'a> {
    case: Case<'a>,
    sides: &'a Sides,
    hunks: &'a Hunks,
    intent: &'a str,
}

/// The terms for tests that a model wrote from a stranger's text. No setting gives them the network.
pub fn terms_for_strangers(case: Case) -> Result<Terms> {
    let access = match access_of(case)? {
        Access::Confined { .. } => Access::Confined { network: case.options.network },
        other => other,
    };
    Ok(Terms { work: case.work, ctx: case.ctx, policy: case.policy, access, is_trusted: false })
}

/// Tries the kept tests, asks about what is new, and adds what came of both.
pub(super) fn check(case: Case, sides: &Sides, judged: &mut Judged) -> Result<()> {
    let (repo, is_open) = (case.work.repo, !judged.findings.iter().any(Finding::blocks));
    let challenger = case.options.challenger.as_ref().filter(|it| it.is_demanded || is_open);
    let key = &key_of(repo, case.policy.plan.as_ref())?;
    let mut record = Challenged::load(case, key)?;
    if challenger.is_none() && record.answers.is_empty() {
        return Ok(());
    }
    if case.ctx.check().is_err() {
        judged
            .findings
            .push(Finding::new(Rule::TrialUnclear, "the proof was stopped before the challenge"));
        return Ok(());
    }
    let (hunks, intent) = (&Hunks::read(case.work)?, &intent_of(case)?);
    let subject = Subject { case, sides, hunks, intent };
    let terms = terms_for_strangers(case)?;
    (record.base, record.commands) = (case.work.change.base.clone(), terms.commands());
    terms.with_bench(|bench| {
        bench.is_quiet = true;
        if let Some(challenger) = challenger {
            subject.ask(challenger, bench, (&mut record, key), judged)?;
        }
        for at in 0..record.answers.len() {
            let is_new = record.answers[at].tests.is_none();
            let tests = subject.examine(bench, &record.answers[at], judged)?;
            let has_run = |it: &Examined| !it.dropped.is_some_and(DropReason::leaves_a_gap);
            // That is no answer, so where one is required the next run asks again.
            if is_new && case.policy.settings.challenger.required && !tests.iter().any(has_run) {
                subject.gap("none of the challenger's tests could run", judged);
                record.asked.clear();
            }
            record.answers[at].tests = Some(tests);
            record.save(repo, key)?;
        }
        Ok(())
    })?;
    let dropped = judged.proof.challenge.iter().flat_map(|it| &it.dropped);
    let unknown = Vec::from_iter(dropped.filter(|it| it.reason.leaves_a_gap()).cloned());
    for DroppedTest { test, reason } in unknown {
        judged.not_run(format!("the challenger's {test}: it {}", reason.words()));
    }
    Ok(())
}

/// What the change is meant to do: `--intent`, the plan, or else the commits' messages.
fn intent_of(case: Case) -> Result<String> {
    let plan = case.policy.plan.as_ref().map(|plan| plan.authored_text());
    let given = Vec::from_iter(case.options.intent.clone().into_iter().chain(plan));
    match &case.work.change.base {
        Some(base) if given.is_empty() => {
            let log = case
                .work
                .repo
                .git
                .call("log --no-show-signature --no-merges --reverse --format=%B");
            Ok(log.args([&format!("{base}..HEAD"), "--"]).lines()?.join("\n"))
        }
        _ => Ok(given.join("\n\n")),
    }
}

impl Subject<'_> {
    /// Notes that something was not challenged. That is no fault of the work's, and no pass.
    fn gap(&self, why: &str, judged: &mut Judged) {
        let why = redact(&text::clip(&text::one_line(why), 600));
        if self.case.policy.settings.challenger.required {
            let finding =
                Finding::new(Rule::TrialUnclear, format!("[challenger] is required, and {why}"));
            judged.findings.push(
                finding.suggest(
                    "`alfred log challenger` shows what it did; the same command asks again",
                ),
            );
        }
        judged.not_run(format!("what the change may have broken: {why}"));
    }

    /// Runs an answer's tests: all of them the first time, and later those that were kept.
    fn examine(
        &self,
        bench: &mut Bench,
        answer: &Answer,
        judged: &mut Judged,
    ) -> Result<Vec<Examined>> {
        let files = &TestFiles::new(answer.files.clone());
        let Some(known) = &answer.tests else { return self.examine_new(bench, files, judged) };
        let mut compared = Vec::new();
        for file in
            files.runnable().into_iter().filter(|file| answer.kept().any(|it| it.file == *file))
        {
            compared.extend(examine::compare(bench, files, file)?);
        }
        for test in known {
            match test.dropped {
                Some(reason) => drop_test(&test.test.name, reason, judged),
                None => self.try_again(bench, files, (test, &compared), judged)?,
            }
        }
        Ok(known.clone())
    }

    fn examine_new(
        &self,
        bench: &mut Bench,
        files: &TestFiles,
        judged: &mut Judged,
    ) -> Result<Vec<Examined>> {
        let mut compared = Vec::new();
        for file in files.runnable() {
            compared.extend(examine::compare(bench, files, file)?);
        }
        compared.sort_by_key(|it| !is_promising(it));
        // The first case stands for a test with parameters.
        let mut functions = HashSet::new();
        compared.retain(|it| functions.insert((it.file.clone(), it.test.function_id())));

        let mut examined = Vec::new();
        for (place, seen) in compared.iter().enumerate() {
            let found = match place < MOST_EXAMINED || !is_promising(seen) {
                true => Examination { bench, files, seen, sides: self.sides }
                    .run(self.hunks, self.intent)?,
                false => Found::Nothing(DropReason::TooMany),
            };
            let (says, dropped) = match &found {
                Found::Regression(_) => (who_is_hurt(files, seen), None),
                Found::Unmet(quote) => (text::clip_words(&redact(quote), 300), None),
                Found::Nothing(reason) => (String::new(), Some(*reason)),
            };
            self.add(found, Shown { files, seen, says: &says }, judged);
            examined.push(Examined {
                file: seen.file.clone(),
                test: seen.test.clone(),
                says,
                dropped,
            });
        }
        Ok(examined)
    }

    fn try_again(
        &self,
        bench: &mut Bench,
        files: &TestFiles,
        (kept, compared): (&Examined, &[Compared]),
        judged: &mut Judged,
    ) -> Result<()> {
        let Some(seen) = kept.among(compared) else { return Ok(()) };
        let found = match (&seen.old, &seen.new) {
            (_, Ended::Passed) => {
                challenge_of(judged).fixed.push(redact(&kept.test.name));
                return Ok(());
            }
            // Otherwise to keep it from running would be a way out.
            (Ended::Passed, Ended::NotLoaded(_) | Ended::NotRun(_) | Ended::Skipped) => {
                Found::Regression(Vec::new())
            }
            _ => Examination { bench, files, seen, sides: self.sides }
                .run(self.hunks, self.intent)?,
        };
        self.add(found, Shown { files, seen, says: &kept.says }, judged);
        Ok(())
    }

    fn add(&self, found: Found, shown: Shown, judged: &mut Judged) {
        match found {
            Found::Regression(cause) => {
                shown.as_regression(self.case, (self.hunks, &cause), judged)
            }
            Found::Unmet(_) => shown.as_unmet(judged),
            Found::Nothing(reason) => drop_test(&shown.seen.test.name, reason, judged),
        }
    }
}

fn drop_test(name: &str, reason: DropReason, judged: &mut Judged) {
    challenge_of(judged).dropped.push(DroppedTest { test: redact(name), reason });
}

/// The test's comment, or else its name.
fn who_is_hurt(files: &TestFiles, seen: &Compared) -> String {
    let comment = files.comments_on(&seen.file, &seen.test);
    let says = if comment.is_empty() { &seen.test.name } else { &comment };
    text::clip_words(&redact(&text::printable(says)), 300)
}
