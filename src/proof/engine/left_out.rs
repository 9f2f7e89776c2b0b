//! What the runs did without: tests that were skipped or left out, and files that git ignores.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::Analysis;
use crate::model::{Finding, Rule, text};
use crate::proof::facts::{Status, Withheld};
use crate::proof::result::{Gap, GapKind};
use crate::proof::subject::LeftOut;

impl Analysis<'_> {
    /// Adds a gap for the skipped tests, and one for what `--quick` leaves out.
    pub(super) fn note_tests_not_run(&mut self) {
        let results = || self.suites.iter().flat_map(|it| it.now.tests());
        let ran: HashSet<_> =
            results().filter(|it| it.status.has_run()).map(|it| &it.test.id).collect();
        let skipped =
            results().filter(|it| it.status == Status::Skipped && !ran.contains(&it.test.id));
        let skipped: BTreeMap<_, _> = skipped.map(|it| (&it.test.id, &it.test.name)).collect();
        // New ones have a gap of their own.
        let is_named =
            |name: &&String| self.out.proof.gaps.iter().any(|it| it.reason.contains(*name));
        if let Some(name) = skipped.values().find(|it| !is_named(it)) {
            let reason = match skipped.len() {
                1 => format!("1 test is skipped: {name}"),
                count => format!("{count} tests are skipped, such as {name}"),
            };
            self.not_run(None, reason);
        }
        if let Some(left_out) = &self.subject.left_out {
            self.note_what_quick_left_out(left_out);
        }
    }

    fn note_what_quick_left_out(&mut self, LeftOut { far, near }: &LeftOut) {
        let runs = || self.suites.iter().map(|it| it.now);
        // Tests in several groups of one file may share a title.
        let mut seen: HashMap<_, HashSet<_>> = HashMap::new();
        for test in runs().flat_map(|it| it.tests()).map(|it| &it.test) {
            seen.entry((test.file.as_ref(), &test.title)).or_default().insert(&test.function);
        }
        let mut seen: HashMap<_, usize> = seen.into_iter().map(|it| (it.0, it.1.len())).collect();
        let unfinished: BTreeSet<&String> = runs().flat_map(|it| &it.unfinished).collect();
        let mut left_out = 0;
        for (file, title) in near.iter().filter(|it| unfinished.contains(&it.0)).chain(far) {
            match seen.get_mut(&(Some(file), title)) {
                Some(count @ 1..) => *count -= 1,
                _ => left_out += 1,
            }
        }
        let share = format!("{left_out} of {}", text::plural(far.len() + near.len(), "test"));
        let functions = self.subject.functions.iter().filter(|it| !it.is_incidental).count();

        let mut parts = Vec::new();
        if left_out > 0 {
            let which = if unfinished.is_empty() { ", the furthest from the change" } else { "" };
            parts.push(format!("{share}{which}"));
        }
        if let Some(suite) = self.suites.iter().find(|it| it.now.skips_later_stages) {
            parts.push(format!("what `{}` does after its first tests", suite.name()));
        }
        if functions > 0 {
            parts.push(format!("the knock-outs of {}", text::plural(functions, "function")));
        }
        let late = (!unfinished.is_empty()).then(|| {
            let files = text::listed(unfinished);
            format!("--quick had no time for all tests near the change, in {files}")
        });
        let left_out_words =
            (!parts.is_empty()).then(|| format!("--quick left out {}", parts.join("; ")));
        self.out.proof.quick = true;
        self.out.proof.lacked_time = late.is_some();
        self.out.proof.tests.not_run += left_out;
        late.into_iter().chain(left_out_words).for_each(|reason| self.not_run(None, reason));
    }

    /// Adds a gap for what the runs had from the user's checkout, and tells the hindrances what
    /// altered code did not get.
    pub(super) fn note_borrowed_files(&mut self) {
        let runs = || self.facts.iter().map(|(_, run)| run);
        let borrowed: BTreeSet<&String> = runs().flat_map(|it| &it.borrowed).collect();
        if !borrowed.is_empty() {
            let reason = format!(
                "the tests had {} from your checkout, which git ignores",
                text::listed(borrowed)
            );
            self.out.proof.gaps.push(Gap::new(GapKind::Borrowed, reason));
        }
        let withheld = runs().flat_map(|it| &it.withheld);
        self.hindrances.with_dummies =
            withheld.filter(|it| *it.1 == Withheld::HasSecrets).map(|it| it.0.clone()).next();
    }

    /// For a file that the tests need, and that no run could be given.
    pub(super) fn lacks_a_file(&self) -> Option<Finding> {
        let mut withheld = self.facts.iter().flat_map(|(_, run)| &run.withheld);
        let (issue, advice) = withheld.find_map(|(path, why)| match why {
            Withheld::HasSecrets => None,
            Withheld::IsStale => Some((
                format!("the tests need {path}, which git ignores, and which is built from files that this change edits"),
                "have the command build it first, as in --verify 'make && make test'".to_owned(),
            )),
            Withheld::IsUncommitted => Some((
                format!("this change needs {path}, which git ignores, so a clean copy lacks it"),
                format!("commit it; or, if everyone makes their own, add the line `/{path}` to .worktreeinclude"),
            )),
        })?;
        Some(Finding::new(Rule::TrialUnclear, issue).suggest(advice))
    }
}
