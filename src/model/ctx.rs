//! What an operation knows of its caller: events out, questions in, cancellation.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::{Error, Event, Result, text};

/// A terminal, an MCP client, or nobody.
pub trait Frontend: Send + Sync {
    fn event(&self, event: &Event);

    /// Whether a person is there to answer.
    fn can_ask(&self) -> bool {
        false
    }

    /// The index of the chosen option; `None` when nobody can be asked.
    fn choose(&self, _question: &str, _options: &[&str]) -> Option<usize> {
        None
    }

    /// A line of text; `None` when nobody can be asked.
    fn input(&self, _question: &str) -> Option<String> {
        None
    }
}

/// A frontend that shows nothing, and cannot be asked.
pub struct Silent;

impl Frontend for Silent {
    fn event(&self, _: &Event) {}
}

/// Hears of events beside the frontend, in order to keep them.
pub type Observer = Arc<dyn Fn(&Event) + Send + Sync>;

/// What an operation is given to report, to ask and to learn that it should stop.
#[derive(Clone)]
pub struct Ctx {
    frontend: Arc<dyn Frontend>,
    observer: Option<Observer>,
    hides_checks: bool,
    signal: Arc<AtomicUsize>,
    /// The reasons to stop of every ancestor, then this context's own.
    stops: Vec<Arc<OnceLock<Error>>>,
}

impl Ctx {
    /// `signal` holds the number of a signal that asked alfred to stop, or 0.
    pub fn new(frontend: Arc<dyn Frontend>, signal: Arc<AtomicUsize>) -> Self {
        Self { frontend, observer: None, hides_checks: false, signal, stops: vec![Arc::default()] }
    }

    /// A context that stops with this one, and can also be stopped alone.
    pub fn child(&self) -> Self {
        let mut child = self.clone();
        child.stops.push(Arc::default());
        child
    }

    /// A context for checks that are meant to fail, and so are not shown as checks.
    pub fn without_checks(&self) -> Self {
        Self { hides_checks: true, ..self.clone() }
    }

    /// A context whose events also go to `observer`.
    pub fn observed_by(&self, observer: Observer) -> Self {
        Self { observer: Some(observer), ..self.clone() }
    }

    /// Whether its events are being kept.
    pub fn is_observed(&self) -> bool {
        self.observer.is_some()
    }

    /// Asks the work under this context to end. The first reason wins.
    pub fn stop(&self, reason: Error) {
        if let Some(own) = self.stops.last() {
            own.get_or_init(|| reason);
        }
    }

    /// Fails with the reason once the work should end.
    pub fn check(&self) -> Result<()> {
        match self.signal.load(Ordering::Relaxed) {
            0 => self.stops.iter().find_map(|stop| stop.get().cloned()).map_or(Ok(()), Err),
            number => Err(Error::interrupted(number as u8)),
        }
    }

    /// Waits, and fails as soon as the work should end.
    pub fn sleep(&self, duration: Duration) -> Result<()> {
        let start = Instant::now();
        while let Some(left) = duration.checked_sub(start.elapsed()) {
            self.check()?;
            std::thread::sleep(left.min(Duration::from_millis(20)));
        }
        self.check()
    }

    /// Reports an event.
    pub fn emit(&self, event: Event) {
        let is_check = matches!(event, Event::CheckStarted { .. } | Event::CheckFinished { .. });
        if is_check && self.hides_checks {
            return;
        }
        if let Some(observer) = &self.observer {
            observer(&event);
        }
        self.frontend.event(&event);
    }

    /// Reports something that needs no action.
    pub fn note(&self, message: impl Into<String>) {
        self.emit(Event::Note { message: message.into() });
    }

    /// Reports something that is wrong and does not stop the work.
    pub fn warn(&self, message: impl Into<String>) {
        self.emit(Event::Warning { message: message.into() });
    }

    /// Whether a person is there to answer.
    pub fn can_ask(&self) -> bool {
        self.frontend.can_ask()
    }

    /// Whether the user says yes; false when nobody can be asked.
    pub fn agrees(&self, question: &str) -> Result<bool> {
        let answer = self.input(&format!("{question} [y/N]"));
        self.check().map(|()| answer.is_some_and(|it| text::is_yes(&it)))
    }

    /// Asks the user to pick an option; `None` when nobody can be asked.
    pub fn choose<T: Copy>(&self, question: &str, options: &[(&str, T)]) -> Option<T> {
        let labels: Vec<&str> = options.iter().map(|(label, _)| *label).collect();
        Some(options.get(self.frontend.choose(question, &labels)?)?.1)
    }

    /// Asks the user for a line; `None` when nobody can be asked.
    pub fn input(&self, question: &str) -> Option<String> {
        self.frontend.input(question).map(|answer| answer.trim().to_owned())
    }
}
