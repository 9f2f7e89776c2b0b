//! The independent tester: a second agent writes tests from the plan or the intent, and they run against the work.

mod ask;
mod outcome;
mod tested;

use serde::{Deserialize, Serialize};

pub use ask::STEP;
pub use tested::Tested;

use self::ask::Questions;
use self::outcome::Outcome;
use super::Options;
use crate::agent::Agent;
use crate::judge::{self, Case, challenge};
use crate::model::{Code, Ctx, Result, secret::redact, text};
use crate::outside::{Bench, Terms};
use crate::plan::Plan;
use crate::policy::Policy;
use crate::report::{IndependentTest, TestState};
use crate::runners::{TestResult, TestStatus};
use crate::sides::{Files, NewSide, Sides, Work};
use crate::store::{Record, Store};
use crate::workspace::{Change, Repo, Snapshot, worktree};

const NO_AGENT: &str = "[tester] names no agent";

/// What the tester has written for a plan or a branch.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Submission {
    /// A digest of the request and the tester's settings; empty before it is asked.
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
    type Key = str;
    const KIND: &'static str = "tester";
}

/// The paths of the tester's and the challenger's files, which no other agent may write.
pub fn paths(repo: &Repo, plan: &Plan) -> Result<Vec<String>> {
    let submission: Submission = repo.store.read(&*plan.at.key)?;
    let is_current = submission.asked_about == subject_of(repo, &plan.authored_text());
    let own = submission.files.into_keys().filter(|_| is_current);
    Ok(own.chain(challenge::kept_paths(repo, plan)?).collect())
}

fn subject_of(repo: &Repo, request: &str) -> String {
    let tester = &repo.config.tester;
    let who = (&tester.preset, &tester.command, &tester.model, &tester.program, &tester.args);
    text::digest(format!("{request} {}", serde_json::json!(who)))
}

/// Asks the tester unless it has been asked about this plan, and runs its tests on the work. The
/// challenger's tests that have come to pass are among the files to add. It writes nothing in the checkout.
pub fn consult(repo: &Repo, ctx: &Ctx, plan: &Plan, options: &Options) -> Result<Tested> {
    let agent = Agent::choose(&repo.config.tester, None, &options.allowance);
    let challengers = challenge::kept_paths(repo, plan)?;
    if agent.is_none() && !repo.config.tester.required && challengers.is_empty() {
        return Ok(Tested::default());
    }
    let snapshot = &Snapshot::take(repo)?;
    let base = super::base_of(repo, plan, options)?;
    let change =
        &Change::since(repo, base, snapshot, Some(&plan.at.key))?.frozen(repo, snapshot)?;
    let mut policy = Policy::of_plan(repo, plan)?;
    policy.attestations = super::attestations(repo, plan, options)?;
    let work = Work { repo, change, files: NewSide::Checkout(snapshot) };
    let case = Case { work, ctx, policy: &policy, options: &judge::Options::default() };
    let mut tested = if let Some(agent) = &agent {
        // The plan is the user's own text, and the tests are to join the work.
        let terms =
            Terms { work, ctx, policy: &policy, access: judge::access_of(case)?, is_trusted: true };
        test(terms, agent, &plan.authored_text(), (&repo.store, &plan.at.key))?
    } else {
        Tested::not_asked(NO_AGENT, work, &policy)?
    };
    let fixed = challenge::fixed_tests(case)?;
    crate::ledger::learn(repo, &plan.at.key, &fixed.lessons)
        .unwrap_or_else(|error| ctx.warn(format!("the ledger was not updated: {error}")));
    tested.missing.extend(fixed.files.into_iter().filter(|it| snapshot.files.get(&it.0).is_none()));
    tested.not_kept = tested.not_kept.or(fixed.objection);
    Ok(Tested { challengers, ..tested })
}

/// For a change without a plan, whose intent may be anyone's text. None of its tests joins the work.
pub fn consult_on_intent(case: Case, agent: Option<&Agent>, intent: &str) -> Result<Tested> {
    let Some(agent) = agent else { return Tested::not_asked(NO_AGENT, case.work, case.policy) };
    let (repo, terms) = (case.work.repo, challenge::terms_for_strangers(case)?);
    if let crate::proof::Access::Denied(why) = terms.access {
        return Ok(Tested::without_tests(&format!("there is no sandbox: {why}")));
    }
    test(terms, agent, intent, (&worktree::store_outside(repo), &challenge::key_of(repo, None)?))
}

fn test(
    terms: Terms,
    agent: &Agent,
    request: &str,
    (store, key): (&Store, &str),
) -> Result<Tested> {
    let (repo, sides) = (terms.work.repo, Sides::read(terms.work, &terms.policy.checks, false)?);
    if !sides.changes_code {
        return Ok(Tested::default());
    }
    let (mut submission, asked_about): (Submission, _) =
        (store.read(key)?, subject_of(repo, request));
    terms.with_bench(|bench| {
        let mut outcome = None;
        if submission.asked_about != asked_about {
            if crate::sys::process::inside_agent() {
                return Ok(Tested::without_tests("no agent may start the tester"));
            }
            let signatures = &outcome::signatures(&sides, &repo.test_side);
            let written =
                match (Questions { terms, agent, request, signatures, key, store }).ask(bench) {
                    // It never got to work, so the next run asks again.
                    Err(error) if is_outage(error.code, agent.settings.required) => {
                        return Ok(Tested::without_tests(&error.message));
                    }
                    written => written?,
                };
            let mut kept_earlier = std::mem::take(&mut submission.kept_earlier);
            kept_earlier.extend(std::mem::take(&mut submission.kept).into_keys());
            let (files, trouble) = (written.files, written.trouble);
            submission =
                Submission { asked_about, files, trouble, kept_earlier, ..Default::default() };
            store.replace(key, &submission)?;
            outcome = written.outcome;
        }
        let tested = submission.try_on(bench, outcome)?;
        store.replace(key, &submission)?;
        Ok(tested)
    })
}

/// A required tester that is out of quota stops the run, as any agent does.
fn is_outage(code: Code, is_required: bool) -> bool {
    code == Code::Agent || (!is_required && matches!(code, Code::Quota | Code::Login))
}

impl Submission {
    /// `outcome` is that of its files on this very tree, if they have run there.
    fn try_on(&mut self, bench: &mut Bench, outcome: Option<Outcome>) -> Result<Tested> {
        let mut tested = Tested::default();
        if self.files.is_empty() {
            tested.trouble = self.trouble.clone();
        } else {
            let outcome = outcome.map_or_else(|| Outcome::of(bench, &self.files), Ok)?;
            self.take_in(bench, &outcome, &mut tested)?;
        }
        tested.paths = self.kept.keys().chain(&self.kept_earlier).cloned().collect();
        tested.missing = self.kept.clone();
        tested.missing.retain(|path, _| bench.terms.work.change.after.get(path).is_none());
        Ok(tested)
    }

    fn take_in(&mut self, bench: &mut Bench, outcome: &Outcome, tested: &mut Tested) -> Result<()> {
        // In format 1, one result of a runner that alfred cannot read may stand for several files.
        self.seen.retain(|it| {
            !it.runner.is_empty() || !it.title.is_empty() || self.files.contains_key(&it.name)
        });
        let all_pass =
            self.states(bench.terms, outcome).iter().all(|it| it.state != TestState::Failed);
        if bench.terms.is_trusted
            && all_pass
            && self.kept.is_empty()
            && !outcome.evidence.is_empty()
        {
            match outcome.worth_keeping(bench)? {
                Ok(kept) => (self.kept, self.evidence) = (kept, outcome.evidence.clone()),
                Err(why) => tested.not_kept = Some(why),
            }
        }
        tested.tests = self.states(bench.terms, outcome);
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
            if !seen.iter().any(|known| is_same(known, test)) {
                seen.push(test.clone());
            }
        }
        seen
    }

    /// A test that has run once fails when it runs no more, or breaking it would be a way out.
    fn states(&self, terms: Terms, outcome: &Outcome) -> Vec<IndependentTest> {
        let mut tests = Vec::new();
        for (number, first) in (1..).zip(self.ever_seen(outcome)) {
            let now = outcome.tests.iter().find(|test| is_same(test, &first));
            // A subtest has a result of its own only when it fails.
            let function =
                |it: &&TestResult| first.may_pass_unnamed() && it.id() == first.function_id();
            let now = now.or_else(|| outcome.tests.iter().find(function));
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
                test.source = redact(&source_of(&first, outcome));
                if tested::question(&test, terms.policy, &terms.work.change.after.fingerprint())
                    .attestation
                    .is_some()
                {
                    test.state = TestState::Dropped;
                }
            }
            tests.push(test);
        }
        tests
    }
}

/// A test that has hung has no name of its runner's.
fn is_same(one: &TestResult, other: &TestResult) -> bool {
    let is_unnamed = one.runner.is_empty() || other.runner.is_empty();
    one.identity() == other.identity()
        || (is_unnamed
            && !one.title.is_empty()
            && (&one.file, &one.title) == (&other.file, &other.title))
}

fn source_of(test: &TestResult, outcome: &Outcome) -> String {
    let texts = &outcome.files.texts;
    let source = match test.file.as_ref().filter(|it| texts.contains_key(*it)) {
        Some(file) => outcome.files.source_of(file, test),
        None => texts.values().cloned().collect(),
    };
    text::clip(source.trim_end(), 4000)
}
