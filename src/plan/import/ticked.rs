//! spec-kit, OpenSpec and Kiro: a task is a checkbox.

use std::collections::HashMap;

use super::commands::files_in;
use super::document::Document;
use super::{Format, Import};
use crate::plan::markdown::{Kind, Node, display};
use crate::plan::template::DraftStep;
use crate::regex;

struct Task {
    node: usize,
    id: String,
    parallel: bool,
    /// The heading above it.
    group: Option<usize>,
}

/// An item's text without the marks that Markdown does not take for a checkbox.
pub fn words(node: &Node) -> &str {
    let text = node.text.trim_start();
    ["[-]", "[~]", "[ ]", "[x]", "[X]"]
        .iter()
        .find_map(|mark| text.strip_prefix(mark))
        .unwrap_or(text)
        .trim_start_matches(['*', ' '])
}

fn id_of(node: &Node) -> &str {
    regex!(r"^(?:T[0-9]+|[0-9]+(?:\.[0-9]+)*)[a-z]?(?-u:\b)")
        .find(words(node))
        .map_or("", |id| id.as_str())
}

fn tasks(document: &Document, format: Format) -> Vec<Task> {
    let (mut tasks, mut group) = (Vec::<Task>::new(), None);
    for (index, node) in document.nodes.iter().enumerate() {
        group = if matches!(node.kind, Kind::Heading(_)) { Some(index) } else { group };
        let id = id_of(node);
        // Kiro nests by id, whatever the indent.
        let is_part = |task: &Task| {
            id.strip_prefix(&task.id).is_some_and(|rest| rest.starts_with('.'))
                || (id.is_empty() && node.depth > 1)
        };
        let counts = match format {
            Format::SpecKit => id.starts_with('T'),
            Format::Kiro => !tasks.last().is_some_and(is_part),
            _ => true,
        };
        if counts && document.checkbox(node).is_some() {
            tasks.push(Task {
                node: index,
                id: id.to_owned(),
                parallel: node.text.contains("[P]"),
                group,
            });
        }
    }
    tasks
}

/// Reads a plan whose tasks are checkboxes.
pub fn read(document: &Document, format: Format, import: &mut Import) {
    let (nodes, tasks) = (&document.nodes, tasks(document, format));
    for (number, task) in tasks.iter().enumerate() {
        let limit = tasks.get(number + 1).map_or(nodes.len(), |next| next.node);
        let end = (task.node + 1..limit)
            .find(|at| matches!(nodes[*at].kind, Kind::Heading(_)))
            .unwrap_or(limit);
        let step = step_of(document, task, end, import);
        import.draft.steps.push(step);
    }
    let order = if format == Format::SpecKit {
        parallel_order(document, &tasks)
    } else {
        wave_order(document, &tasks)
    };
    for (number, (step, after)) in import.draft.steps.iter_mut().zip(order).enumerate() {
        step.after = (number > 0 && after != [number]).then_some(after);
    }
    note_forward_dependencies(document, &tasks, import);
    let last = tasks.last().map_or(0, |task| task.node);
    for node in nodes[last..].iter().filter(|node| node.kind == Kind::Heading(2)) {
        import.note_section(node);
    }
    import.draft.title = document.title().unwrap_or_default();
    import.draft.requirements = tasks
        .first()
        .map(|first| document.preamble(first.group.unwrap_or(first.node)))
        .unwrap_or_default();
    import.note_ticks(document.ticks());
}

fn step_of(document: &Document, task: &Task, end: usize, import: &mut Import) -> DraftStep {
    let nodes = &document.nodes;
    let title =
        display(words(&nodes[task.node])[task.id.len()..].trim_start_matches(['.', ':', ' ']))
            .replace("[P] ", "");
    let heading = task
        .group
        .filter(|at| nodes[*at].kind != Kind::Heading(1))
        .map(|at| format!("{}\n", display(&nodes[at].text)));
    let details = format!(
        "{}{}",
        heading.unwrap_or_default(),
        document.between(task.node + 1, end).trim_end_matches(['\n', '-'])
    );
    let mut step = DraftStep {
        title: if title.is_empty() { format!("Task {}", task.id) } else { title },
        details,
        ..DraftStep::default()
    };
    for node in nodes[task.node..end].iter().filter(|node| matches!(node.kind, Kind::Item { .. })) {
        step.files.extend(files_in(&node.text));
        import.offer_from(&mut step, words(node));
    }
    step
}

/// For each task, the numbers of the steps before it. Neighbours marked `[P]` share theirs.
fn parallel_order(document: &Document, tasks: &[Task]) -> Vec<Vec<usize>> {
    let numbers: HashMap<&str, usize> =
        tasks.iter().zip(1..).map(|(task, number)| (task.id.as_str(), number)).collect();
    let ids = |text: &str| -> Vec<usize> {
        regex!("T[0-9]+[a-z]?")
            .find_iter(text)
            .filter_map(|id| numbers.get(id.as_str()).copied())
            .collect()
    };
    let named = arrows(document.text, ids);
    let (mut before, mut together) = (Vec::new(), Vec::new());
    let place = |(index, task): (usize, &Task)| {
        let joins = index > 0
            && task.parallel
            && tasks[index - 1].parallel
            && tasks[index - 1].group == task.group;
        if !joins {
            before = std::mem::take(&mut together);
        }
        together.push(index + 1);
        let inline = regex!(r"(?i)depends on[^)]*")
            .find(&document.nodes[task.node].text)
            .map(|found| ids(found.as_str()));
        let needs = named
            .iter()
            .filter(|(then, _)| *then == index + 1)
            .map(|(_, first)| *first)
            .chain(inline.unwrap_or_default());
        let within = needs.filter(|number| together.contains(number) && *number <= index);
        before
            .iter()
            .copied()
            .chain(within)
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    };
    tasks.iter().enumerate().map(place).collect()
}

/// Each `T1 → T2` in the text, as the later step and the one it follows.
fn arrows(text: &str, ids: impl Fn(&str) -> Vec<usize>) -> Vec<(usize, usize)> {
    let mut named: Vec<(usize, usize)> = Vec::new();
    for line in text.lines().filter(|line| line.contains('→') || line.contains("->")) {
        let links: Vec<Vec<usize>> =
            regex!("→|->").split(line.split(" (").next().unwrap_or_default()).map(&ids).collect();
        named.extend(links.windows(2).flat_map(|pair| {
            pair[0].iter().flat_map(|first| pair[1].iter().map(move |then| (*then, *first)))
        }));
    }
    named
}

/// Kiro's dependency graph: a task follows the earlier ones, except those of its own wave.
fn wave_order(document: &Document, tasks: &[Task]) -> Vec<Vec<usize>> {
    let fences = document.nodes.iter().filter(|node| matches!(node.kind, Kind::Fence(_)));
    let graph = fences
        .filter_map(|node| serde_json::from_str::<serde_json::Value>(&node.text).ok())
        .find(|json| json["waves"].is_array())
        .unwrap_or_default();
    let waves_of = |task: &Task| -> Vec<usize> {
        let holds = |id: &serde_json::Value| {
            id.as_str().is_some_and(|id| id == task.id || id.starts_with(&format!("{}.", task.id)))
        };
        let waves = graph["waves"].as_array().into_iter().flatten().enumerate();
        waves
            .filter(|(_, wave)| wave["tasks"].as_array().is_some_and(|ids| ids.iter().any(holds)))
            .map(|(at, _)| at)
            .collect()
    };
    let (mut before, mut together, mut current) = (Vec::new(), Vec::new(), Vec::new());
    let place = |(index, task): (usize, &Task)| {
        let waves = waves_of(task);
        if waves.len() != 1 || waves != current {
            before = std::mem::take(&mut together);
        }
        current = waves;
        together.push(index + 1);
        before.clone()
    };
    tasks.iter().enumerate().map(place).collect()
}

fn note_forward_dependencies(document: &Document, tasks: &[Task], import: &mut Import) {
    for (index, task) in tasks.iter().enumerate() {
        let Some(named) = regex!(r"(?i)depends on[^)]*").find(&document.nodes[task.node].text)
        else {
            continue;
        };
        let is_named = |later: &&Task| {
            named.as_str().split([' ', ',']).any(|word| !word.is_empty() && word == later.id)
        };
        let later = tasks[index + 1..].iter().filter(is_named);
        import.left_out.extend(later.map(|later| {
            format!("that {} depends on the later {}: reorder the steps", task.id, later.id)
        }));
    }
}
