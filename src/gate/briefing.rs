//! What an approver reads, what the approval covers, and how an answer is recognised.

use std::fmt::Write;

use crate::checklist::Checklist;
use crate::model::text::{self, code_span, one_line};
use crate::model::{Result, secret::redact};
use crate::plan::{Contract, Plan, PlanRef, Section};
use crate::workspace::Repo;

/// How a briefing starts.
pub const MARK: &str = "[Spec Gate]";

/// The checklist's commands that do not come from the plan.
fn other_commands(repo: &Repo, plan: &Plan) -> Result<Vec<String>> {
    let own: Vec<String> =
        plan.checks(&repo.config).iter().map(|check| check.command.script()).collect();
    let items = Checklist::load(&plan.at)?
        .into_iter()
        .flat_map(|list| list.0)
        .filter(|item| !item.is_derived());
    Ok(items
        .map(|item| item.verify().to_owned())
        .filter(|command| !own.contains(command))
        .collect())
}

/// The digest of what is approved. Status, results and the making of a checklist leave it alone.
pub fn content(repo: &Repo, plan: &Plan) -> Result<String> {
    let contract = Contract::new(
        Some(plan),
        other_commands(repo, plan)?.iter().map(String::as_str),
        &repo.config,
    );
    let words = [Section::Requirements, Section::Steps].map(|section| plan.section_text(section));
    Ok(text::digest(format!("{}\0{}\0{}", contract.hash(), plan.header.title, words.join("\0"))))
}

/// As [`content`], for a plan that may be gone or unreadable. No approval is for the empty digest
/// that such a plan gets, and a cancel must work all the same.
pub fn content_on_disk(repo: &Repo, at: &PlanRef) -> String {
    Plan::load(at).and_then(|plan| content(repo, &plan)).unwrap_or_default()
}

/// No line starts with the plan's own words, so none can pass for an answer.
pub fn write(repo: &Repo, plan: &Plan, content: &str) -> Result<String> {
    let mut briefing =
        format!("{MARK} {}: {}\ncontent {content}\n", one_line(&plan.name), plan.header.title);
    for (heading, lines) in parts(repo, plan)?.iter().filter(|(_, lines)| !lines.is_empty()) {
        let _ = write!(
            briefing,
            "\n{heading}\n{}",
            lines
                .iter()
                .map(|line| format!("• {}\n", text::printable(line).replace('\n', " ")))
                .collect::<String>()
        );
    }
    Ok(redact(&format!(
        "{briefing}\nAnswer [APPROVED] to let work start, or [CANCEL] to stop it at any stage."
    )))
}

/// The briefing's headings, each with its lines.
fn parts(repo: &Repo, plan: &Plan) -> Result<[(&'static str, Vec<String>); 5]> {
    let steps = plan.steps.iter().map(|step| match step.files.patterns() {
        [] => format!("{} {}", step.id, step.title),
        files => format!("{} {} (files: {})", step.id, step.title, files.join(", ")),
    });
    let own = plan
        .checks(&repo.config)
        .into_iter()
        .map(|check| format!("{} {}", check.id, code_span(&check.command.script())));
    let waivers = plan
        .header
        .waive
        .iter()
        .map(|(rule, paths)| format!("{rule}: {}", paths.patterns().join(", ")));
    Ok([
        (
            "Requirements",
            plan.section_text(Section::Requirements).lines().map(str::to_owned).collect(),
        ),
        ("Steps", steps.collect()),
        (
            "Commands",
            own.chain(other_commands(repo, plan)?.iter().map(|command| code_span(command)))
                .collect(),
        ),
        (
            "Manual conditions",
            plan.manual_conditions()
                .map(|condition| format!("{} {}", condition.id, condition.text))
                .collect(),
        ),
        ("Waived review rules", waivers.collect()),
    ])
}

/// The digest that a briefing of alfred's names.
pub fn stated_content(briefing: &str) -> Option<&str> {
    briefing.lines().nth(1)?.strip_prefix("content ").filter(|digest| digest.len() == 32)
}

/// Whether `word` starts a line that is neither quoted nor code. It may be bold or italic, and
/// mentions may come before it.
pub fn says(message: &str, word: &str) -> bool {
    let own_words = message
        .split(">>>")
        .next()
        .and_then(|part| part.split("&gt;&gt;&gt;").next())
        .unwrap_or_default();
    let lines = own_words
        .split("```")
        .step_by(2)
        .enumerate()
        .flat_map(|(part, text)| text.lines().skip(usize::from(part > 0)));
    lines
        .map(|line| crate::regex!(r"^(?:[ *_]|<[@!][^<>]+>[,:]?)*").replace(line, ""))
        .any(|line| line.starts_with(word))
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_answer_starts_its_line_as_slack_sends_it() {
        for (message, counts) in [
            ("[CANCEL] wrong quarter", true),
            ("*[CANCEL]*", true),
            ("_*[CANCEL]*_ now", true),
            ("<!here> [CANCEL]", true),
            ("<@U1|kim>, <!subteam^S1|@ops> *[CANCEL]*", true),
            ("~[CANCEL]~", false),
            ("`[CANCEL]`", false),
            ("&gt; *[CANCEL]*", false),
            ("do not [CANCEL]", false),
        ] {
            assert_eq!(super::says(message, "[CANCEL]"), counts, "{message}");
        }
    }
}
