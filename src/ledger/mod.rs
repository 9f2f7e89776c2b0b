//! Defects that keep coming back, so that the next agent hears of them first.

mod table;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use table::{Entry, Ledger};

use crate::model::{
    Category, Code, Error, Finding, PlanKey, Result, Severity, secret::redact, text,
};
use crate::store::{Record, today};
use crate::sys::files::{self, Lock};
use crate::workspace::Repo;

const ROWS_KEPT: usize = 50;
const HALF_LIFE_DAYS: f64 = 30.0;
const DIGEST_CHARS: usize = 1200;
/// How many lessons agents are told.
pub const DIGEST_ROWS: usize = 5;

/// Whether a lesson was new.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Upsert {
    Added,
    Incremented,
}

/// The result of `ledger upsert`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Upserted {
    pub result: Upsert,
    pub entry: Entry,
}

/// The result of `ledger list` and `ledger remove`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Entries {
    pub entries: Vec<Entry>,
}

/// The most frequent lessons, as text and as entries.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Digest {
    pub digest: String,
    pub entries: Vec<Entry>,
}

/// The repository's ledger; empty when there is none yet.
pub fn load(repo: &Repo) -> Result<Ledger> {
    let path = repo.ledger_path();
    let markdown = files::read(&path, 4 * files::MIB)?.unwrap_or_default();
    Ledger::parse(&markdown).map_err(|(line, why)| {
        Error::new(Code::BadInput, format!("{}:{line}: {why}", path.display()))
            .hint("the ledger was left as it is; fix it or move it away")
    })
}

fn edit<T>(repo: &Repo, change: impl FnOnce(&mut Ledger) -> Result<T>) -> Result<T> {
    let _lock = Lock::wait(&repo.store.lock_path("ledger", ""))?;
    let mut ledger = load(repo)?;
    let result = change(&mut ledger)?;
    files::write(&repo.ledger_path(), ledger.render())?;
    Ok(result)
}

/// Every entry.
pub fn list(repo: &Repo) -> Result<Entries> {
    Ok(Entries { entries: load(repo)?.entries })
}

/// Adds a lesson to the repository's ledger, or counts it again.
pub fn upsert(
    repo: &Repo,
    category: Category,
    severity: Severity,
    pattern: &str,
) -> Result<Upserted> {
    if pattern.trim().is_empty() {
        return Err(
            Error::new(Code::Usage, "the lesson is empty").hint("say what keeps going wrong")
        );
    }
    edit(repo, |ledger| Ok(ledger.upsert(category, severity, pattern)))
}

/// Removes the entry with this id.
pub fn remove(repo: &Repo, id: &str) -> Result<Entries> {
    edit(repo, |ledger| {
        match ledger.entries.iter().position(|entry| entry.id.eq_ignore_ascii_case(id)) {
            Some(at) => Ok(Entries { entries: vec![ledger.entries.remove(at)] }),
            None => Err(Error::new(Code::Usage, format!("the ledger has no entry '{id}'"))
                .suggest(id, ledger.entries.iter().map(|entry| entry.id.as_str()))
                .hint("alfred ledger list")),
        }
    })
}

/// The top rows by frequency, then recency.
pub fn digest(repo: &Repo, rows: usize) -> Result<Digest> {
    let mut entries = load(repo)?.entries;
    entries.reverse();
    entries.sort_by(|a, b| (b.frequency, &b.last_seen).cmp(&(a.frequency, &a.last_seen)));
    entries.truncate(rows);
    let line = |entry: &Entry| {
        let pattern = text::clip(&text::one_line(&entry.pattern), 180);
        format!("- [{}/{}] {pattern} (×{})", entry.category, entry.severity, entry.frequency)
    };
    let lines: Vec<String> = entries.iter().map(line).collect();
    Ok(Digest { digest: text::clip(&redact(&lines.join("\n")), DIGEST_CHARS - 1), entries })
}

/// For a prompt, where an unreadable ledger is no reason to stop.
pub fn lessons(repo: &Repo) -> String {
    digest(repo, DIGEST_ROWS).map(|digest| digest.digest).unwrap_or_default()
}

/// The lessons that one plan has given the ledger already.
#[derive(Default, Serialize, Deserialize)]
struct RecordedLessons(BTreeSet<String>);

impl Record for RecordedLessons {
    type Key = PlanKey;
    const KIND: &'static str = "taught";
}

/// Records each defect once per plan, however often the plan is validated.
pub fn learn(repo: &Repo, plan: &PlanKey, findings: &[Finding]) -> Result<()> {
    repo.store.try_update(plan, |RecordedLessons(recorded)| {
        let lessons =
            findings.iter().filter_map(|finding| Some((finding, finding.lesson.as_deref()?)));
        let new: Vec<_> = lessons
            .filter(|(finding, lesson)| recorded.insert(key(&finding.category.to_string(), lesson)))
            .collect();
        if new.is_empty() {
            return Ok(());
        }
        edit(repo, |ledger| {
            for (finding, lesson) in new {
                ledger.upsert(finding.category, finding.severity, lesson);
            }
            Ok(())
        })
    })
}

fn key(category: &str, pattern: &str) -> String {
    text::fold(&format!("{category}:{}", text::one_line(pattern).replace('|', "/")))
}

impl Ledger {
    /// Adds a lesson, or counts it again.
    pub fn upsert(&mut self, category: Category, severity: Severity, pattern: &str) -> Upserted {
        let pattern = text::clip(&redact(&text::one_line(pattern)).replace('|', "/"), 500);
        let (category, last_seen) = (category.to_string(), today().to_string());
        let wanted = key(&category, &pattern);
        if let Some(entry) =
            self.entries.iter_mut().find(|entry| key(&entry.category, &entry.pattern) == wanted)
        {
            (entry.frequency, entry.last_seen) = (entry.frequency.saturating_add(1), last_seen);
            let known = <Severity as clap::ValueEnum>::from_str(&entry.severity, true);
            entry.severity = known.map_or(severity, |known| known.min(severity)).to_string();
            return Upserted { result: Upsert::Incremented, entry: entry.clone() };
        }
        let numbers = self
            .entries
            .iter()
            .filter_map(|entry| entry.id.strip_prefix("F-")?.parse::<u32>().ok());
        let id = format!("F-{:03}", u64::from(numbers.max().unwrap_or(0)) + 1);
        // Room is made before the new row goes in, so it is never the one to go.
        let faintest = (0..self.entries.len())
            .min_by(|a, b| weight(&self.entries[*a]).total_cmp(&weight(&self.entries[*b])));
        if self.entries.len() >= ROWS_KEPT
            && let Some(at) = faintest
        {
            self.entries.remove(at);
        }
        let entry = Entry {
            id,
            category,
            pattern,
            frequency: 1,
            last_seen,
            severity: severity.to_string(),
        };
        self.entries.push(entry.clone());
        Upserted { result: Upsert::Added, entry }
    }
}

/// The frequency, halved for every 30 days in which the defect was not seen.
fn weight(entry: &Entry) -> f64 {
    let seen = entry.last_seen.parse::<jiff::civil::Date>().ok();
    let days = seen.map_or(0.0, |seen| today().duration_since(seen).as_secs_f64() / 86_400.0);
    entry.frequency as f64 * 0.5_f64.powf(days.max(0.0) / HALF_LIFE_DAYS)
}
