//! A plan's front matter.

use std::collections::BTreeMap;
use std::{fmt, ops::Range};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PLAN_FILE, PlanRef};
use crate::model::Kind;
use crate::model::PathSet;
use crate::model::{Code, Error, Result, text};
use crate::sys::files::BOM;

/// What a plan says of itself; alfred does not take `Done` on trust.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "String")]
pub enum Status {
    Planning,
    InProgress,
    Done,
    /// Abandoned, cancelled, historical or superseded, in the plan's own word.
    Closed(String),
}

impl Status {
    /// A word that alfred does not know counts as planning, so that nothing starts on a guess.
    fn read(word: &str) -> Self {
        match word.trim().to_lowercase().replace([' ', '_'], "-").as_str() {
            "in-progress" | "current" | "active" => Self::InProgress,
            "done" => Self::Done,
            word @ ("abandoned" | "cancelled" | "canceled" | "historical") => {
                Self::Closed(word.into())
            }
            word if word.starts_with("superseded") => Self::Closed(word.into()),
            _ => Self::Planning,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Planning => "planning",
            Self::InProgress => "in-progress",
            Self::Done => "done",
            Self::Closed(word) => word,
        })
    }
}

impl From<Status> for String {
    fn from(status: Status) -> Self {
        status.to_string()
    }
}

/// A plan's front matter.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Header {
    pub title: String,
    #[schemars(with = "String")]
    pub status: Status,
    pub size: Option<String>,
    /// What the work claims to be.
    pub kind: Option<Kind>,
    pub depends_on: Vec<String>,
    /// Review rules, and the paths for which each is waived.
    pub waive: BTreeMap<String, PathSet>,
    #[serde(skip)]
    pub(super) body_start: usize,
    /// The lines between the two `---`.
    #[serde(skip)]
    yaml: Option<Range<usize>>,
    #[serde(skip)]
    status_key: &'static str,
    #[serde(skip)]
    pub(super) unknown_status: Option<String>,
    #[serde(skip)]
    pub(super) unknown_kind: Option<String>,
    /// A key that is nearly `waive`, and so waives nothing.
    #[serde(skip)]
    pub(super) misspelt_waive: Option<String>,
}

#[derive(Default, Deserialize)]
struct Keys {
    #[serde(alias = "Title", alias = "TITLE")]
    title: Option<String>,
    #[serde(alias = "Status", alias = "STATUS")]
    status: Option<String>,
    execution_status: Option<String>,
    #[serde(alias = "Size", alias = "SIZE")]
    size: Option<String>,
    /// Any value, since other tools give this key a meaning of their own.
    #[serde(alias = "Kind", alias = "KIND")]
    kind: Option<serde_json::Value>,
    #[serde(alias = "depends-on")]
    depends_on: Option<Names>,

    waive: Option<BTreeMap<String, Names>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a name, or a list of names")]
enum Names {
    One(String),
    Many(Vec<String>),
}

impl Names {
    fn into_vec(self) -> Vec<String> {
        match self {
            Self::One(name) => vec![name],
            Self::Many(names) => names,
        }
    }
}

impl Header {
    /// Reads no more of the plan than a listing needs.
    pub fn load(at: &PlanRef) -> Result<Self> {
        Self::parse(at, &at.read()?)
    }

    /// Reads the front matter of a plan's text.
    pub fn parse(at: &PlanRef, text: &str) -> Result<Self> {
        let (yaml, body_start) = locate(text).unzip();
        let keys = yaml.as_ref().map(|range| read_keys(at, text, range)).transpose()?;
        let keys = keys.unwrap_or_default();
        let body_start = body_start.unwrap_or(text.len() - text.trim_start_matches(BOM).len());
        let first_heading = || text[body_start..].lines().find_map(|line| line.strip_prefix("# "));
        let title = keys.title.as_deref().or_else(first_heading).unwrap_or(&at.name);
        let status = keys.execution_status.as_ref().or(keys.status.as_ref());
        let waive = keys.waive.into_iter().flatten();
        let kind = keys.kind.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
        Ok(Self {
            title: text::one_line(title),
            kind: kind.as_deref().and_then(Kind::read),
            unknown_kind: kind.filter(|word| Kind::read(word).is_none()),
            status: status.map_or(Status::Planning, |word| Status::read(word)),
            unknown_status: status
                .filter(|word| {
                    Status::read(word) == Status::Planning && !word.eq_ignore_ascii_case("planning")
                })
                .cloned(),
            status_key: if keys.execution_status.is_some() { "execution_status" } else { "status" },
            size: keys.size.map(|size| size.to_lowercase()),
            depends_on: keys.depends_on.map(Names::into_vec).unwrap_or_default(),
            waive: waive.map(|(rule, paths)| (rule, PathSet::new(paths.into_vec()))).collect(),
            misspelt_waive: yaml.clone().and_then(|range| nearly_waive(&text[range])),
            body_start,
            yaml,
        })
    }

    /// The plan with another status value; quotes and a comment around the old one stay.
    pub(super) fn with_status(&self, text: &str, status: &Status, end: &str) -> String {
        let mut edited = text.to_owned();
        let Some(yaml) = &self.yaml else {
            edited.insert_str(
                self.body_start,
                &format!("---{end}status: {status}{end}---{end}{end}"),
            );
            return edited;
        };
        let entry = crate::regex!(
            r#"(?imR)^[ \t]*["']?(\w*status)["']?[ \t]*:([ \t]*)["']?([^"'#\r\n]*?)["']?[ \t]*(?:#.*)?$"#
        );
        let entries = entry.captures_iter(&text[yaml.clone()]);
        let named = entries.filter(|found| found[1].eq_ignore_ascii_case(self.status_key));
        // Of several, the least indented is the top-level key.
        let found = named.min_by_key(|found| found[0].len() - found[0].trim_start().len());
        match found.and_then(|found| Some((found.get(3)?, found[2].is_empty()))) {
            Some((value, touches_colon)) => edited.replace_range(
                yaml.start + value.start()..yaml.start + value.end(),
                &format!("{}{status}", if touches_colon { " " } else { "" }),
            ),
            None => edited.insert_str(yaml.end, &format!("status: {status}{end}")),
        }
        edited
    }
}

/// The YAML's bytes, and where the body starts. Without a closing `---` there is no front matter.
fn locate(text: &str) -> Option<(Range<usize>, usize)> {
    let opened = text.trim_start_matches(BOM).trim_start().strip_prefix("---")?;
    let mut offset = text.len() - opened.len();
    let mut lines = opened.split_inclusive(['\n', '\r']);
    offset += lines.next().filter(|rest| rest.trim().is_empty())?.len();
    let start = offset;
    for line in lines {
        if line.trim_end() == "---" {
            return Some((start..offset, offset + line.len()));
        }
        offset += line.len();
    }
    None
}

/// Other tools keep keys of their own here, so only a near miss is taken for a mistake. `wave` is
/// such a key, and holds a number.
fn nearly_waive(yaml: &str) -> Option<String> {
    let entries = yaml.lines().filter_map(|line| line.split_once(':'));
    let mut near = entries.filter(|(key, value)| {
        let lower = key.to_lowercase();
        let is_near =
            lower.starts_with("waiv") || strsim::damerau_levenshtein(&lower, "waive") == 1;
        is_near && key.trim() != "waive" && value.trim().parse::<u32>().is_err()
    });
    near.next().map(|(key, _)| key.to_owned())
}

fn read_keys(at: &PlanRef, text: &str, yaml: &Range<usize>) -> Result<Keys> {
    let source = &text[yaml.clone()];
    let keys: Option<Keys> = serde_saphyr::from_str(source).map_err(|cause| {
        let lines_before = text[..yaml.start].matches('\n').count() as u64;
        let line = lines_before + cause.location().map_or(1, |place| place.line());
        let why = cause.without_snippet().to_string();
        let why = why.split(" at line ").next().unwrap_or_default();
        let message =
            format!("{}:{line}: the front matter is not valid: {why}", at.shown(PLAN_FILE));
        Error::new(Code::BadPlan, message)
            .hint("write `key: value`, and put a value that holds a colon in quotes")
    })?;
    Ok(keys.unwrap_or_default())
}

/// The front matter of another tool's document, and where its body starts. A rule on its first
/// line is no front matter.
pub(super) fn foreign_front(text: &str) -> (&str, usize) {
    let is_yaml = |yaml: &Range<usize>| {
        text[yaml.clone()].split_whitespace().next().is_some_and(|key| key.ends_with(':'))
    };
    locate(text)
        .filter(|(yaml, _)| is_yaml(yaml))
        .map_or(("", 0), |(yaml, start)| (&text[yaml], start))
}
