//! What the independent tests say of the work, as a part of the conditions stage.

use crate::checklist::Manual;
use crate::model::{Finding, Fingerprint, Result, Rule, Severity, text};
use crate::plan::Plan;
use crate::policy::Policy;
use crate::report::{IndependentTest, TestState};
use crate::sides::{Files, Sides, Work};
use crate::sys::files;
use crate::validate::StageReport;
use crate::workspace::Repo;

/// What came of the tester. The default stands for work that it has no part in.
#[derive(Clone, Debug, Default)]
pub struct Tested {
    pub tests: Vec<IndependentTest>,
    /// Its files that belong to the work.
    pub paths: Vec<String>,
    /// The challenger's, which belong to it too.
    pub challengers: Vec<String>,
    /// Those of both that the tree has yet to get.
    pub missing: Files,
    /// Why there is no independent test.
    pub(super) trouble: Option<String>,
    /// The files that the plan's results name, and that the tree no longer has.
    pub(super) removed: Vec<String>,
    /// Why some of its files were not run.
    pub(super) left_out: Option<String>,
    /// Why tests that are evidence cannot join the work.
    pub not_kept: Option<String>,
}

impl Tested {
    pub(super) fn without_tests(why: &str) -> Self {
        Self { trouble: Some(why.to_owned()), ..Self::default() }
    }

    /// No tester was asked. That matters only where one is required, and would have had code to test.
    pub(super) fn not_asked(why: &str, work: Work, policy: &Policy) -> Result<Self> {
        let is_missed = policy.settings.tester.required
            && Sides::read(work, &policy.checks, false)?.changes_code;
        Ok(if is_missed { Self::without_tests(why) } else { Self::default() })
    }

    /// For `--check`, which starts no agent. The files that the results name run with all others.
    pub fn as_recorded(work: Work, plan: &Plan, policy: &Policy) -> Result<Self> {
        let Some(paths) = plan.recorded_independent_tests() else {
            return Self::not_asked("the plan's results name no independent test", work, policy);
        };
        let (paths, removed) =
            paths.into_iter().partition(|it| work.change.after.get(it).is_some());
        Ok(Self { paths, removed, ..Self::default() })
    }

    /// Puts the files that are missing into a checkout.
    pub fn write_into(&self, repo: &Repo) -> Result<()> {
        for (path, text) in &self.missing {
            let place = repo.root.join(path);
            if files::metadata(&place)?.is_none() {
                files::write(&place, text)?;
            }
        }
        Ok(())
    }

    /// Gives up on the missing files.
    pub fn leave_out(&mut self, why: String) {
        self.paths.retain(|path| !self.missing.contains_key(path));
        for test in self.tests.iter_mut().filter(|test| test.state == TestState::Kept) {
            test.state = TestState::Passed;
        }
        (self.missing, self.not_kept) = (Files::new(), Some(why));
    }

    /// Whether this is one of its files.
    pub fn owns(&self, path: &str) -> bool {
        self.paths.iter().chain(&self.challengers).any(|own| own == path)
    }

    /// How many of its tests pass.
    pub fn passed(&self) -> usize {
        self.tests
            .iter()
            .filter(|it| matches!(it.state, TestState::Kept | TestState::Passed))
            .count()
    }

    /// Its findings, and the tests that a person may drop or has dropped.
    pub fn report(&self, policy: &Policy, tree: &Fingerprint) -> StageReport {
        let mut report = StageReport::default();
        for test in &self.tests {
            if test.state == TestState::Failed {
                report.findings.push(failure(test, policy));
            }
            if matches!(test.state, TestState::Failed | TestState::Dropped) {
                report.manual.push(question(test, policy, tree));
            }
        }
        report.findings.extend(self.trouble.iter().map(|why| no_answer(why, policy)));
        if !self.removed.is_empty() {
            report.findings.push(removal(&self.removed, policy));
        }
        let first_line = |why: &String| why.lines().next().unwrap_or_default().to_owned();
        report.skipped.extend(
            self.left_out.iter().map(|why| format!("some independent tests: {}", first_line(why))),
        );
        report.skipped.extend(self.not_kept.iter().map(|why| {
            format!(
                "later work, by the independent tests: they pass, and were not kept, since {}",
                first_line(why)
            )
        }));
        report
    }
}

/// A tester's silence says nothing against the work. Where its answer is required, there is no verdict.
fn no_answer(why: &str, policy: &Policy) -> Finding {
    if !policy.settings.tester.required {
        return Finding::new(Rule::NoIndependentTest, why);
    }
    Finding::new(Rule::TrialUnclear, format!("an independent test is required: {why}"))
        .suggest(Rule::NoIndependentTest.definition().remedy)
}

fn removal(paths: &[String], policy: &Policy) -> Finding {
    let issue = format!("the plan's results name {}, which is gone", text::listed(paths));
    let severity = if policy.settings.tester.required { Severity::High } else { Severity::Medium };
    Finding::new(Rule::NoIndependentTest, issue)
        .with_severity(severity)
        .suggest("put it back, or run `alfred validate` and commit its results")
}

/// Under a plan the implementer reads this, and does not get to see the test.
fn failure(test: &IndependentTest, policy: &Policy) -> Finding {
    let (shown, asked, word) = match &policy.plan {
        Some(plan) => {
            let word = format!("alfred checklist attest {} {} --note TEXT", plan.at.arg(), test.id);
            (test.message.clone(), "plan", word)
        }
        None => {
            let shown = format!("{}\n{}", text::indent(&test.source, "    "), test.message);
            (shown, "intent", "--accept".to_owned())
        }
    };
    let issue = format!("the independent test `{}` fails\n{shown}", test.name);
    Finding::new(Rule::IndependentTestFailed, issue.trim_end()).suggest(format!(
        "make the code do what the {asked} says; if the test is wrong, a person drops it: {word}"
    ))
}

/// What a person vouches for in order to drop a test.
pub(super) fn question(test: &IndependentTest, policy: &Policy, tree: &Fingerprint) -> Manual {
    let text = format!("The independent test {} is wrong", text::one_line(&test.name));
    crate::judge::question(policy, tree, (&test.id, &text))
}
