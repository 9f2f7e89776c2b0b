//! Whether outside tests can be committed with the work.

use bstr::BString;

use super::bench::{Bench, Tree};
use crate::model::{Finding, Result};
use crate::runners::Choice;
use crate::sides::{Edit, Edits, Files};
use crate::workspace::{Blob, Change, ChangedFile};

impl Bench<'_> {
    /// The first of these forms of some files that can join the work, or why the first cannot. To cut a
    /// test out can leave an unused import behind, which a linter refuses.
    pub fn first_to_join(&mut self, cut: Files, whole: Files) -> Result<Result<Files, String>> {
        let Some(objection) = self.objection_to(&cut)? else { return Ok(Ok(cut)) };
        if whole != cut && self.objection_to(&whole)?.is_none() {
            return Ok(Ok(whole));
        }
        Ok(Err(objection))
    }

    /// What would fail with these files in the tree, and does not without them.
    fn objection_to(&mut self, files: &Files) -> Result<Option<String>> {
        let (repo, policy) = (self.terms.work.repo, self.terms.policy);
        let found = crate::review::inspect(repo, policy, &self.adding(files)?, false)?;
        if let Some(finding) =
            found.findings.iter().chain(&found.security).find(|it| Finding::blocks(it))
        {
            return Ok(Some(finding.to_string()));
        }
        let written =
            files.iter().map(|(path, text)| (path.as_str().into(), Edit::Write(text.clone())));
        let (tree, edits) = (&Tree::change(), &Edits::from_iter(written));
        for (command, check) in policy.checks.iter().enumerate() {
            let all = (command, &Choice::All, None);
            let with = self.run_command(tree, edits, all, "the tests to keep")?.seen;
            if with.passed() {
                continue;
            }
            let without = self.run_command(tree, &Edits::new(), all, "the project's tests")?.seen;
            if without.passed() || with.failures().count() > without.failures().count() {
                return Ok(Some(format!("`{}` fails with them", check.command.text)));
            }
        }
        Ok(None)
    }

    /// A change that adds these files to the work, and does nothing else.
    fn adding(&self, files: &Files) -> Result<Change> {
        let work = self.terms.work;
        let mut change = Change { files: Vec::new(), ..work.change.clone() };
        for (path, text) in files {
            let id = work.repo.git.call("hash-object -w --stdin").stdin(text.as_str()).line()?;
            let (path, blob) = (BString::from(path.as_str()), Blob { mode: Blob::FILE, id });
            change.after.0.insert(path.clone(), blob.clone());
            change.files.push(ChangedFile {
                path,
                before: None,
                after: Some(blob),
                on_disk: false,
            });
        }
        Ok(change)
    }
}
