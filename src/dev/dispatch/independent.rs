//! The tester's and the challenger's part in a run: their tests are committed, and a dispute over one goes to a person.

use super::Dispatcher;
use crate::dev::{PlanRun, StepRun, branch, commit};
use crate::judge::challenge;
use crate::model::{Code, CommitId, Error, Finding, Result, Rule, text};
use crate::plan::Plan;
use crate::report::TestState;
use crate::validate::tester::{self, Tested};
use crate::validate::{self, Verdict};
use crate::workspace::worktree::Use;
use crate::workspace::{CommitType, Message, Snapshot, Worktree};

const TITLE: &str = "Add the independent tests";

/// Whether a finding is of a test that the implementer may say is wrong. No refactor may fail one.
pub fn is_disputable(finding: &Finding) -> bool {
    finding.rule == Rule::IndependentTestFailed
        || (finding.is_open_regression() && !finding.blocks())
}

/// Whether such tests fail, and nothing else does that an agent has yet to fix.
pub fn is_disputed(verdict: &Verdict) -> bool {
    verdict.findings.iter().any(is_disputable)
        && verdict.findings.iter().all(|it| is_disputable(it) || !it.blocks())
}

impl Dispatcher<'_> {
    /// Runs the tester's and the challenger's tests, and commits those that join the work.
    pub(super) fn try_independently(
        &mut self,
        plan: &Plan,
        options: &validate::Options,
        run: &mut PlanRun,
    ) -> Result<Tested> {
        let repo = self.session.repo;
        let before = options.allowance.spent();
        let mut tested = tester::consult(repo, self.ctx, plan, options)?;
        if tested.missing.is_empty() {
            return Ok(tested);
        }
        // They belong with work that is not committed either.
        if !Snapshot::take(repo)?.uncommitted.is_empty() {
            tested.write_into(repo)?;
            return Ok(tested);
        }
        self.get_ready()?;
        match self.commit_tests(&tested)? {
            Ok(commit) => {
                let (names, short) = (text::listed(tested.missing.keys()), text::short(&commit));
                self.ctx.note(format!("the independent tests in {names} are committed as {short}"));
                run.steps.push(StepRun {
                    id: tester::STEP.into(),
                    title: TITLE.into(),
                    state: "passed",
                    attempts: 1,
                    agent: None,
                    commit: Some(commit),
                    outside: Vec::new(),
                    usage: options.allowance.spent().since(before),
                });
            }
            Err(refusal) => tested.leave_out(refusal.message),
        }
        Ok(tested)
    }

    /// The commit, or a hook's refusal.
    fn commit_tests(&self, tested: &Tested) -> Result<Result<CommitId, Error>> {
        let (repo, ctx, name) = (self.session.repo, self.ctx, &self.branches[0]);
        let head = branch::tip(repo, name)?;
        let idle = self.session.idle_worktrees().pop();
        let slot = idle.map_or_else(|| Worktree::prepared(repo, ctx, Use::Agent, &head), Ok)?;
        slot.move_to(ctx, &head)?;
        tested.write_into(&slot.repo)?;
        let (kind, plan) = (CommitType::Test, Some(&self.plan.at.key));
        let message = Message { kind, title: TITLE.into(), plan, ..Message::default() };
        let mut tried = commit::try_once(&slot, ctx, &Snapshot::take(&slot.repo)?, &message)?;
        if tried.is_reformatted {
            tried = commit::try_once(&slot, ctx, &tried.now, &message)?;
        }
        if let Some(refusal) = tried.refusal {
            slot.reset(&head)?;
            return Ok(Err(refusal));
        }
        let commit = slot.repo.git.head()?;
        branch::advance(repo, ctx, self.plan, name, &head, &commit)?;
        self.note_landed(None, &head, &commit)?;
        self.update(|progress| progress.landing = None)?;
        self.session.idle_worktrees().push(slot);
        Ok(Ok(commit))
    }

    /// Ends the run with the tests and the agent's `words` in view, if they are all that is left.
    pub(super) fn leave_dispute_to_a_person(
        &self,
        verdict: &Verdict,
        words: Option<String>,
    ) -> Result<()> {
        let earlier = self.progress()?.dispute;
        let dispute = is_disputed(verdict).then(|| words.or(earlier.clone()).unwrap_or_default());
        if dispute != earlier {
            self.update(|progress| progress.dispute = dispute.clone())?;
        }
        let Some(words) = dispute else { return Ok(()) };
        let failed: Vec<_> =
            verdict.independent_tests.iter().filter(|it| it.state == TestState::Failed).collect();
        let regressions =
            Vec::from_iter(verdict.findings.iter().filter(|it| it.is_open_regression()));
        let mut message = format!(
            "the work fails {}, and a person must say which is right",
            text::plural(failed.len() + regressions.len(), "independent test")
        );
        let items = Vec::from_iter(verdict.waiting().filter(|it| it.id.starts_with(challenge::ID)));
        for (item, finding) in items.iter().zip(regressions) {
            message +=
                &format!("\n{} {}", item.id, text::indent(&finding.issue, "  ").trim_start());
        }
        for test in &failed {
            let shown = text::indent(&format!("{}\n{}", test.source, test.message), "  ");
            message += &format!("\n{} {}\n{shown}", test.id, test.name);
        }
        if !words.is_empty() {
            message += &format!("\nthe implementer says:\n{}", text::indent(&words, "  "));
        }
        let ids = items.iter().map(|it| &*it.id).chain(failed.iter().map(|it| &*it.id));
        let (plan, id) = (self.plan.at.arg(), ids.into_iter().next().unwrap_or("T1"));
        Err(Error::new(Code::NeedsPerson, message)
            .hint(format!("if the test is wrong: alfred checklist attest {plan} {id} --note TEXT"))
            .hint(format!("if the work is: alfred dev {plan} --answer TEXT")))
    }
}
