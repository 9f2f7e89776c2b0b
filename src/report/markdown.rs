//! Reports as Markdown, for a pull request's body and a job's summary. Whatever a plan, an agent or
//! a test wrote is escaped, or stands in a code span or a fence.

use std::fmt::Write;

use super::{Concern, RunReport, StepState, TestState};
use crate::model::text::{self, code_span, markdown_text};

const ITEMS_SHOWN: usize = 40;

/// One report: what and why first, then what needs a person.
pub fn render(report: &RunReport) -> String {
    let mut page = format!("## {}\n\n", markdown_text(&report.title));
    for words in &report.request {
        page += &format!("**Asked for:** {}\n\n", prose(words));
    }
    match &report.purpose[..] {
        [] => {}
        [only] => page += &format!("**Why:** {}\n\n", prose(only)),
        all => list(&mut page, "**Why:**", all.iter().map(|it| prose(it)).collect()),
    }
    let result = match (report.state_word(), report.proof_line()) {
        (state_word, Some(line)) if line.starts_with(&state_word) => markdown_text(&line),
        (state_word, Some(line)) => format!("{state_word}, {}", markdown_text(&line)),
        (state_word, None) => state_word,
    };
    let _ = write!(page, "**Result:** {result}.");
    if let Some(path) = &report.path {
        let _ = write!(page, " Plan: {}", code_span(path));
    }
    page += "\n\n";
    if report.attention.is_empty() {
        page += &format!("{}\n\n", report.call_to_look());
    }
    list(&mut page, "### What needs a person", report.attention.iter().map(concern).collect());
    evidence(&mut page, report);
    steps(&mut page, report);
    let mut checks: Vec<String> = report
        .checks
        .iter()
        .map(|it| format!("{} → {}", code_span(&it.command), it.ending()))
        .collect();
    // Several steps often share one verify.
    checks.dedup();
    let attested = report.attested.iter().map(|word| format!("Attested: {}", prose(word)));
    list(&mut page, "### Checks", checks.into_iter().chain(attested).collect());
    list(&mut page, "### Not checked", report.not_checked.iter().map(|it| prose(it)).collect());
    page
}

/// One line, in which only `code` stays markup. It cannot begin a heading, a list or a quote.
pub(super) fn prose(line: &str) -> String {
    let line = text::clip(&text::one_line(line), 1500);
    let (mut escaped, mut rest) = (String::new(), 0);
    // The marks keep the spaces at the ends of a piece.
    let words = |piece: &str| markdown_text(&format!(".{piece}."));
    for span in crate::regex!("`([^`]+)`").captures_iter(&line) {
        let (whole, before) = (span.get_match(), words(&line[rest..span.get_match().start()]));
        escaped += &before[1..before.len() - 1];
        // Two spans that touch would read as one longer run of backticks.
        if escaped.ends_with('`') {
            escaped.push(' ');
        }
        escaped += &code_span(&span[1]);
        rest = whole.end();
    }
    let after = words(&line[rest..]);
    escaped += &after[1..after.len() - 1];
    crate::regex!(r"^([0-9]*)([#+=.)-])").replace(&escaped, r"$1\$2").into_owned()
}

pub(super) fn list(page: &mut String, heading: &str, items: Vec<String>) {
    if items.is_empty() {
        return;
    }
    let _ = write!(page, "{heading}\n\n");
    for item in items.iter().take(ITEMS_SHOWN) {
        let _ = writeln!(page, "- {}", item.trim_end().replace('\n', "\n  "));
    }
    if items.len() > ITEMS_SHOWN {
        let _ = writeln!(page, "- and {} more", items.len() - ITEMS_SHOWN);
    }
    page.push('\n');
}

pub(super) fn concern(concern: &Concern) -> String {
    let mut item = format!("**{}:** {}", markdown_text(&concern.label), prose(&concern.summary));
    if let Some(place) = &concern.place {
        let _ = write!(item, " ({})", code_span(place));
    }
    if !concern.advice.is_empty() {
        let _ = write!(item, " → {}", prose(&concern.advice));
    }
    if !concern.detail.is_empty() {
        let language = if concern.has_diff() { "diff" } else { "text" };
        let detail = text::clip(&text::printable(&concern.detail), 4000);
        item += &format!("\n{}", text::fenced(language, &detail));
    }
    item
}

pub(super) fn names(tests: &[String]) -> String {
    let shown: Vec<String> = tests.iter().take(5).map(|name| code_span(name)).collect();
    let more =
        (tests.len() > shown.len()).then(|| format!(" and {} more", tests.len() - shown.len()));
    shown.join(", ") + &more.unwrap_or_default()
}

fn evidence(page: &mut String, report: &RunReport) {
    let requirements = report.requirements.iter().map(|it| {
        let shown_by =
            if it.tests.is_empty() { format!("*{}*", it.state) } else { names(&it.tests) };
        format!("**{}** {} — {shown_by}", it.id, prose(&it.text))
    });
    list(page, "### Requirements", requirements.collect());
    let mut tests = Vec::new();
    if let Some(proof) = report.proof.as_ref().filter(|it| !it.tests.now_passing.is_empty()) {
        tests.push(format!("Pass now, and did not before: {}", names(&proof.tests.now_passing)));
    }
    for state in [TestState::Kept, TestState::Passed, TestState::Failed, TestState::Dropped] {
        let own = report.independent_tests.iter().filter(|test| test.state == state);
        let own: Vec<String> = own.map(|test| test.name.clone()).collect();
        if !own.is_empty() {
            tests.push(format!("Independent, {}: {}", text::wire_name(&state), names(&own)));
        }
    }
    list(page, "### Tests", tests);
}

fn steps(page: &mut String, report: &RunReport) {
    let steps = report.steps.iter().map(|step| {
        let mut item = format!("**{}** {}", markdown_text(&step.id), prose(&step.title));
        if step.state != StepState::NoAgent {
            let _ = write!(item, " — {} ({})", step.state_word(), markdown_text(&step.effort()));
        }
        item.extend(
            step.sent_back.iter().take(5).map(|why| format!("\n- sent back: {}", prose(why))),
        );
        item
    });
    list(page, "### Steps", steps.collect());
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Parser, Tag};

    #[test]
    fn prose_keeps_its_code_spans_and_nothing_else_that_is_markup() {
        for line in [
            "# a",
            "1. a",
            "- a",
            "> a",
            "<b>`x`</b>",
            "`a``b` [c](d)",
            "``` `a` ![b](c)",
            "\\`a` *b*",
            "---",
        ] {
            for event in Parser::new(&super::prose(line)) {
                let is_text = matches!(
                    event,
                    Event::Start(Tag::Paragraph) | Event::End(_) | Event::Text(_) | Event::Code(_)
                );
                assert!(is_text, "{line}: {event:?}");
            }
        }
        assert_eq!(super::prose("no test calls `a_b` in c_d"), "no test calls `a_b` in c\\_d");
    }
}
