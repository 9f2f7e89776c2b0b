//! A report as the one comment on a pull request: what to look at, and little else.

use super::concerns::{Concern, ConcernKind};
use super::markdown::{concern, list, names, prose};
use super::{RunReport, RunState, SECOND_OPINION};
use crate::model::text::{self, markdown_text};

const CONCERNS_SHOWN: usize = 10;
/// GitHub takes 65,536 characters, and one comment may hold several reports.
const LONGEST: usize = 20_000;

/// One line when all is well.
pub fn render(report: &RunReport) -> String {
    let mut page = format!("{}\n\n", headline(report));
    let mut shown = 0;
    for one in report.attention.iter().take(CONCERNS_SHOWN) {
        // A challenger's test can be run again only on the machine that has it.
        let advice = if one.kind == ConcernKind::Regression { "" } else { &one.advice };
        let one = &Concern { advice: advice.into(), ..one.clone() };
        if page.len() < LONGEST {
            page += &format!("- {}\n", concern(one).trim_end().replace('\n', "\n  "));
            shown += 1;
        }
    }
    if shown < report.attention.len() {
        page += &format!("- and {} more, in the job's log\n", report.attention.len() - shown);
    }
    if shown > 0 {
        page.push('\n');
    }
    for word in report.attested.iter().take(CONCERNS_SHOWN) {
        page += &format!("Accepted: {}\n\n", prose(word));
    }
    page + &details(report)
}

fn headline(report: &RunReport) -> String {
    let proof = report.proof.as_ref();
    let verdict = proof.map(|it| text::wire_name(&it.verdict).replace('_', " "));
    let subject = match (&report.plan, verdict) {
        (None, Some(verdict)) => format!("alfred: {verdict}"),
        _ => {
            format!("alfred, on the plan {}: {}", markdown_text(&report.title), report.state_word())
        }
    };
    let rest = match (report.attention.len(), proof.and_then(|it| it.grounds())) {
        (0, Some(grounds)) => format!("{grounds}."),
        (0, None) if report.state == RunState::Passed => "Nothing speaks against it.".to_owned(),
        (0, None) => String::new(),
        (count, _) => format!("{} to look at:", text::plural(count, "thing")),
    };
    format!("**{subject}.** {rest}")
}

/// Folded away, and left out where the headline has said it all.
fn details(report: &RunReport) -> String {
    let mut details = String::new();
    if let Some(proof) = report.proof.as_ref().filter(|_| !report.attention.is_empty()) {
        let evidence = Some(names(&proof.tests.now_passing)).filter(|it| !it.is_empty());
        let evidence = evidence.map(|names| format!("Pass now, and did not before: {names}"));
        list(&mut details, "**Shown**", proof.grounds().into_iter().chain(evidence).collect());
    }
    let unchecked = report.not_checked.iter().filter(|it| !it.starts_with(SECOND_OPINION));
    let unchecked = unchecked.take(CONCERNS_SHOWN).map(|it| prose(&text::clip(it, 300)));
    list(&mut details, "**Not checked**", unchecked.collect());
    if details.is_empty() {
        return details;
    }
    format!("<details><summary>What was and was not checked</summary>\n\n{details}</details>\n\n")
}
