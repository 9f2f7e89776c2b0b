//! Edits to the scripts that the checks run, and so that judge the work.

use super::weakened::weakening;
use crate::check::{Check, Command, shell};
use crate::model::{Finding, Rule};
use crate::policy::{Ownership, Policy};
use crate::regex;
use crate::workspace::FileDiff;

/// The scripts that a policy's checks start.
pub struct Scripts<'a> {
    policy: &'a Policy,
    ownership: Ownership<'a>,
    started: Vec<(&'a Check, String)>,
}

impl<'a> Scripts<'a> {
    /// Finds the scripts in each check.
    pub fn of(policy: &'a Policy, ownership: Ownership<'a>) -> Self {
        let mut started = Vec::new();
        for check in &policy.checks {
            let scripts = shell::scripts_run(&check.command.text);
            started.extend(scripts.into_iter().map(|script| (check, script)));
        }
        Self { policy, ownership, started }
    }

    /// The first check that starts this file. It may have changed directory to do so.
    pub fn run_by(&self, path: &str) -> Option<&'a Check> {
        let names_it = |script: &str| {
            path == script
                || path.ends_with(&format!("/{script}"))
                || script.ends_with(&format!("/{path}"))
        };
        self.started.iter().find(|(_, script)| names_it(script)).map(|(check, _)| *check)
    }

    /// What is wrong with the edit to one file, if a check runs it.
    pub fn check(&self, diff: &FileDiff) -> Option<Finding> {
        let (id, plan) = (&self.run_by(&diff.old_path)?.id, self.policy.plan.as_ref());
        let (before, after) = (&diff.before, &diff.after);
        let cannot_fail =
            |text: &str| is_shell(&diff.path, text) && Command::line(text, 0).cannot_fail();
        let was_hollow = before.exists && cannot_fail(&before.text);
        let finding = if after.exists && cannot_fail(&after.text) && !was_hollow {
            weakening(
                Rule::CheckScriptEdited,
                format!("{id} runs this script, which now cannot fail"),
            )
        } else if !before.exists
            || before.text == after.text
            || self.ownership.plan_owns(plan, &diff.path)
        {
            return None;
        } else if plan.is_some() {
            let issue = format!("{id} runs this script, and no step owns it, yet it was edited");
            weakening(Rule::CheckScriptEdited, issue)
        } else {
            // Without a plan nobody has said what the change may edit; the trial decides.
            Finding::new(
                Rule::CheckScriptEdited,
                format!("{id} runs this file, which the change edits"),
            )
            .suggest("check that it still tests what it did")
            .into_note()
        };
        let line = diff.added().first().copied().unwrap_or(1);
        Some(finding.at(&diff.path, line).quote(&after.text))
    }
}

fn is_shell(path: &str, text: &str) -> bool {
    path.ends_with(".sh")
        || path.ends_with(".bash")
        || regex!(r"^#!.*[/ ](?:ba|da|z)?sh(?-u:\b)").is_match(text)
}
