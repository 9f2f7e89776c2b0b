//! The result of `alfred try`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Compared, Ended};
use crate::model::{CommitId, Exit};

/// What came of some files of tests on the base and on the change.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Tried {
    /// What the change is measured from.
    pub base: Option<CommitId>,
    pub tests: Vec<TriedTest>,
    pub files: Vec<TriedFile>,
    /// The files that --keep has written into the checkout.
    pub written: Vec<String>,
}

/// One test on both sides.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TriedTest {
    /// As its runner names it; the file's path where no test of it has a result.
    pub test: String,
    pub file: String,
    pub outcome: Outcome,
    /// "passed", or why it did not.
    pub old: String,
    pub new: String,
}

/// What a test's two results come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "TriedOutcome")]
pub enum Outcome {
    /// On both sides.
    Passes,
    /// It passes on the change, and does not on the base.
    Fixed,
    /// It passes on the base, and does not on the change.
    Broken,
    /// It fails on the change, and does not pass on the base either.
    Fails,
    Skipped,
    /// One side gave no answer.
    Unknown,
}

/// One file's two runs.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TriedFile {
    pub file: String,
    /// What the sandbox kept its runs from doing.
    pub refused: Vec<String>,
    /// The end of what the runner printed.
    pub old_output: String,
    pub new_output: String,
}

impl Outcome {
    fn of(old: &Ended, new: &Ended) -> Self {
        use Ended::{Failed, Hung, NotLoaded, Passed, Skipped};
        match (old, new) {
            (Passed, Passed) => Self::Passes,
            (Failed(_) | Hung | NotLoaded(_), Passed) => Self::Fixed,
            (Passed, Failed(_) | Hung | NotLoaded(_)) => Self::Broken,
            (_, Failed(_) | Hung) => Self::Fails,
            (Skipped, Passed) | (_, Skipped) => Self::Skipped,
            _ => Self::Unknown,
        }
    }
}

impl Tried {
    pub fn of(base: Option<CommitId>, compared: Vec<Compared>) -> Self {
        let mut tried = Self { base, ..Self::default() };
        for Compared { file, test, old, new, refused, output, .. } in compared {
            let mut outcome = Outcome::of(&old, &new);
            let mut words = [old, new].map(|it| it.to_string());
            // A command that alfred cannot read passes just as well when it never starts the file.
            if outcome == Outcome::Passes && test.runner.is_empty() && test.title.is_empty() {
                outcome = Outcome::Unknown;
                words.fill("the command passed, and nothing shows that it ran this file".into());
            }
            if tried.files.last().is_none_or(|it| it.file != file) {
                let refused = refused[0].union(&refused[1]).map(ToString::to_string).collect();
                let [old_output, new_output] = (*output).clone();
                tried.files.push(TriedFile { file: file.clone(), refused, old_output, new_output });
            }
            let [old, new] = words;
            tried.tests.push(TriedTest { test: test.name, file, outcome, old, new });
        }
        tried
    }

    /// How many tests have this outcome.
    pub fn count(&self, outcome: Outcome) -> usize {
        self.tests.iter().filter(|it| it.outcome == outcome).count()
    }

    /// 1 when a test fails on the change, and 2 when one has no answer or all were skipped.
    pub fn exit(&self) -> Exit {
        if self.count(Outcome::Broken) + self.count(Outcome::Fails) > 0 {
            return Exit::Failed;
        }
        let has_answers =
            self.count(Outcome::Unknown) == 0 && self.count(Outcome::Skipped) < self.tests.len();
        if has_answers { Exit::Passed } else { Exit::Usage }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_two_answers_make_an_outcome() {
        let (failed, unloaded) = (Ended::Failed("no".into()), Ended::NotLoaded("no".into()));
        for (old, new, outcome) in [
            (&Ended::Passed, &Ended::Passed, Outcome::Passes),
            (&Ended::Passed, &Ended::Hung, Outcome::Broken),
            (&Ended::Passed, &unloaded, Outcome::Broken),
            (&unloaded, &Ended::Passed, Outcome::Fixed),
            (&unloaded, &failed, Outcome::Fails),
            (&unloaded, &unloaded, Outcome::Unknown),
            (&Ended::NotRun("no".into()), &Ended::Passed, Outcome::Unknown),
            (&Ended::Passed, &Ended::Skipped, Outcome::Skipped),
        ] {
            assert_eq!(Outcome::of(old, new), outcome, "{old:?} {new:?}");
        }
    }
}
