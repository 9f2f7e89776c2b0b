//! The one shape in which every stage reports a defect.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::secret::redact;
use super::{Category, Rule, Severity, text};

/// The rule that a finding names: one of alfred's, or a scanner's or a reviewer's own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum RuleName {
    BuiltIn(Rule),
    Foreign(String),
}

impl RuleName {
    /// The name as findings, settings and waivers spell it.
    pub fn as_str(&self) -> &str {
        match self {
            Self::BuiltIn(rule) => rule.name(),
            Self::Foreign(name) => name,
        }
    }
}

impl From<String> for RuleName {
    fn from(name: String) -> Self {
        Rule::named(&name).map_or(Self::Foreign(name), Self::BuiltIn)
    }
}

impl From<RuleName> for String {
    fn from(name: RuleName) -> Self {
        name.as_str().to_owned()
    }
}

impl PartialEq<Rule> for RuleName {
    fn eq(&self, rule: &Rule) -> bool {
        self.as_str() == rule.name()
    }
}

impl fmt::Display for RuleName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// One defect: which rule it breaks, where, and what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub severity: Severity,
    pub category: Category,
    #[schemars(with = "String")]
    pub rule: RuleName,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub issue: String,
    pub suggestion: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code_example: Option<String>,
    /// The challenger's test that shows it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// The source line, for display.
    #[serde(skip)]
    pub source: Option<String>,
    /// The defect in words that fit any place, for the ledger. `None`: not a lesson.
    #[serde(skip)]
    pub lesson: Option<String>,
    /// It lies in a past commit, where no edit of the tree reaches.
    #[serde(skip)]
    pub in_history: bool,
    /// It is for information, such as a defect that was there before, and no level raises it.
    #[serde(skip)]
    pub is_note: bool,
}

impl Finding {
    /// A finding of a built-in rule, with that rule's severity, remedy and lesson.
    pub fn new(rule: Rule, issue: impl AsRef<str>) -> Self {
        let definition = rule.definition();
        let mut finding = Self::foreign(definition.severity, definition.category, "", issue);
        finding.rule = RuleName::BuiltIn(rule);
        finding.suggestion = definition.remedy.to_owned();
        if !definition.lesson.is_empty() {
            finding.lesson = Some(definition.lesson.to_owned());
        }
        finding
    }

    /// A finding of a scanner or a reviewer, under the name that they gave it.
    pub fn foreign(
        severity: Severity,
        category: Category,
        rule: &str,
        issue: impl AsRef<str>,
    ) -> Self {
        Self {
            severity,
            category,
            rule: RuleName::Foreign(rule.to_owned()),
            file: None,
            line: None,
            issue: redact(issue.as_ref()),
            suggestion: String::new(),
            code_example: None,
            test: None,
            source: None,
            lesson: None,
            in_history: false,
            is_note: false,
        }
    }

    /// Places it in a file as a whole.
    pub fn in_file(self, file: &str) -> Self {
        Self { file: Some(file.to_owned()), ..self }
    }

    /// Places it on a line, counted from 1.
    pub fn at(self, file: &str, line: usize) -> Self {
        Self { line: Some(line), ..self.in_file(file) }
    }

    /// Takes the finding's line out of the file's text.
    pub fn quote(self, text: &str) -> Self {
        let line = self.line.and_then(|line| text.lines().nth(line.checked_sub(1)?));
        Self { source: line.map(|line| text::clip(&redact(line), 200)), ..self }
    }

    /// Replaces the rule's general remedy with advice for this case.
    pub fn suggest(self, suggestion: impl AsRef<str>) -> Self {
        Self { suggestion: redact(suggestion.as_ref()), ..self }
    }

    /// Sets what the ledger records of it.
    pub fn with_lesson(self, lesson: &str) -> Self {
        Self { lesson: Some(redact(lesson)), ..self }
    }

    /// Gives it another severity than its rule's.
    pub fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// Makes it a low note, which never blocks and is no lesson.
    pub fn into_note(self) -> Self {
        Self { severity: Severity::Low, lesson: None, is_note: true, ..self }
    }

    /// Whether it fails its stage.
    pub fn blocks(&self) -> bool {
        self.severity.blocks()
    }

    /// Whether it is a regression that a test has shown, and no person has accepted. A reviewer may give
    /// a finding of its own that name.
    pub fn is_open_regression(&self) -> bool {
        self.rule == Rule::Regression && self.test.is_some() && self.severity != Severity::Low
    }

    /// What findings are sorted by: regressions first, then the gravest.
    pub fn rank(&self) -> (bool, Severity) {
        (!self.is_open_regression(), self.severity)
    }

    /// Whether it is a reviewer's or a scanner's.
    pub fn is_foreign(&self) -> bool {
        matches!(self.rule, RuleName::Foreign(_))
    }

    /// Whether an edit of the tree could settle it.
    pub fn agent_can_mend(&self) -> bool {
        match self.rule {
            _ if self.in_history => false,
            RuleName::BuiltIn(rule) => !rule.definition().needs_person,
            RuleName::Foreign(_) => true,
        }
    }

    /// `file:line`, or as much of that as is known.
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
