//! What the last validation or proof of some work found, with the change that it was about.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::RunState;
use crate::checklist::Manual;
use crate::model::{Finding, Fingerprint, Result, secret, text};
use crate::proof::Proof;
use crate::review::security;
use crate::store::{Record, Store};
use crate::sys::files::MIB;
use crate::workspace::{Change, CheckResult, Repo};

/// Both sides of the files whose difference is kept may be this large together.
const PATCHED_BYTES: u64 = 8 * MIB;
const PATCHED_LINES: usize = 20_000;

/// One verdict, as the report needs it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Judgement {
    pub state: RunState,
    pub fingerprint: Fingerprint,
    pub proof: Option<Proof>,
    pub findings: Vec<Finding>,
    pub manual: Vec<Manual>,
    pub skipped: Vec<String>,
    pub checks: Vec<Checked>,
    pub independent_review: bool,
    pub independent_tests: Vec<IndependentTest>,
    pub patches: Vec<Patch>,
}

impl Record for Option<Judgement> {
    type Key = str;
    const KIND: &'static str = "judgements";
    const DURABLE: bool = false;
}

/// One command of a judgement.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ReportedCheck")]
pub struct Checked {
    pub id: String,
    pub command: String,
    pub passed: bool,
    /// Null when it ran out of time.
    pub exit_code: Option<i32>,
}

/// One test that the tester wrote.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct IndependentTest {
    /// What a person drops it by: `T1`, `T2`, ….
    pub id: String,
    pub name: String,
    pub state: TestState,
    /// Of one that fails: why, and how it is written.
    pub message: String,
    pub source: String,
}

/// What came of an independent test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "IndependentTestState")]
pub enum TestState {
    /// It passes, is evidence, and has joined the work.
    Kept,
    Passed,
    Failed,
    /// It fails, and a person has said that it is wrong.
    Dropped,
}

/// The difference in one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Patch {
    pub path: String,
    /// As `diff -u` shows it, with secrets masked; `None` when the change is too large to keep.
    pub unified: Option<String>,
}

impl Checked {
    /// What is kept of a run.
    pub fn of(run: &CheckResult) -> Self {
        let command = text::clip(&run.command, 1000);
        Self { id: run.id.clone(), command, passed: run.passed(), exit_code: run.exit_code }
    }

    /// "exit 1", or "timed out".
    pub fn ending(&self) -> String {
        self.exit_code.map_or("timed out".to_owned(), |code| format!("exit {code}"))
    }
}

impl Judgement {
    /// Whether an item asks a person about a test of the tester's or the challenger's.
    pub fn is_about_a_test(&self, item: &Manual) -> bool {
        self.independent_tests.iter().any(|test| test.id == item.id)
            || item.id.starts_with(crate::judge::challenge::ID)
    }

    /// Stores it in place of the last one, with the difference that it was about.
    pub fn save(
        self,
        store: &Store,
        key: &str,
        repo: &Repo,
        change: Option<&Change>,
    ) -> Result<()> {
        let patches = change.map(|change| patches(repo, change)).transpose()?.unwrap_or_default();
        store.replace(key, &Some(Self { patches, ..secret::redact_all(self) }))
    }
}

fn patches(repo: &Repo, change: &Change) -> Result<Vec<Patch>> {
    let diffs = change.diffs(repo)?;
    let (mut small, mut large, mut bytes) = (Vec::new(), Vec::new(), 0);
    for file in &diffs.files {
        if file.size() <= 2 * MIB && bytes + file.size() <= PATCHED_BYTES {
            bytes += file.size();
            small.push(file.clone());
        } else {
            large.push(Patch { path: file.path.clone(), unified: None });
        }
    }
    let mut patches = diffs.with_files(small).map(|diff| Patch {
        path: diff.path.clone(),
        unified: Some(secret::redact(&security::masked_diff(diff).unified())),
    })?;
    let mut lines = 0;
    for patch in &mut patches {
        let own = patch.unified.as_deref().unwrap_or_default().lines().count();
        if lines + own > PATCHED_LINES {
            patch.unified = None;
        } else {
            lines += own;
        }
    }
    patches.extend(large);
    Ok(patches)
}
