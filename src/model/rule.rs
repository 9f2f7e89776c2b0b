//! What a rule is made of. The rules themselves are listed in `rules.rs`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Category, Severity};

/// What `[review.rules]` can set a rule to, strictest first.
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
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Block,
    Warn,
    Off,
}

/// A regular expression that breaks a rule on any line that a change adds to a parsed file.
#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    /// Searched for in the code, with comments and the insides of strings blanked out.
    Code(&'static str),
    /// Searched for in each comment, from its opening mark on.
    Comment(&'static str),
}

/// Everything that is known of one rule.
#[derive(Debug)]
pub struct Definition {
    /// The severity of its findings, unless `[review.rules]` says otherwise.
    pub severity: Severity,
    pub category: Category,
    /// What it is for, as `alfred explain` says it.
    pub purpose: &'static str,
    /// Something that breaks it.
    pub example: &'static str,
    /// How to settle it; also the `help:` of its findings.
    pub remedy: &'static str,
    /// The defect in words that fit any file, for the ledger. Empty when it is no lesson.
    pub lesson: &'static str,
    /// No edit of the tree settles it, so `dev` does not hand it to an agent.
    pub needs_person: bool,
    /// "Done" would mean nothing without it, so no setting or waiver changes it.
    pub fixed: bool,
    /// Where it is broken, for a rule that needs no code of its own.
    pub patterns: &'static [Pattern],
    /// What a finding of `patterns` says.
    pub message: &'static str,
}

impl Definition {
    /// The values of the fields that an entry in `rules.rs` leaves out.
    pub(super) const DEFAULT: Self = Self {
        severity: Severity::High,
        category: Category::Spec,
        purpose: "",
        example: "",
        remedy: "",
        lesson: "",
        needs_person: false,
        fixed: false,
        patterns: &[],
        message: "",
    };
}
