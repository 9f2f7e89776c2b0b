//! Whole runs that passed in a worktree, so that a later proof need not run its base again. A
//! failure is never kept: it may have been the machine's, and would then excuse what a change breaks.

use serde::{Deserialize, Serialize};

use crate::model::Result;
use crate::runners::{TestResult, TestResults};
use crate::store::{Record, Store};

const KEPT: usize = 12;
/// Of all that are kept. A parametrised test may have megabytes of input for a name.
const MOST_NAME_BYTES: usize = 48 << 20;

/// One run that passed.
#[derive(Default, Serialize, Deserialize)]
pub struct Pass {
    pub tests: Option<TestResults>,
    pub millis: u64,
}

/// Latest last, each under its tree and command.
#[derive(Default, Serialize, Deserialize)]
struct Passes(Vec<(String, Pass)>);

impl Record for Passes {
    type Key = str;
    const KIND: &'static str = "passes";
    const DURABLE: bool = false;
}

/// They only save time, so any that cannot be read are forgotten.
fn read(store: &Store) -> Passes {
    store.read("all").unwrap_or_default()
}

/// The pass that is kept under `key`.
pub fn find(store: &Store, key: &str) -> Option<Pass> {
    read(store).0.into_iter().find(|(known, _)| known == key).map(|(_, pass)| pass)
}

/// Keeps `pass` in place of what is under `key`, if it may be kept. `None` stands for a failure.
pub fn note(store: &Store, key: String, pass: Option<Pass>) -> Result<()> {
    let Passes(mut all) = read(store);
    all.retain(|(known, _)| *known != key);
    all.drain(..all.len().saturating_sub(KEPT));
    // What selects a test is its name as it is, which may hold a secret.
    let has_secret =
        |pass: &Pass| pass.tests.iter().flat_map(|it| &it.tests).any(TestResult::has_masked_name);
    all.extend(pass.filter(|it| !has_secret(it)).map(|pass| (key, pass)));
    keep_latest(&mut all, MOST_NAME_BYTES);
    store.replace("all", &Passes(all))
}

fn keep_latest(all: &mut Vec<(String, Pass)>, most_name_bytes: usize) {
    let tests = |pass: &(String, Pass)| -> usize {
        pass.1.tests.iter().flat_map(|it| &it.tests).map(|test| test.name.len()).sum()
    };
    while all.iter().map(tests).sum::<usize>() > most_name_bytes {
        all.remove(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::secret::MASK;
    use crate::runners::TestStatus;
    use crate::sys::files;

    #[test]
    fn only_a_pass_without_secrets_is_kept() {
        let dir = files::temp_dir().unwrap();
        let store = Store::new(dir.path());
        files::write_unsynced(&store.path::<Passes>("all"), "cut sho").unwrap();
        for (name, passed, is_kept) in [
            ("adds".to_owned(), true, true),
            ("adds".to_owned(), false, false),
            (format!("adds[{MASK}]"), true, false),
        ] {
            let tests = vec![TestResult::new("tap", &name, "", TestStatus::Passed)];
            let pass =
                Pass { tests: Some(TestResults { tests, ..TestResults::default() }), millis: 1 };
            note(&store, "tree".into(), passed.then_some(pass)).unwrap();
            assert_eq!(find(&store, "tree").is_some(), is_kept);
        }
    }

    #[test]
    fn the_oldest_passes_make_room_for_long_names() {
        let pass = |name: &str| {
            let tests = vec![TestResult::new("tap", name, "", TestStatus::Passed)];
            (
                name.to_owned(),
                Pass { tests: Some(TestResults { tests, ..TestResults::default() }), millis: 1 },
            )
        };
        for (names, kept) in [("a bb cc", "a bb cc"), ("aa bb cc", "bb cc"), ("a bbbbbb", "")] {
            let mut all = names.split(' ').map(pass).collect();
            keep_latest(&mut all, 5);
            assert_eq!(Vec::from_iter(all.into_iter().map(|it| it.0)).join(" "), kept);
        }
    }
}
