//! Reports as one page that loads nothing and runs nothing. The template escapes every value.

mod diff;

use askama::Template;
use jiff::Timestamp;

use self::diff::{File, Pair};
use crate::model::{Code, Error, Result, text};
use crate::report::{Concern, RunReport, RunState, StepReport};
use crate::status::log::Log;
use crate::status::report::Reports;

#[derive(Template)]
#[template(path = "report.html")]
struct Document<'a> {
    title: String,
    parts: Vec<Part<'a>>,
}

/// One plan or branch.
struct Part<'a> {
    report: &'a RunReport,
    /// Each with its old and new lines side by side, if it has a diff.
    concerns: Vec<(&'a Concern, Vec<Pair>)>,
    bars: Vec<Bar<'a>>,
    files: Vec<File>,
}

/// A step on the timeline. Its place and its length are hundredths of the whole.
struct Bar<'a> {
    step: &'a StepReport,
    from: f64,
    length: f64,
    logs: Vec<&'a Log>,
}

/// The page. `logs` holds those of each report, where it has any.
pub fn render(reports: &Reports, logs: &[Vec<(Timestamp, Log)>]) -> Result<String> {
    let title = match &reports.reports[..] {
        [only] => only.title.clone(),
        all => text::plural(all.len(), "plan"),
    };
    let parts = reports.reports.iter().enumerate();
    let parts =
        parts.map(|(at, report)| Part::new(report, logs.get(at).map_or(&[], Vec::as_slice)));
    let page = Document { title, parts: parts.collect() }.render();
    let page =
        page.map_err(|cause| Error::new(Code::Io, format!("cannot write the page: {cause}")))?;
    // Escaping leaves these, and one could turn a line of the diff around.
    let is_harmful =
        |c: char| (c.is_control() && !"\n\r\t".contains(c)) || text::is_bidi_control(c);
    Ok(page.replace(is_harmful, "\u{fffd}"))
}

impl<'a> Part<'a> {
    fn new(report: &'a RunReport, logs: &'a [(Timestamp, Log)]) -> Self {
        let pairs =
            |it: &Concern| if it.has_diff() { diff::side_by_side(&it.detail) } else { Vec::new() };

        let share = |millis: u64| 100.0 * millis as f64 / report.millis.max(1) as f64;
        let bar = |step: &'a StepReport| Bar {
            step,
            from: share(step.offset),
            length: share(step.millis),
            logs: Vec::new(),
        };
        let mut bars: Vec<Bar> = report.steps.iter().map(bar).collect();
        for (time, log) in logs {
            let has_begun = |bar: &Bar| {
                bar.step
                    .began
                    .as_ref()
                    .and_then(|it| it.parse::<Timestamp>().ok())
                    .is_some_and(|began| began <= *time + crate::sys::files::CLOCK_LAG)
            };
            let is_open =
                |bar: &Bar| has_begun(bar) && bar.step.ended.is_none_or(|ended| ended >= *time);
            // A check's log belongs to its step while that is going on, and else to the validation.
            let own = bars.iter().rposition(|bar| bar.step.id == log.step && is_open(bar));
            if let Some(at) = own.or_else(|| bars.iter().rposition(is_open)) {
                bars[at].logs.push(log);
            }
        }
        Self {
            report,
            concerns: report.attention.iter().map(|it| (it, pairs(it))).collect(),
            bars,
            files: report
                .patches
                .iter()
                .map(|patch| File::new(patch, report.proof.as_ref()))
                .collect(),
        }
    }

    fn tone(&self) -> &'static str {
        match self.report.state {
            RunState::Validated | RunState::Passed => "good",
            RunState::Failed | RunState::SetAside => "bad",
            _ => "open",
        }
    }

    /// Without what the requirements below it say again.
    fn purpose(&self) -> Vec<&String> {
        let is_new = |why: &&String| !self.report.requirements.iter().any(|it| it.text == **why);
        self.report.purpose.iter().filter(is_new).collect()
    }

    fn evidence(&self) -> &[String] {
        self.report.proof.as_ref().map_or(&[], |proof| &proof.tests.now_passing)
    }
}

/// The class of a word for a state.
fn tone(word: &str) -> &'static str {
    match word {
        "proved" | "done" | "kept" | "passed" | "attested" => "good",
        "failed" => "bad",
        "untried" | "no agent" => "quiet",
        _ => "open",
    }
}

/// A line in pieces, each with whether it stood between backticks.
fn spans(line: &str) -> Vec<(&str, bool)> {
    if line.matches('`').count() % 2 == 1 {
        return vec![(line, false)];
    }
    line.split('`').zip([false, true].into_iter().cycle()).collect()
}
