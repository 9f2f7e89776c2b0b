//! Plans whose parts are known by their headings: Claude Code's plan mode, ExecPlans, BMAD stories,
//! plans in phases, issues, and the body of Cursor's. They differ only in where their steps are.

use std::ops::Range;

use super::checks::Purpose;
use super::commands::files_in;
use super::document::{Document, bare, level, quoted};
use super::{Format, Import, ticked};
use crate::model::text;
use crate::plan::markdown::{Kind, Node, display};
use crate::plan::template::DraftStep;
use crate::regex;

const TITLE_CHARS: usize = 100;

/// One step, as the blocks that it is written in. The first is its title.
type Part = Range<usize>;

/// Whether anything in it looks like a list of steps.
pub fn has_steps(document: &Document) -> bool {
    !find_steps(document, Format::Outline).is_empty()
}

/// Reads one. Where `import` has steps already, all the rest is their background.
pub fn read(document: &Document, format: Format, import: &mut Import) {
    let has_own_steps = !import.draft.steps.is_empty();
    let parts = if has_own_steps { Vec::new() } else { find_steps(document, format) };
    for part in &parts {
        let step = step_of(document, part.clone(), import);
        import.draft.steps.push(step);
    }
    let background = read_rest(document, &parts, import);
    import.add_background(&background);
    if import.draft.title.is_empty() {
        import.draft.title = document.title().unwrap_or_default();
    }
    if import.draft.steps.is_empty() && format != Format::Outline {
        let first = document.nodes.iter().find(|node| node.kind == Kind::Paragraph);
        if import.draft.title.is_empty() {
            import.draft.title = first.map(|node| first_sentence(&node.text)).unwrap_or_default();
        }
        if !import.draft.title.is_empty() {
            import.doubts.push("it lists no steps, so the whole work is one".into());
            let title = import.draft.title.clone();
            import.draft.steps.push(DraftStep { title, ..DraftStep::default() });
        }
    }
    import.note_ticks(document.ticks());
}

fn find_steps(document: &Document, format: Format) -> Vec<Part> {
    let lists = match format {
        Format::Bmad => vec![regex!("^tasks")],
        Format::Issue => vec![regex!("^(?:(?:development )?tasks|implementation plan)$")],
        Format::Execplan => vec![regex!("^plan of work|^milestones"), regex!("^concrete steps")],
        _ => vec![
            regex!("^(?:to-?dos?|tasks|steps|plan)$"),
            regex!(
                r"^(?:(?:proposed|required|planned|detailed|code|file) )?(?:changes|implementation)\b"
            ),
            regex!(
                "^(?:approach|(?:the |proposed )?(?:fix|solution)|what to build|files to (?:create|modify|change))"
            ),
        ],
    };
    let may_have_labels = !matches!(format, Format::Bmad | Format::Issue);
    let sections = lists.iter().flat_map(|name| document.sections(name));
    let listed = sections.map(|section| listed_in(document, section, format));
    let mut ways = may_have_labels.then(|| labelled(document)).into_iter().chain(listed);
    let found = ways.find(|parts| !parts.is_empty());
    let is_task = |node: &Node| node.depth == 1 && document.checkbox(node).is_some();
    match found {
        None if format == Format::Outline
            && !document.nodes.iter().any(|it| Purpose::of(it).is_some()) =>
        {
            parts_at(document, 0..document.nodes.len(), is_task)
        }
        found => found.unwrap_or_default(),
    }
}

/// `Phase 2`, `Milestone 1` and the like at the start of a text, and the words after that.
fn label_of(words: &str) -> Option<(String, String)> {
    let label = regex!(
        r"^\W*((?:Phase|Step|Milestone|Story|Task|Part|Stage) [0-9A-Z][0-9.]*[a-z]?)(?: *[:.—–-] *| +|$)(.*)"
    );
    let shown = display(words);
    label
        .captures(&shown)
        .map(|found| (found[1].trim_end_matches('.').to_owned(), found[2].to_owned()))
}

/// The outermost headings with such a label. One that comes a second time is about the same step.
fn labelled(document: &Document) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    let mut seen = Vec::new();
    for (at, node) in document.nodes.iter().enumerate().filter(|(_, it)| level(it) > Some(1)) {
        if let Some((label, _)) = label_of(&node.text)
            && !seen.contains(&label)
            && parts.last().is_none_or(|last| last.end <= at)
        {
            seen.push(label);
            parts.push(document.extent(at));
        }
    }
    parts
}

/// The steps of a section: its headings, else its paragraphs with a label, else its list.
fn listed_in(document: &Document, section: Range<usize>, format: Format) -> Vec<Part> {
    let (nodes, inside) = (&document.nodes, section.start + 1..section.end);
    let top = nodes[inside.clone()].iter().filter_map(level).min();
    let is_heading =
        |node: &Node| top.is_some() && level(node) == top && Purpose::of(node).is_none();
    let is_numbered = |node: &Node| is_heading(node) && node.text.starts_with(char::is_numeric);
    let is_labelled = |node: &Node| {
        node.kind == Kind::Paragraph && node.depth == 0 && label_of(&node.text).is_some()
    };
    let is_task = |node: &Node| node.depth == 1 && document.checkbox(node).is_some();
    let is_counted = |node: &Node| node.depth == 1 && node.kind == Kind::Item { ordered: true };
    let kinds: &[&dyn Fn(&Node) -> bool] = match format {
        Format::Bmad => &[&is_task, &is_heading],
        _ => &[&is_numbered, &is_heading, &is_labelled, &is_task, &is_counted],
    };
    let mut each = kinds.iter().map(|is_step| parts_at(document, inside.clone(), is_step));
    each.find(|parts| !parts.is_empty()).unwrap_or_default()
}

fn parts_at(
    document: &Document,
    within: Range<usize>,
    is_step: impl Fn(&Node) -> bool,
) -> Vec<Part> {
    let starts: Vec<usize> = within
        .clone()
        .filter(|at| is_step(&document.nodes[*at]) && !document.nodes[*at].quoted)
        .collect();
    let ends = starts.iter().skip(1).copied().chain([within.end]);
    let part = |(start, next): (&usize, usize)| match document.nodes[*start].kind {
        Kind::Paragraph => *start..next,
        _ => document.extent(*start),
    };
    starts.iter().zip(ends).map(part).collect()
}

fn first_sentence(words: &str) -> String {
    let shown = display(words);
    let sentence = shown.split(". ").next().unwrap_or_default().trim_end_matches(['.', ':']);
    text::clip_words(sentence, TITLE_CHARS)
}

fn step_of(document: &Document, part: Part, import: &mut Import) -> DraftStep {
    let nodes = &document.nodes[part.clone()];
    let (head, whole) = (&nodes[0], display(ticked::words(&nodes[0])));
    let words = match label_of(ticked::words(head)) {
        Some((_, rest)) if !rest.is_empty() && head.kind != Kind::Paragraph => rest,
        _ => regex!(r"^[0-9]+(?:\.[0-9]+)*[a-z]?[.):]? +").replace(&whole, "").into_owned(),
    };
    let is_short = level(head).is_some() || words.chars().count() <= TITLE_CHARS;
    let title =
        if is_short { words.trim_end_matches(':').to_owned() } else { first_sentence(&words) };
    let mut details =
        document.between(part.start + 1, part.end).trim_end_matches(['\n', '-']).to_owned();
    details = textwrap::dedent(&details);
    if !is_short {
        details = format!("{words}\n\n{details}");
    }
    let title = if title.is_empty() { "Untitled step".to_owned() } else { title };
    let mut step = DraftStep { title, details, ..DraftStep::default() };
    let work = import.read_checks(nodes, Some(&mut step));
    // Where the plan says which files a step changes, others that it mentions are not the step's.
    let names_files = |node: &&&Node| {
        level(node).is_some()
            || regex!(r"(?i)^(?:(?:new )?files?|create|modify|update|edit|delete|add|tests?)\b")
                .is_match(ticked::words(node))
    };
    step.files = work.iter().filter(names_files).flat_map(|node| files_in(&node.text)).collect();
    if step.files.is_empty() {
        step.files = work.iter().flat_map(|node| files_in(&node.text)).collect();
    }
    step
}

/// Takes the checks that are no step's, and gives what else is worth keeping.
fn read_rest(document: &Document, steps: &[Part], import: &mut Import) -> String {
    let records = regex!(
        "^(?:progress|status|outcomes|dev agent record|change log|qa results|artifacts and notes|final summary)"
    );
    let mut taken: Vec<Part> = steps.to_vec();
    for section in document.sections(records) {
        if !taken.iter().any(|part| part.contains(&section.start) || section.contains(&part.start))
        {
            import.note_section(&document.nodes[section.start]);
            taken.push(section);
        }
    }
    let is_free = |at: &usize| {
        !taken.iter().any(|part| part.contains(at)) && document.nodes[*at].kind != Kind::Heading(1)
    };
    let free: Vec<usize> = (0..document.nodes.len()).filter(is_free).collect();
    let mut background = String::new();
    for stretch in free.chunk_by(|one, next| one + 1 == *next) {
        let range = stretch[0]..stretch[stretch.len() - 1] + 1;
        import.read_checks(&document.nodes[range.clone()], None);
        background += document.between(range.start, range.end);
    }
    let is_empty = |line: &str| bare(line).is_empty() || line.starts_with('#');
    if background.lines().all(is_empty) { String::new() } else { quoted(&background) }
}
