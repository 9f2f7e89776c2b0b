//! The report on a run, at 80 columns.

use crate::model::text;
use crate::report::{Concern, RunReport, StepReport};
use crate::status::report::Reports;
use crate::ui::page::{Span, bold, dim, plain, state, warm};
use crate::ui::{Page, Report};

const WIDTH: usize = 80;
/// Of one kind of concern, and of the lines of one.
const SHOWN: usize = 8;
const DETAIL_SHOWN: usize = 24;

impl Report for Reports {
    fn write(&self, page: &mut Page) {
        if self.reports.len() > 1 {
            page.line([bold(text::plural(self.reports.len(), "plan"))]);
            for report in &self.reports {
                let count = report.attention.len();
                let more = if count > 0 { format!(" ({count} to look at)") } else { String::new() };
                row(page, &report.state_word(), "", &format!("{}{more}", report.title));
            }
        }
        for report in &self.reports {
            page.gap();
            if self.reports.len() > 1 {
                page.line([dim("─".repeat(WIDTH))]);
            }
            one(page, report);
        }
    }
}

fn one(page: &mut Page, report: &RunReport) {
    for line in wrap(&report.title, 0, 0) {
        page.line([bold(line)]);
    }
    let state_word = report.state_word();
    let branch = report.branch.as_ref().filter(|_| report.plan.is_some());
    let branch = branch.map(|name| format!(" on {name}")).unwrap_or_default();
    let effort = Some(report.effort()).filter(|it| !it.is_empty()).map(|it| format!(" ({it})"));
    hanging(
        page,
        state(&state_word, 0),
        state_word.len(),
        &(branch + &effort.unwrap_or_default()),
        2,
    );
    if let Some(line) = report.proof_line() {
        hanging(page, plain(""), 0, &line, 2);
    }
    page.gap();
    page.line([bold(report.call_to_look())]);
    concerns(page, report.attention.iter());

    heading(page, "Asked for", !report.request.is_empty());
    list(page, &Vec::from_iter(report.request.iter().map(|it| text::clip(it, 2000))));
    heading(page, "Requirements", !report.requirements.is_empty());
    for requirement in &report.requirements {
        row(page, requirement.state, &requirement.id, &requirement.text);
        remarks(page, &requirement.tests);
    }
    let evidence = report.proof.iter().flat_map(|proof| &proof.tests.now_passing);
    let is_tied = |name: &&String| report.requirements.iter().any(|it| it.tests.contains(name));
    let untied: Vec<String> = evidence.filter(|name| !is_tied(name)).cloned().collect();
    let title = if report.requirements.is_empty() { "Tests" } else { "Other tests" };
    heading(page, &format!("{title} that pass now, and did not before"), !untied.is_empty());
    list(page, &untied);
    heading(page, "Independent tests", !report.independent_tests.is_empty());
    for test in &report.independent_tests {
        row(page, &text::wire_name(&test.state), &test.id, &test.name);
    }
    heading(page, "Steps", report.plan.is_some() && !report.steps.is_empty());
    report.steps.iter().filter(|_| report.plan.is_some()).for_each(|it| step(page, it));
    heading(page, "On a person's word", !report.attested.is_empty());
    list(page, &report.attested);
    heading(page, "Not checked", !report.not_checked.is_empty());
    list(page, &report.not_checked);
}

/// The first part of a report.
pub fn concerns<'a>(page: &mut Page, concerns: impl Iterator<Item = &'a Concern>) {
    let concerns: Vec<&Concern> = concerns.collect();
    for alike in concerns.chunk_by(|one, other| one.kind == other.kind) {
        let shown = if page.verbose { alike.len() } else { SHOWN };
        alike.iter().take(shown).for_each(|one| concern(page, one));
        more(page, "  ", alike.len(), shown);
    }
}

fn concern(page: &mut Page, concern: &Concern) {
    let label = text::clip(&format!("  {}:", text::one_line(&concern.label)), 60);
    let (width, is_grave) = (console::measure_text_width(&label), concern.is_the_outcome());
    hanging(page, warm(label, is_grave), width, &format!(" {}", concern.summary), 4);
    if let Some(place) = &concern.place {
        hanging(page, dim("    --> "), 8, place, 8);
    }
    let detail = text::printable(&concern.detail).replace('\t', "    ");
    // The place names the file, and line numbers are of no use without the rest.
    let is_header =
        |line: &&str| concern.has_diff() && (line.starts_with("--- ") || line.starts_with("@@ "));
    let lines: Vec<&str> = detail.lines().filter(|line| !is_header(line)).collect();
    let is_one_file =
        concern.has_diff() && lines.iter().filter(|it| it.starts_with("+++ ")).count() == 1;
    let (lines, shown) =
        (&lines[usize::from(is_one_file)..], if page.verbose { lines.len() } else { DETAIL_SHOWN });
    for line in lines.iter().take(shown).flat_map(|line| wrap(line, 6, 6)) {
        page.line([dim("    | "), plain(line)]);
    }
    more(page, "    | ", lines.len(), shown);
    for advice in concern.advice.lines() {
        hanging(page, dim("    = "), 6, advice, 6);
    }
}

fn step(page: &mut Page, step: &StepReport) {
    row(page, &step.state_word(), &step.id, &step.title);
    remarks(page, Some(step.effort()).filter(|it| !it.is_empty()).as_slice());
    let sent_back: Vec<String> = step.sent_back.iter().map(|why| format!("for: {why}")).collect();
    remarks(page, &sent_back);
}

fn heading(page: &mut Page, heading: &str, has_content: bool) {
    if has_content {
        page.gap();
        page.line([bold(heading)]);
    }
}

fn row(page: &mut Page, word: &str, id: &str, words: &str) {
    let text = if id.is_empty() { words.to_owned() } else { format!("{id}  {words}") };
    let mut lines =
        wrap(&text::one_line(&text).replacen(' ', "  ", usize::from(!id.is_empty())), 14, 14)
            .into_iter();
    page.line([plain("  "), state(word, 12), plain(lines.next().unwrap_or_default())]);
    lines.for_each(|line| page.say(format!("{:14}{line}", "")));
}

fn remarks(page: &mut Page, remarks: &[String]) {
    let shown = if page.verbose { remarks.len() } else { 3 };
    for line in remarks.iter().take(shown).flat_map(|it| wrap(&text::one_line(it), 16, 16)) {
        page.line([dim(format!("{:16}{line}", ""))]);
    }
    more(page, &" ".repeat(16), remarks.len(), shown);
}

fn list(page: &mut Page, items: &[String]) {
    let shown = if page.verbose { items.len() } else { SHOWN };
    for item in items.iter().take(shown) {
        hanging(page, plain("  "), 2, item, 4);
    }
    more(page, "  ", items.len(), shown);
}

fn more(page: &mut Page, margin: &str, count: usize, shown: usize) {
    if count > shown {
        page.line([dim(format!("{margin}and {} more; -v shows them all", count - shown))]);
    }
}

/// `text` after a `start` that takes `taken` columns, with its later lines indented.
fn hanging(page: &mut Page, start: Span, taken: usize, text: &str, indent: usize) {
    let text = text::printable(text).replace(['\n', '\t'], " ");
    let mut lines = wrap(&text, taken, indent).into_iter();
    page.line([start, plain(lines.next().unwrap_or_default())]);
    lines.for_each(|line| page.say(format!("{:indent$}{line}", "")));
}

/// Lines that fit after this many columns. A word is only broken when it is longer than a line.
fn wrap(text: &str, first: usize, later: usize) -> Vec<String> {
    let (margins, text) = ([" ".repeat(first), " ".repeat(later)], text::printable(text));
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(&margins[0])
        .subsequent_indent(&margins[1])
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let lines = textwrap::wrap(&text, options).into_iter().enumerate();
    lines
        .map(|(at, line)| line.get(margins[at.min(1)].len()..).unwrap_or_default().to_owned())
        .collect()
}
