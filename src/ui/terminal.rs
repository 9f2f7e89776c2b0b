//! stderr: progress, warnings and prompts. On a terminal each running thing has one live line.

use std::collections::HashMap;
use std::fs::File;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::heartbeat::Heartbeat;
use super::page::{Page, bold, dim, plain, state};
use super::{Style, eprint};
use crate::model::text::one_line;
use crate::model::{Error, Event, Frontend, OrIo, Result};

/// The key of the experiments' live line, which no step or check has.
const EXPERIMENT: &str = "";

/// The frontend for a person or a script.
pub struct Terminal {
    style: Style,
    is_live: bool,
    lines: OnceLock<MultiProgress>,
    /// By step or check.
    bars: Mutex<HashMap<String, ProgressBar>>,
    events: OnceLock<File>,
    hides_checks: AtomicBool,
    has_spoken: AtomicBool,
    heartbeat: Heartbeat,
}

impl Terminal {
    /// A frontend that animates only on a real terminal.
    pub fn new(style: Style) -> Self {
        let is_live = !style.json
            && !style.quiet
            && std::io::stderr().is_terminal()
            && std::env::var("TERM").is_ok_and(|term| term != "dumb");
        Self {
            style,
            is_live,
            lines: OnceLock::new(),
            bars: Mutex::default(),
            events: OnceLock::new(),
            hides_checks: false.into(),
            has_spoken: false.into(),
            heartbeat: Heartbeat::default(),
        }
    }

    /// Appends every later event to this file.
    pub fn record_events(&self, path: &Path) -> Result<()> {
        let file = File::options().create(true).append(true).open(path).or_io("open", path)?;
        self.events.get_or_init(|| file);
        Ok(())
    }

    /// Leaves out the line for each finished check.
    pub fn hide_finished_checks(&self) {
        self.hides_checks.store(true, Ordering::Relaxed);
    }

    /// Takes the live lines away.
    pub fn clear(&self) {
        self.heartbeat.stop();
        let Ok(mut bars) = self.bars.lock() else { return };
        for (_, bar) in bars.drain() {
            bar.finish_and_clear();
        }
    }

    /// A blank line between the progress and the result, if there was any progress.
    pub fn end_progress(&self) {
        if self.has_spoken.load(Ordering::Relaxed) {
            eprint("\n");
        }
    }

    /// Prints an error with its hints.
    pub fn error(&self, error: &Error) {
        let mut page = Page::new(false);
        page.line([state("error:", 0), plain(format!(" {error}"))]);
        for hint in error.hint.iter().flat_map(|hint| hint.lines()) {
            page.labelled("hint", hint);
        }
        self.show(page);
    }

    fn aside<T>(&self, action: impl FnOnce() -> T) -> T {
        match self.lines.get() {
            Some(lines) => lines.suspend(action),
            None => action(),
        }
    }

    /// Prints a page, above the live lines.
    pub fn show(&self, page: Page) {
        let text = super::fit::to_terminal(&console::Term::stderr(), page.finish());
        if !text.is_empty() {
            self.has_spoken.store(true, Ordering::Relaxed);
            self.heartbeat.has_spoken();
            self.aside(|| eprint(&text));
        }
    }

    fn animate(&self, event: &Event) {
        let Ok(mut bars) = self.bars.lock() else { return };
        let start = |prefix: String| {
            let style = ProgressStyle::with_template("{spinner} {prefix} {elapsed:>3}  {wide_msg}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner());
            let bar = self
                .lines
                .get_or_init(MultiProgress::new)
                .add(ProgressBar::new_spinner().with_style(style).with_prefix(one_line(&prefix)));
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        };
        match event {
            Event::StepStarted { step, title, attempt, .. } => {
                let bar = bars.entry(step.clone()).or_insert_with(|| start(String::new()));
                bar.set_prefix(format!("{step} attempt {attempt}"));
                bar.set_message(one_line(title));
            }
            Event::Activity { step, doing, .. } => {
                if let Some(bar) = bars.get(step) {
                    bar.set_message(doing.clone());
                }
            }
            Event::CheckStarted { id, command } => bars
                .entry(id.clone())
                .or_insert_with(|| start(id.clone()))
                .set_message(one_line(command)),
            Event::ExperimentStarted { what } => bars
                .entry(EXPERIMENT.into())
                .or_insert_with(|| start("trying".into()))
                .set_message(one_line(what)),
            Event::ExperimentFinished { .. } => {
                if let Some(bar) = bars.remove(EXPERIMENT) {
                    bar.finish_and_clear();
                }
            }
            // A step's line stays through its own verify.
            Event::CheckFinished { id, .. }
                if bars.get(id).is_some_and(|bar| bar.prefix().contains(" attempt ")) => {}
            Event::CheckFinished { id, .. } | Event::StepFinished { step: id, .. } => {
                if let Some(bar) = bars.remove(id) {
                    bar.finish_and_clear();
                }
            }
            _ => {}
        }
    }

    fn narrate(&self, event: &Event, page: &mut Page) {
        match event {
            Event::Note { message } => page.say(message),
            Event::PlanStarted { plan, title } => {
                page.line([bold(title), dim(format!(" ({plan})"))])
            }
            Event::StepStarted { step, title, attempt, .. } if !self.is_live => {
                page.say(format!("  start   {step} {title} (attempt {attempt})"))
            }
            Event::Activity { step, doing, .. } if self.style.verbose => {
                page.line([dim(format!("          {step} {doing}"))])
            }
            Event::StepFinished { step, ok, outcome, usage, .. } => {
                let spent = usage.summary().map(|spent| format!(" ({spent})")).unwrap_or_default();
                ended(
                    page,
                    if *ok { "done" } else { "stopped" },
                    format!("{step} {outcome}"),
                    spent,
                );
            }
            Event::CheckFinished { id, command, ok, millis, .. }
                if !self.hides_checks.load(Ordering::Relaxed) =>
            {
                let command = crate::model::text::clip_words(&one_line(command), 56);
                let time = format!(" ({:.1}s)", *millis as f64 / 1000.0);
                ended(page, if *ok { "passed" } else { "failed" }, format!("{id} {command}"), time);
            }
            Event::ExperimentFinished { what, outcome, millis, is_detail }
                if self.style.verbose || !is_detail =>
            {
                let time = format!(" ({:.1}s)", *millis as f64 / 1000.0);
                ended(page, "tried", format!("{}: {outcome}", one_line(what)), time);
            }
            Event::TestTried { test, outcome, is_detail } if self.style.verbose || !is_detail => {
                ended(page, "so far", format!("{} {outcome}", one_line(test)), String::new());
            }
            _ => {}
        }
    }

    fn prompt<T>(&self, ask: impl FnOnce() -> dialoguer::Result<T>) -> Option<T> {
        if !self.can_ask() {
            return None;
        }
        // So that Ctrl-C comes back here, where the cursor is restored.
        crate::sys::signals::catch();
        let answer = self.aside(ask);
        if answer.is_err() {
            let _ = console::Term::stderr().show_cursor();
            crate::sys::signals::pressed_ctrl_c();
        }
        answer.ok()
    }
}

/// The line for a step or a check that has ended.
fn ended(page: &mut Page, how: &str, what: String, remark: String) {
    page.line([plain("  "), state(how, 8), plain(what), dim(remark)]);
}

impl Frontend for Terminal {
    fn event(&self, event: &Event) {
        if let Some(mut file) = self.events.get() {
            let mut line = serde_json::json!(event);
            line["at"] = crate::store::now().into();
            let _ = file.write_all(super::json::render(&line).as_bytes());
        }
        if self.is_live {
            self.animate(event);
        } else if !self.style.quiet {
            self.heartbeat.note(event);
        }
        let mut page = Page::new(false);
        match event {
            Event::Warning { message } => page.labelled("warning", message),
            _ if !self.style.quiet => self.narrate(event, &mut page),
            _ => {}
        }
        self.show(page);
    }

    fn can_ask(&self) -> bool {
        !self.style.json && std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    fn choose(&self, question: &str, options: &[&str]) -> Option<usize> {
        let options: Vec<String> = options.iter().map(|option| one_line(option)).collect();
        self.prompt(|| {
            dialoguer::Select::new()
                .with_prompt(one_line(question.trim_end_matches('?')))
                .items(&options)
                .default(0)
                .interact_opt()
        })?
    }

    fn input(&self, question: &str) -> Option<String> {
        self.prompt(|| {
            dialoguer::Input::new()
                .with_prompt(one_line(question))
                .allow_empty(true)
                .interact_text()
        })
    }
}
