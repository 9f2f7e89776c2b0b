//! A copy of the change with every knock-out and mutant written in, each behind a probe. It is built
//! once, and probes are switched on as it runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Job, Ran, WorktreeLab};
use crate::lang::{Instrumented, Source};
use crate::model::{Result, text};
use crate::proof::scenario::AlterationId;
use crate::proof::subject::Alterations;
use crate::sides::{Edit, Edits};
use crate::sys::files;
use crate::sys::scratch_dir::ScratchDir;
use crate::workspace::TestSide;

/// A compiler reports its errors in phases, and each round drops those of one.
const BUILD_ROUNDS: usize = 4;

/// Writes the alterations into the changed files.
pub struct Instrumenter<'a> {
    alterations: Alterations<'a>,
    unbuilt: BTreeSet<AlterationId>,
    /// Empty until they are needed.
    files: Vec<(&'a str, Instrumented)>,
    dir: Option<tempfile::TempDir>,
    /// Whether the files must differ for each run, since a build tool would answer from its cache,
    /// or runs the code itself. `None` until that has been tried.
    needs_rebuild: Option<bool>,
    rebuilds: usize,
}

impl<'a> Instrumenter<'a> {
    /// Nothing is written yet.
    pub fn new(alterations: Alterations<'a>) -> Self {
        let unbuilt = BTreeSet::new();
        Self {
            alterations,
            unbuilt,
            files: Vec::new(),
            dir: None,
            needs_rebuild: None,
            rebuilds: 0,
        }
    }

    /// Comes to know what another has found out about the build.
    pub fn learn_from(&mut self, other: &Self) {
        self.leave_out(&other.unbuilt);
        self.needs_rebuild = self.needs_rebuild.or(other.needs_rebuild);
    }

    /// Has these alterations left out from now on. False when they were already.
    pub fn leave_out(&mut self, ids: &BTreeSet<AlterationId>) -> bool {
        let has_more = !ids.is_subset(&self.unbuilt);
        if has_more {
            self.unbuilt.extend(ids);
            self.files.clear();
        }
        has_more
    }

    fn dir(&mut self) -> Result<PathBuf> {
        let dir = self.dir.take().map_or_else(files::temp_dir, Ok)?;
        Ok(self.dir.insert(dir).path().to_owned())
    }

    fn instrument(&mut self, test_side: &TestSide, dir: &Path) {
        let mut all: Vec<_> = self
            .alterations
            .iter()
            .enumerate()
            .filter(|(id, _)| !self.unbuilt.contains(id))
            .collect();
        all.sort_by_key(|(_, (file, _))| &file.path);
        for own in all.chunk_by(|(_, a), (_, b)| a.0.path == b.0.path) {
            let file = own[0].1.0;
            let own: Vec<_> = own.iter().map(|(id, (_, alteration))| (*id, *alteration)).collect();
            match Source::parse(&file.path, &file.content, test_side) {
                Ok(source) => self.files.push((&file.path, source.instrument(&own, dir))),
                Err(_) => self.unbuilt.extend(own.iter().map(|(id, _)| *id)),
            }
        }
    }

    fn tree(&mut self, test_side: &TestSide, dir: &Path, rebuilds: bool) -> Edits {
        if self.files.is_empty() {
            self.instrument(test_side, dir);
        }
        self.rebuilds += usize::from(rebuilds);
        let ending = "\n".repeat(self.rebuilds);
        self.files
            .iter()
            .map(|(path, file)| ((*path).into(), Edit::Write(format!("{}{ending}", file.text))))
            .collect()
    }

    /// Leaves out the alterations that a compiler objects to, or else all marks if they may be why the
    /// code does not run: a function that is sent to a worker as text loses its probe. False when there
    /// are none.
    fn drop_unbuilt(&mut self, (run, result): &Ran) -> bool {
        let output = text::printable(&result.output);
        let refused =
            self.files.iter().flat_map(|(path, file)| file.refused(path, &output)).collect();
        let is_broken = run.executed.is_empty() && run.passes() == 0;
        let lacks_probe = run.failures().any(|it| it.reason.contains("alfred_"));
        let marks = self.alterations.iter().enumerate().filter(|(_, it)| it.1.is_mark());
        let marks = marks.map(|(id, _)| id).collect();
        self.leave_out(&refused)
            || ((is_broken || lacks_probe) && run.refused.is_empty() && self.leave_out(&marks))
    }
}

impl WorktreeLab<'_> {
    /// Runs a job with these probes on.
    pub(super) fn run_with_probes(&mut self, job: Job, on: &[AlterationId]) -> Result<Ran> {
        let needs_rebuild = self.instrumenter.needs_rebuild;
        let mut ran = self.run_switched(job, on, needs_rebuild == Some(true))?;
        for _ in 1..BUILD_ROUNDS {
            if !on.is_empty() || ran.0.passed() || !self.instrumenter.drop_unbuilt(&ran) {
                break;
            }
            ran = self.run_switched(job, on, false)?;
        }
        let was_executed = |ran: &Ran| on.iter().any(|id| ran.0.executed.contains_key(id));
        if !on.is_empty() && !was_executed(&ran) && ran.0.passed() && needs_rebuild.is_none() {
            ran = self.run_switched(job, on, true)?;
            self.instrumenter.needs_rebuild = Some(was_executed(&ran));
        }
        Ok(ran)
    }

    fn run_switched(&mut self, job: Job, on: &[AlterationId], rebuilds: bool) -> Result<Ran> {
        let dir = &self.instrumenter.dir()?;
        let edits = &self.instrumenter.tree(&self.setup.work.repo.test_side, dir, rebuilds);
        let switches = ScratchDir::open(dir)?;
        switches
            .write("on".as_ref(), Vec::from_iter(on.iter().map(ToString::to_string)).join(" "))?;
        switches.write("hits".as_ref(), "")?;
        let (mut run, result) = self.run_job(Job { edits, probe_dir: Some(dir), ..job })?;
        let log = files::read(&dir.join("hits"), 256 * files::MIB)?.unwrap_or_default();
        let tests = result.tests.as_ref().map_or(&[][..], |it| &it.tests);
        run.executed = self.observer.executed(&job.request.scenario, &log, tests);
        run.unbuilt = self.instrumenter.unbuilt.clone();
        Ok((run, result))
    }
}
