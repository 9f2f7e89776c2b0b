//! Checks one attempt's work in its worktree, whatever the agent says of it.

use super::task::Task;
use crate::check::Check;
use crate::model::{Code, Ctx, Error, Result};
use crate::plan::Plan;
use crate::review::tdd::{self, Stage};
use crate::review::{self, Decision};
use crate::workspace::{CheckResult, Runner, Snapshot, Worktree, missing_tools};

/// Why an attempt is not done although its verify passes.
pub const NOTHING_DONE: &str = "the agent changed nothing, and the verify passed before it began";

/// What one attempt has left.
pub struct Attempt {
    pub work: Snapshot,
    /// The verify that passed, if there is one; or why the work is not done.
    pub result: Result<Option<CheckResult>, String>,
}

/// One stage of one task, in one worktree.
#[derive(Clone, Copy)]
pub struct Inspector<'a> {
    pub ctx: &'a Ctx,
    pub plan: &'a Plan,
    pub slot: &'a Worktree,
    pub stage: Option<Stage>,
    /// The commit that the task began at.
    pub start: &'a str,
}

impl Inspector<'_> {
    /// `trouble` is why the agent did not end well. An error is a fault of the set-up.
    pub fn inspect(&self, task: &Task, work: Snapshot, trouble: Option<String>) -> Result<Attempt> {
        let mut objection = self.objection(task, &work, trouble);
        if objection.is_none() {
            objection = self.set_up_for(&work)?;
        }
        if objection.is_none()
            && let Some(stage) = self.stage
        {
            objection = self.review_stage(task, stage)?;
        }
        match (objection, task.check()) {
            (Some(objection), _) => Ok(Attempt { work, result: Err(objection) }),
            (None, Some(check)) if self.stage != Some(Stage::Red) => self.verify(task, check, work),
            _ if work.uncommitted.is_empty() && self.stage.is_none() => {
                Ok(Attempt { work, result: Err("the agent changed nothing".into()) })
            }
            _ => Ok(Attempt { work, result: Ok(None) }),
        }
    }

    /// The set-up passed before the work, so if it fails now, the work has broken a lock file.
    fn set_up_for(&self, work: &Snapshot) -> Result<Option<String>> {
        match self.slot.set_up(self.ctx, &work.files) {
            Err(error) if error.code == Code::Setup && !work.uncommitted.is_empty() => {
                Ok(Some(error.message))
            }
            other => other.map(|()| None),
        }
    }

    fn verify(&self, task: &Task, check: Check, mut work: Snapshot) -> Result<Attempt> {
        let repo = &self.slot.repo;
        if self.stage.is_some() || repo.config.dev.setup.is_some() {
            work = Snapshot::take(repo)?;
        }
        let was_plain = repo.has_only_its_tree(&work)?;
        let mut runner = Runner::on(work, repo, self.ctx, Some(&self.plan.at.key));
        // So that this run can stand for the validation's.
        runner.reads_tests = true;
        let mut run = runner.run_check(check.clone())?;
        // A verify may format the files first. Then it counts if it passes on what it made of them.
        if !run.changed.is_empty() && run.exit_code == Some(run.expected_exit.into()) {
            run = runner.run_check(check)?;
        }
        let work = runner.snapshot;
        let needs_work = task.step.as_ref().is_some_and(|step| !step.only_runs_a_check());
        if run.passed()
            && needs_work
            && !task.failed_before
            && self.stage.is_none()
            && work.uncommitted.is_empty()
        {
            return Ok(Attempt { work, result: Err(NOTHING_DONE.into()) });
        }
        if run.passed() {
            if was_plain && repo.has_only_its_tree(&work)? {
                repo.runs.share(&run);
            }
            return Ok(Attempt { work, result: Ok(Some(run)) });
        }
        let changed = work.uncommitted.iter().map(ToString::to_string);
        if let Some(name) =
            missing_tools::missing_program(repo, &run, task.step.as_slice(), changed)?
        {
            let message = format!(
                "{} needs `{name}`, which is not installed: {}",
                task.id(),
                run.failure_summary()
            );
            return Err(Error::new(Code::Setup, message)
                .hint(format!(
                    "install it ({}), or have `setup` under [dev] do that in worktrees",
                    missing_tools::install_hint(&name)
                ))
                .hint("this used up no attempt, and the same command carries on"));
        }
        let mut failure = run.failure_summary();
        if !run.changed.is_empty() {
            failure += "\nIf those files are only a command's output, delete them.";
        }
        Ok(Attempt { work, result: Err(failure) })
    }

    /// What the TDD review has against this stage.
    fn review_stage(&self, task: &Task, stage: Stage) -> Result<Option<String>> {
        let request =
            tdd::Request::new(stage, Some(&format!("{}/{}", self.plan.at.key, task.key())));
        let options = review::Options {
            base: Some(self.start.to_owned()),
            plan: Some(self.plan.clone()),
            ..Default::default()
        };
        let report = tdd::review(&self.slot.repo, self.ctx, &request, &options)?;
        let findings: Vec<String> = report
            .feedback
            .iter()
            .map(|finding| format!("{finding} ({})", finding.suggestion))
            .collect();
        Ok((report.decision != Decision::Approved).then(|| findings.join("\n")))
    }

    /// Why an attempt has failed before any check is run.
    fn objection(&self, task: &Task, work: &Snapshot, trouble: Option<String>) -> Option<String> {
        // After a timeout or a crash the verify decides, if there is one and there is work.
        let verify_decides = task.check().is_some() && !work.uncommitted.is_empty();
        if !verify_decides && let Some(trouble) = trouble {
            return Some(format!("the agent {}", trouble.trim_end_matches([':', ' '])));
        }
        let repo = &self.slot.repo;
        for file in task.step.iter().flat_map(|step| step.files.patterns()) {
            let is_known =
                work.files.get(file).is_some() || work.artifacts.iter().any(|path| path == file);
            // git refuses to answer for a path outside the worktree or inside a submodule.
            if !is_known
                && repo.root.join(file).is_file()
                && repo.git.call("check-ignore -q --").arg(file).succeeds()
            {
                return Some(format!("git ignores {file}, so no commit can hold it"));
            }
        }
        None
    }
}
