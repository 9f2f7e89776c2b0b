//! GSD: a task is a `<task>` element. Its text is Markdown and code, so no XML parser reads it.

use super::Import;
use super::checks::{Purpose, with_backticks};
use super::document::{Document, quoted};
use crate::model::text::{self, one_line};
use crate::plan::template::DraftStep;
use crate::regex;

/// What stands in the first element of this name, without its indent.
fn element(text: &str, name: &str) -> Option<String> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    let (inside, _) = rest.split_once(&format!("</{name}>"))?;
    Some(textwrap::dedent(&html_escape::decode_html_entities(inside)).trim().to_owned())
}

/// Reads one.
pub fn read(text: &str, import: &mut Import) {
    for found in regex!(r#"(?ms)^\s*<task( [^>]*)?>(.*?)</task>"#).captures_iter(text) {
        let (attributes, task) = (found.get(1).map_or("", |it| it.as_str()), &found[2]);
        if attributes.contains("human-verify") {
            let how = element(task, "how-to-verify").or_else(|| element(task, "what-built"));
            import
                .draft
                .manual
                .push(text::clip_words(&one_line(&how.unwrap_or_else(|| task.into())), 1000));
        } else {
            let step = step_of(task, attributes.contains("checkpoint"), import);
            import.draft.steps.push(step);
        }
    }
    for name in ["verification", "success_criteria"] {
        // A task may have one of that name too.
        let after_tasks = text.rsplit("</task>").next().unwrap_or_default();
        read_checks(&element(after_tasks, name).unwrap_or_default(), None, import);
    }
    let objective = element(text, "objective").unwrap_or_default();
    import.draft.title =
        text::clip_words(objective.lines().next().unwrap_or_default().trim_end_matches('.'), 72);
    let context = ["context", "interfaces"].iter().find_map(|name| element(text, name));
    import.add_background(&quoted(&format!("{objective}\n\n{}", context.unwrap_or_default())));
    for (mark, what) in
        [("must_haves:", "`must_haves`"), ("<output>", "the summary that <output> asks for")]
    {
        import.left_out.extend(text.contains(mark).then(|| what.to_owned()));
    }
    if regex!(r"(?m)^depends_on: *(?:\[[^\]]|\n +-)").is_match(text) {
        import
            .left_out
            .push("`depends_on`: name the plans that it follows in the front matter".into());
    }
}

fn step_of(task: &str, is_for_a_person: bool, import: &mut Import) -> DraftStep {
    let name = ["name", "decision", "action"].iter().find_map(|name| element(task, name));
    let name = one_line(&name.unwrap_or_else(|| "Untitled task".into()));
    let name = text::clip_words(&regex!("^Task [0-9.]+[a-z]?: *").replace(&name, ""), 200);
    let files = element(task, "files").unwrap_or_default();
    let files = regex!(r" \(.*\)").replace_all(&files, "");
    let files =
        files.split([',', '\n']).map(|file| file.trim().trim_start_matches("- ").trim_matches('`'));
    let rest = regex!(r"(?s)<name>.*?</name>|<files>.*?</files>").replace_all(task, "");
    let mut step = DraftStep {
        title: if is_for_a_person { format!("manual: {name}") } else { name },
        files: files.filter(|it| !it.is_empty() && !it.contains(' ')).map(str::to_owned).collect(),
        details: textwrap::dedent(&rest),
        ..DraftStep::default()
    };
    let verify = element(task, "verify").unwrap_or_default();
    match element(&verify, "automated") {
        Some(command) if !command.contains('`') && !command.starts_with("MISSING") => {
            import.offer(&mut step, &command, None)
        }
        automated => read_checks(&automated.unwrap_or(verify), Some(&mut step), import),
    }
    step
}

fn read_checks(text: &str, mut step: Option<&mut DraftStep>, import: &mut Import) {
    // A bare line is an item of its own.
    let mut is_fenced = false;
    let mut markdown = String::new();
    for line in text.lines() {
        is_fenced ^= line.trim_start().starts_with("```");
        let own = regex!(r"^\s*(?:[-*]|[0-9]+\.) (?:\[.\] )?").replace(line, "");
        markdown +=
            &match is_fenced || line.trim().is_empty() || line.trim_start().starts_with("```") {
                true => format!("{}\n", line.trim_start()),
                false => format!("- {}\n", with_backticks(&own)),
            };
    }
    for node in &Document::new(&markdown).nodes {
        import.read_check(node, Purpose::Criteria, step.as_deref_mut());
    }
}
