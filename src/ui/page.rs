//! Lines of styled text. Everything that goes in is made harmless for a terminal and for CI.

use std::fmt::{Display, Write};

use owo_colors::Style;

use crate::model::text::printable;

/// Some text in one style.
pub struct Span(Style, String);

/// Text without a style.
pub fn plain(text: impl Display) -> Span {
    Span(Style::new(), text.to_string())
}

/// Text that stands out.
pub fn bold(text: impl Display) -> Span {
    Span(Style::new().bold(), text.to_string())
}

/// Text that stands back.
pub fn dim(text: impl Display) -> Span {
    Span(Style::new().dimmed(), text.to_string())
}

/// Text in the colour of a warning, or of a failure.
pub fn warm(text: impl Display, is_grave: bool) -> Span {
    Span(if is_grave { Style::new().red().bold() } else { Style::new().yellow() }, text.to_string())
}

/// A word for a state, in that state's colour, padded to `width`.
pub fn state(word: &str, width: usize) -> Span {
    let style = match word.trim_end_matches(':') {
        "passed" | "approved" | "validated" | "done" | "attested" | "implemented" | "merged"
        | "proved" | "kept" | "fixed" | "passes" => Style::new().green(),
        "failed" | "rejected" | "error" | "critical" | "high" | "broken" | "cancelled"
        | "fails" | "refuted" | "stopped" | "set aside" | "unreadable" => Style::new().red().bold(),
        "warning" | "waiting" | "stale" | "unproven" | "unproved" | "medium" | "outdated"
        | "needs improvement" | "unvalidated" | "manual" | "warn" | "untested" | "dropped"
        | "inconclusive" | "interrupted" | "edited" | "abandoned" => Style::new().yellow(),
        "hint" | "next" | "elsewhere" | "low" | "running" | "help" | "todo" => Style::new().cyan(),
        _ => Style::new(),
    };
    Span(style, format!("{word:width$}"))
}

/// The same for an enum, by its name in JSON.
pub fn state_of(value: &impl serde::Serialize, width: usize) -> Span {
    state(&crate::model::text::wire_name(value).replace('_', " "), width)
}

/// Lines that are being put together.
pub struct Page {
    text: String,
    pub verbose: bool,
}

impl Page {
    /// An empty page.
    pub fn new(verbose: bool) -> Self {
        Self { text: String::new(), verbose }
    }

    /// Adds a line.
    pub fn line(&mut self, spans: impl IntoIterator<Item = Span>) {
        for Span(style, text) in spans.into_iter().filter(|span| !span.1.is_empty()) {
            let _ = write!(self.text, "{}", style.style(defused(&printable(&text))));
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    /// Adds a plain line.
    pub fn say(&mut self, text: impl Display) {
        self.line([plain(text)]);
    }

    /// A blank line, unless one stands there already or nothing does.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// `label: text`, with later lines of the text under the first.
    pub fn labelled(&mut self, label: &str, text: &str) {
        self.line([
            state(&format!("{label}:"), 0),
            plain(format!(" {}", text.replace('\n', "\n  "))),
        ]);
    }

    /// The text of the page.
    pub fn finish(self) -> String {
        self.text
    }
}

/// On GitHub Actions a line that starts with `::`, or holds `##[`, is a command to the runner.
fn defused(text: &str) -> String {
    if !super::ci::on_github() {
        return text.to_owned();
    }
    crate::regex!(r"(?m)^(\s*)::").replace_all(text, "$1: :").replace("##[", "# #[")
}
