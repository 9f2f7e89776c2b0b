//! What each file's text was found to hold, so that only the first look at a whole tree parses it.

use std::collections::HashMap;
use std::path::PathBuf;

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::limits::Measures;

use crate::model::text;
use crate::sys::files;
use crate::workspace::{Content, Repo, TestSide};

/// One line a file: its key, then its survey as JSON. A line that cannot be read is measured again.
pub struct Cache {
    file: PathBuf,
    /// All that a survey depends on, but the file.
    settings: String,
    test_side: TestSide,
    known: HashMap<String, String>,
}

impl Cache {
    /// `review` and `trust` have limits of their own, and so a cache each.
    pub fn open(repo: &Repo, limits: Measures) -> Self {
        let name = limits.values().map(|limit| limit.to_string()).join("-");
        let file = repo.store.dir.join(format!("cache/survey-{name}"));
        let config = &repo.config;
        // Another build may have other rules under the same version.
        let build = std::env::current_exe().and_then(|path| path.metadata()?.modified()).ok();
        let settings = (build, &config.review.exclude, &config.security.allow);
        let lines = std::fs::read_to_string(&file).unwrap_or_default();
        let entries = lines.lines().filter_map(|line| line.split_once(' '));
        Self {
            file,
            settings: format!("{} {settings:?}", env!("CARGO_PKG_VERSION")),
            test_side: repo.test_side.clone(),
            known: entries.map(|(key, json)| (key.to_owned(), json.to_owned())).collect(),
        }
    }

    /// By the text that was read, since a file may change after git has looked at it.
    pub fn key(&self, path: &str, content: &Content) -> String {
        let Content { exists, flaw, text } = content;
        let is_test = self.test_side.holds(path);
        text::digest(format!("{} {path:?} {is_test} {exists} {flaw:?} {text}", self.settings))
    }

    /// The survey under a key.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.known.get(key)?).ok()
    }

    /// Writes what is new. Only a survey of the whole tree tells what is of no more use.
    pub fn keep<T: Serialize + Sync>(mut self, surveys: &[(String, T)], is_whole: bool) {
        if surveys.iter().all(|(key, _)| self.known.contains_key(key)) {
            return;
        }
        if is_whole {
            self.known.clear();
        }
        let entry =
            |(key, survey): &(String, T)| Some((key.clone(), serde_json::to_string(survey).ok()?));
        self.known.par_extend(surveys.par_iter().filter_map(entry));
        let lines = self.known.iter().flat_map(|(key, json)| [key, " ", json, "\n"]);
        // A cache that cannot be written costs time, and nothing else.
        let _ = files::write_unsynced(&self.file, lines.collect::<String>());
    }
}

/// Findings with the parts that their JSON leaves out.
pub mod whole_findings {
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::model::Finding;

    /// For serde.
    pub fn serialize<S: Serializer>(findings: &[Finding], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(findings.iter().map(|it| (it, &it.source, &it.lesson, it.is_note)))
    }

    /// For serde.
    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Finding>, D::Error> {
        let parts = Vec::<(Finding, _, _, _)>::deserialize(from)?.into_iter();
        Ok(parts
            .map(|(it, source, lesson, is_note)| Finding { source, lesson, is_note, ..it })
            .collect())
    }
}
