//! The independent tester: a second agent writes tests from the plan, and they run against the work.

mod ask;
mod bench;
mod scratch;
mod tested;

use serde::{Deserialize, Serialize};

pub use ask::STEP;
pub use tested::Tested;

use self::ask::Commission;
use self::bench::{Bench, Outcome};
use super::Options;
use crate::agent::Agent;
use crate::model::{Code, Ctx, PlanKey, Result, secret::redact, text};
use crate::plan::Plan;
use crate::policy::Policy;
use crate::report::{IndependentTest, TestState};
use crate::runners::{TestResult, TestStatus};
use crate::sides::Files;
use crate::store::Record;
use crate::workspace::{Change, Repo, Snapshot};

/// What the tester has written for a plan.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Submission {
    /// A digest of the plan's content and the tester's settings; empty before it is asked.
    asked_about: String,
    files: Files,
    trouble: Option<String>,
    /// Each test that has run on the work, in the order of their ids.
    seen: Vec<TestResult>,
    /// What joins the work. That is settled once, when no test fails any more.
    kept: Files,
    /// The names of the tests in `kept` that are evidence.
    evidence: Vec<String>,
    /// What joined it while the plan said something else. Those are ordinary tests now.
    kept_earlier: Vec<String>,
}

impl Record for Submission {
    type Key = PlanKey;
    const KIND: &'static str = "tester";
}

/// The paths of the tester's files, which no other agent may write.
pub fn paths(repo: &Repo, plan: &Plan) -> Result<Vec<String>> {
    let submission: Submission = repo.store.read(&plan.at.key)?;
    let is_current = submission.asked_about == subject_of(repo, plan);
    Ok(submission.files.into_keys().filter(|_| is_current).collect())
}

fn subject_of(repo: &Repo, plan: &Plan) -> String {
    let tester = &repo.config.tester;
    let who = (&tester.preset, &tester.command, &tester.model, &tester.program, &tester.args);
    text::digest(format!("{} {}", plan.authored_text(), serde_json::json!(who)))
}

/// Asks the tester unless it has been asked about this plan, and runs its tests on the work.
/// It writes nothing in the checkout.
pub fn consult(repo: &Repo, ctx: &Ctx, plan: &Plan, options: &Options) -> Result<Tested> {
    let Some(agent) = Agent::choose(&repo.config.tester, None, &options.allowance) else {
        return Ok(Tested::without_tests("[tester] names no agent", repo.config.tester.required));
    };
    let snapshot = &Snapshot::take(repo)?;
    let base = super::base_of(repo, plan, options)?;
    let change =
        &Change::since(repo, base, snapshot, Some(&plan.at.key))?.frozen(repo, snapshot)?;
    let mut policy = Policy::of_plan(repo, plan)?;
    policy.attestations = super::attestations(repo, plan, options)?;
    let bench = Bench { repo, ctx, policy: &policy, change, snapshot };
    let Some(signatures) = &bench.signatures()? else { return Ok(Tested::default()) };

    let mut submission: Submission = repo.store.read(&plan.at.key)?;
    let asked_about = subject_of(repo, plan);
    if submission.asked_about != asked_about {
        if crate::sys::process::inside_agent() {
            return Ok(Tested::without_tests("no agent may start the tester", true));
        }
        let written = match (Commission { bench, plan, agent: &agent, signatures }).carry_out() {
            // It never got to work, so the next run asks again.
            Err(error) if is_outage(error.code, agent.settings.required) => {
                return Ok(Tested::without_tests(&error.message, true));
            }
            written => written?,
        };
        let mut kept_earlier = submission.kept_earlier;
        kept_earlier.extend(submission.kept.into_keys());
        let (files, trouble) = (written.files, written.trouble);
        submission = Submission { asked_about, files, trouble, kept_earlier, ..Default::default() };
        repo.store.update(&plan.at.key, |stored| *stored = submission.clone())?;
    }
    let tested = submission.try_on(bench)?;
    repo.store.update(&plan.at.key, |stored| *stored = submission)?;
    Ok(tested)
}

/// A required tester that is out of quota stops the run, as any agent does.
fn is_outage(code: Code, is_required: bool) -> bool {
    code == Code::Agent || (!is_required && matches!(code, Code::Quota | Code::Login))
}

impl Submission {
    fn try_on(&mut self, bench: Bench) -> Result<Tested> {
        let mut tested = Tested { is_consulted: true, ..Tested::default() };
        if self.files.is_empty() {
            tested.trouble = self.trouble.clone();
        } else {
            let all_pass = |outcome: &Outcome| {
                let tests = self.states(bench, outcome);
                !tests.is_empty() && !tests.iter().any(|it| it.state == TestState::Failed)
            };
            match bench.run(&self.files, |it| self.kept.is_empty() && all_pass(it))? {
                Some(outcome) => self.take_in(bench, &outcome, &mut tested)?,
                None => tested.trouble = Some("the work's own tests do not run in a copy".into()),
            }
        }
        tested.paths = self.kept.keys().chain(&self.kept_earlier).cloned().collect();
        tested.missing = self.kept.clone();
        tested.missing.retain(|path, _| bench.snapshot.files.get(path).is_none());
        Ok(tested)
    }

    fn take_in(&mut self, bench: Bench, outcome: &Outcome, tested: &mut Tested) -> Result<()> {
        if !outcome.evidence.is_empty() {
            match bench.worth_keeping(&self.files, outcome)? {
                Ok(kept) => (self.kept, self.evidence) = (kept, outcome.evidence.clone()),
                Err(why) => tested.not_kept = Some(why),
            }
        }
        tested.tests = self.states(bench, outcome);
        self.seen = self.ever_seen(outcome);
        // A command that alfred cannot read passes just as well when it never starts them.
        let is_unseen = |it: &TestResult| it.runner.is_empty() && it.status == TestStatus::Passed;
        if self.seen.iter().any(is_unseen)
            && tested.passed() > 0
            && self.kept.is_empty()
            && outcome.evidence.is_empty()
        {
            tested.tests.clear();
            tested.trouble = Some("nothing shows that the tester's files ran: the tests pass with them on the old code too".into());
        } else if !tested.tests.iter().any(|test| test.state != TestState::Dropped) {
            let why = match outcome.unloaded.first() {
                Some(file) => format!("what the tester wrote does not load\n{}", file.reason),
                None if tested.tests.is_empty() => "none of the tester's tests ran".to_owned(),
                None => "all of the tester's tests were dropped".to_owned(),
            };
            tested.trouble = Some(why);
        } else if let Some(trouble) = &self.trouble {
            tested.left_out = Some(trouble.clone());
        }
        Ok(())
    }

    fn ever_seen(&self, outcome: &Outcome) -> Vec<TestResult> {
        let mut seen = self.seen.clone();
        for test in outcome.tests.iter().filter(|test| test.status != TestStatus::Skipped) {
            if !seen.iter().any(|known| known.identity() == test.identity()) {
                seen.push(test.clone());
            }
        }
        seen
    }

    /// A test that has run once fails when it runs no more, or breaking it would be a way out.
    fn states(&self, bench: Bench, outcome: &Outcome) -> Vec<IndependentTest> {
        let mut tests = Vec::new();
        for (number, first) in (1..).zip(self.ever_seen(outcome)) {
            let now = outcome.tests.iter().find(|test| test.identity() == first.identity());
            let mut test = IndependentTest {
                id: format!("T{number}"),
                name: redact(&first.name),
                state: TestState::Failed,
                message: String::new(),
                source: String::new(),
            };
            match now {
                Some(now) if now.status == TestStatus::Failed => test.message = redact(&now.reason),
                // Its failure did not repeat.
                Some(now) if now.status == TestStatus::Skipped && !now.reason.is_empty() => {
                    continue;
                }
                Some(now) if now.status == TestStatus::Passed => {
                    let is_kept = self.evidence.contains(&now.name);
                    test.state = if is_kept { TestState::Kept } else { TestState::Passed };
                }
                _ => {
                    let why = outcome.unloaded.first().map(|it| format!(": {}", it.reason));
                    test.message = redact(&format!("it no longer runs{}", why.unwrap_or_default()));
                }
            }
            if test.state == TestState::Failed {
                test.source = redact(&self.source_of(&first, outcome));
                if tested::question(&test, bench.policy, bench.snapshot).attestation.is_some() {
                    test.state = TestState::Dropped;
                }
            }
            tests.push(test);
        }
        tests
    }

    fn source_of(&self, test: &TestResult, outcome: &Outcome) -> String {
        let source = match outcome.case_of(test) {
            Some(case) => text::lines_in(&self.files[&case.file], case.lines.clone()),
            None => match test.file.as_ref().and_then(|file| self.files.get(file)) {
                Some(file) => file.clone(),
                None => self.files.values().cloned().collect(),
            },
        };
        text::clip(source.trim_end(), 4000)
    }
}
