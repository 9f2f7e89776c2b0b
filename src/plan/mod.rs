//! Plans: reading them as people write them, checking them, and the few edits that alfred makes.

mod catalog;
mod conditions;
mod contract;
mod front;
pub mod import;
mod lint;
mod markdown;
mod output;
mod request;
mod requirements;
pub mod results;
mod sections;
mod steps;
pub mod template;
mod wording;

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use catalog::{CHECKLIST_FILE, Catalog, PLAN_FILE, PlanRef, ambiguous};
pub use conditions::Condition;
pub use contract::{Contract, Difference, TermKind};
pub use front::{Header, Status};
pub use lint::{always_passing, lint, unknown_kinds};
pub use requirements::{Requirement, Tie};
pub use sections::Section;
pub use steps::Step;

use crate::check::Check;
use crate::config::Config;
use crate::model::{Code, Error, Kind, Result};
use crate::sys::files;

/// A larger plan is refused.
pub const SIZE_LIMIT: u64 = 4 * files::MIB;

/// The language of a plan's headings.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Lang {
    #[default]
    En,
    Ko,
}

impl Lang {
    /// The value for this language.
    pub fn pick<T>(self, english: T, korean: T) -> T {
        if self == Self::Ko { korean } else { english }
    }
}

/// A plan, as alfred reads it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Plan {
    pub name: String,
    /// Of plan.md, from the repository's root.
    pub path: String,
    #[serde(flatten)]
    pub header: Header,
    pub lang: Lang,
    pub steps: Vec<Step>,
    pub conditions: Vec<Condition>,
    #[serde(skip)]
    pub at: PlanRef,
    /// Exactly as on disk.
    #[serde(skip)]
    pub text: String,
    #[serde(skip)]
    outline: sections::Outline,
}

impl Plan {
    /// Reads a plan from disk.
    pub fn load(at: &PlanRef) -> Result<Self> {
        Self::parse(at, at.read()?)
    }

    /// `None` for a directory that holds only a checklist.
    pub fn load_if_present(at: &PlanRef) -> Result<Option<Self>> {
        at.plan_file().exists().then(|| Self::load(at)).transpose()
    }

    /// Reads a plan from its text.
    pub fn parse(at: &PlanRef, text: String) -> Result<Self> {
        let header = Header::parse(at, &text)?;
        let outline = sections::Outline::read(&text, header.body_start);
        Ok(Self {
            name: at.name.clone(),
            path: at.shown(PLAN_FILE),
            lang: outline.lang,
            steps: steps::read(&outline, &text),
            conditions: conditions::read(&outline),
            at: at.clone(),
            header,
            text,
            outline,
        })
    }

    /// Step verifies, then command conditions, then the final checks.
    pub fn checks(&self, config: &Config) -> Vec<Check> {
        let mut checks: Vec<Check> = self.steps.iter().filter_map(Step::check).collect();
        for mut check in self.conditions.iter().filter_map(Condition::check) {
            check.is_final = config.verify.finals.iter().any(|gate| check.command.runs(gate));
            checks.push(check);
        }
        checks.sort_by_key(|check| check.is_final);
        checks
    }

    /// What the plan claims as a whole: of its own kind and its steps', the one that asks the most.
    pub fn kind(&self) -> Option<Kind> {
        self.steps.iter().filter_map(|step| step.kind).chain(self.header.kind).min()
    }

    /// The conditions that only a person can vouch for.
    pub fn manual_conditions(&self) -> impl Iterator<Item = &Condition> {
        self.conditions.iter().filter(|condition| condition.command.is_none())
    }

    /// Whether any condition is a command.
    pub fn has_command_condition(&self) -> bool {
        self.conditions.iter().any(|condition| condition.command.is_some())
    }

    /// Whether the plan waives the rule with this name for a path.
    pub fn waives(&self, rule: &str, path: &str) -> bool {
        self.header.waive.get(rule).is_some_and(|paths| paths.matches(path))
    }

    /// Each rule that it waives, with the path.
    pub fn waivers(&self) -> Vec<String> {
        let each = self.header.waive.iter().flat_map(|(rule, paths)| {
            paths.patterns().iter().map(move |path| format!("{rule} for {path}"))
        });
        each.collect()
    }

    /// The words of a section, without its heading.
    pub fn section_text(&self, section: Section) -> String {
        let nodes = self.outline.nodes(section);
        nodes.map(|node| markdown::display(&node.text)).collect::<Vec<_>>().join("\n")
    }

    /// What its author wrote: the text without the front matter and alfred's results.
    pub fn authored_text(&self) -> String {
        let body = &self.text[self.header.body_start..];
        let Some(results) = self.outline.whole_of(Section::Results) else {
            return body.trim().to_owned();
        };
        let (before, after) =
            (&self.text[self.header.body_start..results.start], &self.text[results.end..]);
        format!("{before}{after}").trim().to_owned()
    }

    /// The same plan with another status; nothing else in its text changes.
    pub fn with_status(&self, status: &Status) -> Result<Self> {
        let edited =
            Self::parse(&self.at, self.header.with_status(&self.text, status, self.line_end()))?;
        if edited.header.status != *status {
            let message = format!("cannot set the status of {}", self.path);
            return Err(Error::new(Code::BadPlan, message)
                .hint("write it on one line, as `status: planning`"));
        }
        Ok(edited)
    }

    /// Its text with another kind. It must have front matter, as one with a status has.
    pub fn text_with_kind(&self, kind: Kind) -> String {
        let (front, body) = self.text.split_at(self.header.body_start);
        let front = crate::regex!(r"(?im)^kind *:.*\n").replace_all(front, "");
        let (keys, end) = front.split_at(front.rfind("---").unwrap_or_default());
        format!("{keys}kind: {kind}{}{end}{body}", self.line_end())
    }

    /// Replaces the results section, or adds it at the end.
    pub fn with_results(&self, body: &str) -> Result<Self> {
        let (text, end) = (&self.text, self.line_end());
        let body = body.replace('\n', end);
        let edited = match self.outline.body_of(Section::Results) {
            Some(range) => {
                let (before, after) = (&text[..range.start], &text[range.end..]);
                let open = if before.ends_with(['\n', '\r']) { "" } else { end };
                let gap = if after.is_empty() { "" } else { end };
                format!("{before}{open}{end}{body}{gap}{after}")
            }
            None => {
                let open = if text.ends_with(['\n', '\r']) { "" } else { end };
                let heading = Section::Results.heading(self.lang);
                format!("{text}{open}{end}## {heading}{end}{end}{body}")
            }
        };
        let edited = Self::parse(&self.at, edited)?;
        if edited.outline.body_of(Section::Results).is_none() {
            let message = format!("{} ends inside a code fence or a comment", self.path);
            return Err(
                Error::new(Code::BadPlan, message).hint("close it, so that results can follow")
            );
        }
        Ok(edited)
    }

    /// Adds some Markdown under a heading "Feedback", before the results. It changes no term.
    pub fn with_feedback(&self, entry: &str) -> Result<Self> {
        let heading = self.top_heading(self.lang.pick("Feedback", "피드백"));
        let mut entries = vec![format!("{heading}\n\n{entry}")];
        if self.before_results().0.contains(&heading) {
            entries.insert(0, entry.to_owned());
        }
        self.with_one_of(entries)
    }

    fn top_heading(&self, name: &str) -> String {
        format!("{} {name}", "#".repeat(self.outline.top_level()))
    }

    /// Its text, split where the results begin.
    fn before_results(&self) -> (&str, &str) {
        let results = self.outline.whole_of(Section::Results);
        self.text.split_at(results.map_or(self.text.len(), |it| it.start))
    }

    /// Adds, before the results, the first of these entries that changes no term.
    fn with_one_of(&self, entries: Vec<String>) -> Result<Self> {
        let (before, after) = self.before_results();
        let sections = [Section::Requirements, Section::Steps, Section::Conditions];
        for entry in entries {
            let gap = if after.is_empty() { "" } else { "\n" };
            let added = format!("\n\n{}\n{gap}", entry.trim_end()).replace('\n', self.line_end());
            let edited = Self::parse(&self.at, format!("{}{added}{after}", before.trim_end()))?;
            if sections.iter().all(|it| edited.section_text(*it) == self.section_text(*it))
                && edited.results() == self.results()
            {
                return Ok(edited);
            }
        }
        let message = format!("{} ends inside a code fence or a comment", self.path);
        Err(Error::new(Code::BadPlan, message).hint("close it, so that more can follow"))
    }

    /// Writes its text to disk.
    pub fn save(&self) -> Result<()> {
        files::write(&self.file(), &self.text)
    }

    /// Where its plan.md is.
    pub fn file(&self) -> PathBuf {
        self.at.plan_file()
    }

    /// Its directory.
    pub fn dir(&self) -> &Path {
        &self.at.dir
    }

    fn line_end(&self) -> &'static str {
        match self.text.find(['\r', '\n']).map(|at| &self.text[at..]) {
            Some(rest) if rest.starts_with("\r\n") => "\r\n",
            Some(rest) if rest.starts_with('\r') => "\r",
            _ => "\n",
        }
    }
}
