//! What is wrong with a plan, before any work starts.

use std::collections::{HashMap, HashSet};

use super::{Plan, Section};
use crate::check::Check;
use crate::config::Config;
use crate::model::{Finding, Result, Rule};
use crate::sys::process;

impl Plan {
    /// A finding on one of this plan's lines.
    pub fn finding(&self, rule: Rule, line: usize, issue: impl AsRef<str>) -> Finding {
        Finding::new(rule, issue).at(&self.path, line).quote(&self.text)
    }

    /// The first line that holds these words, or else the first of all.
    pub fn line_with(&self, words: &str) -> usize {
        self.text.lines().position(|line| line.contains(words)).unwrap_or(0) + 1
    }
}

/// Everything that `plan check` finds in the plan itself, in the order of its lines.
pub fn lint(plan: &Plan, config: &Config) -> Result<Vec<Finding>> {
    let checks = plan.checks(config);
    let mut findings = sections(plan);
    findings.extend(order(plan));
    findings.extend(wording(plan));
    findings.extend(unknown_kinds(plan, config));
    findings.extend(waivers(plan, config));
    findings.extend(always_passing(plan, &checks));
    findings.extend(shell_syntax(plan, &checks)?);
    findings.sort_by_key(|finding| finding.line);
    Ok(findings)
}

fn shell_syntax(plan: &Plan, checks: &[Check]) -> Result<Vec<Finding>> {
    // One bash for all of them, since nearly every plan has no such error.
    let all: String =
        checks.iter().map(|check| format!("(\n{}\n)\n", check.command.text)).collect();
    let some_fail = process::syntax_error(&all)?.is_some();
    let mut findings = Vec::new();
    for check in checks {
        let text = &check.command.text;
        // An open quote or bracket may be closed by a later command of the joint script.
        let may_pair_up = shlex::split(text).is_none() || text.contains(['(', ')', '`', '<']);
        if (some_fail || may_pair_up)
            && let Some(cause) = process::syntax_error(text)?
        {
            let issue = format!("{} is not valid shell: {cause}", check.id);
            findings.push(plan.finding(Rule::ShellSyntax, check.line.unwrap_or(1), issue));
        }
    }
    Ok(findings)
}

/// Commands that can prove nothing: they cannot fail, or they wait for their own verdict.
pub fn always_passing(plan: &Plan, checks: &[Check]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for Check { id, command, line, is_final, .. } in checks {
        let line = line.unwrap_or(1);
        if command.cannot_fail() {
            let issue = format!("{id} cannot fail: {}", command.text);
            findings.push(plan.finding(Rule::CannotFail, line, issue));
        } else if !is_final && command.calls_own_gate() {
            let issue = format!("{id} calls alfred's own gate, which waits for {id}");
            findings.push(plan.finding(Rule::OwnGate, line, issue));
        }
    }
    findings
}

fn sections(plan: &Plan) -> Vec<Finding> {
    let mut findings = Vec::new();
    let parts = [
        (
            Section::Requirements,
            plan.section_text(Section::Requirements).is_empty(),
            "say what must be true afterwards",
        ),
        (Section::Steps, plan.steps.is_empty(), "list the steps: 1. `src/a.rs` — what changes"),
        (Section::Conditions, plan.conditions.is_empty(), "list commands: - `pytest -q` (exit 0)"),
    ];
    for (section, is_empty, advice) in parts {
        let heading = section.heading(plan.lang);
        match plan.outline.line_of(section) {
            None => findings.push(
                plan.finding(Rule::MissingSection, 1, format!("there is no '{heading}' section"))
                    .suggest(format!("add '## {heading}' and {advice}")),
            ),
            Some(line) if is_empty => findings.push(
                plan.finding(Rule::EmptySection, line, format!("the '{heading}' section is empty"))
                    .suggest(advice),
            ),
            Some(_) => {}
        }
    }
    if let Some(first) = plan.conditions.first()
        && !plan.has_command_condition()
    {
        let issue = "no condition is a command, so nothing can prove this plan done";
        findings.push(plan.finding(Rule::NoCommand, first.line, issue));
    }
    findings
}

fn wording(plan: &Plan) -> Vec<Finding> {
    let mut findings = Vec::new();
    for condition in plan.conditions.iter().filter(|condition| condition.doubtful) {
        let issue =
            format!("{} starts like a command, but is read as manual and never run", condition.id);
        findings.push(plan.finding(Rule::ReadAsManual, condition.line, issue));
    }
    if let Some(word) = &plan.header.unknown_status {
        let issue = format!("the status '{word}' is read as planning");
        findings.push(plan.finding(Rule::UnknownStatus, 1, issue));
    }
    for step in &plan.steps {
        if let Some(line) = step.prose_verify {
            let issue = format!(
                "the verify of {} holds no command in backticks, and is never run",
                step.id
            );
            findings.push(plan.finding(Rule::VerifyWithoutCommand, line, issue));
        }
        if let Some((line, meant)) = step.misspelt {
            let issue = format!("this line of {} is read as a detail", step.id);
            let finding = plan.finding(Rule::UnknownField, line, issue);
            findings.push(finding.suggest(format!("did you mean '{meant}:'?")));
        }
    }
    findings
}

/// Without `[proof]` the word may well be another tool's, so it is only noted.
pub fn unknown_kinds(plan: &Plan, config: &Config) -> Vec<Finding> {
    let own = plan.header.unknown_kind.clone().map(|word| (plan.line_with(&word), word));
    let mut findings = Vec::new();
    for (line, word) in own.iter().chain(plan.steps.iter().flat_map(|step| &step.unknown_kind)) {
        let finding = plan.finding(Rule::UnknownKind, *line, format!("'{word}' is no kind"));
        findings.push(if config.proof.is_some() { finding } else { finding.into_note() });
    }
    findings
}

fn waivers(plan: &Plan, config: &Config) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Some(key) = &plan.header.misspelt_waive {
        let line = plan.line_with(&format!("{key}:"));
        let finding = plan.finding(Rule::UnknownWaiver, line, format!("'{key}' waives nothing"));
        findings.push(finding.suggest("did you mean 'waive'?"));
    }
    for name in plan.header.waive.keys() {
        if let Some((problem, advice)) = config.objection_to_rule(name) {
            let issue = format!("this waives nothing: {problem}");
            let finding = plan.finding(Rule::UnknownWaiver, plan.line_with(name), issue);
            findings.push(finding.suggest(advice));
        }
    }
    findings
}

fn order(plan: &Plan) -> Vec<Finding> {
    let known: HashSet<&str> = plan.steps.iter().map(|step| step.id.as_str()).collect();
    let mut findings = Vec::new();
    for step in &plan.steps {
        for unknown in step.after.iter().filter(|id| !known.contains(id.as_str())) {
            let issue = format!("{} comes after '{unknown}', which is no step", step.id);
            let advice =
                format!("name steps by number, 1 to {}, or write `after: none`", plan.steps.len());
            let line = step.after_line.unwrap_or(step.line);
            findings.push(plan.finding(Rule::UnknownAfter, line, issue).suggest(advice));
        }
    }
    let edges = plan
        .steps
        .iter()
        .map(|step| (step.id.as_str(), step.after.iter().map(String::as_str).collect()));
    if let Err(cycle) = crate::model::order::sorted(&edges.collect::<Vec<_>>()) {
        let lines: HashMap<&str, _> =
            plan.steps.iter().map(|step| (step.id.as_str(), step.after_line)).collect();
        let line = cycle.iter().find_map(|id| lines[id]).unwrap_or(1);
        let issue = format!("these steps wait for each other in a cycle: {}", cycle.join(" → "));
        findings.push(plan.finding(Rule::CyclicAfter, line, issue));
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_waiver_that_would_excuse_nothing_is_a_finding() {
        for (front_matter, advice) in [
            ("waive: {test-removed: [tests/]}", None),
            ("waive: {function_length: src/a.rs}", None),
            ("wave: 2", None),
            ("waive: {test-remove: [tests/]}", Some("did you mean 'test-removed'?")),
            ("waive: {test_removed: [tests/]}", Some("did you mean 'test-removed'?")),
            ("waive: {condition-failed: [.]}", Some("alfred explain condition-failed")),
            ("waivers: {test-removed: [tests/]}", Some("did you mean 'waive'?")),
            ("Waive: {test-removed: [tests/]}", Some("did you mean 'waive'?")),
            ("wave:\n  test-removed: [tests/]", Some("did you mean 'waive'?")),
        ] {
            let text = format!("---\n{front_matter}\n---\n");
            let plan = Plan::parse(&Default::default(), text).unwrap();
            let found = waivers(&plan, &Config::default());
            assert_eq!(found.first().map(|it| it.suggestion.as_str()), advice, "{front_matter}");
        }
    }
}
