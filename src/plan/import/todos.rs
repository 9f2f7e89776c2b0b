//! Cursor and Task Master: a task is an entry of a list, which names those that it depends on.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::commands::{files_in, with_spans};
use super::document::{Document, quoted};
use super::{Format, Import, outline};
use crate::model::text::{self, one_line};
use crate::plan::template::DraftStep;
use crate::regex;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Task {
    /// A number or a name.
    id: Value,
    #[serde(alias = "content")]
    title: String,
    description: Option<String>,
    details: Option<String>,
    test_strategy: Option<String>,
    status: String,
    dependencies: Option<Vec<Value>>,
    subtasks: Option<Vec<Task>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CursorFront {
    name: Option<String>,
    overview: Option<String>,
    todos: Option<Vec<Task>>,
}

/// Reads a `.plan.md`. One without todos has its steps in its body.
pub fn read_cursor(document: &Document, import: &mut Import) -> Result<(), String> {
    // Cursor reads a sentence with a colon in it, which YAML wants in quotes.
    let sentence = regex!(r#"(?m)^((?:name|overview|[ -]+content): +)([^"'>|\s].*: .*)$"#);
    let yaml = sentence.replace_all(document.front, |found: &regex::Captures| {
        format!("{}{}", &found[1], Value::from(&found[2]))
    });
    let front: Option<CursorFront> =
        serde_saphyr::from_str(&yaml).map_err(|cause| cause.without_snippet().to_string())?;
    let CursorFront { name, overview, todos } = front.unwrap_or_default();
    import.draft.title = name.unwrap_or_default();
    import.add_background(&quoted(&overview.unwrap_or_default()));
    // Cursor works through them in order, whatever they name.
    add_steps(&todos.unwrap_or_default(), false, import);
    outline::read(document, Format::Cursor, import);
    Ok(())
}

/// Reads a tasks.json. It holds one list of tasks, or one for each tag.
pub fn read_task_master(json: &str, import: &mut Import) -> serde_json::Result<()> {
    let mut tags: Map<String, Value> = serde_json::from_str(json)?;
    if tags.get("tasks").is_some_and(Value::is_array) {
        tags = Map::from_iter([("master".to_owned(), Value::Object(tags))]);
    }
    tags.retain(|_, tag| tag["tasks"].as_array().is_some_and(|tasks| !tasks.is_empty()));
    let first = tags.keys().next().cloned().unwrap_or_default();
    let Some(tag) = tags.shift_remove("master").or_else(|| tags.shift_remove(&first)) else {
        return Ok(());
    };
    import.left_out.extend(tags.keys().map(|name| format!("the tasks under the tag '{name}'")));
    import.draft.title = tag["metadata"]["projectName"].as_str().unwrap_or_default().to_owned();
    add_steps(&Vec::<Task>::deserialize(&tag["tasks"])?, true, import);
    Ok(())
}

fn id_of(id: &Value) -> String {
    id.as_str().map_or_else(|| id.to_string(), str::to_owned)
}

fn add_steps(tasks: &[Task], is_graph: bool, import: &mut Import) {
    let (mut open, dropped): (Vec<&Task>, Vec<&Task>) =
        tasks.iter().partition(|task| !["cancelled", "deferred"].contains(&task.status.as_str()));
    for task in dropped {
        import.left_out.push(format!(
            "the {} task '{}'",
            task.status,
            text::clip(&one_line(&task.title), 80)
        ));
    }
    let needs = |task: &Task| task.dependencies.iter().flatten().map(id_of).collect::<Vec<_>>();
    let mut placed: Vec<String> = Vec::new();
    while !open.is_empty() {
        let waits = |task: &Task| open.iter().any(|other| needs(task).contains(&id_of(&other.id)));
        let ready = open.iter().position(|task| !waits(task));
        let task = open.remove(ready.unwrap_or(0));
        if ready.is_none() {
            import.left_out.push(format!("a circle of dependencies, at task {}", id_of(&task.id)));
        }
        for need in needs(task).iter().filter(|id| !tasks.iter().any(|it| id_of(&it.id) == **id)) {
            let own = id_of(&task.id);
            import.left_out.push(format!("that task {own} depends on {need}, which is no task"));
        }
        let after = (1..=placed.len()).filter(|number| needs(task).contains(&placed[number - 1]));
        let after = Some(after.collect::<Vec<_>>());
        let step = DraftStep {
            after: after.filter(|it| is_graph && !placed.is_empty() && *it != [placed.len()]),
            ..step_of(task, import)
        };
        import.draft.steps.push(step);
        placed.push(id_of(&task.id));
    }
    import.note_ticks(
        tasks.iter().filter(|task| ["done", "completed"].contains(&task.status.as_str())).count(),
    );
}

fn step_of(task: &Task, import: &mut Import) -> DraftStep {
    let title = Some(one_line(&task.title)).filter(|title| !title.is_empty());
    let mut step =
        DraftStep { title: title.unwrap_or("Untitled task".into()), ..DraftStep::default() };
    for (index, part) in [task].into_iter().chain(task.subtasks.iter().flatten()).enumerate() {
        let heading = (index > 0).then(|| format!("Subtask {index}: {}", part.title));
        let tests = part
            .test_strategy
            .as_ref()
            .filter(|it| !it.is_empty())
            .map(|it| format!("Tests: {it}"));
        let paragraphs = [&heading, &part.description, &part.details, &tests];
        step.details
            .extend(paragraphs.into_iter().flatten().map(|it| format!("{}\n\n", it.trim())));
        for line in [&part.title].into_iter().chain(&part.test_strategy).flat_map(|it| it.lines()) {
            import.offer_from(&mut step, &with_spans(line));
        }
        for words in [&part.title].into_iter().chain(&part.description).chain(&part.details) {
            // Not from code, whose imports look like files.
            step.files.extend(
                words.split("```").step_by(2).flat_map(|prose| files_in(&with_spans(prose))),
            );
        }
    }
    step
}
