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

    /// What commit subjects claim. One `feat:` or `fix:` is a claim for them all, but they are a
    /// refactor or a chore only if each says so.
    pub fn of_subjects(subjects: &[impl AsRef<str>]) -> Option<Self> {
        let kind = |subject: &str| {
            let found = crate::regex!(r"^([A-Za-z]+)(?:\([^)]*\))?(!?):").captures(subject)?;
            match (&*found[1].to_lowercase(), &found[2]) {
                ("feat", _) => Some(Self::Feature),
                ("fix", _) => Some(Self::Fix),
                ("refactor" | "perf", "") => Some(Self::Refactor),
                ("chore" | "docs" | "style" | "test" | "tests" | "build" | "ci", "") => {
                    Some(Self::Chore)
                }
                _ => None,
            }
        };
        // These fix an earlier commit of the branch, and are of its kind.
        let own = subjects.iter().map(AsRef::as_ref).filter(|it| !it.starts_with("fixup! "));
        let kinds: Vec<Option<Self>> = own.map(kind).collect();
        let most = kinds.iter().flatten().min().copied();
        most.filter(|kind| kind.needs_evidence() || !kinds.contains(&None))
    }

    /// Whether a subject is that of a fix to words or to tidiness, which may well change no code.
    pub fn is_fix_of_upkeep(subject: &str) -> bool {
        crate::regex!(
            r"(?ix) ^fix\b .* \b(?: typos? | spelling | grammar | readme | changelog | docs | docstrings?
            | documentation | unused | lint | flaky )\b"
        )
        .is_match(subject)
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
    fn subjects_claim_a_kind() {
        for (subjects, kind) in [
            (&["fix: refuse expired coupons"][..], Some(Kind::Fix)),
            (&["docs: coupons", "fix(cart)!: round down"], Some(Kind::Fix)),
            (&["fix: round down", "Feat: coupons"], Some(Kind::Feature)),
            (&["Fix the rounding", "fixup! feat: coupons", "refactor: cart"], None),
            (&["refactor: cart", "docs: cart", "fixup! refactor: cart"], Some(Kind::Refactor)),
            (&["perf(cart): add up once"], Some(Kind::Refactor)),
            (&["refactor!: drop coupons"], None),
            (&["docs: coupons", "ci: cache"], Some(Kind::Chore)),
            (&["chore: tidy", ""], None),
            (&["Revert \"fix: round down\"", "feature flags: tidy"], None),
        ] {
            assert_eq!(Kind::of_subjects(subjects), kind, "{subjects:?}");
        }
    }

    #[test]
    fn only_plain_words_make_a_fix_upkeep() {
        for (subject, is_upkeep) in [
            ("fix: typo in comment", true),
            ("fix(docs): a dead link", true),
            ("Fix: remove unused import", true),
            ("fix: allow # in comments", false),
            ("fix: make the failing test pass", false),
            ("feat: check spelling", false),
        ] {
            assert_eq!(Kind::is_fix_of_upkeep(subject), is_upkeep, "{subject}");
        }
    }
}
