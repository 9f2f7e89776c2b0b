//! Asks the challenger about the hunks that it has not seen.

use super::findings::challenge_of;
use super::hunks::Hunk;
use super::parts::divide;
use super::prompt::{Briefing, plain_name};
use super::record::{Answer, Challenged};
use super::{Challenger, Subject};
use crate::agent::{Agent, Role};
use crate::judge::Judged;
use crate::model::{Code, Error, Event, Result, text};
use crate::outside::{AgentCopy, Bench, Commission, TestFiles, free_name};
use crate::proof::Access;
use crate::sides::Files;
use crate::sys::process::inside_agent;
use crate::workspace::{Repo, worktree};

/// What its logs and events are kept under.
const STEP: &str = "challenger";
/// One run asks no more often than this, and the next goes on from there.
const MOST_PARTS: usize = 8;

impl Subject<'_> {
    /// Each answer is stored as it comes, since it has been paid for.
    pub(super) fn ask(
        &self,
        challenger: &Challenger,
        bench: &mut Bench,
        (record, key): (&mut Challenged, &str),
        judged: &mut Judged,
    ) -> Result<()> {
        if !self.sides.changes_code {
            return Ok(());
        }
        let Some(agent) = &challenger.agent else {
            self.gap("[challenger] names no agent", judged);
            return Ok(());
        };
        if std::mem::replace(&mut record.agent, agent.full_name()) != record.agent {
            record.asked.clear();
        }
        let files = self.sides.sources.iter();
        let functions = files.flat_map(|file| {
            file.functions.iter().map(|it| (&*file.path, plain_name(&it.target.name)))
        });
        let parts = divide(&self.hunks.since(&record.asked), &Vec::from_iter(functions));
        if !record.asked.is_empty() {
            challenge_of(judged);
        }
        for (at, part) in parts.iter().enumerate() {
            let briefing = Briefing {
                terms: bench.terms,
                sides: self.sides,
                hunks: self.hunks,
                intent: self.intent,
                proof: &judged.proof,
            };
            let prompt = briefing.prompt(part, record)?;
            let answer = match self.obstacle(bench.terms.access, at) {
                Some(why) => Err(Error::new(Code::Agent, why)),
                None => self.ask_once(agent, bench, (key, &prompt), (at, parts.len())),
            };
            self.case.ctx.check()?;
            match answer {
                Ok(files) => self.take_in(record, part, files),
                Err(error) => {
                    let mut left = Vec::from_iter(parts[at..].iter().flatten().map(|it| &it.path));
                    left.dedup();
                    self.gap(
                        &format!("{} went unchallenged: {}", text::listed(left), error.message),
                        judged,
                    );
                    break;
                }
            }
            challenge_of(judged).asked += 1;
            record.save(self.case.work.repo, key)?;
        }
        Ok(())
    }

    fn obstacle(&self, access: Access, asked: usize) -> Option<String> {
        match access {
            Access::Denied(why) => Some(format!("there is no sandbox: {why}")),
            _ if inside_agent() => Some("no agent may start the challenger".into()),
            _ if asked >= MOST_PARTS => {
                Some(format!("one run asks {MOST_PARTS} times, and the next goes on from here"))
            }
            _ => None,
        }
    }

    /// The files that it wrote. An agent that does not end well has given no answer.
    fn ask_once(
        &self,
        agent: &Agent,
        bench: &mut Bench,
        (key, prompt): (&str, &str),
        (at, parts): (usize, usize),
    ) -> Result<Files> {
        let (work, ctx) = (self.case.work, self.case.ctx);
        agent.require_ready(&work.repo.root)?;
        let copy = &AgentCopy::of_change(work, ctx)?;
        let mut title = "Look for what the change has broken".to_owned();
        if parts > 1 {
            title += &format!(", part {} of {parts}", at + 1);
        }
        let logs = &match self.case.policy.plan {
            Some(_) => work.repo.store.clone(),
            None => worktree::store_outside(work.repo),
        };
        let (role, attempt) = (Role::Challenge, 1);
        let reply = Commission { agent, role, copy, key, step: STEP, logs, title, attempt }
            .ask(bench, prompt);
        let usage = reply.as_ref().map(|it| it.usage).unwrap_or_default();
        let files = reply.and_then(|reply| match reply.trouble {
            Some(why) => Err(Error::new(
                Code::Agent,
                format!("the challenger {}", why.trim_end_matches([':', ' '])),
            )),
            None => answer_in(copy, work.repo),
        });
        let outcome = files.as_ref().map_or("gave no answer".into(), |it| {
            format!("wrote {}", text::plural(it.len(), "test file"))
        });
        ctx.emit(Event::StepFinished {
            plan: key.into(),
            step: STEP.into(),
            ok: files.is_ok(),
            outcome,
            usage,
        });
        files
    }

    fn take_in(&self, record: &mut Challenged, part: &[&Hunk], written: Files) {
        let now = self.hunks.digests();
        for hunk in part {
            let asked = record.asked.entry(hunk.path.clone()).or_default();
            asked.insert(hunk.digest());
            asked.retain(|it| now[&hunk.path].contains(it));
        }
        // What an earlier question left to say is of an earlier diff.
        let is_current = |it: &Answer| it.tests.is_none() || it.kept().next().is_some();
        record.answers.retain(is_current);
        let (all, mut files) = (TestFiles::new(written), Files::new());
        for (path, text) in &all.texts {
            let is_taken = |name: &str| {
                all.runnable().contains(&&**path)
                    && record.answers.iter().any(|it| it.files.contains_key(name))
            };
            files.insert(free_name(path, is_taken), text.clone());
        }
        record.answers.extend((!files.is_empty()).then_some(Answer { files, tests: None }));
    }
}

/// Tests that alfred cannot take are not the same as none.
fn answer_in(copy: &AgentCopy, project: &Repo) -> Result<Files> {
    let (files, misplaced) = (copy.new_tests(project)?, copy.misplaced_tests(project)?);
    if files.is_empty() && !misplaced.is_empty() {
        let why = format!(
            "the challenger wrote its tests into {}, and only new test files are taken",
            text::listed(misplaced)
        );
        return Err(Error::new(Code::Agent, why));
    }
    Ok(files)
}
