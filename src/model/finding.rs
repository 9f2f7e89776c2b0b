//! The one shape in which every stage reports a defect.

use std::fmt;

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::secret::redact;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Critical,
    High,
    Medium,
    Low,
}

/// The ledger's categories, and `spec` for what concerns the plan and not the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Lint,
    Security,
    Architecture,
    Test,
    Convention,
    #[value(skip)]
    Spec,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&super::text::wire_name(self))
    }
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&super::text::wire_name(self))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub severity: Severity,
    pub category: Category,
    pub rule: String,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub issue: String,
    pub suggestion: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code_example: Option<String>,
    /// The source line, for display.
    #[serde(skip)]
    pub source: Option<String>,
    /// The defect in words that fit any place, for the ledger. `None`: not a lesson.
    #[serde(skip)]
    pub lesson: Option<String>,
    /// It lies in a past commit, where no edit of the tree reaches.
    #[serde(skip)]
    pub in_history: bool,
}

impl Finding {
    pub fn new(severity: Severity, category: Category, rule: &str, issue: impl AsRef<str>) -> Self {
        Self {
            severity,
            category,
            rule: rule.to_owned(),
            file: None,
            line: None,
            issue: redact(issue.as_ref()),
            suggestion: String::new(),
            code_example: None,
            source: None,
            lesson: None,
            in_history: false,
        }
    }

    pub fn in_file(self, file: &str) -> Self {
        Self { file: Some(file.to_owned()), ..self }
    }

    pub fn at(self, file: &str, line: usize) -> Self {
        Self { line: Some(line), ..self.in_file(file) }
    }

    /// Takes the finding's line out of the file's text.
    pub fn quote(self, text: &str) -> Self {
        let line = self.line.and_then(|line| text.lines().nth(line.checked_sub(1)?));
        Self { source: line.map(|line| super::text::clip(&redact(line), 200)), ..self }
    }

    pub fn suggest(self, suggestion: impl AsRef<str>) -> Self {
        Self { suggestion: redact(suggestion.as_ref()), ..self }
    }

    pub fn teach(self, lesson: &str) -> Self {
        Self { lesson: Some(redact(lesson)), ..self }
    }

    pub fn blocks(&self) -> bool {
        self.severity <= Severity::High
    }

    pub fn place(&self) -> Option<String> {
        let file = self.file.as_ref()?;
        Some(self.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.place().map(|place| format!("{place}: ")).unwrap_or_default();
        write!(f, "{}[{}] {place}{}", self.severity, self.rule, self.issue)
    }
}
