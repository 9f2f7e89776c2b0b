//! What the sandbox, or the lack of one, has kept the experiments from finding out.

use std::collections::BTreeSet;

use crate::model::{Finding, Rule, Severity, secret, text};
use crate::proof::facts::{Ending, Observation};
use crate::sys::sandbox::Refusal;

/// The open questions of one proof. None of them is the author's fault.
#[derive(Debug, Default)]
pub struct Hindrances {
    questions: Vec<String>,
    refused: BTreeSet<Refusal>,
    /// How the first run ended that failed in the sandbox with nothing altered.
    summary: Option<String>,
    /// Why altered code cannot be confined on this system, if it was not run for that.
    denied: Option<String>,
    /// A borrowed file in which altered code got dummies for the secrets.
    pub with_dummies: Option<String>,
    /// An answer might have stopped the change.
    pub is_decisive: bool,
}

impl Hindrances {
    /// Notes a question, which starts with "whether" or "how".
    pub fn add(&mut self, question: String) {
        if !self.questions.contains(&question) {
            self.questions.push(question);
        }
    }

    /// Notes what a run that left a question open was refused.
    pub fn add_refusals<'a>(&mut self, refused: impl IntoIterator<Item = &'a Refusal>) {
        self.refused.extend(refused.into_iter().cloned());
    }

    /// Notes a run of the unaltered change in which the sandbox made something fail.
    pub fn add_control(&mut self, control: &Observation) {
        self.add_refusals(&control.refused);
        self.summary.get_or_insert_with(|| control.summary.clone());
    }

    /// Whether a run was left out for want of a sandbox, which is then noted.
    pub fn denies(&mut self, run: &Observation) -> bool {
        let Ending::NotStarted(why) = &run.ending else { return false };
        self.denied = Some(why.clone());
        true
    }

    /// The servers that those runs tried to reach; `None` when there were none.
    pub fn servers(&self) -> Option<String> {
        let servers = self.refused.iter().filter_map(|refusal| match refusal {
            Refusal::Connect(address) => Some(address),
            Refusal::Read(_) | Refusal::Write(_) => None,
        });
        Some(text::printable(&text::listed(servers)))
            .filter(|it| !it.is_empty() && !self.questions.is_empty())
    }

    /// One finding for them all.
    pub fn finding(&self) -> Option<Finding> {
        const OFF: &str =
            "on a disposable machine, commit `sandbox = \"off\"` under [proof] to the base branch";
        let (cause, advice) = match (&self.denied, self.servers()) {
            _ if self.questions.is_empty() => return None,
            (Some(why), _) => {
                (format!("altered code was not run, since this system cannot confine it: {why}"), OFF.to_owned())
            }
            (_, Some(servers)) => (
                format!("the tests need a server that they did not start, and altered code may not reach it: {servers}"),
                "if broken code can do no harm there, run `alfred prove --network`, or commit `network = true` under [proof] to the base branch".to_owned(),
            ),
            _ if self.refused.is_empty() && self.with_dummies.is_some() => {
                let file = self.with_dummies.as_ref()?;
                (
                    format!("tests fail in the sandbox, where {file} has dummies in place of its secrets"),
                    format!("if broken code may have them, add the line `/{file}` to .worktreeinclude"),
                )
            }
            _ if self.refused.is_empty() => (
                "tests fail or are skipped in the sandbox, which gives them an empty HOME and no outside server".to_owned(),
                format!("have them make what they need; or, {OFF}"),
            ),
            _ => (
                format!("the sandbox refused {}", text::listed(self.refused.iter().map(ToString::to_string))),
                format!("have the tests make what they need, under TMPDIR or HOME; or, {OFF}"),
            ),
        };
        let unknown: String =
            self.questions.iter().map(|it| format!("\nnot known: {it}")).collect();
        let mut issue = secret::redact(&(text::printable(&cause) + &unknown));
        if let Some(summary) = &self.summary {
            issue += &format!("\n{summary}");
        }
        let severity = if self.is_decisive { Severity::High } else { Severity::Medium };
        Some(Finding::new(Rule::TrialUnclear, issue).with_severity(severity).suggest(advice))
    }
}
