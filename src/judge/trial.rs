//! Runs one command on the checkout's files in a copy, as a proof would. `init` and `doctor` use it.

use schemars::JsonSchema;
use serde::Serialize;

use super::experiments::experiment;
use super::{Case, Options};
use crate::check::Check;
use crate::model::{Ctx, Result, text};
use crate::policy::Policy;
use crate::proof::Scenario;
use crate::sides::{NewSide, Sides, Work};
use crate::workspace::{Change, Repo, Snapshot};

/// How a command does in a copy.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Trial {
    pub command: String,
    pub passed: bool,
    /// In a few words, and for a failure with the end of the output.
    pub outcome: String,
}

/// It passes only if it leaves the files as they are.
pub fn try_in_a_copy(repo: &Repo, ctx: &Ctx, command: &str) -> Result<Trial> {
    let snapshot = &Snapshot::take(repo)?;
    let change = &Change::since(repo, snapshot.head.clone(), snapshot, None)?;
    let work = Work { repo, change, files: NewSide::Checkout(snapshot) };
    let policy =
        &Policy { checks: vec![Check::new("command", command)], ..Policy::of_settings(repo) };
    let case = Case { work, ctx, policy, options: &Options::default() };
    let request = Scenario::change(0).step(format!("`{}` in a copy", text::one_line(command)));
    let run = experiment(case, &Sides::default(), &[], |experiments| experiments.run(request))?;
    let passed = run.passed() && run.rewrote.is_empty();
    let mut outcome = run.outcome();
    if !run.borrowed.is_empty() {
        outcome += &format!(", with {} from your checkout", text::listed(&run.borrowed));
    }
    if !passed {
        outcome += &format!("\n{}", text::last_lines(&run.summary, 10));
    }
    Ok(Trial { command: command.to_owned(), passed, outcome })
}
