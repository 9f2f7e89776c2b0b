//! What a piece of work claims to be, which decides what it has to show.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The kind of a plan, a step or a change. Of several, the first in this order asks the most.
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
    clap::ValueEnum,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[schemars(rename = "WorkKind")]
pub enum Kind {
    /// New behaviour: a test must fail without it
    Feature,
    /// Corrected behaviour: a test must fail without it
    Fix,
    /// Its tests may go with what is removed
    Removal,
    /// The same behaviour: no old test may expect anything else
    Refactor,
    /// Docs, dependencies, tests alone
    Chore,
}

impl Kind {
    /// The kind that a plan's word names.
    pub fn read(word: &str) -> Option<Self> {
        match word.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase().as_str() {
            "feature" | "feat" => Some(Self::Feature),
            "fix" | "bugfix" => Some(Self::Fix),
            "removal" => Some(Self::Removal),
            "refactor" | "refactoring" => Some(Self::Refactor),
            "chore" => Some(Self::Chore),
            _ => None,
        }
    }

    /// What commit subjects claim. Only `feat:` and `fix:` are a claim; the other types are used too loosely.
    pub fn of_subjects<'a>(subjects: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let claim = crate::regex!(r"(?i)^(feat|fix)(?:\([^)]*\))?!?:");
        subjects.into_iter().filter_map(|subject| Self::read(&claim.captures(subject)?[1])).min()
    }

    /// Whether it claims behaviour that was not there before.
    pub fn needs_evidence(self) -> bool {
        matches!(self, Self::Feature | Self::Fix)
    }
}

#[cfg(test)]
mod tests {
    use super::Kind;

    #[test]
    fn only_feat_and_fix_in_a_subject_claim_a_kind() {
        for (subjects, kind) in [
            (&["fix: refuse expired coupons"][..], Some(Kind::Fix)),
            (&["docs: coupons", "fix(cart)!: round down"], Some(Kind::Fix)),
            (&["fix: round down", "Feat: coupons"], Some(Kind::Feature)),
            (&["Fix the rounding", "fixup! feat: coupons", "refactor: cart"], None),
            (&["Revert \"fix: round down\"", "feature flags: tidy"], None),
        ] {
            assert_eq!(Kind::of_subjects(subjects.iter().copied()), kind, "{subjects:?}");
        }
    }
}
