//! From a record's events to what was done: each step, repair, review and validation.

use std::collections::HashMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::RunState;
use super::record::{About, Entry, History, duration};
use crate::model::{Event, Usage, text};

const VALIDATION: &str = "validate";
const DOUBTS_KEPT: usize = 8;

/// How a piece of work stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ReportedStepState")]
pub enum StepState {
    /// No agent has worked on it. A person may have.
    #[default]
    NoAgent,
    Running,
    Done,
    Waiting,
    Failed,
    /// Its run ended before it did.
    Interrupted,
}

/// One piece of work.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct StepReport {
    /// A step's id; or repair, tester, validate, or a reviewer's role.
    pub id: String,
    pub title: String,
    pub state: StepState,
    /// How it ended, in a few words.
    pub outcome: String,
    pub attempts: u32,
    pub began: Option<String>,
    pub millis: u64,
    pub usage: Usage,
    /// For a repair: what was sent back.
    pub sent_back: Vec<String>,
    /// The end of its agent's last reply.
    pub words: String,
    pub doubts: Vec<String>,
    /// Its agent was meant to edit something, and did not.
    pub changed_nothing: bool,
    /// When it began, without the time between runs.
    #[serde(skip)]
    pub offset: u64,
    /// When it last ended.
    #[serde(skip)]
    pub ended: Option<Timestamp>,
}

impl StepReport {
    /// Its attempts, time and cost, and whether nothing came of them.
    pub fn effort(&self) -> String {
        let attempts = if self.id == VALIDATION { 0 } else { self.attempts };
        let idle = if self.changed_nothing { ", changed nothing" } else { "" };
        effort(attempts, self.millis, self.usage) + idle
    }

    /// Its state, in words.
    pub fn state_word(&self) -> String {
        text::wire_name(&self.state).replace('_', " ")
    }
}

pub(super) fn effort(attempts: u32, millis: u64, usage: Usage) -> String {
    let tokens = usage.input_tokens + usage.output_tokens;
    let parts = [
        (attempts > 0).then(|| text::plural(attempts as usize, "attempt")),
        (millis > 0).then(|| duration(millis)),
        usage
            .cost_usd
            .map(|cost| format!("${cost:.2}"))
            .or((tokens > 0).then(|| format!("{tokens} tokens"))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

#[derive(Default)]
struct Reader {
    steps: Vec<StepReport>,
    /// The titles of the plan's steps in the run that is being read, by id.
    titles: HashMap<String, String>,
    /// A step keeps its row from run to run, by its title, since ids shift.
    rows: HashMap<String, usize>,
    /// By id: the row of what is going on, and since when.
    open: HashMap<String, (usize, u64)>,
    sent_back: Vec<String>,
    /// The time so far, without that between runs.
    clock: u64,
}

/// The pieces of work, and the time that all runs took.
pub(super) fn of(history: &History, about: &About, state: RunState) -> (Vec<StepReport>, u64) {
    let (mut reader, mut last) = (Reader::default(), None);
    for line in &history.lines {
        if let Entry::Began { about, .. } = &line.entry {
            reader.close_all(StepState::Interrupted);
            (reader.titles, last) = (about.steps.iter().cloned().collect(), None);
            continue;
        }
        reader.clock += last.map_or(0, |last| millis_between(last, line.at));
        last = Some(line.at);
        match &line.entry {
            Entry::Event(event) => reader.read(event, line.at),
            _ => {
                reader.close_all(StepState::Interrupted);
                last = None;
            }
        }
    }
    let is_running = state == RunState::Running;
    if let Some(last) = last.filter(|_| is_running) {
        reader.clock += millis_between(last, Timestamp::now());
    }
    reader.close_all(if is_running { StepState::Running } else { StepState::Interrupted });
    for (id, title) in &about.steps {
        match reader.rows.get(title) {
            Some(row) => reader.steps[*row].id.clone_from(id),
            None => reader.steps.push(StepReport {
                id: id.clone(),
                title: title.clone(),
                ..Default::default()
            }),
        }
    }
    (reader.steps, reader.clock)
}

fn millis_between(earlier: Timestamp, later: Timestamp) -> u64 {
    (later.as_millisecond() - earlier.as_millisecond()).try_into().unwrap_or(0)
}

impl Reader {
    fn read(&mut self, event: &Event, at: Timestamp) {
        match event {
            Event::SentBack { issues, .. } => self.sent_back.clone_from(issues),
            Event::StepStarted { step, title, .. } => self.start(step, title, at).attempts += 1,
            Event::JudgementStarted => drop(self.start(VALIDATION, "Judge the work", at)),
            Event::JudgementFinished { exit_code, outcome } => {
                let state = match exit_code {
                    0 => StepState::Done,
                    4 => StepState::Waiting,
                    _ => StepState::Failed,
                };
                self.finish(VALIDATION, state, outcome, at);
            }
            Event::AgentSaid { step, words, doubts, changed_nothing, .. } => {
                let Some((row, _)) = self.open.get(step) else { return };
                let step = &mut self.steps[*row];
                (step.words, step.changed_nothing) = (words.clone(), *changed_nothing);
                step.doubts.retain(|known| !doubts.contains(known));
                step.doubts.extend(doubts.iter().cloned());
                step.doubts.drain(..step.doubts.len().saturating_sub(DOUBTS_KEPT));
            }
            Event::StepFinished { step, ok, outcome, usage, .. } => {
                let state = if *ok { StepState::Done } else { StepState::Failed };
                if let Some(step) = self.finish(step, state, outcome, at) {
                    step.usage += *usage;
                }
            }
            _ => {}
        }
    }

    fn start(&mut self, id: &str, title: &str, at: Timestamp) -> &mut StepReport {
        if !self.open.contains_key(id) {
            let (planned, mut row) = (self.titles.get(id), self.steps.len());
            if let Some(title) = planned {
                row = *self.rows.entry(title.clone()).or_insert(row);
            }
            if row == self.steps.len() {
                self.steps.push(StepReport {
                    id: id.to_owned(),
                    title: planned.map_or(title, String::as_str).to_owned(),
                    began: Some(at.to_string()),
                    offset: self.clock,
                    sent_back: std::mem::take(&mut self.sent_back),
                    ..StepReport::default()
                });
            }
            self.open.insert(id.to_owned(), (row, self.clock));
        }
        &mut self.steps[self.open[id].0]
    }

    fn finish(
        &mut self,
        id: &str,
        state: StepState,
        outcome: &str,
        at: Timestamp,
    ) -> Option<&mut StepReport> {
        // Work that an earlier run had saved is finished without being started.
        let earlier = self.titles.get(id).and_then(|title| self.rows.get(title));
        let (row, since) = self.open.remove(id).or(earlier.map(|row| (*row, self.clock)))?;
        let step = &mut self.steps[row];
        step.millis += self.clock - since;
        (step.state, step.outcome, step.ended) = (state, outcome.to_owned(), Some(at));
        Some(step)
    }

    fn close_all(&mut self, state: StepState) {
        for (_, (row, since)) in self.open.drain() {
            let step = &mut self.steps[row];
            step.millis += self.clock - since;
            (step.state, step.outcome, step.ended) = (state, String::new(), None);
        }
    }
}
