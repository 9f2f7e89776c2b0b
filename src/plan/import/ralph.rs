//! Ralph's prd.json: a task is a story.

use serde::Deserialize;

use super::Import;
use super::commands::with_spans;
use crate::model::text::{indent, markdown_text, printable};

use crate::plan::template::DraftStep;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prd {
    project: Option<String>,
    branch_name: Option<String>,
    description: Option<String>,
    user_stories: Vec<Story>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Story {
    title: String,
    description: Option<String>,
    acceptance_criteria: Vec<String>,
    validation: Vec<String>,
    priority: Option<f64>,
    passes: bool,
    notes: Option<String>,
}

/// Reads a prd.json.
pub fn read(json: &str, import: &mut Import) -> serde_json::Result<()> {
    let mut prd: Prd = serde_json::from_str(json)?;
    prd.user_stories
        .sort_by(|a, b| a.priority.unwrap_or(f64::MAX).total_cmp(&b.priority.unwrap_or(f64::MAX)));
    let branch =
        prd.branch_name.map(|name| name.rsplit('/').next().unwrap_or_default().replace('-', " "));
    import.draft.title = [prd.project, branch].into_iter().flatten().collect::<Vec<_>>().join(": ");
    import.draft.requirements = indent(&printable(&prd.description.unwrap_or_default()), "> ");
    for story in &prd.user_stories {
        let step = step_of(story, import);
        import.draft.steps.push(step);
    }
    import.note_ticks(prd.user_stories.iter().filter(|story| story.passes).count());
    Ok(())
}

fn step_of(story: &Story, import: &mut Import) -> DraftStep {
    let criteria = story.acceptance_criteria.iter().map(|criterion| format!("- {criterion}"));
    let details = story
        .description
        .clone()
        .into_iter()
        .chain(criteria)
        .chain(story.notes.clone())
        .collect::<Vec<_>>()
        .join("\n");
    let title = if story.title.trim().is_empty() {
        "Untitled story".into()
    } else {
        markdown_text(&story.title)
    };
    let mut step = DraftStep { title, details, ..DraftStep::default() };
    for command in &story.validation {
        import.offer(&mut step, command, None);
    }
    for criterion in &story.acceptance_criteria {
        match crate::regex!(r"^(?:[^:`]*: *`?|`)([^`]+?)`? exits (?:with )?(?:code )?0\.?$")
            .captures(criterion)
        {
            Some(found) => import.offer(&mut step, &found[1], None),
            None => import.offer_from(&mut step, &with_spans(criterion)),
        }
    }
    step
}
