//! What a plan's work is judged by, in the one form that pins, approvals and validations share.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Plan, Step};
use crate::check::Command;
use crate::config::{Config, Require};
use crate::model::text;

/// Which part of a plan or its settings a term comes from.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum TermKind {
    Step,
    Verify,
    Condition,
    Waiver,
    /// A command in checklist.json.
    Item,
    Setting,
    /// What the plan or a step claims to be.
    Kind,
    /// Only where each one needs a test.
    Requirement,
}

/// Terms hold no ids, so that inserting a step or a condition alters none.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Term {
    pub kind: TermKind,
    pub text: String,
}

/// Everything that work is judged by, as a set of terms.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contract(BTreeSet<Term>);

/// The terms that one contract has lost and gained against another.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Difference {
    pub removed: Vec<Term>,
    pub added: Vec<Term>,
}

const JUDGING_TABLES: [&str; 9] =
    ["verify", "test", "proof", "review", "security", "reviewer", "tester", "challenger", "gate"];

/// Settings that only add a check when they appear.
const TIGHTENING: [&str; 14] = [
    "proof.budget",
    "proof.require = \"change\"",
    "proof.require = \"requirements\"",
    "verify.always",
    "test.command",
    "test.report",
    "test.coverage",
    "test.name_pattern",
    "security.scanner",
    "reviewer.",
    "tester.",
    "challenger.",
    "gate.required",
    "verify.final",
];

impl Contract {
    /// The contract of a plan, a checklist's commands and the settings.
    pub fn new<'a>(
        plan: Option<&Plan>,
        items: impl IntoIterator<Item = &'a str>,
        config: &Config,
    ) -> Self {
        let mut contract = Self::default();
        if let Some(plan) = plan {
            contract.add_plan(plan);
            if config.proof.as_ref().is_some_and(|it| it.require == Require::Requirements) {
                for requirement in plan.requirements() {
                    contract.add(TermKind::Requirement, requirement.text);
                }
            }
        }
        for command in items {
            contract.add(TermKind::Item, command.to_owned());
        }
        let (set, default) = (serde_json::json!(config), serde_json::json!(Config::default()));
        for table in JUDGING_TABLES {
            contract.add_settings(table, &set[table], &default[table]);
        }
        contract
    }

    fn add(&mut self, kind: TermKind, text: String) {
        self.0.insert(Term { kind, text });
    }

    fn add_plan(&mut self, plan: &Plan) {
        if let Some(kind) = plan.header.kind {
            self.add(TermKind::Kind, kind.to_string());
        }
        for step in &plan.steps {
            self.add(TermKind::Step, describe(step, plan));
            if let Some(kind) = step.kind {
                self.add(TermKind::Kind, format!("{kind} (of: {})", step.title));
            }
            if let Some(verify) = &step.verify {
                self.add(TermKind::Verify, format!("{} (of: {})", expectation(verify), step.title));
            }
        }
        for condition in &plan.conditions {
            let manual = || format!("manual: {}", condition.text);
            self.add(
                TermKind::Condition,
                condition.command.as_ref().map_or_else(manual, expectation),
            );
        }
        for (rule, paths) in &plan.header.waive {
            for path in paths.patterns() {
                self.add(TermKind::Waiver, format!("{rule} for {path}"));
            }
        }
    }

    /// Only what differs from the default counts, so that a new key alters no stored contract.
    fn add_settings(&mut self, key: &str, set: &Value, default: &Value) {
        match set {
            _ if set == default => {}
            Value::Object(table) => {
                for (name, value) in table {
                    self.add_settings(&format!("{key}.{name}"), value, &default[name]);
                }
            }
            _ => self.add(TermKind::Setting, format!("{key} = {set}")),
        }
    }

    /// A digest of all terms.
    pub fn hash(&self) -> String {
        text::digest(serde_json::json!(self).to_string())
    }

    /// The terms of some kinds.
    pub fn only(&self, keep: impl Fn(TermKind) -> bool) -> Self {
        Self(self.0.iter().filter(|term| keep(term.kind)).cloned().collect())
    }

    /// Whether some setting's term starts like this.
    pub fn has_setting(&self, start: &str) -> bool {
        self.0.iter().any(|term| term.kind == TermKind::Setting && term.text.starts_with(start))
    }

    /// How it differs from an earlier contract.
    pub fn since(&self, earlier: &Self) -> Difference {
        Difference {
            removed: earlier.0.difference(&self.0).cloned().collect(),
            added: self.0.difference(&earlier.0).cloned().collect(),
        }
    }
}

fn expectation(command: &Command) -> String {
    match command.expected_exit {
        0 => command.text.clone(),
        exit => format!("{} (exit {exit})", command.text),
    }
}

fn describe(step: &Step, plan: &Plan) -> String {
    let mut text = format!("{}{}", if step.manual { "manual: " } else { "" }, step.title);
    if !step.files.is_empty() {
        text += &format!(" (files: {})", step.files.patterns().join(", "));
    }
    if step.after_line.is_some() {
        let earlier = plan.steps.iter().filter(|other| step.after.contains(&other.id));
        let titles: Vec<&str> = earlier.map(|other| other.title.as_str()).collect();
        text += &format!(
            " (after: {})",
            if titles.is_empty() { "none".into() } else { titles.join("; ") }
        );
    }
    text
}

impl Difference {
    /// Whether the contracts are the same.
    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }

    /// Whether less may be asked than before. A new waiver or limit is an addition in form only.
    pub fn weakens(&self) -> bool {
        let loosens = |term: &Term| match term.kind {
            TermKind::Waiver => true,
            // Without a kind, work that is not proved waits for a person.
            TermKind::Kind => !["feature", "fix"].iter().any(|it| term.text.starts_with(it)),
            TermKind::Setting if term.text.starts_with("review.rules.") => {
                !term.text.ends_with("\"block\"")
            }
            TermKind::Setting => !TIGHTENING.iter().any(|key| term.text.starts_with(key)),
            _ => false,
        };
        !self.removed.is_empty() || self.added.iter().any(loosens)
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let signed = self
            .removed
            .iter()
            .map(|term| ('-', term))
            .chain(self.added.iter().map(|term| ('+', term)));
        let line = |(sign, term): (char, &Term)| {
            format!("  {sign} {}: {}", text::wire_name(&term.kind), term.text.replace('\n', "; "))
        };
        f.write_str(&signed.map(line).collect::<Vec<_>>().join("\n"))
    }
}
