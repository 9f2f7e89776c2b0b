//! Facts on disk, one JSON object a line, so that a later run or another job goes on from them.
//! Lines are only ever added, and several such files may be joined with `cat`.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::WorktreeLab;
use crate::model::{Code, Error, OrIo, Result, text};
use crate::proof::facts::Observation;
use crate::proof::scenario::Scenario;
use crate::proof::subject::{Shard, Subject};
use crate::runners::{TestId, TestResult};
use crate::sys::files;

/// How each line starts.
const START: &str = "{\"facts_of\":";
const SIZE_LIMIT: u64 = 2048 * files::MIB;
/// What alfred keeps by itself is forgotten after this, since the machine may have changed.
const KEPT_FOR: Duration = Duration::from_secs(12 * 3600);
/// Of so many proofs.
const FILES_KEPT: usize = 5;

/// Where facts are kept.
pub enum Places {
    /// The files of `--facts`. New facts go to the first.
    Named(Vec<PathBuf>),
    /// A directory of alfred's, for the latest proofs. With `true`, a proof that came to its end goes
    /// on too, and not only one that was stopped.
    Own(PathBuf, bool),
}

/// One run.
#[derive(Serialize, Deserialize)]
pub struct Fact {
    /// The digest of the change, the commands and the settings.
    facts_of: String,
    /// Among how many jobs the work was shared.
    pub shards: usize,
    pub scenario: Scenario,
    pub observation: Observation,
    /// What a runner needs in order to choose its tests again.
    results: Vec<(TestId, TestResult)>,
}

/// The file that new facts go to.
pub struct FactsFile {
    file: File,
    path: PathBuf,
    is_own: bool,
    key: String,
    shards: usize,
}

impl FactsFile {
    /// Also returns the facts that are there under `key`.
    pub fn open(places: &Places, key: String, shard: Shard) -> Result<(Self, Vec<Fact>)> {
        let paths = match places {
            Places::Named(paths) => paths.clone(),
            Places::Own(dir, takes_finished) => vec![own_file(dir, &key, *takes_finished)?],
        };
        let mut facts = Vec::new();
        for (index, path) in paths.iter().enumerate() {
            let text = match files::read(path, SIZE_LIMIT)? {
                None if index > 0 => files::read_input(path, SIZE_LIMIT)?,
                text => text.unwrap_or_default(),
            };
            facts.extend(read(&text, &key).ok_or_else(|| {
                Error::new(
                    Code::BadInput,
                    format!("{} is no file of facts, and was left alone", path.display()),
                )
                .hint("name a new file, or one that `alfred prove --facts` has written")
            })?);
        }
        // The others were made before it was known what the tests need.
        let borrowed = facts.iter().map(|it| it.observation.borrowed.len()).max();
        facts.retain(|it| Some(it.observation.borrowed.len()) == borrowed);

        let path = paths[0].clone();
        let file = File::options().create(true).append(true).open(&path).or_io("write", &path)?;
        let is_own = matches!(places, Places::Own(..));
        Ok((Self { file, path, is_own, key, shards: shard.count() }, facts))
    }

    /// Adds a run, unless a secret is in what its tests are chosen by.
    pub fn add(
        &mut self,
        scenario: &Scenario,
        observation: &Observation,
        results: Vec<(TestId, TestResult)>,
    ) -> Result<()> {
        if observation.tests().any(|it| it.test.name.contains(crate::model::secret::MASK)) {
            return Ok(());
        }
        let (facts_of, shards) = (self.key.clone(), self.shards);
        let (scenario, observation) = (scenario.clone(), observation.clone());
        let fact = Fact { facts_of, shards, scenario, observation, results };
        // The line before may have been cut short.
        let line = format!(
            "\n{}\n",
            serde_json::to_string(&fact)
                .map_err(std::io::Error::from)
                .or_io("write", &self.path)?
        );
        self.file.write_all(line.as_bytes()).or_io("write", &self.path)
    }

    /// The proof is over. A file of alfred's own stays only if `is_kept`.
    pub fn finish(self, is_kept: bool) -> Result<()> {
        match (self.is_own, is_kept) {
            (false, _) => Ok(()),
            (true, false) => files::remove(&self.path),
            // Another proof may have cleared the directory.
            (true, true) => {
                std::fs::rename(&self.path, self.path.with_extension("done")).or(Ok(()))
            }
        }
    }
}

/// This change's file in `dir`, which is cleared of old ones.
fn own_file(dir: &Path, key: &str, takes_finished: bool) -> Result<PathBuf> {
    std::fs::create_dir_all(dir).or_io("create", dir)?;
    let age = |path: &PathBuf| path.metadata().and_then(|it| it.modified()).ok()?.elapsed().ok();
    let mut all = files::entries(dir);
    all.sort_by_cached_key(age);
    for (index, path) in all.iter().enumerate() {
        if index >= FILES_KEPT || age(path).is_some_and(|it| it > KEPT_FOR) {
            files::remove(path)?;
        }
    }
    let (path, finished) = (dir.join(key), dir.join(key).with_extension("done"));
    if takes_finished && !path.exists() {
        let _ = std::fs::rename(&finished, &path);
    }
    files::remove(&finished).map(|()| path)
}

/// The facts under `key`, without any that were cut short; `None` when the text is something else.
fn read(text: &str, key: &str) -> Option<Vec<Fact>> {
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|it| !it.is_empty()).collect();
    let own = format!("{START}\"{key}\"");
    let facts = lines
        .iter()
        .filter(|it| it.starts_with(&own))
        .filter_map(|it| serde_json::from_str(it).ok());
    lines.iter().all(|it| it.starts_with(START) || START.starts_with(it)).then(|| facts.collect())
}

impl WorktreeLab<'_> {
    /// The same wherever the same scenario means the same run, on any machine.
    pub fn facts_key(&self, subject: &Subject) -> String {
        let (setup, change) = (self.setup, self.setup.work.change);
        let trees = [&change.before, &change.after].map(|it| it.fingerprint());
        let commands = self.checks.iter().map(|it| (it.command.script(), it.origin));
        let edits = subject.edited_tests.iter().map(|it| &it.files);
        let settings = &setup.work.repo.config;
        text::digest(format!(
            "{:?}",
            (
                (
                    trees,
                    Vec::from_iter(change.paths()),
                    Vec::from_iter(commands),
                    Vec::from_iter(edits)
                ),
                (subject.mutants.len(), setup.access, setup.needs_whole_base, self.setting()),
                (
                    &settings.test.paths,
                    &settings.test.code,
                    &settings.review.exclude,
                    settings.verify.timeout.0
                ),
            )
        ))
    }

    /// Takes in what an earlier run has taught a lab.
    pub fn recall(&mut self, fact: &Fact) -> Result<()> {
        self.observer.recall(&fact.scenario, &fact.observation, &fact.results);
        self.instrumenter.leave_out(&fact.observation.unbuilt);
        self.borrow_as_before(fact.observation.borrowed.iter())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_facts_of_this_change_are_read() {
        let line = |key: &str| {
            let (scenario, observation) = (Scenario::change(0), Observation::default());
            let fact = Fact {
                facts_of: key.into(),
                shards: 1,
                scenario,
                observation,
                results: Vec::new(),
            };
            serde_json::to_string(&fact).unwrap()
        };
        let (own, other) = (line("a"), line("b"));
        for (text, count) in [
            (String::new(), Some(0)),
            (format!("{own}\r\n\n{other}\n{own}"), Some(2)),
            (format!("{}\n{own}\n{}", &own[..40], &own[..3]), Some(1)),
            (format!("{own}\nmy notes"), None),
        ] {
            assert_eq!(read(&text, "a").map(|it| it.len()), count, "{text}");
        }
    }
}
