//! Reads the parts of a plan that say how the work is checked.

use super::Import;
use super::commands::{expects_failure, told_to_run};
use super::document::{bare, level};
use super::ticked::words;
use crate::plan::markdown::{CLOSE, Kind, Node, OPEN, display, leading_spans};
use crate::plan::template::DraftStep;
use crate::plan::wording;
use crate::regex;

/// What stands under a heading or a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// What must be true. An item without a command is a requirement.
    Criteria,
    /// What to do in order to see that. An item without a command is for a person to do.
    Procedure,
    /// Only its commands count.
    Commands,
    Manual,
}

impl Purpose {
    /// Of a heading, or of a line that serves as one.
    pub fn of(node: &Node) -> Option<Self> {
        let first_line = node.text.lines().next().unwrap_or_default();
        let is_label = level(node).is_some() || first_line.split_whitespace().count() <= 4;
        let name = bare(first_line);
        let names = [
            (Self::Manual, regex!("^manual(?: |$)")),
            (
                Self::Criteria,
                regex!(
                    "^(?:(?:acceptance|success|exit) criteria|definition of done|(?:validation and )?acceptance$)"
                ),
            ),
            (
                Self::Procedure,
                regex!(
                    "^(?:verification|verify|validation|how to (?:test|verify))(?: (?:steps|plan|checklist))?$"
                ),
            ),
            (
                Self::Commands,
                regex!(
                    "^(?:automated|(?:verification|validation) commands|concrete steps|test(?:ing)?(?: (?:plan|strategy))?$)"
                ),
            ),
        ];
        let is_named = |(_, pattern): &&(Self, &regex::Regex)| pattern.is_match(&name);
        let may_be_one = is_label
            && !matches!(node.kind, Kind::Fence(_) | Kind::Row)
            && !first_line.contains(OPEN);
        names.iter().filter(|_| may_be_one).find(is_named).map(|(purpose, _)| *purpose)
    }
}

/// Whether a command starts a program that tests, lints, builds or searches. Much else looks like a
/// command: a call of the product itself, SQL, a line of output.
fn is_known_check(command: &str) -> bool {
    let programs = regex!(
        r"(?x) ^(?:cd\ \S+\ &&\ )? (?:\w+=\S*\ )* (?:!\ )? (?:
          npm|npx|pnpm|yarn|bun|bunx|deno|node|tsc|jest|vitest|eslint|cargo|go|golangci-lint|make|just|task|cmake|ctest
        | python[0-9.]*|pytest|uv|poetry|tox|ruff|mypy|pyright|flake8|black|bundle|rake|rspec|rubocop|ruby|php|phpunit|composer
        | mvn|gradle|dotnet|swift|xcodebuild|flutter|dart|mix|bash|sh|shellcheck|test|grep|rg|diff|(?:\.|bin|scripts|vendor/bin)/\S+
        )(?:\ |$)"
    );
    programs.is_match(command) && wording::is_shaped(command, false)
}

/// A sentence about a program, such as "vitest tests pass".
fn only_names_a_program(line: &str) -> bool {
    regex!(r"^\S+ (?:tests pass|(?:reports|exits|shows|prints) )").is_match(line)
}

fn leads_a_list(node: &Node) -> bool {
    node.kind == Kind::Paragraph && node.depth == 0 && node.text.ends_with(':')
}

/// A command in a check, and what the words around it have against it.
type Offer = (String, Option<&'static str>);

/// The commands that an item starts with, or has after a label, or tells its reader to run.
fn commands_in(item: &str) -> Vec<Offer> {
    let label = item.split(OPEN).next().unwrap_or_default();
    let is_leading = label.trim().is_empty() || label.trim_end().ends_with([':', '(']);
    let (spans, rest) = leading_spans(&item[label.len()..]);
    let mut commands = told_to_run(item);
    commands.extend(spans.into_iter().filter(|_| is_leading).map(str::to_owned));
    commands.retain(|command| is_known_check(command.trim_start_matches("$ ")));
    let prose: String = item.split([OPEN, CLOSE]).step_by(2).collect::<Vec<_>>().join(" ");
    let finds_nothing = regex!(
        r"(?i)\b(?:no|0|zero) (?:\S+ )?(?:match|result|output|hit|occurrence|reference)|\bnothing\b|\bempty\b|returns? 0\b"
    );
    let is_search = commands.iter().any(|it| regex!(r"(?:^|\| )(?:grep|rg) ").is_match(it));
    let objections = [
        (
            expects_failure(&prose)
                || regex!(r"(?i)^ *(?:fails|exits? (?:with )?(?:code )?[1-9]|errors)|non-?zero")
                    .is_match(rest),
            "it is expected to fail",
        ),
        (is_search && finds_nothing.is_match(rest), "it is meant to find nothing"),
        (regex!(r"(?i)manually|in (?:the |a )?browser").is_match(&prose), "a manual run"),
    ];
    let against = objections.iter().find(|(applies, _)| *applies).map(|(_, why)| *why);
    commands.into_iter().map(|command| (command, against)).collect()
}

/// The commands of a block of shell, each with the directory that it runs in.
fn commands_of_script(script: &str) -> Vec<Offer> {
    let (mut dir, mut offers) = (String::new(), Vec::new());
    for line in regex!(r" *\\\n *").replace_all(script, " ").lines() {
        let line = line.trim().trim_start_matches("$ ");
        let (command, remark) = line.split_once(" #").unwrap_or((line, ""));
        if let Some(found) = regex!(r"^cd (\S+)$").captures(command.trim_end()) {
            // A whole path is where the author had the project.
            dir = if found[1].starts_with(['/', '~', '<']) {
                String::new()
            } else {
                format!("{dir}cd {} && ", &found[1])
            };
        } else if is_known_check(command) && !only_names_a_program(command) {
            offers
                .extend(commands_in(&format!("{OPEN}{dir}{}{CLOSE} {remark}", command.trim_end())));
        }
    }
    offers
}

/// A line without backticks, such as `npm test passes`, as if its command had them.
pub fn with_backticks(line: &str) -> String {
    let line = line.trim().trim_start_matches("- ");
    if line.contains('`')
        || !is_known_check(line.trim_start_matches("Run ").split(" — ").next().unwrap_or(line))
    {
        return line.to_owned();
    }
    let line = line.trim_start_matches("Run ");
    let verdict = regex!(
        r" +(?:[—–] |- |\(|and |to |should |must |tests pass\b|pass\b|(?:succeed|pass|compile|complete|exit|return|show|work|report|produce|print)e?s\b)"
    );
    let is_outside_quotes =
        |at: &usize| ["'", "\""].iter().all(|it| line[..*at].matches(it).count().is_multiple_of(2));
    let end = verdict.find_iter(line).map(|found| found.start()).find(is_outside_quotes);
    let (command, rest) = line.split_at(end.unwrap_or(line.len()));
    if only_names_a_program(line) { line.to_owned() } else { format!("`{command}`{rest}") }
}

impl Import {
    /// Takes the checks among these blocks, for a step or else for the whole plan. Gives the prose
    /// that is about the work itself.
    pub(super) fn read_checks<'n>(
        &mut self,
        nodes: &'n [Node],
        mut step: Option<&mut DraftStep>,
    ) -> Vec<&'n Node> {
        // The headings that are open, with what each is for.
        let mut open: Vec<(usize, Option<Purpose>)> = Vec::new();
        let (mut purpose, mut work, mut is_after_an_item) = (None, Vec::new(), false);
        for node in nodes {
            let own = Purpose::of(node);
            if let Some(depth) = level(node) {
                open.retain(|(outer, _)| *outer < depth);
                purpose = own.or(open.last().and_then(|(_, purpose)| *purpose));
                open.push((depth, purpose));
            } else if own.is_some() {
                purpose = own;
            } else if purpose == Some(Purpose::Criteria)
                && step.is_none()
                && !self.criteria.is_empty()
                && leads_a_list(node)
                && is_after_an_item
            {
                // The criteria are over, and another list begins.
                purpose = Some(Purpose::Commands);
            }
            is_after_an_item = node.depth > 0;
            match (purpose, &mut step) {
                (Some(purpose), step) => self.read_check(node, purpose, step.as_deref_mut()),
                (None, _) if matches!(node.kind, Kind::Fence(_)) => {}
                (None, None) => {}
                (None, Some(step)) => {
                    self.offer_from(step, words(node));
                    work.push(node);
                }
            }
        }
        work
    }

    /// Takes one block that stands under such a heading.
    pub(super) fn read_check(
        &mut self,
        node: &Node,
        purpose: Purpose,
        mut step: Option<&mut DraftStep>,
    ) {
        let offers = match &node.kind {
            _ if purpose == Purpose::Manual => Vec::new(),
            Kind::Fence(language)
                if ["", "sh", "bash", "shell", "zsh", "console"].contains(&&**language) =>
            {
                commands_of_script(&node.text)
            }
            Kind::Fence(_) => Vec::new(),
            _ => commands_in(words(node)),
        };
        let mut is_checked = false;
        for (command, against) in offers {
            let Some(command) = self.vet(&command, against) else { continue };
            step.as_deref_mut()
                .map_or(&mut self.draft.commands, |step| &mut step.verify)
                .push(command);
            is_checked = true;
        }
        let is_item = matches!(node.kind, Kind::Item { .. })
            && node.depth == 1
            && Purpose::of(node).is_none();
        if !is_item || is_checked || node.text.is_empty() {
            return;
        }
        let said = regex!("^#[0-9]+ ").replace(&display(words(node)), "").into_owned();
        match purpose {
            Purpose::Manual => self.draft.manual.push(said),
            Purpose::Procedure if step.is_none() && !said.ends_with(':') => {
                self.draft.manual.push(said)
            }
            Purpose::Criteria if step.is_none() => self.criteria.push(said),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::document::Document;
    use super::*;

    /// The commands, the manual conditions and the requirements, with a bar between each kind.
    fn read(markdown: &str) -> String {
        let mut import = Import::default();
        import.read_checks(&Document::new(markdown).nodes, None);
        [import.draft.commands, import.draft.manual, import.criteria]
            .map(|all| all.join(", "))
            .join("|")
    }

    #[test]
    fn a_check_is_a_command_a_persons_task_or_a_requirement() {
        for (markdown, taken) in [
            (
                "## Verification\n1. `npm test` — no errors\n2. Open the page",
                "npm test|Open the page|",
            ),
            (
                "## Acceptance criteria\n- [x] #1 It adds\n  - twice\n- Lint: `just lint`",
                "just lint||It adds",
            ),
            (
                "## Success Criteria\n**Automated:**\n- a test\n\n**Manual:**\n- run `make`",
                "|run `make`|",
            ),
            (
                "## Testing\n```sh\ncd /home/a\ncd web\nnpm ci\nnpm test \\\n -s # all\nok 3\n```",
                "cd web && npm test -s||",
            ),
            ("## Verification\n- `rg OLD` returns no matches", "|`rg OLD` returns no matches|"),
            ("## Testing\n```\ntsc | grep -i error\nmake run\nnpx create-next-app a\n```", "||"),
            ("## Testing\n```\nvitest reports all tests passed\n```", "||"),
            ("## Verification\n- `./tool bad` exits 2", "|`./tool bad` exits 2|"),
            (
                "## Acceptance\n- `shop add` works\n- `total()` is 3",
                "||`shop add` works, `total()` is 3",
            ),
            (
                "## Verification\n### Unit\n- `go test ./...`\n## Notes\n- `make clean`",
                "go test ./...||",
            ),
        ] {
            assert_eq!(read(markdown), taken, "{markdown}");
        }
    }

    #[test]
    fn a_bare_command_ends_where_its_verdict_begins() {
        for (line, marked) in [
            ("npm run build succeeds without errors", "`npm run build` succeeds without errors"),
            ("Run pytest -q and see it pass", "`pytest -q` and see it pass"),
            ("grep -q 'it works' a.txt", "`grep -q 'it works' a.txt`"),
            ("vitest tests pass", "vitest tests pass"),
            ("npm test passes", "`npm test` passes"),
            ("The page loads", "The page loads"),
        ] {
            assert_eq!(with_backticks(line), marked);
        }
    }
}
