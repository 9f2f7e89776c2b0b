//! The independent review: another agent's judgement, on a copy that it cannot harm.

mod batches;
mod prompt;
mod report;
mod scratch;

pub use report::{Unusable, read};

use self::scratch::Scratch;
use crate::agent::{Agent, Reply, Request, Role};
use crate::model::{Code, Ctx, Event, Finding, Result, Rule, text};
use crate::plan::Plan;
use crate::workspace::{Diffs, FileDiff, FilePair, Repo, Snapshot};

/// What a reviewer is given to judge.
pub struct Brief<'a> {
    pub repo: &'a Repo,
    pub agent: &'a Agent,
    pub plan: Option<&'a Plan>,
    pub snapshot: &'a Snapshot,
    pub diffs: &'a Diffs<'a>,
    /// More to judge than the role itself asks for.
    pub focus: &'a str,
    pub background: &'a Background,
    pub keep_logs: bool,
}

/// What alfred knows beyond the plan and the change.
#[derive(Default)]
pub struct Background {
    /// Each requirement beside the source of its tests.
    pub requirements: String,
    /// What the implementers said they were unsure of.
    pub doubts: Vec<String>,
    /// alfred's own findings and gaps, a line each.
    pub measured: Vec<String>,
    /// What each role found the last time that it was asked about this plan.
    pub last_round: std::collections::BTreeMap<String, Vec<Finding>>,
}

impl Brief<'_> {
    /// The reviewer's findings. A report that cannot be used is a blocking finding of its own.
    pub fn ask(&self, ctx: &Ctx, role: Role) -> Result<Vec<Finding>> {
        let scratch = Scratch::new(self.repo, self.snapshot, self.diffs)?;
        let mut findings = Vec::new();
        let batches = batches::divide(self.diffs, prompt::shown)?;
        let mut queue = Vec::from_iter(batches.iter().rev().map(|batch| (&batch[..], 1)));
        while let Some((batch, attempt)) = queue.pop() {
            match self.call(ctx, role, batch, attempt, &scratch)? {
                Ok(found) => findings.extend(found),
                // Halving ends at one file, which is asked once more; so the calls are bounded.
                Err(Unusable::CutOff) if batch.len() > 1 => {
                    let (first, second) = batch.split_at(batch.len() / 2);
                    queue.extend([(second, attempt + 1), (first, attempt + 1)]);
                }
                Err(Unusable::CutOff) if attempt == 1 => queue.push((batch, 2)),
                Err(why) => {
                    let issue = format!(
                        "the {} reviewer gave no usable report: {why}",
                        text::wire_name(&role)
                    );
                    findings.push(Finding::new(Rule::ReviewerFault, issue));
                    break;
                }
            }
        }
        findings.dedup();
        scratch.localise(findings, self.diffs)
    }

    fn call(
        &self,
        ctx: &Ctx,
        role: Role,
        batch: &[FilePair],
        attempt: u32,
        scratch: &Scratch,
    ) -> Result<Result<Vec<Finding>, Unusable>> {
        let plan = self.plan.map_or("review", |plan| plan.at.key.as_str());
        let step = text::wire_name(&role);
        let title = format!("independent review of {}", text::plural(batch.len(), "file"));
        ctx.emit(Event::StepStarted { plan: plan.into(), step: step.clone(), title, attempt });
        let prompt = prompt::write(self, role, batch)?;
        let logs = self.keep_logs.then_some(&self.repo.store);
        let request = Request {
            role,
            plan,
            step: &step,
            attempt,
            prompt: &prompt,
            dir: scratch.dir(),
            logs,
            env: Vec::new(),
            redirected: Default::default(),
        };
        let reply = self.reply_to(ctx, &request)?;
        let report = match reply.trouble {
            Some(trouble) => Err(Unusable::Failed(trouble)),
            None if reply.text.contains(prompt::MARK) => Err(Unusable::Echo),
            None => read(&reply.text, role),
        };
        let outcome = report
            .as_ref()
            .map_or_else(ToString::to_string, |found| text::plural(found.len(), "finding"));
        let ok = matches!(&report, Ok(found) if !found.iter().any(Finding::blocks));
        ctx.emit(Event::StepFinished { plan: plan.into(), step, ok, outcome, usage: reply.usage });
        Ok(report)
    }

    /// An agent that fails is trouble with the review, and no error of the run.
    fn reply_to(&self, ctx: &Ctx, request: &Request) -> Result<Reply> {
        match self.agent.ask(ctx, request) {
            Err(error) if error.code == Code::Agent => {
                Ok(Reply { trouble: Some(error.message), ..Default::default() })
            }
            other => other,
        }
    }
}

/// Whether a change touches auth, input handling, secrets or permissions.
pub fn is_sensitive(diffs: &Diffs) -> Result<bool> {
    let pattern = crate::regex!(
        r"(?i-u)auth(?:[a-np-z_]|\b|ori[sz])|login|passw|secret|token|credential|session|cookie|jwt|crypt|permission|privilege|chmod|sudo|payment|middleware|security|sanitiz|request\.|req\.(?:body|query|params)|\binput\(|stdin|argv|upload|deseriali[sz]e|pickle|\beval\(|\bexec\w*\(|subprocess|\bsql"
    );
    let edits = |diff: &FileDiff| {
        diff.unified()
            .lines()
            .filter(|line| line.starts_with(['+', '-']))
            .any(|line| pattern.is_match(line))
    };
    Ok(diffs.only(|file| !file.path.ends_with(".md")).map(edits)?.contains(&true))
}
