//! superpowers and ralphex: a task is a heading.

use super::Import;
use super::commands::expects_failure;
use super::document::{Document, level};
use crate::plan::markdown::{Kind, Node, after_label, display, leading_span, spans};
use crate::plan::template::DraftStep;
use crate::regex;

/// The title of the task that a heading starts, if it starts one.
pub fn task_title(node: &Node) -> Option<String> {
    let heading = matches!(node.kind, Kind::Heading(2..)).then(|| display(&node.text))?;
    let found = regex!(r"^(?:Task|Iteration) [0-9]+(?:\.[0-9]+)*[a-z]?(?: *[:.—–-] *| +|$)(.*)")
        .captures(&heading)?;
    Some(if found[1].is_empty() { heading.clone() } else { found[1].to_owned() })
}

/// Reads a plan whose tasks are sections.
pub fn read(document: &Document, import: &mut Import) {
    let nodes = &document.nodes;
    let end_of = |start: usize| {
        let ends =
            |node: &Node| task_title(node).is_some() || level(node).is_some_and(|level| level <= 2);
        nodes[start + 1..].iter().position(ends).map_or(nodes.len(), |offset| start + 1 + offset)
    };
    for (index, node) in nodes.iter().enumerate().filter(|(_, node)| level(node).is_some()) {
        let body = &nodes[index + 1..end_of(index)];
        if let Some(title) = task_title(node) {
            if import.draft.steps.is_empty() {
                import.draft.requirements = document.preamble(index);
            }
            let mut step = DraftStep {
                title,
                details: document
                    .between(index + 1, end_of(index))
                    .trim_end_matches(['\n', '-'])
                    .to_owned(),
                ..DraftStep::default()
            };
            read_task(body, &mut step, import);
            import.draft.steps.push(step);
        } else if node.text.to_lowercase().starts_with("validation commands") {
            let commands: Vec<String> = body
                .iter()
                .filter_map(|item| import.vet(leading_span(&item.text)?.0, None))
                .collect();
            import.draft.commands.extend(commands);
        } else if level(node) == Some(2) && !import.draft.steps.is_empty() && !body.is_empty() {
            import.note_section(node);
        }
    }
    import.draft.title = document.title().unwrap_or_default();
    import.note_ticks(document.ticks());
}

fn read_task(body: &[Node], step: &mut DraftStep, import: &mut Import) {
    // The title of the sub-step that the node is in.
    let mut within = "";
    for (index, node) in
        body.iter().enumerate().filter(|(_, node)| !matches!(node.kind, Kind::Fence(_)))
    {
        if regex!(r"^Step [0-9]").is_match(&node.text) {
            within = node.text.lines().next().unwrap_or_default();
        }
        let lines: Vec<&str> = node.text.lines().collect();
        for (number, line) in lines.iter().enumerate() {
            if let Some(named) =
                after_label(line, &["create", "modify", "test", "delete", "update"])
            {
                step.files.extend(
                    leading_span(named)
                        .map(|(file, _)| file.to_owned())
                        .filter(|file| !file.contains(' ')),
                );
            } else if let Some(commands) = run_line(line, &body[..index], body.get(index + 1)) {
                let later = lines[number..]
                    .iter()
                    .copied()
                    .chain(body[index + 1..].iter().take(2).map(|next| next.text.as_str()));
                let against = doubt(
                    within,
                    later
                        .take_while(|text| !text.starts_with("Step "))
                        .find_map(|text| after_label(text, &["expected"])),
                );
                for command in &commands {
                    import.offer(step, command, against);
                }
            } else if !expects_failure(within) {
                import.offer_from(step, line);
            }
        }
    }
}

/// The commands after `Run:`, or in a fence that stands right before `Expected:`.
fn run_line(line: &str, before: &[Node], next: Option<&Node>) -> Option<Vec<String>> {
    let fence = |node: Option<&Node>| match node? {
        Node { kind: Kind::Fence(language), text, .. }
            if ["", "sh", "bash", "shell", "zsh"].contains(&language.as_str()) =>
        {
            Some(vec![text.clone()])
        }
        _ => None,
    };
    match after_label(line, &["run"]) {
        Some("") => fence(next),
        Some(rest) => Some(spans(rest).map(str::to_owned).collect()),
        None => after_label(line, &["expected"]).and_then(|_| fence(before.last())),
    }
}

fn doubt(step_title: &str, expected: Option<&str>) -> Option<&'static str> {
    let says = |pattern: &regex::Regex| expected.is_some_and(|expected| pattern.is_match(expected));
    let passes = says(regex!(
        r"(?i)^\W*(?:pass|ok|success)|(?:(?-u:\b)0|no|zero|without)(?: \S+){0,2} (?:fail|error)|^\W*(?:all|[0-9]+) (?:\S+ )*pass"
    ));
    let fails = says(regex!(
        r"(?i)fail|error|exception|(?-u:\b)red(?-u:\b)|not (?:yet )?(?:compile|found|defined)|exits?(?: code)? [1-9]|non-?zero"
    ));
    let doubts = [
        (
            (fails || expects_failure(step_title)) && !passes || says(regex!(r"^\W*FAIL")),
            "it is expected to fail",
        ),
        (
            says(regex!(r"(?i)^no (?:output|match|result)")),
            "\"no output\" is no claim about its exit code",
        ),
    ];
    doubts.iter().find(|(applies, _)| *applies).map(|(_, why)| *why)
}
