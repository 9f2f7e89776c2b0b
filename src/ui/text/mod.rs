//! Each result as text.

mod checks;
mod maintenance;
mod plans;
mod proof;
mod report;
mod rules;
mod runs;
mod tried;

use super::Page;
use super::page::{bold, dim, plain, state, state_of};
use crate::checklist::{ItemState, Manual};
use crate::model::{Finding, text};
use crate::workspace::CheckResult;

const FINDINGS_SHOWN: usize = 50;
/// More low findings than this would bury the ones that matter.
const BRIEF_SHOWN: usize = 5;

/// As a compiler shows them. Low ones take a line each, unless `whole`.
fn findings(page: &mut Page, findings: &[Finding], whole: bool) {
    let shown = if page.verbose { findings.len() } else { FINDINGS_SHOWN };
    let is_brief = |finding: &&Finding| finding.severity == crate::model::Severity::Low && !whole;
    let (brief, full): (Vec<&Finding>, Vec<&Finding>) =
        findings.iter().take(shown).partition(is_brief);
    for one in full {
        finding(page, one);
    }
    for low in brief.iter().take(BRIEF_SHOWN) {
        let place = low.place().map(|place| format!("{place}: ")).unwrap_or_default();
        page.line([
            state("low", 0),
            dim(format!("[{}]", low.rule)),
            plain(format!(": {place}{}", low.issue.lines().next().unwrap_or_default())),
        ]);
    }
    let hidden = findings.len().saturating_sub(shown) + brief.len().saturating_sub(BRIEF_SHOWN);
    if hidden > 0 {
        page.say(format!("and {hidden} more; -v shows them all"));
    }
    page.gap();
}

fn finding(page: &mut Page, finding: &Finding) {
    let (headline, rest) = finding.issue.split_once('\n').unwrap_or((&finding.issue, ""));
    let margin = " ".repeat(finding.line.unwrap_or(0).to_string().len());
    page.gap();
    page.line([
        state_of(&finding.severity, 0),
        dim(format!("[{}]", finding.rule)),
        bold(format!(": {headline}")),
    ]);
    if let Some(place) = finding.place() {
        page.line([dim(format!("{margin}--> ")), plain(place)]);
    }
    if let Some((line, source)) =
        finding.line.zip(finding.source.as_ref()).filter(|(_, source)| !source.trim().is_empty())
    {
        page.line([dim(format!("{line} | ")), plain(source)]);
    }
    for line in rest.lines().chain(finding.code_example.iter().flat_map(|example| example.lines()))
    {
        page.line([dim(format!("{margin} | ")), plain(line)]);
    }
    if !finding.suggestion.is_empty() {
        page.line([
            dim(format!("{margin} = ")),
            state("help:", 0),
            plain(format!(" {}", finding.suggestion)),
        ]);
    }
    page.gap();
}

fn items<'a>(page: &mut Page, items: impl Iterator<Item = &'a ItemState> + Clone) {
    let width = items.clone().map(|item| item.id.len()).max().unwrap_or(0);
    for item in items {
        let command = item.verify.replace('\n', &format!("\n{}", " ".repeat(width + 13)));
        page.line([
            plain("  "),
            state_of(&item.state, 9),
            plain(format!("{:width$}  {command}", item.id)),
        ]);
    }
}

fn manual(page: &mut Page, items: &[Manual]) {
    for item in items {
        let word = if item.attestation.is_some() { "attested" } else { "manual" };
        let since = if item.tree_changed { "; the tree has changed since" } else { "" };
        let by = item
            .attestation
            .as_ref()
            .map(|word| format!(" (by {}{since})", word.by))
            .unwrap_or_default();
        page.line([
            plain("  "),
            state(word, 9),
            plain(format!("{}  {}", item.id, item.text)),
            dim(by),
        ]);
    }
}

fn failed_run(page: &mut Page, run: &CheckResult) {
    page.gap();
    page.line([state("failed", 0), bold(format!(" {}: {}", run.id, run.ending()))]);
    for line in run.tail.lines() {
        page.line([dim("  | "), plain(line)]);
    }
    if let Some(log) = &run.log {
        page.line([dim(format!("  log: {}", log.display()))]);
    }
}

fn next(page: &mut Page, command: Option<&str>) {
    if let Some(command) = command {
        page.labelled("next", command);
    }
}

/// Padded by the cells that it takes, which for Hangul is two a letter.
fn padded(name: &str, width: usize) -> String {
    console::pad_str(&text::one_line(name), width, console::Alignment::Left, None).into_owned()
}
