//! What is wrong with a plan, before any work starts.

use std::collections::{HashMap, HashSet};

use super::{Check, Plan, Section};
use crate::config::Config;
use crate::model::{Category, Finding, Result, Severity};
use crate::sys::process;

fn problem(plan: &Plan, rule: &str, line: usize, issue: String) -> Finding {
    Finding::new(Severity::High, Category::Spec, rule, issue).at(&plan.path, line).quote(&plan.text)
}

fn warning(finding: Finding) -> Finding {
    Finding { severity: Severity::Low, ..finding }
}

pub fn check(plan: &Plan, config: &Config) -> Result<Vec<Finding>> {
    let checks = plan.checks(config);
    let mut findings =
        [sections(plan), order(plan), wording(plan), always_passing(plan, &checks)].concat();
    // One bash for all of them, since nearly every plan has no such error.
    let all: String =
        checks.iter().map(|check| format!("(\n{}\n)\n", check.command.text)).collect();
    let quoted = |check: &Check| {
        shlex::split(&check.command.text).is_none()
            || check.command.text.contains(['(', ')', '`', '<'])
    };
    let suspect = process::syntax_error(&all)?.is_some();
    for check in checks.iter().filter(|check| suspect || quoted(check)) {
        if let Some(cause) = process::syntax_error(&check.command.text)? {
            let issue = format!("{} is not valid shell: {cause}", check.id);
            findings
                .push(problem(plan, "shell-syntax", check.line, issue).suggest("mend the command"));
        }
    }
    findings.sort_by_key(|finding| finding.line);
    Ok(findings)
}

/// Commands that can prove nothing: they cannot fail, or they wait for their own verdict.
pub fn always_passing(plan: &Plan, checks: &[Check]) -> Vec<Finding> {
    let judge = |Check { id, command, line, is_final, .. }: &Check| {
        if command.cannot_fail() {
            let issue = format!("{id} cannot fail: {}", command.text);
            Some(
                problem(plan, "cannot-fail", *line, issue)
                    .suggest("use a command that fails until the work is done"),
            )
        } else if !is_final && command.calls_own_gate() {
            let issue = format!("{id} calls alfred's own gate, which waits for {id}");
            Some(
                problem(plan, "own-gate", *line, issue)
                    .suggest("name the project's own check instead"),
            )
        } else {
            None
        }
    };
    checks.iter().filter_map(judge).collect()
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
        findings.extend(match plan.outline.line_of(section) {
            None => Some(
                problem(plan, "missing-section", 1, format!("there is no '{heading}' section"))
                    .suggest(format!("add '## {heading}' and {advice}")),
            ),
            Some(line) => is_empty.then(|| {
                problem(plan, "empty-section", line, format!("the '{heading}' section is empty"))
                    .suggest(advice)
            }),
        });
    }
    if let Some(first) = plan.conditions.first().filter(|_| !plan.has_command_condition()) {
        let issue = "no condition is a command, so nothing can prove this plan done".to_owned();
        findings.push(
            problem(plan, "no-command", first.line, issue)
                .suggest("add one: - `pytest -q` (exit 0)"),
        );
    }
    findings
}

fn wording(plan: &Plan) -> Vec<Finding> {
    let doubtful = plan.conditions.iter().filter(|condition| condition.doubtful).map(|condition| {
        let issue =
            format!("{} starts like a command, but is read as manual and never run", condition.id);
        problem(plan, "read-as-manual", condition.line, issue)
            .suggest("put `run:` or `manual:` in front; mark a fence as `sh`")
    });
    let prose = plan.steps.iter().filter_map(|step| {
        let issue =
            format!("the verify of {} holds no command in backticks, and is never run", step.id);
        Some(
            problem(plan, "verify-without-command", step.prose_verify?, issue)
                .suggest("write verify: `the command`"),
        )
    });
    let misspelt = plan.steps.iter().filter_map(|step| {
        let (line, meant) = step.misspelt?;
        Some(
            problem(
                plan,
                "unknown-field",
                line,
                format!("this line of {} is read as a detail", step.id),
            )
            .suggest(format!("did you mean '{meant}:'?")),
        )
    });
    doubtful.chain(unknown_status(plan)).map(warning).chain(prose).chain(misspelt).collect()
}

fn unknown_status(plan: &Plan) -> Option<Finding> {
    let issue =
        format!("the status '{}' is read as planning", plan.header.unknown_status.as_ref()?);
    Some(problem(plan, "unknown-status", 1, issue).suggest("write planning, in-progress or done"))
}

fn order(plan: &Plan) -> Vec<Finding> {
    let known: HashSet<&str> = plan.steps.iter().map(|step| step.id.as_str()).collect();
    let mut findings = Vec::new();
    for step in &plan.steps {
        for unknown in step.after.iter().filter(|id| !known.contains(id.as_str())) {
            let issue = format!("{} comes after '{unknown}', which is no step", step.id);
            let advice =
                format!("name steps by number, 1 to {}, or write `after: none`", plan.steps.len());
            findings.push(
                problem(plan, "unknown-after", step.after_line.unwrap_or(step.line), issue)
                    .suggest(advice),
            );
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
        findings.push(
            problem(plan, "cyclic-after", line, issue)
                .suggest("a step follows the one before it unless `after:` says otherwise"),
        );
    }
    findings
}
