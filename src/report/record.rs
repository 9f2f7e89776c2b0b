//! The record of the runs on one plan or branch: a line of JSON for each event, with its time.
//! Lines are only appended, so a report can be read at any moment, and a crash loses nothing.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::RunState;
use crate::model::{Code, Ctx, Error, Event, OrIo, Result, secret, text};
use crate::plan::Plan;
use crate::store::{FORMAT, Store};
use crate::sys::files::{self, Lock};
use crate::workspace::Repo;

const KIND: &str = "runs";
/// Beyond this size the older half of a record's runs are dropped.
const TRIMMED_AT: u64 = 8 * files::MIB;

/// What a run is about.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct About {
    pub plan: Option<String>,
    pub title: String,
    pub path: Option<String>,
    pub purpose: Vec<String>,
    /// The user's own words.
    #[serde(default)]
    pub request: Vec<String>,
    /// The id and the title of each.
    pub steps: Vec<(String, String)>,
    /// The id and the text of each.
    pub requirements: Vec<(String, String)>,
}

/// How a run ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ending {
    pub state: RunState,
    pub branch: Option<String>,
    /// What stopped it before a verdict, and what to do about that.
    pub stopped: Option<String>,
    pub hint: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    /// `batch` holds the keys of the plans that `dev` was started on.
    Began {
        about: About,
        branch: Option<String>,
        batch: Vec<String>,
    },
    Event(Event),
    Ended(Ending),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Line {
    format: u32,
    pub at: Timestamp,
    #[serde(flatten)]
    pub entry: Entry,
}

impl About {
    /// A plan, as it stands.
    pub fn plan(plan: &Plan) -> Self {
        secret::redact_all(Self {
            plan: Some(plan.name.clone()),
            title: plan.header.title.clone(),
            path: Some(plan.path.clone()),
            purpose: plan.purpose(),
            request: plan.request(),
            steps: plan.steps.iter().map(|it| (it.id.clone(), it.title.clone())).collect(),
            requirements: plan.requirements().into_iter().map(|it| (it.id, it.text)).collect(),
        })
    }

    /// The work on this branch since `base`, whose commits say what it is for.
    pub fn branch(repo: &Repo, base: Option<&str>) -> Result<Self> {
        let mut purpose = Vec::new();
        if let Some(base) = base {
            let log =
                repo.git.call("log --no-show-signature --no-merges --reverse -20 --format=%s");
            purpose = log.args([&format!("{base}..HEAD"), "--"]).lines()?;
        }
        let title =
            repo.git.branch()?.map_or("This change".into(), |it| format!("The change on {it}"));
        Ok(secret::redact_all(Self { title, purpose, ..Self::default() }))
    }
}

impl Ending {
    /// With the error that stopped the run, if one did.
    pub fn new(repo: &Repo, state: RunState, error: Option<&Error>) -> Self {
        Self {
            state,
            branch: repo.git.branch().ok().flatten(),
            stopped: error.map(|error| error.message.clone()),
            hint: error.and_then(|error| error.hint.clone()),
        }
    }
}

/// Writes the records of one command. The work does not depend on them, so a line that cannot be
/// written is left out.
#[derive(Clone)]
pub struct Recorder {
    store: Store,
    batch: Vec<String>,
    state: Arc<Mutex<Following>>,
}

#[derive(Default)]
struct Following {
    /// The record that events go to.
    key: Option<String>,
    begun: HashSet<String>,
    lock: Option<Lock>,
}

impl Recorder {
    /// For a run of `dev` on these plans, whose own locks say that it is going on.
    pub fn of_batch(store: &Store, batch: Vec<String>) -> Self {
        Self { store: store.clone(), batch, state: Arc::default() }
    }

    /// For one judgement, which begins now.
    pub fn of_one(store: &Store, key: &str, about: About, repo: &Repo) -> Self {
        let recorder = Self::of_batch(store, Vec::new());
        recorder.state().lock = Lock::try_take(&store.lock_path(KIND, key)).ok().flatten();
        recorder.follow(key, || about, repo);
        recorder
    }

    fn state(&self) -> MutexGuard<'_, Following> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A context whose events are recorded.
    pub fn observe(&self, ctx: &Ctx) -> Ctx {
        let recorder = self.clone();
        ctx.observed_by(Arc::new(move |event| {
            let is_passing = matches!(
                event,
                Event::Activity { .. }
                    | Event::CheckStarted { .. }
                    | Event::ExperimentStarted { .. }
            );
            if let Some(key) = recorder.state().key.as_ref().filter(|_| !is_passing) {
                recorder.append(key, Entry::Event(event.clone()));
            }
        }))
    }

    /// Sends the events from now on to this record, in which a run begins unless it has.
    pub fn follow(&self, key: &str, about: impl FnOnce() -> About, repo: &Repo) {
        let mut state = self.state();
        if state.begun.insert(key.to_owned()) {
            let _ = trim(&path(&self.store, key));
            let (branch, batch) = (repo.git.branch().ok().flatten(), self.batch.clone());
            self.append(key, Entry::Began { about: about(), branch, batch });
        }
        state.key = Some(key.to_owned());
    }

    /// Ends the run in this record, if one has begun. A later ending takes its place.
    pub fn end(&self, key: &str, ending: Ending) {
        let mut state = self.state();
        if state.begun.contains(key) {
            self.append(key, Entry::Ended(ending));
        }
        state.key = None;
    }

    fn append(&self, key: &str, entry: Entry) {
        // What an agent asks of alfred on its way is no part of the run.
        if crate::sys::process::inside_agent() {
            return;
        }
        let line = Line { format: FORMAT, at: Timestamp::now(), entry: secret::redact_all(entry) };
        let path = path(&self.store, key);
        let open = || std::fs::File::options().create(true).append(true).open(&path);
        let file = open()
            .or_else(|_| std::fs::create_dir_all(self.store.dir.join(KIND)).and_then(|()| open()));
        // The line feed comes first, so that a line that was cut short spoils no other.
        let _ = file.and_then(|mut file| {
            file.write_all(format!("\n{}", serde_json::json!(line)).as_bytes())
        });
    }
}

fn path(store: &Store, key: &str) -> PathBuf {
    store.file_of(KIND, key, "jsonl")
}

fn trim(path: &Path) -> Result<()> {
    if files::metadata(path)?.is_none_or(|file| file.len() < TRIMMED_AT) {
        return Ok(());
    }
    let all = std::fs::read(path).or_io("read", path)?;
    let later = String::from_utf8_lossy(&all[all.len() / 2..]);
    let begins_a_run = |line: &&str| {
        matches!(serde_json::from_str(line), Ok(Line { entry: Entry::Began { .. }, .. }))
    };
    let kept: Vec<&str> = later.lines().skip_while(|line| !begins_a_run(line)).collect();
    files::write_unsynced(path, kept.join("\n"))
}

/// The keys that have a record, each with the time of its last line.
pub fn latest_first(store: &Store) -> Result<Vec<(std::time::SystemTime, String)>> {
    let mut keys = Vec::new();
    for key in store.keys_of(KIND, "jsonl")? {
        let written = files::metadata(&path(store, &key))?.and_then(|file| file.modified().ok());
        keys.extend(written.map(|time| (time, key)));
    }
    keys.sort_by(|one, other| other.cmp(one));
    Ok(keys)
}

/// Everything that is recorded under one key.
#[derive(Debug, Default)]
pub struct History {
    pub(super) lines: Vec<Line>,
    is_locked: bool,
}

impl History {
    /// Whether there is anything to read.
    pub fn exists(store: &Store, key: &str) -> bool {
        path(store, key).exists()
    }

    /// Removes the record, and the last judgement with it.
    pub fn forget(store: &Store, key: &str) -> Result<()> {
        files::remove(&path(store, key))?;
        files::remove(&store.path::<Option<super::Judgement>>(key))
    }

    /// Empty when nothing is recorded.
    pub fn read(store: &Store, key: &str) -> Result<Self> {
        // Before the lines, or a run that ends between the two would seem to have been killed.
        let is_locked = ["run", KIND].iter().any(|kind| Lock::is_held(&store.lock_path(kind, key)));
        let (path, mut lines) = (path(store, key), Vec::new());
        let bytes =
            if path.exists() { std::fs::read(&path).or_io("read", &path)? } else { Vec::new() };
        for line in String::from_utf8_lossy(&bytes).lines() {
            let Ok(value) = serde_json::from_str::<serde_json::Value>(line) else { continue };
            if value["format"].as_u64().is_some_and(|format| format > u64::from(FORMAT)) {
                let (path, format) = (path.display(), &value["format"]);
                let message = format!("{path} has format {format}; this alfred reads {FORMAT}");
                return Err(Error::new(Code::State, message).hint("upgrade alfred"));
            }
            lines.extend(serde_json::from_value::<Line>(value));
        }
        Ok(Self { lines, is_locked })
    }

    fn newest_first(&self) -> impl Iterator<Item = &Entry> {
        self.lines.iter().rev().map(|line| &line.entry)
    }

    /// What the last run was about.
    pub fn about(&self) -> Option<&About> {
        self.newest_first().find_map(|entry| match entry {
            Entry::Began { about, .. } => Some(about),
            _ => None,
        })
    }

    /// The plans that the last `dev` took along with this one.
    pub fn batch(&self) -> &[String] {
        let last = self.newest_first().find_map(|entry| match entry {
            Entry::Began { batch, .. } if !batch.is_empty() => Some(&batch[..]),
            _ => None,
        });
        last.unwrap_or_default()
    }

    /// The branch that the work was last seen on.
    pub fn branch(&self) -> Option<&str> {
        self.newest_first().find_map(|entry| match entry {
            Entry::Began { branch, .. } | Entry::Ended(Ending { branch, .. }) => branch.as_deref(),
            Entry::Event(_) => None,
        })
    }

    pub(super) fn began(&self) -> Option<Timestamp> {
        self.lines.first().map(|line| line.at)
    }

    pub(super) fn ending(&self) -> Option<&Ending> {
        match self.newest_first().next()? {
            Entry::Ended(ending) => Some(ending),
            _ => None,
        }
    }

    pub(super) fn state(&self) -> Option<RunState> {
        Some(match self.newest_first().next()? {
            Entry::Ended(ending) => ending.state,
            Entry::Began { batch, .. } if batch.len() > 1 => RunState::NotStarted,
            _ if self.is_locked => RunState::Running,
            _ => RunState::Interrupted,
        })
    }

    /// Whether an agent has been at work since the last judgement, whose findings may then be fixed.
    pub(super) fn has_moved_on(&self) -> bool {
        let last = self.newest_first().find_map(|entry| match entry {
            Entry::Event(Event::JudgementFinished { .. }) => Some(false),
            Entry::Event(Event::JudgementStarted) => Some(true),
            Entry::Event(Event::SentBack { .. }) => Some(self.state() == Some(RunState::Running)),
            _ => None,
        });
        last.unwrap_or_default()
    }
}

/// A time as people say it, to the second.
pub(super) fn duration(millis: u64) -> String {
    if millis < 10_000 {
        return format!("{:.1}s", millis as f64 / 1000.0);
    }
    let whole = std::time::Duration::from_secs(millis / 1000);
    text::one_line(&humantime::format_duration(whole).to_string())
}
