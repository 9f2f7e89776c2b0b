//! What the challenger has been asked about some work, and what it has written. It is kept outside the
//! repository, by plan or by branch.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::hunks::{Digests, Hunks};
use crate::checklist::pin;
use crate::judge::Case;
use crate::model::{CommitId, Result};
use crate::outside::{Compared, TestFiles};
use crate::plan::Plan;
use crate::proof::DropReason;
use crate::runners::TestResult;
use crate::sides::Files;
use crate::store::Record;
use crate::workspace::{Repo, worktree};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Challenged {
    /// Who has been asked about `asked`.
    pub agent: String,
    pub asked: Digests,
    pub answers: Vec<Answer>,
    /// What its tests have last been run against, and with.
    pub base: Option<CommitId>,
    pub commands: Vec<String>,
}

/// The files from one question.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Answer {
    pub files: Files,
    /// `None` until they have run.
    pub tests: Option<Vec<Examined>>,
}

/// One test, as it was first found.
#[derive(Clone, Serialize, Deserialize)]
pub struct Examined {
    pub file: String,
    pub test: TestResult,
    /// Who is hurt, or the sentence of the request.
    pub says: String,
    /// `None` for one that is kept.
    pub dropped: Option<DropReason>,
}

impl Record for Challenged {
    type Key = str;
    const KIND: &'static str = "challenges";
}

/// A file that the challenger has written, for `alfred try`.
pub struct KeptFile {
    /// With its helpers, and without the tests that show nothing.
    pub files: Files,
    pub base: Option<CommitId>,
    pub commands: Vec<String>,
}

/// What the record and the logs of some work are kept under.
pub fn key_of(repo: &Repo, plan: Option<&Plan>) -> Result<String> {
    plan.map_or_else(|| pin::branch_key(repo), |plan| Ok(plan.at.key.to_string()))
}

impl Challenged {
    /// The one under this key, if it is of this work. Else the one that has most of its hunks, as after a renaming.
    pub fn load(case: Case, key: &str) -> Result<Self> {
        let (repo, base) = (case.work.repo, &case.work.change.base);
        let store = worktree::store_outside(repo);
        let keys = store.keys::<Self>()?;
        if keys.is_empty() {
            return Ok(Self::default());
        }
        let (own, now): (Self, _) = (store.read(key)?, Hunks::read(case.work)?.digests());
        // One piece of work follows another on the base branch, and on none.
        let is_its_branch = repo.git.branch()?.is_some() && !repo.is_base_branch(key)?;
        let is_shared = |(path, asked): (&String, &BTreeSet<String>)| {
            now.get(path).is_some_and(|it| is_its_branch || !it.is_disjoint(asked))
        };
        let has_same_base = own.base == *base && !now.is_empty();
        if (!own.asked.is_empty() || own.has_kept_tests())
            && (case.policy.plan.is_some() || has_same_base || own.asked.iter().any(is_shared))
        {
            return Ok(own);
        }
        let shared = |other: &Self| -> usize {
            let both = other
                .asked
                .iter()
                .filter_map(|(path, asked)| Some(asked.intersection(now.get(path)?)));
            both.map(Iterator::count).sum()
        };
        let others = keys.iter().filter_map(|key| store.read::<Self>(key).ok());
        Ok(others.filter(|it| shared(it) > 0).max_by_key(shared).unwrap_or_default())
    }

    pub fn save(&self, repo: &Repo, key: &str) -> Result<()> {
        worktree::store_outside(repo).replace(key, self)
    }

    /// Each test that is tried again, with the answer that it is of.
    pub fn kept(&self) -> impl Iterator<Item = (&Answer, &Examined)> {
        self.answers.iter().flat_map(|answer| answer.kept().map(move |test| (answer, test)))
    }

    pub fn has_kept_tests(&self) -> bool {
        self.kept().next().is_some()
    }
}

impl Answer {
    pub fn kept(&self) -> impl Iterator<Item = &Examined> {
        self.tests.iter().flatten().filter(|it| it.dropped.is_none())
    }

    /// Its helpers, and the files that have a test to keep, without the tests that `stays` refuses.
    pub fn files_with(
        &self,
        is_wanted: impl Fn(&Examined) -> bool,
        stays: impl Fn(&Examined) -> bool,
    ) -> Files {
        let all = TestFiles::new(self.files.clone());
        let mut files = self.files.clone();
        for file in all.runnable() {
            let tests = || self.tests.iter().flatten().filter(|it| it.file == file);
            let is_cut = |case: &crate::lang::TestCase| {
                tests().any(|it| {
                    !stays(it)
                        && all.case_of(file, &it.test).is_some_and(|own| own.line == case.line)
                })
            };
            match tests().any(&is_wanted) {
                true => files.insert(file.to_owned(), all.without(file, is_cut)),
                false => files.remove(file),
            };
        }
        files
    }
}

impl Examined {
    /// The first of a run's results that is of this test, with whichever parameters; else its file's.
    pub fn among<'a>(&self, compared: &'a [Compared]) -> Option<&'a Compared> {
        let in_file = || compared.iter().filter(|it| it.file == self.file);
        let own = in_file().find(|it| it.test.function_id() == self.test.function_id());
        own.or_else(|| in_file().find(|it| it.test.title == self.test.title)).or(in_file().next())
    }

    /// Whether it does no harm among the project's tests, once the work is right.
    pub fn is_sound(&self) -> bool {
        self.dropped.is_none_or(|it| it == DropReason::Passes)
    }
}

/// The kept file with this path: this work's, or else any other's.
pub fn kept_file(repo: &Repo, plan: Option<&Plan>, path: &str) -> Result<Option<KeptFile>> {
    let store = worktree::store_outside(repo);
    for key in [key_of(repo, plan)?].into_iter().chain(store.keys::<Challenged>()?) {
        let record: Challenged = store.read(&*key)?;
        if let Some((answer, _)) = record.kept().find(|(_, test)| test.file == path) {
            let files = answer.files_with(|it| it.file == path, Examined::is_sound);
            return Ok(Some(KeptFile {
                files,
                base: record.base.clone(),
                commands: record.commands.clone(),
            }));
        }
    }
    Ok(None)
}

/// The paths of the files that are kept for a plan, which no other agent may write.
pub fn kept_paths(repo: &Repo, plan: &Plan) -> Result<Vec<String>> {
    let record: Challenged = worktree::store_outside(repo).read(&*plan.at.key)?;
    let files = record.answers.iter().filter(|it| it.kept().next().is_some());
    Ok(files
        .flat_map(|it| it.files_with(|test| test.dropped.is_none(), |_| true).into_keys())
        .collect())
}
