//! alfred's own state: versioned JSON records, changed under a lock and replaced atomically.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::model::{Code, Error, PlanKey, Result, secret::redact, text};
use crate::sys::files::{self, Lock};
use crate::sys::prefix::Prefix;

/// The newest format of records that this alfred reads, and the one that it writes.
pub const FORMAT: u32 = 1;
const RECORD_LIMIT: u64 = 256 * files::MIB;
const LOGS_KEPT: usize = 200;

/// A kind of state. Each is kept once per key: a plan, a worktree, a conversation.
pub trait Record: Serialize + DeserializeOwned + Default {
    /// What one record is kept for.
    type Key: AsRef<str> + ?Sized;
    /// The name of the directory that holds the records of this kind.
    const KIND: &'static str;
    /// Whether it must survive a power cut, which costs a wait for the disk.
    const DURABLE: bool = true;
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    format: u32,
    data: T,
}

/// The state of one project, shared by its worktrees.
#[derive(Clone, Debug)]
pub struct Store {
    pub dir: PathBuf,
}

impl Store {
    /// The store inside this git directory.
    pub fn new(git_common_dir: &Path) -> Self {
        Self { dir: git_common_dir.join("alfred") }
    }

    /// The part of it for the project in this directory of the repository.
    pub fn of_project(&self, prefix: &Prefix) -> Self {
        if prefix.is_top() {
            return self.clone();
        }
        Self {
            dir: self.dir.join("projects").join(file_name(prefix.as_str().trim_end_matches('/'))),
        }
    }

    /// A record; the default when none is stored, and an error when it cannot be read.
    pub fn read<T: Record>(&self, key: &T::Key) -> Result<T> {
        let path = self.path::<T>(key);
        let Some(json) = files::read(&path, RECORD_LIMIT)? else { return Ok(T::default()) };
        let damaged = |cause: serde_json::Error| {
            Error::new(Code::State, format!("{} is damaged: {cause}", path.display()))
                .hint("move it away; alfred then forgets what it recorded there")
        };
        let Envelope { format, data: serde::de::IgnoredAny } =
            serde_json::from_str(&json).map_err(damaged)?;
        if format > FORMAT {
            let message =
                format!("{} has format {format}; this alfred reads {FORMAT}", path.display());
            return Err(Error::new(Code::State, message).hint("upgrade alfred"));
        }
        Ok(serde_json::from_str::<Envelope<T>>(&json).map_err(damaged)?.data)
    }

    /// Changes a record under its lock.
    pub fn update<T: Record, R>(
        &self,
        key: &T::Key,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        self.try_update(key, |record| Ok(change(record)))
    }

    /// Nothing is written when `change` fails or changes nothing.
    pub fn try_update<T: Record, R>(
        &self,
        key: &T::Key,
        change: impl FnOnce(&mut T) -> Result<R>,
    ) -> Result<R> {
        let _lock = Lock::wait(&self.lock_path(T::KIND, key.as_ref()))?;
        let mut data = self.read::<T>(key)?;
        let before = encode(&data)?;
        let result = change(&mut data)?;
        let after = encode(&data)?;
        if after != before {
            Self::write::<T>(&self.path::<T>(key), after)?;
        }
        Ok(result)
    }

    /// Stores a record in place of whatever is there, readable or not.
    pub fn replace<T: Record>(&self, key: &T::Key, data: &T) -> Result<()> {
        Self::write::<T>(&self.path::<T>(key), encode(data)?)
    }

    fn write<T: Record>(path: &Path, json: Vec<u8>) -> Result<()> {
        if T::DURABLE { files::write(path, json) } else { files::write_unsynced(path, json) }
    }

    /// The keys under which a record of this kind is stored.
    pub fn keys<T: Record>(&self) -> Result<Vec<String>> {
        self.keys_of(T::KIND, "json")
    }

    /// The keys that have a file of this kind.
    pub fn keys_of(&self, kind: &str, extension: &str) -> Result<Vec<String>> {
        let key = |path: &PathBuf| {
            let name = files::name_of(path);
            let escaped = name.strip_suffix(extension)?.strip_suffix('.')?;
            Some(percent_decode_str(escaped).decode_utf8_lossy().into_owned())
        };
        Ok(files::list(&self.dir.join(kind))?.iter().filter_map(key).collect())
    }

    /// The plans that have a record of this kind.
    pub fn plans<T: Record<Key = PlanKey>>(&self) -> Result<Vec<PlanKey>> {
        Ok(self.keys::<T>()?.into_iter().map(PlanKey::new).collect())
    }

    /// Whether a record has been stored, readable or not.
    pub fn has<T: Record>(&self, key: &T::Key) -> Result<bool> {
        Ok(files::metadata(&self.path::<T>(key))?.is_some())
    }

    /// The file of one record.
    pub fn path<T: Record>(&self, key: &T::Key) -> PathBuf {
        self.file_of(T::KIND, key.as_ref(), "json")
    }

    /// The file of one key, also for what is no single record.
    pub fn file_of(&self, kind: &str, key: &str, extension: &str) -> PathBuf {
        self.dir.join(kind).join(format!("{}.{extension}", file_name(key)))
    }

    /// The file that serves as a lock of this kind.
    pub fn lock_path(&self, kind: &str, key: &str) -> PathBuf {
        self.dir.join("locks").join(format!("{kind}-{}", text::digest(key)))
    }

    /// Where one plan's logs are.
    pub fn log_dir(&self, plan: &str) -> PathBuf {
        self.dir.join("logs").join(file_name(plan))
    }

    /// Stores a log with its secrets masked, as `<time>.<id>.<kind>.log`, and drops the oldest.
    pub fn write_log(&self, plan: &str, id: &str, kind: &str, content: &str) -> Result<PathBuf> {
        let dir = self.log_dir(plan);
        let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%6f");
        let id = text::clip(id, 40).replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
        let path = dir.join(format!("{time}.{id}.{kind}.log"));
        files::write_unsynced(&path, redact(content))?;
        for old in files::entries(&dir).iter().rev().skip(LOGS_KEPT) {
            let _ = files::remove(old);
        }
        Ok(path)
    }
}

fn encode<T: Serialize>(data: &T) -> Result<Vec<u8>> {
    serde_json::to_vec(&Envelope { format: FORMAT, data })
        .map_err(|cause| Error::new(Code::State, format!("cannot encode state: {cause}")))
}

/// One path component. A key too long for that is cut, and told apart by its digest.
fn file_name(key: &str) -> String {
    const UNSAFE: &AsciiSet = &CONTROLS.add(b'/').add(b'%');
    let escape = |c: char| match c {
        ascii if ascii.is_ascii() => utf8_percent_encode(&ascii.to_string(), UNSAFE).to_string(),
        other => other.to_string(),
    };
    let name: String = if key.trim_matches('.').is_empty() {
        key.replace('.', "%2E")
    } else {
        key.chars().map(escape).collect()
    };
    if name.len() <= 250 { name } else { text::clip(&name, 40) + &text::digest(key) }
}

/// The time in UTC, in a form that sorts.
pub fn now() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.3fZ").to_string()
}

/// The date where the user is.
pub fn today() -> jiff::civil::Date {
    jiff::ZonedDateTime::now().date()
}
