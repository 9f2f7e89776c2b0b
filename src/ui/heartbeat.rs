//! Where there are no live lines, as in a pipe or a CI log, says now and then what is still running.

use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

use crate::model::Event;
use crate::model::text::{clip_words, one_line};

const LONGEST_SILENCE: Duration = Duration::from_secs(15);

const BETWEEN_RUNS: &str = "alfred's own reading and copying";

/// Its thread starts with the first thing that runs.
pub struct Heartbeat {
    state: Arc<Mutex<State>>,
    thread: Once,
}

struct State {
    /// The latest thing that began and has not ended, and when it began.
    running: Option<(String, Instant)>,
    last_words: Instant,
}

impl Default for Heartbeat {
    fn default() -> Self {
        let state = State { running: None, last_words: Instant::now() };
        Self { state: Arc::new(Mutex::new(state)), thread: Once::new() }
    }
}

impl Heartbeat {
    /// Follows what begins and ends.
    pub fn note(&self, event: &Event) {
        let what: &str = match event {
            Event::ExperimentStarted { what } => what,
            Event::CheckStarted { command, .. } => command,
            Event::JudgementStarted | Event::ExperimentFinished { .. } => BETWEEN_RUNS,
            Event::JudgementFinished { .. } | Event::CheckFinished { .. } => return self.stop(),
            _ => return,
        };
        lock(&self.state).running = Some((clip_words(&one_line(what), 60), Instant::now()));
        let state = self.state.clone();
        self.thread.call_once(|| {
            std::thread::spawn(move || {
                loop {
                    std::thread::sleep(Duration::from_millis(250));
                    // With the lock held, so that nothing is said after `stop`.
                    let mut state = lock(&state);
                    state.line_at(Instant::now()).iter().for_each(|line| super::eprint(line));
                }
            });
        });
    }

    /// Something else has been printed.
    pub fn has_spoken(&self) {
        lock(&self.state).last_words = Instant::now();
    }

    /// Nothing is running any more.
    pub fn stop(&self) {
        lock(&self.state).running = None;
    }
}

impl State {
    fn line_at(&mut self, now: Instant) -> Option<String> {
        let (what, since) =
            self.running.as_ref().filter(|_| now - self.last_words >= LONGEST_SILENCE)?;
        self.last_words = now;
        Some(format!("  running {what} ({}s so far)\n", (now - *since).as_secs()))
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_ends_each_long_silence_while_something_runs() {
        let start = Instant::now();
        let mut state = State { running: Some(("the change".into(), start)), last_words: start };
        let lines = [14, 15, 29, 31]
            .map(|it| state.line_at(start + Duration::from_secs(it)).unwrap_or_default());
        assert_eq!(
            lines.concat(),
            "  running the change (15s so far)\n  running the change (31s so far)\n"
        );
        state.running = None;
        assert_eq!(state.line_at(start + Duration::from_secs(99)), None);
    }
}
